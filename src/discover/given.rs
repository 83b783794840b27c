//! A model for a graph of the user's own.

use std::borrow::Cow;
use std::sync::Arc;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::Discover;
use super::finding::Finding;
use super::imputation::fit_parents;
use super::learn::Learner;
use crate::confidence::direction::Direction;
use crate::data::AsTable;
use crate::error::Result;
use crate::graph::{Allowed, Link, MixedGraph, directed};
use crate::model::gaps::rounds_to_leave;
use crate::model::{CausalModel, Discovery, NoiseReason, Prepared, Reason};
use crate::options::Options;
use crate::progress::Stage;
use crate::score::Interactions;

/// Stochastic EM runs until this share of the random start's bias is left.
const BIAS_LEFT: f64 = 0.01;

impl CausalModel {
    /// Fits a mechanism to each variable of your own graph; see [`Discover::fit_to`] for the options and the errors.
    pub fn fit(data: &impl AsTable, graph: impl Into<MixedGraph>) -> Result<Self> {
        Discover::new().fit_to(data, graph)
    }

    /// The model of a table: itself if it was fitted on that one, and otherwise its graph fitted there.
    pub(crate) fn on(&self, data: &impl AsTable) -> Result<Cow<'_, Self>> {
        self.options.check_no_lags()?;
        let table = data.as_table()?;
        if table == *self.data() {
            return Ok(Cow::Borrowed(self));
        }
        Discover::new().options(self.options.clone()).fit_to(&table, &self.graph).map(Cow::Owned)
    }

    /// The model of a row that comes by itself. Subjects' own levels are then part of the noise.
    pub(crate) fn of_single_rows(&self) -> Result<Cow<'_, Self>> {
        self.options.check_no_lags()?;
        if self.options.group.is_none() {
            return Ok(Cow::Borrowed(self));
        }
        let options = Options { group: None, ..self.options.clone() };
        Discover::new().options(options).fit_to(self.data(), &self.graph).map(Cow::Owned)
    }
}

impl Discovery {
    /// The model of a stored result: its edges and warnings as they are, with mechanisms fitted to its table
    /// under the options that it was learned with. Fails as [`Discover::fit_to`] does.
    pub fn refit(&self, data: &impl AsTable) -> Result<CausalModel> {
        let (settings, mut discover) = (self.settings(), Discover::new());
        let option = |name: &str| settings.options.get(name);
        discover = option("group").into_iter().fold(discover, Discover::group);
        discover = option("intervened").into_iter().fold(discover, Discover::intervened);
        discover = option("penalty").and_then(|text| text.parse().ok()).into_iter().fold(discover, Discover::penalty);
        discover = discover.keep_outliers(option("keep outliers").is_none_or(|text| text == "true"));
        discover = discover.seed(settings.seed).knowledge(settings.knowledge.clone());
        let Some(series) = self.series() else {
            return Ok(CausalModel { record: self.clone(), ..discover.fit_to(data, self)? });
        };
        let discover = discover.lags(series.lags);
        let (prepared, unrolling) = discover.unroll(data.as_table()?)?;
        let model = discover.fit_prepared_to(prepared, self.dag().into())?;
        Ok(CausalModel { record: self.clone(), graph: self.into(), unrolling: Some(Arc::new(unrolling)), ..model })
    }
}

impl Discover {
    /// Fits a mechanism to each variable of your own graph. A column that it does not name gets no edges. An edge that
    /// is no arrow is fitted in one direction, with no new collider if that can be had.
    ///
    /// # Errors
    ///
    /// As for [`Discover::fit`], or if the graph has a cycle or names a variable that is neither in the table nor latent.
    pub fn fit_to(&self, data: &impl AsTable, graph: impl Into<MixedGraph>) -> Result<CausalModel> {
        self.fit_prepared_to(self.prepare(data.as_table()?, &self.options.observer.watch())?, graph.into())
    }

    fn fit_prepared_to(&self, prepared: Prepared, graph: MixedGraph) -> Result<CausalModel> {
        let (prepared, watch) = (Arc::new(prepared), self.options.observer.watch());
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
            self.settings("given", frame.height()),
            &self.options,
        )?;
        model.record.layering.diagnostics.clone_from(&prepared.diagnostics);
        Ok(CausalModel { graph, ..model })
    }
}
