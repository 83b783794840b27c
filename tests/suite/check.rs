//! A user's graph, against the table.

use npvar::graph::{Link, MixedGraph};
use npvar::query::{Check, Fault, Objection};
use npvar::simulate::{Mechanism, Sample, Simulation};
use npvar::{CausalModel, Column, DataTable, Dataset, Error, Reason};

use crate::common::{columns, dag, table, uniform};

fn sample(seed: u64) -> Sample {
    Simulation::erdos_renyi(10, 15)
        .mechanism(Mechanism::AdditiveGp)
        .noise_variance_between(0.2, 1.0)
        .seed(seed)
        .sample(1000)
        .unwrap()
}

fn checked(data: &Dataset, graph: impl Into<MixedGraph>) -> npvar::Result<Check> {
    npvar::check(data, &CausalModel::fit(data, graph)?)
}

fn has(list: &[Objection], a: &str, b: &str) -> bool {
    list.iter().any(|edge| [[a, b], [b, a]].contains(&[&edge.from[..], &edge.to]))
}

#[test]
fn a_true_graph_gets_next_to_no_objection() {
    let objections = |seed| {
        let Sample { data, dag, .. } = sample(seed);
        let check = checked(&data, &dag).unwrap();
        check.missing.len() + check.unsupported.len() + check.reversed.len()
    };
    assert!((0..10).map(objections).sum::<usize>() <= 5);
}

#[test]
fn a_removed_and_an_added_edge_are_both_named() {
    let names_both = |&seed: &u64| {
        let Sample { data, dag, .. } = sample(seed);
        let (mut drawn, removed) = (dag.clone(), dag.edges().nth(seed as usize % 15).unwrap());
        let pairs = dag.names().iter().enumerate().flat_map(|(i, a)| dag.names()[i + 1..].iter().map(move |b| (a, b)));
        let added = pairs.filter(|(a, b)| !dag.has_edge(a, b)).nth(seed as usize).unwrap();
        drawn.remove_edge(removed.0, removed.1);
        drawn.add_edge(added.0, added.1).unwrap();
        let check = checked(&data, &drawn).unwrap();
        has(&check.missing, removed.0, removed.1) && has(&check.unsupported, added.0, added.1)
    };
    assert!((0..20).filter(names_both).count() >= 18);
}

#[test]
fn an_arrow_is_turned_only_on_evidence_that_decides() {
    let data = table(["a", "b", "c", "d"], 1000, 1, |[a, b, c, d]| [a, a * a + a + b, c, c + d]);
    let check = checked(&data, &dag("abcd", "b>a d>c")).unwrap();
    assert!(matches!(&check.reversed[..], [edge] if edge.from == "b" && edge.reason == Some(Reason::Curve)), "{check}");
    assert!(check.missing.is_empty() && check.unsupported.is_empty());
    let open = MixedGraph::new("abcd".chars(), [("b", "a", Link::Undecided), ("c", "d", Link::Confounded)]).unwrap();
    assert!(checked(&data, open).unwrap().is_clear());
}

#[test]
fn objections_are_ranked_together_and_the_mended_graph_meets_them() {
    let data = table(["a", "b", "c", "d", "e"], 1000, 1, |[a, b, c, d, e]| [a, a * a + a + b, c, 3.0 * c * c + d, e]);
    let check = checked(&data, &dag("abcde", "b>a b>e")).unwrap();
    let faults: Vec<Fault> = check.objections.iter().map(|objection| objection.fault).collect();
    assert_eq!(faults, [Fault::Missing, Fault::Reversed, Fault::Unsupported], "{check}");
    assert!(check.objections.is_sorted_by(|a, b| a.evidence >= b.evidence));
    assert!(check.to_string().starts_with("The table has 3 objections to this graph. First, add c → d.\n"), "{check}");
    assert_eq!(check.mended, MixedGraph::from(&dag("abcde", "a>b c>d")));
    assert!(checked(&data, &check.mended).unwrap().is_clear());
}

#[test]
fn the_mended_graph_claims_no_direction_that_the_table_lacks() {
    let data = table(["a", "b", "c", "d"], 1000, 1, |[a, b, c, d]| [a, a + b, c, c + d]);
    let drawn = MixedGraph::new("acd".chars(), [("c", "d", Link::Confounded)]).unwrap();
    let check = checked(&data, drawn).unwrap();
    let mended = MixedGraph::new("abcd".chars(), [("a", "b", Link::Undecided), ("c", "d", Link::Confounded)]).unwrap();
    assert_eq!(check.mended, mended);
    assert!(check.headline().contains("To meet it, add an edge between"), "{check}");
}

#[test]
fn a_mended_graph_has_no_cycle_and_few_objections() {
    let (mut before, mut after) = (0, 0);
    for seed in 0..6 {
        let drawn = sample(seed + 100).dag;
        let data = sample(seed).data;
        let check = checked(&data, &drawn).unwrap();
        before += check.objections.len();
        after += checked(&data, &check.mended).unwrap().objections.len();
    }
    assert!(5 * after < before, "{after} of {before}");
}

#[test]
fn an_unknown_name_is_refused_and_an_unnamed_column_is_noted() {
    let data = table(["a", "b"], 100, 1, |row| row);
    assert!(matches!(checked(&data, &dag("az", "a>z")), Err(Error::UnknownName { name, .. }) if name == "z"));
    assert_eq!(checked(&data, &dag("a", "")).unwrap().unnamed, ["b"]);
}

#[test]
fn a_learned_graph_gets_no_objection_from_its_own_table() {
    for seed in 0..6 {
        let data = sample(seed).data;
        let check = npvar::check(&data, &npvar::discover(&data).unwrap()).unwrap();
        assert!(check.is_clear(), "{check}");
    }
}

#[test]
fn a_label_among_parents_that_act_jointly_costs_no_other_its_edge() {
    for seed in 0..8 {
        let class = |k: f64| (2.5 * (1.0 + uniform(k))) as usize;
        let data = table(["a", "b", "c", "d", "k", "y"], 1000, seed, |[a, b, c, d, k, y]| {
            [a, b, c, d, k, 2.0 * (a + b + c).sin() + [0.0, 0.5, -0.5, 0.3, -0.3][class(k)] + 0.3 * d + 0.4 * y]
        });
        let mut all = columns(&data);
        all[4].1 = Column::labels(data.column("k").unwrap().iter().map(|&k| ["p", "q", "r", "s", "t"][class(k)]));
        let data = DataTable::from_columns(all).unwrap();
        let drawn = CausalModel::fit(&data, &dag("abcdky", "a>y b>y c>y d>y y>k")).unwrap();
        let check = npvar::check(&data, &drawn).unwrap();
        assert!(check.unsupported.is_empty(), "{seed}: {check}");
    }
}
