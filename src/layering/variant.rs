//! The choices by which the published algorithm and the tuned one differ.

use std::sync::Arc;

use crate::regress::{Regressor, Split};

/// How a residual variance is estimated from a regressor's predictions f of a variable X.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = crate::Error, parse_err_fn = crate::Error::not_a_choice::<Self>)]
#[non_exhaustive]
pub enum Estimate {
    /// mean(X²) − mean(f²), as published. Its error is first order in the regressor's, and it
    /// can be negative.
    PlugIn,
    /// mean((X − f)²), whose error is second order.
    SquaredResidual,
}

/// Each is a method of [`Npvar`](super::Npvar).
#[derive(Debug, Clone)]
pub(crate) struct Variant {
    pub regressor: Arc<dyn Regressor>,
    pub eta: Option<f64>,
    pub split: Split,
    pub estimate: Estimate,
    pub screening: bool,
    pub one_at_a_time: bool,
}
