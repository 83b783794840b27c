//! An order with each variable's best parents, kept up to date as variables move.

use std::sync::Arc;

use super::greedy::LEAST_GAIN;
use super::{Family, Interactions, Request, Workspace};
use crate::error::Result;
use crate::graph::{positions, topological_order};
use crate::numeric::parallel;

/// A family, and the work of finding it.
type Improved = (Arc<Family>, usize);

#[derive(Clone, Default)]
pub(crate) struct Arrangement {
    pub order: Vec<usize>,
    positions: Vec<usize>,
    /// By variable. Each has its parents from those before it.
    pub families: Vec<Arc<Family>>,
    /// The sum of their costs.
    pub cost: f64,
    /// Those that a family may take on when it changes.
    pub interactions: Interactions,
    /// The work of all the changes so far; see [`Workspace::improve_counting`].
    pub work: usize,
}

impl Arrangement {
    /// These families, as they are.
    pub fn new(order: Vec<usize>, families: Vec<Arc<Family>>, interactions: Interactions) -> Self {
        let cost = families.iter().map(|family| family.cost).sum();
        Self { positions: positions(&order), order, families, cost, interactions, work: 0 }
    }

    /// These families in some order of theirs, or else a cycle.
    pub fn of_families(families: Vec<Arc<Family>>) -> Result<Self, Vec<usize>> {
        let order = topological_order(&families.iter().map(|family| family.parents().to_vec()).collect::<Vec<_>>())?;
        Ok(Self::new(order, families, Interactions::None))
    }

    /// The same order and formulas, under this workspace's score. A joint smooth stays only if it pays there too.
    pub fn refitted(&self, workspace: &Workspace) -> Result<Self> {
        let families = parallel::try_map(&self.families, |family| {
            let same = workspace.score.fit(&family.formula)?;
            let of_terms = workspace.score.fit(&family.formula.with_terms_only());
            of_terms.map(|of_terms| if of_terms.cost < same.cost { of_terms } else { same })
        })?;
        Ok(Self::new(self.order.clone(), families, self.interactions))
    }

    /// The same order, with every family improved with these interactions.
    pub fn improved(&self, workspace: &Workspace, interactions: Interactions) -> Result<Self> {
        let request = |family: &Arc<Family>| Request::anew(family.clone(), self.before(family.child()));
        let families = workspace.improve_all(self.families.iter().map(request).collect(), interactions)?;
        Ok(Self { work: self.work, ..Self::new(self.order.clone(), families, interactions) })
    }

    pub fn position(&self, v: usize) -> usize {
        self.positions[v]
    }

    /// The variables before `v`.
    pub fn before(&self, v: usize) -> &[usize] {
        &self.order[..self.positions[v]]
    }

    /// Each edge, as (parent, child).
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        self.families.iter().flat_map(|family| family.parents().iter().map(|&parent| (parent, family.child())))
    }

    /// Each variable's children.
    pub fn children(&self) -> Vec<Vec<usize>> {
        let mut children = vec![Vec::new(); self.order.len()];
        self.edges().for_each(|(parent, child)| children[parent].push(child));
        children
    }

    pub fn are_adjacent(&self, a: usize, b: usize) -> bool {
        self.families[a].has(b) || self.families[b].has(a)
    }

    /// The variables whose model is not the one that they have in `other`.
    pub fn changed_from(&self, other: &Self) -> impl Iterator<Item = usize> {
        (0..self.order.len()).filter(move |&v| !self.families[v].is_same(&other.families[v]))
    }

    pub fn beats(&self, other: &Self) -> bool {
        self.cost < other.cost - LEAST_GAIN
    }

    /// Swaps the variables at `front` and the place after it, unless the knowledge forbids that.
    ///
    /// Only those two can change parents: one loses a candidate, and one gains one.
    pub fn swap(&mut self, workspace: &Workspace, front: usize) -> Result<bool> {
        let (falling, rising) = (self.order[front], self.order[front + 1]);
        if workspace.allowed.must_precede(falling, rising) {
            return Ok(false);
        }
        self.order.swap(front, front + 1);
        self.positions.swap(falling, rising);
        if self.families[rising].has(falling) {
            // Both are likely to take several fits.
            let change = |is_loss: bool| match is_loss {
                true => self.withdrawn(workspace, falling, rising),
                false => self.offered(workspace, &[rising], falling),
            };
            parallel::try_map([true, false], change)?.into_iter().for_each(|improved| self.replace(improved));
        } else {
            self.replace(self.offered(workspace, &[rising], falling)?);
        }
        Ok(true)
    }

    /// The child of an edge and those of its ancestors that stand after the parent, in order. They
    /// must move ahead of the parent to reverse the edge. `None` if the knowledge forbids that.
    pub fn to_move_ahead(&self, workspace: &Workspace, (from, to): (usize, usize)) -> Option<Vec<usize>> {
        let mut ahead = vec![to];
        for &v in self.order[self.positions[from] + 1..self.positions[to]].iter().rev() {
            if ahead.iter().any(|&later| self.families[later].has(v) || workspace.allowed.must_precede(v, later)) {
                ahead.push(v);
            }
        }
        ahead.reverse();
        (!ahead.iter().any(|&v| workspace.allowed.must_precede(from, v))).then_some(ahead)
    }

    /// The arrangement with an edge's child before its parent, and the least else changed. Those
    /// that lose or gain a candidate choose their parents again, so it never holds a cycle.
    pub fn reversed(&self, workspace: &Workspace, (from, to): (usize, usize)) -> Result<Option<Self>> {
        let Some(ahead) = self.to_move_ahead(workspace, (from, to)) else { return Ok(None) };
        let mut turned = self.clone();
        let span = self.positions[from]..self.positions[to] + 1;
        turned.order[span.clone()].sort_by_key(|v| !ahead.contains(v));
        span.for_each(|position| turned.positions[turned.order[position]] = position);
        for &v in &ahead {
            turned.replace(turned.withdrawn(workspace, from, v)?);
        }
        turned.replace(turned.offered(workspace, &ahead, from)?);
        Ok(Some(turned))
    }

    /// A child's family without a parent that now stands after it.
    fn withdrawn(&self, workspace: &Workspace, parent: usize, child: usize) -> Result<Option<Improved>> {
        if !self.families[child].has(parent) {
            return Ok(None);
        }
        let without = workspace.score.fit(&self.families[child].formula.without(parent))?;
        workspace.improve_counting(Request::anew(without, self.before(child)), self.interactions).map(Some)
    }

    /// A child's family once it is offered some variables that now stand before it.
    fn offered(&self, workspace: &Workspace, fresh: &[usize], child: usize) -> Result<Option<Improved>> {
        if !fresh.iter().any(|&parent| workspace.allowed.is_candidate(parent, child)) {
            return Ok(None);
        }
        let request =
            Request { family: self.families[child].clone(), candidates: self.before(child), fresh: Some(fresh) };
        workspace.improve_counting(request, self.interactions).map(Some)
    }

    fn replace(&mut self, improved: Option<Improved>) {
        let Some((family, work)) = improved else { return };
        let held = &mut self.families[family.child()];
        (self.cost, self.work) = (self.cost + (family.cost - held.cost), self.work + work);
        *held = family;
    }
}
