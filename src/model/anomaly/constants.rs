//! Columns that did not vary in the ordinary rows. They are no variables of the graph, but any change in one is unusual.

use super::calibration::LEAST_SPREAD;
use super::conditional::FARTHEST;
use crate::data::{DataTable, LeftOut, Levels, Value, observed};
use crate::numeric::stats::Scale;

#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Constant {
    pub name: String,
    pub value: Value,
}

impl Constant {
    /// Those of a table, but for any date or time.
    pub fn all_in(table: &DataTable) -> Vec<Self> {
        let mut constants = Vec::new();
        for (j, name) in table.names().iter().enumerate() {
            let (described, cells) = (table.described(j), table.column_at(j));
            if described.left_out == Some(LeftOut::Constant) && described.levels.clock.is_none() {
                let value = observed(cells).first().map(|&cell| Value::of_cell(cell, &described.levels));
                constants.extend(value.map(|value| Self { name: name.clone(), value }));
            }
        }
        constants
    }

    /// How far a new value is from it, as a z-score: 0 if it is the same, and nothing if it is missing.
    pub fn distance(&self, new: &Value) -> Option<f64> {
        let levels = match &self.value {
            Value::Number(_) => Levels::NUMBER,
            Value::Label(label) => {
                Levels { kind: crate::data::Kind::Labels, labels: vec![label.clone()], ..Levels::NUMBER }
            }
        };
        match (new.cell(&levels), &self.value) {
            (Some(cell), _) if cell.is_nan() => None,
            (Some(_), Value::Label(_)) => Some(0.0),
            (Some(cell), &Value::Number(mean)) if cell == mean => Some(0.0),
            (Some(cell), &Value::Number(mean)) if mean != 0.0 => {
                let distance = Scale { mean, deviation: LEAST_SPREAD * mean.abs() }.standardise(cell).abs();
                Some(distance.max(f64::MIN_POSITIVE))
            }
            _ => Some(FARTHEST),
        }
    }
}
