//! The rows of an estimate: their values with the gaps drawn, their weights, their units and their folds.

use std::sync::OnceLock;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use super::terms::Terms;
use crate::data::{Frame, Kind, Study, observed};
use crate::error::Result;
use crate::graph::{children_of, reach};
use crate::model::Prepared;
use crate::model::gaps::{Sampler, fill_at_random, rounds_to_leave};
use crate::numeric::stats::{mean, picked, range};
use crate::options::Options;
use crate::progress::Watch;
use crate::query::nuisance::{Covariate, FOLDS, Predictors};
use crate::query::refit;
use crate::regress::Regressor;
use crate::score::Formula;

/// The most draws of the gaps. It takes so many when two thirds of the rows have one.
const MOST_DRAWS: usize = 20;
/// The first draw keeps this share of the random start's bias, and each later one this share of the draw before,
/// if gaps are spread evenly. They are far less than is needed, since gaps that gather in a tail mix slowly.
const BIAS_LEFT: f64 = 1e-9;
const MEMORY_LEFT: f64 = 0.02;
const SWEEPS: usize = 2;

/// What all draws of the gaps share.
pub(super) struct Rows<'a> {
    pub terms: &'a Terms<'a>,
    pub prepared: &'a Prepared,
    pub watch: &'a Watch,
    /// No row is set aside, and none is centred.
    pub frame: Frame,
    /// Their mean is 1.
    pub weights: Vec<f64>,
    /// For each row, the number of its subject, its stretch of a series, or itself.
    pub units: Vec<usize>,
    pub unit_count: usize,
    pub are_subjects: bool,
    seed: u64,
}

impl<'a> Rows<'a> {
    /// All but those in which an experiment set one of the columns `on_the_way`.
    pub fn new(
        terms: &'a Terms,
        prepared: &'a Prepared,
        options: &Options,
        on_the_way: &[usize],
        watch: &'a Watch,
    ) -> Self {
        let (whole, study) = (prepared.whole.sorted_by_content(), &prepared.study);
        let variables: Vec<usize> = on_the_way.iter().filter_map(|&column| whole.variable_at(column)).collect();
        let is_natural = |&row: &usize| !variables.iter().any(|&v| study.is_set_in(v, whole.table_row(row)));
        let frame = whole.with_rows(&(0..whole.height()).filter(is_natural).collect::<Vec<_>>());
        let table_rows: Vec<usize> = (0..frame.height()).map(|row| frame.table_row(row)).collect();

        let mut weights = terms
            .weights
            .map_or_else(|| vec![1.0; frame.height()], |column| picked(terms.table.column_at(column), &table_rows));
        let greatest = range(&weights).1.max(f64::MIN_POSITIVE);
        weights.iter_mut().for_each(|weight| *weight /= greatest);
        let average = mean(&weights).max(f64::MIN_POSITIVE);
        weights.iter_mut().for_each(|weight| *weight /= average);

        let (are_subjects, mut units) = (options.group.is_some(), prepared.unit_numbers(&frame));
        if !are_subjects && !study.persistence.is_empty() {
            let [cause, outcome] = [terms.cause, terms.outcome].map(|column| frame.variable_at(column).unwrap_or(0));
            let length = (Study::STRETCH * (study.inflation(cause, outcome) - 1.0)).max(1.0) as usize;
            units = if length > 1 {
                table_rows.iter().map(|row| row / length).collect()
            } else {
                (0..frame.height()).collect()
            };
        }
        let unit_count = units.iter().max().map_or(0, |last| last + 1);
        Self { terms, prepared, watch, frame, weights, units, unit_count, are_subjects, seed: options.seed }
    }

    pub fn len(&self) -> usize {
        self.frame.height()
    }

    /// A column as the table has it, with NaN for a gap.
    pub fn cells(&self, column: usize) -> Vec<f64> {
        let cells = self.terms.table.column_at(column);
        (0..self.len()).map(|row| cells[self.frame.table_row(row)]).collect()
    }

    /// The rows that lack any of these variables.
    pub fn incomplete(&self, columns: &[usize]) -> usize {
        let variables: Vec<usize> = columns
            .iter()
            .filter_map(|&column| self.frame.variable_at(column))
            .filter(|&v| self.frame.has_gaps(v))
            .collect();
        self.len() - self.frame.rows_with(&variables).len()
    }

    /// For each row, the mean of these values in its unit.
    pub fn unit_means(&self, values: &[f64]) -> Vec<f64> {
        let mut sums = vec![(0.0, 0.0); self.unit_count];
        for (&unit, value) in self.units.iter().zip(values) {
            sums[unit] = (sums[unit].0 + value, sums[unit].1 + 1.0);
        }
        self.units.iter().map(|&unit| sums[unit].0 / sums[unit].1).collect()
    }

    /// Draws of the gaps, more of them the more rows lack one of the `used` columns. Each comes from mechanisms
    /// that were fitted to a random half of the draw before, so that they differ as much as the model is uncertain
    /// (data augmentation: Tanner and Wong, 1987). Without `formulas`, only the outcome may have gaps.
    pub fn draws(&self, formulas: Option<&[Formula]>, used: &[usize]) -> Result<Vec<Frame>> {
        let (mut rng, incomplete) = (ChaCha8Rng::seed_from_u64(self.seed), self.incomplete(used));
        let has_gaps = |v: usize| self.frame.has_gaps(v) && self.frame.table_column(v) != self.terms.outcome;
        let is_needed =
            (0..self.frame.width()).any(has_gaps) && incomplete + self.incomplete(&[self.terms.outcome]) > 0;
        let mut frame = fill_at_random(&self.frame, &mut rng);
        let Some(formulas) = formulas.filter(|_| is_needed) else { return Ok(vec![frame]) };

        let count = if incomplete == 0 {
            1
        } else {
            (3 * MOST_DRAWS * incomplete).div_ceil(2 * self.len()).clamp(2, MOST_DRAWS)
        };
        let (formulas, mut draws) = (self.joined(formulas, used), Vec::new());
        while draws.len() < count {
            for _ in 0..rounds_to_leave(if draws.is_empty() { BIAS_LEFT } else { MEMORY_LEFT }, &frame) {
                let half = self.prepared.random_half(&frame, &mut rng);
                let mechanisms = refit::on(self.prepared, &half, &formulas, self.watch)?;
                frame = Sampler::new(&mechanisms, &self.prepared.study, self.watch).refill(&frame, SWEEPS, &mut rng)?;
            }
            draws.push(frame.clone());
        }
        Ok(draws)
    }

    /// The formulas, with an edge from each used variable to the cause and to the outcome. Drawn values would
    /// otherwise weaken any link that the graph lacks.
    fn joined(&self, formulas: &[Formula], used: &[usize]) -> Vec<Formula> {
        let mut formulas = formulas.to_vec();
        for end in
            [self.terms.outcome, self.terms.cause].into_iter().filter_map(|column| self.frame.variable_at(column))
        {
            let parents: Vec<Vec<usize>> = formulas.iter().map(|formula| formula.parents.clone()).collect();
            let is_below = reach(&children_of(&parents), [end]);
            let added: Vec<usize> =
                used.iter().filter_map(|&column| self.frame.variable_at(column)).filter(|&v| !is_below[v]).collect();
            formulas[end] = formulas[end].with_terms_only().with(&added);
        }
        formulas
    }
}

/// The rows under one draw of the gaps.
pub(super) struct Sample<'a> {
    pub rows: &'a Rows<'a>,
    filled: &'a Frame,
    /// How many columns a regression will have.
    width: usize,
    covariates: Vec<OnceLock<Covariate>>,
    folds: Vec<usize>,
}

impl<'a> Sample<'a> {
    pub fn new(rows: &'a Rows, filled: &'a Frame, width: usize) -> Self {
        let covariates = (0..rows.terms.table.ncols()).map(|_| OnceLock::new()).collect();
        let mut sample = Self { rows, filled, width: width.max(1), covariates, folds: Vec::new() };
        // Units are dealt out in the order of their cause, which gives each fold its share of each value.
        let (mut units, mut keys) = (Vec::from_iter(0..rows.unit_count), vec![0.0; rows.unit_count]);
        rows.units
            .iter()
            .zip(&sample.covariate(rows.terms.cause).values)
            .for_each(|(&unit, &value)| keys[unit] = value);
        units.shuffle(&mut ChaCha8Rng::seed_from_u64(rows.seed));
        units.sort_by(|&a, &b| keys[a].total_cmp(&keys[b]));
        let places = crate::graph::positions(&units);
        sample.folds = rows.units.iter().map(|&unit| places[unit] % FOLDS).collect();
        sample
    }

    pub fn covariate(&self, column: usize) -> &Covariate {
        self.covariates[column].get_or_init(|| {
            let (mut cells, levels) = (self.rows.cells(column), self.rows.terms.levels(column));
            let drawn = match self.filled.variable_at(column) {
                Some(v) => self.filled.to_cells(v, self.filled.raw(v).into_owned(), None),
                // A column that is no variable has no mechanism. Its gaps are one more label.
                None if levels.kind == Kind::Labels => vec![levels.labels.len() as f64; cells.len()],
                None => vec![mean(&observed(&cells)); cells.len()],
            };
            cells.iter_mut().zip(drawn).filter(|(cell, _)| cell.is_nan()).for_each(|(cell, drawn)| *cell = drawn);
            Covariate::new(cells, levels.kind == Kind::Labels, self.width)
        })
    }

    /// In an order that follows from their content, so that the table's own changes nothing.
    pub fn covariates(&self, columns: &[usize]) -> Vec<&Covariate> {
        let mut columns = columns.to_vec();
        columns.sort_by_key(|&column| self.filled.variable_at(column));
        crate::numeric::parallel::map(columns, |column| self.covariate(column))
    }

    /// For a regression of the outcome, or of anything else that follows from the cause. That comes first.
    pub fn with_cause<'s>(&'s self, others: &[&'s Covariate]) -> Predictors<'s> {
        let terms = self.rows.terms;
        let columns = [&[self.covariate(terms.cause)], others].concat();
        Predictors { has_cause: true, ..self.predictors(columns, terms.question.outcome_regressor.as_deref()) }
    }

    pub fn predictors<'s>(
        &'s self,
        columns: Vec<&'s Covariate>,
        regressor: Option<&'s dyn Regressor>,
    ) -> Predictors<'s> {
        Predictors {
            columns,
            has_cause: false,
            weights: &self.rows.weights,
            folds: &self.folds,
            regressor,
            watch: self.rows.watch,
        }
    }
}
