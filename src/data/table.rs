//! A table as it comes, with categories and missing values.

use std::sync::Arc;

use nalgebra::DMatrix;

use super::column::{Column, Kind, Levels};
use super::summary::{ColumnSummary, LeftOut, TableSummary, why_left_out};
use super::{Dataset, Names, Number};
use crate::error::{Error, Result, check_size};
use crate::numeric::stats::Scale;
use crate::numeric::{dense, hash, parallel};

/// A table whose columns hold numbers, ordered categories or unordered categories, and may have missing values.
///
/// A column that cannot be a variable, such as an identifier or a constant, stays in the table and
/// is left out of the graph. [`DataTable::summary`] says which and why. Cloning shares the values.
///
/// ```
/// use npvar::{Column, DataTable};
///
/// let region: Vec<&str> = (0..300).map(|i| ["north", "south", "west"][i % 3]).collect();
/// let rain = (0..300).map(|i| (i % 10 > 0).then(|| [9.0, 2.0, 5.0][i % 3] + (i as f64).powi(2).sin()));
/// let table = DataTable::from_columns([("region", Column::labels(region)), ("rain", Column::numbers(rain))])?;
/// assert_eq!(table.summary().missing_cells(), 30);
/// # #[cfg(feature = "discover")]
/// assert_eq!(npvar::discover(&table)?.edges().len(), 1);
/// # Ok::<(), npvar::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct DataTable {
    pub(crate) names: Names,
    pub(super) values: Arc<DMatrix<f64>>,
    columns: Arc<[Described]>,
    pub(crate) source: Arc<Source>,
}

/// What is known of a column besides its values.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Described {
    pub levels: Levels,
    pub missing: usize,
    /// Of the values that are there.
    pub scale: Scale,
    pub left_out: Option<LeftOut>,
}

/// What a reader knows of the file that a table came from.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Source {
    /// Each row that does not stand on the line below the row before it, with its line.
    pub lines: Vec<(usize, usize)>,
    /// The columns that the user chose not to read.
    pub excluded: Vec<String>,
    pub rows_dropped: usize,
    /// What the reader skipped or made up, in sentences.
    pub notes: Vec<String>,
}

impl Source {
    pub fn line_of(&self, row: usize) -> Option<usize> {
        let &(first, line) = self.lines[..self.lines.partition_point(|&(first, _)| first <= row)].last()?;
        Some(line + row - first)
    }

    /// Records the line of a row. Rows must come in order.
    #[cfg(feature = "csv")]
    pub fn place(&mut self, row: usize, line: usize) {
        if self.lines.last().is_none_or(|&(first, its_line)| its_line + row - first != line) {
            self.lines.push((row, line));
        }
    }
}

impl DataTable {
    /// The most categories that a variable may have. A column with more is left out.
    pub const MAX_LABELS: usize = 100;

    /// A table from named columns of one length.
    ///
    /// # Errors
    ///
    /// If the table is past a limit of [`Dataset`], a number is infinite, the
    /// columns differ in length, or a name repeats.
    pub fn from_columns(columns: impl IntoIterator<Item = (impl Into<String>, Column)>) -> Result<Self> {
        let (names, columns): (Vec<_>, Vec<Column>) = columns.into_iter().unzip();
        let rows = columns.first().map_or(0, |column| column.values.len());
        Dataset::check_limits(rows, columns.len())?;
        let (mut values, mut levels) = (Vec::with_capacity(rows * columns.len()), Vec::new());
        for column in columns {
            check_size("rows in every column", rows, column.values.len())?;
            values.extend(column.values);
            levels.push(column.levels);
        }
        Self::assemble(Names::new(names)?, DMatrix::from_vec(rows, levels.len(), values), levels)
    }

    /// A table of numbers, in which NaN is a missing value. The matrix is not copied. Fails as
    /// [`DataTable::from_columns`] does.
    pub fn from_numbers(names: impl IntoIterator<Item = impl Into<String>>, values: DMatrix<f64>) -> Result<Self> {
        Dataset::check_limits(values.nrows(), values.ncols())?;
        let levels = vec![Levels::NUMBER; values.ncols()];
        Self::assemble(Names::new(names)?, values, levels)
    }

    pub(crate) fn assemble(names: Names, values: DMatrix<f64>, levels: Vec<Levels>) -> Result<Self> {
        check_size("names, one for each column", values.ncols(), names.len())?;
        if values.ncols() == 0 {
            return Err(Error::NoColumns);
        }
        let columns = parallel::try_map(levels.into_iter().enumerate(), |(j, levels)| {
            let column = dense::column(&values, j);
            let missing = column.iter().filter(|value| !value.is_finite()).count();
            if let Some(row) = (missing > 0).then(|| column.iter().position(|value| value.is_infinite())).flatten() {
                return Err(Error::NotFinite { row, column: names[j].clone(), value: column[row] });
            }
            let present = if missing == 0 { column.into() } else { super::observed(column) };
            let scale = Scale::of(&present);
            let left_out = why_left_out(&names[j], &levels, &present, column.len(), scale);
            Ok(Described { levels, missing, scale, left_out })
        })?;
        Ok(Self { names, values: Arc::new(values), columns: columns.into(), source: Arc::default() })
    }

    /// Columns of one length, all taken for variables.
    pub(super) fn unchecked(columns: &[&[f64]]) -> Self {
        let values =
            DMatrix::from_vec(columns.first().map_or(0, |column| column.len()), columns.len(), columns.concat());
        let describe = |column: &&[f64]| Described {
            levels: Levels::NUMBER,
            missing: 0,
            scale: Scale::of(column),
            left_out: None,
        };
        let (names, columns) = (Names::numbered(columns.len()), columns.iter().map(describe).collect());
        Self { names, values: Arc::new(values), columns, source: Arc::default() }
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.values.nrows()
    }

    /// The number of columns, with any that are left out of a graph.
    pub fn ncols(&self) -> usize {
        self.values.ncols()
    }

    /// The names of the columns.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The kind of the column of that name.
    pub fn kind(&self, name: &str) -> Option<Kind> {
        self.names.index_of(name).map(|j| self.columns[j].levels.kind)
    }

    /// The categories of the column of that name: in their order if they have one, and otherwise
    /// alphabetical. A column of numbers has none.
    pub fn labels(&self, name: &str) -> Option<&[String]> {
        self.names.index_of(name).map(|j| &self.columns[j].levels.labels[..])
    }

    /// The column of that name: its numbers, or each row's place in [`DataTable::labels`]. A missing value is NaN.
    pub fn column(&self, name: &str) -> Option<&[f64]> {
        self.names.index_of(name).map(|j| self.column_at(j))
    }

    /// The line of the file on which a row stood, if the table was read from one.
    pub fn line_of(&self, row: usize) -> Option<usize> {
        self.source.line_of(row)
    }

    /// How each column was read, and how many cells are missing.
    pub fn summary(&self) -> TableSummary {
        let mut columns = Vec::new();
        for (name, column) in self.names.iter().zip(self.columns.iter()) {
            columns.push(ColumnSummary::new(name, &column.levels, column.missing, column.left_out));
        }
        for name in &self.source.excluded {
            columns.push(ColumnSummary::new(name, &Levels::NUMBER, 0, Some(LeftOut::Excluded)));
        }
        let Source { rows_dropped, notes, .. } = &*self.source;
        TableSummary { rows: self.nrows(), rows_dropped: *rows_dropped, columns, notes: notes.clone() }
    }

    /// The same table, with no column left out of the graph.
    pub(super) fn with_every_column(&self) -> Self {
        let columns = self.columns.iter().map(|column| Described { left_out: None, ..column.clone() });
        Self { columns: columns.collect(), ..self.clone() }
    }

    /// A hash of the names, the categories and the values, by which a model knows the table that it was fitted on.
    pub(crate) fn fingerprint(&self) -> u32 {
        let of_columns = parallel::map(0..self.ncols(), |j| {
            let texts = self.columns[j].levels.labels.iter().chain([&self.names[j]]);
            hash::of_words(texts.map(|text| hash::of_text(text)).chain([hash::of_numbers(self.column_at(j))]))
        });
        hash::of_words(of_columns) as u32
    }

    /// The same table, with a column taken out of the graph for this reason.
    pub(crate) fn leaving_out(&self, name: &str, reason: LeftOut) -> Result<Self> {
        let mut columns = self.columns.to_vec();
        columns[self.names.require(name)?].left_out = Some(reason);
        Ok(Self { columns: columns.into(), ..self.clone() })
    }

    pub(crate) fn column_at(&self, j: usize) -> &[f64] {
        dense::column(&self.values, j)
    }

    pub(crate) fn described(&self, j: usize) -> &Described {
        &self.columns[j]
    }
}

/// Tables are equal when their names, kinds, categories, values and missing values are.
impl PartialEq for DataTable {
    fn eq(&self, other: &Self) -> bool {
        let same_levels =
            |(a, b): (&Described, &Described)| (a.levels.kind, &a.levels.labels) == (b.levels.kind, &b.levels.labels);
        let same_cell = |(a, b): (&f64, &f64)| a == b || (a.is_nan() && b.is_nan());
        self.names == other.names
            && self.values.shape() == other.values.shape()
            && self.columns.iter().zip(other.columns.iter()).all(same_levels)
            && (Arc::ptr_eq(&self.values, &other.values) || self.values.iter().zip(&*other.values).all(same_cell))
    }
}

/// What every method takes: a [`DataTable`], a [`Dataset`], or a plain `DMatrix` with a variable in each column.
/// The features `ndarray` and `arrow` add an `Array2` or a view of one, and a `RecordBatch`.
pub trait AsTable {
    /// The validated table. A matrix is copied, and its columns are named `x0`, `x1` and so on.
    fn as_table(&self) -> Result<DataTable>;
}

impl AsTable for DataTable {
    fn as_table(&self) -> Result<DataTable> {
        Ok(self.clone())
    }
}

impl AsTable for Dataset {
    fn as_table(&self) -> Result<DataTable> {
        Ok(DataTable::clone(self))
    }
}

impl<T: Number + nalgebra::Scalar> AsTable for DMatrix<T> {
    fn as_table(&self) -> Result<DataTable> {
        Dataset::check_limits(self.nrows(), self.ncols())?;
        Dataset::from_matrix(self.map(|cell| cell.to_f64()))?.as_table()
    }
}

impl<T: AsTable + ?Sized> AsTable for &T {
    fn as_table(&self) -> Result<DataTable> {
        (**self).as_table()
    }
}
