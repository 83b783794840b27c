//! One variable's model, by name and in the table's own values.

use nalgebra::DMatrix;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::Family;
use super::law::{Given, Law};
use crate::data::{Frame, Kind};
use crate::error::{Error, Result, check_size, check_value};
use crate::features::Design;
use crate::numeric::dense::column;
use crate::numeric::stats::{Scale, least_by, mean_square};

/// How one variable follows from its parents: a density, a mean, a draw, and the noise behind a value.
///
/// Rows of parents come as a matrix, with a column for each of [`Mechanism::parents`]. A label goes by
/// its place in [`DataTable::labels`](crate::DataTable::labels), so the mean of two labels is the share of
/// the second. Each method fails if the sizes differ, a value is not finite or is no label's place, or a regressor fails.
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
pub struct Mechanism {
    /// The rows that it was fitted on, with no gaps in its variables.
    pub(crate) frame: Frame,
    pub(crate) child: usize,
    /// The parents in the law's order, which is not that of their names.
    pub(crate) causes: Vec<usize>,
    /// Whether a change in one parent moves the mean alike in every row.
    pub(crate) is_additive: bool,
    law: Law,
}

impl Mechanism {
    pub(crate) fn of_family(design: &Design, family: &Family) -> Self {
        let formula = &family.formula;
        let is_linear = family.least_squares().is_some() && !design.transforms(formula.child, formula.transformation);
        let is_additive = formula.parents.len() < 2 || (is_linear && !family.is_joint);
        Self {
            is_additive,
            ..Self::new(design.frame().clone(), formula.child, formula.parents.clone(), family.law(design))
        }
    }

    pub(super) fn new(frame: Frame, child: usize, causes: Vec<usize>, law: Law) -> Self {
        Self { frame, child, is_additive: causes.len() < 2, causes, law }
    }

    /// The law in so many rows, from the frame's values of each of `causes`.
    pub(crate) fn given(&self, parents: &[impl AsRef<[f64]>], rows: usize) -> Result<Given<'_>> {
        self.law.given(&parents.iter().map(AsRef::as_ref).collect::<Vec<_>>(), rows)
    }

    /// The variable's name.
    pub fn name(&self) -> &str {
        self.frame.name(self.child)
    }

    /// Its parents, in the table's order.
    pub fn parents(&self) -> Vec<&str> {
        let mut causes = self.causes.clone();
        causes.sort_by_key(|&v| self.frame.column(v));
        causes.into_iter().map(|v| self.frame.name(v)).collect()
    }

    /// The mean in each row. Of more than two unordered labels, the likeliest stands for it.
    pub fn predict(&self, parents: &DMatrix<f64>) -> Result<Vec<f64>> {
        let given = self.given_rows(parents)?;
        Ok((0..parents.nrows()).map(|row| summary(&self.expected(&given, row))).collect())
    }

    /// For a variable of labels, the chance of each in each row, with a column for each label.
    pub fn shares(&self, parents: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        let levels = self.frame.levels(self.child);
        check_value(levels.kind != Kind::Number, "the variable", "a column of numbers", "one of labels")?;
        let given = self.given_rows(parents)?;
        Ok(DMatrix::from_fn(parents.nrows(), levels.labels.len(), |row, label| {
            self.density_in(&given, row, label as f64)
        }))
    }

    /// The density of each row's value. For labels, counts and ratings it is the value's probability.
    pub fn density(&self, parents: &DMatrix<f64>, values: &[f64]) -> Result<Vec<f64>> {
        let given = self.given_values(parents, values)?;
        Ok(values.iter().enumerate().map(|(row, &value)| self.density_in(&given, row, value)).collect())
    }

    /// A random value for each row.
    pub fn draw(&self, parents: &DMatrix<f64>, seed: u64) -> Result<Vec<f64>> {
        let (given, mut rng) = (self.given_rows(parents)?, ChaCha8Rng::seed_from_u64(seed));
        let draws: Vec<f64> = (0..parents.nrows()).map(|row| given.draw(row, &mut rng)).collect();
        Ok(self.frame.to_cells(self.child, draws, Some(&mut rng)))
    }

    /// The noise behind each row's value. For a many-valued variable it has mean 0 and a variance of about 1. For
    /// any other it lies between 0 and 1, in the middle of the noises that give that value.
    pub fn noise(&self, parents: &DMatrix<f64>, values: &[f64]) -> Result<Vec<f64>> {
        let given = self.given_values(parents, values)?;
        Ok(values
            .iter()
            .enumerate()
            .map(|(row, &value)| given.noise(row, self.frame.to_class(self.child, value)))
            .collect())
    }

    /// The value that each row has with this noise. Labels too rare to be told apart come back as the commonest of them.
    pub fn values(&self, parents: &DMatrix<f64>, noise: &[f64]) -> Result<Vec<f64>> {
        check_size("noises, one for each row", parents.nrows(), noise.len())?;
        check_finite("the noise", noise)?;
        let given = self.given_rows(parents)?;
        Ok(self.frame.to_cells(
            self.child,
            noise.iter().enumerate().map(|(row, &noise)| given.value(row, noise)).collect(),
            None,
        ))
    }

    /// The table's rows that it was fitted on, in the order of [`Mechanism::residuals`].
    pub fn rows(&self) -> Vec<usize> {
        (0..self.frame.height()).map(|row| self.frame.table_row(row)).collect()
    }

    /// The variable less its mean in each of those. For several unordered labels it is 1 less the chance of the row's own.
    pub fn residuals(&self) -> Result<Vec<f64>> {
        self.residuals_in(&self.frame)
    }

    /// The same in other rows of its variables.
    pub(crate) fn residuals_in(&self, frame: &Frame) -> Result<Vec<f64>> {
        let causes: Vec<_> = self.causes.iter().map(|&v| frame.raw(v)).collect();
        let (given, values) = (self.given(&causes, frame.height())?, frame.raw(self.child));
        let residual = |(row, &value): (usize, &f64)| match self.frame.classes(self.child) {
            Some(_) => 1.0 - given.log_density(row, value).exp(),
            None => (value - given.mean(row)).clamp(f64::MIN, f64::MAX),
        };
        Ok(values.iter().enumerate().map(residual).collect())
    }

    /// The share of the variable's variance that the parents explain, in those rows.
    pub fn r_squared(&self) -> Result<f64> {
        let (residuals, values) = (self.residuals()?, self.frame.raw(self.child));
        let left = match self.frame.classes(self.child) {
            Some(classes) => {
                let shares = crate::data::tally(&values, classes.len())
                    .into_iter()
                    .map(|count| count as f64 / values.len() as f64);
                Scale::of(&residuals).mean / (1.0 - shares.map(|share| share * share).sum::<f64>())
            }
            None => mean_square(&Scale { mean: 0.0, ..self.frame.scale(self.child) }.standardise_all(&residuals)),
        };
        Ok(if self.causes.is_empty() { 0.0 } else { (1.0 - left).max(0.0) })
    }

    /// A row's mean, or for several unordered labels the chance of each.
    pub(crate) fn expected(&self, given: &Given, row: usize) -> Vec<f64> {
        match self.frame.classes(self.child) {
            Some(classes) => (0..classes.len()).map(|label| self.density_in(given, row, label as f64)).collect(),
            None => vec![given.mean(row)],
        }
    }

    pub(crate) fn density_in(&self, given: &Given, row: usize, cell: f64) -> f64 {
        given.log_density(row, self.frame.to_class(self.child, cell)).exp()
            * self.frame.share_of_class(self.child, cell)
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
            let place = self.causes.iter().filter(|&&other| self.frame.column(other) < self.frame.column(v)).count();
            columns.push(self.classes_of(v, column(parents, place))?);
        }
        self.given(&columns, parents.nrows())
    }

    /// A variable's cells as the frame's values.
    pub(super) fn classes_of(&self, variable: usize, cells: &[f64]) -> Result<Vec<f64>> {
        check_finite(self.frame.name(variable), cells)?;
        let labels = self.frame.levels(variable).labels.len() as f64;
        for &cell in cells.iter().filter(|_| labels > 0.0) {
            check_value(
                cell.fract() == 0.0 && (0.0..labels).contains(&cell),
                "a label's place",
                cell,
                "that of one of the labels",
            )?;
        }
        Ok(cells.iter().map(|&cell| self.frame.to_class(variable, cell)).collect())
    }
}

/// One mean, or the place of the greatest of several chances.
pub(super) fn summary(expected: &[f64]) -> f64 {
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
