//! Each variable's fitted function of its parents.

use nalgebra::DMatrix;

use crate::data::{AsTable, DataTable, Dataset, Kind, Levels, Names};
use crate::error::{Error, Result, check_option, check_size};
use crate::graph::Dag;
use crate::numeric::dense::column;
use crate::numeric::parallel;
use crate::numeric::stats::{self, Scale, least_by, mean, mean_square, spread_rows};
use crate::regress::{Fitted, Regressor};
use crate::score::check_predictions;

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
    /// Regresses each variable of `dag` on its parents, in the rows that have them all. The table may
    /// have further columns.
    ///
    /// # Errors
    ///
    /// If the table lacks one of the variables, too few rows have a variable with its parents, or
    /// the regressor fails.
    pub fn fit(data: &impl AsTable, dag: &Dag, regressor: &dyn Regressor) -> Result<Self> {
        let data = data.as_table()?;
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

impl<'a> IntoIterator for &'a Mechanisms {
    type Item = &'a FittedMechanism;
    type IntoIter = std::slice::Iter<'a, FittedMechanism>;

    fn into_iter(self) -> Self::IntoIter {
        self.mechanisms.iter()
    }
}

/// A variable as the columns that a regressor sees: itself, or 0/1 for each of several unordered labels.
struct Coding {
    levels: Levels,
    scales: Vec<Scale>,
    range: (f64, f64),
}

impl Coding {
    fn new(levels: &Levels, values: &[f64]) -> Self {
        let mut coding = Self { levels: levels.clone(), scales: Vec::new(), range: stats::range(values) };
        let columns = if coding.has_indicators() { levels.labels.len() } else { 1 };
        coding.scales = (0..columns).map(|k| Scale::of(&coding.column(k, values))).collect();
        coding
    }

    fn has_indicators(&self) -> bool {
        self.levels.kind == Kind::Labels && self.levels.labels.len() > 2
    }

    fn column(&self, k: usize, values: &[f64]) -> Vec<f64> {
        if self.has_indicators() {
            values.iter().map(|&place| f64::from(place == k as f64)).collect()
        } else {
            values.to_vec()
        }
    }

    /// The columns in standard units, one after another.
    fn standardised(&self, values: &[f64]) -> Vec<f64> {
        self.scales.iter().enumerate().flat_map(|(k, scale)| scale.standardise_all(&self.column(k, values))).collect()
    }
}

/// The mean of one variable given its parents, in the data's units.
///
/// A label, as a parent or as the variable, goes by its place in [`DataTable::labels`], so the mean
/// of two labels is the share of the second. Of more unordered labels, the likeliest stands for the
/// mean, and [`FittedMechanism::shares`] gives them all.
pub struct FittedMechanism {
    name: String,
    coding: Coding,
    parents: Vec<String>,
    parent_codings: Vec<Coding>,
    /// Absent if there are no parents.
    fitted: Option<Box<dyn Fitted>>,
    /// A sample of the parents' rows.
    background: DMatrix<f64>,
    rows: Vec<usize>,
    residuals: Vec<f64>,
    r_squared: f64,
}

impl FittedMechanism {
    pub(crate) fn new(
        data: &DataTable,
        rows: &[usize],
        child: &str,
        parents: &[&str],
        regressor: &dyn Regressor,
    ) -> Result<Self> {
        let places: Vec<usize> =
            parents.iter().chain([&child]).map(|name| data.names.require(name)).collect::<Result<_>>()?;
        let rows: Vec<usize> =
            rows.iter().copied().filter(|&row| places.iter().all(|&j| !data.column_at(j)[row].is_nan())).collect();
        if rows.len() < 2 {
            return Err(Error::TooFewRows { found: rows.len(), needed: 2 });
        }
        let mut columns: Vec<Vec<f64>> =
            places.iter().map(|&j| rows.iter().map(|&row| data.column_at(j)[row]).collect()).collect();
        let mut codings: Vec<Coding> =
            places.iter().zip(&columns).map(|(&j, values)| Coding::new(&data.described(j).levels, values)).collect();
        let (y, coding) = (columns.remove(parents.len()), codings.remove(parents.len()));
        let x = DMatrix::from_vec(rows.len(), parents.len(), columns.concat());
        let mut left = DMatrix::from_vec(rows.len(), coding.scales.len(), coding.standardised(&y));
        let mut mechanism = Self {
            name: child.to_owned(),
            coding,
            parents: parents.iter().map(|&name| name.to_owned()).collect(),
            parent_codings: codings,
            fitted: None,
            background: x.select_rows(&spread_rows(rows.len(), BACKGROUND_ROWS)),
            rows,
            residuals: Vec::new(),
            r_squared: 0.0,
        };
        if !parents.is_empty() {
            mechanism.fitted = Some(regressor.fit(&mechanism.standardise(&x), &left)?);
            left -= mechanism.predict_standard(&x)?;
            let scales = &mechanism.coding.scales;
            let weight = |k: usize| if scales.len() == 1 { 1.0 } else { scales[k].deviation.powi(2) };
            let unexplained: f64 = (0..scales.len()).map(|k| weight(k) * mean_square(column(&left, k))).sum();
            mechanism.r_squared = 1.0 - unexplained / (0..scales.len()).map(weight).sum::<f64>().max(f64::MIN_POSITIVE);
        }
        let residual = |(row, &value): (usize, &f64)| {
            let k = if mechanism.coding.has_indicators() { value as usize } else { 0 };
            Scale { mean: 0.0, ..mechanism.coding.scales[k] }.restore(left[(row, k)])
        };
        mechanism.residuals = y.iter().enumerate().map(residual).collect();
        Ok(mechanism)
    }

    fn standardise(&self, x: &DMatrix<f64>) -> DMatrix<f64> {
        let values = self.parent_codings.iter().enumerate().flat_map(|(j, coding)| coding.standardised(column(x, j)));
        DMatrix::from_vec(
            x.nrows(),
            self.parent_codings.iter().map(|coding| coding.scales.len()).sum(),
            values.collect(),
        )
    }

    fn predict_standard(&self, x: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        let targets = vec![&self.name[..]; self.coding.scales.len()];
        let Some(fitted) = &self.fitted else { return Ok(DMatrix::zeros(x.nrows(), targets.len())) };
        check_predictions(fitted.predict(&self.standardise(x))?, x.nrows(), &targets)
    }

    /// The variable's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its parents, in the order that [`FittedMechanism::predict`] takes them.
    pub fn parents(&self) -> &[String] {
        &self.parents
    }

    /// The table's rows that it was fitted on: those with no gap in the variable or its parents.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// The variable less its prediction, in each of those rows. For several unordered labels it is 1
    /// less the share predicted for the row's own.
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
        Ok(self.summarise(&self.means(parents)?))
    }

    /// The share of each unordered label at new rows, with a column for each. Fails as
    /// [`FittedMechanism::predict`] does, or if the variable holds no such labels.
    pub fn shares(&self, parents: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        let kind = self.coding.levels.kind;
        check_option(kind == Kind::Labels, "the variable", format!("a column of {kind}"), "one of unordered labels")?;
        let mut shares = self.means(parents)?.map(|share| share.clamp(1e-9, 1.0));
        if shares.ncols() == 1 {
            shares = DMatrix::from_columns(&[shares.column(0).map(|share| 1.0 - share), shares.column(0).into()]);
        }
        let totals = shares.column_sum();
        Ok(shares.map_with_location(|row, _, share| share / totals[row]))
    }

    /// Each row's one mean, or the place of its greatest.
    fn summarise(&self, means: &DMatrix<f64>) -> Vec<f64> {
        let likeliest = |row: usize| least_by(0..means.ncols(), |&k| -means[(row, k)]).unwrap_or(0) as f64;
        if means.ncols() == 1 { means.as_slice().to_vec() } else { (0..means.nrows()).map(likeliest).collect() }
    }

    fn means(&self, parents: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        check_size("columns, one for each parent", self.parents.len(), parents.ncols())?;
        if let Some(cell) = parents.iter().position(|value| !value.is_finite()) {
            let column = self.parents[cell / parents.nrows()].clone();
            return Err(Error::NotFinite { row: cell % parents.nrows(), column, value: parents[cell] });
        }
        Ok(self.predict_standard(parents)?.map_with_location(|_, k, value| self.coding.scales[k].restore(value)))
    }

    /// The variable's mean in each row of a table, whose columns are found by name.
    pub fn predict_table(&self, data: &Dataset) -> Result<Vec<f64>> {
        let columns: Vec<usize> = self.parents.iter().map(|name| data.names.require(name)).collect::<Result<_>>()?;
        self.predict(&data.values().select_columns(&columns))
    }

    /// The same for a table with labels, which are found by their text. A row in which a parent has
    /// a gap, or a label that was not fitted, gets `None`.
    pub fn predict_rows(&self, data: &DataTable) -> Result<Vec<Option<f64>>> {
        let mut values = Vec::new();
        for (name, coding) in self.parents.iter().zip(&self.parent_codings) {
            let j = data.names.require(name)?;
            let (labels, cells) = (&data.described(j).levels.labels, data.column_at(j));
            check_option(
                labels.is_empty() == coding.levels.labels.is_empty(),
                "a parent",
                name,
                "of the kind that was fitted",
            )?;
            let places: Vec<f64> = labels
                .iter()
                .map(|label| coding.levels.place_of(label).map_or(f64::NAN, |place| place as f64))
                .collect();
            values.extend(
                cells.iter().map(|&cell| if labels.is_empty() || cell.is_nan() { cell } else { places[cell as usize] }),
            );
        }
        let values = DMatrix::from_vec(data.nrows(), self.parents.len(), values);
        let means = self.predict(&values.map(|value| if value.is_nan() { 0.0 } else { value }))?;
        Ok(means
            .into_iter()
            .zip(values.row_iter())
            .map(|(mean, row)| row.iter().all(|value| !value.is_nan()).then_some(mean))
            .collect())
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
        let means = self.means(&DMatrix::from_fn(rows * values.len(), self.parents.len(), cell))?;
        let average = |value: usize, k: usize| {
            let scale = self.coding.scales[k];
            scale.restore(mean(&scale.standardise_all(&column(&means, k)[value * rows..][..rows])))
        };
        Ok(self.summarise(&DMatrix::from_fn(values.len(), means.ncols(), average)))
    }

    /// [`FittedMechanism::effect`] at even steps over the parent's range, or at each of its labels, as (parent, mean).
    pub fn curve(&self, parent: &str) -> Result<Vec<(f64, f64)>> {
        let Coding { levels, range, .. } = &self.parent_codings[self.place_of(parent)?];
        let values = match levels.labels.len() {
            0 => even_steps(*range),
            count => (0..count).map(|place| place as f64).collect(),
        };
        Ok(values.iter().copied().zip(self.effect(parent, &values)?).collect())
    }

    fn place_of(&self, parent: &str) -> Result<usize> {
        let missing = || Error::MissingName { name: parent.to_owned(), from: "the parents" };
        self.parents.iter().position(|name| name == parent).ok_or_else(missing)
    }
}

/// The points of a curve from one value to another.
pub(crate) fn even_steps((low, high): (f64, f64)) -> Vec<f64> {
    let shares = (0..CURVE_POINTS).map(|i| i as f64 / (CURVE_POINTS - 1) as f64);
    shares.map(|share| (low * (1.0 - share) + high * share).clamp(low, high)).collect()
}

impl std::fmt::Debug for FittedMechanism {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut debug = f.debug_struct("FittedMechanism");
        debug.field("name", &self.name).field("parents", &self.parents).field("r_squared", &self.r_squared);
        debug.finish_non_exhaustive()
    }
}
