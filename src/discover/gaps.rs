//! Gaps: they are filled by draws from the current graph, and the graph is learned again (structural
//! EM, in its stochastic form). An edge is kept only if the rows that have both of its ends call for it.

use std::sync::Arc;

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;

use crate::data::Frame;
use crate::error::Result;
use crate::features::Function;
use crate::numeric::parallel;
use crate::numeric::stats::least_by;
use crate::progress::Watch;
use crate::score::{Arrangement, Family, Likelihood, Score, Workspace};

/// The values that are weighed against each other for one gap, its present one among them.
const CHOICES: usize = 8;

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
    fn log_chances(&self, child: &[f64], parents: &[Vec<f64>]) -> Vec<f64> {
        // Contrasts are orthonormal, so a class is 1 + Σ contrast × its mean times as likely as overall.
        let mut sums = vec![f64::from(self.has_classes); child.len()];
        for function in &self.functions {
            let rows = function.target(child).into_iter().zip(function.predict(parents, child.len()));
            for (sum, (target, mean)) in sums.iter_mut().zip(rows) {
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
        for _ in 0..sweeps {
            for &v in self.graph.order.iter().filter(|&&v| frame.has_gaps(v)) {
                watch.check()?;
                self.redraw(frame, &mut values, v, rng);
            }
        }
        Ok(frame.with_values(values.into_iter().enumerate().filter(|&(v, _)| frame.has_gaps(v))))
    }

    /// Each gap takes the value of a row whose parents predict much the same (predictive mean
    /// matching), so it keeps the column's shape. Of a few such values, one is drawn by how well it
    /// explains the children.
    fn redraw(&self, frame: &Frame, values: &mut [Vec<f64>], v: usize, rng: &mut ChaCha8Rng) {
        let ((mut donors, missing), own) = (split_rows(frame, v), &self.conditionals[v]);
        if donors.is_empty() || missing.is_empty() {
            return;
        }
        let by_matching = !own.has_classes && !own.parents.is_empty();
        let mut means = vec![0.0; frame.height()];
        if by_matching {
            means = own.functions[0]
                .predict(&own.parents.iter().map(|&parent| &values[parent]).collect::<Vec<_>>(), frame.height());
            donors.sort_unstable_by(|&a, &b| means[a].total_cmp(&means[b]).then(a.cmp(&b)));
        }
        let reach = if by_matching { donors.len().isqrt().div_ceil(2) } else { donors.len() };
        let mut choices = Vec::with_capacity(missing.len() * CHOICES);
        for &row in &missing {
            let first = donors.partition_point(|&donor| means[donor] < means[row]);
            let last = donors.partition_point(|&donor| means[donor] <= means[row]);
            let near = &donors[first.saturating_sub(reach)..donors.len().min(last + reach)];
            choices.push(values[v][row]);
            choices.extend((1..CHOICES).map(|_| values[v][near[rng.random_range(0..near.len())]]));
        }

        // Classes are drawn from the whole column, so their own parents weigh them too.
        let weighing: Vec<usize> =
            own.has_classes.then_some(v).into_iter().chain(self.children[v].iter().copied()).collect();
        let column = |u: usize| {
            if u == v { choices.clone() } else { missing.iter().flat_map(|&row| [values[u][row]; CHOICES]).collect() }
        };
        let by_family = parallel::map(weighing, |child| {
            let conditional = &self.conditionals[child];
            let mut logs = conditional
                .log_chances(&column(child), &conditional.parents.iter().map(|&u| column(u)).collect::<Vec<_>>());
            for (logs, &row) in logs.chunks_mut(CHOICES).zip(&missing) {
                if self.score.study().is_set_in(child, frame.table_row(row)) {
                    logs.fill(0.0);
                }
            }
            logs
        });
        for (gap, &row) in missing.iter().enumerate() {
            // The least of exponential times, each at its choice's rate, is a draw by those rates.
            let logs =
                (gap * CHOICES..(gap + 1) * CHOICES).map(|k| (k, by_family.iter().map(|logs| logs[k]).sum::<f64>()));
            let times: Vec<(usize, f64)> =
                logs.map(|(k, log)| (k, rng.sample::<f64, _>(rand_distr::Exp1).ln() - log)).collect();
            values[v][row] = least_by(times, |time| time.1).map_or(values[v][row], |(k, _)| choices[k]);
        }
    }
}

/// The graph without the edges that only filled-in values support. An edge is not tested if the
/// observed rows' share of its gain is `enough` times its price.
pub(super) fn keep_observed_edges(
    workspace: &Workspace,
    score: &Likelihood,
    graph: &Arrangement,
    enough: f64,
) -> Result<Arrangement> {
    let families =
        parallel::try_map(&graph.families, |family| observed_parents(workspace, score, family.clone(), enough))?;
    Ok(Arrangement::new(graph.order.clone(), families, graph.effort))
}

fn observed_parents(
    workspace: &Workspace,
    score: &Likelihood,
    mut family: Arc<Family>,
    enough: f64,
) -> Result<Arc<Family>> {
    let (frame, child) = (workspace.frame, family.child());
    let mut tested: Vec<(f64, usize)> = Vec::new();
    for &parent in family.parents().iter().filter(|parent| !workspace.allowed.required(child).contains(parent)) {
        if frame.has_gaps(parent) || frame.has_gaps(child) {
            let share = observed_rows(frame, parent, child).len() as f64 / frame.height() as f64;
            let gain = score.fit(&family.formula.without(parent))?.cost - family.cost;
            if share * gain < enough * score.design(child).edge_cost() {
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
    rows = crate::numeric::stats::spread_rows(rows.len(), most).into_iter().map(|i| rows[i]).collect();
    let observed = score.on(&frame.with_rows(&rows));
    Ok(observed.fit(&family.formula.without(parent))?.cost - observed.fit(&family.formula)?.cost)
}
