//! How rare a z-score is, by those of the ordinary rows.

use crate::numeric::stats::sorted;

/// The share of the rows at each end whose mean excess shows how fast that tail falls.
const TAIL: f64 = 0.025;
/// A tail is judged from no fewer rows than this, and falls no faster than by e in this share of a standard deviation.
const LEAST_TAIL_ROWS: usize = 5;
const STEEPEST: f64 = 0.02;
/// The quantiles that are kept between the two tails.
const KNOTS: usize = 64;

/// The ordinary z-scores' own law. Each tail is exponential with a rate that is itself estimated, which makes it a Lomax law.
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Tails {
    knots: Vec<f64>,
    /// The independent rows beyond each outer knot, their share, and their mean distance from it, below and above.
    rows: f64,
    share: f64,
    excess: [f64; 2],
}

impl Tails {
    /// There is at least one score, and they are in time order.
    pub fn new(in_time: Vec<f64>) -> Self {
        let (rows, scores) = (in_time.len(), sorted(in_time.clone()));
        let tail = ((TAIL * rows as f64) as usize).max(LEAST_TAIL_ROWS).min((rows - 1) / 2);
        let knots: Vec<f64> = (0..=KNOTS).map(|k| scores[tail + k * (rows - 1 - 2 * tail) / KNOTS]).collect();
        let excess = |beyond: &[f64], knot: f64| {
            (beyond.iter().map(|score| (score - knot).abs()).sum::<f64>() / tail.max(1) as f64).max(STEEPEST)
        };
        let excess = [excess(&scores[..tail], knots[0]), excess(&scores[rows - tail..], knots[KNOTS])];
        // Runs declustering: neighbouring rows in a tail are one excursion.
        let is_far = |score: f64| score < knots[0] || score > knots[KNOTS];
        let repeats = in_time.windows(2).filter(|pair| is_far(pair[0]) && is_far(pair[1])).count();
        let excursions = (tail as f64 - repeats as f64 / 2.0).max(1.0);
        let share = (tail as f64 * (1.0 + 1.0 / excursions)).max(1.0) / (rows + 1) as f64;
        Self { rows: excursions, share: share.min(0.5), excess, knots }
    }

    #[cfg(feature = "serde")]
    pub fn is_valid(&self) -> bool {
        self.knots.len() == KNOTS + 1
            && self.knots.is_sorted()
            && (1.0..1e12).contains(&self.rows)
            && self.share > 0.0
            && self.share <= 0.5
            && self.excess.iter().all(|&excess| excess >= STEEPEST)
    }

    /// Minus the logarithm of the probability of a score as far out on either side.
    pub fn surprise(&self, score: f64) -> f64 {
        let beyond = ((self.knots[0] - score) / self.excess[0]).max((score - self.knots[KNOTS]) / self.excess[1]);
        if beyond > 0.0 {
            return self.rows * (beyond.min(f64::MAX) / self.rows).ln_1p() - (2.0 * self.share).ln();
        }
        let below = self.knots.partition_point(|&knot| knot < score);
        let above = below + self.knots[below..].iter().take_while(|&&knot| knot == score).count();
        let outside = (above.min(KNOTS + 1 - below) as f64 - 0.5) / KNOTS as f64;
        -(2.0 * (self.share + (1.0 - 2.0 * self.share) * outside)).min(1.0).ln()
    }
}
