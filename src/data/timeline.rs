//! Where each row of a time series or a panel stands: in which run, and at which step.

use std::collections::HashMap;

use super::dates::weekday;
use super::times::{JITTER, Times, check_whole, fault};
use super::{DataTable, LeftOut};
use crate::error::Result;
use crate::numeric::simd::add_scaled;
use crate::numeric::stats::{range, sorted};

/// The mean length of a month, and an hour, in days.
const MONTH: f64 = 365.2425 / 12.0;
const HOUR: f64 = 1.0 / 24.0;

pub(crate) struct Timeline {
    /// For each of the table's rows. Runs are numbered from 0, as they are first met.
    pub runs: Vec<usize>,
    /// For each row. With times, all runs count from the earliest; without, each from its own start.
    pub steps: Vec<usize>,
    pub run_count: usize,
    /// The column that gave the order, and then any that hold further parts of the time.
    pub clock: Vec<usize>,
    /// The steps in the calendar's own cycle: the hours of a day, the days of a week, or the months or quarters of a year.
    pub cycle: Option<usize>,
    rows: HashMap<(usize, usize), usize, foldhash::fast::FixedState>,
    first_steps: Vec<usize>,
}

impl Timeline {
    /// Fails if a row lacks its run or its time, if the times of a run repeat or are uneven, or if it is not clear which
    /// column is the time.
    pub fn new(table: &DataTable, group: Option<&str>, time: Option<&str>) -> Result<Self> {
        let runs = match group {
            Some(name) => number_runs(table, table.names.require(name)?)?,
            None => vec![0; table.nrows()],
        };
        let run_count = runs.iter().max().map_or(0, |last| last + 1);
        let mut members = vec![Vec::new(); run_count];
        runs.iter().enumerate().for_each(|(row, &run)| members[run].push(row));
        let mut steps = vec![0; runs.len()];
        let mut clock = Vec::new();
        let mut cycle = None;
        if let Some(mut times) = Times::find(table, time, &members)? {
            if times.in_days {
                members.iter().for_each(|rows| undo_turning_back(&mut times.values, rows));
            }
            let step;
            (steps, step) = steps_by_clock(table, &times, members.clone())?;
            let cycles = [(HOUR, 24), (1.0, 7), (MONTH, 12), (3.0 * MONTH, 4)];
            cycle = cycles.iter().find(|own| times.in_days && (step / own.0 - 1.0).abs() < JITTER).map(|own| own.1);
            clock = times.columns;
        } else {
            members.iter().for_each(|rows| rows.iter().enumerate().for_each(|(step, &row)| steps[row] = step));
        }
        let first_steps = members.iter().map(|rows| rows.iter().map(|&row| steps[row]).min().unwrap_or(0)).collect();
        let rows = (0..runs.len()).map(|row| ((runs[row], steps[row]), row)).collect();
        Ok(Self { runs, steps, run_count, clock, cycle, rows, first_steps })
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
        group_means(&self.runs, values)
    }

    /// For each of some rows in time order, the number of its block: a stretch of one run that is long beside `lags`, so
    /// that blocks are nearly independent. Its length also grows as the cube root of the rows, as a block bootstrap's does.
    pub fn blocks(&self, rows: &[usize], lags: usize) -> Vec<usize> {
        let wanted = (super::Study::STRETCH * ((lags + 1) as f64).max((rows.len() as f64).cbrt() / 2.0)) as usize;
        let length = wanted.min(rows.len() / super::Dataset::MIN_ROWS).max(1);
        let stretches = rows.chunk_by(|&a, &b| self.runs[a] == self.runs[b]).flat_map(|run| run.chunks(length));
        stretches.enumerate().flat_map(|(block, rows)| std::iter::repeat_n(block, rows.len())).collect()
    }

    /// The table with its times and any other dates out of the graph, and with a note of how its rows were ordered.
    pub fn without_times(&self, table: &DataTable) -> Result<DataTable> {
        let mut table = table.clone();
        for column in 0..table.ncols() {
            let described = table.described(column);
            if self.clock.contains(&column) || (described.levels.clock.is_some() && described.left_out.is_none()) {
                table = table.leaving_out(&table.names[column], LeftOut::Time)?;
            }
        }
        let note = self.note(&table);
        let notes = &mut std::sync::Arc::make_mut(&mut table.source).notes;
        notes.extend((!notes.contains(&note)).then_some(note));
        Ok(table)
    }

    fn note(&self, table: &DataTable) -> String {
        let Some(&column) = self.clock.first() else {
            return "No column looks like the time, so the rows are taken in the file's order, the oldest first."
                .to_owned();
        };
        let always =
            |steps: isize| (0..self.runs.len()).all(|row| self.shifted(row, steps).is_none_or(|other| other > row));
        let way = match (always(1), always(-1)) {
            (true, _) => "The file runs from the oldest row to the newest",
            (_, true) => "The file runs from the newest row to the oldest, and is read in reverse",
            _ => "The file is not in its order, and the rows are sorted by it",
        };
        format!("Column {:?} gives the time. {way}.", table.names[column])
    }
}

/// For each row, the mean of the values that its group has. Missing ones do not count.
pub(crate) fn group_means(groups: &[usize], values: &[f64]) -> Vec<f64> {
    let mut sums = vec![(0.0, 0.0); groups.iter().max().map_or(0, |last| last + 1)];
    for (&group, value) in groups.iter().zip(values).filter(|(_, value)| !value.is_nan()) {
        sums[group] = (sums[group].0 + value, sums[group].1 + 1.0);
    }
    groups.iter().map(|&group| sums[group].0 / f64::max(sums[group].1, 1.0)).collect()
}

/// For each row, the effect of its period, when each run has its own level too. Where runs have different periods, the two
/// are found in turns.
pub(crate) fn period_effects(values: &[f64], runs: &[usize], periods: &[usize]) -> Vec<f64> {
    const TURNS: usize = 30;
    let mut effects = vec![0.0; values.len()];
    for groups in [runs, periods].repeat(TURNS) {
        let mut left = values.to_vec();
        add_scaled(&mut left, -1.0, &effects);
        effects = group_means(groups, &left);
    }
    effects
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

/// When daylight saving ends, on a Sunday night, a local clock has one hour twice. The rows of a run from then on are
/// moved an hour later, if the file has them in order.
fn undo_turning_back(times: &mut [f64], rows: &[usize]) {
    let mut rows = rows.to_vec();
    if times[rows[0]] > times[rows[rows.len() - 1]] {
        rows.reverse();
    }
    let local: Vec<f64> = rows.iter().map(|&row| times[row]).collect();
    let mut offset = 0.0;
    for k in 2..rows.len() {
        let step = local[k - 1] - local[k - 2];
        let jump = ((local[k] - local[k - 1] - step) / HOUR * 60.0).round() / 60.0;
        let is_sunday_night = weekday(local[k]) == 6.0 && local[k].rem_euclid(1.0) < 4.0 * HOUR;
        // Once it has been turned back, it is turned forward again in spring.
        if is_sunday_night
            && step > 0.0
            && step < 1.5 * HOUR
            && (jump == -1.0 && local[k] <= local[k - 1] || jump == 1.0 && offset > 0.0)
        {
            offset -= jump * HOUR;
        }
        times[rows[k]] += offset;
    }
}

/// Each row's step, and the length of one. `members` are the rows of each run.
fn steps_by_clock(table: &DataTable, times: &Times, mut members: Vec<Vec<usize>>) -> Result<(Vec<usize>, f64)> {
    let Times { columns, values, in_days } = times;
    let mut intervals = Vec::new();
    members.iter_mut().for_each(|rows| rows.sort_by(|&a, &b| values[a].total_cmp(&values[b])));
    for pair in members.iter().flat_map(|rows| rows.windows(2)) {
        if values[pair[0]] == values[pair[1]] {
            return Err(fault(table, columns[0], "has one time twice in a run", pair));
        }
        intervals.push(values[pair[1]] - values[pair[0]]);
    }
    let step = usual_step(sorted(intervals), *in_days);
    // Daylight saving makes an interval an hour shorter or longer.
    let changes: &[f64] = if *in_days && step > 1.5 * HOUR { &[-HOUR, 0.0, HOUR] } else { &[0.0] };
    let (start, _) = range(values);
    let mut steps = vec![0; values.len()];
    for rows in &members {
        steps[rows[0]] = (((values[rows[0]] - start) / step).round() as usize).min(usize::MAX / 2);
        for pair in rows.windows(2) {
            let mut counts = changes.iter().map(|change| (values[pair[1]] - values[pair[0]] + change) / step);
            let Some(count) = counts.find(|count| (count - count.round().max(1.0)).abs() <= JITTER) else {
                return Err(fault(table, columns[0], "has times that are no whole number of steps apart", pair));
            };
            steps[pair[1]] = steps[pair[0]].saturating_add(count.round() as usize).min(usize::MAX / 2);
        }
    }
    Ok((steps, step))
}

/// The step that sorted intervals show, even if most of them skip one. Months differ in length, so they get their mean.
fn usual_step(intervals: Vec<f64>, in_days: bool) -> f64 {
    let Some(&short) = intervals.get(intervals.len() / 4) else { return 1.0 };
    let single: Vec<f64> = intervals.into_iter().filter(|interval| (interval / short - 1.0).abs() <= JITTER).collect();
    let (step, (least, greatest)) = (single[single.len() / 2], range(&single));
    let months = (step / MONTH).round().max(1.0) * MONTH;
    if in_days && least < greatest && (step / months - 1.0).abs() < JITTER / 4.0 { months } else { step }
}
