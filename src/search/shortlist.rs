//! The pairs that a search tries on a wide table, and the order that it starts from.

use crate::error::Result;
use crate::features::{Binned, Residuals};
use crate::graph::Allowed;
use crate::numeric::parallel;
use crate::score::{Arrangement, Candidates, Family, Interactions, Workspace};

/// The variables that each one puts on the shortlist. With at most twice as many, all pairs are on it.
const NEIGHBOURS: usize = 16;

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
        let all = Vec::from_iter(0..workspace.frame.width());
        let families = parallel::try_map(&all, |&child| workspace.bare(child))?;
        let screened = prescreen(workspace, &families, &all, |_| all.len(), false)?;
        let mut likely = parallel::try_map(&families, |family| {
            let (child, permitted) = (family.child(), |parent: usize| parent != family.child());
            let fresh = screened.as_ref().map_or(&all, |screened| &screened[child]);
            let fresh = if workspace.allowed.is_given(child) { &[] } else { &fresh[..] };
            workspace.watch.advance(1)?;
            Ok::<_, crate::Error>(
                workspace.score.likely_parents(family, Candidates { all: &all, fresh, permitted: &permitted }),
            )
        })?;
        let (mut explains, mut is_explained) = (vec![0.0; all.len()], vec![0.0; all.len()]);
        for (child, ranked) in likely.iter_mut().enumerate() {
            for &(parent, expected_gain) in ranked.iter() {
                explains[parent] += expected_gain;
                is_explained[child] += expected_gain;
            }
            ranked.truncate(NEIGHBOURS);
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
    (workspace.frame.width() > 2 * NEIGHBOURS).then(|| workspace.allowed.with_shortlist(pairs))
}

/// On a very wide table, the pairs that could improve a graph in its order: those near its edges, and the earlier variables
/// that each residual follows. For interactions, also those that its size follows.
pub(crate) fn open_pairs(
    workspace: &Workspace,
    graph: &Arrangement,
    interactions: Interactions,
) -> Result<Option<Allowed>> {
    let families: Vec<_> = graph.order.iter().map(|&v| graph.families[v].clone()).collect();
    let screened =
        prescreen(workspace, &families, &graph.order, |v| graph.position(v), interactions != Interactions::None)?;
    let Some(screened) = screened else { return Ok(None) };
    let likely =
        screened.into_iter().enumerate().flat_map(|(child, own)| own.into_iter().map(move |parent| (parent, child)));
    Ok(only(workspace, near_pairs(graph).into_iter().chain(likely).collect()))
}

/// By child, the few of the first `reach(child)` candidates that its residuals follow most. It is the only part of a search
/// that meets all pairs, and a table that is narrow enough for the exact screen has none.
fn prescreen(
    workspace: &Workspace,
    families: &[std::sync::Arc<Family>],
    candidates: &[usize],
    reach: impl Fn(usize) -> usize + Sync,
    with_sizes: bool,
) -> Result<Option<Vec<Vec<usize>>>> {
    let score = workspace.score;
    // A variable that experiments set has fewer rows of its own, and keeps all its candidates.
    let rows_of = |family: &Family| score.design(family.child()).frame().height();
    let shared = families.iter().find(|family| rows_of(family) == workspace.frame.height());
    let Some(design) = shared.map(|family| score.design(family.child())).filter(|design| !design.is_narrow()) else {
        return Ok(None);
    };
    let (mut screened, binned) = (vec![Vec::new(); candidates.len()], parallel::map(candidates, |&v| design.binned(v)));

    let found = parallel::try_map(families.chunks(Binned::LANES), |some| {
        workspace.watch.check()?;
        let (mut found, mut targets) = (Vec::new(), Vec::new());
        for family in some.iter().filter(|family| !workspace.allowed.is_given(family.child())) {
            let child = family.child();
            if !std::ptr::eq(score.design(child), design) {
                found.push((child, Vec::from_iter(0..reach(child))));
                continue;
            }
            for residuals in score.residuals(family) {
                targets.push((child, Residuals::new(residuals.values.clone())));
                targets.extend(with_sizes.then(|| (child, Residuals::new(residuals.sizes()))));
            }
        }
        for some in targets.chunks(Binned::LANES) {
            let lanes: Vec<(&Residuals, usize)> =
                some.iter().map(|(child, residuals)| (residuals, reach(*child))).collect();
            found.extend(some.iter().map(|target| target.0).zip(Binned::likeliest(&binned, &lanes, 2 * NEIGHBOURS)));
        }
        Ok::<_, crate::Error>(found)
    })?;
    for (child, places) in found.into_iter().flatten() {
        screened[child].extend(places.into_iter().map(|place| candidates[place]));
    }
    for own in &mut screened {
        own.sort_unstable();
        own.dedup();
    }
    Ok(Some(screened))
}
