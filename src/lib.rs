//! Learns a causal graph from a table, without assuming linear or additive effects.
//!
//! ```
//! use npvar::simulate::Simulation;
//!
//! let sample = Simulation::erdos_renyi(8, 10).sample(1000)?;
//! let found = npvar::discover(&sample.data)?;
//! assert_eq!(found.dag(), &sample.dag);
//! for warning in found.diagnostics() {
//!     eprintln!("{warning}");
//! }
//! # Ok::<(), npvar::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | learn from any table | [`discover()`], or [`Discover`] for its options |
//! | ask how much one variable moves another | [`effect()`] |
//! | ask what happens everywhere if variables are set | [`what_if()`] |
//! | find what made a row unusual | [`explain()`] |
//! | learn from time series or panels | [`Discover::lags`], then [`query::impulse_response`] |
//! | hold your own graph against a table | [`CausalModel::fit`], then [`check()`] |
//! | run NPVAR, which assumes equal noise variances | [`Npvar`], then [`EdgeSelector`] |
//! | hand over a table | [`DataTable`] for labels and gaps, [`Dataset`] or a `DMatrix` for numbers, or the reader in [`io`] |
//! | say what you know | [`Knowledge`] |
//! | predict, or draw new rows | [`CausalModel`] |
//! | test against known graphs | [`simulate`] and [`metrics`] |
//! | bring your own regression | [`Regressor`] |
//!
//! It assumes that there is no feedback within a row, and that the table holds the common causes: it finds only
//! some of those that are missing. The [`manual`] says what can and cannot be learned.
//!
//! | Feature | Adds |
//! |---|---|
//! | `rayon` (default) | threads, on the caller's pool; results do not depend on their number |
//! | `csv` | readers of tables, knowledge files and graphs; CSV output |
//! | `parquet`, `xlsx` | those two kinds of table |
//! | `serde` | graphs, results and whole models, in and out |
//! | `report` | the graph as SVG, and a result as one HTML page |
//! | `ndarray`, `arrow` | an `Array2` (0.17) and a `RecordBatch` (60) as tables; polars goes through Arrow |
//! | `petgraph` | conversions to and from `DiGraph` |
//! | `proptest` | strategies for graphs and samples |
//! | `cli` | the `npvar` command |

#[cfg(feature = "cli")]
pub mod cli;
mod confidence;
pub mod data;
mod discover;
pub mod error;
mod features;
pub mod graph;
pub mod io;
pub mod layering;
pub mod manual;
pub mod model;
mod numeric;
mod options;
pub mod progress;
pub mod query;
pub mod regress;
#[cfg(feature = "report")]
pub mod report;
pub mod result;
mod score;
mod search;
mod select;
pub mod simulate;

pub use nalgebra;

pub use data::{Column, DataTable, Dataset, Diagnostic, Value};
pub use discover::{Discover, discover};
pub use error::{Error, Result};
pub use graph::{Dag, Knowledge, Order, metrics};
pub use layering::Npvar;
pub use model::{AnomalyScorer, CausalModel, Discovery, Edge, Mechanisms, Reason, Sign};
pub use options::{Noise, Options};
pub use query::{Intervention, Question, check, drivers, effect, explain, what_if};
pub use regress::{
    BoostedTrees, Fitted, KernelRidge, Knn, LeastSquares, LocalPolynomial, NadarayaWatson, Regressor, Spline,
};
pub use select::EdgeSelector;
