//! The penalised normal equations of some terms, at given levels of smoothness.

use std::ops::Range;

use faer::Mat;

use super::design::{Design, Term};
use super::smoothness::Level;
use crate::numeric::dense::{Cholesky, column};
use crate::numeric::simd::dot;

/// The cross-products of the functions that the terms keep, plus their prior precisions, factored.
pub(crate) struct System {
    /// Each function's, term after term.
    pub precisions: Vec<f64>,
    /// Each term's functions.
    pub spans: Vec<Range<usize>>,
    pub factor: Cholesky,
    /// What the coefficients of one response add to −2 log marginal likelihood.
    pub freedom: f64,
    /// What the choices of levels and pairs add.
    pub choices: f64,
}

impl System {
    /// The least by which the sum of squares over so many rows would rise without one term.
    pub fn explained_alone(&self, span: Range<usize>, coefficients: &[f64], rows: f64) -> f64 {
        // It rises by βᵀΣ⁻¹β, where Σ is the term's block of the system's inverse. That is at least
        // (uᵀβ)² / uᵀΣu for any u, and equal for this u if the terms share nothing.
        let mut direction = vec![0.0; coefficients.len()];
        for j in span {
            direction[j] = (rows + self.precisions[j]) * coefficients[j];
        }
        dot(&direction, coefficients).powi(2) / self.factor.whiten(&mut direction).max(f64::MIN_POSITIVE)
    }
}

impl Design {
    /// Each term is given with its level, and the most functions that it may keep.
    pub fn system(&self, terms: &[(Term, Level, usize)], line_precision: f64) -> System {
        let n = self.evidence();
        let (mut precisions, mut spans, mut choices) =
            (Vec::with_capacity(16 * terms.len()), Vec::with_capacity(terms.len()), 0.0);
        let (mut lines, mut log_precisions) = (Vec::new(), 0.0);
        for &(term, level, most) in terms {
            let (start, roughness) = (precisions.len(), self.roughness(term));
            let all = roughness.iter().take(most).map(|&roughness| self.levels.precision(level, roughness));
            precisions.extend(all.take_while(|precision| precision.is_finite()));
            let has_line = self.has_line(term);
            if has_line {
                precisions[start] = line_precision;
                lines.push(start);
            }
            let with_prior = &precisions[start + usize::from(has_line)..];
            log_precisions += with_prior.chunks(16).map(|some| some.iter().product::<f64>().ln()).sum::<f64>();
            spans.push(start..precisions.len());
            choices += self.choice_cost(term, level);
        }

        let mut matrix = Mat::zeros(precisions.len(), precisions.len());
        for (t, (&(term, ..), span)) in terms.iter().zip(&spans).enumerate() {
            let pair = if let Term::Pair(a, b) = term { Some(self.pair(a, b)) } else { None };
            for (k, j) in span.clone().enumerate() {
                let own = &mut matrix.col_as_slice_mut(j)[span.clone()];
                match &pair {
                    Some(pair) => own.copy_from_slice(&column(&pair.gram, k)[..span.len()]),
                    None => own[k] = n,
                }
                own[k] += precisions[j];
            }
            for (&(later, ..), later_span) in terms.iter().zip(&spans).skip(t + 1) {
                let block = self.block(later, term);
                if let Some(block) = block.view().try_as_col_major() {
                    for (k, j) in span.clone().enumerate() {
                        let sums = &block.col(k).as_slice()[..later_span.len()];
                        matrix.col_as_slice_mut(j)[later_span.clone()].copy_from_slice(sums);
                    }
                } else {
                    matrix
                        .submatrix_mut(later_span.start, span.start, later_span.len(), span.len())
                        .copy_from(block.view().submatrix(0, 0, later_span.len(), span.len()));
                }
            }
        }
        // Lines have no prior: each costs log n, as in the BIC. Linear models that are equivalent
        // then cost the same.
        let mut freedom = lines.len() as f64 * n.ln();
        let of_lines = (lines.len() < precisions.len())
            .then(|| Mat::from_fn(lines.len(), lines.len(), |i, j| matrix[(lines[i], lines[j])]));
        let factor = Cholesky::new(matrix, line_precision);
        if let Some(of_lines) = of_lines {
            freedom +=
                factor.log_determinant() - Cholesky::new(of_lines, line_precision).log_determinant() - log_precisions;
        }
        System { precisions, spans, factor, freedom, choices }
    }

    /// What it costs to have chosen this level, and this pair if the term is one.
    pub(super) fn choice_cost(&self, term: Term, level: Level) -> f64 {
        level.choice_cost() + if matches!(term, Term::Pair(..)) { self.price().max(0.0) } else { 0.0 }
    }

    /// The best level for functions given as (roughness, squared z-score).
    pub fn best_level(&self, functions: impl Iterator<Item = (usize, f64)>) -> Level {
        self.levels.best(functions).0
    }

    /// A model's complexity with its parents' price, and a correction that matters only when the
    /// parents are many for the rows.
    pub fn charge(&self, complexity: f64, parents: usize) -> f64 {
        let (n, parents) = (self.evidence(), parents as f64);
        (complexity + parents * self.price()) * n / (n - 2.0 * parents).max(1.0)
    }
}
