//! Where each row of a time series or a panel stands: in which run, and at which step.

use std::collections::HashMap;

use super::dates::Clock;
use super::{DataTable, LeftOut};
use crate::error::{Error, Result};
use crate::numeric::stats::{range, sorted};

/// A time may be off its step by this share of a step, as a logger's clock or a short month is.
const JITTER: f64 = 0.12;
/// The mean length of a month, in days.
const MONTH: f64 = 365.2425 / 12.0;

pub(crate) struct Timeline {
    /// For each of the table's rows. Runs are numbered from 0, as they are first met.
    pub runs: Vec<usize>,
    /// For each row. With dates, all runs count from the earliest; without, each from its own start.
    pub steps: Vec<usize>,
    pub run_count: usize,
    /// The column of dates that gave the order.
    pub clock: Option<usize>,
    rows: HashMap<(usize, usize), usize, foldhash::fast::FixedState>,
    first_steps: Vec<usize>,
}

impl Timeline {
    /// Fails if a row lacks its run or its time, or if the times of a run repeat or are uneven.
    pub fn new(table: &DataTable, group: Option<&str>) -> Result<Self> {
        let runs = match group {
            Some(name) => number_runs(table, table.names.require(name)?)?,
            None => vec![0; table.nrows()],
        };
        let run_count = runs.iter().max().map_or(0, |last| last + 1);
        let mut members = vec![Vec::new(); run_count];
        runs.iter().enumerate().for_each(|(row, &run)| members[run].push(row));
        let is_clock = |&column: &usize| {
            let (described, cells) = (table.described(column), table.column_at(column));
            let moves = |rows: &Vec<usize>| rows.iter().any(|&row| cells[row] != cells[rows[0]]);
            described.levels.clock.is_some() && described.left_out.is_none() && members.iter().any(moves)
        };
        let dated: Vec<usize> = (0..table.ncols()).filter(is_clock).collect();
        let mut steps = vec![0; runs.len()];
        if dated.is_empty() {
            members.iter().for_each(|rows| rows.iter().enumerate().for_each(|(step, &row)| steps[row] = step));
        } else {
            steps = steps_by_clock(table, &dated, members.clone())?;
        }
        let first_steps = members.iter().map(|rows| rows.iter().map(|&row| steps[row]).min().unwrap_or(0)).collect();
        let rows = (0..runs.len()).map(|row| ((runs[row], steps[row]), row)).collect();
        Ok(Self { runs, steps, run_count, clock: dated.first().copied(), rows, first_steps })
    }

    /// The row of the same run so many steps later, or earlier if that is negative.
    pub fn shifted(&self, row: usize, steps: isize) -> Option<usize> {
        self.rows.get(&(self.runs[row], self.steps[row].checked_add_signed(steps)?)).copied()
    }

    /// The rows whose run began at least `lags` steps before, and has a row in those steps. They are in time order.
    pub fn rows_with_a_past(&self, lags: usize) -> Vec<usize> {
        let has_past = |&row: &usize| {
            self.steps[row] >= self.first_steps[self.runs[row]] + lags
                && (1..=lags).any(|lag| self.shifted(row, -(lag as isize)).is_some())
        };
        let mut rows: Vec<usize> = (0..self.runs.len()).filter(has_past).collect();
        rows.sort_by_key(|&row| (self.runs[row], self.steps[row]));
        rows
    }

    /// The steps from the first to the last.
    pub fn span(&self) -> usize {
        self.steps.iter().max().map_or(0, |last| last + 1)
    }

    /// For each row, the mean of the values that its run has.
    pub fn run_means(&self, values: &[f64]) -> Vec<f64> {
        let mut sums = vec![(0.0, 0.0); self.run_count];
        for (&run, value) in self.runs.iter().zip(values).filter(|(_, value)| !value.is_nan()) {
            sums[run] = (sums[run].0 + value, sums[run].1 + 1.0);
        }
        self.runs.iter().map(|&run| sums[run].0 / f64::max(sums[run].1, 1.0)).collect()
    }

    /// For each of some rows in time order, the number of its block: a stretch of one run that is long beside `lags`, so
    /// that blocks are nearly independent. Its length also grows as the cube root of the rows, as a block bootstrap's does.
    pub fn blocks(&self, rows: &[usize], lags: usize) -> Vec<usize> {
        let wanted = (super::Study::STRETCH * ((lags + 1) as f64).max((rows.len() as f64).cbrt() / 2.0)) as usize;
        let length = wanted.min(rows.len() / super::Dataset::MIN_ROWS).max(1);
        let stretches = rows.chunk_by(|&a, &b| self.runs[a] == self.runs[b]).flat_map(|run| run.chunks(length));
        stretches.enumerate().flat_map(|(block, rows)| std::iter::repeat_n(block, rows.len())).collect()
    }

    /// The table with its dates out of the graph.
    pub fn without_dates(&self, table: &DataTable) -> Result<DataTable> {
        let is_dated = |&column: &usize| table.described(column).levels.clock.is_some();
        let mut dated =
            (0..table.ncols()).filter(is_dated).filter(|&column| table.described(column).left_out.is_none());
        dated.try_fold(table.clone(), |table, column| table.leaving_out(&table.names[column], LeftOut::Time))
    }
}

fn fault(table: &DataTable, column: usize, fault: &'static str, rows: &[usize]) -> Error {
    let lines = rows.iter().filter_map(|&row| table.line_of(row)).collect();
    Error::BadTimes { column: table.names[column].clone(), fault, rows: rows.to_vec(), lines }
}

fn check_whole(table: &DataTable, column: usize) -> Result<()> {
    let gap = table.column_at(column).iter().position(|cell| cell.is_nan());
    gap.map_or(Ok(()), |row| {
        Err(fault(table, column, "has a missing value, and each row needs its place in time", &[row]))
    })
}

fn number_runs(table: &DataTable, column: usize) -> Result<Vec<usize>> {
    check_whole(table, column)?;
    let (mut numbers, mut runs) = (HashMap::new(), Vec::new());
    for cell in table.column_at(column) {
        let next = numbers.len();
        runs.push(*numbers.entry((cell + 0.0).to_bits()).or_insert(next));
    }
    Ok(runs)
}

/// Each row's time. A column of days and one of hours make one clock.
fn times(table: &DataTable, dated: &[usize]) -> Result<Vec<f64>> {
    let of_kind = |kind| dated.iter().copied().find(|&column| table.described(column).levels.clock == Some(kind));
    let mut times = vec![0.0; table.nrows()];
    for (column, per_day) in [(of_kind(Clock::Days), 1.0), (of_kind(Clock::Hours), 24.0)] {
        let Some(column) = column.filter(|_| times.iter().all(|time: &f64| time.fract() == 0.0)) else { continue };
        check_whole(table, column)?;
        times.iter_mut().zip(table.column_at(column)).for_each(|(time, cell)| *time += cell / per_day);
    }
    Ok(times)
}

/// Each row's step. `members` are the rows of each run.
fn steps_by_clock(table: &DataTable, dated: &[usize], mut members: Vec<Vec<usize>>) -> Result<Vec<usize>> {
    let (times, mut intervals) = (times(table, dated)?, Vec::new());
    members.iter_mut().for_each(|rows| rows.sort_by(|&a, &b| times[a].total_cmp(&times[b])));
    for pair in members.iter().flat_map(|rows| rows.windows(2)) {
        if times[pair[0]] == times[pair[1]] {
            return Err(fault(table, dated[0], "has one time twice in a run", pair));
        }
        intervals.push(times[pair[1]] - times[pair[0]]);
    }
    let (step, start, mut steps) = (usual_step(sorted(intervals)), range(&times).0, vec![0; times.len()]);
    for rows in &members {
        steps[rows[0]] = ((times[rows[0]] - start) / step).round() as usize;
        for pair in rows.windows(2) {
            let interval = (times[pair[1]] - times[pair[0]]) / step;
            if (interval - interval.round().max(1.0)).abs() > JITTER {
                return Err(fault(table, dated[0], "has times that are no whole number of steps apart", pair));
            }
            steps[pair[1]] = steps[pair[0]].saturating_add(interval.round() as usize).min(usize::MAX / 2);
        }
    }
    Ok(steps)
}

/// The step that sorted intervals show, even if most of them skip one. Months differ in length, so they get their mean.
fn usual_step(intervals: Vec<f64>) -> f64 {
    let short = intervals[intervals.len() / 4];
    let single: Vec<f64> = intervals.into_iter().filter(|interval| (interval / short - 1.0).abs() <= JITTER).collect();
    let (step, (least, greatest)) = (single[single.len() / 2], range(&single));
    let months = (step / MONTH).round().max(1.0) * MONTH;
    if least < greatest && (step / months - 1.0).abs() < JITTER / 4.0 { months } else { step }
}
