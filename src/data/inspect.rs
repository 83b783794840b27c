//! Faults of a table that show without a graph: counters, codes, formulas and standardising.

use super::formulas::exact_formulas;
use super::{Diagnostic, Frame, RARE, observed};
use crate::numeric::parallel;
use crate::numeric::stats::{range, sorted};

/// The counters, the codes for missing values and the redundant columns.
pub(crate) fn inspect(frame: &Frame) -> Vec<Diagnostic> {
    let numbers: Vec<usize> = (0..frame.width()).filter(|&v| frame.classes(v).is_none()).collect();
    let of_columns = parallel::map(&numbers, |&v| {
        let (name, raw) = (frame.name(v), frame.raw(v));
        let values = observed(&raw);
        let counter = (frame.levels(v).clock.is_none() && is_counter(name, &values))
            .then(|| Diagnostic::RowCounter { column: name.to_owned() });
        counter.or_else(|| missing_code(name, &values)).or_else(|| zero_as_code(name, &values))
    });
    of_columns.into_iter().flatten().chain(exact_formulas(frame, &numbers)).collect()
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
    let words = ["id", "index", "idx", "row", "no", "obs", "t", "ts", "time", "timestamp", "date", "datetime", "epoch"];
    let steps = || values.windows(2).map(|pair| pair[1] - pair[0]);
    if !(steps().all(|step| step >= 0.0) || steps().all(|step| step <= 0.0)) {
        return false;
    }
    let strict = steps().all(|step| step != 0.0);
    let first = values[1] - values[0];
    let regular = steps().all(|step| step.fract() == 0.0) || steps().all(|step| (step / first - 1.0).abs() < 0.05);
    let named = name.to_lowercase().split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word));
    // A table that is sorted by a binary treatment `t` has one step.
    let has_steps = steps().filter(|&step| step != 0.0).nth(1).is_some();
    (named && has_steps) || (strict && regular)
}

/// An end of the column that is written as surveys write "no answer", and lies further from the
/// other values than they spread.
fn missing_code(name: &str, values: &[f64]) -> Option<Diagnostic> {
    let is_code = |value: f64| {
        let digits = value.abs().to_string().replace('.', "");
        let (head, last) = digits.split_at(digits.len() - 1);
        let repeats = digits.len() > 1 && ["7", "8"].iter().any(|digit| digits.trim_start_matches(digit).is_empty());
        value.abs() >= 7.0 && (repeats || (head.bytes().all(|digit| digit == b'9') && last >= "7"))
    };
    let (low, high) = range(values);
    for value in [low, high].into_iter().filter(|&value| is_code(value)) {
        // A survey may have several codes, such as 98 and 99.
        let is_with_it = |other: f64| other == value || ((other - value).abs() <= 2.0 && value.abs() > 10.0);
        let others: Vec<f64> = values.iter().copied().filter(|&other| !is_with_it(other) && other != -value).collect();
        let (least, greatest) = range(&others);
        if least < greatest && (least - value).max(value - greatest) >= greatest - least {
            let count = values.iter().filter(|&&other| other == value).count();
            return Some(Diagnostic::SuspectedMissingCode { column: name.to_owned(), value, count });
        }
    }
    None
}

/// A point mass at zero in a measurement that never comes near zero, such as a blood pressure. Under zero inflation,
/// the other values reach down towards zero, or the zeros are a large part of the column.
fn zero_as_code(name: &str, values: &[f64]) -> Option<Diagnostic> {
    let count = values.iter().filter(|&&value| value == 0.0).count();
    if count < RARE || 5 * count > values.len() || range(values).0 < 0.0 {
        return None;
    }
    let others = &sorted(values.to_vec())[count..];
    // The first percentile, unlike the least value, does not sink as rows are added.
    let first_percentile = others[others.len() / 100];
    let lower_half = &others[..others.len() / 2];
    let median = others[lower_half.len()];
    // In counts and doses, zero is one step like any other.
    let is_measurement = lower_half.chunk_by(|a, b| a == b).count() > RARE;
    let is_far = first_percentile > median - first_percentile;
    (is_measurement && is_far).then(|| Diagnostic::SuspectedMissingCode { column: name.to_owned(), value: 0.0, count })
}
