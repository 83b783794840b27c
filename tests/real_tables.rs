//! Tests on real tables, which are not in the repository. With those in `../shared`, run
//! `cargo test --all-features --test real_tables -- --ignored`.

use std::path::PathBuf;

use npvar::io::{TableReader, open, read_graph, read_knowledge};
use npvar::{
    CausalModel, Dag, DataTable, Dataset, Diagnostic, Discover, Discovery, Knowledge, Noise, Npvar, Question, metrics,
};

fn path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../shared/data", name].iter().collect()
}

fn table(name: &str) -> Dataset {
    TableReader::new().read_path(path(name)).unwrap()
}

fn known(stem: &str) -> Dag {
    read_graph(open(path(&format!("{stem}.edges.csv"))).unwrap(), Default::default()).unwrap().graph.to_dag().unwrap()
}

/// The distance of a result from a known graph.
fn distance(found: &Discovery, stem: &str) -> usize {
    let listed = known(stem);
    metrics::shd(found.dag(), &Dag::from_edges(found.dag().names(), listed.edges()).unwrap()).unwrap()
}

fn discover(stem: &str) -> (CausalModel, usize) {
    let found = npvar::discover(&table(&format!("{stem}.csv"))).unwrap();
    let shd = distance(&found, stem);
    (found, shd)
}

#[test]
#[ignore = "needs the real tables"]
fn sachs_has_unequal_variances_and_is_learned_as_well_as_by_any_peer() {
    let is_unequal = |warning: &Diagnostic| matches!(warning, Diagnostic::UnequalVariances { .. });
    let (found, shd) = discover("sachs");
    assert!(shd <= 12, "{shd}");
    assert!(found.noise() == Noise::Free);
    assert!(Npvar::default().fit(&table("sachs.csv")).unwrap().diagnostics().iter().any(is_unequal));
}

#[test]
#[ignore = "needs the real tables"]
fn syntren_is_learned_better_than_by_boss_with_a_warning_and_few_decided_edges() {
    let (mut total, mut right, mut true_edges) = (0, 0, 0);
    for stem in ["syntren-1", "syntren-2", "syntren-3"] {
        let ((found, shd), listed) = (discover(stem), known(stem));
        let decided = found.edges().iter().filter(|edge| edge.decided).count();
        assert!(4 * decided <= found.edges().len(), "{found}");
        assert!(
            found.diagnostics().iter().any(|warning| matches!(warning, Diagnostic::ResidualsDependOnEachOther { .. }))
        );
        right += listed.edges().filter(|(from, to)| found.edge(from, to).is_some()).count();
        true_edges += listed.edges().count();
        total += shd;
    }
    // No method beats the empty graph's SHD here, so the edges themselves are counted: a guess gets one in 16.
    assert!(4 * right >= true_edges, "{right} of {true_edges}");
    // BOSS has a mean SHD of 39.8.
    assert!(total < 3 * 39, "{total}");
}

#[test]
#[ignore = "needs the real tables"]
fn tiers_are_obeyed_and_leave_edges_to_find() {
    for stem in ["airfoil", "auto-mpg"] {
        let knowledge =
            read_knowledge(open(path(&format!("{stem}.knowledge.txt"))).unwrap(), Default::default()).unwrap();
        let found =
            Discover::new().knowledge(knowledge.clone()).bootstrap(5).fit(&table(&format!("{stem}.txt"))).unwrap();
        assert!(found.edges().len() >= 4, "{found}");
        assert!(found.dag().edges().all(|(from, to)| knowledge.allows(from, to)));
        assert!(found.frequencies().iter().all(|edge| knowledge.allows(&edge.from, &edge.to)));
    }
}

fn field(name: &str) -> DataTable {
    TableReader::new().read_table_path(path(&format!("../field/{name}.csv"))).unwrap()
}

fn tiers(name: &str) -> Knowledge {
    read_knowledge(open(path(&format!("../field/tiers/{name}.tiers.txt"))).unwrap(), Default::default()).unwrap()
}

#[test]
#[ignore = "needs the real tables"]
fn networks_of_labels_are_learned_better_than_by_any_peer() {
    for (name, best_peer) in [("alarm", 23), ("insurance", 32)] {
        let shd =
            distance(&npvar::discover(&field(&format!("graphs/{name}"))).unwrap(), &format!("../field/graphs/{name}"));
        assert!(shd < best_peer, "{name}: {shd}");
    }
}

#[test]
#[ignore = "needs the real tables"]
fn known_effects_are_found() {
    for (name, cause, outcome, known) in
        [("nhefs", "qsmk", "wt82_71", 3.0..3.9), ("nsw", "treat", "re78", 1500.0..1900.0)]
    {
        let effect = Discover::new()
            .knowledge(tiers(name))
            .effect(&field(&format!("tiers/{name}")), &Question::new(cause, outcome))
            .unwrap();
        assert!(known.contains(&effect.contrasts[0].estimate), "{effect}");
    }
}

#[test]
#[ignore = "needs the real tables"]
fn a_trial_that_worked_is_told_so_by_every_question() {
    let trial = field("tiers/licorice-trial");
    let discover = Discover::new().knowledge(Knowledge::new().before(["treat"], ["preOp_*"]));
    let effect = discover.effect(&trial, &Question::new("treat", "pacu30min_throatPain")).unwrap();
    let means =
        npvar::what_if(&trial, &discover.fit(&trial).unwrap(), &npvar::Intervention::new().set("treat", 1.0)).unwrap();
    let pain = means.variables.iter().find(|outcome| outcome.name == effect.outcome).unwrap();
    // The arms' own means are 1.03 and 0.27.
    assert!((effect.contrasts[0].estimate + 0.75).abs() < 0.1 && pain.change.unwrap().high < 0.0, "{effect}\n{means}");
    assert!((pain.after.unwrap().estimate - effect.contrasts[0].arms[1].mean).abs() < 0.02, "{effect}\n{means}");
}

#[test]
#[ignore = "needs the real tables"]
fn a_required_edge_decides_nothing_about_age() {
    let found = Discover::new().knowledge(Knowledge::new().require("treat", "re78")).fit(&field("tiers/nsw")).unwrap();
    assert!(found.edge("treat", "re78").unwrap().decided);
    assert!(found.edges().iter().all(|edge| edge.to != "age" || !edge.decided), "{found}");
}
