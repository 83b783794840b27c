//! Total effects whose direct edge has the other sign, which a reader would take for a contradiction.

use super::request::Answer;
use crate::io::interval_of;
use crate::model::{Discovery, Sign};
use crate::query::{Contrast, Interval, Outcome, Value, WhatIf};

/// An answer's change in an outcome, or in the share of one of its categories.
struct Total<'a> {
    cause: &'a str,
    /// Whether the cause was moved up.
    is_raised: bool,
    outcome: &'a str,
    label: Option<&'a String>,
    change: Interval,
}

/// A sentence for each such effect in an answer.
pub(super) fn opposed(answer: Answer, found: &Discovery) -> Vec<String> {
    let is_raised = |cause: &str, from: &Value, to: &Value| height(found, cause, to) > height(found, cause, from);
    let mut totals = Vec::new();
    match answer {
        Answer::Effect(effect) => {
            let (cause, outcome) = (&effect.cause, &effect.outcome);
            for contrast @ Contrast { from, to, label, .. } in &effect.contrasts {
                let (is_raised, label) = (is_raised(cause, from, to), label.as_ref());
                totals.push(Total { cause, is_raised, outcome, label, change: interval_of(contrast) });
            }
        }
        Answer::Drivers(drivers) => {
            for driver in &drivers.drivers {
                let (cause, outcome, label) = (&driver.name[..], &drivers.outcome[..], driver.label.as_ref());
                let is_raised = is_raised(cause, &driver.from, &driver.to);
                totals.extend(driver.effect.map(|change| Total { cause, is_raised, outcome, label, change }));
            }
        }
        Answer::WhatIf(what_if) => totals = of_what_if(what_if).unwrap_or_default(),
        _ => {}
    }
    let mut sentences = Vec::new();
    for total in totals {
        sentences.extend(total.against_its_edge(found).filter(|sentence| !sentences.contains(sentence)));
    }
    sentences
}

/// With several settings, no change is the effect of one cause.
fn of_what_if(what_if: &WhatIf) -> Option<Vec<Total<'_>>> {
    let [setting] = &what_if.set[..] else { return None };
    // Of a variable's categories, the last is the one that its signs speak of.
    let set = what_if.variables.iter().rfind(|own| own.name == setting.name)?;
    let (cause, is_raised) = (&setting.name[..], set.after?.estimate > set.before);
    let mut totals = Vec::new();
    for Outcome { name: outcome, label, change, .. } in what_if.followers() {
        totals.extend(change.map(|change| Total { cause, is_raised, outcome, label: label.as_ref(), change }));
    }
    Some(totals)
}

/// A number, or a category's place among those of its column.
fn height(found: &Discovery, name: &str, value: &Value) -> Option<f64> {
    match value {
        Value::Number(number) => Some(*number),
        Value::Label(label) => {
            let column = found.table()?.columns.iter().find(|column| column.name == name)?;
            column.labels.iter().position(|own| own == label).map(|place| place as f64)
        }
    }
}

impl Total<'_> {
    fn against_its_edge(&self, found: &Discovery) -> Option<String> {
        let Self { cause, outcome, change, .. } = *self;
        let edge = found.edge(cause, outcome).or(found.edge(outcome, cause)).filter(|_| !change.contains(0.0))?;
        let is_of_first = found.two_labels(outcome).is_some_and(|two| Some(&two[0]) == self.label);
        let is_positive = (change.estimate > 0.0) == (self.is_raised != is_of_first);
        let [total, direct] = match (is_positive, edge.sign) {
            (true, Sign::Negative) => ["positive", "negative"],
            (false, Sign::Positive) => ["negative", "positive"],
            _ => return None,
        };
        Some(format!(
            "The total effect of {cause} on {outcome}, through all paths, is {total}: that is the answer. \
             Their edge in the graph below is {direct}, since it is only the direct effect, with the other causes held fixed."
        ))
    }
}
