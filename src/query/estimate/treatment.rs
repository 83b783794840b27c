//! The model of a cause: which rows stand for each thing that is done to it, and how likely each row was to.

use nalgebra::DMatrix;

use super::sample::{Sample, Within};
use crate::error::Result;
use crate::numeric::cholesky::Cholesky;
use crate::numeric::dense::gram;
use crate::numeric::parallel;
use crate::numeric::simd::{add_scaled, dot};
use crate::numeric::stats::{Scale, mean, range};
use crate::query::estimand::{NEAR, Observed};
use crate::query::identify::Stage;
use crate::query::nuisance::{Covariate, Regression};
use crate::query::{Action, Caveat, Value};

/// A dose is stood for by the nearest rows, this many times the rows to the power 4/5. That is fewer than would
/// give the least error, so that the bias is small beside the interval.
const WINDOW: f64 = 0.6;

/// The rows that stand for one action.
pub(super) struct Arm {
    pub action: Action<f64>,
    /// 1 in those rows, and otherwise 0. Every row stands for a shift or a scale.
    pub members: Vec<f64>,
    /// The propensity score: each row's probability of being a member.
    pub scores: Vec<f64>,
    /// For a shift or a scale, the density of each row's dose after it, over that before it.
    pub density_ratios: Option<Vec<f64>>,
}

pub(super) struct Treatment<'a> {
    pub sample: &'a Sample<'a>,
    pub cause: usize,
    pub observed: Observed,
    pub covariates: Vec<&'a Covariate>,
    pub within: Option<&'a Within>,
    /// For a dose, what the covariates predict of it.
    predicted: Option<Covariate>,
    arms: Vec<(Action<f64>, Result<Arm, Caveat>)>,
}

impl<'a> Treatment<'a> {
    /// With an arm for each of the actions. The cause is one of so many `doses` that are set together.
    pub fn new(sample: &'a Sample, stage: &Stage, actions: &[Action<f64>], doses: usize) -> Result<Self> {
        let within = sample.within(stage.cause);
        let mut covariates = sample.covariates(&stage.covariates);
        covariates.extend(within.iter().flat_map(|within| &within.means));
        let observed = Observed::of(sample.rows.table, stage.cause);
        let mut treatment =
            Self { sample, cause: stage.cause, observed, covariates, within, predicted: None, arms: Vec::new() };

        let is_modified = actions.iter().any(|action| !matches!(action, Action::Set(_)));
        if (treatment.is_dose() || is_modified) && !treatment.covariates.is_empty() {
            treatment.predicted = Some(Covariate::new(treatment.regressed(&treatment.values().line)?, false, 1));
        }
        let of_second = match treatment.observed.arms[..] {
            [_, second] => Some(treatment.regressed(&treatment.members(|cell| cell == second))?),
            _ => None,
        };
        treatment.arms = parallel::try_map(actions, |&action| {
            let arm = match action {
                Action::Set(value) => treatment.at_value(value, of_second.as_deref(), doses)?,
                _ => treatment.modified(action),
            };
            Ok::<_, crate::Error>((action, arm))
        })?;
        Ok(treatment)
    }

    pub fn arm(&self, action: Action<f64>) -> Result<&Arm, Caveat> {
        let found = self.arms.iter().find(|arm| arm.0 == action);
        found.map_or_else(|| Err(self.outside_data(action.apply(0.0))), |arm| arm.1.as_ref().map_err(Caveat::clone))
    }

    pub fn values(&self) -> &'a Covariate {
        self.sample.covariate(self.cause)
    }

    pub fn is_dose(&self) -> bool {
        self.observed.arms.is_empty()
    }

    pub fn name(&self) -> String {
        self.sample.rows.table.names[self.cause].clone()
    }

    pub fn value(&self, cell: f64) -> Value {
        Value::of_cell(cell, &self.sample.rows.table.described(self.cause).levels)
    }

    fn outside_data(&self, value: f64) -> Caveat {
        Caveat::OutsideData { variable: self.name(), value: self.value(value) }
    }

    fn members(&self, is_member: impl Fn(f64) -> bool) -> Vec<f64> {
        self.values().values.iter().map(|&cell| f64::from(is_member(cell))).collect()
    }

    fn regressed(&self, target: &[f64]) -> Result<Vec<f64>> {
        if self.covariates.is_empty() {
            return Ok(vec![mean(target); target.len()]);
        }
        let regressor = self.sample.rows.question.cause_regressor.as_deref();
        Regression::fit(self.sample.predictors(self.covariates.clone(), regressor), target, &[])?.held_out()
    }

    /// `of_second` is the propensity score of the second value, if there are only two.
    fn at_value(&self, value: f64, of_second: Option<&[f64]>, doses: usize) -> Result<Result<Arm, Caveat>> {
        if !self.observed.contains(value) {
            return Ok(Err(self.outside_data(value)));
        }
        let mut bandwidth = 0.0;
        if self.is_dose() {
            let mut distances: Vec<f64> = self.values().values.iter().map(|cell| (cell - value).abs()).collect();
            let rows = distances.len() as f64;
            let share = WINDOW.powf(1.0 / doses as f64) * rows.powf(-1.0 / (4 + doses) as f64);
            bandwidth = *distances.select_nth_unstable_by((share * rows) as usize, f64::total_cmp).1;
        }
        let members = self.members(|cell| (cell - value).abs() <= bandwidth);
        let scores = match (of_second, &self.predicted) {
            (Some(scores), _) if value == self.observed.arms[1] => scores.to_vec(),
            (Some(scores), _) => scores.iter().map(|score| 1.0 - score).collect(),
            (None, Some(predicted)) if self.is_dose() => {
                Regression::smooth_share(&self.sample.predictors(vec![predicted], None), &members)?
            }
            _ => self.regressed(&members)?,
        };
        Ok(Ok(Arm { action: Action::Set(value), members, scores, density_ratios: None }))
    }

    /// The arm of a shift or a scale d, by Riesz regression (Chernozhukov, Newey and Singh, 2022).
    ///
    /// # Formula
    ///
    /// The density ratio is α = b(T, X)ᵀβ, with β such that Σ α b(T, X) = Σ b(d(T), X). The basis b holds the
    /// products of smooth functions of the dose with those of its prediction from X.
    fn modified(&self, action: Action<f64>) -> Result<Arm, Caveat> {
        let rows = self.sample.rows;
        let moved = self.values().changed(action);
        super::overlap::check_moved(self, &moved.values, self.share_beyond_residuals(&moved))?;

        let count = (rows.len() as f64).powf(0.2) as usize;
        let basis = self.basis(self.values(), count);
        let mut coefficients: Vec<f64> =
            self.basis(&moved, count).iter().map(|term| dot(term, &rows.weights)).collect();
        let weighted = DMatrix::from_fn(rows.len(), basis.len(), |row, k| rows.weights[row].sqrt() * basis[k][row]);
        // The ridge is that of one more row, and draws the ratio toward 1.
        coefficients[0] += 1.0;
        Cholesky::with_ridge(gram(&weighted), 1.0).solve(&mut coefficients);
        let mut ratios = vec![0.0; rows.len()];
        basis.iter().zip(coefficients).for_each(|(term, coefficient)| add_scaled(&mut ratios, coefficient, term));
        let everyone = vec![1.0; rows.len()];
        Ok(Arm { action, members: everyone.clone(), scores: everyone, density_ratios: Some(ratios) })
    }

    /// A constant, and the products of the dose's first functions with the prediction's, up to `count` between them.
    fn basis(&self, dose: &Covariate, count: usize) -> Vec<Vec<f64>> {
        let constant = vec![1.0; dose.values.len()];
        let of_prediction = self.predicted.iter().flat_map(|predicted| &predicted.functions);
        let mut terms = Vec::new();
        for (degree, left) in [&constant].into_iter().chain(of_prediction).enumerate().take(count + 1) {
            for right in [&constant].into_iter().chain(&dose.functions).take(count + 1 - degree) {
                terms.push(left.iter().zip(right).map(|(&left, &right)| f64::from(left) * f64::from(right)).collect());
            }
        }
        terms
    }

    /// The share of the rows whose new dose is further from its prediction than any row's dose is, and not near one.
    fn share_beyond_residuals(&self, moved: &Covariate) -> f64 {
        let residuals = |dose: &Covariate| {
            let mut residuals = dose.line.clone();
            self.predicted.iter().for_each(|predicted| add_scaled(&mut residuals, -1.0, &predicted.values));
            residuals
        };
        let own = residuals(self.values());
        let (least, greatest) = range(&own);
        let near = NEAR * Scale::of(&own).deviation;
        let is_beyond = |residual: f64| f64::from(residual < least - near || residual > greatest + near);
        mean(&residuals(moved).into_iter().map(is_beyond).collect::<Vec<_>>())
    }
}

/// The least propensity score that a weight is taken from, for an arm with this share of so many rows. It falls as the
/// rows grow, so that the bias vanishes (Gruber and others, 2022).
pub(super) fn least_score(share: f64, rows: usize) -> f64 {
    let rows = rows as f64;
    (2.0 * share).clamp(1.0 / rows, 1.0) * 5.0 / (rows.sqrt() * rows.ln())
}
