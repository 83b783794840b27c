//! The greedy choice of parents: add, remove, rescale or combine them while the score falls.

use std::sync::Arc;

use super::{Candidates, Family, Formula, Move, Proposal, Workspace};
use crate::error::Result;
use crate::numeric::parallel;

/// A change must lower the score by more than rounding could. Equivalent linear models tie, and
/// without this the choice among them would depend on the columns' units.
pub(crate) const LEAST_GAIN: f64 = 0.05;
/// Once this many of the likeliest additions have failed, the rest would too.
const MOST_TRIES: usize = 3;

/// The interactions that a model may have.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Interactions {
    /// No new ones.
    #[default]
    None,
    /// Terms in two parents.
    Pairs,
    /// Those, or a joint smooth of all parents.
    Joint,
}

/// A family to improve.
pub(crate) struct Request<'a> {
    pub family: Arc<Family>,
    /// The variables that may be its parents, unless the knowledge forbids it.
    pub candidates: &'a [usize],
    /// Those of them that have not been tried against `family`, or `None` if nothing has been tried.
    pub fresh: Option<&'a [usize]>,
}

impl<'a> Request<'a> {
    /// A request for which nothing has been tried yet.
    pub fn anew(family: Arc<Family>, candidates: &'a [usize]) -> Self {
        Self { family, candidates, fresh: None }
    }
}

/// One family's descent. It hands out one formula at a time, so that several can go in step.
struct Descent<'a> {
    request: Request<'a>,
    interactions: Interactions,
    /// The parents that it must keep, besides those that the knowledge requires.
    kept: &'a [usize],
    /// The parents whose removal has failed. Only a new term or scale can make up for one.
    needed: Vec<usize>,
    next_change: Option<Move>,
    queue: std::vec::IntoIter<Proposal>,
}

impl<'a> Descent<'a> {
    fn new(request: Request<'a>, interactions: Interactions) -> Self {
        Self {
            request,
            interactions,
            kept: &[],
            needed: Vec::new(),
            next_change: Some(Move::AddParent),
            queue: Vec::new().into_iter(),
        }
    }

    fn propose(&mut self, Workspace { score, allowed, .. }: &Workspace) -> Option<Formula> {
        let Request { family, candidates: all, fresh } = &self.request;
        let child = family.child();
        let candidates =
            Candidates { all, fresh: fresh.unwrap_or(all), permitted: &|parent| allowed.is_candidate(parent, child) };
        let combine = (self.interactions != Interactions::None)
            .then_some(Move::Combine { joint: self.interactions == Interactions::Joint });
        loop {
            let keeps_required = |proposal: &Proposal| {
                let mut needed = allowed.required(child).iter().chain(self.kept).chain(&self.needed);
                needed.all(|&parent| proposal.formula.has(parent) || !family.has(parent))
            };
            if let Some(proposal) = self.queue.find(keeps_required) {
                return Some(proposal.formula);
            }
            let change = self.next_change?;
            let mut proposals = score.changes(family, change, candidates);
            self.next_change = match change {
                Move::AddParent => {
                    proposals.truncate(MOST_TRIES);
                    // Removals and scales do not depend on the candidates, so they were tried before.
                    if fresh.is_some() { combine } else { Some(Move::RemoveTerm) }
                }
                Move::RemoveTerm => Some(Move::Rescale),
                Move::Rescale => combine,
                Move::Combine { .. } => None,
            };
            self.queue = proposals.into_iter();
        }
    }

    fn consider(&mut self, family: Arc<Family>) {
        let current = &self.request.family;
        if family.score >= current.score - LEAST_GAIN {
            self.needed.extend(current.parents().iter().filter(|&&parent| !family.has(parent)));
            return;
        }
        if !family.formula.is_within(&current.formula) {
            self.needed.clear();
        }
        self.request = Request::anew(family, self.request.candidates);
        (self.next_change, self.queue) = (Some(Move::AddParent), Vec::new().into_iter());
    }
}

impl Workspace<'_> {
    /// The family at which no proposed change lowers the score.
    pub fn improve(&self, request: Request, interactions: Interactions) -> Result<Arc<Family>> {
        Ok(self.improve_counting(request, interactions)?.0)
    }

    /// [`Workspace::improve`], with a measure of the work that does not depend on what is cached:
    /// the sum of [`Family::work`] over the fits that were tried.
    pub(super) fn improve_counting(
        &self,
        request: Request,
        interactions: Interactions,
    ) -> Result<(Arc<Family>, usize)> {
        self.descend(Descent::new(request, interactions))
    }

    /// Exactly a formula's parents, on their best scale and with whatever interactions pay.
    pub fn best_form(&self, formula: &Formula, interactions: Interactions) -> Result<Arc<Family>> {
        self.extend(Request::anew(self.score.fit(formula)?, &[]), &formula.parents, interactions)
    }

    /// [`Workspace::improve`], without the loss of any parent that is to be `kept`.
    pub fn extend(&self, request: Request, kept: &[usize], interactions: Interactions) -> Result<Arc<Family>> {
        Ok(self.descend(Descent { kept, ..Descent::new(request, interactions) })?.0)
    }

    fn descend(&self, mut descent: Descent) -> Result<(Arc<Family>, usize)> {
        let mut work = 0;
        while let Some(formula) = descent.propose(self) {
            self.watch.check()?;
            let family = self.score.fit(&formula)?;
            work += family.work;
            descent.consider(family);
        }
        Ok((descent.request.family, work))
    }

    /// [`Workspace::improve`] for many families, in step if the score can share fits among them.
    pub fn improve_all(&self, requests: Vec<Request>, interactions: Interactions) -> Result<Vec<Arc<Family>>> {
        if self.score.fit_together(&[]).is_none() {
            return parallel::try_map(requests, |request| self.improve(request, interactions));
        }
        let mut descents: Vec<Descent> =
            requests.into_iter().map(|request| Descent::new(request, interactions)).collect();
        loop {
            let proposals =
                parallel::map(&mut descents, |descent| descent.propose(self).map(|formula| (descent, formula)));
            let (active, formulas): (Vec<_>, Vec<_>) = proposals.into_iter().flatten().unzip();
            let Some(families) = self.score.fit_together(&formulas).filter(|_| !formulas.is_empty()) else {
                return Ok(descents.into_iter().map(|descent| descent.request.family).collect());
            };
            for (descent, family) in active.into_iter().zip(families?) {
                descent.consider(family);
            }
        }
    }
}
