//! How often each edge comes back on a random half of the rows, or of the subjects.
//!
//! A half drawn without replacement varies about as much as a bootstrap sample does. Unlike one, it
//! holds no row twice, which a flexible model would take for signal.

use std::collections::BTreeMap;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::learn::{Learned, Learner};
use crate::confidence::direction::{Direction, Directions, Orienter};
use crate::confidence::support::Misfit;
use crate::data::Frame;
use crate::error::Result;
use crate::model::Frequency;
use crate::numeric::parallel;
use crate::prepare::Prepared;
use crate::progress::Stage;

/// For each edge that any half has, as (parent, child), the share of the halves that have it.
pub(super) type Shares = BTreeMap<(usize, usize), f64>;

/// The halves that run at once. A waiting thread may start another, so this bounds the memory.
const BATCH: usize = 32;
/// Log odds below this are a tie.
const TIE: f64 = 0.5;

pub(super) fn shares(learner: &Learner, prepared: &Prepared, subsamples: usize) -> Result<Shares> {
    let (watch, frame) = (&learner.watch, &prepared.frame);
    watch.begin(Stage::Bootstrapping, subsamples)?;
    let mut counts: BTreeMap<(usize, usize), usize> = BTreeMap::new();
    for batch in parallel::blocks(subsamples, BATCH) {
        let graphs = parallel::try_map(batch, |number| {
            let mut rng = ChaCha8Rng::seed_from_u64(learner.seed);
            rng.set_stream(1 + number as u64);
            watch.check()?;
            let half = prepared.random_half(frame, &mut rng);
            let on_half = Learner { watch: watch.nested(), seed: rng.random(), ..learner.clone() };
            let learned = on_half.learn(&half)?;
            let edges = directed(&on_half, prepared, &learned, &mut rng)?;
            watch.advance(1).map(|()| edges)
        })?;
        graphs.into_iter().flatten().for_each(|edge| *counts.entry(edge).or_default() += 1);
    }
    Ok(counts.into_iter().map(|(edge, count)| (edge, count as f64 / subsamples as f64)).collect())
}

/// A half's edges, pointing as its own evidence has them. A coin is tossed for each tie, which the search would settle
/// alike on every half.
fn directed(
    learner: &Learner,
    prepared: &Prepared,
    learned: &Learned,
    rng: &mut ChaCha8Rng,
) -> Result<Vec<(usize, usize)>> {
    let score = learned.searched.as_ref().unwrap_or(&learned.score);
    let (workspace, finding) = (learner.workspace(score), &learned.finding);
    if finding.peeling.is_some() {
        return Ok(finding.graph.edges().collect());
    }
    let (graph, settled) =
        (finding.graph.refitted(&workspace)?, finding.directions_from_variances(&workspace, prepared));
    let directions = Orienter::new(&workspace, score, &graph, &Misfit::default()).orient(settled)?;
    let tossed = |((from, to), direction): ((usize, usize), Direction)| {
        if direction.log_odds < TIE && rng.random() { (to, from) } else { (from, to) }
    };
    Ok(directions.into_iter().map(tossed).collect())
}

/// Holds each direction to the odds that the halves give it.
pub(super) fn hold(directions: &mut Directions, shares: &Shares) {
    let share = |from: usize, to: usize| shares.get(&(from, to)).copied().unwrap_or(0.0);
    directions.iter_mut().for_each(|(&(from, to), direction)| direction.hold_to(share(from, to), share(to, from)));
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
