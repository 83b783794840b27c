//! NPVAR itself: Algorithm 2 of the paper. What the tuned path adds is in the files beside this one.

use super::estimator::Estimator;
use super::peeling::ETA_IN_STANDARD_ERRORS;
use super::{Layering, Npvar, Peeling};
use crate::data::AsTable;
use crate::error::Result;
use crate::progress::Stage;
use crate::score::Workspace;

impl Npvar {
    /// Finds the layers. For the edges as well, see [`Npvar::fit_graph`].
    ///
    /// # Errors
    ///
    /// If the table is not of complete numbers, a setting or the knowledge is invalid, the regressor fails or would be too
    /// slow, or the observer cancels.
    pub fn fit(&self, data: &impl AsTable) -> Result<Layering> {
        self.in_workspace(data, |workspace, diagnostics| {
            Ok(self.peel(workspace)?.layering(workspace.frame, diagnostics, true))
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
        Estimator::new(&self.variant, self.options.seed, workspace)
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
        let eta = match self.variant.eta {
            Some(eta) => workspace.frame.to_frame_units(eta),
            None => ETA_IN_STANDARD_ERRORS * estimator.error_of_a_difference(least),
        };
        let within_eta = 1 + candidates[1..].partition_point(|&v| variance(v) - variance(least) < eta);
        let (layer, rest) = candidates.split_at(if self.variant.one_at_a_time { 1 } else { within_eta });
        estimator.place(layer, eta, rest.first().copied())
    }
}
