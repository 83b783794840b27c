//! How well a set of parents explains a variable, and the greedy choice of that set.

mod greedy;
mod held_out;
mod mechanism;
mod noise;
mod spline;
mod split;

use std::sync::{Arc, OnceLock};

pub(crate) use greedy::{Effort, Request};
pub use mechanism::{FittedMechanism, Mechanisms};
pub use split::Split;
pub(crate) use split::held_out_predictions;

use crate::data::Frame;
use crate::error::{COMPARISONS_PER_MINUTE, Error, Result};
use crate::graph::Allowed;
use crate::progress::{Stage, Watch};
use crate::regress::spline::{Candidates, Design, Fit, Residuals, Spec};
use crate::regress::{Regressor, Spline};

/// A variable with a set of parents, fitted.
pub(crate) struct Family {
    pub spec: Spec,
    /// The residual variance, as a share of the variable's variance.
    pub variance: f64,
    /// n log `variance`, plus a charge for the model's freedom. Lower is better, and it does not
    /// depend on units.
    pub cost: f64,
    /// Present if the spline model made the fit, which then finds the residuals on demand.
    fit: Option<Fit>,
    residuals: OnceLock<Residuals>,
    shape_gain: OnceLock<f64>,
}

/// The residual variance and the cost of a variable given parents, and the changes worth trying.
///
/// Each list of changes has the likeliest first. A fit depends on its [`Spec`] alone.
pub(crate) trait Model: Sync {
    /// The bases that the screens use.
    fn design(&self) -> &Design;

    fn fit(&self, spec: &Spec) -> Result<Arc<Family>>;

    /// Whether [`Model::fit_all`] is quicker than fitting one by one.
    fn shares_fits(&self) -> bool {
        false
    }

    fn fit_all(&self, specs: &[Spec]) -> Result<Vec<Arc<Family>>> {
        specs.iter().map(|spec| self.fit(spec)).collect()
    }

    fn additions(&self, family: &Family, candidates: Candidates) -> Vec<Spec>;

    fn removals(&self, family: &Family) -> Vec<Spec>;

    /// Changes that let parents act together, each with about how far it would lower the cost.
    fn interactions(&self, family: &Family, candidates: Candidates, effort: Effort) -> Vec<(Spec, f64)>;

    /// By what share the residual variance may be off because the model cannot follow the truth.
    fn misfit(&self, family: &Family) -> f64;

    fn residuals<'f>(&self, family: &'f Family) -> &'f Residuals {
        let of_fit =
            || family.fit.as_ref().map_or_else(|| Residuals::new(vec![0.0]), |fit| self.design().residuals(fit));
        family.residuals.get_or_init(of_fit)
    }
}

/// The misfit of a model that is sure to follow the truth well, and of one that smooths in several
/// dimensions at once. On simulated tables of 1,000 rows these cover the excess variance seen.
pub(crate) const SMALL_MISFIT: f64 = 0.08;
pub(crate) const LARGE_MISFIT: f64 = 0.25;

/// The least strength of an edge in a cautious workspace. A weaker one seldom matters to an analyst.
pub(crate) const CAUTIOUS_STRENGTH: f64 = 0.01;

/// The families that a model keeps: as many as fit in about 100 MB.
fn cache_capacity(frame: &Frame, design: &Design) -> usize {
    100_000_000 / (4 * design.sketch().len() + 4 * frame.width() + 1500)
}

/// Refuses a run that would take more than a few minutes with this regressor.
pub(crate) fn check_speed(regressor: &dyn Regressor, frame: &Frame) -> Result<()> {
    /// Screened runs on simulated tables need about this many regressions for each variable.
    const FITS_PER_VARIABLE: f64 = 10.0;
    const MOST_MINUTES: f64 = 3.0;
    let comparisons = regressor.comparisons(frame.height()) * FITS_PER_VARIABLE * frame.width() as f64;
    if comparisons > MOST_MINUTES * COMPARISONS_PER_MINUTE { Err(Error::TooSlow { comparisons }) } else { Ok(()) }
}

fn prepare(frame: &Frame, settings: Spline, watch: &Watch) -> Result<Design> {
    watch.begin(Stage::Preparing, frame.width())?;
    let column = |v: usize| watch.advance(1).map(|()| frame.standardised(v));
    Design::new(settings, frame.height(), frame.width(), frame.width(), column)
}

/// What every stage works with: the table, the allowed parents, the observer and the model.
pub(crate) struct Workspace<'a> {
    pub frame: &'a Frame<'a>,
    pub allowed: &'a Allowed,
    pub watch: Watch,
    pub model: Box<dyn Model + 'a>,
}

impl<'a> Workspace<'a> {
    pub fn new(
        frame: &'a Frame<'a>,
        allowed: &'a Allowed,
        watch: Watch,
        regressor: &'a dyn Regressor,
        seed: u64,
    ) -> Result<Self> {
        regressor.validate()?;
        let design = prepare(frame, regressor.as_spline().copied().unwrap_or_default(), &watch)?;
        let model: Box<dyn Model> = if regressor.as_spline().is_some() {
            Box::new(spline::SplineModel::new(frame, design, &watch)?)
        } else {
            Box::new(held_out::HeldOutModel::new(frame, design, regressor, watch.clone(), seed))
        };
        Ok(Self { frame, allowed, watch, model })
    }

    /// The default model, for a table whose noise is not simply added to a function of the parents.
    ///
    /// Such residuals are skewed whichever way an edge points, so skew is not rewarded. And wherever a
    /// cause is measured with error, its effects explain a little of each other, so an edge must have
    /// [`CAUTIOUS_STRENGTH`].
    pub fn cautious(frame: &'a Frame<'a>, allowed: &'a Allowed, watch: Watch) -> Result<Self> {
        let mut design = prepare(frame, Spline::default(), &watch)?;
        design.least_strength = CAUTIOUS_STRENGTH;
        Ok(Self { frame, allowed, model: Box::new(spline::SplineModel::new(frame, design, &watch)?), watch })
    }

    pub fn is_cautious(&self) -> bool {
        self.model.design().least_strength > 0.0
    }

    /// A family's residual variance, in the frame's unit.
    pub fn variance(&self, family: &Family) -> f64 {
        family.variance * self.frame.variance(family.spec.child)
    }

    /// The standard error of that. It allows for the noise's tails.
    pub fn standard_error(&self, family: &Family) -> f64 {
        // Two-valued noise has a kurtosis near 1, but its variance is still not known exactly.
        let kurtosis = self.model.residuals(family).kurtosis().max(1.5);
        self.variance(family) * ((kurtosis - 1.0) / self.frame.height() as f64).sqrt()
    }

    /// Whether a variable has enough distinct values for its noise to have a shape.
    pub fn has_density(&self, v: usize) -> bool {
        const FEW_VALUES: usize = 10;
        self.model.design().distinct(v) > FEW_VALUES
    }

    /// A family's cost when its noise may have any variance and its best shape.
    pub fn free_score(&self, family: &Family) -> f64 {
        let gain = family.shape_gain.get_or_init(|| {
            let (residuals, rows, child) = (self.model.residuals(family), self.frame.height(), family.spec.child);
            if self.has_density(child) {
                return noise::shape_gain(residuals, rows, !self.is_cautious());
            }
            noise::discrete_gain(self.model.design().line(child), residuals, rows) + rows as f64 * family.variance.ln()
        });
        family.cost - gain
    }

    /// A family's cost when its noise should have this variance, in the frame's unit.
    ///
    /// The noise may have its best shape, or a spread that changes with the parents. Without that, the
    /// reverse of such an edge would fit better, since there the spread shows as a curve.
    pub fn equal_score(&self, family: &Family, noise_variance: f64) -> f64 {
        let (design, residuals) = (self.model.design(), self.model.residuals(family));
        let bends = family.spec.parents.iter().map(|&parent| design.bends(parent));
        let with_spread = family.cost - noise::spread_gain(residuals, bends, self.frame.height());
        let variance = self.variance(family);
        let z = (variance / noise_variance).ln() * variance / self.standard_error(family);
        self.free_score(family).min(with_spread) + z * z
    }

    /// A variable with only the parents that it must have.
    pub fn bare(&self, child: usize) -> Result<Arc<Family>> {
        self.model.fit(&Spec::new(child, self.allowed.required(child).to_vec()))
    }
}
