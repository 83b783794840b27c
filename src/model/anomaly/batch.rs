//! Some rows on their way through an anomaly scorer.

use std::ops::Range;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::surprise::{Conditional, Surprise};
use super::{AnomalyScorer, Cause, ExplainedRow};
use crate::data::Value;
use crate::error::{Error, Result};
use crate::numeric::hash;

/// The times that a row's missing values are drawn from their parents.
const DRAWS: usize = 16;
/// The causes that every row lists. It lists more if they are all unusual.
const LEAST_CAUSES: usize = 3;

/// The cell of a category that the model's table lacks.
pub(super) const UNSEEN: f64 = -1.0;

/// Each variable's law in some rows. A row's results do not depend on the other rows.
pub(super) struct Batch<'a> {
    scorer: &'a AnomalyScorer,
    /// By variable and row, with NaN for a missing value.
    cells: &'a [&'a [f64]],
    /// Where each row's draws start, and then their number.
    starts: Vec<usize>,
    /// Causes first.
    laws: Vec<Conditional<'a>>,
}

impl<'a> Batch<'a> {
    pub fn new(scorer: &'a AnomalyScorer, cells: &'a [&'a [f64]]) -> Result<Self> {
        let schema = scorer.mechanisms.schema();
        let rows = cells[0].len();
        let mut batch = Self { scorer, cells, starts: vec![0], laws: Vec::with_capacity(cells.len()) };
        let mut generators = Vec::with_capacity(rows);
        for row in 0..rows {
            let is_complete = (0..cells.len()).all(|v| batch.is_known(v, row));
            generators.push((!is_complete).then(|| batch.generator(row)));
            batch.starts.push(batch.starts[row] + if is_complete { 1 } else { DRAWS });
        }
        // Each variable's value in each draw.
        let draws = batch.starts[rows];
        let mut values = vec![0.0; cells.len() * draws];
        for v in scorer.mechanisms.order() {
            let mechanism = scorer.mechanisms.of(v);
            let parents: Vec<&[f64]> = mechanism.causes.iter().map(|&u| &values[u * draws..][..draws]).collect();
            let law = Conditional::new(mechanism, &parents, draws)?;
            for (row, generator) in generators.iter_mut().enumerate() {
                for draw in batch.draws(row) {
                    values[v * draws + draw] = match generator {
                        Some(rng) if !batch.is_known(v, row) => law.given.draw(draw, rng),
                        _ => schema.to_class(v, cells[v][row].clamp(f64::MIN, f64::MAX)),
                    };
                }
            }
            batch.laws.push(law);
        }
        Ok(batch)
    }

    fn draws(&self, row: usize) -> Range<usize> {
        self.starts[row]..self.starts[row + 1]
    }

    fn is_unseen(&self, v: usize, row: usize) -> bool {
        self.cells[v][row] == UNSEEN && !self.scorer.mechanisms.schema().levels(v).labels.is_empty()
    }

    fn is_known(&self, v: usize, row: usize) -> bool {
        !self.cells[v][row].is_nan() && !self.is_unseen(v, row)
    }

    /// It is seeded by the row's content.
    fn generator(&self, row: usize) -> Box<ChaCha8Rng> {
        let content = hash::of_numbers(&self.cells.iter().map(|cells| cells[row]).collect::<Vec<_>>());
        Box::new(ChaCha8Rng::seed_from_u64(self.scorer.seed ^ content))
    }

    /// Each variable's surprise in a row, causes first. A missing value has none.
    pub fn surprises(&self, row: usize) -> Vec<Option<Surprise>> {
        let calibration = &self.scorer.calibration;
        let surprise = |law: &Conditional| {
            let v = law.mechanism.child;
            match self.cells[v][row] {
                cell if cell.is_nan() => None,
                // No ordinary row had this category, so it is rarer than any of them could be.
                _ if self.is_unseen(v, row) => Some(Surprise { size: 2.0 * (calibration.rows as f64).ln(), side: 0.0 }),
                // A table holds an infinity as the greatest number.
                cell if cell.abs() >= f64::MAX => Some(Surprise { size: f64::MAX, side: cell.signum() }),
                cell => Some(law.surprise(calibration.baselines[v].tails.as_ref(), self.draws(row), cell)),
            }
        };
        self.laws.iter().map(surprise).collect()
    }

    /// Ranks a row's surprises. In a tie, a cause comes before its effects. `as_written` gives a variable's unseen category.
    pub fn explain(
        &self,
        row: usize,
        surprises: &[Option<Surprise>],
        as_written: impl Fn(usize) -> Value,
    ) -> Result<ExplainedRow> {
        let threshold = self.scorer.threshold();
        let mut ranked = Vec::with_capacity(surprises.len());
        ranked.extend(self.laws.iter().zip(surprises).filter_map(|(law, own)| Some((law, own.as_ref()?.size))));
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let unusual = ranked.iter().filter(|&&(_, size)| size > threshold).count();
        let mut causes = Vec::new();
        for (law, surprise) in ranked.into_iter().take(unusual.max(LEAST_CAUSES)) {
            let v = law.mechanism.child;
            let name = law.mechanism.name().to_owned();
            let levels = law.mechanism.schema.levels(v);
            let expected = law.expected(self.draws(row));
            if surprise.is_nan() || expected.is_nan() {
                return Err(Error::DamagedModel { variable: name });
            }
            causes.push(Cause {
                name,
                value: if self.is_unseen(v, row) { as_written(v) } else { Value::of_cell(self.cells[v][row], levels) },
                expected: Value::of_cell(expected, levels),
                p_value: (-surprise).exp(),
                surprise,
                unusual: surprise > threshold,
            });
        }
        Ok(ExplainedRow { row: row + 1, ordinary: unusual == 0, causes })
    }
}
