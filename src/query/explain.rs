//! Which mechanism made a row unusual, against the ordinary rows of a table.

use crate::data::AsTable;
use crate::discover::Discover;
use crate::error::Result;
use crate::model::{CausalModel, Explanation};

/// [`CausalModel::explain`], with `data` as the ordinary rows. If that is not the table that the model was fitted on,
/// the model's graph is fitted to it first.
///
/// # Errors
///
/// As for that method, and for [`CausalModel::fit`].
pub fn explain(data: &impl AsTable, model: &CausalModel, rows: &impl AsTable) -> Result<Explanation> {
    let table = data.as_table()?;
    if table.fingerprint() == model.fingerprint {
        return model.explain(rows);
    }
    Discover::new().options(model.options.clone()).fit_to(&table, model.graph())?.explain(rows)
}
