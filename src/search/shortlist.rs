//! The pairs that a search tries on a wide table, and the order that it starts from.

use std::ops::Range;

use crate::error::Result;
use crate::graph::{Allowed, PairSet};
use crate::numeric::parallel;
use crate::score::{Arrangement, Candidates, Workspace};

/// The variables that each one puts on the shortlist. With at most twice as many, all pairs are on it.
const NEIGHBOURS: usize = 16;
/// The children whose full lists of likely parents are held at once, and those that are screened as one task.
const BATCH: usize = 128;
const TASK: usize = 8;

/// What each variable, on its own, is expected to explain of each other.
pub(crate) struct Associations {
    /// For each child, its likeliest parents, with their expected gain.
    likely: Vec<Vec<(usize, f64)>>,
    /// For each variable, the sum of its expected gains to all others.
    pub explains: Vec<f64>,
    pub is_explained: Vec<f64>,
}

impl Associations {
    pub fn screen(workspace: &Workspace) -> Result<Self> {
        let (width, mut likely) = (workspace.frame.width(), Vec::new());
        let all: Vec<usize> = (0..width).collect();
        let (mut explains, mut is_explained) = (vec![0.0; width], vec![0.0; width]);
        for batch in parallel::blocks(width, BATCH) {
            let ranked = parallel::try_map(parallel::blocks(batch.len(), TASK), |some| {
                likely_parents(workspace, batch.start + some.start..batch.start + some.end, &all)
            })?;
            for mut ranked in ranked.into_iter().flatten() {
                for &(parent, expected_gain) in &ranked {
                    explains[parent] += expected_gain;
                    is_explained[likely.len()] += expected_gain;
                }
                ranked.truncate(NEIGHBOURS);
                likely.push(ranked.to_vec());
            }
        }
        Ok(Self { likely, explains, is_explained })
    }

    /// On a wide table, the parents that are worth trying: each variable's likeliest, and those near it in a graph.
    pub fn shortlisted(&self, workspace: &Workspace, graph: Option<&Arrangement>) -> Option<Allowed> {
        let mut pairs = graph.map(near_pairs).unwrap_or_default();
        for (child, likely) in self.likely.iter().enumerate() {
            pairs.extend(likely.iter().map(|&(parent, _)| (parent, child)));
        }
        only(workspace, pairs)
    }
}

/// On a wide table, the parents that are worth trying when one edge of a graph is turned round.
pub(crate) fn neighbourhoods(workspace: &Workspace, graph: &Arrangement) -> Option<Allowed> {
    only(workspace, near_pairs(graph))
}

/// Each edge, and each of its ends with the parents of both.
fn near_pairs(graph: &Arrangement) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    for (parent, child) in graph.edges() {
        for &other in graph.families[child].parents().iter().chain(graph.families[parent].parents()) {
            pairs.extend([(other, parent), (other, child)]);
        }
    }
    pairs
}

/// The knowledge, with a shortlist of these pairs either way round. A narrow table needs none.
fn only(workspace: &Workspace, pairs: Vec<(usize, usize)>) -> Option<Allowed> {
    let width = workspace.frame.width();
    if width <= 2 * NEIGHBOURS {
        return None;
    }
    let mut shortlist = PairSet::new(width);
    for (a, b) in pairs {
        shortlist.insert(a, b);
        shortlist.insert(b, a);
    }
    Some(workspace.allowed.with_shortlist(shortlist))
}

/// The likely parents of each of some children, the likeliest first. A few candidates at a time meet
/// all the children, so that they stay in the processor's cache.
fn likely_parents(workspace: &Workspace, children: Range<usize>, all: &[usize]) -> Result<Vec<Vec<(usize, f64)>>> {
    let families: Vec<_> = children.map(|child| workspace.bare(child)).collect::<Result<_>>()?;
    let mut ranked = vec![Vec::new(); families.len()];
    for fresh in all.chunks(2 * NEIGHBOURS) {
        workspace.watch.check()?;
        for (family, ranked) in
            families.iter().zip(&mut ranked).filter(|(family, _)| !workspace.allowed.is_given(family.child()))
        {
            ranked.extend(
                workspace
                    .score
                    .likely_parents(family, Candidates { all, fresh, permitted: &|parent| parent != family.child() }),
            );
        }
    }
    ranked.iter_mut().for_each(|ranked| ranked.sort_by(|a, b| b.1.total_cmp(&a.1)));
    workspace.watch.advance(families.len()).map(|()| ranked)
}
