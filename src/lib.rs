#![doc = include_str!("../README.md")]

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
