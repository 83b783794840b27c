//! Time series and panels, as a table like any other: the past stands beside the present, as columns that are given.

mod baseline;
mod summary;

use baseline::Baseline;
pub(super) use summary::summarise;

use super::Discover;
use crate::data::{Column, DataTable, Dataset, Diagnostic, Frame, Kind, LeftOut, Study, Timeline, inspect, observed};
use crate::error::{Error, Result};
use crate::features::Ties;
use crate::graph::Allowed;
use crate::numeric::parallel;
use crate::numeric::stats::{Scale, picked, range};
use crate::prepare::{Prepared, Unrolling, outliers, with_roles};

/// A column whose steps differ by less than this share of its standard deviation only counts the time.
const EVEN: f64 = 1e-6;
/// This many of the commonest categories get a baseline.
const MOST_BASELINES: usize = 3;

impl Discover {
    /// The table without the columns that only mark a time or a run, and its timeline.
    pub(super) fn on_timeline(&self, table: DataTable) -> Result<(DataTable, Timeline)> {
        let timeline = Timeline::new(&table, self.options.group.as_deref())?;
        let mut table = timeline.without_dates(&table)?;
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
        let (known, mut diagnostics) = (Allowed::new(&options.knowledge, &frame)?, inspect(&frame));
        diagnostics.retain(|doubt| !matches!(doubt, Diagnostic::RowCounter { .. } | Diagnostic::Standardised { .. }));
        diagnostics.extend(known.diagnostic());

        let signals = parallel::map(0..frame.width(), |v| signals(&frame, v));
        let baseline = Baseline::find(&timeline, &signals.concat(), lags);
        let (cells, baselines): (Vec<_>, Vec<_>) =
            parallel::map(0..frame.width(), |v| cleaned(&frame, v, &signals[v], &baseline)).into_iter().unzip();
        let (mut series, removed) = (frame.to_table(cells)?, baseline.removed());
        series.source = table.source.clone();

        let (mut columns, mut origins) = (Vec::new(), Vec::new());
        for lag in 0..=lags {
            let earlier: Vec<Option<usize>> = rows.iter().map(|&row| timeline.shifted(row, -(lag as isize))).collect();
            for (j, name) in series.names().iter().enumerate() {
                let values = earlier.iter().map(|row| row.map_or(f64::NAN, |row| series.column_at(j)[row])).collect();
                let name = if lag == 0 { name.clone() } else { format!("{name}(t-{lag})") };
                columns.push((name, Column { levels: series.described(j).levels.clone(), values }));
                origins.push((j, Some(lag)));
            }
        }
        for (v, own) in baselines.iter().enumerate() {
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
        let is_tame = |&i: &usize| {
            !(0..=lags).filter_map(|lag| timeline.shifted(rows[i], -(lag as isize))).any(|row| is_outlier[row])
        };
        let tame: Vec<usize> = (0..rows.len()).filter(is_tame).collect();
        if tame.len() < Dataset::MIN_ROWS {
            return Err(Error::TooFewSteps { found: tame.len(), needed: Dataset::MIN_ROWS, lags });
        }
        let prepared = Prepared {
            frame: whole.with_rows(&tame).sorted_by_content(),
            study: Study { set_in: copies.iter().map(set_in).collect(), ..Study::default() },
            clusters: Some(timeline.blocks(&rows, lags)),
            allowed: known.of_copies(&copies, |v| origin(v).1 == Some(1)),
            whole: whole.clone(),
            diagnostics,
        };
        Ok((prepared, Unrolling { table, timeline, series, removed, rows, origins }))
    }
}

/// A series as numbers in standard units, with NaN for a missing value: its values, or whether it has each of its
/// commonest categories.
fn signals(frame: &Frame, v: usize) -> Vec<Vec<f64>> {
    let values = frame.raw(v);
    let standard = |values: Vec<f64>| {
        let scale = Scale::of(&observed(&values));
        values.into_iter().map(|value| if value.is_nan() { value } else { scale.standardise(value) }).collect()
    };
    let indicator = |class: usize| {
        values.iter().map(|&own| if own.is_nan() { own } else { f64::from(own == class as f64) }).collect()
    };
    match frame.classes(v) {
        Some(classes) => (0..classes.len().min(MOST_BASELINES)).map(indicator).map(standard).collect(),
        None => vec![standard(values.to_vec())],
    }
}

/// A series' cells with its baseline taken out. Categories and counts would not stay what they are, so they keep their
/// cells, and their baselines come as further columns.
fn cleaned(frame: &Frame, v: usize, signals: &[Vec<f64>], baseline: &Baseline) -> (Vec<f64>, Vec<Vec<f64>>) {
    let cells = frame.recorded(v);
    if baseline.removed() == Default::default() {
        (cells, Vec::new())
    } else if frame.levels(v).kind == Kind::Number && !Ties::are_many(&observed(&signals[0])) {
        (
            baseline.residuals(&signals[0]).into_iter().map(|residual| frame.scale(v).restore(residual)).collect(),
            Vec::new(),
        )
    } else {
        (cells, signals.iter().map(|signal| baseline.fitted(signal)).collect())
    }
}

/// For each row of the series, whether it has a value far outside the rest.
fn wild_rows(series: &DataTable, diagnostics: &mut Vec<Diagnostic>) -> Result<Vec<bool>> {
    let (tame, mut is_outlier) =
        (outliers::set_aside(&Frame::new(series.clone())?, diagnostics), vec![true; series.nrows()]);
    (0..tame.height()).for_each(|row| is_outlier[tame.table_row(row)] = false);
    Ok(is_outlier)
}
