//! NPVAR itself: Algorithm 2 of the paper. What the tuned path adds is in the files beside this one.

use super::estimator::Estimator;
use super::{Layering, Npvar, Peeling};
use crate::data::AsDataset;
use crate::error::Result;
use crate::progress::Stage;
use crate::score::Workspace;

/// η, unless given, in standard errors of the difference of two estimates. About 1 in 150 equal
/// pairs is then split.
pub(super) const ETA_IN_STANDARD_ERRORS: f64 = 2.5;

/// One layer, with variances in the frame's unit.
pub(crate) struct Peel {
    pub variables: Vec<usize>,
    pub eta: Option<f64>,
    pub gap: Option<f64>,
}

impl Npvar {
    /// Finds the layers. For the edges as well, see [`Npvar::fit_graph`].
    ///
    /// # Errors
    ///
    /// If the table, a setting or the knowledge is invalid, the regressor fails or would be too
    /// slow, or the observer cancels.
    pub fn fit(&self, data: &impl AsDataset) -> Result<Layering> {
        self.in_workspace(data, |workspace, diagnostics| {
            Ok(self.peel(workspace)?.layering(workspace.frame, diagnostics))
        })
    }

    pub(crate) fn peel(&self, workspace: &Workspace) -> Result<Peeling> {
        let mut estimator = self.start(workspace)?;
        while !estimator.remaining.is_empty() {
            self.peel_one_layer(workspace, &mut estimator)?;
        }
        estimator.into_peeling()
    }

    /// Before any layer is placed, each residual variance is the plain variance.
    pub(super) fn start<'a>(&'a self, workspace: &'a Workspace<'a>) -> Result<Estimator<'a>> {
        workspace.watch.begin(Stage::Layering, workspace.frame.width())?;
        Estimator::new(self, workspace)
    }

    /// The paper's four steps for one layer.
    pub(super) fn peel_one_layer(&self, workspace: &Workspace, estimator: &mut Estimator) -> Result<()> {
        let candidates = workspace.allowed.ready(&estimator.remaining);

        // (a) Split the rows at random.
        let split = estimator.draw_split();

        // (b) On one part, regress each remaining variable on the layers so far.
        let predictions = estimator.regress(&candidates, split)?;

        // (c) On the other, estimate each residual variance from those predictions.
        estimator.estimate(predictions);

        // (d) The next layer is the variables whose estimate is less than η above the least.
        let variance = |v: usize| estimator.variance(v);
        let candidates = estimator.by_variance(candidates);
        let least = candidates[0];
        let eta = match self.eta {
            Some(eta) => workspace.frame.to_frame_units(eta),
            None => ETA_IN_STANDARD_ERRORS * estimator.error_of_a_difference(least),
        };
        let within_eta = 1 + candidates[1..].partition_point(|&v| variance(v) - variance(least) < eta);
        let (layer, rest) = candidates.split_at(if self.one_at_a_time { 1 } else { within_eta });
        estimator.place(layer, eta, rest.first().copied())
    }
}
