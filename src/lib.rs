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
//! | run NPVAR, which assumes equal noise variances | [`Npvar`], then [`EdgeSelector`] |
//! | hand over a table | [`Dataset`], a plain `DMatrix`, or the reader in [`io`] |
//! | say what you know | [`Knowledge`] |
//! | predict from the graph | [`Mechanisms`] |
//! | test against known graphs | [`simulate`] and [`metrics`] |
//! | bring your own regression | [`Regressor`] |
//!
//! It assumes that the table holds all common causes, that there is no feedback, and that the rows
//! are independent. The [`manual`] says what can and cannot be learned.
//!
//! | Feature | Adds |
//! |---|---|
//! | `rayon` (default) | threads, on the caller's pool; results do not depend on their number |
//! | `csv` | readers of tables, knowledge files and edge lists; CSV output |
//! | `serde` | JSON, in and out |
//! | `report` | the graph as SVG, and a result as one HTML page |
//! | `petgraph` | conversions to and from `DiGraph` |
//! | `proptest` | strategies for graphs and samples |
//! | `cli` | the `npvar` command |

mod data;
mod discover;
mod error;
mod graph;
pub mod io;
mod layering;
pub mod manual;
mod model;
mod numeric;
mod progress;
pub mod regress;
#[cfg(feature = "report")]
pub mod report;
mod search;
mod select;
pub mod simulate;

pub use nalgebra;

pub use data::{AsDataset, Dataset, Diagnostic};
pub use discover::{Discover, Discovery, Edge, Frequency, Noise, NoiseReason, Settings, discover};
pub use error::{Error, Result};
pub use graph::{Dag, Knowledge, Order, metrics};
pub use layering::{Estimate, Layer, Layering, Npvar};
pub use model::{FittedMechanism, Mechanisms, Split};
pub use progress::{Observer, Progress, Stage};
pub use regress::{Fitted, KernelRidge, Knn, LeastSquares, LocalPolynomial, NadarayaWatson, Regressor, Spline};
pub use select::EdgeSelector;
