//! Backward elimination: dropping a family's weakest parents.

use std::sync::Arc;

use super::{Family, Workspace};
use crate::error::Result;

/// A family, with each parent that it lost and that parent's margin.
type Eliminated = (Arc<Family>, Vec<(usize, f64)>);

impl Workspace<'_> {
    /// Drops the parents whose `margin` is not positive, unless the knowledge requires them. The weakest goes
    /// first, and the others are then tested again, since they may only have shared its effect.
    pub fn eliminate(
        &self,
        mut family: Arc<Family>,
        margin: impl Fn(&Family, usize) -> Result<f64>,
    ) -> Result<Eliminated> {
        let required = self.allowed.required(family.child());
        let mut doubtful: Vec<usize> =
            family.parents().iter().copied().filter(|parent| !required.contains(parent)).collect();
        let mut dropped = Vec::new();
        loop {
            let mut failing = Vec::new();
            for parent in doubtful {
                self.watch.check()?;
                failing.extend(Some((parent, margin(&family, parent)?)).filter(|&(_, margin)| margin <= 0.0));
            }
            failing.sort_by(|a, b| a.1.total_cmp(&b.1));
            let Some((&weakest, others)) = failing.split_first() else { return Ok((family, dropped)) };
            family = self.score.fit(&family.formula.without(weakest.0))?;
            dropped.push(weakest);
            doubtful = others.iter().map(|&(parent, _)| parent).collect();
        }
    }
}
