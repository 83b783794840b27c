//! The score for any regressor: a set of parents costs what its held-out error says.
//!
//! A regression is dear, so the current residuals are first tested against each candidate and each
//! product of two. Only what passes is fitted, and targets with the same predictors are fitted
//! together.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{
    Candidates, Change, Family, Formula, Proposal, Residuals, Score, Split, held_out_predictions, usual_changes,
};
use crate::error::Result;
use crate::features::{Design, LEAST_VARIANCE};
use crate::numeric::memo::Memo;
use crate::numeric::parallel;
use crate::numeric::stats::mean_square;
use crate::progress::Watch;
use crate::regress::Regressor;

pub(super) struct HeldOutScore<'a> {
    design: Design,
    regressor: &'a dyn Regressor,
    watch: Watch,
    /// The same folds serve every fit, so that their errors compare row by row.
    seed: u64,
    families: Memo<Formula, Family>,
}

impl<'a> HeldOutScore<'a> {
    pub fn new(design: Design, regressor: &'a dyn Regressor, watch: Watch, seed: u64) -> Self {
        Self { families: Memo::new(design.cache_capacity()), design, regressor, watch, seed }
    }

    fn regress(&self, parents: &[usize], children: &[usize]) -> Result<Vec<Arc<Family>>> {
        self.watch.check()?;
        let (design, n) = (&self.design, self.design.evidence());
        let predictions =
            held_out_predictions(self.regressor, design.frame(), parents, children, Split::Auto, self.seed)?;
        // Held-out error already charges about 3 for a predictor, where the marginal likelihood charges log n.
        let charge = parents.len() as f64 * (design.price() + n.ln() - 3.0);
        let mut families = Vec::new();
        for (&child, pairs) in children.iter().zip(predictions) {
            let residuals: Vec<f64> = pairs.iter().map(|(value, predicted)| value - predicted).collect();
            let variance = mean_square(&residuals).max(LEAST_VARIANCE);
            let on_sample = Residuals::new(design.sample().iter().map(|&row| residuals[row] as f32).collect());
            let formula = Formula::new(child, parents.to_vec());
            let smaller = parents.iter().map(|&parent| formula.without(parent)).collect();
            let family =
                Family::of_residuals(formula.clone(), n * variance.ln() + charge, variance, vec![on_sample], smaller);
            families.push(self.families.insert(formula, Family { is_joint: parents.len() > 1, ..family }));
        }
        Ok(families)
    }

    fn fit_all(&self, formulas: &[Formula]) -> Result<Vec<Arc<Family>>> {
        let mut families: Vec<Option<Arc<Family>>> =
            formulas.iter().map(|formula| self.families.get(formula)).collect();
        let mut by_parents: BTreeMap<&[usize], Vec<usize>> = BTreeMap::new();
        for (i, formula) in formulas.iter().enumerate().filter(|&(i, _)| families[i].is_none()) {
            by_parents.entry(&formula.parents).or_default().push(i);
        }
        let fitted = parallel::try_map(&by_parents, |(parents, members)| {
            self.regress(parents, &members.iter().map(|&i| formulas[i].child).collect::<Vec<_>>())
        })?;
        for (&i, family) in by_parents.values().flatten().zip(fitted.into_iter().flatten()) {
            families[i] = Some(family);
        }
        Ok(families.into_iter().flatten().collect())
    }
}

impl Score for HeldOutScore<'_> {
    fn design(&self, _: usize) -> &Design {
        &self.design
    }

    fn fit(&self, formula: &Formula) -> Result<Arc<Family>> {
        Ok(self.fit_all(std::slice::from_ref(formula))?.remove(0))
    }

    fn fit_together(&self, formulas: &[Formula]) -> Option<Result<Vec<Arc<Family>>>> {
        Some(self.fit_all(formulas))
    }

    /// The regressor decides how its predictors combine, so a pair only brings in new parents.
    fn changes(&self, family: &Family, change: Change, candidates: Candidates) -> Vec<Proposal> {
        let mut proposals = usual_changes(self, family, change, candidates);
        for proposal in &mut proposals {
            proposal.formula = Formula::new(family.child(), proposal.formula.parents.clone());
        }
        proposals.retain(|proposal| proposal.formula != family.formula);
        proposals
    }
}
