//! The regressions that an effect needs and does not report: of the outcome, and of the cause.
//!
//! They have another job than a mechanism has. They take every variable that is adjusted for, however weak or
//! however many its categories, and each row is predicted by a fit that did not see it.

mod additive;
mod covariate;
mod interactions;
mod linear;
mod penalties;
mod stack;

pub(super) use covariate::Covariate;
pub(super) use linear::Linear;
pub(super) use stack::Regression;

use crate::numeric::stats::{picked, spread_rows};
use crate::progress::Watch;
use crate::regress::Regressor;

/// Each row is predicted from the other four fifths, or from a smaller share that still has `AMPLE_UNITS`.
const MOST_FOLDS: usize = 5;
const AMPLE_UNITS: usize = 10_000;
/// A regression has at most this many columns, and its numbers get curves as long as the terms stay within it.
pub(super) const MOST_TERMS: usize = 250;
/// A regression is fitted on at most this many rows. Its errors are corrected on all.
const MOST_ROWS: usize = 40_000;

/// The folds for so many independent units.
pub(super) fn fold_count(units: usize) -> usize {
    (2..MOST_FOLDS).find(|folds| units - units / folds >= AMPLE_UNITS).unwrap_or(MOST_FOLDS)
}

/// The predictors of a regression, and how it is to be fitted.
pub(super) struct Predictors<'a> {
    pub columns: Vec<&'a Covariate>,
    /// Whether the first column is the cause, whose effect is not shrunk.
    pub has_cause: bool,
    /// Their mean is 1.
    pub weights: &'a [f64],
    pub folds: &'a [usize],
    pub fold_count: usize,
    /// The user's, in place of our own.
    pub regressor: Option<&'a dyn Regressor>,
    pub watch: &'a Watch,
}

/// Those, with what they are to predict.
struct Task<'a> {
    predictors: &'a Predictors<'a>,
    /// A row with a missing value is predicted, and not fitted.
    target: &'a [f64],
}

impl<'a> std::ops::Deref for Task<'a> {
    type Target = Predictors<'a>;

    fn deref(&self) -> &Self::Target {
        self.predictors
    }
}

impl Task<'_> {
    /// The rows that are fitted, of those that pass a test.
    fn rows(&self, test: impl Fn(usize) -> bool) -> Vec<usize> {
        let rows: Vec<usize> = (0..self.target.len()).filter(|&row| !self.target[row].is_nan() && test(row)).collect();
        picked(&rows, &spread_rows(rows.len(), MOST_ROWS))
    }

    /// The rows outside a fold, and those in it.
    fn parted(&self, rows: &[usize], fold: usize) -> (Vec<usize>, Vec<usize>) {
        rows.iter().partition(|&&row| self.folds[row] != fold)
    }
}
