//! The doubly robust comparison of two arms (Robins, Rotnitzky and Zhao, 1994; Chernozhukov and others, 2018).
//!
//! A regression of the outcome is averaged over the rows at each value of the cause. Its errors in the rows that have
//! that value, weighed by one over their chance of having it, correct the average. So an error in either model is
//! made good by the other. For a dose the rows near the value do that, as in Kennedy and others (2017).

use super::estimate::{Estimate, effective_units};
use super::sample::Sample;
use super::treatment::{Arm, Target, Treatment, least_chance};
use crate::error::Result;
use crate::numeric::simd::dot;
use crate::numeric::stats::{mean, mean_square};
use crate::query::nuisance::{Covariate, Regression};

/// An arm's variance is drawn up toward that of all rows, as if by so many more degrees of freedom.
const PRIOR_FREEDOM: f64 = 2.0;

/// An outcome in every row.
pub(super) struct Completed {
    /// A gap holds what the rest of its row predicts.
    pub filled: Vec<f64>,
    /// The same, and each value that was seen has its error weighed by one over its chance of being seen.
    pub corrected: Vec<f64>,
}

impl Completed {
    pub fn whole(values: Vec<f64>) -> Self {
        Self { filled: values.clone(), corrected: values }
    }

    /// Being seen is one more treatment. It may follow from anything that was seen, effects of the cause too.
    pub fn new(sample: &Sample, values: Vec<f64>, adjusted: &[usize]) -> Result<Self> {
        let (rows, terms) = (sample.rows, sample.rows.terms);
        let seen: Vec<f64> = values.iter().map(|value| f64::from(!value.is_nan())).collect();
        let gaps: Vec<usize> = (0..seen.len()).filter(|&row| seen[row] == 0.0).collect();
        if gaps.is_empty() {
            return Ok(Self::whole(values));
        }
        // A column that goes missing with the outcome tells nothing of it.
        let tells = |&v: &usize| 2 * gaps.iter().filter(|&&row| rows.frame.is_observed(v, row)).count() > gaps.len();
        let mut columns: Vec<usize> =
            (0..rows.frame.width()).filter(tells).map(|v| rows.frame.table_column(v)).collect();
        columns.retain(|column| *column != terms.cause && !adjusted.contains(column) && !terms.copies.contains(column));
        let others = sample.covariates(&[&columns[..], adjusted].concat());
        let predicted = Regression::fit(sample.with_cause(&others), &values, &terms.arms)?.held_out()?;
        let predictors =
            sample.predictors(sample.with_cause(&others).columns, terms.question.cause_regressor.as_deref());
        let (chances, least) =
            (Regression::fit(predictors, &seen, &[])?.held_out()?, least_chance(mean(&seen), seen.len()));
        let mut completed = Self::whole(predicted);
        for row in (0..seen.len()).filter(|&row| seen[row] == 1.0) {
            completed.corrected[row] += (values[row] - completed.filled[row]) / chances[row].max(least);
            completed.filled[row] = values[row];
        }
        Ok(completed)
    }
}

/// An outcome's regression on the cause and some covariates.
pub(super) struct Response<'a> {
    pub regression: Regression<'a>,
    pub errors: Vec<f64>,
    /// The predictions at each row's own value of the cause, and at the value that is moved from.
    at_own: Vec<f64>,
    at_start: Vec<f64>,
}

/// The outcome's mean at the two values, over some rows.
#[derive(Clone)]
pub(super) struct Means(pub [Estimate; 2]);

impl Means {
    pub fn difference(&self) -> Estimate {
        self.0[1].plus(-1.0, &self.0[0])
    }
}

impl<'a> Response<'a> {
    pub fn new(sample: &'a Sample, covariates: &[&'a Covariate], outcome: &Completed) -> Result<Self> {
        let terms = sample.rows.terms;
        let regression = Regression::fit(sample.with_cause(covariates), &outcome.filled, &terms.arms)?;
        let at_own = regression.held_out()?;
        let errors = at_own.iter().zip(&outcome.corrected).map(|(mean, value)| value - mean).collect();
        Ok(Self { at_start: regression.at(terms.from)?, at_own, regression, errors })
    }

    /// `at_end` are the predictions at the value that is moved to.
    pub fn means(&self, treatment: &Treatment, weights: &Weights, at_end: &[f64]) -> Means {
        let rows = treatment.sample.rows;
        let level = (dot(&weights.of_arms[0], &self.errors) + dot(&weights.of_arms[1], &self.errors)) / 2.0;
        Means([(0, &self.at_start[..]), (1, at_end)].map(|(arm, predicted)| {
            let (modelled, own) = (dot(&weights.of_target, predicted), &weights.of_arms[arm]);
            let share = |row: usize| {
                weights.of_target[row] * (predicted[row] - modelled) + own[row] * (self.errors[row] - level)
            };
            Estimate::new(modelled + dot(own, &self.errors), (0..rows.len()).map(share), weights.units[arm], rows)
        }))
    }

    /// A small arm may have none of the rare, large values that make most of the variance. The longer the tails of
    /// all the errors, the less an arm's own variance is trusted when it is the smaller.
    pub fn allow_for_rare_values(&self, means: &mut Means, weights: &Weights) {
        let squares: Vec<f64> = self.errors.iter().map(|error| error * error).collect();
        let variance = mean(&squares);
        let kurtosis = mean_square(&squares) / variance.powi(2).max(f64::MIN_POSITIVE);
        for (arm, estimate) in means.0.iter_mut().enumerate() {
            let own = &weights.of_arms[arm];
            let lacking: f64 =
                own.iter().zip(&squares).map(|(weight, square)| weight * weight * (variance - square)).sum();
            let freedom = 2.0 * estimate.units / (kurtosis - 1.0).max(1.0);
            let spare = estimate.shares.len() - 1 - arm;
            estimate.shares[spare] = (lacking.max(0.0) * PRIOR_FREEDOM / (PRIOR_FREEDOM + freedom)).sqrt();
        }
    }

    /// The rows that stand for a dose lie around it, and only the regression leads from them to the dose itself. No row
    /// checks that step. It is zero along a line, and otherwise may be as wrong as it is large, as it is beside a jump.
    pub fn allow_for_curvature(&self, means: &mut Means, weights: &Weights, at_end: &[f64]) {
        let [from, to] = &weights.of_arms;
        let step = dot(to, at_end) - dot(to, &self.at_own) - (dot(from, &self.at_start) - dot(from, &self.at_own));
        for (arm, estimate) in means.0.iter_mut().enumerate() {
            let spare = estimate.shares.len() - 1 - arm;
            estimate.shares[spare] = estimate.shares[spare].hypot(step / std::f64::consts::SQRT_2);
        }
    }
}

/// Weights that each sum to 1: of the rows that an average is over, and of those that correct it in each arm.
pub(super) struct Weights {
    pub of_target: Vec<f64>,
    pub of_arms: [Vec<f64>; 2],
    /// The effective number in each arm.
    pub units: [f64; 2],
}

impl Weights {
    pub fn new(treatment: &Treatment, arms: &[Arm; 2], target: &Target) -> Self {
        let rows = treatment.sample.rows;
        let [mut from, mut to] = arms.each_ref().map(|arm| {
            let most = 1.0 / least_chance(mean(&arm.members), rows.len());
            let weight = |row: usize| {
                (target.expected[row] / arm.chances[row].max(f64::MIN_POSITIVE)).min(most * rows.weights[row])
            };
            normalised((0..rows.len()).map(|row| arm.members[row] * weight(row)).collect())
        });
        let units = [&from, &to].map(|weights| effective_units(weights, rows));
        let mut contrast: Vec<f64> = to.iter().zip(&from).map(|(to, from)| to - from).collect();
        if treatment.within.is_some() {
            // Whatever is fixed for a subject then cancels.
            rows.unit_means(&contrast).into_iter().enumerate().for_each(|(row, mean)| contrast[row] -= mean);
        }
        // The rows may lie further apart than the values do. The correction is scaled so that it is exact for a line.
        let (start, distance) = (arms[0].value, arms[1].value - arms[0].value);
        let place = |row: usize| match rows.terms.arms.is_empty() {
            true => (treatment.cause().values[row] - start) / distance,
            false => (arms[1].members[row] - arms[0].members[row]) / 2.0,
        };
        let apart: f64 = (0..rows.len()).map(|row| contrast[row] * place(row)).sum();
        for (row, contrast) in contrast.into_iter().enumerate() {
            let (middle, half) = (from[row].midpoint(to[row]), if apart > 0.0 { contrast / apart / 2.0 } else { 0.0 });
            (from[row], to[row]) = (middle - half, middle + half);
        }
        Self { of_target: normalised(target.weights.clone()), of_arms: [from, to], units }
    }
}

fn normalised(mut weights: Vec<f64>) -> Vec<f64> {
    let sum = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    weights.iter_mut().for_each(|weight| *weight /= sum);
    weights
}
