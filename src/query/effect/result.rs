//! What [`effect`](crate::effect()) returns.

use super::Among;
use crate::data::Diagnostic;
use crate::query::{Caveat, Interval, Status, Value};

/// A total effect and what it rests on, or the reason that there is none. It prints as sentences, the headline first.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Effect {
    /// The variable that is set.
    pub cause: String,
    /// The variable whose mean moves.
    pub outcome: String,
    /// Whether there is an answer. If not, `contrasts` is empty and `caveats` says why.
    pub status: Status,
    /// The effect of each move that was asked for and has an answer.
    pub contrasts: Vec<Contrast>,
    /// For a many-valued cause, the effect of a move from the same start to each twentieth of its values.
    pub curve: Vec<Contrast>,
    /// For a policy that switches on, its effect by the time since then, with the placebo effects before.
    pub periods: Vec<Period>,
    /// If the outcome is a duration, the time up to which it is compared. Each contrast is then one of the restricted
    /// mean survival time.
    pub horizon: Option<f64>,
    /// Whose average it is.
    pub among: Among,
    /// The column that weights the rows.
    pub weights: Option<String>,
    /// The rows that the estimate used.
    pub rows: usize,
    /// What makes the association an effect.
    pub method: Method,
    /// The variables that were adjusted for.
    pub adjusted_for: Vec<String>,
    /// The mediators of `direct` and `indirect`.
    pub through: Vec<String>,
    /// The variable that makes the subgroups.
    pub by: Option<String>,
    /// The effect in each.
    pub subgroups: Vec<Subgroup>,
    /// The p-value of the test that the effect is the same in all that have an answer.
    pub subgroups_p_value: Option<f64>,
    /// If the status is undecided, the answer under the likeliest order, and under those that differ most.
    pub alternatives: Vec<Alternative>,
    /// If the values do not overlap, the effect on the rows where they do.
    pub overlap: Option<Overlap>,
    /// How strong a hidden cause would undo the first contrast.
    pub robustness: Option<Robustness>,
    /// For the first contrast, how far its two arms differ in each adjusted variable.
    pub balance: Vec<Balance>,
    /// For the first contrast, how many rows of each arm have a propensity score in each tenth from 0 to 1.
    pub propensity_scores: Vec<[usize; 2]>,
    /// If they were asked for, the first contrast for rows like each of the table's. They have no intervals.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub row_effects: Vec<Option<f64>>,
    /// Whether the graph was the user's.
    pub graph_given: bool,
    /// The knowledge that was used, a statement to a line.
    pub knowledge: Vec<String>,
    /// Why there is no answer, or how to read it.
    pub caveats: Vec<Caveat>,
    /// Reasons to doubt the table, or the graph that was learned.
    pub diagnostics: Vec<Diagnostic>,
}

/// What makes an association an effect.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize),
    serde(tag = "kind", content = "variable", rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Method {
    /// Adjusting for common causes, which a graph picks.
    Adjustment,
    /// Adjusting for all that is known to come before the cause. No graph is needed.
    Order,
    /// These variables move the cause, and the outcome in no other way.
    Instrument(Vec<String>),
    /// This variable carries the whole effect, and the hidden cause does not act on it.
    FrontDoor(String),
    /// Each unit's change since it switched, against that of the units which have not yet.
    DifferenceInDifferences,
    /// The slope within units, with an effect for each period.
    FixedEffects,
}

/// The change in the outcome's mean, in its units, when the cause is set to one value in place of another.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Contrast {
    /// The value that is moved from.
    pub from: Value,
    /// The value that is moved to.
    pub to: Value,
    /// If the outcome is categorical, the category whose share is meant. Ordered ones count 0, 1, 2 and so on.
    pub label: Option<String>,
    /// In a response over time, the steps after the cause.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub lag: Option<usize>,
    /// The change.
    pub estimate: f64,
    /// The lower end of its 95% interval.
    pub low: f64,
    /// The upper end.
    pub high: f64,
    /// Its standard error.
    pub standard_error: f64,
    /// If the order of some columns is in doubt and moves the estimate a little, the least and the greatest. The interval holds for them all.
    pub range: Option<(f64, f64)>,
    /// The outcome at `from` and at `to`, if the effect comes from adjusting.
    pub arms: Vec<Arm>,
    /// The second of those means over the first, for an outcome that is never negative.
    pub ratio: Option<Interval>,
    /// The part that does not pass through the mediator.
    pub direct: Option<Interval>,
    /// The part that does.
    pub indirect: Option<Interval>,
    /// For a duration, the change in the share that is still alive at the horizon.
    pub survival: Option<Interval>,
    /// For a duration, the two arms' adjusted survival curves.
    pub survival_curves: Vec<SurvivalPoint>,
}

/// The share that would still be alive at one time.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct SurvivalPoint {
    /// That time.
    pub time: f64,
    /// With the cause at the value that is moved from.
    pub from: Interval,
    /// With it at the value that is moved to.
    pub to: Interval,
}

/// A policy's effect at one time since it switched on.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Period {
    /// The periods since the first treated one. A negative one is a placebo, and all are measured from the last untreated.
    pub since: isize,
    /// The effect.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub effect: Interval,
    /// The treated units that it is an average over.
    pub units: usize,
}

/// The outcome if the cause were set to one value.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Arm {
    /// Its mean.
    pub mean: f64,
    /// The lower end of that mean's 95% interval.
    pub low: f64,
    /// The upper end.
    pub high: f64,
    /// The rows that have the value, or for a many-valued cause lie near it.
    pub rows: usize,
}

/// The effect in some of the rows.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Subgroup {
    /// Their category or number, or a range in words.
    pub value: Value,
    /// How many they are.
    pub rows: usize,
    /// Whether there is an answer.
    pub status: Status,
    /// The effect of each move that has one.
    pub contrasts: Vec<Contrast>,
}

/// The answer under one order of the columns.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Alternative {
    /// Of the variables whose timing matters, those that are taken to come before the cause.
    pub before: Vec<String>,
    /// Those that are taken to come after it.
    pub after: Vec<String>,
    /// Whether there is an answer then.
    pub status: Status,
    /// The effect of each move that has one.
    pub contrasts: Vec<Contrast>,
}

/// The effect on the rows in which both values occur.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Overlap {
    /// How many they are.
    pub rows: usize,
    /// What sets most of them apart, such as `age at most 60`, if one variable does.
    pub mostly: Option<String>,
    /// The effect of the first move.
    pub contrasts: Vec<Contrast>,
}

/// The robustness value of Cinelli and Hazlett (2020), beside what is measured. All are shares of variance.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Robustness {
    /// A hidden cause would take the estimate to 0 if it explained this much of what is left of both the cause and the outcome.
    pub value: f64,
    /// The adjusted variable that confounds most.
    pub strongest: Option<String>,
    /// What that explains of the cause, given the others.
    pub of_cause: f64,
    /// What it explains of the outcome.
    pub of_outcome: f64,
}

/// The difference between two arms' means of a variable, in its standard deviations. For categories it is the greatest.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Balance {
    /// The variable.
    pub name: String,
    /// In the rows as they are.
    pub before: f64,
    /// Once they are weighted by their inverse propensity scores.
    pub after: f64,
}
