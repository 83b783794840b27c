//! An edge against its reverse.

use std::sync::Arc;

use super::{Arrangement, Family, Formula, Interactions, Workspace};
use crate::error::Result;

/// Two models of the same variables, which differ in the direction of an edge.
pub(crate) struct Reversal {
    pub ours: Vec<Arc<Family>>,
    pub rival: Vec<Arc<Family>>,
}

impl Reversal {
    /// The graph against the best one with the edge's child first, into which `turned`, a copy of the graph, is changed.
    /// `None` if the knowledge forbids that.
    pub fn in_graph(
        workspace: &Workspace,
        graph: &Arrangement,
        turned: &mut Arrangement,
        edge: (usize, usize),
    ) -> Result<Option<Self>> {
        if !turned.reverse(workspace, edge)? {
            return Ok(None);
        }
        let (ours, rival) =
            turned.changed_from(graph).map(|v| (graph.families[v].clone(), turned.families[v].clone())).unzip();
        Ok(Some(Self { ours, rival }))
    }

    /// The edge's two ends, each with the other parents of both. The two sides then hold the same independences, so
    /// only curves, noise and experiments tell them apart. Each side lists its cause first.
    pub fn alone(workspace: &Workspace, graph: &Arrangement, (from, to): (usize, usize)) -> Result<Self> {
        let [cause, effect] = [from, to].map(|v| graph.families[v].formula.with_terms_only());
        let (cause, effect) = (cause.with(&effect.without(from).parents), effect.with(&cause.parents));
        // Whatever the cause interacts with, the effect may in the rival.
        let turned = effect.partners(from).fold(cause.with(&[to]), |turned, partner| turned.with_pair(to, partner));
        let rival = best_forms(workspace, [effect.without(from), turned], Interactions::None)?;
        Ok(Self { ours: best_forms(workspace, [cause, effect], Interactions::None)?, rival })
    }

    /// The graph against the one that differs from it in nothing but the edge's direction.
    pub fn in_place(workspace: &Workspace, graph: &Arrangement, (from, to): (usize, usize)) -> Result<Self> {
        let (cause, effect) = (&graph.families[from], &graph.families[to]);
        let rival =
            best_forms(workspace, [effect.formula.without(from), cause.formula.with(&[to])], Interactions::Pairs)?;
        Ok(Self { ours: vec![cause.clone(), effect.clone()], rival })
    }

    /// How far ours scores below the rival.
    pub fn score_difference(&self) -> f64 {
        let total = |families: &[Arc<Family>]| families.iter().map(|family| family.score).sum::<f64>();
        total(&self.rival) - total(&self.ours)
    }

    /// [`Reversal::score_difference`] by another score.
    pub fn score_difference_by(&self, score: impl Fn(&Family) -> Result<f64>) -> Result<f64> {
        let total = |families: &[Arc<Family>]| families.iter().map(|family| score(family)).sum::<Result<f64>>();
        Ok(total(&self.rival)? - total(&self.ours)?)
    }
}

fn best_forms(workspace: &Workspace, formulas: [Formula; 2], interactions: Interactions) -> Result<Vec<Arc<Family>>> {
    formulas.iter().map(|formula| workspace.best_form(formula, interactions)).collect()
}
