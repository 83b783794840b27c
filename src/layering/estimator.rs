//! The residual variance of each variable, given those that have been placed.

use std::collections::BTreeMap;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::assumption::{NoiseEstimate, Spread};
use super::screening::Screening;
use super::{Estimate, Peel, Peeling, Variant, close_calls, grouping};
use crate::error::Result;
use crate::numeric::parallel;
use crate::numeric::stats::{Scale, median, sort_key};
use crate::regress::{Split, held_out_predictions};
use crate::score::{Arrangement, Interactions, Workspace};

/// A variable's (value, prediction) in each row that is estimated on, in standard units.
pub(super) struct Predictions {
    variable: usize,
    predictors: usize,
    rows: Vec<(f64, f64)>,
}

/// The state of the peeling between two layers.
pub(super) struct Estimator<'a> {
    settings: &'a Variant,
    workspace: &'a Workspace<'a>,
    rng: ChaCha8Rng,
    pub placed: Vec<usize>,
    pub remaining: Vec<usize>,
    layers: Vec<Peel>,
    close_calls: Vec<(usize, usize)>,
    screening: Option<Screening<'a>>,
    /// Each estimate with what lies behind it, unless screening gives them without a regression.
    estimates: Option<Vec<(f64, NoiseEstimate)>>,
}

impl<'a> Estimator<'a> {
    pub fn new(settings: &'a Variant, seed: u64, workspace: &'a Workspace<'a>) -> Result<Self> {
        let width = workspace.frame.width();
        let direct =
            settings.screening && (settings.split, settings.estimate) == (Split::Auto, Estimate::SquaredResidual);
        Ok(Self {
            settings,
            workspace,
            rng: ChaCha8Rng::seed_from_u64(seed),
            placed: Vec::new(),
            remaining: (0..width).collect(),
            layers: Vec::new(),
            close_calls: Vec::new(),
            screening: settings
                .screening
                .then(|| Screening::new(workspace, direct && settings.one_at_a_time))
                .transpose()?,
            estimates: (!direct).then(|| vec![Default::default(); width]),
        })
    }

    /// A variable's estimate, in the frame's unit.
    pub fn variance(&self, v: usize) -> f64 {
        match (&self.estimates, &self.screening) {
            (Some(estimates), _) => estimates[v].0,
            (None, screening) => screening.as_ref().map_or(0.0, |screening| screening.variance(v)),
        }
    }

    /// These variables, the least estimate first.
    pub fn by_variance(&self, variables: Vec<usize>) -> Vec<usize> {
        let mut keyed: Vec<(i64, usize)> = variables.into_iter().map(|v| (sort_key(self.variance(v)), v)).collect();
        keyed.sort_unstable();
        keyed.into_iter().map(|(_, v)| v).collect()
    }

    pub fn noise(&self, v: usize) -> NoiseEstimate {
        match (&self.estimates, &self.screening) {
            (None, Some(screening)) => NoiseEstimate::of(self.workspace, &screening.families[v]),
            (estimates, _) => estimates.as_ref().map(|estimates| estimates[v].1).unwrap_or_default(),
        }
    }

    /// The standard error of the difference of two estimates like this variable's.
    pub fn error_of_a_difference(&self, v: usize) -> f64 {
        std::f64::consts::SQRT_2 * self.noise(v).standard_error
    }

    /// The seed of a fresh split.
    pub fn draw_split(&mut self) -> u64 {
        self.rng.random()
    }

    /// Regresses each target on the placed variables, or on those of them that screening keeps.
    /// Targets with the same predictors share a fit.
    pub fn regress(&mut self, targets: &[usize], split: u64) -> Result<Vec<Predictions>> {
        let Workspace { frame, allowed, watch, .. } = self.workspace;
        if let Some(screening) = &mut self.screening {
            screening.update(&self.placed, &self.remaining, targets)?;
        }
        let mut by_predictors: BTreeMap<Vec<usize>, Vec<usize>> = BTreeMap::new();
        for &v in targets.iter().filter(|_| self.estimates.is_some()) {
            let predictors = match &self.screening {
                Some(screening) => screening.families[v].parents().to_vec(),
                None => self.placed.iter().copied().filter(|&parent| allowed.permits(parent, v)).collect(),
            };
            by_predictors.entry(predictors).or_default().push(v);
        }
        let fits = parallel::try_map(&by_predictors, |(predictors, targets)| {
            watch.check()?;
            let all =
                held_out_predictions(&self.settings.regressor, frame, predictors, targets, self.settings.split, split)?;
            let of_target = |(&variable, rows)| Predictions { variable, predictors: predictors.len(), rows };
            Ok(targets.iter().zip(all).map(of_target).collect::<Vec<_>>())
        })?;
        Ok(fits.into_iter().flatten().collect())
    }

    /// Turns predictions into estimates of the residual variance.
    pub fn estimate(&mut self, predictions: Vec<Predictions>) {
        let Some(estimates) = &mut self.estimates else { return };
        for Predictions { variable, predictors, rows } in predictions {
            let over_rows =
                |term: fn(f64, f64) -> f64| Scale::of(&rows.iter().map(|&(x, f)| term(x, f)).collect::<Vec<_>>());
            let squared_residual = over_rows(|x, f| (x - f) * (x - f));
            let chosen = match self.settings.estimate {
                Estimate::PlugIn => over_rows(|x, f| x * x - f * f),
                Estimate::SquaredResidual => squared_residual,
            };
            let variance = self.workspace.frame.variance(variable);
            let standard_error = variance * chosen.deviation / (rows.len() as f64).sqrt();
            estimates[variable] = (
                variance * chosen.mean,
                NoiseEstimate::new(variance * squared_residual.mean, standard_error, predictors > 1),
            );
        }
    }

    /// Makes these variables the next layer. `runner_up` is the nearest candidate that is left out.
    pub fn place(&mut self, layer: &[usize], eta: f64, runner_up: Option<usize>) -> Result<()> {
        let last = layer[layer.len() - 1];
        let gap = runner_up.map(|next| self.variance(next) - self.variance(last));
        if gap.is_some_and(|gap| gap < self.error_of_a_difference(layer[0])) {
            self.close_calls.extend(runner_up.map(|next| (last, next)));
        }
        if let Some(screening) = &mut self.screening {
            screening.finish(layer, &self.placed)?;
        }
        self.remaining.retain(|v| !layer.contains(v));
        self.placed.extend(layer);
        self.layers.push(Peel { variables: layer.to_vec(), eta: Some(eta), gap });
        self.workspace.watch.advance(layer.len())
    }

    pub fn into_peeling(mut self) -> Result<Peeling> {
        // Single steps with screening leave an order and its predictors, from which the layers follow.
        let settled = self.settings.one_at_a_time && self.estimates.is_none();
        if let Some(screening) = self.screening.as_mut().filter(|_| self.settings.one_at_a_time) {
            let mut arrangement = Arrangement::new(self.placed.clone(), screening.families.clone(), Interactions::None);
            if settled {
                self.close_calls = close_calls::settle(self.workspace, &mut arrangement)?;
            }
            self.close_calls.retain(|&(first, later)| arrangement.families[later].has(first));
            let eta = median(self.layers.iter().filter_map(|step| step.eta).collect());
            self.layers = grouping::into_layers(self.workspace, &arrangement, eta)?;
            screening.families = arrangement.families;
        }
        let all = 0..self.workspace.frame.width();
        Ok(Peeling {
            variances: all.clone().map(|v| self.variance(v)).collect(),
            spread: Spread::of(&all.map(|v| self.noise(v)).collect::<Vec<_>>()),
            layers: self.layers,
            close_calls: self.close_calls,
            settled,
            families: self.screening.map(|screening| screening.families),
        })
    }
}
