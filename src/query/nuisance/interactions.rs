//! The pairs of numbers whose product explains a regression's errors. Trees learn a product so slowly that it would leave
//! a bias of about one standard error, however many the rows.

use super::Covariate;
use crate::numeric::simd::{dot, sum_by, vectorised};
use crate::numeric::special::critical_value;
use crate::numeric::stats::picked;

/// The probability of taking any pair when none interacts.
const LEVEL: f64 = 0.05;
const MOST_PAIRS: usize = 20;

/// Each pair that passes a score test, the clearest first, with the product of its lines in these rows.
///
/// The test's variance comes from the errors themselves, so a few far rows cannot pass it.
pub(super) fn clear_pairs(columns: &[&Covariate], rows: &[usize], errors: &[f64]) -> Vec<([usize; 2], Vec<f64>)> {
    let numbers: Vec<usize> = (0..columns.len()).filter(|&j| !columns[j].is_categorical()).collect();
    let lines: Vec<Vec<f64>> = numbers.iter().map(|&j| picked(&columns[j].functions[0], rows)).collect();
    let mut tests = Vec::new();
    for a in 1..lines.len() {
        let weighted = product(&lines[a], errors);
        for (b, line) in lines[..a].iter().enumerate() {
            tests.push((z_score(&weighted, line), a, b));
        }
    }
    let least = critical_value(LEVEL, tests.len() as f64).sqrt();
    tests.retain(|test| test.0 > least);
    tests.sort_by(|a, b| b.0.total_cmp(&a.0));
    tests.truncate(MOST_PAIRS);
    tests.into_iter().map(|(_, a, b)| ([numbers[a], numbers[b]], product(&lines[a], &lines[b]))).collect()
}

fn product(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a * b).collect()
}

/// How many standard errors the sum of the products lies from 0.
fn z_score(a: &[f64], b: &[f64]) -> f64 {
    vectorised(
        #[inline(always)]
        || dot(a, b).abs() / sum_by(a, b, |a, b| (a * b).powi(2)).max(f64::MIN_POSITIVE).sqrt(),
    )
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
        let pairs = |errors: &[f64]| Vec::from_iter(clear_pairs(&columns, &rows, errors).into_iter().map(|own| own.0));

        let mut errors = draw();
        assert!(pairs(&errors).is_empty());
        let with_a_far_row = [&[1e6], &errors[1..]].concat();
        assert!(pairs(&with_a_far_row).is_empty());
        crate::numeric::simd::add_scaled(&mut errors, 1.0, &product(&columns[1].values, &columns[3].values));
        assert_eq!(pairs(&errors), [[3, 1]]);
    }
}
