//! Tests on real tables, which are not in the repository. With those in `../shared/data`, run
//! `cargo test --all-features --test real_tables -- --ignored`.

use std::path::PathBuf;

use npvar::io::{TableReader, open, read_edges, read_knowledge};
use npvar::{Dag, Dataset, Diagnostic, Discover, Discovery, Noise, Npvar, metrics};

fn path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../shared/data", name].iter().collect()
}

fn table(name: &str) -> Dataset {
    TableReader::new().read_path(path(name)).unwrap().data
}

/// The result on a table, and its distance from the known graph.
fn discover(stem: &str) -> (Discovery, usize) {
    let data = table(&format!("{stem}.csv"));
    let listed = read_edges(open(path(&format!("{stem}.edges.csv"))).unwrap(), Default::default()).unwrap().dag;
    let found = npvar::discover(&data).unwrap();
    let shd = metrics::shd(found.dag(), &Dag::from_edges(data.names(), listed.edges()).unwrap()).unwrap();
    (found, shd)
}

#[test]
#[ignore = "needs the real tables"]
fn sachs_has_unequal_variances_and_is_learned_as_well_as_by_any_peer() {
    let is_unequal = |warning: &Diagnostic| matches!(warning, Diagnostic::UnequalVariances { .. });
    let (found, shd) = discover("sachs");
    assert!(shd <= 12, "{shd}");
    assert!(found.noise() == Noise::Free && found.diagnostics().iter().any(is_unequal));
    assert!(Npvar::default().fit(&table("sachs.csv")).unwrap().diagnostics().iter().any(is_unequal));
}

#[test]
#[ignore = "needs the real tables"]
fn syntren_is_learned_better_than_by_the_authors_method() {
    let distances = ["syntren-1", "syntren-2", "syntren-3"].map(|stem| discover(stem).1);
    assert!(distances.iter().sum::<usize>() < 28 + 32 + 39, "{distances:?}");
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
