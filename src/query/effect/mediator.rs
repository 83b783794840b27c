//! The part of an effect that passes through a mediator. It gives both the indirect effect and the front door.
//!
//! The outcome is regressed on the cause and the mediator. With the cause held fixed there, the prediction depends on
//! the cause only through the mediator, and the effect on it is the part that is wanted.

use nalgebra::{DMatrix, DVector};

use super::estimate::Estimate;
use super::response::{Completed, Response, Weights};
use super::treatment::Treatment;
use crate::error::Result;
use crate::numeric::simd::{add_scaled, dot};
use crate::numeric::stats::sorted;

/// The error of the outcome's regression is corrected along a number's line and its first curves.
const FUNCTIONS: usize = 3;
/// The front door holds the cause at so many of its quantiles.
const QUANTILES: usize = 20;

pub(super) struct Mediator<'a> {
    treatment: &'a Treatment<'a>,
    /// The outcome, given the mediator too.
    outcome: Response<'a>,
    /// Each function of the mediator, given the cause.
    functions: Vec<Response<'a>>,
}

impl<'a> Mediator<'a> {
    pub fn new(treatment: &'a Treatment, column: usize, outcome: &Completed) -> Result<Self> {
        let (sample, mediator) = (treatment.sample, treatment.sample.covariate(column));
        let count = if mediator.are_labels() { mediator.functions.len() - 1 } else { FUNCTIONS };
        let of_function =
            |values: &Vec<f64>| Response::new(sample, &treatment.covariates, &Completed::whole(values.clone()));
        Ok(Self {
            treatment,
            outcome: Response::new(sample, &[&[mediator], &treatment.covariates[..]].concat(), outcome)?,
            functions: mediator.functions.iter().take(count).map(of_function).collect::<Result<_>>()?,
        })
    }

    /// The natural indirect effect: the cause is held at `to`, and the mediator moves as the cause would move it.
    pub fn indirect(&self, to: f64, weights: &Weights) -> Result<Estimate> {
        self.effect_on(&self.response(self.outcome.regression.at(to)?)?, to, weights, &weights.of_arms[1])
    }

    /// For [`Mediator::front_door`]: the prediction, averaged over the values that the cause has.
    pub fn averaged(&self) -> Result<Response<'a>> {
        let (causes, mut sums) = (sorted(self.treatment.cause().values.clone()), vec![0.0; self.outcome.errors.len()]);
        let has_arms = !self.treatment.sample.rows.terms.arms.is_empty();
        let points = if has_arms {
            causes
        } else {
            (0..QUANTILES).map(|k| causes[(2 * k + 1) * causes.len() / (2 * QUANTILES)]).collect()
        };
        for run in points.chunk_by(|a, b| a == b) {
            add_scaled(&mut sums, run.len() as f64 / points.len() as f64, &self.outcome.regression.at(run[0])?);
        }
        self.response(sums)
    }

    pub fn front_door(&self, averaged: &Response, to: f64, weights: &Weights) -> Result<Estimate> {
        self.effect_on(averaged, to, weights, &weights.of_target)
    }

    fn response(&self, predicted: Vec<f64>) -> Result<Response<'a>> {
        Response::new(self.treatment.sample, &self.treatment.covariates, &Completed::whole(predicted))
    }

    fn moved(&self, response: &Response, to: f64, weights: &Weights) -> Result<Estimate> {
        Ok(response.means(self.treatment, weights, &response.regression.at(to)?).difference())
    }

    /// The effect on a prediction, plus that on its error. The error's slope in each function of the mediator is
    /// found in the rows of `held`, and multiplied by the effect on that function.
    fn effect_on(&self, predicted: &Response, to: f64, weights: &Weights, held: &[f64]) -> Result<Estimate> {
        let (rows, size) = (self.treatment.sample.rows, self.functions.len());
        let moves: Vec<f64> = self
            .functions
            .iter()
            .map(|function| Ok(self.moved(function, to, weights)?.value))
            .collect::<Result<_>>()?;
        let left = DMatrix::from_fn(rows.len(), size, |row, k| self.functions[k].errors[row]);
        let weighted = DMatrix::from_fn(rows.len(), size, |row, k| held[row].max(0.0) * left[(row, k)]);
        let products = weighted.tr_mul(&left) + DMatrix::identity(size, size) / rows.len() as f64;
        let solved =
            products.cholesky().map_or_else(|| DVector::zeros(size), |factor| factor.solve(&DVector::from_vec(moves)));
        let (of_rows, errors) = (weighted * solved, &self.outcome.errors);
        let influence = of_rows.iter().zip(errors).map(|(weight, error)| weight * error);
        Ok(self
            .moved(predicted, to, weights)?
            .plus(1.0, &Estimate::new(dot(of_rows.as_slice(), errors), influence, f64::INFINITY, rows)))
    }
}
