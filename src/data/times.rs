//! Which column of a table is the time, and each row's time by it.

use super::dates::{self, Clock};
use super::{DataTable, Kind, LeftOut};
use crate::error::{Error, Result};
use crate::numeric::stats::{range, sorted};

/// Names that only a time has, and the parts of a date that come round again.
const TIME_NAMES: [&str; 10] =
    ["time", "date", "datetime", "timestamp", "year", "yr", "period", "wave", "step", "epoch"];
const PART_NAMES: [&str; 6] = ["quarter", "month", "week", "day", "hour", "minute"];
/// Whole numbers in this range may be years.
const YEARS: std::ops::RangeInclusive<f64> = 1700.0..=2200.0;
/// A time may be off its step by this share of a step, as a logger's clock or a short month is.
pub(super) const JITTER: f64 = 0.12;

pub(crate) struct Times {
    /// The column that is the time, and then any that hold further parts of it.
    pub columns: Vec<usize>,
    /// For each row.
    pub values: Vec<f64>,
    /// Whether those are days since 1970.
    pub in_days: bool,
}

/// What a column's name and values say of it. The first that any column has wins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Look {
    Dates,
    TimeOfDay,
    NamedTime,
    Time,
    /// It may be the time, and does not say which way the rows run.
    Doubtful,
    Other,
}

/// How a column changes from row to row within runs.
struct Course {
    rises: usize,
    falls: usize,
    /// Whether no run has a value twice.
    is_distinct: bool,
    /// Whether its values are whole numbers, and most of them one step from the next.
    counts: bool,
}

impl Course {
    fn of(cells: &[f64], runs: &[Vec<usize>]) -> Self {
        let pairs = || runs.iter().flat_map(|rows| rows.windows(2));
        let mut intervals = Vec::new();
        for rows in runs {
            let values = sorted(rows.iter().map(|&row| cells[row]).filter(|cell| !cell.is_nan()).collect());
            intervals.extend(values.windows(2).map(|pair| pair[1] - pair[0]));
        }
        let is_distinct = !intervals.contains(&0.0);
        intervals.retain(|&interval| interval > 0.0);
        let (least, _) = range(&intervals);
        let single = intervals.iter().filter(|&&interval| interval < least * (1.0 + JITTER)).count();
        Self {
            rises: pairs().filter(|pair| cells[pair[1]] > cells[pair[0]]).count(),
            falls: pairs().filter(|pair| cells[pair[1]] < cells[pair[0]]).count(),
            is_distinct,
            counts: 2 * single > intervals.len() && cells.iter().all(|cell| cell.is_nan() || cell.fract() == 0.0),
        }
    }
}

impl Times {
    /// Those of the column that is `named`, or else of the one that is clearly the time. `runs` has the rows of each run.
    ///
    /// Fails if a column looks like the time, and cannot order the rows.
    pub fn find(table: &DataTable, named: Option<&str>, runs: &[Vec<usize>]) -> Result<Option<Self>> {
        if let Some(name) = named {
            return Self::named(table, name, runs).map(Some);
        }
        match (0..table.ncols()).map(|column| (look(table, column, runs), column)).min() {
            Some((Look::Doubtful, column)) => Err(fault(table, column, UNORDERED, &[0, 1])),
            Some((Look::Other, _)) | None => Ok(None),
            Some((_, column)) => Self::of(table, column, runs).map(Some),
        }
    }

    /// Those of the column of this name.
    pub fn named(table: &DataTable, name: &str, runs: &[Vec<usize>]) -> Result<Self> {
        Self::of(table, table.names.require(name)?, runs)
    }

    /// A date that repeats within a run is joined with the time of day, and a year with the other parts of its date.
    fn of(table: &DataTable, column: usize, runs: &[Vec<usize>]) -> Result<Self> {
        check_whole(table, column)?;
        let cells = table.column_at(column);
        let levels = &table.described(column).levels;
        let mut times = Self { columns: vec![column], values: cells.to_vec(), in_days: true };
        match (levels.kind, levels.clock) {
            (Kind::Labels, _) => return Err(fault(table, column, UNORDERED, &[0, 1])),
            (_, Some(Clock::Days)) => {}
            (_, Some(Clock::Hours)) => times.values.iter_mut().for_each(|hours| *hours /= 24.0),
            (_, None) => match dates::decoded(cells) {
                Some(days) => times.values = days,
                None => times.in_days = false,
            },
        }
        let repeats = |times: &Self| !Course::of(&times.values, runs).is_distinct;
        if repeats(&times) && cells.iter().all(|cell| YEARS.contains(cell)) && levels.clock.is_none() {
            times.add_parts_of_year(table)?;
        }
        if repeats(&times) && times.in_days && times.values.iter().all(|days| days.fract() == 0.0) {
            let of_day = (0..table.ncols()).find(|&j| table.described(j).levels.clock == Some(Clock::Hours));
            let parts = [
                (of_day.or(named(table, "hour")), 24.0),
                (named(table, "minute").filter(|_| of_day.is_none()), 1440.0),
            ];
            for (part, in_a_day) in parts {
                let Some(cells) = times.part(table, part)? else { continue };
                times.values.iter_mut().zip(cells).for_each(|(time, cell)| *time += cell / in_a_day);
            }
        }
        Ok(times)
    }

    /// The numbers of one more column of the time. A month may go by its name.
    fn part(&mut self, table: &DataTable, column: Option<usize>) -> Result<Option<Vec<f64>>> {
        let Some(column) = column else { return Ok(None) };
        self.columns.push(column);
        let numbers = numbers(table, column);
        match numbers.iter().position(|number| number.is_nan()) {
            Some(row) => Err(fault(table, column, "has a value that is missing, or is no part of a date", &[row])),
            None => Ok(Some(numbers)),
        }
    }

    fn add_parts_of_year(&mut self, table: &DataTable) -> Result<()> {
        let Some(name) = ["month", "week", "quarter"].into_iter().find(|name| named(table, name).is_some()) else {
            return Ok(());
        };
        let parts = self.part(table, named(table, name))?.unwrap_or_default();
        let days = self.part(table, named(table, "day").filter(|_| name == "month"))?;
        for (row, (time, part)) in self.values.iter_mut().zip(parts).enumerate() {
            let [year, part, day] =
                [*time, part, days.as_ref().map_or(1.0, |days| days[row])].map(|number| number as i64);
            let date = match name {
                "month" => dates::days(year, part, day),
                "week" => dates::week(year, part),
                _ => dates::quarter(year, part),
            };
            *time = date.ok_or_else(|| fault(table, self.columns[1], "has a value that makes no date", &[row]))?;
        }
        self.in_days = true;
        Ok(())
    }

    /// The rows in time order. Those of one time keep theirs.
    pub fn order(&self) -> Vec<usize> {
        let mut rows = Vec::from_iter(0..self.values.len());
        rows.sort_by(|&a, &b| self.values[a].total_cmp(&self.values[b]));
        rows
    }
}

const UNORDERED: &str = "looks like the time, but its order is not clear. Write it as dates such as 2024-01-31, name the \
    column that is the time, or exclude this one if the file is in time order";

fn named(table: &DataTable, name: &str) -> Option<usize> {
    table.names.iter().position(|own| own.eq_ignore_ascii_case(name))
}

/// A column's cells, with categories such as `March` and `Q2` as their numbers. Other categories are NaN.
fn numbers(table: &DataTable, column: usize) -> Vec<f64> {
    let labels = &table.described(column).levels.labels;
    let number = |label: &String| {
        let label = label.trim().to_lowercase();
        dates::month(&label)
            .or_else(|| label.trim_start_matches(['q', 'w', 'm']).parse().ok())
            .map_or(f64::NAN, |n| n as f64)
    };
    let mut cells = table.column_at(column).to_vec();
    if !labels.is_empty() {
        super::column::recode(&mut cells, &labels.iter().map(number).collect::<Vec<_>>());
    }
    cells
}

fn look(table: &DataTable, column: usize, runs: &[Vec<usize>]) -> Look {
    let described = table.described(column);
    let cells = table.column_at(column);
    let name = table.names[column].to_lowercase();
    let is_time_word = |word: &str| TIME_NAMES.contains(&word) || PART_NAMES.contains(&word) || word == "t";
    let has_time_word = name.split(|c: char| !c.is_alphabetic()).any(is_time_word);
    let is_part = PART_NAMES.contains(&&name[..]);
    let has_role = matches!(described.left_out, Some(LeftOut::Group | LeftOut::Intervened | LeftOut::MostlyGaps));
    let is_whole = || cells.iter().all(|cell| cell.is_nan() || cell.fract() == 0.0);
    if has_role || !(has_time_word || described.levels.clock.is_some() || is_whole()) {
        return Look::Other;
    }
    let Course { rises, falls, is_distinct, .. } = Course::of(cells, runs);
    match described.levels.clock {
        _ if rises + falls == 0 => return Look::Other,
        Some(Clock::Days) => return Look::Dates,
        Some(Clock::Hours) => return Look::TimeOfDay,
        None if described.levels.kind == Kind::Labels => {
            let has_year = |label: &String| {
                label.split(|c: char| !c.is_ascii_digit()).any(|run| run.parse().is_ok_and(|n| YEARS.contains(&n)))
            };
            let Course { rises, falls, .. } = Course::of(&numbers(table, column), runs);
            let names_times = is_distinct && (has_time_word || described.levels.labels.iter().all(has_year));
            let is_forward = is_part && 2 * falls < rises;
            return if (names_times && !is_forward) || (is_part && falls > rises) {
                Look::Doubtful
            } else {
                Look::Other
            };
        }
        None => {}
    }
    let days = dates::decoded(cells);
    let counts =
        Course::of(days.as_deref().unwrap_or(cells), runs).counts || (days.is_some() && Course::of(cells, runs).counts);
    let is_calendar = counts && (days.is_some() || cells.iter().all(|cell| YEARS.contains(cell)));
    let is_monotone = rises.min(falls) == 0;
    match () {
        _ if TIME_NAMES.contains(&&name[..]) && (is_monotone || is_whole()) => Look::NamedTime,
        // The hours of many days, or months that cross a new year, come round again.
        _ if is_part && !is_monotone && 2 * falls < rises => Look::Other,
        _ if is_part && !is_monotone && 2 * rises < falls => Look::Doubtful,
        _ if is_distinct && (is_calendar || (has_time_word && counts) || (is_part && is_monotone)) => Look::Time,
        _ if is_distinct && counts && name == "index" => {
            if is_monotone {
                Look::Time
            } else {
                Look::Doubtful
            }
        }
        _ if rises == 0 && (is_calendar || is_part || (is_distinct && counts)) => Look::Doubtful,
        _ => Look::Other,
    }
}

pub(super) fn fault(table: &DataTable, column: usize, fault: &'static str, rows: &[usize]) -> Error {
    let lines = rows.iter().filter_map(|&row| table.line_of(row)).collect();
    Error::BadTimes { column: table.names[column].clone(), fault, rows: rows.to_vec(), lines }
}

pub(super) fn check_whole(table: &DataTable, column: usize) -> Result<()> {
    let missing = table.column_at(column).iter().position(|cell| cell.is_nan());
    missing.map_or(Ok(()), |row| {
        Err(fault(table, column, "has a missing value, and each row needs its place in time", &[row]))
    })
}
