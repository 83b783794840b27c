//! How often each edge comes back on a random half of the rows, or of the subjects.
//!
//! A half drawn without replacement varies about as much as a bootstrap sample does. Unlike one, it
//! holds no row twice, which a flexible model would take for signal.

use std::collections::BTreeMap;

use rand::rngs::ChaCha8Rng;
use rand::seq::index;
use rand::{RngExt, SeedableRng};

use super::learn::{Learned, Learner};
use crate::confidence::direction::Reasons;
use crate::data::Frame;
use crate::error::Result;
use crate::graph::group_by_depth;
use crate::model::{Frequency, Prepared, Reason};
use crate::numeric::parallel;
use crate::progress::Stage;
use crate::score::{Arrangement, LEAST_GAIN, Reversal};

/// For each edge that any half has, as (parent, child), the share of the halves that have it.
pub(super) type Shares = BTreeMap<(usize, usize), f64>;

/// The halves that run at once. A waiting thread may start another, so this bounds the memory.
const BATCH: usize = 32;

pub(super) fn shares(learner: &Learner, prepared: &Prepared, subsamples: usize) -> Result<Shares> {
    let (watch, frame) = (&learner.watch, &prepared.frame);
    let units = group_by_depth(0..frame.height(), &prepared.unit_numbers(frame));
    watch.begin(Stage::Bootstrapping, subsamples)?;
    let mut counts: BTreeMap<(usize, usize), usize> = BTreeMap::new();
    for batch in parallel::blocks(subsamples, BATCH) {
        let graphs = parallel::try_map(batch, |number| {
            let mut rng = ChaCha8Rng::seed_from_u64(learner.seed);
            rng.set_stream(1 + number as u64);
            watch.check()?;
            let drawn = index::sample(&mut rng, units.len(), units.len().div_ceil(2));
            let mut rows: Vec<usize> = drawn.into_iter().flat_map(|unit| units[unit].iter().copied()).collect();
            rows.sort_unstable();
            let on_half = Learner { watch: watch.nested(), seed: rng.random(), ..learner.clone() };
            let learned = on_half.learn(&frame.with_rows(&rows))?;
            let edges: Vec<_> = toss_ties(&on_half, &learned, &mut rng)?.edges().collect();
            watch.advance(1).map(|()| edges)
        })?;
        graphs.into_iter().flatten().for_each(|edge| *counts.entry(edge).or_default() += 1);
    }
    Ok(counts.into_iter().map(|(edge, count)| (edge, count as f64 / subsamples as f64)).collect())
}

/// The graph with a coin tossed for each edge that fits equally well either way. The search would
/// settle such a tie alike on every half, and that would look like evidence.
fn toss_ties(learner: &Learner, learned: &Learned, rng: &mut ChaCha8Rng) -> Result<Arrangement> {
    let (workspace, mut graph) = (learner.workspace(&learned.score), learned.finding.graph.clone());
    if learned.finding.peeling.is_some() {
        return Ok(graph);
    }
    for (from, to) in learned.finding.graph.edges() {
        if graph.is_covered((from, to)) && rng.random() {
            match Reversal::in_graph(&workspace, &graph, (from, to))? {
                Some((reversal, turned)) if turned.families[from].has(to) && reversal.lead() <= LEAST_GAIN => {
                    graph = turned
                }
                _ => {}
            }
        }
    }
    Ok(graph)
}

/// Leaves undecided each edge that points the other way in over a fifth of the halves that have it.
pub(super) fn mark_unstable(shares: &Shares, reasons: &mut Reasons) {
    let share = |from: usize, to: usize| shares.get(&(from, to)).copied().unwrap_or(0.0);
    for (&(from, to), reason) in reasons {
        if 4.0 * share(to, from) > share(from, to) && !matches!(reason, Reason::Knowledge | Reason::Confounded) {
            *reason = Reason::Unstable;
        }
    }
}

/// The bootstrap's edges by name, the most frequent first.
pub(super) fn named(frame: &Frame, shares: Shares) -> Vec<Frequency> {
    let name = |v: usize| frame.name(v).to_owned();
    let mut all: Vec<Frequency> = shares
        .into_iter()
        .map(|((from, to), frequency)| Frequency { from: name(from), to: name(to), frequency })
        .collect();
    all.sort_by(|a, b| b.frequency.total_cmp(&a.frequency));
    all
}
