//! The penalised normal equations of some terms, at given levels of smoothness.

use std::cmp::Ordering;
use std::ops::Range;

use nalgebra::DMatrix;

use super::design::{Design, Term};
use super::smoothness::Level;
use crate::numeric::cholesky::{AT_ONCE, Cholesky};
use crate::numeric::dense::{column, column_mut};

/// The cross-products of some terms' lines, plus a ridge, factored.
pub(crate) struct Lines {
    count: usize,
    precision: f64,
    pub factor: Cholesky,
    pub log_determinant: f64,
}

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
    /// For each term, the least by which the sum of squares over this many rows would rise without it.
    pub fn explained_alone(&self, coefficients: &[f64], rows: f64) -> Vec<f64> {
        // It rises by βᵀΣ⁻¹β, where Σ is the term's block of the system's inverse. That is at least
        // (uᵀβ)² / uᵀΣu for any u, and equal for this u if the terms share nothing.
        let mut explained = Vec::with_capacity(self.spans.len());
        for spans in self.spans.chunks(AT_ONCE) {
            let (mut directions, mut along) = (vec![[0.0; AT_ONCE]; coefficients.len()], [0.0; AT_ONCE]);
            for (t, span) in spans.iter().enumerate() {
                for j in span.clone() {
                    directions[j][t] = (rows + self.precisions[j]) * coefficients[j];
                    along[t] += directions[j][t] * coefficients[j];
                }
            }
            let lengths = self.factor.whiten_several(&mut directions, spans[0].start);
            explained.extend((0..spans.len()).map(|t| along[t].powi(2) / lengths[t].max(f64::MIN_POSITIVE)));
        }
        explained
    }
}

impl Design {
    /// The system of the lines alone, of those terms that have one.
    pub fn lines(&self, terms: impl Iterator<Item = Term>, precision: f64) -> Lines {
        let terms: Vec<Term> = terms.filter(|&term| self.has_line(term)).collect();
        let entry = |i: usize, j: usize| match i.cmp(&j) {
            Ordering::Greater => self.block(terms[i], terms[j]).first(),
            Ordering::Equal => self.effective_rows() + precision,
            Ordering::Less => 0.0,
        };
        let factor = Cholesky::new(DMatrix::from_fn(terms.len(), terms.len(), entry), precision);
        Lines { count: terms.len(), precision, log_determinant: factor.log_determinant(), factor }
    }

    /// Each term is given with its level, and the most functions that it may keep.
    pub fn system(&self, terms: &[(Term, Level, usize)], lines: &Lines) -> System {
        let n = self.effective_rows();
        let (mut precisions, mut spans, mut choices) =
            (Vec::with_capacity(16 * terms.len()), Vec::with_capacity(terms.len()), 0.0);
        let mut log_precisions = 0.0;
        for &(term, level, most) in terms {
            let (start, roughness) = (precisions.len(), self.roughness(term));
            let all = roughness.iter().take(most).map(|&roughness| self.levels.precision(level, roughness));
            precisions.extend(all.take_while(|precision| precision.is_finite()));
            let has_line = self.has_line(term);
            if has_line {
                precisions[start] = lines.precision;
            }
            let with_prior = &precisions[start + usize::from(has_line)..];
            log_precisions += with_prior.chunks(16).map(|some| some.iter().product::<f64>().ln()).sum::<f64>();
            spans.push(start..precisions.len());
            choices += self.choice_penalty(term, level);
        }

        let mut matrix = DMatrix::zeros(precisions.len(), precisions.len());
        for (t, (&(term, ..), span)) in terms.iter().zip(&spans).enumerate() {
            let pair = if let Term::Pair(a, b) = term { Some(self.pair(a, b)) } else { None };
            for (k, j) in span.clone().enumerate() {
                let own = &mut column_mut(&mut matrix, j)[span.clone()];
                match &pair {
                    Some(pair) => own.copy_from_slice(&column(&pair.gram, k)[..span.len()]),
                    None => own[k] = n,
                }
                own[k] += precisions[j];
            }
            for (&(later, ..), later_span) in terms.iter().zip(&spans).skip(t + 1) {
                let block = self.block(later, term);
                for (k, j) in span.clone().enumerate() {
                    block.copy_column(k, &mut column_mut(&mut matrix, j)[later_span.clone()]);
                }
            }
        }
        // Lines have no prior: each has a penalty of log n, as in the BIC. Linear models that are equivalent
        // then score the same.
        let (factor, mut freedom) = (Cholesky::new(matrix, lines.precision), lines.count as f64 * n.ln());
        if lines.count < precisions.len() {
            freedom += factor.log_determinant() - lines.log_determinant - log_precisions;
        }
        System { precisions, spans, factor, freedom, choices }
    }

    /// The penalty for having chosen this level, and this pair if the term is one.
    pub(super) fn choice_penalty(&self, term: Term, level: Level) -> f64 {
        level.choice_penalty() + if matches!(term, Term::Pair(..)) { self.edge_penalty().max(0.0) } else { 0.0 }
    }

    /// The best level for functions given as (roughness, squared z-score).
    pub fn best_level(&self, functions: impl Iterator<Item = (usize, f64)>) -> Level {
        self.levels.best(functions).0
    }

    /// A model's complexity with its parents' penalty, and a correction that matters only when the
    /// parents are many for the rows.
    pub fn complexity_penalty(&self, complexity: f64, parents: usize) -> f64 {
        let (n, parents) = (self.effective_rows(), parents as f64);
        (complexity + parents * self.edge_penalty()) * n / (n - 2.0 * parents).max(1.0)
    }
}
