//! The pairs of numbers whose product explains a regression's errors. Trees learn a product so slowly that it would leave
//! a bias of about one standard error, however many the rows.

use nalgebra::DMatrix;

use super::Covariate;
use crate::numeric::single::{extend_gram, slices};
use crate::numeric::special::critical_value;
use crate::numeric::stats::picked;

/// The probability of taking any pair when none interacts.
const LEVEL: f64 = 0.05;
const MOST_PAIRS: usize = 20;

/// Each pair that passes a score test in these rows, the clearest first. The later column comes first in each.
///
/// The test's variance comes from the errors themselves, so a few far rows cannot pass it.
pub(super) fn clear_pairs(columns: &[&Covariate], rows: &[usize], errors: &[f32]) -> Vec<[usize; 2]> {
    let numbers: Vec<usize> = (0..columns.len()).filter(|&j| !columns[j].is_categorical()).collect();
    let lines: Vec<Vec<f32>> = numbers.iter().map(|&j| picked(&columns[j].functions[0], rows)).collect();
    let squared = |values: &[f32]| values.iter().map(|value| value * value).collect::<Vec<f32>>();
    let squares: Vec<Vec<f32>> = lines.iter().map(|line| squared(line)).collect();
    let (mut sums, mut variances) = (DMatrix::zeros(0, 0), DMatrix::zeros(0, 0));
    extend_gram(&mut sums, &slices(&lines), errors);
    extend_gram(&mut variances, &slices(&squares), &squared(errors));
    let mut tests = Vec::new();
    for a in 1..lines.len() {
        for b in 0..a {
            tests.push((sums[(a, b)].powi(2) / variances[(a, b)].max(f64::MIN_POSITIVE), [numbers[a], numbers[b]]));
        }
    }
    let least = critical_value(LEVEL, tests.len() as f64);
    tests.retain(|test| test.0 > least);
    tests.sort_by(|a, b| b.0.total_cmp(&a.0));
    tests.into_iter().take(MOST_PAIRS).map(|test| test.1).collect()
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn only_a_pair_that_interacts_is_taken() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut draw = || -> Vec<f64> { (0..500).map(|_| rng.random_range(-1.0..1.0)).collect() };
        let columns: Vec<Covariate> = (0..5).map(|_| Covariate::new(draw(), false, 5)).collect();
        let (columns, rows) = (Vec::from_iter(&columns), Vec::from_iter(0..500));
        let pairs = |errors: &[f64]| clear_pairs(&columns, &rows, &crate::features::narrowed(errors));

        let mut errors = draw();
        assert!(pairs(&errors).is_empty());
        let with_a_far_row = [&[1e6], &errors[1..]].concat();
        assert!(pairs(&with_a_far_row).is_empty());
        (0..500).for_each(|row| errors[row] += columns[1].values[row] * columns[3].values[row]);
        assert_eq!(pairs(&errors), [[3, 1]]);
    }
}
