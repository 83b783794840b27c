//! A table under the options of `discover`.

use super::Discover;
use crate::data::{AsTable, DataTable, TableSummary};
use crate::error::Result;
use crate::prepare::{Prepared, Unrolling, with_roles};
use crate::progress::Watch;

impl Discover {
    /// How [`Discover::fit`] takes each column of a table. Fails if a column that a setting names is not there.
    pub fn summary(&self, data: &impl AsTable) -> Result<TableSummary> {
        let table = with_roles(data.as_table()?, &self.options)?;
        Ok(if self.options.lags > 0 { self.on_timeline(table)?.0 } else { table }.summary())
    }

    /// With lags, it is the unrolled table that is prepared.
    pub(super) fn prepare_or_unroll(&self, table: DataTable) -> Result<(Prepared, Option<Unrolling>)> {
        match self.options.lags {
            0 => Ok((self.prepare(table, &self.options.observer.watch())?, None)),
            _ => self.unroll(table).map(|(prepared, unrolling)| (prepared, Some(unrolling))),
        }
    }

    pub(crate) fn prepare(&self, table: DataTable, watch: &Watch) -> Result<Prepared> {
        Prepared::new(table, &self.options, watch)
    }
}
