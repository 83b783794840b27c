//! Reasons to doubt a graph, one to a file.

pub(crate) mod dependent_rows;
pub(crate) mod direction;
pub(crate) mod hidden_cause;
pub(crate) mod outliers;
pub(crate) mod residuals;
