//! Anomaly scores: which variable's own mechanism a row surprises.

mod batch;
mod calibration;
mod explanation;
mod surprise;
mod tails;

use std::sync::Arc;

use batch::{Batch, UNSEEN};
pub(crate) use calibration::Calibration;
use calibration::Moments;
pub use explanation::{Cause, Change, ExplainedRow, Explanation};

use super::Mechanisms;
use crate::data::{DataTable, Kind, Value};
use crate::error::{Error, Result};
use crate::numeric::parallel;
use crate::progress::{Stage, Watch};

/// The probability that a summary of ordinary rows finds any mechanism changed.
const CHANGE_RATE: f64 = 0.01;
/// The rows that are scored as one task.
const BATCH: usize = 2048;

/// Scores one row at a time, with no table, and names the variables that made it unusual. It comes from
/// [`CausalModel::scorer`](super::CausalModel::scorer). Any number of threads may share one, and a clone is cheap.
///
/// A variable's surprise is −ln p, where p is the probability of a noise as far out, given the variable's parents.
/// [The manual](crate::manual::what_if) has the method.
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

    /// The surprise above which a variable is unusual. Of 100 rows like the table's, about 5 have one that is.
    pub fn threshold(&self) -> f64 {
        self.calibration.threshold
    }

    /// Scores a row of names and values, in any order. Other names than the model's variables are passed over.
    ///
    /// `None`, NaN and empty text are missing values. An infinite value has the greatest surprise, `f64::MAX`.
    ///
    /// # Errors
    ///
    /// If a variable is not named or is named twice, or one of numbers is given a word.
    pub fn score(&self, row: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Value>)>) -> Result<ExplainedRow> {
        let schema = self.mechanisms.schema();
        let mut values: Vec<Option<Value>> = vec![None; schema.width()];
        for (name, value) in row {
            let Some(column) = schema.names().index_of(name.as_ref()) else { continue };
            if values[column].replace(value.into()).is_some() {
                let value = format!("{:?}", name.as_ref());
                return Err(Error::InvalidValue { what: "a variable of the row", value, expected: "named once" });
            }
        }
        let value = |v: usize| values[schema.column(v)].as_ref();
        let mut cells = Vec::with_capacity(values.len());
        for v in 0..schema.width() {
            cells.push(self.cell(v, value(v))?);
        }
        let cells: Vec<&[f64]> = cells.chunks(1).collect();
        let batch = Batch::new(self, &cells)?;
        batch.explain(0, &batch.surprises(0), |v| value(v).cloned().into())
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

    /// Scores each row of a table, and tests each mechanism over all of them. It gives no diagnostics.
    pub(super) fn explain(&self, table: &DataTable, watch: &Watch) -> Result<Explanation> {
        let schema = self.mechanisms.schema();
        let cells: Vec<Vec<f64>> = (0..schema.width()).map(|v| self.cells_in(v, table)).collect::<Result<_>>()?;
        let as_written = |v: usize, row: usize| {
            let of_column = |j: usize| Value::of_cell(table.column_at(j)[row], &table.described(j).levels);
            table.names.index_of(schema.name(v)).map(of_column).into()
        };
        watch.begin(Stage::Estimating, table.nrows())?;
        let batches = parallel::try_map(parallel::blocks(table.nrows(), BATCH), |rows| {
            watch.advance(rows.len())?;
            let cells: Vec<&[f64]> = cells.iter().map(|cells| &cells[rows.clone()]).collect();
            let batch = Batch::new(self, &cells)?;
            let mut scored = Vec::new();
            for (i, row) in rows.enumerate() {
                let surprises = batch.surprises(i);
                let explained = batch.explain(i, &surprises, |v| as_written(v, row))?;
                scored.push((ExplainedRow { row: row + 1, ..explained }, surprises));
            }
            Ok::<_, Error>(scored)
        })?;
        let (rows, surprises): (Vec<_>, Vec<_>) = batches.into_iter().flatten().unzip();
        let mut mechanisms = parallel::map(self.mechanisms.order().enumerate(), |(position, v)| {
            self.change(v, &Moments::of(surprises.iter().filter_map(|row| row[position])), &rows)
        });
        mechanisms.sort_by(|a, b| a.p_value.total_cmp(&b.p_value).then(b.surprise.total_cmp(&a.surprise)));
        Ok(Explanation { mechanisms, rows, diagnostics: Vec::new() })
    }

    fn cells_in(&self, v: usize, table: &DataTable) -> Result<Vec<f64>> {
        let schema = self.mechanisms.schema();
        let cells = schema.cells_in(v, table)?;
        let own = table.column(schema.name(v)).unwrap_or_default();
        Ok(cells
            .iter()
            .zip(own)
            .map(|(&cell, own)| if cell.is_nan() && !own.is_nan() { UNSEEN } else { cell })
            .collect())
    }

    fn change(&self, v: usize, surprises: &Moments, rows: &[ExplainedRow]) -> Change {
        let schema = self.mechanisms.schema();
        let p_value = self.calibration.baselines[v].test(surprises);
        Change {
            name: schema.name(v).to_owned(),
            changed: p_value < CHANGE_RATE / schema.width() as f64,
            p_value,
            first_in: rows.iter().filter(|row| !row.ordinary && row.causes[0].name == schema.name(v)).count(),
            surprise: surprises.sizes.mean,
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
