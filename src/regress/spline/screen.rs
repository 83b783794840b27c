//! Quick tests of what a residual still depends on. They serve any regressor's residuals.

use faer::Mat;

use super::design::Design;
use crate::numeric::dense::Cholesky;
use crate::numeric::parallel;
use crate::numeric::simd::{dot, multiply, sum_by, vectorised};

/// A screen sees only the part of a candidate's effect that the parents do not share, so its
/// evidence is multiplied by this before it is held against the price. The exact fit then decides.
const BENEFIT_OF_DOUBT: f64 = 1.6;
/// The same for a product, whose exact fit is far dearer and seldom shares much with the parents.
const BENEFIT_FOR_PRODUCTS: f64 = 1.2;
/// With more candidates than this, two that are not parents are tried together only if the
/// residual's spread changes with one of them, as it must if their product matters.
const ALL_PAIRS_UP_TO: usize = 48;
/// The squared z-score at which the spread is taken to change.
const SPREAD_EVIDENCE: f32 = 9.0;

/// The variables that a child may take as parents.
#[derive(Clone, Copy)]
pub(crate) struct Candidates<'a> {
    pub all: &'a [usize],
    /// Those of them that have not been tried against the current fit.
    pub fresh: &'a [usize],
    pub permitted: &'a (dyn Fn(usize) -> bool + Sync),
}

/// Residuals on the sketch, in the child's standard units.
pub(crate) struct Residuals {
    pub values: Vec<f32>,
    pub mean_square: f64,
}

impl Residuals {
    pub fn new(mut values: Vec<f32>) -> Self {
        let n = values.len() as f32;
        let squares = vectorised(
            #[inline(always)]
            || {
                let mean = sum_by(&values, &values, |r, _| r) / n;
                values.iter_mut().for_each(|r| *r -= mean);
                dot(&values, &values)
            },
        );
        Self { values, mean_square: f64::from(squares / n).max(1e-20) }
    }

    /// The mean fourth power over the squared mean square: 3 for Gaussian noise.
    pub fn kurtosis(&self) -> f64 {
        let per_square = (1.0 / self.mean_square) as f32;
        let sum = vectorised(
            #[inline(always)]
            || sum_by(&self.values, &self.values, |r, _| (r * r * per_square).powi(2)),
        );
        f64::from(sum) / self.values.len() as f64
    }

    /// The absolute values, less their mean. A few rows would rule the squares of heavy-tailed noise.
    pub fn sizes(&self) -> Vec<f32> {
        Self::new(self.values.iter().map(|r| r.abs()).collect()).values
    }

    /// The squares, less their mean and in units of it.
    pub fn spread(&self) -> Vec<f32> {
        let per_square = (1.0 / self.mean_square) as f32;
        self.values.iter().map(|r| r * r * per_square - 1.0).collect()
    }

    /// The squared z-score of the mean of `a * b`. It uses the products' own spread, so that
    /// neither heavy tails nor unequal spread inflate it.
    #[inline(always)]
    pub fn evidence(a: &[f32], b: &[f32]) -> f32 {
        dot(a, b).powi(2) / sum_by(a, b, |a, b| (a * b).powi(2)).max(f32::MIN_POSITIVE)
    }

    /// [`Self::evidence`], with the sign of the mean.
    pub fn signed_evidence(a: &[f32], b: &[f32]) -> f64 {
        vectorised(
            #[inline(always)]
            || Self::evidence(a, b).copysign(dot(a, b)),
        )
        .into()
    }

    /// The values, held within so many times their mean absolute value.
    pub fn clip(values: &[f32], times: f32) -> Vec<f32> {
        let limit = times
            * vectorised(
                #[inline(always)]
                || sum_by(values, values, |r, _| r.abs()),
            )
            / values.len() as f32;
        values.iter().map(|value| value.max(-limit).min(limit)).collect()
    }
}

/// Two columns whose product a residual depends on.
pub(crate) struct Product {
    pub columns: [usize; 2],
    /// About how far a term for it would lower n log RSS, beyond chance.
    pub gain: f64,
}

/// What the parents' lines leave of each candidate's line.
pub(super) struct Overlap<'a> {
    correlations: Vec<&'a [f32]>,
    factor: Cholesky,
}

impl Design {
    pub(super) fn overlap(&self, parents: &[usize]) -> Overlap<'_> {
        let correlations: Vec<&[f32]> = parents.iter().map(|&parent| self.correlations(parent)).collect();
        let matrix = Mat::from_fn(parents.len(), parents.len(), |i, j| f64::from(correlations[i][parents[j]]));
        Overlap { correlations, factor: Cholesky::new(matrix, 1e-6) }
    }

    /// Takes a squared z-score on the sketch, with `df` degrees of freedom, to all the rows.
    fn on_all_rows(&self, score: f64, df: f64) -> f64 {
        score + (score - df) * (self.rows as f64 / self.sketch().len() as f64 - 1.0)
    }

    /// The squared z-score of each of a candidate's functions against the residuals.
    pub(super) fn scores(&self, residuals: &Residuals, candidate: usize) -> Vec<f64> {
        let column = &self.columns[candidate];
        let mut scores = column.cells().project(&residuals.values);
        // The parents may share nearly all of the line, and then the steps' error would be all that is left.
        scores[0] = f64::from(vectorised(
            #[inline(always)]
            || dot(&column.line, &residuals.values),
        ));
        let per_noise = 1.0 / (residuals.mean_square * residuals.values.len() as f64);
        scores.iter_mut().for_each(|score| *score = self.on_all_rows(*score * *score * per_noise, 1.0));
        scores
    }

    /// A hopeful estimate of how far a candidate with these scores would lower the cost.
    pub(super) fn promise(&self, scores: &[f64], overlap: &Overlap, candidate: usize) -> f64 {
        let mut shared: Vec<f64> = overlap.correlations.iter().map(|with| f64::from(with[candidate])).collect();
        let own = (1.0 - overlap.factor.whiten(&mut shared)).max(1e-4);
        let (_, curve) = self
            .levels
            .best(scores.iter().copied().enumerate().skip(1).map(|(k, score)| (k, BENEFIT_OF_DOUBT * score)));
        BENEFIT_OF_DOUBT * scores[0] / own + curve - self.levels.line_cost() - self.price()
    }

    /// The fresh candidates that the residuals seem to depend on, the likeliest first.
    pub fn likely_parents(&self, residuals: &Residuals, parents: &[usize], candidates: Candidates) -> Vec<usize> {
        let overlap = self.overlap(parents);
        ranked(parents, candidates, |candidate| self.promise(&self.scores(residuals, candidate), &overlap, candidate))
    }

    /// Tests the residuals against products of two columns: each parent with the other parents and
    /// the fresh candidates, and each fresh candidate with the other candidates.
    pub fn products(&self, residuals: &Residuals, parents: &[usize], candidates: Candidates) -> Vec<Product> {
        let others = |list: &[usize]| -> Vec<usize> {
            list.iter().copied().filter(|&c| !parents.contains(&c) && (candidates.permitted)(c)).collect()
        };
        let (fresh, all_fresh) = (others(candidates.fresh), candidates.fresh.len() == candidates.all.len());
        let per_deviation = residuals.mean_square.sqrt().recip() as f32;
        let r: Vec<f32> = residuals.values.iter().map(|r| r * per_deviation).collect();
        let product =
            |columns, score: f32, df: f64| Product { columns, gain: self.on_all_rows(f64::from(score), df) - df };
        let weighted = |bend: &Vec<f32>| {
            let mut weighted = vec![0.0; r.len()];
            multiply(&mut weighted, &r, bend);
            weighted
        };
        let mut products = Vec::new();
        for (i, &a) in parents.iter().enumerate() {
            let weighted = self.bends(a).each_ref().map(weighted);
            let with = |&b: &usize| product([a, b], summed_evidence(&weighted, self.bends(b)), 4.0);
            products.extend(parents[..i].iter().map(with));
            products.extend(in_tasks(&fresh, |some| some.iter().map(with).collect()));
        }
        let spread = (candidates.all.len() > ALL_PAIRS_UP_TO).then(|| [residuals.spread()]);
        let partners = others(candidates.all);
        let with_partners = |&a: &usize| {
            if spread.as_ref().is_some_and(|spread| summed_evidence(spread, &self.bends(a)[1..]) < SPREAD_EVIDENCE) {
                return Vec::new();
            }
            let weighted = [weighted(&self.bends(a)[0])];
            let once = |&&b: &&usize| if all_fresh && spread.is_none() { b < a } else { b != a };
            let with = |&b: &usize| product([a, b], summed_evidence(&weighted, &self.bends(b)[..1]), 1.0);
            in_tasks(&partners, |some| some.iter().filter(once).map(with).collect())
        };
        products.extend(in_tasks(&fresh, |some| some.iter().flat_map(with_partners).collect()));
        products
    }

    /// A hopeful estimate of how far a product would lower the cost, after paying for itself and
    /// for those of its columns that are not yet parents.
    pub fn product_promise(&self, product: &Product, parents: &[usize]) -> f64 {
        let terms = 1 + product.columns.iter().filter(|column| !parents.contains(column)).count();
        BENEFIT_FOR_PRODUCTS * product.gain - terms as f64 * (self.price() + self.levels.line_cost())
    }
}

/// The sum of [`Residuals::evidence`] over every pair of one from each list.
fn summed_evidence(left: &[Vec<f32>], right: &[Vec<f32>]) -> f32 {
    vectorised(
        #[inline(always)]
        || {
            let mut sum = 0.0;
            for a in left {
                for b in right {
                    sum += Residuals::evidence(a, b);
                }
            }
            sum
        },
    )
}

/// Joins what `screen` finds in each part of a long list, so that idle threads can help with it.
fn in_tasks<T: Send>(candidates: &[usize], screen: impl Fn(&[usize]) -> Vec<T> + Send + Sync) -> Vec<T> {
    /// They take some tens of microseconds, which repays handing them over.
    const TASK: usize = 48;
    if candidates.len() <= TASK {
        return screen(candidates);
    }
    parallel::map(candidates.chunks(TASK), screen).into_iter().flatten().collect()
}

/// The fresh candidates whose promise is positive, the greatest first.
pub(super) fn ranked(parents: &[usize], candidates: Candidates, promise: impl Fn(usize) -> f64 + Sync) -> Vec<usize> {
    let likely_of = |some: &[usize]| {
        let open = some.iter().copied().filter(|&c| !parents.contains(&c) && (candidates.permitted)(c));
        open.map(|c| (promise(c), c)).filter(|&(promise, _)| promise > 0.0).collect::<Vec<_>>()
    };
    let mut likely = in_tasks(candidates.fresh, likely_of);
    likely.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    likely.into_iter().map(|(_, candidate)| candidate).collect()
}
