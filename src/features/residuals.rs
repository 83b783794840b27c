//! What a fit leaves of its child, and tests of that.

use crate::numeric::simd::{dot, products_and_squares, sum_by, vectorised};

/// The reciprocal of this is still a finite `f32`.
const LEAST_MEAN_SQUARE: f64 = 1e-20;

/// Residuals on a design's sample, in the child's standard units.
pub(crate) struct Residuals {
    pub values: Vec<f32>,
    pub mean_square: f64,
}

impl Residuals {
    pub fn new(mut values: Vec<f32>) -> Self {
        let n = values.len() as f32;
        let squares = vectorised(
            #[inline(always)]
            || {
                let mean = sum_by(&values, &values, |r, _| r) / n;
                values.iter_mut().for_each(|r| *r -= mean);
                dot(&values, &values)
            },
        );
        Self { values, mean_square: f64::from(squares / n).max(LEAST_MEAN_SQUARE) }
    }

    /// The mean fourth power over the squared mean square: 3 for Gaussian noise.
    pub fn kurtosis(&self) -> f64 {
        let per_square = (1.0 / self.mean_square) as f32;
        let sum = vectorised(
            #[inline(always)]
            || sum_by(&self.values, &self.values, |r, _| (r * r * per_square).powi(2)),
        );
        f64::from(sum) / self.values.len() as f64
    }

    /// The absolute values, less their mean. A few rows would rule the squares of heavy-tailed noise.
    pub fn sizes(&self) -> Vec<f32> {
        Self::new(self.values.iter().map(|r| r.abs()).collect()).values
    }

    /// The squares, less their mean and in units of it.
    pub fn spread(&self) -> Vec<f32> {
        let per_square = (1.0 / self.mean_square) as f32;
        self.values.iter().map(|r| r * r * per_square - 1.0).collect()
    }

    /// The squared z-score of the mean of `a * b`. It uses the products' own spread, so that
    /// neither heavy tails nor unequal spread inflate it.
    #[inline(always)]
    pub fn squared_z(a: &[f32], b: &[f32]) -> f32 {
        let (sum, squares) = products_and_squares(a, b);
        sum * sum / squares.max(f32::MIN_POSITIVE)
    }

    /// [`Self::squared_z`], with the sign of the mean.
    pub fn signed_squared_z(a: &[f32], b: &[f32]) -> f64 {
        vectorised(
            #[inline(always)]
            || Self::squared_z(a, b).copysign(dot(a, b)),
        )
        .into()
    }

    /// The values, held within this many times their mean absolute value.
    pub fn clip(values: &[f32], times: f32) -> Vec<f32> {
        let limit = times
            * vectorised(
                #[inline(always)]
                || sum_by(values, values, |r, _| r.abs()),
            )
            / values.len() as f32;
        values.iter().map(|value| value.max(-limit).min(limit)).collect()
    }
}
