//! The reasons of edges, hidden causes, experiments and dependent rows.

use npvar::data::Dependence;
use npvar::nalgebra::DMatrix;
use npvar::simulate::{Mechanism, Simulation};
use npvar::{Column, Dataset, Diagnostic, Discover, Discovery, Knowledge, Noise, Reason, Sign, discover};

use crate::common::{coin, dag, gaussian, table, uniform, with_column};

fn reason(found: &Discovery, from: &str, to: &str) -> Reason {
    found.edge(from, to).map(|edge| edge.reason).unwrap_or_else(|| panic!("no {from} -> {to} in\n{found}"))
}

fn dependence(found: &Discovery) -> Option<Dependence> {
    found
        .diagnostics()
        .iter()
        .find_map(|warning| if let Diagnostic::DependentRows { cause, .. } = warning { Some(*cause) } else { None })
}

#[test]
fn each_kind_of_evidence_gives_its_reason() {
    let free = |data: Dataset| Discover::new().noise(Noise::Free).fit(&data).unwrap();
    assert_eq!(reason(&free(table(["a", "b"], 1000, 1, |[a, b]| [a, a * a + b])), "a", "b"), Reason::Curve);
    assert_eq!(
        reason(&free(table(["a", "b"], 1000, 1, |[a, b]| [uniform(a), uniform(a) + uniform(b)])), "a", "b"),
        Reason::Noise
    );
    let found = free(table(["a", "b", "c", "d"], 1000, 1, |[a, b, c, d]| [a, b, a + b + c, a + b + c + d]));
    assert_eq!([reason(&found, "a", "c"), reason(&found, "c", "d")], [Reason::Collider, Reason::Forced]);
    assert!(found.edge("c", "d").unwrap().explanation().starts_with("If d caused c"));
    let chain = Simulation::chain(10).mechanism(Mechanism::Linear).sample(2000).unwrap().data;
    assert_eq!(reason(&discover(&chain).unwrap(), "x0", "x1"), Reason::Variances);
}

#[test]
fn experiments_in_blocks_are_only_sorted() {
    let noise = gaussian(600, 2, 1);
    let values = noise.map_with_location(|row, j, value| {
        let a = noise[(row, 0)] + if row < 300 { 0.0 } else { 3.0 };
        [a, a + value][j]
    });
    let target = Column::labels((0..600).map(|row| if row < 300 { "none" } else { "a" }));
    let found = Discover::new()
        .intervened("set")
        .fit(&with_column(&Dataset::new(["a", "b"], values).unwrap(), "set", target))
        .unwrap();
    assert_eq!((dependence(&found), reason(&found, "a", "b")), (None, Reason::Experiment));
}

#[test]
fn rows_that_come_in_pairs_are_only_sorted() {
    let noise = gaussian(400, 3, 1);
    let values = noise.map_with_location(|row, j, value| (row % 2) as f64 + if j == 0 { 0.0 } else { 0.5 * value });
    let found = discover(&Dataset::new(["a", "b", "c"], values).unwrap()).unwrap();
    assert_eq!((dependence(&found), found.edges().len()), (None, 2), "{found}");
}

#[test]
fn two_equal_variances_decide_nothing_unless_they_are_asserted() {
    let data = table(["a", "b"], 1000, 1, |[a, b]| [a, a + b]);
    assert!(!discover(&data).unwrap().edges()[0].decided);
    assert_eq!(reason(&Discover::new().noise(Noise::Equal).fit(&data).unwrap(), "a", "b"), Reason::Variances);
}

#[test]
fn knowledge_decides_what_it_implies_and_no_more() {
    let data = table(["a", "b", "c", "d", "e"], 1000, 1, |[a, b, c, d, e]| {
        [a, a + 2.0 * b, a + 2.0 * b + 0.5 * c, d, 3.0 * d + 5.0 * e]
    });
    for knowledge in [Knowledge::new().require("a", "b"), Knowledge::new().forbid("b", "a")] {
        let found = Discover::new().knowledge(knowledge).fit(&data).unwrap();
        assert_eq!([reason(&found, "a", "b"), reason(&found, "b", "c")], [Reason::Knowledge, Reason::Forced]);
        assert_eq!(found.edges().iter().map(|edge| usize::from(edge.decided)).sum::<usize>(), 2);
    }
    let found = Discover::new().knowledge(Knowledge::new().first(["c"]).last(["d"])).fit(&data).unwrap();
    assert_eq!(found.dag(), &dag("abcde", "c>b b>a e>d"));
}

#[test]
fn a_decided_edge_seldom_turns_round_in_the_bootstrap() {
    let mut unstable = 0;
    for seed in 0..4 {
        let simulation = Simulation::erdos_renyi(8, 14).mechanism(Mechanism::Linear).noise_variance_between(0.2, 2.0);
        let found = Discover::new().bootstrap(20).fit(&simulation.seed(seed).sample(200).unwrap().data).unwrap();
        assert!(
            found
                .edges()
                .iter()
                .all(|edge| !edge.decided || 4.0 * edge.reverse_frequency.unwrap() <= edge.frequency.unwrap())
        );
        unstable += found.edges().iter().filter(|edge| edge.reason == Reason::Unstable).count();
    }
    assert!(unstable > 0);
}

#[test]
fn signs_say_whether_a_cause_raises_or_lowers() {
    let data = table(["a", "b", "c", "y"], 2000, 1, |[a, b, c, y]| {
        [a, b.signum(), c, a.tanh() * 2.0 - b.signum() + c * c + y]
    });
    let found = discover(&data).unwrap();
    assert_eq!(
        ["a", "b", "c"].map(|from| found.edge(from, "y").unwrap().sign),
        [Sign::Positive, Sign::Negative, Sign::Mixed]
    );
}

#[test]
fn a_hidden_cause_marks_its_pair_and_a_true_edge_stays_unmarked() {
    let sample = |seed, direct: f64, hidden: f64| {
        let all = table(["p", "a", "q", "b", "h"], 2000, seed, |[p, a, q, b, h]| {
            let a = 2.0 * (1.5 * p).sin() + hidden * h + 0.7 * a;
            [p, a, q, q * q + direct * a + hidden * h + 0.7 * b, h]
        });
        discover(&Dataset::new(["p", "a", "q", "b"], all.values().columns(0, 4).into_owned()).unwrap()).unwrap()
    };
    for seed in 0..3 {
        let found = sample(seed, 0.0, 1.0);
        assert!(
            found.edge("a", "b").or(found.edge("b", "a")).is_some_and(|edge| edge.confounded && !edge.decided),
            "{found}"
        );
        assert!(found.diagnostics().iter().any(|warning| matches!(warning, Diagnostic::HiddenCauses { .. })));
        assert!(sample(seed, 0.7, 0.0).edges().iter().all(|edge| !edge.confounded));
    }
}

#[test]
fn one_hidden_factor_is_told_from_a_measured_hub() {
    let noise = gaussian(1000, 13, 1);
    let all =
        noise.map_with_location(|row, j, x| if j == 0 { x } else { x * (0.5 + 0.1 * j as f64) + noise[(row, 0)] });
    let warns = |values: DMatrix<f64>| {
        discover(&values)
            .unwrap()
            .diagnostics()
            .iter()
            .any(|warning| matches!(warning, Diagnostic::SharedHiddenCause { .. }))
    };
    assert_eq!([warns(all.columns(1, 12).into_owned()), warns(all)], [true, false]);
}

#[test]
fn an_experiment_decides_what_observation_cannot() {
    for (seed, set) in [(1, "a"), (2, "b"), (3, "a"), (4, "b")] {
        let noise = gaussian(1000, 2, seed);
        let is_set = |row: usize, name: &str| noise[(row, 0)].to_bits() % 2 == 1 && name == set;
        let a: Vec<f64> = (0..1000).map(|row| noise[(row, 0)] + 2.0 * f64::from(is_set(row, "a"))).collect();
        let b = (0..1000).map(|row| noise[(row, 1)] + if is_set(row, "b") { 1.0 } else { a[row] }).collect();
        let data = Dataset::from_columns([("a", a), ("b", b)]).unwrap();
        let table =
            with_column(&data, "target", Column::labels((0..1000).map(|row| if is_set(row, set) { set } else { "" })));
        let found = Discover::new().intervened("target").fit(&table).unwrap();
        assert_eq!((reason(&found, "a", "b"), found.dag().names().len()), (Reason::Experiment, 2));
    }
}

#[test]
fn dependent_rows_get_a_warning_and_next_to_no_edges() {
    let (noise, levels) = (gaussian(1000, 12, 1), gaussian(50, 12, 2));
    let mut series = noise.clone();
    for row in 1..1000 {
        (0..12).for_each(|j| series[(row, j)] += 0.9 * series[(row - 1, j)]);
    }
    let repeats = DMatrix::from_fn(1000, 12, |row, j| noise[(row * 7 % 200, j)]);
    let visits = noise.map_with_location(|row, j, x| x + levels[(row / 20, j)]);
    for (values, cause) in
        [(series, Dependence::Sequence), (repeats, Dependence::Repeats), (visits.clone(), Dependence::Sequence)]
    {
        let found = discover(&values).unwrap();
        assert_eq!(dependence(&found), Some(cause));
        assert!(found.edges().len() <= 2 && found.edges().iter().all(|edge| !edge.decided), "{found}");
    }

    // With the subjects named, a real edge within them is found, and nothing else.
    let visits =
        Dataset::from_matrix(visits.map_with_location(|row, j, x| if j == 1 { x + 0.4 * visits[(row, 0)] } else { x }))
            .unwrap();
    let table = with_column(&visits, "subject", Column::labels((0..1000).map(|row| format!("s{}", row / 20))));
    let found = Discover::new().group("subject").bootstrap(4).fit(&table).unwrap();
    assert!(found.edges().len() == 1 && found.edge("x0", "x1").or(found.edge("x1", "x0")).is_some(), "{found}");
}

#[test]
fn the_variances_of_visits_decide_no_chance_edge() {
    for seed in 0..20 {
        let levels = gaussian(50, 20, 100 + seed);
        let visits = gaussian(1000, 20, seed).map_with_location(|row, j, x| x + levels[(row / 20, j)]);
        let found = discover(&visits).unwrap();
        assert!(found.edges().iter().all(|edge| !edge.decided), "{found}");
    }
}

#[test]
fn sorted_rows_and_chance_repeats_are_not_dependent() {
    let sample = Simulation::erdos_renyi(8, 14).mechanism(Mechanism::Linear).sample(1000).unwrap();
    for key in 0..8 {
        let mut rows: Vec<usize> = (0..1000).collect();
        rows.sort_by(|&a, &b| sample.data.values()[(a, key)].total_cmp(&sample.data.values()[(b, key)]));
        let found =
            discover(&Dataset::new(sample.data.names(), sample.data.values().select_rows(&rows)).unwrap()).unwrap();
        assert_eq!((dependence(&found), found.dag()), (None, &sample.dag));
    }
    let bits = table(["a", "b", "c", "d", "e", "f"], 2000, 1, |row| row.map(|x| coin(0.5, x)));
    assert_eq!(dependence(&discover(&bits).unwrap()), None);
}
