//! Predicting one variable in new rows.

use super::mechanism::mean_or_mode;
use super::{CausalModel, Given, Mechanism};
use crate::data::{AsTable, Column, DataTable, Kind, Levels};
use crate::error::{Error, Result};
use crate::numeric::stats::picked;

impl CausalModel {
    /// A variable's [mean](Mechanism::predict) in each of some rows, given its parents there. Columns and categories are
    /// found by name. A row in which a parent is missing, or has a category that was not fitted, gets `None`.
    ///
    /// # Errors
    ///
    /// If the name is unknown, or the rows lack a parent.
    pub fn predict(&self, rows: &impl AsTable, name: &str) -> Result<Vec<Option<f64>>> {
        let rows = NewRows::new(self, &rows.as_table()?, name)?;
        let means = rows.each(|given, row| mean_or_mode(&rows.mechanism.expected(given, row)))?;
        Ok(means.into_iter().map(|mean| (!mean.is_nan()).then_some(mean)).collect())
    }

    /// [`CausalModel::predict`] as a table, with the column `prediction`. For a categorical variable that holds the
    /// likeliest category, and a column such as `probability_yes` follows for each category.
    pub fn predictions(&self, rows: &impl AsTable, name: &str) -> Result<DataTable> {
        let rows = NewRows::new(self, &rows.as_table()?, name)?;
        let mechanism = rows.mechanism;
        let levels = mechanism.schema.levels(mechanism.child);
        let column = |values: Vec<f64>| Column { levels: Levels { merged: Vec::new(), ..levels.clone() }, values };
        if levels.kind == Kind::Number {
            return DataTable::from_columns([("prediction", column(rows.each(Given::mean)?))]);
        }
        let likeliest = rows.each(|given, row| mechanism.likeliest(given, row..row + 1))?;
        let mut columns = vec![("prediction".to_owned(), column(likeliest))];
        // Many ordered categories are modelled as numbers, whose densities need not add up to 1.
        let density = |given: &Given, row: usize, place: usize| {
            mechanism.density_in(given, row, place as f64).max(f64::MIN_POSITIVE)
        };
        let totals = rows.each(|given, row| (0..levels.labels.len()).map(|place| density(given, row, place)).sum())?;
        for (place, label) in levels.labels.iter().enumerate() {
            let densities = rows.each(|given, row| density(given, row, place))?;
            let probabilities = densities.iter().zip(&totals).map(|(density, total)| density / total);
            columns.push((format!("probability_{label}"), Column::numbers(probabilities)));
        }
        DataTable::from_columns(columns)
    }
}

/// A variable's law in those of some rows that have all its parents.
struct NewRows<'a> {
    mechanism: &'a Mechanism,
    given: Given<'a>,
    complete: Vec<usize>,
    count: usize,
}

impl<'a> NewRows<'a> {
    fn new(model: &'a CausalModel, rows: &DataTable, name: &str) -> Result<Self> {
        let schema = model.of_single_rows().schema();
        let mechanism = model.of_single_rows().of(schema.variable(name)?);
        let mut parents: Vec<Vec<f64>> = Vec::new();
        for &v in &mechanism.causes {
            parents.push(schema.cells_in(v, rows)?.into_iter().map(|cell| schema.to_class(v, cell)).collect());
        }
        let complete: Vec<usize> =
            (0..rows.nrows()).filter(|&row| parents.iter().all(|values| !values[row].is_nan())).collect();
        let parents: Vec<Vec<f64>> = parents.iter().map(|values| picked(values, &complete)).collect();
        Ok(Self { mechanism, given: mechanism.given(&parents, complete.len())?, complete, count: rows.nrows() })
    }

    /// A measure of the law in each row, or NaN in one that is not complete.
    fn each(&self, measure: impl Fn(&Given<'a>, usize) -> f64) -> Result<Vec<f64>> {
        let mut all = vec![f64::NAN; self.count];
        for (i, &row) in self.complete.iter().enumerate() {
            all[row] = measure(&self.given, i);
            if !all[row].is_finite() {
                return Err(Error::DamagedModel { variable: self.mechanism.name().to_owned() });
            }
        }
        Ok(all)
    }
}
