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

/// The random orders to start from.
const STARTS: usize = 2;
/// There are two kicks for each variable, up to this many. A kick costs time in proportion to the
/// variables, and a large graph has fewer faults for its size after the first descent.
const MOST_KICKS: usize = 100;
/// The most kicks between two reports of progress.
const KICKS_AT_ONCE: usize = 20;

/// The best order found, with each variable's family.
pub(crate) fn search(workspace: &Workspace, seed: u64) -> Result<Arrangement> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let width = workspace.frame.width();
    let mut seeds = |count: usize| (0..count).map(|_| rng.random()).collect::<Vec<u64>>();
    let (starts, kicks) = (seeds(STARTS), seeds((2 * width).min(MOST_KICKS)));
    workspace.watch.begin(Stage::Searching, kicks.len() + 2)?;

    let starts = parallel::try_map(starts, |seed| {
        let order = random_order(workspace, &mut ChaCha8Rng::seed_from_u64(seed));
        descend(workspace, Arrangement::new(workspace, order.clone(), Effort::Single)?, order)
    })?;
    let mut best =
        starts.into_iter().reduce(|best, next| if next.beats(&best) { next } else { best }).unwrap_or_default();
    workspace.watch.advance(1)?;

    // Most kicks fail, so threads can try those that follow on the same order.
    let mut done = 0;
    while done < kicks.len() {
        let mut next = kicks.len().min(done + KICKS_AT_ONCE);
        let better = |i: usize| kick(workspace, &best, &mut ChaCha8Rng::seed_from_u64(kicks[i])).transpose();
        if let Some((i, kicked)) = parallel::first(done..next, better) {
            (best, next) = (kicked?, i + 1);
        }
        workspace.watch.advance(next - done)?;
        done = next;
    }

    // Interactions are dear, so they come in last, and only their neighbourhoods move again.
    let with_pairs = best.with_effort(workspace, Effort::Pairs)?;
    let interacting = (0..width).filter(|&v| !with_pairs.families[v].spec.is_additive());
    let unsettled = with_pairs.around(interacting);
    best = descend(workspace, with_pairs, unsettled)?;
    workspace.watch.advance(1)?;
    Ok(best)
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
        let slides = parallel::try_map(ends, |end| current.best_slide(workspace, v, end))?;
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

/// Reverses a random edge by moving one end past the other, and descends from there. Returns the
/// outcome if it is better.
fn kick(workspace: &Workspace, best: &Arrangement, rng: &mut ChaCha8Rng) -> Result<Option<Arrangement>> {
    let edges: Vec<[usize; 2]> = best.edges().collect();
    let mut kicked = best.clone();
    let Some(&(mut ends)) = edges.choose(rng) else { return Ok(None) };
    ends.shuffle(rng);
    let (mover, target) = (ends[0], kicked.position(ends[1]));
    while kicked.step(workspace, mover, target)? {}
    // The variable that moved goes last, or it would only move straight back.
    let mut unsettled = kicked.around(kicked.changed_from(best));
    unsettled.shuffle(rng);
    unsettled.sort_by_key(|&v| v == mover);
    Ok(Some(descend(workspace, kicked, unsettled)?).filter(|kicked| kicked.beats(best)))
}
