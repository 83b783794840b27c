//! Fitted mechanisms, in the data's units.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use npvar::nalgebra::dmatrix;
use npvar::{CausalModel, Column, DataTable, Error, Intervention, Mechanisms, Spline};

use crate::common::{dag, table, uniform};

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
        c.residuals(&data.values().columns(0, 2).into(), data.column("c").unwrap()).unwrap()[7],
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

#[test]
fn predictions_and_draws_extrapolate_alike() {
    let data = table(["a", "b"], 2000, 1, |[a, b]| [a, (0.7 * a + 0.2 * b).exp()]);
    let model = CausalModel::fit(&data, &dag("ab", "a>b")).unwrap();
    for far in [1.0, 6.0, 40.0] {
        let drawn = model.sample_if(&Intervention::new().set("a", far), 20_000, 1).unwrap();
        let predicted = model.predict(&drawn, "b").unwrap()[0].unwrap();
        assert_relative_eq!(drawn.column("b").unwrap().iter().sum::<f64>() / 20_000.0, predicted, max_relative = 0.02);
        assert_eq!(model.mechanisms().get("b").unwrap().predict(&dmatrix![far]).unwrap(), [predicted]);
    }
}

#[test]
fn each_of_many_categories_has_its_own_curve() {
    let data = table(["x", "noise"], 6000, 1, |[x, noise]| [10.0 + 10.0 * uniform(x), noise]);
    let [x, noise] = ["x", "noise"].map(|name| data.column(name).unwrap());
    // The names have another order than the bands of x.
    let name = |band: f64| format!("k{}", (band.clamp(0.0, 19.0) as usize * 7) % 20);
    let bands = Column::labels(x.iter().zip(noise).map(|(x, noise)| name(x + 0.2 * noise)));
    let data = DataTable::from_columns([("x", Column::numbers(x.iter().copied())), ("k", bands)]).unwrap();
    let middles = (0..20).map(|band| f64::from(band) + 0.5);
    let rows = DataTable::from_columns([("x", Column::numbers(middles.clone()))]).unwrap();
    let predicted = CausalModel::fit(&data, &dag("xk", "x>k")).unwrap().predictions(&rows, "k").unwrap();
    let labels = predicted.labels("prediction").unwrap();
    let found = predicted.column("prediction").unwrap().iter().map(|&place| labels[place as usize].clone());
    assert_eq!(Vec::from_iter(found), Vec::from_iter(middles.map(name)));
}

#[test]
fn many_ordered_categories_are_drawn_and_predicted_as_categories() {
    let data = table(["x", "noise"], 1200, 1, |[x, noise]| [6.0 + 6.0 * uniform(x), noise]);
    let [x, noise] = ["x", "noise"].map(|name| data.column(name).unwrap());
    let grades = x.iter().zip(noise).map(|(x, noise)| ((x + 0.7 * noise).clamp(0.0, 11.0) as u8).to_string());
    let grades = Column::ordered(grades, (0..12).map(|grade| grade.to_string())).unwrap();
    let data = DataTable::from_columns([("x", Column::numbers(x)), ("g", grades)]).unwrap();
    let model = CausalModel::fit(&data, &dag("xg", "x>g")).unwrap();
    let drawn = model.sample(2000, 1).unwrap();
    assert!(drawn.column("g").unwrap().iter().all(|place| place.fract() == 0.0 && (0.0..12.0).contains(place)));
    let predicted = model.predictions(&data, "g").unwrap();
    for row in 0..1200 {
        let total: f64 = predicted.names()[1..].iter().map(|name| predicted.column(name).unwrap()[row]).sum();
        assert_abs_diff_eq!(total, 1.0, epsilon = 1e-12);
    }
}
