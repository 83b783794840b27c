//! What a column's own values suggest of its place in the order, and of how well a model can fit it. Its name is never used.

use crate::data::observed;
use crate::model::Likelihood;
use crate::numeric::stats::sorted;
use crate::score::Arrangement;

/// A designed factor has at most so many levels, and their entropy is at least this share of the most that it could be.
const MOST_LEVELS: usize = 30;
const EVENNESS: f64 = 0.97;
/// A density suits a column only if this share of its values are distinct.
const DISTINCT: f64 = 0.9;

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

/// How nearly a graph's models can be right, from 0 to 1. A density cannot be if its values are rounded, and a table
/// of counts is if all its variables are categories. A lead needs both ends right, so the share of such variables is
/// squared.
pub(super) fn exactness(score: &Likelihood, graph: &Arrangement, traits: &[Traits]) -> f64 {
    let (children, mut joined, mut exact, mut numbers, mut unrounded) = (graph.children(), 0.0, 0.0, 0.0, 0.0);
    for (v, own) in traits.iter().enumerate() {
        let neighbours = [graph.families[v].parents(), &children[v]].concat();
        if !neighbours.is_empty() {
            let is_unrounded = !own.has_point_mass && own.values as f64 > DISTINCT * own.observed as f64;
            let is_counted = neighbours.iter().chain([&v]).all(|&u| score.is_categorical(u));
            (joined, exact) = (joined + 1.0, exact + f64::from(is_unrounded || is_counted));
            (numbers, unrounded) = (numbers + f64::from(!own.has_point_mass), unrounded + f64::from(is_unrounded));
        }
    }
    (exact / f64::max(joined, 1.0)).max(unrounded / f64::max(numbers, 1.0)).powi(2)
}
