//! The changes to a fit that are worth an exact fit, the likeliest first.

use super::Spec;
use super::design::{Design, Term};
use super::fit::{Fit, Form, LENGTH_SCALES};
use super::screen::{Candidates, Product, Residuals, ranked};
use crate::numeric::simd::vectorised;

/// A term is tried for removal while it explains less than this many times its cost. Its worth
/// is found with the other terms' smoothness fixed, and they may make up for it.
const DOUBTFUL_WORTH: f64 = 1.3;
/// A joint smooth of more parents than this could not follow anything but a plane.
const MOST_JOINT_PARENTS: usize = 8;
/// With fewer rows, a joint smooth has about as many bumps as rows.
const FEWEST_JOINT_ROWS: usize = 100;
/// The length scale at which a joint smooth is first tried.
const FIRST_LENGTH_SCALE: usize = 3;
/// The z-score, over all pairs of parents, at which a joint smooth is worth its time.
const JOINT_EVIDENCE: f64 = 3.5;

impl Design {
    /// The fit with one more parent. `residuals` is called only if the blocks cannot serve.
    pub fn additions<'r>(
        &self,
        fit: &Fit,
        residuals: impl Fn() -> &'r Residuals + Sync,
        candidates: Candidates,
    ) -> Vec<Spec> {
        let (spec, overlap) = (&fit.spec, std::sync::LazyLock::new(|| self.overlap(&fit.spec.parents)));
        if spec.parents.len() >= self.most_parents() {
            return Vec::new();
        }
        let promise = |candidate: usize| {
            let scores = match &fit.form {
                Form::Terms(terms) if spec.is_additive() && self.is_narrow() => {
                    let block = |term| self.block(Term::Curve(candidate), term);
                    let mut sums: Vec<f64> = block(Term::Curve(spec.child)).view().col(0).iter().copied().collect();
                    vectorised(
                        #[inline(always)]
                        || {
                            for term in terms {
                                block(term.term).subtract_product(&mut sums, &term.coefficients);
                            }
                        },
                    );
                    let per_noise = 1.0 / (self.rows as f64 * fit.variance);
                    sums.iter_mut().for_each(|sum| *sum = sum.powi(2) * per_noise);
                    sums
                }
                _ => self.scores(residuals(), candidate),
            };
            self.promise(&scores, &overlap, candidate)
        };
        let remembered = |candidate: usize| fit.promises.get_or(candidate, self.columns.len(), || promise(candidate));
        // A joint smooth may only have stood in for a missing parent, so the sum is tried again.
        let forms = |spec: Spec| [spec.joint.map(|_| spec.with_joint(None)), Some(spec)].into_iter().flatten();
        let larger = ranked(&spec.parents, candidates, remembered).into_iter().map(|candidate| spec.with(&[candidate]));
        larger.flat_map(forms).filter(|spec| spec.joint.is_none() || spec.parents.len() <= MOST_JOINT_PARENTS).collect()
    }

    /// The fit with one parent or one pair term fewer.
    pub fn removals(&self, fit: &Fit) -> Vec<Spec> {
        let spec = &fit.spec;
        let Form::Terms(terms) = &fit.form else {
            return spec.parents.iter().map(|&parent| spec.without(parent)).collect();
        };
        let mut doubtful: Vec<_> = terms.iter().filter(|term| term.worth < DOUBTFUL_WORTH).collect();
        doubtful.sort_by(|a, b| a.worth.total_cmp(&b.worth));
        // A pair that pays for both of its parents keeps them, whatever their curves are worth.
        let in_strong_pair = |parent: usize| {
            terms.iter().any(|t| matches!(t.term, Term::Pair(a, b) if (a == parent || b == parent) && t.worth > 3.0))
        };
        let removal = |term: Term| match term {
            Term::Curve(parent) => (!in_strong_pair(parent)).then(|| spec.without(parent)),
            Term::Pair(a, b) => {
                let pairs = spec.pairs.iter().copied().filter(|&pair| pair != (a, b)).collect();
                Some(Spec { pairs, ..spec.clone() })
            }
        };
        doubtful.into_iter().filter_map(|term| removal(term.term)).collect()
    }

    /// The fit with another interaction, each with about how far it would lower n log RSS. Joint
    /// smooths are slow to fit, and are left out unless `joint`.
    pub fn interactions(
        &self,
        spec: &Spec,
        residuals: &Residuals,
        candidates: Candidates,
        joint: bool,
    ) -> Vec<(Spec, f64)> {
        /// More tries than this rarely find what the first few did not.
        const MOST_PRODUCTS: usize = 3;
        if !self.settings.interactions || spec.parents.len() + 2 > self.most_parents() {
            return Vec::new();
        }
        let products = self.products(residuals, &spec.parents, candidates);
        let is_new = |&&Product { columns: [a, b], .. }: &&Product| {
            !spec.pairs.contains(&(a.min(b), a.max(b))) && (spec.joint.is_none() || !spec.has(b))
        };
        let promises =
            products.iter().filter(is_new).map(|product| (self.product_promise(product, &spec.parents), product));
        let mut likely: Vec<_> = promises.filter(|&(promise, _)| promise > 0.0).collect();
        likely.sort_by(|a, b| b.0.total_cmp(&a.0));
        let with_pair =
            |&(_, product): &(f64, &Product)| (spec.with_pair(product.columns[0], product.columns[1]), product.gain);
        let mut proposals: Vec<(Spec, f64)> = likely.iter().take(MOST_PRODUCTS).map(with_pair).collect();
        if joint && self.rows >= FEWEST_JOINT_ROWS {
            let at = if likely.first().is_some_and(|(promise, _)| *promise > 0.1 * self.rows as f64) {
                proposals.len()
            } else {
                0
            };
            proposals.splice(at..at, self.joint_proposals(spec, &products));
        }
        proposals.retain(|(spec, _)| spec.joint.is_none() || spec.parents.len() <= MOST_JOINT_PARENTS);
        proposals
    }

    fn joint_proposals(&self, spec: &Spec, products: &[Product]) -> Vec<(Spec, f64)> {
        // The number and the gain of the products with a parent: among parents, and for each outsider.
        let (mut among_parents, mut outsiders) = ((0.0, 0.0), vec![None; self.columns.len()]);
        for &Product { columns: [a, b], gain } in products {
            let sum = if spec.has(b) { &mut among_parents } else { outsiders[b].get_or_insert((0.0, 0.0)) };
            if spec.has(a) {
                *sum = (sum.0 + 1.0, sum.1 + gain);
            }
        }
        let evidence = |(count, gain): (f64, f64), z: f64| {
            let chance = z * f64::sqrt(8.0 * count) * self.rows as f64 / self.sketch().len() as f64;
            (count > 0.0 && gain > chance.max(self.price())).then_some(gain)
        };
        let scale = spec.joint.unwrap_or(FIRST_LENGTH_SCALE);
        let z = if spec.joint.is_some() { JOINT_EVIDENCE - 1.0 } else { JOINT_EVIDENCE + 1.0 };
        let z = z + (outsiders.iter().flatten().count().max(20) as f64 / 20.0).ln();
        let joined = |b: usize| evidence(outsiders[b]?, z).map(|gain| (spec.with(&[b]).with_joint(Some(scale)), gain));
        let mut proposals: Vec<(Spec, f64)> = (0..outsiders.len()).filter_map(joined).collect();
        proposals.sort_by(|a, b| b.1.total_cmp(&a.1));
        proposals.truncate(2);
        if spec.joint.is_some() {
            let near = [scale.wrapping_sub(1), scale + 1].into_iter().filter(|&scale| scale < LENGTH_SCALES.len());
            proposals.splice(0..0, near.map(Some).chain([None]).map(|joint| (spec.with_joint(joint), 0.0)));
        } else if let Some(gain) = evidence(among_parents, JOINT_EVIDENCE).or((!spec.pairs.is_empty()).then_some(0.0)) {
            proposals.splice(0..0, [scale, scale - 1].map(|scale| (spec.with_joint(Some(scale)), gain)));
        }
        proposals
    }

    /// The fit on exactly these parents, with whichever interactions among them lower its cost.
    pub(super) fn fit_with_interactions(&self, spec: Spec) -> Fit {
        let mut fit = self.fit(&spec);
        loop {
            let no_more = Candidates { all: &[], fresh: &[], permitted: &|_| false };
            let proposals = self.interactions(&fit.spec, &self.residuals(&fit), no_more, true);
            match proposals.iter().map(|(spec, _)| self.fit(spec)).find(|other| self.cost(other) < self.cost(&fit)) {
                Some(better) => fit = better,
                None => return fit,
            }
        }
    }
}
