//! NPVAR: peel the variables off in layers, by residual variance.

mod assumption;
mod close_calls;
mod estimator;
mod grouping;
mod peel;
mod result;
mod screening;

use std::sync::Arc;

pub(crate) use assumption::{Noise as NoiseEstimate, Spread};
pub(crate) use peel::Peel;
pub(crate) use result::Peeling;
pub use result::{Layer, Layering};

use crate::data::{AsDataset, DataTable, Diagnostic, Frame, inspect};
use crate::error::{Result, check_option, check_positive};
use crate::graph::{Allowed, Knowledge};
use crate::numeric::parallel;
use crate::progress::{Observer, SharedObserver};
use crate::regress::{Regressor, Spline};
use crate::score::{Split, Workspace, check_speed, score_for};

/// How a residual variance is estimated from a regressor's predictions f of a variable X.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Estimate {
    /// mean(X²) − mean(f²), as published. Its error is first order in the regressor's, and it
    /// can be negative.
    PlugIn,
    /// mean((X − f)²), whose error is second order.
    SquaredResidual,
}

crate::named_options!(Estimate, "the estimate": PlugIn = "plug-in", SquaredResidual = "squared-residual");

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
    pub(crate) regressor: Arc<dyn Regressor>,
    pub(crate) eta: Option<f64>,
    pub(crate) split: Split,
    pub(crate) estimate: Estimate,
    pub(crate) screening: bool,
    pub(crate) one_at_a_time: bool,
    pub(crate) seed: u64,
    pub(crate) knowledge: Knowledge,
    observer: SharedObserver,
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
        Self {
            regressor: Arc::new(regressor),
            eta: None,
            split: Split::Half,
            estimate: Estimate::PlugIn,
            screening: false,
            one_at_a_time: false,
            seed: 0,
            knowledge: Knowledge::new(),
            observer: SharedObserver::default(),
            allow_slow: false,
        }
    }

    /// The same loop with the settings that measure best.
    pub fn tuned(regressor: impl Regressor + 'static) -> Self {
        Self::new(regressor).split(Split::Auto).estimate(Estimate::SquaredResidual).screening(true).one_at_a_time(true)
    }

    /// Fixes η, in the data's units squared: a layer holds the variables whose residual variance
    /// is less than η above the least. By default it is 2.5 standard errors of such a difference.
    pub fn eta(mut self, eta: f64) -> Self {
        self.eta = Some(eta);
        self
    }

    /// Which rows are fitted on, and which are estimated on.
    pub fn split(mut self, split: Split) -> Self {
        self.split = split;
        self
    }

    /// How the residual variance is estimated.
    pub fn estimate(mut self, estimate: Estimate) -> Self {
        self.estimate = estimate;
        self
    }

    /// Whether each variable is regressed on only the few earlier ones that lower its error, in
    /// place of all of them.
    pub fn screening(mut self, screening: bool) -> Self {
        self.screening = screening;
        self
    }

    /// Whether to place one variable at each step, in place of all that are within η.
    ///
    /// With screening, the variables are grouped into layers by η afterwards. Without it each
    /// variable is a layer. With all the settings of [`Npvar::tuned`], each weak edge is also tried
    /// the other way round, and goes the way that fits better.
    pub fn one_at_a_time(mut self, one_at_a_time: bool) -> Self {
        self.one_at_a_time = one_at_a_time;
        self
    }

    /// The seed of the random splits.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// What is known of the graph beforehand.
    pub fn knowledge(mut self, knowledge: Knowledge) -> Self {
        self.knowledge = knowledge;
        self
    }

    /// Sees the progress, and may cancel the run.
    pub fn observer(mut self, observer: impl Observer + 'static) -> Self {
        self.observer = SharedObserver::new(observer);
        self
    }

    /// Whether to go ahead when the regressor would take more than a few minutes on the table.
    pub fn allow_slow(mut self, allow_slow: bool) -> Self {
        self.allow_slow = allow_slow;
        self
    }

    /// Checks the settings, and runs `stages` on the table, with the faults that show without a graph.
    pub(crate) fn in_workspace<T>(
        &self,
        data: &impl AsDataset,
        stages: impl FnOnce(&Workspace, Vec<Diagnostic>) -> Result<T>,
    ) -> Result<T> {
        self.eta.map_or(Ok(()), |eta| check_positive("eta", eta))?;
        if let Split::CrossFit(folds) = self.split {
            check_option(folds >= 2, "the number of folds", folds, "at least 2")?;
        }
        let frame = Frame::new(DataTable::from(&*data.as_dataset()?))?;
        let allowed = Allowed::new(&self.knowledge, &frame)?;
        if !self.allow_slow {
            check_speed(&self.regressor, &frame)?;
        }
        let watch = self.observer.watch();
        let (mut diagnostics, score) =
            parallel::alongside(|| inspect(&frame), || score_for(&frame, &self.regressor, &watch, self.seed));
        diagnostics.extend(allowed.diagnostic());
        stages(&Workspace { frame: &frame, allowed: &allowed, watch, score: &*score? }, diagnostics)
    }
}
