//! The score of NPVAR: the regressor's error on a set of parents, with a penalty for each.
//!
//! A regression is dear, so the current residuals are first tested against each candidate and each
//! product of two. Only what passes is fitted, and targets with the same predictors are fitted together.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Candidates, Family, Formula, Move, Proposal, Residuals, Score, usual_changes};
use crate::error::{Error, Result, check_size};
use crate::features::{Design, FitSettings, LEAST_VARIANCE};
use crate::numeric::memo::Memo;
use crate::numeric::parallel;
use crate::numeric::stats::mean_square;
use crate::progress::Watch;
use crate::regress::{Columns, CrossProducts, Regressor, Subset, SubsetErrors, SubsetFit, Subsets};

/// The penalty that held-out error implies for a predictor, where the marginal likelihood's is log n.
const HELD_OUT_PENALTY: f64 = 3.0;

pub(crate) struct RegressorScore<'a> {
    design: Arc<Design>,
    subsets: Box<dyn Subsets + 'a>,
    watch: Watch,
    families: Memo<Formula, Family>,
}

impl<'a> RegressorScore<'a> {
    pub fn new(regressor: &'a dyn Regressor, columns: &'a Columns, watch: Watch) -> Self {
        let subsets = regressor.subsets(columns);
        let design = Arc::clone(columns.design(FitSettings::default()));
        Self { families: Memo::new(design.cache_capacity(1)), design, subsets, watch }
    }

    /// That of the spline model, on cross-products that are at hand.
    pub fn of_splines(design: Arc<Design>) -> Self {
        let subsets = Box::new(CrossProducts(Arc::clone(&design)));
        Self { families: Memo::new(design.cache_capacity(1)), design, subsets, watch: Watch::default() }
    }

    /// Fits formulas that all have the same parents.
    fn regress(&self, subsets: &[Subset]) -> Result<Vec<Arc<Family>>> {
        let (fits, mut families) = (self.subsets.fit(subsets)?, Vec::with_capacity(subsets.len()));
        check_size("fits, one for each subset", subsets.len(), fits.len())?;
        for (&Subset(formula), SubsetFit(judged)) in subsets.iter().zip(fits) {
            let family = match judged {
                SubsetErrors::HeldOut(errors) => self.of_errors(formula, &errors)?,
                SubsetErrors::FromCrossProducts(fit) => Family::of_least_squares(self.design.gaussian_score(&fit), fit),
            };
            families.push(self.families.insert(formula.clone(), family));
        }
        Ok(families)
    }

    fn of_errors(&self, formula: &Formula, errors: &[f64]) -> Result<Family> {
        let (design, n, variance) = (&self.design, self.design.effective_rows(), mean_square(errors));
        check_size("errors, one for each row", design.frame().height(), errors.len())?;
        if !variance.is_finite() {
            return Err(Error::BadPrediction {
                column: design.frame().name(formula.child).to_owned(),
                value: variance,
            });
        }
        let variance = variance.max(LEAST_VARIANCE);
        let score =
            n * variance.ln() + formula.parents.len() as f64 * (design.edge_and_slope_penalty() - HELD_OUT_PENALTY);
        let on_sample = Residuals::new(design.sample().iter().map(|&row| errors[row] as f32).collect());
        Ok(Family::of_held_out(formula.clone(), score, variance, on_sample))
    }

    fn fit_all(&self, formulas: &[Formula]) -> Result<Vec<Arc<Family>>> {
        let mut families: Vec<Option<Arc<Family>>> =
            formulas.iter().map(|formula| self.families.get(formula)).collect();
        let mut by_parents: BTreeMap<&[usize], Vec<usize>> = BTreeMap::new();
        for (i, formula) in formulas.iter().enumerate().filter(|&(i, _)| families[i].is_none()) {
            by_parents.entry(&formula.parents).or_default().push(i);
        }
        let fitted = parallel::try_map(by_parents.values(), |members| {
            self.watch.check()?;
            self.regress(&members.iter().map(|&i| Subset(&formulas[i])).collect::<Vec<_>>())
        })?;
        for (&i, family) in by_parents.values().flatten().zip(fitted.into_iter().flatten()) {
            families[i] = Some(family);
        }
        Ok(families.into_iter().flatten().collect())
    }
}

impl Score for RegressorScore<'_> {
    fn design(&self, _: usize) -> &Design {
        &self.design
    }

    fn fit(&self, formula: &Formula) -> Result<Arc<Family>> {
        self.families.get(formula).map_or_else(|| Ok(self.regress(&[Subset(formula)])?.remove(0)), Ok)
    }

    fn fit_together(&self, formulas: &[Formula]) -> Option<Result<Vec<Arc<Family>>>> {
        self.subsets.shares_work().then(|| self.fit_all(formulas))
    }

    /// A regressor that is fitted on the rows decides how its predictors combine, so a pair only brings in new parents.
    fn changes(&self, family: &Family, change: Move, candidates: Candidates) -> Vec<Proposal> {
        let mut proposals = usual_changes(self, family, change, candidates);
        if family.least_squares().is_none() {
            for proposal in &mut proposals {
                proposal.formula = Formula::new(family.child(), proposal.formula.parents.clone());
            }
            proposals.retain(|proposal| proposal.formula != family.formula);
        }
        proposals
    }
}
