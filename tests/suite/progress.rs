//! The observer sees each stage, and can stop the run in any of them.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use npvar::progress::{Progress, Stage};
use npvar::simulate::Simulation;
use npvar::{Discover, Error};

const STAGES: [Stage; 6] =
    [Stage::Preparing, Stage::Layering, Stage::Searching, Stage::Selecting, Stage::Orienting, Stage::Bootstrapping];

/// Runs until the observer sees `stop`, and returns all that it saw.
fn run(stop: Option<Stage>) -> (npvar::Result<npvar::CausalModel>, Vec<Progress>) {
    let data = Simulation::chain(6).noise_variance_between(0.05, 3.0).sample(500).unwrap().data;
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let observer = move |progress: Progress| {
        log.lock().unwrap().push(progress);
        if Some(progress.stage) == stop { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    (Discover::new().bootstrap(5).observer(observer).fit(&data), seen.lock().unwrap().clone())
}

#[test]
fn each_stage_counts_up_to_its_total() {
    let (result, seen) = run(None);
    assert!(result.is_ok());
    let stages: Vec<&[Progress]> = seen.chunk_by(|a, b| a.stage == b.stage).collect();
    assert_eq!(stages.iter().map(|updates| updates[0].stage).collect::<Vec<_>>(), STAGES);
    for updates in stages {
        assert!(updates.is_sorted_by_key(|progress| progress.done));
        assert_eq!((updates[0].done, updates[updates.len() - 1].done), (0, updates[0].total));
    }
}

#[test]
fn a_cancelled_run_ends_without_another_call() {
    for stage in STAGES {
        let (result, seen) = run(Some(stage));
        assert!(matches!(result, Err(Error::Cancelled)));
        assert_eq!(seen.iter().position(|progress| progress.stage == stage), Some(seen.len() - 1));
    }
}

#[test]
fn the_filling_of_gaps_moves_within_its_rounds() {
    let data = Simulation::chain(6).gaps(0.3).sample_table(500).unwrap().data;
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let observer = move |progress: Progress| {
        log.lock().unwrap().extend((progress.stage == Stage::Filling).then_some((progress.done, progress.total)));
        ControlFlow::Continue(())
    };
    Discover::new().observer(observer).fit(&data).unwrap();
    let mut seen = seen.lock().unwrap().clone();
    seen.dedup();
    assert!(seen.len() > 6 && seen.is_sorted() && seen.last().is_some_and(|(done, total)| done == total), "{seen:?}");
}
