//! Loops that the compiler vectorises, for the widest instructions that the processor has.
//!
//! Sums run in a fixed number of lanes, so they do not depend on the instruction set.

use std::iter::Sum;
use std::ops::{AddAssign, Mul};

/// Runs `body` compiled for the best instruction set, chosen at run time.
///
/// Only code that is inlined into `body` gains, hence `#[inline(always)]` on the closure and on
/// everything that it calls.
#[inline(always)]
pub fn vectorised<R>(body: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(body)
}

/// `f32` or `f64`.
pub trait Float: Copy + Default + AddAssign + Mul<Output = Self> + Sum {}
impl Float for f32 {}
impl Float for f64 {}

/// Enough independent partial sums to keep the widest adders busy.
const LANES: usize = 32;

#[inline(always)]
fn total<T: Float, const N: usize>(mut lanes: [T; N]) -> T {
    let mut width = N / 2;
    while width > 0 {
        for lane in 0..width {
            let other = lanes[lane + width];
            lanes[lane] += other;
        }
        width /= 2;
    }
    lanes[0]
}

/// The sum of `term(a[i], b[i])`.
#[inline(always)]
pub fn sum_by<T: Float>(a: &[T], b: &[T], term: impl Fn(T, T) -> T) -> T {
    let (a_chunks, a_rest) = a.as_chunks::<LANES>();
    let (b_chunks, b_rest) = b[..a.len()].as_chunks::<LANES>();
    let mut sum = T::default();
    if !a_chunks.is_empty() {
        let mut lanes = [T::default(); LANES];
        for (a, b) in a_chunks.iter().zip(b_chunks) {
            for lane in 0..LANES {
                lanes[lane] += term(a[lane], b[lane]);
            }
        }
        // Hiding the lanes keeps the compiler from narrowing the loop to suit the reduction.
        sum = total(std::hint::black_box(lanes));
    }
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a_rest.as_chunks::<4>(), b_rest.as_chunks::<4>());
    let mut lanes = [T::default(); 4];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..4 {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    sum += total(lanes);
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        sum += term(a, b);
    }
    sum
}

/// The inner product.
#[inline(always)]
pub fn dot<T: Float>(a: &[T], b: &[T]) -> T {
    sum_by(
        a,
        b,
        #[inline(always)]
        |a, b| a * b,
    )
}

/// `y += scale * x`.
#[inline(always)]
pub fn add_scaled<T: Float>(y: &mut [T], scale: T, x: &[T]) {
    for (y, &x) in y.iter_mut().zip(x) {
        *y += scale * x;
    }
}

/// `out = a * b`, element by element.
#[inline(always)]
pub fn multiply<T: Float>(out: &mut [T], a: &[T], b: &[T]) {
    for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
        *out = a * b;
    }
}

/// The smallest value.
#[inline(always)]
pub fn minimum(values: &[f64]) -> f64 {
    let (chunks, rest) = values.as_chunks::<LANES>();
    let lesser = |a: f64, b: f64| if b < a { b } else { a };
    let mut lanes = [f64::INFINITY; LANES];
    for chunk in chunks {
        for lane in 0..LANES {
            lanes[lane] = lesser(lanes[lane], chunk[lane]);
        }
    }
    std::hint::black_box(lanes).iter().chain(rest).copied().fold(f64::INFINITY, lesser)
}

/// Below this power [`exp`] returns zero. Such a weight is lost beside 1 anyway, and products of
/// smaller ones would be subnormal, which is slow.
const LEAST_POWER: f64 = -100.0;

/// `e^x` for `x <= 0`, with a relative error under 1e-12, and 0 below [`LEAST_POWER`].
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    // Adding this rounds to an integer, which then sits in the low bits.
    const ROUND: f64 = 1.5 * (1u64 << 52) as f64;
    const INVERSE_FACTORIALS: [f64; 11] = {
        let mut terms = [1.0; 11];
        let mut k = 1;
        while k < terms.len() {
            terms[k] = terms[k - 1] / k as f64;
            k += 1;
        }
        terms
    };
    let shifted = x * std::f64::consts::LOG2_E + ROUND;
    let r = x - (shifted - ROUND) * std::f64::consts::LN_2;
    let c = INVERSE_FACTORIALS;
    let (r2, r4) = (r * r, (r * r) * (r * r));
    let low = (c[0] + c[1] * r) + (c[2] + c[3] * r) * r2;
    let middle = (c[4] + c[5] * r) + (c[6] + c[7] * r) * r2;
    let high = (c[8] + c[9] * r) + c[10] * r2;
    let power_of_two = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    let value = (low + (middle + high * r4) * r4) * power_of_two;
    if x >= LEAST_POWER { value } else { 0.0 }
}

/// The squared distance from `point` to each row of `columns`, from row `start` on.
#[inline(always)]
pub fn squared_distances(out: &mut [f64], columns: &[Vec<f64>], start: usize, point: &[f64]) {
    out.fill(0.0);
    for (column, &centre) in columns.iter().zip(point) {
        for (out, &x) in out.iter_mut().zip(&column[start..]) {
            *out += (x - centre) * (x - centre);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_matches_the_standard_library() {
        for step in 0..=100_000 {
            let x = -f64::from(step) * 1e-3;
            assert!((exp(x) / x.exp() - 1.0).abs() < 1e-12, "at {x}");
        }
        assert_eq!([exp(-101.0), exp(-1e300), exp(f64::NEG_INFINITY)], [0.0; 3]);
    }

    #[test]
    fn reductions_match_plain_loops_at_every_length() {
        for len in 0..100 {
            let a: Vec<f64> = (0..len).map(|i| f64::from(i * 7 % 13) - 6.0).collect();
            let b: Vec<f64> = (0..len).map(|i| f64::from(i * 5 % 11)).collect();
            let plain: f64 = a.iter().zip(&b).map(|(a, b)| a * b).sum();
            assert_eq!(vectorised(|| dot(&a, &b)), plain);
            assert_eq!(minimum(&a), a.iter().copied().fold(f64::INFINITY, f64::min));
        }
    }
}
