//! The test of NPVAR's assumption: do the residual variances agree?

use crate::data::{Diagnostic, Frame};
use crate::model::{Family, Workspace};
use crate::numeric::stats::{least_by, median};

/// The z-score of the test's χ² at which equality is rejected. Misfit is rarely as large as is
/// allowed for, so false alarms are far rarer than even this suggests.
const REJECT_AT: f64 = 3.0;

/// One variable's mean squared residual, in the frame's unit, and how far it may be off.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Noise {
    pub variance: f64,
    pub standard_error: f64,
    /// As a share of the variance. It does not shrink with the rows.
    pub misfit: f64,
}

impl Noise {
    pub fn of(workspace: &Workspace, family: &Family) -> Self {
        let (variance, standard_error) = (workspace.variance(family), workspace.standard_error(family));
        Self { variance, standard_error, misfit: workspace.model.misfit(family) }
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
}

impl Spread {
    /// A χ² test on the logarithms of the variances, around their median.
    pub fn of(noises: &[Noise]) -> Self {
        /// Keeps the logarithm and the ratio finite for a perfect fit.
        const LEAST: f64 = 1e-100;
        let log = |v: usize| noises[v].variance.max(LEAST).ln();
        let centre = median((0..noises.len()).map(log).collect());
        let scores = noises.iter().enumerate().map(|(v, noise)| {
            let relative_error = noise.standard_error / noise.variance.max(LEAST);
            (log(v) - centre).powi(2) / (relative_error.powi(2) + noise.misfit.powi(2))
        });
        let (sum, greatest) = scores.fold((0.0, 0.0), |(sum, greatest), score| (sum + score, score.max(greatest)));
        // The cube root of χ²/df is close to normal (Wilson and Hilferty). One variable that is
        // far off would be lost in the sum over many, so it is tested alone as well.
        let df = (noises.len() as f64 - 1.0).max(1.0);
        let z = ((sum / df).cbrt() - 1.0 + 2.0 / (9.0 * df)) / (2.0 / (9.0 * df)).sqrt();
        let unequal = z > REJECT_AT || greatest > 2.0 * (2.0 * df.ln() + REJECT_AT * REJECT_AT);
        let [smallest, largest] = [1.0, -1.0].map(|sign| least_by(0..noises.len(), |&v| sign * log(v)).unwrap_or(0));
        Self { smallest, largest, ratio: (log(largest) - log(smallest)).exp(), unequal }
    }

    pub fn diagnostic(&self, frame: &Frame, assumed_equal: bool) -> Option<Diagnostic> {
        let [smallest, largest] = [self.smallest, self.largest].map(|v| frame.name(v).to_owned());
        self.unequal.then_some(Diagnostic::UnequalVariances { smallest, largest, ratio: self.ratio, assumed_equal })
    }
}
