//! A value that a variable has, or is set to.

use std::fmt;

use super::dates::{self, DateOrder};
use super::{Kind, Levels};
use crate::error::{Error, Result};

/// A value of a variable. Any number, text or `bool` converts to one, and `None` to a missing value, which is NaN.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(untagged))]
pub enum Value {
    /// A number.
    Number(f64),
    /// A category. For a column of numbers it is parsed.
    Label(String),
}

/// The category `true` or `false`, which a column of numbers takes for 1 or 0.
impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Label(truth.to_string())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Number(f64::NAN), Into::into)
    }
}

impl From<&str> for Value {
    fn from(label: &str) -> Self {
        Self::Label(label.to_owned())
    }
}

impl From<String> for Value {
    fn from(label: String) -> Self {
        Self::Label(label)
    }
}

/// A number is rounded to six digits, and a category is quoted.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            // It is how a table of new rows holds an infinity.
            Self::Number(number) if number.abs() == f64::MAX => (number * f64::INFINITY).fmt(f),
            Self::Number(number) => {
                let rounded = format!("{number:.5e}").parse().unwrap_or(*number);
                f.write_str(format!("{rounded:?}").trim_end_matches(".0"))
            }
            Self::Label(label) => write!(f, "{label:?}"),
        }
    }
}

impl Value {
    /// The value of a cell of a column with these levels.
    pub(crate) fn of_cell(cell: f64, levels: &Levels) -> Self {
        levels
            .labels
            .get(cell as usize)
            .filter(|_| !cell.is_nan())
            .map_or(Self::Number(cell), |label| Self::Label(label.clone()))
    }

    /// The inverse of that, for a value that a variable is set to.
    pub(crate) fn to_cell(&self, levels: &Levels) -> Result<f64> {
        match self.cell(levels) {
            Some(cell) if cell.is_finite() => Ok(cell),
            _ if levels.kind != Kind::Number => {
                Err(Error::UnknownLevel { level: self.text(), levels: levels.labels.clone() })
            }
            _ => Err(Error::InvalidValue {
                what: "a value to be set",
                value: self.to_string(),
                expected: if levels.clock.is_some() {
                    "a date or a time, as in 2024-01-31 or 09:30"
                } else {
                    "a finite number"
                },
            }),
        }
    }

    /// Its cell in a column with these levels, which is NaN if it is missing. There is none for an unknown category,
    /// or for a word among numbers.
    pub(crate) fn cell(&self, levels: &Levels) -> Option<f64> {
        match self {
            _ if self.is_missing() => Some(if levels.is_tick_box { 0.0 } else { f64::NAN }),
            Self::Number(number) if levels.kind == Kind::Number => Some(*number),
            Self::Number(number) => levels.place_of(&number.to_string()).map(|place| place as f64),
            Self::Label(text) if levels.clock.is_some() && text.trim().parse::<f64>().is_err() => {
                // A date such as 01/02/2024 has two readings, and so none.
                let [by_day, by_month] =
                    [DateOrder::DayFirst, DateOrder::MonthFirst].map(|order| dates::parse(text, order));
                let (clock, cell) = by_day.xor(by_month).or(by_day.filter(|_| by_day == by_month))?;
                (Some(clock) == levels.clock).then_some(cell)
            }
            Self::Label(text) if levels.kind == Kind::Number => {
                text.trim().parse().or_else(|_| text.trim().to_lowercase().parse::<bool>().map(f64::from)).ok()
            }
            Self::Label(text) => {
                let as_written = levels.labels.iter().position(|label| label == text);
                as_written.or_else(|| levels.place_of(text)).map(|place| place as f64)
            }
        }
    }

    fn is_missing(&self) -> bool {
        match self {
            Self::Number(number) => number.is_nan(),
            Self::Label(text) => text.trim().is_empty(),
        }
    }

    fn text(&self) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Label(label) => label.clone(),
        }
    }
}
