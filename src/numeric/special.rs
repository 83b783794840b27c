//! The normal law, and logarithms and exponentials that the compiler can vectorise.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

/// The probability that a standard normal value exceeds `z`.
pub fn normal_tail(z: f64) -> f64 {
    0.5 * libm::erfc(z * FRAC_1_SQRT_2)
}

/// The value below which a share `p` of a standard normal law lies, for `p` strictly between 0 and 1.
pub fn normal_quantile(p: f64) -> f64 {
    -SQRT_2 * statrs::function::erf::erfc_inv(2.0 * p)
}

/// How many standard errors a 95% interval reaches to each side, when they have this many degrees of freedom.
pub fn student_95(freedom: f64) -> f64 {
    let law = statrs::distribution::StudentsT::new(0.0, 1.0, freedom.clamp(1.0, 1e4));
    law.map_or_else(|_| normal_quantile(0.975), |law| statrs::distribution::ContinuousCDF::inverse_cdf(&law, 0.975))
}

/// The probability that a chi-squared value with this many degrees of freedom exceeds `x`.
pub fn chi_squared_tail(x: f64, freedom: f64) -> f64 {
    statrs::function::gamma::checked_gamma_ur(freedom / 2.0, x.min(f64::MAX) / 2.0).unwrap_or(1.0)
}

/// The squared z-score that chance passes with probability `error_rate` in any of this many tests.
pub fn critical_value(error_rate: f64, tests: f64) -> f64 {
    normal_quantile(0.5 * error_rate / tests.max(1.0)).powi(2)
}

/// eˣ to six digits. Below e⁻³⁰ it stays there, so that no product of results is subnormal.
#[inline(always)]
pub fn quick_exp(x: f32) -> f32 {
    // Adding this rounds to an integer, which then sits in the low bits.
    let round = 1.5 * (1u32 << 23) as f32;
    let power = x.clamp(-30.0, 30.0) * std::f32::consts::LOG2_E;
    let shifted = power + round;
    let r = (power - (shifted - round)) * std::f32::consts::LN_2;
    let (r2, high) = (r * r, 1.0 / 24.0 + r * (1.0 / 120.0) + r * r * (1.0 / 720.0));
    let series = (1.0 + r) + r2 * ((0.5 + r * (1.0 / 6.0)) + r2 * high);
    f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23))
}

/// The natural logarithm of a positive number that is not subnormal, to six digits.
#[inline(always)]
pub fn quick_ln(x: f32) -> f32 {
    // x = m·2ᵉ with m between √½ and √2, and ln m = 2 artanh((m − 1)/(m + 1)).
    let exponent = (x.to_bits().wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits()) as i32) >> 23;
    let m = f32::from_bits(x.to_bits().wrapping_sub((exponent << 23) as u32));
    let s = (m - 1.0) / (m + 1.0);
    let s2 = s * s;
    exponent as f32 * std::f32::consts::LN_2 + s * (2.0 + s2 * (2.0 / 3.0 + s2 * (2.0 / 5.0 + s2 * (2.0 / 7.0))))
}

/// The normal density at `z`, and the probability of exceeding `z` to within 10⁻⁶. It is formula
/// 26.2.17 of Abramowitz and Stegun.
#[inline(always)]
pub fn quick_normal(z: f32) -> (f32, f32) {
    let density = quick_exp(-0.5 * z * z) * 0.398_942_3;
    let t = 1.0 / (1.0 + 0.231_641_9 * z.abs());
    let tail =
        density * t * (0.319_381_53 + t * (-0.356_563_78 + t * (1.781_477_9 + t * (-1.821_256 + t * 1.330_274_4))));
    (density, if z < 0.0 { 1.0 - tail } else { tail })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_functions_match_the_exact_ones() {
        for x in (-2900..2900).map(|step| step as f32 / 100.0) {
            assert!((quick_exp(x) / x.exp() - 1.0).abs() < 4e-6, "at {x}");
            assert!((quick_ln(x.exp()) - x).abs() < 4e-6, "at {x}");
            assert!((f64::from(quick_normal(x).1) - normal_tail(x.into())).abs() < 1e-6, "at {x}");
        }
    }

    #[test]
    fn the_quantile_inverts_the_tail() {
        for p in [1e-15, 1e-6, 0.025, 0.3, 0.5, 0.9, 0.999] {
            approx::assert_relative_eq!(normal_tail(-normal_quantile(p)), p, max_relative = 1e-7);
        }
        approx::assert_abs_diff_eq!(critical_value(0.05, 1.0), 3.841_459, epsilon = 1e-5);
    }
}
