//! What is to be estimated: the mean of an outcome under some regimes, each compared with the first.

use super::duration::Duration;
use super::{Action, Question, Value};
use crate::data::{DataTable, Kind, LeftOut, RARE, observed};
use crate::numeric::stats::{Scale, sorted};

/// A number with at most so many values is compared value by value, as categories are.
const FEW_VALUES: usize = 5;
/// A dose is near a value if it lies within so many of its standard deviations.
pub(super) const NEAR: f64 = 0.25;
/// A mean so many standard deviations from 0 is taken off before the outcome is fitted.
const FAR_FROM_ZERO: f64 = 100.0;

/// Columns, each with what is done to it. An empty one is the natural course: the rows as they are.
pub(super) type Regime = Vec<(usize, Action<f64>)>;

/// Variables go by their columns in the table, and values are numbers or places among categories.
pub(super) struct Estimand<'a> {
    pub table: &'a DataTable,
    /// For whose average it is, the rows' weights and the regressors.
    pub question: Question,
    pub causes: Vec<usize>,
    pub outcome: usize,
    pub measures: Vec<Measure>,
    /// The baseline, those that were asked for, and then those of a dose's curve.
    pub regimes: Vec<Regime>,
    /// How many were asked for.
    pub asked: usize,
    pub by: Option<usize>,
    /// Each subgroup's name, and the greatest cell of `by` that it takes.
    pub subgroups: Vec<(Value, f64)>,
    pub mediators: Vec<usize>,
    /// The columns that only recode a cause.
    pub copies: Vec<usize>,
    pub duration: Option<Duration>,
    /// For a policy in a panel, the number of the period of each of the table's rows.
    pub periods: Option<Vec<usize>>,
    /// Whether the question takes for granted that the outcome is no cause of the cause.
    pub assumes_direction: bool,
    /// Whether the balance, the overlap and the robustness are wanted.
    pub in_detail: bool,
}

/// One of an estimand's comparisons with the baseline.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub measure: usize,
    pub regime: usize,
    pub population: Population,
}

/// The rows that an average is over.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Population {
    Asked,
    /// Those of them in which both values of the cause occur.
    Overlap,
    Subgroup(usize),
    /// In a panel: the treated units so many periods after they switched.
    Since(isize),
    /// What the trend of the periods before that would add to the effect if it went on, and the effect less that.
    Trend,
    LessTrend,
}

impl<'a> Estimand<'a> {
    /// The outcome's mean under each regime but the first, against that one.
    pub fn new(table: &'a DataTable, outcome: usize, regimes: Vec<Regime>) -> Self {
        Self {
            table,
            question: Question::default(),
            causes: regimes[1].iter().map(|&(column, _)| column).collect(),
            outcome,
            measures: Measure::of_outcome(table, outcome),
            asked: regimes.len() - 1,
            regimes,
            by: None,
            subgroups: Vec::new(),
            mediators: Vec::new(),
            copies: Vec::new(),
            duration: None,
            periods: None,
            assumes_direction: false,
            in_detail: false,
        }
    }

    /// The comparisons that were asked for, over the rows that were.
    pub fn asked_keys(&self) -> impl Iterator<Item = Key> {
        let of_measure =
            |measure| (1..=self.asked).map(move |regime| Key { measure, regime, population: Population::Asked });
        (0..self.asked_measures()).flat_map(of_measure)
    }

    /// The others are the points of a survival curve.
    pub fn asked_measures(&self) -> usize {
        if self.duration.is_some() { 1 } else { self.measures.len() }
    }

    pub fn action(&self, regime: usize, column: usize) -> Option<Action<f64>> {
        self.regimes[regime].iter().find(|setting| setting.0 == column).map(|setting| setting.1)
    }

    /// The cell to which a regime sets the first cause, if it sets it.
    pub fn cell(&self, regime: usize) -> Option<f64> {
        match self.regimes[regime].first() {
            Some(&(_, Action::Set(cell))) => Some(cell),
            _ => None,
        }
    }

    /// The values to which the baseline and a regime set the cause.
    pub fn values(&self, regime: usize) -> [Value; 2] {
        let levels = &self.table.described(self.causes[0]).levels;
        [0, regime].map(|regime| Value::of_cell(self.cell(regime).unwrap_or(0.0), levels))
    }

    /// In the table's order.
    pub fn names(&self, columns: &[usize]) -> Vec<String> {
        let mut columns = columns.to_vec();
        columns.sort_unstable();
        self.table.names.pick(columns)
    }
}

/// A column's distinct values, in order, if they are categories or few. Otherwise it has none, and is a dose.
pub(super) fn arms_of(table: &DataTable, column: usize) -> Vec<f64> {
    let is_number = table.described(column).levels.kind == Kind::Number;
    let mut arms: Vec<f64> = Vec::new();
    for &cell in table.column_at(column).iter().filter(|cell| !cell.is_nan()) {
        let place = arms.partition_point(|&arm| arm < cell);
        if arms.get(place) != Some(&cell) {
            arms.insert(place, cell);
        }
        if is_number && arms.len() > FEW_VALUES {
            return Vec::new();
        }
    }
    arms
}

/// The values that a column has.
pub(super) struct Observed {
    /// In order.
    pub cells: Vec<f64>,
    /// Those of [`arms_of`].
    pub arms: Vec<f64>,
    /// [`NEAR`], in its units.
    pub near: f64,
}

impl Observed {
    pub fn of(table: &DataTable, column: usize) -> Self {
        let cells = sorted(observed(table.column_at(column)).into_owned());
        Self { cells, arms: arms_of(table, column), near: NEAR * table.described(column).scale.deviation }
    }

    /// The cells, in a slice for each distinct value.
    pub fn runs(&self) -> Vec<&[f64]> {
        self.cells.chunk_by(|a, b| a == b).collect()
    }

    /// How far a value lies from the nearest cell.
    pub fn distance(&self, value: f64) -> f64 {
        let above = self.cells.partition_point(|&cell| cell < value);
        let beside = &self.cells[above.saturating_sub(1)..self.cells.len().min(above + 1)];
        beside.iter().map(|cell| (cell - value).abs()).fold(f64::INFINITY, f64::min)
    }

    /// Whether rows have the value, or for a dose lie on each side of it, and near it.
    pub fn contains(&self, value: f64) -> bool {
        let is_between = self.arms.is_empty() && self.cells.first() < Some(&value) && Some(&value) < self.cells.last();
        self.distance(value) <= if is_between { self.near } else { 0.0 }
    }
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
    /// The outcome's mean, or the share of each of its categories that is not rare.
    fn of_outcome(table: &DataTable, outcome: usize) -> Vec<Self> {
        let described = table.described(outcome);
        let observed = Observed::of(table, outcome);
        let runs = observed.runs();
        match (described.levels.kind, &runs[..]) {
            (Kind::Number, [low, high]) => {
                let scale = Scale { mean: low[0], deviation: (high[0] - low[0]).min(f64::MAX) };
                vec![Self { label: None, event: Some(high[0]), scale, has_ratio: low[0] >= 0.0 }]
            }
            (_, [_, high]) => vec![Self::share(table, outcome, high[0])],
            (Kind::Labels, _) => {
                let least = RARE.min(runs.iter().map(|run| run.len()).max().unwrap_or(0));
                runs.iter().filter(|run| run.len() >= least).map(|run| Self::share(table, outcome, run[0])).collect()
            }
            (kind, _) => {
                let Scale { mean, deviation } = described.scale;
                let scale = Scale { mean: if mean.abs() / FAR_FROM_ZERO > deviation { mean } else { 0.0 }, deviation };
                let has_ratio = kind == Kind::Number && described.levels.clock.is_none() && observed.cells[0] >= 0.0;
                vec![Self { label: None, event: None, scale, has_ratio }]
            }
        }
    }

    /// The share of one category.
    pub fn share(table: &DataTable, column: usize, event: f64) -> Self {
        let label = table.described(column).levels.labels.get(event as usize).cloned();
        Self { label, event: Some(event), scale: Scale { mean: 0.0, deviation: 1.0 }, has_ratio: true }
    }

    /// Its value in each row, with NaN where the cell is missing.
    pub fn of(&self, cells: &[f64]) -> Vec<f64> {
        let measured = |&cell: &f64| match self.event {
            _ if cell.is_nan() => cell,
            Some(event) => f64::from(cell == event),
            None => self.scale.standardise(cell),
        };
        cells.iter().map(measured).collect()
    }
}

/// The columns that are functions of the cause: one value for each of its values, and if those seldom repeat,
/// a value that only rises or only falls.
pub(super) fn copies_of(table: &DataTable, cause: usize) -> Vec<usize> {
    let causes = table.column_at(cause);
    let mut rows: Vec<usize> = (0..causes.len()).filter(|&row| !causes[row].is_nan()).collect();
    rows.sort_by(|&a, &b| causes[a].total_cmp(&causes[b]));
    let is_copy = |&column: &usize| {
        let cells = table.column_at(column);
        let mut last = None;
        let [mut ties, mut rises, mut falls] = [0; 3];
        for &row in rows.iter().filter(|&&row| !cells[row].is_nan()) {
            let Some(before) = last.replace(row) else { continue };
            if causes[before] == causes[row] && cells[before] != cells[row] {
                return false;
            }
            ties += usize::from(causes[before] == causes[row]);
            rises += usize::from(cells[row] > cells[before]);
            falls += usize::from(cells[row] < cells[before]);
        }
        rises + falls > 0 && (rises.min(falls) == 0 || ties > RARE * (rises + falls))
    };
    let may_be =
        |&column: &usize| column != cause && matches!(table.described(column).left_out, None | Some(LeftOut::Copy));
    (0..table.ncols()).filter(may_be).filter(is_copy).collect()
}
