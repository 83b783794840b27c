//! The part of an effect that passes through mediators. It gives both the indirect effect and the front door.
//!
//! The outcome is regressed on the cause and the mediators. With the cause held fixed there, the prediction depends on
//! the cause only through the mediators, and the effect on it is the part that is wanted.

use nalgebra::DMatrix;

use super::Contrast;
use super::influence::Estimate;
use super::outcome::{Completed, Course, Response};
use super::treatment::Treatment;
use crate::error::Result;
use crate::features::widened;
use crate::numeric::cholesky::Cholesky;
use crate::numeric::simd::{add_scaled, dot};
use crate::numeric::stats::{picked, spread_rows};
use crate::query::Action;

/// The error of the outcome's regression is corrected along a number's line and its first curves.
const FUNCTIONS: usize = 3;
/// The front door holds a dose at so many of its quantiles, and a dose's curve has a point between each two.
pub(crate) const QUANTILES: usize = 20;

pub(super) struct Mediators<'a> {
    treatment: &'a Treatment<'a>,
    /// The outcome, given the mediators too.
    outcome: Response<'a>,
    /// Each function of each mediator, given the cause.
    functions: Vec<Response<'a>>,
}

impl<'a> Mediators<'a> {
    pub fn new(treatment: &'a Treatment, columns: &[usize], outcome: &Completed) -> Result<Self> {
        let mediators = treatment.sample.covariates(columns);
        let mut functions = Vec::new();
        for mediator in &mediators {
            for values in mediator.first_functions(FUNCTIONS) {
                functions.push(Response::new(treatment, &[], &Completed::whole(widened(values)))?);
            }
        }
        Ok(Self { treatment, outcome: Response::new(treatment, &mediators, outcome)?, functions })
    }

    /// The natural indirect effect (Pearl, 2001).
    ///
    /// # Formula
    ///
    /// E Y(to, M(to)) − E Y(to, M(from)): the cause is held at `to`, and the mediators move as it would move them.
    pub fn indirect(&self, contrast: &Contrast) -> Result<Estimate> {
        self.effect_on(self.outcome.regression.under(contrast.actions[1][0])?, contrast, contrast.weights[1].last())
    }

    /// The total effect through a front door (Pearl, 1995).
    ///
    /// # Formula
    ///
    /// The effect of the cause on h(M, X) = Σₜ P(t) E(Y | t, M, X).
    pub fn front_door(&self, contrast: &Contrast) -> Result<Estimate> {
        let cells = &self.treatment.observed.cells;
        let count = if self.treatment.is_dose() { QUANTILES } else { cells.len() };
        let points = picked(cells, &spread_rows(cells.len(), count));
        let mut averaged = vec![0.0; self.outcome.residuals.len()];
        for run in points.chunk_by(|a, b| a == b) {
            let share = run.len() as f64 / points.len() as f64;
            add_scaled(&mut averaged, share, &self.outcome.regression.under(Action::Set(run[0]))?);
        }
        self.effect_on(averaged, contrast, &contrast.weights[0].stages[0])
    }

    fn difference(&self, response: &Response, contrast: &Contrast) -> Result<Estimate> {
        let mean = |arm: usize| {
            let course = Course::new(std::slice::from_ref(self.treatment), &contrast.actions[arm], response)?;
            Ok::<_, crate::Error>(course.mean(&contrast.weights[arm], self.treatment.sample.rows))
        };
        Ok(mean(1)?.plus(-1.0, &mean(0)?))
    }

    /// The effect on a prediction, plus that on its error. The error's slope in each function of the mediators is
    /// found in the rows of `held`, and multiplied by the effect on that function.
    fn effect_on(&self, predicted: Vec<f64>, contrast: &Contrast, held: &[f64]) -> Result<Estimate> {
        let rows = self.treatment.sample.rows;
        let size = self.functions.len();
        let mut slopes = Vec::new();
        for function in &self.functions {
            slopes.push(self.difference(function, contrast)?.value);
        }
        let residuals = DMatrix::from_fn(rows.len(), size, |row, k| self.functions[k].residuals[row]);
        let weighted = DMatrix::from_fn(rows.len(), size, |row, k| held[row].max(0.0) * residuals[(row, k)]);
        let ridge = 1.0 / rows.len() as f64;
        Cholesky::with_ridge(weighted.tr_mul(&residuals), ridge).solve(&mut slopes);
        let weights = weighted * DMatrix::from_vec(size, 1, slopes);
        let influence = weights.iter().zip(&self.outcome.residuals).map(|(weight, residual)| weight * residual);
        let correction =
            Estimate::new(dot(weights.as_slice(), &self.outcome.residuals), influence, f64::INFINITY, rows);
        let response = Response::new(self.treatment, &[], &Completed::whole(predicted))?;
        Ok(self.difference(&response, contrast)?.plus(1.0, &correction))
    }
}
