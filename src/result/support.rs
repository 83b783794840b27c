//! The terms behind an edge's support, and their weights.

use super::evidence::rounded;

/// What speaks for an edge's being there, whichever way it points. Its support is a logistic function of these.
///
/// The first two speak for it and the others against it. [The manual](crate::manual::method) has the method.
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
    /// The logarithm of 1 plus the neighbours that its ends share.
    pub triangles: f64,
    /// The same for the variables with whose residuals those of its ends clearly correlate.
    pub residual_pairs: f64,
    /// The logarithm of the mean squared z-score of all such correlations.
    pub residual_dependence: f64,
    /// 1 if a hidden cause, factor or class fits better than the edge, and otherwise 0.
    pub hidden_cause: f64,
}

/// `benches/confidence.py` fits such weights, and says why these differ from its own.
const INTERCEPT: f64 = 1.15;
const WEIGHTS: [f64; 7] = [0.57, 0.27, -0.52, -0.33, -1.17, -1.23, -3.3];

impl SupportTerms {
    fn all(&mut self) -> [&mut f64; WEIGHTS.len()] {
        let Self { z_score, explained, indirect, triangles, residual_pairs, residual_dependence, hidden_cause } = self;
        [z_score, explained, indirect, triangles, residual_pairs, residual_dependence, hidden_cause]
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
