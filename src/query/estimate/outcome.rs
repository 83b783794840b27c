//! The model of the outcome, and the doubly robust estimate of its mean under a regime.

use super::influence::Estimate;
use super::sample::{Rows, Sample};
use super::treatment::{Treatment, least_score};
use super::weights::Weights;
use crate::error::Result;
use crate::numeric::simd::{add_scaled, dot};
use crate::numeric::stats::{mean, mean_square};
use crate::query::Action;
use crate::query::estimand::{Estimand, Measure, arms_of};
use crate::query::identify::Plan;
use crate::query::nuisance::{Covariate, Regression};

/// An arm's variance is drawn up toward that of all rows, as if by so many more degrees of freedom.
const PRIOR_DEGREES_OF_FREEDOM: f64 = 2.0;

/// An outcome in every row.
pub(super) struct Completed {
    /// A missing value is what the rest of its row predicts.
    pub imputed: Vec<f64>,
    /// The same, and each observed value has its residual weighted by one over its probability of being observed.
    pub corrected: Vec<f64>,
    /// For a duration, the probability that rows like each outlive their follow-up.
    pub unfollowed: Vec<f64>,
}

impl Completed {
    pub fn whole(values: Vec<f64>) -> Self {
        Self { imputed: values.clone(), corrected: values, unfollowed: Vec::new() }
    }

    /// Being observed is one more treatment. It may follow from anything that was observed, effects of the cause too.
    pub fn new(sample: &Sample, estimand: &Estimand, measure: &Measure, plan: &Plan) -> Result<Self> {
        let rows = sample.rows;
        let values = measure.of(&rows.cells(estimand.outcome));
        let missing: Vec<usize> = (0..values.len()).filter(|&row| values[row].is_nan()).collect();
        if missing.is_empty() {
            return Ok(Self::whole(values));
        }
        // A column that goes missing with the outcome tells nothing of it.
        let tells =
            |&v: &usize| 2 * missing.iter().filter(|&&row| rows.frame.is_observed(v, row)).count() > missing.len();
        let cause = plan.stages.last().map(|stage| stage.cause);
        let mut columns: Vec<usize> =
            (0..rows.frame.width()).filter(tells).map(|v| rows.frame.table_column(v)).collect();
        columns.retain(|column| Some(*column) != cause && !plan.covariates().contains(column));
        columns.retain(|column| !estimand.copies.contains(column));
        let others = sample.covariates(&[&columns[..], plan.covariates()].concat());
        let predictors = match cause {
            Some(cause) => sample.with_cause(cause, &others),
            None => sample.predictors(others, rows.question.outcome_regressor.as_deref()),
        };
        let of_response = sample.predictors(predictors.columns.clone(), rows.question.cause_regressor.as_deref());
        let is_observed: Vec<f64> = values.iter().map(|value| f64::from(!value.is_nan())).collect();
        let scores = Regression::fit(of_response, &is_observed, &[])?.held_out()?;
        let least = least_score(mean(&is_observed), rows.len());
        let arms = cause.map_or_else(Vec::new, |cause| arms_of(rows.table, cause));
        let mut completed = Self::whole(Regression::fit(predictors, &values, &arms)?.held_out()?);
        for row in (0..rows.len()).filter(|&row| !values[row].is_nan()) {
            completed.corrected[row] += (values[row] - completed.imputed[row]) / scores[row].max(least);
            completed.imputed[row] = values[row];
        }
        Ok(completed)
    }
}

/// An outcome's regression on a cause, its covariates and any others.
pub(super) struct Response<'a> {
    pub regression: Regression<'a>,
    /// The predictions at each row's own value of the cause.
    fitted: Vec<f64>,
    pub residuals: Vec<f64>,
}

impl<'a> Response<'a> {
    pub fn new(treatment: &Treatment<'a>, others: &[&'a Covariate], outcome: &Completed) -> Result<Self> {
        let predictors = treatment.sample.with_cause(treatment.cause, &[others, &treatment.covariates].concat());
        let regression = Regression::fit(predictors, &outcome.imputed, &treatment.observed.arms)?;
        let fitted = regression.held_out()?;
        let residuals = outcome.corrected.iter().zip(&fitted).map(|(value, fitted)| value - fitted).collect();
        Ok(Self { regression, fitted, residuals })
    }
}

/// The sequential regressions of an outcome under one regime.
pub(super) struct Course {
    /// Each row's expected outcome, given what comes before the first cause.
    expected: Vec<f64>,
    /// For each stage.
    residuals: Vec<Vec<f64>>,
    /// For each stage that sets a dose, how far its regression moves each row's outcome on the way to that dose.
    moves: Vec<Option<Vec<f64>>>,
}

impl Course {
    /// The rows as they are.
    pub fn natural(outcome: &Completed) -> Self {
        Self { expected: outcome.corrected.clone(), residuals: Vec::new(), moves: Vec::new() }
    }

    /// `last` is the outcome's regression at the last of the treatments.
    pub fn new(treatments: &[Treatment], actions: &[Action<f64>], last: &Response) -> Result<Self> {
        let mut course = Self { expected: Vec::new(), residuals: Vec::new(), moves: Vec::new() };
        for (treatment, &action) in treatments.iter().zip(actions).rev() {
            let next = Completed::whole(std::mem::take(&mut course.expected));
            let earlier = (!course.residuals.is_empty()).then(|| Response::new(treatment, &[], &next)).transpose()?;
            let response = earlier.as_ref().unwrap_or(last);
            course.expected = response.regression.under(action)?;
            let mut moves = course.expected.clone();
            add_scaled(&mut moves, -1.0, &response.fitted);
            course.moves.insert(0, (treatment.is_dose() && matches!(action, Action::Set(_))).then_some(moves));
            course.residuals.insert(0, response.residuals.clone());
        }
        Ok(course)
    }

    /// The augmented inverse-propensity-weighted mean (Robins, Rotnitzky and Zhao, 1994), with cross-fitted regressions
    /// (Chernozhukov and others, 2018). An error in either the outcome's model or the cause's is made good by the other.
    /// For a dose the rows near the value do that (Kennedy and others, 2017), and for several causes it is done at each
    /// stage (Bang and Robins, 2005).
    ///
    /// # Formula
    ///
    /// With Q₍ₖ₊₁₎ = Y after the last stage, mₖ the regression of Q₍ₖ₊₁₎ on the cause Tₖ and its past Hₖ, and
    /// Qₖ = mₖ(dₖ(Tₖ), Hₖ) under the action dₖ, the mean is Σᵢ w₀ Q₁ + Σₖ Σᵢ wₖ (Q₍ₖ₊₁₎ − mₖ(Tₖ, Hₖ)).
    pub fn mean(&self, weights: &Weights, rows: &Rows) -> Estimate {
        let mut value = 0.0;
        let mut influence = vec![0.0; rows.len()];
        for (weights, terms) in weights.stages.iter().zip([&self.expected].into_iter().chain(&self.residuals)) {
            let part = dot(weights, terms);
            value += part;
            (0..rows.len()).for_each(|row| influence[row] += weights[row] * (terms[row] - part));
        }
        let mut estimate = Estimate::new(value, influence, weights.effective_size, rows);
        // The rows that stand for a dose lie around it, and only the regression leads from them to the dose itself. No
        // row checks that step. It is zero along a line, and otherwise may be as wrong as it is large, as beside a jump.
        for (weights, moves) in weights.stages[1..].iter().zip(&self.moves) {
            estimate.smoothing_error += moves.as_ref().map_or(0.0, |moves| dot(weights, moves));
        }
        estimate
    }

    /// A small arm may have none of the rare, large values that make most of the variance. The longer the tails of all
    /// the residuals, the less an arm's own variance is trusted when it is the smaller. This is the variance to add.
    pub fn unseen_variance(&self, weights: &Weights) -> f64 {
        let Some(residuals) = self.residuals.last() else { return 0.0 };
        let squares: Vec<f64> = residuals.iter().map(|residual| residual * residual).collect();
        let variance = mean(&squares);
        let kurtosis = mean_square(&squares) / variance.powi(2).max(f64::MIN_POSITIVE);
        let lacking: f64 =
            weights.last().iter().zip(&squares).map(|(weight, square)| weight * weight * (variance - square)).sum();
        let degrees_of_freedom = 2.0 * weights.effective_size / (kurtosis - 1.0).max(1.0);
        lacking.max(0.0) * PRIOR_DEGREES_OF_FREEDOM / (PRIOR_DEGREES_OF_FREEDOM + degrees_of_freedom)
    }
}
