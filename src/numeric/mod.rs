//! Arithmetic that knows nothing of graphs: SIMD kernels, Cholesky factors and spline bases.

pub mod basis;
pub mod cells;
pub mod cholesky;
pub mod dense;
pub mod gaussian;
pub mod hash;
pub mod kd_tree;
pub mod lanes;
#[cfg(feature = "discover")]
pub mod latent;
pub mod link;
pub mod memo;
pub mod minimise;
pub mod moments;
pub mod parallel;
pub mod polynomials;
pub mod ridge;
pub mod simd;
pub mod single;
pub mod special;
pub mod spectrum;
pub mod stats;
pub mod trees;
