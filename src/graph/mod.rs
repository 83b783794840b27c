//! Graphs, orders, what is known of them beforehand, and distances between them.

mod allowed;
#[cfg(feature = "discover")]
mod communities;
mod dag;
mod knowledge;
mod meek;
pub mod metrics;
mod mixed;
mod order;
mod paths;
#[cfg(feature = "petgraph")]
mod petgraph;

pub(crate) use allowed::Allowed;
#[cfg(feature = "discover")]
pub(crate) use communities::{Weighted, communities, components};
pub use dag::Dag;
pub use knowledge::Knowledge;
pub(crate) use knowledge::Rank;
#[cfg(feature = "csv")]
pub(crate) use knowledge::Statement;
pub(crate) use meek::Cpdag;
pub use mixed::{Link, MixedGraph};
pub use order::Order;
pub(crate) use order::{depths, group_by_depth, positions, topological_order};
#[cfg(feature = "report")]
pub(crate) use paths::add_either_way;
pub(crate) use paths::{are_separated, children_of, directed, reach, reach_avoiding};
