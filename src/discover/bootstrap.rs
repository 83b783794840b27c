//! How often each edge comes back on a random half of the rows, or of the subjects.
//!
//! A half drawn without replacement varies about as much as a bootstrap sample does. Unlike one, it
//! holds no row twice, which a flexible model would take for signal.

use std::collections::BTreeMap;

use rand::rngs::ChaCha8Rng;
use rand::seq::index;
use rand::{RngExt, SeedableRng};

use super::learn::{Learned, Learner};
use crate::data::Frame;
use crate::diagnose::Reason;
use crate::diagnose::direction::Reasons;
use crate::error::Result;
use crate::numeric::parallel;
use crate::progress::Stage;
use crate::score::Arrangement;

/// For each edge that any half has, as (parent, child), the share of the halves that have it.
pub(super) type Shares = BTreeMap<(usize, usize), f64>;

/// `units` are the frame's rows in the groups that are drawn whole.
pub(super) fn shares(learner: &Learner, frame: &Frame, units: &[Vec<usize>], subsamples: usize) -> Result<Shares> {
    let watch = &learner.watch;
    watch.begin(Stage::Bootstrapping, subsamples)?;
    let mut counts: BTreeMap<(usize, usize), usize> = BTreeMap::new();
    // A waiting thread may start another half, so batches bound the memory.
    for batch in parallel::blocks(subsamples, 32) {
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
            let is_tie = |turned: &Arrangement| turned.families[from].has(to) && !graph.beats(turned);
            graph = graph.reversed(&workspace, (from, to))?.filter(is_tie).unwrap_or(graph);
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
