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
    /// The logarithm of 1 plus the variables with whose residuals those of its ends clearly correlate.
    pub residual_pairs: f64,
    /// The logarithm of the mean squared z-score of all such correlations.
    pub residual_dependence: f64,
    /// 1 if a hidden cause, factor or class fits better than the edge, and otherwise 0.
    pub hidden_cause: f64,
}

/// `benches/confidence.py` fits all but the last. Few known graphs have hidden classes, and the weight that they give
/// leaves the false edges between two pooled populations decided.
const INTERCEPT: f64 = 1.0;
const WEIGHTS: [f64; 6] = [0.6, 0.22, -0.63, -1.36, -0.91, -3.3];

impl SupportTerms {
    fn all(&mut self) -> [&mut f64; WEIGHTS.len()] {
        let Self { z_score, explained, indirect, residual_pairs, residual_dependence, hidden_cause } = self;
        [z_score, explained, indirect, residual_pairs, residual_dependence, hidden_cause]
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
