//! The rows grouped by the values of some few-valued variables.

use crate::features::{Design, Ties};

/// With fewer rows than this in the average cell, a table is not worth having.
const LEAST_MEAN_SIZE: usize = 4;
/// Up to this many cells for each row, a pass over the cells is no dearer than one over the rows.
const MOST_FOR_EACH_ROW: usize = 4;

/// The combinations of values that occur in a design's sample, numbered from 0.
#[derive(Clone)]
pub(crate) struct Cells {
    pub of_row: Vec<u32>,
    pub count: usize,
}

impl Cells {
    /// `None` if a variable has many values, or the cells would be too small to be worth having.
    pub fn of(design: &Design, variables: &[usize]) -> Option<Self> {
        let all_levels: Vec<&Ties> = variables.iter().map(|&v| exact_levels(design, v)).collect::<Option<_>>()?;
        let mut cells = Self { of_row: vec![0; design.sample().len()], count: 1 };
        for levels in all_levels {
            // Empty cells are dear to drop, and do no harm until they far outnumber the rows.
            if cells.count * levels.counts.len() > MOST_FOR_EACH_ROW * cells.of_row.len() {
                cells = cells.without_empty().if_worth_having()?;
            }
            cells = cells.crossed_with(levels);
        }
        cells.without_empty().if_worth_having()
    }

    /// The cells of one variable more.
    pub fn split_by(&self, design: &Design, variable: usize) -> Option<Self> {
        self.split(exact_levels(design, variable)?).if_worth_having()
    }

    pub fn split(&self, levels: &Ties) -> Self {
        self.clone().crossed_with(levels).without_empty()
    }

    /// A cell for each combination with a level, even if no row has it.
    fn crossed_with(mut self, levels: &Ties) -> Self {
        let size = levels.counts.len();
        for (cell, &level) in self.of_row.iter_mut().zip(&levels.of_row) {
            *cell = *cell * size as u32 + u32::from(level);
        }
        Self { count: self.count * size, ..self }
    }

    fn without_empty(mut self) -> Self {
        let (mut numbers, mut count) = (vec![0; self.count], 0);
        self.of_row.iter().for_each(|&cell| numbers[cell as usize] = 1);
        for number in &mut numbers {
            (*number, count) = (count, count + *number);
        }
        self.of_row.iter_mut().for_each(|cell| *cell = numbers[*cell as usize]);
        Self { count: count as usize, ..self }
    }

    fn if_worth_having(self) -> Option<Self> {
        (LEAST_MEAN_SIZE * self.count <= self.of_row.len()).then_some(self)
    }
}

fn exact_levels(design: &Design, variable: usize) -> Option<&Ties> {
    design.ties(variable).filter(|ties| ties.exact)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::data::Frame;
    use crate::features::FitSettings;

    #[test]
    fn each_combination_that_occurs_has_its_own_cell() {
        // The rows repeat after 130, so that few of the 5⁸ combinations occur.
        let column = |j: usize| (0..600).map(|row| ((row % 130) * (j + 3) / (j + 1) % 5) as f64).collect();
        let columns: Vec<Vec<f64>> = (0..8).map(column).collect();
        for (rows, count) in [(600, 1), (600, 3), (600, 8), (130, 8)] {
            let frame = Frame::of_values(columns.iter().map(|column| (&column[..rows], true)));
            let values = |row: usize| columns[..count].iter().map(|column| column[row] as u8).collect::<Vec<_>>();
            let distinct: BTreeSet<_> = (0..rows).map(values).collect();
            let expected = (0..rows).map(|row| distinct.range(..values(row)).count() as u32).collect();
            let cells = Cells::of(&Design::new(frame, FitSettings::default()), &Vec::from_iter(0..count));
            assert_eq!(cells.map(|cells| cells.of_row), (rows == 600).then_some(expected));
        }
    }
}
