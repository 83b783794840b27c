//! Graphs in and out, with a file for each format.

mod arrows;
mod dagitty;
mod dot;
#[cfg(feature = "csv")]
mod edge_list;
#[cfg(feature = "report")]
pub(crate) mod embedded;
mod gml;
mod graphml;
mod listed;
#[cfg(feature = "csv")]
mod matrix;
mod mermaid;
mod networkx;
mod printed;
#[cfg(feature = "csv")]
mod read;
mod statements;
mod tetrad;

#[cfg(feature = "report")]
pub(crate) use dot::stroke_width;
pub use mermaid::MERMAID_EDGES;
#[cfg(feature = "csv")]
pub use read::{GraphFile, read_graph};
