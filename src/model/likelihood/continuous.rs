//! The likelihood of a many-valued variable: on some monotone scale it is a function of its parents
//! plus noise, whose spread may follow the parents and whose shape need not be normal.

use nalgebra::DMatrix;

use super::spread::NoiseSpread;
use super::{Case, Law};
use crate::features::{Design, Fit, Formula, Function, Proposal, Transformation};
use crate::model::law::Numbers;
use crate::score::{Family, noise};

/// A fit that leaves less than this many times the variance of its rounding is an exact formula.
const EXACT: f64 = 2.0;

pub(super) fn fit(case: &Case) -> Option<Family> {
    case.levels.is_none().then(|| of_numbers(case.design, case.formula))
}

pub(super) fn of_numbers(design: &Design, formula: &Formula) -> Family {
    let mut fit = design.fit(formula);
    // What is left of an exact formula is rounding, which has no spread or shape worth a reward. No noise does better.
    let least_variance = design.least_variance(&fit);
    let noise_gain = if fit.variance > EXACT * least_variance {
        let most = design.effective_rows() * (fit.variance / (EXACT * least_variance)).ln();
        noise::fit(design, formula, &design.residuals(&fit), least_variance).gain.min(most)
    } else {
        // Nor do its curves tell which variable was computed, so they are penalised as lines are.
        let parents = formula.parents.len();
        fit.variance = EXACT * least_variance;
        fit.complexity =
            fit.complexity.min(design.complexity_penalty(parents as f64 * design.effective_rows().ln(), parents));
        0.0
    };
    let score = design.gaussian_score(&fit) - design.jacobian(formula.child, formula.transformation) - noise_gain;
    Family::of_least_squares(score, fit)
}

/// A family that a regressor fitted keeps no fit, so it gets that of the spline model.
pub(super) fn law(design: &Design, family: &Family) -> Law {
    match family.least_squares() {
        Some(fit) => law_of(design, fit),
        None => law_of(design, &design.fit_with_interactions(&family.formula, 0)),
    }
}

fn law_of(design: &Design, fit: &Fit) -> Law {
    let (formula, residuals) = (&fit.formula, design.residuals(fit));
    let noise = noise::fit(design, formula, &residuals, design.least_variance(fit));
    let scale = design.variable(formula.child, formula.transformation).input.clone();
    let parameters =
        MeanAndSpread { mean: design.function(fit), spread: NoiseSpread::new(design, formula, &residuals, &noise) };
    Law::Continuous(Box::new(parameters), Numbers::new(scale, noise.shape))
}

#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::model) struct MeanAndSpread {
    mean: Function,
    spread: NoiseSpread,
}

impl MeanAndSpread {
    #[cfg(feature = "serde")]
    pub fn is_valid(&self, parents: usize) -> bool {
        self.mean.is_valid(parents) && self.spread.is_valid(parents)
    }

    pub fn at(&self, parents: &[impl AsRef<[f64]>], rows: usize) -> DMatrix<f64> {
        let means = self.mean.predict(parents, rows);
        let spreads = self.spread.at(parents, &means);
        DMatrix::from_iterator(2, rows, means.into_iter().zip(spreads).flat_map(<[f64; 2]>::from))
    }
}

/// The formula on each other scale that changes its child, and on the logarithm's if that changes a parent.
pub(crate) fn other_scales(design: &Design, formula: &Formula) -> Vec<Proposal> {
    let is_open = |transformation: Transformation| match transformation {
        Transformation::Recorded => true,
        _ if design.transforms(formula.child, transformation) => true,
        Transformation::Logarithm => formula.parents.iter().any(|&parent| design.transforms(parent, transformation)),
        Transformation::NormalScores => false,
    };
    let others = Transformation::ALL.into_iter().filter(|&other| other != formula.transformation && is_open(other));
    others.map(|other| formula.on_scale(other).into()).collect()
}
