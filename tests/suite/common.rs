//! What several tests share.

use std::collections::BTreeSet;

use npvar::nalgebra::DMatrix;
use npvar::{
    Column, Dag, DataTable, Dataset, KernelRidge, Knn, LocalPolynomial, NadarayaWatson, Order, Regressor, Spline,
};
use proptest::test_runner::{Config, RngSeed};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// A seeded property test.
pub fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn gaussian(rows: usize, columns: usize, seed: u64) -> DMatrix<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    DMatrix::from_fn(rows, columns, |_, _| rng.sample(StandardNormal))
}

/// A table whose rows are `row` of standard Gaussian noise.
pub fn table<const D: usize>(names: [&str; D], rows: usize, seed: u64, row: impl Fn([f64; D]) -> [f64; D]) -> Dataset {
    let noise = gaussian(D, rows, seed);
    let values = noise.as_slice().as_chunks::<D>().0.iter().flat_map(|&noise| row(noise));
    Dataset::new(names, DMatrix::from_row_iterator(rows, D, values)).unwrap()
}

/// The table with each value changed by `change(row, column, value)`.
pub fn changed(data: &Dataset, change: impl FnMut(usize, usize, f64) -> f64) -> Dataset {
    Dataset::new(data.names(), data.values().map_with_location(change)).unwrap()
}

/// Every regressor that can follow a curve.
pub fn flexible_regressors() -> [Box<dyn Regressor>; 5] {
    [
        Box::new(Spline::default()),
        Box::new(NadarayaWatson::default()),
        Box::new(Knn::default()),
        Box::new(LocalPolynomial::default()),
        Box::new(KernelRidge::default()),
    ]
}

/// The layers, without the order inside each.
pub fn layer_sets(order: &Order) -> Vec<BTreeSet<String>> {
    order.layers().into_iter().map(|layer| layer.into_iter().map(str::to_owned).collect()).collect()
}

/// A graph from edges such as `"a>b b>c"`, over the letters of `names`.
pub fn dag(names: &str, edges: &str) -> Dag {
    let edges = edges.split_whitespace().map(|edge| edge.split_once('>').unwrap());
    Dag::from_edges(names.chars(), edges).unwrap()
}

/// Names that are code, or break a line or a cell, in some format that is written.
#[cfg(feature = "csv")]
pub const AWKWARD_NAMES: [&str; 10] = [
    "say \"hi\"",
    "<script>alert(1)</script>",
    "R&D; a,b",
    "a --> b",
    "two\nlines",
    "体温 ü",
    "=1+1",
    "back\\slash\\",
    "#tag",
    "'@quoted",
];

/// `bytes` as they are, or with a few of them replaced, removed or repeated, or else any bytes.
#[cfg(feature = "csv")]
fn damaged(bytes: Vec<u8>) -> impl proptest::strategy::Strategy<Value = Vec<u8>> {
    use proptest::collection::vec;
    use proptest::prelude::*;

    let byte = prop_oneof![any::<u8>(), proptest::sample::select(b"\n\r\t\",; .#*-e9".to_vec())];
    let edits = vec((any::<proptest::sample::Index>(), 0..4usize, vec(byte.clone(), 0..4)), 0..8);
    let edited = edits.prop_map(move |edits| {
        let mut bytes = bytes.clone();
        for (place, removed, added) in edits {
            let start = place.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + removed), added);
        }
        bytes
    });
    prop_oneof![3 => edited, 1 => vec(byte, 0..200)]
}

/// The share of the damaged copies of a file that `read` accepts. It must accept the file itself, and it asserts what
/// holds of all that it accepts.
#[cfg(feature = "csv")]
pub fn share_accepted(file: &[u8], read: impl Fn(&[u8]) -> Option<()>) -> f64 {
    assert!(read(file).is_some());
    let (tried, accepted) = (std::cell::Cell::new(0.0), std::cell::Cell::new(0.0));
    let count = |copy: Vec<u8>| {
        tried.set(tried.get() + f64::from(copy != file));
        accepted.set(accepted.get() + f64::from(copy != file && read(&copy).is_some()));
        Ok(())
    };
    proptest::test_runner::TestRunner::new(cases(1500)).run(&damaged(file.to_vec()), count).unwrap();
    accepted.get() / tried.get()
}

/// A value that is uniform on (−1, 1), from a standard normal one.
pub fn uniform(normal: f64) -> f64 {
    libm::erf(normal / std::f64::consts::SQRT_2)
}

/// 1 with the chance that these log odds give, and otherwise 0. `normal` is the randomness.
pub fn coin(log_odds: f64, normal: f64) -> f64 {
    f64::from((1.0 + uniform(normal)) / 2.0 < 1.0 / (1.0 + (-log_odds).exp()))
}

/// Each column of a table of numbers.
pub fn columns(data: &Dataset) -> Vec<(String, Column)> {
    data.names()
        .iter()
        .map(|name| (name.clone(), Column::numbers(data.column(name).unwrap().iter().copied())))
        .collect()
}

/// A table of numbers with one column more.
pub fn with_column(data: &Dataset, name: &str, column: Column) -> DataTable {
    DataTable::from_columns(columns(data).into_iter().chain([(name.to_owned(), column)])).unwrap()
}

/// The answer under a graph that was drawn.
pub fn effect(
    data: &impl npvar::data::AsTable,
    graph: impl Into<npvar::graph::MixedGraph>,
    question: npvar::Question,
) -> npvar::query::Effect {
    npvar::effect(data, &npvar::CausalModel::fit(data, graph).unwrap(), &question).unwrap()
}

pub fn covers(contrast: &npvar::query::Contrast, truth: f64) -> bool {
    contrast.low <= truth && truth <= contrast.high
}

/// A row of a table, by name.
pub fn row_of(table: &DataTable, row: usize) -> Vec<(&String, npvar::Value)> {
    let value = |name: &str| match (table.column(name).unwrap()[row], table.labels(name).unwrap()) {
        (cell, labels) if cell.is_nan() || labels.is_empty() => cell.into(),
        (place, labels) => labels[place as usize].clone().into(),
    };
    table.names().iter().map(|name| (name, value(name))).collect()
}

/// A table that calls for every kind of mechanism, with a value missing in some rows.
pub fn assorted(rows: usize, seed: u64) -> DataTable {
    let data = table(["a", "b", "c", "d", "e", "f", "g", "h"], rows, seed, |[a, b, c, d, e, f, g, h]| {
        let kind = if a + e < -0.7 { 0.0 } else { 1.0 + coin(a, e * 9.0) };
        let flag = coin(0.0, f);
        let either = coin(if (kind == 1.0) == (flag == 1.0) { 3.0 } else { -3.0 }, g);
        [a, b, a * b + 0.3 * c * (0.5 * a).exp(), (a + 0.3 * d).exp(), kind, flag, either, (b + h).max(0.0)]
    });
    let cells = |name: &str| data.column(name).unwrap().iter().copied();
    let mut all = columns(&data);
    all[1].1 = Column::numbers(cells("b").enumerate().map(|(row, b)| (row % 9 > 0).then_some(b)));
    all[4].1 = Column::labels(cells("e").map(|kind| ["low", "mid", "top"][kind as usize]));
    all[6].1 = Column::labels(cells("g").map(|either| ["no", "yes"][either as usize]));
    DataTable::from_columns(all).unwrap()
}

/// The model of such a table, with its true graph.
pub fn assorted_model(rows: usize) -> npvar::CausalModel {
    npvar::CausalModel::fit(&assorted(rows, 1), &dag("abcdefgh", "a>c b>c a>d a>e e>g f>g b>h")).unwrap()
}

/// A table whose last variable needs a joint smooth.
pub fn jointly(rows: usize) -> Dataset {
    table(["a", "b", "c", "y"], rows, 1, |[a, b, c, y]| [a, b, c, 3.0 * (a * b + c).sin() * (a - c).cos() + 0.1 * y])
}
