//! NPVAR for `discover`, which gives up on it as soon as its assumption fails.

use super::{Npvar, Peeling, Spread};
use crate::error::Result;
use crate::score::Workspace;

impl Npvar {
    /// The peeling, if the residual variances agree along it. It stops as soon as they do not, and
    /// then gives the ratio that it had met.
    pub(crate) fn peel_if_equal(&self, workspace: &Workspace) -> Result<Result<Peeling, f64>> {
        let (mut estimator, mut noises) = (self.start(workspace)?, Vec::new());
        while !estimator.remaining.is_empty() {
            self.peel_one_layer(workspace, &mut estimator)?;
            noises.extend(estimator.placed[noises.len()..].iter().map(|&v| estimator.noise(v)));
            // Settling close calls may yet mend a small excess, and never one whose penalty is more than it saves.
            let spread = Spread::of(&noises);
            if spread.unequal && spread.saving < 0.0 {
                return workspace.watch.advance(estimator.remaining.len()).map(|()| Err(spread.ratio));
            }
        }
        let peeling = estimator.into_peeling()?;
        Ok(if peeling.spread.unequal { Err(peeling.spread.ratio) } else { Ok(peeling) })
    }
}
