//! Interventions, against what they would do, and the causes of unusual rows.

use npvar::graph::{Link, MixedGraph};
use npvar::query::{Explanation, Outcome, Status, Value, WhatIf};
use npvar::{
    CausalModel, Column, DataTable, Dataset, Discover, Error, Intervention, Knowledge, Question, explain, what_if,
};

use crate::common::{coin, columns, dag, effect, table, with_column};

/// w confounds x and y, and z follows y. `faults` are added to the noises.
fn plant(rows: usize, seed: u64, faults: [f64; 4]) -> Dataset {
    table(["w", "x", "y", "z"], rows, seed, |noise| {
        let [w, x, y, z] = std::array::from_fn(|j| noise[j] + faults[j]);
        let x = w.sin() + x;
        let y = 0.5 * x * x + x + w + 0.5 * y;
        [w, x, y, 2.0 * y + z]
    })
}

fn model(data: &Dataset) -> CausalModel {
    CausalModel::fit(data, &dag("wxyz", "w>x w>y x>y y>z")).unwrap()
}

fn set(name: &str, value: impl Into<Value>) -> Intervention {
    Intervention::new().set(name, value)
}

fn of<'a>(answer: &'a WhatIf, name: &str) -> &'a Outcome {
    answer.variables.iter().rfind(|outcome| outcome.name == name).unwrap()
}

#[test]
fn one_setting_gives_the_mean_of_the_effect_s_arm() {
    let data = plant(800, 1, [0.0; 4]);
    let answer = what_if(&data, &model(&data), &set("x", 1.0)).unwrap();
    assert!(answer.status == Status::Estimated && of(&answer, "w").status == Status::Unaffected, "{answer}");
    assert!(answer.headline().starts_with("With x set to 1, there is a clear change in y, z."), "{answer}");
    for name in ["y", "z"] {
        let effect = effect(&data, &dag("wxyz", "w>x w>y x>y y>z"), Question::new("x", name).to(1.0));
        let [arm, mean] = [effect.contrasts[0].arms[1].mean, of(&answer, name).after.unwrap().estimate];
        assert!((arm - mean).abs() < 1e-12, "{arm} against {mean}");
    }
}

#[test]
fn a_missing_edge_is_no_proof_of_no_change() {
    let data = table(["t", "y", "n"], 20_000, 1, |[t, y, n]| [coin(0.0, t), 0.08 * coin(0.0, t) + y, n]);
    let learned = Discover::new().knowledge(Knowledge::new().first(["t"])).fit(&data).unwrap();
    for model in [learned, CausalModel::fit(&data, &dag("tyn", "")).unwrap()] {
        let answer = what_if(&data, &model, &set("t", 1.0)).unwrap();
        let change = of(&answer, "y").change.unwrap();
        assert!(model.edges().is_empty() && change.low > 0.0 && change.contains(0.04), "{answer}");
        assert!(of(&answer, "n").change.is_some_and(|change| change.contains(0.0) && change.low < change.high));
    }
}

#[test]
fn two_doses_can_be_set_together() {
    let data = table(["a", "b", "y"], 10_000, 1, |[a, b, y]| [a, b, a + b + 0.5 * a * b + 0.5 * y]);
    let answer = what_if(&data, &npvar::discover(&data).unwrap(), &set("a", 1.0).set("b", 1.0)).unwrap();
    assert!((of(&answer, "y").after.unwrap().estimate - 2.5).abs() < 0.1, "{answer}");
}

#[test]
fn a_shift_or_a_scale_moves_each_row_from_its_own_value() {
    let data = plant(3000, 1, [0.0; 4]);
    let model = model(&data);
    let shift = Intervention::new().shift("y", 0.5);
    let answer = what_if(&data, &model, &Intervention::new().shift("x", 0.3)).unwrap();
    let x = of(&answer, "x");
    assert!((x.after.unwrap().estimate - x.before - 0.3).abs() < 1e-9, "{answer}");
    assert!((of(&answer, "y").change.unwrap().estimate - 0.345).abs() < 0.03, "{answer}");
    let replayed = model.replay(&data, &shift).unwrap();
    assert_eq!(replayed.column("y").unwrap()[0], data.column("y").unwrap()[0] + 0.5);
    assert!((replayed.column("z").unwrap()[0] - data.column("z").unwrap()[0] - 1.0).abs() < 0.1);
    let [plain, doubled] =
        [1.0, 2.0].map(|factor| model.sample_if(&Intervention::new().scale("w", factor), 5, 1).unwrap());
    assert_eq!(doubled.column("w").unwrap()[0], 2.0 * plain.column("w").unwrap()[0]);

    assert_eq!(what_if(&data, &model, &Intervention::new().shift("x", 4.0)).unwrap().status, Status::NoOverlap);
    assert!(matches!(
        what_if(&data, &model, &Intervention::new().scale("x", f64::NAN)),
        Err(Error::InvalidValue { .. })
    ));
}

#[test]
fn an_equal_table_is_the_model_s_own() {
    let values =
        plant(500, 1, [0.0; 4]).values().map_with_location(|row, j, x| if (row + j) % 9 == 0 { f64::NAN } else { x });
    let read = || DataTable::from_numbers(["w", "x", "y", "z"], values.clone()).unwrap();
    let data = read();
    let model = npvar::discover(&data).unwrap();
    assert_eq!(explain(&read(), &model, &data).unwrap(), explain(&data, &model, &data).unwrap());
    assert_eq!(what_if(&read(), &model, &set("x", 1.0)).unwrap(), what_if(&data, &model, &set("x", 1.0)).unwrap());
}

#[test]
fn several_variables_and_labels_can_be_set() {
    let data = table(["a", "t", "y"], 3000, 1, |[a, t, y]| [a, coin(a, t), coin(2.0 * coin(a, t) + a - 1.0, y)]);
    let mut all = columns(&data);
    for (j, labels) in [(1, ["off", "on"]), (2, ["no", "yes"])] {
        all[j].1 = Column::labels(data.values().column(j).iter().map(|&value| labels[value as usize]));
    }
    let data = DataTable::from_columns(all).unwrap();
    let model = CausalModel::fit(&data, &dag("aty", "a>t a>y t>y")).unwrap();
    let answer = what_if(&data, &model, &set("t", "on").set("a", -1.0)).unwrap();
    let share = of(&answer, "y");
    assert!(share.label.as_deref() == Some("yes") && share.after.unwrap().contains(0.5), "{answer}");
    let drawn = model.sample_if(&set("t", "on").set("a", -1.0), 4000, 1).unwrap();
    assert!(drawn.column("t").unwrap().iter().all(|&place| place == 1.0));
    assert!((drawn.column("y").unwrap().iter().sum::<f64>() / 4000.0 - 0.5).abs() < 0.06);
    assert!(matches!(what_if(&data, &model, &set("t", "half")), Err(Error::UnknownLevel { .. })));
    assert!(matches!(what_if(&data, &model, &set("a", 0.0).set("a", 1.0)), Err(Error::InvalidValue { .. })));
}

#[test]
fn each_doubt_has_its_status() {
    let data = table(["a", "b", "c"], 1000, 1, |[a, b, c]| [a, 2.0 * a + b, c]);
    let ask = |link: Link, value: f64| {
        let graph = MixedGraph::new(["a", "b", "c"], [("a", "b", link)]).unwrap();
        what_if(&data, &CausalModel::fit(&data, graph).unwrap(), &set("a", value)).unwrap()
    };
    let far = ask(Link::Directed, 10.0);
    assert!(far.status == Status::NoOverlap && far.headline().starts_with("This is an extrapolation"), "{far}");
    assert!((of(&far, "b").after.unwrap().estimate - 20.0).abs() < 1.0, "{far}");

    let open = ask(Link::Undecided, 1.0);
    let either = of(&open, "b").after.unwrap();
    assert_eq!([of(&open, "b").status, of(&open, "c").status], [Status::Undecided, Status::Estimated]);
    assert!(either.low < 0.1 && either.high > 1.9 && open.headline().contains("No answer for b"), "{open}");

    let graph = MixedGraph::new(["a", "b", "c"], [("a", "b", Link::Directed), ("a", "b", Link::Confounded)]).unwrap();
    let hidden = what_if(&data, &CausalModel::fit(&data, graph).unwrap(), &set("a", 1.0)).unwrap();
    assert_eq!((hidden.status, of(&hidden, "b").after), (Status::NotIdentified, None));
}

#[test]
fn a_replayed_row_keeps_its_own_noise() {
    let (data, rows) = (plant(3000, 1, [0.0; 4]), plant(50, 2, [0.0; 4]));
    let replayed = model(&data).replay(&rows, &set("x", 1.0)).unwrap();
    assert_eq!(replayed.column("w"), rows.column("w"));
    for row in 0..50 {
        let [x, y, z] = ["x", "y", "z"].map(|name| rows.column(name).unwrap()[row]);
        let change = 1.5 - 0.5 * x * x - x;
        assert!((replayed.column("y").unwrap()[row] - y - change).abs() < 0.25);
        assert!((replayed.column("z").unwrap()[row] - z - 2.0 * change).abs() < 0.6);
    }
}

fn first_causes(explanation: &Explanation, name: &str) -> usize {
    explanation.rows.iter().filter(|row| row.causes[0].name == name).count()
}

#[test]
fn a_fault_is_named_and_its_consequences_are_not() {
    let data = plant(2000, 1, [0.0; 4]);
    let (model, ordinary) = (model(&data), plant(2000, 2, [0.0; 4]));
    let calm = explain(&data, &model, &ordinary).unwrap();
    let unusual = calm.rows.iter().filter(|row| !row.ordinary).count();
    assert!((60..140).contains(&unusual) && calm.mechanisms.iter().all(|own| !own.changed), "{calm}");
    for (j, name) in ["w", "x", "y", "z"].into_iter().enumerate() {
        // Far past the data, y curves away from x faster than its fitted effect could excuse.
        for size in [5.0, if name == "w" || name == "x" { 6.0 } else { 50.0 }] {
            let found =
                explain(&data, &model, &plant(200, 3, std::array::from_fn(|k| size * f64::from(k == j)))).unwrap();
            let blamed = found
                .rows
                .iter()
                .flat_map(|row| &row.causes)
                .filter(|cause| cause.unusual && cause.name != name)
                .count();
            assert!(first_causes(&found, name) >= 185 && blamed <= 20, "{name}, by {size}: {blamed} blamed\n{found}");
            assert!(
                found.mechanisms[0].name == name && found.mechanisms[0].changed && !found.mechanisms[1].changed,
                "{found}"
            );
        }
    }
}

#[test]
fn rows_may_come_in_any_form_but_need_every_variable() {
    let data =
        with_column(&plant(1000, 1, [0.0; 4]), "shift", Column::labels((0..1000).map(|row| ["day", "night"][row % 2])));
    let model = CausalModel::fit(&data, &dag("wxyz", "w>x w>y x>y y>z")).unwrap();
    let mut rows = vec![
        ("note", Column::labels(["a", "b", "c"])),
        ("z", Column::numbers([30.0, 0.0, 5.0])),
        ("y", Column::numbers([Some(0.0), Some(0.0), None])),
        ("x", Column::numbers([0.0, 0.0, 1.2])),
        ("shift", Column::labels(["day", "dusk", "night"])),
        ("w", Column::numbers([0.0, 0.0, 0.3])),
    ];
    let found = explain(&data, &model, &DataTable::from_columns(rows.clone()).unwrap()).unwrap();
    let [far, unseen] = [0, 1].map(|row| &found.rows[row].causes[0]);
    assert!(
        far.name == "z" && matches!(far.expected, Value::Number(mean) if mean.abs() < 0.3) && far.p_value < 1e-9,
        "{found}"
    );
    assert_eq!((&unseen.name[..], &unseen.value, unseen.unusual), ("shift", &"dusk".into(), true));
    assert!(found.rows[2].ordinary && found.rows[2].causes.iter().all(|cause| cause.name != "y"));
    rows.pop();
    assert!(
        matches!(explain(&data, &model, &DataTable::from_columns(rows).unwrap()), Err(Error::MissingName { name, .. }) if name == "w")
    );
}
