//! What every stage works with.

use std::sync::Arc;

use super::held_out::HeldOutScore;
use super::{Effort, Family, Formula, LeastSquaresScore, Request, Score, noise};
use crate::data::Frame;
use crate::error::{COMPARISONS_PER_MINUTE, Error, Result};
use crate::features::{Design, Options, Transformation};
use crate::graph::Allowed;
use crate::numeric::parallel;
use crate::progress::{Stage, Watch};
use crate::regress::Regressor;

/// The table, the allowed parents, the observer and the score.
#[derive(Clone)]
pub(crate) struct Workspace<'a> {
    pub frame: &'a Frame,
    pub allowed: &'a Allowed,
    pub watch: Watch,
    pub score: &'a dyn Score,
}

impl Workspace<'_> {
    /// A variable with only the parents that it must have.
    pub fn bare(&self, child: usize) -> Result<Arc<Family>> {
        self.refit(&Formula::new(child, self.allowed.required(child).to_vec()))
    }

    /// A formula's parents or fewer, on their best scale.
    pub fn refit(&self, formula: &Formula) -> Result<Arc<Family>> {
        self.improve(Request::anew(self.score.fit(formula)?, &[]), Effort::Single)
    }

    /// For each family, the share of its variance that is left without each of its parents in turn.
    pub fn without_each_parent(&self, families: &[Arc<Family>]) -> Result<Vec<Vec<f64>>> {
        parallel::try_map(families, |family| {
            self.watch.check()?;
            family.parents().iter().map(|&parent| self.score.unexplained(&family.formula.without(parent))).collect()
        })
    }

    /// A family's residual variance, in the frame's unit.
    pub fn variance(&self, family: &Family) -> f64 {
        family.variance * self.frame.variance(family.child())
    }

    /// The standard error of that, as a share of it. It allows for the noise's tails.
    pub fn relative_error(&self, family: &Family) -> f64 {
        // Two-valued noise has a kurtosis near 1, but its variance is still not known exactly.
        let kurtosis = self.score.residuals(family).first().map_or(3.0, |residuals| residuals.kurtosis()).max(1.5);
        ((kurtosis - 1.0) / self.score.design(family.child()).evidence()).sqrt()
    }

    /// How far the spread of a many-valued variable's noise follows its parents: 0 if it is even.
    pub fn unevenness(&self, family: &Family) -> f64 {
        let of_residuals =
            |_| noise::unevenness(self.score.design(family.child()), &family.formula, &self.score.residuals(family)[0]);
        family.fit.as_ref().map_or(0.0, of_residuals)
    }

    /// How far the cost of a Gaussian family would fall if its noise had its best spread and shape.
    pub fn noise_gain(&self, family: &Family) -> f64 {
        let design = self.score.design(family.child());
        self.score.residuals(family).iter().map(|residuals| noise::gain(design, &family.formula, residuals, 0.0)).sum()
    }
}

/// The score by which NPVAR screens and selects for this regressor.
pub(crate) fn score_for<'a>(
    frame: &Frame,
    regressor: &'a dyn Regressor,
    watch: &Watch,
    seed: u64,
) -> Result<Box<dyn Score + 'a>> {
    regressor.validate()?;
    let design =
        Design::new(frame.clone(), regressor.as_spline().map_or_else(Options::default, |spline| spline.options()));
    watch.begin(Stage::Preparing, frame.width())?;
    parallel::try_map(0..frame.width(), |v| {
        watch.advance(1).map(|()| _ = design.variable(v, Transformation::Recorded))
    })?;
    Ok(match regressor.as_spline() {
        Some(_) => Box::new(LeastSquaresScore::new(Arc::new(design))),
        None => Box::new(HeldOutScore::new(design, regressor, watch.clone(), seed)),
    })
}

/// Refuses a run that would take more than three minutes with this regressor.
pub(crate) fn check_speed(regressor: &dyn Regressor, frame: &Frame) -> Result<()> {
    // Screened runs on simulated tables need about ten regressions for each variable.
    let comparisons = regressor.comparisons(frame.height()) * 10.0 * frame.width() as f64;
    if comparisons > 3.0 * COMPARISONS_PER_MINUTE { Err(Error::TooSlow { comparisons }) } else { Ok(()) }
}
