//! The shape of a noise: generalised normal, with its own width on each side of the mode.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use statrs::distribution::{ContinuousCDF, Gamma};

use crate::score::noise::NoiseShape;

/// A density proportional to exp(−|(x − mode) / width|^power), whose mean is 0.
#[derive(Debug, Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct GeneralisedNormal {
    power: f64,
    mode: f64,
    /// Below the mode, and above it.
    widths: [f64; 2],
    log_peak: f64,
}

impl GeneralisedNormal {
    pub fn new(NoiseShape { power, widths: widths @ [below, above] }: NoiseShape) -> Self {
        let mode = (below - above) * (libm::lgamma(2.0 / power) - libm::lgamma(1.0 / power)).exp();
        Self { power, mode, widths, log_peak: -(below + above).ln() - libm::lgamma(1.0 + 1.0 / power) }
    }

    /// Every fitted shape is far inside these bounds.
    #[cfg(feature = "serde")]
    pub fn is_valid(&self) -> bool {
        (0.25..=100.0).contains(&self.power)
            && self.widths.iter().all(|width| (1e-12..1e12).contains(width))
            && self.mode.abs() < 1e12
    }

    fn share_below(&self) -> f64 {
        self.widths[0] / (self.widths[0] + self.widths[1])
    }

    pub fn log_density(&self, x: f64) -> f64 {
        let distance = (x - self.mode).abs() / self.widths[usize::from(x > self.mode)];
        self.log_peak - if self.power == 2.0 { distance * distance } else { distance.powf(self.power) }.min(f64::MAX)
    }

    /// The distance from the mode, in widths and to the power, has a gamma law.
    pub fn quantile(&self, share: f64) -> f64 {
        let (below, [left, right]) = (self.share_below(), self.widths);
        let (width, within) =
            if share < below { (-left, 1.0 - share / below) } else { (right, (share - below) / (1.0 - below)) };
        let raised = Gamma::new(1.0 / self.power, 1.0).map_or(0.0, |law| law.inverse_cdf(within.clamp(0.0, 1.0)));
        self.mode + width * raised.powf(1.0 / self.power)
    }

    pub fn draw(&self, rng: &mut ChaCha8Rng) -> f64 {
        if self.power == 2.0 && self.widths[0] == self.widths[1] {
            return self.widths[0] * std::f64::consts::FRAC_1_SQRT_2 * rng.sample::<f64, _>(rand_distr::StandardNormal);
        }
        // It is uniform out to a random distance (Choy and Walker, 2003).
        let reach = rand_distr::Gamma::new(1.0 + 1.0 / self.power, 1.0).map_or(0.0, |law| rng.sample(law));
        let place = rng.random::<f64>() * (self.widths[0] + self.widths[1]) - self.widths[0];
        self.mode + place * reach.powf(1.0 / self.power)
    }
}
