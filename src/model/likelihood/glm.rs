//! Penalised generalised linear models, for variables that have probabilities.
//!
//! The terms, their priors and the charge for their freedom are those of least squares. The factor
//! of the cross-products also preconditions the problem, so a few gradient steps solve it.

use std::borrow::Cow;

use nalgebra::DMatrix;

use super::{Case, Cells};
use crate::error::Result;
use crate::features::{Design, Formula, Function, Functions, Level, Lines, Residuals, System, Term, Ties, narrowed};
use crate::model::family::{Estimate, Family};
use crate::model::law::{Law, Parameters, Support};
use crate::numeric::minimise::minimise;
use crate::numeric::simd::{add_combination, dot, sum_by, vectorised};

/// Wald's test is rough, so a term is in doubt until it seems to gain this many times its cost.
const CLEAR_RATIO: f64 = 2.0;
/// A fit that all but separates the levels still has this share of the information of one without parents.
const LEAST_INFORMATION: f64 = 0.01;

/// Iterating on one index of so many rows takes about as long as least squares on the same terms.
const ROWS_PER_WORK: usize = 250;

/// How the chance of each level follows from some *indices*, each a number for each row.
pub(super) trait Link: Send + Sync + 'static {
    /// For rows at these levels, with these weights. `counts` are the levels' total weights.
    fn new(counts: &[f64], levels: &[u8], weights: Vec<f32>) -> Self;

    /// How many of the indices depend on the parents. The rest are constants.
    fn regressed(&self) -> usize;

    /// Each index without parents, with the information that a row then has on it.
    fn null(&self) -> Vec<(f64, f64)>;

    /// −2 log likelihood. Each index is replaced by the derivative of its row's log likelihood.
    fn loss(&self, indices: &mut [Vec<f32>]) -> f64;

    /// The share of the variable's variance that those derivatives show to be left.
    fn variance_left(&self, residuals: &[Vec<f32>]) -> f64;

    /// Writes the chance of each level in a row with these indices.
    fn chances(&self, indices: &[f64], chances: &mut [f64]);
}

/// For each index, its constant and then each term's coefficients.
struct Coefficients<L> {
    constants: Vec<f64>,
    of_terms: Vec<Vec<Vec<f64>>>,
    link: std::marker::PhantomData<L>,
}

impl<L: Link> Estimate for Coefficients<L> {
    fn law(&self, design: &Design, formula: &Formula) -> Law {
        let (terms, counts) = (design.terms(formula), design.ties(formula.child).map_or(&[][..], |ties| &ties.counts));
        let function = |of_terms: &Vec<Vec<f64>>| {
            design.sum_of_terms(formula, terms.iter().copied().zip(of_terms.iter().map(Vec::as_slice)))
        };
        let (constants, functions) = (self.constants.clone(), self.of_terms.iter().map(function).collect());
        let chances = Chances { link: L::new(counts, &[], Vec::new()), levels: counts.len(), constants, functions };
        Law::new(chances, Support::new(design.recorded(formula.child), counts))
    }
}

struct Chances<L> {
    link: L,
    levels: usize,
    constants: Vec<f64>,
    functions: Vec<Function>,
}

impl<L: Link> Parameters for Chances<L> {
    fn at(&self, parents: &[&[f64]], rows: usize) -> Result<DMatrix<f64>> {
        let sums: Vec<Vec<f64>> = self.functions.iter().map(|function| function.predict(parents, rows)).collect();
        let (mut chances, mut indices) = (DMatrix::zeros(self.levels, rows), self.constants.clone());
        for (row, chances) in chances.as_mut_slice().chunks_mut(self.levels).enumerate() {
            for ((index, constant), sums) in indices.iter_mut().zip(&self.constants).zip(&sums) {
                *index = constant + sums[row];
            }
            self.link.chances(&indices, chances);
        }
        Ok(chances)
    }
}

/// A formula, on rows of which those that are alike stand as one.
struct Problem<'a, L> {
    design: &'a Design,
    link: L,
    terms: Vec<(Term, Functions<'a>)>,
    /// One row of each group, unless every row is its own.
    rows: Option<Vec<usize>>,
    weights: Vec<f32>,
}

/// A fit at some levels of smoothness.
struct Solution {
    levels: Vec<Level>,
    /// For each index, its constant and then each term's coefficients.
    constants: Vec<f64>,
    coefficients: Vec<Vec<Vec<f64>>>,
    /// For each index, the derivative in each group of rows, and the mean information of a row.
    slopes: Vec<Vec<f32>>,
    information: Vec<f64>,
    cost: f64,
    /// What each term explains beyond the others, by Wald's test, over what it costs.
    wald_ratios: Vec<f64>,
}

pub(super) fn fit<L: Link>(&Case { design, formula, ref cells, .. }: &Case, levels: &Ties) -> Family {
    let groups = cells.as_ref().map(|cells| cells.split(levels));
    let problem = Problem::<L>::new(design, formula, levels, groups.as_ref());
    let (mut best, null_loss) = problem.null();
    if !formula.parents.is_empty() && problem.link.regressed() > 0 {
        let lines = design.lines(problem.terms.iter().map(|(term, _)| *term), 1.0);
        // Lines come first. What they leave shows which curves are needed.
        best = problem.solve(vec![Level::PLAIN; problem.terms.len()], &lines, &best, null_loss);
        let wanted = problem.choose_levels(&best);
        if wanted != best.levels {
            let curved = problem.solve(wanted, &lines, &best, null_loss);
            best = if curved.cost < best.cost { curved } else { best };
        }
    }

    let mut residuals = best.slopes;
    residuals.truncate(problem.link.regressed());
    if let Some(groups) = &groups {
        for slopes in &mut residuals {
            slopes.iter_mut().zip(&problem.weights).for_each(|(slope, weight)| *slope /= weight);
            *slopes = groups.of_row.iter().map(|&group| slopes[usize::from(group)]).collect();
        }
    }
    let smaller = formula.parents.iter().map(|&parent| formula.without(parent)).chain(formula.without_each_pair());
    let mut doubtful: Vec<(f64, Formula)> =
        best.wald_ratios.into_iter().zip(smaller).filter(|&(ratio, _)| ratio < CLEAR_RATIO).collect();
    doubtful.sort_by(|a, b| a.0.total_cmp(&b.0));
    let estimate =
        Coefficients::<L> { constants: best.constants, of_terms: best.coefficients, link: Default::default() };
    let mut family = Family::new(formula.clone(), best.cost, problem.link.variance_left(&residuals), estimate);
    family.work *= (problem.link.regressed() * problem.weights.len() / ROWS_PER_WORK).max(1);
    family.doubtful = doubtful.into_iter().map(|(_, smaller)| smaller).collect();
    family.with_residuals(residuals.into_iter().map(Residuals::new).collect())
}

impl<'a, L: Link> Problem<'a, L> {
    fn new(design: &'a Design, formula: &Formula, levels: &Ties, groups: Option<&Cells>) -> Self {
        let terms = design.terms(formula).into_iter().map(|term| (term, design.functions(term))).collect();
        let Some(groups) = groups else {
            let weights = vec![1.0; levels.of_row.len()];
            return Self {
                design,
                link: L::new(&levels.counts, &levels.of_row, weights.clone()),
                terms,
                rows: None,
                weights,
            };
        };
        let (mut rows, mut weights) = (vec![0; groups.count], vec![0.0; groups.count]);
        for (row, &group) in groups.of_row.iter().enumerate() {
            rows[usize::from(group)] = row;
            weights[usize::from(group)] += 1.0;
        }
        let link =
            L::new(&levels.counts, &rows.iter().map(|&row| levels.of_row[row]).collect::<Vec<_>>(), weights.clone());
        Self { design, link, terms, rows: Some(rows), weights }
    }

    fn function(&self, term: usize, k: usize) -> Cow<'_, [f32]> {
        let values = self.terms[term].1.get(k);
        self.rows.as_ref().map_or(values.into(), |rows| rows.iter().map(|&row| values[row]).collect())
    }

    /// The fit without parents, whose cost is 0, and its loss.
    fn null(&self) -> (Solution, f64) {
        let (constants, information): (Vec<f64>, Vec<f64>) = self.link.null().into_iter().unzip();
        let mut slopes: Vec<Vec<f32>> =
            constants.iter().map(|&constant| vec![constant as f32; self.weights.len()]).collect();
        let loss = vectorised(
            #[inline(always)]
            || self.link.loss(&mut slopes),
        );
        let coefficients = vec![vec![Vec::new(); self.terms.len()]; self.link.regressed()];
        (
            Solution {
                levels: Vec::new(),
                constants,
                coefficients,
                slopes,
                information,
                cost: 0.0,
                wald_ratios: Vec::new(),
            },
            loss,
        )
    }

    /// For each term, the level that suits its partial residuals.
    fn choose_levels(&self, fit: &Solution) -> Vec<Level> {
        let (n, mut levels) = (self.design.sample().len() as f64, Vec::new());
        for (t, (term, functions)) in self.terms.iter().enumerate() {
            let (roughness, mut scores) = (self.design.roughness(*term), Vec::new());
            for (k, &roughness) in
                roughness.iter().enumerate().take(functions.len()).skip(self.design.has_line(*term).into())
            {
                let function = self.function(t, k);
                for (index, coefficients) in fit.coefficients.iter().enumerate() {
                    let information = n * fit.information[index];
                    let slope = vectorised(
                        #[inline(always)]
                        || dot(&fit.slopes[index], &function),
                    );
                    let partial = f64::from(slope) + information * coefficients[t].get(k).unwrap_or(&0.0);
                    scores.push((roughness, self.design.weighed(partial * partial / information, 1.0)));
                }
            }
            levels.push(self.design.best_level(scores.into_iter()));
        }
        levels
    }

    /// The fit at these levels, from another.
    fn solve(&self, levels: Vec<Level>, lines: &Lines, start: &Solution, null_loss: f64) -> Solution {
        let (design, regressed) = (self.design, self.link.regressed());
        let terms: Vec<_> =
            self.terms.iter().zip(&levels).map(|((term, functions), &level)| (*term, level, functions.len())).collect();
        let system = design.system(&terms, lines);
        let (size, per_row) = (system.precisions.len(), design.evidence() / design.sample().len() as f64);
        let spans = system.spans.iter().enumerate();
        let functions: Vec<Cow<[f32]>> =
            spans.flat_map(|(t, span)| (0..span.len()).map(move |k| self.function(t, k))).collect();
        let functions: Vec<&[f32]> = functions.iter().map(Cow::as_ref).collect();
        // A prior's precision is in rows, each with the information that it has without parents.
        let prior_weights: Vec<f64> = self.link.null().into_iter().map(|(_, information)| information).collect();
        let roots: Vec<f64> = start.information.iter().map(|information| information.sqrt()).collect();
        let root_rows = design.evidence().sqrt();

        // The search moves from the start in whitened steps: first each constant's, then each index's coefficients'.
        let first: Vec<Vec<f64>> = start.coefficients.iter().map(|terms| flattened(terms, &system)).collect();
        let (mut constants, mut coefficients, mut slopes) =
            (start.constants.clone(), first.clone(), start.slopes.clone());
        let mut point = vec![0.0; constants.len() + regressed * size];
        let least = minimise(&mut point, |point, gradient| {
            let ((of_constants, of_terms), mut penalty) = (point.split_at(constants.len()), 0.0);
            for index in 0..constants.len() {
                constants[index] = start.constants[index] + of_constants[index] / (roots[index] * root_rows);
                slopes[index].fill(constants[index] as f32);
            }
            for (index, coefficients) in coefficients.iter_mut().enumerate() {
                coefficients.copy_from_slice(&of_terms[index * size..][..size]);
                system.factor.back_substitute(coefficients);
                for (j, coefficient) in coefficients.iter_mut().enumerate() {
                    *coefficient = first[index][j] + *coefficient / roots[index];
                    penalty += prior_weights[index] * system.precisions[j] * *coefficient * *coefficient;
                }
            }
            let (by_constant, by_term) = gradient.split_at_mut(constants.len());
            let loss = self.evaluate(&functions, &coefficients, &mut slopes, by_constant, by_term);
            for index in 0..constants.len() {
                by_constant[index] *= -2.0 * per_row / (roots[index] * root_rows);
            }
            for (index, by_term) in by_term.chunks_mut(size).enumerate() {
                for (j, part) in by_term.iter_mut().enumerate() {
                    let of_prior = prior_weights[index] * system.precisions[j] * coefficients[index][j];
                    *part = 2.0 * (of_prior - per_row * *part) / roots[index];
                }
                system.factor.whiten(by_term);
            }
            per_row * loss + penalty
        });

        let information: Vec<f64> = slopes
            .iter()
            .zip(&prior_weights)
            .map(|(slopes, null)| self.information(slopes).max(LEAST_INFORMATION * null))
            .collect();
        let parents = self.terms.iter().filter(|(term, _)| matches!(term, Term::Main(_))).count();
        let gain = design.weighed(null_loss - least / per_row, (regressed * size) as f64);
        Solution {
            cost: design.charge(regressed as f64 * system.freedom + system.choices, parents) - gain,
            wald_ratios: self.wald_ratios(&system, &coefficients, &information),
            coefficients: coefficients
                .iter()
                .map(|all| system.spans.iter().map(|span| all[span.clone()].to_vec()).collect())
                .collect(),
            levels,
            constants,
            slopes,
            information,
        }
    }

    /// The loss. `indices` come in as constants and leave as derivatives, whose sums and products
    /// with each function are written too.
    fn evaluate(
        &self,
        functions: &[&[f32]],
        coefficients: &[Vec<f64>],
        indices: &mut [Vec<f32>],
        sums: &mut [f64],
        products: &mut [f64],
    ) -> f64 {
        vectorised(
            #[inline(always)]
            || {
                for (index, coefficients) in indices.iter_mut().zip(coefficients) {
                    add_combination(index, &narrowed(coefficients), functions);
                }
                let loss = self.link.loss(indices);
                for (sum, slopes) in sums.iter_mut().zip(&*indices) {
                    *sum = sum_by(slopes, slopes, |slope, _| slope).into();
                }
                for (products, slopes) in products.chunks_mut(functions.len()).zip(&*indices) {
                    for (product, function) in products.iter_mut().zip(functions) {
                        *product = dot(slopes, function).into();
                    }
                }
                loss
            },
        )
    }

    /// The mean square of a row's derivative.
    fn information(&self, slopes: &[f32]) -> f64 {
        let sum = vectorised(
            #[inline(always)]
            || sum_by(slopes, &self.weights, |slope, weight| slope * slope / weight),
        );
        f64::from(sum) / self.design.sample().len() as f64
    }

    fn wald_ratios(&self, system: &System, coefficients: &[Vec<f64>], information: &[f64]) -> Vec<f64> {
        let (design, mut wald_ratios) = (self.design, Vec::new());
        let alone: Vec<_> = coefficients.iter().map(|index| system.explained_alone(index, design.evidence())).collect();
        for (t, span) in system.spans.iter().enumerate() {
            let (mut explained, mut cost) = (0.0, design.price());
            for (alone, information) in alone.iter().zip(information) {
                explained += information * alone[t];
                cost += system.precisions[span.clone()]
                    .iter()
                    .map(|precision| (design.evidence() / precision).ln_1p())
                    .sum::<f64>();
            }
            wald_ratios.push(explained / cost.max(1.0));
        }
        wald_ratios
    }
}

/// Each term's coefficients, cut or padded to the functions that it has in a system.
fn flattened(terms: &[Vec<f64>], system: &System) -> Vec<f64> {
    let mut all = vec![0.0; system.precisions.len()];
    for (coefficients, span) in terms.iter().zip(&system.spans) {
        all[span.clone()].iter_mut().zip(coefficients).for_each(|(slot, &coefficient)| *slot = coefficient);
    }
    all
}
