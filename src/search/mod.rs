//! Better orders, by a cost that ignores units.
//!
//! An order costs the sum of its families' costs. One variable at a time moves to its best place
//! until none moves, as in FLOP (Wienöbst, Henckel and Weichwald, 2025). Iterated local search then
//! gets the order out of local optima: it reverses an edge, and descends again. If that finds any,
//! there may be more, and it also starts again from random orders.

mod shortlist;
#[cfg(test)]
mod twins;

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

pub(crate) use shortlist::{Associations, neighbourhoods};

use crate::error::Result;
use crate::graph::Allowed;
use crate::numeric::parallel;
use crate::numeric::stats::least_by;
use crate::score::{Arrangement, DECISIVE, FIRM, Interactions, Workspace};

/// The steps that [`search`] or [`descend`] reports to its observer.
pub(crate) const STEPS: usize = 1000;

/// The random orders that are descended from, at most.
const RESTARTS: usize = 4;
/// A phase may take some thousand fits for each of the first hundred variables, and a tenth of that for each further
/// one. Sparse graphs need far fewer.
const WORK_PER_VARIABLE: usize = 30_000;
const FIRST_VARIABLES: usize = 100;
/// In the first guess, being explained by others makes a variable late by this much less than explaining them makes it early.
const OF_BEING_EXPLAINED: f64 = 0.8;
/// One variable in so many is tried on the same order, so that threads can work side by side. So few seldom get in each
/// other's way. Most reversals fail, so a few more of those are.
const ONE_IN: usize = 16;
const MOST_TOGETHER: usize = 32;
const MORE_REVERSALS: usize = 3;
/// For each row, the rise in cost that no descent makes good after a reversal, and no later place on a slide.
const HOPELESS_REVERSAL: f64 = 0.1;
const HOPELESS_SLIDE: f64 = 0.3;
/// A slide that has taken this much work gives up sooner. The budget is better spent on other variables.
const CHEAP_SLIDE: usize = 300;
const HOPELESS_DEAR_SLIDE: f64 = 0.05;
/// On a short table, a slide is hopeless only past the price of so many edges.
const HOPELESS_EDGES: f64 = 6.0;
/// For each row, the gain from interactions that may change a variable's place.
const STRONG_INTERACTION: f64 = 0.1;

struct Search<'a> {
    workspace: Workspace<'a>,
    /// The work that one phase may take; see [`Arrangement::work`].
    budget: usize,
    /// The work at which the current phase stops.
    limit: usize,
    /// The work at which it began, the steps of progress that it has, and those that it has reported.
    progress: Mutex<(usize, usize, usize)>,
}

/// The best order found from a start, with each variable's family. The cost `is_flat` if no curve or noise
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
    best = Search::new(workspace, &allowed).phase(best, STEPS / 4, Search::descend_all)?;
    if allowed.is_some() {
        // On a wide table, the first descent shows which pairs the shortlist lacks.
        best = best.improved(workspace, Interactions::None)?;
        allowed = associations.shortlisted(workspace, Some(&best));
    }
    let (mut search, first_cost) = (Search::new(workspace, &allowed), best.cost);
    let has_settled = best.work < start.work + search.budget;
    best = search.phase(best, STEPS / 4, |search, first| {
        let first = if allowed.is_some() { search.descend_all(first)? } else { first };
        search.perturb_each_edge(first)
    })?;
    // On a wide table, a second start would be no better everywhere. Nor would it where one descent takes a whole budget.
    let restarts =
        if allowed.is_none() && has_settled && (is_flat || best.cost < first_cost - DECISIVE) { RESTARTS } else { 0 };
    best = search.phase(best, STEPS / 4, |search, best| search.restart(best, restarts, &mut rng))?;

    // Interactions are dear, so they come in last, and only their neighbourhoods move again.
    search.phase(best, STEPS / 4, |search, additive| {
        let with_pairs = additive.improved(&search.workspace, Interactions::Pairs)?;
        let unsettled = around(&with_pairs, interacting_strongly(workspace, &with_pairs)?.into_iter());
        let moved = search.descend(with_pairs, unsettled)?;
        if moved.cost < additive.cost - FIRM { search.perturb_each_edge(moved) } else { Ok(moved) }
    })
}

/// The nearest order in which no single variable has a better place.
pub(crate) fn descend(workspace: &Workspace, associations: &Associations, start: &Arrangement) -> Result<Arrangement> {
    Search::new(workspace, &associations.shortlisted(workspace, Some(start))).phase(
        start.clone(),
        STEPS,
        Search::descend_all,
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
    while let Some(next) = least_by(workspace.allowed.ready(&remaining), |&v| key(v)) {
        remaining.retain(|&v| v != next);
        order.push(next);
    }
    order
}

impl<'a> Search<'a> {
    /// `shortlisted` stands in for the workspace's allowed parents, if there is a shortlist.
    fn new(workspace: &Workspace<'a>, shortlisted: &'a Option<Allowed>) -> Self {
        let width = workspace.frame.width();
        let budget = WORK_PER_VARIABLE * width.min(FIRST_VARIABLES + width / 10);
        let workspace = Workspace { allowed: shortlisted.as_ref().unwrap_or(workspace.allowed), ..workspace.clone() };
        Self { workspace, budget, limit: 0, progress: Mutex::default() }
    }

    /// Runs one phase on a fresh budget. It counts for so many steps of progress.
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
            if (other.cost - best.cost).abs() < DECISIVE {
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
        let mut queue = VecDeque::from(edges);
        while !queue.is_empty() && best.work < self.limit {
            let batch: Vec<_> = queue.drain(..queue.len().min(self.tried_together() + MORE_REVERSALS)).collect();
            let tries = parallel::try_map(&batch, |&edge| self.perturb(&best, edge))?;
            let work = best.work + tries.iter().flatten().map(|tried| tried.work - best.work).sum::<usize>();
            let better: Vec<_> = batch
                .into_iter()
                .zip(tries)
                .filter_map(|(edge, tried)| Some((edge, tried?)))
                .filter(|(_, tried)| tried.beats(&best))
                .collect();
            queue.extend(better.iter().map(|(edge, _)| *edge));
            if let Some((_, next)) = least_by(better, |(_, tried)| tried.cost) {
                for child in next.changed_from(&best) {
                    for &parent in next.families[child].parents() {
                        if !queue.contains(&(parent, child)) {
                            queue.push_back((parent, child));
                        }
                    }
                }
                best = next;
            }
            best.work = work;
        }
        Ok(best)
    }

    /// Reverses an edge, and descends from there.
    fn perturb(&self, best: &Arrangement, (from, to): (usize, usize)) -> Result<Option<Arrangement>> {
        if !best.families[to].has(from) {
            return Ok(None);
        }
        let Some(turned) = best.reversed(&self.workspace, (from, to))? else { return Ok(None) };
        if turned.cost > best.cost + HOPELESS_REVERSAL * self.workspace.score.design(to).evidence() {
            return Ok(Some(turned));
        }
        // The edge's ends go last, or they would only move straight back.
        let mut unsettled = around(&turned, turned.changed_from(best));
        unsettled.sort_by_key(|&v| v == from || v == to);
        self.descend(turned, unsettled).map(Some)
    }

    fn tried_together(&self) -> usize {
        (self.workspace.frame.width() / ONE_IN).clamp(1, MOST_TOGETHER)
    }

    /// Moves each unsettled variable to its best place. A move unsettles the variables around it.
    fn descend(&self, mut current: Arrangement, unsettled: Vec<usize>) -> Result<Arrangement> {
        let mut queue = VecDeque::from(unsettled);
        while !queue.is_empty() && current.work < self.limit {
            self.report(current.work)?;
            let batch: Vec<usize> = queue.drain(..queue.len().min(self.tried_together())).collect();
            let tries = parallel::try_map(&batch, |&v| self.best_place(&current, v))?;
            let (mut work, mut is_stale) = (current.work, false);
            for (v, (moved, work_of_looking)) in batch.into_iter().zip(tries) {
                work += work_of_looking;
                // After another's move it looks again, and finds most of its fits at hand.
                let moved = if moved.is_some() && is_stale { self.best_place(&current, v)?.0 } else { moved };
                let Some(moved) = moved else { continue };
                for other in around(&moved, moved.changed_from(&current)) {
                    if other != v && !queue.contains(&other) {
                        queue.push_back(other);
                    }
                }
                (current, is_stale) = (moved, true);
            }
            current.work = work;
        }
        Ok(current)
    }

    /// The arrangement with `v` in a better place, if it has one, and the work of looking.
    fn best_place(&self, current: &Arrangement, v: usize) -> Result<(Option<Arrangement>, usize)> {
        let slides = parallel::try_map([false, true], |forwards| self.slide(current, v, forwards))?;
        let work = slides.iter().map(|(_, work)| work).sum();
        Ok((least_by(slides.into_iter().filter_map(|(moved, _)| moved), |moved| moved.cost), work))
    }

    /// The best arrangement as `v` slides towards one end, if any beats this one, and the work that took.
    fn slide(&self, start: &Arrangement, v: usize, forwards: bool) -> Result<(Option<Arrangement>, usize)> {
        let passed = self.to_pass(start, v, forwards);
        if passed == 0 {
            return Ok((None, 0));
        }
        let (mut sliding, mut best) = (start.clone(), None::<Arrangement>);
        for _ in 0..passed {
            let front = if forwards { sliding.position(v) } else { sliding.position(v) - 1 };
            if self.is_hopeless(start, &sliding, v) || !sliding.swap(&self.workspace, front)? {
                break;
            }
            if sliding.beats(best.as_ref().unwrap_or(start)) {
                best = Some(sliding.clone());
            }
        }
        Ok((best, sliding.work - start.work))
    }

    /// Whether a slide has gone too far to be worth going on. A hub would take more and more parents on its way.
    fn is_hopeless(&self, start: &Arrangement, sliding: &Arrangement, v: usize) -> bool {
        let design = self.workspace.score.design(v);
        let per_row = if sliding.work - start.work < CHEAP_SLIDE { HOPELESS_SLIDE } else { HOPELESS_DEAR_SLIDE };
        sliding.cost - start.cost >= (per_row * design.evidence()).max(HOPELESS_EDGES * design.edge_cost())
    }

    /// How many variables `v` may pass on its way. Beyond the last that an edge could join it to, no cost changes.
    fn to_pass(&self, start: &Arrangement, v: usize, forwards: bool) -> usize {
        let (before, after) = (start.before(v), &start.order[start.position(v) + 1..]);
        let is_partner = |&other: &usize| self.workspace.allowed.is_shortlisted(other, v);
        match forwards {
            true => after.iter().rposition(is_partner).map_or(0, |last| last + 1),
            false => before.iter().position(is_partner).map_or(0, |first| before.len() - first),
        }
    }
}

/// The variables whose interactions gain enough to change their place.
fn interacting_strongly(workspace: &Workspace, arrangement: &Arrangement) -> Result<Vec<usize>> {
    let mut variables = Vec::new();
    for (v, family) in arrangement.families.iter().enumerate() {
        let gain = workspace.score.fit(&family.formula.additive())?.cost - family.cost;
        variables.extend((gain > STRONG_INTERACTION * workspace.score.design(v).evidence()).then_some(v));
    }
    Ok(variables)
}

/// These variables and their parents, in order.
fn around(arrangement: &Arrangement, variables: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut near: Vec<usize> =
        variables.flat_map(|v| arrangement.families[v].parents().iter().copied().chain([v])).collect();
    near.sort_unstable_by_key(|&v| arrangement.position(v));
    near.dedup();
    near
}
