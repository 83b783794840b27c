//! A variable with a set of parents, fitted on a design.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use crate::features::{Design, Fit, Formula, Residuals};
use crate::numeric::memo::LazyNumbers;

/// A likelihood's parameters, in the form that is quickest to find. A search fits thousands of
/// families, and only those that it keeps become laws.
pub(crate) trait Parameters: Any + Send + Sync {
    /// What it leaves in the sample's rows, if that can be found again.
    fn residuals(&self, design: &Design, _: &Formula) -> Vec<Residuals> {
        self.least_squares().iter().map(|fit| design.residuals(fit)).collect()
    }

    /// The fit, if it is by least squares. That finds its weak terms on demand.
    fn least_squares(&self) -> Option<&Fit> {
        None
    }
}

pub(crate) struct Family {
    pub formula: Formula,
    /// −2 log likelihood, less a constant of the variable's, plus a penalty for the model's freedom.
    /// Lower is better, it does not depend on units, and the scores of a graph's families add up.
    pub score: f64,
    /// The share of the variable's variance that is left, on the scale on which it is modelled.
    pub variance: f64,
    /// Whether the fit smooths over several parents at once, and so follows the truth less closely.
    pub is_joint: bool,
    /// What each candidate is expected to gain. A search asks for the same ones many times.
    pub expected_gains: LazyNumbers,
    /// The smaller formulas that may score better, the likeliest first, unless the fit is by least squares.
    pub doubtful: Vec<Formula>,
    /// About how long the fit takes, on the scale of [`Formula::work`]. It does not depend on the machine.
    pub work: usize,
    estimate: Box<dyn Parameters>,
    /// The estimate whose residuals screen candidates, if that is another.
    for_screens: Option<Box<dyn Parameters>>,
    residuals: OnceLock<Vec<Residuals>>,
}

impl Family {
    /// The likelihood-ratio statistic for a parent that `without` lacks: how far it lowers −2 log likelihood, beyond what
    /// its curve's freedom would. It may be a little below 0.
    #[cfg(feature = "discover")]
    pub fn likelihood_ratio(&self, without: &Self, design: &Design) -> f64 {
        without.score - self.score + design.edge_and_slope_penalty()
    }

    /// Every parent is in doubt, until the caller says otherwise.
    pub fn new(formula: Formula, score: f64, variance: f64, estimate: impl Parameters + 'static) -> Self {
        let in_doubt = if estimate.least_squares().is_some() { &[] } else { &formula.parents[..] };
        Self {
            doubtful: in_doubt.iter().map(|&parent| formula.without(parent)).collect(),
            is_joint: !formula.is_additive(),
            work: formula.work(),
            formula,
            score,
            variance,
            expected_gains: LazyNumbers::default(),
            estimate: Box::new(estimate),
            for_screens: None,
            residuals: OnceLock::new(),
        }
    }

    pub fn of_least_squares(score: f64, fit: Fit) -> Self {
        Self {
            work: fit.formula.work() * fit.excess_work(),
            ..Self::new(fit.formula.clone(), score, fit.variance, fit)
        }
    }

    /// From a regressor's errors on rows that it was not fitted on.
    pub fn of_held_out(formula: Formula, score: f64, variance: f64, errors: Residuals) -> Self {
        let is_joint = formula.parents.len() > 1;
        Self { is_joint, ..Self::new(formula, score, variance, NoFit) }.with_residuals(vec![errors])
    }

    pub fn with_residuals(self, residuals: Vec<Residuals>) -> Self {
        Self { residuals: residuals.into(), ..self }
    }

    /// Whichever scores better. Candidates are screened by the first one's residuals in either case.
    pub fn or_cheaper(self, other: Self) -> Self {
        match other.score < self.score {
            true => Self { for_screens: Some(self.estimate), residuals: self.residuals, work: self.work, ..other },
            false => self,
        }
    }

    /// The estimate, if it is of this kind.
    pub fn estimate<E: Parameters>(&self) -> Option<&E> {
        (&*self.estimate as &dyn Any).downcast_ref()
    }

    pub fn least_squares(&self) -> Option<&Fit> {
        self.estimate.least_squares()
    }

    /// What the fit leaves in the sample's rows: one list for a number, and one for each class but the first.
    pub fn residuals(&self, design: &Design) -> &[Residuals] {
        let estimate = self.for_screens.as_ref().unwrap_or(&self.estimate);
        self.residuals.get_or_init(|| estimate.residuals(design, &self.formula))
    }

    /// Frees most of a likelihood's family. Its residuals are found again far more quickly than its fit.
    pub fn forget_residuals(&mut self) {
        self.residuals.take();
    }

    /// The score under normal noise of one spread, on the formula's own scale.
    pub fn least_squares_score(&self, design: &Design) -> f64 {
        self.least_squares().map_or(self.score, |fit| design.gaussian_score(fit))
    }

    /// Whether two fits of one score are of the same formula.
    pub fn is_same(self: &Arc<Self>, other: &Arc<Self>) -> bool {
        Arc::ptr_eq(self, other) || self.formula == other.formula
    }

    pub fn child(&self) -> usize {
        self.formula.child
    }

    /// Sorted.
    pub fn parents(&self) -> &[usize] {
        &self.formula.parents
    }

    pub fn has(&self, parent: usize) -> bool {
        self.formula.has(parent)
    }
}

impl Parameters for Fit {
    fn least_squares(&self) -> Option<&Fit> {
        Some(self)
    }
}

/// Held-out errors come from many fits, of which none is kept.
struct NoFit;

impl Parameters for NoFit {}
