//! Each regressor with its own tuning: fit 2,000 rows, and predict 2,000 more, on one thread.

use divan::Bencher;
use npvar::nalgebra::DMatrix;
use npvar::{KernelRidge, Knn, LeastSquares, LocalPolynomial, NadarayaWatson, Regressor, Spline};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

const ROWS: usize = 2000;

fn main() -> Result<(), rayon::ThreadPoolBuildError> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    divan::main();
    Ok(())
}

#[divan::bench(
    types = [Spline, NadarayaWatson, LocalPolynomial, Knn, KernelRidge, LeastSquares],
    args = [1, 3, 10],
    max_time = 1,
)]
fn by_predictors<R: Regressor + Default>(bencher: Bencher, predictors: usize) {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut gaussian = |columns| DMatrix::<f64>::from_fn(ROWS, columns, |_, _| rng.sample(StandardNormal));
    let (x, queries) = (gaussian(predictors), gaussian(predictors));
    let y = gaussian(1).map_with_location(|row, _, noise| x.row(row).map(f64::sin).sum() + noise);
    bencher.bench(|| R::default().fit(&x, &y).and_then(|fitted| fitted.predict(&queries)).unwrap());
}
