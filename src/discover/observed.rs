//! An edge is kept only if the rows that have both of its ends call for it.

use crate::error::Result;
use crate::model::Likelihood;
use crate::numeric::parallel;
use crate::numeric::simd::sum_by;
use crate::score::{Arrangement, Family, Residuals, Score, Workspace};

/// An edge that gains this many times its penalty in the observed rows needs no fresh fit there. A
/// curve's coefficients, which were fitted with the imputed values, could explain twice the penalty.
const CLEAR_GAIN: f64 = 5.0;

/// The graph without the edges that only imputed values support.
pub(super) fn keep_observed_edges(
    workspace: &Workspace,
    score: &Likelihood,
    graph: &Arrangement,
) -> Result<Arrangement> {
    let margin = |family: &Family, parent: usize| {
        if !workspace.frame.has_missing(parent) && !workspace.frame.has_missing(family.child()) {
            return Ok(f64::INFINITY);
        }
        let without = score.fit(&family.formula.without(parent))?;
        let spare = without.score - family.score - most_from_imputation(score, family, &without, parent);
        if spare > 0.0 {
            return Ok(spare);
        }
        let rough = rough_gain(score, family, &without, parent);
        if rough < CLEAR_GAIN * score.design(family.child()).edge_and_slope_penalty() {
            score.observed_gain(family, parent)
        } else {
            Ok(rough)
        }
    };
    let families = parallel::try_map(&graph.families, |family| Ok(workspace.eliminate(family.clone(), margin)?.0))?;
    Ok(Arrangement::new(graph.order.clone(), families, graph.interactions))
}

/// The most of a parent's gain that the rows with a missing value can have given: twice their share, and three standard
/// errors.
fn most_from_imputation(score: &Likelihood, with: &Family, without: &Family, parent: usize) -> f64 {
    let (design, frame) = (score.design(with.child()), score.frame());
    let share = 1.0 - frame.rows_with(&[parent, with.child()]).len() as f64 / frame.height() as f64;
    let expected = share * with.likelihood_ratio(without, design).max(0.0);
    2.0 * expected + 3.0 * (4.0 * expected).sqrt()
}

/// [`Likelihood::observed_gain`] from the residuals at hand, without fitting those rows afresh.
fn rough_gain(score: &Likelihood, with: &Family, without: &Family, parent: usize) -> f64 {
    let (design, child) = (score.design(with.child()), with.child());
    let is_observed = |row: usize| design.frame().is_observed(child, row) && design.frame().is_observed(parent, row);
    let observed: Vec<f32> = design.sample().iter().map(|&row| f32::from(is_observed(row))).collect();
    let squares = |family: &Family| {
        let of_one = |residuals: &Residuals| sum_by(&residuals.values, &observed, |r, is| is * r * r);
        f64::from(score.residuals(family).iter().map(of_one).sum::<f32>()).max(f64::MIN_POSITIVE)
    };
    // The residuals of a count grow as its fit improves, so its edges always get the exact test.
    design.weighed(f64::from(observed.iter().sum::<f32>()) * (squares(without) / squares(with)).ln(), 0.0)
}
