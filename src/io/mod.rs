//! Files in and out.
//!
//! With the feature `csv`, `TableReader` reads tables as people save them, and `read_knowledge`
//! and `read_graph` read the other two kinds of input.
//!
//! Results are written by methods of [`Discovery`](crate::Discovery) and [`Dag`](crate::Dag):
//! `to_dot`, `to_graphml`, `to_mermaid`, `to_dagitty` and `to_tetrad`; `to_csv` and `to_matrix_csv` with the feature `csv`;
//! and `to_json` and `from_json` with the feature `serde`. Names stay text in all of them.
//! [Files and limits](crate::manual::files) describes each format.

mod answers;
#[cfg(feature = "csv")]
mod cell;
mod diagram;
#[cfg(feature = "serde")]
mod json;
mod notation;
#[cfg(feature = "csv")]
mod read;
mod summary;
#[cfg(feature = "csv")]
mod write_csv;

pub use diagram::MERMAID_EDGES;
#[cfg(feature = "report")]
pub(crate) use diagram::stroke_width;
#[cfg(feature = "serde")]
pub use json::{JSON_FORMAT_VERSION, JsonError};
#[cfg(feature = "csv")]
pub use read::{
    Decimal, Delimiter, EdgeList, Encoding, GraphFile, Missing, Note, Place, ReadError, Table, TableReader, open,
    read_edges, read_graph, read_knowledge,
};
#[cfg(feature = "report")]
pub(crate) use summary::short;
