//! Intervals and contrasts, in sentences and in tables.

use std::fmt;

use super::summary::{Table, short, to_precision, without_empty_columns};
use crate::query::{Contrast, Interval, Status};

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (95% interval {} to {})", short(self.estimate), short(self.low), short(self.high))
    }
}

pub(crate) fn interval_of(contrast: &Contrast) -> Interval {
    Interval { estimate: contrast.estimate, low: contrast.low, high: contrast.high }
}

/// What a contrast changes: a variable's mean, or the share of one of its categories.
pub(super) fn mean_or_share(name: &str, label: Option<&String>) -> String {
    label.map_or_else(|| format!("the mean of {name}"), |label| format!("the share of {name} that is {label:?}"))
}

/// The cells of an estimate and of its interval, with the digits that show two of a standard error.
pub(super) fn interval_cells(Interval { estimate, low, high }: Interval) -> [String; 2] {
    let [estimate, low, high] = to_precision([estimate, low, high], (high - low) / 4.0);
    [estimate, format!("{low} to {high}")]
}

/// The answer in one subgroup, at one lag, or under one order.
pub(super) struct Case<'a> {
    pub name: String,
    pub rows: Option<usize>,
    pub status: Status,
    pub contrasts: &'a [Contrast],
}

/// A row for each contrast of each case, and one for a case that has none. `heading` stands above the cases' names.
pub(super) fn table_of_cases<'a>(heading: &str, cases: impl Iterator<Item = Case<'a>>) -> Table {
    let header = [heading, "from", "to", "share of", "effect", "95% interval", "indirect", "rows", "status"];
    let mut table = vec![header.map(String::from).to_vec()];
    for Case { name, rows, status, contrasts } in cases {
        let mut lines: Vec<[String; 6]> = contrasts.iter().map(contrast_cells).collect();
        if lines.is_empty() {
            lines.push(Default::default());
        }
        for cells in lines {
            let mut row = vec![name.clone()];
            row.extend(cells);
            row.extend([rows.map(|rows| rows.to_string()).unwrap_or_default(), status.words()]);
            table.push(row);
        }
    }
    without_empty_columns(table)
}

fn contrast_cells(contrast: &Contrast) -> [String; 6] {
    let [estimate, interval] = interval_cells(interval_of(contrast));
    let label = contrast.label.clone().unwrap_or_default();
    let indirect = contrast.indirect.map(|part| short(part.estimate)).unwrap_or_default();
    [contrast.from.to_string(), contrast.to.to_string(), label, estimate, interval, indirect]
}
