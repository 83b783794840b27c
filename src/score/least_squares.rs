//! The score of NPVAR's tuned path: Gaussian noise around the spline model, from cross-products alone.

use std::sync::Arc;

use super::{Family, Formula, Score};
use crate::error::Result;
use crate::features::Design;
use crate::numeric::memo::Memo;

pub(crate) struct LeastSquaresScore {
    design: Arc<Design>,
    families: Memo<Formula, Family>,
}

impl LeastSquaresScore {
    pub(super) fn new(design: Arc<Design>) -> Self {
        Self { families: Memo::new(design.cache_capacity()), design }
    }
}

impl Score for LeastSquaresScore {
    fn design(&self, _: usize) -> &Design {
        &self.design
    }

    fn fit(&self, formula: &Formula) -> Result<Arc<Family>> {
        Ok(self.families.get_or(formula, || {
            let fit = self.design.fit(formula);
            let cost = self.design.gaussian_cost(&fit);
            Family::of_fit(fit, cost)
        }))
    }
}
