//! The likelihoods, one to a file. Each fits a [`Formula`] to the variables that it suits, and turns
//! that fit into a [`Law`](super::law::Law).

mod categorical;
mod cells;
mod continuous;
mod glm;
pub(crate) mod noise;
mod ordered;
pub(crate) mod regressed;
mod table;

pub(crate) use cells::Cells;
pub(super) use continuous::law_of;
pub(crate) use continuous::other_scales;
pub(crate) use table::cost_of_table;

use super::Family;
use crate::features::{Design, Formula, Ties, Transformation};

/// A variable takes whichever of these suits it and costs least.
pub(super) const LIKELIHOODS: &[fn(&Case) -> Option<Family>] =
    &[continuous::fit, ordered::fit, categorical::fit, table::fit];

/// Parents of a few-valued child are taken as normal scores, which gives no far row much leverage.
pub(crate) const SCALE_FOR_LEVELS: Transformation = Transformation::NormalScores;

/// What a likelihood is asked to fit.
pub(super) struct Case<'a> {
    design: &'a Design,
    formula: &'a Formula,
    /// The child's, if it has a probability for each.
    levels: Option<&'a Ties>,
    /// Those of its parents, if it and they have few values.
    cells: Option<Cells>,
}

impl<'a> Case<'a> {
    fn new(design: &'a Design, formula: &'a Formula) -> Self {
        let levels = design.ties(formula.child);
        Self { design, formula, levels, cells: levels.and_then(|_| Cells::of(design, &formula.parents)) }
    }
}

/// The fit of least cost.
pub(crate) fn fit(design: &Design, formula: &Formula) -> Family {
    let best = each_fit(design, formula).into_iter().flatten().reduce(Family::or_cheaper);
    best.unwrap_or_else(|| continuous::of_numbers(design, formula))
}

pub(super) fn each_fit(design: &Design, formula: &Formula) -> Vec<Option<Family>> {
    let case = Case::new(design, formula);
    LIKELIHOODS.iter().map(|fit| fit(&case)).collect()
}
