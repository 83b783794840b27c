//! What follows from an intervention, as plain text.

use std::fmt;

use super::summary::{printable, short, to_precision, without_empty_columns, write_columns};
use crate::data::listed;
use crate::query::{Dial, Interval, Outcome, Status, WhatIf};

impl WhatIf {
    /// The outcomes that may move and were not set.
    pub(crate) fn followers(&self) -> impl Iterator<Item = &Outcome> {
        self.variables.iter().filter(|outcome| outcome.moved && self.set.iter().all(|dial| dial.name != outcome.name))
    }

    fn named<'a>(outcomes: impl Iterator<Item = &'a Outcome>) -> Option<String> {
        let mut names: Vec<String> = outcomes.map(|outcome| outcome.name.clone()).collect();
        names.dedup();
        (!names.is_empty()).then(|| listed(names.into_iter(), false))
    }

    /// What was set, whether that is an extrapolation, and what follows or has no answer.
    pub fn headline(&self) -> String {
        let set: Vec<String> = self.set.iter().map(|dial| format!("{} to {}", dial.name, dial.value)).collect();
        let mut sentences = Vec::new();
        for Dial { name, value, range: (low, high), .. } in
            self.set.iter().filter(|dial| dial.status == Status::NoOverlap)
        {
            sentences.push(format!(
                "This is an extrapolation: {value} lies outside the data of {name}, which has {low} to {high}."
            ));
        }
        let with = |status: Status| Self::named(self.followers().filter(|outcome| outcome.status == status));
        let has_number = |outcome: &&Outcome| matches!(outcome.status, Status::Estimated | Status::NoOverlap);
        let is_clear =
            |outcome: &&Outcome| outcome.after.is_some_and(|after| !(after.low..=after.high).contains(&outcome.before));
        if let Some(names) = with(Status::NoOverlap).filter(|_| sentences.is_empty()) {
            sentences.push(format!(
                "For {names} this is an extrapolation: most rows are unlike any that have such a setting."
            ));
        }
        sentences.push(match Self::named(self.followers().filter(has_number).filter(is_clear)) {
            Some(names) => format!("Setting {} moves {names}.", set.join(" and ")),
            None if self.followers().all(|outcome| has_number(&outcome)) => {
                format!("Setting {} clearly moves nothing else.", set.join(" and "))
            }
            None => format!("Setting {} has no clear answer.", set.join(" and ")),
        });
        for status in [Status::Undecided, Status::NotIdentified, Status::TooFew] {
            sentences.extend(with(status).map(|names| format!("No answer for {names}: {}.", status.clause())));
        }
        sentences.join(" ")
    }

    /// A row for each follower, under a header. An undecided one shows only the interval that holds either way.
    pub(crate) fn table(&self) -> Vec<Vec<String>> {
        let row = |Outcome { name, label, before, after, status, .. }: &Outcome| {
            let [before, estimate, interval] = after.map_or_else(
                || [short(*before), String::new(), String::new()],
                |Interval { estimate, low, high }| {
                    let [before, estimate, low, high] = to_precision([*before, estimate, low, high], high - low);
                    [
                        before,
                        if *status == Status::Undecided { "?".to_owned() } else { estimate },
                        format!("{low} to {high}"),
                    ]
                },
            );
            let status = if *status == Status::NoOverlap { "extrapolated".to_owned() } else { status.to_string() };
            vec![name.clone(), label.clone().unwrap_or_default(), before, estimate, interval, status]
        };
        let header = ["variable", "share of", "before", "after", "95% interval", "status"].map(String::from).to_vec();
        without_empty_columns([header].into_iter().chain(self.followers().map(row)).collect())
    }

    /// What the answer rests on, in sentences.
    pub fn grounds(&self) -> Vec<String> {
        let unmoved = Self::named(self.variables.iter().filter(|outcome| !outcome.moved));
        let mut sentences =
            Vec::from_iter(unmoved.map(|names| format!("The graph has no path to {names}. It can miss a weak edge.")));
        sentences.extend(self.undecided_edges.first().map(|(a, b)| {
            format!("An undecided interval holds however the edges point. To settle it, first say whether {a} comes before {b}.")
        }));
        sentences.push("This rests on the graph, and on there being no common cause outside the table.".to_owned());
        sentences
    }
}

/// The headline, the table and the grounds. The diagnostics are left to the caller.
impl fmt::Display for WhatIf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", printable(&self.headline()))?;
        if self.followers().next().is_some() {
            write_columns(f, &self.table())?;
            writeln!(f)?;
        }
        self.grounds().iter().try_for_each(|line| writeln!(f, "{}", printable(line)))
    }
}
