//! The canonical links of generalised linear models.

/// Scores are held within this, so that no mean or weight overflows or is 0.
const MOST_SCORE: f64 = 30.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Identity,
    /// For shares.
    Logit,
    /// For positive means, on which causes act by multiplying.
    Log,
}

impl Link {
    pub fn mean(self, score: f64) -> f64 {
        match self {
            Self::Identity => score,
            Self::Logit => 1.0 / (1.0 + (-score.clamp(-MOST_SCORE, MOST_SCORE)).exp()),
            Self::Log => score.clamp(-MOST_SCORE, MOST_SCORE).exp(),
        }
    }

    /// The inverse of [`Link::mean`].
    pub fn score(self, mean: f64) -> f64 {
        match self {
            Self::Identity => mean,
            Self::Logit => (mean.max(0.0) / (1.0 - mean).max(0.0)).ln().clamp(-MOST_SCORE, MOST_SCORE),
            Self::Log => mean.max(0.0).ln().clamp(-MOST_SCORE, MOST_SCORE),
        }
    }

    /// The variance at a mean, up to a factor. It is also the weight of a row in Newton's method.
    pub fn variance(self, mean: f64) -> f64 {
        match self {
            Self::Identity => 1.0,
            Self::Logit => mean * (1.0 - mean),
            Self::Log => mean,
        }
    }

    /// The negative log likelihood of a value, less a term that the score does not change.
    pub fn loss(self, value: f64, score: f64) -> f64 {
        match self {
            Self::Identity => 0.5 * (value - score).powi(2),
            Self::Logit => score.min(MOST_SCORE).exp().ln_1p() - value * score,
            Self::Log => self.mean(score) - value * score,
        }
    }
}
