//! A table as the algorithms see it.

use std::cmp::Ordering;
use std::sync::Arc;

use nalgebra::DMatrix;

use super::{Dataset, Names};
use crate::numeric::parallel;
use crate::numeric::stats::{Scale, median};

/// Some or all rows of a [`Dataset`], with the columns in standard units and sorted by content.
///
/// A *variable* is an index into that sorted order. Ties between variables can therefore be
/// broken by index, and the table's own column order, shifts and scales change nothing.
#[derive(Clone)]
pub(crate) struct Frame<'a> {
    data: &'a Dataset,
    rows: Option<Arc<[usize]>>,
    /// Each variable's column in the dataset.
    columns: Vec<usize>,
    scales: Vec<Scale>,
    /// A typical standard deviation. Variances are held as multiples of its square.
    unit: f64,
}

impl<'a> Frame<'a> {
    pub fn new(data: &'a Dataset) -> Self {
        let mut columns: Vec<usize> = (0..data.ncols()).collect();
        columns.sort_by(|&a, &b| compare_content(data, a, b));
        let scales: Vec<Scale> = columns.iter().map(|&j| data.scale(j)).collect();
        let unit = median(scales.iter().map(|scale| scale.deviation).collect()).max(f64::MIN_POSITIVE);
        Self { data, rows: None, columns, scales, unit }
    }

    /// The same variables on some of these rows. A column may be constant there.
    pub fn with_rows(&self, rows: &[usize]) -> Self {
        let rows = rows.iter().map(|&row| self.rows.as_ref().map_or(row, |kept| kept[row])).collect();
        let mut frame = Self { rows: Some(rows), ..self.clone() };
        frame.scales = parallel::map(0..self.width(), |v| Scale::of(&frame.raw(v)));
        frame
    }

    pub fn height(&self) -> usize {
        self.rows.as_ref().map_or(self.data.nrows(), |rows| rows.len())
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// The dataset's names, in the dataset's order.
    pub fn names(&self) -> &'a Names {
        &self.data.names
    }

    pub fn name(&self, variable: usize) -> &'a str {
        &self.data.names[self.columns[variable]]
    }

    /// A variable's column in the dataset.
    pub fn column(&self, variable: usize) -> usize {
        self.columns[variable]
    }

    /// Each of the dataset's columns' variable.
    pub fn variables(&self) -> Vec<usize> {
        let mut variables = vec![0; self.width()];
        for (variable, &column) in self.columns.iter().enumerate() {
            variables[column] = variable;
        }
        variables
    }

    /// A variable's values in its own units.
    pub fn raw(&self, variable: usize) -> std::borrow::Cow<'a, [f64]> {
        let values = self.data.column_at(self.columns[variable]);
        match &self.rows {
            Some(rows) => rows.iter().map(|&row| values[row]).collect(),
            None => values.into(),
        }
    }

    /// A variable's values in standard units.
    pub fn standardised(&self, variable: usize) -> Vec<f64> {
        self.scales[variable].standardise_all(&self.raw(variable))
    }

    /// Some variables in standard units, as a regressor takes them.
    pub fn matrix(&self, variables: &[usize]) -> DMatrix<f64> {
        let values = variables.iter().map(|&v| self.standardised(v)).collect::<Vec<_>>().concat();
        DMatrix::from_vec(self.height(), variables.len(), values)
    }

    /// A variable's variance, in the frame's unit.
    pub fn variance(&self, variable: usize) -> f64 {
        /// Keeps ratios of variances, and their squares, finite.
        const WIDEST_RATIO: f64 = 1e35;
        (self.scales[variable].deviation / self.unit).clamp(1.0 / WIDEST_RATIO, WIDEST_RATIO).powi(2)
    }

    /// A variance in the data's units, held within the range of `f64`.
    pub fn to_data_units(&self, variance: f64) -> f64 {
        (variance * self.unit * self.unit).clamp(f64::MIN, f64::MAX)
    }

    pub fn to_frame_units(&self, variance: f64) -> f64 {
        variance / self.unit / self.unit
    }
}

/// Orders two columns by their standardised values, and copies of each other by name.
fn compare_content(data: &Dataset, a: usize, b: usize) -> Ordering {
    /// Coarse enough that the rounding which comes with a shift or a new unit is not seen.
    const STEPS_PER_DEVIATION: f64 = 1021.0;
    let key = |j: usize| {
        let scale = data.scale(j);
        data.column_at(j).iter().map(move |&x| (scale.standardise(x) * STEPS_PER_DEVIATION).round() as i64)
    };
    let by_size = key(a).map(i64::abs).cmp(key(b).map(i64::abs));
    by_size.then_with(|| key(a).cmp(key(b))).then_with(|| data.names[a].cmp(&data.names[b]))
}
