//! Rows that are simulated from a model's mechanisms.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::beyond::Extended;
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
        let model = &*self.of_single_rows()?;
        let frame = &model.filled;
        let actions = intervention.by_variable(frame)?;
        Dataset::check_limits(rows, frame.width())?;
        let (mut rng, mut values) = (ChaCha8Rng::seed_from_u64(seed), vec![Vec::new(); frame.width()]);
        for v in model.mechanisms.order() {
            values[v] = match actions[v] {
                Some(Action::Set(cell)) => vec![frame.to_class(v, cell); rows],
                action => {
                    let law = Extended::new(model.mechanisms.of(v)).at(&values, rows)?;
                    let natural = (0..rows).map(|row| law.carried(row, law.given.draw(row, &mut rng)));
                    natural.map(|value| action.map_or(value, |action| action.apply(value))).collect()
                }
            };
        }
        for (v, values) in values.iter_mut().enumerate() {
            *values = match actions[v] {
                Some(Action::Set(cell)) => vec![cell; rows],
                _ => frame.to_cells(v, std::mem::take(values), Some(&mut rng)),
            };
        }
        frame.to_table(values)
    }

    /// Each of some rows as it would have been with some variables set, and its own noise kept. Columns and labels are
    /// found by name. A moved variable gets a gap where it or one of its parents has one, or has a label that was not fitted.
    ///
    /// # Errors
    ///
    /// If a name or a label is unknown, or the rows lack a variable.
    pub fn replay(&self, rows: &impl AsTable, intervention: &Intervention) -> Result<DataTable> {
        let (model, rows) = (&*self.of_single_rows()?, rows.as_table()?);
        let (frame, actions, height) = (&model.filled, intervention.by_variable(&model.filled)?, rows.nrows());
        let mut replayed: Vec<Vec<f64>> =
            (0..frame.width()).map(|v| frame.cells_in(v, &rows)).collect::<Result<_>>()?;
        // A gap is fitted as the value of the first row, and what follows from it is then thrown away.
        let as_values = |v: usize, cells: &[f64]| -> Vec<f64> {
            let stand_in = frame.raw_in(v, &[0])[0];
            cells.iter().map(|&cell| if cell.is_nan() { stand_in } else { frame.to_class(v, cell) }).collect()
        };
        let seen = replayed.clone();
        let before: Vec<Vec<f64>> = seen.iter().enumerate().map(|(v, cells)| as_values(v, cells)).collect();
        let (mut after, mut is_moved) = (before.clone(), vec![false; frame.width()]);
        for v in model.mechanisms.order() {
            let mechanism = model.mechanisms.of(v);
            is_moved[v] = mechanism.causes.iter().any(|&u| is_moved[u]);
            if is_moved[v] {
                let extended = Extended::new(mechanism);
                let (was, would_be) = (extended.at(&before, height)?, extended.at(&after, height)?);
                let value = |row: usize| {
                    let noise = was.given.noise(row, was.taken_back(row, before[v][row]));
                    would_be.carried(row, would_be.given.value(row, noise))
                };
                for (row, cell) in frame.to_cells(v, (0..height).map(value).collect(), None).into_iter().enumerate() {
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
        frame.to_table(replayed)
    }
}
