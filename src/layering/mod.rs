//! NPVAR: peel the variables off in layers, by residual variance.

mod assumption;
mod close_calls;
mod estimator;
mod grouping;
mod if_equal;
mod layers;
mod peel;
mod peeling;
mod screening;
mod variant;

use std::sync::Arc;

pub(crate) use assumption::{NoiseEstimate, Spread};
pub use layers::{Layer, Layering};
pub(crate) use peeling::{Peel, Peeling};
pub use variant::Estimate;
use variant::Variant;

use crate::data::{AsTable, Diagnostic, inspect};
use crate::error::{Result, Setting, check_option, check_value};
use crate::numeric::parallel;
use crate::options::{Options, common_setters};
use crate::regress::{Regressor, Spline, Split};
use crate::score::{Workspace, with_regressor};

/// NPVAR (Gao, Ding and Aragam, 2020): a causal order from residual variances.
///
/// It assumes that every variable's noise has the same variance, in the data's own units. If you
/// cannot assume that, use [`discover`](crate::discover()). [The method](crate::manual::method)
/// has the details.
///
/// | Setting | [`Npvar::new`] | [`Npvar::tuned`] |
/// |---|---|---|
/// | [`eta`](Npvar::eta) | from standard errors | from standard errors |
/// | [`split`](Npvar::split) | [`Split::Half`] | [`Split::Auto`] |
/// | [`estimate`](Npvar::estimate) | [`Estimate::PlugIn`] | [`Estimate::SquaredResidual`] |
/// | [`screening`](Npvar::screening) | off | on |
/// | [`one_at_a_time`](Npvar::one_at_a_time) | off | on |
/// | [`seed`](Npvar::seed) | 0 | 0 |
///
/// ```
/// use npvar::{EdgeSelector, Npvar, simulate::Simulation};
///
/// let sample = Simulation::chain(4).sample(1000)?;
/// let layering = Npvar::default().fit(&sample.data)?;
/// assert_eq!(layering.order().layers(), [["x0"], ["x1"], ["x2"], ["x3"]]);
///
/// let dag = EdgeSelector::default().select(&sample.data, layering.order())?;
/// assert_eq!(dag, sample.dag);
/// # Ok::<(), npvar::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Npvar {
    pub(crate) variant: Variant,
    pub(crate) options: Options,
    allow_slow: bool,
}

/// [`Npvar::tuned`] with the [`Spline`] model.
impl Default for Npvar {
    fn default() -> Self {
        Self::tuned(Spline::default())
    }
}

impl Npvar {
    /// The published algorithm, step for step.
    pub fn new(regressor: impl Regressor + 'static) -> Self {
        let (split, estimate) = (Split::Half, Estimate::PlugIn);
        let variant = Variant {
            regressor: Arc::new(regressor),
            eta: None,
            split,
            estimate,
            screening: false,
            one_at_a_time: false,
        };
        Self { variant, options: Options::default(), allow_slow: false }
    }

    /// The same loop with the settings that measure best.
    pub fn tuned(regressor: impl Regressor + 'static) -> Self {
        Self::new(regressor).split(Split::Auto).estimate(Estimate::SquaredResidual).screening(true).one_at_a_time(true)
    }

    /// Fixes η, in the data's units squared: a layer holds the variables whose residual variance
    /// is less than η above the least. By default it is 2.5 standard errors of such a difference.
    pub fn eta(mut self, eta: f64) -> Self {
        self.variant.eta = Some(eta);
        self
    }

    /// Which rows are fitted on, and which are estimated on.
    pub fn split(mut self, split: Split) -> Self {
        self.variant.split = split;
        self
    }

    /// How the residual variance is estimated.
    pub fn estimate(mut self, estimate: Estimate) -> Self {
        self.variant.estimate = estimate;
        self
    }

    /// Whether each variable is regressed on only the few earlier ones that lower its error, in
    /// place of all of them.
    pub fn screening(mut self, screening: bool) -> Self {
        self.variant.screening = screening;
        self
    }

    /// Whether to place one variable at each step, in place of all that are within η.
    ///
    /// With screening, the variables are grouped into layers by η afterwards. Without it each
    /// variable is a layer. With all the settings of [`Npvar::tuned`], each weak edge is also tried
    /// the other way round, and goes the way that fits better.
    pub fn one_at_a_time(mut self, one_at_a_time: bool) -> Self {
        self.variant.one_at_a_time = one_at_a_time;
        self
    }

    /// Whether to go ahead when the regressor would take more than a few minutes on the table.
    pub fn allow_slow(mut self, allow_slow: bool) -> Self {
        self.allow_slow = allow_slow;
        self
    }

    common_setters!();

    /// Checks the settings, and runs `stages` on the table, with the faults that show without a graph.
    pub(crate) fn in_workspace<T>(
        &self,
        data: &impl AsTable,
        stages: impl FnOnce(&Workspace, Vec<Diagnostic>) -> Result<T>,
    ) -> Result<T> {
        if let Some(eta) = self.variant.eta {
            check_option(eta > 0.0 && eta.is_finite(), Setting::Eta, eta, "positive and finite")?;
        }
        if let Split::CrossFit(folds) = self.variant.split {
            check_value(folds >= 2, "the number of folds", folds, "at least 2")?;
        }
        with_regressor(data, &self.variant.regressor, &self.options, self.allow_slow, |workspace| {
            let (mut diagnostics, built) =
                parallel::alongside(|| inspect(workspace.frame), || workspace.build_columns());
            diagnostics.extend(workspace.allowed.diagnostic());
            built.and_then(|()| stages(workspace, diagnostics))
        })
    }
}
