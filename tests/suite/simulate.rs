//! The simulator draws what it says.

use npvar::simulate::{Mechanism, NoiseLaw, Simulation};
use npvar::{Error, metrics};

#[test]
fn graphs_have_their_shape() {
    assert_eq!(Simulation::chain(3).dag().unwrap().edges().collect::<Vec<_>>(), [("x0", "x1"), ("x1", "x2")]);
    assert_eq!(Simulation::erdos_renyi(20, 190).dag().unwrap().edge_count(), 190);
    let most_parents = |simulation: Simulation| {
        let dag = simulation.dag().unwrap();
        assert_eq!(dag.edge_count(), 397);
        dag.names().iter().map(|name| dag.parents(name).unwrap().len()).max().unwrap()
    };
    assert!(most_parents(Simulation::scale_free(200, 2)) > 2 * most_parents(Simulation::erdos_renyi(200, 397)));
}

#[test]
fn each_noise_law_has_its_moments() {
    let laws = [
        (NoiseLaw::Gaussian, 0.0, 3.0),
        (NoiseLaw::Uniform, 0.0, 1.8),
        (NoiseLaw::Laplace, 0.0, 6.0),
        (NoiseLaw::Exponential, 2.0, 9.0),
    ];
    for (law, skewness, kurtosis) in laws {
        let data = Simulation::chain(1).noise(law).noise_variance(4.0).sample(200_000).unwrap().data;
        for (power, expected) in [(1, 0.0), (2, 1.0), (3, skewness), (4, kurtosis)] {
            let moment = data.values().map(|x| (x / 2.0).powi(power)).mean();
            let standard_error = (data.values().map(|x| (x / 2.0).powi(power)).variance() / 200_000.0).sqrt();
            assert!((moment - expected).abs() < 4.0 * standard_error, "{law:?}: {moment}");
        }
    }
}

#[test]
fn a_child_is_its_mechanism_plus_noise() {
    let simulation = Simulation::chain(2).mechanism(Mechanism::custom(|parents| 3.0 * parents[0].abs()));
    let data = simulation.sample(5000).unwrap().data;
    let (parent, child) = (data.column("x0").unwrap(), data.column("x1").unwrap());
    let variance = parent.iter().zip(child).map(|(x, y)| (y - 3.0 * x.abs()).powi(2)).sum::<f64>() / 5000.0;
    assert!((variance - 0.5).abs() < 0.03);
}

#[test]
fn the_seed_fixes_the_sample() {
    let simulation = Simulation::erdos_renyi(8, 10).mechanism(Mechanism::JointGp);
    let sample = |seed| simulation.clone().seed(seed).sample(50).unwrap();
    assert_eq!(sample(1), sample(1));
    assert!(metrics::shd(&sample(1).dag, &sample(2).dag).unwrap() > 0);
    // Users pin seeds in their own tests, so the stream must not change from one release to the next.
    approx::assert_abs_diff_eq!(sample(1).data.column("x7").unwrap()[49], -0.078_018_267_859, epsilon = 1e-9);
}

#[test]
fn settings_out_of_range_are_refused() {
    let chain = || Simulation::chain(3);
    for simulation in
        [Simulation::erdos_renyi(3, 4), chain().noise_variance(0.0), chain().noise_variance_between(2.0, 1.0)]
    {
        assert!(matches!(simulation.sample(50), Err(Error::InvalidValue { .. })));
    }
    assert!(matches!(chain().sample(usize::MAX), Err(Error::TooLarge { .. })));
    assert!(matches!(Simulation::chain(usize::MAX).dag(), Err(Error::TooLarge { .. })));
    assert!(matches!(chain().mechanism(Mechanism::custom(|_| f64::NAN)).sample(50), Err(Error::NotFinite { .. })));
}

#[cfg(feature = "proptest")]
#[test]
fn a_failing_sample_shrinks_to_a_small_graph() {
    use proptest::test_runner::{TestError, TestRunner};

    let strategy = npvar::simulate::strategy::samples(1..=10, 30, |simulation| simulation);
    let outcome = TestRunner::new(crate::common::cases(100)).run(&strategy, |sample| {
        proptest::prop_assert!(sample.dag.order().layers().len() < 3);
        Ok(())
    });
    let Err(TestError::Fail(_, sample)) = outcome else { panic!("no graph had three layers") };
    assert_eq!((sample.dag.names().len(), sample.dag.edge_count()), (3, 2));
}
