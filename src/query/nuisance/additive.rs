//! A generalised additive model with random effects, and with the products of those pairs of numbers that clearly interact.
//!
//! Each round takes the rows to a quadratic model of the deviance, tunes the penalties on that, and moves to its
//! minimum (performance iteration; Gu, 1992). The penalties are chosen on all rows, and each fold's coefficients are then
//! found without its own.

use nalgebra::DMatrix;

use super::interactions::clear_pairs;
use super::penalties::{Penalties, Quadratic};
use super::{Covariate, Task};
use crate::error::Result;
use crate::features::{narrowed, widened};
use crate::numeric::link::Link;
use crate::numeric::parallel;
use crate::numeric::simd::add_scaled;
use crate::numeric::single::{combination, cross_products, extend_gram, slices};
use crate::numeric::stats::{picked, range};

/// Rounds for all rows, of which at most half come before interactions are sought; and steps that take a fold's rows out.
const MOST_ROUNDS: usize = 10;
const MOST_STEPS: usize = 4;
/// A step moves no score of a share or a logarithm further than this.
const LONGEST_STEP: f64 = 4.0;

#[derive(Clone, Default)]
pub(super) struct Additive {
    /// The intercept, one for each function of each column, and then one for each pair.
    coefficients: Vec<f64>,
    /// The later column comes first in each.
    pairs: Vec<[usize; 2]>,
    /// For each column, the effect of each of its levels, or none.
    effects: Vec<Vec<f64>>,
    /// In every row, the sum of the terms that lack the first column, which alone is ever changed.
    of_others: Vec<f32>,
}

impl Additive {
    pub fn constant(score: f64) -> Self {
        Self { coefficients: vec![score], ..Self::default() }
    }

    /// The columns are those that it was fitted to, but for the first.
    pub fn scores(&self, columns: &[&Covariate], rows: &[usize]) -> Vec<f64> {
        let mut scores = vec![self.coefficients[0]; rows.len()];
        let Some(first) = columns.first().filter(|_| !self.of_others.is_empty()) else { return scores };
        let mut add = |coefficient: f64, term: &[f32]| {
            scores.iter_mut().zip(rows).for_each(|(score, &row)| *score += coefficient * f64::from(term[row]));
        };
        add(1.0, &self.of_others);
        first.functions.iter().zip(&self.coefficients[1..]).for_each(|(function, &own)| add(own, function));
        for ([other, _], coefficient) in self.pair_terms().filter(|(pair, _)| pair[1] == 0) {
            let line = &columns[other].line;
            scores.iter_mut().zip(rows).for_each(|(score, &row)| *score += coefficient * line[row] * first.line[row]);
        }
        if let effects @ [_, ..] = &self.effects[0][..] {
            scores.iter_mut().zip(rows).for_each(|(score, &row)| *score += effects[first.levels[row]]);
        }
        scores
    }

    fn pair_terms(&self) -> impl Iterator<Item = ([usize; 2], f64)> {
        let coefficients = &self.coefficients[self.coefficients.len() - self.pairs.len()..];
        self.pairs.iter().copied().zip(coefficients.iter().copied())
    }

    fn with_sum_of_others(mut self, columns: &[&Covariate]) -> Self {
        let Some((first, others)) = columns.split_first() else { return self };
        let functions: Vec<&[f32]> = others.iter().flat_map(|column| slices(&column.functions)).collect();
        let coefficients = &self.coefficients[1 + first.functions.len()..][..functions.len()];
        let mut sums = combination(first.values.len(), &functions, &narrowed(coefficients));
        for (pair, coefficient) in self.pair_terms().filter(|(pair, _)| pair[1] > 0) {
            let [a, b] = pair.map(|j| &columns[j].functions[0]);
            sums.iter_mut().zip(a).zip(b).for_each(|((sum, a), b)| *sum += coefficient as f32 * a * b);
        }
        for (column, effects) in others.iter().zip(&self.effects[1..]).filter(|(_, effects)| !effects.is_empty()) {
            sums.iter_mut().zip(&column.levels).for_each(|(sum, &level)| *sum += effects[level] as f32);
        }
        self.of_others = sums;
        self
    }

    /// One model for each fold, from these rows. `start` is the score of their mean.
    pub fn fit(task: &Task, link: Link, rows: &[usize], start: f64) -> Result<Vec<Self>> {
        let mut penalties = Penalties::new(task.predictors);
        let mut folds = parallel::map(0..task.fold_count, |fold| Fold::new(task, link, task.parted(rows, fold).1));
        let mut coefficients = vec![0.0; penalties.term_count()];
        coefficients[0] = start;
        let model = Self { coefficients, effects: vec![Vec::new(); task.columns.len()], ..Self::default() };
        let mut fit = Fit { model, scores: folds.iter().map(|fold| vec![start; fold.rows.len()]).collect() };

        let mut is_screened = false;
        for round in 0..MOST_ROUNDS {
            task.watch.check()?;
            let all = Vec::from_iter(&folds);
            let errors = fit.errors(&all);
            let mut slopes = gradient(&all, &errors);
            let mut is_settled = false;
            if round > 0 {
                fit.tune_levels(&all, &errors, &mut penalties);
                is_settled = fit.is_settled(&all, &slopes, &penalties);
            }
            if !is_screened && (is_settled || round == MOST_ROUNDS / 2) {
                is_screened = true;
                if fit.add_interactions(&mut folds, &errors, &mut penalties) {
                    is_settled = false;
                    slopes = gradient(&Vec::from_iter(&folds), &errors);
                }
            }
            if is_settled {
                break;
            }
            parallel::map(folds.iter_mut().zip(&errors), |(fold, errors)| fold.update_products(errors));
            let all = Vec::from_iter(&folds);
            let quadratic = Quadratic {
                curvature: total_products(&all),
                gradient: slopes,
                pearson: (link != Link::Logit).then(|| errors.iter().map(Errors::pearson).sum()),
                rows: rows.len(),
            };
            let change = penalties.tune(&quadratic, &fit.model.coefficients);
            fit.take_step(&all, &change, &penalties);
        }
        Ok(parallel::map(0..folds.len(), |fold| {
            fit.without(fold, &folds, &penalties).with_sum_of_others(&task.columns)
        }))
    }
}

/// The rows of one fold, with their terms.
struct Fold<'a> {
    task: &'a Task<'a>,
    link: Link,
    rows: Vec<usize>,
    terms: Vec<Vec<f32>>,
    /// The terms' cross-products, weighted by the rows' variances.
    products: DMatrix<f64>,
}

/// In each of a fold's rows, the error and its variance, both times the row's weight.
struct Errors {
    errors: Vec<f64>,
    variances: Vec<f64>,
}

impl Errors {
    fn pearson(&self) -> f64 {
        let rows = self.errors.iter().zip(&self.variances).filter(|row| *row.1 > 0.0);
        rows.map(|(error, variance)| error * error / variance).sum()
    }
}

impl<'a> Fold<'a> {
    fn new(task: &'a Task, link: Link, rows: Vec<usize>) -> Self {
        let mut terms = vec![vec![1.0; rows.len()]];
        let functions = task.columns.iter().flat_map(|column| &column.functions);
        terms.extend(functions.map(|function| picked(function, &rows)));
        Self { task, link, rows, terms, products: DMatrix::zeros(0, 0) }
    }

    fn errors(&self, scores: &[f64]) -> Errors {
        let of_row = |(&row, &score): (&usize, &f64)| {
            let (mean, weight) = (self.link.mean(score), self.task.weights[row]);
            (weight * (self.task.target[row] - mean), weight * self.link.variance(mean))
        };
        let (errors, variances) = self.rows.iter().zip(scores).map(of_row).unzip();
        Errors { errors, variances }
    }

    /// Under the identity link the variances never change, so only new terms need theirs.
    fn update_products(&mut self, errors: &Errors) {
        if self.link != Link::Identity {
            self.products = DMatrix::zeros(0, 0);
        }
        extend_gram(&mut self.products, &slices(&self.terms), &narrowed(&errors.variances));
    }
}

fn total_products(folds: &[&Fold]) -> DMatrix<f64> {
    folds.iter().map(|fold| &fold.products).sum()
}

/// Each term's sum of products with the errors.
fn gradient(folds: &[&Fold], errors: &[Errors]) -> Vec<f64> {
    let parts = parallel::map(folds.iter().zip(errors), |(fold, own)| {
        cross_products(&slices(&fold.terms), &[&narrowed(&own.errors)])
    });
    parts.iter().sum::<DMatrix<f64>>().data.into()
}

/// A model, with its scores in the rows of some folds.
#[derive(Clone)]
struct Fit {
    model: Additive,
    scores: Vec<Vec<f64>>,
}

impl Fit {
    fn errors(&self, folds: &[&Fold]) -> Vec<Errors> {
        parallel::map(folds.iter().zip(&self.scores), |(fold, scores)| fold.errors(scores))
    }

    /// Adds a term for each pair that interacts, and says whether there are any.
    fn add_interactions(&mut self, folds: &mut [Fold], errors: &[Errors], penalties: &mut Penalties) -> bool {
        let columns = &folds[0].task.columns;
        let rows: Vec<usize> = folds.iter().flat_map(|fold| fold.rows.iter().copied()).collect();
        let errors: Vec<f32> = errors.iter().flat_map(|own| narrowed(&own.errors)).collect();
        self.model.pairs = clear_pairs(columns, &rows, &errors);
        for pair in &self.model.pairs {
            let [a, b] = pair.map(|j| &columns[j].functions[0]);
            for fold in folds.iter_mut() {
                fold.terms.push(fold.rows.iter().map(|&row| a[row] * b[row]).collect());
            }
            self.model.coefficients.push(0.0);
            penalties.add_product();
        }
        !self.model.pairs.is_empty()
    }

    /// Changes the coefficients, and then takes a step of Newton's method for each column's effects.
    fn take_step(&mut self, folds: &[&Fold], change: &[f64], penalties: &Penalties) {
        let longest = if folds[0].link == Link::Identity { f64::INFINITY } else { LONGEST_STEP };
        let moves = parallel::map(folds, |fold| {
            widened(&combination(fold.rows.len(), &slices(&fold.terms), &narrowed(change)))
        });
        let farthest = moves.iter().map(|own| range(own)).fold(0.0, |far, (least, most)| most.max(-least).max(far));
        let share = (longest / farthest).min(1.0);
        add_scaled(&mut self.model.coefficients, share, change);
        self.scores.iter_mut().zip(&moves).for_each(|(scores, moves)| add_scaled(scores, share, moves));

        for (j, penalty) in penalties.of_levels.iter().enumerate() {
            let Some(penalty) = penalty else { continue };
            let sums = self.sums_by_level(j, folds, &self.errors(folds));
            let effects = &mut self.model.effects[j];
            effects.resize(sums.len(), 0.0);
            let towards = |(&(error, variance), old): (&(f64, f64), &f64)| {
                (error / (variance + penalty) - old).clamp(-longest, longest)
            };
            let change: Vec<f64> = sums.iter().zip(&*effects).map(towards).collect();
            add_scaled(effects, 1.0, &change);
            for (fold, scores) in folds.iter().zip(&mut self.scores) {
                let levels = &fold.task.columns[j].levels;
                scores.iter_mut().zip(&fold.rows).for_each(|(score, &row)| *score += change[levels[row]]);
            }
        }
    }

    /// The sums of the errors and of the variances at each of a column's levels, as if it had no effects.
    fn sums_by_level(&self, j: usize, folds: &[&Fold], errors: &[Errors]) -> Vec<(f64, f64)> {
        let column = folds[0].task.columns[j];
        let mut sums = vec![(0.0, 0.0); column.level_count()];
        for (fold, own) in folds.iter().zip(errors) {
            for (i, &row) in fold.rows.iter().enumerate() {
                let sum = &mut sums[column.levels[row]];
                *sum = (sum.0 + own.errors[i], sum.1 + own.variances[i]);
            }
        }
        sums.iter_mut().zip(&self.model.effects[j]).for_each(|(sum, effect)| sum.0 += sum.1 * effect);
        sums
    }

    fn tune_levels(&self, folds: &[&Fold], errors: &[Errors], penalties: &mut Penalties) {
        for (j, _) in folds[0].task.columns.iter().enumerate().filter(|(_, column)| !column.levels.is_empty()) {
            penalties.tune_levels(j, &self.sums_by_level(j, folds, errors));
        }
    }

    /// Whether one more round would lower the deviance by less than 1. With levels that cannot be told, since their effects
    /// and the coefficients take turns.
    fn is_settled(&self, folds: &[&Fold], gradient: &[f64], penalties: &Penalties) -> bool {
        if penalties.has_levels() {
            return false;
        }
        let factor = penalties.factor(total_products(folds));
        penalties.newton_step(&factor, gradient, &self.model.coefficients).1 < 1.0
    }

    /// The model of the rows outside one fold.
    fn without(&self, left_out: usize, folds: &[Fold], penalties: &Penalties) -> Additive {
        let (mut fit, mut folds) = (self.clone(), Vec::from_iter(folds));
        fit.scores.remove(left_out);
        folds.remove(left_out);
        let factor = penalties.factor(total_products(&folds));
        for _ in 0..MOST_STEPS {
            let gradient = gradient(&folds, &fit.errors(&folds));
            let (change, fall) = penalties.newton_step(&factor, &gradient, &fit.model.coefficients);
            if folds[0].link == Link::Identity && !penalties.has_levels() {
                add_scaled(&mut fit.model.coefficients, 1.0, &change);
                break;
            }
            fit.take_step(&folds, &change, penalties);
            if fall < 1.0 && !penalties.has_levels() {
                break;
            }
        }
        fit.model
    }
}
