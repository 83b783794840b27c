//! The test of a mechanism over many rows: has the mean of a signal moved from where it was in the ordinary rows?
//!
//! A mechanism's signals are its surprises, and its noise or else each class's residual. The variance of a mean over n rows
//! is σ²·min(1, τ/n), where τ is the signal's autocorrelation time, plus what its level drifted in the ordinary rows.

use super::conditional::Bounds;
use crate::numeric::special::normal_tail;
use crate::numeric::stats::{Scale, mean, mean_square};

/// The ordinary rows are cut into this many stretches, whose means show the signal's memory.
pub(super) const STRETCHES: usize = 20;

/// A signal in one row.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub value: f64,
    /// What it would be at either end of what parents outside the data could explain.
    pub bounds: Bounds,
    /// What the parents led one to expect, on the signal's scale, times the share by which that may be wrong.
    pub expected: f64,
}

/// The sums of a signal's readings.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    values: f64,
    squares: f64,
    bounds: Bounds,
    expected: f64,
}

impl Sums {
    pub fn add(&mut self, Reading { value, bounds, expected }: Reading) {
        self.merge(&Self { values: value, squares: value * value, bounds, expected });
    }

    pub fn merge(&mut self, other: &Self) {
        self.values += other.values;
        self.squares += other.squares;
        self.bounds = [self.bounds[0] + other.bounds[0], self.bounds[1] + other.bounds[1]];
        self.expected += other.expected;
    }
}

/// A signal in the ordinary rows that its mechanism was not fitted to.
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Signal {
    mean: f64,
    variance: f64,
    /// The third central moment over the variance.
    skew: f64,
    /// τ, in rows.
    memory: f64,
    /// The variance of its level: from the drift between the halves of the rows, and from their number.
    drift: f64,
    expected: f64,
}

impl Signal {
    /// From the readings in time order, for each half that was held out. `centre` is the mean of a signal that does not
    /// drift, if that is known.
    pub fn new(halves: &[Vec<Reading>], centre: Option<f64>) -> Self {
        let all = halves.concat();
        let value = |reading: &Reading| reading.value.clamp(reading.bounds[0], reading.bounds[1]);
        let values: Vec<f64> = all.iter().map(value).collect();
        let (rows, scale) = (values.len() as f64, Scale::of(&values));
        let standard = scale.standardise_all(&values);
        let length = (values.len() / STRETCHES).max(1);
        let memory =
            (length as f64 * mean_square(&standard.chunks_exact(length).map(mean).collect::<Vec<_>>())).max(1.0);
        // A mechanism that was fitted to half of the rows is off by twice as much as one that was fitted to all.
        let level =
            |half: &Vec<Reading>| mean(&half.iter().map(value).collect::<Vec<_>>()) - centre.unwrap_or(scale.mean);
        let levels: Vec<f64> = halves.iter().filter(|half| !half.is_empty()).map(level).collect();
        let variance = scale.deviation.powi(2).max(1.0 / rows);
        Self {
            mean: scale.mean,
            variance,
            skew: scale.deviation * standard.iter().map(|value| value.powi(3)).sum::<f64>() / rows,
            memory,
            drift: (mean_square(&levels) / 2.0).max(2.0 * variance * memory / rows),
            expected: mean(&all.iter().map(|reading| reading.expected).collect::<Vec<_>>()),
        }
    }

    /// The same for surprises. Those of a continuous variable are exponential, and those of a discrete one may come as
    /// near to that as its parents take them.
    pub fn of_surprises(halves: &[Vec<Reading>]) -> Self {
        let own = Self::new(halves, None);
        Self { mean: own.mean.max(1.0), variance: own.variance.max(1.0), skew: own.skew.max(2.0), ..own }
    }

    #[cfg(feature = "serde")]
    pub fn is_valid(&self) -> bool {
        let numbers = [self.mean, self.variance, self.skew, self.memory, self.drift, self.expected];
        numbers.iter().all(|number| number.abs() < 1e100)
            && self.variance > 1e-12
            && self.memory >= 1.0
            && self.drift >= 0.0
    }

    /// How far the mean of `rows` readings has moved, less what the parents excuse.
    pub fn shift(&self, sums: &Sums, rows: f64) -> f64 {
        let misfit = (sums.expected / rows - self.expected).abs();
        let [least, most] = sums.bounds.map(|sum| sum / rows - self.mean);
        (least - misfit).max(0.0) + (most + misfit).min(0.0)
    }

    /// The variance of the readings themselves.
    pub fn variance_in(sums: &Sums, rows: f64) -> f64 {
        sums.squares / rows - (sums.values / rows).powi(2)
    }

    /// The one-sided p-value of such a shift, where a reading has at least this variance.
    pub fn p_value(&self, shift: f64, rows: f64, least_variance: f64) -> f64 {
        let variance = self.variance.max(least_variance);
        let squared_z = shift * shift / (variance * (self.memory / rows).min(1.0) + self.drift);
        // Bennett's correction, towards the long tail of a skewed signal such as that of a rare event.
        let u = self.skew * shift / variance;
        let deviance = if u > 1e-3 { squared_z * 2.0 * ((1.0 + u) * u.ln_1p() - u) / (u * u) } else { squared_z };
        // Student's, since the memory is known only from the stretches.
        let freedom = (STRETCHES - 1) as f64;
        normal_tail((freedom * (deviance / freedom).ln_1p()).sqrt())
    }
}
