//! The section that answers a question: its words, its table and its pictures.

use super::axis::Axis;
use super::forest::{Forest, Line};
use super::plot::{ACROSS, Bars, COLOURS, Plot, UP};
use crate::error::Spelling;
use crate::io::short;
use crate::numeric::stats::{Scale, range};
use crate::query::{
    Contrast, Driver, Drivers, Effect, Explanation, ImpulseResponse, Interval, Outcome, Status, Value, WhatIf,
};

pub(super) struct Section {
    pub id: &'static str,
    pub heading: String,
    pub headlines: Vec<String>,
    /// With its header first.
    pub table: Vec<Vec<String>>,
    pub figures: Vec<Figure>,
    pub grounds: Vec<String>,
}

pub(super) struct Figure {
    pub id: &'static str,
    pub caption: String,
    pub svg: String,
}

fn figure(id: &'static str, caption: impl Into<String>, picture: Option<impl ToString>) -> Option<Figure> {
    picture.map(|picture| Figure { id, caption: caption.into(), svg: picture.to_string() })
}

pub(super) fn of_effect(effect: &Effect, spelling: Spelling) -> Section {
    let start = effect.curve.first().map_or_else(String::new, |point| point.from.to_string());
    let balance = effect.balance.iter().map(|own| Line {
        name: own.name.clone(),
        before: Some(own.before),
        estimate: Some(own.after),
        ..Line::default()
    });
    let figures = [
        figure("curve", format!("The change from {start} to each value, with its 95% interval."), dose_curve(effect)),
        figure("subgroups", "The effect in each subgroup, with its 95% interval.", subgroups(effect)),
        figure(
            "overlap",
            "Overlap: the rows of each arm, by their propensity score for the second. Both should occur wherever one does.",
            overlap(effect),
        ),
        figure(
            "balance",
            "Balance: how far the arms differ as they stand (diamonds), and once they are weighted (dots). The dots should lie near 0.",
            Forest::new("difference, in standard deviations", balance),
        ),
    ];
    Section {
        id: "effect",
        heading: format!("The effect of {} on {}", effect.cause, effect.outcome),
        headlines: effect.findings(),
        table: Vec::new(),
        figures: figures.into_iter().flatten().collect(),
        grounds: effect.grounds(spelling),
    }
}

fn change_in(contrast: &Contrast, outcome: &str) -> String {
    format!("change in {}", contrast.label.as_deref().unwrap_or(outcome))
}

fn dose_curve(effect: &Effect) -> Option<Plot> {
    let first = effect.curve.first()?;
    let of_one_label = effect.curve.iter().filter(|point| point.label == first.label);
    let points: Vec<_> = of_one_label
        .filter_map(|point| if let Value::Number(x) = point.to { Some((x, point)) } else { None })
        .collect();
    let across = range(&points.iter().map(|&(x, _)| x).collect::<Vec<_>>());
    let up = range(&points.iter().flat_map(|(_, point)| [point.low, point.high, 0.0]).collect::<Vec<_>>());
    let title = change_in(first, &effect.outcome);
    let mut plot = Plot::new(Axis::of_numbers(across, ACROSS), Axis::of_numbers(up, UP), [&effect.cause, &title]);
    plot.curve = plot.line(points.iter().map(|&(x, point)| (x, point.estimate)));
    plot.band = plot.line(
        points.iter().map(|&(x, point)| (x, point.low)).chain(points.iter().rev().map(|&(x, point)| (x, point.high))),
    );
    Some(plot.with_zero())
}

/// Those of the first contrast that any subgroup has, and then that of all the rows.
fn subgroups(effect: &Effect) -> Option<Forest> {
    let first = effect.subgroups.iter().find_map(|subgroup| subgroup.contrasts.first())?;
    let line = |name: String, contrasts: &[Contrast], rows: usize| match contrasts
        .iter()
        .find(|own| (&own.to, &own.label) == (&first.to, &first.label))
    {
        Some(own) => Line {
            name,
            estimate: Some(own.estimate),
            interval: Some((own.low, own.high)),
            before: None,
            note: format!("n = {rows}"),
        },
        None => Line { name, note: format!("n = {rows}: no answer"), ..Line::default() },
    };
    let lines = effect
        .subgroups
        .iter()
        .map(|own| line(own.value.to_string().trim_matches('"').to_owned(), &own.contrasts, own.rows));
    let title = format!("{}, for {} against {}", change_in(first, &effect.outcome), first.to, first.from);
    Forest::new(&title, lines.chain([line("all rows".to_owned(), &effect.contrasts, effect.rows)]))
}

fn overlap(effect: &Effect) -> Option<Plot> {
    let most = *effect.propensity_scores.as_flattened().iter().max().filter(|_| !effect.adjusted_for.is_empty())?;
    let first = effect.contrasts.iter().chain(effect.overlap.iter().flat_map(|overlap| &overlap.contrasts)).next();
    let arms = first.map_or_else(
        || ["first arm", "second arm"].map(String::from),
        |first| [&first.from, &first.to].map(Value::to_string),
    );
    let mut plot = Plot::new(
        Axis::of_numbers((0.0, 1.0), ACROSS),
        Axis::of_numbers((0.0, most as f64), UP),
        ["propensity score", "rows"],
    );
    for (arm, text) in super::labels::short_names(&arms, Some(18)).into_iter().enumerate() {
        let bar = |(tenth, counts): (usize, &[usize; 2])| {
            plot.bar(
                [0.05, 0.5].map(|side| (tenth as f64 + side + 0.45 * arm as f64) / 10.0),
                [0.0, counts[arm] as f64],
            )
        };
        let path = effect.propensity_scores.iter().enumerate().map(bar).collect();
        plot.bars.push(Bars { path, raw: String::new(), colour: COLOURS[arm], text });
    }
    Some(plot)
}

pub(super) fn of_response(response: &ImpulseResponse, spelling: Spelling) -> Section {
    let over_time = response.contrasts.first().map(|first| {
        let points: Vec<&Contrast> =
            response.contrasts.iter().filter(|own| (&own.to, &own.label) == (&first.to, &first.label)).collect();
        let up = range(&points.iter().flat_map(|point| [point.low, point.high, 0.0]).collect::<Vec<_>>());
        let last = response.steps.len() - 1;
        let x = if last < COLOURS.len() {
            Axis::of_labels((0..=last).map(|lag| lag.to_string()).collect(), ACROSS)
        } else {
            Axis::of_numbers((0.0, last as f64), ACROSS)
        };
        let mut plot = Plot::new(x, Axis::of_numbers(up, UP), ["steps later", &change_in(first, &response.outcome)]);
        for point in points {
            plot.add_mean(point.lag.unwrap_or(0) as f64, point.estimate);
            plot.add_interval(point.lag.unwrap_or(0) as f64, point.low, point.high);
        }
        plot.with_zero()
    });
    Section {
        id: "response",
        heading: format!("The response of {} to {}", response.outcome, response.cause),
        headlines: vec![response.headline()],
        table: response.table(),
        figures: Vec::from_iter(figure(
            "over-time",
            "The change at each step that has an answer, with its 95% interval.",
            over_time,
        )),
        grounds: response.grounds(spelling),
    }
}

pub(super) fn of_what_if(what_if: &WhatIf, spelling: Spelling) -> Section {
    let line = |Outcome { name, label, before, after, status, deviation, .. }: &Outcome| {
        let scale = Scale { mean: *before, deviation: *deviation };
        let estimate = after.filter(|_| *status != Status::Undecided).map(|after| after.estimate);
        let mark = if *status == Status::NoOverlap { " (extrapolated)" } else { "" };
        Line {
            name: label.as_ref().map_or_else(|| name.clone(), |label| format!("{name}: {label}")),
            estimate: estimate.map(|estimate| scale.standardise(estimate)),
            interval: after.map(|Interval { low, high, .. }| (scale.standardise(low), scale.standardise(high))),
            before: Some(0.0),
            note: estimate.map_or_else(
                || "no answer".to_owned(),
                |estimate| format!("{} → {}{mark}", short(*before), short(estimate)),
            ),
        }
    };
    let forest = Forest::new("change, in standard deviations", what_if.followers().map(line));
    Section {
        id: "what-if",
        heading: "What would follow".to_owned(),
        headlines: vec![what_if.headline()],
        table: what_if.table(),
        figures: Vec::from_iter(figure(
            "before-after",
            "Each mean before (diamonds) and after (dots), with its 95% interval.",
            forest,
        )),
        grounds: what_if.grounds(spelling),
    }
}

pub(super) fn of_drivers(drivers: &Drivers, spelling: Spelling) -> Section {
    let line = |Driver { name, from, to, label, effect, .. }: &Driver| Line {
        name: label.as_ref().map_or_else(|| name.clone(), |label| format!("{name}: {label}")),
        estimate: effect.map(|effect| effect.estimate),
        interval: effect.map(|effect| (effect.low, effect.high)),
        before: None,
        note: if effect.is_some() { format!("{from} → {to}") } else { "no answer".to_owned() },
    };
    let forest = Forest::new(&format!("change in {}", drivers.outcome), drivers.drivers.iter().map(line));
    Section {
        id: "drivers",
        heading: format!("What moves {}", drivers.outcome),
        headlines: vec![drivers.headline()],
        table: drivers.table(),
        figures: Vec::from_iter(figure("by-size", "Each total effect, with its 95% interval.", forest)),
        grounds: drivers.grounds(spelling),
    }
}

pub(super) fn of_explanation(explanation: &Explanation) -> Section {
    let mut ranked: Vec<_> = explanation.mechanisms.iter().collect();
    ranked.sort_by(|a, b| b.surprise.total_cmp(&a.surprise));
    let lines = ranked.into_iter().map(|own| Line {
        name: own.name.clone(),
        estimate: Some(own.surprise),
        note: format!("first in {}{}", own.first_in, if own.changed { "; changed" } else { "" }),
        ..Line::default()
    });
    let caption =
        "How far each variable's own mechanism was surprised, and the unusual rows in which it is the first cause.";
    Section {
        id: "explanation",
        heading: "What made the rows unusual".to_owned(),
        headlines: vec![explanation.headline()],
        table: explanation.table(),
        figures: Vec::from_iter(figure("causes", caption, Forest::new("mean surprise; about 1 is ordinary", lines))),
        grounds: explanation.notes(),
    }
}
