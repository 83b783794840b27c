//! The fitted model: a graph, with a [`Mechanism`] for each variable.

mod anomaly;
#[cfg(test)]
mod battery;
mod causal_model;
mod dependence;
pub(crate) mod gibbs;
mod law;
mod likelihood;
mod mechanism;
mod mechanisms;
mod prediction;
mod product;
#[cfg(feature = "serde")]
mod stored;
mod summary;

pub use anomaly::{AnomalyScorer, Cause, Change, ExplainedRow, Explainer, Explanation, MeanChange};
pub(crate) use anomaly::{Calibration, OrdinaryRows, Past, lagged_name, with_past};
pub use causal_model::CausalModel;
pub(crate) use dependence::deciles;
#[cfg(feature = "report")]
pub(crate) use dependence::{Background, even_steps};
pub(crate) use law::Given;
pub(crate) use likelihood::Likelihood;
pub use mechanism::Mechanism;
pub use mechanisms::Mechanisms;

pub use crate::layering::{Layer, Layering};
pub use crate::result::{
    Discovery, Edge, Evidence, Frequency, NoiseReason, Origin, Reason, Removed, Series, Settings, Sign, SupportTerms,
};
