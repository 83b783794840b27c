//! What [`Discover::effect`](crate::Discover::effect) returns.

use super::Value;
use super::estimator::Estimate;
use crate::data::Diagnostic;
use crate::numeric::special::normal_quantile;
use crate::numeric::stats::range;

/// A total effect, and what it rests on. It prints as sentences, the finding first.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Effect {
    /// The variable that is set.
    pub cause: String,
    /// The variable whose mean moves.
    pub outcome: String,
    /// The variables that were adjusted for.
    pub adjusted_for: Vec<String>,
    /// The effect of each move that was asked for.
    pub contrasts: Vec<Contrast>,
    /// For a many-valued cause, the effect of a move from the same start to each twentieth of its values.
    pub curve: Vec<Contrast>,
    /// The rows that the estimate used.
    pub rows: usize,
    /// Whether the graph was the user's.
    pub graph_given: bool,
    /// Reasons to doubt the estimate, or to read it otherwise.
    pub caveats: Vec<Caveat>,
    /// Reasons to doubt the table, or the graph that was learned.
    pub diagnostics: Vec<Diagnostic>,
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
    /// If the outcome holds labels, the one whose share is meant. Ordered labels count 0, 1, 2 and so on.
    pub label: Option<String>,
    /// The change.
    pub estimate: f64,
    /// The lower end of its 95% interval.
    pub low: f64,
    /// The upper end.
    pub high: f64,
    /// The least and the greatest estimate over the directions of the undecided edges, if any of
    /// those moves it by more than its standard error.
    pub range: Option<(f64, f64)>,
}

impl Contrast {
    pub(super) fn new(
        [from, to]: [Value; 2],
        label: Option<String>,
        estimate: Estimate,
        rivals: impl Iterator<Item = f64>,
    ) -> Self {
        let Estimate { value, standard_error, .. } = estimate;
        let (least, greatest) = range(&rivals.chain([value]).collect::<Vec<_>>());
        let range = (value - least > standard_error || greatest - value > standard_error).then_some((least, greatest));
        let [low, high] =
            [0.025, 0.975].map(|p| (value + normal_quantile(p) * standard_error).clamp(f64::MIN, f64::MAX));
        Self { from, to, label, estimate: value, low, high, range }
    }
}

/// A reason to doubt an effect, or to read it otherwise.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(tag = "kind", rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Caveat {
    /// The graph has the outcome among the causes of the cause, so the effect is 0.
    #[non_exhaustive]
    Upstream {
        /// Whether that holds however the undecided edges point.
        firm: bool,
    },
    /// The graph has no path from the cause to the outcome. The estimate is of one that it may have missed.
    #[non_exhaustive]
    NoPath {
        /// Whether that holds however the undecided edges point.
        firm: bool,
    },
    /// Confounded edges leave a path open that no adjustment closed.
    #[non_exhaustive]
    Confounded {
        /// The ends of each.
        pairs: Vec<(String, String)>,
    },
    /// Few rows have a value, or rows that are alike in the adjusted variables seldom have both.
    #[non_exhaustive]
    PoorOverlap {
        /// The value that is moved from.
        from: Value,
        /// The value that is moved to.
        to: Value,
    },
    /// Some rows lack the cause or the outcome, or had a variable on the way set by experiment.
    #[non_exhaustive]
    RowsLeftOut {
        /// How many.
        count: usize,
    },
}
