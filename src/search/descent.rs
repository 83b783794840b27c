//! The descent: one variable at a time slides to its best place in the order.

use std::collections::VecDeque;
use std::sync::Arc;

use super::OrderSearch;
use crate::error::Result;
use crate::numeric::parallel;
use crate::numeric::stats::least_by;
use crate::score::{Arrangement, Family, LEAST_GAIN};

/// One variable in so many is tried on the same order, so that threads can work side by side. So few seldom get in each
/// other's way.
const ONE_IN: usize = 16;
const MOST_TOGETHER: usize = 32;
/// For each row, the rise in score that no later place on a slide makes good.
const HOPELESS_SLIDE: f64 = 0.3;
/// A slide that has taken this much work gives up sooner. The budget is better spent on other variables.
const CHEAP_SLIDE: usize = 300;
const HOPELESS_DEAR_SLIDE: f64 = 0.05;
/// On a short table, a slide is hopeless only past the penalty of this many edges.
const HOPELESS_EDGES: f64 = 6.0;

impl OrderSearch<'_> {
    /// The variables that look for their places on the same order. It does not depend on the threads.
    pub(super) fn tried_together(&self) -> usize {
        (self.workspace.frame.width() / ONE_IN).clamp(1, MOST_TOGETHER)
    }

    /// Moves each unsettled variable to its best place. A move unsettles the variables around it.
    pub(super) fn descend(&self, mut current: Arrangement, unsettled: Vec<usize>) -> Result<Arrangement> {
        let mut is_queued: foldhash::HashSet<usize> = unsettled.iter().copied().collect();
        let mut queue = VecDeque::from(unsettled);
        while !queue.is_empty() && current.work < self.limit {
            self.report(current.work)?;
            let batch: Vec<usize> = queue.drain(..queue.len().min(self.tried_together())).collect();
            batch.iter().for_each(|v| _ = is_queued.remove(v));
            let tries = parallel::try_map(&batch, |&v| self.best_place(&current, v))?;
            let mut is_stale = false;
            for (v, (moved, work_of_looking)) in batch.into_iter().zip(tries) {
                current.work += work_of_looking;
                // After another's move it looks again, and finds most of its fits at hand.
                let moved = if moved.is_some() && is_stale { self.best_place(&current, v)?.0 } else { moved };
                let Some(Slide { place, own, mut others, .. }) = moved else { continue };
                others.push(own);
                others.retain(|family| !family.is_same(&current.families[family.child()]));
                let changed: Vec<usize> = others.iter().map(|family| family.child()).collect();
                current.relocate(v, place, others);
                queue.extend(
                    around(&current, changed.into_iter()).into_iter().filter(|&u| u != v && is_queued.insert(u)),
                );
                is_stale = true;
            }
        }
        Ok(current)
    }

    /// A better place for `v`, if it has one, and the work of looking.
    fn best_place(&self, current: &Arrangement, v: usize) -> Result<(Option<Slide>, usize)> {
        let slides = parallel::try_map([false, true], |forwards| self.slide(current, v, forwards))?;
        let work = slides.iter().map(|(_, work)| work).sum();
        Ok((least_by(slides.into_iter().filter_map(|(moved, _)| moved), |moved| moved.rise), work))
    }

    /// The best place as `v` slides towards one end, if any beats its own, and the work that took. Only the two that swap
    /// can change parents: one loses a candidate, and one gains one.
    pub(super) fn slide(&self, start: &Arrangement, v: usize, forwards: bool) -> Result<(Option<Slide>, usize)> {
        let workspace = &self.workspace;
        let mut slide =
            Slide { place: start.position(v), own: start.families[v].clone(), others: Vec::new(), rise: 0.0 };
        let (mut best, mut work) = (None::<Slide>, 0);
        for u in self.to_pass(start, v, forwards) {
            let (falling, rising) =
                if forwards { (&slide.own, &start.families[u]) } else { (&start.families[u], &slide.own) };
            if workspace.allowed.must_precede(falling.child(), rising.child()) || self.is_hopeless(v, slide.rise, work)
            {
                break;
            }
            let before_both = |child: usize| {
                let mut candidates = start.partners(workspace, child, 0..start.position(u)).into_owned();
                candidates.retain(|&other| other != v);
                candidates
            };
            let with_rising = || [before_both(falling.child()), vec![rising.child()]].concat();
            let change = |is_loss: bool| match is_loss {
                true => start.withdrawn(workspace, rising, falling.child(), || before_both(rising.child())),
                false => start.offered(workspace, falling, &[rising.child()], with_rising),
            };
            // Along an edge, both are likely to take several fits.
            let changes = if rising.has(falling.child()) {
                parallel::try_map([true, false], change)?
            } else {
                vec![change(false)?]
            };
            for (family, own_work) in changes.into_iter().flatten() {
                work += own_work;
                slide.take(start, family);
            }
            slide.place = start.position(u);
            if slide.rise < best.as_ref().map_or(0.0, |best| best.rise) - LEAST_GAIN {
                best = Some(slide.clone());
            }
        }
        Ok((best, work))
    }

    /// Whether a slide has gone too far to be worth going on. A hub would take more and more parents on its way.
    fn is_hopeless(&self, v: usize, rise: f64, work: usize) -> bool {
        let design = self.workspace.score.design(v);
        let per_row = if work < CHEAP_SLIDE { HOPELESS_SLIDE } else { HOPELESS_DEAR_SLIDE };
        rise >= (per_row * design.effective_rows()).max(HOPELESS_EDGES * design.edge_and_slope_penalty())
    }

    /// The variables that `v` meets on its way, and that an edge could join it to or the knowledge could put it beside.
    fn to_pass(&self, start: &Arrangement, v: usize, forwards: bool) -> Vec<usize> {
        let places = if forwards { start.position(v) + 1..start.order.len() } else { 0..start.position(v) };
        let mut met = match self.workspace.allowed.is_ranked() {
            true => start.order[places].to_vec(),
            false => start.partners(&self.workspace, v, places).into_owned(),
        };
        if !forwards {
            met.reverse();
        }
        met
    }
}

/// A variable in another place.
#[derive(Clone)]
pub(super) struct Slide {
    pub place: usize,
    pub own: Arc<Family>,
    /// The new families of those that it passed.
    pub others: Vec<Arc<Family>>,
    /// That of the arrangement's score.
    pub rise: f64,
}

impl Slide {
    fn take(&mut self, start: &Arrangement, family: Arc<Family>) {
        if family.child() == self.own.child() {
            self.rise += family.score - self.own.score;
            self.own = family;
        } else if !Arc::ptr_eq(&family, &start.families[family.child()]) {
            self.rise += family.score - start.families[family.child()].score;
            self.others.push(family);
        }
    }
}

/// These variables and their parents, in order.
pub(super) fn around(arrangement: &Arrangement, variables: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut near: Vec<usize> =
        variables.flat_map(|v| arrangement.families[v].parents().iter().copied().chain([v])).collect();
    near.sort_unstable_by_key(|&v| arrangement.position(v));
    near.dedup();
    near
}
