//! What is done to some variables.

use super::Value;
use crate::data::{Kind, Schema};
use crate::error::{Result, check_value};

/// Variables, each with what is done to it in every row.
///
/// ```
/// // Everyone gets the drug, and prices go up by 5%.
/// let intervention = npvar::Intervention::new().set("arm", "drug").scale("price", 1.05);
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(transparent))]
#[must_use]
pub struct Intervention {
    actions: Vec<(String, Action)>,
}

/// What is done to one variable. A shift and a scale are modified treatment policies (Díaz and others, 2023).
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Action<V = Value> {
    /// This is added to the value that it would have had.
    Shift(f64),
    /// The value that it would have had is multiplied by this.
    Scale(f64),
    /// It gets this value.
    #[cfg_attr(feature = "serde", serde(untagged))]
    Set(V),
}

/// As the one field `value`, `shift` or `scale`.
#[cfg(feature = "serde")]
impl serde::Serialize for Action {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([match self {
            Self::Shift(amount) => ("shift", Value::Number(*amount)),
            Self::Scale(factor) => ("scale", Value::Number(*factor)),
            Self::Set(value) => ("value", value.clone()),
        }])
    }
}

impl Action<f64> {
    /// What becomes of a cell.
    pub(super) fn apply(self, cell: f64) -> f64 {
        let changed = match self {
            Self::Shift(shift) => cell + shift,
            Self::Scale(factor) => cell * factor,
            Self::Set(value) => value,
        };
        changed.clamp(f64::MIN, f64::MAX)
    }
}

impl Intervention {
    /// One that does nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a variable to a number or a category.
    pub fn set(self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.with(name.into(), Action::Set(value.into()))
    }

    /// Adds an amount to each row's own value of a variable.
    pub fn shift(self, name: impl Into<String>, amount: f64) -> Self {
        self.with(name.into(), Action::Shift(amount))
    }

    /// Multiplies each row's own value of a variable by a factor.
    pub fn scale(self, name: impl Into<String>, factor: f64) -> Self {
        self.with(name.into(), Action::Scale(factor))
    }

    fn with(mut self, name: String, action: Action) -> Self {
        self.actions.push((name, action));
        self
    }

    /// For each of the schema's variables, what is done to its cells.
    pub(super) fn by_variable(&self, schema: &Schema) -> Result<Vec<Option<Action<f64>>>> {
        let mut actions = vec![None; schema.width()];
        for (name, action) in &self.actions {
            let v = schema.variable(name)?;
            let on_cells = match *action {
                Action::Set(ref value) => Action::Set(value.to_cell(schema.levels(v))?),
                Action::Shift(amount) => Action::Shift(amount),
                Action::Scale(factor) => Action::Scale(factor),
            };
            if let Action::Shift(number) | Action::Scale(number) = on_cells {
                let is_number = schema.levels(v).kind == Kind::Number;
                check_value(is_number, "a variable to be shifted or scaled", format!("{name:?}"), "one of numbers")?;
                check_value(number.is_finite(), "a shift or a scale", number, "a finite number")?;
            }
            let earlier = actions[v].replace(on_cells);
            check_value(earlier.is_none(), "a variable to be set", format!("{name:?}"), "named once")?;
        }
        Ok(actions)
    }
}
