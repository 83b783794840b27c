//! Screening for any regressor: parent sets are scored by their held-out error.
//!
//! A regression is dear, so the current residuals are first tested against each candidate and each
//! product of two. Only what passes is fitted, and targets with the same predictors are fitted
//! together.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::{Effort, Family, LARGE_MISFIT, Model, SMALL_MISFIT, Split, cache_capacity, held_out_predictions};
use crate::data::Frame;
use crate::error::Result;
use crate::numeric::memo::Memo;
use crate::numeric::parallel;
use crate::numeric::stats::mean_square;
use crate::progress::Watch;
use crate::regress::Regressor;
use crate::regress::spline::{Candidates, Design, Residuals, Spec};

/// What a predictor pays beyond the design's price. Held-out error charges 2 for each degree of
/// freedom, where the marginal likelihood charges about 7 for the first.
const SURCHARGE: f64 = 4.0;
/// Keeps the logarithm of a perfect fit finite.
const LEAST_VARIANCE: f64 = 1e-8;

pub(super) struct HeldOutModel<'a> {
    frame: &'a Frame<'a>,
    design: Design,
    regressor: &'a dyn Regressor,
    watch: Watch,
    /// The same folds serve every fit, so that their errors compare row by row.
    seed: u64,
    families: Memo<Spec, Family>,
}

impl<'a> HeldOutModel<'a> {
    pub fn new(frame: &'a Frame<'a>, design: Design, regressor: &'a dyn Regressor, watch: Watch, seed: u64) -> Self {
        Self { families: Memo::new(cache_capacity(frame, &design)), frame, design, regressor, watch, seed }
    }

    fn regress(&self, parents: &[usize], children: &[usize]) -> Result<Vec<Arc<Family>>> {
        self.watch.check()?;
        let predictions = held_out_predictions(self.regressor, self.frame, parents, children, Split::Auto, self.seed)?;
        let families = children.iter().zip(predictions).map(|(&child, pairs)| {
            let residuals: Vec<f64> = pairs.iter().map(|(value, predicted)| value - predicted).collect();
            let variance = mean_square(&residuals).max(LEAST_VARIANCE);
            let cost =
                residuals.len() as f64 * variance.ln() + parents.len() as f64 * (self.design.price() + SURCHARGE);
            let on_sketch = Residuals::new(self.design.sketch().iter().map(|&row| residuals[row] as f32).collect());
            let spec = Spec::new(child, parents.to_vec());
            let family = Family {
                spec: spec.clone(),
                variance,
                cost,
                fit: None,
                residuals: on_sketch.into(),
                shape_gain: OnceLock::new(),
            };
            self.families.insert(spec, family)
        });
        Ok(families.collect())
    }
}

impl Model for HeldOutModel<'_> {
    fn design(&self) -> &Design {
        &self.design
    }

    fn fit(&self, spec: &Spec) -> Result<Arc<Family>> {
        Ok(self.fit_all(std::slice::from_ref(spec))?.remove(0))
    }

    fn shares_fits(&self) -> bool {
        true
    }

    fn fit_all(&self, specs: &[Spec]) -> Result<Vec<Arc<Family>>> {
        let mut families: Vec<Option<Arc<Family>>> = specs.iter().map(|spec| self.families.get(spec)).collect();
        let mut by_parents: BTreeMap<&[usize], Vec<usize>> = BTreeMap::new();
        for (i, spec) in specs.iter().enumerate().filter(|&(i, _)| families[i].is_none()) {
            by_parents.entry(&spec.parents).or_default().push(i);
        }
        let fitted = parallel::try_map(&by_parents, |(parents, members)| {
            self.regress(parents, &members.iter().map(|&i| specs[i].child).collect::<Vec<_>>())
        })?;
        for (&i, family) in by_parents.values().flatten().zip(fitted.into_iter().flatten()) {
            families[i] = Some(family);
        }
        Ok(families.into_iter().flatten().collect())
    }

    fn additions(&self, family: &Family, candidates: Candidates) -> Vec<Spec> {
        if family.spec.parents.len() >= self.design.most_parents() {
            return Vec::new();
        }
        let likely = self.design.likely_parents(self.residuals(family), &family.spec.parents, candidates);
        likely.into_iter().map(|parent| family.spec.with(&[parent])).collect()
    }

    fn removals(&self, family: &Family) -> Vec<Spec> {
        family.spec.parents.iter().map(|&parent| family.spec.without(parent)).collect()
    }

    fn interactions(&self, family: &Family, candidates: Candidates, _: Effort) -> Vec<(Spec, f64)> {
        let spec = &family.spec;
        let mut likely = self.design.products(self.residuals(family), &spec.parents, candidates);
        likely.retain(|product| {
            !spec.has(product.columns[1]) && self.design.product_promise(product, &spec.parents) > 0.0
        });
        likely.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        let proposals = likely.into_iter().map(|product| (spec.with(&product.columns), product.gain));
        proposals.filter(|(spec, _)| spec.parents.len() <= self.design.most_parents()).collect()
    }

    fn misfit(&self, family: &Family) -> f64 {
        if family.spec.parents.len() < 2 { SMALL_MISFIT } else { LARGE_MISFIT }
    }
}
