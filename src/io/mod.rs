//! Files in and out.
//!
//! With the feature `csv`, `TableReader` reads tables as people save them, and `read_knowledge`
//! and `read_graph` read the other two kinds of input.
//!
//! Results are written by methods of [`Discovery`](crate::Discovery) and [`Dag`](crate::Dag):
//! `to_dot`, `to_graphml`, `to_mermaid`, `to_dagitty` and `to_tetrad`; `to_csv` and `to_matrix_csv` with the feature `csv`;
//! and `to_json` and `from_json` with the feature `serde`. Names stay text in all of them.
//! [Files and limits](crate::manual::files) describes each format.

#[cfg(feature = "query")]
mod caveat;
#[cfg(feature = "csv")]
mod cell;
#[cfg(feature = "query")]
mod check;
#[cfg(feature = "query")]
mod contrast;
#[cfg(feature = "query")]
mod drivers;
#[cfg(feature = "query")]
mod effect;
#[cfg(feature = "query")]
mod effect_tables;
#[cfg_attr(not(feature = "csv"), allow(dead_code, reason = "the readers need the feature"))]
mod error;
#[cfg(feature = "discover")]
mod explanation;
#[cfg_attr(not(feature = "csv"), allow(dead_code, reason = "a format's reader shares a file with its writer"))]
mod graph;
#[cfg(feature = "serde")]
mod json;
#[cfg(feature = "csv")]
mod knowledge;
#[cfg_attr(not(feature = "csv"), allow(dead_code, reason = "the readers need the feature"))]
mod lines;
#[cfg(all(feature = "discover", feature = "serde"))]
mod model;
#[cfg(feature = "csv")]
mod note;
#[cfg(feature = "report")]
mod output;
#[cfg(feature = "csv")]
mod records;
#[cfg(feature = "query")]
mod response;
mod summary;
#[cfg(feature = "csv")]
mod table;
#[cfg(feature = "csv")]
mod text;
#[cfg(feature = "query")]
mod what_if;
#[cfg(feature = "discover")]
mod wording;

pub use error::{Advice, Place, ReadError};
pub use graph::MERMAID_EDGES;
#[cfg(feature = "serde")]
pub use json::{JSON_FORMAT_VERSION, JsonError, MODEL_FORMAT_VERSION};
#[cfg(feature = "report")]
pub use output::OutputFile;
#[cfg(feature = "report")]
pub(crate) use {
    contrast::interval_of,
    graph::{embedded, stroke_width},
    summary::{at_lags, short},
    wording::{Worded, Wording},
};
#[cfg(feature = "csv")]
pub use {
    graph::{GraphFile, read_graph},
    knowledge::read_knowledge,
    records::Delimiter,
    table::{Decimal, Missing, Parts, TableReader},
    text::{Encoding, open},
};
#[cfg(feature = "cli")]
pub(crate) use {json::ExplanationWriter, output::buffered, text::decode};
