//! Two models of columns that are independent given one hidden variable, fitted by the EM algorithm.
//!
//! The columns are in standard units. Each model gives how far it lowers −2 log likelihood for each row, against
//! independent normal columns.

use super::simd::{add_scaled, dot, sum_by, vectorised};
use super::special::{quick_exp, quick_ln};

/// A model that could explain the columns has settled by then.
const EM_STEPS: usize = 20;
/// A column that was the hidden variable itself would leave no noise to divide by.
const LEAST_NOISE: f64 = 0.002;

fn mean_product(a: &[f32], b: &[f32]) -> f64 {
    let sum = vectorised(
        #[inline(always)]
        || dot(a, b),
    );
    f64::from(sum) / a.len() as f64
}

/// A sum of the columns, each turned to agree with those before it.
fn agreeing_sum(columns: &[&[f32]]) -> Vec<f32> {
    let mut sum = vec![0.0; columns[0].len()];
    for column in columns {
        let sign = mean_product(&sum, column).signum();
        add_scaled(&mut sum, sign as f32, column);
    }
    sum
}

/// Factor analysis with one factor: each column's correlation with it, and the gain.
pub fn one_factor(columns: &[&[f32]]) -> (Vec<f64>, f64) {
    let (mut factor, mut uncertainty, mut loadings) = (agreeing_sum(columns), 0.0, vec![0.0; columns.len()]);
    let most = (1.0 - LEAST_NOISE).sqrt();
    for _ in 0..EM_STEPS {
        let deviation = (mean_product(&factor, &factor) + uncertainty).sqrt().max(LEAST_NOISE);
        for (loading, column) in loadings.iter_mut().zip(columns) {
            *loading = (mean_product(&factor, column) / deviation).clamp(-most, most);
        }
        uncertainty = 1.0 / (1.0 + loadings.iter().map(|own| own * own / (1.0 - own * own)).sum::<f64>());
        factor.fill(0.0);
        for (own, column) in loadings.iter().zip(columns) {
            add_scaled(&mut factor, (uncertainty * own / (1.0 - own * own)) as f32, column);
        }
    }
    // Minus the logarithm of the determinant of the correlations that the factor implies.
    let gain = uncertainty.ln() - loadings.iter().map(|own| (1.0 - own * own).ln()).sum::<f64>();
    (loadings, gain)
}

/// Latent profile analysis: within each of some classes, the columns are independent and normal, each with one variance.
/// It gives the share of each column's variance that the classes explain, and the gain.
pub fn hidden_classes(columns: &[&[f32]], classes: usize) -> (Vec<f64>, f64) {
    // The classes start as equal slices of the columns' sum.
    let (rows, sum) = (columns[0].len(), agreeing_sum(columns));
    let mut order = Vec::from_iter(0..rows);
    order.sort_unstable_by(|&a, &b| sum[a].total_cmp(&sum[b]));
    let mut memberships = vec![vec![0.0; rows]; classes];
    order.into_iter().enumerate().for_each(|(place, row)| memberships[place * classes / rows][row] = 1.0);

    let (mut noises, mut gain) = (Vec::new(), 0.0);
    for _ in 0..EM_STEPS {
        let share = |own: &Vec<f32>| (f64::from(sum_by(own, own, |weight, _| weight)) + 1.0) / (rows + classes) as f64;
        let shares: Vec<f64> = memberships.iter().map(share).collect();
        let mut means = Vec::new();
        noises = vec![1.0; columns.len()];
        for (own, share) in memberships.iter().zip(&shares) {
            let of_class: Vec<f64> = columns.iter().map(|column| mean_product(own, column) / share).collect();
            for (noise, mean) in noises.iter_mut().zip(&of_class) {
                *noise = f64::max(*noise - share * mean * mean, LEAST_NOISE);
            }
            means.push(of_class);
        }
        // Each row's log density in each class, less the part that all classes have.
        for ((own, means), share) in memberships.iter_mut().zip(&means).zip(&shares) {
            let squares: f64 = means.iter().zip(&noises).map(|(mean, noise)| mean * mean / noise).sum();
            own.fill((share.ln() - squares / 2.0) as f32);
            for ((column, mean), noise) in columns.iter().zip(means).zip(&noises) {
                add_scaled(own, (mean / noise) as f32, column);
            }
        }
        let in_common: f64 = noises.iter().map(|noise| noise.ln() + 1.0 / noise - 1.0).sum();
        gain = 2.0 * normalise(&mut memberships) - in_common;
    }
    (noises.iter().map(|noise| 1.0 - noise).collect(), gain)
}

/// Turns log densities, by class and row, into probabilities. It gives the mean logarithm of the rows' densities.
fn normalise(logs: &mut [Vec<f32>]) -> f64 {
    let (mut greatest, mut totals) = (logs[0].clone(), vec![0.0; logs[0].len()]);
    vectorised(
        #[inline(always)]
        || {
            for own in &logs[1..] {
                greatest.iter_mut().zip(own).for_each(|(greatest, log)| *greatest = greatest.max(*log));
            }
            for own in logs.iter_mut() {
                own.iter_mut().zip(&greatest).for_each(|(log, greatest)| *log = quick_exp(*log - greatest));
                add_scaled(&mut totals, 1.0, own);
            }
            for own in logs.iter_mut() {
                own.iter_mut().zip(&totals).for_each(|(weight, total)| *weight /= total);
            }
            f64::from(sum_by(&totals, &greatest, |total, greatest| quick_ln(total) + greatest)) / totals.len() as f64
        },
    )
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::numeric::single::slices;

    /// Four columns, of which a hidden variable explains this share.
    fn behind(hidden: impl Fn(f32) -> f32, share: f32) -> Vec<Vec<f32>> {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut normal = || rng.sample::<f32, _>(rand_distr::StandardNormal);
        let hidden: Vec<f32> = (0..20_000).map(|_| share.sqrt() * hidden(normal())).collect();
        (0..4).map(|_| hidden.iter().map(|own| own + (1.0 - share).sqrt() * normal()).collect()).collect()
    }

    #[test]
    fn each_model_gains_what_its_own_law_does() {
        let (loadings, gain) = one_factor(&slices(&behind(|x| x, 0.5)));
        // The determinant of equal correlations r is (1 − r)³(1 + 3r).
        assert!((gain + (0.125_f64 * 2.5).ln()).abs() < 0.05 && (loadings[0].powi(2) - 0.5).abs() < 0.02, "{gain}");
        let (explained, gain) = hidden_classes(&slices(&behind(f32::signum, 0.8)), 2);
        assert!(
            (gain + 4.0 * 0.2_f64.ln() + 2.0 * 2.0_f64.ln()).abs() < 0.15 && (explained[0] - 0.8).abs() < 0.02,
            "{gain}"
        );
    }
}
