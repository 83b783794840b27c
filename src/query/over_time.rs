//! The response of one series to another, by local projections (Jordà, 2005): the outcome so many steps ahead is one
//! more column, and its effect is found as any other is.

use super::effect::is_contradicted;
use super::inquiry::Inquiry;
use super::{Contrast, Effect, Question, Status};
use crate::data::{AsTable, Column, DataTable, Dataset, Diagnostic, Frame, Kind, Study, group_means, observed};
use crate::discover::Dynamics;
use crate::error::{Error, Result, Setting, check_option, check_value};
use crate::features::Ties;
use crate::graph::{Allowed, Knowledge, MixedGraph};
use crate::model::{CausalModel, Edge, Removed};
use crate::numeric::ridge::plane;
use crate::numeric::simd::add_scaled;
use crate::numeric::stats::{Scale, mean, picked};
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
    /// Whether the knowledge puts the outcome before the cause within a step, so that it cannot respond.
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
    let further =
        [question.by.as_ref(), question.through.first(), question.weights.as_ref(), model.options.event.as_ref()];
    for (setting, name) in [Setting::By, Setting::Through, Setting::Weights, Setting::Event].into_iter().zip(further) {
        check_option(name.is_none(), setting, name.cloned().unwrap_or_default(), "left out with lags")?;
    }
    let frame = Frame::new(unrolling.table.clone())?;
    let is_other = frame.variable(&question.cause)? != frame.variable(&question.outcome)?;
    check_value(is_other, "the outcome", format!("{:?}", question.outcome), "another variable than the cause")?;
    let projection = Projection {
        unrolled: model.prepared.whole.table(),
        edges: &series.edges,
        unrolling,
        dynamics: Dynamics::fit(&unrolling.series, &unrolling.timeline, &unrolling.rows, series.lags),
        options: &model.options,
    };
    let mut asked = Question { each_row: false, ..question.clone() };
    let mut steps = Vec::new();
    for lag in 0..=series.lags {
        steps.push(projection.step(lag, &mut asked)?);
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
    /// Those of a panel.
    dynamics: Option<Dynamics<'a>>,
    options: &'a Options,
}

impl Projection<'_> {
    /// A column of the unrolled table. The present is that of the series, which the search did not see as it is.
    fn cells(&self, column: usize, ahead: usize) -> Vec<f64> {
        let Unrolling { timeline, series, rows, origins, .. } = self.unrolling;
        if origins[column].1 != Some(0) {
            return self.unrolled.column_at(column).to_vec();
        }
        let later =
            |&row: &usize| timeline.shifted(row, ahead as isize).map_or(f64::NAN, |row| series.column_at(column)[row]);
        rows.iter().map(later).collect()
    }

    /// The columns that a row must have: the cause, its neighbours, and the last values of both series. The others are
    /// adjusted for too, with their missing values imputed.
    fn needed(&self, Question { cause, outcome, .. }: &Question) -> Result<Vec<usize>> {
        let names = &self.unrolled.names;
        let ends = [names.require(cause)?, names.require(outcome)?];
        let mut needed = vec![ends[0]];
        needed
            .extend((0..names.len()).filter(|&j| ends.iter().any(|&end| self.unrolling.origins[j] == (end, Some(1)))));
        for edge in self.edges.iter().filter(|edge| &edge.to == cause || (&edge.from == cause && !edge.decided)) {
            needed.extend([names.require(&edge.from)?, names.require(&edge.to)?]);
        }
        Ok(needed)
    }

    /// The past comes before the cause. So does what the user's knowledge says, and the outcome does not unless it says so.
    fn knowledge(&self, question: &Question, later: &str) -> Knowledge {
        let users = &self.options.knowledge;
        let Question { cause, outcome, .. } = question;
        let mut tiers = [Vec::new(), vec![&cause[..]], vec![later]];
        for (name, origin) in self.unrolled.names.iter().zip(&self.unrolling.origins) {
            if origin.1 != Some(0) || users.precedes(name, cause) {
                tiers[0].push(name);
            } else if users.precedes(cause, name) || name == outcome {
                tiers[2].push(name);
            }
        }
        tiers.into_iter().enumerate().fold(Knowledge::new(), |knowledge, (number, names)| knowledge.tier(number, names))
    }

    /// The first step settles the values that `asked` leaves open, so that all steps compare the same.
    fn step(&self, lag: usize, asked: &mut Question) -> Result<Step> {
        let Unrolling { timeline, rows, is_usual, .. } = self.unrolling;
        let names = &self.unrolled.names;
        let outcome = names.require(&asked.outcome)?;
        let mut needed: Vec<Vec<f64>> = self.needed(asked)?.into_iter().map(|column| self.cells(column, 0)).collect();
        needed.push(self.cells(outcome, lag));
        let kept: Vec<usize> =
            (0..rows.len()).filter(|&i| is_usual[i] && needed.iter().all(|cells| !cells[i].is_nan())).collect();
        if kept.len() < Dataset::MIN_ROWS {
            return Err(Error::TooFewSteps {
                found: kept.len(),
                needed: Dataset::MIN_ROWS,
                lags: self.options.lags + lag,
            });
        }
        let later = if lag == 0 { names[outcome].clone() } else { format!("{}(t+{lag})", names[outcome]) };
        let frame = Frame::new(self.table(&kept, names.require(&asked.cause)?, (outcome, lag), &later)?)?;
        let prepared = Prepared {
            whole: frame.clone(),
            frame: frame.clone(),
            study: Study::default(),
            clusters: Some(timeline.blocks(&picked(rows, &kept), self.options.lags)),
            allowed: Allowed::all(frame.width()),
            diagnostics: Vec::new(),
        };
        let links = self.edges.iter().map(|edge| (&edge.from, &edge.to, edge.link()));
        let graph = MixedGraph::with_leaning(frame.table().names(), links, true)?;
        let options = Options {
            knowledge: self.knowledge(asked, &later),
            lags: 0,
            group: None,
            time: None,
            ..self.options.clone()
        };
        let inquiry = Inquiry::new(&prepared, &options, Some(&graph))?;
        let estimand = Question { outcome: later, ..asked.clone() }.estimand(&frame, &inquiry.diagram)?;
        let mut effect = Effect::of(&inquiry, &estimand, inquiry.answer(std::slice::from_ref(&estimand))?.remove(0));
        if lag == 0 && is_contradicted(asked, self.edges, &self.options.knowledge) {
            effect.contradict();
        }
        effect.knowledge = self.options.knowledge.to_string().lines().map(str::to_owned).collect();
        effect.caveats.retain(|caveat| *caveat != super::Caveat::NoPath);
        effect.contrasts.iter_mut().for_each(|contrast| contrast.lag = Some(lag));
        let [from, to] = estimand.values(1);
        asked.from = Some(from);
        asked.to = (estimand.asked == 1).then_some(to);
        Ok(Step { lag, upstream: lag == 0 && self.options.knowledge.precedes(&asked.outcome, &asked.cause), effect })
    }

    /// The unrolled table in the `kept` rows, with the outcome so many steps ahead under the name `later`.
    fn table(&self, kept: &[usize], cause: usize, (outcome, lag): (usize, usize), later: &str) -> Result<DataTable> {
        let Unrolling { timeline, rows, origins, .. } = self.unrolling;
        let in_table = picked(rows, kept);
        let runs = picked(&timeline.runs, &in_table);
        let column = |j: usize, ahead: usize| {
            let mut column = Column {
                levels: self.unrolled.described(j).levels.clone(),
                values: picked(&self.cells(j, ahead), kept),
            };
            if has_many_values(&column) {
                let centre = mean(&observed(&column.values));
                let levels = group_means(&runs, &column.values);
                column
                    .values
                    .iter_mut()
                    .zip(levels)
                    .for_each(|(cell, level)| *cell = if cell.is_nan() { centre } else { *cell - level + centre });
            }
            column
        };
        let mut columns: Vec<Column> = (0..origins.len()).map(|j| column(j, 0)).collect();
        columns.extend((lag > 0).then(|| column(outcome, lag)));
        let ahead = if lag == 0 { outcome } else { origins.len() };

        // The nearest past first, with at least ten rows for each line.
        let is_line = |&j: &usize| origins[j].1 != Some(0) && has_many_values(&columns[j]);
        let mut past: Vec<usize> = (0..origins.len()).filter(is_line).collect();
        past.sort_by_key(|&j| (![cause, outcome].contains(&origins[j].0), origins[j].1));
        past.truncate(kept.len() / 10);
        let lines: Vec<Vec<f64>> =
            past.iter().map(|&j| Scale::of(&columns[j].values).standardise_all(&columns[j].values)).collect();
        [cause, ahead].into_iter().for_each(|j| take_out_lines(&mut columns[j], &lines));

        let covariates: Vec<_> = past.iter().filter_map(|&j| Some((origins[j].0, -(origins[j].1? as isize)))).collect();
        let dynamics =
            self.dynamics.as_ref().filter(|_| has_many_values(&columns[cause]) && has_many_values(&columns[ahead]));
        if let Some(bias) =
            dynamics.and_then(|own| own.bias_of_slope(&in_table, (outcome, lag as isize), cause, &covariates))
        {
            let centre = mean(&columns[cause].values);
            let centred: Vec<f64> = columns[cause].values.iter().map(|value| value - centre).collect();
            add_scaled(&mut columns[ahead].values, -bias, &centred);
        }
        DataTable::from_columns(self.unrolled.names.iter().map(String::as_str).chain([later]).zip(columns))
    }
}

fn has_many_values(column: &Column) -> bool {
    let values = observed(&column.values);
    column.levels.kind == Kind::Number
        && !values.is_empty()
        && !Ties::are_many(&Scale::of(&values).standardise_all(&values))
}

/// Leaves a many-valued column its mean, and what no line in the past explains. A series that wanders then has rows to
/// compare at every level, and a stretch of it can be predicted from the others.
fn take_out_lines(column: &mut Column, lines: &[Vec<f64>]) {
    if has_many_values(column) {
        let scale = Scale::of(&column.values);
        let mut left = scale.standardise_all(&column.values);
        for (line, slope) in lines.iter().zip(plane(lines.to_vec(), left.clone())) {
            add_scaled(&mut left, -slope, line);
        }
        column.values = left.into_iter().map(|left| scale.restore(left)).collect();
    }
}
