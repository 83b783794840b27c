//! The causes of unusual rows, as plain text.

use super::summary::{Table, short, to_precision, without_empty_columns};
use super::wording::{Worded, Wording};
use crate::data::{Value, listed};
use crate::error::Spelling;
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
            "Unusual rows: {} of {}. Of rows in which nothing is wrong, up to 5% are called unusual.",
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

    /// The mechanisms that have a share of the change in a mean, the largest first.
    pub(crate) fn ranked_shares(&self) -> Vec<(&Change, f64)> {
        let mut shares: Vec<_> = self.mechanisms.iter().filter_map(|own| Some((own, own.share?))).collect();
        shares.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        shares
    }

    fn shares(&self) -> Option<String> {
        let change = self.mean_change.as_ref()?;
        let [before, after] = to_precision([change.before, change.after], change.after - change.before);
        let moved = format!("The mean of {} went from {before} to {after}", change.name);
        let shares = self.ranked_shares();
        if shares.is_empty() {
            return Some(format!("{moved}, which is no clear change, so the mechanisms get no shares of it."));
        }
        let named = shares.iter().filter(|own| own.1.abs() >= LEAST_SHARE).count().max(1);
        let parts = shares[..named].iter().map(|(own, share)| format!("{} {:.0}%", own.name, 100.0 * share));
        let doubt = match self.mechanisms.iter().any(|own| own.candidate) {
            true => ", if the undecided edges point their likeliest way",
            false => "",
        };
        Some(format!("{moved}. Each mechanism's share of that{doubt}: {}.", listed(parts, true)))
    }

    /// A row for each unusual cause, under a header. Unless it is `whole`, it has only the most surprising rows.
    fn table(&self, whole: bool) -> Table {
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
    fn notes(&self, whole: bool) -> Vec<String> {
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

impl Worded for Explanation {
    fn wording(&self, _spelling: Spelling, whole: bool) -> Wording {
        Wording { headlines: vec![self.headline()], tables: vec![self.table(whole)], grounds: self.notes(whole) }
    }
}
