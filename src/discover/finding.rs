//! An order and its edges, by variable, and the step from there to a [`TableFit`].

use std::sync::Arc;

use super::TableFit;
use crate::confidence::direction::{Direction, Directions};
use crate::data::{Dependence, Diagnostic, looks_standardised};
use crate::error::Result;
use crate::features::LEAST_VARIANCE;
use crate::graph::{depths, group_by_depth, positions};
use crate::layering::{NoiseEstimate, Peel, Peeling, Spread};
use crate::model::{Discovery, Edge, Mechanisms, NoiseReason, Reason, Settings, deciles};
use crate::numeric::parallel;
use crate::options::{Noise, Options};
use crate::prepare::Prepared;
use crate::score::{Arrangement, FIRM, Interactions, Workspace};
use crate::select::{prune, select, to_dag};

/// A strength is rounded to this many steps, since the last digits of a sum depend on the order of the rows.
const STRENGTH_STEPS: f64 = 1e9;

pub(crate) struct Finding {
    pub graph: Arrangement,
    /// NPVAR's layers, if the noise variances are taken to be equal.
    pub peeling: Option<Peeling>,
    pub reason: NoiseReason,
}

impl Finding {
    /// Selects the edges of NPVAR's order, for a caller who asserts that the variances are equal.
    pub fn asserted(workspace: &Workspace, peeling: Peeling) -> Result<Self> {
        let order: Vec<usize> = peeling.order().collect();
        let families = prune(workspace, select(workspace, &order, |position| position, peeling.families.as_deref())?)?;
        let graph = Arrangement::new(order, families, Interactions::None);
        Ok(Self { graph, peeling: Some(peeling), reason: NoiseReason::Requested })
    }

    pub fn noise(&self) -> Noise {
        if self.peeling.is_some() { Noise::Equal } else { Noise::Free }
    }

    /// What the knowledge and the variances say of each edge.
    pub fn directions_from_variances(
        &self,
        workspace: &Workspace,
        Prepared { whole, diagnostics: doubts, .. }: &Prepared,
    ) -> Directions {
        // Unless the caller asserts it, the agreement must be too close to be a coincidence: that takes six
        // variables or so. In a series or in visits, a residual also holds what the rows share, and is not the noise.
        let is_series =
            |doubt: &Diagnostic| matches!(doubt, Diagnostic::DependentRows { cause: Dependence::Sequence, .. });
        let is_sure = |peeling: &&Peeling| {
            self.reason == NoiseReason::Requested || (peeling.spread.saving > FIRM && !doubts.iter().any(is_series))
        };
        let sound = self
            .peeling
            .as_ref()
            .filter(|peeling| !peeling.spread.unequal && !looks_standardised(whole))
            .filter(is_sure);
        let reason = |(from, to): (usize, usize)| match sound {
            _ if workspace.allowed.settles(from, to) => Reason::Knowledge,
            Some(peeling) if peeling.separates(from, to) => Reason::Variances,
            _ => Reason::Tie,
        };
        self.graph.edges().map(|edge| (edge, Direction::of(reason(edge)))).collect()
    }

    /// The same adjacencies, pointing as these edges do. If any has turned, the layers of equal variances no longer hold.
    pub fn pointing(self, workspace: &Workspace, directions: &Directions) -> Result<Self> {
        if self.graph.edges().all(|edge| directions.contains_key(&edge)) {
            return Ok(self);
        }
        let mut parents = vec![Vec::new(); self.graph.order.len()];
        directions.keys().for_each(|&(from, to)| parents[to].push(from));
        let families = parallel::try_map(self.graph.families.iter().zip(parents), |(family, parents)| {
            let child = family.child();
            let lost = family.parents().iter().filter(|&&parent| !directions.contains_key(&(parent, child)));
            match parents == family.parents() {
                true => Ok(family.clone()),
                false => workspace.best_form(
                    &lost
                        .fold(family.formula.with_terms_only(), |formula, &parent| formula.without(parent))
                        .with(&parents),
                    Interactions::None,
                ),
            }
        })?;
        let graph = Arrangement::of_families(families).map_err(|cycle| workspace.frame.cycle(cycle))?;
        Ok(Self {
            graph,
            reason: if self.peeling.is_some() { NoiseReason::FreeFitsBetter } else { self.reason },
            peeling: None,
        })
    }

    /// The graph's own layers, in which no variable stands before one that it must follow.
    fn free_layers(&self, workspace: &Workspace, shares: &[f64]) -> Peeling {
        let (frame, families) = (workspace.frame, &self.graph.families);
        let before = families.iter().map(|family| {
            family.parents().iter().copied().chain(workspace.allowed.predecessors(family.child())).collect()
        });
        let depths = depths(&before.collect::<Vec<_>>()).unwrap_or_else(|_| positions(&self.graph.order));
        let layers = group_by_depth(0..families.len(), &depths).into_iter();
        // Categories have no units, so theirs is a share.
        let variance = |v: usize| {
            let share = shares[v].max(LEAST_VARIANCE);
            if frame.classes(v).is_some() { frame.to_frame_units(share) } else { share * frame.variance(v) }
        };
        let noise = |v: usize| {
            NoiseEstimate::new(variance(v), variance(v) * workspace.relative_error(&families[v]), families[v].is_joint)
        };
        let mut spread = Spread::of(&parallel::map(0..families.len(), noise));
        spread.unequal &= !matches!(self.reason, NoiseReason::NoCommonUnit | NoiseReason::Series);
        Peeling {
            layers: layers.map(|variables| Peel { variables, eta: None, gap: None }).collect(),
            variances: (0..families.len()).map(variance).collect(),
            spread,
            close_calls: Vec::new(),
            settled: false,
            families: None,
        }
    }

    /// Measures the edges, names everything, and keeps the mechanisms.
    pub fn model(
        &self,
        workspace: &Workspace,
        prepared: Arc<Prepared>,
        directions: &Directions,
        settings: Settings,
        options: &Options,
    ) -> Result<TableFit> {
        let (frame, families) = (workspace.frame, &self.graph.families);
        let mechanisms = Mechanisms::of_families(workspace.score, families)?;
        let shares = parallel::try_map(families, |family| workspace.score.unexplained(&family.formula))?;
        let free_layers;
        let peeling = match &self.peeling {
            Some(peeling) => peeling,
            None => {
                free_layers = self.free_layers(workspace, &shares);
                &free_layers
            }
        };

        let positions = positions(&peeling.order().collect::<Vec<_>>());
        let mut ends: Vec<_> = self.graph.edges().collect();
        ends.sort_by_key(|&(from, to)| (positions[to], positions[from]));
        let steps = parallel::map(0..families.len(), |v| deciles(frame, v));
        let mut edges = parallel::try_map(ends, |(from, to)| {
            workspace.watch.check()?;
            let explained = workspace.score.unexplained(&families[to].formula.without(from))? - shares[to];
            let direction = directions[&(from, to)];
            Ok(Edge {
                from: frame.name(from).to_owned(),
                to: frame.name(to).to_owned(),
                strength: (explained.clamp(0.0, 1.0) * STRENGTH_STEPS).round() / STRENGTH_STEPS,
                confidence: direction.confidence(),
                support: direction.support.probability,
                support_terms: direction.support.terms,
                decided: direction.is_decided(),
                frequency: None,
                reverse_frequency: None,
                sign: mechanisms.of(to).sign(workspace.score.design(to), &families[to], from, &steps[from])?,
                reason: direction.reason(),
                confounded: direction.reason() == Reason::Confounded,
                evidence: direction.evidence,
                lags: Vec::new(),
                stored_explanation: None,
            })
        })?;
        edges.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        let record = Discovery {
            dag: to_dag(frame, families)?,
            edges,
            layering: peeling.layering(
                &prepared.whole,
                prepared.diagnostics.clone(),
                self.reason == NoiseReason::Requested && self.peeling.is_some(),
            ),
            noise: self.noise(),
            reason: self.reason,
            frequencies: Vec::new(),
            settings,
            options: Options { observer: Default::default(), ..options.clone() },
            table: Some(prepared.whole.table().summary()),
            series: None,
        };
        let (graph, formulas) = ((&record).into(), families.iter().map(|family| family.formula.clone()).collect());
        Ok(TableFit {
            record,
            graph,
            mechanisms,
            formulas,
            prepared,
            imputed: frame.clone(),
            options: options.clone(),
            unrolling: None,
            watch: workspace.watch.clone(),
        })
    }
}
