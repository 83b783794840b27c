//! The distribution of a variable that has probabilities.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::Distribution;
use crate::numeric::stats::{Scale, sorted};

/// A level keeps at most this many distinct values, so that a model does not grow with the rows. Only a level that
/// merges rare neighbours has more, and it holds about a 50th of the rows.
const MOST_VALUES: usize = 12;

/// The values that a variable was seen to take, in levels. The parameters are the levels' probabilities, and the
/// values of one level share its probability as they did in the table. The noise is uniform from 0 to 1: a value
/// is the quantile there.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Support {
    levels: Vec<SupportLevel>,
}

#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct SupportLevel {
    /// Rising values, each with the number of the level's rows up to and including it.
    values: Vec<(f64, u32)>,
    mean: f64,
}

impl SupportLevel {
    /// From its sorted values. Of too many it keeps the least, the greatest, and the medians of equal groups between.
    fn new(sorted: &[f64]) -> Self {
        let mut groups: Vec<&[f64]> = sorted.chunk_by(|a, b| a == b).collect();
        if groups.len() > MOST_VALUES {
            let (least, greatest) = (groups[0], groups[groups.len() - 1]);
            let between = &sorted[least.len()..sorted.len() - greatest.len()];
            groups = between.chunks(between.len().div_ceil(MOST_VALUES - 2)).collect();
            groups.insert(0, least);
            groups.push(greatest);
        }
        let mut values: Vec<(f64, u32)> = Vec::new();
        let mut rows = 0;
        for group in groups {
            let median = group[group.len() / 2];
            rows += group.len() as u32;
            values.pop_if(|last| last.0 == median);
            values.push((median, rows));
        }
        Self { values, mean: Scale::of(sorted).mean }
    }

    fn rows(&self) -> f64 {
        self.rows_before(self.values.len())
    }

    fn rows_before(&self, place: usize) -> f64 {
        if place == 0 { 0.0 } else { f64::from(self.values[place - 1].1) }
    }

    fn is_point_mass(&self) -> bool {
        self.values.len() == 1
    }

    fn least(&self) -> f64 {
        self.values[0].0
    }

    fn greatest(&self) -> f64 {
        self.values[self.values.len() - 1].0
    }
}

impl Support {
    /// From the number of rows at each level.
    pub fn new(values: Vec<f64>, counts: &[f64]) -> Self {
        let sorted = sorted(values);
        let mut levels = Vec::new();
        let mut start = 0;
        for &count in counts {
            levels.push(SupportLevel::new(&sorted[start..start + count as usize]));
            start += count as usize;
        }
        Self { levels }
    }

    /// `admits` says which values the variable can have.
    #[cfg(feature = "serde")]
    pub fn is_valid(&self, admits: impl Fn(f64) -> bool) -> bool {
        let has_rows = |level: &SupportLevel| {
            level.values.first().is_some_and(|first| first.1 > 0) && level.values.is_sorted_by(|a, b| a.1 < b.1)
        };
        let mut values = self.levels.iter().flat_map(|level| &level.values).map(|value| value.0);
        (1..=usize::from(u8::MAX)).contains(&self.len())
            && self.levels.iter().all(has_rows)
            && values.clone().is_sorted()
            && values.all(admits)
    }

    /// The number of levels.
    pub fn len(&self) -> usize {
        self.levels.len()
    }

    /// The level of a value that was seen, or else of the nearest one. A value that lies between a point mass and a
    /// range of values belongs to the range.
    pub fn level_of(&self, value: f64) -> usize {
        let upper = self.levels.partition_point(|level| level.greatest() < value).min(self.len() - 1);
        let lower = upper.saturating_sub(1);
        let (below, above) = (&self.levels[lower], &self.levels[upper]);
        match (below.is_point_mass(), above.is_point_mass()) {
            _ if value >= above.least() => upper,
            (true, false) => upper,
            (false, true) => lower,
            _ if value - below.greatest() < above.least() - value => lower,
            _ => upper,
        }
    }

    /// A value's level, and the shares of that level which lie below the value and at it.
    fn place(&self, value: f64) -> (usize, f64, f64) {
        let number = self.level_of(value);
        let level = &self.levels[number];
        let below = level.rows_before(level.values.partition_point(|seen| seen.0 < value));
        let up_to = level.rows_before(level.values.partition_point(|seen| seen.0 <= value));
        (number, below / level.rows(), (up_to - below) / level.rows())
    }
}

impl Distribution for Support {
    fn log_density(&self, probabilities: &[f64], value: f64) -> f64 {
        self.density(probabilities, value).max(f64::MIN_POSITIVE).ln()
    }

    /// Within a range of values, one that was not kept counts as one row.
    fn density(&self, probabilities: &[f64], value: f64) -> f64 {
        let (number, _, share) = self.place(value);
        let level = &self.levels[number];
        let is_within = level.least() < value && value < level.greatest();
        probabilities[number] * if is_within { share.max(1.0 / level.rows()) } else { share }
    }

    /// Only its level depends on the parameters, so a value that was not among the fitted rows counts as any other.
    fn log_likelihood(&self, probabilities: &[f64], value: f64) -> f64 {
        probabilities[self.level_of(value)].max(f64::MIN_POSITIVE).ln()
    }

    fn mean(&self, probabilities: &[f64]) -> f64 {
        probabilities.iter().zip(&self.levels).map(|(probability, level)| probability * level.mean).sum()
    }

    /// The middle of the noises that give this value.
    fn noise(&self, probabilities: &[f64], value: f64) -> f64 {
        let (level, below, share) = self.place(value);
        probabilities[..level].iter().sum::<f64>() + probabilities[level] * (below + share / 2.0)
    }

    fn value(&self, probabilities: &[f64], mut noise: f64) -> f64 {
        let mut level = 0;
        while level + 1 < probabilities.len() && noise >= probabilities[level] {
            noise -= probabilities[level];
            level += 1;
        }
        let row = (noise / probabilities[level] * self.levels[level].rows()) as u32;
        let values = &self.levels[level].values;
        values[values.partition_point(|seen| seen.1 <= row).min(values.len() - 1)].0
    }

    fn has_density(&self) -> bool {
        false
    }

    /// It is counted from the commoner end, so that the names of two categories change no draw.
    fn draw_noise(&self, rng: &mut ChaCha8Rng) -> f64 {
        let noise = rng.random();
        if self.levels[0].rows() < self.levels[self.len() - 1].rows() { 1.0 - noise } else { noise }
    }
}
