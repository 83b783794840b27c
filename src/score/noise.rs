//! How much better than normal noise of one spread some other noise describes a residual.
//!
//! The logarithm of the spread is a weighted sum of bounded functions of the parents and of the
//! fitted mean. The shapes are generalised normal, with density proportional to exp(−|x/a|^β), and
//! their two-piece forms, which have another `a` on each side of the mode. For a given β and mode
//! the best scales have a closed form, so one pass over the residuals scores every β.

use super::{Formula, Residuals};
use crate::features::Design;
use crate::numeric::lanes::LANES;
use crate::numeric::simd::{add_scaled, dot, sum_by, vectorised};
use crate::numeric::special::quick_exp;
use crate::numeric::stats::greater;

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

/// The fall in the cost, after paying for the spread and the shape. A residual is not known more
/// closely than to within `least_variance`.
pub(super) fn gain(design: &Design, formula: &Formula, residuals: &Residuals, least_variance: f64) -> f64 {
    let (n, parameter_cost) = (residuals.values.len() as f64, design.evidence().ln());
    let weighed = |per_row: f64, parameters: f64| design.weighed(n * per_row, parameters) - parameters * parameter_cost;
    let nearest = (0.5 * least_variance / residuals.mean_square).sqrt() as f32;
    vectorised(
        #[inline(always)]
        || match even_out(design, formula, residuals, nearest) {
            Some((even, parameters)) => {
                let (of_spread, of_shape) =
                    ((residuals.mean_square / even.mean_square).ln(), shape_gain(&even, nearest, weighed));
                (weighed(of_spread, parameters as f64) + of_shape).max(0.0)
            }
            None => shape_gain(residuals, nearest, weighed),
        },
    )
}

/// How far the spread's following the parents lowers −2 log likelihood, for each row.
pub(super) fn unevenness(design: &Design, formula: &Formula, residuals: &Residuals) -> f64 {
    even_out(design, formula, residuals, 1e-3)
        .map_or(0.0, |(even, _)| (residuals.mean_square / even.mean_square).ln().max(0.0))
}

/// The residuals over their fitted spread, whose geometric mean is 1, and the number of functions
/// that the spread took. `None` if a score test finds that it needs none, as on most tables.
///
/// It is a gamma regression of the absolute residuals, since a few rows would rule the squares of
/// heavy-tailed noise. Each step of Fisher scoring may bring in one more function.
#[inline(always)]
fn even_out(design: &Design, formula: &Formula, residuals: &Residuals, nearest: f32) -> Option<(Residuals, usize)> {
    if formula.parents.is_empty() {
        return None;
    }
    let (r, n) = (&residuals.values, residuals.values.len() as f32);
    let of_mean = bends_of_mean(&design.variable(formula.child, formula.transformation).line, r);
    let of_parents = formula.parents.iter().flat_map(|&parent| &design.variable(parent, formula.transformation).bends);
    let mut open: Vec<&Vec<f32>> = of_parents.chain(&of_mean).collect();
    let nearest = nearest * residuals.mean_square.sqrt() as f32;

    let (mut chosen, mut log_spread) = (Vec::<Vec<f32>>::new(), vec![0.0; r.len()]);
    let mut excess: Vec<f32> = r.iter().map(|r| r.abs() + nearest).collect();
    for _ in 0..open.len() + 6 {
        let per_mean = n / sum_by(&excess, &excess, |size, _| size).max(f32::MIN_POSITIVE);
        excess.iter_mut().for_each(|size| *size = *size * per_mean - 1.0);
        let (mut best, mut best_sum) = (0, 0.0);
        for (k, function) in open.iter().enumerate() {
            let sum = dot(&excess, function).abs();
            (best, best_sum) = if sum > best_sum { (k, sum) } else { (best, best_sum) };
        }
        let score = f64::from(best_sum * best_sum / dot(&excess, &excess).max(f32::MIN_POSITIVE));
        let grows = design.weighed(score, 1.0) > design.evidence().ln();
        if grows {
            let function = orthonormal(open.swap_remove(best).clone(), &chosen);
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
    for (value, r) in log_spread.iter_mut().zip(r) {
        *value = r * quick_exp(-*value);
    }
    Some((Residuals::new(log_spread), chosen.len()))
}

/// A bounded trend and a bend in the fitted mean.
#[inline(always)]
fn bends_of_mean(child: &[f32], residuals: &[f32]) -> [Vec<f32>; 2] {
    let mut trend = child.to_vec();
    add_scaled(&mut trend, -1.0, residuals);
    let width = 2.0 * dot(&trend, &trend) / trend.len() as f32 + 1e-6;
    trend.iter_mut().for_each(|mean| *mean /= (width + *mean * *mean).sqrt());
    let trend = orthonormal(trend, &[]);
    let mut bend = trend.clone();
    bend.iter_mut().for_each(|value| *value *= *value);
    let bend = orthonormal(bend, std::slice::from_ref(&trend));
    [trend, bend]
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
    let scale = if variance > 1e-4 { variance.sqrt().recip() } else { 0.0 };
    function.iter_mut().for_each(|value| *value = (*value - mean) * scale);
    function
}

/// The best shape's gain over a normal one, and never less than 0. `weighed` takes a gain in −2 log
/// likelihood for each row, and the parameters that it took, to a fall in the cost.
#[inline(always)]
fn shape_gain(residuals: &Residuals, nearest: f32, weighed: impl Fn(f64, f64) -> f64) -> f64 {
    let (r, per_deviation) = (&residuals.values, residuals.mean_square.sqrt().recip() as f32);
    let n = r.len() as f64;
    // This keeps the eighth power from being subnormal, and the logarithms finite.
    let nearest = nearest.max(1e-4);
    let gaussian = 0.5 * (std::f64::consts::TAU * std::f64::consts::E).ln();
    let per_row = |log_width: f64, (beta, log_gamma): (f64, f64)| 2.0 * (gaussian - log_width - log_gamma - 1.0 / beta);

    let mut best: f64 = 0.0;
    let symmetric = mean_powers(
        r,
        #[inline(always)]
        |r| (r * per_deviation).abs().max(nearest),
    );
    for (&shape @ (beta, _), mean) in SHAPES.iter().zip(symmetric) {
        best = greater(best, weighed(per_row(std::f64::consts::LN_2 + (beta * mean).ln() / beta, shape), 1.0));
    }
    // Two more parameters cannot pay for themselves unless the skewness has a z-score of 2.5.
    let skewness = f64::from(sum_by(r, r, |r, _| (r * per_deviation).powi(3))) / n;
    if skewness.abs() < 2.5 * (6.0 / n).sqrt() {
        return best;
    }
    let mirror = per_deviation.copysign(skewness as f32);
    // The modes, in standard deviations from the mean.
    for mode in [0.3, 0.6, 0.9] {
        let above = mean_powers(
            r,
            #[inline(always)]
            |r| (r * mirror + mode).max(1e-4),
        );
        let below = mean_powers(
            r,
            #[inline(always)]
            |r| (-r * mirror - mode).max(1e-4),
        );
        for ((&shape @ (beta, _), above), below) in SHAPES.iter().zip(above).zip(below) {
            let root = 1.0 / (1.0 + beta);
            let log_width = beta.ln() / beta + (1.0 + 1.0 / beta) * (above.powf(root) + below.powf(root)).ln();
            best = greater(best, weighed(per_row(log_width, shape), 2.0));
        }
    }
    best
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
        shape_gain(&Residuals::new(values), 0.0, |per_row, _| per_row) / 2.0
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
