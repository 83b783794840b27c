//! Which rows stand for each value of the cause, and each row's chance of being one of them.

use std::sync::OnceLock;

use super::Among;
use super::sample::Sample;
use crate::error::Result;
use crate::numeric::stats::{mean, sorted};
use crate::query::nuisance::{Covariate, Regression};

/// A dose is stood for by the nearest rows, this many times the rows to the power 4/5. That is fewer than would
/// give the least error, so that the bias is small beside the interval.
const WINDOW: f64 = 0.6;
/// If subjects whose cause changes have this share of the rows, each subject is compared with itself.
const CHANGING: f64 = 0.2;

/// The rows that stand for one value.
#[derive(Clone)]
pub(super) struct Arm {
    pub value: f64,
    /// 1 in those rows, and otherwise 0.
    pub members: Vec<f64>,
    /// The propensity score.
    pub chances: Vec<f64>,
}

/// The rows that an average is over.
#[derive(Clone)]
pub(super) struct Target {
    pub weights: Vec<f64>,
    /// What the covariates lead one to expect of those.
    pub expected: Vec<f64>,
}

impl Target {
    pub fn only(&self, is_kept: impl Fn(usize) -> bool) -> Self {
        let kept = |values: &[f64]| {
            values.iter().enumerate().map(|(row, &value)| if is_kept(row) { value } else { 0.0 }).collect()
        };
        Self { weights: kept(&self.weights), expected: kept(&self.expected) }
    }
}

/// Each subject's own mean of the cause, which stands for all that is fixed for the subject (Mundlak, 1978).
pub(super) struct Within {
    pub means: Vec<Covariate>,
    /// Whether each row's subject has more than one value.
    changes: Vec<bool>,
}

impl Within {
    /// `None` unless the rows have subjects, and the cause changes within enough of them.
    pub fn of(sample: &Sample) -> Option<Self> {
        let (rows, cause) =
            (Some(sample.rows).filter(|rows| rows.are_subjects)?, sample.covariate(sample.rows.terms.cause));
        let mut last = vec![0.0; rows.unit_count];
        rows.units.iter().zip(&cause.values).for_each(|(&unit, &value)| last[unit] = value);
        let differs: Vec<f64> =
            rows.units.iter().zip(&cause.values).map(|(&unit, &value)| f64::from(value != last[unit])).collect();
        let changes: Vec<bool> = rows.unit_means(&differs).into_iter().map(|share| share > 0.0).collect();
        let lines = cause.lines();
        let means = lines.iter().map(|line| Covariate::new(rows.unit_means(line), false, lines.len())).collect();
        (changes.iter().filter(|&&changes| changes).count() as f64 >= CHANGING * rows.len() as f64)
            .then_some(Self { means, changes })
    }
}

pub(super) struct Treatment<'a> {
    pub sample: &'a Sample<'a>,
    pub covariates: Vec<&'a Covariate>,
    pub within: Option<&'a Within>,
    /// For a cause with few values, the chances of each that has been asked about.
    chances: Vec<OnceLock<Vec<f64>>>,
    /// For a dose, what the covariates predict of it.
    predicted: Option<Covariate>,
}

impl<'a> Treatment<'a> {
    pub fn new(sample: &'a Sample, adjusted: &[usize], within: Option<&'a Within>) -> Result<Self> {
        let (terms, mut covariates) = (sample.rows.terms, sample.covariates(adjusted));
        covariates.extend(within.iter().flat_map(|within| &within.means));
        let mut treatment =
            Self { sample, covariates, within, chances: vec![OnceLock::new(); terms.arms.len()], predicted: None };
        if terms.arms.is_empty() && !treatment.covariates.is_empty() {
            treatment.predicted = Some(Covariate::new(treatment.regressed(&treatment.cause().functions[0])?, false, 1));
        }
        for (k, &value) in
            terms.arms.iter().enumerate().rev().filter(|(_, value)| terms.from == **value || terms.to.contains(value))
        {
            let chances = match treatment.chances.get(1).and_then(OnceLock::get).filter(|_| terms.arms.len() == 2) {
                Some(of_other) => of_other.iter().map(|chance| 1.0 - chance).collect(),
                None => treatment.regressed(&treatment.members(|cell| cell == value))?,
            };
            treatment.chances[k].get_or_init(|| chances);
        }
        Ok(treatment)
    }

    pub fn cause(&self) -> &'a Covariate {
        self.sample.covariate(self.sample.rows.terms.cause)
    }

    fn members(&self, is_member: impl Fn(f64) -> bool) -> Vec<f64> {
        self.cause().values.iter().map(|&cell| f64::from(is_member(cell))).collect()
    }

    fn regressed(&self, target: &[f64]) -> Result<Vec<f64>> {
        if self.covariates.is_empty() {
            return Ok(vec![mean(target); target.len()]);
        }
        let regressor = self.sample.rows.terms.question.cause_regressor.as_deref();
        Regression::fit(self.sample.predictors(self.covariates.clone(), regressor), target, &[])?.held_out()
    }

    /// The arms of the value that is moved from, and of another. Both must be in the data.
    pub fn arms(&self, to: f64) -> Result<[Arm; 2]> {
        let from = self.sample.rows.terms.from;
        Ok([self.arm(from, to)?, self.arm(to, from)?])
    }

    fn arm(&self, value: f64, other: f64) -> Result<Arm> {
        let known =
            self.sample.rows.terms.arms.iter().position(|&arm| arm == value).and_then(|k| self.chances[k].get());
        if let Some(chances) = known {
            return Ok(Arm { value, members: self.members(|cell| cell == value), chances: chances.clone() });
        }
        // No row stands for both values.
        let distance = |cell: f64| {
            if (cell - value).abs() < (cell - other).abs() || value == other {
                (cell - value).abs()
            } else {
                f64::INFINITY
            }
        };
        let distances = sorted(self.cause().values.iter().map(|&cell| distance(cell)).collect());
        let reach = distances[(WINDOW * (distances.len() as f64).powf(0.8)) as usize].min(f64::MAX);
        let members = self.members(|cell| distance(cell) <= reach);
        let chances = match &self.predicted {
            Some(predicted) => Regression::smooth_share(&self.sample.predictors(vec![predicted], None), &members)?,
            None => vec![mean(&members); members.len()],
        };
        Ok(Arm { value, members, chances })
    }

    /// The rows whose average was asked for.
    pub fn target(&self, [from, to]: &[Arm; 2]) -> Target {
        let rows = self.sample.rows;
        let weighted =
            |values: &[f64]| values.iter().zip(&rows.weights).map(|(value, weight)| value * weight).collect();
        let target = match rows.terms.question.among {
            Among::All => Target { weights: rows.weights.clone(), expected: rows.weights.clone() },
            Among::Treated => Target { weights: weighted(&to.members), expected: weighted(&to.chances) },
            Among::Untreated => Target { weights: weighted(&from.members), expected: weighted(&from.chances) },
        };
        target.only(|row| self.within.is_none_or(|within| within.changes[row]))
    }
}

/// The least chance that a weight is taken from, for an arm with this share of so many rows. It falls as the rows
/// grow, so that the bias vanishes (Gruber and others, 2022).
pub(super) fn least_chance(share: f64, rows: usize) -> f64 {
    let rows = rows as f64;
    (2.0 * share).clamp(1.0 / rows, 1.0) * 5.0 / (rows.sqrt() * rows.ln())
}
