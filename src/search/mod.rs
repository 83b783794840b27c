//! Better orders, by a score that ignores units.
//!
//! An order's score is the sum of its families' scores. One variable at a time moves to its best place
//! until none moves, as in FLOP (Wienöbst, Henckel and Weichwald, 2025). Iterated local search then
//! gets the order out of local optima: it reverses an edge, and descends again. If that finds any,
//! there may be more, and it also starts again from random orders.

mod descent;
mod shortlist;
#[cfg(test)]
mod twins;

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use descent::around;
pub(crate) use shortlist::{Associations, neighbourhoods, open_pairs};

use crate::error::Result;
use crate::graph::Allowed;
use crate::numeric::parallel;
use crate::numeric::stats::least_by;
use crate::score::{Arrangement, DECISIVE, FIRM, Family, Interactions, Spares, Workspace};

/// The steps that [`search`] or [`descend`] reports to its observer.
pub(crate) const STEPS: usize = 1000;

/// The random orders that are descended from, at most.
const RESTARTS: usize = 4;
/// A phase may take some thousand fits for each of the first hundred variables, and a tenth of that for each further
/// one. Sparse graphs need far fewer.
const WORK_PER_VARIABLE: usize = 30_000;
const FIRST_VARIABLES: usize = 100;
/// A flat score takes this many times the work, since only colliders show the way, and a fit of categories counts as more work.
const IF_FLAT: usize = 8;
/// In the first guess, being explained by others makes a variable late by this much less than explaining them makes it early.
const OF_BEING_EXPLAINED: f64 = 0.8;
/// Most reversals fail, so this many more of them than of moves are tried on the same order.
const MORE_REVERSALS: usize = 3;
/// For each row, the rise in score after a reversal that no descent makes good.
const HOPELESS_REVERSAL: f64 = 0.1;

struct OrderSearch<'a> {
    workspace: Workspace<'a>,
    /// The work that one phase may take; see [`Arrangement::work`].
    budget: usize,
    /// The work at which the current phase stops.
    limit: usize,
    /// The work at which it began, the steps of progress that it has, and those that it has reported.
    progress: Mutex<(usize, usize, usize)>,
    spares: Spares,
}

/// The best order found from a start, with each variable's family. The score `is_flat` if no curve or noise
/// can direct most edges. One move then seldom shows the way, and random starts are always tried.
pub(crate) fn search(
    workspace: &Workspace,
    associations: &Associations,
    start: &Arrangement,
    is_flat: bool,
    seed: u64,
) -> Result<Arrangement> {
    let (mut best, mut rng) = (start.clone(), ChaCha8Rng::seed_from_u64(seed));
    best.interactions = Interactions::None;
    let mut allowed = associations.shortlisted(workspace, Some(&best));
    let effort = if is_flat && workspace.frame.width() <= FIRST_VARIABLES { IF_FLAT } else { 1 };
    best = OrderSearch::new(workspace, &allowed, effort).phase(best, STEPS / 4, OrderSearch::descend_all)?;
    if allowed.is_some() {
        // On a wide table, the first descent shows which pairs the shortlist lacks.
        best = improved(workspace, &best, Interactions::None)?;
        allowed = associations.shortlisted(workspace, Some(&best));
    }
    let (mut search, first_score) = (OrderSearch::new(workspace, &allowed, effort), best.score);
    let has_settled = best.work < start.work + search.budget;
    best = search.phase(best, STEPS / 4, |search, first| {
        let first = if allowed.is_some() { search.descend_all(first)? } else { first };
        search.perturb_each_edge(first)
    })?;
    // On a wide table, a second start would be no better everywhere. Nor would it where one descent takes a whole budget.
    let restarts =
        if allowed.is_none() && has_settled && (is_flat || best.score < first_score - DECISIVE) { RESTARTS } else { 0 };
    best = search.phase(best, STEPS / 4, |search, best| search.restart(best, restarts, &mut rng))?;

    // Interactions are dear, so they come in last, and only their neighbourhoods move again.
    search.phase(best, STEPS / 4, |search, additive| {
        let with_pairs = additive.improved(&search.workspace, Interactions::Pairs)?;
        let may_move = |&v: &usize| shows_interaction(workspace, &with_pairs.families[v]);
        let unsettled = around(&with_pairs, (0..additive.order.len()).filter(may_move));
        let moved = search.descend(with_pairs, unsettled)?;
        if moved.score < additive.score - FIRM { search.perturb_each_edge(moved) } else { Ok(moved) }
    })
}

/// The same order, with every family improved from all the variables before it.
pub(crate) fn improved(workspace: &Workspace, graph: &Arrangement, interactions: Interactions) -> Result<Arrangement> {
    let allowed = open_pairs(workspace, graph, interactions)?;
    graph.improved(
        &Workspace { allowed: allowed.as_ref().unwrap_or(workspace.allowed), ..workspace.clone() },
        interactions,
    )
}

/// The nearest order in which no single variable has a better place.
pub(crate) fn descend(workspace: &Workspace, associations: &Associations, start: &Arrangement) -> Result<Arrangement> {
    OrderSearch::new(workspace, &associations.shortlisted(workspace, Some(start)), 1).phase(
        start.clone(),
        STEPS,
        OrderSearch::descend_all,
    )
}

/// The order in which those that explain much, and are explained little, come first.
pub(crate) fn first_guess(workspace: &Workspace, associations: &Associations) -> Result<Arrangement> {
    let lateness = |v: usize| OF_BEING_EXPLAINED * associations.is_explained[v] - associations.explains[v];
    let order = order_by(workspace, lateness);
    let allowed = associations.shortlisted(workspace, None);
    arrange(&Workspace { allowed: allowed.as_ref().unwrap_or(workspace.allowed), ..workspace.clone() }, order)
}

/// An order with each variable's best parents, one at a time.
pub(crate) fn arrange(workspace: &Workspace, order: Vec<usize>) -> Result<Arrangement> {
    let families = parallel::try_map(0..order.len(), |v| workspace.bare(v))?;
    Arrangement::new(order, families, Interactions::None).improved(workspace, Interactions::None)
}

/// The variables by a key, as far as the knowledge allows.
fn order_by(workspace: &Workspace, key: impl Fn(usize) -> f64) -> Vec<usize> {
    let (mut remaining, mut order) = ((0..workspace.frame.width()).collect::<Vec<_>>(), Vec::new());
    remaining.sort_by(|&a, &b| key(a).total_cmp(&key(b)));
    while !remaining.is_empty() {
        let mut ready = workspace.allowed.ready(&remaining);
        // One that waits may be the next once another has gone.
        if ready.len() == remaining.len() {
            order.append(&mut remaining);
        } else {
            order.push(ready.swap_remove(0));
            remaining.retain(|v| Some(v) != order.last());
        }
    }
    order
}

impl<'a> OrderSearch<'a> {
    /// `shortlisted` stands in for the workspace's allowed parents, if there is a shortlist. `effort` scales the budget.
    fn new(workspace: &Workspace<'a>, shortlisted: &'a Option<Allowed>, effort: usize) -> Self {
        let width = workspace.frame.width();
        let budget = effort * WORK_PER_VARIABLE * width.min(FIRST_VARIABLES + width / 10);
        let workspace = Workspace { allowed: shortlisted.as_ref().unwrap_or(workspace.allowed), ..workspace.clone() };
        Self { workspace, budget, limit: 0, progress: Mutex::default(), spares: Spares::default() }
    }

    /// Runs one phase on a fresh budget. It counts for this many steps of progress.
    fn phase(
        &mut self,
        start: Arrangement,
        steps: usize,
        run: impl FnOnce(&Self, Arrangement) -> Result<Arrangement>,
    ) -> Result<Arrangement> {
        (self.limit, self.progress) = (start.work + self.budget, Mutex::new((start.work, steps, 0)));
        let found = run(self, start)?;
        self.report(self.limit).map(|()| found)
    }

    /// Tells the observer what share of the phase's budget is spent.
    fn report(&self, work: usize) -> Result<()> {
        let mut progress = self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        let (began, steps, reported) = *progress;
        progress.2 = (steps * (work.min(self.limit) - began) / self.budget).max(reported);
        self.workspace.watch.advance(progress.2 - reported)
    }

    fn descend_all(&self, start: Arrangement) -> Result<Arrangement> {
        let order = start.order.clone();
        self.descend(start, order)
    }

    /// Descends from random orders, until one ends as well as the best so far.
    fn restart(&self, mut best: Arrangement, restarts: usize, rng: &mut ChaCha8Rng) -> Result<Arrangement> {
        for _ in 0..restarts {
            let keys: Vec<f64> = best.order.iter().map(|_| rng.random()).collect();
            let mut other = arrange(&self.workspace, order_by(&self.workspace, |v| keys[v]))?;
            other.work = best.work;
            other = self.descend_all(other)?;
            best.work = other.work;
            if (other.score - best.score).abs() < DECISIVE {
                break;
            }
            best = if other.beats(&best) { self.perturb_each_edge(other)? } else { best };
            if best.work >= self.limit {
                break;
            }
        }
        Ok(best)
    }

    /// Tries each edge the other way round, until none that is new gives a better order.
    fn perturb_each_edge(&self, mut best: Arrangement) -> Result<Arrangement> {
        // An early edge that is the wrong way round misleads all that follow it, so those go first.
        let mut edges: Vec<(usize, usize)> = best.edges().collect();
        edges.sort_by_key(|&(from, to)| (best.position(to), best.position(from)));
        let mut is_queued: foldhash::HashSet<(usize, usize)> = edges.iter().copied().collect();
        let mut queue = VecDeque::from(edges);
        while !queue.is_empty() && best.work < self.limit {
            let batch: Vec<_> = queue.drain(..queue.len().min(self.tried_together() + MORE_REVERSALS)).collect();
            batch.iter().for_each(|edge| _ = is_queued.remove(edge));
            let tries = parallel::try_map(&batch, |&edge| self.perturb(&best, edge))?;
            let work = best.work + tries.iter().map(|tried| tried.1).sum::<usize>();
            let better: Vec<_> =
                batch.into_iter().zip(tries).filter_map(|(edge, tried)| Some((edge, tried.0?))).collect();
            let mut again: Vec<(usize, usize)> = better.iter().map(|(edge, _)| *edge).collect();
            if let Some((_, next)) = least_by(better, |(_, tried)| tried.score) {
                for child in next.changed_from(&best) {
                    again.extend(next.families[child].parents().iter().map(|&parent| (parent, child)));
                }
                self.spares.keep(std::mem::replace(&mut best, next));
            }
            queue.extend(again.into_iter().filter(|&edge| is_queued.insert(edge)));
            best.work = work;
        }
        Ok(best)
    }

    /// Reverses an edge, and descends from there. It gives the arrangement if that is better, and the work.
    fn perturb(&self, best: &Arrangement, (from, to): (usize, usize)) -> Result<(Option<Arrangement>, usize)> {
        if !best.families[to].has(from) {
            return Ok((None, 0));
        }
        let mut turned = self.spares.copy(best);
        let hopeless = best.score + HOPELESS_REVERSAL * self.workspace.score.design(to).effective_rows();
        if turned.reverse(&self.workspace, (from, to))? && turned.score <= hopeless {
            // The edge's ends go last, or they would only move straight back.
            let mut unsettled = around(&turned, turned.changed_from(best));
            unsettled.sort_by_key(|&v| v == from || v == to);
            turned = self.descend(turned, unsettled)?;
        }
        let work = turned.work - best.work;
        if turned.beats(best) {
            return Ok((Some(turned), work));
        }
        self.spares.keep(turned);
        Ok((None, work))
    }
}

/// Whether a family has an interaction, or heteroscedastic noise. That is how one looks from the wrong side.
fn shows_interaction(workspace: &Workspace, family: &Family) -> bool {
    let design = workspace.score.design(family.child());
    family.is_joint || design.effective_rows() * workspace.heteroscedasticity(family) > design.edge_and_slope_penalty()
}
