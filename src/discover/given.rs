//! A model for a graph of the user's own.

use std::sync::Arc;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::finding::Finding;
use super::imputation::fit_parents;
use super::learn::Learner;
use super::{Discover, TableFit};
use crate::confidence::direction::Direction;
use crate::data::{AsTable, DataTable, Diagnostic};
use crate::error::Result;
use crate::graph::{Allowed, Link, MixedGraph, directed};
use crate::model::gibbs::rounds_to_leave;
use crate::model::{CausalModel, Discovery, NoiseReason, Origin, Reason};
use crate::prepare::{Prepared, Unrolling};
use crate::progress::{Stage, Watch};
use crate::score::Interactions;

/// Stochastic EM runs until this share of the random start's bias is left.
const BIAS_LEFT: f64 = 0.01;

impl CausalModel {
    /// Fits a mechanism to each variable of your own graph; see [`Discover::fit_to`] for the options and the errors.
    pub fn fit(data: &impl AsTable, graph: impl Into<MixedGraph>) -> Result<Self> {
        Discover::new().fit_to(data, graph)
    }
}

impl Discovery {
    /// The model of a stored result: its edges and warnings as they are, with mechanisms fitted to its table
    /// under the options that it was learned with. Fails as [`Discover::fit_to`] does.
    pub fn refit(&self, data: &impl AsTable) -> Result<CausalModel> {
        let discover = Discover::new().options(self.options.clone());
        let (prepared, unrolling) = discover.prepare_or_unroll(data.as_table()?)?;
        self.refit_prepared(&discover, prepared, unrolling)?.into_model()
    }

    pub(super) fn refit_prepared(
        &self,
        discover: &Discover,
        prepared: Prepared,
        unrolling: Option<Unrolling>,
    ) -> Result<TableFit> {
        let graph = if unrolling.is_some() { self.dag().into() } else { self.into() };
        let fit = discover.fit_prepared_to(prepared, graph, discover.options.observer.watch())?;
        Ok(TableFit { record: self.clone(), graph: self.into(), unrolling: unrolling.map(Arc::new), ..fit })
    }
}

impl Discover {
    /// Fits a mechanism to each variable of your own graph. A column that it does not name gets no edges. An edge that
    /// is no arrow is fitted in one direction, with no new collider if that can be had. The edges of a constant column
    /// are skipped, with a warning.
    ///
    /// # Errors
    ///
    /// As for [`Discover::fit`], or if the graph has a cycle or names a variable that is neither in the table nor latent.
    pub fn fit_to(&self, data: &impl AsTable, graph: impl Into<MixedGraph>) -> Result<CausalModel> {
        self.fit_table_to(data.as_table()?, graph.into(), self.options.observer.watch())?.into_model()
    }

    pub(crate) fn fit_table_to(&self, table: DataTable, graph: MixedGraph, watch: Watch) -> Result<TableFit> {
        self.fit_prepared_to(self.prepare(table, &watch)?, graph, watch)
    }

    pub(super) fn fit_prepared_to(&self, mut prepared: Prepared, graph: MixedGraph, watch: Watch) -> Result<TableFit> {
        let columns = graph.constants_in(prepared.frame.table());
        if !columns.is_empty() {
            prepared.diagnostics.push(Diagnostic::ConstantsInGraph { columns });
        }
        let prepared = Arc::new(prepared);
        graph.arrows()?;
        let (frame, measured) = (&prepared.frame, graph.among_variables(&prepared.frame));
        let links = measured.links_among(frame)?;
        let parents = directed(frame.width(), &links, measured.leans);

        let all = Allowed::all(frame.width());
        let learner = Learner { allowed: &all, ..Learner::new(&prepared, &self.options, watch)? };
        let mut rng = ChaCha8Rng::seed_from_u64(learner.seed);
        let rounds = rounds_to_leave(BIAS_LEFT, frame);
        learner.watch.begin(Stage::Selecting, (rounds + 1) * frame.width())?;
        let score = learner.impute_from_parents(frame, &parents, rounds, &mut rng)?;
        let workspace = learner.workspace(&score);
        let fitted = fit_parents(&workspace, &parents, Interactions::Joint)?;

        let reason = |(from, to): (usize, usize)| {
            let between = links.iter().filter(|&&(a, b, _)| (a, b) == (from, to) || (b, a) == (from, to));
            between.map(|link| link.2).min().unwrap_or(Link::Directed).pick([
                Reason::Knowledge,
                Reason::Tie,
                Reason::Confounded,
            ])
        };
        let directions = fitted.edges().map(|edge| (edge, Direction::of(reason(edge)))).collect();
        let finding = Finding { graph: fitted, peeling: None, reason: NoiseReason::Requested };
        let mut model = finding.model(
            &workspace,
            Arc::clone(&prepared),
            &directions,
            self.settings(Origin::Given, frame.height()),
            &self.options,
        )?;
        model.record.layering.diagnostics.clone_from(&prepared.diagnostics);
        Ok(TableFit { graph, ..model })
    }
}
