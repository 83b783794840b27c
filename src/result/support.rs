//! The terms behind an edge's support, and their weights.

use super::evidence::rounded;

/// What speaks for an edge's being there, whichever way it points. Its support is a logistic function of these.
///
/// The first two speak for it, and are 0 where a hidden cause fits better. The others speak against it.
/// [The manual](crate::manual::method) has the method.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct SupportTerms {
    /// The logarithm of its squared z-score, over the least that an edge must have.
    pub z_score: f64,
    /// Minus the logarithm of the share of the effect's variance that its causes leave.
    pub explained: f64,
    /// The logarithm of how many times as much the cause explains alone as beside the other causes.
    pub indirect: f64,
    /// Above 0 if the two ends are independent on their own, though the edge should show there. Other paths must cancel it,
    /// or else it only comes of conditioning on a collider.
    #[cfg_attr(feature = "serde", serde(default))]
    pub cancelled: f64,
    /// The logarithm of 1 plus the variables with whose residuals those of its ends clearly correlate.
    pub residual_pairs: f64,
    /// The logarithm of the mean squared z-score of all such correlations.
    pub residual_dependence: f64,
    /// 1 if a hidden cause, factor or class fits better than the edge, and otherwise 0.
    pub hidden_cause: f64,
}

/// As `benches/confidence.py` fits them.
const INTERCEPT: f64 = 1.30;
const WEIGHTS: [f64; 7] = [0.53, 0.13, -0.81, -0.80, -1.28, -0.81, -1.27];

impl SupportTerms {
    fn all(&mut self) -> [&mut f64; WEIGHTS.len()] {
        let Self { z_score, explained, indirect, cancelled, residual_pairs, residual_dependence, hidden_cause } = self;
        [z_score, explained, indirect, cancelled, residual_pairs, residual_dependence, hidden_cause]
    }

    pub(crate) fn rounded(mut self) -> Self {
        self.all().into_iter().for_each(|term| *term = rounded(*term));
        self
    }

    /// The log odds that the two variables are directly joined.
    pub fn log_odds(mut self) -> f64 {
        INTERCEPT + self.all().into_iter().zip(WEIGHTS).map(|(term, weight)| *term * weight).sum::<f64>()
    }
}
