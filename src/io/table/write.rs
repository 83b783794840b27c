//! A table as CSV.

use std::io::Write;

use crate::data::DataTable;
use crate::io::cell::{guard, is_missing};
use crate::io::records::write_rows;

impl DataTable {
    /// Writes the table with a header. A missing value is `NA`, and every number reads back exactly.
    pub fn write_csv(&self, out: impl Write) -> std::io::Result<()> {
        let header = self.names().iter().map(|name| guard(name)).collect();
        let cell = |row: usize, j: usize| match (self.column_at(j)[row], &self.described(j).levels.labels[..]) {
            (value, _) if value.is_nan() => "NA".to_owned(),
            (value, []) => format!("{value:?}"),
            (place, labels) if is_missing(&labels[place as usize]) => format!("'{}", labels[place as usize]),
            (place, labels) => guard(&labels[place as usize]),
        };
        let rows = (0..self.nrows()).map(|row| (0..self.ncols()).map(|j| cell(row, j)).collect());
        write_rows(out, [header].into_iter().chain(rows))
    }
}
