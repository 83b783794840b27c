//! Interventions, against what they would do, and the causes of unusual rows.

use npvar::graph::{Link, MixedGraph};
use npvar::query::{Explanation, Outcome, Status, Value, WhatIf};
use npvar::{CausalModel, Column, DataTable, Dataset, Error, Intervention, Question, explain, what_if};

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
fn intervals_cover_and_agree_with_the_effect() {
    let mut covered = 0;
    for seed in 0..10 {
        let data = plant(800, seed, [0.0; 4]);
        let answer = what_if(&data, &model(&data), &set("x", 1.0)).unwrap();
        assert!(answer.status == Status::Estimated && !of(&answer, "w").moved, "{answer}");
        let (y, z) = (of(&answer, "y").after.unwrap(), of(&answer, "z").after.unwrap());
        assert!(y.high - y.low < 0.4, "{answer}");
        covered += usize::from((y.low..y.high).contains(&1.5)) + usize::from((z.low..z.high).contains(&3.0));
        let contrast = effect(&data, &dag("wxyz", "w>x w>y x>y y>z"), Question::new("x", "y").from(0.0).to(1.0))
            .contrasts
            .remove(0);
        assert!((contrast.arms[1].mean - y.estimate).abs() < (contrast.high - contrast.low + y.high - y.low) / 2.0);
    }
    assert!(covered >= 17, "{covered} of 20");
}

#[test]
fn a_slight_interaction_counts_on_a_learned_graph() {
    let data = table(["a", "b", "y"], 10_000, 1, |[a, b, y]| [a, b, a + b + 0.17 * a * b + y]);
    let answer = what_if(&data, &npvar::discover(&data).unwrap(), &set("a", 1.2).set("b", 1.2)).unwrap();
    assert!((of(&answer, "y").after.unwrap().estimate - (2.4 + 0.17 * 1.2 * 1.2)).abs() < 0.1, "{answer}");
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
    assert!(share.label.as_deref() == Some("yes") && (share.after.unwrap().estimate - 0.5).abs() < 0.06, "{answer}");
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
        for size in [5.0, 50.0] {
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
