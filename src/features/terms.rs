//! A sum of terms, fitted by penalised least squares from cross-products alone.

use std::borrow::Cow;

use nalgebra::DMatrix;

use super::design::{Design, Term};
use super::smoothness::Level;
use super::system::{Lines, System};
use crate::numeric::basis::MOST_FUNCTIONS;
use crate::numeric::cholesky::Cholesky;
use crate::numeric::dense::{column, gram};
use crate::numeric::simd::{add_scaled, dot, vectorised};

/// Places are held in `f32`, so a smaller share of the variance cannot be told from none.
pub(crate) const LEAST_VARIANCE: f64 = 1e-8;
/// Backfitting is too slow to be trusted once the parents' lines have less than this share of their variance to themselves.
const LEAST_OWN_SHARE: f64 = 0.6;
/// Pivots are held above these, which lie far below what one row gives and what any number of rows leave.
const LEAST_INFORMATION: f64 = 1e-6;
const LEAST_COVARIANCE: f64 = 1e-30;

pub(super) struct FittedTerm {
    pub term: Term,
    pub coefficients: Vec<f64>,
    /// The least that the term explains beyond the others, over its penalty. Above 1 it is worth it.
    pub gain_per_penalty: f64,
}

pub(super) struct Terms {
    pub terms: Vec<FittedTerm>,
    /// The residual sum of squares, plus the penalty.
    pub unexplained: f64,
    /// The terms' part of −2 log marginal likelihood, without the parents' penalty.
    pub complexity: f64,
}

/// A term while its smoothness is being chosen.
struct Draft<'a> {
    term: Term,
    roughness: Cow<'a, [usize]>,
    /// 1 if the first function is a line, and otherwise 0.
    lines: usize,
    /// Each function's cross-product with the target, and with the current residual.
    with_target: Vec<f64>,
    with_residual: Vec<f64>,
    coefficients: Vec<f64>,
    level: Level,
}

impl Design {
    /// Fits one function of a column: its line, or a contrast.
    pub(super) fn fit_terms(&self, terms: &[Term], column: usize, target: usize) -> Terms {
        let n = self.effective_rows();
        if terms.is_empty() {
            return Terms { terms: Vec::new(), unexplained: n, complexity: 0.0 };
        }
        let mut drafts: Vec<Draft> = terms.iter().map(|&term| self.draft(term, column, target)).collect();
        let with_line: Vec<usize> = (0..drafts.len()).filter(|&t| drafts[t].lines == 1).collect();
        let lines = self.lines(terms.iter().copied(), self.line_ridge());
        let mut slopes: Vec<f64> = with_line.iter().map(|&t| drafts[t].with_target[0]).collect();
        let unexplained = n - lines.factor.solve(&mut slopes);
        vectorised(
            #[inline(always)]
            || {
                for (&t, &slope) in with_line.iter().zip(&slopes) {
                    self.shift(&mut drafts, t, &[slope]);
                }
                self.backfit_levels(&mut drafts, unexplained);
            },
        );
        let fitted = self.solve(&drafts, &lines);

        let own_share = || (lines.log_determinant / slopes.len() as f64).exp() / n;
        if slopes.len() > 1
            && fitted.terms.iter().any(|term| term.coefficients.len() > 1)
            && own_share() < LEAST_OWN_SHARE
        {
            self.choose_levels_jointly(&mut drafts, &lines);
            let (other, score) =
                (self.solve(&drafts, &lines), |terms: &Terms| n * terms.unexplained.ln() + terms.complexity);
            if score(&other) < score(&fitted) {
                return other;
            }
        }
        fitted
    }

    /// The ridge on lines. It only keeps copied columns solvable.
    fn line_ridge(&self) -> f64 {
        0.1 * LEAST_VARIANCE * self.effective_rows()
    }

    fn draft(&self, term: Term, column: usize, target: usize) -> Draft<'_> {
        let with_target = self.block(term, Term::Main(column)).column(target);
        Draft {
            term,
            roughness: self.roughness(term),
            lines: self.has_line(term).into(),
            with_residual: with_target.clone(),
            coefficients: vec![0.0; with_target.len()],
            with_target,
            level: Level::PLAIN,
        }
    }

    /// Backfits from the linear fit, giving each term the level that suits its partial residual.
    /// The coefficients found here are rough, and only serve that choice.
    #[inline(always)]
    fn backfit_levels(&self, drafts: &mut [Draft], mut unexplained: f64) {
        let (n, per_row, mut change) =
            (self.effective_rows(), 1.0 / self.effective_rows(), Vec::with_capacity(MOST_FUNCTIONS));
        let sweeps = if drafts.len() == 1 { 1 } else { 2 };
        for step in 0..sweeps * drafts.len() {
            let t = step % drafts.len();
            let Draft { roughness, lines, with_residual, coefficients, .. } = &drafts[t];
            let size = coefficients.len();
            let noise = (unexplained - dot(with_residual, with_residual) / n) / (n - size as f64).max(1.0);
            let per_noise = 1.0 / (n * noise.max(LEAST_VARIANCE));
            let partial = |k: usize| with_residual[k] + n * coefficients[k];
            let (level, _) = self.levels.best((*lines..size).map(|k| (roughness[k], partial(k).powi(2) * per_noise)));
            let share = |k: usize| if k < *lines { 1.0 } else { self.levels.share(level, roughness[k]) };
            change.clear();
            for (k, coefficient) in coefficients.iter().enumerate() {
                change.push(share(k) * per_row * partial(k) - coefficient);
            }
            change.truncate(change.iter().rposition(|&step| step != 0.0).map_or(0, |last| last + 1));
            unexplained += n * dot(&change, &change) - 2.0 * dot(&change, with_residual);
            drafts[t].level = level;
            // In the last sweep, the terms before this one are done with.
            let done = if step / drafts.len() == sweeps - 1 { t } else { 0 };
            self.shift(&mut drafts[done..], t - done, &change);
        }
    }

    /// Changes the first coefficients of one term, and updates every term's view of the residual.
    #[inline(always)]
    fn shift(&self, drafts: &mut [Draft], t: usize, change: &[f64]) {
        let term = drafts[t].term;
        add_scaled(&mut drafts[t].coefficients, 1.0, change);
        for other in drafts {
            if other.term == term {
                add_scaled(&mut other.with_residual, -self.effective_rows(), change);
            } else {
                self.block(other.term, term).subtract_product(&mut other.with_residual, change);
            }
        }
    }

    /// Fits every curve with room to spare, and gives each the level that suits what it alone explains.
    fn choose_levels_jointly(&self, drafts: &mut [Draft], lines: &Lines) {
        for draft in drafts.iter_mut().filter(|draft| draft.lines == 1) {
            draft.level = self.levels.roomy();
        }
        let (System { precisions, spans, factor, .. }, coefficients, unexplained) = self.solve_system(drafts, lines);
        let (inverse, noise) = (factor.inverse_factor(), unexplained / self.effective_rows());
        for (draft, span) in drafts.iter_mut().zip(spans).filter(|(draft, _)| draft.lines == 1) {
            // What the rows say of this term once the others are fitted: its precision, less the prior's.
            let posterior = covariance(&inverse, span.clone());
            let mut sums = coefficients[span.clone()].to_vec();
            posterior.solve(&mut sums);
            let mut information = gram(&posterior.inverse_factor());
            precisions[span].iter().enumerate().for_each(|(k, precision)| information[(k, k)] -= precision);
            let information = Cholesky::new(information, LEAST_INFORMATION);
            information.whiten(&mut sums);
            let functions = (1..sums.len()).map(|k| (k, information.pivot(k), sums[k] * sums[k] / noise));
            draft.level = self.levels.best_given_information(functions);
        }
    }

    /// The normal equations at the chosen levels, their solution, and the penalised sum of squares.
    fn solve_system(&self, drafts: &[Draft], lines: &Lines) -> (System, Vec<f64>, f64) {
        let terms: Vec<_> = drafts.iter().map(|draft| (draft.term, draft.level, usize::MAX)).collect();
        let (n, system) = (self.effective_rows(), self.system(&terms, lines));
        let mut coefficients = Vec::with_capacity(system.precisions.len());
        for (draft, span) in drafts.iter().zip(&system.spans) {
            coefficients.extend(&draft.with_target[..span.len()]);
        }
        let unexplained = (n - system.factor.solve(&mut coefficients)).max(LEAST_VARIANCE * n);
        (system, coefficients, unexplained)
    }

    /// The exact fit at the chosen levels.
    fn solve(&self, drafts: &[Draft], lines: &Lines) -> Terms {
        let (n, (system, all, unexplained)) = (self.effective_rows(), self.solve_system(drafts, lines));
        let least_penalty = self.edge_and_slope_penalty();
        let mut terms = Vec::with_capacity(drafts.len());
        for ((draft, span), loss) in drafts.iter().zip(&system.spans).zip(system.explained_alone(&all, n)) {
            let (coefficients, precisions) = (all[span.clone()].to_vec(), &system.precisions[span.clone()]);
            let freedom: f64 = draft.roughness[draft.lines..precisions.len()]
                .iter()
                .map(|&k| self.levels.penalty(draft.level, k))
                .sum();
            let own = if matches!(draft.term, Term::Main(_)) {
                self.edge_penalty() + draft.lines as f64 * self.levels.slope_penalty()
            } else {
                0.0
            };
            let penalty = (self.choice_penalty(draft.term, draft.level) + freedom + own).max(least_penalty);
            terms.push(FittedTerm {
                term: draft.term,
                coefficients,
                gain_per_penalty: n * (loss / unexplained).ln_1p() / penalty,
            });
        }
        Terms { terms, unexplained, complexity: system.freedom + system.choices }
    }
}

/// The factor of one term's block of the system's inverse. `inverse` is L⁻¹ of the system.
fn covariance(inverse: &DMatrix<f64>, span: std::ops::Range<usize>) -> Cholesky {
    let (start, mut covariance) = (span.start, DMatrix::zeros(span.len(), span.len()));
    vectorised(
        #[inline(always)]
        || {
            for l in 0..span.len() {
                for k in l..span.len() {
                    let (a, b) = (column(inverse, start + k), column(inverse, start + l));
                    covariance[(k, l)] = dot(&a[start + k..], &b[start + k..]);
                }
            }
        },
    );
    Cholesky::new(covariance, LEAST_COVARIANCE)
}
