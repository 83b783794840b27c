//! The tests of the public interface, as one program so that they link once.

mod common;

#[cfg(feature = "cli")]
mod command_line;
mod degenerate;
mod discover;
#[cfg(all(feature = "csv", feature = "serde", feature = "report", feature = "petgraph"))]
mod exports;
mod graphs;
mod invariance;
mod knowledge;
mod layers;
mod mechanisms;
mod paper;
mod progress;
#[cfg(feature = "csv")]
mod read_lists;
#[cfg(feature = "csv")]
mod read_tables;
mod regressors;
mod simulate;
