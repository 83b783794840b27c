//! A few independent problems, worked on in step, one in each SIMD lane.

use std::ops::{Add, Mul, Sub};

use super::simd::{exp2, mul_add, vectorise_lanes_only};

/// Two of the widest registers.
pub const LANES: usize = 16;

/// One number for each problem. `FUSED` is as for [`mul_add`].
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
pub struct Lanes<const FUSED: bool>(pub [f64; LANES]);

impl<const FUSED: bool> Lanes<FUSED> {
    pub const ZERO: Self = Self::all(0.0);

    #[inline(always)]
    pub const fn all(value: f64) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn zip(mut self, other: Self, f: impl Fn(f64, f64) -> f64) -> Self {
        vectorise_lanes_only();
        for lane in 0..LANES {
            self.0[lane] = f(self.0[lane], other.0[lane]);
        }
        self
    }

    /// `self += a * b`.
    #[inline(always)]
    pub fn add_product(&mut self, a: Self, b: Self) {
        vectorise_lanes_only();
        for lane in 0..LANES {
            self.0[lane] = mul_add::<FUSED>(a.0[lane], b.0[lane], self.0[lane]);
        }
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        self.zip(other, |a, b| if b < a { b } else { a })
    }

    #[inline(always)]
    pub fn exp2(mut self) -> Self {
        for lane in 0..LANES {
            self.0[lane] = exp2::<FUSED>(self.0[lane]);
        }
        self
    }
}

macro_rules! operator {
    ($trait:ident, $method:ident) => {
        impl<const FUSED: bool> $trait for Lanes<FUSED> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, f64::$method)
            }
        }
    };
}

operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);

/// Where row `row` starts in a lower triangle that is stored by rows.
#[inline(always)]
pub const fn row_start(row: usize) -> usize {
    row * (row + 1) / 2
}

/// Writes the first row of the inverse of a positive semidefinite matrix, whose lower triangle is
/// used up. A pivot that rounding takes below `least_pivot` is raised to it.
#[inline(always)]
pub fn first_row_of_inverse<const F: bool>(out: &mut [Lanes<F>], lower: &mut [Lanes<F>], least_pivot: f64) {
    // A Cholesky factor, with reciprocals on its diagonal.
    for a in 0..out.len() {
        for b in 0..=a {
            let mut known = Lanes::ZERO;
            for k in 0..b {
                known.add_product(lower[row_start(a) + k], lower[row_start(b) + k]);
            }
            let rest = lower[row_start(a) + b] - known;
            lower[row_start(a) + b] = match b < a {
                true => rest * lower[row_start(b) + b],
                false => rest.zip(Lanes::all(least_pivot), |pivot, least| 1.0 / pivot.max(least).sqrt()),
            };
        }
        let mut known = Lanes::ZERO;
        for k in 0..a {
            known.add_product(lower[row_start(a) + k], out[k]);
        }
        out[a] = (Lanes::all(f64::from(a == 0)) - known) * lower[row_start(a) + a];
    }
    for a in (0..out.len()).rev() {
        out[a] = out[a] * lower[row_start(a) + a];
        for k in 0..a {
            out[k] = out[k] - out[a] * lower[row_start(a) + k];
        }
    }
}
