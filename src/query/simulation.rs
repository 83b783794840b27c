//! Rows that are simulated from a model's mechanisms.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::{Action, Intervention};
use crate::data::{AsTable, DataTable, Dataset};
use crate::error::Result;
use crate::model::CausalModel;

impl CausalModel {
    /// Draws new rows. Fails if they would be past the limit of cells.
    pub fn sample(&self, rows: usize, seed: u64) -> Result<DataTable> {
        self.sample_if(&Intervention::new(), rows, seed)
    }

    /// Draws new rows in which some variables are set. Fails as [`what_if`](super::what_if) and [`CausalModel::sample`] do.
    pub fn sample_if(&self, intervention: &Intervention, rows: usize, seed: u64) -> Result<DataTable> {
        self.options.check_no_lags()?;
        let mechanisms = self.of_single_rows();
        let schema = mechanisms.schema();
        let actions = intervention.by_variable(schema)?;
        Dataset::check_limits(rows, schema.width())?;
        let (mut rng, mut values) = (ChaCha8Rng::seed_from_u64(seed), vec![Vec::new(); schema.width()]);
        for v in mechanisms.order() {
            values[v] = match actions[v] {
                Some(Action::Set(cell)) => vec![schema.to_class(v, cell); rows],
                action => {
                    let law = mechanisms.of(v).given_all(&values, rows)?;
                    let natural = (0..rows).map(|row| law.draw(row, &mut rng));
                    natural.map(|value| action.map_or(value, |action| action.apply(value))).collect()
                }
            };
        }
        for (v, values) in values.iter_mut().enumerate() {
            *values = match actions[v] {
                Some(Action::Set(cell)) => vec![cell; rows],
                _ => schema.to_cells(v, std::mem::take(values), Some(&mut rng)),
            };
        }
        schema.to_table(values)
    }

    /// Each of some rows as it would have been with some variables set, and its own noise kept. Columns and categories are
    /// found by name. A moved variable gets a missing value where it or one of its parents has one, or has a category
    /// that was not fitted.
    ///
    /// # Errors
    ///
    /// If a name or a category is unknown, or the rows lack a variable.
    pub fn replay(&self, rows: &impl AsTable, intervention: &Intervention) -> Result<DataTable> {
        self.options.check_no_lags()?;
        let mechanisms = self.of_single_rows();
        let rows = rows.as_table()?;
        let schema = mechanisms.schema();
        let actions = intervention.by_variable(schema)?;
        let height = rows.nrows();
        let mut replayed: Vec<Vec<f64>> =
            (0..schema.width()).map(|v| schema.cells_in(v, &rows)).collect::<Result<_>>()?;
        // A missing value is fitted as the median, and what follows from it is then thrown away.
        let as_values = |v: usize, cells: &[f64]| -> Vec<f64> {
            let stand_in = mechanisms.of(v).median();
            cells.iter().map(|&cell| if cell.is_nan() { stand_in } else { schema.to_class(v, cell) }).collect()
        };
        let seen = replayed.clone();
        let before: Vec<Vec<f64>> = seen.iter().enumerate().map(|(v, cells)| as_values(v, cells)).collect();
        let (mut after, mut is_moved) = (before.clone(), vec![false; schema.width()]);
        for v in mechanisms.order() {
            let mechanism = mechanisms.of(v);
            is_moved[v] = mechanism.causes.iter().any(|&u| is_moved[u]);
            if is_moved[v] {
                let (was, would_be) = (mechanism.given_all(&before, height)?, mechanism.given_all(&after, height)?);
                let value = |row: usize| would_be.value(row, was.noise(row, before[v][row]));
                for (row, cell) in schema.to_cells(v, (0..height).map(value).collect(), None).into_iter().enumerate() {
                    if mechanism.causes.iter().any(|&u| is_moved[u] && replayed[u][row] != seen[u][row]) {
                        let is_lost = |&u: &usize| seen[u][row].is_nan() || replayed[u][row].is_nan();
                        replayed[v][row] =
                            if mechanism.causes.iter().chain([&v]).any(is_lost) { f64::NAN } else { cell };
                    }
                }
            }
            if let Some(action) = actions[v] {
                replayed[v].iter_mut().for_each(|cell| *cell = action.apply(*cell));
                is_moved[v] = true;
            }
            after[v] = as_values(v, &replayed[v]);
        }
        schema.to_table(replayed)
    }
}
