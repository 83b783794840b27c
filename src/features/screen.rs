//! Score tests of what a residual still depends on. They serve the residuals of any model.

use nalgebra::DMatrix;

use super::design::Design;
use super::{Formula, Residuals};
use crate::numeric::cholesky::Cholesky;
use crate::numeric::parallel;
use crate::numeric::simd::{multiply, vectorised};

/// A screen sees only the part of a candidate's effect that the parents do not share, so its
/// evidence is multiplied by this before it is held against the penalty. The exact fit then decides.
const BENEFIT_OF_DOUBT: f64 = 1.6;
/// Candidates that are screened as one task. With more than that, two that are not parents are
/// tried together only if the residual's spread changes with one, as it must if their product matters.
const MANY: usize = 48;
/// The squared z-score at which it does. With this much more for each further test, a sum of them passes as seldom by chance.
const CLEAR_SPREAD: f64 = 9.0;
const FOR_EACH_TEST: f64 = 2.0;
/// Behind a common factor it changes with nearly all of them, so only the clearest few are tried.
const MOST_SUSPECTS: usize = 6;
/// Correlations are held in `f32`, so a parent's own share of its line is not known below the first, nor a candidate's below the second.
const LEAST_PIVOT: f64 = 1e-6;
const LEAST_OWN: f64 = 1e-4;

/// The variables that a child may take as parents.
#[derive(Clone, Copy)]
pub(crate) struct Candidates<'a> {
    pub all: &'a [usize],
    /// Those of them that have not been tried against the current fit.
    pub fresh: &'a [usize],
    pub permitted: &'a (dyn Fn(usize) -> bool + Sync),
}

impl Candidates<'_> {
    pub const NONE: Self = Self { all: &[], fresh: &[], permitted: &|_| false };

    /// The fresh candidates whose expected gain is positive, with that expected gain, the greatest first.
    pub fn ranked(&self, parents: &[usize], expected_gain: impl Fn(usize) -> f64 + Sync) -> Vec<(usize, f64)> {
        let likely_of = |some: &[usize]| {
            let open = some.iter().copied().filter(|&c| (self.permitted)(c) && !parents.contains(&c));
            open.map(|c| (c, expected_gain(c))).filter(|&(_, expected_gain)| expected_gain > 0.0).collect::<Vec<_>>()
        };
        let mut likely = in_tasks(self.fresh, likely_of);
        likely.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        likely
    }
}

/// Two variables whose product a residual depends on.
pub(super) struct Product {
    pub variables: [usize; 2],
    /// About how far a term for it would lower −2 log likelihood, beyond chance.
    pub gain: f64,
}

/// What the parents' lines leave of each candidate's line.
pub(crate) struct Collinearity<'a> {
    formula: &'a Formula,
    factor: Cholesky,
}

impl Design {
    pub fn overlap<'a>(&self, formula: &'a Formula) -> Collinearity<'a> {
        let Formula { parents, transformation, .. } = formula;
        let matrix = DMatrix::from_fn(parents.len(), parents.len(), |i, j| {
            self.correlation(parents[i], parents[j], *transformation)
        });
        Collinearity { formula, factor: Cholesky::new(matrix, LEAST_PIVOT) }
    }

    /// A hopeful estimate of how far a candidate would lower the score of a formula that left these
    /// residuals, one for each of the child's targets.
    pub fn score_test(
        &self,
        formula: &Formula,
        residuals: &[Residuals],
        overlap: &Collinearity,
        candidate: usize,
    ) -> f64 {
        let (column, rows) = (self.variable(candidate, formula.transformation), self.sample().len() as f64);
        let mut scores = column.products_with(residuals);
        // The weighing is linear in the score.
        let of_nothing = self.weighed(0.0, 1.0);
        for (scores, residuals) in scores.chunks_mut(column.size()).zip(residuals) {
            let per_noise = self.weighed(1.0 / (residuals.mean_square * rows), 0.0);
            scores.iter_mut().for_each(|score| *score = *score * *score * per_noise + of_nothing);
        }
        self.expected_gain(&scores, column.size(), overlap, candidate)
    }

    /// `scores` has the squared z-score of each of the candidate's `size` functions, target after target.
    pub(super) fn expected_gain(&self, scores: &[f64], size: usize, overlap: &Collinearity, candidate: usize) -> f64 {
        let Formula { parents, transformation, .. } = overlap.formula;
        let mut shared: Vec<f64> =
            parents.iter().map(|&parent| self.correlation(parent, candidate, *transformation)).collect();
        let own = if shared.is_empty() { 1.0 } else { (1.0 - overlap.factor.whiten(&mut shared)).max(LEAST_OWN) };
        // Most candidates could not pay their penalty even if their functions were free.
        let most = BENEFIT_OF_DOUBT
            * (scores.iter().sum::<f64>() + scores.iter().step_by(size).sum::<f64>() * (1.0 / own - 1.0));
        if most < self.edge_penalty() {
            return most - self.edge_penalty();
        }
        let hopeful =
            scores.chunks(size).flat_map(|scores| scores.iter().map(|score| BENEFIT_OF_DOUBT * score).enumerate());
        if self.frame().classes(candidate).is_some() {
            return self.levels.best(hopeful.map(|(k, score)| (0, if k == 0 { score / own } else { score }))).1
                - self.edge_penalty();
        }
        let lines: f64 =
            scores.chunks(size).map(|scores| BENEFIT_OF_DOUBT * scores[0] / own - self.levels.slope_penalty()).sum();
        lines + self.levels.best(hopeful.filter(|&(k, _)| k > 0)).1 - self.edge_penalty()
    }

    /// Tests the residuals against products of two variables: each parent with the other parents
    /// and the fresh candidates, and each fresh candidate with the other candidates.
    pub(super) fn products(&self, formula: &Formula, residuals: &[Residuals], candidates: Candidates) -> Vec<Product> {
        let (parents, smooth_functions) =
            (&formula.parents, |v: usize| &self.variable(v, formula.transformation).smooth_functions[..]);
        let others = |list: &[usize]| -> Vec<usize> {
            list.iter().copied().filter(|&c| (candidates.permitted)(c) && !parents.contains(&c)).collect()
        };
        let (fresh, partners) = (others(candidates.fresh), others(candidates.all));
        let product = |variables, left: &[Vec<f32>], right: &[Vec<f32>]| {
            let tests = (left.len() * right.len()) as f64;
            Product { variables, gain: self.weighed(summed_squared_z(left, right), tests) - tests }
        };
        let mut products = Vec::new();
        for (i, &a) in parents.iter().enumerate() {
            let weighted = times(residuals, smooth_functions(a));
            let with = |&b: &usize| product([a, b], &weighted, smooth_functions(b));
            products.extend(parents[..i].iter().map(with));
            products.extend(in_tasks(&fresh, |some| some.iter().map(with).collect()));
        }
        // A number's trend comes before its curvature, but no contrast of classes is likelier than another.
        let is_number = |v: usize| self.frame().classes(v).is_none();
        let first = |v: usize| {
            if is_number(v) { &smooth_functions(v)[..smooth_functions(v).len().min(1)] } else { smooth_functions(v) }
        };
        let last = |v: usize| if is_number(v) { &smooth_functions(v)[first(v).len()..] } else { smooth_functions(v) };
        let is_wide = partners.len() > MANY;
        let with_partners = |&a: &usize| {
            let weighted = times(residuals, first(a));
            let once = |&&b: &&usize| if fresh.len() == partners.len() && !is_wide { b < a } else { b != a };
            in_tasks(&partners, |some| {
                some.iter().filter(once).map(|&b| product([a, b], &weighted, first(b))).collect()
            })
        };
        let suspects = if is_wide { changing_the_spread(residuals, &fresh, last) } else { fresh.clone() };
        products.extend(suspects.iter().flat_map(with_partners));
        products
    }

    /// A hopeful estimate of how far a product would lower the score, after paying for itself and
    /// for those of its variables that are not yet parents. Its exact fit is far dearer than a
    /// curve's, and seldom shares much with the parents, so it gets less benefit of the doubt.
    pub(super) fn expected_product_gain(&self, product: &Product, formula: &Formula, targets: usize) -> f64 {
        // Each target has its own coefficient for each contrast of classes that the screen saw.
        let [a, b] = product.variables.map(|v| {
            let column = self.variable(v, formula.transformation);
            if column.has_classes() { column.smooth_functions.len() } else { 1 }
        });
        let slope_penalty = self.levels.slope_penalty();
        let penalty = |coefficients: usize| self.edge_penalty() + slope_penalty * (targets * coefficients) as f64;
        let new_parents = product.variables.iter().zip([a, b]).filter(|&(&v, _)| !formula.has(v));
        BENEFIT_OF_DOUBT.cbrt() * product.gain
            - penalty(a * b)
            - new_parents.map(|(_, size)| penalty(size)).sum::<f64>()
    }
}

/// The few candidates with whose functions the residuals' spread changes most clearly.
fn changing_the_spread<'a>(
    residuals: &[Residuals],
    candidates: &[usize],
    functions: impl Fn(usize) -> &'a [Vec<f32>] + Sync,
) -> Vec<usize> {
    let spread: Vec<Vec<f32>> = residuals.iter().map(Residuals::spread).collect();
    let margin = |candidate: usize| {
        let further_tests = (residuals.len() * functions(candidate).len()).saturating_sub(1) as f64;
        summed_squared_z(&spread, functions(candidate)) - CLEAR_SPREAD - FOR_EACH_TEST * further_tests
    };
    let clear = Candidates { all: candidates, fresh: candidates, permitted: &|_| true }.ranked(&[], margin);
    clear.into_iter().take(MOST_SUSPECTS).map(|(candidate, _)| candidate).collect()
}

/// Each residual, in units of its standard deviation, times each function.
fn times(residuals: &[Residuals], functions: &[Vec<f32>]) -> Vec<Vec<f32>> {
    let mut products = Vec::new();
    for residuals in residuals {
        let per_deviation = residuals.mean_square.sqrt().recip() as f32;
        for function in functions {
            let mut product = vec![0.0; function.len()];
            vectorised(
                #[inline(always)]
                || {
                    multiply(&mut product, &residuals.values, function);
                    product.iter_mut().for_each(|value| *value *= per_deviation);
                },
            );
            products.push(product);
        }
    }
    products
}

/// The sum of [`Residuals::squared_z`] over every pair of one from each list.
fn summed_squared_z(left: &[Vec<f32>], right: &[Vec<f32>]) -> f64 {
    vectorised(
        #[inline(always)]
        || {
            let mut sum = 0.0;
            for a in left {
                for b in right {
                    sum += Residuals::squared_z(a, b);
                }
            }
            sum.into()
        },
    )
}

/// Joins what `screen` finds in each part of a long list, so that idle threads can help with it.
fn in_tasks<T: Send>(candidates: &[usize], screen: impl Fn(&[usize]) -> Vec<T> + Send + Sync) -> Vec<T> {
    if candidates.len() <= MANY {
        return screen(candidates);
    }
    parallel::map(candidates.chunks(MANY), screen).into_iter().flatten().collect()
}
