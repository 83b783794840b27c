//! How often each edge comes back on a random half of the rows.
//!
//! A half drawn without replacement varies about as much as a bootstrap sample does. Unlike one, it
//! holds no row twice, which a flexible model would take for signal.

use std::collections::BTreeMap;

use rand::rngs::ChaCha8Rng;
use rand::seq::index;
use rand::{RngExt, SeedableRng};

use super::Frequency;
use crate::data::Frame;
use crate::error::Result;
use crate::numeric::parallel;
use crate::progress::{Stage, Watch};

/// Subsamples in hand at once. A waiting thread may start another, so this bounds the memory.
const BATCH: usize = 32;

/// Every edge that `graph` finds in any subsample, the most frequent first.
pub(super) fn frequencies(
    frame: &Frame,
    watch: &Watch,
    subsamples: usize,
    seed: u64,
    graph: impl Fn(&Frame, u64) -> Result<Vec<(usize, usize)>> + Send + Sync,
) -> Result<Vec<Frequency>> {
    watch.begin(Stage::Bootstrapping, subsamples)?;
    let mut counts: BTreeMap<(usize, usize), usize> = BTreeMap::new();
    for batch in parallel::blocks(subsamples, BATCH) {
        let graphs = parallel::try_map(batch, |number| {
            let mut rng = ChaCha8Rng::seed_from_u64(seed);
            rng.set_stream(1 + number as u64);
            watch.check()?;
            let mut rows = index::sample(&mut rng, frame.height(), frame.height().div_ceil(2)).into_vec();
            rows.sort_unstable();
            let edges = graph(&frame.with_rows(&rows), rng.random())?;
            watch.advance(1).map(|()| edges)
        })?;
        graphs.into_iter().flatten().for_each(|edge| *counts.entry(edge).or_default() += 1);
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let frequency = |((from, to), count): ((usize, usize), usize)| Frequency {
        from: frame.name(from).to_owned(),
        to: frame.name(to).to_owned(),
        frequency: count as f64 / subsamples as f64,
    };
    Ok(counts.into_iter().map(frequency).collect())
}
