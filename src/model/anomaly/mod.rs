//! Anomaly scores: which variable's own mechanism a row surprises.

mod baseline;
mod batch;
mod calibration;
mod conditional;
mod constants;
mod directions;
mod explainer;
mod explanation;
mod past;
mod ranking;
mod shares;
mod signal;
mod tails;
mod tally;

use std::sync::Arc;

use batch::{Batch, UNSEEN};
pub(crate) use calibration::{Calibration, OrdinaryRows};
use constants::Constant;
pub use explainer::Explainer;
pub use explanation::{Cause, Change, ExplainedRow, Explanation, MeanChange};
pub(crate) use past::{Past, lagged_name, with_past};
use ranking::Finding;

use super::Mechanisms;
use crate::data::{Kind, Value};
use crate::error::{Error, Result};

/// Scores one row at a time, with no table, and names the variables that made it unusual. It comes from
/// [`CausalModel::scorer`](super::CausalModel::scorer). Any number of threads may share one, and a clone is cheap.
///
/// A variable's surprise is −ln p, where p is the probability of a noise as far out, given the variable's parents.
/// [The manual](crate::manual::root_causes) has the method.
///
/// ```
/// use npvar::simulate::Simulation;
///
/// let scorer = npvar::discover(&Simulation::chain(3).sample(1000)?.data)?.scorer()?;
/// assert!(scorer.score([("x0", 0.2), ("x1", 0.1), ("x2", 0.3)])?.ordinary);
/// let row = scorer.score([("x0", 0.2), ("x1", 0.1), ("x2", 9.0)])?;
/// assert!(!row.ordinary && row.causes[0].name == "x2");
/// # Ok::<(), npvar::Error>(())
/// ```
#[derive(Clone)]
pub struct AnomalyScorer {
    mechanisms: Mechanisms,
    calibration: Arc<Calibration>,
    seed: u64,
}

impl AnomalyScorer {
    pub(super) fn new(mechanisms: Mechanisms, calibration: Arc<Calibration>, seed: u64) -> Self {
        Self { mechanisms, calibration, seed }
    }

    /// The surprise above which a variable is unusual. Of 100 rows like the table's, up to 5 have one that is.
    pub fn threshold(&self) -> f64 {
        self.calibration.threshold
    }

    /// Scores a row of names and values, in any order. It may also name columns that were constant in the model's
    /// table. Other names are passed over.
    ///
    /// `None`, NaN and empty text are missing values. An infinite value has the greatest surprise, `f64::MAX`.
    ///
    /// # Errors
    ///
    /// If a variable is not named or is named twice, or one of numbers is given a word.
    pub fn score(&self, row: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Value>)>) -> Result<ExplainedRow> {
        let schema = self.mechanisms.schema();
        let (width, constants) = (schema.width(), &self.calibration.constants);
        let mut values: Vec<Option<Value>> = vec![None; self.column_count()];
        for (name, value) in row {
            let of_constant = || constants.iter().position(|own| own.name == name.as_ref()).map(|k| width + k);
            let Some(place) = schema.names().index_of(name.as_ref()).or_else(of_constant) else { continue };
            if values[place].replace(value.into()).is_some() {
                let value = format!("{:?}", name.as_ref());
                return Err(Error::InvalidValue { what: "a variable of the row", value, expected: "named once" });
            }
        }
        let value = |column: usize| values[if column < width { schema.column(column) } else { column }].as_ref();
        let as_written = |column: usize| Value::from(value(column).cloned());
        let cells: Vec<f64> = (0..width).map(|v| self.cell(v, value(v))).collect::<Result<_>>()?;
        let cells: Vec<&[f64]> = cells.chunks(1).collect();
        let batch = Batch::new(self, &cells)?;
        let findings: Vec<_> = (0..width).map(|v| batch.finding(v, 0)).chain(self.of_constants(as_written)).collect();
        Ok(batch.explain(0, &findings, as_written)?.0)
    }

    /// The variables, and then the constants.
    fn column_count(&self) -> usize {
        self.mechanisms.schema().width() + self.calibration.constants.len()
    }

    fn name(&self, column: usize) -> &str {
        let schema = self.mechanisms.schema();
        column.checked_sub(schema.width()).map_or_else(|| schema.name(column), |k| &self.calibration.constants[k].name)
    }

    /// What a row shows of each constant.
    fn of_constants(&self, as_written: impl Fn(usize) -> Value) -> impl Iterator<Item = Option<Finding>> {
        let finding = move |(column, constant): (usize, &Constant)| {
            let distance = constant.distance(&as_written(column))?;
            Some(Finding::alone(if distance > 0.0 { self.calibration.surprise_of_the_unseen() } else { 0.0 }, distance))
        };
        (self.mechanisms.schema().width()..).zip(&self.calibration.constants).map(finding)
    }

    fn cell(&self, v: usize, value: Option<&Value>) -> Result<f64> {
        let schema = self.mechanisms.schema();
        let value = value.ok_or_else(|| Error::MissingName { name: schema.name(v).to_owned(), from: "the row" })?;
        match value.cell(schema.levels(v)) {
            Some(cell) => Ok(cell),
            None if schema.levels(v).kind != Kind::Number => Ok(UNSEEN),
            None => Err(Error::InvalidValue {
                what: "a value in the row",
                value: format!("{value} for {:?}", schema.name(v)),
                expected: "a number, as it was in the model's table",
            }),
        }
    }
}

impl std::fmt::Debug for AnomalyScorer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("AnomalyScorer")
            .field("variables", self.mechanisms.schema().names())
            .field("threshold", &self.threshold())
            .finish_non_exhaustive()
    }
}
