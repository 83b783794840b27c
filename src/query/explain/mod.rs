//! Which mechanism made a row unusual.

mod surprise;
mod tails;

use std::ops::Range;

use surprise::{Hearing, Jury, UNSEEN, Verdict};

use super::Value;
use crate::data::{AsTable, DataTable, Diagnostic, Frame};
use crate::error::Result;
use crate::model::CausalModel;
use crate::numeric::parallel;
use crate::numeric::special::{chi_squared_tail, normal_tail};
use crate::numeric::stats::{Scale, picked, sorted, spread_rows};
use crate::progress::Stage;

/// The share of ordinary rows that are called unusual.
const ERROR_RATE: f64 = 0.05;
/// The chance that a summary of ordinary rows finds any mechanism changed.
const CHANGE_RATE: f64 = 0.01;
/// The causes that every row lists. It lists more if they are all unusual.
const LEAST_CAUSES: usize = 3;
/// The table's rows that show what is ordinary.
const ORDINARY_ROWS: usize = 20_000;
/// The rows that are judged as one task.
const BATCH: usize = 2048;

/// For each of some rows, the variables whose own mechanism was surprised. It prints as a summary and a table.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Explanation {
    /// Each variable's mechanism over all the rows, the most surely changed first.
    pub mechanisms: Vec<Change>,
    /// Each row, in their order.
    pub rows: Vec<ExplainedRow>,
    /// Reasons to doubt the table, or the graph that was learned.
    pub diagnostics: Vec<Diagnostic>,
}

/// One row.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct ExplainedRow {
    /// Its number, counted from 1.
    pub row: usize,
    /// Whether none of its causes is unusual. That holds in about 95 of 100 rows like the table's.
    pub ordinary: bool,
    /// The most surprised variables, the likeliest cause first. One with a gap is not among them.
    pub causes: Vec<Cause>,
}

/// One variable in one row.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Cause {
    /// The variable.
    pub name: String,
    /// Its value.
    pub value: Value,
    /// Its mean given its parents, or its likeliest label.
    pub expected: Value,
    /// The chance of a value as far from that. Below 1 in the table's rows, it is an extrapolation.
    pub p_value: f64,
    /// Minus the logarithm of that, which still ranks causes where the chance rounds to 0.
    pub surprise: f64,
    /// Whether it is enough to make the row unusual.
    pub unusual: bool,
}

/// One variable's mechanism, over all the rows.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Change {
    /// The variable.
    pub name: String,
    /// Whether its values lie to one side of what was expected, or further from it, by more than chance explains.
    pub changed: bool,
    /// The p-value of that test.
    pub p_value: f64,
    /// The unusual rows in which it is the first cause.
    pub first_in: usize,
    /// The mean of its surprises. In ordinary rows it is about 1.
    pub surprise: f64,
}

/// Ranks, in each of `rows`, the variables whose own mechanism was surprised, so that a fault is named and its
/// consequences are not. `data` holds ordinary rows. [The manual](crate::manual::what_if) has the method.
///
/// # Errors
///
/// If the rows lack a variable or have labels for its numbers, or the observer cancels.
pub fn explain(data: &impl AsTable, model: &CausalModel, rows: &impl AsTable) -> Result<Explanation> {
    let (fitted, table) = (model.on(data)?, rows.as_table()?);
    let model = &*fitted.of_single_rows()?;
    let (frame, watch, seed) = (&model.filled, model.options.observer.watch(), model.options.seed);
    let cells: Vec<Vec<f64>> = (0..frame.width()).map(|v| cells_of(frame, v, &table)).collect::<Result<_>>()?;
    let some = spread_rows(frame.height(), ORDINARY_ROWS);
    let (jury, ordinary): (_, Vec<Vec<f64>>) =
        (Jury::new(model, &some)?, (0..frame.width()).map(|v| picked(&frame.recorded(v), &some)).collect());
    watch.begin(Stage::Estimating, some.len() + table.nrows())?;
    let hear = |cells: &[Vec<f64>], batch: &Range<usize>| {
        watch.advance(batch.len())?;
        let hearing = jury.hear(cells.iter().map(|cells| cells[batch.clone()].to_vec()).collect(), seed)?;
        let of_row = |row: usize| (0..frame.width()).map(|v| hearing.verdict(v, row)).collect();
        Ok::<(Vec<Verdicts>, _), crate::Error>(((0..batch.len()).map(of_row).collect(), hearing))
    };

    let usual =
        parallel::try_map(parallel::blocks(some.len(), BATCH), |batch| hear(&ordinary, &batch).map(|heard| heard.0))?
            .concat();
    let greatest =
        sorted(usual.iter().map(|row| row.iter().flatten().map(|own| own.surprise).fold(0.0, f64::max)).collect());
    let threshold = greatest[(((1.0 - ERROR_RATE) * (greatest.len() + 1) as f64) as usize).min(greatest.len() - 1)];

    let batches = parallel::try_map(parallel::blocks(table.nrows(), BATCH), |batch| {
        let (verdicts, hearing) = hear(&cells, &batch)?;
        let case = Case { frame, table: &table, cells: &cells, hearing: &hearing, start: batch.start, threshold };
        let rows: Vec<ExplainedRow> = verdicts.iter().enumerate().map(|(row, own)| case.explain(row, own)).collect();
        Ok::<_, crate::Error>((rows, verdicts))
    })?;
    let (rows, verdicts): (Vec<_>, Vec<_>) =
        batches.into_iter().flat_map(|(rows, verdicts)| rows.into_iter().zip(verdicts)).unzip();
    let mut mechanisms = parallel::map(frame.variables(), |v| change(frame, v, &usual, &verdicts, &rows));
    mechanisms.sort_by(|a, b| a.p_value.total_cmp(&b.p_value).then(b.surprise.total_cmp(&a.surprise)));
    Ok(Explanation { mechanisms, rows, diagnostics: fitted.diagnostics().to_vec() })
}

/// By variable.
type Verdicts = Vec<Option<Verdict>>;

fn cells_of(frame: &Frame, v: usize, table: &DataTable) -> Result<Vec<f64>> {
    let (cells, own) = (frame.cells_in(v, table)?, table.column(frame.name(v)).unwrap_or_default());
    Ok(cells.iter().zip(own).map(|(&cell, own)| if cell.is_nan() && !own.is_nan() { UNSEEN } else { cell }).collect())
}

/// A batch of the rows.
struct Case<'a> {
    frame: &'a Frame,
    table: &'a DataTable,
    cells: &'a [Vec<f64>],
    hearing: &'a Hearing<'a>,
    start: usize,
    /// The surprise that only the share [`ERROR_RATE`] of ordinary rows have in any variable.
    threshold: f64,
}

impl Case<'_> {
    fn explain(&self, row: usize, verdicts: &Verdicts) -> ExplainedRow {
        let mut ranked: Vec<(usize, f64)> =
            (0..verdicts.len()).filter_map(|v| Some((v, verdicts[v]?.surprise))).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let unusual = ranked.iter().filter(|&&(_, surprise)| surprise > self.threshold).count();
        let causes =
            ranked.into_iter().take(unusual.max(LEAST_CAUSES)).map(|(v, surprise)| self.cause(v, row, surprise));
        ExplainedRow { row: self.start + row + 1, ordinary: unusual == 0, causes: causes.collect() }
    }

    fn cause(&self, v: usize, row: usize, surprise: f64) -> Cause {
        let (name, levels, cell) = (self.frame.name(v), self.frame.levels(v), self.cells[v][self.start + row]);
        let as_written =
            |j: usize| Value::of_cell(self.table.column_at(j)[self.start + row], &self.table.described(j).levels);
        let unseen = (cell == UNSEEN).then(|| self.table.names.index_of(name).map(as_written)).flatten();
        Cause {
            name: name.to_owned(),
            value: unseen.unwrap_or_else(|| Value::of_cell(cell, levels)),
            expected: Value::of_cell(self.hearing.expected(v, row), levels),
            p_value: (-surprise).exp(),
            surprise,
            unusual: surprise > self.threshold,
        }
    }
}

/// Tests a variable's verdicts against those of the ordinary rows: their sizes by Fisher's sum, and their sides.
fn change(frame: &Frame, v: usize, usual: &[Verdicts], new: &[Verdicts], rows: &[ExplainedRow]) -> Change {
    let [usual, new] = [usual, new].map(|all| all.iter().filter_map(|row| row[v]).collect::<Vec<Verdict>>());
    let summary = |measure: fn(&Verdict) -> f64| {
        [&usual, &new].map(|all| Scale::of(&all.iter().map(measure).collect::<Vec<_>>()))
    };
    let (sizes, sides) = (summary(|own| own.surprise), summary(|own| own.side * own.surprise.sqrt()));
    let (count, mut p_value) = (new.len() as f64, 1.0);
    if !usual.is_empty() && !new.is_empty() {
        // The ordinary rows were themselves a sample, and the mechanism was fitted to them.
        let per_error = (count / (1.0 + 2.0 * count / usual.len() as f64)).sqrt();
        let z = |[usual, new]: [Scale; 2]| per_error * (new.mean - usual.mean) / usual.deviation.max(1.0);
        let of_sizes =
            chi_squared_tail((2.0 * count + 2.0 * count.sqrt() * z(sizes)).clamp(0.0, f64::MAX), 2.0 * count);
        p_value = (2.0 * of_sizes.min(2.0 * normal_tail(z(sides).abs()))).min(1.0);
    }
    let (name, surprise) = (frame.name(v), if new.is_empty() { 0.0 } else { sizes[1].mean });
    let first_in = rows.iter().filter(|row| !row.ordinary && row.causes[0].name == name).count();
    Change { name: name.to_owned(), changed: p_value < CHANGE_RATE / frame.width() as f64, p_value, first_in, surprise }
}
