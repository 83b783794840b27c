//! Learns a causal graph from a table, without assuming linear or additive effects. [`Npvar`] is the method of Gao, Ding and
//! Aragam (2020), with any [`Regressor`].
//!
//! ```
//! use npvar::{Dataset, EdgeSelector, Npvar};
//!
//! // Your own numbers. Here a dose sets a level, which sets a response.
//! let noise = |seed: f64| (0..1000).map(move |row| ((f64::from(row) + seed).sin() * 43758.5).fract());
//! let dose: Vec<f64> = noise(0.1).collect();
//! let level: Vec<f64> = dose.iter().zip(noise(0.2)).map(|(dose, noise)| (3.0 * dose).sin() + noise).collect();
//! let response = level.iter().zip(noise(0.3)).map(|(level, noise)| level * level + noise).collect();
//! let data = Dataset::from_columns([("response", response), ("dose", dose), ("level", level)])?;
//!
//! let layering = Npvar::default().fit(&data)?; // a causal order, by residual variance
//! assert_eq!(layering.order().layers(), [["dose"], ["level"], ["response"]]);
//! let dag = EdgeSelector::default().select(&data, layering.order())?;
//! assert_eq!(dag.parents("response")?, ["level"]);
//!
//! # #[cfg(feature = "discover")]
//! for edge in npvar::discover(&data)?.edges() {
//!     println!("{} -> {}: confidence {:.2}, decided: {}", edge.from, edge.to, edge.confidence, edge.decided);
//! }
//! # Ok::<(), npvar::Error>(())
//! ```
//!
//! [`Npvar::new`] is the published algorithm, step for step. [`Npvar::tuned`], which is the default, is the stronger one: on 10
//! variables with 20 edges, they find a valid order in 22 and in 47 of 50 draws. Both assume that the noise variances are equal.
//! [`discover()`] does not, and takes skewed columns, counts, categories and missing values as they come.
//!
//! | To | Use |
//! |---|---|
//! | run NPVAR, which assumes equal noise variances | [`Npvar`], then [`EdgeSelector`] |
//! | learn from any table | [`discover()`], or [`Discover`] for its options |
//! | store a model, and predict, draw or score new rows | [`CausalModel`], and its [`AnomalyScorer`] |
//! | ask how much one variable moves another | [`effect()`] |
//! | ask what happens everywhere if variables are set, shifted or scaled | [`what_if()`] |
//! | list what moves one variable | [`drivers()`] |
//! | find what made a row unusual | [`explain()`] |
//! | learn from time series or panels | [`Discover::lags`], then [`query::impulse_response`] |
//! | hold your own graph against a table | [`CausalModel::fit`], then [`check()`] |
//! | hand over a table | [`DataTable`] for categories and missing values, [`Dataset`] or a `DMatrix` for numbers, or the reader in [`io`] |
//! | say what you know | [`Knowledge`] |
//! | test against known graphs | [`simulate`] and [`metrics`] |
//! | bring your own regression | [`Regressor`] |
//!
//! It assumes that there is no feedback within a row, and that the table holds the common causes: it finds only
//! some of those that are missing. The [`manual`] says what can and cannot be learned.
//!
//! | Feature | Adds |
//! |---|---|
//! | none | `Npvar`, `EdgeSelector`, the regressors, `simulate` and `metrics` |
//! | `discover` (default) | `discover`, `Npvar::fit_graph`, and the model that predicts and scores rows |
//! | `query` (default) | `effect`, `what_if`, `drivers` and `check`; drawing and replaying rows. It turns on `discover` |
//! | `rayon` (default) | threads, on the caller's pool; results do not depend on their number |
//! | `csv` | readers of tables, knowledge files and graphs; CSV output |
//! | `parquet`, `xlsx` | those two kinds of table |
//! | `serde` | graphs, results and whole models, in and out |
//! | `report` | the graph as SVG, and a result as one HTML page. It turns on `query` |
//! | `ndarray`, `arrow` | an `Array2` (0.17) and a `RecordBatch` (60) as tables; polars goes through Arrow |
//! | `petgraph` | conversions to and from `DiGraph` |
//! | `proptest` | strategies for graphs and samples |
//! | `cli` | the `npvar` command |

#![cfg_attr(
    not(feature = "query"),
    allow(dead_code, unused_imports, reason = "the lower modules also serve those above them")
)]

#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "discover")]
mod confidence;
pub mod data;
#[cfg(feature = "discover")]
mod discover;
pub mod error;
mod features;
pub mod graph;
pub mod io;
pub mod layering;
pub mod manual;
#[cfg(feature = "discover")]
pub mod model;
mod numeric;
mod options;
#[cfg(feature = "discover")]
mod prepare;
pub mod progress;
#[cfg(feature = "query")]
pub mod query;
pub mod regress;
#[cfg(feature = "report")]
pub mod report;
pub mod result;
mod score;
#[cfg(feature = "discover")]
mod search;
mod select;
pub mod simulate;

pub use nalgebra;

pub use data::{Column, DataTable, Dataset, Diagnostic, Value};
#[cfg(feature = "discover")]
pub use discover::{Discover, discover};
pub use error::{Error, Result};
pub use graph::{Dag, Knowledge, Order, metrics};
pub use layering::{Layering, Npvar};
#[cfg(feature = "discover")]
pub use model::{AnomalyScorer, CausalModel, Mechanisms};
pub use options::{Noise, Options};
#[cfg(feature = "query")]
pub use query::{Intervention, Question, check, drivers, effect, explain, what_if};
pub use regress::{
    BoostedTrees, Fitted, KernelRidge, Knn, LeastSquares, LocalPolynomial, NadarayaWatson, Regressor, Spline,
};
pub use result::{Discovery, Edge, Reason, Sign};
pub use select::EdgeSelector;
