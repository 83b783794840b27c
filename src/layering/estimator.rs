//! The residual variance of each variable, given those that have been placed.

use std::collections::BTreeMap;
use std::sync::Arc;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::assumption::Noise;
use super::{Estimate, Npvar};
use crate::error::Result;
use crate::model::{Effort, Family, LARGE_MISFIT, Request, SMALL_MISFIT, Split, Workspace, held_out_predictions};
use crate::numeric::parallel;
use crate::numeric::stats::{Scale, median};
use crate::regress::spline::Candidates;

/// A screen sees only the simplest part of an interaction. The whole may be this many times that.
const UNSEEN_INTERACTION: f64 = 6.0;
/// A variable contends for the next place if its variance could fall to this multiple of the least.
const CONTENDER: f64 = 1.2;
/// Two standard errors above the noise variance, at 1,000 rows.
const AT_THE_NOISE: f64 = 1.1;
/// A variable with many parents can stand this far above it by misfit alone.
const NEAR_THE_NOISE: f64 = 1.35;
/// The last variables placed, which show the noise variance. Among many, the first are too low by chance.
const RECENT: usize = 30;

#[derive(Clone, Copy, Default)]
struct Promise {
    /// How many of the placed variables have been screened for interactions.
    screened: usize,
    /// How far the best of those would lower the cost.
    gain: Option<f64>,
}

pub(super) struct Estimator<'a> {
    settings: &'a Npvar,
    workspace: &'a Workspace<'a>,
    rng: ChaCha8Rng,
    /// How many of the placed variables the estimates take in.
    seen: usize,
    /// With screening, each variable's predictors.
    families: Vec<Arc<Family>>,
    /// For each family, what is known of the interactions that it lacks.
    promises: Vec<Promise>,
    /// Each estimate with what lies behind it, unless the families give them directly.
    regressed: Option<Vec<(f64, Noise)>>,
}

impl<'a> Estimator<'a> {
    pub fn new(settings: &'a Npvar, workspace: &'a Workspace<'a>) -> Result<Self> {
        let width = workspace.frame.width();
        let direct =
            settings.screening && (settings.split, settings.estimate) == (Split::Auto, Estimate::SquaredResidual);
        let screened = if settings.screening { width } else { 0 };
        Ok(Self {
            settings,
            workspace,
            rng: ChaCha8Rng::seed_from_u64(settings.seed),
            seen: 0,
            families: parallel::try_map(0..screened, |v| workspace.bare(v))?,
            promises: vec![Promise::default(); screened],
            regressed: (!direct).then(|| vec![Default::default(); width]),
        })
    }

    /// A variable's estimate, in the frame's unit.
    pub fn variance(&self, v: usize) -> f64 {
        self.regressed.as_ref().map_or_else(|| self.workspace.variance(&self.families[v]), |all| all[v].0)
    }

    pub fn noise(&self, v: usize) -> Noise {
        self.regressed.as_ref().map_or_else(|| Noise::of(self.workspace, &self.families[v]), |all| all[v].1)
    }

    pub fn families(&self) -> &[Arc<Family>] {
        &self.families
    }

    pub fn set_families(&mut self, families: Vec<Arc<Family>>) {
        self.families = families;
    }

    /// Whether the estimates are the families' own residual variances.
    pub fn is_direct(&self) -> bool {
        self.regressed.is_none()
    }

    /// Brings the estimates of `ready`, which are among `remaining`, up to date with `placed`.
    pub fn update(&mut self, placed: &[usize], remaining: &[usize], ready: &[usize]) -> Result<()> {
        if self.settings.screening && !placed.is_empty() {
            self.screen(placed, remaining)?;
            self.fit_contenders_interactions(placed, ready)?;
        }
        self.seen = placed.len();
        if self.regressed.is_some() { self.regress(placed, ready) } else { Ok(()) }
    }

    /// Fits any interactions that the variables about to be placed still lack.
    pub fn finish(&mut self, layer: &[usize], placed: &[usize]) -> Result<()> {
        let is_done =
            |&v: &usize| self.is_at_the_noise(self.workspace.variance(&self.families[v]), placed, AT_THE_NOISE);
        if !self.settings.screening || placed.is_empty() || layer.iter().all(is_done) {
            return Ok(());
        }
        self.screen_interactions(placed, layer);
        self.fit_interactions(placed, layer.iter().copied().filter(|&v| self.promises[v].gain.is_some()).collect())
    }

    /// Offers the newly placed variables as predictors.
    fn screen(&mut self, placed: &[usize], remaining: &[usize]) -> Result<()> {
        let fresh = &placed[self.seen..];
        let request = |&v: &usize| Request { family: self.families[v].clone(), candidates: placed, fresh };
        let improved = self.workspace.improve_all(remaining.iter().map(request).collect(), Effort::Single)?;
        for (&v, family) in remaining.iter().zip(improved) {
            if family.spec != self.families[v].spec {
                (self.families[v], self.promises[v]) = (family, Promise::default());
            }
        }
        Ok(())
    }

    /// Whether a variance is within this factor of the noise's, while no interaction has been seen.
    /// Nothing can fall below the noise's variance, so interactions then have little to add.
    fn is_at_the_noise(&self, variance: f64, placed: &[usize], factor: f64) -> bool {
        let recent = placed.iter().rev().take(RECENT).map(|&v| &self.families[v]);
        variance < factor * median(recent.clone().map(|family| self.workspace.variance(family)).collect())
            && recent.clone().all(|family| family.spec.is_additive())
    }

    /// Notes what interactions promise these variables.
    fn screen_interactions(&mut self, placed: &[usize], variables: &[usize]) {
        let Workspace { model, allowed, .. } = self.workspace;
        let gains = parallel::map(variables, |&v| {
            let Promise { screened, gain } = self.promises[v];
            let candidates =
                Candidates { all: placed, fresh: &placed[screened..], permitted: &|parent| allowed.permits(parent, v) };
            let proposals =
                (screened < placed.len()).then(|| model.interactions(&self.families[v], candidates, Effort::Full));
            proposals.into_iter().flatten().map(|(_, gain)| gain).chain(gain).reduce(f64::max)
        });
        for (&v, gain) in variables.iter().zip(gains) {
            self.promises[v] = Promise { screened: placed.len(), gain };
        }
    }

    /// Interactions are dear, and even in an additive table they appear wherever a parent is still
    /// to be placed. So they are fitted only where they could change which variable comes next.
    fn fit_contenders_interactions(&mut self, placed: &[usize], ready: &[usize]) -> Result<()> {
        let workspace = self.workspace;
        let least = ready.iter().map(|&v| workspace.variance(&self.families[v])).fold(f64::INFINITY, f64::min);
        if self.is_at_the_noise(least, placed, NEAR_THE_NOISE) {
            return Ok(());
        }
        self.screen_interactions(placed, ready);
        let rows = workspace.frame.height() as f64;
        let contends = |&v: &usize| {
            let at_best = |gain: f64| workspace.variance(&self.families[v]) * (-UNSEEN_INTERACTION * gain / rows).exp();
            self.promises[v].gain.is_some_and(|gain| at_best(gain) < CONTENDER * least)
        };
        self.fit_interactions(placed, ready.iter().copied().filter(contends).collect())
    }

    fn fit_interactions(&mut self, placed: &[usize], variables: Vec<usize>) -> Result<()> {
        let requests = variables.iter().map(|&v| Request::anew(self.families[v].clone(), placed)).collect();
        for (v, family) in variables.into_iter().zip(self.workspace.improve_all(requests, Effort::Full)?) {
            (self.families[v], self.promises[v]) = (family, Promise { screened: placed.len(), gain: None });
        }
        Ok(())
    }

    /// Regresses each target on its predictors, over a fresh split.
    fn regress(&mut self, placed: &[usize], targets: &[usize]) -> Result<()> {
        let Workspace { frame, allowed, watch, .. } = self.workspace;
        let mut by_predictors: BTreeMap<Vec<usize>, Vec<usize>> = BTreeMap::new();
        for &v in targets {
            let all = || placed.iter().copied().filter(|&parent| allowed.permits(parent, v)).collect();
            let predictors = self.families.get(v).map_or_else(all, |family| family.spec.parents.clone());
            by_predictors.entry(predictors).or_default().push(v);
        }
        let (Npvar { regressor, split, estimate, .. }, seed) = (self.settings, self.rng.random());
        let estimates = parallel::try_map(&by_predictors, |(predictors, targets)| {
            watch.check()?;
            let predictions = held_out_predictions(regressor, frame, predictors, targets, *split, seed)?;
            let misfit = if predictors.len() < 2 { SMALL_MISFIT } else { LARGE_MISFIT };
            let summaries = targets
                .iter()
                .zip(predictions)
                .map(|(&v, rows)| (v, summarise(*estimate, &rows, frame.variance(v), misfit)));
            Ok(summaries.collect::<Vec<_>>())
        })?;
        for (v, estimate) in estimates.into_iter().flatten() {
            self.regressed.iter_mut().for_each(|all| all[v] = estimate);
        }
        Ok(())
    }
}

/// The estimate from (value, prediction) pairs in standard units, for a variable of this variance.
fn summarise(estimate: Estimate, rows: &[(f64, f64)], variance: f64, misfit: f64) -> (f64, Noise) {
    let over_rows = |term: fn(f64, f64) -> f64| Scale::of(&rows.iter().map(|&(x, f)| term(x, f)).collect::<Vec<_>>());
    let squared_residual = over_rows(|x, f| (x - f) * (x - f));
    let chosen = match estimate {
        Estimate::PlugIn => over_rows(|x, f| x * x - f * f),
        Estimate::SquaredResidual => squared_residual,
    };
    let standard_error = variance * chosen.deviation / (rows.len() as f64).sqrt();
    (variance * chosen.mean, Noise { variance: variance * squared_residual.mean, standard_error, misfit })
}
