//! What the answers and the warnings print.

use npvar::error::Spelling;
use npvar::graph::{Link, MixedGraph};
use npvar::query::{Effect, Status, impulse_response};
use npvar::{CausalModel, Column, DataTable, Dataset, Diagnostic, Discover, Intervention, Knowledge, Question};

use crate::common::{coin, gaussian, table};

/// The lines of the first table in an answer, each as its words.
fn first_table(text: &str) -> Vec<Vec<&str>> {
    text.split("\n\n").nth(1).unwrap().lines().map(|line| line.split_whitespace().collect()).collect()
}

/// Twenty units over some years. Half of them get a law in the middle year, which adds 2.
fn policy(years: usize) -> Effect {
    let noise = gaussian(20 * years, 1, 1);
    let column = |of_row: &dyn Fn(usize) -> f64| Column::numbers((0..20 * years).map(of_row));
    let law = |row: usize| f64::from(row / years < 10 && row % years >= years / 2);
    let columns = [
        ("unit", column(&|row| (row / years) as f64)),
        ("year", column(&|row| (2000 + row % years) as f64)),
        ("law", column(&law)),
        ("rate", column(&|row| 2.0 * law(row) + 0.1 * noise[row])),
    ];
    let panel = DataTable::from_columns(columns).unwrap();
    Discover::new().group("unit").time("year").effect(&panel, &Question::new("law", "rate")).unwrap()
}

#[test]
fn a_policy_s_periods_are_a_table_and_far_ones_are_left_to_the_json() {
    let short = policy(6).to_string();
    let rows = first_table(&short);
    assert_eq!(rows.iter().map(|row| row[0]).collect::<Vec<_>>(), ["period", "-3", "-2", "0", "1", "2"]);
    for row in &rows[1..] {
        let truth = if row.ends_with(&["placebo"]) { 0.0 } else { 2.0 };
        assert!((row[1].parse::<f64>().unwrap() - truth).abs() < 0.3, "{short}");
    }
    let long = policy(40).to_string();
    assert!(first_table(&long).len() <= 16 && long.contains("all periods, from -20 to 19"), "{long}");
    assert!(!short.contains("all periods"), "{short}");
}

#[test]
fn subgroups_are_a_table() {
    let data = table(["sex", "t", "y"], 1000, 1, |[sex, t, y]| {
        let [sex, t] = [coin(0.0, sex), coin(0.0, t)];
        [sex, t, 3.0 * sex * t + y]
    });
    let discover = Discover::new().knowledge(Knowledge::new().before(["t"], ["sex"]));
    let text = discover.effect(&data, &Question::new("t", "y").by("sex")).unwrap().to_string();
    let rows = first_table(&text);
    assert_eq!(rows[0][..4], ["sex", "from", "to", "effect"]);
    assert_eq!([1, 2].map(|row| rows[row][3].parse::<f64>().unwrap().round().abs()), [0.0, 3.0], "{text}");
}

/// Eight columns that each act on `y`, and may come before `t` or after it.
fn open_timing() -> (Dataset, CausalModel) {
    let names = ["t", "y", "z1", "z2", "z3", "z4", "z5", "z6", "z7", "z8"];
    let data = table(names, 2000, 1, |mut row| {
        for j in 2..row.len() {
            row[j] += 0.3 * row[0];
            row[1] += row[j];
        }
        row
    });
    let mut edges = vec![("t", "y", Link::Directed)];
    for (j, &name) in names.iter().enumerate().skip(2) {
        edges.extend([(name, "t", Link::Undecided), (name, "y", Link::Directed)]);
        edges.extend(names[2..j].iter().map(|&other| (name, other, Link::Undecided)));
    }
    let model = Discover::new().fit_to(&data, MixedGraph::new(names, edges).unwrap()).unwrap();
    (data, model)
}

#[test]
fn an_undecided_effect_lists_all_the_columns_only_in_its_advice() {
    let (data, model) = open_timing();
    let effect = npvar::effect(&data, &model, &Question::new("t", "y")).unwrap();
    let text = effect.to_string();
    assert_eq!(effect.status, Status::Undecided);
    assert_eq!(first_table(&text).len(), 1 + effect.alternatives.len(), "{text}");
    let long_lists: Vec<&str> = text.lines().filter(|line| line.matches('z').count() > 5).collect();
    assert!(matches!(long_lists[..], [advice] if advice.starts_with("To settle it")), "{text}");
    assert!(text.contains("more, which the JSON output lists") && !text.contains("It adjusts for"), "{text}");
}

#[test]
fn undecided_variables_share_one_sentence() {
    let (data, model) = open_timing();
    let what_if = npvar::what_if(&data, &model, &Intervention::new().set("t", 1.0)).unwrap().to_string();
    let drivers = npvar::drivers(&data, &model, "y").unwrap().to_string();
    for text in [what_if, drivers] {
        assert!(text.matches("  undecided\n").count() > 1 && text.matches("the timing of").count() == 1, "{text}");
    }
}

#[test]
fn a_response_names_the_lags_that_have_no_answer_and_gives_each_reason_once() {
    let data = npvar::simulate::Simulation::chain(2).lags(2).sample(500).unwrap().data;
    let model = Discover::new().lags(2).fit(&data).unwrap();
    let far = impulse_response(&data, &model, &Question::new("x0", "x1").to(100.0)).unwrap();
    assert!(far.grounds(Spelling::default())[0].starts_with("Why there is no answer at lags 0 to 2: "), "{far}");

    let mut partial = impulse_response(&data, &model, &Question::new("x0", "x1")).unwrap();
    assert!(!partial.headline().contains("no answer"), "{partial}");
    partial.steps[0] = far.steps[0].clone();
    assert!(partial.headline().ends_with("There is no answer at lag 0, where the effect may be larger."), "{partial}");
}

fn warnings(data: &Dataset) -> Vec<String> {
    Diagnostic::warnings(npvar::discover(data).unwrap().diagnostics(), Spelling::default())
}

#[test]
fn columns_with_suspect_zeros_share_one_warning_and_no_list_ends_in_one_more() {
    let names = ["a", "b", "c", "d", "e"];
    let data = table(names, 500, 1, |row| row.map(|noise| if noise > 1.6 { 0.0 } else { 100.0 + 5.0 * noise }));
    let mut warnings = warnings(&data);
    warnings.retain(|warning| warning.contains("The value 0"));
    let names_all = |warning: &str| names.iter().all(|name| warning.contains(&format!("{name:?} (")));
    assert!(matches!(&warnings[..], [only] if names_all(only)), "{warnings:?}");
}

#[test]
fn a_treatment_that_the_table_is_sorted_by_is_no_time_stamp() {
    let treated = (0..200).map(|row| f64::from(row < 60)).collect();
    let data = Dataset::from_columns([("t", treated), ("y", Vec::from(gaussian(200, 1, 1).data))]).unwrap();
    assert!(warnings(&data).iter().all(|warning| !warning.contains("row counter")));
}

#[test]
fn one_missing_cell_is_not_zero_per_cent() {
    let cells = (0..5000).map(|row| (row > 0).then(|| f64::from(row).sin()));
    let summary = DataTable::from_columns([("x", Column::numbers(cells))]).unwrap().summary();
    assert!(summary.to_string().contains("Missing cells: 1 (under 0.1%)"), "{summary}");
}
