//! The distributions that a variable may have, given its parents. Values are a frame's: numbers as recorded, or classes.

mod given;
mod levels;
mod numbers;
mod shape;

pub(crate) use given::Given;
pub(super) use levels::Support;
pub(super) use numbers::Numbers;

use rand::rngs::ChaCha8Rng;

/// A value is a function of its parameters and its noise.
pub(super) trait Distribution {
    /// The logarithm of a value's density, or of its probability if it has one.
    fn log_density(&self, parameters: &[f64], value: f64) -> f64;
    fn density(&self, parameters: &[f64], value: f64) -> f64 {
        self.log_density(parameters, value).exp()
    }
    /// The logarithm, up to a term that does not depend on the parameters.
    fn log_likelihood(&self, parameters: &[f64], value: f64) -> f64 {
        self.log_density(parameters, value)
    }
    fn mean(&self, parameters: &[f64]) -> f64;
    fn noise(&self, parameters: &[f64], value: f64) -> f64;
    fn value(&self, parameters: &[f64], noise: f64) -> f64;
    fn draw_noise(&self, rng: &mut ChaCha8Rng) -> f64;
    /// If not, each value has a probability, and the noise is uniform from 0 to 1.
    fn has_density(&self) -> bool;
}
