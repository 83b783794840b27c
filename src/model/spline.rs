//! The tuned path: the spline model scores parent sets from sums of products.

use std::sync::{Arc, OnceLock};

use super::{Effort, Family, LARGE_MISFIT, Model, SMALL_MISFIT, cache_capacity};
use crate::data::Frame;
use crate::error::Result;
use crate::numeric::memo::Memo;
use crate::progress::Watch;
use crate::regress::spline::{Candidates, Design, Spec};

pub(super) struct SplineModel {
    design: Design,
    families: Memo<Spec, Family>,
}

impl SplineModel {
    pub fn new(frame: &Frame, design: Design, watch: &Watch) -> Result<Self> {
        design.precompute(|| watch.check())?;
        Ok(Self { families: Memo::new(cache_capacity(frame, &design)), design })
    }
}

impl Model for SplineModel {
    fn design(&self) -> &Design {
        &self.design
    }

    fn fit(&self, spec: &Spec) -> Result<Arc<Family>> {
        Ok(self.families.get_or(spec, || {
            let fit = self.design.fit(spec);
            let (variance, cost) = (fit.variance, self.design.cost(&fit));
            Family {
                spec: spec.clone(),
                variance,
                cost,
                fit: Some(fit),
                residuals: OnceLock::new(),
                shape_gain: OnceLock::new(),
            }
        }))
    }

    fn additions(&self, family: &Family, candidates: Candidates) -> Vec<Spec> {
        let additions = |fit| self.design.additions(fit, || self.residuals(family), candidates);
        family.fit.as_ref().map(additions).unwrap_or_default()
    }

    fn removals(&self, family: &Family) -> Vec<Spec> {
        family.fit.as_ref().map(|fit| self.design.removals(fit)).unwrap_or_default()
    }

    fn interactions(&self, family: &Family, candidates: Candidates, effort: Effort) -> Vec<(Spec, f64)> {
        self.design.interactions(&family.spec, self.residuals(family), candidates, effort == Effort::Full)
    }

    fn misfit(&self, family: &Family) -> f64 {
        if family.spec.is_additive() { SMALL_MISFIT } else { LARGE_MISFIT }
    }
}
