//! Edge lists, adjacency matrices and tables as CSV.

use std::io::Write;

use super::cell::guard;
use crate::data::Dataset;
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
        let columns = if self.frequencies().is_empty() && self.edges().iter().all(|edge| edge.frequency.is_none()) {
            4
        } else {
            6
        };
        let header = ["from", "to", "strength", "decided", "frequency", "reverse_frequency"].map(String::from);
        let rows =
            self.edges().iter().map(|edge| [vec![guard(&edge.from), guard(&edge.to)], edge.measurements()].concat());
        to_text(header[..columns].to_vec(), rows)
    }
}

impl Dataset {
    /// Writes the table with a header. Every value reads back exactly.
    pub fn write_csv(&self, out: impl Write) -> std::io::Result<()> {
        let header = self.names().iter().map(|name| guard(name)).collect();
        let rows = self.values().row_iter().map(|row| row.iter().map(|value| format!("{value:?}")).collect());
        write_rows(out, [header].into_iter().chain(rows))
    }
}
