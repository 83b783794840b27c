//! An effect from an instrument: its effect on the outcome, over its effect on the cause.

use super::estimate::{Estimate, Pooled, effective_units};
use super::response::Completed;
use super::sample::Sample;
use crate::error::Result;
use crate::numeric::simd::dot;
use crate::query::Interval;
use crate::query::nuisance::{Covariate, Regression};

/// The products of the instrument with the cause, in its standard units, and with the outcome. The covariates' part
/// is first taken out of all three.
pub(super) fn products(
    sample: &Sample,
    instrument: usize,
    covariates: &[usize],
    outcome: &Completed,
) -> Result<[Estimate; 2]> {
    let (rows, question, given) = (sample.rows, sample.rows.terms.question, sample.covariates(covariates));
    let predicted = |columns: Vec<&Covariate>, target: &[f64], is_outcome: bool| {
        let regressor = if is_outcome { &question.outcome_regressor } else { &question.cause_regressor };
        Regression::fit(sample.predictors(columns, regressor.as_deref()), target, &[])?.held_out()
    };
    let less = |values: &[f64], means: Vec<f64>| {
        values.iter().zip(means).map(|(value, mean)| value - mean).collect::<Vec<f64>>()
    };
    let (cause, own) = (&sample.covariate(rows.terms.cause).functions[0], sample.covariate(instrument));
    // Labels stand for what they predict of the cause.
    let values = if own.are_labels() {
        predicted([&[own], &given[..]].concat(), cause, false)?
    } else {
        own.functions[0].clone()
    };
    let unexpected = less(&values, predicted(given.clone(), &values, false)?);
    let weights: Vec<f64> =
        unexpected.iter().zip(&rows.weights).map(|(value, weight)| value * weight / rows.len() as f64).collect();
    let left = [
        less(cause, predicted(given.clone(), cause, false)?),
        less(&outcome.corrected, predicted(given, &outcome.filled, true)?),
    ];
    Ok(left.map(|left| {
        let product = dot(&weights, &left);
        let influence = weights.iter().zip(&left).map(|(weight, left)| weight * left - product / rows.len() as f64);
        Estimate::new(product, influence, effective_units(&weights, rows), rows)
    }))
}

/// The ratio with its standard error, from each draw's products. The interval holds the ratios that a test does not
/// reject (Anderson and Rubin, 1949), so it covers however weak the instrument. `None` if it has no ends.
pub(super) fn ratio(draws: &[[Estimate; 2]]) -> Option<(Interval, f64)> {
    let [cause, outcome] = [0, 1].map(|k| Pooled::of(draws.iter().map(|draw| draw[k].clone())));
    let (strength, ratio) = (cause.mean.value, outcome.mean.value / cause.mean.value);
    let curvature = strength.powi(2) - (cause.reach * cause.standard_error).powi(2);
    if curvature <= 0.0 {
        return None;
    }
    let left = Pooled::of(draws.iter().map(|[cause, outcome]| outcome.plus(-ratio, cause)));
    let slope = left.reach.powi(2) * dot(&left.mean.shares, &cause.mean.shares);
    let root = (slope * slope + curvature * (left.reach * left.standard_error).powi(2)).sqrt();
    let [low, high] = [-root, root].map(|root| ratio + (root - slope) / curvature);
    Some((Interval { estimate: ratio, low, high }, left.standard_error / strength))
}
