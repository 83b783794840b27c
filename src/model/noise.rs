//! How much better than a Gaussian some other shape describes a residual.
//!
//! The shapes are generalised normal, with density proportional to exp(−|x/a|^β), and their
//! two-piece forms, which have another `a` on each side of the mode. For a given β and mode the
//! best scales have a closed form, so one pass over the residuals scores every β.

use crate::numeric::simd::{sum_by, vectorised};
use crate::numeric::stats::range;
use crate::regress::spline::Residuals;

/// β, from heavy tails to nearly uniform, each with log Γ(1 + 1/β).
const SHAPES: [(f64, f64); SHAPE_COUNT] = [
    (0.5, std::f64::consts::LN_2),
    (1.0, 0.0),
    (1.5, -0.102_314_833),
    (2.0, -0.120_782_238),
    (4.0, -0.098_271_836),
    (8.0, -0.060_023_184),
];
const SHAPE_COUNT: usize = 6;
/// The modes that are tried for a skewed residual, in standard deviations from the mean.
const MODES: [f32; 3] = [0.3, 0.6, 0.9];
/// The z-score of the skewness above which they are tried.
const SKEW_EVIDENCE: f64 = 2.5;
/// What each extra parameter costs, in −2 log likelihood: about log n at 1,000 rows.
const PARAMETER_COST: f64 = 6.0;

/// The fall in −2 log likelihood over `rows` rows, after paying for the shape, which may be
/// `skewed` or not. Never negative.
pub(super) fn shape_gain(residuals: &Residuals, rows: usize, skewed: bool) -> f64 {
    let (r, per_deviation) = (&residuals.values, residuals.mean_square.sqrt().recip() as f32);
    let n = r.len() as f64;
    let gaussian = 0.5 * (std::f64::consts::TAU * std::f64::consts::E).ln();
    let gain = |log_width: f64, (beta, log_gamma): (f64, f64), parameters: f64| {
        2.0 * rows as f64 * (gaussian - log_width - log_gamma - 1.0 / beta) - parameters * PARAMETER_COST
    };
    vectorised(
        #[inline(always)]
        || {
            let symmetric = mean_powers(
                r,
                #[inline(always)]
                |r| (r * per_deviation).abs(),
            );
            let log_width = |(beta, _): (f64, f64), mean: f64| std::f64::consts::LN_2 + (beta * mean).ln() / beta;
            let gains = SHAPES.iter().zip(symmetric).map(|(&shape, mean)| gain(log_width(shape, mean), shape, 1.0));
            let mut best = gains.fold(0.0, f64::max);

            let skewness = f64::from(sum_by(r, r, |r, _| (r * per_deviation).powi(3))) / n;
            if !skewed || skewness.abs() < SKEW_EVIDENCE * (6.0 / n).sqrt() {
                return best;
            }
            let mirror = per_deviation.copysign(skewness as f32);
            for mode in MODES {
                let above = mean_powers(
                    r,
                    #[inline(always)]
                    |r| (r * mirror + mode).max(0.0),
                );
                let below = mean_powers(
                    r,
                    #[inline(always)]
                    |r| (-r * mirror - mode).max(0.0),
                );
                for ((&shape @ (beta, _), above), below) in SHAPES.iter().zip(above).zip(below) {
                    let root = 1.0 / (1.0 + beta);
                    let log_width = beta.ln() / beta + (1.0 + 1.0 / beta) * (above.powf(root) + below.powf(root)).ln();
                    best = best.max(gain(log_width, shape, 2.0));
                }
            }
            best
        },
    )
}

/// About how far −2 log likelihood over `rows` rows falls if the residuals' spread may change with
/// each parent's two polynomials. It is a score test on the absolute residuals. Never negative.
pub(super) fn spread_gain<'a>(
    residuals: &Residuals,
    parents: impl Iterator<Item = &'a [Vec<f32>; 2]>,
    rows: usize,
) -> f64 {
    let (sizes, per_row) = (residuals.sizes(), rows as f64 / residuals.values.len() as f64);
    let gain = |bend: &Vec<f32>| {
        let share = (Residuals::signed_evidence(&sizes, bend).abs() / sizes.len() as f64).min(0.9);
        (-(1.0 - share).ln() * sizes.len() as f64 - 1.0) * per_row - PARAMETER_COST
    };
    parents.flatten().map(|bend| gain(bend).max(0.0)).sum()
}

/// What the fitted values tell of a column of few `values`, as a fall in −2 log likelihood over
/// `rows` rows. It is the G statistic of the values against the binned fit, less what chance gives.
///
/// Such a column has no density. Scored as if it had, it would fit better as any neighbour's effect.
pub(super) fn discrete_gain(values: &[f32], residuals: &Residuals, rows: usize) -> f64 {
    /// Bins a quarter of the fit's standard deviation wide lose about 0.5% of its variance.
    const BINS: usize = 24;
    let fitted: Vec<f64> = values.iter().zip(&residuals.values).map(|(value, r)| f64::from(value - r)).collect();
    let (low, high) = range(&fitted);
    // The floor keeps the rounding of a constant fit in one bin.
    let per_bin = BINS as f64 / (high - low).max(1e-3);
    let mut table: Vec<(f32, [f64; BINS])> = Vec::new();
    for (&value, fitted) in values.iter().zip(fitted) {
        let class = table.iter().position(|&(seen, _)| seen == value).unwrap_or_else(|| {
            table.push((value, [0.0; BINS]));
            table.len() - 1
        });
        table[class].1[(((fitted - low) * per_bin) as usize).min(BINS - 1)] += 1.0;
    }
    let (n, by_bin) = (values.len() as f64, (0..BINS).map(|bin| table.iter().map(|(_, counts)| counts[bin]).sum()));
    let by_class = table.iter().map(|(_, counts)| counts.iter().sum());
    let term = |count: f64| if count > 0.0 { 2.0 * count * count.ln() - 1.0 } else { 0.0 };
    let cells: f64 = table.iter().flat_map(|&(_, counts)| counts).map(term).sum();
    (cells + term(n) - by_bin.chain(by_class).map(term).sum::<f64>()).max(0.0) * rows as f64 / n
}

/// The mean of `distance(r)` to each power β.
#[inline(always)]
fn mean_powers(residuals: &[f32], distance: impl Fn(f32) -> f32) -> [f64; SHAPE_COUNT] {
    const LANES: usize = 16;
    /// Keeps the eighth power from being subnormal, and the logarithms finite.
    const NEAREST: f32 = 1e-4;
    let powers = |r: f32| {
        let x = distance(r) + NEAREST;
        let (root, square) = (x.sqrt(), x * x);
        [root, x, x * root, square, square * square, (square * square) * (square * square)]
    };
    let (chunks, rest) = residuals.as_chunks::<LANES>();
    let mut sums = [[0.0f32; LANES]; SHAPE_COUNT];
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
        shape_gain(&Residuals::new(values), 1_000_000, true) / 2e6
    }

    #[test]
    fn the_gain_approaches_each_law_s_negentropy() {
        let laplace = nats(|p| -(p - 0.5).signum() * (1.0 - 2.0 * (p - 0.5).abs()).ln());
        assert!((laplace - 0.0724).abs() < 0.002, "{laplace}");
        let uniform = nats(|p| p);
        assert!((0.11..0.1765).contains(&uniform), "{uniform}");
        let exponential = nats(|p| -p.ln());
        assert!((0.3..0.419).contains(&exponential), "{exponential}");
        assert!((nats(|p| p.ln()) - exponential).abs() < 1e-3);
        // Tukey's lambda law with λ = 0.14 is close to a Gaussian.
        assert!(nats(|p| p.powf(0.14) - (1.0 - p).powf(0.14)) < 1e-4);
    }
}
