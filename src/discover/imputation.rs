//! Imputation: fit the mechanisms, draw the missing values from them, and repeat.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::learn::Learner;
use crate::data::Frame;
use crate::error::Result;
use crate::graph::{Allowed, MixedGraph, children_of, directed, reach};
use crate::model::gibbs::{GibbsSampler, impute_at_random, rounds_to_leave};
use crate::model::{Likelihood, Mechanisms};
use crate::numeric::parallel;
use crate::options::Options;
use crate::prepare::Prepared;
use crate::progress::Watch;
use crate::score::{Arrangement, Formula, Interactions, Score, Workspace};

/// The sweeps of Gibbs sampling in each round.
const SWEEPS: usize = 2;
/// Each of several imputations keeps this share of the one before, if values are missing evenly. That is far less
/// than is needed, since values that are missing in a tail mix slowly.
const MEMORY_LEFT: f64 = 0.02;
/// So many imputations are thrown away before the first that is used.
const BURN_IN: usize = 4;

impl<'a> Learner<'a> {
    /// Stochastic EM (Celeux and Diebolt, 1985). In each round, `fit` gives the mechanisms of the values as they are
    /// imputed so far, and the missing ones are drawn from those.
    pub fn impute(
        &self,
        mut score: Likelihood<'a>,
        rounds: usize,
        rng: &mut ChaCha8Rng,
        mut fit: impl FnMut(&Likelihood<'a>, &mut ChaCha8Rng) -> Result<Mechanisms>,
    ) -> Result<Likelihood<'a>> {
        for _ in 0..rounds {
            let mechanisms = fit(&score, rng)?;
            score = score.on(&self.draw_missing(&mechanisms, score.frame(), rng)?);
        }
        Ok(score)
    }

    /// A frame with its missing values drawn again.
    pub fn draw_missing(&self, mechanisms: &Mechanisms, frame: &Frame, rng: &mut ChaCha8Rng) -> Result<Frame> {
        GibbsSampler::new(mechanisms, self.study, &self.watch).impute(frame, SWEEPS, rng)
    }

    /// Imputes from a known graph, starting from random values.
    pub fn impute_from_parents(
        &self,
        frame: &Frame,
        parents: &[Vec<usize>],
        rounds: usize,
        rng: &mut ChaCha8Rng,
    ) -> Result<Likelihood<'a>> {
        let start = Likelihood::new(&impute_at_random(frame, rng), self.study, self.penalty);
        self.impute(start, rounds, rng, |score, _| {
            let workspace = self.workspace(score);
            Mechanisms::of_families(score, &fit_parents(&workspace, parents, Interactions::Pairs)?.families)
        })
    }
}

pub(super) fn fit_parents(
    workspace: &Workspace,
    parents: &[Vec<usize>],
    interactions: Interactions,
) -> Result<Arrangement> {
    let families = parallel::try_map(parents.iter().enumerate(), |(v, parents)| {
        workspace.watch.advance(1)?;
        workspace.best_form(&Formula::new(v, parents.clone()), interactions)
    })?;
    Arrangement::of_families(families).map_err(|cycle| workspace.frame.cycle(cycle))
}

/// Multiple imputation by data augmentation (Tanner and Wong, 1987). The mechanisms of each round are fitted to a
/// random half of the rows, so that the imputations differ as much as the model is uncertain.
pub(crate) struct MultipleImputation<'a> {
    pub prepared: &'a Prepared,
    pub options: &'a Options,
    pub graph: &'a MixedGraph,
    /// Variables, each with others that it is regressed on in the analysis. Imputed values would weaken any of those
    /// links that the graph lacks, so they are added to it.
    pub links: Vec<(usize, Vec<usize>)>,
}

impl MultipleImputation<'_> {
    /// This many copies of a frame of the prepared table, with no missing value left.
    pub fn draw(&self, frame: &Frame, count: usize, watch: &Watch) -> Result<Vec<Frame>> {
        let all = Allowed::all(frame.width());
        let learner = Learner { allowed: &all, ..Learner::new(self.prepared, self.options, watch.nested())? };
        let measured = self.graph.among_variables(frame);
        let parents = directed(frame.width(), &measured.links_among(frame)?, measured.leans);
        let rounds = rounds_to_leave(MEMORY_LEFT, frame);
        let mut rng = ChaCha8Rng::seed_from_u64(learner.seed);

        let mut score = learner.impute_from_parents(frame, &parents, rounds, &mut rng)?;
        let formulas = self.formulas(&fit_parents(&learner.workspace(&score), &parents, Interactions::Joint)?);
        let fit_to_half = |score: &Likelihood, rng: &mut ChaCha8Rng| {
            let half = Likelihood::new(&self.prepared.random_half(score.frame(), rng), learner.study, 1.0);
            let families = parallel::try_map(&formulas, |formula| watch.check().and_then(|()| half.fit(formula)))?;
            Mechanisms::of_families(&half, &families)
        };
        score = learner.impute(score, BURN_IN * rounds, &mut rng, fit_to_half)?;
        let mut imputations = Vec::new();
        for _ in 0..count {
            score = learner.impute(score, rounds, &mut rng, fit_to_half)?;
            imputations.push(score.frame().clone());
            watch.advance(1)?;
        }
        Ok(imputations)
    }

    /// The graph's formulas, with each of `links` that closes no cycle.
    fn formulas(&self, fitted: &Arrangement) -> Vec<Formula> {
        let mut formulas: Vec<Formula> = fitted.families.iter().map(|family| family.formula.clone()).collect();
        for (child, others) in &self.links {
            let parents: Vec<Vec<usize>> = formulas.iter().map(|formula| formula.parents.clone()).collect();
            let is_descendant = reach(&children_of(&parents), [*child]);
            let added: Vec<usize> = others.iter().copied().filter(|&v| !is_descendant[v]).collect();
            formulas[*child] = formulas[*child].with_terms_only().with(&added);
        }
        formulas
    }
}
