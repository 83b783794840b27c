//! Settling close calls.
//!
//! A weak parent adds so little variance that its child may by chance be placed first. The two
//! orders then differ in which of the two explains the other, and that can be compared far more
//! exactly than two variances can. So each such edge is tried the other way round.

use std::sync::Arc;

use crate::error::Result;
use crate::graph::positions;
use crate::model::{Effort, Family, Request, Workspace};
use crate::numeric::parallel;
use crate::numeric::stats::median;

/// An edge is a close call if its child's variance without it is within this many standard errors
/// of its parent's.
const REACH: f64 = 2.5;
/// The lead, in −2 log likelihood, that settles a direction: odds of 20 to 1.
pub(crate) const DECISIVE: f64 = 6.0;
/// A turn can open the way for another. After three passes there is next to nothing left to find.
const PASSES: usize = 3;

/// An order, with each variable's predictors.
pub(super) struct Placement {
    pub order: Vec<usize>,
    pub families: Vec<Arc<Family>>,
}

/// What it takes to reverse an edge.
struct Turn {
    /// The child and its ancestors, as far as they stand after the parent. They move ahead of it.
    ahead: Vec<usize>,
    /// The families that change.
    families: Vec<Arc<Family>>,
    /// How far the score rises.
    loss: f64,
}

impl Placement {
    /// Reverses the close calls that fit better the other way round, and returns those that are
    /// still in doubt, as (parent, child).
    pub fn settle(&mut self, workspace: &Workspace) -> Result<Vec<(usize, usize)>> {
        let noise_variance = median(self.families.iter().map(|family| workspace.variance(family)).collect());
        let mut doubts = Vec::new();
        for pass in 0..=PASSES {
            let edges =
                self.order.iter().flat_map(|&to| self.families[to].spec.parents.iter().map(move |&from| (from, to)));
            let places = positions(&self.order);
            let losses = parallel::try_map(edges.collect::<Vec<_>>(), |edge| {
                Ok(self.turn(workspace, &places, edge, noise_variance)?.map(|turn| (edge, turn.loss)))
            })?;
            doubts = losses.into_iter().flatten().filter(|&(_, loss)| loss < DECISIVE).collect();
            doubts.sort_by(|a, b| a.1.total_cmp(&b.1));
            if pass == PASSES || doubts.first().is_none_or(|&(_, loss)| loss >= 0.0) {
                break;
            }
            for &(edge, _) in doubts.iter().filter(|&&(_, loss)| loss < 0.0) {
                let turn = self.turn(workspace, &positions(&self.order), edge, noise_variance)?;
                turn.filter(|turn| turn.loss < 0.0).into_iter().for_each(|turn| self.apply(edge.0, turn));
            }
        }
        Ok(doubts.into_iter().map(|(edge, _)| edge).collect())
    }

    /// The turn of an edge, if it is a close call and the knowledge leaves its direction open.
    fn turn(
        &self,
        workspace: &Workspace,
        places: &[usize],
        (from, to): (usize, usize),
        noise_variance: f64,
    ) -> Result<Option<Turn>> {
        workspace.watch.check()?;
        let (model, parent) = (&workspace.model, &self.families[from]);
        let reach = workspace.variance(parent) + REACH * std::f64::consts::SQRT_2 * workspace.standard_error(parent);
        let without = |v: usize| model.fit(&self.families[v].spec.without(from));
        if !self.families[to].spec.has(from)
            || workspace.allowed.settles(from, to)
            || workspace.variance(&*without(to)?) > reach
        {
            return Ok(None);
        }
        let mut ahead = vec![to];
        for &v in self.order[places[from] + 1..places[to]].iter().rev() {
            if ahead.iter().any(|&later| self.families[later].spec.has(v) || workspace.allowed.must_precede(v, later)) {
                ahead.push(v);
            }
        }
        ahead.reverse();
        for &v in &ahead {
            let needs_it = self.families[v].spec.has(from) && workspace.variance(&*without(v)?) > reach;
            if needs_it || workspace.allowed.must_precede(from, v) {
                return Ok(None);
            }
        }
        let (before, mut families) = ([&self.order[..places[from]], &ahead].concat(), Vec::new());
        for (&v, place) in ahead.iter().zip(places[from]..).filter(|&(&v, _)| self.families[v].spec.has(from)) {
            families.push(workspace.improve(Request::anew(without(v)?, &before[..place]), Effort::Single)?);
        }
        let request = Request { family: parent.clone(), candidates: &before, fresh: &ahead };
        families.push(workspace.improve(request, Effort::Single)?);
        let score = |family: &Family| workspace.equal_score(family, noise_variance);
        let loss = families.iter().map(|family| score(family) - score(&self.families[family.spec.child])).sum();
        Ok(Some(Turn { ahead, families, loss }))
    }

    fn apply(&mut self, parent: usize, turn: Turn) {
        self.order.retain(|v| !turn.ahead.contains(v));
        let place = self.order.iter().position(|&v| v == parent).unwrap_or(0);
        self.order.splice(place..place, turn.ahead);
        for family in turn.families {
            let child = family.spec.child;
            self.families[child] = family;
        }
    }
}
