//! Loops that the compiler vectorises, for the widest instructions that the processor has.
//!
//! Sums run in a fixed number of lanes, so they do not depend on the instruction set.

use std::ops::{Add, AddAssign, Mul};

/// Runs `body` compiled for the best instruction set, chosen at run time.
///
/// Only code that is inlined into `body` gains, hence `#[inline(always)]` on the closure and on
/// everything that it calls.
#[inline(always)]
pub fn vectorised<R>(body: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(body)
}

/// Whether code inside [`vectorised`] can multiply and add in one instruction.
pub fn can_fuse() -> bool {
    !matches!(pulp::Arch::new(), pulp::Arch::Scalar)
}

/// `a * b + c`. `FUSED` rounds once, which is fast if [`can_fuse`] and very slow if not.
#[inline(always)]
pub fn mul_add<const FUSED: bool>(a: f64, b: f64, c: f64) -> f64 {
    if FUSED { a.mul_add(b, c) } else { a * b + c }
}

/// `f32` or `f64`.
pub trait Float: Copy + Default + Add<Output = Self> + AddAssign + Mul<Output = Self> {}
impl Float for f32 {}
impl Float for f64 {}

/// Enough independent partial sums to keep the widest adders busy.
const LANES: usize = 32;

#[inline(always)]
fn add_four<T: Float>(mut a: [T; 4], b: [T; 4]) -> [T; 4] {
    for lane in 0..4 {
        a[lane] += b[lane];
    }
    a
}

/// The sum of `term(a[i], b[i])`.
#[inline(always)]
pub fn sum_by<T: Float>(a: &[T], b: &[T], term: impl Fn(T, T) -> T) -> T {
    let (a_chunks, a_rest) = a.as_chunks::<LANES>();
    let (b_chunks, b_rest) = b[..a.len()].as_chunks::<LANES>();
    let mut four = [T::default(); 4];
    if !a_chunks.is_empty() {
        let mut lanes = [T::default(); LANES];
        for (a, b) in a_chunks.iter().zip(b_chunks) {
            for lane in 0..LANES {
                lanes[lane] += term(a[lane], b[lane]);
            }
        }
        four = into_four(lanes);
    }
    with_rest(four, a_rest, b_rest, term)
}

#[inline(always)]
fn into_four<T: Float>(lanes: [T; LANES]) -> [T; 4] {
    // Hiding the lanes keeps the compiler from narrowing the loop before this to suit the reduction.
    let lanes = std::hint::black_box(lanes);
    let (fours, add) = (lanes.as_chunks::<4>().0, add_four);
    add(add(add(fours[0], fours[1]), add(fours[2], fours[3])), add(add(fours[4], fours[5]), add(fours[6], fours[7])))
}

/// The total of four partial sums, and of the terms that were too few to fill all lanes.
#[inline(always)]
fn with_rest<T: Float>(mut four: [T; 4], a_rest: &[T], b_rest: &[T], term: impl Fn(T, T) -> T) -> T {
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a_rest.as_chunks::<4>(), b_rest.as_chunks::<4>());
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..4 {
            four[lane] += term(a[lane], b[lane]);
        }
    }
    let [first, second, third, fourth] = std::hint::black_box(four);
    let mut sum = (first + second) + (third + fourth);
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

/// The sum of the products `a[i] * b[i]`, and that of their squares, in one pass.
#[inline(always)]
pub fn products_and_squares(a: &[f32], b: &[f32]) -> (f32, f32) {
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<LANES>(), b[..a.len()].as_chunks::<LANES>());
    let (mut sums, mut squares) = ([0.0; LANES], [0.0; LANES]);
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..LANES {
            let product = a[lane] * b[lane];
            sums[lane] += product;
            squares[lane] += product * product;
        }
    }
    let (sums, squares) = (into_four(sums), into_four(squares));
    (with_rest(sums, a_rest, b_rest, |a, b| a * b), with_rest(squares, a_rest, b_rest, |a, b| (a * b) * (a * b)))
}

/// `y += scale * x`.
#[inline(always)]
pub fn add_scaled<T: Float>(y: &mut [T], scale: T, x: &[T]) {
    for (y, &x) in y.iter_mut().zip(x) {
        *y += scale * x;
    }
}

/// `y + scale * x` for a few numbers, which stay in registers when a loop repeats this.
#[inline(always)]
pub fn plus_scaled<T: Float, const N: usize>(mut y: [T; N], scale: T, x: &[T; N]) -> [T; N] {
    vectorise_lanes_only();
    for lane in 0..N {
        y[lane] += scale * x[lane];
    }
    y
}

/// Keeps the compiler from vectorising a loop around this call. It would gather one lane from each
/// of several steps, which is many times slower than taking all lanes of one step.
#[inline(always)]
pub fn vectorise_lanes_only() {
    std::hint::black_box(());
}

/// `out = a * b`, element by element.
#[inline(always)]
pub fn multiply<T: Float>(out: &mut [T], a: &[T], b: &[T]) {
    for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
        *out = a * b;
    }
}

/// Below this power [`exp2`] returns zero. Such a weight is lost beside 1 anyway, and products of
/// smaller ones would be subnormal, which is slow.
const LEAST_POWER: f64 = -150.0;

/// `2^x` for `x < 1000`, with a relative error under 1e-11, and 0 below [`LEAST_POWER`].
#[inline(always)]
pub fn exp2<const FUSED: bool>(x: f64) -> f64 {
    // Adding this rounds to an integer, which then sits in the low bits.
    const ROUND: f64 = 1.5 * (1u64 << 52) as f64;
    // From interpolating (2^r - 1) / r at the Chebyshev points of [-1/2, 1/2]; highest power first.
    const COEFFICIENTS: [f64; 9] = [
        1.3250801202957518e-06,
        1.5303700209301496e-05,
        0.00015403475202901973,
        0.0013333478475647809,
        0.009618129135219533,
        0.05550410906323894,
        0.24022650695888528,
        0.6931471805568328,
        1.0,
    ];
    let (c, shifted) = (COEFFICIENTS, x + ROUND);
    let r = x - (shifted - ROUND);
    // Short chains of steps run side by side, where one long chain would wait on itself.
    let (r2, step) = (r * r, mul_add::<FUSED>);
    let high = step(step(c[0], r2, step(c[1], r, c[2])), r2, step(c[3], r, c[4]));
    let power = step(step(high, r2, step(c[5], r, c[6])), r2, step(c[7], r, c[8]));
    if x >= LEAST_POWER { f64::from_bits(power.to_bits().wrapping_add(shifted.to_bits() << 52)) } else { 0.0 }
}

/// The factor that takes a squared distance to the binary logarithm of a Gaussian of this width.
pub fn gaussian_rate(width: f64) -> f64 {
    -0.5 * std::f64::consts::LOG2_E / (width * width)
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
    fn exp2_matches_the_standard_library() {
        for exp2 in [exp2::<false>, exp2::<true>] {
            for x in (-150_000..=64_000).map(|step| f64::from(step) / 1000.0) {
                assert!((exp2(x) / x.exp2() - 1.0).abs() < 1e-11, "at {x}");
            }
            assert_eq!([-151.0, -1e300, f64::NEG_INFINITY].map(exp2), [0.0; 3]);
        }
    }

    #[test]
    fn reductions_match_plain_loops_at_every_length() {
        for len in 0..100 {
            let a: Vec<f64> = (0..len).map(|i| f64::from(i * 7 % 13) - 6.0).collect();
            let b: Vec<f64> = (0..len).map(|i| f64::from(i * 5 % 11)).collect();
            let plain: f64 = a.iter().zip(&b).map(|(a, b)| a * b).sum();
            assert_eq!(vectorised(|| dot(&a, &b)), plain);

            let [a, b]: [Vec<f32>; 2] = [a, b].map(|values| values.iter().map(|&value| value as f32).collect());
            let squares: f32 = a.iter().zip(&b).map(|(a, b)| (a * b).powi(2)).sum();
            assert_eq!(products_and_squares(&a, &b), (plain as f32, squares));
        }
    }
}
