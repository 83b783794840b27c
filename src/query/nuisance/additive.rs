//! A generalised additive model with random effects, and with the products of those pairs of numbers that clearly interact.
//!
//! Each curve's penalty maximises the marginal likelihood, by the update of Wood and Fasiolo (2017). The
//! penalties are chosen on all rows, and each fold's coefficients are then found without its own.

use nalgebra::DMatrix;

use super::interactions::clear_pairs;
use super::{Covariate, Task};
use crate::error::Result;
use crate::numeric::cholesky::Cholesky;
use crate::numeric::dense::{column, gram};
use crate::numeric::link::Link;
use crate::numeric::parallel;
use crate::numeric::simd::{add_scaled, dot, vectorised};
use crate::numeric::stats::{picked, range};

/// Updates of the penalties. The rows' weights are found again in every second one.
const UPDATES: usize = 10;
/// The update before which interactions are sought, in what the curves leave.
const SCREENING: usize = 5;
/// The steps that take a fold's rows out of the fit, unless one is exact.
const STEPS: usize = 4;
/// The penalty on the intercept and the cause, and the least on any term. It keeps separated shares finite.
const LEAST_PENALTY: f64 = 1e-3;
const FIRST_PENALTY: f64 = 3.0;
const MOST_PENALTY: f64 = 1e9;
/// A curve is kept if it lowers the deviance by more than this for each degree of freedom, as by AIC.
const CURVE_PENALTY: f64 = 2.0;
/// A column's values have effects of their own if their spread is so many standard errors above what noise gives.
const SIGNIFICANT: f64 = 3.0;
/// A step moves no score of a share or a logarithm further than this.
const LONGEST_STEP: f64 = 4.0;

#[derive(Clone)]
pub(super) struct Additive {
    /// The intercept, one for each function of each column, and then one for each pair.
    coefficients: Vec<f64>,
    pairs: Vec<[usize; 2]>,
    /// For each column, the effect of each of its levels, or none.
    effects: Vec<Vec<f64>>,
}

impl Additive {
    pub fn constant(score: f64) -> Self {
        Self { coefficients: vec![score], pairs: Vec::new(), effects: Vec::new() }
    }

    pub fn scores(&self, columns: &[&Covariate], rows: &[usize]) -> Vec<f64> {
        let mut scores = vec![self.coefficients[0]; rows.len()];
        for (function, coefficient) in columns.iter().flat_map(|column| &column.functions).zip(&self.coefficients[1..])
        {
            scores.iter_mut().zip(rows).for_each(|(score, &row)| *score += coefficient * function[row]);
        }
        for (pair, coefficient) in
            self.pairs.iter().zip(&self.coefficients[self.coefficients.len() - self.pairs.len()..])
        {
            let [a, b] = pair.map(|j| &columns[j].functions[0]);
            scores.iter_mut().zip(rows).for_each(|(score, &row)| *score += coefficient * a[row] * b[row]);
        }
        for (column, effects) in columns.iter().zip(&self.effects).filter(|(_, effects)| !effects.is_empty()) {
            scores.iter_mut().zip(rows).for_each(|(score, &row)| *score += effects[column.levels[row]]);
        }
        scores
    }

    /// One model for each fold, from these rows. `start` is the score of their mean.
    pub fn fit(task: &Task, link: Link, rows: &[usize], start: f64) -> Result<Vec<Self>> {
        let mut design = Design::new(task, link, rows);
        let model = Self {
            coefficients: vec![0.0; design.terms.len()],
            pairs: Vec::new(),
            effects: vec![Vec::new(); task.columns.len()],
        };
        let mut fit = Fit { model, scores: vec![start; rows.len()], weights: picked(task.weights, rows) };
        fit.model.coefficients[0] = start;
        let mut penalties = Penalties::new(task.columns.len());
        let mut products = Vec::new();
        for update in 0..UPDATES {
            task.watch.check()?;
            let has_grown = update == SCREENING && design.add_interactions(&mut fit);
            if update == 0 || has_grown || (link != Link::Identity && update % 2 == 1) {
                products = design.products(&fit);
            }
            let factor = design.factor(&products, None, &penalties);
            design.step(&mut fit, &factor, &penalties);
            design.update(&mut penalties, &fit, &factor);
        }
        let is_exact = link == Link::Identity && penalties.of_levels.iter().all(Option::is_none);
        Ok(parallel::map(0..task.fold_count, |fold| {
            let (mut fit, factor) = (fit.clone(), design.factor(&products, Some(fold), &penalties));
            design.of_fold[fold].iter().for_each(|&i| fit.weights[i] = 0.0);
            (0..if is_exact { 1 } else { STEPS }).for_each(|_| design.step(&mut fit, &factor, &penalties));
            fit.model
        }))
    }
}

/// A model, with its score and the weight of each of the design's rows.
#[derive(Clone)]
struct Fit {
    model: Additive,
    scores: Vec<f64>,
    weights: Vec<f64>,
}

struct Penalties {
    /// By group: the terms that are free, all lines, and then each column's curves or categories.
    of_groups: Vec<f64>,
    /// For each column, that on its levels if they have effects.
    of_levels: Vec<Option<f64>>,
}

const FREE: usize = 0;
const LINES: usize = 1;

impl Penalties {
    fn new(columns: usize) -> Self {
        let mut of_groups = vec![FIRST_PENALTY; 2 + columns];
        of_groups[FREE] = LEAST_PENALTY;
        Self { of_groups, of_levels: vec![None; columns] }
    }

    fn of(&self, term: &Term) -> f64 {
        self.of_groups[term.group] * term.roughness
    }
}

struct Term {
    group: usize,
    roughness: f64,
    values: Vec<f64>,
}

struct Design<'a> {
    columns: &'a [&'a Covariate],
    rows: &'a [usize],
    link: Link,
    target: Vec<f64>,
    terms: Vec<Term>,
    /// Places in `rows`.
    of_fold: Vec<Vec<usize>>,
}

impl<'a> Design<'a> {
    fn new(task: &'a Task, link: Link, rows: &'a [usize]) -> Self {
        let mut terms = vec![Term { group: FREE, roughness: 1.0, values: vec![1.0; rows.len()] }];
        for (j, column) in task.columns.iter().enumerate() {
            for (k, function) in column.functions.iter().enumerate() {
                let (group, roughness) = match (k == 0 || column.is_categorical(), j == 0 && task.has_cause) {
                    (true, true) => (FREE, 1.0),
                    (true, false) => (if column.is_categorical() { 2 + j } else { LINES }, 1.0),
                    // A spline's roughness grows as the fourth power of its frequency.
                    (false, _) => (2 + j, ((k as f64 + 0.5) / 1.5).powi(4)),
                };
                terms.push(Term { group, roughness, values: picked(function, rows) });
            }
        }
        let of_fold = (0..task.fold_count)
            .map(|fold| (0..rows.len()).filter(|&i| task.folds[rows[i]] == fold).collect())
            .collect();
        Self { columns: &task.columns, rows, link, target: picked(task.target, rows), terms, of_fold }
    }

    /// Adds a term for each pair that interacts, and says whether there are any.
    fn add_interactions(&mut self, fit: &mut Fit) -> bool {
        for (pair, values) in clear_pairs(self.columns, self.rows, &self.errors(fit).0) {
            self.terms.push(Term { group: LINES, roughness: 1.0, values });
            fit.model.coefficients.push(0.0);
            fit.model.pairs.push(pair);
        }
        !fit.model.pairs.is_empty()
    }

    /// Each row's error and its variance, both times its weight.
    fn errors(&self, fit: &Fit) -> (Vec<f64>, Vec<f64>) {
        let of_row = |i: usize| {
            let mean = self.link.mean(fit.scores[i]);
            (fit.weights[i] * (self.target[i] - mean), fit.weights[i] * self.link.variance(mean))
        };
        (0..self.rows.len()).map(of_row).unzip()
    }

    /// The terms' weighted cross-products in each fold.
    fn products(&self, fit: &Fit) -> Vec<DMatrix<f64>> {
        let roots: Vec<f64> = self.errors(fit).1.into_iter().map(f64::sqrt).collect();
        parallel::map(&self.of_fold, |places| {
            gram(&DMatrix::from_fn(places.len(), self.terms.len(), |i, k| {
                roots[places[i]] * self.terms[k].values[places[i]]
            }))
        })
    }

    fn factor(&self, products: &[DMatrix<f64>], left_out: Option<usize>, penalties: &Penalties) -> Cholesky {
        let mut sum = DMatrix::zeros(self.terms.len(), self.terms.len());
        (0..products.len()).filter(|&fold| Some(fold) != left_out).for_each(|fold| sum += &products[fold]);
        self.terms.iter().enumerate().for_each(|(k, term)| sum[(k, k)] += penalties.of(term));
        Cholesky::new(sum, LEAST_PENALTY)
    }

    /// A step of Newton's method for the coefficients, and then one for each column's effects.
    fn step(&self, fit: &mut Fit, factor: &Cholesky, penalties: &Penalties) {
        let (errors, mut change, mut moves) = (self.errors(fit).0, Vec::new(), vec![0.0; self.rows.len()]);
        vectorised(
            #[inline(always)]
            || {
                for (term, coefficient) in self.terms.iter().zip(&fit.model.coefficients) {
                    change.push(dot(&term.values, &errors) - penalties.of(term) * coefficient);
                }
                factor.solve(&mut change);
                for (term, &change) in self.terms.iter().zip(&change) {
                    add_scaled(&mut moves, change, &term.values);
                }
            },
        );
        let (least, greatest) = range(&moves);
        let share = (self.longest_step() / greatest.max(-least)).min(1.0);
        add_scaled(&mut fit.model.coefficients, share, &change);
        add_scaled(&mut fit.scores, share, &moves);

        for (j, penalty) in penalties.of_levels.iter().enumerate() {
            let Some(penalty) = penalty else { continue };
            let (sums, effects) = (self.sums_by_level(j, fit, &self.errors(fit)), &mut fit.model.effects[j]);
            effects.resize(sums.len(), 0.0);
            let towards = |(&(error, variance), old): (&(f64, f64), &f64)| {
                (error / (variance + penalty) - old).clamp(-self.longest_step(), self.longest_step())
            };
            let change: Vec<f64> = sums.iter().zip(&*effects).map(towards).collect();
            add_scaled(effects, 1.0, &change);
            fit.scores
                .iter_mut()
                .zip(self.rows)
                .for_each(|(score, &row)| *score += change[self.columns[j].levels[row]]);
        }
    }

    fn longest_step(&self) -> f64 {
        if self.link == Link::Identity { f64::INFINITY } else { LONGEST_STEP }
    }

    /// The sums of the errors and of the variances at each of a column's levels, as if it had no effects.
    fn sums_by_level(&self, j: usize, fit: &Fit, (errors, variances): &(Vec<f64>, Vec<f64>)) -> Vec<(f64, f64)> {
        let mut sums = vec![(0.0, 0.0); self.columns[j].level_count()];
        for (i, &row) in self.rows.iter().enumerate() {
            let sum = &mut sums[self.columns[j].levels[row]];
            *sum = (sum.0 + errors[i], sum.1 + variances[i]);
        }
        sums.iter_mut().zip(&fit.model.effects[j]).for_each(|(sum, effect)| sum.0 += sum.1 * effect);
        sums
    }

    fn update(&self, penalties: &mut Penalties, fit: &Fit, factor: &Cholesky) {
        let (inverse, groups) = (factor.inverse_factor(), penalties.of_groups.len());
        let (mut freedom, mut sizes) = (vec![0.0; groups], vec![0.0; groups]);
        for (k, term) in self.terms.iter().enumerate() {
            let below = &column(&inverse, k)[k..];
            freedom[term.group] += (1.0 - penalties.of(term) * dot(below, below)).max(0.0);
            sizes[term.group] += term.roughness * fit.model.coefficients[k].powi(2);
        }
        let errors = self.errors(fit);
        let pearson: f64 = errors
            .0
            .iter()
            .zip(&errors.1)
            .filter(|row| *row.1 > 0.0)
            .map(|(error, variance)| error * error / variance)
            .sum();
        let left = (self.rows.len() as f64 - freedom.iter().sum::<f64>()).max(1.0);
        let dispersion = if self.link == Link::Logit { 1.0 } else { (pearson / left).max(f64::EPSILON) };
        for group in LINES..groups {
            let factor = if group == LINES || self.columns[group - 2].is_categorical() { 1.0 } else { CURVE_PENALTY };
            let penalty = factor * dispersion * freedom[group] / sizes[group];
            penalties.of_groups[group] =
                if penalty > 0.0 { penalty.clamp(LEAST_PENALTY, MOST_PENALTY) } else { MOST_PENALTY };
        }

        // The variance of the levels' effects is what their spread has beyond what noise gives.
        for j in (0..self.columns.len()).filter(|&j| !self.columns[j].levels.is_empty()) {
            let (mut levels, mut spread, mut total) = (0.0, 0.0, 0.0);
            for (error, variance) in self.sums_by_level(j, fit, &errors).into_iter().filter(|sum| sum.1 > 0.0) {
                (levels, spread, total) =
                    (levels + 1.0, spread + error * error / variance / dispersion, total + variance);
            }
            if penalties.of_levels[j].is_some() || spread > levels + SIGNIFICANT * f64::sqrt(2.0 * levels) {
                penalties.of_levels[j] = Some((total / (spread - levels).max(0.0)).clamp(LEAST_PENALTY, MOST_PENALTY));
            }
        }
    }
}
