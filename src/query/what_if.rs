//! What happens everywhere when some variables are set, shifted or scaled.

use std::mem::discriminant;

use super::estimand::{Estimand, Key, Measure, Observed, Population, Regime, copies_of};
use super::identify::Diagram;
use super::inquiry::{Answer, Inquiry};
use super::{Action, Caveat, Interval, Intervention, Status, Value};
use crate::data::{AsTable, DataTable, Diagnostic, observed};
use crate::discover::Discover;
use crate::error::{Result, Setting, check_option, check_value};
use crate::model::CausalModel;
use crate::numeric::ridge::plane;
use crate::numeric::stats::Scale;

/// Each variable before and after an [`Intervention`]. It prints as a headline and a table.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct WhatIf {
    /// What was done.
    pub set: Vec<Assignment>,
    /// `NoOverlap` if a setting lies outside the data, and otherwise the gravest of the variables'.
    pub status: Status,
    /// Each mean and each category's share, in the table's order.
    pub variables: Vec<Outcome>,
    /// How to read the answers.
    pub caveats: Vec<Caveat>,
    /// Reasons to doubt the table, or the graph that was learned.
    pub diagnostics: Vec<Diagnostic>,
}

/// A variable that was set, shifted or scaled.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Assignment {
    /// Its name.
    pub name: String,
    /// What was done to it. In JSON that is one of `value`, `shift` and `scale`.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub action: Action,
    /// `NoOverlap` if it was set to a value outside the data.
    pub status: Status,
    /// Its least and its greatest value in the table.
    pub range: (Value, Value),
}

/// One variable's mean, or the share of one of its categories.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Outcome {
    /// The variable.
    pub name: String,
    /// The category, if it is a share.
    pub label: Option<String>,
    /// In the table.
    pub before: f64,
    /// After the intervention. Under `Undecided` the estimate is that of the likeliest order in which the variable comes
    /// later, and the interval spans the other orders. Under `NoOverlap` it is simulated from the mechanisms. No row
    /// checks that, so its interval runs from no change to twice the change.
    #[cfg_attr(feature = "serde", serde(flatten, serialize_with = "super::status::or_nulls"))]
    pub after: Option<Interval>,
    /// The difference of the two, if it is estimated.
    pub change: Option<Interval>,
    /// How far that is an answer.
    pub status: Status,
    /// Whether it may move: its status is not `Unaffected`.
    pub moved: bool,
    /// Why there is no answer.
    pub reason: Option<Caveat>,
    /// The variables that were adjusted for.
    pub adjusted_for: Vec<String>,
    /// Its standard deviation in the table, or that of a category's indicator.
    pub deviation: f64,
}

/// Each variable's mean under an intervention on every row. [The manual](crate::manual::what_if) has the method.
///
/// # Errors
///
/// If nothing is set, a name or a category is unknown, or the observer cancels.
pub fn what_if(data: &impl AsTable, model: &CausalModel, intervention: &Intervention) -> Result<WhatIf> {
    let options = &model.options;
    let prepared = Discover::new().options(options.clone()).prepare(data.as_table()?, &options.observer.watch())?;
    let expected = "left out of a what-if: ask for the effect on the duration";
    check_option(options.event.is_none(), Setting::Event, options.event.clone().unwrap_or_default(), expected)?;
    let frame = &prepared.whole;
    let table = frame.table();
    let actions = intervention.by_variable(frame)?;
    let regime: Regime =
        frame.variables().into_iter().filter_map(|v| Some((frame.table_column(v), actions[v]?))).collect();
    check_value(!regime.is_empty(), "the number of variables that are set", 0, "at least 1")?;

    let inquiry = Inquiry::new(&prepared, options, Some(model.graph()))?;
    let copies = recodings(table, &regime, &inquiry.diagram);
    let estimand = |v: usize| Estimand { copies: copies.clone(), ..estimand(table, frame.table_column(v), &regime) };
    let estimands: Vec<Estimand> = frame.variables().into_iter().map(estimand).collect();
    let mut variables = Vec::new();
    let mut caveats = Vec::new();
    for (estimand, answer) in estimands.iter().zip(inquiry.answer(&estimands)?) {
        let action = regime.iter().find(|setting| setting.0 == estimand.outcome).map(|setting| setting.1);
        variables.extend(outcomes(estimand, &answer, action));
        for note in answer.notes {
            let is_of_outcome = matches!(
                note,
                Caveat::Upstream | Caveat::NoPath | Caveat::Instruments { .. } | Caveat::MissingOutcomes { .. }
            );
            let is_new = caveats.iter().all(|other| discriminant(other) != discriminant(&note));
            caveats.extend((is_new && !is_of_outcome).then_some(note));
        }
    }
    if variables.iter().any(|outcome| outcome.status == Status::NoOverlap) {
        extrapolate(&mut variables, table, &regime, &model.replay(table, intervention)?);
    }
    let set: Vec<Assignment> = regime.iter().map(|&(column, action)| assignment(table, column, action)).collect();
    let gravest = variables.iter().map(|outcome| outcome.status).filter(|&status| status != Status::Unaffected).max();
    let is_outside = set.iter().any(|own| own.status == Status::NoOverlap);
    let status = if is_outside { Status::NoOverlap } else { gravest.unwrap_or(Status::Estimated) };
    Ok(WhatIf { set, status, variables, caveats, diagnostics: inquiry.diagnostics(Some(model)) })
}

/// The columns that only recode one that is set.
fn recodings(table: &DataTable, regime: &Regime, diagram: &Diagram) -> Vec<usize> {
    let mut copies = Vec::new();
    for &(cause, _) in regime {
        copies.extend(copies_of(table, cause).into_iter().filter(|&copy| !diagram.is_put_before(copy, cause)));
    }
    copies.retain(|copy| regime.iter().all(|setting| setting.0 != *copy));
    copies
}

/// A column's mean, or the share of each category, against the natural course. For a column that is shifted or scaled,
/// it is that of the value which the rest of the regime gives it.
fn estimand<'a>(table: &'a DataTable, column: usize, regime: &Regime) -> Estimand<'a> {
    let is_set = regime.iter().any(|setting| setting.0 == column && matches!(setting.1, Action::Set(_)));
    let others = regime.iter().copied().filter(|setting| setting.0 != column && !is_set).collect();
    let mut estimand = Estimand::new(table, column, vec![Vec::new(), others]);
    let count = table.described(column).levels.labels.len();
    if count > 0 {
        // The first of two categories is what the second leaves.
        estimand.measures = (usize::from(count == 2)..count).map(|k| Measure::share(table, column, k as f64)).collect();
    }
    estimand
}

/// `action` is what is done to the estimand's own column.
fn outcomes(estimand: &Estimand, answer: &Answer, action: Option<Action<f64>>) -> Vec<Outcome> {
    let table = estimand.table;
    let is_unaffected = answer.notes.contains(&Caveat::Upstream);
    let mut outcomes = Vec::new();
    for (k, measure) in estimand.measures.iter().enumerate() {
        let key = Key { measure: k, regime: 1, population: Population::Asked };
        let comparison = answer.findings[&key].comparison.as_ref().ok();
        let in_table = mean_in(table, estimand.outcome, measure.label.as_ref());
        let before = comparison.map_or(in_table.mean, |own| own.means[0].0.estimate);
        let reason = answer.comparison(key).err().filter(|_| !is_unaffected).cloned();
        let mut outcome = Outcome {
            name: table.names[estimand.outcome].clone(),
            label: measure.label.clone(),
            before,
            after: comparison.map(|own| own.means[1].0).or(is_unaffected.then(|| Interval::around(before, 0.0))),
            change: comparison.filter(|_| reason.is_none() && action.is_none()).map(|own| own.difference),
            status: reason.as_ref().map_or(Status::Estimated, Caveat::status),
            moved: !is_unaffected || action.is_some(),
            reason,
            adjusted_for: answer.plan().map_or_else(Vec::new, |plan| estimand.names(plan.covariates())),
            deviation: in_table.deviation,
        };
        match action {
            Some(Action::Set(cell)) if measure.label.is_some() => {
                outcome.after = Some(Interval::around(f64::from(measure.event == Some(cell)), 0.0))
            }
            Some(action) => outcome.after = outcome.after.map(|after| after.mapped(|mean| action.apply(mean))),
            None if is_unaffected => outcome.status = Status::Unaffected,
            None => {}
        }
        outcomes.push(outcome);
    }
    if let [first, _] = &table.described(estimand.outcome).levels.labels[..] {
        let second = outcomes[0].clone();
        let after = second.after.map(|after| after.mapped(|share| 1.0 - share));
        let change = second.change.map(|change| change.mapped(|change| 0.0 - change));
        outcomes
            .insert(0, Outcome { label: Some(first.clone()), before: 1.0 - second.before, after, change, ..second });
    }
    outcomes
}

/// The mean and the standard deviation of a column's observed values, or of a category's indicator.
fn mean_in(table: &DataTable, column: usize, label: Option<&String>) -> Scale {
    let cells = observed(table.column_at(column));
    let labels = &table.described(column).levels.labels;
    let indicator = |cell: &f64| f64::from(labels.get(*cell as usize) == label);
    if label.is_some() { Scale::of(&cells.iter().map(indicator).collect::<Vec<_>>()) } else { Scale::of(&cells) }
}

/// Gives each mean that no rows can check the one that it has in the table's `replayed` rows. If the mechanisms leave it
/// as it is, the graph may only lack an edge, and it goes by least squares.
fn extrapolate(outcomes: &mut [Outcome], table: &DataTable, regime: &Regime, replayed: &DataTable) {
    for outcome in outcomes.iter_mut().filter(|outcome| outcome.status == Status::NoOverlap) {
        let mean =
            |table: &DataTable| Some(mean_in(table, table.names.index_of(&outcome.name)?, outcome.label.as_ref()).mean);
        let simulated = mean(replayed).filter(|&after| Some(after) != mean(table));
        let after = simulated.or_else(|| Some(outcome.before + linear_change(table, regime, outcome)?));
        let bounds = if outcome.label.is_some() { (0.0, 1.0) } else { (f64::MIN, f64::MAX) };
        let interval = after
            .filter(|after| after.is_finite())
            .map(|after| Interval::around(after, (after - outcome.before).abs()));
        outcome.after = interval.map(|interval| interval.mapped(|value| value.clamp(bounds.0, bounds.1)));
    }
}

/// The change in a number's mean along its regression on the causes and its covariates, if those causes are numbers.
fn linear_change(table: &DataTable, regime: &Regime, outcome: &Outcome) -> Option<f64> {
    let is_number = |&column: &usize| table.described(column).levels.labels.len() <= 2;
    let standard = |column: usize| {
        let standard = |&cell: &f64| if cell.is_nan() { 0.0 } else { table.described(column).scale.standardise(cell) };
        table.column_at(column).iter().map(standard).collect::<Vec<f64>>()
    };
    let own = table
        .names
        .index_of(&outcome.name)
        .filter(|_| outcome.label.is_none() && regime.iter().all(|(cause, _)| is_number(cause)))?;
    let mut columns: Vec<usize> = regime.iter().map(|setting| setting.0).collect();
    let covariates = outcome.adjusted_for.iter().filter_map(|name| table.names.index_of(name)).filter(is_number);
    columns.extend(covariates.filter(|column| regime.iter().all(|setting| setting.0 != *column)));
    let slopes = plane(columns.into_iter().map(standard).collect(), standard(own));
    let moved = |&(cause, action): &(usize, Action<f64>)| {
        table.described(cause).scale.standardise(action.apply(table.described(cause).scale.mean))
    };
    Some(outcome.deviation * regime.iter().map(moved).zip(slopes).map(|(moved, slope)| moved * slope).sum::<f64>())
}

fn assignment(table: &DataTable, column: usize, action: Action<f64>) -> Assignment {
    let value = |cell: f64| Value::of_cell(cell, &table.described(column).levels);
    let observed = Observed::of(table, column);
    let is_outside = matches!(action, Action::Set(cell) if !observed.contains(cell));
    Assignment {
        name: table.names[column].clone(),
        action: match action {
            Action::Set(cell) => Action::Set(value(cell)),
            Action::Shift(amount) => Action::Shift(amount),
            Action::Scale(factor) => Action::Scale(factor),
        },
        status: if is_outside { Status::NoOverlap } else { Status::Estimated },
        range: (value(observed.cells[0]), value(observed.cells[observed.cells.len() - 1])),
    }
}
