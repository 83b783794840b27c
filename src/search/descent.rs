//! The descent: one variable at a time slides to its best place in the order.

use std::collections::VecDeque;

use super::OrderSearch;
use crate::error::Result;
use crate::numeric::parallel;
use crate::numeric::stats::least_by;
use crate::score::Arrangement;

/// One variable in so many is tried on the same order, so that threads can work side by side. So few seldom get in each
/// other's way.
const ONE_IN: usize = 16;
const MOST_TOGETHER: usize = 32;
/// For each row, the rise in cost that no later place on a slide makes good.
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
        sliding.cost - start.cost >= (per_row * design.effective_rows()).max(HOPELESS_EDGES * design.edge_cost())
    }

    /// How many variables `v` may pass on its way. Beyond the last that an edge could join it to, no cost changes.
    pub(super) fn to_pass(&self, start: &Arrangement, v: usize, forwards: bool) -> usize {
        let (before, after) = (start.before(v), &start.order[start.position(v) + 1..]);
        let is_partner = |&other: &usize| self.workspace.allowed.is_shortlisted(other, v);
        match forwards {
            true => after.iter().rposition(is_partner).map_or(0, |last| last + 1),
            false => before.iter().position(is_partner).map_or(0, |first| before.len() - first),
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
