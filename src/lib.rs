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
//! | ask how much one variable moves another | [`Discover::effect`] |
//! | hold your own graph against a table | [`Discover::check`] |
//! | run NPVAR, which assumes equal noise variances | [`Npvar`], then [`EdgeSelector`] |
//! | hand over a table | [`DataTable`] for labels and gaps, [`Dataset`] or a `DMatrix` for numbers, or the reader in [`io`] |
//! | say what you know | [`Knowledge`] |
//! | predict from the graph | [`Mechanisms`] |
//! | test against known graphs | [`simulate`] and [`metrics`] |
//! | bring your own regression | [`Regressor`] |
//!
//! It assumes that there is no feedback, and that the table holds the common causes: it finds only
//! some of those that are missing. The [`manual`] says what can and cannot be learned.
//!
//! | Feature | Adds |
//! |---|---|
//! | `rayon` (default) | threads, on the caller's pool; results do not depend on their number |
//! | `csv` | readers of tables, knowledge files and graphs; CSV output |
//! | `serde` | JSON, in and out |
//! | `report` | the graph as SVG, and a result as one HTML page |
//! | `petgraph` | conversions to and from `DiGraph` |
//! | `proptest` | strategies for graphs and samples |
//! | `cli` | the `npvar` command |

mod check;
mod data;
mod diagnose;
mod discover;
mod effect;
mod error;
mod features;
mod graph;
pub mod io;
mod layering;
pub mod manual;
mod mechanism;
mod numeric;
mod options;
mod progress;
pub mod regress;
#[cfg(feature = "report")]
pub mod report;
mod score;
mod search;
mod select;
pub mod simulate;

pub use nalgebra;

pub use check::{Check, Objection};
pub use data::{
    AsDataset, AsTable, Column, ColumnSummary, DataTable, Dataset, Dependence, Diagnostic, Kind, LeftOut, TableSummary,
};
pub use diagnose::Reason;
pub use discover::{Discover, Discovery, Edge, Frequency, Noise, NoiseReason, Settings, Sign, discover};
pub use effect::{Caveat, Contrast, Effect, Question, Value};
pub use error::{Error, Result};
pub use graph::{Dag, Knowledge, Link, MixedGraph, Order, metrics};
pub use layering::{Estimate, Layer, Layering, Npvar};
pub use mechanism::{FittedMechanism, Mechanisms};
pub(crate) use options::named_options;
pub use progress::{Observer, Progress, Stage};
pub use regress::{Fitted, KernelRidge, Knn, LeastSquares, LocalPolynomial, NadarayaWatson, Regressor, Spline};
pub use score::Split;
pub use select::EdgeSelector;
