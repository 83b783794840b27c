//! The distribution of a variable that has probabilities.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::Distribution;
use crate::numeric::stats::{Scale, sorted};

/// The values that a variable was seen to take, in levels. The parameters are the levels' probabilities, and the
/// values of one level share its probability as they did in the table. The noise is uniform from 0 to 1: a value
/// is the quantile there.
pub(crate) struct Support {
    sorted: Vec<f64>,
    /// Where each level starts in those, and then their number.
    starts: Vec<usize>,
    means: Vec<f64>,
}

impl Support {
    /// From the number of rows at each level.
    pub fn new(values: Vec<f64>, counts: &[f64]) -> Self {
        let (sorted, mut starts) = (sorted(values), vec![0]);
        counts.iter().for_each(|&count| starts.push(starts[starts.len() - 1] + count as usize));
        let means = starts.windows(2).map(|ends| Scale::of(&sorted[ends[0]..ends[1]]).mean).collect();
        Self { sorted, starts, means }
    }

    /// The level of a value that was seen, or else of the nearest one. A value that lies between a point mass and a
    /// range of values belongs to the range.
    pub fn level_of(&self, value: f64) -> usize {
        let above = self.sorted.partition_point(|&seen| seen < value).min(self.sorted.len() - 1);
        let below = above.saturating_sub(1);
        let [lower, upper] = [below, above].map(|place| self.starts.partition_point(|&start| start <= place) - 1);
        match (self.is_point_mass(lower), self.is_point_mass(upper)) {
            _ if value >= self.sorted[above] => upper,
            (true, false) => upper,
            (false, true) => lower,
            _ if value - self.sorted[below] < self.sorted[above] - value => lower,
            _ => upper,
        }
    }

    fn is_point_mass(&self, level: usize) -> bool {
        self.values_at(level).first() == self.values_at(level).last()
    }

    fn values_at(&self, level: usize) -> &[f64] {
        &self.sorted[self.starts[level]..self.starts[level + 1]]
    }

    /// A value's level, and the shares of that level which lie below the value and at it.
    fn place(&self, value: f64) -> (usize, f64, f64) {
        let level = self.level_of(value);
        let values = self.values_at(level);
        let (below, up_to) =
            (values.partition_point(|&seen| seen < value), values.partition_point(|&seen| seen <= value));
        (level, below as f64 / values.len() as f64, (up_to - below) as f64 / values.len() as f64)
    }
}

impl Distribution for Support {
    fn log_density(&self, chances: &[f64], value: f64) -> f64 {
        let (level, _, share) = self.place(value);
        (chances[level] * share).max(f64::MIN_POSITIVE).ln()
    }

    /// Only its level depends on the parameters, so a value that was not among the fitted rows counts as any other.
    fn log_likelihood(&self, chances: &[f64], value: f64) -> f64 {
        chances[self.level_of(value)].max(f64::MIN_POSITIVE).ln()
    }

    fn mean(&self, chances: &[f64]) -> f64 {
        chances.iter().zip(&self.means).map(|(chance, mean)| chance * mean).sum()
    }

    /// The middle of the noises that give this value.
    fn noise(&self, chances: &[f64], value: f64) -> f64 {
        let (level, below, share) = self.place(value);
        chances[..level].iter().sum::<f64>() + chances[level] * (below + share / 2.0)
    }

    fn value(&self, chances: &[f64], mut noise: f64) -> f64 {
        let mut level = 0;
        while level + 1 < chances.len() && noise >= chances[level] {
            noise -= chances[level];
            level += 1;
        }
        let values = self.values_at(level);
        values[((noise / chances[level] * values.len() as f64) as usize).min(values.len() - 1)]
    }

    fn has_density(&self) -> bool {
        false
    }

    /// It is counted from the commoner end, so that the names of two labels change no draw.
    fn draw_noise(&self, rng: &mut ChaCha8Rng) -> f64 {
        let noise = rng.random();
        if self.values_at(0).len() < self.values_at(self.means.len() - 1).len() { 1.0 - noise } else { noise }
    }
}
