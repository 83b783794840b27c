//! A check, as plain text.

use super::summary::{Table, short, without_empty_columns};
use super::wording::{Worded, Wording};
use crate::error::{Setting, Spelling};
use crate::query::{Check, Fault, Objection};

impl Objection {
    /// The change that would meet it, as an instruction: `turn a → b round`.
    pub fn remedy(&self) -> String {
        let Self { from, to, .. } = self;
        match (self.fault, self.decided) {
            (Fault::Missing, true) => format!("add {from} → {to}"),
            (Fault::Missing, false) => format!("add an edge between {from} and {to}"),
            (Fault::Unsupported, _) => format!("remove the edge between {from} and {to}"),
            (Fault::Reversed, _) => format!("turn {from} → {to} round"),
        }
    }
}

impl Check {
    /// How many objections there are, and what to do first.
    pub fn headline(&self) -> String {
        match &self.objections[..] {
            [] => "The table has nothing to say against this graph. Other graphs may fit it as well.".to_owned(),
            [only] => format!("The table has 1 objection to this graph. To meet it, {}.", only.remedy()),
            all @ [first, ..] => {
                format!("The table has {} objections to this graph. First, {}.", all.len(), first.remedy())
            }
        }
    }

    fn table(&self) -> Table {
        let mut rows =
            vec![["rank", "objection", "what to do", "fall in deviance", "decided by"].map(String::from).to_vec()];
        for (rank, objection) in (1..).zip(&self.objections) {
            rows.push(vec![
                format!("{rank}"),
                objection.fault.to_string(),
                objection.remedy(),
                short(objection.evidence),
                objection.reason.map(|reason| reason.to_string()).unwrap_or_default(),
            ]);
        }
        without_empty_columns(rows)
    }

    /// How to read the objections, in sentences.
    pub fn grounds(&self, spelling: Spelling) -> Vec<String> {
        let mut sentences = Vec::new();
        if !self.is_clear() {
            sentences
                .push("Each change lowers the graph's penalised deviance. A fall of 6 is odds of 20 to 1.".to_owned());
        }
        if !self.unsupported.is_empty() {
            sentences.push("An unsupported edge may only be weak. Keep it if you know that it exists.".to_owned());
        }
        if !self.unnamed.is_empty() {
            let unnamed = self.unnamed.join(", ");
            let verb = if self.unnamed.len() == 1 { "was" } else { "were" };
            sentences.push(format!("The graph does not name {unnamed}, which {verb} taken to have no edges."));
        }
        if !self.is_clear() {
            sentences.push(format!("For the graph with every change made, use {}.", spelling.of(Setting::Mended)));
        }
        if self.missing.iter().any(|objection| !objection.decided) {
            sentences.push(
                "Where the table does not say which way an added edge points, decide that yourself, and check again."
                    .to_owned(),
            );
        }
        sentences
    }
}

impl Worded for Check {
    fn wording(&self, spelling: Spelling, _whole: bool) -> Wording {
        Wording { headlines: vec![self.headline()], tables: vec![self.table()], grounds: self.grounds(spelling) }
    }
}
