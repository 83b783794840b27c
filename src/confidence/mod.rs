//! The evidence for each direction, and the doubts about the table.
//!
//! `traits` and `evidence` measure an edge, and `direction` settles all the edges of a graph.

pub(crate) mod dependent_rows;
pub(crate) mod direction;
mod evidence;
pub(crate) mod hidden_cause;
pub(crate) mod outliers;
pub(crate) mod residuals;
mod series;
pub(crate) mod subjects;
mod traits;
