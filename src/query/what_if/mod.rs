//! What happens everywhere when some variables are set.

mod doubts;
mod intervention;
mod shift;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

pub use intervention::Intervention;
use shift::{Means, means_of, moved, shifts};

use super::{Interval, Status, Value, refit};
use crate::data::{AsTable, Diagnostic, Frame, RARE, observed};
use crate::error::{Result, check_value};
use crate::graph::{children_of, reach};
use crate::model::CausalModel;
use crate::numeric::parallel;
use crate::numeric::special::student_95;
use crate::numeric::stats::{Scale, range};
use crate::progress::Stage;
use crate::score::Formula;

/// The halves of the rows on which the model is fitted again. The width of an interval then varies by an eighth.
const HALVES: usize = 32;
/// The rows that are drawn for the estimate, and on each half. The error of drawing is part of the interval.
const DRAWS: [usize; 2] = [20_000, 4000];

/// Each variable before and after an [`Intervention`]. It prints as a headline and a table.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct WhatIf {
    /// What was set.
    pub set: Vec<Dial>,
    /// `NoOverlap` if a setting lies outside the data, and otherwise the gravest of the variables'.
    pub status: Status,
    /// Each mean and each label's share, in the table's order.
    pub variables: Vec<Outcome>,
    /// If an answer is undecided, the edges that were turned to find that, the nearest to a set variable first.
    pub undecided_edges: Vec<(String, String)>,
    /// Reasons to doubt the table, or the graph that was learned.
    pub diagnostics: Vec<Diagnostic>,
}

/// A variable that was set.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Dial {
    /// Its name.
    pub name: String,
    /// Its setting.
    pub value: Value,
    /// `NoOverlap` if that lies outside the data, and `TooFew` if hardly any row has it.
    pub status: Status,
    /// Its least and its greatest value in the table.
    pub range: (Value, Value),
}

/// One variable's mean, or the share of one of its labels.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Outcome {
    /// The variable.
    pub name: String,
    /// The label, if it is a share.
    pub label: Option<String>,
    /// In the table.
    pub before: f64,
    /// Once the variables are set. Under `NoOverlap` it is an extrapolation. Under `Undecided` the estimate is that of
    /// the likelier directions, and the interval also holds for the others. Under the other two there is none.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub after: Option<Interval>,
    /// How far that is an answer.
    pub status: Status,
    /// Whether the graph leads to it from a variable that was set, or may.
    pub moved: bool,
}

/// Each variable's mean if some were set in every row. [The manual](crate::manual::what_if) has the method.
///
/// # Errors
///
/// If nothing is set, a name or a label is unknown, or the observer cancels.
pub fn what_if(data: &impl AsTable, model: &CausalModel, intervention: &Intervention) -> Result<WhatIf> {
    let (model, watch) = (model.on(data)?, model.options.observer.watch());
    let cells = intervention.cells(&model.filled)?;
    check_value(cells.iter().any(Option::is_some), "the number of variables that are set", 0, "at least 1")?;
    watch.begin(Stage::Preparing, cells.len())?;
    let model = &refit::with_every_interaction(&model, &drawn_again(&model.formulas, &cells), &watch)?;
    let (frame, whole, parents) = (&model.filled, &model.prepared.whole, model.mechanisms.parent_lists());
    let rivals = doubts::rivals(model, &cells)?;
    watch.begin(Stage::Estimating, HALVES)?;

    // The estimate, its spread over halves of the rows, and the same under other directions.
    let (study, rng) = (&model.prepared.study, || ChaCha8Rng::seed_from_u64(model.options.seed));
    let shift = shifts(&model.mechanisms, frame, study, &cells, DRAWS[0], &mut rng())?;
    let halves = parallel::try_map(1..=HALVES as u64, |number| {
        let mut rng = rng();
        rng.set_stream(number);
        let half = model.prepared.random_half(frame, &mut rng);
        let mechanisms = refit::on(&model.prepared, &half, &needed(&model.formulas, &cells), &watch)?;
        let shift = shifts(&mechanisms, &half, study, &cells, DRAWS[1], &mut rng)?;
        watch.advance(1).map(|()| plus(shift, &half))
    })?;
    let others = parallel::try_map(&rivals, |rival| {
        let mechanisms = refit::on(&model.prepared, frame, &needed(&rival.formulas, &cells), &watch)?;
        shifts(&mechanisms, frame, study, &cells, DRAWS[0], &mut rng())
    })?;

    let (statuses, is_moved, on_all) = (statuses(model, &cells)?, moved(&parents, &cells), plus(shift.clone(), frame));
    let mut variables = Vec::new();
    for v in frame.variables() {
        // Wild rows and subjects' own levels are in the table's mean, though the model was fitted without them.
        let before = means_of(frame, v, &if frame.has_gaps(v) { frame } else { whole }.raw(v));
        let (labels, inflation) = (&frame.levels(v).labels, for_gaps(frame, v));
        for (k, before) in before.into_iter().enumerate() {
            let deviations: Vec<f64> = halves.iter().map(|half| half[v][k] / 2.0 - on_all[v][k] / 2.0).collect();
            let Scale { mean, deviation } = Scale::of(&deviations);
            let reach = (2.0 * mean.hypot(deviation) * inflation * student_95(HALVES as f64)).min(f64::MAX);
            let (mut after, mut status) = (Interval::around(before + shift[v][k], reach), statuses[v]);
            for other in others.iter().map(|other| other[v][k] - shift[v][k]) {
                status = if other.abs() > reach { graver(status, Status::Undecided) } else { status };
                (after.low, after.high) =
                    (after.low.min(after.estimate + other - reach), after.high.max(after.estimate + other + reach));
            }
            if let Some(cell) = cells[v] {
                after = Interval::around(if labels.is_empty() { cell } else { f64::from(cell == k as f64) }, 0.0);
            }
            let bounds = if labels.is_empty() { (f64::MIN, f64::MAX) } else { (0.0, 1.0) };
            let has_number = !matches!(status, Status::NotIdentified | Status::TooFew);
            variables.push(Outcome {
                name: frame.name(v).to_owned(),
                label: labels.get(k).cloned(),
                before,
                after: has_number.then(|| after.mapped(|value| value.clamp(bounds.0, bounds.1))),
                status: if cells[v].is_some() { Status::Estimated } else { status },
                moved: is_moved[v] || status == Status::Undecided,
            });
        }
    }
    let set: Vec<Dial> = frame.variables().into_iter().filter_map(|v| Some(dial(whole, v, cells[v]?))).collect();
    let of_variables = variables.iter().map(|outcome| outcome.status).fold(Status::Estimated, graver);
    let is_undecided = variables.iter().any(|outcome| outcome.status == Status::Undecided);
    let named = |&(a, b): &(usize, usize)| (frame.name(a).to_owned(), frame.name(b).to_owned());
    Ok(WhatIf {
        status: if set.iter().any(|dial| dial.status == Status::NoOverlap) { Status::NoOverlap } else { of_variables },
        undecided_edges: rivals.iter().flat_map(|rival| &rival.turned).filter(|_| is_undecided).map(named).collect(),
        set,
        variables,
        diagnostics: model.diagnostics().to_vec(),
    })
}

/// The variables whose mechanisms are asked: those that move, and are not set.
fn drawn_again(formulas: &[Formula], cells: &[Option<f64>]) -> Vec<bool> {
    let is_moved = moved(&formulas.iter().map(|formula| formula.parents.clone()).collect::<Vec<_>>(), cells);
    (0..formulas.len()).map(|v| is_moved[v] && cells[v].is_none()).collect()
}

/// The formulas, with no parents for the other variables.
fn needed(formulas: &[Formula], cells: &[Option<f64>]) -> Vec<Formula> {
    let is_drawn = drawn_again(formulas, cells);
    (0..formulas.len()).map(|v| if is_drawn[v] { formulas[v].clone() } else { Formula::new(v, Vec::new()) }).collect()
}

/// The frame's means, shifted.
fn plus(mut shifts: Means, frame: &Frame) -> Means {
    for (v, shifts) in shifts.iter_mut().enumerate() {
        let means = means_of(frame, v, &frame.raw(v));
        shifts.iter_mut().zip(means).for_each(|(shift, mean)| *shift = (*shift + mean).clamp(f64::MIN, f64::MAX));
    }
    shifts
}

/// How much wider an interval must be, since the halves took drawn gaps for values. One draw errs as much again.
fn for_gaps(frame: &Frame, v: usize) -> f64 {
    let seen = |u: usize| {
        if frame.has_gaps(u) { frame.rows_with(&[u]).len().max(1) as f64 / frame.height() as f64 } else { 1.0 }
    };
    let typical = (0..frame.width()).map(seen).sum::<f64>() / frame.width() as f64;
    1.0 / seen(v).min(typical)
}

/// The one that leaves less of an answer.
fn graver(a: Status, b: Status) -> Status {
    const RISING: [Status; 5] =
        [Status::Estimated, Status::NoOverlap, Status::Undecided, Status::TooFew, Status::NotIdentified];
    RISING.into_iter().rfind(|&status| status == a || status == b).unwrap_or(a)
}

/// Each variable's status, apart from undecided edges. A doubt passes to all that follow.
fn statuses(model: &CausalModel, cells: &[Option<f64>]) -> Result<Vec<Status>> {
    let (whole, mut parents) = (&model.prepared.whole, model.mechanisms.parent_lists());
    let units = model.prepared.unit_numbers(&model.filled).into_iter().max().map_or(0, |last| last + 1);
    let mut sources: Vec<(usize, Status)> =
        doubts::confounded(model, cells)?.into_iter().map(|v| (v, Status::NotIdentified)).collect();
    for (v, cell) in cells.iter().enumerate() {
        match *cell {
            Some(_) if units < 2 * RARE => sources.push((v, Status::TooFew)),
            Some(cell) => sources.push((v, doubts::status_of_setting(whole, v, cell))),
            None if doubts::lacks_overlap(model, v, cells) => sources.push((v, Status::NoOverlap)),
            None => {}
        }
        parents[v].retain(|_| cell.is_none());
    }
    let (children, mut statuses) = (children_of(&parents), vec![Status::Estimated; cells.len()]);
    for (source, status) in sources {
        let follows = reach(&children, [source]);
        (0..cells.len())
            .filter(|&v| follows[v] && cells[v].is_none())
            .for_each(|v| statuses[v] = graver(statuses[v], status));
    }
    Ok(statuses)
}

fn dial(frame: &Frame, v: usize, cell: f64) -> Dial {
    let (value, (low, high)) =
        (|cell: f64| Value::of_cell(cell, frame.levels(v)), range(&observed(&frame.recorded(v))));
    let status = doubts::status_of_setting(frame, v, cell);
    Dial { name: frame.name(v).to_owned(), value: value(cell), status, range: (value(low), value(high)) }
}
