//! Setting aside the few rows that are far outside the rest.
//!
//! One row that is an outlier in two columns is enough to make least squares join them.

use crate::data::{Dataset, Diagnostic, Frame, observed};
use crate::numeric::parallel;
use crate::numeric::stats::{quantile, sorted, spread_rows};

/// The bulk of a column leaves out this share of its distinct values at each end. At most half as
/// large a share of the rows is set aside, the farthest first: more are a feature of the data.
const TAIL: f64 = 0.1;
/// A value may be an outlier if it lies this many widths of the bulk beyond it: 11.5 standard deviations
/// from the mean of a Gaussian column.
const FENCE: f64 = 4.0;

/// The frame without its outliers, which are reported.
pub(crate) fn set_aside(frame: &Frame, diagnostics: &mut Vec<Diagnostic>) -> Frame {
    let by_variable = parallel::map(0..frame.width(), |v| {
        if frame.classes(v).is_some() { Vec::new() } else { outlying_cells(&frame.raw(v)) }
    });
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

/// Each outlier of a column, with how many widths of the bulk it lies beyond the bulk.
fn outlying_cells(values: &[f64]) -> Vec<(usize, f64)> {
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
        // A long tail thins out step by step. Outliers begin where the distance triples at once.
        let before = |k: usize| if k == 0 { 1.0 } else { far[k - 1].1 };
        let first = (0..far.len()).find(|&k| far[k].1 > FENCE && far[k].1 > 3.0 * before(k));
        wild.extend(far.drain(first.unwrap_or(far.len())..));
    }
    wild
}
