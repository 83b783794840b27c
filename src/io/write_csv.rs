//! Edge lists, adjacency matrices and tables as CSV.

use std::io::Write;

use super::cell::guard;
use super::diagram::MEASUREMENTS;
use crate::data::{DataTable, Dataset};
use crate::discover::Discovery;
use crate::graph::Dag;

fn write_rows(out: impl Write, rows: impl Iterator<Item = Vec<String>>) -> std::io::Result<()> {
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(out);
    for row in rows {
        // The kind of an I/O error is kept, so that a closed pipe can be told from a full disk.
        writer.write_record(row).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => std::io::Error::other(format!("{other:?}")),
        })?;
    }
    writer.flush()
}

fn to_text(header: Vec<String>, rows: impl Iterator<Item = Vec<String>>) -> String {
    let mut bytes = Vec::new();
    // Writing to memory cannot fail.
    let _ = write_rows(&mut bytes, [header].into_iter().chain(rows));
    String::from_utf8_lossy(&bytes).into_owned()
}

impl Dag {
    /// One row for each edge, under the header `from,to`. Isolated variables do not appear.
    pub fn to_csv(&self) -> String {
        to_text(vec!["from".into(), "to".into()], self.edges().map(|(from, to)| vec![guard(from), guard(to)]))
    }

    /// The adjacency matrix with its labels. A 1 is an edge from the row's variable to the column's.
    pub fn to_matrix_csv(&self) -> String {
        let header = ["from\\to".to_owned()].into_iter().chain(self.names().iter().map(|name| guard(name))).collect();
        let matrix = self.to_matrix_row_to_column();
        let rows = self.names().iter().zip(matrix.row_iter()).map(|(name, row)| {
            [guard(name)].into_iter().chain(row.iter().map(|&edge| u8::from(edge).to_string())).collect()
        });
        to_text(header, rows)
    }
}

impl Discovery {
    /// One row for each edge, under the header `from,to,strength,decided`. With a bootstrap,
    /// `frequency` and `reverse_frequency` follow.
    pub fn to_csv(&self) -> String {
        self.edge_csv(false)
    }

    /// [`Discovery::to_csv`], with the columns `sign`, `reason` and `confounded` at the end.
    pub fn to_detailed_csv(&self) -> String {
        self.edge_csv(true)
    }

    fn edge_csv(&self, details: bool) -> String {
        let has_bootstrap = !self.frequencies().is_empty() || self.edges().iter().any(|edge| edge.frequency.is_some());
        let shown = [true, true, has_bootstrap, has_bootstrap, details, details, details];
        let row = |from: String, to: String, cells: [Option<String>; 7]| {
            let cells =
                cells.into_iter().zip(shown).filter(|&(_, shown)| shown).map(|(cell, _)| cell.unwrap_or_default());
            [from, to].into_iter().chain(cells).collect()
        };
        let rows = self.edges().iter().map(|edge| row(guard(&edge.from), guard(&edge.to), edge.measurements()));
        to_text(row("from".into(), "to".into(), MEASUREMENTS.map(|(name, _)| Some(name.into()))), rows)
    }
}

impl Dataset {
    /// Writes the table with a header. Every value reads back exactly.
    pub fn write_csv(&self, out: impl Write) -> std::io::Result<()> {
        DataTable::from(self).write_csv(out)
    }
}

impl DataTable {
    /// Writes the table with a header. A gap is `NA`, and every number reads back exactly.
    pub fn write_csv(&self, out: impl Write) -> std::io::Result<()> {
        let header = self.names().iter().map(|name| guard(name)).collect();
        let cell = |row: usize, j: usize| match (self.column_at(j)[row], &self.described(j).levels.labels[..]) {
            (value, _) if value.is_nan() => "NA".to_owned(),
            (value, []) => format!("{value:?}"),
            (place, labels) => guard(&labels[place as usize]),
        };
        let rows = (0..self.nrows()).map(|row| (0..self.ncols()).map(|j| cell(row, j)).collect());
        write_rows(out, [header].into_iter().chain(rows))
    }
}
