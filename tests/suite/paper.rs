//! What Gao, Ding and Aragam claim of the method.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use npvar::nalgebra::DMatrix;
use npvar::simulate::{Mechanism, Sample, Simulation};
use npvar::{Fitted, Knn, LeastSquares, NadarayaWatson, Npvar, Regressor, Spline};

use crate::common::{dag, layer_sets, table};

#[test]
fn the_layers_are_exact_more_often_with_more_rows() {
    let truth = dag("abcde", "a>c b>d c>e d>e");
    let sines = Mechanism::custom(|parents| parents.iter().map(|x| (2.0 * x).sin()).sum());
    let exact = |rows: usize| {
        let is_exact = |&seed: &u64| {
            let sample = Simulation::from_dag(truth.clone()).mechanism(sines.clone()).seed(seed).sample(rows).unwrap();
            let layering = Npvar::new(Knn::default()).eta(0.15).seed(seed).fit(&sample.data).unwrap();
            layer_sets(layering.order()) == layer_sets(&truth.order())
        };
        (0..30).filter(is_exact).count()
    };
    let counts = [250, 1000, 4000].map(exact);
    assert!(counts[0] < counts[1] && counts[1] >= 22 && counts[2] >= 29, "{counts:?} of 30");
}

#[test]
fn paths_may_cancel() {
    // c is independent of a, since the path through b undoes the direct edge.
    let data = table(["a", "b", "c"], 2000, 1, |[a, b, c]| [a, a + b, (a + b) - a + c]);
    assert_eq!(Npvar::new(LeastSquares).fit(&data).unwrap().order().layers(), [["a"], ["b"], ["c"]]);
    assert_eq!(Npvar::default().fit_graph(&data).unwrap().dag(), &dag("abc", "a>b a>c b>c"));
}

#[test]
fn the_noise_s_spread_may_depend_on_a_parent() {
    // The noise's variance is 0.2 or 1.8 by the parent's sign, and 1 on average.
    let noise = |parent: f64, noise: f64| noise * (1.0 + 0.8 * parent.signum()).sqrt();
    let data = table(["a", "b", "c"], 3000, 1, |[a, b, c]| {
        let b = 1.5 * a.sin() + noise(a, b);
        [a, b, 1.5 * b.sin() + noise(b, c)]
    });
    for npvar in [Npvar::new(Knn::default()), Npvar::default()] {
        assert_eq!(npvar.fit(&data).unwrap().order().layers(), [["a"], ["b"], ["c"]]);
    }
}

#[test]
fn parents_may_interact_unless_the_regressor_is_additive() {
    let data = table(["a", "b", "c", "d"], 4000, 1, |[a, b, c, d]| {
        let c = 4.0 * a.tanh() * b.tanh() + c;
        [a, b, c, 0.5 * c + d]
    });
    let truth = layer_sets(&dag("abcd", "a>c b>c c>d").order());
    for npvar in [Npvar::new(NadarayaWatson::default()).eta(0.15), Npvar::default()] {
        assert_eq!(layer_sets(npvar.fit(&data).unwrap().order()), truth);
    }
    let additive = Npvar::tuned(Spline::default().interactions(false)).fit(&data).unwrap();
    assert!(additive.order().position_of("d") < additive.order().position_of("c"));
}

struct Counting(AtomicUsize);

impl Regressor for Counting {
    fn fit(&self, x: &DMatrix<f64>, y: &DMatrix<f64>) -> npvar::Result<Box<dyn Fitted>> {
        self.0.fetch_add(y.ncols(), Ordering::Relaxed);
        LeastSquares.fit(x, y)
    }
}

#[test]
fn each_layer_takes_one_regression_for_each_variable_left() {
    let Sample { data, dag, .. } = Simulation::erdos_renyi(10, 15).mechanism(Mechanism::Linear).sample(40_000).unwrap();
    let counting = Arc::new(Counting(AtomicUsize::new(0)));
    let layering = Npvar::new(counting.clone()).eta(0.04).fit(&data).unwrap();
    let expected: usize = layering.layers().iter().enumerate().map(|(k, layer)| k * layer.variables.len()).sum();
    assert_eq!(counting.0.load(Ordering::Relaxed), expected);
    // The count says little unless the layers are the true ones, and several.
    assert_eq!(layer_sets(layering.order()), layer_sets(&dag.order()));
    assert!(layering.layers().len() > 2);
}
