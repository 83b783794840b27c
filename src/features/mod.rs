//! The functions of columns that a model is built from, and least squares on their cross-products.
//!
//! - `transformation` and `column` turn a variable into a basis, and `pair` two of them into products.
//! - `design` holds the cross-products of all those over a set of rows.
//! - `smoothness`, `system`, `terms` and `fit` fit a [`Formula`] from the cross-products alone.
//! - `binned`, `screen` and `propose` say which formulas are worth fitting.

#[cfg(feature = "discover")]
mod binned;
mod block;
mod column;
mod design;
mod fit;
mod formula;
mod function;
mod pair;
mod propose;
mod residuals;
mod screen;
mod smoothness;
mod system;
mod terms;
mod ties;
mod transformation;
#[cfg(test)]
mod twins;

#[cfg(feature = "discover")]
pub(crate) use binned::Binned;
pub(crate) use column::{Input, narrowed, widened};
pub(crate) use design::{Design, FitSettings, Functions, Term};
pub(crate) use fit::Fit;
pub(crate) use formula::Formula;
pub(crate) use function::{Function, SmoothFunctions};
pub(crate) use propose::Proposal;
pub(crate) use residuals::Residuals;
pub(crate) use screen::Candidates;
pub(crate) use smoothness::Level;
pub(crate) use system::{Lines, System};
pub(crate) use terms::LEAST_VARIANCE;
pub(crate) use ties::Ties;
pub(crate) use transformation::Transformation;
