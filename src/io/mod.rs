//! Files in and out.
//!
//! With the feature `csv`, `TableReader` reads tables as people save them, and `read_knowledge`
//! and `read_edges` read the other two kinds of input.
//!
//! Results are written by methods of [`Discovery`](crate::Discovery) and [`Dag`](crate::Dag):
//! `to_dot`, `to_graphml` and `to_mermaid`; `to_csv` and `to_matrix_csv` with the feature `csv`;
//! and `to_json` and `from_json` with the feature `serde`. Names stay text in all of them.
//! [Files and limits](crate::manual::files) describes each format.

#[cfg(feature = "csv")]
mod cell;
mod diagram;
#[cfg(feature = "serde")]
mod json;
#[cfg(feature = "csv")]
mod read;
mod summary;
#[cfg(feature = "csv")]
mod write_csv;

#[cfg(feature = "report")]
pub(crate) use diagram::{escape_xml, stroke_width};
#[cfg(feature = "serde")]
pub use json::{JSON_FORMAT_VERSION, JsonError};
#[cfg(feature = "csv")]
pub use read::{
    Decimal, Delimiter, EdgeList, Encoding, Missing, Note, Place, ReadError, Table, TableReader, open, read_edges,
    read_knowledge,
};
#[cfg(feature = "report")]
pub(crate) use summary::short;
