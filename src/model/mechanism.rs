//! One variable's model, by name and in the table's own values.

use std::ops::Range;
use std::sync::Arc;

use nalgebra::DMatrix;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::law::Given;
use super::likelihood::Law;
use super::summary::Summary;
use crate::data::{Frame, Kind, Schema};
use crate::error::{Error, Result, check_size, check_value};
use crate::features::Design;
use crate::numeric::dense::column;
use crate::numeric::stats::least_by;
use crate::score::Family;

/// How one variable follows from its parents: a density, a mean, a draw, and the noise behind a value.
///
/// Past the range of its parents, it goes on along the plane that fits it best. It holds no rows of its table.
///
/// Rows of parents come as a matrix, with a column for each of [`Mechanism::parents`]. A category goes by
/// its place in [`DataTable::labels`](crate::DataTable::labels), so the mean of two categories is the share of
/// the second. Each method fails if the sizes differ, a value is not finite or is no category's place, or a regressor
/// fails.
///
/// ```
/// use npvar::{nalgebra::dmatrix, simulate::Simulation};
///
/// let model = npvar::discover(&Simulation::chain(2).sample(1000)?.data)?; // x1 = sin(x0) + noise
/// let (x1, x0) = (model.mechanisms().get("x1")?, dmatrix![1.0]);
/// assert!((x1.predict(&x0)?[0] - 1f64.sin()).abs() < 0.15);
/// let noise = x1.noise(&x0, &[2.0])?;
/// assert!((x1.values(&x0, &noise)?[0] - 2.0).abs() < 1e-9);
/// # Ok::<(), npvar::Error>(())
/// ```
#[derive(Clone)]
pub struct Mechanism {
    pub(crate) schema: Arc<Schema>,
    pub(crate) child: usize,
    /// The parents in the law's order, which is not that of their names.
    pub(crate) causes: Vec<usize>,
    pub(super) law: Law,
    pub(super) summary: Summary,
}

impl Mechanism {
    pub(crate) fn of_family(design: &Design, family: &Family) -> Self {
        Self::new(design.frame(), family.child(), family.parents().to_vec(), Law::new(design, family))
    }

    pub(super) fn new(frame: &Frame, child: usize, causes: Vec<usize>, law: Law) -> Self {
        Self { schema: Arc::clone(frame.schema()), child, causes, law, summary: Summary::default() }
    }

    /// The law in each of `rows` rows, from the schema's values of each of `causes`.
    pub(crate) fn given(&self, parents: &[impl AsRef<[f64]>], rows: usize) -> Result<Given<'_>> {
        let given = if self.is_within_range(parents) {
            self.law.given(parents, rows)?
        } else {
            self.extrapolated(parents, rows)?
        };
        if given.is_finite() { Ok(given) } else { Err(Error::DamagedModel { variable: self.name().to_owned() }) }
    }

    /// The same, from the values of all the schema's variables, or at least of the parents.
    pub(crate) fn given_all(&self, values: &[Vec<f64>], rows: usize) -> Result<Given<'_>> {
        self.given(&self.causes.iter().map(|&v| &values[v]).collect::<Vec<_>>(), rows)
    }

    /// The law in some rows of a frame that has its schema.
    pub(crate) fn given_in(&self, frame: &Frame, rows: &[usize]) -> Result<Given<'_>> {
        self.given(&self.causes.iter().map(|&v| frame.raw_in(v, rows)).collect::<Vec<_>>(), rows.len())
    }

    /// The variable's name.
    pub fn name(&self) -> &str {
        self.schema.name(self.child)
    }

    /// Whether its values are numbers or categories.
    pub fn kind(&self) -> Kind {
        self.schema.levels(self.child).kind
    }

    /// Its parents, in the table's order.
    pub fn parents(&self) -> Vec<&str> {
        let mut causes = self.causes.clone();
        causes.sort_by_key(|&v| self.schema.column(v));
        causes.into_iter().map(|v| self.schema.name(v)).collect()
    }

    /// The mean in each row. Of more than two unordered categories, the likeliest stands for it.
    pub fn predict(&self, parents: &DMatrix<f64>) -> Result<Vec<f64>> {
        let given = self.given_rows(parents)?;
        Ok((0..parents.nrows()).map(|row| mean_or_mode(&self.expected(&given, row))).collect())
    }

    /// For a categorical variable, the probability of each in each row, with a column for each category.
    pub fn shares(&self, parents: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        let levels = self.schema.levels(self.child);
        check_value(levels.kind != Kind::Number, "the variable", "a column of numbers", "one of categories")?;
        let given = self.given_rows(parents)?;
        Ok(DMatrix::from_fn(parents.nrows(), levels.labels.len(), |row, label| {
            self.density_in(&given, row, label as f64)
        }))
    }

    /// The density of each row's value. For categories, counts and ratings it is the value's probability.
    pub fn density(&self, parents: &DMatrix<f64>, values: &[f64]) -> Result<Vec<f64>> {
        let given = self.given_values(parents, values)?;
        Ok(values.iter().enumerate().map(|(row, &value)| self.density_in(&given, row, value)).collect())
    }

    /// A random value for each row.
    pub fn draw(&self, parents: &DMatrix<f64>, seed: u64) -> Result<Vec<f64>> {
        let (given, mut rng) = (self.given_rows(parents)?, ChaCha8Rng::seed_from_u64(seed));
        let draws: Vec<f64> = (0..parents.nrows()).map(|row| given.draw(row, &mut rng)).collect();
        Ok(self.schema.to_cells(self.child, draws, Some(&mut rng)))
    }

    /// The noise behind each row's value. For a many-valued variable it has mean 0 and a variance of about 1. For
    /// any other it lies between 0 and 1, in the middle of the noises that give that value.
    pub fn noise(&self, parents: &DMatrix<f64>, values: &[f64]) -> Result<Vec<f64>> {
        let given = self.given_values(parents, values)?;
        Ok(values
            .iter()
            .enumerate()
            .map(|(row, &value)| given.noise(row, self.schema.to_class(self.child, value)))
            .collect())
    }

    /// The value that each row has with this noise. Categories too rare to be told apart come back as the commonest of
    /// them.
    pub fn values(&self, parents: &DMatrix<f64>, noise: &[f64]) -> Result<Vec<f64>> {
        check_size("noises, one for each row", parents.nrows(), noise.len())?;
        check_finite("the noise", noise)?;
        let given = self.given_rows(parents)?;
        Ok(self.schema.to_cells(
            self.child,
            noise.iter().enumerate().map(|(row, &noise)| given.value(row, noise)).collect(),
            None,
        ))
    }

    /// Each row's value less its mean. For several unordered categories it is 1 less the probability of the row's own.
    pub fn residuals(&self, parents: &DMatrix<f64>, values: &[f64]) -> Result<Vec<f64>> {
        let given = self.given_values(parents, values)?;
        Ok(self.residuals_of(&given, &self.classes_of(self.child, values)?))
    }

    /// The same in some rows of a frame that has its schema.
    pub(crate) fn residuals_in(&self, frame: &Frame, rows: &[usize]) -> Result<Vec<f64>> {
        Ok(self.residuals_of(&self.given_in(frame, rows)?, &frame.raw_in(self.child, rows)))
    }

    fn residuals_of(&self, given: &Given, values: &[f64]) -> Vec<f64> {
        let residual = |(row, &value): (usize, &f64)| match self.schema.classes(self.child) {
            Some(_) => 1.0 - given.density(row, value),
            None => (value - given.mean(row)).clamp(f64::MIN, f64::MAX),
        };
        values.iter().enumerate().map(residual).collect()
    }

    /// R²: the share of the variable's variance that the parents explain, in up to 2,000 of the rows that were fitted.
    pub fn r_squared(&self) -> Result<f64> {
        Ok(1.0 - self.summary.unexplained)
    }

    /// A row's mean, or for several unordered categories the probability of each.
    pub(crate) fn expected(&self, given: &Given, row: usize) -> Vec<f64> {
        match self.schema.classes(self.child) {
            Some(classes) => (0..classes.len()).map(|label| self.density_in(given, row, label as f64)).collect(),
            None => vec![given.mean(row)],
        }
    }

    /// The place of the category that is likeliest, on average over some rows.
    pub(super) fn likeliest(&self, given: &Given, rows: Range<usize>) -> f64 {
        let total = |place: usize| rows.clone().map(|row| self.density_in(given, row, place as f64)).sum::<f64>();
        least_by(0..self.schema.levels(self.child).labels.len(), |&place| -total(place)).unwrap_or(0) as f64
    }

    pub(crate) fn density_in(&self, given: &Given, row: usize, cell: f64) -> f64 {
        given.density(row, self.schema.to_class(self.child, cell)) * self.schema.share_of_class(self.child, cell)
    }

    fn given_values(&self, parents: &DMatrix<f64>, values: &[f64]) -> Result<Given<'_>> {
        check_size("values, one for each row", parents.nrows(), values.len())?;
        self.classes_of(self.child, values)?;
        self.given_rows(parents)
    }

    fn given_rows(&self, parents: &DMatrix<f64>) -> Result<Given<'_>> {
        check_size("columns, one for each parent", self.causes.len(), parents.ncols())?;
        let mut columns = Vec::new();
        for &v in &self.causes {
            let place = self.causes.iter().filter(|&&other| self.schema.column(other) < self.schema.column(v)).count();
            columns.push(self.classes_of(v, column(parents, place))?);
        }
        self.given(&columns, parents.nrows())
    }

    /// A variable's cells as the frame's values.
    pub(crate) fn classes_of(&self, variable: usize, cells: &[f64]) -> Result<Vec<f64>> {
        check_finite(self.schema.name(variable), cells)?;
        let labels = self.schema.levels(variable).labels.len() as f64;
        for &cell in cells.iter().filter(|_| labels > 0.0) {
            check_value(
                cell.fract() == 0.0 && (0.0..labels).contains(&cell),
                "a category's place",
                cell,
                "that of one of the categories",
            )?;
        }
        Ok(cells.iter().map(|&cell| self.schema.to_class(variable, cell)).collect())
    }
}

/// One mean, or the place of the greatest of several probabilities.
pub(super) fn mean_or_mode(expected: &[f64]) -> f64 {
    if let [mean] = expected { *mean } else { least_by(0..expected.len(), |&k| -expected[k]).unwrap_or(0) as f64 }
}

fn check_finite(name: &str, values: &[f64]) -> Result<()> {
    match values.iter().position(|value| !value.is_finite()) {
        Some(row) => Err(Error::NotFinite { row, column: name.to_owned(), value: values[row] }),
        None => Ok(()),
    }
}

impl std::fmt::Debug for Mechanism {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Mechanism")
            .field("name", &self.name())
            .field("parents", &self.parents())
            .finish_non_exhaustive()
    }
}
