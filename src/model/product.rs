//! A variable that is an exact product of powers of its parents, such as revenue = price × units.
//!
//! A spline follows such a formula only where the parents occurred together. The formula itself holds everywhere.

use crate::numeric::ridge::plane;
use crate::numeric::stats::{Scale, mean};

/// A product is exact if it leaves less than this share of the standard deviation of the logarithm, as rounding may.
const EXACT: f64 = 0.01;

#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Product {
    log_factor: f64,
    powers: Vec<f64>,
}

impl Product {
    /// The product that gives these values from those of the parents, if there is one and all are positive.
    pub fn find(values: &[f64], parents: &[Vec<f64>]) -> Option<Self> {
        let logs = |values: &[f64]| {
            values.iter().map(|&value| (value > 0.0).then(|| value.ln())).collect::<Option<Vec<f64>>>()
        };
        let centred = |logs: &[f64]| Scale { mean: mean(logs), deviation: 1.0 }.standardise_all(logs);
        let (mut left, parents) = (logs(values)?, parents.iter().map(|own| logs(own)).collect::<Option<Vec<_>>>()?);
        let powers = plane(parents.iter().map(|own| centred(own)).collect(), centred(&left));
        let deviation = Scale::of(&left).deviation;
        for (own, power) in parents.iter().zip(&powers) {
            left.iter_mut().zip(own).for_each(|(left, log)| *left -= power * log);
        }
        let left = Scale::of(&left);
        (left.deviation < EXACT * deviation).then_some(Self { log_factor: left.mean, powers })
    }

    /// Its value, unless a parent is not positive.
    pub fn at(&self, parents: impl Iterator<Item = f64>) -> Option<f64> {
        let log: f64 = parents.zip(&self.powers).map(|(value, power)| power * value.ln()).sum();
        Some((self.log_factor + log).exp()).filter(|value| value.is_finite())
    }
}
