//! Two models of columns that are independent given one hidden variable, fitted by the EM algorithm.
//!
//! The columns are in standard units. Each model gives how far it lowers −2 log likelihood for each row, against
//! independent normal columns.

use super::simd::{add_scaled, dot, sum_by, vectorised};
use super::single::add_combinations;
use super::special::{quick_exp, quick_ln};
use super::stats::sort_key;

/// A model that could explain the columns has settled by then.
const EM_STEPS: usize = 20;
/// Classes have settled sooner if a step gains less than this for each row.
const LEAST_PROGRESS: f64 = 1e-3;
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
fn agreeing_sum(columns: impl IntoIterator<Item = impl AsRef<[f32]>>) -> Vec<f32> {
    let mut sum = Vec::new();
    for column in columns {
        let column = column.as_ref();
        sum.resize(column.len(), 0.0);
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
/// It starts with one class, and grows by splitting. Many classes follow a trajectory, however it bends.
pub struct HiddenClasses<'a> {
    columns: &'a [&'a [f32]],
    /// By class and row.
    memberships: Vec<Vec<f32>>,
    /// By class and column.
    means: Vec<Vec<f64>>,
    /// Each column's variance within the classes.
    noises: Vec<f64>,
}

impl<'a> HiddenClasses<'a> {
    pub fn new(columns: &'a [&'a [f32]]) -> Self {
        let (memberships, means) = (vec![vec![1.0; columns[0].len()]], vec![vec![0.0; columns.len()]]);
        Self { columns, memberships, means, noises: vec![1.0; columns.len()] }
    }

    /// The share of each column's variance that the classes explain.
    pub fn explained(&self) -> Vec<f64> {
        self.noises.iter().map(|noise| 1.0 - noise).collect()
    }

    /// Splits the classes that are most spread out, to at most twice their number, and fits them all. It gives the gain.
    pub fn grow_to(&mut self, classes: usize) -> f64 {
        let mut axes: Vec<_> = (0..self.means.len()).map(|class| (class, self.long_axis(class))).collect();
        axes.sort_by_cached_key(|(_, places)| -sort_key(mean_product(places, places)));
        for (class, places) in axes.into_iter().take(classes - self.means.len()) {
            let own = self.memberships[class].iter_mut().zip(places);
            let beyond = own.map(|(weight, place)| if place > 0.0 { std::mem::take(weight) } else { 0.0 }).collect();
            self.memberships.push(beyond);
        }
        let mut gain = f64::NEG_INFINITY;
        for _ in 0..EM_STEPS {
            let before = std::mem::replace(&mut gain, self.step());
            if gain - before < LEAST_PROGRESS {
                break;
            }
        }
        gain
    }

    /// Each row's place along a rough first principal component of one class, times its membership.
    fn long_axis(&self, class: usize) -> Vec<f32> {
        let deviations = self.columns.iter().zip(&self.means[class]).zip(&self.noises);
        agreeing_sum(deviations.map(|((column, &mean), noise)| {
            let (mean, precision) = (mean as f32, noise.sqrt().recip() as f32);
            let rows = column.iter().zip(&self.memberships[class]);
            rows.map(|(value, weight)| weight * (value - mean) * precision).collect::<Vec<f32>>()
        }))
    }

    /// One step of the EM algorithm. It gives the gain.
    fn step(&mut self) -> f64 {
        let Self { columns, memberships, means, noises } = self;
        let total = (columns[0].len() + memberships.len()) as f64;
        let share = |own: &Vec<f32>| (f64::from(sum_by(own, own, |weight, _| weight)) + 1.0) / total;
        let shares: Vec<f64> = memberships.iter().map(share).collect();
        means.clear();
        noises.fill(1.0);
        for (own, share) in memberships.iter().zip(&shares) {
            let of_class: Vec<f64> = columns.iter().map(|column| mean_product(own, column) / share).collect();
            for (noise, mean) in noises.iter_mut().zip(&of_class) {
                *noise = f64::max(*noise - share * mean * mean, LEAST_NOISE);
            }
            means.push(of_class);
        }
        // Each row's log density in each class, less the part that all classes have.
        let mut slopes = Vec::new();
        for ((own, means), share) in memberships.iter_mut().zip(&*means).zip(&shares) {
            let squares: f64 = means.iter().zip(&*noises).map(|(mean, noise)| mean * mean / noise).sum();
            own.fill((share.ln() - squares / 2.0) as f32);
            slopes.extend(means.iter().zip(&*noises).map(|(mean, noise)| (mean / noise) as f32));
        }
        add_combinations(memberships, columns, &slopes);
        let in_common: f64 = noises.iter().map(|noise| noise.ln() + 1.0 / noise - 1.0).sum();
        2.0 * normalise(memberships) - in_common
    }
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
        let columns = behind(f32::signum, 0.8);
        let columns = slices(&columns);
        let mut classes = HiddenClasses::new(&columns);
        let (gain, explained) = (classes.grow_to(2), classes.explained());
        assert!(
            (gain + 4.0 * 0.2_f64.ln() + 2.0 * 2.0_f64.ln()).abs() < 0.15 && (explained[0] - 0.8).abs() < 0.02,
            "{gain}"
        );
    }
}
