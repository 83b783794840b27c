//! What moves an outcome, as plain text.

use super::caveat::{Subject, sentences_of_all};
use super::summary::{Table, short, without_empty_columns};
use super::wording::{Worded, Wording};
use crate::data::listed;
use crate::error::{Setting, Spelling};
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

    /// A row for each driver. Only the `whole` table has each one's own list of the columns whose timing matters.
    fn table(&self, whole: bool) -> Table {
        let header = [
            "cause",
            "from",
            "to",
            "share of",
            "effect",
            "95% interval",
            "range over orders",
            "status",
            "timing in doubt",
        ];
        let span = |(low, high): (f64, f64)| format!("{} to {}", short(low), short(high));
        let mut rows = vec![header.map(String::from).to_vec()];
        for Driver { name, status, from, to, label, effect, range, caveat } in &self.drivers {
            rows.push(vec![
                name.clone(),
                from.to_string(),
                to.to_string(),
                label.clone().unwrap_or_default(),
                effect.map(|effect| short(effect.estimate)).unwrap_or_default(),
                effect.map(|effect| span((effect.low, effect.high))).unwrap_or_default(),
                range.map(span).unwrap_or_default(),
                status.words(),
                caveat.as_ref().filter(|_| whole).map(|own| own.timing().join(", ")).unwrap_or_default(),
            ]);
        }
        without_empty_columns(rows)
    }

    /// Why answers are withheld and what the others rest on, in sentences.
    pub fn grounds(&self, spelling: Spelling) -> Vec<String> {
        let outcome = &self.outcome;
        let caveats =
            self.drivers.iter().filter_map(|own| Some((Subject { cause: &own.name, outcome }, own.caveat.as_ref()?)));
        let mut sentences = sentences_of_all(caveats, spelling);
        if !self.later.is_empty() {
            let later = listed(self.later.iter().cloned(), true);
            sentences.push(format!("These are taken to come after {outcome}, and so not to cause it: {later}."));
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

impl Worded for Drivers {
    fn wording(&self, spelling: Spelling, whole: bool) -> Wording {
        Wording { headlines: vec![self.headline()], tables: vec![self.table(whole)], grounds: self.grounds(spelling) }
    }
}
