//! Some rows on their way through an anomaly scorer.

use std::cell::OnceCell;
use std::ops::Range;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::conditional::{Conditional, FARTHEST};
use super::ranking::{Finding, rank};
use super::{AnomalyScorer, Cause, ExplainedRow};
use crate::data::Value;
use crate::error::{Error, Result};
use crate::numeric::hash;

/// The times that a row's missing values are drawn from their parents.
pub(super) const DRAWS: usize = 16;
/// The causes that every row lists. It lists more if they are all unusual.
const LEAST_CAUSES: usize = 3;

/// The cell of a category that the model's table lacks.
pub(super) const UNSEEN: f64 = -1.0;

/// Each mechanism's law in some rows. A row's results do not depend on the other rows.
pub(super) struct Batch<'a> {
    scorer: &'a AnomalyScorer,
    /// By variable and row, with NaN for a missing value.
    cells: &'a [&'a [f64]],
    /// Where each row's draws start, and then their number.
    starts: Vec<usize>,
    /// Each variable's value in each draw.
    values: Vec<f64>,
    /// By mechanism. A rival's is found when it is needed, and there is none if that fails.
    laws: Vec<OnceCell<Option<Conditional<'a>>>>,
}

impl<'a> Batch<'a> {
    pub fn new(scorer: &'a AnomalyScorer, cells: &'a [&'a [f64]]) -> Result<Self> {
        let (schema, rows) = (scorer.mechanisms.schema(), cells[0].len());
        let laws = (0..scorer.mechanisms.count_with_rivals()).map(|_| OnceCell::new()).collect();
        let mut batch = Self { scorer, cells, starts: vec![0], values: Vec::new(), laws };
        let mut generators = Vec::with_capacity(rows);
        for row in 0..rows {
            let is_complete = (0..cells.len()).all(|v| batch.is_known(v, row));
            generators.push((!is_complete).then(|| batch.generator(row)));
            batch.starts.push(batch.starts[row] + if is_complete { 1 } else { DRAWS });
        }
        let draws = batch.starts[rows];
        batch.values = vec![0.0; cells.len() * draws];
        for v in scorer.mechanisms.order() {
            let law = batch.conditional(v)?;
            for (row, generator) in generators.iter_mut().enumerate() {
                for draw in batch.draws(row) {
                    batch.values[v * draws + draw] = match generator {
                        Some(rng) if !batch.is_known(v, row) => law.given.draw(draw, rng),
                        _ => schema.to_class(v, cells[v][row].clamp(f64::MIN, f64::MAX)),
                    };
                }
            }
            batch.laws[v] = Some(law).into();
        }
        Ok(batch)
    }

    fn conditional(&self, number: usize) -> Result<Conditional<'a>> {
        let (mechanism, draws) = (self.scorer.mechanisms.numbered(number), self.starts[self.starts.len() - 1]);
        let parents: Vec<&[f64]> = mechanism.causes.iter().map(|&u| &self.values[u * draws..][..draws]).collect();
        Conditional::new(mechanism, &parents, draws, &self.scorer.calibration.pasts)
    }

    pub fn law(&self, number: usize) -> Option<&Conditional<'a>> {
        self.laws[number].get_or_init(|| self.conditional(number).ok()).as_ref()
    }

    pub fn draws(&self, row: usize) -> Range<usize> {
        self.starts[row]..self.starts[row + 1]
    }

    /// A row's values, with any that are missing imputed once.
    pub fn values_in(&self, row: usize) -> Vec<f64> {
        self.values.chunks(self.starts[self.starts.len() - 1]).map(|draws| draws[self.starts[row]]).collect()
    }

    /// A variable's cell, which is NaN unless it is finite and of a known category.
    pub fn cell(&self, v: usize, row: usize) -> f64 {
        if self.is_known(v, row) && self.cells[v][row].abs() < f64::MAX { self.cells[v][row] } else { f64::NAN }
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

    /// What a row shows of a mechanism, unless its variable is missing or is not judged.
    pub fn finding(&self, number: usize, row: usize) -> Option<Finding> {
        let calibration = &self.scorer.calibration;
        let (baseline, law) = (calibration.baselines[number].as_ref()?, self.law(number)?);
        let (v, cell) = (law.mechanism.child, self.cells[law.mechanism.child][row]);
        if cell.is_nan() {
            return None;
        }
        if self.is_unseen(v, row) {
            let size = calibration.surprise_of_the_unseen();
            return Some(Finding::alone(size, (2.0 * size).sqrt()));
        }
        // A table holds an infinity as the greatest number.
        if cell.abs() >= f64::MAX {
            return Some(Finding::alone(f64::MAX, FARTHEST.powi(6)));
        }
        let (deviation, level) = (law.deviation(self.draws(row), cell), &calibration.levels[v]);
        let surprise = baseline.surprise(law, deviation);
        if law.mechanism.kind() != crate::data::Kind::Number {
            return Some(Finding::new(surprise, deviation.z, deviation.z));
        }
        let residual = level.standardised(deviation.residual, baseline.residual);
        Some(Finding::new(surprise, residual, level.standardised(cell - level.scale.mean, level.scale.deviation)))
    }

    /// Ranks a row's causes. `findings` are those of the variables' own mechanisms and then of the constants, and
    /// `as_written` gives the value of either. An unusual row comes with the number of its first cause.
    pub fn explain(
        &self,
        row: usize,
        findings: &[Option<Finding>],
        as_written: impl Fn(usize) -> Value,
    ) -> Result<(ExplainedRow, Option<usize>)> {
        let (calibration, width) = (&self.scorer.calibration, self.cells.len());
        let mut ranked = rank(self.scorer, self.scorer.threshold(), findings, |rival| self.finding(rival, row));
        // In one row, what made it unusual comes first.
        ranked.sort_by_key(|own| !own.verdict.is_blamed());
        let blamed = ranked.iter().filter(|own| own.verdict.is_blamed()).count();
        let (first, mut causes) = (ranked.first().filter(|_| blamed > 0).map(|own| own.column), Vec::new());
        for own in ranked.into_iter().take(blamed.max(LEAST_CAUSES)) {
            let (v, surprise) = (own.column, own.finding.surprise);
            let name = self.scorer.name(v).to_owned();
            let (value, expected) = if v < width {
                let levels = self.scorer.mechanisms.schema().levels(v);
                let expected = self.law(own.verdict.shown).map_or(f64::NAN, |law| law.expected(self.draws(row)));
                if surprise.is_nan() || expected.is_nan() {
                    return Err(Error::DamagedModel { variable: name });
                }
                let value =
                    if self.is_unseen(v, row) { as_written(v) } else { Value::of_cell(self.cells[v][row], levels) };
                (value, Value::of_cell(expected, levels))
            } else {
                (as_written(v), calibration.constants[v - width].value.clone())
            };
            let (unusual, candidate) = (own.verdict.is_sure(), own.verdict.is_candidate);
            causes.push(Cause { name, value, expected, p_value: (-surprise).exp(), surprise, unusual, candidate });
        }
        Ok((ExplainedRow { row: row + 1, ordinary: blamed == 0, causes }, first))
    }
}
