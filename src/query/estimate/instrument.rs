//! The local average treatment effect (Imbens and Angrist, 1994): that on the compliers, whose cause the instruments move.

use super::influence::Estimate;
use super::outcome::Completed;
use super::sample::Sample;
use super::treatment::least_score;
use crate::error::Result;
use crate::numeric::simd::dot;
use crate::numeric::stats::mean;
use crate::query::identify::Stage;
use crate::query::nuisance::{Covariate, Regression};
use crate::regress::Regressor;

/// # Formula
///
/// The first stage is p = E(T | Z, X), and h = p − E(p | X). With a = h / E(|h| | X), the effect is
/// Σ a (Y − E(Y | X)) / Σ a (T − E(T | X)). For an instrument with two values, a is its inverse-propensity weight
/// (Frölich, 2007), so that every complier counts alike, however rare the instrument is among rows like it.
pub(super) struct Instruments<'a> {
    sample: &'a Sample<'a>,
    covariates: Vec<&'a Covariate>,
    /// Each row's a, over the number of rows.
    weights: Vec<f64>,
    /// The denominator, with the cause in its standard units.
    pub on_cause: Estimate,
}

impl<'a> Instruments<'a> {
    pub fn new(sample: &'a Sample, stage: &Stage, columns: &[usize]) -> Result<Self> {
        let rows = sample.rows;
        let covariates = sample.covariates(&stage.covariates);
        let instruments = sample.covariates(columns);
        let regressor = rows.question.cause_regressor.as_deref();
        let residuals =
            |values: &[f64]| Ok::<_, crate::Error>(less(values, &predicted(sample, &covariates, regressor, values)?));

        let of_cause = residuals(&sample.covariate(stage.cause).line)?;
        let first_stage = match instruments[..] {
            // Any function of two values is a line, so none needs to be estimated.
            [only] if only.functions.len() == 1 && only.has_two_values() => only.line.clone(),
            _ => predicted(sample, &[&instruments[..], &covariates].concat(), regressor, &of_cause)?,
        };
        let unexpected = residuals(&first_stage)?;
        let sizes: Vec<f64> = unexpected.iter().map(|value| value.abs()).collect();
        let least = (mean(&sizes) * 4.0 * least_score(0.5, rows.len())).max(f64::MIN_POSITIVE);
        let expected = predicted(sample, &covariates, regressor, &sizes)?;
        let weight = |row: usize| rows.weights[row] * unexpected[row] / expected[row].max(least) / rows.len() as f64;
        let weights: Vec<f64> = (0..rows.len()).map(weight).collect();
        Ok(Self { on_cause: product(sample, &weights, &of_cause), sample, covariates, weights })
    }

    /// The numerator.
    pub fn on_outcome(&self, outcome: &Completed) -> Result<Estimate> {
        let regressor = self.sample.rows.question.outcome_regressor.as_deref();
        let expected = predicted(self.sample, &self.covariates, regressor, &outcome.imputed)?;
        Ok(product(self.sample, &self.weights, &less(&outcome.corrected, &expected)))
    }
}

fn predicted(
    sample: &Sample,
    columns: &[&Covariate],
    regressor: Option<&dyn Regressor>,
    target: &[f64],
) -> Result<Vec<f64>> {
    Regression::fit(sample.predictors(columns.to_vec(), regressor), target, &[])?.held_out()
}

fn less(values: &[f64], means: &[f64]) -> Vec<f64> {
    values.iter().zip(means).map(|(value, mean)| value - mean).collect()
}

fn product(sample: &Sample, weights: &[f64], residuals: &[f64]) -> Estimate {
    let rows = sample.rows;
    let value = dot(weights, residuals);
    let influence =
        weights.iter().zip(residuals).map(|(weight, residual)| weight * residual - value / rows.len() as f64);
    Estimate::new(value, influence, rows.effective_size(weights), rows)
}
