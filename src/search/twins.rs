//! The greedy choice of parents and the search, against trying everything.

use super::{Associations, OrderSearch, first_guess, search};
use crate::data::{AsTable, Frame, Study};
use crate::graph::Allowed;
use crate::model::Likelihood;
use crate::progress::Watch;
use crate::score::{Candidates, Formula, Interactions, Request, Workspace};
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

/// The least score of a child over every set of these candidates.
fn least_score(workspace: &Workspace, child: usize, candidates: &[usize]) -> f64 {
    let subset = |bits: usize| (0..candidates.len()).filter(|k| bits >> k & 1 == 1).map(|k| candidates[k]).collect();
    let score =
        |bits: usize| workspace.best_form(&Formula::new(child, subset(bits)), Interactions::None).unwrap().score;
    (0..1 << candidates.len()).map(score).fold(f64::INFINITY, f64::min)
}

/// The least score of these variables over every order: each in turn is the last.
fn least_score_of_orders(workspace: &Workspace, variables: &[usize]) -> f64 {
    let with_last = |&last: &usize| {
        let before: Vec<usize> = variables.iter().copied().filter(|&v| v != last).collect();
        least_score_of_orders(workspace, &before) + least_score(workspace, last, &before)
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
            chosen.score < least_score(workspace, child, &others) + 6.0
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
        found.score < least_score_of_orders(workspace, &[0, 1, 2, 3, 4]) + 6.0
    });
    assert!(failures <= 1, "{failures}");
}

#[test]
fn a_slide_past_partners_alone_leaves_an_order_of_the_score_that_it_says() {
    let (data, study) = (Simulation::erdos_renyi(40, 60).sample(200).unwrap().data, Study::default());
    let (frame, all) = (Frame::new(data.as_table().unwrap()).unwrap(), Allowed::all(40));
    let score = Likelihood::new(&frame, &study, 1.0);
    let workspace = Workspace { frame: &frame, allowed: &all, watch: Watch::default(), score: &score };
    let associations = Associations::screen(&workspace).unwrap();
    let start = first_guess(&workspace, &associations).unwrap();
    let shortlisted = associations.shortlisted(&workspace, Some(&start));
    let (search, mut moves) = (OrderSearch::new(&workspace, &shortlisted, 1), 0);
    for (v, forwards) in (0..40).flat_map(|v| [(v, false), (v, true)]) {
        let Some(slide) = search.slide(&start, v, forwards).unwrap().0 else { continue };
        let mut moved = start.clone();
        moved.relocate(v, slide.place, [slide.others, vec![slide.own]].concat());
        let score: f64 = moved.families.iter().map(|family| family.score).sum();
        assert!(slide.rise < 0.0 && (score - start.score - slide.rise).abs() < 1e-6);
        assert!(moved.edges().all(|(from, to)| moved.position(from) < moved.position(to)));
        assert!((0..40).all(|place| moved.position(moved.order[place]) == place));
        moves += 1;
    }
    assert!(moves > 5, "{moves}");
}

#[test]
fn the_quick_screen_finds_the_parents_that_the_exact_one_likes_best() {
    let (data, study) = (
        Simulation::erdos_renyi(300, 500).mechanism(Mechanism::AdditiveGp).sample(400).unwrap().data,
        Study::default(),
    );
    let (frame, allowed) = (Frame::new(data.as_table().unwrap()).unwrap(), Allowed::all(300));
    let score = Likelihood::new(&frame, &study, 1.0);
    let workspace = Workspace { frame: &frame, allowed: &allowed, watch: Watch::default(), score: &score };
    let shortlisted = Associations::screen(&workspace).unwrap().shortlisted(&workspace, None).unwrap();
    let (all, mut found) = (Vec::from_iter(0..300), Vec::new());
    for child in 0..300 {
        let candidates = Candidates { all: &all, fresh: &all, permitted: &|parent| parent != child };
        let likely = workspace.score.likely_parents(&workspace.bare(child).unwrap(), candidates);
        found
            .extend(likely.iter().take(3).filter(|own| own.1 > 20.0).map(|own| shortlisted.is_candidate(own.0, child)));
    }
    let missed = found.iter().filter(|&&is_found| !is_found).count();
    assert!(found.len() > 300 && missed <= found.len() / 100, "{missed} of {}", found.len());
}
