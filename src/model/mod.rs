//! The fitted model: a graph, with a [`Mechanism`] for each variable.

mod anomaly;
#[cfg(test)]
mod battery;
mod causal_model;
mod dependence;
mod edge;
mod evidence;
mod family;
pub(crate) mod gaps;
mod law;
mod layers;
pub(crate) mod likelihood;
mod mechanism;
mod mechanisms;
mod prediction;
mod prepared;
mod reason;
mod record;
mod series;
#[cfg(feature = "serde")]
mod stored;
mod summary;

pub(crate) use anomaly::Calibration;
pub use anomaly::{AnomalyScorer, Cause, Change, ExplainedRow, Explanation};
pub use causal_model::CausalModel;
pub(crate) use dependence::deciles;
#[cfg(feature = "report")]
pub(crate) use dependence::{Background, even_steps};
pub use edge::{Edge, Frequency, Sign};
pub use evidence::Evidence;
pub(crate) use family::Family;
pub(crate) use law::Given;
pub use layers::{Layer, Layering};
pub use mechanism::Mechanism;
pub use mechanisms::Mechanisms;
pub(crate) use prepared::{Clusters, Prepared};
pub use reason::Reason;
pub use record::{Discovery, NoiseReason, Settings};
pub(crate) use series::Unrolling;
pub use series::{Removed, Series};
