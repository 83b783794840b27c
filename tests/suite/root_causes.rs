//! `explain`: which mechanism has changed, and when none has.

use npvar::model::Explanation;
use npvar::{CausalModel, Column, DataTable, Dataset, Discover};

use crate::common::{columns, dag, gaussian, table, uniform, with_column};

/// The names of the mechanisms that have changed, and of the candidates, each sorted.
fn blamed(found: &Explanation) -> [Vec<&str>; 2] {
    [false, true].map(|is_candidate| {
        let own = found.mechanisms.iter().filter(|own| if is_candidate { own.candidate } else { own.changed });
        let mut names: Vec<&str> = own.map(|own| &own.name[..]).collect();
        names.sort_unstable();
        names
    })
}

/// A linear chain with normal noise, whose direction no table shows. `faults` are added to the noises.
fn line(rows: usize, seed: u64, faults: [f64; 4]) -> Dataset {
    table(["a", "b", "c", "d"], rows, seed, |noise| {
        let a = noise[0] + faults[0];
        let b = a + 0.4 * noise[1] + faults[1];
        let c = b + 0.4 * noise[2] + faults[2];
        [a, b, c, c + 0.4 * noise[3] + faults[3]]
    })
}

fn true_line(data: &Dataset) -> CausalModel {
    CausalModel::fit(data, &dag("abcd", "a>b b>c c>d")).unwrap()
}

#[test]
fn undecided_directions_never_blame_the_wrong_variable() {
    for seed in 0..8 {
        let model = npvar::discover(&line(1000, seed, [0.0; 4])).unwrap();
        let found = model.explain(&line(20, 100 + seed, [5.0, 0.0, 0.0, 0.0])).unwrap();
        let [changed, candidates] = blamed(&found);
        assert!(changed == ["a"] || (changed.is_empty() && candidates.contains(&"a")), "seed {seed}: {found}");
    }
}

#[test]
fn a_weak_parent_that_is_far_out_does_not_excuse_its_child() {
    let draw = |rows, seed, fault: f64| {
        table(["m", "c"], rows, seed, |[m, c]| [m + 40.0 * fault, 0.3 * (m + 40.0 * fault) + c + 600.0 * fault])
    };
    let model = CausalModel::fit(&draw(500, 1, 0.0), &dag("mc", "m>c")).unwrap();
    assert_eq!(blamed(&model.explain(&draw(30, 2, 1.0)).unwrap())[0], ["c", "m"]);
}

#[test]
fn a_constant_can_be_the_cause_and_the_time_cannot() {
    let draw = |first: usize, rows: usize, errors: f64| {
        let data = with_column(&line(rows, first as u64, [0.0; 4]), "errors", Column::numbers(vec![errors; rows]));
        let mut columns: Vec<(String, Column)> = data
            .names()
            .iter()
            .map(|name| (name.clone(), Column::numbers(data.column(name).unwrap().to_vec())))
            .collect();
        columns.push(("step".into(), Column::numbers((first..first + rows).map(|step| step as f64))));
        DataTable::from_columns(columns).unwrap()
    };
    let model = Discover::new().time("step").fit(&draw(0, 500, 0.0)).unwrap();
    let calm = model.explain(&draw(500, 300, 0.0)).unwrap();
    assert!(blamed(&calm).concat().is_empty() && calm.unusual_count < 30, "{calm}");
    let found = model.explain(&draw(500, 20, 7.0)).unwrap();
    assert!(blamed(&found)[0] == ["errors"] && found.rows.iter().all(|row| row.causes[0].name == "errors"), "{found}");
}

#[test]
fn an_exact_formula_passes_the_blame_on() {
    let draw = |rows, seed, drop: f64| {
        table(["p", "u", "r"], rows, seed, |[p, u, _]| {
            let price = 10.0 + 2.0 * uniform(p);
            let units = 200.0 - 8.0 * price - drop + 6.0 * u;
            [price, units, price * units]
        })
    };
    let model = CausalModel::fit(&draw(1000, 1, 0.0), &dag("pur", "p>u u>r p>r")).unwrap();
    assert_eq!(blamed(&model.explain(&draw(100, 2, 18.0)).unwrap())[0], ["u"]);
}

#[test]
fn a_changed_mix_of_categories_is_a_changed_mechanism() {
    let draw = |seed, cut: f64| {
        let noise = gaussian(1000, 2, seed);
        let kinds: Vec<usize> =
            noise.column(0).iter().map(|&x| usize::from(x > cut) + usize::from(x > cut + 1.0)).collect();
        let costs = kinds.iter().enumerate().map(|(row, &kind)| kind as f64 + 0.3 * noise[(row, 1)]);
        let labels = Column::labels(kinds.iter().map(|&kind| ["toys", "tools", "bikes"][kind]));
        DataTable::from_columns([("k", labels), ("c", Column::numbers(costs))]).unwrap()
    };
    let model = CausalModel::fit(&draw(1, 0.0), &dag("kc", "k>c")).unwrap();
    assert_eq!(blamed(&model.explain(&draw(2, 1.5)).unwrap())[0], ["k"]);
    assert!(blamed(&model.explain(&draw(2, 0.0)).unwrap())[0].is_empty());
}

#[test]
fn a_short_history_raises_no_more_false_alarms_than_promised() {
    let unusual = |seed| true_line(&line(60, seed, [0.0; 4])).explain(&line(500, 99, [0.0; 4])).unwrap().unusual_count;
    let total: usize = (0..10).map(unusual).sum();
    assert!((10..300).contains(&total), "{total} of 5000");
}

#[test]
fn a_parent_that_is_missing_does_not_make_its_child_look_changed() {
    let (model, rows) = (true_line(&line(1000, 1, [0.0; 4])), line(600, 2, [0.0; 4]));
    let mut with_missing = columns(&rows);
    with_missing[0].1 =
        Column::numbers(rows.column("a").unwrap().iter().enumerate().map(|(row, &a)| (row % 3 > 0).then_some(a)));
    let found = model.explain(&DataTable::from_columns(with_missing).unwrap()).unwrap();
    assert!(blamed(&found).concat().is_empty() && found.unusual_count < 45, "{found}");
}

#[test]
fn the_shares_of_a_change_follow_the_faults_and_sum_to_one() {
    let model = true_line(&line(2000, 1, [0.0; 4]));
    let found = model.explain_on(&line(1000, 2, [0.0, 0.75, 0.25, 0.0]), "d").unwrap();
    let share = |name: &str| found.mechanisms.iter().find(|own| own.name == name).unwrap().share.unwrap();
    approx::assert_abs_diff_eq!(["a", "b", "c", "d"].map(share).iter().sum::<f64>(), 1.0, epsilon = 1e-9);
    approx::assert_abs_diff_eq!(&["a", "b", "c", "d"].map(share)[..], &[0.0, 0.75, 0.25, 0.0][..], epsilon = 0.1);
    let calm = model.explain_on(&line(1000, 3, [0.0; 4]), "d").unwrap();
    assert!(calm.mechanisms.iter().all(|own| own.share.is_none()), "{calm}");
}

#[test]
fn in_series_a_row_is_judged_by_its_past_and_the_start_of_a_fault_is_found() {
    let series = |rows: usize, seed, fault_from: usize| {
        let mut values = gaussian(rows, 2, seed);
        for t in 1..rows {
            values[(t, 0)] += 0.9 * values[(t - 1, 0)] + if t >= fault_from { 3.0 } else { 0.0 };
            values[(t, 1)] += 0.5 * values[(t - 1, 1)] + 0.8 * values[(t - 1, 0)];
        }
        Dataset::new(["x", "y"], values).unwrap()
    };
    let found =
        Discover::new().lags(1).fit(&series(1500, 1, usize::MAX)).unwrap().explain(&series(200, 2, 120)).unwrap();
    assert_eq!(blamed(&found)[0], ["x"], "{found}");
    assert!((115..126).contains(&found.mechanisms[0].since.unwrap()), "{found}");
}

#[test]
fn rows_in_parts_give_the_explanation_of_the_whole() {
    let (model, rows) = (true_line(&line(500, 1, [0.0; 4])), line(300, 2, [0.0, 0.0, 1.0, 0.0]));
    let mut explainer = model.explainer(None).unwrap();
    for start in [0, 100, 200] {
        explainer.add(&Dataset::new(rows.names(), rows.values().rows(start, 100).into_owned()).unwrap()).unwrap();
    }
    let (in_parts, whole) = (explainer.finish().unwrap(), model.explain(&rows).unwrap());
    assert_eq!((&in_parts.rows, blamed(&in_parts)), (&whole.rows, blamed(&whole)));
    approx::assert_relative_eq!(in_parts.mechanisms[0].surprise, whole.mechanisms[0].surprise, max_relative = 1e-9);
}
