//! `Npvar` and `EdgeSelector` on small graphs whose answer is known.

use npvar::layering::Estimate;
use npvar::nalgebra::DMatrix;
use npvar::regress::Split;
use npvar::simulate::{Mechanism, Sample, Simulation};
use npvar::{Diagnostic, EdgeSelector, Error, Fitted, LeastSquares, NadarayaWatson, Npvar, Order, Regressor, metrics};

use crate::common::{dag, flexible_regressors, gaussian, layer_sets, table};

/// Least squares on five bounded functions of each predictor.
struct Series;
struct Weights(DMatrix<f64>);

fn features(x: &DMatrix<f64>) -> DMatrix<f64> {
    let feature = |i: usize, j: usize| (x[(i, j / 5)] / 2.0).tanh().powi(1 + j as i32 % 5);
    DMatrix::from_fn(x.nrows(), 5 * x.ncols(), feature).insert_column(0, 1.0)
}

impl Regressor for Series {
    fn fit(&self, x: &DMatrix<f64>, y: &DMatrix<f64>) -> npvar::Result<Box<dyn Fitted>> {
        Ok(Box::new(Weights(features(x).svd(true, true).solve(y, 1e-9).map_err(Error::regressor)?)))
    }
}

impl Fitted for Weights {
    fn predict(&self, x: &DMatrix<f64>) -> npvar::Result<DMatrix<f64>> {
        Ok(features(x) * &self.0)
    }
}

fn small_samples(rows: usize) -> [Sample; 4] {
    let strong = Mechanism::custom(|parents| parents.iter().map(|x| 1.5 * x.sin()).sum());
    [dag("abc", "a>b b>c"), dag("abc", "a>b a>c"), dag("abc", "a>c b>c"), dag("abcd", "a>b a>c b>d c>d")]
        .map(|dag| Simulation::from_dag(dag).mechanism(strong.clone()).sample(rows).unwrap())
}

#[test]
fn every_regressor_finds_the_exact_layers_and_edges() {
    for regressor in flexible_regressors().into_iter().chain([Box::new(Series) as _]) {
        let regressor = std::sync::Arc::<dyn Regressor>::from(regressor);
        for Sample { data, dag, .. } in small_samples(1500) {
            let layering = Npvar::tuned(regressor.clone()).fit(&data).unwrap();
            assert_eq!(layer_sets(layering.order()), layer_sets(&dag.order()), "{regressor:?}");
            assert_eq!(EdgeSelector::new(regressor.clone()).select(&data, layering.order()).unwrap(), dag);
            assert_eq!(Npvar::tuned(regressor.clone()).fit_graph(&data).unwrap().dag(), &dag);
        }
        for Sample { data, dag, .. } in small_samples(4000) {
            let published = Npvar::new(regressor.clone()).eta(0.2).fit(&data).unwrap();
            assert_eq!(layer_sets(published.order()), layer_sets(&dag.order()), "published, {regressor:?}");
        }
    }
}

#[test]
fn every_combination_of_settings_orders_a_chain() {
    let [Sample { data, dag, .. }, ..] = small_samples(2000);
    for split in [Split::Half, Split::CrossFit(3), Split::None, Split::Auto] {
        for estimate in [Estimate::PlugIn, Estimate::SquaredResidual] {
            for (screening, single) in [(false, false), (false, true), (true, false), (true, true)] {
                let npvar = Npvar::default().split(split).estimate(estimate).screening(screening).one_at_a_time(single);
                assert_eq!(npvar.fit(&data).unwrap().order(), &dag.order(), "{npvar:?}");
            }
        }
    }
}

#[test]
fn a_layering_reports_variances_eta_and_gaps_in_the_data_s_units() {
    // Both noises have variance 9, and b has variance 9 + 36.
    let data = table(["a", "b"], 20_000, 1, |[a, b]| [3.0 * a, 6.0 * a + 3.0 * b]);
    for npvar in [Npvar::default(), Npvar::new(LeastSquares)] {
        let layering = npvar.eta(2.0).fit(&data).unwrap();
        let [first, second] = layering.layers() else { panic!("{layering}") };
        assert!(["a", "b"].iter().all(|name| (layering.residual_variance(name).unwrap() - 9.0).abs() < 1.0));
        assert!((first.eta.unwrap() - 2.0).abs() < 1e-12);
        assert!((first.gap.unwrap() - 36.0).abs() < 1.5);
        assert_eq!((second.gap, layering.diagnostics()), (None, &[][..]));
    }
}

#[test]
fn a_wide_eta_merges_layers_and_selection_can_still_join_them() {
    let [Sample { data, dag, .. }, ..] = small_samples(1000);
    let layering = Npvar::default().eta(100.0).fit(&data).unwrap();
    assert_eq!(layering.order().layers(), [["a", "b", "c"]]);
    assert_eq!(EdgeSelector::default().select(&data, layering.order()).unwrap(), dag);
    assert_eq!(EdgeSelector::default().within_layers(false).select(&data, layering.order()).unwrap().edge_count(), 0);
}

#[test]
fn screening_finds_a_pair_of_which_neither_shows_alone() {
    let names = ["a", "b", "c", "d", "e"];
    let data = table(names, 1000, 1, |[a, b, c, d, e]| [a, b, c, d, 2.5 * a.tanh() * b.tanh() + e]);
    for regressor in flexible_regressors() {
        assert_eq!(Npvar::tuned(regressor).fit_graph(&data).unwrap().dag(), &dag("abcde", "a>e b>e"));
    }
}

#[test]
fn a_stand_in_for_an_interaction_is_no_parent() {
    let names = ["a", "b", "c", "d"];
    for seed in 0..5 {
        let data = table(names, 1000, seed, |[a, b, c, d]| {
            let product = 2.0 * (1.5 * a).tanh() * (1.5 * b).tanh();
            [a, b, product + c, product + d]
        });
        let found = EdgeSelector::default().select(&data, &Order::new(names).unwrap()).unwrap();
        assert_eq!(found, dag("abcd", "a>c b>c a>d b>d"), "seed {seed}");
    }
}

#[test]
fn the_default_recovers_random_graphs() {
    for (mechanism, edges, most) in
        [(Mechanism::AdditiveGp, 40, 8), (Mechanism::JointGp, 20, 8), (Mechanism::Linear, 30, 2)]
    {
        let shd = |seed| {
            let sample =
                Simulation::erdos_renyi(15, edges).mechanism(mechanism.clone()).seed(seed).sample(1000).unwrap();
            metrics::shd(Npvar::default().fit_graph(&sample.data).unwrap().dag(), &sample.dag).unwrap()
        };
        let total: usize = (0..5).map(shd).sum();
        assert!(total <= most, "{mechanism:?}: {total} faults in five graphs");
    }
}

#[test]
fn pure_noise_gives_next_to_no_edges() {
    let edges = |seed| Npvar::default().fit_graph(&gaussian(1000, 20, seed)).unwrap().edges().len();
    assert!((0..10).map(edges).sum::<usize>() <= 2);
}

#[test]
fn a_weak_linear_edge_is_reported_as_a_close_call() {
    let data = table(["a", "b"], 1000, 2, |[a, b]| [a, 0.2 * a + b]);
    let found = Npvar::default().fit_graph(&data).unwrap();
    assert!(matches!(found.diagnostics(), [Diagnostic::CloseCalls { .. }]), "{:?}", found.diagnostics());
    assert!(matches!(found.edges(), [edge] if !edge.decided));
}

#[test]
fn bad_settings_and_orders_are_refused() {
    let data = gaussian(50, 2, 1);
    for npvar in [0.0, -1.0, f64::NAN, f64::INFINITY].map(|eta| Npvar::default().eta(eta)) {
        assert!(matches!(npvar.fit(&data), Err(Error::InvalidOption { option: npvar::error::Setting::Eta, .. })));
    }
    assert!(matches!(Npvar::default().split(Split::CrossFit(1)).fit(&data), Err(Error::InvalidValue { .. })));

    let select = |names: &[&str]| EdgeSelector::default().select(&data, &Order::new(names.iter().copied()).unwrap());
    assert!(matches!(select(&["x0"]), Err(Error::MissingName { name, .. }) if name == "x1"));
    assert!(matches!(select(&["x0", "x1", "y"]), Err(Error::UnknownName { name, .. }) if name == "y"));
}

#[test]
fn a_kernel_regressor_on_a_long_table_says_what_it_would_cost() {
    let error = Npvar::tuned(NadarayaWatson::default()).fit(&gaussian(200_000, 2, 1)).unwrap_err();
    assert!(matches!(error, Error::TooSlow { .. }));
    assert!(error.to_string().contains("minutes") && error.to_string().contains("spline"));
}
