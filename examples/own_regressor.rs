//! NPVAR with a regressor of your own: `cargo run --release --example own_regressor`.

use npvar::nalgebra::DMatrix;
use npvar::simulate::Simulation;
use npvar::{Error, Fitted, Npvar, Regressor, Result, metrics};

/// Least squares on a cubic in each predictor.
struct Cubic;

struct Coefficients(DMatrix<f64>);

fn powers(x: &DMatrix<f64>) -> DMatrix<f64> {
    DMatrix::from_fn(x.nrows(), 3 * x.ncols(), |i, j| x[(i, j / 3)].powi(1 + j as i32 % 3)).insert_column(0, 1.0)
}

impl Regressor for Cubic {
    fn fit(&self, predictors: &DMatrix<f64>, targets: &DMatrix<f64>) -> Result<Box<dyn Fitted>> {
        // One factorisation serves all the targets.
        let solved = powers(predictors).svd(true, true).solve(targets, 1e-9);
        Ok(Box::new(Coefficients(solved.map_err(Error::regressor)?)))
    }
}

impl Fitted for Coefficients {
    fn predict(&self, predictors: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        Ok(powers(predictors) * &self.0)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    npvar::regress::check(&Cubic)?;

    let sample = Simulation::erdos_renyi(10, 12).sample(1000)?;
    let found = Npvar::tuned(Cubic).fit_graph(&sample.data)?;
    println!("{found}\nedges that differ from the truth: {}", metrics::shd(found.dag(), &sample.dag)?);
    Ok(())
}
