//! A table of complete numbers.

use nalgebra::DMatrix;

use super::{DataTable, Kind, Names, Number};
use crate::error::{Error, Result, check_size};

/// A [`DataTable`] of complete numbers: every value is finite, and every column varies and is a variable.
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
#[derive(Debug, Clone, PartialEq)]
pub struct Dataset(DataTable);

impl Dataset {
    /// The fewest rows: each half of a split then still has ten.
    pub const MIN_ROWS: usize = 20;
    /// The most columns. The work grows as their square.
    pub const MAX_COLUMNS: usize = 25_000;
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
        Self::validate(Names::new(names)?, values)
    }

    /// A table whose columns are named `x0`, `x1` and so on. Fails as [`Dataset::new`] does.
    pub fn from_matrix(values: DMatrix<f64>) -> Result<Self> {
        Self::check_limits(values.nrows(), values.ncols())?;
        Self::validate(Names::numbered(values.ncols()), values)
    }

    /// A table from named columns of one length, and of any one type of number. Fails as [`Dataset::new`] does.
    pub fn from_columns(columns: impl IntoIterator<Item = (impl Into<String>, Vec<impl Number>)>) -> Result<Self> {
        let (names, columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        let rows = columns.first().map_or(0, Vec::len);
        for column in &columns {
            check_size("rows in every column", rows, column.len())?;
        }
        Self::check_limits(rows, columns.len())?;
        Self::new(names, DMatrix::from_iterator(rows, columns.len(), columns.iter().flatten().map(Number::to_f64)))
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
        Self::validate(names, values)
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

    pub(crate) fn check_rows(rows: usize) -> Result<()> {
        if rows < Self::MIN_ROWS { Err(Error::TooFewRows { found: rows, needed: Self::MIN_ROWS }) } else { Ok(()) }
    }

    fn validate(names: Names, values: DMatrix<f64>) -> Result<Self> {
        let levels = vec![super::Levels::NUMBER; values.ncols()];
        let table = DataTable::assemble(names, values, levels)?;
        if let Some(j) = (0..table.ncols()).find(|&j| table.described(j).missing > 0) {
            let row = table.column_at(j).iter().take_while(|value| !value.is_nan()).count();
            return Err(Error::NotFinite { row, column: table.names[j].clone(), value: f64::NAN });
        }
        table.to_dataset()
    }

    /// The values.
    pub fn values(&self) -> &DMatrix<f64> {
        &self.0.values
    }
}

impl std::ops::Deref for Dataset {
    type Target = DataTable;

    fn deref(&self) -> &DataTable {
        &self.0
    }
}

impl DataTable {
    /// The table as a [`Dataset`], which shares its values.
    ///
    /// # Errors
    ///
    /// If it has too few rows, or a column holds categories, has a missing value or is constant.
    pub fn to_dataset(&self) -> Result<Dataset> {
        Dataset::check_rows(self.nrows())?;
        for (j, name) in self.names.iter().enumerate() {
            let column = self.described(j);
            if column.levels.kind != Kind::Number || column.missing > 0 {
                let fault = if column.missing > 0 { "has missing values" } else { "holds categories" };
                return Err(Error::NotNumeric { column: name.clone(), fault });
            }
            if column.scale.deviation <= 0.0 {
                return Err(Error::ConstantColumn { column: name.clone() });
            }
        }
        Ok(Dataset(self.with_every_column()))
    }
}
