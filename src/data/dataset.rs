//! A validated table with column names.

use std::borrow::Cow;
use std::sync::Arc;

use nalgebra::DMatrix;

use super::{Names, Source};
use crate::error::{Error, Result, check_size};
use crate::numeric::stats::Scale;
use crate::numeric::{dense, parallel};

/// A table of numbers, one row per observation and one named column per variable.
///
/// Every value is finite, every column varies, and the names are distinct. For labels and gaps, see
/// [`DataTable`](crate::DataTable).
///
/// ```
/// use npvar::Dataset;
///
/// let dose: Vec<f64> = (0..50).map(|i| f64::from(i % 7)).collect();
/// let response = dose.iter().map(|x| x.sqrt()).collect();
/// let data = Dataset::from_columns([("dose", dose), ("response", response)])?;
/// assert_eq!((data.nrows(), data.ncols()), (50, 2));
/// # Ok::<(), npvar::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Dataset {
    pub(crate) names: Names,
    pub(super) values: Arc<DMatrix<f64>>,
    pub(super) scales: Vec<Scale>,
    pub(crate) source: Arc<Source>,
}

/// Tables are equal when their names and values are.
impl PartialEq for Dataset {
    fn eq(&self, other: &Self) -> bool {
        (&self.names, &self.values) == (&other.names, &other.values)
    }
}

impl Dataset {
    /// The fewest rows: each half of a split then still has ten.
    pub const MIN_ROWS: usize = 20;
    /// The most columns. The work grows as their square.
    pub const MAX_COLUMNS: usize = 10_000;
    /// The most cells, which take 4 GB.
    pub const MAX_CELLS: usize = 500_000_000;

    /// A table from names and a matrix with one column for each.
    ///
    /// # Errors
    ///
    /// If the table is past a limit or has too few rows, a value is not finite, a column is
    /// constant, or the names repeat or do not match the columns in number.
    pub fn new(names: impl IntoIterator<Item = impl Into<String>>, values: DMatrix<f64>) -> Result<Self> {
        Self::check_limits(values.nrows(), values.ncols())?;
        Self::validate(Names::new(names)?, Arc::new(values))
    }

    /// A table whose columns are named `x0`, `x1` and so on. Fails as [`Dataset::new`] does.
    pub fn from_matrix(values: DMatrix<f64>) -> Result<Self> {
        Self::check_limits(values.nrows(), values.ncols())?;
        Self::validate(Names::numbered(values.ncols()), Arc::new(values))
    }

    /// A table from named columns of one length. Fails as [`Dataset::new`] does.
    pub fn from_columns(columns: impl IntoIterator<Item = (impl Into<String>, Vec<f64>)>) -> Result<Self> {
        let (names, columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        let rows = columns.first().map_or(0, Vec::len);
        for column in &columns {
            check_size("rows in every column", rows, column.len())?;
        }
        Self::new(names, DMatrix::from_vec(rows, columns.len(), columns.concat()))
    }

    /// A table from rows, each with one value for each name. Fails as [`Dataset::new`] does.
    ///
    /// ```
    /// let rows = (0..50).map(f64::from).map(|x| [x.sin(), x.cos()]);
    /// assert_eq!(npvar::Dataset::from_rows(["sine", "cosine"], rows)?.column("cosine").unwrap()[0], 1.0);
    /// # Ok::<(), npvar::Error>(())
    /// ```
    pub fn from_rows(
        names: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = impl AsRef<[f64]>>,
    ) -> Result<Self> {
        let (names, mut values, mut count) = (Names::new(names)?, Vec::new(), 0);
        for row in rows {
            count += 1;
            check_size("values in every row, one for each name", names.len(), row.as_ref().len())?;
            Self::check_limits(count, names.len().max(1))?;
            values.extend_from_slice(row.as_ref());
        }
        let values = DMatrix::from_row_slice(count, names.len(), &values);
        Self::validate(names, Arc::new(values))
    }

    pub(crate) fn check_limits(rows: usize, columns: usize) -> Result<()> {
        if columns > Self::MAX_COLUMNS {
            return Err(Error::TooLarge { what: "columns", limit: Self::MAX_COLUMNS });
        }
        if rows.saturating_mul(columns) > Self::MAX_CELLS {
            return Err(Error::TooLarge { what: "cells", limit: Self::MAX_CELLS });
        }
        Ok(())
    }

    pub(super) fn check_shape(names: &Names, values: &DMatrix<f64>) -> Result<()> {
        check_size("names, one for each column", values.ncols(), names.len())?;
        if values.ncols() == 0 {
            return Err(Error::NoColumns);
        }
        if values.nrows() < Self::MIN_ROWS {
            return Err(Error::TooFewRows { found: values.nrows(), needed: Self::MIN_ROWS });
        }
        Ok(())
    }

    fn validate(names: Names, values: Arc<DMatrix<f64>>) -> Result<Self> {
        Self::check_shape(&names, &values)?;
        let scales = parallel::try_map(names.iter().enumerate(), |(j, name)| {
            let column = dense::column(&values, j);
            if let Some(row) = column.iter().position(|value| !value.is_finite()) {
                return Err(Error::NotFinite { row, column: name.clone(), value: column[row] });
            }
            let scale = Scale::of(column);
            if scale.deviation > 0.0 { Ok(scale) } else { Err(Error::ConstantColumn { column: name.clone() }) }
        })?;
        Ok(Self { names, values, scales, source: Arc::default() })
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.values.nrows()
    }

    /// The number of columns.
    pub fn ncols(&self) -> usize {
        self.values.ncols()
    }

    /// The names of the columns.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The values.
    pub fn values(&self) -> &DMatrix<f64> {
        &self.values
    }

    /// The column of that name.
    pub fn column(&self, name: &str) -> Option<&[f64]> {
        self.names.index_of(name).map(|j| self.column_at(j))
    }

    pub(crate) fn column_at(&self, j: usize) -> &[f64] {
        dense::column(&self.values, j)
    }
}

/// What can be fitted: a [`Dataset`], or a plain `DMatrix<f64>` with a variable in each column.
pub trait AsDataset {
    /// The validated table. A matrix is copied, and its columns are named `x0`, `x1` and so on.
    fn as_dataset(&self) -> Result<Cow<'_, Dataset>>;
}

impl AsDataset for Dataset {
    fn as_dataset(&self) -> Result<Cow<'_, Dataset>> {
        Ok(Cow::Borrowed(self))
    }
}

impl AsDataset for DMatrix<f64> {
    fn as_dataset(&self) -> Result<Cow<'_, Dataset>> {
        Dataset::check_limits(self.nrows(), self.ncols())?;
        Dataset::from_matrix(self.clone()).map(Cow::Owned)
    }
}

impl<T: AsDataset + ?Sized> AsDataset for &T {
    fn as_dataset(&self) -> Result<Cow<'_, Dataset>> {
        (**self).as_dataset()
    }
}
