//! Arrays of the `ndarray` crate as tables.

use nalgebra::DMatrix;
use ndarray::{ArrayBase, ArrayRef2, Data, Ix2};

use super::{AsTable, DataTable, Dataset, Names, Number};
use crate::error::Result;

/// Each column is a variable, named `x0`, `x1` and so on. NaN is a missing value.
///
/// ```
/// let rows = ndarray::Array2::from_shape_fn((200, 2), |(row, column)| ((row * row + column) as f32).sin());
/// assert_eq!(npvar::Npvar::default().fit(&rows)?.order().layers().concat().len(), 2);
/// # Ok::<(), npvar::Error>(())
/// ```
impl<S: Data<Elem: Number>> AsTable for ArrayBase<S, Ix2> {
    fn as_table(&self) -> Result<DataTable> {
        (**self).as_table()
    }
}

impl<T: Number> AsTable for ArrayRef2<T> {
    fn as_table(&self) -> Result<DataTable> {
        let (rows, columns) = self.dim();
        Dataset::check_limits(rows, columns)?;
        let values = DMatrix::from_iterator(rows, columns, self.t().iter().map(Number::to_f64));
        DataTable::from_numbers(Names::numbered(columns).iter(), values)
    }
}
