//! The section that answers a question: its words, its table and its pictures.

use super::forest::{Forest, Line};
use super::request::Answer;
use super::{direct, effect_plots};
use crate::error::Spelling;
use crate::io::short;
use crate::model::{Change, Discovery};
use crate::numeric::stats::Scale;
use crate::query::{Check, Driver, Drivers, Effect, Explanation, ImpulseResponse, Outcome, Status, WhatIf};

/// The rows of a table that are shown at once. The rest are folded away.
const ROWS_AT_ONCE: usize = 30;

type Row = Vec<String>;

#[derive(Default)]
pub(super) struct Section {
    pub id: &'static str,
    pub question: String,
    pub headlines: Vec<String>,
    /// Where the graph below seems to say otherwise, and why it does not.
    pub notes: Vec<String>,
    pub figures: Vec<Figure>,
    /// With its header first.
    pub table: Vec<Row>,
    /// Those that stand below the table.
    pub later_figures: Vec<Figure>,
    pub grounds: Vec<String>,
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
        let section = match answer {
            Answer::Effect(effect) => of_effect(effect, spelling),
            Answer::Response(response) => of_response(response, spelling),
            Answer::WhatIf(what_if) => of_what_if(what_if, spelling),
            Answer::Drivers(drivers) => of_drivers(drivers, spelling),
            Answer::Explanation(explanation) => of_explanation(explanation),
            Answer::Check(check) => of_check(check, spelling),
        };
        Self { notes: direct::opposed(answer, found), ..section }
    }

    /// The table's first rows, and the rest.
    pub fn rows(&self) -> (&[Row], &[Row]) {
        let body = self.table.get(1..).unwrap_or_default();
        body.split_at(body.len().min(ROWS_AT_ONCE))
    }
}

fn of_effect(effect: &Effect, spelling: Spelling) -> Section {
    let Effect { cause, outcome, .. } = effect;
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
            effect_plots::overlap(effect),
        ),
        figure(
            "balance",
            "Balance: how far the arms differ as they stand (diamonds), and once they are weighted (dots). The dots should lie between −0.1 and 0.1.",
            effect_plots::balance(effect),
        ),
    ];
    let by = effect.by.as_ref().map(|by| format!(", and does it differ by {by}")).unwrap_or_default();
    Section {
        id: "effect",
        question: format!("What is the effect of {cause} on {outcome}{by}?"),
        headlines: effect.findings(),
        figures: figures.into_iter().flatten().collect(),
        grounds: effect.grounds(spelling),
        ..Section::default()
    }
}

fn of_response(response: &ImpulseResponse, spelling: Spelling) -> Section {
    let caption = "The total effect at each step that has an answer, with its 95% interval.";
    Section {
        id: "response",
        question: format!("How does {} respond to {} over time?", response.outcome, response.cause),
        headlines: vec![response.headline()],
        table: response.table(),
        figures: Vec::from_iter(figure("over-time", caption, effect_plots::over_time(response))),
        grounds: response.grounds(spelling),
        ..Section::default()
    }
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

fn of_what_if(what_if: &WhatIf, spelling: Spelling) -> Section {
    let settings: Vec<String> = what_if.set.iter().map(ToString::to_string).collect();
    let forest = Forest::new("change, in standard deviations", what_if.followers().map(change_line));
    let caption = "The total effect on each mean, through all paths, with its 95% interval.";
    Section {
        id: "what-if",
        question: format!("What happens with {}?", settings.join(" and ")),
        headlines: vec![what_if.headline()],
        table: what_if.table(),
        figures: Vec::from_iter(figure("before-after", caption, forest)),
        grounds: what_if.grounds(spelling),
        ..Section::default()
    }
}

fn driver_line(Driver { name, from, to, label, effect, range, .. }: &Driver) -> Line {
    let note = match (effect, range) {
        (Some(_), _) => format!("{from} → {to}"),
        (None, Some((low, high))) => format!("undecided: {} to {}", short(*low), short(*high)),
        (None, None) => "no answer".to_owned(),
    };
    Line::of_interval(with_category(name, label.as_ref()), *effect, note)
}

fn of_drivers(drivers: &Drivers, spelling: Spelling) -> Section {
    let forest = Forest::new(&format!("change in {}", drivers.outcome), drivers.drivers.iter().map(driver_line));
    let caption = "The total effect of each cause's move, through all paths, with its 95% interval.";
    Section {
        id: "drivers",
        question: format!("What moves {}?", drivers.outcome),
        headlines: vec![drivers.headline()],
        table: drivers.table(),
        figures: Vec::from_iter(figure("by-size", caption, forest)),
        grounds: drivers.grounds(spelling),
        ..Section::default()
    }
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
fn shares(explanation: &Explanation) -> Option<Forest> {
    let mut shares: Vec<_> = explanation.mechanisms.iter().filter_map(|own| Some((own, 100.0 * own.share?))).collect();
    shares.retain(|&(_, percent)| percent != 0.0);
    shares.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    let lines = shares.into_iter().map(|(own, percent)| {
        let mark = if own.candidate { ", a candidate" } else { "" };
        // Adding 0 takes the sign from a share that rounds to nothing.
        Line::of_bar(&own.name, percent, format!("{}%{mark}", percent.round() + 0.0))
    });
    Forest::new(&format!("% of the change in {}", explanation.mean_change.as_ref()?.name), lines)
}

fn of_explanation(explanation: &Explanation) -> Section {
    let surprises = Forest::new("mean surprise; about 1 is ordinary", explanation.mechanisms.iter().map(surprise_line));
    let of_surprises =
        "How surprising each variable's values are, given its causes. The likeliest root cause is first.";
    let of_shares = "Each cause's share of the change in the mean. One that works against the change is negative, \
                     and a variable that is not shown has none.";
    Section {
        id: "explanation",
        question: match &explanation.mean_change {
            Some(change) => format!("What moved the mean of {}?", change.name),
            None => "What made the rows unusual?".to_owned(),
        },
        headlines: vec![explanation.headline()],
        figures: Vec::from_iter(figure("shares", of_shares, shares(explanation))),
        table: explanation.table(true),
        later_figures: Vec::from_iter(figure("causes", of_surprises, surprises)),
        grounds: explanation.notes(true),
        ..Section::default()
    }
}

fn of_check(check: &Check, spelling: Spelling) -> Section {
    Section {
        id: "check",
        question: "Does your graph fit the table?".to_owned(),
        headlines: vec![check.headline()],
        table: check.table(),
        grounds: check.grounds(spelling),
        ..Section::default()
    }
}
