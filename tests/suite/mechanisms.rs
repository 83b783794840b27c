//! Fitted mechanisms, in the data's units.

use approx::assert_abs_diff_eq;
use npvar::nalgebra::dmatrix;
use npvar::{CausalModel, Error, Mechanisms, Spline};

use crate::common::{dag, table};

#[test]
fn predictions_residuals_and_curves_follow_the_truth() {
    let sample =
        |seed| table(["a", "b", "c"], 4000, seed, |[a, b, c]| [a, 10.0 * b, 100.0 + 3.0 * a.sin() + 2.0 * b + c]);
    let (data, fresh) = (sample(1), sample(2));
    let mechanisms = Mechanisms::fit(&data, &dag("abc", "a>c b>c"), &Spline::default()).unwrap();
    let c = mechanisms.get("c").unwrap();

    assert_abs_diff_eq!(c.predict(&dmatrix![1.0, 5.0]).unwrap()[0], 101.0 + 3.0 * 1f64.sin(), epsilon = 0.15);
    let signal = 9.0 * (1.0 - (-2f64).exp()) / 2.0 + 4.0;
    assert_abs_diff_eq!(c.r_squared().unwrap(), signal / (signal + 1.0), epsilon = 0.01);
    assert_abs_diff_eq!(
        c.residuals().unwrap()[7],
        data.column("c").unwrap()[7] - c.predict(&data.values().columns(0, 2).into()).unwrap()[7],
        epsilon = 1e-9
    );
    let errors = c
        .predict(&fresh.values().columns(0, 2).into())
        .unwrap()
        .into_iter()
        .zip(fresh.column("c").unwrap())
        .map(|(f, y)| (f - y).powi(2));
    assert_abs_diff_eq!(errors.sum::<f64>() / 4000.0, 1.0, epsilon = 0.07);

    let level = c.effect("a", &[0.0]).unwrap()[0];
    for (a, mean) in c.curve("a").unwrap().into_iter().filter(|(a, _)| a.abs() < 2.0) {
        assert_abs_diff_eq!(mean - level, 3.0 * a.sin(), epsilon = 0.2);
    }

    assert_eq!(mechanisms.get("a").unwrap().r_squared().unwrap(), 0.0);
    assert!(matches!(c.predict(&dmatrix![1.0]), Err(Error::SizeMismatch { .. })));
    assert!(matches!(c.predict(&dmatrix![1.0, f64::NAN]), Err(Error::NotFinite { column, .. }) if column == "b"));
    assert!(matches!(c.curve("c"), Err(Error::MissingName { .. })));
}

#[test]
fn a_model_of_one_s_own_graph_predicts_and_samples() {
    let sample = |seed| table(["a", "b"], 3000, seed, |[a, b]| [a, a * a + 0.5 * b]);
    let (model, fresh) = (CausalModel::fit(&sample(1), &dag("ab", "a>b")).unwrap(), sample(2));
    let predicted = model.predict(&fresh, "b").unwrap();
    let squares = predicted.iter().zip(fresh.column("b").unwrap()).map(|(mean, b)| (mean.unwrap() - b).powi(2));
    assert_abs_diff_eq!(squares.sum::<f64>() / 3000.0, 0.25, epsilon = 0.03);

    let drawn = model.sample(20_000, 1).unwrap();
    let squares = drawn.column("a").unwrap().iter().zip(drawn.column("b").unwrap()).map(|(a, b)| (b - a * a).powi(2));
    assert_abs_diff_eq!(squares.sum::<f64>() / 20_000.0, 0.25, epsilon = 0.03);
    assert_eq!(drawn, model.sample(20_000, 1).unwrap());
}
