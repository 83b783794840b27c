//! Heteroscedasticity: how the noise's standard deviation follows the parents.

use crate::features::{Design, Formula, Residuals, SmoothFunctions, widened};
use crate::numeric::ridge::ridge;
use crate::numeric::simd::add_scaled;
use crate::numeric::special::quick_exp;
use crate::score::noise::{NEGLIGIBLE, NoiseFit, fitted_means, squashing};

/// The noise's spread as a function of new rows.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct NoiseSpread {
    deviation: f64,
    /// The parents' functions, the mean's [`squashing`], and the weights of [`NoiseSpread::functions`].
    heteroscedasticity: Option<(SmoothFunctions, f32, Vec<f64>)>,
}

impl NoiseSpread {
    /// The logarithm of the fitted spread is a sum of the functions, so least squares gives their weights exactly.
    pub fn new(design: &Design, formula: &Formula, residuals: &Residuals, noise: &NoiseFit) -> Self {
        let Some(log_spread) = &noise.log_spread else {
            return Self { deviation: noise.deviation, heteroscedasticity: None };
        };
        let means = fitted_means(design, formula, residuals);
        let (of_parents, width) = (design.smooth_functions(formula), squashing(&means));
        let parents: Vec<Vec<f64>> = formula.parents.iter().map(|&parent| design.recorded(parent)).collect();
        let means = widened(&means);
        let weights =
            ridge(Self::functions(&of_parents, width, &parents, &means), widened(log_spread), NEGLIGIBLE.into());
        Self { deviation: noise.deviation, heteroscedasticity: Some((of_parents, width, weights)) }
    }

    #[cfg(feature = "serde")]
    pub fn is_valid(&self, parents: usize) -> bool {
        (1e-100..1e100).contains(&self.deviation)
            && self
                .heteroscedasticity
                .as_ref()
                .is_none_or(|(of_parents, width, _)| of_parents.is_valid(parents) && *width > 0.0)
    }

    fn functions(
        of_parents: &SmoothFunctions,
        width: f32,
        parents: &[impl AsRef<[f64]>],
        means: &[f64],
    ) -> Vec<Vec<f64>> {
        let trend: Vec<f64> = means.iter().map(|&mean| Self::trend(width, mean)).collect();
        let mut functions = of_parents.evaluate(parents, means.len());
        functions.extend([vec![1.0; means.len()], trend.iter().map(|trend| trend * trend).collect(), trend]);
        functions
    }

    fn trend(width: f32, mean: f64) -> f64 {
        mean / (f64::from(width) + mean * mean).sqrt()
    }

    pub fn at(&self, parents: &[impl AsRef<[f64]>], means: &[f64]) -> Vec<f64> {
        let Some((of_parents, width, weights)) = &self.heteroscedasticity else {
            return vec![self.deviation; means.len()];
        };
        let mut logs = vec![0.0; means.len()];
        if let [mean] = *means {
            let trend = Self::trend(*width, mean);
            let functions = of_parents.evaluate_one(parents).chain([1.0, trend * trend, trend]);
            logs[0] = functions.zip(weights).map(|(function, weight)| weight * function).sum();
        } else {
            for (function, &weight) in Self::functions(of_parents, *width, parents, means).iter().zip(weights) {
                add_scaled(&mut logs, weight, function);
            }
        }
        logs.into_iter().map(|log| self.deviation * f64::from(quick_exp(log as f32))).collect()
    }
}
