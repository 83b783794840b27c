//! Graphs, orders, what is known of them beforehand, and distances between them.

mod allowed;
mod dag;
mod knowledge;
pub mod metrics;
mod order;
#[cfg(feature = "petgraph")]
mod petgraph;

pub(crate) use allowed::Allowed;
pub use dag::Dag;
pub use knowledge::Knowledge;
#[cfg(feature = "csv")]
pub(crate) use knowledge::Statement;
pub use order::Order;
pub(crate) use order::{depths, group_by_depth, positions};
