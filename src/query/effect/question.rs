//! What is asked.

use std::sync::Arc;

use crate::data::{DataTable, Frame, Kind, Levels};
use crate::error::{Error, Result, Setting, check_option, check_value};
use crate::numeric::stats::quantile;
use crate::query::estimand::{Estimand, Observed, copies_of};
use crate::query::estimate::QUANTILES;
use crate::query::identify::Diagram;
use crate::query::{Action, Value};
use crate::regress::Regressor;

/// Whose average an effect is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = crate::Error, parse_err_fn = crate::Error::not_a_choice::<Self>)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Among {
    /// All the rows'.
    #[default]
    All,
    /// That of the rows which have the value that is moved to.
    Treated,
    /// That of the rows which have the value that is moved from.
    Untreated,
}

/// What [`effect`](crate::effect()) is asked: the total effect of one variable on the mean of another.
///
/// By default it compares a two-valued cause's two values, a number's lower and upper quartile,
/// and each category with the commonest.
///
/// ```
/// use npvar::simulate::{Mechanism, Simulation};
/// use npvar::{Discover, Knowledge, Question};
///
/// let doubling = Mechanism::custom(|parents| 2.0 * parents[0]);
/// let sample = Simulation::chain(3).mechanism(doubling).sample(2000)?;
/// let discover = Discover::new().knowledge(Knowledge::new().first(["x0"]));
/// let effect = discover.effect(&sample.data, &Question::new("x0", "x2").from(0.0).to(0.5))?;
/// assert!((effect.contrasts[0].estimate - 2.0).abs() < 0.5);
/// assert!(effect.adjusted_for.is_empty()); // x1 is a mediator
/// # Ok::<(), npvar::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(default, deny_unknown_fields))]
#[must_use]
pub struct Question {
    pub(in crate::query) cause: String,
    pub(in crate::query) outcome: String,
    pub(in crate::query) from: Option<Value>,
    pub(in crate::query) to: Option<Value>,
    pub(in crate::query) among: Among,
    pub(in crate::query) by: Option<String>,
    pub(in crate::query) through: Vec<String>,
    pub(in crate::query) weights: Option<String>,
    pub(in crate::query) horizon: Option<f64>,
    pub(in crate::query) each_row: bool,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(in crate::query) outcome_regressor: Option<Arc<dyn Regressor>>,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(in crate::query) cause_regressor: Option<Arc<dyn Regressor>>,
}

impl Question {
    /// The effect of `cause` on `outcome`.
    pub fn new(cause: impl Into<String>, outcome: impl Into<String>) -> Self {
        Self { cause: cause.into(), outcome: outcome.into(), ..Self::default() }
    }

    /// The value or category from which the cause is moved.
    pub fn from(mut self, value: impl Into<Value>) -> Self {
        self.from = Some(value.into());
        self
    }

    /// The value or category to which it is moved.
    pub fn to(mut self, value: impl Into<Value>) -> Self {
        self.to = Some(value.into());
        self
    }

    /// Whose average is wanted. Any but all needs a cause with few values.
    pub fn among(mut self, among: Among) -> Self {
        self.among = among;
        self
    }

    /// Also gives the effect at each category of a variable, or between a number's quartiles. The cause must not move it.
    pub fn by(mut self, name: impl Into<String>) -> Self {
        self.by = Some(name.into());
        self
    }

    /// Also parts the effect into what passes through a mediator and the rest (the natural effects of Pearl, 2001).
    /// Each call adds a mediator, and they are taken as one block.
    pub fn through(mut self, name: impl Into<String>) -> Self {
        self.through.push(name.into());
        self
    }

    /// Weights the rows by a column, such as a survey's weights. It is then no variable.
    pub fn weights(mut self, name: impl Into<String>) -> Self {
        self.weights = Some(name.into());
        self
    }

    /// The time up to which survival is compared, if [`Discover::event`](crate::Discover::event) makes the outcome a
    /// duration. By default it is one that a tenth of each arm reaches.
    pub fn horizon(mut self, time: f64) -> Self {
        self.horizon = Some(time);
        self
    }

    /// Whether to give [`Effect::row_effects`](super::Effect::row_effects).
    pub fn each_row(mut self, each_row: bool) -> Self {
        self.each_row = each_row;
        self
    }

    /// Regresses the outcome with this, in place of the default mixture of splines and trees. It gets each category as
    /// a column of 0 and 1, and no weights.
    pub fn outcome_regressor(mut self, regressor: impl Regressor + 'static) -> Self {
        self.outcome_regressor = Some(Arc::new(regressor));
        self
    }

    /// The same for the cause. If that has few values, the target is 1 for one of them and otherwise 0.
    pub fn cause_regressor(mut self, regressor: impl Regressor + 'static) -> Self {
        self.cause_regressor = Some(Arc::new(regressor));
        self
    }
}

impl Question {
    /// The question in terms of one table.
    pub(in crate::query) fn estimand<'a>(&self, frame: &'a Frame, diagram: &Diagram) -> Result<Estimand<'a>> {
        let table = frame.table();
        let column = |name: &String| frame.variable(name).map(|v| frame.table_column(v));
        let cause = column(&self.cause)?;
        let outcome = column(&self.outcome)?;
        check_value(cause != outcome, "the outcome", format!("{:?}", self.outcome), "another variable than the cause")?;
        let by = self.by.as_ref().map(column).transpose()?;
        let mediators: Vec<usize> = self.through.iter().map(column).collect::<Result<_>>()?;
        let weights = self.weights.as_ref().map(|name| weights_column(table, name)).transpose()?;
        let mut taken = vec![cause, outcome];
        for (setting, columns) in
            [(Setting::By, by.as_slice()), (Setting::Through, &mediators), (Setting::Weights, weights.as_slice())]
        {
            for &column in columns {
                let name = format!("{:?}", table.names[column]);
                check_option(!taken.contains(&column), setting, name, "a column with no other part in the question")?;
                taken.push(column);
            }
        }

        let observed = Observed::of(table, cause);
        let can_be_among = !observed.arms.is_empty() || self.among == Among::All;
        check_option(can_be_among, Setting::Among, self.among, "all for a cause with many values")?;
        let levels = &table.described(cause).levels;
        let mut values = self.values(levels, &observed)?;
        let asked = values.len() - 1;
        if levels.kind == Kind::Number && observed.arms.len() != 2 {
            let mut curve: Vec<f64> =
                (1..QUANTILES).map(|k| observed.cells[k * observed.cells.len() / QUANTILES]).collect();
            curve.dedup();
            values.extend(curve);
        }
        let mut copies = copies_of(table, cause);
        copies.retain(|&column| !taken.contains(&column) && !diagram.is_put_before(column, cause));
        let regimes = values.into_iter().map(|value| vec![(cause, Action::Set(value))]).collect();
        Estimand {
            question: self.clone(),
            asked,
            by,
            subgroups: by.map_or_else(Vec::new, |by| subgroups(table, by)),
            mediators,
            copies,
            assumes_direction: true,
            in_detail: true,
            ..Estimand::new(table, outcome, regimes)
        }
        .with_duration()
    }

    /// The value that is moved from, and then those that are moved to.
    fn values(&self, levels: &Levels, observed: &Observed) -> Result<Vec<f64>> {
        let runs = observed.runs();
        if runs.len() < 2 {
            return Err(Error::ConstantColumn { column: self.cause.clone() });
        }
        let from = self.from.as_ref().map(|value| value.to_cell(levels)).transpose()?;
        let to = self.to.as_ref().map(|value| value.to_cell(levels)).transpose()?;
        if levels.kind != Kind::Number && runs.len() > 2 {
            let commonest = runs.iter().filter(|run| Some(run[0]) != to).rev().max_by_key(|run| run.len());
            let from = from.or(commonest.map(|run| run[0])).unwrap_or(0.0);
            let others = observed.arms.iter().copied().filter(|&other| other != from);
            return Ok(to.map_or_else(|| [from].into_iter().chain(others).collect(), |to| vec![from, to]));
        }
        let [low, high] = if runs.len() == 2 { [runs[0][0], runs[1][0]] } else { distinct_quartiles(&observed.cells) };
        let from = from.unwrap_or(if to == Some(low) { high } else { low });
        Ok(vec![from, to.unwrap_or(if from == high { low } else { high })])
    }
}

fn weights_column(table: &DataTable, name: &str) -> Result<usize> {
    let column = table.names.require(name)?;
    let cells = table.column_at(column);
    let is_valid = table.described(column).levels.kind == Kind::Number
        && cells.iter().all(|&cell| cell >= 0.0)
        && cells.iter().any(|&cell| cell > 0.0);
    check_option(is_valid, Setting::Weights, format!("{name:?}"), "a column of numbers, with none missing or below 0")?;
    Ok(column)
}

/// The quartiles. If a point mass holds both, it is compared with the median of the values on its longer side.
fn distinct_quartiles(sorted: &[f64]) -> [f64; 2] {
    let [low, high] = [1, 3].map(|quarters| sorted[quarters * sorted.len() / 4]);
    let below = &sorted[..sorted.partition_point(|&x| x < low)];
    let above = &sorted[sorted.partition_point(|&x| x <= high)..];
    match low < high {
        true => [low, high],
        false if above.len() >= below.len() => [low, above[above.len() / 2]],
        false => [below[below.len() / 2], high],
    }
}

/// Each value of a column that has few, and otherwise each of its quarters: its name, and the greatest cell in it.
fn subgroups(table: &DataTable, by: usize) -> Vec<(Value, f64)> {
    let Observed { cells, arms, .. } = Observed::of(table, by);
    if !arms.is_empty() {
        return arms.into_iter().map(|cell| (Value::of_cell(cell, &table.described(by).levels), cell)).collect();
    }
    let mut groups = Vec::new();
    let mut start = 0;
    for share in [0.25, 0.5, 0.75, 1.0] {
        let end = cells.partition_point(|&cell| cell <= quantile(&cells, share));
        if end > start {
            let name = format!("{} to {}", Value::Number(cells[start]), Value::Number(cells[end - 1]));
            groups.push((name.into(), cells[end - 1]));
            start = end;
        }
    }
    groups
}
