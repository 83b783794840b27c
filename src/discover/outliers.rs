//! Setting aside the few rows that are far outside the rest.
//!
//! One row that is wild in two columns is enough to make least squares join them.

use crate::data::{Dataset, Diagnostic, Frame};
use crate::numeric::parallel;
use crate::numeric::stats::{quantile, sorted, spread_rows};

/// The bulk of a column leaves out this share of its distinct values at each end.
const TAIL: f64 = 0.05;
/// A value is wild if it lies this many widths of the bulk beyond it: 11.5 standard deviations
/// from the mean of a Gaussian column.
const FENCE: f64 = 3.0;
/// At most this share of the rows is set aside, the wildest first. More are a feature of the data.
const MOST_ROWS: f64 = 0.05;
/// The rows from which the bulk is found.
const SAMPLE: usize = 4096;

/// The frame without its wild rows, which are reported.
pub(super) fn set_aside<'a>(frame: &Frame<'a>, diagnostics: &mut Vec<Diagnostic>) -> Frame<'a> {
    let sample = spread_rows(frame.height(), SAMPLE);
    let by_variable = parallel::map(0..frame.width(), |v| wild_cells(&frame.raw(v), &sample));
    let cells =
        by_variable.iter().enumerate().flat_map(|(v, cells)| cells.iter().map(move |&(row, far)| (far, row, v)));
    let mut cells: Vec<(f64, usize, usize)> = cells.collect();
    cells.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut room = ((MOST_ROWS * frame.height() as f64) as usize).min(frame.height() - Dataset::MIN_ROWS);
    let (mut is_wild, mut has_wild) = (vec![false; frame.height()], vec![false; frame.width()]);
    for (_, row, v) in cells {
        if is_wild[row] || room > 0 {
            room -= usize::from(!is_wild[row]);
            (is_wild[row], has_wild[frame.column(v)]) = (true, true);
        }
    }
    let (rows, kept): (Vec<usize>, Vec<usize>) = (0..frame.height()).partition(|&row| is_wild[row]);
    if rows.is_empty() {
        return frame.clone();
    }
    let columns = frame.names().pick((0..frame.width()).filter(|&column| has_wild[column]));
    diagnostics.push(Diagnostic::OutliersSetAside { rows, columns });
    frame.with_rows(&kept)
}

/// Each wild row of a column, with how many widths of the bulk it lies beyond the bulk.
fn wild_cells(values: &[f64], sample: &[usize]) -> Vec<(usize, f64)> {
    // Distinct values, so that the rare values of a column that is mostly zero are not all wild.
    let mut distinct = sorted(sample.iter().map(|&row| values[row] / 4.0).collect());
    distinct.dedup();
    if (distinct.len() as f64) < 1.0 / TAIL {
        return Vec::new();
    }
    let (low, high) = (quantile(&distinct, TAIL), quantile(&distinct, 1.0 - TAIL));
    let beyond = values.iter().map(|x| (low - x / 4.0).max(x / 4.0 - high) / (high - low));
    beyond.enumerate().filter(|&(_, far)| far > FENCE).collect()
}
