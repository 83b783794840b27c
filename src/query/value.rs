//! A value that a variable has, or is set to.

use std::fmt;

use crate::data::{Kind, Levels};
use crate::error::{Error, Result, check_value};

/// A value of a variable.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(untagged))]
pub enum Value {
    /// A number.
    Number(f64),
    /// A label. For a column of numbers it is parsed.
    Label(String),
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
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

/// A number is rounded to six digits, and a label is quoted.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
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
    pub(super) fn of_cell(cell: f64, levels: &Levels) -> Self {
        levels.labels.get(cell as usize).map_or(Self::Number(cell), |label| Self::Label(label.clone()))
    }

    /// The inverse of that.
    pub(super) fn to_cell(&self, levels: &Levels) -> Result<f64> {
        let text = match self {
            Self::Number(number) => number.to_string(),
            Self::Label(label) => label.clone(),
        };
        if levels.kind != Kind::Number {
            let unknown = || Error::UnknownLevel { level: text.clone(), levels: levels.labels.clone() };
            return Ok(levels.place_of(&text).ok_or_else(unknown)? as f64);
        }
        let truth = text.trim().to_lowercase().parse::<bool>().map_or(f64::NAN, f64::from);
        let number = text.trim().parse().unwrap_or(truth);
        check_value(number.is_finite(), "a value to be set", self, "a finite number").map(|()| number)
    }
}
