//! The changes to a formula that are worth an exact fit, the likeliest first.

use super::design::{Design, Term};
use super::fit::{Fit, Form, LENGTH_SCALES};
use super::screen::{Candidates, Collinearity, Product};
use super::terms::FittedTerm;
use super::{Formula, Residuals, Transformation};
use crate::numeric::simd::vectorised;

/// A joint smooth of more parents than this could not follow anything but a plane.
const MOST_JOINT_PARENTS: usize = 8;
/// The rows that outnumber its bumps.
const LEAST_JOINT_ROWS: f64 = 100.0;
/// A term that gains this many times its penalty stays. The ratio is found with the other terms' smoothness fixed, and they
/// may make up for a sixth of it.
const CLEAR_GAIN: f64 = 1.2;
/// A pair term of so few parents is quick to fit. If it is left out, a wrong order can fit better than the right one.
const FEW_PARENTS: usize = 4;
/// The likeliest pair terms that are fitted, and the likeliest further parents of a joint smooth.
const MOST_PAIRS: usize = 3;
const MOST_OUTSIDERS: usize = 2;
/// One product that explains this share of the residual is likelier to be a pair term than part of a joint smooth.
const CLEAR_PAIR: f64 = 0.1;
/// The z-scores of summed products at which a joint smooth is fitted: of the parents, with a further variable, and with
/// a further variable where there is one already. The last two hold for this many candidates, and rise with more.
const Z_AMONG_PARENTS: f64 = 3.5;
const Z_TO_START: f64 = 4.5;
const Z_TO_JOIN: f64 = 2.5;
const USUAL_OUTSIDERS: f64 = 20.0;

/// Two bases of one curve differ by this much by chance.
const LEAST_GAIN_OF_SCALE: f64 = 2.0;

/// A formula to try.
pub(crate) struct Proposal {
    pub formula: Formula,
    /// About how far it would lower −2 log likelihood, or 0 if that is not known.
    pub gain: f64,
}

impl From<Formula> for Proposal {
    fn from(formula: Formula) -> Self {
        Self { formula, gain: 0.0 }
    }
}

impl Design {
    /// [`Design::score_test`] from cross-products alone, if they are at hand.
    pub fn score_test_without_rows(&self, fit: &Fit, overlap: &Collinearity, candidate: usize) -> Option<f64> {
        let (Form::Terms(terms), formula) = (&fit.form, &fit.formula) else { return None };
        if !formula.is_additive() || !self.is_narrow() {
            return None;
        }
        let own = Term::Main(self.column_of(candidate, formula.transformation));
        let scores = self.scores_beyond(fit, terms.iter(), own);
        Some(self.expected_gain(&scores, scores.len(), overlap, candidate))
    }

    /// The squared z-score of each function of a term, against what some of a fit's terms leave of its child.
    fn scores_beyond<'a>(&self, fit: &Fit, fitted: impl Iterator<Item = &'a FittedTerm>, own: Term) -> Vec<f64> {
        let child = Term::Main(self.column_of(fit.formula.child, fit.formula.transformation));
        let mut sums = self.block(own, child).column(0);
        vectorised(
            #[inline(always)]
            || {
                for term in fitted {
                    self.block(own, term.term).subtract_product(&mut sums, &term.coefficients);
                }
            },
        );
        let per_noise = 1.0 / (self.effective_rows() * fit.variance);
        sums.iter_mut().for_each(|sum| *sum = sum.powi(2) * per_noise);
        sums
    }

    /// Whether a sum of curves is worth a fit on another scale. If that changes only parents, their curves can
    /// mostly follow it anyway, so it must suit their partial residuals better.
    pub fn may_suit(&self, fit: &Fit, scale: Transformation) -> bool {
        let changes = |v: usize| self.column_of(v, scale) != self.column_of(v, fit.formula.transformation);
        let (Form::Terms(terms), false) = (&fit.form, changes(fit.formula.child)) else { return true };
        let mut gain = 0.0;
        for (&parent, own) in fit.formula.parents.iter().zip(terms).filter(|&(&parent, _)| changes(parent)) {
            let [before, after] = [own.term, Term::Main(self.column_of(parent, scale))].map(|term| {
                let scores = self.scores_beyond(fit, terms.iter().filter(|other| other.term != own.term), term);
                scores[0] + self.levels.best(scores.into_iter().enumerate().skip(1)).1
            });
            gain += after - before;
        }
        gain > LEAST_GAIN_OF_SCALE
    }

    /// The formula with each of these parents more, as (candidate, expected gain).
    pub fn additions(&self, formula: &Formula, likely: Vec<(usize, f64)>) -> Vec<Proposal> {
        let mut proposals = Vec::with_capacity(likely.len());
        for (candidate, gain) in likely.into_iter().filter(|_| formula.parents.len() < self.most_parents()) {
            let larger = formula.with(&[candidate]);
            // A joint smooth may only have stood in for a missing parent, so the sum is tried again.
            proposals.extend(larger.joint.map(|_| Proposal { formula: larger.with_joint(None), gain }));
            proposals.extend(self.can_fit(&larger).then_some(Proposal { formula: larger, gain }));
        }
        proposals
    }

    /// A joint smooth takes a few numbers, on enough rows to outnumber its bumps.
    pub fn can_fit(&self, formula: &Formula) -> bool {
        formula.joint.is_none()
            || (formula.parents.len() <= MOST_JOINT_PARENTS
                && self.effective_rows() >= LEAST_JOINT_ROWS
                && formula.parents.iter().all(|&parent| self.frame().classes(parent).is_none()))
    }

    /// The formula with one parent or one pair term fewer, unless that is sure to be worse.
    pub fn removals(&self, fit: &Fit) -> Vec<Proposal> {
        let formula = &fit.formula;
        let without_parents = formula.parents.iter().map(|&parent| formula.without(parent));
        let Form::Terms(terms) = &fit.form else { return without_parents.map(Proposal::from).collect() };
        // A parent is worth the best of its terms; a pair must pay for both of its parents too.
        let ratio = |fitted: &FittedTerm| {
            let shares = |other: &&FittedTerm| matches!((fitted.term, other.term), (Term::Main(j), Term::Pair(a, b)) if j == a || j == b);
            terms
                .iter()
                .filter(shares)
                .fold(fitted.gain_per_penalty, |ratio, pair| ratio.max(pair.gain_per_penalty / 2.0))
        };
        let mut doubtful: Vec<(f64, usize)> =
            terms.iter().map(ratio).zip(0..).filter(|&(ratio, _)| ratio < CLEAR_GAIN).collect();
        doubtful.sort_by(|a, b| a.0.total_cmp(&b.0));
        let smaller = |t: usize| without_parents.clone().chain(formula.without_each_pair()).nth(t);
        doubtful.into_iter().filter_map(|(_, t)| smaller(t)).map(Proposal::from).collect()
    }

    /// The formula with another pair term, or as a `joint` smooth, which is slow to fit.
    pub fn interactions(
        &self,
        formula: &Formula,
        residuals: &[Residuals],
        candidates: Candidates,
        joint: bool,
    ) -> Vec<Proposal> {
        if !self.settings.interactions || formula.parents.len() + 2 > self.most_parents() {
            return Vec::new();
        }
        let products = self.products(formula, residuals, candidates);
        let is_new = |&&Product { variables: [a, b], .. }: &&Product| {
            !formula.pairs.contains(&(a.min(b), a.max(b))) && (formula.joint.is_none() || !formula.has(b))
        };
        // However slight, a pair counts among few parents, or if it brings in another.
        let counts = |product: &&Product| {
            formula.parents.len() <= FEW_PARENTS
                || product.gain > self.least_interaction()
                || product.variables.iter().any(|&v| !formula.has(v))
        };
        let expected_gains = products
            .iter()
            .filter(is_new)
            .filter(counts)
            .map(|product| (self.expected_product_gain(product, formula, residuals.len()), product));
        let mut likely: Vec<_> = expected_gains.filter(|&(expected_gain, _)| expected_gain > 0.0).collect();
        likely.sort_by(|a, b| b.0.total_cmp(&a.0));
        let with_pair = |&(_, &Product { variables: [a, b], gain }): &(f64, &Product)| Proposal {
            formula: formula.with_pair(a, b),
            gain,
        };
        let mut proposals: Vec<Proposal> = likely.iter().take(MOST_PAIRS).map(with_pair).collect();
        if joint {
            let has_clear_pair =
                likely.first().is_some_and(|(expected_gain, _)| *expected_gain > CLEAR_PAIR * self.effective_rows());
            let at = if has_clear_pair { proposals.len() } else { 0 };
            proposals.splice(at..at, self.joint_proposals(formula, &products));
        }
        proposals.retain(|proposal| self.can_fit(&proposal.formula));
        proposals
    }

    /// A joint smooth spreads over many products, so their gains are added up: those among the
    /// parents, and those of each other variable with the parents.
    fn joint_proposals(&self, formula: &Formula, products: &[Product]) -> Vec<Proposal> {
        let (mut among_parents, mut outsiders) = ((0.0, 0.0), std::collections::BTreeMap::new());
        for &Product { variables: [_, b], gain } in products.iter().filter(|product| formula.has(product.variables[0]))
        {
            let sum = if formula.has(b) { &mut among_parents } else { outsiders.entry(b).or_insert((0.0, 0.0)) };
            *sum = (sum.0 + 1.0, sum.1 + gain);
        }
        // A product has four degrees of freedom, and so a variance of 8.
        let passes = |(count, gain): (f64, f64), z: f64| {
            let least = self.edge_penalty().max(if formula.joint.is_some() { 0.0 } else { self.least_interaction() });
            count > 0.0 && gain > self.weighed(z * f64::sqrt(8.0 * count), 0.0).max(least)
        };
        let scale = formula.joint.unwrap_or(LENGTH_SCALES.len() / 2);
        let z = if formula.joint.is_some() { Z_TO_JOIN } else { Z_TO_START }
            + (outsiders.len() as f64 / USUAL_OUTSIDERS).ln().max(0.0);
        let joined = |(b, (_, gain)): (usize, (f64, f64))| Proposal {
            formula: formula.with(&[b]).with_joint(Some(scale)),
            gain,
        };
        let mut proposals: Vec<Proposal> =
            outsiders.into_iter().filter(|&(_, sum)| passes(sum, z)).map(joined).collect();
        proposals.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        proposals.truncate(MOST_OUTSIDERS);
        if formula.joint.is_some() {
            let near = [scale.wrapping_sub(1), scale + 1].into_iter().filter(|&scale| scale < LENGTH_SCALES.len());
            proposals.splice(0..0, near.map(Some).chain([None]).map(|joint| formula.with_joint(joint).into()));
        } else if passes(among_parents, Z_AMONG_PARENTS) || !formula.pairs.is_empty() {
            let gain = if passes(among_parents, Z_AMONG_PARENTS) { among_parents.1 } else { 0.0 };
            proposals.splice(
                0..0,
                [scale, scale - 1].map(|scale| Proposal { formula: formula.with_joint(Some(scale)), gain }),
            );
        }
        proposals
    }

    /// The fit of a target on exactly these parents, with whichever interactions lower its score.
    pub fn fit_with_interactions(&self, formula: &Formula, target: usize) -> Fit {
        let mut fit = self.fit_target(formula, target);
        loop {
            let proposals = self.interactions(&fit.formula, &[self.residuals(&fit)], Candidates::NONE, true);
            let mut fits = proposals.iter().map(|proposal| self.fit_target(&proposal.formula, target));
            match fits.find(|other| self.gaussian_score(other) < self.gaussian_score(&fit)) {
                Some(better) => fit = better,
                None => return fit,
            }
        }
    }
}
