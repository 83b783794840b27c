//! Penalised generalised linear models, for variables that have probabilities.
//!
//! The terms, their priors and the penalty for their freedom are those of least squares. The factor
//! of the cross-products also preconditions the problem, so a few gradient steps solve it.

mod problem;

use std::ops::Range;

use nalgebra::DMatrix;
use problem::GlmProblem;

use super::Case;
use crate::features::{Design, Formula, Function, Functions, Residuals, Term, Ties};
use crate::numeric::dense::column;
use crate::score::{Family, Parameters};

/// Wald's test is rough, so a term is in doubt until it seems to gain this many times its penalty.
const CLEAR_RATIO: f64 = 1.3;
/// Iterating on one index of so many rows takes about as long as least squares on the same terms.
const ROWS_PER_WORK: usize = 250;

/// How the probability of each level follows from some *indices*, each a number for each row.
pub(super) trait GlmLink: Send + Sync + 'static {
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
}

/// The inverse of a [`GlmLink`], which is all that a law keeps of it.
pub(super) trait InverseLink {
    fn levels(&self) -> usize;

    /// Writes numbers that are proportional to the levels' probabilities in a row with these indices.
    fn weigh(&self, indices: &[f64], weights: &mut [f64]);

    /// Whether one that was read from a file is safe to use with this number of indices.
    #[cfg(feature = "serde")]
    fn is_valid(&self, indices: usize) -> bool;
}

struct Coefficients<L> {
    /// For each index.
    constants: Vec<f64>,
    /// A column for each index that is regressed, in which each term has a span.
    of_terms: DMatrix<f64>,
    spans: Vec<Range<usize>>,
    link: std::marker::PhantomData<L>,
}

impl<L: GlmLink> Parameters for Coefficients<L> {
    fn residuals(&self, design: &Design, formula: &Formula) -> Vec<Residuals> {
        let Case { levels: Some(levels), cells, .. } = Case::new(design, formula) else { return Vec::new() };
        let terms = terms_of(design, formula);
        let problem = GlmProblem::<L>::new(design, &terms, levels, cells.as_ref());
        let mut slopes = vec![vec![0.0; problem.weights.len()]; self.constants.len()];
        problem.evaluate(&self.constants, &problem.functions(&self.spans), &self.of_terms, &mut slopes);
        problem.in_each_row(slopes).into_iter().map(Residuals::new).collect()
    }
}

/// The indices as functions of new rows. Those past the last function are constants.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::model) struct Indices {
    constants: Vec<f64>,
    functions: Vec<Function>,
}

impl Indices {
    /// Those of a family, if it was fitted with this link.
    pub(super) fn of<L: GlmLink>(design: &Design, family: &Family) -> Option<Self> {
        let estimate = family.estimate::<Coefficients<L>>()?;
        let terms = design.terms(&family.formula);
        let function = |index: usize| {
            let coefficients = estimate.spans.iter().map(|span| &column(&estimate.of_terms, index)[span.clone()]);
            design.sum_of_terms(&family.formula, terms.iter().copied().zip(coefficients))
        };
        Some(Self {
            constants: estimate.constants.clone(),
            functions: (0..estimate.of_terms.ncols()).map(function).collect(),
        })
    }

    #[cfg(feature = "serde")]
    pub(super) fn is_valid(&self, link: &impl InverseLink, parents: usize, levels: usize) -> bool {
        link.levels() == levels
            && link.is_valid(self.constants.len())
            && self.functions.len() <= self.constants.len()
            && self.functions.iter().all(|function| function.is_valid(parents))
    }

    /// A column of the levels' probabilities for each row.
    pub(super) fn probabilities(
        &self,
        link: &impl InverseLink,
        parents: &[impl AsRef<[f64]>],
        rows: usize,
    ) -> DMatrix<f64> {
        let sums: Vec<Vec<f64>> = self.functions.iter().map(|function| function.predict(parents, rows)).collect();
        let mut probabilities = DMatrix::zeros(link.levels(), rows);
        let mut indices = self.constants.clone();
        for (row, weights) in probabilities.as_mut_slice().chunks_mut(link.levels()).enumerate() {
            for ((index, constant), sums) in indices.iter_mut().zip(&self.constants).zip(&sums) {
                *index = constant + sums[row];
            }
            link.weigh(&indices, weights);
            let total: f64 = weights.iter().sum();
            weights.iter_mut().for_each(|weight| *weight /= total);
        }
        probabilities
    }
}

fn terms_of<'a>(design: &'a Design, formula: &Formula) -> Vec<(Term, Functions<'a>)> {
    design.terms(formula).into_iter().map(|term| (term, design.functions(term))).collect()
}

pub(super) fn fit<L: GlmLink>(&Case { design, formula, ref cells, .. }: &Case, levels: &Ties) -> Family {
    let terms = terms_of(design, formula);
    let problem = GlmProblem::<L>::new(design, &terms, levels, cells.as_ref());
    let best = problem.best();

    let residuals = problem.in_each_row(best.slopes);
    let smaller = formula.parents.iter().map(|&parent| formula.without(parent)).chain(formula.without_each_pair());
    let mut doubtful: Vec<(f64, Formula)> =
        best.wald_ratios.into_iter().zip(smaller).filter(|&(ratio, _)| ratio < CLEAR_RATIO).collect();
    doubtful.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (constants, of_terms, spans) = (best.constants, best.coefficients, best.spans);
    let estimate = Coefficients::<L> { constants, of_terms, spans, link: Default::default() };
    let mut family = Family::new(formula.clone(), best.score, problem.link.variance_left(&residuals), estimate);
    family.work *= (problem.link.regressed() * problem.weights.len() / ROWS_PER_WORK).max(1);
    family.doubtful = doubtful.into_iter().map(|(_, smaller)| smaller).collect();
    family.with_residuals(residuals.into_iter().map(Residuals::new).collect())
}
