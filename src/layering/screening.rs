//! Tuning: each variable is regressed on only the few placed ones that lower its error.

use std::sync::Arc;

use super::assumption::{LARGE_MISFIT, SMALL_MISFIT};
use crate::error::Result;
use crate::numeric::parallel;
use crate::numeric::stats::median;
use crate::score::{Candidates, Change, Family, Interactions, Request, Workspace};

/// A screen sees only the simplest part of an interaction. The whole may be this many times that.
const UNSEEN_INTERACTION: f64 = 6.0;

/// What is known of the interactions that a family lacks.
#[derive(Clone, Copy, Default)]
struct Screened {
    /// How many of the placed variables have been screened for them.
    screened: usize,
    /// How far the best of those would lower the cost.
    gain: Option<f64>,
}

pub(super) struct Screening<'a> {
    workspace: &'a Workspace<'a>,
    /// How many of the placed variables have been offered as predictors.
    seen: usize,
    /// Each variable's predictors.
    pub families: Vec<Arc<Family>>,
    expected_gains: Vec<Screened>,
}

impl<'a> Screening<'a> {
    pub fn new(workspace: &'a Workspace<'a>) -> Result<Self> {
        let width = workspace.frame.width();
        let families = parallel::try_map(0..width, |v| workspace.bare(v))?;
        Ok(Self { workspace, seen: 0, families, expected_gains: vec![Screened::default(); width] })
    }

    pub fn variance(&self, v: usize) -> f64 {
        self.workspace.variance(&self.families[v])
    }

    /// Offers the newly placed variables to the remaining ones, of which `ready` may come next.
    pub fn update(&mut self, placed: &[usize], remaining: &[usize], ready: &[usize]) -> Result<()> {
        if placed.is_empty() {
            return Ok(());
        }
        let fresh = Some(&placed[std::mem::replace(&mut self.seen, placed.len())..]);
        let request = |&v: &usize| Request { family: self.families[v].clone(), candidates: placed, fresh };
        let improved = self.workspace.improve_all(remaining.iter().map(request).collect(), Interactions::None)?;
        for (&v, family) in remaining.iter().zip(improved) {
            if !family.is_same(&self.families[v]) {
                (self.families[v], self.expected_gains[v]) = (family, Screened::default());
            }
        }

        // Interactions are dear, and even in an additive table they appear wherever a parent is still
        // to be placed. So they are fitted only where they could change which variable comes next.
        let least = ready.iter().map(|&v| self.variance(v)).fold(f64::INFINITY, f64::min);
        if self.is_at_the_noise(least, placed, LARGE_MISFIT) {
            return Ok(());
        }
        self.screen_interactions(placed, ready);
        let rows = self.workspace.frame.height() as f64;
        let contends = |&v: &usize| {
            let at_best = |gain: f64| self.variance(v) * (-UNSEEN_INTERACTION * gain / rows).exp();
            self.expected_gains[v].gain.is_some_and(|gain| at_best(gain) < (1.0 + LARGE_MISFIT) * least)
        };
        self.fit_interactions(placed, ready.iter().copied().filter(contends).collect())
    }

    /// Fits any interactions that the variables about to be placed still lack.
    pub fn finish(&mut self, layer: &[usize], placed: &[usize]) -> Result<()> {
        if placed.is_empty() || layer.iter().all(|&v| self.is_at_the_noise(self.variance(v), placed, 0.0)) {
            return Ok(());
        }
        self.screen_interactions(placed, layer);
        self.fit_interactions(
            placed,
            layer.iter().copied().filter(|&v| self.expected_gains[v].gain.is_some()).collect(),
        )
    }

    /// Whether a variance is within chance and this much misfit of the noise's, while no interaction
    /// has been seen. Nothing can fall below the noise's variance, so interactions then have little to add.
    fn is_at_the_noise(&self, variance: f64, placed: &[usize], misfit: f64) -> bool {
        // Among many variables, the first to be placed are too low by chance.
        let recent = &placed[placed.len().saturating_sub(30)..];
        let chance = 2.0 * (2.0 / self.workspace.frame.height() as f64).sqrt();
        variance
            < (1.0 + chance.max(SMALL_MISFIT) + misfit) * median(recent.iter().map(|&v| self.variance(v)).collect())
            && recent.iter().all(|&v| self.families[v].formula.is_additive())
    }

    /// Notes what interactions are expected to gain for these variables.
    fn screen_interactions(&mut self, placed: &[usize], variables: &[usize]) {
        let Workspace { score, allowed, .. } = self.workspace;
        let gains = parallel::map(variables, |&v| {
            let Screened { screened, gain } = self.expected_gains[v];
            let permitted = |parent| allowed.is_candidate(parent, v);
            let candidates = Candidates { all: placed, fresh: &placed[screened..], permitted: &permitted };
            let proposals = (screened < placed.len())
                .then(|| score.changes(&self.families[v], Change::Combine { joint: true }, candidates));
            proposals.into_iter().flatten().map(|proposal| proposal.gain).chain(gain).reduce(f64::max)
        });
        for (&v, gain) in variables.iter().zip(gains) {
            self.expected_gains[v] = Screened { screened: placed.len(), gain };
        }
    }

    fn fit_interactions(&mut self, placed: &[usize], variables: Vec<usize>) -> Result<()> {
        let requests = variables.iter().map(|&v| Request::anew(self.families[v].clone(), placed)).collect();
        for (v, family) in variables.into_iter().zip(self.workspace.improve_all(requests, Interactions::Joint)?) {
            (self.families[v], self.expected_gains[v]) = (family, Screened { screened: placed.len(), gain: None });
        }
        Ok(())
    }
}
