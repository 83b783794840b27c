//! Better orders, by a score that ignores units.
//!
//! An order's score is the sum of its families' costs, each with its own noise variance and shape.
//! One variable at a time moves to its best place until none moves, as in FLOP (Wienöbst, Henckel
//! and Weichwald, 2025). Random kicks then get the order out of local optima.

mod arrangement;

use std::collections::VecDeque;

use rand::rngs::ChaCha8Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

pub(crate) use arrangement::Arrangement;

use crate::error::Result;
use crate::model::{Effort, Workspace};
use crate::numeric::parallel;
use crate::numeric::stats::least_by;
use crate::progress::Stage;

/// An order must score better by more than rounding could make it. Equivalent linear models tie,
/// and without this the choice among them would depend on the columns' units.
const LEAST_GAIN: f64 = 0.05;

/// The random orders to start from, and the kicks that are tried side by side in each round. They
/// are fixed, so that the result does not depend on the threads.
const STARTS: usize = 2;
const KICKS_PER_ROUND: usize = 2;
/// There is a round for each variable, up to this many. A kick costs time in proportion to the
/// variables, and a large graph has fewer faults for its size after the first descent.
const MOST_ROUNDS: usize = 50;

/// The best order found, with each variable's family.
pub(crate) fn search(workspace: &Workspace, seed: u64) -> Result<Arrangement> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let width = workspace.frame.width();
    let rounds = width.min(MOST_ROUNDS);
    workspace.watch.begin(Stage::Searching, rounds + 2)?;
    let mut forks = |count: usize| (0..count).map(|_| ChaCha8Rng::seed_from_u64(rng.random())).collect::<Vec<_>>();

    let starts = parallel::try_map(forks(STARTS), |mut rng| {
        let order = random_order(workspace, &mut rng);
        descend(workspace, Arrangement::new(workspace, order.clone(), Effort::Single)?, order)
    })?;
    let mut best = best_of(starts);
    workspace.watch.advance(1)?;
    for _ in 0..rounds {
        let kicked = parallel::try_map(forks(KICKS_PER_ROUND), |mut rng| kick(workspace, &best, &mut rng))?;
        best = best_of([best].into_iter().chain(kicked));
        workspace.watch.advance(1)?;
    }
    // Interactions are dear, so they come in last, and only their neighbourhoods move again.

    let with_pairs = best.with_effort(workspace, Effort::Pairs)?;
    let interacting = (0..width).filter(|&v| !with_pairs.families[v].spec.is_additive());
    let unsettled = with_pairs.around(interacting);
    best = descend(workspace, with_pairs, unsettled)?;
    workspace.watch.advance(1)?;
    Ok(best)
}

/// The first arrangement that no later one beats. There is at least one.
fn best_of(arrangements: impl IntoIterator<Item = Arrangement>) -> Arrangement {
    let better = |best: Arrangement, next: Arrangement| if next.score < best.score - LEAST_GAIN { next } else { best };
    arrangements.into_iter().reduce(better).unwrap_or_default()
}

/// A random order that obeys the knowledge.
fn random_order(workspace: &Workspace, rng: &mut ChaCha8Rng) -> Vec<usize> {
    let mut remaining: Vec<usize> = (0..workspace.frame.width()).collect();
    let mut order = Vec::new();
    while let Some(&next) = workspace.allowed.ready(&remaining).choose(rng) {
        remaining.retain(|&v| v != next);
        order.push(next);
    }
    order
}

/// Moves each unsettled variable to its best place. A move unsettles the variables around it.
fn descend(workspace: &Workspace, mut current: Arrangement, unsettled: Vec<usize>) -> Result<Arrangement> {
    let mut queue = VecDeque::from(unsettled);
    while let Some(v) = queue.pop_front() {
        workspace.watch.check()?;
        let ends = [0, current.order.len() - 1];
        let slides = parallel::try_map(ends, |end| current.best_slide(workspace, v, end, LEAST_GAIN))?;
        if let Some(moved) = least_by(slides.into_iter().flatten(), |moved| moved.score) {
            for other in moved.around(moved.changed_from(&current)) {
                if other != v && !queue.contains(&other) {
                    queue.push_back(other);
                }
            }
            current = moved;
        }
    }
    Ok(current)
}

/// Reverses a random edge by moving one end past the other, and descends from there.
fn kick(workspace: &Workspace, best: &Arrangement, rng: &mut ChaCha8Rng) -> Result<Arrangement> {
    let edges: Vec<[usize; 2]> = best.edges().collect();
    let mut kicked = best.clone();
    let Some(&(mut ends)) = edges.choose(rng) else { return Ok(kicked) };
    ends.shuffle(rng);
    let (mover, target) = (ends[0], kicked.position(ends[1]));
    while kicked.step(workspace, mover, target)? {}
    // The variable that moved goes last, or it would only move straight back.
    let mut unsettled = kicked.around(kicked.changed_from(best));
    unsettled.shuffle(rng);
    unsettled.sort_by_key(|&v| v == mover);
    descend(workspace, kicked, unsettled)
}
