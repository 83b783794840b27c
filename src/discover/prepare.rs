//! Which of a table's rows count, and for how much.

use super::Discover;
use crate::confidence::{dependent_rows, outliers, subjects};
use crate::data::{AsTable, DataTable, Frame, LeftOut, Study, TableSummary, inspect};
use crate::error::Result;
use crate::graph::Allowed;
use crate::model::{Prepared, Unrolling};
use crate::numeric::parallel;
use crate::progress::{Stage, Watch};

impl Discover {
    /// How [`Discover::fit`] takes each column of a table. Fails if a column that a setting names is not there.
    pub fn summary(&self, data: &impl AsTable) -> Result<TableSummary> {
        let table = self.with_roles(data.as_table()?)?;
        Ok(if self.options.lags > 0 { self.on_timeline(table)?.0 } else { table }.summary())
    }

    pub(super) fn with_roles(&self, mut table: DataTable) -> Result<DataTable> {
        for (column, role) in [(&self.options.group, LeftOut::Group), (&self.options.intervened, LeftOut::Intervened)] {
            if let Some(column) = column {
                table = table.leaving_out(column, role)?;
            }
        }
        Ok(table)
    }

    /// With lags, it is the unrolled table that is prepared.
    pub(super) fn prepare_or_unroll(&self, table: DataTable) -> Result<(Prepared, Option<Unrolling>)> {
        match self.options.lags {
            0 => Ok((self.prepare(table, &self.options.observer.watch())?, None)),
            _ => self.unroll(table).map(|(prepared, unrolling)| (prepared, Some(unrolling))),
        }
    }

    /// Checks the settings, and works out which rows count, and for how much.
    pub(crate) fn prepare(&self, table: DataTable, watch: &Watch) -> Result<Prepared> {
        let options = &self.options;
        options.validate()?;
        options.check_no_lags()?;
        let whole = Frame::new(self.with_roles(table)?)?;
        let allowed = Allowed::new(&options.knowledge, &whole)?;
        let (mut diagnostics, mut study) = (inspect(&whole), Study::default());
        diagnostics.extend(allowed.diagnostic());
        watch.begin(Stage::Preparing, whole.width())?;

        if let Some(column) = &options.intervened {
            study.read_experiments(&whole, column)?;
        }
        let detect = || options.group.is_none().then(|| dependent_rows::detect(&whole, &mut study, &mut diagnostics));
        let (sorted, clusters) = parallel::alongside(|| Some(whole.sorted_by_content()), detect);
        let (mut frame, mut clusters) = (sorted.unwrap_or_else(|| whole.clone()), clusters.flatten());
        watch.check()?;
        if !options.keep_outliers {
            frame = outliers::set_aside(&frame, &mut diagnostics);
        }
        if let Some(column) = &options.group {
            let (centred, subjects) = subjects::within_subjects(&frame, column, &mut study)?;
            (frame, clusters) = (centred, Some(subjects));
        }
        Ok(Prepared { whole, frame, study, clusters, allowed, diagnostics })
    }
}
