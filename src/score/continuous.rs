//! The likelihood of a many-valued variable: on some monotone scale it is a function of its parents
//! plus noise, whose spread may follow the parents and whose shape need not be normal.

use super::{Family, Formula, Proposal, noise};
use crate::features::{Design, Transformation};

pub(super) fn fit(design: &Design, formula: &Formula) -> Family {
    let mut fit = design.fit(formula);
    // What is left of an exact formula is rounding, which has no spread or shape worth a reward.
    let least_variance = design.least_variance(&fit);
    let noise_gain = if fit.variance > 2.0 * least_variance {
        noise::gain(design, formula, &design.residuals(&fit), least_variance)
    } else {
        fit.variance = 2.0 * least_variance;
        0.0
    };
    let cost = design.gaussian_cost(&fit) - design.jacobian(formula.child, formula.transformation) - noise_gain;
    Family::of_fit(fit, cost)
}

/// The formula on each other scale that changes its child, and on the logarithm's if that changes a parent.
pub(super) fn other_scales(design: &Design, formula: &Formula) -> Vec<Proposal> {
    let is_open = |transformation: Transformation| match transformation {
        Transformation::Recorded => true,
        _ if design.transforms(formula.child, transformation) => true,
        Transformation::Logarithm => formula.parents.iter().any(|&parent| design.transforms(parent, transformation)),
        Transformation::NormalScores => false,
    };
    let others = Transformation::ALL.into_iter().filter(|&other| other != formula.transformation && is_open(other));
    others.map(|other| formula.on_scale(other).into()).collect()
}
