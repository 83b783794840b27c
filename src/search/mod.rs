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

fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).ok().and_then(|v| v.parse().ok()).unwrap_or(default)
}

/// The best order found, with each variable's family.
pub(crate) fn search(workspace: &Workspace, seed: u64) -> Result<Arrangement> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let width = workspace.frame.width();
    let (starts, tries) = (knob("STARTS", 2.0) as usize, knob("TRIES", 2.0) as usize);
    let rounds = (knob("ROUNDS", 1.0) * width as f64) as usize;
    workspace.watch.begin(Stage::Searching, rounds + 2)?;
    let mut forks = |count: usize| (0..count).map(|_| ChaCha8Rng::seed_from_u64(rng.random())).collect::<Vec<_>>();

    let starts = parallel::try_map(forks(starts), |mut rng| {
        let order = random_order(workspace, &mut rng);
        descend(workspace, Arrangement::new(workspace, order.clone(), Effort::Single)?, order)
    })?;
    let mut best = best_of(starts);
    workspace.watch.advance(1)?;
    for _ in 0..rounds {
        let kicked = parallel::try_map(forks(tries), |mut rng| kick(workspace, &best, &mut rng))?;
        best = best_of([best].into_iter().chain(kicked));
        workspace.watch.advance(1)?;
    }
    if knob("PAIRS", 1.0) > 0.0 {
        let with_pairs = best.with_effort(workspace, Effort::Pairs)?;
        let interacting = (0..width).filter(|&v| !with_pairs.families[v].spec.is_additive());
        let unsettled = with_pairs.around(interacting);
        best = descend(workspace, with_pairs, unsettled)?;
    }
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
    let mut movers = Vec::new();
    for _ in 0..knob("KICKS", 1.0) as usize {
        let Some(&(mut ends)) = edges.choose(rng) else { return Ok(kicked) };
        ends.shuffle(rng);
        let [mover, other] = ends;
        let target = kicked.position(other);
        while kicked.step(workspace, mover, target)? {}
        movers.push(mover);
    }
    // The variable that moved goes last, or it would only move straight back.
    let mut unsettled = kicked.around(kicked.changed_from(best));
    unsettled.shuffle(rng);
    unsettled.sort_by_key(|v| movers.contains(v));
    descend(workspace, kicked, unsettled)
}
