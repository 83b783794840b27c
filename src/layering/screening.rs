//! Tuning: each variable is regressed on only the few placed ones that lower its error.

use std::sync::Arc;

use super::assumption::{LARGE_MISFIT, SMALL_MISFIT};
use crate::error::Result;
use crate::numeric::parallel;
use crate::numeric::stats::median;
use crate::score::{Candidates, Family, Interactions, Move, Request, Workspace};

/// A screen sees only the simplest part of an interaction. The whole may be this many times that.
const UNSEEN_INTERACTION: f64 = 6.0;
/// A screen is hopeful. This much of what it expects of a predictor is still a fifth more than it saw.
const OF_EXPECTED_GAIN: f64 = 0.75;

/// What is known of the interactions that a family lacks.
#[derive(Clone, Copy, Default)]
struct Screened {
    /// How many of the placed variables have been screened for them.
    screened: usize,
    /// How far the best of those would lower the score.
    gain: Option<f64>,
}

/// The placed variables that have passed a variable's screen, and are not yet fitted.
#[derive(Clone, Default)]
struct Waiting {
    candidates: Vec<usize>,
    /// About the share of its residual variance that they explain.
    share: f64,
}

pub(super) struct Screening<'a> {
    workspace: &'a Workspace<'a>,
    /// Whether a variance that is far above the least may be left too high.
    needs_only_the_least: bool,
    /// How many of the placed variables have been screened as predictors.
    seen: usize,
    /// Each variable's predictors.
    pub families: Vec<Arc<Family>>,
    waiting: Vec<Waiting>,
    expected_gains: Vec<Screened>,
}

impl<'a> Screening<'a> {
    pub fn new(workspace: &'a Workspace<'a>, needs_only_the_least: bool) -> Result<Self> {
        let width = workspace.frame.width();
        let families = parallel::try_map(0..width, |v| workspace.bare(v))?;
        let (waiting, expected_gains) = (vec![Waiting::default(); width], vec![Screened::default(); width]);
        Ok(Self { workspace, needs_only_the_least, seen: 0, families, waiting, expected_gains })
    }

    pub fn variance(&self, v: usize) -> f64 {
        self.workspace.variance(&self.families[v])
    }

    fn least_variance(&self, variables: &[usize]) -> f64 {
        variables.iter().map(|&v| self.variance(v)).fold(f64::INFINITY, f64::min)
    }

    /// Offers the newly placed variables to the remaining ones, of which `ready` may come next.
    pub fn update(&mut self, placed: &[usize], remaining: &[usize], ready: &[usize]) -> Result<()> {
        let Some(&last) = placed.last() else { return Ok(()) };
        self.screen_predictors(placed, remaining);

        // A variable that cannot come next waits. Its parents are then fitted once they are all there, and their
        // ancestors need not stand in for them first. The last variance to be placed is a first guess at the next.
        if self.needs_only_the_least {
            self.fit_predictors(placed, ready, (1.0 + LARGE_MISFIT) * self.variance(last))?;
            self.fit_predictors(placed, ready, (1.0 + LARGE_MISFIT) * self.least_variance(ready))?;
        }
        if !self.needs_only_the_least || !self.is_at_the_noise(self.least_variance(ready), placed, LARGE_MISFIT) {
            self.fit_predictors(placed, ready, f64::INFINITY)?;
        }

        // Interactions are dear, and even in an additive table they appear wherever a parent is still
        // to be placed. So they are fitted only where they could change which variable comes next.
        let least = self.least_variance(ready);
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

    /// Notes which of the newly placed variables seem to explain each remaining one.
    fn screen_predictors(&mut self, placed: &[usize], remaining: &[usize]) {
        let (Workspace { score, allowed, .. }, rows) = (self.workspace, self.workspace.frame.height() as f64);
        let fresh = &placed[std::mem::replace(&mut self.seen, placed.len())..];
        let likely = parallel::map(remaining, |&v| {
            let permitted = |parent| allowed.is_candidate(parent, v);
            score.likely_parents(&self.families[v], Candidates { all: placed, fresh, permitted: &permitted })
        });
        for (&v, likely) in remaining.iter().zip(likely) {
            for (candidate, gain) in likely {
                self.waiting[v].candidates.push(candidate);
                self.waiting[v].share += OF_EXPECTED_GAIN * (gain + score.design(v).edge_and_slope_penalty()) / rows;
            }
        }
    }

    /// Fits the waiting predictors of those variables whose variance they could take below `bar`.
    fn fit_predictors(&mut self, placed: &[usize], variables: &[usize], bar: f64) -> Result<()> {
        let mut requests = Vec::new();
        for &v in variables {
            let Waiting { candidates, share } = &self.waiting[v];
            if !candidates.is_empty() && self.variance(v) * (1.0 - share) <= bar {
                requests.push(Request {
                    family: self.families[v].clone(),
                    candidates: placed,
                    fresh: Some(candidates),
                });
            }
        }
        for family in self.workspace.improve_all(requests, Interactions::None)? {
            let v = family.child();
            self.waiting[v] = Waiting::default();
            if !family.is_same(&self.families[v]) {
                (self.families[v], self.expected_gains[v]) = (family, Screened::default());
            }
        }
        Ok(())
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
                .then(|| score.changes(&self.families[v], Move::Combine { joint: true }, candidates));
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::stats::least_by;
    use crate::options::Options;
    use crate::regress::Spline;
    use crate::score::with_regressor;
    use crate::simulate::{Mechanism, Simulation};

    /// Each variable's variance at its turn.
    fn peel(workspace: &Workspace, needs_only_the_least: bool) -> Result<Vec<f64>> {
        let mut screening = Screening::new(workspace, needs_only_the_least)?;
        let (mut placed, mut remaining) = (Vec::new(), (0..workspace.frame.width()).collect::<Vec<_>>());
        while !remaining.is_empty() {
            screening.update(&placed, &remaining, &remaining)?;
            placed.extend(least_by(remaining.iter().copied(), |&v| screening.variance(v)));
            remaining.retain(|v| !placed.contains(v));
        }
        Ok((0..placed.len()).map(|v| screening.variance(v)).collect())
    }

    #[test]
    fn waiting_gives_the_variances_of_fitting_at_every_step() {
        for seed in 0..20 {
            let mechanism = if seed % 2 == 0 { Mechanism::AdditiveGp } else { Mechanism::Linear };
            let data = Simulation::erdos_renyi(10, 25).mechanism(mechanism).seed(seed).sample(1000).unwrap().data;
            let both = |workspace: &Workspace| Ok((peel(workspace, true)?, peel(workspace, false)?));
            let (waiting, eager) = with_regressor(&data, &Spline::default(), &Options::default(), false, both).unwrap();
            assert!(waiting.iter().zip(&eager).all(|(a, b)| (a / b - 1.0).abs() < 0.05), "{waiting:?}, {eager:?}");
        }
    }
}
