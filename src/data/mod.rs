//! A validated table with names, and what can be said of it before any graph is learned.

mod dataset;
mod diagnostic;
mod frame;
mod inspect;
mod names;

pub use dataset::{AsDataset, Dataset};
pub use diagnostic::Diagnostic;
pub(crate) use frame::Frame;
pub(crate) use inspect::{inspect, looks_standardised};
pub(crate) use names::Names;
