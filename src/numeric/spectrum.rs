//! How much of a series lies at each frequency.

use std::f64::consts::TAU;

use nalgebra::Complex;

/// The squared size of the Fourier transform at this many cycles for each step.
pub fn power_at(values: &[f64], frequency: f64) -> f64 {
    let (turn, mut phase, mut sum) = (unit(frequency), Complex::new(1.0, 0.0), Complex::new(0.0, 0.0));
    for &value in values {
        (sum, phase) = (sum + phase * value, phase * turn);
    }
    sum.norm_sqr()
}

/// [`power_at`] at each `k / size` below a half, by the method of Cooley and Tukey. `size` is a power of two, and no
/// less than the number of values.
pub fn periodogram(values: &[f64], size: usize) -> Vec<f64> {
    let mut terms = vec![Complex::new(0.0, 0.0); size];
    for (step, &value) in values.iter().enumerate() {
        terms[step.reverse_bits() >> (usize::BITS - size.ilog2())].re = value;
    }
    for half in (0..size.ilog2()).map(|level| 1 << level) {
        let turn = unit(0.5 / half as f64);
        for (even, odd) in terms.chunks_mut(2 * half).map(|block| block.split_at_mut(half)) {
            let mut phase = Complex::new(1.0, 0.0);
            for (even, odd) in even.iter_mut().zip(odd) {
                (*even, *odd, phase) = (*even + phase * *odd, *even - phase * *odd, phase * turn);
            }
        }
    }
    terms[..=size / 2].iter().map(Complex::norm_sqr).collect()
}

fn unit(cycles: f64) -> Complex<f64> {
    Complex::new((TAU * cycles).cos(), (TAU * cycles).sin())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_periodogram_matches_the_plain_sum() {
        let values: Vec<f64> = (0..50).map(|step| f64::from(step * step).sin()).collect();
        for (k, power) in periodogram(&values, 128).into_iter().enumerate() {
            assert!((power - power_at(&values, k as f64 / 128.0)).abs() < 1e-9);
        }
    }
}
