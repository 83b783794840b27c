//! How a table was made: which rows were experiments, and how far rows depend on each other.

use super::{DataTable, Frame};
use crate::error::{Error, Result, Setting};
use crate::numeric::simd::dot;

/// What the likelihood must know of the rows, besides their values.
#[derive(Debug, Clone)]
pub(crate) struct Study {
    /// What one row is worth, in independent rows.
    pub weight: f64,
    /// For each variable, or for none, numbers such that chance correlations between two variables
    /// vary 1 + their inner product times as much as on independent rows.
    pub persistence: Vec<Vec<f64>>,
    /// That factor for a typical pair, which `weight` already allows for.
    pub typical_inflation: f64,
    /// For each variable, or for none, the table's rows in which an experiment set it. Sorted.
    pub set_in: Vec<Vec<usize>>,
    /// Each of the table's rows' place in time, if `persistence` is that of a series.
    pub places: Vec<usize>,
}

impl Default for Study {
    fn default() -> Self {
        Self { weight: 1.0, persistence: Vec::new(), typical_inflation: 1.0, set_in: Vec::new(), places: Vec::new() }
    }
}

impl Study {
    /// A stretch of a series that is so many times as long as its rows are dependent is nearly independent of the next.
    pub const STRETCH: f64 = 4.0;

    /// How many times as much chance correlations of two variables vary as on independent rows.
    pub fn inflation(&self, a: usize, b: usize) -> f64 {
        let (Some(a), Some(b)) = (self.persistence.get(a), self.persistence.get(b)) else { return 1.0 };
        let shared = a.len().min(b.len());
        1.0 + dot(&a[..shared], &b[..shared]).max(0.0)
    }

    /// The part of that which `weight` does not allow for; at least 1.
    pub fn excess_inflation(&self, a: usize, b: usize) -> f64 {
        (self.inflation(a, b) / self.typical_inflation).max(1.0)
    }

    pub fn was_set(&self, variable: usize) -> bool {
        self.set_in.get(variable).is_some_and(|rows| !rows.is_empty())
    }

    pub fn is_set_in(&self, variable: usize, table_row: usize) -> bool {
        self.set_in.get(variable).is_some_and(|rows| rows.binary_search(&table_row).is_ok())
    }

    /// The frame's rows in which no experiment set the variable.
    pub fn natural_rows(&self, frame: &Frame, variable: usize) -> Vec<usize> {
        (0..frame.height()).filter(|&row| !self.is_set_in(variable, frame.table_row(row))).collect()
    }

    /// For each row of the frame, a class for the experiment that it was part of, if there were any.
    pub fn conditions(&self, frame: &Frame) -> Option<Vec<f64>> {
        let targets: Vec<usize> = (0..frame.width()).filter(|&v| self.was_set(v)).take(DataTable::MAX_LABELS).collect();
        let condition =
            |row: usize| targets.iter().position(|&v| self.is_set_in(v, frame.table_row(row))).map_or(0, |k| k + 1);
        (!targets.is_empty()).then(|| (0..frame.height()).map(|row| condition(row) as f64).collect())
    }

    /// Reads the experiments from a column whose cells name the variables that were set. Several
    /// names are separated by commas, semicolons, bars, plus signs or spaces.
    pub fn read_experiments(&mut self, frame: &Frame, column: &str) -> Result<()> {
        let (table, variables): (&DataTable, _) = (frame.table(), frame.variables());
        let j = table.names.require(column)?;
        let (levels, cells) = (&table.described(j).levels, table.column_at(j));
        let mut targets = Vec::new();
        for (code, label) in levels.labels.iter().enumerate() {
            let row = cells.iter().position(|&cell| cell == code as f64).unwrap_or(0);
            let unknown = |name: &str| Error::UnknownName { name: name.to_owned(), line: table.line_of(row) };
            let columns = columns_named(table, label).map_err(unknown)?;
            targets.push(
                columns
                    .iter()
                    .filter_map(|name| frame.names().index_of(name))
                    .map(|j| variables[j])
                    .collect::<Vec<_>>(),
            );
        }
        self.set_in = vec![Vec::new(); frame.width()];
        for (row, cell) in cells.iter().enumerate().filter(|(_, cell)| !cell.is_nan()) {
            let expected = "a column of the names of variables, or empty cells";
            let invalid =
                || Error::InvalidOption { option: Setting::Intervened, value: format!("{column:?}"), expected };
            for &variable in targets.get(*cell as usize).ok_or_else(invalid)? {
                self.set_in[variable].push(row);
            }
        }
        Ok(())
    }
}

/// The table's columns that a cell names, or else the first word that names none.
fn columns_named<'a>(table: &'a DataTable, cell: &'a str) -> Result<Vec<&'a str>, &'a str> {
    let all = || table.names().iter().chain(&table.source.excluded);
    let find = |name: &str| {
        all().find(|other| *other == name).or_else(|| all().find(|other| other.eq_ignore_ascii_case(name)))
    };
    if let Some(name) = find(cell) {
        return Ok(vec![name]);
    }
    if cell.eq_ignore_ascii_case("none") {
        return Ok(Vec::new());
    }
    let mut names = Vec::new();
    for part in cell.split([',', ';', '|', '+']).map(str::trim) {
        let words = if find(part).is_some() { vec![part] } else { part.split_whitespace().collect() };
        for word in words {
            names.push(find(word).ok_or(part)?.as_str());
        }
    }
    Ok(names)
}
