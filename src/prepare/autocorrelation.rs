//! Whether neighbouring rows depend on each other, or the table is only sorted.
//!
//! Sorting or grouping makes neighbours alike too. But that is explained by the columns that the table is sorted by,
//! or else it changes slowly down the table. What is left when both are taken out shows a series, or visits.

use nalgebra::DMatrix;

use crate::data::{Frame, Study, observed};
use crate::numeric::dense::{column, cross_product, product};
use crate::numeric::parallel;
use crate::numeric::simd::{dot, vectorised};
use crate::numeric::special::critical_value;
use crate::numeric::stats::{Scale, mean_square, sorted, spread_rows};

/// One table in this many passes for a series by chance.
const ERROR_RATE: f64 = 0.001;
/// Values are held within so many standard deviations, so that no one row makes a correlation.
const BOUND: f64 = 3.0;
/// This many columns and this many of the first rows are enough to tell.
const SOME_COLUMNS: usize = 60;
const SOME_ROWS: usize = 10_000;
/// A change is slow if it shows in means over this part of the table, or over `LEAST_WINDOW` rows.
const WINDOWS: usize = 20;
const LEAST_WINDOW: usize = 25;
/// The autocorrelations that show dependence. Of what is a column's own, given all others: in half of the columns,
/// or in any two. Of what the keys leave: in half.
const OWN_IN_HALF: f64 = 0.16;
const OWN_IN_TWO: f64 = 0.45;
const SHARED_IN_HALF: f64 = 0.5;
/// What keys leave of their own function is smooth misfit, and under this share of its variance.
const MISFIT: f64 = 0.01;
/// The longest cycle that is looked for, such as the hours of a day, and the longest lag that is summed.
const LONGEST_CYCLE: usize = 24;
const LONGEST_LAG: usize = 1000;
/// A key's commonest this many categories get an indicator each.
const MOST_INDICATORS: usize = 30;

/// A variable as one bounded number in each row, with mean 0 and variance 1. A missing value is 0.
pub(super) fn as_series(frame: &Frame, v: usize) -> Vec<f64> {
    let (raw, scale) = (frame.raw(v), frame.scale(v));
    let value = |&x: &f64| if x.is_nan() { 0.0 } else { scale.standardise(x).clamp(-BOUND, BOUND) };
    let values: Vec<f64> = raw.iter().map(value).collect();
    Scale::of(&values).standardise_all(&values)
}

fn autocorrelation(values: &[f64], lag: usize) -> f64 {
    vectorised(
        #[inline(always)]
        || dot(&values[lag..], values),
    ) / values.len() as f64
}

/// Each variable's autocorrelations times √2, if the rows depend on each other.
pub(super) fn persistence(frame: &Frame, study: &Study) -> Option<Vec<Vec<f64>>> {
    let n = frame.height();
    let least = (critical_value(ERROR_RATE, frame.width() as f64) / n as f64).sqrt().max(OWN_IN_HALF / 2.0);
    let is_series = parallel::map(0..frame.width(), |v| autocorrelation(&as_series(frame, v), 1).abs() > least);
    if is_series.iter().filter(|&&is| is).count() < 2
        || !is_dependent(&frame.with_rows(&Vec::from_iter(0..n.min(SOME_ROWS))), study)
    {
        return None;
    }
    Some(parallel::map(0..frame.width(), |v| {
        if !is_series[v] || is_sorted(&frame.raw(v)) || is_cyclic(&frame.raw(v)) {
            return Vec::new();
        }
        // Later lags are summed until the dependence has died away.
        let values = as_series(frame, v);
        let lags = (1..(n / 4).min(LONGEST_LAG)).map(|lag| autocorrelation(&values, lag));
        lags.take_while(|correlation| correlation.abs() > least / 2.0)
            .map(|correlation| std::f64::consts::SQRT_2 * correlation)
            .collect()
    }))
}

fn is_dependent(frame: &Frame, study: &Study) -> bool {
    let is_key =
        parallel::map(0..frame.width(), |v| [is_sorted, is_grouped, is_cyclic].iter().any(|test| test(&frame.raw(v))));
    let some = |wanted: bool| {
        let all: Vec<usize> = (0..frame.width()).filter(|&v| is_key[v] == wanted).collect();
        spread_rows(all.len(), SOME_COLUMNS.min(frame.height() / 10)).into_iter().map(|i| all[i]).collect::<Vec<_>>()
    };
    let mut terms: Vec<Vec<f64>> = some(true).into_iter().flat_map(|v| terms_of(frame, v)).collect();
    // Experiments come in blocks, and so sort the rows too.
    terms.extend(study.conditions(frame).iter().flat_map(|conditions| indicators(conditions)));
    let has_keys = !terms.is_empty();
    terms.push(vec![1.0; frame.height()]);
    let matrix = |columns: Vec<Vec<f64>>| DMatrix::from_vec(frame.height(), columns.len(), columns.concat());
    let (keys, others) = (matrix(terms), matrix(some(false).into_iter().map(|v| as_series(frame, v)).collect()));
    if others.ncols() == 0 {
        return false;
    }
    let shared = &others - product(&keys, &(inverse_products(&keys) * cross_product(&keys, &others)));
    let own = product(&shared, &inverse_products(&shared));
    let is_real = |&j: &usize| !has_keys || mean_square(&less_slow_changes(column(&shared, j))) > MISFIT;
    let falling = |left: &DMatrix<f64>| {
        let of_column = |j: usize| {
            let quick = less_slow_changes(column(left, j));
            -autocorrelation(&Scale::of(&quick).standardise_all(&quick), 1).abs()
        };
        sorted((0..left.ncols()).filter(is_real).map(of_column).collect())
            .into_iter()
            .map(f64::abs)
            .collect::<Vec<f64>>()
    };
    let (shared, own, chance) =
        (falling(&shared), falling(&own), (critical_value(ERROR_RATE, 1.0) / frame.height() as f64).sqrt());
    let passes =
        |correlation: Option<&f64>, level: f64| correlation.is_some_and(|&correlation| correlation > level.max(chance));
    passes(own.get(own.len() / 2), OWN_IN_HALF)
        || passes(own.get(1), OWN_IN_TWO)
        || passes(shared.get(shared.len() / 2), SHARED_IN_HALF)
}

/// A ridge of one row keeps it finite.
fn inverse_products(columns: &DMatrix<f64>) -> DMatrix<f64> {
    let identity = DMatrix::identity(columns.ncols(), columns.ncols());
    (cross_product(columns, columns) + &identity).cholesky().map_or(identity, |factor| factor.inverse())
}

/// A cubic in a number, or the indicators of classes.
fn terms_of(frame: &Frame, v: usize) -> Vec<Vec<f64>> {
    if frame.classes(v).is_some() {
        return indicators(&frame.raw(v));
    }
    let line = as_series(frame, v);
    (1..=3).map(|power| line.iter().map(|x| x.powi(power)).collect()).collect()
}

fn indicators(classes: &[f64]) -> Vec<Vec<f64>> {
    let of_class = |class: usize| classes.iter().map(|&own| f64::from(own == class as f64)).collect::<Vec<f64>>();
    (0..MOST_INDICATORS).map(of_class).filter(|indicator| indicator.contains(&1.0)).collect()
}

/// The values less their moving mean.
fn less_slow_changes(values: &[f64]) -> Vec<f64> {
    let (reach, mut sums) = ((values.len() / WINDOWS).max(LEAST_WINDOW) / 2, vec![0.0]);
    values.iter().for_each(|value| sums.push(sums[sums.len() - 1] + value));
    let of_row = |row: usize| {
        let (start, end) = (row.saturating_sub(reach), (row + reach + 1).min(values.len()));
        values[row] - (sums[end] - sums[start]) / (end - start) as f64
    };
    (0..values.len()).map(of_row).collect()
}

/// The rows that differ from the one so far above.
fn changes(values: &[f64], lag: usize) -> usize {
    values.iter().zip(values.iter().skip(lag)).filter(|(before, now)| (*now - *before).abs() > 0.0).count()
}

/// Whether nine in ten of a column's changes go one way, as they do if it is sorted within other keys.
fn is_sorted(values: &[f64]) -> bool {
    let (rises, all) = (values.windows(2).filter(|pair| pair[1] > pair[0]).count(), changes(values, 1));
    10 * rises.min(all - rises) <= all
}

/// Whether a column changes from row to row less than half as often as it would in any order.
fn is_grouped(values: &[f64]) -> bool {
    let values = observed(values);
    let alike: usize = sorted(values.to_vec()).chunk_by(|a, b| a == b).map(|run| run.len().pow(2)).sum();
    2 * changes(&values, 1) < values.len() - alike / values.len().max(1)
}

/// Whether a column goes round its values, as the members of pairs or the months of years do.
fn is_cyclic(values: &[f64]) -> bool {
    (2..=LONGEST_CYCLE.min(values.len() / 10)).any(|period| 2 * changes(values, period) < changes(values, 1))
}
