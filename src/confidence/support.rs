//! What the table says of whether an edge is there at all.

use super::hidden_cause::confounded_pairs;
use super::residuals::ResidualDependence;
use super::shared_cause::{self, SharedCause};
use crate::data::{Diagnostic, Study};
use crate::error::Result;
use crate::model::{Likelihood, SupportTerms};
use crate::numeric::link::Link;
use crate::numeric::parallel;
use crate::score::{Arrangement, DECISIVE, Formula, Score, Workspace};

/// The probability that an edge is there, with its terms unless the knowledge requires it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Support {
    pub probability: f64,
    pub terms: Option<SupportTerms>,
}

impl Support {
    pub const GIVEN: Self = Self { probability: 1.0, terms: None };

    /// How far the edge can vouch for a collider. If its ends are independent on their own, then some paths cancel whichever
    /// way the edges point, and the collider may as well lie at the other parent (Ramsey, Zhang and Spirtes, 2006).
    pub fn in_collider(self) -> f64 {
        self.probability * self.terms.map_or(1.0, |terms| (-terms.cancelled).exp())
    }
}

/// Where a graph does not fit. The default has found nothing.
#[derive(Default)]
pub(crate) struct Misfit {
    residuals: ResidualDependence,
    shared: Vec<SharedCause>,
    confounded: Vec<(usize, usize)>,
}

/// The likelihood-ratio statistic for one of a formula's parents, or what noise gives on average if that is more.
fn gain(score: &dyn Score, formula: &Formula, parent: usize) -> Result<f64> {
    let without = score.fit(&formula.without(parent))?;
    Ok(score.fit(formula)?.likelihood_ratio(&without, score.design(formula.child)).max(1.0))
}

impl Misfit {
    /// From the residuals alone.
    pub fn of_residuals(workspace: &Workspace, study: &Study, graph: &Arrangement) -> Self {
        Self { residuals: ResidualDependence::new(workspace, study, graph), ..Self::default() }
    }

    /// With the hidden causes that compete with the edges.
    pub fn new(workspace: &Workspace, score: &Likelihood, graph: &Arrangement) -> Result<Self> {
        let allowed = workspace.allowed;
        let is_open = |&(from, to): &(usize, usize)| !allowed.required(to).contains(&from) && !allowed.is_given(from);
        let mut edges: Vec<(usize, usize)> = graph.edges().filter(is_open).collect();
        let weighted = parallel::try_map(&edges, |&(from, to)| {
            workspace.watch.check()?;
            gain(score, &graph.families[to].formula, from).map(|gain| (from, to, gain.sqrt()))
        })?;
        let mut shared = shared_cause::find(score, graph, allowed, &weighted)?;
        let residuals = ResidualDependence::new(workspace, score.study(), graph);
        shared.retain(|cause| cause.is_worth_naming(graph, &residuals.counts));
        edges.retain(|&(from, to)| !shared.iter().any(|cause| cause.wins_over(from, to)));
        let confounded = confounded_pairs(workspace, score, graph, edges)?;
        Ok(Self { residuals, shared, confounded })
    }

    /// The warnings. A hidden cause is named once, with all of its columns.
    pub fn diagnostics(&self, score: &Likelihood) -> Vec<Diagnostic> {
        let name = |&v: &usize| score.frame().name(v).to_owned();
        let named = |pairs: &[(usize, usize)]| {
            (!pairs.is_empty()).then(|| pairs.iter().map(|(a, b)| (name(a), name(b))).collect())
        };
        let mut diagnostics =
            Vec::from_iter(named(&self.residuals.pairs).map(|pairs| Diagnostic::ResidualsDependOnEachOther { pairs }));
        let mut causes: Vec<&SharedCause> = self.shared.iter().collect();
        causes.sort_by(|a, b| b.members.len().cmp(&a.members.len()).then(b.ratio.total_cmp(&a.ratio)));
        let mut is_named = vec![false; score.frame().width()];
        for SharedCause { members, classes, .. } in causes {
            if 2 * members.iter().filter(|&&v| !is_named[v]).count() > members.len() {
                members.iter().for_each(|&v| is_named[v] = true);
                let columns = members.iter().map(name).collect();
                diagnostics.push(match *classes {
                    Some(classes) => Diagnostic::HiddenClasses { columns, classes },
                    None => Diagnostic::SharedHiddenCause { columns },
                });
            }
        }
        diagnostics.extend(named(&self.confounded).map(|pairs| Diagnostic::HiddenCauses { pairs }));
        diagnostics
    }

    pub(super) fn support(
        &self,
        workspace: &Workspace,
        study: &Study,
        graph: &Arrangement,
        (from, to): (usize, usize),
    ) -> Result<Support> {
        if workspace.allowed.required(to).contains(&from) {
            return Ok(Support::GIVEN);
        }
        let score = workspace.score;
        let (family, design) = (&graph.families[to], score.design(to));
        let own = gain(score, &family.formula, from)?;
        let alone = gain(score, &Formula::new(to, vec![from]).on_scale(family.formula.transformation), from)?;
        // What the cause would gain alone if no other path joined the two. A parent in an interaction need gain nothing.
        let rows = design.effective_rows();
        let expected_alone = if family.is_joint { 0.0 } else { rows * family.variance * (own / rows).exp_m1() };
        let of_ends = |of: &dyn Fn(usize) -> Option<f64>| of(from).unwrap_or(0.0) + of(to).unwrap_or(0.0);
        let is_confounded = self.shared.iter().any(|cause| cause.wins_over(from, to))
            || self.confounded.binary_search_by_key(&(to, from), |edge| (edge.1, edge.0)).is_ok();
        let in_edges = own / study.excess_inflation(from, to) / design.edge_and_slope_penalty();
        let terms = SupportTerms {
            // However strong a dependence is, that says nothing against a hidden cause which fits it better.
            z_score: if is_confounded { 0.0 } else { in_edges.max(1.0).ln() },
            explained: if is_confounded { 0.0 } else { -family.variance.max(1e-3).ln() },
            indirect: (alone / own).max(1.0).ln(),
            cancelled: (expected_alone.min(DECISIVE) / alone).max(1.0).ln(),
            residual_pairs: of_ends(&|v| self.residuals.counts.get(v).map(|&count| count as f64)).ln_1p(),
            residual_dependence: (of_ends(&|v| self.residuals.mean_squares.get(v).copied()) / 2.0).max(1.0).ln(),
            hidden_cause: f64::from(is_confounded),
        }
        .rounded();
        Ok(Support { probability: Link::Logit.mean(terms.log_odds()), terms: Some(terms) })
    }
}
