//! A law around the predictions of any [`Regressor`]: normal noise for a number, and shares for categories.

use std::sync::Arc;

use nalgebra::DMatrix;

use super::Law;
use crate::data::{Frame, Kind};
use crate::error::Result;
use crate::features::{Input, LEAST_VARIANCE};
use crate::model::law::{Distribution, Given, Numbers, Support};
use crate::numeric::stats::{Scale, mean_square, sorted, stretched};
use crate::regress::{Fitted, Regressor, check_predictions};
use crate::score::noise::NoiseShape;

/// A variable as the columns that a regressor sees, in standard units: itself, or 0/1 for each of some values.
pub(crate) struct OneHot {
    values: Option<Vec<f64>>,
    scales: Vec<Scale>,
}

impl OneHot {
    pub fn new(values: &[f64], has_classes: bool) -> Self {
        let mut coding = Self { values: has_classes.then(|| sorted(values.to_vec())), scales: Vec::new() };
        coding.values.iter_mut().for_each(Vec::dedup);
        coding.scales = coding.columns(values).iter().map(|column| Scale::of(column)).collect();
        coding
    }

    fn columns(&self, values: &[f64]) -> Vec<Vec<f64>> {
        let indicator = |&own: &f64| values.iter().map(|&value| f64::from(value == own)).collect();
        self.values.as_ref().map_or_else(|| vec![values.to_vec()], |all| all.iter().map(indicator).collect())
    }

    /// The columns of some variables, side by side.
    pub fn matrix(codings: &[Self], variables: &[impl AsRef<[f64]>], rows: usize) -> DMatrix<f64> {
        let mut all = Vec::new();
        for (coding, values) in codings.iter().zip(variables) {
            for (column, scale) in coding.columns(&stretched(values.as_ref(), rows)).iter().zip(&coding.scales) {
                all.extend(scale.standardise_all(column));
            }
        }
        DMatrix::from_vec(rows, codings.iter().map(|coding| coding.scales.len()).sum(), all)
    }
}

struct RegressorFit {
    name: String,
    child: OneHot,
    parents: Vec<OneHot>,
    /// Absent if there are no parents.
    fitted: Option<Box<dyn Fitted>>,
    /// For a number the noise's standard deviation, and for categories the least share.
    floor: f64,
}

impl RegressorFit {
    fn standard(&self, parents: &[impl AsRef<[f64]>], rows: usize) -> Result<DMatrix<f64>> {
        let targets = vec![&self.name[..]; self.child.scales.len()];
        let Some(fitted) = &self.fitted else { return Ok(DMatrix::zeros(rows, targets.len())) };
        check_predictions(fitted.predict(&OneHot::matrix(&self.parents, parents, rows))?, rows, &targets)
    }

    fn at(&self, parents: &[impl AsRef<[f64]>], rows: usize) -> Result<DMatrix<f64>> {
        let standard = self.standard(parents, rows)?.transpose();
        if self.child.values.is_none() {
            return Ok(standard.insert_row(1, self.floor));
        }
        let shares =
            standard.map_with_location(|k, _, value| self.child.scales[k].restore(value).clamp(self.floor, 1.0));
        let totals = shares.row_sum();
        Ok(shares.map_with_location(|_, row, share| share / totals[row]))
    }
}

pub(in crate::model) struct Regressed {
    predictions: RegressorFit,
    distribution: Box<dyn Distribution + Send + Sync>,
}

impl Regressed {
    fn law(predictions: RegressorFit, distribution: impl Distribution + Send + Sync + 'static) -> Law {
        Law::Regressed(Arc::new(Self { predictions, distribution: Box::new(distribution) }))
    }

    pub fn given(&self, parents: &[impl AsRef<[f64]>], rows: usize) -> Result<Given<'_>> {
        Ok(Given::new(self.predictions.at(parents, rows)?, &*self.distribution))
    }
}

/// The frame must have no missing values in these variables.
pub(in crate::model) fn fit(frame: &Frame, child: usize, parents: &[usize], regressor: &dyn Regressor) -> Result<Law> {
    let (rows, values) = (frame.height(), frame.raw(child));
    let causes: Vec<_> = parents.iter().map(|&parent| frame.raw(parent)).collect();
    let parents: Vec<OneHot> =
        parents.iter().zip(&causes).map(|(&v, values)| OneHot::new(values, frame.classes(v).is_some())).collect();
    let coding = OneHot::new(&values, frame.levels(child).kind != Kind::Number);
    let targets = OneHot::matrix(std::slice::from_ref(&coding), &[&values], rows);
    let fitted =
        (!parents.is_empty()).then(|| regressor.fit(&OneHot::matrix(&parents, &causes, rows), &targets)).transpose()?;
    let floor = 1.0 / (rows * rows) as f64;
    let mut predictions = RegressorFit { name: frame.name(child).to_owned(), child: coding, parents, fitted, floor };
    if predictions.child.values.is_some() {
        let counts: Vec<f64> = sorted(values.to_vec()).chunk_by(|a, b| a == b).map(|run| run.len() as f64).collect();
        return Ok(Regressed::law(predictions, Support::new(values.to_vec(), &counts)));
    }
    predictions.floor =
        mean_square((targets - predictions.standard(&causes, rows)?).as_slice()).max(LEAST_VARIANCE).sqrt();
    let scale = Input::Number(predictions.child.scales[0], None);
    Ok(Regressed::law(predictions, Numbers::new(scale, NoiseShape::STANDARD_NORMAL)))
}
