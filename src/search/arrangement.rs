//! An order with each variable's best parents, kept up to date as neighbours swap.

use std::sync::Arc;

use crate::error::Result;
use crate::graph::positions;
use crate::model::{Effort, Family, Request, Workspace};

/// An order must score better by more than rounding could make it. Equivalent linear models tie,
/// and without this the choice among them would depend on the columns' units.
const LEAST_GAIN: f64 = 0.05;

/// A slide with interactions is dear, and starts from an order that is nearly right. It stops once
/// the score has risen this much for each row: a third more variance in one residual.
const HOPELESS_RISE: f64 = 0.3;

#[derive(Clone, Default)]
pub(crate) struct Arrangement {
    pub order: Vec<usize>,
    positions: Vec<usize>,
    /// By variable.
    pub families: Vec<Arc<Family>>,
    pub score: f64,
    effort: Effort,
}

impl Arrangement {
    pub fn new(workspace: &Workspace, order: Vec<usize>, effort: Effort) -> Result<Self> {
        let families = (0..order.len()).map(|v| workspace.bare(v)).collect::<Result<_>>()?;
        Self { positions: positions(&order), order, families, score: 0.0, effort }.with_effort(workspace, effort)
    }

    /// The same order, with every family improved at this effort.
    pub fn with_effort(&self, workspace: &Workspace, effort: Effort) -> Result<Self> {
        let request =
            |(family, &position): (&Arc<Family>, &usize)| Request::anew(family.clone(), &self.order[..position]);
        let families =
            workspace.improve_all(self.families.iter().zip(&self.positions).map(request).collect(), effort)?;
        let score = families.iter().map(|family| workspace.free_score(family)).sum();
        Ok(Self { families, score, effort, ..self.clone() })
    }

    pub fn position(&self, v: usize) -> usize {
        self.positions[v]
    }

    /// Each edge, as [parent, child].
    pub fn edges(&self) -> impl Iterator<Item = [usize; 2]> {
        self.families.iter().flat_map(|family| family.spec.parents.iter().map(|&parent| [parent, family.spec.child]))
    }

    /// The variables whose model is not the one that they have in `other`.
    pub fn changed_from(&self, other: &Self) -> impl Iterator<Item = usize> {
        (0..self.order.len()).filter(|&v| self.families[v].spec != other.families[v].spec)
    }

    /// These variables and their parents, in order.
    pub fn around(&self, variables: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut near: Vec<usize> =
            variables.flat_map(|v| self.families[v].spec.parents.iter().copied().chain([v])).collect();
        near.sort_unstable_by_key(|&v| self.positions[v]);
        near.dedup();
        near
    }

    /// Moves `v` one place towards `target`, and says whether it could.
    ///
    /// Only the two variables that swap can change parents: one loses a candidate, one gains one.
    pub fn step(&mut self, workspace: &Workspace, v: usize, target: usize) -> Result<bool> {
        let front = match self.positions[v].cmp(&target) {
            std::cmp::Ordering::Less => self.positions[v],
            std::cmp::Ordering::Equal => return Ok(false),
            std::cmp::Ordering::Greater => self.positions[v] - 1,
        };
        let (falling, rising) = (self.order[front], self.order[front + 1]);
        if workspace.allowed.must_precede(falling, rising) {
            return Ok(false);
        }
        self.order.swap(front, front + 1);
        self.positions.swap(falling, rising);
        if self.families[rising].spec.has(falling) {
            let without = workspace.model.fit(&self.families[rising].spec.without(falling))?;
            let family = workspace.improve(Request::anew(without, &self.order[..front]), self.effort)?;
            self.replace(workspace, family);
        }
        let request =
            Request { family: self.families[falling].clone(), candidates: &self.order[..=front], fresh: &[rising] };
        let family = workspace.improve(request, self.effort)?;
        self.replace(workspace, family);
        Ok(true)
    }

    fn replace(&mut self, workspace: &Workspace, family: Arc<Family>) {
        let held = &mut self.families[family.spec.child];
        if !Arc::ptr_eq(held, &family) {
            self.score += workspace.free_score(&family) - workspace.free_score(held);
            *held = family;
        }
    }

    pub fn beats(&self, other: &Self) -> bool {
        self.score < other.score - LEAST_GAIN
    }

    /// The best arrangement as `v` slides to `target`, if any beats this one.
    pub fn best_slide(&self, workspace: &Workspace, v: usize, target: usize) -> Result<Option<Self>> {
        let (mut sliding, mut best) = (self.clone(), None::<Self>);
        let rise = if self.effort == Effort::Single { f64::INFINITY } else { HOPELESS_RISE };
        let hopeless = self.score + rise * workspace.frame.height() as f64;
        while sliding.score < hopeless && sliding.step(workspace, v, target)? {
            if sliding.beats(best.as_ref().unwrap_or(self)) {
                best = Some(sliding.clone());
            }
        }
        Ok(best)
    }
}
