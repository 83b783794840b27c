//! `Dag`, `Order` and the metrics.

use npvar::nalgebra::{DMatrix, dmatrix};
use npvar::simulate::Simulation;
use npvar::{Dag, Error, Order, metrics};
use proptest::prelude::*;

use crate::common::{cases, dag, gaussian};

#[test]
fn a_cycle_is_refused_and_shown() {
    let mut chain = dag("abc", "a>b b>c");
    let Err(Error::Cycle { path }) = chain.add_edge("c", "a") else { panic!() };
    assert_eq!(path, ["a", "b", "c", "a"]);
    assert_eq!(chain, dag("cba", "b>c a>b"));
    assert!(matches!(chain.add_edge("a", "a"), Err(Error::Cycle { .. })));
    assert!(matches!(chain.add_edge("a", "z"), Err(Error::UnknownName { .. })));
    assert!(chain.remove_edge("a", "b") && chain.add_edge("c", "a").is_ok());
}

#[test]
fn a_matrix_points_from_row_to_column() {
    let matrix = dmatrix![false, true; false, false];
    assert_eq!(dag("ab", "a>b").to_matrix_row_to_column(), matrix);
    assert_eq!(Dag::from_matrix_row_to_column(["a", "b"], &matrix).unwrap().children("a").unwrap(), ["b"]);
}

#[test]
fn edges_are_counted_by_name() {
    let (found, truth) = (dag("edcba", "a>b c>b a>d"), dag("abcde", "a>b b>c c>d b>d"));
    let counts = metrics::compare(&found, &truth).unwrap();
    assert_eq!([counts.correct, counts.reversed, counts.missing, counts.extra, counts.shd()], [1, 1, 2, 1, 4]);
    assert_eq!((counts.precision(), counts.recall()), (1.0 / 3.0, 0.25));
    assert_eq!(metrics::edges_against_order(&Order::new("edabc".chars()).unwrap(), &truth).unwrap(), 2);
    assert!(matches!(metrics::shd(&dag("abcd", ""), &truth), Err(Error::MissingName { name, .. }) if name == "e"));
}

/// SID by its meaning: in a linear model with random weights, the effects that adjustment gets wrong.
fn naive_sid(found: &Dag, truth: &Dag) -> usize {
    let d = truth.names().len();
    let weights = gaussian(d, d, 1).zip_map(&truth.to_matrix_row_to_column(), |w, edge| w * f64::from(edge));
    let effects = (DMatrix::identity(d, d) - weights).try_inverse().unwrap();
    let covariance =
        effects.transpose() * DMatrix::from_diagonal(&gaussian(d, 1, 2).column(0).map(f64::exp)) * &effects;
    let place = |name: &str| truth.names().iter().position(|other| other == name).unwrap();
    let wrong_from = |cause: &String| {
        let given: Vec<usize> = [&cause[..]].into_iter().chain(found.parents(cause).unwrap()).map(place).collect();
        let rows = covariance.select_rows(&given);
        let estimates = rows.select_columns(&given).lu().solve(&rows).unwrap();
        (0..d).filter(|&effect| (estimates[(0, effect)] - effects[(given[0], effect)]).abs() > 1e-9).count()
    };
    truth.names().iter().map(wrong_from).sum()
}

proptest! {
    #![proptest_config(cases(300))]

    #[test]
    fn sid_matches_its_twin(
        names in Just((0..7).map(|j| format!("x{j}")).collect::<Vec<_>>()).prop_shuffle(),
        edges in (0..14usize, 0..14usize),
        seed in 0..1000u64,
    ) {
        let truth = Simulation::erdos_renyi(7, edges.0).seed(seed).dag()?;
        let other = Simulation::erdos_renyi(7, edges.1).seed(seed + 1).dag()?;
        let found = Dag::from_matrix_row_to_column(names, &other.to_matrix_row_to_column())?;
        prop_assert_eq!(metrics::sid(&found, &truth)?, naive_sid(&found, &truth));
        prop_assert_eq!(metrics::sid(&truth, &truth)?, 0);
    }
}
