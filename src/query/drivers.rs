//! What moves one outcome, and by how much.

use super::estimand::Estimand;
use super::inquiry::Inquiry;
use super::{Caveat, Effect, Interval, Question, Status, Value};
use crate::data::{AsTable, Diagnostic};
use crate::discover::Discover;
use crate::error::Result;
use crate::model::CausalModel;

/// A cause's curve is not shown, and this many of its points tell whether it turns.
const CURVE_POINTS: usize = 7;

/// The total effect of each possible cause of an outcome. It prints as a headline and a table.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Drivers {
    /// The variable whose mean moves.
    pub outcome: String,
    /// The largest effect first, and those without an answer last.
    pub drivers: Vec<Driver>,
    /// The variables that come after the outcome, and so are no causes of it.
    pub later: Vec<String>,
    /// Reasons to doubt the table, or the graph that was learned.
    pub diagnostics: Vec<Diagnostic>,
}

/// One contrast of a possible cause, as [`effect`](super::effect()) has it by default.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Driver {
    /// The cause.
    pub name: String,
    /// Whether there is an answer.
    pub status: Status,
    /// The value that the cause is moved from.
    pub from: Value,
    /// The value that it is moved to.
    pub to: Value,
    /// If the outcome is categorical, the category whose share is meant.
    pub label: Option<String>,
    /// The change in the outcome's mean, if it is estimated.
    #[cfg_attr(feature = "serde", serde(flatten, serialize_with = "super::status::or_nulls"))]
    pub effect: Option<Interval>,
    /// If it is undecided, the least and the greatest estimate over the possible orders of the columns.
    pub range: Option<(f64, f64)>,
    /// Why there is no answer, or that the cause's curve turns.
    pub caveat: Option<Caveat>,
}

/// Estimates the total effect of each variable that may be a cause of `outcome`. Unlike [`effect`](super::effect()), it
/// does not assume that any of them comes first. [The manual](crate::manual::effects) has the method.
///
/// ```
/// use npvar::{CausalModel, simulate::{Mechanism, Simulation}};
///
/// let halving = Mechanism::custom(|parents| 0.5 * parents[0]);
/// let sample = Simulation::chain(4).mechanism(halving).sample(2000)?;
/// let found = npvar::drivers(&sample.data, &CausalModel::fit(&sample.data, &sample.dag)?, "x2")?;
/// assert_eq!(found.drivers[0].name, "x1");
/// assert_eq!(found.later, ["x3"]);
/// # Ok::<(), npvar::Error>(())
/// ```
///
/// # Errors
///
/// If the outcome is no variable, or the observer cancels.
pub fn drivers(data: &impl AsTable, model: &CausalModel, outcome: &str) -> Result<Drivers> {
    let options = &model.options;
    let prepared = Discover::new().options(options.clone()).prepare(data.as_table()?, &options.observer.watch())?;
    let frame = &prepared.whole;
    let inquiry = Inquiry::new(&prepared, options, Some(model.graph()))?;
    let is_later = inquiry.diagram.after(&[frame.table_column(frame.variable(outcome)?)], &[]);
    let mut later = Vec::new();
    let mut estimands = Vec::new();
    for v in frame.variables().into_iter().filter(|&v| frame.name(v) != outcome) {
        if is_later[frame.table_column(v)] {
            later.push(frame.name(v).to_owned());
        } else {
            let mut estimand = Question::new(frame.name(v), outcome).estimand(frame, &inquiry.diagram)?;
            let curve = estimand.regimes.split_off(1 + estimand.asked);
            let step = curve.len().div_ceil(CURVE_POINTS).max(1);
            estimand.regimes.extend(curve.into_iter().step_by(step));
            estimands.push(Estimand { assumes_direction: false, in_detail: false, ..estimand });
        }
    }
    let mut drivers = Vec::new();
    for (estimand, answer) in estimands.iter().zip(inquiry.answer(&estimands)?) {
        let start = drivers.len();
        for key in estimand.asked_keys() {
            let [from, to] = estimand.values(key.regime);
            let comparison = answer.comparison(key);
            let over_orders = answer.findings[&key].comparison.as_ref().ok().filter(|_| comparison.is_err());
            drivers.push(Driver {
                name: estimand.question.cause.clone(),
                status: comparison.map_or_else(Caveat::status, |_| Status::Estimated),
                from,
                to,
                label: estimand.measures[key.measure].label.clone(),
                effect: comparison.ok().map(|comparison| comparison.difference),
                range: over_orders.and_then(|comparison| comparison.range),
                caveat: comparison.err().cloned(),
            });
        }
        let mut caveats = Effect::of(&inquiry, estimand, answer).caveats.into_iter();
        drivers[start].caveat =
            drivers[start].caveat.take().or(caveats.find(|own| matches!(own, Caveat::Turns { .. })));
    }
    let size = |driver: &Driver| driver.effect.map_or(-1.0, |effect| effect.estimate.abs());
    drivers.sort_by(|a, b| size(b).total_cmp(&size(a)));
    Ok(Drivers { outcome: outcome.to_owned(), drivers, later, diagnostics: inquiry.diagnostics(Some(model)) })
}
