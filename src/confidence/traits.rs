//! What a column's own values suggest of its place in the order, and of how well a model can fit it. Its name is never used.

use crate::data::observed;
use crate::features::Transformation;
use crate::model::Likelihood;
use crate::numeric::stats::sorted;
use crate::score::{Family, Score, Workspace};

/// A designed factor has at most so many levels, and their entropy is at least this share of the most that it could be.
const MOST_LEVELS: usize = 30;
const EVENNESS: f64 = 0.97;
/// How exact a model with heteroscedastic noise can be. On real tables that is mostly a sign of a wrong form.
const IF_HETEROSCEDASTIC: f64 = 0.4;

#[derive(Clone, Copy)]
pub(super) struct Traits {
    /// The number of distinct values.
    pub values: usize,
    /// Whether one value holds so many rows that it has a probability of its own.
    pub has_point_mass: bool,
    pub is_even: bool,
    pub observed: usize,
}

impl Traits {
    pub fn of(score: &Likelihood, v: usize) -> Self {
        let cells = sorted(observed(&score.frame().recorded(v)).into_owned());
        let shares: Vec<f64> = cells.chunk_by(|a, b| a == b).map(|run| run.len() as f64 / cells.len() as f64).collect();
        let (entropy, values) = (|| -shares.iter().map(|share| share * share.ln()).sum::<f64>(), shares.len());
        let is_even = values <= MOST_LEVELS && 2 * values < cells.len() && entropy() > EVENNESS * (values as f64).ln();
        Self { values, has_point_mass: score.levels(v).is_some(), is_even, observed: cells.len() }
    }
}

/// How nearly the models of an edge's two ends can be right, from 0 to 1. A table of counts is, if both ends and all their
/// neighbours are categories. A density is not, if its noise has no even spread, or its values are rounded: it counts in
/// full where the rounding has a hundredth of the noise's standard deviation, and not at all where it has a tenth.
pub(super) fn exactness(
    workspace: &Workspace,
    score: &Likelihood,
    ends: [&Family; 2],
    neighbours: &[Vec<usize>],
) -> f64 {
    if ends.iter().flat_map(|end| &neighbours[end.child()]).all(|&v| score.is_categorical(v)) {
        return 1.0;
    }
    let fineness = |end: &Family| match score.levels(end.child()) {
        Some(_) => 0.0,
        None => {
            let rounding = score.design(end.child()).variable(end.child(), Transformation::Recorded).rounding;
            ((end.variance / rounding).sqrt().log10() - 1.0).clamp(0.0, 1.0)
        }
    };
    let is_even = ends.iter().all(|end| workspace.heteroscedasticity(end) == 0.0);
    (fineness(ends[0]) + fineness(ends[1])) / 2.0 * if is_even { 1.0 } else { IF_HETEROSCEDASTIC }
}
