//! Imputing a table's missing values from the mechanisms, given the rest of each row.

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::Mechanisms;
use crate::data::{Frame, Study};
use crate::error::Result;
use crate::graph::children_of;
use crate::numeric::parallel;
use crate::numeric::special::quick_exp;
use crate::numeric::stats::{picked, range};
use crate::progress::Watch;

/// The values that are weighed against each other for one missing value, its present one among them.
const CHOICES: usize = 8;
/// The missing values that are drawn as one task. Their choices fit the processor's cache.
const BATCH: usize = 512;

fn missing_rows(frame: &Frame, v: usize) -> Vec<usize> {
    (0..frame.height()).filter(|&row| frame.has_missing(v) && !frame.is_observed(v, row)).collect()
}

/// The rounds of fitting and drawing after which this share of the start's influence is left. Each round keeps about
/// the share that is missing of the worst column.
pub(crate) fn rounds_to_leave(share: f64, frame: &Frame) -> usize {
    const MOST_ROUNDS: f64 = 20.0;
    let fewest = (0..frame.width()).filter(|&v| frame.has_missing(v)).map(|v| frame.rows_with(&[v]).len()).min();
    let missing = 1.0 - fewest.unwrap_or(frame.height()) as f64 / frame.height() as f64;
    (share.ln() / missing.ln()).ceil().clamp(0.0, MOST_ROUNDS) as usize
}

/// The frame with each missing value imputed as a random value of its column.
pub(crate) fn impute_at_random(frame: &Frame, rng: &mut ChaCha8Rng) -> Frame {
    let incomplete = (0..frame.width()).filter(|&v| frame.has_missing(v));
    let imputed = parallel::map(incomplete.map(|v| (v, rng.random())), |(v, seed)| {
        let (mut values, mut rng) = (frame.raw(v).into_owned(), ChaCha8Rng::seed_from_u64(seed));
        let (observed, missing): (Vec<usize>, Vec<usize>) =
            (0..values.len()).partition(|&row| frame.is_observed(v, row));
        for row in missing {
            values[row] = observed.choose(&mut rng).map_or(0.0, |&donor| values[donor]);
        }
        (v, values)
    });
    if imputed.is_empty() { frame.clone() } else { frame.with_values(imputed) }
}

/// Gibbs sampling. A missing value's choices come from its own mechanism, and are weighed by how well they explain its
/// children.
pub(crate) struct GibbsSampler<'a> {
    mechanisms: &'a Mechanisms,
    children: Vec<Vec<usize>>,
    study: &'a Study,
    watch: &'a Watch,
}

impl<'a> GibbsSampler<'a> {
    pub fn new(mechanisms: &'a Mechanisms, study: &'a Study, watch: &'a Watch) -> Self {
        Self { mechanisms, children: children_of(&mechanisms.parent_lists()), study, watch }
    }

    /// Draws every missing value again, this many times. `frame` has the mechanisms' variables on any rows, with its
    /// missing values imputed.
    pub fn impute(&self, frame: &Frame, sweeps: usize, rng: &mut ChaCha8Rng) -> Result<Frame> {
        let mut values = parallel::map(0..frame.width(), |v| frame.raw(v).into_owned());
        let missing = parallel::map(0..frame.width(), |v| missing_rows(frame, v));
        let is_set = |v: usize, row: usize| self.study.is_set_in(v, frame.table_row(row));
        for _ in 0..sweeps {
            self.sweep(&mut values, &missing, &is_set, rng)?;
        }
        Ok(frame.with_values(values.into_iter().enumerate().filter(|&(v, _)| frame.has_missing(v))))
    }

    /// Draws each variable's values again in its rows of `missing`.
    pub fn sweep(
        &self,
        values: &mut [Vec<f64>],
        missing: &[Vec<usize>],
        is_set: &(dyn Fn(usize, usize) -> bool + Sync),
        rng: &mut ChaCha8Rng,
    ) -> Result<()> {
        for v in self.mechanisms.order() {
            let batches: Vec<(&[usize], u64)> = missing[v].chunks(BATCH).map(|rows| (rows, rng.random())).collect();
            let drawn = parallel::try_map(batches, |(rows, seed)| {
                self.watch.check()?;
                let mut rng = ChaCha8Rng::seed_from_u64(seed);
                let choices = self.choices(values, v, rows, &mut rng)?;
                Ok(draw(&choices, &self.log_weights(values, v, rows, &choices, is_set)?, &mut rng))
            })?;
            missing[v].iter().zip(drawn.concat()).for_each(|(&row, value)| values[v][row] = value);
        }
        Ok(())
    }

    /// For each missing value, its present imputation, and a few draws given its parents.
    fn choices(&self, values: &[Vec<f64>], v: usize, rows: &[usize], rng: &mut ChaCha8Rng) -> Result<Vec<f64>> {
        let (mechanism, mut choices) = (self.mechanisms.of(v), Vec::with_capacity(rows.len() * CHOICES));
        let parents: Vec<Vec<f64>> = mechanism.causes.iter().map(|&u| picked(&values[u], rows)).collect();
        let given = mechanism.given(&parents, rows.len())?;
        for (i, &row) in rows.iter().enumerate() {
            choices.extend((1..CHOICES).map(|_| given.draw(i, rng)));
            choices.push(values[v][row]);
        }
        Ok(choices)
    }

    fn log_weights(
        &self,
        values: &[Vec<f64>],
        v: usize,
        rows: &[usize],
        choices: &[f64],
        is_set: &dyn Fn(usize, usize) -> bool,
    ) -> Result<Vec<f64>> {
        let column = |&u: &usize| if u == v { choices.to_vec() } else { picked(&values[u], rows) };
        let mut weights = vec![0.0; choices.len()];
        for &child in &self.children[v] {
            let mechanism = self.mechanisms.of(child);
            let given = mechanism.given(&mechanism.causes.iter().map(column).collect::<Vec<_>>(), choices.len())?;
            for (i, &row) in rows.iter().enumerate().filter(|&(_, &row)| !is_set(child, row)) {
                for (choice, weight) in weights.iter_mut().enumerate().skip(i * CHOICES).take(CHOICES) {
                    *weight = (*weight + given.log_likelihood(choice, values[child][row])).max(f64::MIN);
                }
            }
        }
        Ok(weights)
    }
}

/// One of each missing value's choices, drawn by their weights.
fn draw(choices: &[f64], log_weights: &[f64], rng: &mut ChaCha8Rng) -> Vec<f64> {
    let mut drawn = Vec::new();
    for (choices, logs) in choices.chunks(CHOICES).zip(log_weights.chunks(CHOICES)) {
        let (most, mut totals, mut total) = (range(logs).1, [0.0; CHOICES], 0.0);
        for (slot, log) in totals.iter_mut().zip(logs) {
            total += quick_exp((log - most) as f32);
            *slot = total;
        }
        let point = total * rng.random::<f32>();
        drawn.push(choices[totals[..CHOICES - 1].iter().filter(|&&total| total <= point).count()]);
    }
    drawn
}
