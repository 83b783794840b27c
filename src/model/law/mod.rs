//! The law of a variable given its parents: parameters that follow the parents, and a distribution
//! with those parameters. Values are a frame's: numbers as recorded, or classes.

mod levels;
mod numbers;
mod shape;

use nalgebra::DMatrix;
use rand::rngs::ChaCha8Rng;

pub(super) use levels::Support;
pub(super) use numbers::Numbers;
pub(super) use shape::Shape;

use crate::error::Result;
use crate::numeric::dense::column;

/// How a distribution's parameters follow the parents.
pub(super) trait Parameters: Send + Sync {
    /// A column of parameters for each of so many rows. A parent with fewer values has each of them in
    /// as many consecutive rows as it takes.
    fn at(&self, parents: &[&[f64]], rows: usize) -> Result<DMatrix<f64>>;
}

/// A value is a function of its parameters and its noise.
pub(super) trait Distribution: Send + Sync {
    /// The logarithm of a value's density, or of its probability if it has one.
    fn log_density(&self, parameters: &[f64], value: f64) -> f64;
    /// The same, up to a term that does not depend on the parameters.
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

pub(super) struct Law {
    parameters: Box<dyn Parameters>,
    distribution: Box<dyn Distribution>,
}

impl Law {
    pub fn new(parameters: impl Parameters + 'static, distribution: impl Distribution + 'static) -> Self {
        Self { parameters: Box::new(parameters), distribution: Box::new(distribution) }
    }

    pub fn given(&self, parents: &[&[f64]], rows: usize) -> Result<Given<'_>> {
        Ok(Given { parameters: self.parameters.at(parents, rows)?, distribution: &*self.distribution })
    }
}

/// A law in some rows, whose parents are known.
pub(crate) struct Given<'a> {
    parameters: DMatrix<f64>,
    distribution: &'a dyn Distribution,
}

impl Given<'_> {
    pub fn log_density(&self, row: usize, value: f64) -> f64 {
        self.distribution.log_density(column(&self.parameters, row), value)
    }

    pub fn log_likelihood(&self, row: usize, value: f64) -> f64 {
        self.distribution.log_likelihood(column(&self.parameters, row), value)
    }

    pub fn has_density(&self) -> bool {
        self.distribution.has_density()
    }

    pub fn mean(&self, row: usize) -> f64 {
        self.distribution.mean(column(&self.parameters, row))
    }

    pub fn noise(&self, row: usize, value: f64) -> f64 {
        self.distribution.noise(column(&self.parameters, row), value)
    }

    pub fn value(&self, row: usize, noise: f64) -> f64 {
        self.distribution.value(column(&self.parameters, row), noise)
    }

    pub fn draw(&self, row: usize, rng: &mut ChaCha8Rng) -> f64 {
        self.value(row, self.distribution.draw_noise(rng))
    }
}
