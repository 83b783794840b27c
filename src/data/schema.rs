//! A table's variables without its rows: their names, their categories, and how those are coded.

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;

use super::column::{Kind, Levels, recode};
use super::{DataTable, LeftOut, Names};
use crate::error::{Error, Result};

/// What a [`Frame`](super::Frame) and a fitted model both know of the variables, by the frame's numbering.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Schema {
    names: Names,
    pub(super) fields: Vec<Field>,
    /// The table's other columns.
    left_out: Vec<(String, LeftOut)>,
}

/// One variable.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Field {
    /// Its place among the names.
    pub column: usize,
    pub levels: Levels,
    /// For more than two unordered categories, the class of each.
    pub classes: Option<Vec<f64>>,
    /// For those, each category's share of the rows of its class.
    pub shares: Vec<f64>,
}

impl Field {
    pub fn new(column: usize, levels: Levels) -> Self {
        Self { column, levels, classes: None, shares: Vec::new() }
    }

    #[cfg(feature = "serde")]
    fn is_valid(&self) -> bool {
        let count = self.levels.labels.len();
        let has_classes = self.levels.kind == Kind::Labels && count > 2;
        let are_valid = |classes: &Vec<f64>| {
            classes.len() == count
                && self.shares.len() == count
                && classes.iter().all(|class| class.fract() == 0.0 && (0.0..count as f64).contains(class))
        };
        (self.levels.kind == Kind::Number) == (count == 0)
            && count <= DataTable::MAX_LABELS
            && self.classes.as_ref().map_or(!has_classes, |classes| has_classes && are_valid(classes))
            && self.shares.iter().all(|share| (0.0..=1.0).contains(share))
    }
}

impl Schema {
    pub(super) fn new(names: Names, fields: Vec<Field>, table: &DataTable) -> Self {
        let of_column = |j: usize| table.described(j).left_out.map(|reason| (table.names[j].clone(), reason));
        let excluded = table.source.excluded.iter().map(|name| (name.clone(), LeftOut::Excluded));
        Self { names, fields, left_out: (0..table.ncols()).filter_map(of_column).chain(excluded).collect() }
    }

    /// Whether one that was read from a file is safe to use.
    #[cfg(feature = "serde")]
    pub fn is_valid(&self) -> bool {
        let mut columns: Vec<usize> = self.fields.iter().map(|field| field.column).collect();
        columns.sort_unstable();
        (1..=super::Dataset::MAX_COLUMNS).contains(&self.width())
            && columns.into_iter().eq(0..self.names.len())
            && self.fields.iter().all(Field::is_valid)
    }

    /// Whether a variable can have this value: any number, or else a category's place or class.
    #[cfg(feature = "serde")]
    pub fn admits(&self, variable: usize, value: f64) -> bool {
        let count = self.levels(variable).labels.len();
        match self.classes(variable) {
            Some(classes) => classes.contains(&value),
            None => count == 0 || (value.fract() == 0.0 && (0.0..count as f64).contains(&value)),
        }
    }

    pub fn width(&self) -> usize {
        self.fields.len()
    }

    /// The variables' names, in the table's order.
    pub fn names(&self) -> &Names {
        &self.names
    }

    pub fn name(&self, variable: usize) -> &str {
        &self.names[self.column(variable)]
    }

    /// The variable of a name. Fails with the reason if its column is left out.
    pub fn variable(&self, name: &str) -> Result<usize> {
        if let Some(variable) = (0..self.width()).find(|&v| self.name(v) == name) {
            return Ok(variable);
        }
        Err(match self.left_out.iter().find(|(other, _)| other == name) {
            Some((_, reason)) => Error::NotAVariable { column: name.to_owned(), reason: reason.to_string() },
            None => Error::unknown(name),
        })
    }

    pub fn cycle(&self, variables: Vec<usize>) -> Error {
        Error::Cycle { path: variables.into_iter().map(|v| self.name(v).to_owned()).collect() }
    }

    /// A variable's kind and categories.
    pub fn levels(&self, variable: usize) -> &Levels {
        &self.fields[variable].levels
    }

    /// A variable's place in [`Schema::names`].
    pub fn column(&self, variable: usize) -> usize {
        self.fields[variable].column
    }

    /// The variable of each of [`Schema::names`].
    pub fn variables(&self) -> Vec<usize> {
        let mut variables = vec![0; self.width()];
        for variable in 0..self.width() {
            variables[self.column(variable)] = variable;
        }
        variables
    }

    /// For a variable of more than two unordered categories, the class of each of the table's categories.
    /// Two categories are as good as the numbers 0 and 1.
    pub fn classes(&self, variable: usize) -> Option<&[f64]> {
        self.fields[variable].classes.as_deref()
    }

    /// The number of those classes.
    pub fn class_count(&self, variable: usize) -> Option<usize> {
        self.classes(variable).map(|classes| classes.iter().fold(0.0, |last, &class| class.max(last)) as usize + 1)
    }

    /// The model's value for a cell: a category's class, and otherwise the cell itself.
    pub fn to_class(&self, variable: usize, cell: f64) -> f64 {
        self.classes(variable).filter(|_| !cell.is_nan()).map_or(cell, |classes| classes[cell as usize])
    }

    /// The share of its class that a cell stands for. Only a rare category has less than all.
    pub fn share_of_class(&self, variable: usize, cell: f64) -> f64 {
        self.fields[variable].shares.get(cell as usize).copied().unwrap_or(1.0)
    }

    /// The inverse of [`Schema::to_class`]. Of rare categories it draws one, or else takes the commonest.
    pub fn to_cells(&self, variable: usize, mut values: Vec<f64>, mut rng: Option<&mut ChaCha8Rng>) -> Vec<f64> {
        let Some(classes) = self.classes(variable) else { return values };
        let share = |label: &usize| self.share_of_class(variable, *label as f64);
        let mut members = vec![Vec::new(); classes.len()];
        classes.iter().enumerate().for_each(|(label, &class)| members[class as usize].push(label));
        members.iter_mut().for_each(|labels| labels.sort_by(|a, b| share(b).total_cmp(&share(a))));
        for value in values.iter_mut().filter(|value| !value.is_nan()) {
            let labels = &members[*value as usize];
            let drawn =
                rng.as_mut().filter(|_| labels.len() > 1).and_then(|rng| labels.choose_weighted(rng, share).ok());
            *value = *drawn.unwrap_or(&labels[0]) as f64;
        }
        values
    }

    /// A variable's cells in another table, whose column and categories are found by name. A missing value is NaN, and
    /// so is a category that this schema lacks.
    pub fn cells_in(&self, variable: usize, table: &DataTable) -> Result<Vec<f64>> {
        let (name, own) = (self.name(variable), self.levels(variable));
        let j =
            table.names.index_of(name).ok_or_else(|| Error::MissingName { name: name.to_owned(), from: "the rows" })?;
        let (labels, mut cells) = (&table.described(j).levels.labels, table.column_at(j).to_vec());
        let place_of = |label: &str| own.place_of(label).map_or(f64::NAN, |place| place as f64);
        match (own.kind, labels.is_empty()) {
            (Kind::Number, true) => {}
            (Kind::Number, false) => {
                let (value, expected) = (format!("{name:?}"), "numbers, as it was in the model's table");
                return Err(Error::InvalidValue { what: "a categorical column", value, expected });
            }
            (_, true) => {
                cells.iter_mut().filter(|cell| !cell.is_nan()).for_each(|cell| *cell = place_of(&cell.to_string()))
            }
            (_, false) => recode(&mut cells, &labels.iter().map(|label| place_of(label)).collect::<Vec<_>>()),
        }
        if own.is_tick_box {
            cells
                .iter_mut()
                .zip(table.column_at(j))
                .filter(|(_, given)| given.is_nan())
                .for_each(|(cell, _)| *cell = 0.0);
        }
        Ok(cells)
    }

    /// A table with these cells for each variable. Many ordered categories are modelled as numbers, and such a cell
    /// becomes the nearest category.
    pub fn to_table(&self, mut cells: Vec<Vec<f64>>) -> Result<DataTable> {
        for (cells, field) in cells.iter_mut().zip(&self.fields).filter(|(_, field)| field.levels.kind != Kind::Number)
        {
            let last = (field.levels.labels.len() - 1) as f64;
            cells.iter_mut().for_each(|cell| *cell = cell.round().clamp(0.0, last));
        }
        let column = |v: usize| super::Column { levels: self.levels(v).clone(), values: std::mem::take(&mut cells[v]) };
        DataTable::from_columns(self.names.iter().zip(self.variables().into_iter().map(column)))
    }
}
