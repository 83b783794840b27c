//! The greedy choice of parents: add, remove or combine them while the cost falls.

use std::sync::Arc;

use super::{Family, Workspace};
use crate::error::Result;
use crate::numeric::parallel;
use crate::regress::spline::{Candidates, Spec};

/// A change must lower the cost by more than rounding could.
const LEAST_GAIN: f64 = 1e-4;
/// Once this many of the likeliest additions have failed, the rest would too.
const MOST_TRIES: usize = 4;

/// How hard to look for a better model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Effort {
    /// One parent at a time.
    #[default]
    Single,
    /// Also parents that act in pairs.
    Pairs,
    /// Also a joint smooth of all parents.
    Full,
}

/// A family to improve.
pub(crate) struct Request<'a> {
    pub family: Arc<Family>,
    /// The variables that may be its parents, unless the knowledge forbids it.
    pub candidates: &'a [usize],
    /// Those of them that have not been tried against `family`.
    pub fresh: &'a [usize],
}

impl<'a> Request<'a> {
    /// A request for which nothing has been tried yet.
    pub fn anew(family: Arc<Family>, candidates: &'a [usize]) -> Self {
        Self { family, candidates, fresh: candidates }
    }
}

#[derive(Clone, Copy)]
enum Phase {
    Add,
    Remove,
    Combine,
    Done,
}

/// One family's descent. It hands out one spec at a time, so that several can go in step.
struct Descent<'a> {
    request: Request<'a>,
    effort: Effort,
    next_phase: Phase,
    queue: std::vec::IntoIter<Spec>,
}

impl<'a> Descent<'a> {
    fn new(request: Request<'a>, effort: Effort) -> Self {
        Self { request, effort, next_phase: Phase::Add, queue: Vec::new().into_iter() }
    }

    fn propose(&mut self, workspace: &Workspace) -> Option<Spec> {
        let Request { family, candidates: all, fresh } = &self.request;
        let (model, allowed, child) = (&workspace.model, workspace.allowed, family.spec.child);
        let candidates = Candidates { all, fresh, permitted: &|parent| allowed.permits(parent, child) };
        loop {
            if let Some(spec) = self.queue.find(|spec| allowed.required(child).iter().all(|&parent| spec.has(parent))) {
                return Some(spec);
            }
            let (specs, next_phase) = match self.next_phase {
                Phase::Add => {
                    (model.additions(family, candidates).into_iter().take(MOST_TRIES).collect(), Phase::Remove)
                }
                Phase::Remove if fresh.len() < all.len() => (Vec::new(), Phase::Combine),
                Phase::Remove => (model.removals(family), Phase::Combine),
                Phase::Combine if self.effort != Effort::Single => {
                    let specs = model.interactions(family, candidates, self.effort).into_iter();
                    (specs.map(|(spec, _)| spec).take(2 * MOST_TRIES).collect(), Phase::Done)
                }
                Phase::Combine | Phase::Done => return None,
            };
            (self.queue, self.next_phase) = (specs.into_iter(), next_phase);
        }
    }

    fn consider(&mut self, family: Arc<Family>) {
        if family.cost < self.request.family.cost - LEAST_GAIN {
            *self = Self::new(Request::anew(family, self.request.candidates), self.effort);
        }
    }
}

impl Workspace<'_> {
    /// The family at which no proposed change lowers the cost.
    pub fn improve(&self, request: Request, effort: Effort) -> Result<Arc<Family>> {
        let mut descent = Descent::new(request, effort);
        while let Some(spec) = descent.propose(self) {
            if effort != Effort::Single {
                self.watch.check()?;
            }
            descent.consider(self.model.fit(&spec)?);
        }
        Ok(descent.request.family)
    }

    /// [`Workspace::improve`] for many families, in step if the model can share fits among them.
    pub fn improve_all(&self, requests: Vec<Request>, effort: Effort) -> Result<Vec<Arc<Family>>> {
        if !self.model.shares_fits() {
            return parallel::try_map(requests, |request| self.improve(request, effort));
        }
        let mut descents: Vec<Descent> = requests.into_iter().map(|request| Descent::new(request, effort)).collect();
        loop {
            let proposals = parallel::map(&mut descents, |descent| descent.propose(self).map(|spec| (descent, spec)));
            let (active, specs): (Vec<_>, Vec<_>) = proposals.into_iter().flatten().unzip();
            if specs.is_empty() {
                return Ok(descents.into_iter().map(|descent| descent.request.family).collect());
            }
            for (descent, family) in active.into_iter().zip(self.model.fit_all(&specs)?) {
                descent.consider(family);
            }
        }
    }

    /// For each family, its fit without each of its parents in turn.
    pub fn without_each_parent(&self, families: &[Arc<Family>]) -> Result<Vec<Vec<Arc<Family>>>> {
        parallel::try_map(families, |family| {
            self.watch.check()?;
            family.spec.parents.iter().map(|&parent| self.model.fit(&family.spec.without(parent))).collect()
        })
    }
}
