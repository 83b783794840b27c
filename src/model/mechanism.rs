//! Each variable's fitted function of its parents.

use nalgebra::DMatrix;

use super::split::check_predictions;
use crate::data::{AsDataset, Dataset, Names};
use crate::error::{Error, Result, check_size};
use crate::graph::Dag;
use crate::numeric::parallel;
use crate::numeric::stats::{self, Scale, mean, mean_square, spread_rows};
use crate::regress::{Fitted, Regressor};

/// The points on a curve.
const CURVE_POINTS: usize = 48;
/// The rows over which the other parents are averaged for a curve.
const BACKGROUND_ROWS: usize = 100;

/// A [`FittedMechanism`] for each variable of a graph.
///
/// ```
/// use npvar::{Mechanisms, Spline, simulate::Simulation};
///
/// let sample = Simulation::chain(2).sample(1000)?;        // x1 = sin(x0) + noise
/// let mechanisms = Mechanisms::fit(&sample.data, &sample.dag, &Spline::default())?;
/// let x1 = mechanisms.get("x1")?;
/// assert!(x1.r_squared() > 0.3);
/// let at_one = x1.predict(&npvar::nalgebra::dmatrix![1.0])?[0];
/// assert!((at_one - 1f64.sin()).abs() < 0.15);
/// # Ok::<(), npvar::Error>(())
/// ```
#[derive(Debug)]
pub struct Mechanisms {
    names: Names,
    mechanisms: Vec<FittedMechanism>,
}

impl Mechanisms {
    /// Regresses each variable of `dag` on its parents. The table may have further columns.
    ///
    /// # Errors
    ///
    /// If the table lacks one of the variables, or the regressor fails.
    pub fn fit(data: &impl AsDataset, dag: &Dag, regressor: &dyn Regressor) -> Result<Self> {
        let data = data.as_dataset()?;
        let rows: Vec<usize> = (0..data.nrows()).collect();
        let fit = |child: &String| FittedMechanism::new(&data, &rows, child, &dag.parents(child)?, regressor);
        let mechanisms = parallel::try_map(dag.names(), fit)?;
        Ok(Self { names: dag.names.clone(), mechanisms })
    }

    /// One variable's mechanism. Fails if the name is unknown.
    pub fn get(&self, name: &str) -> Result<&FittedMechanism> {
        Ok(&self.mechanisms[self.names.require(name)?])
    }

    /// All of them, in the order of [`Dag::names`].
    pub fn iter(&self) -> impl Iterator<Item = &FittedMechanism> {
        self.mechanisms.iter()
    }
}

/// The mean of one variable given its parents, in the data's units.
pub struct FittedMechanism {
    name: String,
    scale: Scale,
    parents: Vec<String>,
    parent_scales: Vec<Scale>,
    parent_ranges: Vec<(f64, f64)>,
    /// Absent if there are no parents.
    fitted: Option<Box<dyn Fitted>>,
    /// A sample of the parents' rows.
    background: DMatrix<f64>,
    residuals: Vec<f64>,
    r_squared: f64,
}

impl FittedMechanism {
    pub(crate) fn new(
        data: &Dataset,
        rows: &[usize],
        child: &str,
        parents: &[&str],
        regressor: &dyn Regressor,
    ) -> Result<Self> {
        let values = |name: &str| {
            let column = data.column_at(data.names.require(name)?);
            Ok(rows.iter().map(|&row| column[row]).collect::<Vec<f64>>())
        };
        let (y, columns) = (values(child)?, parents.iter().map(|name| values(name)).collect::<Result<Vec<_>>>()?);
        let x = DMatrix::from_vec(rows.len(), parents.len(), columns.concat());
        let mut mechanism = Self {
            name: child.to_owned(),
            scale: Scale::of(&y),
            parents: parents.iter().map(|&name| name.to_owned()).collect(),
            parent_scales: columns.iter().map(|column| Scale::of(column)).collect(),
            parent_ranges: columns.iter().map(|column| stats::range(column)).collect(),
            fitted: None,
            background: x.select_rows(&spread_rows(rows.len(), BACKGROUND_ROWS)),
            residuals: Vec::new(),
            r_squared: 0.0,
        };
        let mut residuals = mechanism.scale.standardise_all(&y);
        if !parents.is_empty() {
            let y = DMatrix::from_column_slice(rows.len(), 1, &residuals);
            mechanism.fitted = Some(regressor.fit(&mechanism.standardise(&x), &y)?);
            residuals
                .iter_mut()
                .zip(mechanism.predict_standard(&x)?)
                .for_each(|(value, predicted)| *value -= predicted);
            mechanism.r_squared = 1.0 - mean_square(&residuals);
        }
        let uncentred = Scale { mean: 0.0, ..mechanism.scale };
        mechanism.residuals = residuals.into_iter().map(|residual| uncentred.restore(residual)).collect();
        Ok(mechanism)
    }

    fn standardise(&self, x: &DMatrix<f64>) -> DMatrix<f64> {
        x.map_with_location(|_, j, value| self.parent_scales[j].standardise(value))
    }

    fn predict_standard(&self, x: &DMatrix<f64>) -> Result<Vec<f64>> {
        let Some(fitted) = &self.fitted else { return Ok(vec![0.0; x.nrows()]) };
        Ok(check_predictions(fitted.predict(&self.standardise(x))?, x.nrows(), &[&self.name])?.data.into())
    }

    /// The variable's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its parents, in the order that [`FittedMechanism::predict`] takes them.
    pub fn parents(&self) -> &[String] {
        &self.parents
    }

    /// The variable less its prediction, in each row that it was fitted on.
    pub fn residuals(&self) -> &[f64] {
        &self.residuals
    }

    /// The share of the variable's variance that the parents explain, in those rows.
    pub fn r_squared(&self) -> f64 {
        self.r_squared
    }

    /// The variable's mean at new rows, given with a column for each of [`Self::parents`].
    ///
    /// # Errors
    ///
    /// If the columns are too few or too many, a value is not finite, or the regressor fails.
    pub fn predict(&self, parents: &DMatrix<f64>) -> Result<Vec<f64>> {
        check_size("columns, one for each parent", self.parents.len(), parents.ncols())?;
        if let Some(cell) = parents.iter().position(|value| !value.is_finite()) {
            let column = self.parents[cell / parents.nrows()].clone();
            return Err(Error::NotFinite { row: cell % parents.nrows(), column, value: parents[cell] });
        }
        Ok(self.predict_standard(parents)?.into_iter().map(|value| self.scale.restore(value)).collect())
    }

    /// The variable's mean in each row of a table, whose columns are found by name.
    pub fn predict_table(&self, data: &Dataset) -> Result<Vec<f64>> {
        let columns: Vec<usize> = self.parents.iter().map(|name| data.names.require(name)).collect::<Result<_>>()?;
        self.predict(&data.values().select_columns(&columns))
    }

    /// The variable's mean when one parent is set to each of `values`, averaged over the other
    /// parents as they were observed (the partial dependence).
    ///
    /// A parent that acts only together with another can have a flat effect.
    ///
    /// # Errors
    ///
    /// If `parent` is not a parent, a value is not finite, or the regressor fails.
    pub fn effect(&self, parent: &str, values: &[f64]) -> Result<Vec<f64>> {
        let set = self.place_of(parent)?;
        let rows = if self.parents.len() == 1 { 1 } else { self.background.nrows() };
        let cell = |row: usize, j: usize| if j == set { values[row / rows] } else { self.background[(row % rows, j)] };
        let predictions = self.predict(&DMatrix::from_fn(rows * values.len(), self.parents.len(), cell))?;
        let average = |chunk: &[f64]| self.scale.restore(mean(&self.scale.standardise_all(chunk)));
        Ok(predictions.chunks(rows).map(average).collect())
    }

    /// [`FittedMechanism::effect`] at even steps over the parent's range, as (parent, mean).
    pub fn curve(&self, parent: &str) -> Result<Vec<(f64, f64)>> {
        let (low, high) = self.parent_ranges[self.place_of(parent)?];
        let shares = (0..CURVE_POINTS).map(|i| i as f64 / (CURVE_POINTS - 1) as f64);
        let values: Vec<f64> = shares.map(|share| (low * (1.0 - share) + high * share).clamp(low, high)).collect();
        Ok(values.iter().copied().zip(self.effect(parent, &values)?).collect())
    }

    fn place_of(&self, parent: &str) -> Result<usize> {
        let missing = || Error::MissingName { name: parent.to_owned(), from: "the parents" };
        self.parents.iter().position(|name| name == parent).ok_or_else(missing)
    }
}

impl std::fmt::Debug for FittedMechanism {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut debug = f.debug_struct("FittedMechanism");
        debug.field("name", &self.name).field("parents", &self.parents).field("r_squared", &self.r_squared);
        debug.finish_non_exhaustive()
    }
}
