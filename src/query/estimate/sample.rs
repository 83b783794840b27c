//! The rows of an estimate: their weights, their independent units and their folds, under one imputation.

use std::sync::OnceLock;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use crate::data::{DataTable, Frame, Kind, RARE, Study, observed};
use crate::graph::positions;
use crate::numeric::parallel;
use crate::numeric::stats::{mean, picked, range, sort_key};
use crate::options::Options;
use crate::prepare::Prepared;
use crate::progress::Watch;
use crate::query::Question;
use crate::query::estimand::Estimand;
use crate::query::identify::Plan;
use crate::query::nuisance::{Covariate, Predictors, fold_count};
use crate::regress::Regressor;

/// Which rows an estimate uses, which of them depend on each other, and how finely their columns are coded.
#[derive(Clone, PartialEq)]
pub(crate) struct Scope {
    /// The rows in which an experiment set one of these variables are left out.
    set_by_experiment: Vec<usize>,
    /// The rows in a stretch of a series that is nearly independent of the next.
    stretch: usize,
    /// A covariate whose categories are taken for subjects.
    sites: Option<usize>,
    /// The most columns that a regression will have.
    width: usize,
}

impl Scope {
    pub fn of_all_rows(width: usize) -> Self {
        Self { set_by_experiment: Vec::new(), stretch: 0, sites: None, width }
    }

    /// `on_the_way` are the outcome and the columns between the causes and it.
    pub fn new(prepared: &Prepared, estimand: &Estimand, plan: &Plan, on_the_way: &[usize]) -> Self {
        let Prepared { whole, study, .. } = prepared;
        let variables = on_the_way.iter().filter_map(|&column| whole.variable_at(column));
        let variable = |column: usize| whole.variable_at(column).unwrap_or(0);
        let cause = plan.stages.first().map_or(estimand.outcome, |stage| stage.cause);
        let inflation = study.inflation(variable(cause), variable(estimand.outcome));

        let mut stretch = (Study::STRETCH * (inflation - 1.0)) as usize;
        // A series whose cause switches once has two spells to compare, however many rows they have.
        let cells = estimand.table.column_at(cause);
        if study.inflation(variable(estimand.outcome), variable(estimand.outcome)) > 1.0 && prepared.clusters.is_some()
        {
            let in_time = picked(cells, &positions(&study.places));
            if observed(&in_time).chunk_by(|a, b| a == b).count() == 2 {
                stretch = cells.len().div_ceil(2);
            }
        }

        // A regression shrinks each category's effect by about one over its rows. With more categories than the root
        // of the rows, the confounding that this leaves is as large as the standard error.
        let table = estimand.table;
        let count = |column: usize| table.described(column).levels.labels.len();
        let has_many = |&column: &usize| count(column).pow(2) > table.nrows() && count(column) >= 2 * RARE;
        let is_crossed =
            |&column: &usize| changes_within(&units_of(table.column_at(column)), table.column_at(cause)).is_some();
        let sites = plan.covariates().iter().copied().filter(has_many).filter(is_crossed).max_by_key(|&v| count(v));
        let width = Covariate::shared_width(plan.covariates().len() + 1);
        Self { set_by_experiment: variables.filter(|&v| study.was_set(v)).collect(), stretch, sites, width }
    }
}

/// Numbers the distinct cells from 0, as they first occur.
fn units_of(cells: &[f64]) -> Vec<usize> {
    let mut numbers = std::collections::BTreeMap::new();
    let mut number = |cell: &f64| {
        let next = numbers.len();
        *numbers.entry(cell.to_bits()).or_insert(next)
    };
    cells.iter().map(&mut number).collect()
}

/// For each row, whether its unit has more than one of the values. `None` if no unit has.
fn changes_within(units: &[usize], values: &[f64]) -> Option<Vec<bool>> {
    let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); units.iter().max()? + 1];
    for (&unit, &value) in units.iter().zip(values) {
        ranges[unit] = (ranges[unit].0.min(value), ranges[unit].1.max(value));
    }
    let changes: Vec<bool> = units.iter().map(|&unit| ranges[unit].0 < ranges[unit].1).collect();
    changes.contains(&true).then_some(changes)
}

/// By column, each made when it is first asked for.
type Codings = Vec<OnceLock<Vec<Covariate>>>;

/// What all imputations share.
pub(crate) struct Rows<'a> {
    pub table: &'a DataTable,
    pub question: &'a Question,
    pub watch: &'a Watch,
    /// No row is set aside as an outlier, and none is centred.
    pub frame: Frame,
    /// Their places among all the rows.
    kept: Vec<usize>,
    /// Their mean is 1.
    pub weights: Vec<f64>,
    /// For each row, the number of its subject, its stretch of a series, or itself.
    pub units: Vec<usize>,
    pub unit_count: usize,
    /// The column whose values are the units, if those are subjects.
    pub subject: Option<String>,
    seed: u64,
    width: usize,
    /// Those of the columns that have no missing value.
    codings: Codings,
}

impl<'a> Rows<'a> {
    /// `all` has the prepared table's rows, in an order that follows from their content.
    pub fn new(
        all: &'a Frame,
        prepared: &Prepared,
        options: &Options,
        question: &'a Question,
        scope: &Scope,
        watch: &'a Watch,
    ) -> Self {
        let table = all.table();
        let is_set =
            |row: usize| scope.set_by_experiment.iter().any(|&v| prepared.study.is_set_in(v, all.table_row(row)));
        let kept: Vec<usize> = (0..all.height()).filter(|&row| !is_set(row)).collect();
        let frame = all.with_rows(&kept);
        let in_table: Vec<usize> = (0..kept.len()).map(|row| frame.table_row(row)).collect();

        let column = question.weights.as_ref().and_then(|name| table.column(name));
        let mut weights = column.map_or_else(|| vec![1.0; kept.len()], |cells| picked(cells, &in_table));
        let greatest = range(&weights).1.max(f64::MIN_POSITIVE);
        weights.iter_mut().for_each(|weight| *weight /= greatest);
        let average = mean(&weights).max(f64::MIN_POSITIVE);
        weights.iter_mut().for_each(|weight| *weight /= average);

        let units = match scope.sites {
            _ if options.group.is_some() => prepared.unit_numbers(&frame),
            Some(sites) => units_of(&picked(table.column_at(sites), &in_table)),
            None if scope.stretch > 1 => {
                in_table.iter().map(|&row| prepared.study.places[row] / scope.stretch).collect()
            }
            None if prepared.study.persistence.is_empty() => prepared.unit_numbers(&frame),
            None => (0..kept.len()).collect(),
        };
        let unit_count = units.iter().max().map_or(0, |last| last + 1);
        let subject = options.group.clone().or(scope.sites.map(|sites| table.names[sites].clone()));
        let (seed, width, codings) = (options.seed, scope.width, vec![OnceLock::new(); table.ncols()]);
        Self { table, question, watch, frame, kept, weights, units, unit_count, subject, seed, width, codings }
    }

    pub fn len(&self) -> usize {
        self.kept.len()
    }

    /// A column as the table has it, with NaN for a missing value.
    pub fn cells(&self, column: usize) -> Vec<f64> {
        let cells = self.table.column_at(column);
        (0..self.len()).map(|row| cells[self.frame.table_row(row)]).collect()
    }

    /// How many rows lack any of these variables.
    pub fn incomplete(&self, columns: &[usize]) -> usize {
        let lacking = columns.iter().filter(|&&column| self.table.described(column).missing > 0);
        let variables: Vec<usize> = lacking.filter_map(|&column| self.frame.variable_at(column)).collect();
        self.len() - self.frame.rows_with(&variables).len()
    }

    pub fn varies_within_units(&self, column: usize) -> bool {
        changes_within(&self.units, &self.cells(column)).is_some()
    }

    /// The sum of these values in each unit.
    pub fn unit_sums(&self, values: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let mut sums = vec![0.0; self.unit_count];
        self.units.iter().zip(values).for_each(|(&unit, value)| sums[unit] += value);
        sums
    }

    /// For each row, the mean of these values in its unit.
    pub fn unit_means(&self, values: &[f64]) -> Vec<f64> {
        let sums = self.unit_sums(values.iter().copied());
        let sizes = self.unit_sums(std::iter::repeat(1.0));
        self.units.iter().map(|&unit| sums[unit] / sizes[unit]).collect()
    }

    /// Kish's effective sample size, in units, of rows with these weights.
    pub fn effective_size(&self, weights: &[f64]) -> f64 {
        let sums = self.unit_sums(weights.iter().map(|weight| weight.abs()));
        sums.iter().sum::<f64>().powi(2) / sums.iter().map(|sum| sum * sum).sum::<f64>().max(f64::MIN_POSITIVE)
    }
}

/// Each subject's own mean of a cause, which stands for all that is fixed for the subject (Mundlak, 1978).
pub(super) struct Within {
    pub means: Vec<Covariate>,
    /// Whether each row's subject has more than one value.
    pub changes: Vec<bool>,
}

/// The rows under one imputation.
pub(crate) struct Sample<'a> {
    pub rows: &'a Rows<'a>,
    imputed: Frame,
    /// Those of the columns that were imputed.
    codings: Codings,
    within: Vec<OnceLock<Option<Within>>>,
    folds: Vec<usize>,
}

impl<'a> Sample<'a> {
    /// Each fold gets its share of each value of the column `stratum`.
    pub fn new(rows: &'a Rows, imputed: &Frame, stratum: Option<usize>) -> Self {
        let mut sample = Self {
            rows,
            imputed: imputed.with_rows(&rows.kept),
            codings: vec![OnceLock::new(); rows.table.ncols()],
            within: (0..rows.table.ncols()).map(|_| OnceLock::new()).collect(),
            folds: Vec::new(),
        };
        let mut units = Vec::from_iter(0..rows.unit_count);
        units.shuffle(&mut ChaCha8Rng::seed_from_u64(rows.seed));
        if let Some(column) = stratum {
            let mut keys = vec![0.0; rows.unit_count];
            rows.units.iter().zip(&sample.covariate(column).values).for_each(|(&unit, &value)| keys[unit] = value);
            units.sort_by_cached_key(|&unit| sort_key(keys[unit]));
        }
        let (places, count) = (positions(&units), fold_count(rows.unit_count));
        sample.folds = rows.units.iter().map(|&unit| places[unit] % count).collect();
        sample
    }

    pub fn covariate(&self, column: usize) -> &Covariate {
        &self.codings(column)[0]
    }

    /// The column itself, and for a date its cycles too.
    pub fn codings(&self, column: usize) -> &[Covariate] {
        let is_complete = self.rows.table.described(column).missing == 0;
        let codings = if is_complete { &self.rows.codings } else { &self.codings };
        codings[column].get_or_init(|| {
            let levels = &self.rows.table.described(column).levels;
            let mut cells = self.rows.cells(column);
            let imputed = match self.imputed.variable_at(column) {
                Some(v) => self.imputed.to_cells(v, self.imputed.raw(v).into_owned(), None),
                // A column that is no variable has no mechanism. Its missing values are one more category.
                None if levels.kind == Kind::Labels => vec![levels.labels.len() as f64; cells.len()],
                None => vec![mean(&observed(&cells)); cells.len()],
            };
            cells.iter_mut().zip(imputed).filter(|(cell, _)| cell.is_nan()).for_each(|(cell, imputed)| *cell = imputed);
            Covariate::codings(cells, levels, self.rows.width)
        })
    }

    /// In an order that follows from their content, so that the table's own changes nothing.
    pub fn covariates(&self, columns: &[usize]) -> Vec<&Covariate> {
        let mut columns = columns.to_vec();
        columns.sort_by_cached_key(|&column| self.imputed.variable_at(column));
        parallel::map(columns, |column| self.codings(column)).into_iter().flatten().collect()
    }

    /// `None` unless the rows have subjects, and the cause changes within some of them.
    pub(super) fn within(&self, cause: usize) -> Option<&Within> {
        let within = self.within[cause].get_or_init(|| {
            let covariate = self.covariate(cause);
            let changes =
                self.rows.subject.as_ref().and_then(|_| changes_within(&self.rows.units, &self.rows.cells(cause)))?;
            let lines = covariate.lines();
            let means =
                lines.iter().map(|line| Covariate::new(self.rows.unit_means(line), false, lines.len())).collect();
            Some(Within { means, changes })
        });
        within.as_ref()
    }

    /// For a regression of the outcome, or of anything else that follows from the cause.
    pub(super) fn with_cause<'s>(&'s self, cause: usize, others: &[&'s Covariate]) -> Predictors<'s> {
        let columns = [&[self.covariate(cause)], others].concat();
        Predictors { has_cause: true, ..self.predictors(columns, self.rows.question.outcome_regressor.as_deref()) }
    }

    pub(super) fn predictors<'s>(
        &'s self,
        columns: Vec<&'s Covariate>,
        regressor: Option<&'s dyn Regressor>,
    ) -> Predictors<'s> {
        let (Rows { weights, watch, .. }, fold_count) = (self.rows, fold_count(self.rows.unit_count));
        Predictors { columns, has_cause: false, weights, folds: &self.folds, fold_count, regressor, watch }
    }
}
