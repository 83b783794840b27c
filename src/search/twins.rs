//! The greedy choice of parents and the search, against trying everything.

use super::{Associations, OrderSearch, first_guess, search};
use crate::data::{AsTable, Frame, Study};
use crate::graph::Allowed;
use crate::model::Likelihood;
use crate::progress::Watch;
use crate::score::{Formula, Interactions, Request, Workspace};
use crate::simulate::{Mechanism, Simulation};

const WIDTH: usize = 5;

/// The number of twenty tables, with numbers, counts and categories, on which `holds` fails.
fn failures(holds: impl Fn(&Workspace) -> bool) -> usize {
    let fails = |&seed: &u64| {
        let mechanism = if seed % 2 == 0 { Mechanism::AdditiveGp } else { Mechanism::Linear };
        let simulation = Simulation::erdos_renyi(WIDTH, 6).mechanism(mechanism).labels(0.2).counts(0.2).seed(seed);
        let (frame, study) = (Frame::new(simulation.sample_table(500).unwrap().data).unwrap(), Study::default());
        let score = Likelihood::new(&frame, &study, 1.0);
        !holds(&Workspace { frame: &frame, allowed: &Allowed::all(WIDTH), watch: Watch::default(), score: &score })
    };
    (0..20).filter(fails).count()
}

/// The least cost of a child over every set of these candidates.
fn least_cost(workspace: &Workspace, child: usize, candidates: &[usize]) -> f64 {
    let subset = |bits: usize| (0..candidates.len()).filter(|k| bits >> k & 1 == 1).map(|k| candidates[k]).collect();
    let cost = |bits: usize| workspace.best_form(&Formula::new(child, subset(bits)), Interactions::None).unwrap().cost;
    (0..1 << candidates.len()).map(cost).fold(f64::INFINITY, f64::min)
}

/// The least cost of these variables over every order: each in turn is the last.
fn least_cost_of_orders(workspace: &Workspace, variables: &[usize]) -> f64 {
    let with_last = |&last: &usize| {
        let before: Vec<usize> = variables.iter().copied().filter(|&v| v != last).collect();
        least_cost_of_orders(workspace, &before) + least_cost(workspace, last, &before)
    };
    variables.iter().map(with_last).reduce(f64::min).unwrap_or(0.0)
}

#[test]
fn the_greedy_choice_matches_every_parent_set() {
    let failures = failures(|workspace| {
        (0..WIDTH).all(|child| {
            let others: Vec<usize> = (0..WIDTH).filter(|&v| v != child).collect();
            let chosen =
                workspace.improve(Request::anew(workspace.bare(child).unwrap(), &others), Interactions::None).unwrap();
            chosen.cost < least_cost(workspace, child, &others) + 6.0
        })
    });
    assert!(failures <= 2, "{failures}");
}

#[test]
fn the_search_matches_every_order() {
    let failures = failures(|workspace| {
        let associations = Associations::screen(workspace).unwrap();
        let found =
            search(workspace, &associations, &first_guess(workspace, &associations).unwrap(), false, 0).unwrap();
        found.cost < least_cost_of_orders(workspace, &[0, 1, 2, 3, 4]) + 6.0
    });
    assert!(failures <= 1, "{failures}");
}

#[test]
fn no_cost_changes_past_the_end_of_a_slide() {
    let (data, study) = (Simulation::erdos_renyi(40, 30).sample(200).unwrap().data, Study::default());
    let (frame, all) = (Frame::new(data.as_table().unwrap()).unwrap(), Allowed::all(40));
    let score = Likelihood::new(&frame, &study, 1.0);
    let workspace = Workspace { frame: &frame, allowed: &all, watch: Watch::default(), score: &score };
    let associations = Associations::screen(&workspace).unwrap();
    let start = first_guess(&workspace, &associations).unwrap();
    let shortlisted = associations.shortlisted(&workspace, Some(&start));
    let (search, mut skipped) = (OrderSearch::new(&workspace, &shortlisted), 0);
    for (v, forwards) in (0..40).flat_map(|v| [(v, false), (v, true)]) {
        let (mut sliding, place) = (start.clone(), start.position(v));
        let fronts: Vec<usize> = if forwards { (place..39).collect() } else { (0..place).rev().collect() };
        for (step, front) in fronts.into_iter().enumerate() {
            let before = sliding.cost;
            sliding.swap(&search.workspace, front).unwrap();
            if step >= search.to_pass(&start, v, forwards) {
                assert_eq!(sliding.cost, before);
                skipped += 1;
            }
        }
    }
    assert!(skipped > 100, "{skipped}");
}
