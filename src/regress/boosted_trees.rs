//! Boosted trees.

use nalgebra::DMatrix;

use super::standard::{StandardFit, Training};
use super::{Fitted, Regressor};
use crate::error::Result;
use crate::numeric::link::Link;
use crate::numeric::trees::{Binned, Booster, Cuts, Problem, Tree, boost};

/// Each is fitted without a third of the rows, which say when to stop.
const FORESTS: usize = 3;

/// Gradient boosting of trees of depth four (Friedman, 2002). It suits steps, and interactions among many
/// predictors. It has no settings: held-out rows choose the number of trees.
///
/// ```
/// use npvar::nalgebra::{DMatrix, dmatrix};
/// use npvar::{Regressor, regress::BoostedTrees};
///
/// let x = DMatrix::from_fn(300, 1, |i, _| i as f64);
/// let fitted = BoostedTrees.fit(&x, &x.map(|x| f64::from(x > 100.0)))?;
/// assert!((fitted.predict(&dmatrix![110.0])?[0] - 1.0).abs() < 0.05);
/// # Ok::<(), npvar::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct BoostedTrees;

impl Regressor for BoostedTrees {
    fn fit(&self, predictors: &DMatrix<f64>, targets: &DMatrix<f64>) -> Result<Box<dyn Fitted>> {
        Ok(Training::new(predictors, targets)?.fit(|training| {
            let cuts: Vec<Cuts> =
                training.predictors.iter().map(|values| Cuts::new(values, false, predictors.ncols())).collect();
            let binned = binned(&cuts, &training.predictors);
            let columns: Vec<&Binned> = binned.iter().collect();
            Forests { trees: training.targets.iter().map(|target| trees_for(&columns, target)).collect(), cuts }
        }))
    }
}

fn binned(cuts: &[Cuts], predictors: &[Vec<f64>]) -> Vec<Binned> {
    cuts.iter().zip(predictors).map(|(cuts, values)| cuts.apply(values)).collect()
}

fn trees_for(columns: &[&Binned], target: &[f64]) -> Vec<Tree> {
    let problem = Problem { columns, target, weights: &vec![1.0; target.len()], link: Link::Identity };
    let booster = |fold: usize| {
        let parted = (0..target.len()).partition(|row| row % FORESTS != fold);
        Booster::new(&problem, parted, fold as u64, |rows| vec![0.0; rows.len()])
    };
    let Ok((forests, _)) =
        boost::<std::convert::Infallible>((0..FORESTS).map(booster).collect(), f64::INFINITY, || Ok(()));
    forests.concat()
}

struct Forests {
    cuts: Vec<Cuts>,
    /// For each target, those of all its forests.
    trees: Vec<Vec<Tree>>,
}

impl StandardFit for Forests {
    fn predict(&self, predictors: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let columns = binned(&self.cuts, predictors);
        let mut predictions = Vec::new();
        for trees in &self.trees {
            let mut sums = vec![0.0; predictors[0].len()];
            trees.iter().for_each(|tree| tree.add_to(&mut sums, &columns));
            predictions.push(sums.into_iter().map(|sum| sum / FORESTS as f64).collect());
        }
        predictions
    }
}
