//! Kernel ridge regression of low rank.

use nalgebra::DMatrix;

use super::standard::{StandardFit, Training};
use super::{Fitted, Regressor};
use crate::error::{Result, check_positive, check_value};
use crate::numeric::gaussian::{Bumps, RIDGES, Solution};

/// The length scales that are tried, as multiples of √p standard deviations. Typical distances
/// between rows grow as √p.
const LENGTH_SCALES: [f64; 3] = [0.4, 0.8, 1.6];
/// The default rank for each predictor, and in all.
const RANK_PER_PREDICTOR: usize = 32;
const DEFAULT_RANK: usize = 128;
/// The system then takes 128 MB.
const MOST_RANK: usize = 4096;

/// Ridge regression with a Gaussian kernel of low rank, plus a line in each predictor.
///
/// The function is a sum of Gaussian bumps at `rank` of the rows (Nyström's method). With a rank
/// of n it is exact kernel ridge regression. It takes O(n·rank²) time, so unlike the kernel
/// smoothers it suits long tables. Whatever is not set is chosen by marginal likelihood.
///
/// ```
/// use npvar::nalgebra::DMatrix;
/// use npvar::{KernelRidge, Regressor};
///
/// let x = DMatrix::from_fn(200, 1, |i, _| i as f64 / 40.0);
/// let fitted = KernelRidge::default().fit(&x, &x.map(f64::sin))?;
/// assert!((fitted.predict(&DMatrix::from_element(1, 1, 2.0))?[0] - 2f64.sin()).abs() < 0.01);
/// # Ok::<(), npvar::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[must_use]
pub struct KernelRidge {
    rank: Option<usize>,
    length_scale: Option<f64>,
    ridge: Option<f64>,
}

impl KernelRidge {
    /// The number of bumps, from 1 to 4,096. The default is 32 for each predictor, up to 128.
    pub fn rank(mut self, rank: usize) -> Self {
        self.rank = Some(rank);
        self
    }

    /// Fixes the kernel's length scale, in standard deviations of each predictor.
    pub fn length_scale(mut self, length_scale: f64) -> Self {
        self.length_scale = Some(length_scale);
        self
    }

    /// Fixes the penalty: the ratio of the noise's variance to the function's.
    pub fn ridge(mut self, ridge: f64) -> Self {
        self.ridge = Some(ridge);
        self
    }

    fn tune(&self, training: &Training) -> TunedRidge {
        let (n, p) = (training.rows as f64, training.predictors.len());
        let rank = self.rank.unwrap_or((RANK_PER_PREDICTOR * p).min(DEFAULT_RANK));
        // The bounds are far past any useful value, and keep the arithmetic finite.
        let ridges = self.ridge.map_or(RIDGES.to_vec(), |ridge| vec![ridge.clamp(1e-12, 1e12)]);
        let scales = match self.length_scale {
            Some(scale) => vec![scale.clamp(1e-20, 1e20)],
            None => LENGTH_SCALES.map(|scale| scale * (p as f64).sqrt()).to_vec(),
        };
        let mut best: Vec<(Bumps, Solution)> = Vec::new();
        for scale in scales {
            let bumps = Bumps::new(&training.predictors, rank, scale);
            for (target, solution) in
                bumps.fit(&training.predictors, &training.targets, &ridges).into_iter().enumerate()
            {
                match best.get_mut(target) {
                    Some(held) if solution.score(n) < held.1.score(n) => *held = (bumps.clone(), solution),
                    Some(_) => {}
                    None => best.push((bumps.clone(), solution)),
                }
            }
        }
        TunedRidge(best)
    }
}

impl Regressor for KernelRidge {
    fn fit(&self, predictors: &DMatrix<f64>, targets: &DMatrix<f64>) -> Result<Box<dyn Fitted>> {
        self.validate()?;
        Ok(Training::new(predictors, targets)?.fit(|training| self.tune(training)))
    }

    fn validate(&self) -> Result<()> {
        let rank = self.rank.unwrap_or(DEFAULT_RANK);
        check_value((1..=MOST_RANK).contains(&rank), "the rank", rank, "from 1 to 4,096")?;
        self.length_scale.map_or(Ok(()), |scale| check_positive("the length scale", scale))?;
        self.ridge.map_or(Ok(()), |ridge| check_positive("the ridge", ridge))
    }

    fn comparisons(&self, rows: usize) -> f64 {
        /// The multiply-adds of a matrix product that take as long as one kernel weight.
        const PRODUCTS_PER_COMPARISON: f64 = 30.0;
        rows as f64 * (self.rank.unwrap_or(DEFAULT_RANK) as f64).powi(2) * LENGTH_SCALES.len() as f64
            / PRODUCTS_PER_COMPARISON
    }

    fn name(&self) -> String {
        format!("{self:?}")
    }
}

struct TunedRidge(Vec<(Bumps, Solution)>);

impl StandardFit for TunedRidge {
    fn predict(&self, predictors: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let rows = predictors[0].len();
        self.0.iter().map(|(bumps, solution)| bumps.predict(predictors, rows, &solution.coefficients)).collect()
    }
}
