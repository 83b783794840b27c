//! Laws of noise.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand_distr::{Exp1, StandardNormal};

/// The shape of simulated noise. Each has mean 0, and is scaled to the variance asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = crate::Error, parse_err_fn = crate::Error::not_a_choice::<Self>)]
#[non_exhaustive]
pub enum NoiseLaw {
    /// The normal law.
    Gaussian,
    /// Flat, with no tails.
    Uniform,
    /// Peaked, with heavy tails.
    Laplace,
    /// Skewed to the right.
    Exponential,
}

impl NoiseLaw {
    /// One value with variance 1.
    pub(super) fn draw(self, rng: &mut ChaCha8Rng) -> f64 {
        match self {
            Self::Gaussian => rng.sample(StandardNormal),
            Self::Uniform => (rng.random::<f64>() - 0.5) * 12f64.sqrt(),
            Self::Laplace => {
                (rng.sample::<f64, _>(Exp1) - rng.sample::<f64, _>(Exp1)) * std::f64::consts::FRAC_1_SQRT_2
            }
            Self::Exponential => rng.sample::<f64, _>(Exp1) - 1.0,
        }
    }
}
