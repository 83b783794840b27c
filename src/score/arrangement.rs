//! An order with each variable's best parents, kept up to date as variables move.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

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
    /// The sum of their scores.
    pub score: f64,
    /// Those that a family may take on when it changes.
    pub interactions: Interactions,
    /// The work of all the changes so far; see [`Workspace::improve_counting`].
    pub work: usize,
}

impl Arrangement {
    /// These families, as they are.
    pub fn new(order: Vec<usize>, families: Vec<Arc<Family>>, interactions: Interactions) -> Self {
        let score = families.iter().map(|family| family.score).sum();
        Self { positions: positions(&order), order, families, score, interactions, work: 0 }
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
            of_terms.map(|of_terms| if of_terms.score < same.score { of_terms } else { same })
        })?;
        Ok(Self::new(self.order.clone(), families, self.interactions))
    }

    /// The same order, with every family improved with these interactions.
    pub fn improved(&self, workspace: &Workspace, interactions: Interactions) -> Result<Self> {
        let candidates: Vec<_> =
            (0..self.order.len()).map(|v| self.partners(workspace, v, 0..self.positions[v])).collect();
        let requests = self.families.iter().zip(&candidates).map(|(family, own)| Request::anew(family.clone(), own));
        let families = workspace.improve_all(requests.collect(), interactions)?;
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

    /// Each variable's children and parents.
    pub fn neighbours(&self) -> Vec<Vec<usize>> {
        let mut neighbours = self.children();
        self.edges().for_each(|(parent, child)| neighbours[child].push(parent));
        neighbours
    }

    pub fn are_adjacent(&self, a: usize, b: usize) -> bool {
        self.families[a].has(b) || self.families[b].has(a)
    }

    /// The variables whose model is not the one that they have in `other`.
    pub fn changed_from(&self, other: &Self) -> impl Iterator<Item = usize> {
        (0..self.order.len()).filter(move |&v| !self.families[v].is_same(&other.families[v]))
    }

    pub fn beats(&self, other: &Self) -> bool {
        self.score < other.score - LEAST_GAIN
    }

    /// The variables at some places that a search pairs with `v`, in order.
    pub fn partners(&self, workspace: &Workspace, v: usize, places: Range<usize>) -> Cow<'_, [usize]> {
        workspace.allowed.partners(v, &self.order, &self.positions, places)
    }

    /// Puts a variable in another place, with the families that this changes.
    pub fn relocate(&mut self, v: usize, place: usize, families: Vec<Arc<Family>>) {
        let span = self.positions[v].min(place)..=self.positions[v].max(place);
        if place < self.positions[v] {
            self.order[span.clone()].rotate_right(1)
        } else {
            self.order[span.clone()].rotate_left(1)
        }
        span.for_each(|position| self.positions[self.order[position]] = position);
        families.into_iter().for_each(|family| self.replace(Some((family, 0))));
    }

    /// The child of an edge and those of its ancestors that stand after the parent, in order. They
    /// must move ahead of the parent to reverse the edge. `None` if the knowledge forbids that.
    pub fn to_move_ahead(&self, workspace: &Workspace, (from, to): (usize, usize)) -> Option<Vec<usize>> {
        let (mut places, mut waiting) = (BTreeSet::from([self.positions[to]]), vec![to]);
        while let Some(v) = waiting.pop() {
            if workspace.allowed.must_precede(from, v) {
                return None;
            }
            let before = self.families[v].parents().iter().copied().chain(workspace.allowed.predecessors(v));
            waiting.extend(
                before.filter(|&u| self.positions[u] > self.positions[from] && places.insert(self.positions[u])),
            );
        }
        Some(places.into_iter().map(|place| self.order[place]).collect())
    }

    /// Puts an edge's child before its parent, and changes the least else, unless the knowledge forbids that. Those
    /// that lose or gain a candidate choose their parents again, so it never holds a cycle.
    pub fn reverse(&mut self, workspace: &Workspace, (from, to): (usize, usize)) -> Result<bool> {
        let Some(ahead) = self.to_move_ahead(workspace, (from, to)) else { return Ok(false) };
        let span = self.positions[from]..self.positions[to] + 1;
        let mut moving = ahead.iter().peekable();
        let others: Vec<usize> =
            self.order[span.clone()].iter().copied().filter(|v| moving.next_if_eq(&v).is_none()).collect();
        for (position, &v) in span.zip(ahead.iter().chain(&others)) {
            (self.order[position], self.positions[v]) = (v, position);
        }
        let before = |own: &Self, v: usize| own.partners(workspace, v, 0..own.positions[v]).into_owned();
        for &v in &ahead {
            self.replace(self.withdrawn(workspace, &self.families[v], from, || before(self, v))?);
        }
        self.replace(self.offered(workspace, &self.families[from], &ahead, || before(self, from))?);
        Ok(true)
    }

    /// A family without a parent that now stands after it.
    pub fn withdrawn(
        &self,
        workspace: &Workspace,
        family: &Family,
        parent: usize,
        candidates: impl FnOnce() -> Vec<usize>,
    ) -> Result<Option<Improved>> {
        if !family.has(parent) {
            return Ok(None);
        }
        let without = workspace.score.fit(&family.formula.without(parent))?;
        workspace.improve_counting(Request::anew(without, &candidates()), self.interactions).map(Some)
    }

    /// A family once it is offered some variables that now stand before it.
    pub fn offered(
        &self,
        workspace: &Workspace,
        family: &Arc<Family>,
        fresh: &[usize],
        candidates: impl FnOnce() -> Vec<usize>,
    ) -> Result<Option<Improved>> {
        if !fresh.iter().any(|&parent| workspace.allowed.is_candidate(parent, family.child())) {
            return Ok(None);
        }
        let request = Request { family: family.clone(), candidates: &candidates(), fresh: Some(fresh) };
        workspace.improve_counting(request, self.interactions).map(Some)
    }

    fn replace(&mut self, improved: Option<Improved>) {
        let Some((family, work)) = improved else { return };
        let held = &mut self.families[family.child()];
        (self.score, self.work) = (self.score + (family.score - held.score), self.work + work);
        *held = family;
    }
}

/// Copies of arrangements that are no longer needed. On a wide table, a new copy takes longer than trying a change on it.
#[derive(Default)]
pub(crate) struct Spares(Mutex<Vec<Arrangement>>);

impl Spares {
    pub fn copy(&self, original: &Arrangement) -> Arrangement {
        let spare = self.0.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let Some(mut copy) = spare else { return original.clone() };
        for (own, family) in
            copy.families.iter_mut().zip(&original.families).filter(|(own, family)| !Arc::ptr_eq(own, family))
        {
            *own = Arc::clone(family);
        }
        copy.order.clone_from(&original.order);
        copy.positions.clone_from(&original.positions);
        Arrangement { score: original.score, interactions: original.interactions, work: original.work, ..copy }
    }

    pub fn keep(&self, spare: Arrangement) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(spare);
    }
}
