//! Effects, against what an intervention would do.

use npvar::graph::{Link, MixedGraph};
use npvar::query::{Caveat, Contrast, Effect, Value};
use npvar::{Column, DataTable, Dataset, Discover, Error, Question};

use crate::common::{coin, columns, dag, gaussian, table, uniform, with_column};

/// w confounds x and y along curves, m mediates, and c is a collider. Moving x from 0 to 1 adds 1.5 to y.
fn confounded(seed: u64, rows: usize) -> Dataset {
    table(["w", "x", "m", "y", "c"], rows, seed, |[w, x, m, y, c]| {
        let x = (1.5 * w).sin() + 0.3 * w * w + x;
        let m = x * x * 0.5 + 0.5 * x + 0.7 * m;
        let y = m + 0.5 * x + w * w + y;
        [w, x, m, y, (0.5 * y).sin() + x.tanh() + 0.5 * c]
    })
}

const TRUE_GRAPH: &str = "w>x w>y x>m m>y x>y x>c y>c";

fn effect(data: &impl npvar::data::AsTable, graph: impl Into<MixedGraph>, question: Question) -> Effect {
    npvar::effect(data, &npvar::CausalModel::fit(data, graph).unwrap(), &question).unwrap()
}

fn covers(contrast: &Contrast, truth: f64) -> bool {
    contrast.low <= truth && truth <= contrast.high
}

#[test]
fn the_interval_covers_and_is_no_wider_than_it_must_be() {
    let question = Question::new("x", "y").from(0.0).to(1.0);
    let effects: Vec<Effect> =
        (0..100).map(|seed| effect(&confounded(seed, 600), &dag("wxmyc", TRUE_GRAPH), question.clone())).collect();
    assert!(effects.iter().all(|effect| effect.adjusted_for == ["w"] && effect.caveats.is_empty()));
    let contrasts = || effects.iter().map(|effect| &effect.contrasts[0]);
    let covered = contrasts().filter(|contrast| covers(contrast, 1.5)).count();
    let spread = (contrasts().map(|contrast| (contrast.estimate - 1.5).powi(2)).sum::<f64>() / 100.0).sqrt();
    let width = contrasts().map(|contrast| contrast.high - contrast.low).sum::<f64>() / 100.0;
    assert!(covered >= 89 && width < 1.3 * 3.92 * spread, "{covered} covered, width {width}, spread {spread}");
}

#[test]
fn a_learned_graph_gives_the_effect_at_the_quartiles_and_its_curve() {
    let effect = Discover::new().effect(&confounded(1, 3000), &Question::new("x", "y")).unwrap();
    let truth = |contrast: &Contrast| match (&contrast.from, &contrast.to) {
        (Value::Number(a), Value::Number(b)) => 0.5 * (b * b - a * a) + b - a,
        _ => panic!("{contrast:?}"),
    };
    assert!(effect.adjusted_for == ["w"] && effect.curve.len() == 19);
    assert!(
        effect.contrasts.iter().chain(&effect.curve).all(|point| (point.estimate - truth(point)).abs() < 0.3),
        "{effect:?}"
    );
    assert!(effect.to_string().starts_with("Setting x to ") && effect.findings()[0].contains("raises the mean of y"));
}

#[test]
fn weak_confounders_that_the_graph_lacks_are_adjusted_for() {
    let noise = gaussian(2000, 12, 1);
    let weak = noise.columns(2, 10).column_sum();
    let x = |row: usize| coin(0.15 * weak[row], noise[(row, 0)]);
    let values = noise.map_with_location(|row, j, value| [x(row), x(row) + 0.2 * weak[row] + value, value][j.min(2)]);
    let names = Dataset::from_matrix(values.clone()).unwrap().names().to_vec();
    let effect = effect(&values, &npvar::Dag::from_edges(names, [("x0", "x1")]).unwrap(), Question::new("x0", "x1"));
    assert!(effect.adjusted_for.len() == 10 && covers(&effect.contrasts[0], 1.0), "{effect}");
}

#[test]
fn an_effect_that_differs_between_rows_is_averaged_over_them() {
    let is_covered = |&seed: &u64| {
        let data = table(["w", "x", "y"], 1000, seed, |[w, x, y]| {
            [w, coin(w - 1.0, x), coin(w - 1.0, x) * (1.0 + 2.0 * w) + w + y]
        });
        covers(&effect(&data, &dag("wxy", "w>x w>y x>y"), Question::new("x", "y")).contrasts[0], 1.0)
    };
    assert!((0..40).filter(is_covered).count() >= 34);
}

#[test]
fn each_label_is_compared_with_the_commonest_and_gaps_are_used() {
    let data = table(["w", "k", "y", "gap"], 3000, 1, |[w, k, y, gap]| {
        let k = f64::from(k + 0.7 * w > 0.3) + f64::from(k + 0.7 * w > 1.1);
        [w, k, [0.0, 2.0, -1.0][k as usize] + w + y, gap]
    });
    let cells = |name: &str| data.column(name).unwrap().iter().zip(data.column("gap").unwrap());
    let all = [
        ("w", Column::numbers(cells("w").map(|(&w, &gap)| (gap > -1.0).then_some(w)))),
        ("k", Column::labels(cells("k").map(|(&k, _)| ["none", "diet", "drug"][k as usize]))),
        ("y", Column::numbers(cells("y").map(|(&y, &gap)| (gap < 1.5).then_some(y)))),
    ];
    let effect = effect(&DataTable::from_columns(all).unwrap(), &dag("wky", "w>k w>y k>y"), Question::new("k", "y"));
    let [diet, drug] = &effect.contrasts[..] else { panic!("{effect}") };
    assert_eq!([&diet.from, &diet.to, &drug.to], [&"none".into(), &"diet".into(), &"drug".into()]);
    assert!((diet.estimate - 2.0).abs() < 0.15 && (drug.estimate + 1.0).abs() < 0.2, "{effect}");
    assert!(matches!(effect.caveats[..], [Caveat::RowsLeftOut { count: 150..250, .. }]));
}

#[test]
fn what_is_known_to_come_later_is_not_adjusted_for() {
    let data = table(["x", "m", "y"], 500, 1, |[x, m, y]| [x, 0.05 * x + m, x + m + y]);
    let knowledge = npvar::Knowledge::new().tier(1, ["x"]).tier(2, ["m"]).tier(3, ["y"]);
    let effect = Discover::new().knowledge(knowledge).effect(&data, &Question::new("x", "y")).unwrap();
    assert!(effect.adjusted_for.is_empty(), "{effect}");
}

#[test]
fn subjects_own_levels_do_not_confound_it() {
    let (noise, levels) = (gaussian(1000, 2, 1), gaussian(100, 1, 2));
    let values = noise.map_with_location(|row, j, value| {
        [value, 0.5 * noise[(row, 0)] + value + 3.0 * levels[row / 10]][j] + levels[row / 10]
    });
    let table = with_column(
        &Dataset::new(["x", "y"], values).unwrap(),
        "id",
        Column::numbers((0..1000).map(|row| f64::from(row / 10))),
    );
    let question = Question::new("x", "y").from(0.0).to(1.0);
    let model = Discover::new().group("id").fit_to(&table, &dag("xy", "x>y")).unwrap();
    let contrast = &npvar::effect(&table, &model, &question).unwrap().contrasts[0];
    assert!(covers(contrast, 0.5) && contrast.high < 1.0, "{contrast:?}");
}

#[test]
fn it_says_what_the_graph_leaves_in_doubt() {
    let data = table(["a", "b", "c"], 1000, 1, |[a, b, c]| [a, a + b, c]);
    let ask = |cause: &str, outcome: &str, link| {
        effect(&data, MixedGraph::new(["a", "b", "c"], [("a", "b", link)]).unwrap(), Question::new(cause, outcome))
    };
    let upstream = ask("b", "a", Link::Directed);
    assert!(
        matches!(upstream.caveats[..], [Caveat::Upstream { firm: true, .. }]) && upstream.contrasts[0].estimate == 0.0
    );
    assert!(matches!(ask("b", "a", Link::Undecided).caveats[..], [Caveat::Upstream { firm: false, .. }]));
    let either_way = &ask("a", "b", Link::Undecided).contrasts[0];
    assert_eq!(either_way.range, Some((0.0, either_way.estimate)));
    let unrelated = ask("a", "c", Link::Directed);
    assert!(
        matches!(unrelated.caveats[..], [Caveat::NoPath { firm: true, .. }]) && covers(&unrelated.contrasts[0], 0.0)
    );
    assert!(ask("a", "b", Link::Confounded).to_string().contains("A confounded edge is in the way (a <-> b)"));
}

#[test]
fn it_says_when_the_values_hardly_overlap() {
    let is_poor = |slope: f64, to: f64| {
        let data = table(["w", "x", "y"], 1000, 1, |[w, x, y]| [w, slope * w + uniform(x), w + y]);
        let effect = effect(&data, &dag("wxy", "w>x w>y x>y"), Question::new("x", "y").from(-0.5).to(to));
        effect.caveats.iter().any(|caveat| matches!(caveat, Caveat::PoorOverlap { .. }))
    };
    assert_eq!([is_poor(0.3, 0.5), is_poor(3.0, 4.0), is_poor(0.3, 50.0)], [false, true, true]);
}

#[test]
fn a_bad_question_is_refused() {
    let data = table(["a", "b"], 100, 1, |row| row);
    let table =
        DataTable::from_columns(columns(&data).into_iter().chain([("same".into(), Column::labels(["x"; 100]))]))
            .unwrap();
    let error = |question: Question| Discover::new().effect(&table, &question).unwrap_err();
    assert!(matches!(error(Question::new("a", "z")), Error::UnknownName { .. }));
    assert!(matches!(error(Question::new("same", "a")), Error::NotAVariable { .. }));
    assert!(matches!(error(Question::new("a", "a")), Error::InvalidOption { .. }));
    assert!(matches!(error(Question::new("a", "b").to("much")), Error::InvalidOption { .. }));
}
