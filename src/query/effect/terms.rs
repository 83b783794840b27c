//! A question in terms of one table: its columns, the moves of the cause, and the measures of the outcome.

use super::{Among, Question};
use crate::data::{DataTable, Frame, Kind, LeftOut, Levels, RARE, observed};
use crate::error::{Error, Result, Setting, check_option, check_value};
use crate::numeric::stats::{Scale, quantile, sorted};
use crate::query::Value;

/// The points on the curve of a many-valued cause.
const CURVE_POINTS: usize = 19;
/// A number with at most so many values is compared value by value, as labels are.
const FEW_VALUES: usize = 5;
/// A mean so many standard deviations from 0 is taken off before the outcome is fitted.
const FAR_FROM_ZERO: f64 = 100.0;

/// Variables go by their columns in the table, and values are numbers or places among labels.
pub(super) struct Terms<'a> {
    pub question: &'a Question,
    pub table: &'a DataTable,
    pub cause: usize,
    pub outcome: usize,
    pub by: Option<usize>,
    pub through: Option<usize>,
    pub weights: Option<usize>,
    /// The columns that only recode the cause.
    pub copies: Vec<usize>,
    pub from: f64,
    /// The values that were asked for, and then those of the curve.
    pub to: Vec<f64>,
    pub asked: usize,
    /// The cause's values, if it has few. Otherwise it is a dose.
    pub arms: Vec<f64>,
    /// The cause's cells, in order.
    cells: Vec<f64>,
}

/// One number in each row, whose mean is asked for.
pub(super) struct Measure {
    pub label: Option<String>,
    /// The cell that counts as 1, if it is a share.
    pub event: Option<f64>,
    /// Takes it to the outcome's units.
    pub scale: Scale,
    pub has_ratio: bool,
}

impl Measure {
    pub fn of(&self, cells: &[f64]) -> Vec<f64> {
        let measured =
            |cell: f64| self.event.map_or_else(|| self.scale.standardise(cell), |event| f64::from(cell == event));
        cells.iter().map(|&cell| if cell.is_nan() { cell } else { measured(cell) }).collect()
    }
}

impl<'a> Terms<'a> {
    pub fn new(question: &'a Question, frame: &'a Frame) -> Result<Self> {
        let (table, column) = (frame.table(), |name: &String| frame.variable(name).map(|v| frame.table_column(v)));
        let (cause, outcome) = (column(&question.cause)?, column(&question.outcome)?);
        check_value(
            cause != outcome,
            "the outcome",
            format!("{:?}", question.outcome),
            "another variable than the cause",
        )?;
        let (by, through) =
            (question.by.as_ref().map(column).transpose()?, question.through.as_ref().map(column).transpose()?);
        let weights = question.weights.as_ref().map(|name| weights_column(table, name)).transpose()?;
        let mut taken = vec![cause, outcome];
        for (setting, column) in [(Setting::By, by), (Setting::Through, through), (Setting::Weights, weights)] {
            let Some(column) = column else { continue };
            check_option(
                !taken.contains(&column),
                setting,
                format!("{:?}", table.names[column]),
                "a column with no other part in the question",
            )?;
            taken.push(column);
        }

        let (levels, cells) = (&table.described(cause).levels, sorted(observed(table.column_at(cause)).into_owned()));
        let runs: Vec<&[f64]> = cells.chunk_by(|a, b| a == b).collect();
        let has_arms = levels.kind != Kind::Number || runs.len() <= FEW_VALUES;
        check_option(
            has_arms || question.among == Among::All,
            Setting::Among,
            question.among,
            "all for a cause with many values",
        )?;
        let arms = if has_arms { runs.iter().map(|run| run[0]).collect() } else { Vec::new() };
        let (from, mut to) = moves(question, levels, &cells)?;
        let asked = to.len();
        if levels.kind == Kind::Number && runs.len() > 2 {
            let mut steps: Vec<f64> = (1..=CURVE_POINTS).map(|k| cells[k * cells.len() / (CURVE_POINTS + 1)]).collect();
            steps.dedup();
            to.extend(steps);
        }
        let copies = copies_of(frame, cause).into_iter().filter(|column| !taken.contains(column)).collect();
        Ok(Self { question, table, cause, outcome, by, through, weights, copies, from, to, asked, arms, cells })
    }

    pub fn name(&self, column: usize) -> String {
        self.table.names[column].clone()
    }

    /// In the table's order.
    pub fn names(&self, columns: &[usize]) -> Vec<String> {
        (0..self.table.ncols()).filter(|column| columns.contains(column)).map(|column| self.name(column)).collect()
    }

    pub fn levels(&self, column: usize) -> &Levels {
        &self.table.described(column).levels
    }

    pub fn value(&self, cell: f64) -> Value {
        Value::of_cell(cell, self.levels(self.cause))
    }

    /// Whether rows have the value, or for a dose lie on each side of it and within a quarter of a standard deviation.
    pub fn is_in_data(&self, value: f64) -> bool {
        let (cells, near) = (&self.cells, self.table.described(self.cause).scale.deviation / 4.0);
        let above = cells.partition_point(|&cell| cell < value);
        let is_between = self.arms.is_empty() && above > 0 && above < cells.len();
        cells.get(above) == Some(&value) || (is_between && (cells[above] - value).min(value - cells[above - 1]) <= near)
    }

    /// The outcome's mean, or the share of each of its labels that is not rare.
    pub fn measures(&self) -> Vec<Measure> {
        let (levels, cells) =
            (self.levels(self.outcome), sorted(observed(self.table.column_at(self.outcome)).into_owned()));
        let (runs, unit) = (cells.chunk_by(|a, b| a == b).collect::<Vec<_>>(), Scale { mean: 0.0, deviation: 1.0 });
        let share = |event: f64, scale: Scale| Measure {
            label: levels.labels.get(event as usize).cloned(),
            event: Some(event),
            scale,
            has_ratio: scale.mean >= 0.0,
        };
        match (levels.kind, &runs[..]) {
            (Kind::Number, [low, high]) => {
                vec![share(high[0], Scale { mean: low[0], deviation: (high[0] - low[0]).min(f64::MAX) })]
            }
            (_, [_, high]) => vec![share(high[0], unit)],
            (Kind::Labels, _) => {
                let least = RARE.min(runs.iter().map(|run| run.len()).max().unwrap_or(0));
                runs.iter().filter(|run| run.len() >= least).map(|run| share(run[0], unit)).collect()
            }
            (kind, _) => {
                let Scale { mean, deviation } = self.table.described(self.outcome).scale;
                let scale = Scale { mean: if mean.abs() / FAR_FROM_ZERO > deviation { mean } else { 0.0 }, deviation };
                vec![Measure {
                    label: None,
                    event: None,
                    scale,
                    has_ratio: kind == Kind::Number && levels.clock.is_none() && cells[0] >= 0.0,
                }]
            }
        }
    }

    /// Each subgroup's name, and the greatest cell that it takes.
    pub fn subgroups(&self) -> Vec<(Value, f64)> {
        let Some(by) = self.by else { return Vec::new() };
        let (levels, cells) = (self.levels(by), sorted(observed(self.table.column_at(by)).into_owned()));
        let runs = cells.chunk_by(|a, b| a == b);
        if levels.kind != Kind::Number || runs.clone().count() <= FEW_VALUES {
            return runs.map(|run| (Value::of_cell(run[0], levels), run[0])).collect();
        }
        let mut ends = [0.25, 0.5, 0.75, 1.0]
            .map(|share| cells[cells.partition_point(|&cell| cell <= quantile(&cells, share)).max(1) - 1])
            .to_vec();
        ends.dedup();
        let start =
            |k: usize| if k == 0 { cells[0] } else { cells[cells.partition_point(|&cell| cell <= ends[k - 1])] };
        (0..ends.len())
            .map(|k| (format!("{} to {}", Value::Number(start(k)), Value::Number(ends[k])).into(), ends[k]))
            .collect()
    }
}

fn weights_column(table: &DataTable, name: &str) -> Result<usize> {
    let column = table.names.require(name)?;
    let cells = table.column_at(column);
    let is_valid = table.described(column).levels.kind == Kind::Number
        && cells.iter().all(|&cell| cell >= 0.0)
        && cells.iter().any(|&cell| cell > 0.0);
    check_option(is_valid, Setting::Weights, format!("{name:?}"), "a column of numbers, with no gap and none below 0")
        .map(|()| column)
}

/// The value that is moved from, and those that are moved to.
fn moves(question: &Question, levels: &Levels, cells: &[f64]) -> Result<(f64, Vec<f64>)> {
    let runs: Vec<&[f64]> = cells.chunk_by(|a, b| a == b).collect();
    if runs.len() < 2 {
        return Err(Error::ConstantColumn { column: question.cause.clone() });
    }
    let [from, to] =
        [&question.from, &question.to].map(|value| value.as_ref().map(|value| value.to_cell(levels)).transpose());
    let (from, to) = (from?, to?);
    if levels.kind != Kind::Number && runs.len() > 2 {
        let others = runs.iter().filter(|run| Some(run[0]) != to);
        let from = from.or(others.rev().max_by_key(|run| run.len()).map(|run| run[0])).unwrap_or(0.0);
        return Ok((
            from,
            to.map_or_else(|| runs.iter().map(|run| run[0]).filter(|&to| to != from).collect(), |to| vec![to]),
        ));
    }
    let (low, high) = if runs.len() == 2 { (runs[0][0], runs[1][0]) } else { distinct_quartiles(cells) };
    let from = from.unwrap_or(if to == Some(low) { high } else { low });
    Ok((from, vec![to.unwrap_or(if from == high { low } else { high })]))
}

/// The quartiles. If a heap holds both, it is compared with the median of the values on its longer side.
fn distinct_quartiles(sorted: &[f64]) -> (f64, f64) {
    let (low, high) = (sorted[sorted.len() / 4], sorted[3 * sorted.len() / 4]);
    let (below, above) =
        (&sorted[..sorted.partition_point(|&x| x < low)], &sorted[sorted.partition_point(|&x| x <= high)..]);
    match low < high {
        true => (low, high),
        false if above.len() >= below.len() => (low, above[above.len() / 2]),
        false => (below[below.len() / 2], high),
    }
}

/// The variables that are functions of the cause: one value for each of its values, and if those seldom repeat,
/// a value that only rises or only falls.
fn copies_of(frame: &Frame, cause: usize) -> Vec<usize> {
    let (table, causes) = (frame.table(), frame.table().column_at(cause));
    let mut rows: Vec<usize> = (0..causes.len()).filter(|&row| !causes[row].is_nan()).collect();
    rows.sort_by(|&a, &b| causes[a].total_cmp(&causes[b]));
    let is_copy = |&column: &usize| {
        let (cells, mut last) = (table.column_at(column), None);
        let (mut ties, mut rises, mut falls) = (0, 0, 0);
        for &row in rows.iter().filter(|&&row| !cells[row].is_nan()) {
            let Some(before) = last.replace(row) else { continue };
            if causes[before] == causes[row] && cells[before] != cells[row] {
                return false;
            }
            ties += usize::from(causes[before] == causes[row]);
            (rises, falls) =
                (rises + usize::from(cells[row] > cells[before]), falls + usize::from(cells[row] < cells[before]));
        }
        rises + falls > 0 && (rises.min(falls) == 0 || ties > RARE * (rises + falls))
    };
    let may_be =
        |&column: &usize| column != cause && matches!(table.described(column).left_out, None | Some(LeftOut::Copy));
    (0..table.ncols()).filter(may_be).filter(is_copy).collect()
}
