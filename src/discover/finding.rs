//! An order and its edges, by variable, and the step from there to a [`Discovery`].

use std::sync::Arc;

use super::{Discovery, Edge, Noise, NoiseReason, Settings, orient};
use crate::data::{Diagnostic, Frame, looks_standardised};
use crate::error::Result;
use crate::graph::{depths, group_by_depth, positions};
use crate::layering::{NoiseEstimate, Peel, Peeling, Spread};
use crate::model::{Family, Workspace};
use crate::numeric::parallel;
use crate::search::Arrangement;
use crate::select::{select, to_dag};

/// How an order is found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Plan {
    /// By NPVAR if the residual variances agree under it, and otherwise as for `Free`.
    Test,
    /// By NPVAR.
    Equal,
    /// By a search, which turns cautious if the noise proves not to be additive.
    Free,
    /// By a search in a cautious workspace.
    Cautious,
}

pub(super) struct Finding {
    pub plan: Plan,
    peeling: Peeling,
    /// By variable.
    pub families: Vec<Arc<Family>>,
}

impl Finding {
    /// Selects the edges of NPVAR's order.
    pub fn equal(workspace: &Workspace, peeling: Peeling) -> Result<Self> {
        let order: Vec<usize> = peeling.order().collect();
        let families = select(workspace, &order, |position| position, peeling.families.as_deref())?;
        Ok(Self { plan: Plan::Equal, peeling, families })
    }

    /// Selects the edges of an order that a search found, perhaps on fewer rows.
    pub fn free(workspace: &Workspace, found: &Arrangement) -> Result<Self> {
        let start = parallel::try_map(&found.families, |family| workspace.model.fit(&family.spec))?;
        let families = select(workspace, &found.order, |position| position, Some(&start))?;
        // The layers are the graph's own, and no variable stands before one that it must follow.
        let must_follow = |v: usize| (0..families.len()).filter(move |&u| workspace.allowed.must_precede(u, v));
        let before = families
            .iter()
            .map(|family| family.spec.parents.iter().copied().chain(must_follow(family.spec.child)).collect());
        let depths = depths(&before.collect::<Vec<_>>()).unwrap_or_else(|_| positions(&found.order));
        let layers = group_by_depth(0..families.len(), &depths).into_iter();
        let noises = parallel::map(&families, |family| NoiseEstimate::of(workspace, family));
        let peeling = Peeling {
            layers: layers.map(|variables| Peel { variables, eta: None, gap: None }).collect(),
            variances: noises.iter().map(|noise| noise.variance).collect(),
            spread: Spread::of(&noises),
            close_calls: Vec::new(),
            settled: false,
            families: None,
        };
        Ok(Self { plan: if workspace.is_cautious() { Plan::Cautious } else { Plan::Free }, peeling, families })
    }

    /// Each edge, as (parent, child).
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        self.families.iter().flat_map(|family| family.spec.parents.iter().map(|&parent| (parent, family.spec.child)))
    }

    /// Measures the edges and names everything. `whole` is the table before any row was set aside.
    pub fn report(
        &self,
        workspace: &Workspace,
        whole: &Frame,
        diagnostics: Vec<Diagnostic>,
        settings: Settings,
    ) -> Result<Discovery> {
        let frame = workspace.frame;
        let noise = if self.plan == Plan::Equal { Noise::Equal } else { Noise::Free };
        let decided = match noise {
            Noise::Free => orient::decided(workspace, &self.families)?,
            _ => {
                // Variances decide nothing if the assumption fails.
                let holds = !self.peeling.spread.unequal && !looks_standardised(whole);
                let decided =
                    |from, to| workspace.allowed.settles(from, to) || (holds && self.peeling.separates(from, to));
                self.edges().map(|(from, to)| ((from, to), decided(from, to))).collect()
            }
        };
        let without = workspace.without_each_parent(&self.families)?;
        let positions = positions(&self.peeling.order().collect::<Vec<_>>());
        let mut edges: Vec<_> = self.edges().zip(without.iter().flatten()).collect();
        edges.sort_by_key(|&((from, to), _)| (positions[to], positions[from]));
        let edges = edges.into_iter().map(|((from, to), without)| Edge {
            from: frame.name(from).to_owned(),
            to: frame.name(to).to_owned(),
            strength: (without.variance - self.families[to].variance).clamp(0.0, 1.0),
            decided: decided[&(from, to)],
            frequency: None,
            reverse_frequency: None,
        });
        Ok(Discovery {
            dag: to_dag(frame, &self.families)?,
            edges: edges.collect(),
            layering: self.peeling.layering(whole, diagnostics),
            noise,
            reason: NoiseReason::Requested,
            frequencies: Vec::new(),
            settings,
        })
    }
}
