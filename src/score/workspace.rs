//! What every stage works with.

use std::sync::Arc;

use super::{Family, Formula, Interactions, RegressorScore, Request, Score, noise};
use crate::data::{AsTable, Frame};
use crate::error::{COMPARISONS_PER_MINUTE, Error, Result};
use crate::features::Transformation;
use crate::graph::Allowed;
use crate::numeric::parallel;
use crate::options::Options;
use crate::progress::{Stage, Watch};
use crate::regress::{Columns, Regressor};

/// Screened runs on simulated tables need about this many regressions for each variable.
const REGRESSIONS: f64 = 10.0;
/// A run that would take longer than this needs leave.
const MOST_MINUTES: f64 = 3.0;
/// Two-valued noise has a kurtosis near 1, but its variance is still not known exactly.
const LEAST_KURTOSIS: f64 = 1.5;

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
        self.improve(Request::anew(self.score.fit(formula)?, &[]), Interactions::None)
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
        let kurtosis =
            self.score.residuals(family).first().map_or(3.0, |residuals| residuals.kurtosis()).max(LEAST_KURTOSIS);
        ((kurtosis - 1.0) / self.score.design(family.child()).effective_rows()).sqrt()
    }

    /// How far the spread of a many-valued variable's noise follows its parents: 0 if it is even.
    pub fn heteroscedasticity(&self, family: &Family) -> f64 {
        let of_residuals = |_| {
            noise::heteroscedasticity(
                self.score.design(family.child()),
                &family.formula,
                &self.score.residuals(family)[0],
            )
        };
        family.least_squares().map_or(0.0, of_residuals)
    }

    /// How far the score of a Gaussian family would fall if its noise had its best spread and shape.
    pub fn noise_gain(&self, family: &Family) -> f64 {
        let design = self.score.design(family.child());
        self.score
            .residuals(family)
            .iter()
            .map(|residuals| noise::fit(design, &family.formula, residuals, 0.0).gain)
            .sum()
    }

    /// Builds every variable's basis, in parallel.
    pub fn build_columns(&self) -> Result<()> {
        self.watch.begin(Stage::Preparing, self.frame.width())?;
        let build = |v: usize| _ = self.score.design(v).variable(v, Transformation::Recorded);
        parallel::try_map(0..self.frame.width(), |v| self.watch.advance(1).map(|()| build(v))).map(drop)
    }
}

/// Runs `stages` on a table of complete numbers, with the score by which NPVAR screens and selects for this regressor.
pub(crate) fn with_regressor<T>(
    data: &impl AsTable,
    regressor: &dyn Regressor,
    options: &Options,
    allow_slow: bool,
    stages: impl FnOnce(&Workspace) -> Result<T>,
) -> Result<T> {
    options.check_for_npvar()?;
    let frame = Frame::new(data.as_table()?.to_dataset()?.as_table()?)?;
    let allowed = Allowed::new(&options.knowledge, &frame)?;
    let comparisons = regressor.comparisons(frame.height()) * REGRESSIONS * frame.width() as f64;
    if comparisons > MOST_MINUTES * COMPARISONS_PER_MINUTE && !allow_slow {
        return Err(Error::TooSlow { comparisons });
    }
    regressor.validate()?;
    let (columns, watch) = (Columns::new(frame.clone(), options.seed), options.observer.watch());
    let score = RegressorScore::new(regressor, &columns, watch.clone());
    stages(&Workspace { frame: &frame, allowed: &allowed, watch, score: &score })
}
