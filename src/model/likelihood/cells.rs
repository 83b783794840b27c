//! The rows grouped by the values of some few-valued variables.

use crate::features::{Design, Ties};

/// With fewer rows than this in the average cell, a table is not worth having.
const LEAST_MEAN_SIZE: usize = 4;

/// The combinations of values that occur in a design's sample, numbered from 0.
pub(crate) struct Cells {
    pub of_row: Vec<u16>,
    pub count: usize,
}

impl Cells {
    /// `None` if a variable has many values, or the cells would be too small to be worth having.
    pub fn of(design: &Design, variables: &[usize]) -> Option<Self> {
        if variables.iter().any(|&v| exact_levels(design, v).is_none()) {
            return None;
        }
        let all = Self { of_row: vec![0; design.sample().len()], count: 1 };
        variables.iter().try_fold(all, |cells, &v| cells.split_by(design, v))
    }

    /// The cells of one variable more.
    pub fn split_by(&self, design: &Design, variable: usize) -> Option<Self> {
        Some(self.split(exact_levels(design, variable)?))
            .filter(|cells| LEAST_MEAN_SIZE * cells.count <= cells.of_row.len())
    }

    pub fn split(&self, levels: &Ties) -> Self {
        let (mut numbers, mut count) = (vec![u16::MAX; self.count * levels.counts.len()], 0);
        let mut of_row = self.of_row.clone();
        for (cell, &level) in of_row.iter_mut().zip(&levels.of_row) {
            let number = &mut numbers[usize::from(*cell) * levels.counts.len() + usize::from(level)];
            if *number == u16::MAX {
                (*number, count) = (count, count + 1);
            }
            *cell = *number;
        }
        Self { of_row, count: count.into() }
    }
}

fn exact_levels(design: &Design, variable: usize) -> Option<&Ties> {
    design.ties(variable).filter(|ties| ties.exact)
}
