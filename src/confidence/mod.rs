//! Each edge's two probabilities: its support, that it is there, and its confidence, that it points that way.
//!
//! - `residuals`, `hidden_cause` and `shared_cause` find where a graph does not fit, and `support` turns that and an
//!   edge's own size into its support.
//! - `traits` and `evidence` measure an edge's direction, and `direction` settles those of all the edges.

pub(crate) mod direction;
mod evidence;
mod hidden_cause;
mod residuals;
mod shared_cause;
pub(crate) mod support;
mod traits;
