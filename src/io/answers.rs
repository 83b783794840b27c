//! An effect and a check, as plain text.

use std::fmt;

use super::summary::{printable, short, write_columns};
use crate::query::{Caveat, Contrast, Effect};
use crate::query::{Check, Objection};

impl Effect {
    /// What was found: one sentence for each contrast.
    pub fn findings(&self) -> Vec<String> {
        let (cause, outcome) = (&self.cause, &self.outcome);
        if self.caveats.iter().any(|caveat| matches!(caveat, Caveat::Upstream { .. })) {
            return vec![format!("Setting {cause} does not change {outcome}, which is upstream of it in the graph.")];
        }
        let finding = |Contrast { from, to, label, estimate, low, high, .. }: &Contrast| {
            let mean = label.as_ref().map_or_else(
                || format!("the mean of {outcome}"),
                |label| format!("the share of {outcome} that is {label:?}"),
            );
            let interval = format!("95% interval {} to {}", short(*low), short(*high));
            let change = match (*low > 0.0, *high < 0.0) {
                (true, _) => format!("raises {mean} by {} ({interval})", short(*estimate)),
                (_, true) => format!("lowers {mean} by {} (a change with the {interval})", short(-estimate)),
                _ => format!("has no clear effect on {mean}: the estimate is {} ({interval})", short(*estimate)),
            };
            format!("Setting {cause} to {to} in place of {from} {change}.")
        };
        self.contrasts.iter().map(finding).collect()
    }

    /// What the findings rest on, and each caveat, in sentences.
    pub fn grounds(&self) -> Vec<String> {
        let graph =
            if self.graph_given { "the graph that was given" } else { "a graph that was learned from the table" };
        let adjusted = if self.adjusted_for.is_empty() { "nothing".to_owned() } else { self.adjusted_for.join(", ") };
        let mut sentences = vec![format!(
            "This rests on {graph}, on {} rows, and on there being no common cause outside the table. It adjusts for {adjusted}.",
            self.rows
        )];
        sentences.extend(self.caveats.iter().map(|caveat| self.explain(caveat)));
        for Contrast { from, to, range, .. } in &self.contrasts {
            sentences.extend(range.map(|(least, greatest)| {
                let (least, greatest) = (short(least), short(greatest));
                format!("Undecided edges change the answer: over their directions, the estimate for {to} against {from} ranges from {least} to {greatest}.")
            }));
        }
        sentences
    }

    fn explain(&self, caveat: &Caveat) -> String {
        let (cause, outcome) = (&self.cause, &self.outcome);
        let firmness = |firm: bool| {
            if firm {
                "That holds however the undecided edges point"
            } else {
                "That is not firm: it rests on undecided edges"
            }
        };
        match caveat {
            Caveat::Upstream { firm } => {
                format!("{outcome} is not downstream of {cause}, but a cause of it. {}.", firmness(*firm))
            }
            Caveat::NoPath { firm } => format!(
                "{outcome} is not downstream of {cause} in the graph. {}. A graph can miss a weak edge, and the interval shows how large an effect the table leaves room for.",
                firmness(*firm)
            ),
            Caveat::Confounded { pairs } => {
                let edges: Vec<String> = pairs.iter().map(|(a, b)| format!("{a} <-> {b}")).collect();
                format!(
                    "A confounded edge is in the way ({}), so the estimate mixes any effect with that of a hidden cause.",
                    edges.join(", ")
                )
            }
            Caveat::PoorOverlap { from, to } => format!(
                "The values {from} and {to} hardly overlap: few rows that are otherwise alike have both, so the estimate leans on the model."
            ),
            Caveat::RowsLeftOut { count } => {
                format!(
                    "Rows that lack {cause} or {outcome}, or in which an experiment came between them, were not used: {count}."
                )
            }
        }
    }
}

/// The findings, and then their grounds. The diagnostics are left to the caller.
impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = self.findings().into_iter().chain([String::new()]).chain(self.grounds());
        lines.into_iter().try_for_each(|line| writeln!(f, "{}", printable(&line)))
    }
}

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
