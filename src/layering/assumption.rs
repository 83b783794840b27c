//! The test of NPVAR's assumption: do the residual variances agree?

use crate::data::{Diagnostic, Frame};
use crate::numeric::stats::{least_by, median};
use crate::score::{Family, Workspace};

/// By what share a residual variance may be off because the model cannot follow the truth: for a
/// sum of curves, and for a smooth in several dimensions at once. It does not shrink with the rows.
pub(super) const SMALL_MISFIT: f64 = 0.08;
pub(super) const LARGE_MISFIT: f64 = 0.25;

/// One variable's mean squared residual, in the frame's unit, and how far it may be off.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct NoiseEstimate {
    pub variance: f64,
    pub standard_error: f64,
    misfit: f64,
}

impl NoiseEstimate {
    pub fn new(variance: f64, standard_error: f64, is_joint: bool) -> Self {
        // The floor keeps the logarithm finite for a perfect fit.
        Self {
            variance: variance.max(f64::MIN_POSITIVE),
            standard_error,
            misfit: if is_joint { LARGE_MISFIT } else { SMALL_MISFIT },
        }
    }

    pub fn of(workspace: &Workspace, family: &Family) -> Self {
        let variance = workspace.variance(family);
        Self::new(variance, variance * workspace.relative_error(family), family.is_joint)
    }

    /// The variance of the error in its logarithm.
    fn squared_error(&self) -> f64 {
        (self.standard_error / self.variance).min(1e100).powi(2) + self.misfit.powi(2)
    }
}

/// How far apart the residual variances are.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Spread {
    smallest: usize,
    largest: usize,
    /// The largest over the smallest.
    pub ratio: f64,
    /// Whether chance and misfit fail to explain it.
    pub unequal: bool,
    /// How much better the variances score if they are one, than if their logarithms scatter freely
    /// with a standard deviation of 1. Each variable that agrees adds 3 or 4.
    pub saving: f64,
}

impl Spread {
    /// A χ² test on the logarithms of the variances, around their median.
    pub fn of(noises: &[NoiseEstimate]) -> Self {
        let log = |v: usize| noises[v].variance.ln();
        let centre = median((0..noises.len()).map(log).collect());
        let (mut sum, mut greatest, mut saving) = (0.0, 0.0f64, 0.0);
        for (v, noise) in noises.iter().enumerate() {
            let (distance, error) = ((log(v) - centre).powi(2), noise.squared_error());
            (sum, greatest) = (sum + distance / error, greatest.max(distance / error));
            saving += distance / (1.0 + error) - distance / error + (1.0 + 1.0 / error).ln();
        }
        // The cube root of χ²/df is close to normal (Wilson and Hilferty). One variable that is far
        // off would be lost in the sum over many, so it is tested alone as well. Both tests are at a
        // z-score of 3, and misfit is rarely as large as is allowed for, so false alarms are very rare.
        let df = (noises.len() as f64 - 1.0).max(1.0);
        let z = ((sum / df).cbrt() - 1.0 + 2.0 / (9.0 * df)) / (2.0 / (9.0 * df)).sqrt();
        let unequal = z > 3.0 || greatest > 2.0 * (2.0 * df.ln() + 9.0);
        let [smallest, largest] = [1.0, -1.0].map(|sign| least_by(0..noises.len(), |&v| sign * log(v)).unwrap_or(0));
        let ratio = (log(largest) - log(smallest)).exp().min(f64::MAX);
        // One variable only sets the common value.
        Self { smallest, largest, ratio, unequal, saving: saving * df / (df + 1.0) }
    }

    pub fn diagnostic(&self, frame: &Frame) -> Option<Diagnostic> {
        let [smallest, largest] = [self.smallest, self.largest].map(|v| frame.name(v).to_owned());
        self.unequal.then_some(Diagnostic::UnequalVariances {
            smallest,
            largest,
            ratio: self.ratio,
            assumed_equal: true,
        })
    }
}
