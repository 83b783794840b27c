//! The distribution of a many-valued variable.

use std::sync::OnceLock;

use rand::rngs::ChaCha8Rng;

use super::Distribution;
use super::shape::GeneralisedNormal;
use crate::features::Input;
use crate::numeric::special::normal_tail;
use crate::score::noise::NoiseShape;

/// A mean is summed over the noise's quantiles at normal scores this far apart, out to this many steps.
const STEP: f64 = 0.4;
const STEPS: i32 = 10;

/// On some scale, the first parameter plus the second times the noise.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Numbers {
    scale: Input,
    shape: GeneralisedNormal,
    /// Values of the noise, each with its weight.
    #[cfg_attr(feature = "serde", serde(skip))]
    quadrature: OnceLock<Vec<(f64, f64)>>,
}

impl Numbers {
    pub fn new(scale: Input, shape: NoiseShape) -> Self {
        Self { scale, shape: GeneralisedNormal::new(shape), quadrature: OnceLock::new() }
    }

    #[cfg(feature = "serde")]
    pub fn is_valid(&self) -> bool {
        matches!(self.scale, Input::Number(..)) && self.scale.is_valid() && self.shape.is_valid()
    }

    fn quadrature(&self) -> Vec<(f64, f64)> {
        let scores = (-STEPS..=STEPS).map(|k| STEP * f64::from(k));
        let total: f64 = scores.clone().map(|z| (-0.5 * z * z).exp()).sum();
        scores.map(|z| (self.shape.quantile(normal_tail(-z)), (-0.5 * z * z).exp() / total)).collect()
    }
}

impl Distribution for Numbers {
    fn log_density(&self, parameters: &[f64], value: f64) -> f64 {
        let (image, slope) = self.scale.forward(value);
        self.shape.log_density((image - parameters[0]) / parameters[1]) + (slope / parameters[1]).ln()
    }

    fn mean(&self, parameters: &[f64]) -> f64 {
        if self.scale.is_linear() {
            return self.value(parameters, 0.0);
        }
        let points = self.quadrature.get_or_init(|| self.quadrature());
        points.iter().map(|&(noise, weight)| weight * self.value(parameters, noise)).sum()
    }

    fn noise(&self, parameters: &[f64], value: f64) -> f64 {
        (self.scale.forward(value).0 - parameters[0]) / parameters[1]
    }

    fn value(&self, parameters: &[f64], noise: f64) -> f64 {
        self.scale.backward(parameters[0] + parameters[1] * noise)
    }

    fn has_density(&self) -> bool {
        true
    }

    fn draw_noise(&self, rng: &mut ChaCha8Rng) -> f64 {
        self.shape.draw(rng)
    }
}
