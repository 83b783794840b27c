//! How rare a noise is, by the noises of the ordinary rows.

use crate::numeric::stats::sorted;

/// The share of the rows at each end whose mean excess shows how fast that tail falls.
const TAIL: f64 = 0.025;
/// A tail is judged from no fewer rows than this, and falls no faster than by e in this share of a standard deviation.
const LEAST_TAIL_ROWS: usize = 5;
const STEEPEST: f64 = 0.02;
/// The quantiles that are kept between the two tails.
const KNOTS: usize = 128;
/// The ways in which a noise is split between itself and an error in what was expected.
const SPLITS: u32 = 16;

/// The ordinary noises' own law, with an exponential tail at each end.
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Tails {
    knots: Vec<f64>,
    /// The share of the rows beyond each outer knot, and their mean distance from it, below and above.
    share: f64,
    excess: [f64; 2],
}

impl Tails {
    /// The noises have a standard deviation near 1.
    pub fn new(noises: Vec<f64>) -> Self {
        let (noises, count) = (sorted(noises), |rows: usize| ((TAIL * rows as f64) as usize).max(LEAST_TAIL_ROWS));
        let (rows, tail) = (noises.len(), count(noises.len()).min((noises.len() - 1) / 2));
        let knots: Vec<f64> = (0..=KNOTS).map(|k| noises[tail + k * (rows - 1 - 2 * tail) / KNOTS]).collect();
        let excess = |beyond: &[f64], knot: f64| {
            (beyond.iter().map(|noise| (noise - knot).abs()).sum::<f64>() / tail.max(1) as f64).max(STEEPEST)
        };
        let excess = [excess(&noises[..tail], knots[0]), excess(&noises[rows - tail..], knots[KNOTS])];
        Self { share: (tail + 1) as f64 / (rows + 1) as f64, excess, knots }
    }

    #[cfg(feature = "serde")]
    pub fn is_valid(&self) -> bool {
        self.knots.len() == KNOTS + 1
            && self.knots.is_sorted()
            && self.share > 0.0
            && self.share <= 0.5
            && self.excess.iter().all(|&excess| excess >= STEEPEST)
    }

    pub fn median(&self) -> f64 {
        self.knots[KNOTS / 2]
    }

    /// Minus the logarithm of the probability of a noise as far out on either side.
    fn exact_surprise(&self, noise: f64) -> f64 {
        let beyond = ((self.knots[0] - noise) / self.excess[0]).max((noise - self.knots[KNOTS]) / self.excess[1]);
        if beyond > 0.0 {
            return (beyond - (2.0 * self.share).min(1.0).ln()).min(f64::MAX);
        }
        let below = self.knots.partition_point(|&knot| knot < noise);
        let above = below + self.knots[below..].iter().take_while(|&&knot| knot == noise).count();
        let outside = (above.min(KNOTS + 1 - below) as f64 - 0.5) / KNOTS as f64;
        -(2.0 * (self.share + (1.0 - 2.0 * self.share) * outside)).min(1.0).ln()
    }

    /// The same where what was expected has a normal error of this standard deviation. It is that of the likeliest split.
    pub fn surprise(&self, noise: f64, error: f64) -> f64 {
        if error == 0.0 {
            return self.exact_surprise(noise);
        }
        let of_split = |k: u32| {
            let of_error = (noise - self.median()) * f64::from(k) / f64::from(SPLITS);
            self.exact_surprise(noise - of_error) + 0.5 * (of_error / error).powi(2)
        };
        (0..=SPLITS).map(of_split).fold(f64::MAX, f64::min)
    }
}
