//! How much better than normal noise of one spread some other noise describes a residual.
//!
//! The logarithm of the spread is a weighted sum of bounded functions of the parents and of the
//! fitted mean. The shapes are generalised normal, with density proportional to exp(−|x/a|^β), and
//! their two-piece forms, which have another `a` on each side of the mode. For a given β and mode
//! the best scales have a closed form, so one pass over the residuals scores every β.

use crate::features::{Design, Formula, Residuals};
use crate::numeric::lanes::LANES;
use crate::numeric::simd::{add_scaled, dot, sum_by, vectorised};
use crate::numeric::single::cross_products;
use crate::numeric::special::quick_exp;

/// β, from heavy tails to nearly uniform, each with log Γ(1 + 1/β).
const SHAPES: [(f64, f64); 7] = [
    (0.5, std::f64::consts::LN_2),
    (1.0, 0.0),
    (1.5, -0.102_314_833),
    (2.0, -0.120_782_238),
    (4.0, -0.098_271_836),
    (8.0, -0.060_023_184),
    (24.0, -0.022_651_0),
];

/// The modes that are tried for a skewed noise, in standard deviations from its mean.
const MODES: [f32; 3] = [0.3, 0.6, 0.9];
/// Two more parameters cannot pay for themselves unless the skewness has this z-score.
const LEAST_SKEW: f64 = 2.5;
/// The least distance from a mode, in standard deviations. It keeps the eighth power from being subnormal.
const NEAREST: f32 = 1e-4;
/// The steps that Fisher scoring may take after its last new function.
const LAST_STEPS: usize = 6;
/// A function with less variance than this is nothing but rounding.
pub(crate) const NEGLIGIBLE: f32 = 1e-4;

/// A two-piece generalised normal shape: its β, and its widths below and above the mode.
#[derive(Clone, Copy)]
pub(crate) struct NoiseShape {
    pub power: f64,
    pub widths: [f64; 2],
}

impl NoiseShape {
    pub const STANDARD_NORMAL: Self = Self { power: 2.0, widths: [std::f64::consts::SQRT_2; 2] };
}

/// The best noise for some residuals.
pub(crate) struct NoiseFit {
    /// The fall in the score, after paying for the spread and the shape.
    pub gain: f64,
    /// In units of `deviation` times the spread.
    pub shape: NoiseShape,
    pub deviation: f64,
    /// In each row of the sample, unless the spread is even.
    pub log_spread: Option<Vec<f32>>,
}

/// A residual is not known more closely than to within `least_variance`.
pub(crate) fn fit(design: &Design, formula: &Formula, residuals: &Residuals, least_variance: f64) -> NoiseFit {
    let (n, parameter_penalty) = (residuals.values.len() as f64, design.effective_rows().ln());
    let weighed =
        |per_row: f64, parameters: f64| design.weighed(n * per_row, parameters) - parameters * parameter_penalty;
    let (nearest, deviation) =
        ((0.5 * least_variance / residuals.mean_square).sqrt() as f32, residuals.mean_square.sqrt());
    vectorised(
        #[inline(always)]
        || {
            let varying = fit_spread(design, formula, residuals, nearest);
            let (of_shape, shape) =
                best_shape(varying.as_ref().map_or(residuals, |varying| &varying.even), nearest, weighed);
            let Some(Heteroscedastic { even, log_spread, functions }) = varying else {
                return NoiseFit { gain: of_shape, shape, deviation, log_spread: None };
            };
            match weighed((residuals.mean_square / even.mean_square).ln(), functions as f64) + of_shape {
                gain if gain > 0.0 => {
                    NoiseFit { gain, shape, deviation: even.mean_square.sqrt(), log_spread: Some(log_spread) }
                }
                _ => NoiseFit { gain: 0.0, shape: NoiseShape::STANDARD_NORMAL, deviation, log_spread: None },
            }
        },
    )
}

/// How far the spread's following the parents lowers −2 log likelihood, for each row.
pub(crate) fn heteroscedasticity(design: &Design, formula: &Formula, residuals: &Residuals) -> f64 {
    fit_spread(design, formula, residuals, 10.0 * NEAREST)
        .map_or(0.0, |varying| (residuals.mean_square / varying.even.mean_square).ln().max(0.0))
}

struct Heteroscedastic {
    /// The residuals over their spread.
    even: Residuals,
    /// Its mean is 0.
    log_spread: Vec<f32>,
    functions: usize,
}

/// The fitted spread, unless a score test finds it even, as on most tables.
///
/// It is a gamma regression of the absolute residuals, since a few rows would rule the squares of
/// heavy-tailed noise. Each step of Fisher scoring may bring in one more function.
#[inline(always)]
fn fit_spread(design: &Design, formula: &Formula, residuals: &Residuals, nearest: f32) -> Option<Heteroscedastic> {
    if formula.parents.is_empty() {
        return None;
    }
    let (r, n) = (&residuals.values, residuals.values.len() as f32);
    let of_mean = functions_of_mean(fitted_means(design, formula, residuals));
    let of_parents =
        formula.parents.iter().flat_map(|&parent| &design.variable(parent, formula.transformation).smooth_functions);
    let mut open: Vec<&[f32]> = of_parents.chain(&of_mean).map(Vec::as_slice).collect();
    let nearest = nearest * residuals.mean_square.sqrt() as f32;

    let (mut chosen, mut log_spread) = (Vec::<Vec<f32>>::new(), vec![0.0; r.len()]);
    let mut excess: Vec<f32> = r.iter().map(|r| r.abs() + nearest).collect();
    for _ in 0..open.len() + LAST_STEPS {
        let per_mean = n / sum_by(&excess, &excess, |size, _| size).max(f32::MIN_POSITIVE);
        excess.iter_mut().for_each(|size| *size = *size * per_mean - 1.0);
        let (mut best, mut best_sum) = (0, 0.0);
        for (k, sum) in cross_products(&open, &[&excess]).iter().map(|sum| sum.abs()).enumerate() {
            (best, best_sum) = if sum > best_sum { (k, sum) } else { (best, best_sum) };
        }
        let score = best_sum * best_sum / f64::from(dot(&excess, &excess).max(f32::MIN_POSITIVE));
        let grows = design.weighed(score, 1.0) > design.effective_rows().ln();
        if grows {
            let function = orthonormal(open.swap_remove(best).to_vec(), &chosen);
            chosen.push(function);
        }
        let mut step_size = 0.0;
        for function in &chosen {
            let step = (dot(&excess, function) / n).clamp(-1.0, 1.0);
            add_scaled(&mut log_spread, step, function);
            step_size += n * step * step;
        }
        if !grows && step_size < 1.0 {
            break;
        }
        for ((size, r), log_spread) in excess.iter_mut().zip(r).zip(&log_spread) {
            *size = (r.abs() + nearest) * quick_exp(-log_spread);
        }
    }
    if chosen.is_empty() {
        return None;
    }
    for ((even, r), log_spread) in excess.iter_mut().zip(r).zip(&log_spread) {
        *even = r * quick_exp(-log_spread);
    }
    Some(Heteroscedastic { even: Residuals::new(excess), log_spread, functions: chosen.len() })
}

#[inline(always)]
pub(crate) fn fitted_means(design: &Design, formula: &Formula, residuals: &Residuals) -> Vec<f32> {
    let mut means = design.variable(formula.child, formula.transformation).line.clone();
    add_scaled(&mut means, -1.0, &residuals.values);
    means
}

/// The square of the mean at which its trend is half way to its bound.
#[inline(always)]
pub(crate) fn squashing(means: &[f32]) -> f32 {
    2.0 * dot(means, means) / means.len() as f32 + NEGLIGIBLE * NEGLIGIBLE
}

/// A bounded trend in the fitted mean, and its square.
#[inline(always)]
fn functions_of_mean(mut trend: Vec<f32>) -> [Vec<f32>; 2] {
    let width = squashing(&trend);
    trend.iter_mut().for_each(|mean| *mean /= (width + *mean * *mean).sqrt());
    let trend = orthonormal(trend, &[]);
    let mut square = trend.clone();
    square.iter_mut().for_each(|value| *value *= *value);
    let square = orthonormal(square, std::slice::from_ref(&trend));
    [trend, square]
}

/// What a constant and the others leave of a function, scaled to a mean square of 1, or to 0 if that is nothing.
#[inline(always)]
fn orthonormal(mut function: Vec<f32>, others: &[Vec<f32>]) -> Vec<f32> {
    let n = function.len() as f32;
    for other in others {
        let shared = dot(&function, other) / n;
        add_scaled(&mut function, -shared, other);
    }
    let mean = sum_by(&function, &function, |value, _| value) / n;
    let variance = dot(&function, &function) / n - mean * mean;
    let scale = if variance > NEGLIGIBLE { variance.sqrt().recip() } else { 0.0 };
    function.iter_mut().for_each(|value| *value = (*value - mean) * scale);
    function
}

/// The best shape in units of the residuals' standard deviation, and its gain over a normal one. `weighed`
/// takes a gain in −2 log likelihood for each row, and the parameters that it took, to a fall in the score.
#[inline(always)]
fn best_shape(residuals: &Residuals, nearest: f32, weighed: impl Fn(f64, f64) -> f64) -> (f64, NoiseShape) {
    let (r, per_deviation) = (&residuals.values, residuals.mean_square.sqrt().recip() as f32);
    let (n, nearest) = (r.len() as f64, nearest.max(NEAREST));
    let gaussian = 0.5 * (std::f64::consts::TAU * std::f64::consts::E).ln();
    // The gain, β, the logarithm of the two widths' sum, and the upper one's share of that.
    let mut best = (0.0, 2.0, 1.5 * std::f64::consts::LN_2, 0.5);
    let mut consider = |(beta, log_gamma): (f64, f64), log_width: f64, upper: f64, parameters: f64| {
        let gain = weighed(2.0 * (gaussian - log_width - log_gamma - 1.0 / beta), parameters);
        if gain > best.0 {
            best = (gain, beta, log_width, upper);
        }
    };

    let symmetric = mean_powers(
        r,
        #[inline(always)]
        |r| (r * per_deviation).abs().max(nearest),
    );
    for (&shape @ (beta, _), mean) in SHAPES.iter().zip(symmetric) {
        consider(shape, std::f64::consts::LN_2 + (beta * mean).ln() / beta, 0.5, 1.0);
    }
    let skewness = f64::from(sum_by(r, r, |r, _| r * r * r)) * f64::from(per_deviation).powi(3) / n;
    let mirror = per_deviation.copysign(skewness as f32);
    for mode in MODES.into_iter().filter(|_| skewness.abs() >= LEAST_SKEW * (6.0 / n).sqrt()) {
        let long = mean_powers(
            r,
            #[inline(always)]
            |r| (r * mirror + mode).max(NEAREST),
        );
        let short = mean_powers(
            r,
            #[inline(always)]
            |r| (-r * mirror - mode).max(NEAREST),
        );
        for ((&shape @ (beta, _), long), short) in SHAPES.iter().zip(long).zip(short) {
            let (long, short) = (long.powf(1.0 / (1.0 + beta)), short.powf(1.0 / (1.0 + beta)));
            let upper = if skewness > 0.0 { long } else { short } / (long + short);
            consider(shape, beta.ln() / beta + (1.0 + 1.0 / beta) * (long + short).ln(), upper, 2.0);
        }
    }
    let (gain, beta, log_width, upper) = best;
    (gain, NoiseShape { power: beta, widths: [1.0 - upper, upper].map(|share| share * log_width.exp()) })
}

/// The mean of `distance(r)` to each power β.
#[inline(always)]
fn mean_powers(residuals: &[f32], distance: impl Fn(f32) -> f32) -> [f64; SHAPES.len()] {
    let powers = |r: f32| {
        let x = distance(r);
        let (root, square) = (x.sqrt(), x * x);
        let eighth = (square * square) * (square * square);
        [root, x, x * root, square, square * square, eighth, eighth.max(1e-12).powi(3)]
    };
    let (chunks, rest) = residuals.as_chunks::<LANES>();
    let mut sums = [[0.0f32; LANES]; SHAPES.len()];
    for chunk in chunks {
        for (lane, &r) in chunk.iter().enumerate() {
            for (sums, power) in sums.iter_mut().zip(powers(r)) {
                sums[lane] += power;
            }
        }
    }
    let mut sums = std::hint::black_box(sums).map(|lanes| f64::from(lanes.iter().sum::<f32>()));
    for &r in rest {
        sums.iter_mut().zip(powers(r)).for_each(|(sum, power)| *sum += f64::from(power));
    }
    sums.map(|sum| sum / residuals.len() as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The gain per row, in nats, on evenly spaced quantiles of a law.
    fn nats(quantile: impl Fn(f64) -> f64) -> f64 {
        let values = (0..10_007).map(|i| quantile((f64::from(i) + 0.5) / 10_007.0) as f32).collect();
        best_shape(&Residuals::new(values), 0.0, |per_row, _| per_row).0 / 2.0
    }

    #[test]
    fn the_gain_approaches_each_law_s_negentropy() {
        let laplace = nats(|p| -(p - 0.5).signum() * (1.0 - 2.0 * (p - 0.5).abs()).ln());
        assert!((laplace - 0.0724).abs() < 0.002, "{laplace}");
        let uniform = nats(|p| p);
        assert!((0.15..0.1765).contains(&uniform), "{uniform}");
        let exponential = nats(|p| -p.ln());
        assert!((0.3..0.419).contains(&exponential), "{exponential}");
        assert!((nats(|p| p.ln()) - exponential).abs() < 1e-3);
        // Tukey's lambda law with λ = 0.14 is close to a Gaussian.
        assert!(nats(|p| p.powf(0.14) - (1.0 - p).powf(0.14)) < 1e-4);
    }
}
