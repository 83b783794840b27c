//! The values of the cause that are compared.

use std::fmt;

use super::Question;
use crate::data::{Frame, Kind, Levels, RARE, observed};
use crate::error::{Error, Result, check_value};
use crate::numeric::stats::sorted;

/// The points on the curve of a many-valued cause.
const CURVE_POINTS: usize = 19;

/// A value of a cause.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(untagged))]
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

/// Pairs of values of the cause, as numbers or as places among its labels.
pub(super) struct Comparisons {
    pub asked: Vec<(f64, f64)>,
    curve: Vec<(f64, f64)>,
    levels: Levels,
    sorted: Vec<f64>,
}

impl Comparisons {
    pub fn new(frame: &Frame, cause: usize, question: &Question) -> Result<Self> {
        let (levels, sorted) = (frame.levels(cause).clone(), sorted(observed(&frame.recorded(cause)).into_owned()));
        let runs: Vec<&[f64]> = sorted.chunk_by(|a, b| a == b).collect();
        if runs.len() < 2 {
            return Err(Error::ConstantColumn { column: question.cause.clone() });
        }
        let [from, to] =
            [&question.from, &question.to].map(|value| value.as_ref().map(|value| coded(value, &levels)).transpose());
        let (from, to, at) = (from?, to?, |share: f64| sorted[(share * sorted.len() as f64) as usize]);
        let (mut asked, mut curve) = (Vec::new(), Vec::new());
        if levels.kind != Kind::Number && runs.len() > 2 {
            let others = runs.iter().filter(|run| Some(run[0]) != to);
            let from = from.or(others.rev().max_by_key(|run| run.len()).map(|run| run[0])).unwrap_or(0.0);
            let rest = || runs.iter().filter(|run| run[0] != from);
            let least = RARE.min(rest().map(|run| run.len()).max().unwrap_or(0));
            asked.extend(to.map_or_else(
                || rest().filter(|run| run.len() >= least).map(|run| (from, run[0])).collect(),
                |to| vec![(from, to)],
            ));
        } else {
            let (low, high) = if runs.len() == 2 { (runs[0][0], runs[1][0]) } else { distinct_quartiles(&sorted) };
            let from = from.unwrap_or(if to == Some(low) { high } else { low });
            asked.push((from, to.unwrap_or(if from == high { low } else { high })));
            let mut steps: Vec<f64> = (1..=CURVE_POINTS).map(|k| at(k as f64 / (CURVE_POINTS + 1) as f64)).collect();
            steps.dedup();
            curve.extend(steps.into_iter().filter(|_| runs.len() > 2).map(|step| (from, step)));
        }
        Ok(Self { asked, curve, levels, sorted })
    }

    /// Those that were asked for, and then the curve's.
    pub fn pairs(&self) -> Vec<(f64, f64)> {
        [&self.asked[..], &self.curve].concat()
    }

    pub fn named(&self, value: f64) -> Value {
        self.levels.labels.get(value as usize).map_or(Value::Number(value), |label| Value::Label(label.clone()))
    }

    /// Whether several rows have each value, or for a number lie on each side of it.
    pub fn are_seen(&self, from: f64, to: f64) -> bool {
        [from, to].into_iter().all(|value| {
            let (below, up_to) =
                (self.sorted.partition_point(|&x| x < value), self.sorted.partition_point(|&x| x <= value));
            let rows =
                if self.levels.kind == Kind::Number { up_to.min(self.sorted.len() - below) } else { up_to - below };
            rows >= RARE
        })
    }
}

/// The quartiles. If a heap holds both, it is compared with the median of the values on its longer side.
fn distinct_quartiles(sorted: &[f64]) -> (f64, f64) {
    let (low, high) = (sorted[sorted.len() / 4], sorted[3 * sorted.len() / 4]);
    let (below, above) =
        (&sorted[..sorted.partition_point(|&x| x < low)], &sorted[sorted.partition_point(|&x| x <= high)..]);
    match low < high {
        true => (low, high),
        false if above.len() >= below.len() => (low, above[above.len() / 2]),
        false => (below[below.len() / 2], high),
    }
}

fn coded(value: &Value, levels: &Levels) -> Result<f64> {
    let text = match value {
        Value::Number(number) => number.to_string(),
        Value::Label(label) => label.clone(),
    };
    if levels.kind != Kind::Number {
        let unknown = || Error::UnknownLevel { level: text.clone(), levels: levels.labels.clone() };
        return Ok(levels.place_of(&text).ok_or_else(unknown)? as f64);
    }
    let truth = text.trim().to_lowercase().parse::<bool>().map_or(f64::NAN, f64::from);
    let number = text.trim().parse().unwrap_or(truth);
    check_value(number.is_finite(), "a value of the cause", value, "a finite number").map(|()| number)
}
