//! Random functions from parents to a child's mean.

use std::sync::Arc;

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::numeric::parallel;

/// The cosines that make up one draw of a Gaussian process. Its covariance is then right to
/// about 1/√100.
const WAVES: usize = 100;

type MeanFunction = dyn Fn(&[f64]) -> f64 + Send + Sync;

/// How a simulated variable's mean depends on its parents.
#[derive(Clone)]
#[non_exhaustive]
pub enum Mechanism {
    /// A weighted sum, with weights of either sign and a size from 0.4 to 1.
    Linear,
    /// The sum of the parents' sines.
    Sine,
    /// A sum of one Gaussian process in each parent, with variance 1 and length scale 1.
    AdditiveGp,
    /// One such Gaussian process in all parents together, so that they interact.
    JointGp,
    /// Your own function; see [`Mechanism::custom`].
    Custom(Arc<MeanFunction>),
}

impl Mechanism {
    /// A function of one row of a variable's parents, which come in the order of
    /// [`Dag::parents`](crate::Dag::parents). It is not called for a variable without parents.
    ///
    /// ```
    /// use npvar::simulate::{Mechanism, Simulation};
    ///
    /// let product = Mechanism::custom(|parents| parents.iter().product());
    /// let sample = Simulation::erdos_renyi(5, 6).mechanism(product).sample(100)?;
    /// # Ok::<(), npvar::Error>(())
    /// ```
    pub fn custom(function: impl Fn(&[f64]) -> f64 + Send + Sync + 'static) -> Self {
        Self::Custom(Arc::new(function))
    }

    /// Draws a function, and returns its value in each row.
    pub(super) fn draw(&self, parents: &[&[f64]], rows: usize, rng: &mut ChaCha8Rng) -> Vec<f64> {
        /// Rows for one task.
        const BLOCK: usize = 4096;
        if parents.is_empty() {
            return vec![0.0; rows];
        }
        let function: Arc<MeanFunction> = match self {
            Self::Linear => {
                let sign = |rng: &mut ChaCha8Rng| if rng.random() { 1.0 } else { -1.0 };
                let weights: Vec<f64> = parents.iter().map(|_| rng.random_range(0.4..1.0) * sign(rng)).collect();
                Arc::new(move |x| x.iter().zip(&weights).map(|(x, weight)| x * weight).sum())
            }
            Self::Sine => Arc::new(|x| x.iter().map(|x| x.sin()).sum()),
            Self::AdditiveGp => {
                let curves: Vec<_> = parents.iter().map(|_| gaussian_process(1, rng)).collect();
                Arc::new(move |x| x.iter().zip(&curves).map(|(&x, curve)| curve(&[x])).sum())
            }
            Self::JointGp => Arc::new(gaussian_process(parents.len(), rng)),
            Self::Custom(function) => Arc::clone(function),
        };
        let block = |block: std::ops::Range<usize>| {
            block.map(|row| function(&parents.iter().map(|x| x[row]).collect::<Vec<_>>())).collect::<Vec<_>>()
        };
        parallel::map(parallel::blocks(rows, BLOCK), block).concat()
    }
}

/// One draw of a Gaussian process with a squared-exponential kernel, by random Fourier features.
fn gaussian_process(inputs: usize, rng: &mut ChaCha8Rng) -> impl Fn(&[f64]) -> f64 + use<> {
    let mut wave = || {
        let frequencies: Vec<f64> = (0..inputs).map(|_| rng.sample(StandardNormal)).collect();
        let amplitude = rng.sample::<f64, _>(StandardNormal) * (2.0 / WAVES as f64).sqrt();
        (frequencies, rng.random_range(0.0..std::f64::consts::TAU), amplitude)
    };
    let waves: Vec<_> = (0..WAVES).map(|_| wave()).collect();
    move |x| {
        let angle = |frequencies: &[f64]| x.iter().zip(frequencies).map(|(x, frequency)| x * frequency).sum::<f64>();
        waves.iter().map(|(frequencies, phase, amplitude)| amplitude * (angle(frequencies) + phase).cos()).sum()
    }
}

impl std::fmt::Debug for Mechanism {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Linear => "Linear",
            Self::Sine => "Sine",
            Self::AdditiveGp => "AdditiveGp",
            Self::JointGp => "JointGp",
            Self::Custom(_) => "Custom(..)",
        })
    }
}

impl strum::VariantNames for Mechanism {
    const VARIANTS: &[&str] = &["linear", "sine", "additive-gp", "joint-gp"];
}

/// Any but a custom one, by its name in lower case with hyphens.
impl std::str::FromStr for Mechanism {
    type Err = crate::Error;

    fn from_str(name: &str) -> crate::Result<Self> {
        let all = [Self::Linear, Self::Sine, Self::AdditiveGp, Self::JointGp];
        let named =
            <Self as strum::VariantNames>::VARIANTS.iter().zip(all).find(|(own, _)| own.eq_ignore_ascii_case(name));
        named.map(|(_, mechanism)| mechanism).ok_or_else(|| crate::Error::not_a_choice::<Self>(name))
    }
}
