//! A sum of terms, fitted from sums of products alone.

use std::sync::Arc;

use faer::Mat;

use super::Spec;
use super::design::{Design, Term};
use super::pair::Pair;
use super::smoothness::Level;
use crate::numeric::dense::Cholesky;
use crate::numeric::simd::{add_scaled, dot, vectorised};

/// The ridge on lines, as a share of the rows. It only keeps copied columns solvable.
const LINE_RIDGE: f64 = 1e-9;
/// Places are held in `f32`, so a smaller share of the variance cannot be told from none.
pub(super) const LEAST_VARIANCE: f64 = 1e-8;

/// Backfitting is too slow to be trusted when, in the geometric mean, each parent's line has less
/// than this share of its variance to itself.
const COLLINEAR: f64 = 0.6;

pub(super) struct FittedTerm {
    pub term: Term,
    pub coefficients: Vec<f64>,
    /// The least that the term explains beyond the others, over what it costs. Above 1 it is worth it.
    pub worth: f64,
}

pub(super) struct Terms {
    pub terms: Vec<FittedTerm>,
    /// The residual sum of squares, plus the penalty.
    pub unexplained: f64,
    /// The terms' part of −2 log marginal likelihood, without the parents' price.
    pub complexity: f64,
}

/// A term while its smoothness is being chosen.
struct Draft {
    term: Term,
    pair: Option<Arc<Pair>>,
    /// Each function's sum of products with the child, and with the current residual.
    with_child: Vec<f64>,
    with_residual: Vec<f64>,
    coefficients: Vec<f64>,
    level: Option<Level>,
}

struct System {
    priors: Vec<(Vec<f64>, f64)>,
    spans: Vec<std::ops::Range<usize>>,
    factor: Cholesky,
    coefficients: Vec<f64>,
    unexplained: f64,
}

impl Draft {
    fn roughness(&self, function: usize) -> usize {
        self.pair.as_ref().map_or(function, |pair| pair.roughness(function))
    }
}

impl Design {
    pub(super) fn fit_terms(&self, spec: &Spec) -> Terms {
        let curves = spec.parents.iter().map(|&parent| Term::Curve(parent));
        let terms = curves.chain(spec.pairs.iter().map(|&(a, b)| Term::Pair(a, b)));
        let mut drafts: Vec<Draft> = terms.map(|term| self.draft(term, spec.child)).collect();
        if drafts.is_empty() {
            return Terms { terms: Vec::new(), unexplained: self.rows as f64, complexity: 0.0 };
        }
        let lines = self.factor_lines(&spec.parents);
        let mut slopes: Vec<f64> = drafts[..spec.parents.len()].iter().map(|draft| draft.with_child[0]).collect();
        let unexplained = self.rows as f64 - lines.solve(&mut slopes);
        vectorised(
            #[inline(always)]
            || self.choose_levels(&mut drafts, &slopes, unexplained),
        );
        let mut fitted = self.solve(&drafts);
        let parents = spec.parents.len() as f64;
        let mean_log_pivot = lines.log_determinant() / parents - (self.rows as f64).ln();
        if parents > 2.0
            && mean_log_pivot < COLLINEAR.ln()
            && fitted.terms.iter().any(|term| term.coefficients.len() > 1)
        {
            self.choose_levels_jointly(&mut drafts);
            let other = self.solve(&drafts);
            let cost = |terms: &Terms| self.rows as f64 * terms.unexplained.ln() + terms.complexity;
            if cost(&other) < cost(&fitted) {
                fitted = other;
            }
        }
        // Lines have no prior: each costs log n, as in the BIC. Linear models that are equivalent
        // then cost the same.
        fitted.complexity += spec.parents.len() as f64 * self.levels.line_cost() - lines.log_determinant();
        fitted
    }

    fn draft(&self, term: Term, child: usize) -> Draft {
        let with_child: Vec<f64> = self.block(term, Term::Curve(child)).view().col(0).iter().copied().collect();
        let pair = if let Term::Pair(a, b) = term { Some(self.pair(a, b)) } else { None };
        Draft {
            term,
            pair,
            with_residual: with_child.clone(),
            coefficients: vec![0.0; with_child.len()],
            with_child,
            level: None,
        }
    }

    fn factor_lines(&self, parents: &[usize]) -> Cholesky {
        let n = self.rows as f64;
        let entry = |i: usize, j: usize| match i.cmp(&j) {
            std::cmp::Ordering::Greater => self.block(Term::Curve(parents[i]), Term::Curve(parents[j])).view()[(0, 0)],
            std::cmp::Ordering::Equal => n + LINE_RIDGE * n,
            std::cmp::Ordering::Less => 0.0,
        };
        Cholesky::new(Mat::from_fn(parents.len(), parents.len(), entry), LINE_RIDGE * n)
    }

    /// Backfits from the linear fit, giving each term the level that suits its partial residual.
    /// The coefficients found here are rough, and only serve that choice.
    #[inline(always)]
    fn choose_levels(&self, drafts: &mut [Draft], slopes: &[f64], mut unexplained: f64) {
        let n = self.rows as f64;
        for (t, &slope) in slopes.iter().enumerate() {
            self.shift(drafts, t, &[slope]);
        }
        let sweeps = if drafts.len() == 1 { 1 } else { 2 };
        let mut change = Vec::new();
        for t in (0..sweeps).flat_map(|_| 0..drafts.len()).collect::<Vec<_>>() {
            let draft = &drafts[t];
            let size = draft.coefficients.len();
            let noise =
                (unexplained - dot(&draft.with_residual, &draft.with_residual) / n) / (n - size as f64).max(1.0);
            let per_noise = 1.0 / (n * noise.max(LEAST_VARIANCE));
            let partial = |k: usize| draft.with_residual[k] + n * draft.coefficients[k];
            let free = usize::from(draft.pair.is_none());
            let (level, _) =
                self.levels.best((free..size).map(|k| (draft.roughness(k), partial(k).powi(2) * per_noise)));
            let share = |k: usize| if k < free { 1.0 } else { self.levels.share(level, draft.roughness(k)) };
            change.clear();
            change.extend((0..size).map(|k| share(k) * partial(k) / n - draft.coefficients[k]));
            change.truncate(change.iter().rposition(|&step| step != 0.0).map_or(0, |last| last + 1));
            unexplained += n * dot(&change, &change) - 2.0 * dot(&change, &draft.with_residual);
            drafts[t].level = Some(level);
            self.shift(drafts, t, &change);
        }
    }

    /// Changes the first coefficients of one term, and updates every term's view of the residual.
    #[inline(always)]
    fn shift(&self, drafts: &mut [Draft], t: usize, change: &[f64]) {
        let term = drafts[t].term;
        add_scaled(&mut drafts[t].coefficients, 1.0, change);
        for other in drafts {
            if other.term == term {
                add_scaled(&mut other.with_residual, -(self.rows as f64), change);
            } else {
                self.block(other.term, term).subtract_product(&mut other.with_residual, change);
            }
        }
    }

    /// The precision of each function that a term keeps, and the cost of choosing that level.
    fn prior(&self, draft: &Draft) -> (Vec<f64>, f64) {
        let Some(level) = draft.level else { return (Vec::new(), 0.0) };
        let all = (0..draft.coefficients.len()).map(|k| self.levels.precision(level, draft.roughness(k)));
        let mut precisions: Vec<f64> = all.take_while(|precision| precision.is_finite()).collect();
        let mut cost = self.levels.choice_cost(level);
        match draft.term {
            Term::Curve(_) => precisions[0] = LINE_RIDGE * self.rows as f64,
            Term::Pair(..) => cost += self.price(),
        }
        (precisions, cost)
    }

    /// Fits every curve with room to spare, and gives each the level that suits what it alone explains.
    fn choose_levels_jointly(&self, drafts: &mut [Draft]) {
        for draft in drafts.iter_mut().filter(|draft| draft.pair.is_none()) {
            draft.level = Some(self.levels.roomy());
        }
        let System { priors, spans, factor, coefficients, unexplained } = self.system(drafts);
        let (inverse, noise) = (factor.inverse_factor(), unexplained / self.rows as f64);
        for ((draft, span), (precisions, _)) in
            drafts.iter_mut().zip(spans).zip(priors).filter(|((draft, _), _)| draft.pair.is_none())
        {
            // What the rows say of this term once the others are fitted: its precision, less the prior's.
            let posterior = covariance(&inverse, span.clone());
            let mut sums = coefficients[span].to_vec();
            posterior.solve(&mut sums);
            let root = posterior.inverse_factor();
            let mut information = Mat::zeros(sums.len(), sums.len());
            crate::numeric::dense::add_gram(information.as_mut(), root.as_ref());
            precisions.iter().enumerate().for_each(|(k, precision)| information[(k, k)] -= precision);
            let information = Cholesky::new(information, 1e-6);
            information.whiten(&mut sums);
            let functions = (1..sums.len()).map(|k| (k, information.pivot(k), sums[k] * sums[k] / noise));
            draft.level = Some(self.levels.best_given_information(functions));
        }
    }

    /// The normal equations at the chosen levels, solved.
    fn system(&self, drafts: &[Draft]) -> System {
        let n = self.rows as f64;
        let priors: Vec<(Vec<f64>, f64)> = drafts.iter().map(|draft| self.prior(draft)).collect();
        let mut spans = Vec::with_capacity(drafts.len());
        let mut coefficients = Vec::new();
        for (draft, (precisions, _)) in drafts.iter().zip(&priors) {
            spans.push(coefficients.len()..coefficients.len() + precisions.len());
            coefficients.extend(&draft.with_child[..precisions.len()]);
        }
        let mut system = Mat::zeros(coefficients.len(), coefficients.len());
        for (t, (draft, span)) in drafts.iter().zip(&spans).enumerate() {
            for (k, precision) in priors[t].0.iter().enumerate() {
                let column = &mut system.col_as_slice_mut(span.start + k)[span.clone()];
                match &draft.pair {
                    Some(pair) => column.copy_from_slice(&crate::numeric::dense::column(&pair.gram, k)[..span.len()]),
                    None => column[k] = n,
                }
                column[k] += precision;
            }
            for (later, later_span) in drafts.iter().zip(&spans).skip(t + 1) {
                let block = self.block(later.term, draft.term);
                let block = block.view();
                for k in 0..span.len() {
                    let column = &mut system.col_as_slice_mut(span.start + k)[later_span.clone()];
                    column.iter_mut().zip(block.col(k).iter()).for_each(|(entry, sum)| *entry = *sum);
                }
            }
        }
        let factor = Cholesky::new(system, LINE_RIDGE * n);
        let unexplained = (n - factor.solve(&mut coefficients)).max(LEAST_VARIANCE * n);
        System { priors, spans, factor, coefficients, unexplained }
    }

    /// The exact fit at the chosen levels.
    fn solve(&self, drafts: &[Draft]) -> Terms {
        let n = self.rows as f64;
        let System { priors, spans, factor, coefficients, unexplained } = self.system(drafts);
        let parent_cost = self.price() + self.levels.line_cost() + self.strength_price(unexplained / n);
        let mut direction = vec![0.0; coefficients.len()];
        let (mut terms, mut complexity) = (Vec::with_capacity(drafts.len()), factor.log_determinant());
        for ((draft, span), (precisions, choice)) in drafts.iter().zip(spans).zip(priors) {
            let free = usize::from(draft.pair.is_none());
            let log_precisions = precisions[free..].iter().product::<f64>().ln();
            complexity += choice - log_precisions;
            let coefficients = coefficients[span.clone()].to_vec();
            // Without the term the residual rises by βᵀΣ⁻¹β, where Σ is its block of the system's inverse.
            // That is at least (uᵀβ)² / uᵀΣu for any u, and equal for this u if the terms share nothing.
            direction.fill(0.0);
            for ((u, coefficient), precision) in direction[span.clone()].iter_mut().zip(&coefficients).zip(&precisions)
            {
                *u = (n + precision) * coefficient;
            }
            let loss =
                dot(&direction[span], &coefficients).powi(2) / factor.whiten(&mut direction).max(f64::MIN_POSITIVE);
            let freedom = precisions[free..].iter().map(|precision| 1.0 + n / precision).product::<f64>().ln();
            let cost = choice + freedom + free as f64 * parent_cost;
            let cost = cost.max(self.price() + self.levels.line_cost());
            terms.push(FittedTerm { term: draft.term, coefficients, worth: n * (loss / unexplained).ln_1p() / cost });
        }
        Terms { terms, unexplained, complexity }
    }
}

/// The factor of one term's block of the system's inverse. `inverse` is L⁻¹ of the system.
fn covariance(inverse: &Mat<f64>, span: std::ops::Range<usize>) -> Cholesky {
    let (start, mut covariance) = (span.start, Mat::zeros(span.len(), span.len()));
    vectorised(
        #[inline(always)]
        || {
            for l in 0..span.len() {
                for k in l..span.len() {
                    let (a, b) = (inverse.col_as_slice(start + k), inverse.col_as_slice(start + l));
                    covariance[(k, l)] = dot(&a[start + k..], &b[start + k..]);
                }
            }
        },
    );
    Cholesky::new(covariance, 1e-30)
}
