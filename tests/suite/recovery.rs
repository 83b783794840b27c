//! On simulated DAGs, NPVAR recovers a valid order with each of the classic regressors.

use npvar::simulate::{Mechanism, Sample, strategy};
use npvar::{KernelRidge, Knn, LocalPolynomial, NadarayaWatson, Npvar, Order, Regressor, metrics};
use proptest::prop_assert_eq;
use proptest::test_runner::{TestError, TestRunner};

use crate::common::cases;

/// A sample on which the method puts an effect before its cause, shrunk to a smallest graph.
fn failure(method: impl Fn(&Sample) -> npvar::Result<Order>) -> Option<TestError<Sample>> {
    let samples = strategy::samples(2..=6, 1500, |simulation| simulation.mechanism(Mechanism::Sine));
    TestRunner::new(cases(24))
        .run(&samples, |sample| {
            prop_assert_eq!(metrics::edges_against_order(&method(&sample)?, &sample.dag)?, 0);
            Ok(())
        })
        .err()
}

fn assert_recovers(regressor: impl Regressor + 'static) {
    let npvar = Npvar::tuned(regressor);
    if let Some(failure) = failure(|sample| Ok(npvar.fit(&sample.data)?.order().clone())) {
        panic!("{failure}");
    }
}

#[test]
fn nadaraya_watson_recovers_a_valid_order() {
    assert_recovers(NadarayaWatson::default());
}

#[test]
fn nearest_neighbours_recover_a_valid_order() {
    assert_recovers(Knn::default());
}

#[test]
fn local_polynomials_recover_a_valid_order() {
    assert_recovers(LocalPolynomial::default());
}

#[test]
fn kernel_ridge_recovers_a_valid_order() {
    assert_recovers(KernelRidge::default());
}

#[test]
fn a_failure_shrinks_to_one_edge_and_prints_its_seed_and_settings() {
    let backwards = |sample: &Sample| Order::new(sample.dag.order().layers().concat().into_iter().rev());
    let Some(TestError::Fail(_, sample)) = failure(backwards) else { panic!("a reversed order passed") };
    assert_eq!((sample.dag.names().len(), sample.dag.edge_count()), (2, 1));
    let printed = format!("{sample:?}");
    assert!(["seed: ", "Sine", "Gaussian", "rows: 1500"].iter().all(|part| printed.contains(part)), "{printed}");
    assert_eq!(sample.simulation.sample(1500).unwrap(), sample);
}
