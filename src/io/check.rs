//! A check, as plain text.

use std::fmt;

use super::summary::{printable, short, write_columns};
use crate::query::{Check, Objection};

impl Check {
    /// The three lists, each under its heading.
    pub(crate) fn lists(&self) -> [(&'static str, &[Objection]); 3] {
        [
            ("Missing: edges that the table calls for and the graph lacks", &self.missing),
            ("Unsupported: edges that the table does not support", &self.unsupported),
            ("Reversed: edges that the table would decidedly turn round", &self.reversed),
        ]
    }

    /// The note of the variables that the graph does not name.
    pub(crate) fn unnamed_note(&self) -> Option<String> {
        (!self.unnamed.is_empty())
            .then(|| format!("The graph does not name {}, which were taken to have no edges.", self.unnamed.join(", ")))
    }
}

/// The three lists. The diagnostics are left to the caller.
impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_clear() {
            writeln!(f, "The table has nothing to say against this graph. Other graphs may fit it as well.")?;
        }
        for (number, (heading, list)) in self.lists().into_iter().filter(|(_, list)| !list.is_empty()).enumerate() {
            writeln!(f, "{}{heading}", if number > 0 { "\n" } else { "" })?;
            let header = ["from", "to", "evidence", if list[0].reason.is_some() { "reason" } else { "" }]
                .map(String::from)
                .to_vec();
            let row = |edge: &Objection| {
                vec![
                    edge.from.clone(),
                    edge.to.clone(),
                    short(edge.evidence),
                    edge.reason.map_or_else(String::new, |reason| reason.to_string()),
                ]
            };
            write_columns(f, &[header].into_iter().chain(list.iter().map(row)).collect::<Vec<_>>())?;
        }
        self.unnamed_note().map_or(Ok(()), |note| writeln!(f, "\n{}", printable(&note)))
    }
}
