//! The section that answers a question: its words, its table and its pictures.

use super::forest::{Forest, Line};
use super::request::Answer;
use super::{direct, effect_plots};
use crate::error::Spelling;
use crate::io::{Wording, short};
use crate::model::{Change, Discovery};
use crate::numeric::stats::Scale;
use crate::query::{Driver, Drivers, Effect, Explanation, ImpulseResponse, Outcome, Status, WhatIf};

/// The rows of a table that are shown at once. The rest are folded away.
const ROWS_AT_ONCE: usize = 30;

type Row = Vec<String>;

pub(super) struct Section {
    pub id: &'static str,
    pub question: String,
    pub wording: Wording,
    /// Where the graph below seems to say otherwise, and why it does not.
    pub notes: Vec<String>,
    pub figures: Vec<Figure>,
    /// Those that stand below the tables.
    pub later_figures: Vec<Figure>,
}

pub(super) struct Figure {
    pub id: &'static str,
    pub caption: String,
    pub picture: String,
}

fn figure(id: &'static str, caption: &str, picture: Option<impl ToString>) -> Option<Figure> {
    picture.map(|picture| Figure { id, caption: caption.to_owned(), picture: picture.to_string() })
}

impl Section {
    pub fn new(answer: Answer, found: &Discovery, spelling: Spelling) -> Self {
        let (id, question, figures) = match answer {
            Answer::Effect(effect @ Effect { cause, outcome, by, .. }) => {
                let by = by.as_ref().map(|by| format!(", and does it differ by {by}")).unwrap_or_default();
                ("effect", format!("What is the effect of {cause} on {outcome}{by}?"), of_effect(effect))
            }
            Answer::Response(response @ ImpulseResponse { cause, outcome, .. }) => {
                ("response", format!("How does {outcome} respond to {cause} over time?"), of_response(response))
            }
            Answer::WhatIf(what_if) => {
                let settings: Vec<String> = what_if.set.iter().map(ToString::to_string).collect();
                ("what-if", format!("What happens with {}?", settings.join(" and ")), of_what_if(what_if))
            }
            Answer::Drivers(drivers) => ("drivers", format!("What moves {}?", drivers.outcome), of_drivers(drivers)),
            Answer::Explanation(explanation) => match &explanation.mean_change {
                Some(change) => {
                    ("explanation", format!("What moved the mean of {}?", change.name), shares(explanation))
                }
                None => ("explanation", "What made the rows unusual?".to_owned(), Vec::new()),
            },
            Answer::Check(_) => ("check", "Does your graph fit the table?".to_owned(), Vec::new()),
        };
        let later_figures =
            if let Answer::Explanation(explanation) = answer { surprises(explanation) } else { Vec::new() };
        let notes = direct::opposed(answer, found);
        Self { id, question, wording: answer.wording(spelling, true), notes, figures, later_figures }
    }

    /// Of each table that has rows, its header, its first rows and the rest.
    pub fn tables(&self) -> Vec<(&Row, &[Row], &[Row])> {
        let mut tables = Vec::new();
        for table in self.wording.tables.iter().filter(|table| table.len() > 1) {
            let (first_rows, other_rows) = table[1..].split_at(ROWS_AT_ONCE.min(table.len() - 1));
            tables.push((&table[0], first_rows, other_rows));
        }
        tables
    }
}

fn of_effect(effect: &Effect) -> Vec<Figure> {
    // Overlap and balance hold under one order of the columns, which an undecided answer does not choose.
    let (cause, is_decided) = (&effect.cause, effect.status != Status::Undecided);
    let start = effect.curve.first().map_or_else(String::new, |point| point.from.to_string());
    let figures = [
        figure("subgroups", "The effect in each subgroup, with its 95% interval.", effect_plots::subgroups(effect)),
        figure(
            "event-study",
            "Event study: the effect in each period, with its 95% interval, measured from the last untreated one (diamond). \
             Those before the switch are placebo effects, and should lie near 0.",
            effect_plots::event_study(effect),
        ),
        figure(
            "survival",
            &format!("Adjusted survival curves, with {cause} set to each value in every row, and their 95% intervals."),
            effect_plots::survival_curves(effect),
        ),
        figure(
            "curve",
            &format!("The total effect of a move from {start} to each value, with its 95% interval."),
            effect_plots::dose_curve(effect),
        ),
        figure(
            "overlap",
            "Overlap: the rows of each arm, by their propensity score for the second. Both should occur wherever one does.",
            effect_plots::overlap(effect).filter(|_| is_decided),
        ),
        figure(
            "balance",
            "Balance: how far the arms differ as they stand (diamonds), and once they are weighted (dots). The dots should lie between −0.1 and 0.1.",
            effect_plots::balance(effect).filter(|_| is_decided),
        ),
    ];
    figures.into_iter().flatten().collect()
}

fn of_response(response: &ImpulseResponse) -> Vec<Figure> {
    let caption = "The total effect at each step that has an answer, with its 95% interval.";
    Vec::from_iter(figure("over-time", caption, effect_plots::over_time(response)))
}

fn with_category(name: &str, label: Option<&String>) -> String {
    label.map_or_else(|| name.to_owned(), |label| format!("{name}: {label}"))
}

/// The change in a mean, in standard deviations. Where it is estimated, the interval is the one that the headline judges.
fn change_line(Outcome { name, label, before, after, change, status, deviation, .. }: &Outcome) -> Line {
    let (interval, mean) = if change.is_some() { (change, 0.0) } else { (after, *before) };
    let scale = Scale { mean, deviation: *deviation };
    let mark = match (status, change) {
        (Status::NoOverlap, _) => ", extrapolated",
        (_, Some(change)) if !change.contains(0.0) => ", a clear change",
        _ => "",
    };
    let after = after.filter(|_| *status != Status::Undecided);
    Line {
        name: with_category(name, label.as_ref()),
        estimate: after.and(*interval).map(|own| scale.standardise(own.estimate)),
        interval: interval.map(|own| (scale.standardise(own.low), scale.standardise(own.high))),
        before: None,
        note: match after {
            Some(after) => format!("{} → {}{mark}", short(*before), short(after.estimate)),
            None => "no answer".to_owned(),
        },
    }
}

fn of_what_if(what_if: &WhatIf) -> Vec<Figure> {
    let forest = Forest::new("change, in standard deviations", what_if.followers().map(change_line));
    let caption = "The total effect on each mean, through all paths, with its 95% interval.";
    Vec::from_iter(figure("before-after", caption, forest))
}

fn driver_line(Driver { name, from, to, label, effect, range, .. }: &Driver) -> Line {
    let note = match (effect, range) {
        (Some(_), _) => format!("{from} → {to}"),
        (None, Some((low, high))) => format!("{from} → {to}, undecided: {} to {}", short(*low), short(*high)),
        (None, None) => format!("{from} → {to}, no answer"),
    };
    Line::of_interval(with_category(name, label.as_ref()), *effect, note)
}

fn of_drivers(drivers: &Drivers) -> Vec<Figure> {
    let forest = Forest::new(&format!("change in {}", drivers.outcome), drivers.drivers.iter().map(driver_line));
    let caption = "The total effect of each cause's move, through all paths, with its 95% interval.";
    Vec::from_iter(figure("by-size", caption, forest))
}

fn surprise_line(Change { name, changed, candidate, first_in, surprise, since, .. }: &Change) -> Line {
    let verdict = match since {
        Some(row @ 2..) if *changed => Some(format!("changed from row {row}")),
        _ if *changed => Some("changed".to_owned()),
        _ => candidate.then(|| "a candidate".to_owned()),
    };
    let rows = (*first_in > 0).then(|| format!("first in {first_in} of the rows"));
    Line::of_bar(name, *surprise, verdict.into_iter().chain(rows).collect::<Vec<_>>().join("; "))
}

/// Each mechanism's share of the change in a mean, the largest first.
fn shares(explanation: &Explanation) -> Vec<Figure> {
    let lines = explanation.ranked_shares().into_iter().filter(|&(_, share)| share != 0.0).map(|(own, share)| {
        let (percent, mark) = (100.0 * share, if own.candidate { ", a candidate" } else { "" });
        // Adding 0 takes the sign from a share that rounds to nothing.
        Line::of_bar(&own.name, percent, format!("{}%{mark}", percent.round() + 0.0))
    });
    let change = explanation.mean_change.as_ref();
    let forest = change.and_then(|change| Forest::new(&format!("% of the change in {}", change.name), lines));
    let caption = "Each cause's share of the change in the mean. One that works against the change is negative, \
                   and a variable that is not shown has none.";
    Vec::from_iter(figure("shares", caption, forest))
}

fn surprises(explanation: &Explanation) -> Vec<Figure> {
    let forest = Forest::new("mean surprise; about 1 is ordinary", explanation.mechanisms.iter().map(surprise_line));
    let caption = "How surprising each variable's values are, given its causes. The likeliest root cause is first.";
    Vec::from_iter(figure("causes", caption, forest))
}
