//! The tests of the public interface, as one program so that they link once.

mod common;

mod categories_and_missing_values;
mod check;
#[cfg(feature = "cli")]
mod command_line;
mod confidence;
mod coverage;
mod degenerate;
mod directions;
mod discover;
mod drivers;
mod effect_kinds;
mod effects;
#[cfg(all(feature = "csv", feature = "serde", feature = "report", feature = "petgraph"))]
mod exports;
mod first_tries;
mod graphs;
mod invariance;
mod knowledge;
mod layers;
mod mechanisms;
mod paper;
mod policies;
mod progress;
#[cfg(all(feature = "parquet", feature = "xlsx"))]
mod read_formats;
#[cfg(feature = "csv")]
mod read_graphs;
#[cfg(feature = "csv")]
mod read_kinds;
#[cfg(feature = "csv")]
mod read_lists;
#[cfg(feature = "csv")]
mod read_tables;
#[cfg(feature = "proptest")]
mod recovery;
mod regressors;
mod root_causes;
mod scorer;
mod sentences;
mod series;
mod simulate;
mod small_models;
#[cfg(all(feature = "csv", feature = "serde"))]
mod stored_models;
mod support;
mod what_if;
