//! The score of a variable given parents, and the greedy choice of those parents.
//!
//! Two scores implement [`Score`]. `regressor` serves NPVAR, and the `Likelihood` of `model` serves `discover`.

mod arrangement;
mod elimination;
mod family;
mod greedy;
pub(crate) mod noise;
mod regressor;
mod reversal;
mod workspace;

use std::sync::Arc;

pub(crate) use arrangement::{Arrangement, Spares};
pub(crate) use family::{Family, Parameters};
pub(crate) use greedy::{Interactions, LEAST_GAIN, Request};
pub(crate) use regressor::RegressorScore;
pub(crate) use reversal::Reversal;
pub(crate) use workspace::{Workspace, with_regressor};

use crate::error::Result;
use crate::features::Design;
pub(crate) use crate::features::{Candidates, Formula, Proposal, Residuals};

/// The score difference that settles a choice between two models: odds of 20 to 1.
pub(crate) const DECISIVE: f64 = 6.0;

/// The one that settles a direction: odds of 10,000 to 1, since the graph was picked from many for
/// its score, and no model is quite right.
pub(crate) const FIRM: f64 = 18.4;

/// A kind of change to a family.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Move {
    AddParent,
    RemoveTerm,
    Rescale,
    /// Lets parents act together: in pairs, and if `joint` also all at once.
    Combine {
        joint: bool,
    },
}

/// The score of a variable given parents. A fit depends on its [`Formula`] alone.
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
        family.residuals(self.design(family.child()))
    }

    /// The fresh candidates that seem to lower the score, with about how far, the likeliest first.
    fn likely_parents(&self, family: &Family, candidates: Candidates) -> Vec<(usize, f64)> {
        screen(self, family, candidates, |_| f64::NEG_INFINITY)
    }

    /// The changes of one kind that are worth a fit, the likeliest first.
    fn changes(&self, family: &Family, change: Move, candidates: Candidates) -> Vec<Proposal> {
        usual_changes(self, family, change, candidates)
    }

    /// The share of the variable's variance, as it was recorded, that a formula leaves.
    fn unexplained(&self, formula: &Formula) -> Result<f64> {
        Ok(self.fit(formula)?.variance)
    }
}

/// Ranks candidates by a score test of the residuals, or by `other` if that expects more.
pub(crate) fn screen(
    score: &(impl Score + ?Sized),
    family: &Family,
    candidates: Candidates,
    other: impl Fn(usize) -> f64 + Sync,
) -> Vec<(usize, f64)> {
    let (design, formula) = (score.design(family.child()), &family.formula);
    let overlap = std::sync::LazyLock::new(|| design.overlap(formula));
    let expected_gain = |candidate: usize| {
        let quick = family.least_squares().and_then(|fit| design.score_test_without_rows(fit, &overlap, candidate));
        quick
            .unwrap_or_else(|| design.score_test(formula, score.residuals(family), &overlap, candidate))
            .max(other(candidate))
    };
    candidates.ranked(family.parents(), |candidate| {
        family.expected_gains.get_or(candidate, design.cache_slots(), || expected_gain(candidate))
    })
}

pub(crate) fn usual_changes(
    score: &(impl Score + ?Sized),
    family: &Family,
    change: Move,
    candidates: Candidates,
) -> Vec<Proposal> {
    let (design, formula) = (score.design(family.child()), &family.formula);
    match (change, family.least_squares()) {
        (Move::AddParent, _) => design.additions(formula, score.likely_parents(family, candidates)),
        (Move::RemoveTerm, Some(fit)) => design.removals(fit),
        (Move::RemoveTerm, None) => family.doubtful.iter().cloned().map(Proposal::from).collect(),
        (Move::Rescale, _) => Vec::new(),
        (Move::Combine { joint }, _) => {
            design.interactions(formula, score.residuals(family), candidates, joint && family.least_squares().is_some())
        }
    }
}
