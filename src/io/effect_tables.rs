//! An effect's tables: by period, by subgroup, and by order of the columns.

use std::ops::RangeInclusive;

use super::contrast::{Case, interval_cells, table_of_cases};
use super::summary::{Table, without_empty_columns};
use crate::data::listed;
use crate::query::{Alternative, Effect, Period};

/// The periods around a policy's switch that fit a terminal, together with the rest of the answer.
const NEAR_THE_SWITCH: RangeInclusive<isize> = -6..=9;
/// More names than this take longer to read than "the rest" does.
const FEW_NAMES: usize = 2;

impl Effect {
    /// Unless they are `whole`, far periods and long lists of columns are cut short.
    pub(super) fn tables(&self, whole: bool) -> Vec<Table> {
        let subgroups = self.subgroups.iter().map(|own| Case {
            name: own.value.to_string(),
            rows: Some(own.rows),
            status: own.status,
            contrasts: &own.contrasts,
        });
        let orders = self.alternatives.iter().map(|own| Case {
            name: self.order_in_words(own, whole),
            rows: None,
            status: own.status,
            contrasts: &own.contrasts,
        });
        vec![
            self.event_study(whole),
            table_of_cases(self.by.as_deref().unwrap_or_default(), subgroups),
            table_of_cases("if the order is", orders),
        ]
    }

    fn event_study(&self, whole: bool) -> Table {
        let mut table = vec![["period", "effect", "95% interval", "units", "note"].map(String::from).to_vec()];
        for &Period { since, effect, units } in &self.periods {
            if whole || NEAR_THE_SWITCH.contains(&since) {
                let [estimate, interval] = interval_cells(effect);
                let note = if since < 0 { "placebo" } else { "" };
                table.push(vec![since.to_string(), estimate, interval, units.to_string(), note.to_owned()]);
            }
        }
        without_empty_columns(table)
    }

    /// How to read the event study, if there is one.
    pub(super) fn event_study_note(&self, whole: bool) -> Option<String> {
        let (first, last) = (self.periods.first()?.since, self.periods.last()?.since);
        let mut note = format!(
            "Period 0 is a unit's first after {} switched, and each effect on {} is measured from period -1.",
            self.cause, self.outcome
        );
        if first < 0 {
            note += " The placebo effects should lie near 0.";
        }
        if !whole && self.periods.iter().any(|period| !NEAR_THE_SWITCH.contains(&period.since)) {
            note += &format!(" The JSON output and the report have all periods, from {first} to {last}.");
        }
        Some(note)
    }

    fn order_in_words(&self, Alternative { before, after, contrasts, .. }: &Alternative, whole: bool) -> String {
        // An order that moves a mediator puts it after the outcome.
        let is_mediator = before.is_empty() && after.iter().all(|name| self.through.contains(name));
        let is_last = is_mediator && contrasts.iter().all(|own| own.indirect.is_some_and(|part| part.low == part.high));
        let pivot = if is_last { &self.outcome } else { &self.cause };
        let list = |names: &[String]| listed(names.iter().cloned(), whole);
        let is_the_rest = |names: &[String], others: &[String]| !whole && names.len() > others.len().max(FEW_NAMES);
        match (&before[..], &after[..]) {
            ([], []) => "the likeliest".to_owned(),
            (_, []) => format!("{} before {pivot}", list(before)),
            ([], _) => format!("{} after {pivot}", list(after)),
            _ if is_the_rest(after, before) => format!("{} before {pivot}; the rest after", list(before)),
            _ if is_the_rest(before, after) => format!("{} after {pivot}; the rest before", list(after)),
            _ => format!("{} before {pivot}; {} after", list(before), list(after)),
        }
    }
}
