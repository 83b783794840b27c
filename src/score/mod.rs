//! The cost of a variable given parents, and the greedy choice of those parents.
//!
//! Three scores implement [`Score`]. `likelihood` serves `discover`: it gives each variable the
//! model in `continuous`, `ordered` or `categorical`, and to few-valued families that in `table`.
//! `least_squares` and `held_out` serve NPVAR, with the spline model and with any other regressor.

mod arrangement;
mod categorical;
mod cells;
mod continuous;
mod glm;
mod greedy;
mod held_out;
mod least_squares;
mod likelihood;
mod noise;
mod ordered;
mod split;
mod table;
mod workspace;

use std::sync::{Arc, OnceLock};

pub(crate) use arrangement::Arrangement;
pub(crate) use greedy::{Effort, Request};
pub(crate) use least_squares::LeastSquaresScore;
pub(crate) use likelihood::Likelihood;
pub use split::Split;
pub(crate) use split::{check_predictions, held_out_predictions};
pub(crate) use workspace::{Workspace, check_speed, score_for};

use crate::error::Result;
pub(crate) use crate::features::{Candidates, Formula, Proposal, Residuals};
use crate::features::{Design, Fit, Function};
use crate::numeric::memo::LazyNumbers;

/// The lead, in cost, that settles a choice between two models: odds of 20 to 1.
pub(crate) const DECISIVE: f64 = 6.0;

/// The lead that settles a direction: odds of 10,000 to 1, since the graph was picked from many for
/// its lead, and no model is quite right.
pub(crate) const FIRM: f64 = 18.4;

/// A variable with a set of parents, fitted.
pub(crate) struct Family {
    pub formula: Formula,
    /// −2 log likelihood, less a constant of the variable's, plus a charge for the model's freedom.
    /// Lower is better, it does not depend on units, and the costs of a graph's families add up.
    pub cost: f64,
    /// The share of the variable's variance that is left, on the scale on which it is modelled.
    pub variance: f64,
    /// Whether the fit smooths over several parents at once, and so follows the truth less closely.
    pub is_joint: bool,
    /// A least-squares fit finds its residuals and its doubtful terms on demand. Others give them here.
    fit: Option<Fit>,
    residuals: OnceLock<Vec<Residuals>>,
    doubtful: Vec<Formula>,
    /// What each candidate promises to add. A search asks for the same ones many times.
    promises: LazyNumbers,
}

impl Family {
    fn of_fit(fit: Fit, cost: f64) -> Self {
        let mut family = Self::of_residuals(fit.formula.clone(), cost, fit.variance, Vec::new(), Vec::new());
        (family.fit, family.residuals) = (Some(fit), OnceLock::new());
        family
    }

    fn of_residuals(
        formula: Formula,
        cost: f64,
        variance: f64,
        residuals: Vec<Residuals>,
        doubtful: Vec<Formula>,
    ) -> Self {
        let (is_joint, residuals) = (!formula.is_additive(), residuals.into());
        Self { formula, cost, variance, is_joint, fit: None, residuals, doubtful, promises: LazyNumbers::default() }
    }

    /// The cost under normal noise of one spread, on the formula's own scale.
    pub fn least_squares_cost(&self, design: &Design) -> f64 {
        self.fit.as_ref().map_or(self.cost, |fit| design.gaussian_cost(fit))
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

/// A kind of change to a family.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Change {
    AddParent,
    RemoveTerm,
    Rescale,
    /// Lets parents act together: in pairs, and if `joint` also all at once.
    Combine {
        joint: bool,
    },
}

/// The cost of a variable given parents. A fit depends on its [`Formula`] alone.
///
/// Whatever chooses parents, compares orders or tests a direction asks only this. A score must
/// give its rows and its fit; the rest follows from those.
pub(crate) trait Score: Sync {
    /// The rows on which a variable counts.
    fn design(&self, child: usize) -> &Design;

    fn fit(&self, formula: &Formula) -> Result<Arc<Family>>;

    /// Fits several at once, if that is quicker than one by one.
    fn fit_together(&self, _formulas: &[Formula]) -> Option<Result<Vec<Arc<Family>>>> {
        None
    }

    /// What the fit leaves in the sample's rows: one list for a number, and one for each class but the first.
    fn residuals<'f>(&self, family: &'f Family) -> &'f [Residuals] {
        family
            .residuals
            .get_or_init(|| family.fit.iter().map(|fit| self.design(family.child()).residuals(fit)).collect())
    }

    /// The fresh candidates that seem to lower the cost, with about how far, the likeliest first.
    fn likely_parents(&self, family: &Family, candidates: Candidates) -> Vec<(usize, f64)> {
        screen(self, family, candidates, |_| f64::NEG_INFINITY)
    }

    /// The changes of one kind that are worth a fit, the likeliest first.
    fn changes(&self, family: &Family, change: Change, candidates: Candidates) -> Vec<Proposal> {
        usual_changes(self, family, change, candidates)
    }

    /// The variable's fitted mean as a function of its parents: one for a number, and one for each
    /// contrast of classes.
    fn conditional(&self, family: &Family) -> Vec<Function> {
        let (design, formula) = (self.design(family.child()), &family.formula);
        if let Some(fit) = &family.fit {
            return vec![design.function(fit)];
        }
        let targets = 0..design.variable(formula.child, formula.transformation).targets();
        targets.map(|target| design.function(&design.fit_with_interactions(formula, target))).collect()
    }

    /// The share of the variable's variance, as it was recorded, that a formula leaves.
    fn unexplained(&self, formula: &Formula) -> Result<f64> {
        Ok(self.fit(formula)?.variance)
    }
}

/// Ranks candidates by a score test of the residuals, or by `other` if that promises more.
fn screen(
    score: &(impl Score + ?Sized),
    family: &Family,
    candidates: Candidates,
    other: impl Fn(usize) -> f64 + Sync,
) -> Vec<(usize, f64)> {
    let (design, formula) = (score.design(family.child()), &family.formula);
    let overlap = std::sync::LazyLock::new(|| design.overlap(formula));
    let promise = |candidate: usize| {
        let quick = family.fit.as_ref().and_then(|fit| design.promise_without_rows(fit, &overlap, candidate));
        quick
            .unwrap_or_else(|| design.promise(formula, score.residuals(family), &overlap, candidate))
            .max(other(candidate))
    };
    candidates.ranked(family.parents(), |candidate| {
        family.promises.get_or(candidate, design.frame().width(), || promise(candidate))
    })
}

fn usual_changes(
    score: &(impl Score + ?Sized),
    family: &Family,
    change: Change,
    candidates: Candidates,
) -> Vec<Proposal> {
    let (design, formula) = (score.design(family.child()), &family.formula);
    match (change, &family.fit) {
        (Change::AddParent, _) => design.additions(formula, score.likely_parents(family, candidates)),
        (Change::RemoveTerm, Some(fit)) => design.removals(fit),
        (Change::RemoveTerm, None) => family.doubtful.iter().cloned().map(Proposal::from).collect(),
        (Change::Rescale, _) => Vec::new(),
        (Change::Combine { joint }, _) => {
            design.interactions(formula, score.residuals(family), candidates, joint && family.fit.is_some())
        }
    }
}
