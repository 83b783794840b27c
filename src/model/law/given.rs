//! A law in some rows, whose parents are known.

use nalgebra::DMatrix;
use rand::rngs::ChaCha8Rng;

use super::Distribution;
use crate::numeric::dense::column;

pub(crate) struct Given<'a> {
    /// A column for each row.
    parameters: DMatrix<f64>,
    distribution: &'a dyn Distribution,
    /// What is added to each row's values, since its parents lie outside the data. It is empty if none does.
    offsets: Vec<f64>,
    /// No offset takes a value below this.
    floor: f64,
}

impl<'a> Given<'a> {
    pub(in crate::model) fn new(parameters: DMatrix<f64>, distribution: &'a dyn Distribution) -> Self {
        Self { parameters, distribution, offsets: Vec::new(), floor: f64::MIN }
    }

    pub(in crate::model) fn with_offsets(self, offsets: Vec<f64>, floor: f64) -> Self {
        Self { offsets, floor, ..self }
    }

    pub(in crate::model) fn is_finite(&self) -> bool {
        self.parameters.as_slice().iter().all(|parameter| parameter.is_finite())
    }

    pub fn density(&self, row: usize, value: f64) -> f64 {
        self.distribution.density(column(&self.parameters, row), self.without_offset(row, value))
    }

    pub fn log_likelihood(&self, row: usize, value: f64) -> f64 {
        self.distribution.log_likelihood(column(&self.parameters, row), self.without_offset(row, value))
    }

    pub fn has_density(&self) -> bool {
        self.distribution.has_density()
    }

    pub fn mean(&self, row: usize) -> f64 {
        self.with_offset(row, self.distribution.mean(column(&self.parameters, row)))
    }

    pub fn noise(&self, row: usize, value: f64) -> f64 {
        self.distribution.noise(column(&self.parameters, row), self.without_offset(row, value))
    }

    pub fn value(&self, row: usize, noise: f64) -> f64 {
        self.with_offset(row, self.distribution.value(column(&self.parameters, row), noise))
    }

    pub fn draw(&self, row: usize, rng: &mut ChaCha8Rng) -> f64 {
        self.value(row, self.draw_noise(rng))
    }

    pub fn draw_noise(&self, rng: &mut ChaCha8Rng) -> f64 {
        self.distribution.draw_noise(rng)
    }

    fn with_offset(&self, row: usize, value: f64) -> f64 {
        match self.offsets.get(row) {
            Some(&offset) if offset != 0.0 => (value + offset).clamp(self.floor, f64::MAX),
            _ => value,
        }
    }

    /// What a value would be if the row's parents were held within their ranges.
    pub fn without_offset(&self, row: usize, value: f64) -> f64 {
        self.offsets.get(row).map_or(value, |offset| (value - offset).clamp(f64::MIN, f64::MAX))
    }
}
