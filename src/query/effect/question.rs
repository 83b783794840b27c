//! What is asked.

use std::sync::Arc;

use crate::query::Value;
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
/// and each label with the commonest.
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
    pub(super) cause: String,
    pub(super) outcome: String,
    pub(super) from: Option<Value>,
    pub(super) to: Option<Value>,
    pub(super) among: Among,
    pub(super) by: Option<String>,
    pub(super) through: Option<String>,
    pub(super) weights: Option<String>,
    pub(super) each_row: bool,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(super) outcome_regressor: Option<Arc<dyn Regressor>>,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(super) cause_regressor: Option<Arc<dyn Regressor>>,
}

impl Question {
    /// The effect of `cause` on `outcome`.
    pub fn new(cause: impl Into<String>, outcome: impl Into<String>) -> Self {
        Self { cause: cause.into(), outcome: outcome.into(), ..Self::default() }
    }

    /// The value or label from which the cause is moved.
    pub fn from(mut self, value: impl Into<Value>) -> Self {
        self.from = Some(value.into());
        self
    }

    /// The value or label to which it is moved.
    pub fn to(mut self, value: impl Into<Value>) -> Self {
        self.to = Some(value.into());
        self
    }

    /// Whose average is wanted. Any but all needs a cause with few values.
    pub fn among(mut self, among: Among) -> Self {
        self.among = among;
        self
    }

    /// Also gives the effect at each label of a variable, or between a number's quartiles. The cause must not move it.
    pub fn by(mut self, name: impl Into<String>) -> Self {
        self.by = Some(name.into());
        self
    }

    /// Also parts the effect into what passes through a mediator and the rest (the natural effects of Pearl, 2001).
    pub fn through(mut self, name: impl Into<String>) -> Self {
        self.through = Some(name.into());
        self
    }

    /// Weighs the rows by a column, such as a survey's weights. It is then no variable.
    pub fn weights(mut self, name: impl Into<String>) -> Self {
        self.weights = Some(name.into());
        self
    }

    /// Whether to give [`Effect::row_effects`](super::Effect::row_effects).
    pub fn each_row(mut self, each_row: bool) -> Self {
        self.each_row = each_row;
        self
    }

    /// Regresses the outcome with this, in place of the default mixture of splines and trees. It gets each label as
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
