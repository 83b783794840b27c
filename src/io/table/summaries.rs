//! Last rows that summarise the others, such as their totals or means. They are known by their arithmetic.

use strum::VariantArray;

use crate::numeric::stats::{Scale, median, range};

/// The most such rows that a table has.
const MOST_ROWS: usize = 10;
/// A file may round its cells after they were summed, by this share of their size.
const ROUNDING: f64 = 1e-3;
/// The words that people put beside such a row.
const NAMES: &str = "total totals sum mean average avg sd std stdev deviation se sem error var variance median min minimum max \
                     maximum n count gesamt summe mittelwert totale totaal moyenne media promedio";

#[derive(Clone, Copy, PartialEq, strum::VariantArray)]
enum Statistic {
    Sum,
    Mean,
    Deviation,
    Variance,
    StandardError,
    Least,
    Greatest,
    Count,
    Median,
}

impl Statistic {
    /// Whether a cell has this statistic of some values, as far as its digits go.
    fn is(self, cell: f64, values: &[f64]) -> bool {
        let (n, scale) = (values.len() as f64, Scale::of(values));
        let size = scale.mean.abs() + scale.deviation;
        // Spreadsheets divide by n − 1, and NumPy by n.
        let deviations = [scale.deviation, scale.deviation * (n / (n - 1.0)).sqrt()];
        let (exact, size) = match self {
            Self::Sum => ([n * scale.mean; 2], n * size),
            Self::Mean => ([scale.mean; 2], size),
            Self::Deviation => (deviations, scale.deviation),
            Self::Variance => (deviations.map(|deviation| deviation * deviation), scale.deviation.powi(2)),
            Self::StandardError => (deviations.map(|deviation| deviation / n.sqrt()), scale.deviation / n.sqrt()),
            Self::Least => ([range(values).0; 2], size),
            Self::Greatest => ([range(values).1; 2], size),
            Self::Count => ([n; 2], 0.0),
            Self::Median => ([median(values.to_vec()); 2], size),
        };
        let decimals = cell.to_string().split_once('.').map_or(0, |(_, digits)| digits.len());
        exact.iter().any(|exact| (exact - cell).abs() <= 0.5 * 0.1f64.powi(decimals as i32) + ROUNDING * size)
    }
}

pub(super) fn names_statistic(label: &str) -> bool {
    label.to_lowercase().split(|c: char| !c.is_alphanumeric()).any(|word| NAMES.split(' ').any(|name| name == word))
}

/// How many of the last rows summarise all those above them. `column` gives each column's numbers, with NaN for any
/// other cell, and `is_named` says whether a row has the name of a statistic.
///
/// Arithmetic can hold by chance in a few short numbers, so a row must be named too, or else hold sums that no row could have.
pub(super) fn count(
    rows: usize,
    width: usize,
    column: impl Fn(usize) -> Vec<f64>,
    is_named: impl Fn(usize) -> bool,
) -> usize {
    let summarises = |row: usize, above: usize, statistic: Statistic| {
        let (mut matched, mut stands_out) = (false, false);
        for values in (0..width).map(&column).filter(|values| !values[row].is_nan()) {
            let present = crate::data::observed(&values[..above]);
            if present.len() < 2 || !statistic.is(values[row], &present) {
                return false;
            }
            (matched, stands_out) =
                (true, stands_out || present.iter().all(|value| 2.0 * value.abs() < values[row].abs()));
        }
        matched && (is_named(row) || stands_out)
    };
    let is_summary = |row: usize, above: usize| match is_named(row) {
        true => Statistic::VARIANTS.iter().any(|&statistic| summarises(row, above, statistic)),
        false => row + 1 == rows && summarises(row, above, Statistic::Sum),
    };
    (1..=MOST_ROWS.min(rows.saturating_sub(2)))
        .rev()
        .find(|count| (rows - count..rows).all(|row| is_summary(row, rows - count)))
        .unwrap_or(0)
}
