//! The response of one series to another, by local projections (Jordà, 2005): the outcome so many steps ahead is one
//! more column, and its effect is found as any other is.

use std::collections::BTreeSet;

use super::inquiry::Inquiry;
use super::{Caveat, Contrast, Effect, Question, Status};
use crate::data::{AsTable, Column, DataTable, Dataset, Diagnostic, Frame, Kind, Study};
use crate::error::{Error, Result, Setting, check_option, check_value};
use crate::features::Ties;
use crate::graph::{Allowed, Link, MixedGraph};
use crate::model::{CausalModel, Edge, Removed};
use crate::numeric::ridge::plane;
use crate::numeric::stats::{Scale, picked};
use crate::options::Options;
use crate::prepare::{Prepared, Unrolling};

/// What setting one series at one step does to another, at that step and at each later one. It prints as a table.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct ImpulseResponse {
    /// The series that is set.
    pub cause: String,
    /// The series whose mean moves.
    pub outcome: String,
    /// `Estimated` if any step has an answer, and otherwise that of the last step.
    pub status: Status,
    /// Those of all the steps, each with its `lag`.
    pub contrasts: Vec<Contrast>,
    /// From the same step to the model's lags.
    pub steps: Vec<Step>,
    /// What was taken out of the series first.
    pub removed: Removed,
    /// Reasons to doubt the table, or the graph that was learned.
    pub diagnostics: Vec<Diagnostic>,
}

/// The response at one step.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Step {
    /// How many steps after the cause it is.
    pub lag: usize,
    /// Whether the outcome is among the causes of the cause at this step, so that it cannot respond.
    pub upstream: bool,
    /// The effect there, in the rows that have all that it needs.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub effect: Effect,
}

/// Estimates the response at each step up to the model's lags. A many-valued cause is moved from what its past leads one
/// to expect, as if that were its mean. [The manual](crate::manual::series) has the method.
///
/// # Errors
///
/// If the model is not one of series, the question has subgroups, a mediator or weights, or as [`effect`](super::effect) does.
pub fn impulse_response(data: &impl AsTable, model: &CausalModel, question: &Question) -> Result<ImpulseResponse> {
    let table = data.as_table()?;
    let model = model.with_table(table)?;
    let Some((series, unrolling)) = model.series().zip(model.unrolling.as_deref()) else {
        return Err(Error::InvalidOption {
            option: Setting::Lags,
            value: "0".to_owned(),
            expected: "at least 1 for a response over time",
        });
    };
    let further = [question.by.as_ref(), question.through.first(), question.weights.as_ref()];
    for (setting, name) in [Setting::By, Setting::Through, Setting::Weights].into_iter().zip(further) {
        check_option(name.is_none(), setting, name.cloned().unwrap_or_default(), "left out with lags")?;
    }
    let frame = Frame::new(unrolling.table.clone())?;
    let is_other = frame.variable(&question.cause)? != frame.variable(&question.outcome)?;
    check_value(is_other, "the outcome", format!("{:?}", question.outcome), "another variable than the cause")?;
    let projection = Projection {
        unrolled: model.prepared.whole.table(),
        edges: &series.edges,
        unrolling,
        question,
        lags: series.lags,
    };
    let options = Options { observer: model.options.observer.clone(), seed: model.options.seed, ..Options::default() };
    let (mut asked, mut steps) = (Question { each_row: false, ..question.clone() }, Vec::new());
    for lag in 0..=series.lags {
        steps.push(projection.step(lag, &mut asked, &options)?);
    }
    let is_answer = |step: &&Step| step.effect.status == Status::Estimated && !step.upstream;
    Ok(ImpulseResponse {
        cause: question.cause.clone(),
        outcome: question.outcome.clone(),
        status: steps.iter().find(is_answer).unwrap_or(&steps[series.lags]).effect.status,
        contrasts: steps.iter().flat_map(|step| step.effect.contrasts.clone()).collect(),
        steps,
        removed: series.removed.clone(),
        diagnostics: model.diagnostics().to_vec(),
    })
}

struct Projection<'a> {
    unrolled: &'a DataTable,
    edges: &'a [Edge],
    unrolling: &'a Unrolling,
    question: &'a Question,
    lags: usize,
}

impl Projection<'_> {
    /// The columns that come before the cause, and then those that may. They are its parents, the last values of both
    /// series, and the parents that the outcome will have `lag` steps on, as far as those are past.
    fn covariates(&self, lag: usize) -> Result<[Vec<usize>; 2]> {
        let (Question { cause, outcome, .. }, names, origins) =
            (self.question, &self.unrolled.names, &self.unrolling.origins);
        let at = |series: usize, lag: usize| origins.iter().position(|&origin| origin == (series, Some(lag)));
        let (mut before, mut in_doubt) = (BTreeSet::new(), Vec::new());
        before.extend([names.require(cause)?, names.require(outcome)?].into_iter().filter_map(|series| at(series, 1)));
        for edge in self.edges {
            let (from, to) = (names.require(&edge.from)?, names.require(&edge.to)?);
            if &edge.to == cause && edge.decided {
                before.insert(from);
            } else if !edge.decided
                && [&edge.from, &edge.to].contains(&cause)
                && ![&edge.from, &edge.to].contains(&outcome)
            {
                in_doubt.push(if &edge.to == cause { from } else { to });
            } else if &edge.to == outcome {
                before.extend(match origins[from] {
                    (series, Some(own)) if own > 0 => at(series, if own > lag { own - lag } else { 1 }),
                    (_, Some(_)) => None,
                    (_, None) => Some(from),
                });
            }
        }
        Ok([before.into_iter().collect(), in_doubt])
    }

    /// The first step settles the values that `asked` leaves open, so that all steps compare the same.
    fn step(&self, lag: usize, asked: &mut Question, options: &Options) -> Result<Step> {
        let (Unrolling { timeline, series, rows, .. }, names) = (self.unrolling, &self.unrolled.names);
        let (cause, outcome) = (names.require(&self.question.cause)?, names.require(&self.question.outcome)?);
        let [mut before, in_doubt] = self.covariates(lag)?;
        let upstream = lag == 0 && before.contains(&outcome);
        before.retain(|&column| !upstream || column != outcome);
        let ahead =
            |&row: &usize| timeline.shifted(row, lag as isize).map_or(f64::NAN, |row| series.column_at(outcome)[row]);
        let (ahead, used) = (rows.iter().map(ahead).collect::<Vec<f64>>(), [&before[..], &in_doubt, &[cause]].concat());
        let is_whole =
            |&i: &usize| !ahead[i].is_nan() && used.iter().all(|&column| !self.unrolled.column_at(column)[i].is_nan());
        let whole: Vec<usize> = (0..rows.len()).filter(is_whole).collect();
        if whole.len() < Dataset::MIN_ROWS {
            return Err(Error::TooFewSteps { found: whole.len(), needed: Dataset::MIN_ROWS, lags: self.lags + lag });
        }

        let column = |j: usize, cells: &[f64]| Column {
            levels: self.unrolled.described(j).levels.clone(),
            values: picked(cells, &whole),
        };
        let mut columns: Vec<(String, Column)> =
            used.iter().map(|&j| (names[j].clone(), column(j, self.unrolled.column_at(j)))).collect();
        let later = if lag == 0 { names[outcome].clone() } else { format!("{}(t+{lag})", names[outcome]) };
        columns.push((later.clone(), column(outcome, &ahead)));
        let (past, rest) = columns.split_at_mut(before.len());
        rest[in_doubt.len()..].iter_mut().for_each(|(_, own)| take_out_lines(own, past));

        let (first, second) = if upstream { (&later, &names[cause]) } else { (&names[cause], &later) };
        let mut edges = vec![(first, second, Link::Directed)];
        for (j, link) in
            before.iter().map(|&j| (j, Link::Directed)).chain(in_doubt.iter().map(|&j| (j, Link::Undecided)))
        {
            edges.extend([(&names[j], &names[cause], link), (&names[j], &later, Link::Directed)]);
        }
        let frame = Frame::new(DataTable::from_columns(columns)?)?;
        edges.retain(|(from, _, _)| frame.names().index_of(from).is_some());
        let question = Question { outcome: later.clone(), ..asked.clone() };
        let graph = MixedGraph::new(frame.names().iter(), edges)?;
        let blocks = timeline.blocks(&whole.iter().map(|&i| rows[i]).collect::<Vec<_>>(), self.lags);
        let prepared = Prepared {
            whole: frame.clone(),
            frame: frame.clone(),
            study: Study::default(),
            clusters: Some(blocks),
            allowed: Allowed::all(frame.width()),
            diagnostics: Vec::new(),
        };
        let inquiry = Inquiry::new(&prepared, options, Some(&graph))?;
        let estimand = question.estimand(&frame, &inquiry.diagram)?;
        let [from, to] = estimand.values(1);
        asked.from = Some(from);
        asked.to = (estimand.asked == 1).then_some(to);
        let mut effect = Effect::of(&inquiry, &estimand, inquiry.answer(std::slice::from_ref(&estimand))?.remove(0));
        effect.graph_given = false;
        effect.caveats.retain(|caveat| *caveat != Caveat::Upstream);
        effect.contrasts.iter_mut().for_each(|contrast| contrast.lag = Some(lag));
        Ok(Step { lag, upstream, effect })
    }
}

/// Leaves a many-valued column its mean, and what no line in the past explains. A series that wanders then has rows to
/// compare at every level, and a stretch of it can be predicted from the others.
fn take_out_lines(column: &mut Column, past: &[(String, Column)]) {
    let (scale, standard) =
        (Scale::of(&column.values), |own: &Column| Scale::of(&own.values).standardise_all(&own.values));
    if column.levels.kind != Kind::Number || Ties::are_many(&standard(column)) {
        return;
    }
    let lines: Vec<Vec<f64>> =
        past.iter().filter(|(_, own)| own.levels.kind == Kind::Number).map(|(_, own)| standard(own)).collect();
    let mut left = standard(column);
    for (line, slope) in lines.iter().zip(plane(lines.clone(), left.clone())) {
        crate::numeric::simd::add_scaled(&mut left, -slope, line);
    }
    column.values = left.into_iter().map(|left| scale.restore(left)).collect();
}
