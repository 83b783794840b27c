//! Setting aside the few rows that are far outside the rest.
//!
//! One row that is an outlier in two columns is enough to make least squares join them. One mistyped cell is enough to
//! reverse an edge, even if it stands out only against the other columns of its row.

use crate::data::{Dataset, Diagnostic, Frame, observed};
use crate::features::{narrowed, widened};
use crate::numeric::cholesky::Cholesky;
use crate::numeric::parallel;
use crate::numeric::single::{add_combinations, cross_products, slices};
use crate::numeric::stats::{Scale, quantile, sorted, spread_rows};

/// The bulk of a column leaves out this share of its distinct values at each end. At most half as
/// large a share of the rows is set aside, the farthest first: more are a feature of the data.
const TAIL: f64 = 0.1;
/// A value may be an outlier if it lies this many widths of the bulk beyond it: 11.5 standard deviations
/// from the mean of a Gaussian column.
const FENCE: f64 = 4.0;
/// The same for a residual: 6 standard deviations. It is that of a regression on at most this many other columns, with
/// at least ten rows for each.
const RESIDUAL_FENCE: f64 = 1.85;
const MOST_REGRESSED: usize = 200;
/// No column is known more closely than to this share of its variance, so an exact formula leaves no outliers of rounding.
const RIDGE: f64 = 1e-3;

/// The frame without its outliers, which are reported.
pub(crate) fn set_aside(frame: &Frame, diagnostics: &mut Vec<Diagnostic>) -> Frame {
    let mut by_variable = parallel::map(0..frame.width(), |v| {
        if frame.classes(v).is_some() { Vec::new() } else { outlying_cells(&frame.raw(v), FENCE, 3.0) }
    });
    for (v, cell) in out_of_line(frame, &by_variable.concat()) {
        by_variable[v].push(cell);
    }
    let mut cells: Vec<(usize, f64)> = by_variable.concat();
    cells.sort_by(|a, b| b.1.total_cmp(&a.1));
    let room = ((TAIL / 2.0 * frame.height() as f64) as usize).min(frame.height().saturating_sub(Dataset::MIN_ROWS));
    let (mut is_outlier, mut farthest) = (vec![false; frame.height()], Vec::new());
    for (row, _) in cells {
        if !std::mem::replace(&mut is_outlier[row], true) {
            farthest.push(row);
        }
    }
    let kept = farthest.split_off(room.min(farthest.len()));
    if farthest.is_empty() {
        return frame.clone();
    }
    kept.iter().for_each(|&row| is_outlier[row] = false);
    let mut rows: Vec<usize> = farthest.into_iter().map(|row| frame.table_row(row)).collect();
    rows.sort_unstable();
    let lines = rows.iter().filter_map(|&row| frame.table().line_of(row)).collect();
    let columns =
        frame.variables().into_iter().filter(|&v| !by_variable[v].is_empty()).map(|v| frame.name(v).to_owned());
    diagnostics.push(Diagnostic::OutliersSetAside { rows, columns: columns.collect(), lines, kept: kept.len() });
    frame.with_rows(&(0..frame.height()).filter(|&row| !is_outlier[row]).collect::<Vec<_>>())
}

/// The cells whose residuals, given all other columns of numbers, are outliers. A row is laid to its farthest one.
fn out_of_line(frame: &Frame, known: &[Outlier]) -> Vec<(usize, Outlier)> {
    let numbers: Vec<usize> = (0..frame.width()).filter(|&v| frame.classes(v).is_none()).collect();
    let mut rows = frame.rows_with(&numbers);
    known.iter().for_each(|cell| _ = rows.binary_search(&cell.0).map(|place| rows.remove(place)));
    if !(2..=MOST_REGRESSED.min(rows.len() / 10)).contains(&numbers.len()) {
        return Vec::new();
    }
    let columns = parallel::map(&numbers, |&v| {
        let values = frame.raw_in(v, &rows);
        narrowed(&Scale::of(&values).standardise_all(&values))
    });
    let columns = slices(&columns);
    // Each column of the precision matrix holds the weights of that variable's residual.
    let factor = Cholesky::with_ridge(cross_products(&columns, &columns) / rows.len() as f64, RIDGE).inverse_factor();
    let mut residuals = vec![vec![0.0; rows.len()]; numbers.len()];
    add_combinations(&mut residuals, &columns, &narrowed(factor.tr_mul(&factor).as_slice()));

    let by_column = parallel::map(&residuals, |own| outlying_cells(&widened(own), 1.0, 1.0));
    let mut cells = Vec::new();
    for (&v, own) in numbers.iter().zip(by_column) {
        // More than a few beyond the bulk are a long tail, or a part of the table that a plane does not fit. An outlier
        // is also twice as far out as any of those that fall short of the fence.
        let is_few = own.len() as f64 <= (rows.len() as f64).ln();
        let fence = own
            .iter()
            .map(|cell| cell.1)
            .filter(|&far| far < RESIDUAL_FENCE)
            .fold(RESIDUAL_FENCE, |fence, far| fence.max(2.0 * far));
        cells.extend(own.into_iter().filter(|cell| is_few && cell.1 > fence).map(|(i, far)| (v, (rows[i], far))));
    }
    cells.sort_by(|a, b| a.1.0.cmp(&b.1.0).then(b.1.1.total_cmp(&a.1.1)));
    cells.dedup_by_key(|cell| cell.1.0);
    cells
}

/// A row, and how many widths of the bulk its value lies beyond the bulk.
type Outlier = (usize, f64);

/// A long tail thins out step by step. Outliers begin past the `fence`, where the distance grows by a `jump` at once.
fn outlying_cells(values: &[f64], fence: f64, jump: f64) -> Vec<Outlier> {
    // Distinct values, so that the rare values of a column that is mostly zero are not all wild.
    // Quartering them keeps every difference finite.
    let present = observed(values);
    let mut distinct = sorted(spread_rows(present.len(), 4096).iter().map(|&row| present[row] / 4.0).collect());
    distinct.dedup();
    if (distinct.len() as f64) < 2.0 / TAIL {
        return Vec::new();
    }
    let (low, high) = (quantile(&distinct, TAIL), quantile(&distinct, 1.0 - TAIL));
    let mut wild = Vec::new();
    for (edge, side) in [(low, -1.0), (high, 1.0)] {
        let beyond = values.iter().map(|x| side * (x / 4.0 - edge) / (high - low));
        let mut far: Vec<(usize, f64)> = beyond.enumerate().filter(|&(_, far)| far > 1.0).collect();
        far.sort_by(|a, b| a.1.total_cmp(&b.1));
        let before = |k: usize| if k == 0 { 1.0 } else { far[k - 1].1 };
        let first = (0..far.len()).find(|&k| far[k].1 > fence && far[k].1 > jump * before(k));
        wild.extend(far.drain(first.unwrap_or(far.len())..));
    }
    wild
}
