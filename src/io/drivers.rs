//! What moves an outcome, as plain text.

use std::fmt;

use super::caveat::Subject;
use super::summary::{answer_text, short, without_empty_columns};
use crate::data::listed;
use crate::error::{Setting, Spell, Spelling};
use crate::query::{Driver, Drivers, Status};

impl Drivers {
    /// The largest clear effect, and the causes that have no answer.
    pub fn headline(&self) -> String {
        let outcome = &self.outcome;
        let estimated = || self.drivers.iter().filter_map(|driver| Some((driver, driver.effect?)));
        let mut headline = match estimated().find(|(_, effect)| !effect.contains(0.0)) {
            Some((Driver { name, from, to, label, .. }, effect)) => format!(
                "The largest clear effect on {outcome} is that of {name}: setting it to {to} in place of {from} changes {} by {effect}.",
                label.as_ref().map_or_else(|| "the mean".to_owned(), |label| format!("the share of {label:?}"))
            ),
            None if self.drivers.is_empty() => format!("No variable of the table comes before {outcome}."),
            None => format!("No variable that could be estimated shows a clear effect on {outcome}."),
        };
        let mut withheld: Vec<String> =
            self.drivers.iter().filter(|own| own.effect.is_none()).map(|own| own.name.clone()).collect();
        withheld.dedup();
        if !withheld.is_empty() {
            headline += &format!(
                " There is no estimate for {}, whose effect on {outcome} may be larger.",
                listed(withheld.into_iter(), false)
            );
        }
        headline
    }

    /// A row for each driver, under a header.
    pub(crate) fn table(&self) -> Vec<Vec<String>> {
        let header = ["cause", "from", "to", "share of", "effect", "95% interval", "range over orders", "status"];
        let span = |(low, high): (f64, f64)| format!("{} to {}", short(low), short(high));
        let mut rows = vec![header.map(String::from).to_vec()];
        for Driver { name, status, from, to, label, effect, range, .. } in &self.drivers {
            rows.push(vec![
                name.clone(),
                from.to_string(),
                to.to_string(),
                label.clone().unwrap_or_default(),
                effect.map(|effect| short(effect.estimate)).unwrap_or_default(),
                effect.map(|effect| span((effect.low, effect.high))).unwrap_or_default(),
                range.map(span).unwrap_or_default(),
                status.words(),
            ]);
        }
        without_empty_columns(rows)
    }

    /// Why answers are withheld and what the others rest on, in sentences.
    pub fn grounds(&self, spelling: Spelling) -> Vec<String> {
        let outcome = &self.outcome;
        let mut sentences = Vec::new();
        for Driver { name, caveat, .. } in &self.drivers {
            let sentence = caveat.as_ref().and_then(|own| own.sentence(Subject { cause: name, outcome }, spelling));
            sentences.extend(sentence.filter(|sentence| !sentences.contains(sentence)));
        }
        if !self.later.is_empty() {
            let later = listed(self.later.iter().cloned(), true);
            sentences.push(format!("These come after {outcome}, and so cannot cause it: {later}."));
        }
        if !self.drivers.is_empty() {
            sentences.push(format!(
                "Each effect on {outcome} is a total effect: one may pass through another cause, so they do not add up. They assume that the causal order is right, and that there is no hidden confounder."
            ));
        }
        if self.drivers.iter().any(|driver| driver.status == Status::Undecided) {
            let [first, last] = [Setting::First, Setting::Last].map(|setting| spelling.of(setting));
            sentences.push(format!(
                "To settle the undecided effects on {outcome}, say which columns came first with {first}, {last} or tiers of knowledge."
            ));
        }
        sentences
    }
}

/// The headline, the table and the grounds. The diagnostics are left to the caller.
impl Spell for Drivers {
    fn spelled(&self, spelling: Spelling) -> String {
        answer_text(&self.headline(), &self.table(), &self.grounds(spelling))
    }
}

impl fmt::Display for Drivers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(Spelling::default()))
    }
}
