//! The peeling loop: Algorithm 2 of the paper.

use std::sync::Arc;

use super::Npvar;
use super::assumption::{Noise, Spread};
use super::close_calls::Placement;
use super::estimator::Estimator;
use crate::error::Result;
use crate::graph::group_by_depth;
use crate::model::{Family, Workspace};
use crate::numeric::stats::{least_by, median};
use crate::progress::Stage;

/// η, unless given, in standard errors of the difference of two estimates. About 1 in 150 equal
/// pairs is then split.
const ETA_IN_STANDARD_ERRORS: f64 = 2.5;

/// One layer, with variances in the frame's unit.
pub(crate) struct Peel {
    pub variables: Vec<usize>,
    pub eta: Option<f64>,
    pub gap: Option<f64>,
}

/// The outcome of the loop, by variable.
pub(crate) struct Peeling {
    pub layers: Vec<Peel>,
    /// Each variable's estimate when it was placed.
    pub variances: Vec<f64>,
    pub spread: Spread,
    /// The pairs, as (earlier, later), whose order could as well have been the other way.
    pub close_calls: Vec<(usize, usize)>,
    /// Whether the close calls among the predictors were tried both ways round.
    pub settled: bool,
    /// With screening, each variable's predictors.
    pub families: Option<Vec<Arc<Family>>>,
}

impl Peeling {
    pub fn order(&self) -> impl Iterator<Item = usize> {
        self.layers.iter().flat_map(|layer| layer.variables.iter().copied())
    }

    /// Whether `first` came before `later` on good evidence.
    pub fn separates(&self, first: usize, later: usize) -> bool {
        let together = |layer: &Peel| layer.variables.contains(&first) && layer.variables.contains(&later);
        let tested = self.settled && self.families.as_ref().is_some_and(|families| families[later].spec.has(first));
        !self.close_calls.contains(&(first, later)) && (tested || !self.layers.iter().any(together))
    }
}

impl Npvar {
    pub(crate) fn peel(&self, workspace: &Workspace) -> Result<Peeling> {
        let Workspace { frame, allowed, watch, .. } = workspace;
        watch.begin(Stage::Layering, frame.width())?;
        let mut estimator = Estimator::new(self, workspace)?;
        let mut remaining: Vec<usize> = (0..frame.width()).collect();
        let (mut placed, mut layers, mut close_calls) = (Vec::new(), Vec::new(), Vec::new());

        while !remaining.is_empty() {
            // Estimate each residual variance, given all the layers so far.
            let mut candidates = allowed.ready(&remaining);
            estimator.update(&placed, &remaining, &candidates)?;
            let variance = |v: usize| estimator.variance(v);
            candidates.sort_by(|&a, &b| variance(a).total_cmp(&variance(b)));

            // The next layer: the variables less than η above the least.
            let least = candidates[0];
            let standard_error = std::f64::consts::SQRT_2 * estimator.noise(least).standard_error;
            let eta = self.eta.map_or(ETA_IN_STANDARD_ERRORS * standard_error, |eta| frame.to_frame_units(eta));
            let within = |width: f64| 1 + candidates[1..].partition_point(|&v| variance(v) - variance(least) < width);
            let (layer, rest) = candidates.split_at(if self.one_at_a_time { 1 } else { within(eta) });
            let last = layer[layer.len() - 1];
            let gap = rest.first().map(|&next| variance(next) - variance(last));

            close_calls.extend(gap.filter(|&gap| gap < standard_error).map(|_| (last, rest[0])));

            estimator.finish(layer, &placed)?;
            watch.advance(layer.len())?;
            remaining.retain(|v| !layer.contains(v));
            placed.extend(layer);
            layers.push(Peel { variables: layer.to_vec(), eta: Some(eta), gap });
        }

        // Single steps with screening leave an order and its predictors, from which the layers follow.
        let settled = self.one_at_a_time && estimator.is_direct();
        if self.one_at_a_time && self.screening {
            let mut placement = Placement { order: placed, families: estimator.families().to_vec() };
            if settled {
                close_calls = placement.settle(workspace)?;
            }
            close_calls.retain(|&(first, later)| placement.families[later].spec.has(first));
            layers = group(workspace, &placement, median(layers.iter().filter_map(|step| step.eta).collect()))?;
            estimator.set_families(placement.families);
        }
        let noises: Vec<Noise> = (0..frame.width()).map(|v| estimator.noise(v)).collect();
        Ok(Peeling {
            layers,
            variances: (0..frame.width()).map(|v| estimator.variance(v)).collect(),
            spread: Spread::of(&noises),
            close_calls,
            settled,
            families: self.screening.then(|| estimator.families().to_vec()),
        })
    }
}

/// Groups steps of one variable into layers. A variable goes one layer past each predictor
/// without which its variance would be η higher, and no earlier than any other predictor.
fn group(workspace: &Workspace, Placement { order, families }: &Placement, eta: f64) -> Result<Vec<Peel>> {
    let without = workspace.without_each_parent(families)?;
    let (mut depths, mut gaps) = (vec![0; order.len()], vec![Vec::new(); order.len()]);
    for (position, &v) in order.iter().enumerate() {
        let known = order[..position].iter().filter(|&&u| workspace.allowed.must_precede(u, v));
        depths[v] = known.map(|&u| depths[u] + 1).max().unwrap_or(0);
        for (&parent, without) in families[v].spec.parents.iter().zip(&without[v]) {
            let needed = workspace.variance(without) - workspace.variance(&families[v]) >= eta;
            depths[v] = depths[v].max(depths[parent] + usize::from(needed));
            gaps[parent].extend(needed.then(|| workspace.variance(without) - workspace.variance(&families[parent])));
        }
    }
    let layer = |variables: Vec<usize>| {
        let gap = least_by(variables.iter().flat_map(|&v| gaps[v].iter().copied()), |&gap| gap);
        Peel { variables, eta: Some(eta), gap }
    };
    Ok(group_by_depth(order.iter().copied(), &depths).into_iter().map(layer).collect())
}
