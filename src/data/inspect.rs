//! Faults of a table that show without a graph: counters, copies, sums and standardising.

use faer::Mat;
use nalgebra::DMatrix;

use super::{Diagnostic, Frame};
use crate::numeric::dense::{add_gram, view};
use crate::numeric::simd::{add_scaled, dot, vectorised};
use crate::numeric::stats::{range, spread_rows};

/// A column with less than this share of its variance unexplained by others is taken to be their
/// sum. It leaves room for a file that rounds to four or five digits.
const EXACT: f64 = 1e-8;

/// The counters and the redundant columns.
pub(crate) fn inspect(frame: &Frame) -> Vec<Diagnostic> {
    let counters = (0..frame.width()).filter(|&v| is_counter(frame.name(v), &frame.raw(v)));
    let counters = counters.map(|v| Diagnostic::RowCounter { column: frame.name(v).to_owned() });
    let redundant = redundant_sets(frame).into_iter().map(|set| {
        let mut columns: Vec<usize> = set.into_iter().map(|v| frame.column(v)).collect();
        columns.sort_unstable();
        Diagnostic::RedundantColumns { columns: frame.names().pick(columns) }
    });
    counters.chain(redundant).collect()
}

/// Whether the standard deviations agree far better than independent samples of one law would.
pub(crate) fn looks_standardised(frame: &Frame) -> bool {
    let variances: Vec<f64> = (0..frame.width()).map(|v| frame.variance(v)).collect();
    let (least, greatest) = range(&variances);
    // Sample variances differ by about 2/√n. Two may agree by luck, so ask more of few columns.
    let share_of_chance = 0.1 * 0.01_f64.powf(1.0 / frame.width().saturating_sub(1).max(1) as f64);
    frame.width() > 1 && greatest / least - 1.0 < share_of_chance * 2.0 / (frame.height() as f64).sqrt()
}

/// Whether a column runs one way, and either does so in whole or even steps or is named as such
/// columns are. A measurement by which the table merely happens to be sorted does neither.
fn is_counter(name: &str, values: &[f64]) -> bool {
    const WORDS: [&str; 13] =
        ["id", "index", "idx", "row", "no", "obs", "t", "ts", "time", "timestamp", "date", "datetime", "epoch"];
    let steps = || values.windows(2).map(|pair| pair[1] - pair[0]);
    if !(steps().all(|step| step >= 0.0) || steps().all(|step| step <= 0.0)) {
        return false;
    }
    let strict = steps().all(|step| step != 0.0);
    let first = values[1] - values[0];
    let regular = steps().all(|step| step.fract() == 0.0) || steps().all(|step| (step / first - 1.0).abs() < 0.05);
    let named = name.to_lowercase().split(|c: char| !c.is_alphabetic()).any(|word| WORDS.contains(&word));
    named || (strict && regular)
}

/// The sets of variables in an exact linear relation.
fn redundant_sets(frame: &Frame) -> Vec<Vec<usize>> {
    /// An exact relation holds in any rows, so a sample finds it, and all rows then confirm it.
    const SAMPLE: usize = 4096;
    let sample = frame.with_rows(&spread_rows(frame.height(), SAMPLE));
    let values: DMatrix<f64> = sample.matrix(&(0..frame.width()).collect::<Vec<_>>());
    let mut gram = Mat::zeros(frame.width(), frame.width());
    add_gram(gram.as_mut(), view(&values));
    let correlation = |later: usize, earlier: usize| gram[(later, earlier)] / sample.height() as f64;

    // Any n columns of n rows are dependent, so the factor stops growing well before that.
    let (mut independent, mut factor, mut sets) = (Vec::new(), Vec::<Vec<f64>>::new(), Vec::new());
    for v in (0..frame.width()).filter(|&v| correlation(v, v) > 0.5) {
        let mut row: Vec<f64> = independent.iter().map(|&u| correlation(v, u)).collect();
        let unexplained = vectorised(
            #[inline(always)]
            || {
                for (k, earlier) in factor.iter().enumerate() {
                    row[k] = (row[k] - dot(&earlier[..k], &row[..k])) / earlier[k];
                }
                1.0 - dot(&row, &row)
            },
        );
        let terms = if let Some(u) = (0..v).find(|&u| 1.0 - correlation(v, u).powi(2) < EXACT) {
            vec![(u, correlation(v, u))]
        } else if unexplained < EXACT {
            for (k, earlier) in factor.iter().enumerate().rev() {
                row[k] /= earlier[k];
                let weight = row[k];
                add_scaled(&mut row[..k], -weight, earlier);
            }
            independent.iter().copied().zip(row).filter(|(_, weight)| weight * weight > EXACT).collect()
        } else {
            if 4 * independent.len() < 3 * sample.height() {
                row.push(unexplained.sqrt());
                factor.push(row);
                independent.push(v);
            }
            continue;
        };
        if holds_in_all_rows(frame, &sample, v, &terms) {
            sets.push(terms.iter().map(|&(u, _)| u).chain([v]).collect());
        }
    }
    sets
}

/// Whether `variable` is this weighted sum of others, whose weights are in `sample`'s units.
fn holds_in_all_rows(frame: &Frame, sample: &Frame, variable: usize, terms: &[(usize, f64)]) -> bool {
    let stretch = |v: usize| (frame.variance(v) / sample.variance(v)).sqrt();
    let mut rest = frame.standardised(variable);
    for &(u, weight) in terms {
        add_scaled(&mut rest, -weight * stretch(u) / stretch(variable), &frame.standardised(u));
    }
    // Terms too small to be named were dropped, and each may leave up to `EXACT` behind.
    dot(&rest, &rest) / (rest.len() as f64) < 100.0 * EXACT
}
