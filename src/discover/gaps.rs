//! Gaps: they are filled by draws from the current graph, and the graph is learned again (structural
//! EM, in its stochastic form). An edge is kept only if the rows that have both of its ends call for it.

use std::sync::Arc;

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::data::Frame;
use crate::error::Result;
use crate::features::Function;
use crate::numeric::parallel;
use crate::numeric::simd::{add_scaled, sum_by};
use crate::numeric::special::quick_exp;
use crate::numeric::stats::{range, sort_key, spread_rows, stretched};
use crate::progress::Watch;
use crate::score::{Arrangement, Family, Likelihood, Residuals, Score, Workspace};

/// The values that are weighed against each other for one gap, its present one among them.
const CHOICES: usize = 8;
/// The gaps that are drawn as one task. Their choices fit the processor's cache.
const BATCH: usize = 512;
/// The rows that give their values to gaps. They show a column's shape to a part in a hundred.
const MOST_DONORS: usize = 10_000;
/// An edge that gains this many times its price in the observed rows needs no fresh fit there. A
/// curve's coefficients, which were fitted with the filled-in values, could explain twice the price.
const CLEAR_GAIN: f64 = 5.0;

/// The rows in which a variable is observed, and those in which it is not.
fn split_rows(frame: &Frame, v: usize) -> (Vec<usize>, Vec<usize>) {
    (0..frame.height()).partition(|&row| frame.is_observed(v, row))
}

/// The frame with each gap filled by a random value of its column.
pub(super) fn fill_at_random(frame: &Frame, rng: &mut ChaCha8Rng) -> Frame {
    let mut filled = Vec::new();
    for v in (0..frame.width()).filter(|&v| frame.has_gaps(v)) {
        let (mut values, (observed, missing)) = (frame.raw(v).into_owned(), split_rows(frame, v));
        for row in missing {
            values[row] = observed.choose(rng).map_or(0.0, |&donor| values[donor]);
        }
        filled.push((v, values));
    }
    if filled.is_empty() { frame.clone() } else { frame.with_values(filled) }
}

/// A family's fitted mean, with normal errors around it, or with shares for classes.
struct Conditional {
    parents: Vec<usize>,
    /// One for a number, and one for each contrast of classes.
    functions: Vec<Function>,
    has_classes: bool,
}

impl Conditional {
    /// The logarithm of the child's chance in each row, up to a term in the child alone.
    fn log_chances(&self, child: &[f64], parents: &[Vec<f64>], rows: usize) -> Vec<f64> {
        // Contrasts are orthonormal, so a class is 1 + Σ contrast × its mean times as likely as overall.
        let mut sums = vec![f64::from(self.has_classes); rows];
        for function in &self.functions {
            let (targets, means) = (function.target(child), function.predict(parents, rows));
            for ((sum, target), mean) in sums.iter_mut().zip(&*stretched(&targets, rows)).zip(means) {
                *sum +=
                    if self.has_classes { target * mean } else { -0.5 * (target - mean).powi(2) / function.variance };
            }
        }
        if self.has_classes { sums.into_iter().map(|ratio| ratio.max(0.01).ln()).collect() } else { sums }
    }
}

/// Draws every gap again, given the rest of its row: some sweeps of Gibbs sampling.
pub(super) struct Sampler<'a> {
    conditionals: Vec<Conditional>,
    children: Vec<Vec<usize>>,
    graph: &'a Arrangement,
    score: &'a Likelihood<'a>,
}

impl<'a> Sampler<'a> {
    pub fn new(score: &'a Likelihood<'a>, graph: &'a Arrangement) -> Self {
        let conditionals = parallel::map(&graph.families, |family| Conditional {
            parents: family.parents().to_vec(),
            functions: score.conditional(family),
            has_classes: score.is_categorical(family.child()),
        });
        Self { conditionals, children: graph.children(), graph, score }
    }

    /// `frame` has the score's variables on any rows, with its gaps filled.
    pub fn refill(&self, watch: &Watch, frame: &Frame, sweeps: usize, rng: &mut ChaCha8Rng) -> Result<Frame> {
        let mut values: Vec<Vec<f64>> = (0..frame.width()).map(|v| frame.raw(v).into_owned()).collect();
        let rows = parallel::map(0..frame.width(), |v| split_rows(frame, v));
        for _ in 0..sweeps {
            for &v in self.graph.order.iter().filter(|&&v| !rows[v].0.is_empty() && !rows[v].1.is_empty()) {
                watch.check()?;
                let (observed, missing) = &rows[v];
                let donors = self.donors(&values, v, observed);
                let batches: Vec<(&[usize], u64)> = missing.chunks(BATCH).map(|gaps| (gaps, rng.random())).collect();
                let drawn = parallel::map(batches, |(gaps, seed)| {
                    let mut rng = ChaCha8Rng::seed_from_u64(seed);
                    let choices = self.choices(&values, v, gaps, &donors, &mut rng);
                    draw(&choices, &self.log_weights(frame, &values, v, gaps, &choices), &mut rng)
                });
                missing.iter().zip(drawn.concat()).for_each(|(&row, value)| values[v][row] = value);
            }
        }
        Ok(frame.with_values(values.into_iter().enumerate().filter(|&(v, _)| frame.has_gaps(v))))
    }

    /// What a variable's parents predict for it in some rows. Classes have no such mean, and get 0.
    fn means(&self, values: &[Vec<f64>], v: usize, rows: &[usize]) -> Vec<f64> {
        let own = &self.conditionals[v];
        if own.has_classes {
            return vec![0.0; rows.len()];
        }
        own.functions[0].predict(&own.parents.iter().map(|&u| picked(&values[u], rows)).collect::<Vec<_>>(), rows.len())
    }

    /// Rows in which a variable was observed, by the [`sort_key`] of their mean, with their values.
    fn donors(&self, values: &[Vec<f64>], v: usize, observed: &[usize]) -> Vec<(i64, f64)> {
        let rows: Vec<usize> = spread_rows(observed.len(), MOST_DONORS).into_iter().map(|i| observed[i]).collect();
        let mut donors: Vec<_> =
            self.means(values, v, &rows).into_iter().map(sort_key).zip(picked(&values[v], &rows)).collect();
        donors.sort_by_key(|&(mean, _)| mean);
        donors
    }

    /// Each gap's present value, and those of a few rows whose parents predict much the same
    /// (predictive mean matching). A value drawn from those keeps the column's shape.
    fn choices(
        &self,
        values: &[Vec<f64>],
        v: usize,
        gaps: &[usize],
        donors: &[(i64, f64)],
        rng: &mut ChaCha8Rng,
    ) -> Vec<f64> {
        let (reach, mut choices) = (donors.len().isqrt().div_ceil(2), Vec::with_capacity(gaps.len() * CHOICES));
        for (&row, mean) in gaps.iter().zip(self.means(values, v, gaps).into_iter().map(sort_key)) {
            let (first, last) =
                (donors.partition_point(|donor| donor.0 < mean), donors.partition_point(|donor| donor.0 <= mean));
            let near = &donors[first.saturating_sub(reach)..donors.len().min(last + reach)];
            choices.push(values[v][row]);
            choices.extend((1..CHOICES).map(|_| near[rng.random_range(0..near.len())].1));
        }
        choices
    }

    /// How well each choice explains the variable's children.
    fn log_weights(&self, frame: &Frame, values: &[Vec<f64>], v: usize, gaps: &[usize], choices: &[f64]) -> Vec<f64> {
        let column = |u: usize| if u == v { choices.to_vec() } else { picked(&values[u], gaps) };
        let mut weights = vec![0.0; choices.len()];
        // Classes are drawn from the whole column, so their own parents weigh them too.
        for child in self.conditionals[v].has_classes.then_some(v).into_iter().chain(self.children[v].iter().copied()) {
            let conditional = &self.conditionals[child];
            let parents: Vec<Vec<f64>> = conditional.parents.iter().map(|&u| column(u)).collect();
            let logs = conditional.log_chances(&column(child), &parents, choices.len());
            for ((weights, logs), &row) in weights.chunks_mut(CHOICES).zip(logs.chunks(CHOICES)).zip(gaps) {
                if !self.score.study().is_set_in(child, frame.table_row(row)) {
                    add_scaled(weights, 1.0, logs);
                }
            }
        }
        weights
    }
}

fn picked(values: &[f64], rows: &[usize]) -> Vec<f64> {
    rows.iter().map(|&row| values[row]).collect()
}

/// One of each gap's choices, drawn by their weights.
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

/// The graph without the edges that only filled-in values support.
pub(super) fn keep_observed_edges(
    workspace: &Workspace,
    score: &Likelihood,
    graph: &Arrangement,
) -> Result<Arrangement> {
    let families = parallel::try_map(&graph.families, |family| observed_parents(workspace, score, family.clone()))?;
    Ok(Arrangement::new(graph.order.clone(), families, graph.effort))
}

fn observed_parents(workspace: &Workspace, score: &Likelihood, mut family: Arc<Family>) -> Result<Arc<Family>> {
    let (frame, child) = (workspace.frame, family.child());
    let mut tested: Vec<(f64, usize)> = Vec::new();
    for &parent in family.parents().iter().filter(|parent| !workspace.allowed.required(child).contains(parent)) {
        if frame.has_gaps(parent) || frame.has_gaps(child) {
            let without = score.fit(&family.formula.without(parent))?;
            if rough_gain(score, &family, &without, parent) < CLEAR_GAIN * score.design(child).edge_cost() {
                tested.push((observed_gain(score, &family, parent)?, parent));
            }
        }
        workspace.watch.check()?;
    }
    // The weakest goes first, since another may only have shared its effect.
    tested.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (k, (_, parent)) in tested.into_iter().take_while(|&(gain, _)| gain <= 0.0).enumerate() {
        if k == 0 || observed_gain(score, &family, parent)? <= 0.0 {
            family = score.fit(&family.formula.without(parent))?;
        }
    }
    Ok(family)
}

/// [`observed_gain`] from the residuals at hand, without fitting those rows afresh.
fn rough_gain(score: &Likelihood, with: &Family, without: &Family, parent: usize) -> f64 {
    let (design, child) = (score.design(with.child()), with.child());
    let is_observed = |row: usize| design.frame().is_observed(child, row) && design.frame().is_observed(parent, row);
    let observed: Vec<f32> = design.sample().iter().map(|&row| f32::from(is_observed(row))).collect();
    let squares = |family: &Family| {
        let of_one = |residuals: &Residuals| sum_by(&residuals.values, &observed, |r, is| is * r * r);
        f64::from(score.residuals(family).iter().map(of_one).sum::<f32>()).max(f64::MIN_POSITIVE)
    };
    // The residuals of a count grow as its fit improves, so its edges always get the exact test.
    design.weighed(f64::from(observed.iter().sum::<f32>()) * (squares(without) / squares(with)).ln(), 0.0)
}

fn observed_rows(frame: &Frame, a: usize, b: usize) -> Vec<usize> {
    (0..frame.height()).filter(|&row| frame.is_observed(a, row) && frame.is_observed(b, row)).collect()
}

/// How far a parent lowers its child's cost, in the rows in which both were observed.
pub(crate) fn observed_gain(score: &Likelihood, family: &Family, parent: usize) -> Result<f64> {
    let frame = score.frame();
    let mut rows: Vec<usize> = observed_rows(frame, parent, family.child());
    if 2 * rows.len() < crate::data::Dataset::MIN_ROWS {
        return Ok(0.0);
    }
    // No more rows are needed than a design's sample, which shows the least effect.
    let most = score.design(family.child()).sample().len();
    rows = spread_rows(rows.len(), most).into_iter().map(|i| rows[i]).collect();
    let observed = score.on(&frame.with_rows(&rows));
    Ok(observed.fit(&family.formula.without(parent))?.cost - observed.fit(&family.formula)?.cost)
}
