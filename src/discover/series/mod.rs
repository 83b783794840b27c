//! Time series and panels, as a table like any other: the past stands beside the present, as columns that are given.

mod baseline;
mod cleaning;
mod older_past;
mod panel;
mod recorded;
mod seasons;
mod summary;

use cleaning::Cleaned;
pub(crate) use panel::Dynamics;
pub(super) use recorded::as_recorded;
pub(super) use summary::summarise;

use super::Discover;
use crate::data::{Column, DataTable, Dataset, Diagnostic, Frame, LeftOut, Study, Timeline, inspect};
use crate::error::{Error, Result};
use crate::graph::Allowed;
use crate::model::lagged_name;
use crate::numeric::stats::{picked, range};
use crate::prepare::{Prepared, Unrolling, outliers, with_roles};

/// A column whose steps differ by less than this share of its standard deviation only counts the time.
const EVEN: f64 = 1e-6;
/// The most values in the table that has each series at each lag. The search needs about 50 bytes for each.
const MOST_UNROLLED_CELLS: usize = 60_000_000;
/// The rows after an odd one are set aside too, up to so many, since it is in their past.
const AFTERMATH: usize = 3;

impl Discover {
    /// The table without the columns that only mark a time or a run, and its timeline.
    pub(super) fn on_timeline(&self, table: DataTable) -> Result<(DataTable, Timeline)> {
        let timeline = Timeline::new(&table, self.options.group.as_deref(), self.options.time.as_deref())?;
        let mut table = timeline.without_times(&table)?;
        for column in 0..table.ncols() {
            let (cells, described) = (table.column_at(column), table.described(column));
            let change = |row: usize| timeline.shifted(row, 1).map(|next| cells[next] / 2.0 - cells[row] / 2.0);
            let changes: Vec<f64> = (0..cells.len()).filter_map(change).filter(|change| !change.is_nan()).collect();
            let (least, greatest) = range(&changes);
            if described.left_out.is_none() && changes.len() > 1 && greatest - least <= EVEN * described.scale.deviation
            {
                table = table.leaving_out(
                    &table.names[column],
                    if least == 0.0 { LeftOut::FixedInRuns } else { LeftOut::Time },
                )?;
            }
        }
        Ok((table, timeline))
    }

    /// A table with a row for each step that has a past, and a column for each series at each lag.
    pub(super) fn unroll(&self, table: DataTable) -> Result<(Prepared, Unrolling)> {
        let (options, lags) = (&self.options, self.options.lags);
        options.validate()?;
        let (table, timeline) = self.on_timeline(with_roles(table, &self.options)?)?;
        let rows = timeline.rows_with_a_past(lags);
        if rows.len() < Dataset::MIN_ROWS {
            return Err(Error::TooFewSteps { found: rows.len(), needed: Dataset::MIN_ROWS, lags });
        }
        let frame = Frame::new(table.clone())?;
        Dataset::check_limits(rows.len(), frame.width() * (lags + 1))?;
        if rows.len() * frame.width() * (lags + 1) > MOST_UNROLLED_CELLS {
            return Err(Error::TooLarge {
                what: "values once each series is laid out at each lag",
                limit: MOST_UNROLLED_CELLS,
            });
        }
        let (known, mut diagnostics) = (Allowed::new(&options.knowledge, &frame)?, inspect(&frame));
        diagnostics.retain(|doubt| !matches!(doubt, Diagnostic::RowCounter { .. } | Diagnostic::Standardised { .. }));
        diagnostics.extend(known.diagnostic());

        let Cleaned { series, baselines, removed, is_odd, mut weight } =
            Cleaned::new(&frame, &timeline, lags, options.keep_outliers)?;

        let (mut columns, mut origins) = (Vec::new(), Vec::new());
        for lag in 0..=lags {
            let earlier: Vec<Option<usize>> = rows.iter().map(|&row| timeline.shifted(row, -(lag as isize))).collect();
            for (j, name) in series.names().iter().enumerate() {
                let values = earlier.iter().map(|row| row.map_or(f64::NAN, |row| series.column_at(j)[row])).collect();
                columns.push((lagged_name(name, lag), Column { levels: series.described(j).levels.clone(), values }));
                origins.push((j, Some(lag)));
            }
        }
        let dynamics = Dynamics::fit(&series, &timeline, &rows, lags);
        weight *= dynamics
            .as_ref()
            .map_or(1.0 - timeline.run_count as f64 / table.nrows() as f64, |dynamics| dynamics.weight);
        for (v, own) in baselines.iter().enumerate() {
            if own.is_empty() && timeline.run_count > 1 {
                let present = &mut columns[frame.column(v)].1.values;
                let within_runs = || {
                    picked(
                        &baseline::less(
                            series.column_at(frame.column(v)),
                            &timeline.run_means(series.column_at(frame.column(v))),
                        ),
                        &rows,
                    )
                };
                let corrected =
                    dynamics.as_ref().and_then(|own| own.corrected(frame.column(v))).unwrap_or_else(within_runs);
                present.iter_mut().zip(corrected).filter(|cell| !cell.0.is_nan()).for_each(|cell| *cell.0 = cell.1);
            }
            for (number, values) in (1..).zip(own) {
                columns.push((format!("{}(baseline {number})", frame.name(v)), Column::numbers(picked(values, &rows))));
                origins.push((frame.column(v), None));
            }
        }
        let mut experiments = Study::default();
        if let Some(column) = &options.intervened {
            experiments.read_experiments(&frame, column)?;
        }

        let (whole, variables) = (Frame::new(DataTable::from_columns(columns)?)?, frame.variables());
        let origin = |v: usize| origins[whole.table_column(v)];
        let copies: Vec<(usize, bool)> =
            (0..whole.width()).map(|v| (variables[origin(v).0], origin(v).1 != Some(0))).collect();
        let set_in = |&(v, is_past): &(usize, bool)| {
            (0..rows.len()).filter(|&i| !is_past && experiments.is_set_in(v, rows[i])).collect()
        };
        let is_outlier =
            if options.keep_outliers { vec![false; table.nrows()] } else { wild_rows(&series, &mut diagnostics)? };
        let is_near = |i: usize, steps: usize, marked: &[bool]| {
            (0..=steps).filter_map(|lag| timeline.shifted(rows[i], -(lag as isize))).any(|row| marked[row])
        };
        let is_usual: Vec<bool> = (0..rows.len()).map(|i| !is_near(i, lags.min(AFTERMATH), &is_odd)).collect();
        let tame: Vec<usize> = (0..rows.len()).filter(|&i| is_usual[i] && !is_near(i, lags, &is_outlier)).collect();
        if tame.len() < Dataset::MIN_ROWS {
            return Err(Error::TooFewSteps { found: tame.len(), needed: Dataset::MIN_ROWS, lags });
        }
        let prepared = Prepared {
            frame: whole.with_rows(&tame).sorted_by_content(),
            study: Study { weight, set_in: copies.iter().map(set_in).collect(), ..Study::default() },
            clusters: Some(timeline.blocks(&rows, lags)),
            allowed: known.of_copies(&copies, |v| origin(v).1 == Some(1)),
            whole: whole.clone(),
            diagnostics,
        };
        Ok((prepared, Unrolling { table, timeline, series, removed, rows, is_usual, origins }))
    }
}

/// For each row of the series, whether it has a value far outside the rest.
fn wild_rows(series: &DataTable, diagnostics: &mut Vec<Diagnostic>) -> Result<Vec<bool>> {
    let (tame, mut is_outlier) =
        (outliers::set_aside(&Frame::new(series.clone())?, diagnostics), vec![true; series.nrows()]);
    (0..tame.height()).for_each(|row| is_outlier[tame.table_row(row)] = false);
    Ok(is_outlier)
}
