//! The evidence for each direction, and the signs that a graph does not fit.
//!
//! `traits` and `evidence` measure an edge, and `direction` settles all the edges of a graph.

pub(crate) mod direction;
mod evidence;
pub(crate) mod hidden_cause;
pub(crate) mod residuals;
mod traits;
