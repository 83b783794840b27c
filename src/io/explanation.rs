//! The causes of unusual rows, as plain text.

use std::fmt;

use super::summary::{answer_text, short, to_precision, without_empty_columns};
use crate::data::{Value, listed};
use crate::model::{Cause, Change, ExplainedRow, Explanation};

/// The unusual rows that are listed, the most surprising first. JSON has them all.
const MOST_ROWS: usize = 50;
/// A smaller probability is far beyond what any table could show.
const LEAST_P_VALUE: f64 = 1e-6;
/// A smaller share is not named.
const LEAST_SHARE: f64 = 0.05;

impl Explanation {
    fn unusual(&self) -> Vec<&ExplainedRow> {
        let mut unusual: Vec<&ExplainedRow> = self.rows.iter().filter(|row| !row.ordinary).collect();
        unusual.sort_by(|a, b| b.surprise().total_cmp(&a.surprise()));
        unusual
    }

    /// How many rows are unusual, which mechanisms changed, and what moved the variable that was asked about.
    pub fn headline(&self) -> String {
        let count = format!(
            "Unusual rows: {} of {}. Up to 5 in 100 ordinary rows would be.",
            self.unusual_count, self.row_count
        );
        self.shares().into_iter().chain([count]).chain(self.verdicts()).collect::<Vec<_>>().join(" ")
    }

    fn verdicts(&self) -> Vec<String> {
        let named = |own: &Change| match own.since {
            Some(row) if row > 1 => format!("{} (from row {row})", own.name),
            _ => own.name.clone(),
        };
        let changed: Vec<String> = self.mechanisms.iter().filter(|own| own.changed).map(named).collect();
        let candidates: Vec<String> = self.mechanisms.iter().filter(|own| own.candidate).map(named).collect();
        let mut sentences = Vec::new();
        match changed.len() {
            0 if candidates.is_empty() => {
                sentences.push("Over all the rows, no mechanism has clearly changed.".to_owned())
            }
            0 => {}
            1 => sentences.push(format!("Over all the rows, the mechanism of {} has changed.", changed[0])),
            _ => sentences.push(format!(
                "Over all the rows, these mechanisms have changed, the likeliest cause first: {}.",
                listed(changed.into_iter(), false)
            )),
        }
        if !candidates.is_empty() {
            sentences.push(format!(
                "The rows cannot tell which of these has changed, and which only follows another: {}.",
                listed(candidates.into_iter(), false)
            ));
        }
        sentences
    }

    fn shares(&self) -> Option<String> {
        let change = self.mean_change.as_ref()?;
        let [before, after] = to_precision([change.before, change.after], change.after - change.before);
        let moved = format!("The mean of {} went from {before} to {after}", change.name);
        let mut shares: Vec<(&str, f64)> =
            self.mechanisms.iter().filter_map(|own| Some((&own.name[..], own.share?))).collect();
        if shares.is_empty() {
            return Some(format!("{moved}, which is no clear change, so the mechanisms get no shares of it."));
        }
        shares.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let named = shares.iter().filter(|own| own.1.abs() >= LEAST_SHARE).count().max(1);
        let parts = shares[..named].iter().map(|(name, share)| format!("{name} {:.0}%", 100.0 * share));
        let doubt = match self.mechanisms.iter().any(|own| own.candidate) {
            true => ", if the undecided edges point their likeliest way",
            false => "",
        };
        Some(format!("{moved}. Each mechanism's share of that{doubt}: {}.", listed(parts, true)))
    }

    /// A row for each unusual cause, under a header. Unless it is `whole`, it has only the most surprising rows.
    pub(crate) fn table(&self, whole: bool) -> Vec<Vec<String>> {
        let mut rows = vec![["row", "cause", "value", "expected", "how rare", "note"].map(String::from).to_vec()];
        for row in self.unusual().into_iter().take(self.listed_rows(whole)) {
            for (rank, cause) in row.causes.iter().filter(|cause| cause.unusual || cause.candidate).enumerate() {
                rows.push(vec![
                    if rank == 0 { row.row.to_string() } else { String::new() },
                    cause.name.clone(),
                    cause.value.to_string(),
                    expected(cause),
                    self.rarity(cause.p_value),
                    if cause.candidate { "a candidate" } else { "" }.to_owned(),
                ]);
            }
        }
        without_empty_columns(rows)
    }

    fn listed_rows(&self, whole: bool) -> usize {
        self.unusual().len().min(if whole { usize::MAX } else { MOST_ROWS })
    }

    fn rarity(&self, p_value: f64) -> String {
        let rarity = match p_value < LEAST_P_VALUE {
            true => "under 1 in a million".to_owned(),
            false => format!("1 in {}", format!("{:.1e}", 1.0 / p_value).parse::<f64>().unwrap_or(1.0)),
        };
        if p_value * (self.calibration_rows as f64) < 1.0 { rarity + ", extrapolated" } else { rarity }
    }

    /// What the table leaves out, and what was allowed for.
    pub(crate) fn notes(&self, whole: bool) -> Vec<String> {
        let (mut notes, count) = (Vec::new(), self.listed_rows(whole));
        if self.unusual_count > count {
            notes.push(format!("The {count} most surprising rows are listed. The command's JSON output has all."));
        }
        if !self.drifting.is_empty() {
            notes.push(format!(
                "The ordinary rows themselves drift in {}, so that much change is taken to be ordinary. If they are only \
                 sorted, and not in time order, shuffle them.",
                listed(self.drifting.iter().cloned(), whole)
            ));
        }
        notes
    }
}

fn expected(Cause { value, expected, .. }: &Cause) -> String {
    match (value, expected) {
        (Value::Number(value), Value::Number(expected)) if value.abs() < f64::MAX => {
            to_precision([*expected], (value - expected) / 10.0)[0].clone()
        }
        (_, Value::Number(expected)) => short(*expected),
        _ => expected.to_string(),
    }
}

/// The headline, and the unusual rows. The diagnostics are left to the caller.
impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", answer_text(&self.headline(), &self.table(false), &self.notes(false)).trim_end())
    }
}
