//! What follows from an intervention, as plain text.

use std::fmt;

use super::caveat::{Subject, sentences_of_all};
use super::contrast::mean_or_share;
use super::summary::{Table, short, to_precision, without_empty_columns};
use super::wording::{Worded, Wording};
use crate::data::listed;
use crate::error::Spelling;
use crate::numeric::stats::least_by;
use crate::query::{Action, Assignment, Caveat, Interval, Outcome, Status, Value, WhatIf};

fn named<'a>(outcomes: impl Iterator<Item = &'a Outcome>, whole: bool) -> Option<String> {
    let mut names: Vec<String> = outcomes.map(|outcome| outcome.name.clone()).collect();
    names.dedup();
    (!names.is_empty()).then(|| listed(names.into_iter(), whole))
}

impl fmt::Display for Assignment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.action {
            Action::Set(ref value) => write!(f, "{} set to {value}", self.name),
            Action::Shift(amount) if amount < 0.0 => write!(f, "{} lowered by {}", self.name, Value::Number(-amount)),
            Action::Shift(amount) => write!(f, "{} raised by {}", self.name, Value::Number(amount)),
            Action::Scale(factor) => write!(f, "{} multiplied by {}", self.name, Value::Number(factor)),
        }
    }
}

impl WhatIf {
    /// The outcomes that may move and were not set.
    pub(crate) fn followers(&self) -> impl Iterator<Item = &Outcome> {
        self.variables.iter().filter(|outcome| outcome.moved && self.set.iter().all(|own| own.name != outcome.name))
    }

    fn with_status(&self, status: Status) -> impl Iterator<Item = &Outcome> {
        self.followers().filter(move |outcome| outcome.status == status)
    }

    /// What was done, whether that is an extrapolation, and what follows or has no answer.
    pub fn headline(&self) -> String {
        let mut sentences = Vec::new();
        for Assignment { name, action, range: (low, high), status } in &self.set {
            if let (Action::Set(value), Status::NoOverlap) = (action, status) {
                sentences.push(format!(
                    "This is an extrapolation: {value} lies outside the data of {name}, which has {low} to {high}."
                ));
            }
        }
        let done = self.set.iter().map(Assignment::to_string).collect::<Vec<_>>().join(" and ");
        let changes = || self.followers().filter_map(|outcome| Some((outcome, outcome.change?)));
        let largest =
            least_by(changes(), |(outcome, change)| -change.estimate.abs() / outcome.deviation.max(f64::MIN_POSITIVE));
        let clear = named(changes().filter(|(_, change)| !change.contains(0.0)).map(|(outcome, _)| outcome), false);
        let is_whole = self.followers().all(|outcome| outcome.status == Status::Estimated);
        let finding = match (clear, largest) {
            (Some(names), _) => format!("With {done}, there is a clear change in {names}."),
            (None, Some((Outcome { name, label, .. }, change))) => format!(
                "With {done}, no variable{} shows a clear change. The largest is in {}: {change}.",
                if is_whole { "" } else { " that has an answer" },
                mean_or_share(name, label.as_ref())
            ),
            (None, None) if is_whole => {
                format!("With {done}, nothing else changes, since every other variable comes earlier.")
            }
            (None, None) => String::new(),
        };
        let mut opening =
            if finding.is_empty() { format!("With {done}, there is no") } else { format!("{finding} No") };
        let start = sentences.len();
        for status in [Status::Undecided, Status::NotIdentified, Status::NoOverlap, Status::TooFew] {
            if let Some(names) = named(self.with_status(status), false) {
                sentences.push(format!("{opening} answer for {names}: {}.", status.clause()));
                opening = "No".to_owned();
            }
        }
        sentences.extend((sentences.len() == start).then_some(finding));
        sentences.join(" ")
    }

    /// A row for each follower. An undecided one shows only the interval that spans the orders, and in the `whole` table the
    /// columns whose timing matters.
    fn table(&self, whole: bool) -> Table {
        let header = ["variable", "share of", "before", "after", "95% interval", "status", "timing in doubt"];
        let mut rows = vec![header.map(String::from).to_vec()];
        for Outcome { name, label, before, after, status, reason, .. } in self.followers() {
            let mut row = vec![name.clone(), label.clone().unwrap_or_default()];
            if let Some(Interval { estimate, low, high }) = *after {
                let [before, estimate, low, high] = to_precision([*before, estimate, low, high], high - low);
                row.extend(match status {
                    Status::Undecided => [before, "?".to_owned(), format!("{low} to {high}"), status.words()],
                    Status::NoOverlap => [before, estimate, String::new(), "extrapolated".to_owned()],
                    _ => [before, estimate, format!("{low} to {high}"), status.words()],
                });
            } else {
                row.extend([short(*before), String::new(), String::new(), status.words()]);
            }
            row.push(reason.as_ref().filter(|_| whole).map(|own| own.timing().join(", ")).unwrap_or_default());
            rows.push(row);
        }
        without_empty_columns(rows)
    }

    /// Why answers are withheld and what the others rest on, in sentences.
    pub fn grounds(&self, spelling: Spelling) -> Vec<String> {
        let cause = &listed(self.set.iter().map(|own| own.name.clone()), true);
        let reasons =
            || self.followers().filter_map(|own| Some((Subject { cause, outcome: &own.name }, own.reason.as_ref()?)));
        let mut sentences = sentences_of_all(reasons(), spelling);
        if self.with_status(Status::NoOverlap).any(|outcome| outcome.after.is_some()) {
            sentences
                .push("An extrapolated mean follows the fitted model past the data, and no row checks it.".to_owned());
        }
        let earlier = named(self.variables.iter().filter(|outcome| !outcome.moved), true);
        sentences.extend(
            earlier.map(|names| format!("These are taken to come before {cause}, and so to be unaffected: {names}.")),
        );
        let note = |caveat: &Caveat| caveat.sentence(Subject { cause, outcome: "each variable" }, spelling);
        sentences.extend(self.caveats.iter().filter_map(note));
        sentences.push(format!(
            "Each mean is adjusted for what comes before {cause}. That rests on the order of the columns, and on there being no common cause outside the table."
        ));
        sentences.extend(reasons().find_map(|(subject, reason)| reason.advice(subject, spelling)));
        sentences
    }
}

impl Worded for WhatIf {
    fn wording(&self, spelling: Spelling, whole: bool) -> Wording {
        Wording { headlines: vec![self.headline()], tables: vec![self.table(whole)], grounds: self.grounds(spelling) }
    }
}
