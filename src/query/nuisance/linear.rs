//! Least squares of the cause and the outcome on any set of covariates, by the sweep operator (Goodnight, 1979).
//!
//! It is too rough for an estimate, and quick enough to say which covariates would move one.

use std::collections::BTreeMap;
use std::ops::Range;

use nalgebra::DMatrix;

use super::{Covariate, MOST_ROWS};
use crate::features::{narrowed, widened};
use crate::numeric::single::{GRAM_ERROR, extend_gram, slices};
use crate::numeric::stats::{Scale, picked, spread_rows};

/// Added to each variance, so that covariates which repeat each other can all be swept.
const RIDGE: f64 = GRAM_ERROR;
/// A number's curves are used if that leaves so many rows for each term.
const ROWS_PER_TERM: usize = 5;

pub(crate) struct Linear {
    /// The correlations of the cause, the outcome and each covariate's terms, with some of those swept.
    matrix: DMatrix<f64>,
    /// By column, its terms and whether they are swept.
    blocks: BTreeMap<usize, (Range<usize>, bool)>,
    rows: usize,
    /// The outcome's standard deviation over the cause's.
    unit: f64,
}

/// The outcome's regression on the cause and some covariates, in their own units.
#[derive(Clone, Copy)]
pub(crate) struct Slope {
    pub slope: f64,
    pub standard_error: f64,
    /// The outcome's residual standard deviation over the cause's.
    pub spread: f64,
}

impl Linear {
    /// On the rows that have the cause and the outcome. Each column comes with its codings. None is adjusted for at first.
    pub fn new(cause: &[f64], outcome: &[f64], covariates: &[(usize, &[Covariate])]) -> Self {
        let rows: Vec<usize> = (0..cause.len()).filter(|&row| !(cause[row] + outcome[row]).is_nan()).collect();
        let rows = picked(&rows, &spread_rows(rows.len(), MOST_ROWS));
        let ends = [picked(cause, &rows), picked(outcome, &rows)];
        let standardised = |term: &[f64]| narrowed(&Scale::of(term).standardise_all(term));
        let mut terms = vec![standardised(&ends[0]), standardised(&ends[1])];
        let mut blocks = BTreeMap::new();
        let count = (rows.len() / ROWS_PER_TERM / covariates.len().max(1)).clamp(1, 4);
        for &(column, codings) in covariates {
            let start = terms.len();
            let functions = codings.iter().flat_map(|own| own.first_functions(count));
            terms.extend(functions.map(|own| standardised(&widened(&picked(own, &rows)))));
            blocks.insert(column, (start..terms.len(), false));
        }
        let unit = Scale::of(&ends[1]).deviation / Scale::of(&ends[0]).deviation.max(f64::MIN_POSITIVE);
        let mut matrix = DMatrix::zeros(0, 0);
        extend_gram(&mut matrix, &slices(&terms), &vec![1.0; rows.len()]);
        matrix /= rows.len().max(1) as f64;
        (0..terms.len()).for_each(|k| matrix[(k, k)] += RIDGE);
        Self { matrix, blocks, rows: rows.len(), unit }
    }

    /// Adjusts for these covariates and no others.
    pub fn adjust_for(&mut self, columns: &[usize]) -> Slope {
        let mut used = 2;
        for (column, (terms, is_swept)) in &mut self.blocks {
            if columns.contains(column) != *is_swept {
                terms.clone().for_each(|k| sweep(&mut self.matrix, k, *is_swept));
                *is_swept = !*is_swept;
            }
            used += if *is_swept { terms.len() } else { 0 };
        }
        let [of_cause, of_outcome] = residual_variances(&self.matrix);
        let spread = self.unit * (of_outcome / of_cause).sqrt();
        let standard_error = spread / (self.rows.saturating_sub(used).max(1) as f64).sqrt();
        Slope { slope: self.unit * self.matrix[(0, 1)] / of_cause, standard_error, spread }
    }

    /// The share of what the others leave of the cause, and of the outcome, that one of those covariates explains.
    pub fn partial_r_squared(&self, column: usize) -> [f64; 2] {
        let places: Vec<usize> = (0..2).chain(self.blocks[&column].0.clone()).collect();
        let mut part = DMatrix::from_fn(places.len(), places.len(), |i, j| self.matrix[(places[i], places[j])]);
        (2..places.len()).for_each(|k| sweep(&mut part, k, true));
        let [with, without] = [&self.matrix, &part].map(residual_variances);
        [0, 1].map(|k| (1.0 - with[k] / without[k]).max(0.0))
    }
}

/// What the swept terms leave of the cause's variance, and with the cause of the outcome's.
fn residual_variances(matrix: &DMatrix<f64>) -> [f64; 2] {
    let of_cause = matrix[(0, 0)].max(RIDGE);
    [of_cause, (matrix[(1, 1)] - matrix[(0, 1)].powi(2) / of_cause).max(RIDGE)]
}

/// Takes term `k` into the regression, or `back` out of it.
fn sweep(matrix: &mut DMatrix<f64>, k: usize, back: bool) {
    let (pivot, own) = (matrix[(k, k)], matrix.column(k).into_owned());
    matrix.ger(-1.0 / pivot, &own, &own, 1.0);
    let scaled = own * (if back { -1.0 } else { 1.0 } / pivot);
    matrix.set_column(k, &scaled);
    matrix.set_row(k, &scaled.transpose());
    matrix[(k, k)] = -1.0 / pivot;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sweeping_in_and_out_gives_the_slope_of_plain_least_squares() {
        let column = |step: usize| (0..200).map(|row| f64::from(row * step % 17 < 8)).collect::<Vec<f64>>();
        let (a, b, cause) = (column(3), column(5), column(7));
        let outcome: Vec<f64> = (0..200).map(|row| 2.0 * cause[row] + a[row] - b[row] + (row as f64).sin()).collect();
        let covariates = [&a, &b].map(|values| [Covariate::new(values.clone(), false, 2)]);
        let mut linear = Linear::new(&cause, &outcome, &[(0, &covariates[0]), (1, &covariates[1])]);
        let design = DMatrix::from_vec(200, 3, [cause, a, vec![1.0; 200]].concat());
        let plain =
            design.tr_mul(&design).cholesky().unwrap().solve(&design.tr_mul(&DMatrix::from_vec(200, 1, outcome)))[0];
        linear.adjust_for(&[0, 1]);
        assert!((linear.adjust_for(&[0]).slope - plain).abs() < 1e-4);
    }
}
