//! Ratios, subgroups, the treated, weights, mediators, instruments and front doors.

use npvar::graph::{Link, MixedGraph};
use npvar::query::{Among, Effect, Method, Status};
use npvar::regress::BoostedTrees;
use npvar::{Dataset, Discover, Knowledge, LeastSquares, Question};

use crate::common::{coin, covers, dag, effect, table};

fn asked() -> Question {
    Question::new("t", "y")
}

fn assert_near(estimate: f64, truth: f64, within: f64, effect: &Effect) {
    assert!((estimate - truth).abs() < within, "{estimate} against {truth}: {effect}");
}

/// Half of the rows have z = 1. Of those 80% are treated and gain 3, and of the others 20% are and gain 1.
fn uneven() -> Dataset {
    table(["z", "t", "y", "w"], 4000, 1, |[z, t, y, _]| {
        let z = f64::from(z > 0.0);
        let t = coin(4f64.ln() * (2.0 * z - 1.0), t);
        [z, t, 10.0 + z + t * (1.0 + 2.0 * z) + y, 1.0 + 2.0 * z]
    })
}

fn ask(question: Question) -> Effect {
    effect(&uneven(), &dag("zty", "z>t z>y t>y"), question)
}

#[test]
fn the_average_is_over_the_rows_that_were_asked_for() {
    let questions = [
        (asked(), 2.0),
        (asked().among(Among::Treated), 2.6),
        (asked().among(Among::Untreated), 1.4),
        (asked().weights("w"), 2.5),
    ];
    for (question, truth) in questions {
        let effect = ask(question);
        assert_near(effect.contrasts[0].estimate, truth, 0.13, &effect);
    }
}

#[test]
fn subgroups_rows_arms_and_the_ratio_follow_the_truth() {
    let effect = ask(asked().by("z").each_row(true));
    for (subgroup, truth) in effect.subgroups.iter().zip([1.0, 3.0]) {
        assert_near(subgroup.contrasts[0].estimate, truth, 0.18, &effect);
    }
    assert!(effect.subgroups.len() == 2 && effect.subgroups_p_value < Some(1e-6));
    for (own, z) in effect.row_effects.iter().zip(uneven().column("z").unwrap()) {
        assert_near(own.unwrap(), 1.0 + 2.0 * z, 0.2, &effect);
    }
    assert_near(effect.contrasts[0].arms[0].mean, 10.5, 0.1, &effect);
    assert_near(effect.contrasts[0].ratio.unwrap().estimate, 12.5 / 10.5, 0.015, &effect);
    assert!(effect.balance[0].before > 1.0 && effect.balance[0].after.abs() < 0.05);
}

#[test]
fn any_regressor_does_the_two_regressions() {
    let effect = ask(asked().outcome_regressor(BoostedTrees).cause_regressor(LeastSquares));
    assert_near(effect.contrasts[0].estimate, 2.0, 0.13, &effect);
    assert_ne!(effect.contrasts, ask(asked()).contrasts);
}

#[test]
fn the_robustness_value_is_the_strength_that_would_undo_the_effect() {
    // The whole association comes from h, which explains half of each.
    let data = table(["t", "y", "h"], 20_000, 1, |[t, y, h]| [h + t, h + y, h]);
    let effect = effect(&data, &dag("ty", "t>y"), asked());
    // Given t, it explains a third of y, and the value is the one share that does as much as those two.
    assert_near(effect.robustness.as_ref().unwrap().value, (13f64.sqrt() - 1.0) / 6.0, 0.04, &effect);
}

#[test]
fn a_mediator_parts_the_effect_unless_it_is_confounded() {
    let data = table(["z", "t", "m", "y", "l"], 4000, 1, |[z, t, m, y, l]| {
        let (t, m) = (coin(z, t), coin(z, t) + z.sin() + m);
        [z, t, m, 0.5 * t + 2.0 * m + z * z + y, t + l]
    });
    let parted = effect(&data, &dag("ztmy", "z>t z>m z>y t>m m>y t>y"), asked().through("m"));
    assert_near(parted.contrasts[0].indirect.unwrap().estimate, 2.0, 0.25, &parted);
    assert_near(parted.contrasts[0].direct.unwrap().estimate, 0.5, 0.2, &parted);
    let confounded = effect(&data, &dag("ztmyl", "z>t z>m z>y t>m m>y t>y t>l l>m l>y"), asked().through("m"));
    assert_eq!(confounded.status, Status::NotIdentified);
}

#[test]
fn several_mediators_are_one_block() {
    let data = table(["t", "l", "m", "y"], 4000, 1, |[t, l, m, y]| {
        let t = coin(0.0, t);
        [t, t + l, t + l + m, 0.5 * t + (t + l) + (t + l + m) + y]
    });
    let parted = effect(&data, &dag("tlmy", "t>l l>m l>y m>y t>y"), asked().through("m").through("l"));
    assert_near(parted.contrasts[0].indirect.unwrap().estimate, 2.0, 0.3, &parted);
    assert_near(parted.contrasts[0].direct.unwrap().estimate, 0.5, 0.12, &parted);
}

#[test]
fn asking_through_a_variable_does_not_make_it_a_mediator() {
    let data = table(["t", "k", "y"], 2000, 1, |[t, k, y]| [coin(0.0, t), coin(0.0, t) + y + k, coin(0.0, t) + y]);
    let edges = [("t", "y", Link::Directed), ("t", "k", Link::Directed), ("k", "y", Link::Undecided)];
    let open = effect(&data, MixedGraph::new(["t", "k", "y"], edges).unwrap(), asked().through("k"));
    assert_eq!(open.status, Status::Undecided);
    let discover = Discover::new().knowledge(Knowledge::new().first(["t"]));
    let learned = discover.effect(&data, &asked().through("k"));
    assert!(!learned.is_ok_and(|effect| effect.status == Status::Estimated));
}

fn with_hidden_cause(names: [&str; 3], arrows: [(&str, &str); 2]) -> MixedGraph {
    MixedGraph::new(
        names,
        arrows.map(|(from, to)| (from, to, Link::Directed)).into_iter().chain([("t", "y", Link::Confounded)]),
    )
    .unwrap()
}

#[test]
fn an_instrument_gives_the_effect_unless_it_is_too_weak() {
    let ask = |strength: f64| {
        let data = table(["i", "t", "y"], 3000, 1, |[i, h, y]| {
            let t = strength * f64::from(i > 0.0) + h;
            [f64::from(i > 0.0), t, t + 2.0 * h + y]
        });
        effect(&data, with_hidden_cause(["i", "t", "y"], [("i", "t"), ("t", "y")]), asked().from(0.0).to(1.0))
    };
    let strong = ask(1.0);
    assert!(strong.method == Method::Instrument(vec!["i".into()]) && covers(&strong.contrasts[0], 1.0), "{strong}");
    assert!(strong.contrasts[0].high < 1.5 && strong.findings()[0].contains("whose t is moved by i"));
    assert_eq!(ask(0.0).status, Status::TooFew);
}

fn with_hidden_cause_among(names: &[&str], edges: &[(&str, &str, Link)]) -> MixedGraph {
    let shared = [("t", "y", Link::Directed), ("t", "y", Link::Confounded)];
    MixedGraph::new(names.iter().copied(), edges.iter().copied().chain(shared)).unwrap()
}

#[test]
fn all_instruments_are_used_along_their_curves() {
    let data = table(["a", "b", "t", "y"], 3000, 1, |[a, b, h, y]| [a, b, b * b + h, b * b + 3.0 * h + y]);
    let graph =
        with_hidden_cause_among(&["a", "b", "t", "y"], &[("a", "t", Link::Directed), ("b", "t", Link::Directed)]);
    let effect = effect(&data, graph, asked().from(0.0).to(1.0));
    assert_eq!(effect.method, Method::Instrument(vec!["a".into(), "b".into()]));
    assert_near(effect.contrasts[0].estimate, 1.0, 0.1, &effect);
}

#[test]
fn every_complier_counts_alike() {
    // The instrument is rare at the site where they gain 5, and common where they gain 1.
    let data = table(["s", "i", "t", "y", "h"], 20_000, 1, |[s, i, _, y, h]| {
        let s = coin(0.0, s);
        let t = coin(-2.2 * s, i) * f64::from(h > 0.0);
        [s, coin(-2.2 * s, i), t, h + s + t * (1.0 + 4.0 * s) + y, h]
    });
    let edges = [("s", "i", Link::Directed), ("i", "t", Link::Directed), ("s", "y", Link::Directed)];
    let effect = effect(&data, with_hidden_cause_among(&["s", "i", "t", "y"], &edges), asked());
    assert_near(effect.contrasts[0].estimate, 3.0, 0.2, &effect);
}

#[test]
fn an_instrument_must_be_valid_however_the_undecided_edges_point() {
    let data = table(["i", "w", "t", "y"], 500, 1, |[i, w, h, y]| [i, 2.0 * i + y + w, i + h, i + 3.0 * h + y]);
    let edges = [("i", "t", Link::Directed), ("i", "w", Link::Directed), ("w", "y", Link::Undecided)];
    assert_eq!(
        effect(&data, with_hidden_cause_among(&["i", "w", "t", "y"], &edges), asked()).status,
        Status::Undecided
    );
}

#[test]
fn a_front_door_gives_the_effect() {
    let data = table(["t", "m", "y", "h"], 4000, 1, |[t, m, y, h]| {
        let t = coin(2.0 * h, t);
        [t, t + m, 1.5 * (t + m) + 2.0 * h + y, h]
    });
    let effect = effect(&data, with_hidden_cause(["t", "m", "y"], [("t", "m"), ("m", "y")]), asked());
    assert_eq!(effect.method, Method::FrontDoor("m".into()));
    assert_near(effect.contrasts[0].estimate, 1.5, 0.18, &effect);
}
