//! Arithmetic that knows nothing of graphs: SIMD kernels, Cholesky factors and spline bases.

pub mod basis;
pub mod dense;
pub mod gaussian;
pub mod kd_tree;
pub mod memo;
pub mod moments;
pub mod parallel;
pub mod polynomials;
pub mod simd;
pub mod stats;

#[macro_export]
#[doc(hidden)]
macro_rules! knob {
    ($n:literal, $d:expr) => {{
        static K: std::sync::OnceLock<f64> = std::sync::OnceLock::new();
        *K.get_or_init(|| std::env::var($n).ok().and_then(|v| v.parse().ok()).unwrap_or($d))
    }};
}
