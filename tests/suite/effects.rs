//! Effects, against what an intervention would do.

use npvar::graph::{Link, MixedGraph};
use npvar::query::{Caveat, Contrast, Effect, Method, Status, Value};
use npvar::{CausalModel, Column, DataTable, Dataset, Discover, Error, Knowledge, Question};

use crate::common::{coin, columns, covers, dag, effect, gaussian, table, uniform, with_column};

/// w confounds x and y along curves, m mediates, and c is a collider. Moving x from 0 to 1 adds 1.5 to y.
fn confounded(seed: u64, rows: usize) -> Dataset {
    table(["w", "x", "m", "y", "c"], rows, seed, |[w, x, m, y, c]| {
        let x = (1.5 * w).sin() + 0.3 * w * w + x;
        let m = x * x * 0.5 + 0.5 * x + 0.7 * m;
        let y = m + 0.5 * x + w * w + y;
        [w, x, m, y, (0.5 * y).sin() + x.tanh() + 0.5 * c]
    })
}

fn asked() -> Question {
    Question::new("t", "y")
}

/// The answer when z acts on t and y.
fn adjusted(data: &impl npvar::data::AsTable) -> Effect {
    effect(data, &dag("zty", "z>t z>y t>y"), asked())
}

/// The table with a gap in one column wherever `is_gap` of its row and a uniform value from -1 to 1.
fn with_gaps(data: &Dataset, name: &str, is_gap: impl Fn(usize, f64) -> bool) -> DataTable {
    let (mut all, noise) = (columns(data), gaussian(data.nrows(), 1, 99));
    let cells =
        data.column(name).unwrap().iter().enumerate().map(|(row, &value)| (!is_gap(row, noise[row])).then_some(value));
    all.iter_mut().find(|column| column.0 == name).unwrap().1 = Column::numbers(cells);
    DataTable::from_columns(all).unwrap()
}

fn assert_withheld(effect: &Effect, status: Status) {
    assert!(effect.status == status && effect.contrasts.is_empty() && effect.curve.is_empty(), "{effect}");
    assert!(!effect.findings()[0].contains(|c: char| c.is_ascii_digit()), "{effect}");
}

#[test]
fn a_learned_graph_gives_the_effect_at_the_quartiles_and_its_curve() {
    let effect = Discover::new().effect(&confounded(1, 3000), &Question::new("x", "y")).unwrap();
    let truth = |contrast: &Contrast| match (&contrast.from, &contrast.to) {
        (Value::Number(a), Value::Number(b)) => 0.5 * (b * b - a * a) + b - a,
        _ => panic!("{contrast:?}"),
    };
    assert!(effect.adjusted_for == ["w"] && effect.curve.len() >= 17, "{effect}");
    assert!(
        effect
            .contrasts
            .iter()
            .chain(&effect.curve)
            .all(|point| (point.estimate - truth(point)).abs() <= 4.0 * point.standard_error),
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
    assert!(effect.adjusted_for.len() == 10 && (effect.contrasts[0].estimate - 1.0).abs() < 0.12, "{effect}");
}

#[test]
fn a_product_of_two_confounders_leaves_no_bias() {
    let mut errors = 0.0;
    for seed in 0..8 {
        let data = table(["a", "b", "t", "y"], 1500, seed, |[a, b, t, y]| {
            let t = coin(0.4 * a * b, t);
            [a, b, t, t + 2.0 * a * b + 0.5 * y]
        });
        let contrast = &effect(&data, &dag("abty", "a>t b>t a>y b>y t>y"), asked()).contrasts[0];
        assert!(contrast.standard_error < 0.035, "{contrast:?}");
        errors += contrast.estimate - 1.0;
    }
    assert!((errors / 8.0).abs() < 0.03, "{errors}");
}

#[test]
fn gaps_that_follow_from_what_was_seen_leave_no_bias() {
    let data = table(["z", "t", "y"], 4000, 1, |[z, t, y]| [z, coin(z, t), coin(z, t) + z + y]);
    for (name, by) in [("z", "y"), ("t", "y"), ("y", "z")] {
        let effect = adjusted(&with_gaps(&data, name, |row, noise| {
            coin(1.5 * data.column(by).unwrap()[row] - 1.5, noise) == 1.0
        }));
        assert!((effect.contrasts[0].estimate - 1.0).abs() < 0.13 && effect.rows == 4000, "{name}: {effect}");
    }
}

#[test]
fn each_label_is_compared_with_the_commonest() {
    let data = table(["z", "k", "y"], 3000, 1, |[z, k, y]| {
        let k = f64::from(k + 0.5 * z > 0.3) + f64::from(k + 0.5 * z > 1.1);
        [z, k, [0.0, 2.0, -1.0][k as usize] + z + y]
    });
    let labels = Column::labels(data.column("k").unwrap().iter().map(|&k| ["none", "diet", "drug"][k as usize]));
    let effect = adjusted(&with_column(&data, "t", labels));
    let [diet, drug] = &effect.contrasts[..] else { panic!("{effect}") };
    assert_eq!([&diet.from, &diet.to, &drug.to], [&"none".into(), &"diet".into(), &"drug".into()]);
    assert!((diet.estimate - 2.0).abs() < 0.15 && (drug.estimate + 1.0).abs() < 0.2, "{effect}");
}

#[test]
fn a_rare_large_value_counts_and_a_rare_event_makes_no_false_effect() {
    let buyers = table(["z", "t", "y"], 3000, 1, |[z, t, y]| {
        [z, coin(0.0, t), y - coin(0.0, t) + 1000.0 * f64::from(t < 0.0 && y > 1.7)]
    });
    assert!(adjusted(&buyers).contrasts[0].low > 20.0);
    let is_false = |&seed: &u64| {
        let data = table(["z", "t", "y"], 1000, seed, |[z, t, y]| [z, coin(-3.0, t), coin(-4.0, y)]);
        !covers(&effect(&data, &dag("ty", "t>y"), asked()).contrasts[0], 0.0)
    };
    assert!((0..40).filter(is_false).count() <= 3);
}

#[test]
fn a_confounder_is_not_lost_for_its_form() {
    let levels = gaussian(150, 1, 7);
    let data = table(["z", "t", "y"], 3000, 1, |[z, t, y]| {
        let site = (75.0 * (1.0 + uniform(z))) as usize;
        [site as f64, coin(levels[site], t), coin(levels[site], t) + 2.0 * levels[site] + y]
    });
    let mut named = columns(&data);
    named[0].1 = Column::labels(data.column("z").unwrap().iter().map(|site| format!("s{site}")));
    let (named, known) =
        (DataTable::from_columns(named).unwrap(), Discover::new().knowledge(Knowledge::new().first(["z"]).last(["y"])));
    for effect in [adjusted(&data), adjusted(&named), known.effect(&named, &asked()).unwrap()] {
        assert!((effect.contrasts[0].estimate - 1.0).abs() < 0.15 && effect.adjusted_for == ["z"], "{effect}");
    }
}

#[test]
fn all_that_came_before_is_adjusted_for_unless_the_user_s_graph_makes_it_an_instrument() {
    let data = table(["i", "t", "copy", "m", "y"], 2000, 1, |[i, t, _, m, y]| {
        let t = coin(i, t);
        [i, t, 1.0 - t, 0.05 * t + m, t + m + y]
    });
    let given = |before: &[&str]| Discover::new().knowledge(Knowledge::new().before(["t"], before.to_vec()));
    let ordered = given(&["i"]).effect(&data, &asked()).unwrap();
    assert!(ordered.method == Method::Order && ordered.adjusted_for == ["i"], "{ordered}");
    let graph = dag("ity", "i>t t>y");
    let drawn = effect(&data, &graph, asked());
    assert!(drawn.adjusted_for.is_empty() && covers(&drawn.contrasts[0], 1.0) && covers(&ordered.contrasts[0], 1.0));
    let required = Discover::new().knowledge(Knowledge::new().require("i", "y")).fit_to(&data, &graph).unwrap();
    assert_eq!(npvar::effect(&data, &required, &asked()).unwrap().adjusted_for, ["i"]);

    // What the user put first is no recoding, though it separates the arms.
    assert_withheld(&given(&["i", "copy"]).effect(&data, &asked()).unwrap(), Status::NoOverlap);
}

#[test]
fn what_came_before_must_be_known_columns_and_agree_with_the_rest() {
    let data = table(["z", "t", "y"], 200, 1, |row| row);
    let error = |knowledge: Knowledge| Discover::new().knowledge(knowledge).effect(&data, &asked()).unwrap_err();
    assert!(matches!(error(Knowledge::new().before(["t"], ["w"])), Error::UnknownName { .. }));
    assert!(matches!(error(Knowledge::new().before(["t"], ["t"])), Error::Contradiction { .. }));
    assert!(matches!(error(Knowledge::new().last(["z"]).before(["t"], ["z"])), Error::Contradiction { .. }));
    let model = Discover::new().knowledge(Knowledge::new().before(["t"], ["z"])).fit_to(&data, &dag("zty", "t>z t>y"));
    assert!(matches!(npvar::effect(&data, &model.unwrap(), &asked()), Err(Error::Contradiction { .. })));
}

#[test]
fn a_date_is_adjusted_for_with_its_weekday_and_its_season() {
    let noise = gaussian(1460, 2, 1);
    let rush = |day: usize| f64::from(day % 7 > 4) + (day as f64 * std::f64::consts::TAU / 365.25).sin() / 2.0;
    let values = noise.map_with_location(|day, j, value| [coin(rush(day) - 0.3, value), 2.0 * rush(day) + value][j]);
    let days = Column::dates((0..1460).map(|day| 18_000.0 + f64::from(day)));
    let data = with_column(&Dataset::new(["t", "y"], values).unwrap(), "day", days);
    let effect = Discover::new().knowledge(Knowledge::new().before(["t"], ["day"])).effect(&data, &asked()).unwrap();
    assert!(effect.contrasts[0].estimate.abs() < 0.15 && effect.contrasts[0].standard_error < 0.08, "{effect}");
}

#[test]
fn small_sites_are_compared_with_themselves() {
    let levels = gaussian(800, 1, 7);
    let data = table(["site", "t", "y"], 4000, 1, |[site, t, y]| {
        let site = (400.0 * (1.0 + uniform(site))) as usize;
        [site as f64, coin(levels[site], t), 2.0 * levels[site] + y]
    });
    let mut named = columns(&data);
    named[0].1 = Column::labels(data.column("site").unwrap().iter().map(|site| format!("s{site}")));
    let discover = Discover::new().knowledge(Knowledge::new().before(["t"], ["site"]));
    let effect = discover.effect(&DataTable::from_columns(named).unwrap(), &asked()).unwrap();
    assert!(effect.contrasts[0].estimate.abs() < 0.11, "{effect}");
    assert!(effect.findings()[0].ends_with("over the rows of each site whose t changes."), "{effect}");
}

#[test]
fn a_confounder_is_imputed_from_a_zero_inflated_outcome() {
    let data =
        table(["z", "t", "y", "w"], 4000, 1, |[z, t, y, w]| [z, coin(z, t), coin(2.0 * z, w) * (z + 0.5 * y).exp(), w]);
    let effect = adjusted(&with_gaps(&data, "z", |_, noise| noise > 0.0));
    assert!(effect.contrasts[0].estimate.abs() < 0.2, "{effect}");
}

#[test]
fn a_curve_that_turns_is_told_of() {
    let findings = |curve: fn(f64) -> f64| {
        effect(&table(["t", "y"], 1000, 1, |[t, y]| [t, curve(t) + y]), &dag("ty", "t>y"), asked()).findings()
    };
    assert!(findings(|t| -t * t)[1].starts_with("The curve turns: y rises and then falls"));
    assert_eq!([findings(f64::tanh).len(), findings(|_| 0.0).len()], [1, 1]);
}

#[test]
fn an_order_in_doubt_widens_the_difference_and_the_ratio_alike() {
    let edges = [("z", "t", Link::Undecided), ("z", "y", Link::Directed), ("t", "y", Link::Directed)];
    let mut clear = 0;
    for seed in 0..30 {
        let data =
            table(["z", "t", "y"], 500, seed, |[z, t, y]| [z, coin(0.3 * z, t), coin(0.5 * coin(0.3 * z, t) + z, y)]);
        let effect = effect(&data, MixedGraph::new(["z", "t", "y"], edges).unwrap(), asked());
        let contrast = &effect.contrasts[0];
        assert!(contrast.range.is_some() && covers(contrast, 0.0) == contrast.ratio.unwrap().contains(1.0), "{effect}");
        clear += usize::from(!covers(contrast, 0.0));
    }
    assert!((5..25).contains(&clear), "{clear}");
}

#[test]
fn a_plain_trial_needs_no_knowledge() {
    for seed in 0..10 {
        let data = table(["t", "y"], 500, seed, |[t, y]| [coin(0.0, t), coin(0.0, t) + y]);
        let effect = Discover::new().effect(&data, &asked()).unwrap();
        assert!((effect.contrasts[0].estimate - 1.0).abs() < 0.3, "{effect}");
    }
}

#[test]
fn subjects_own_levels_do_not_confound_it_and_a_treatment_by_subject_is_found() {
    let (noise, levels) = (gaussian(1000, 2, 1), gaussian(100, 2, 2));
    let ask = |cause: &dyn Fn(usize) -> f64, effect: f64| {
        let values = noise
            .map_with_location(|row, j, value| [cause(row), effect * cause(row) + value + 2.0 * levels[row / 10]][j]);
        let table = with_column(
            &Dataset::new(["t", "y"], values).unwrap(),
            "id",
            Column::numbers((0..1000).map(|row| f64::from(row / 10))),
        );
        let model = Discover::new().group("id").fit_to(&table, &dag("ty", "t>y")).unwrap();
        assert!(npvar::check(&table, &model).unwrap().unsupported.is_empty());
        npvar::effect(&table, &model, &asked().from(0.0).to(1.0)).unwrap().contrasts.remove(0)
    };
    let within = ask(&|row| noise[(row, 0)] + levels[row / 10], 0.5);
    assert!(covers(&within, 0.5) && within.high < 1.0, "{within:?}");
    let between = ask(&|row| f64::from(levels[(row / 10, 1)] > 0.0), 3.0);
    assert!(covers(&between, 3.0) && between.standard_error > 0.3, "{between:?}");
}

#[test]
fn an_undecided_edge_that_changes_the_answer_withholds_it() {
    let data = table(["z", "t", "y", "w"], 1000, 1, |[z, t, y, w]| [z, coin(z, t), coin(z, t) + z + y, w]);
    let ask = |open: &str| {
        let edges = [
            ("z", "y", Link::Directed),
            ("t", "y", Link::Directed),
            ("z", "t", Link::Directed),
            ("w", "t", Link::Directed),
        ];
        let edges =
            edges.map(|(from, to, link)| (from, to, if (from, to) == (open, "t") { Link::Undecided } else { link }));
        effect(&data, MixedGraph::new(["z", "t", "y", "w"], edges).unwrap(), asked())
    };
    let undecided = ask("z");
    assert_withheld(&undecided, Status::Undecided);
    assert!(matches!(&undecided.caveats[0], Caveat::Unsettled { variable, .. } if variable == "z"));
    let with_z_first = undecided.alternatives.iter().find(|alternative| alternative.before == ["z"]).unwrap();
    assert!(undecided.alternatives.len() == 2 && covers(&with_z_first.contrasts[0], 1.0));
    assert!(undecided.findings()[0].ends_with("In every possible order, the effect is positive."), "{undecided}");
    assert!(undecided.to_string().ends_with("`before` set to [\"z\", \"w\"]\n"), "{undecided}");
    assert_eq!(ask("w").status, Status::Estimated);
}

#[test]
fn a_drawn_graph_may_rule_out_the_effect_or_every_adjustment() {
    let data = table(["t", "y", "c"], 1000, 1, |[t, y, c]| [t, t + y, c]);
    let upstream = effect(&data, &dag("ty", "y>t"), asked());
    assert!(upstream.caveats == [Caveat::Upstream] && upstream.contrasts[0].estimate == 0.0);
    let unrelated = effect(&data, &dag("tyc", "t>y"), Question::new("t", "c"));
    assert!(unrelated.caveats.contains(&Caveat::NoPath) && covers(&unrelated.contrasts[0], 0.0));
    assert_withheld(
        &effect(&data, MixedGraph::new(["t", "y"], [("t", "y", Link::Confounded)]).unwrap(), asked()),
        Status::NotIdentified,
    );
    #[cfg(feature = "csv")]
    for text in ["dag { z [latent]; z -> t -> y; z -> y }", "dag { s [latent,selected]; t -> s; y -> s; t -> y }"] {
        assert_withheld(&effect(&data, text.parse::<MixedGraph>().unwrap(), asked()), Status::NotIdentified);
    }
}

#[test]
fn without_overlap_it_offers_the_rows_that_have_it() {
    let data = table(["z", "t", "y"], 1500, 1, |[z, t, y]| {
        [f64::from(z > 0.5), f64::from(z <= 0.5 && t > 0.0), f64::from(z <= 0.5 && t > 0.0) + y]
    });
    let effect = adjusted(&data);
    assert_withheld(&effect, Status::NoOverlap);
    let overlap = effect.overlap.unwrap();
    assert!(
        overlap.mostly.as_deref() == Some("z at most 0") && (overlap.contrasts[0].estimate - 1.0).abs() < 0.2,
        "{overlap:?}"
    );
    let doses = table(["t", "y"], 500, 1, |row| row);
    assert_withheld(&crate::common::effect(&doses, &dag("ty", "t>y"), asked().to(6.0)), Status::NoOverlap);
}

#[test]
fn one_treated_row_and_two_walks_are_too_few() {
    let noise = gaussian(500, 2, 1);
    let walks = noise.map_with_location(|row, j, _| noise.column(j).rows(0, row + 1).sum());
    for values in [noise.map_with_location(|row, j, value| [f64::from(row == 7), value][j]), walks] {
        assert_withheld(
            &effect(&Dataset::new(["t", "y"], values).unwrap(), &dag("ty", "t>y"), asked()),
            Status::TooFew,
        );
    }
}

#[test]
fn a_bad_question_is_refused() {
    let table = with_column(&table(["a", "b", "c"], 100, 1, |row| row), "same", Column::labels(["x"; 100]));
    let model = CausalModel::fit(&table, &dag("abc", "a>b a>c")).unwrap();
    let error = |question: Question| npvar::effect(&table, &model, &question).unwrap_err();
    assert!(matches!(error(Question::new("a", "z")), Error::UnknownName { .. }));
    assert!(matches!(error(Question::new("same", "a")), Error::NotAVariable { .. }));
    assert!(matches!(error(Question::new("a", "a")), Error::InvalidValue { .. }));
    let question = || Question::new("a", "b");
    assert!(matches!(error(question().to("much")), Error::InvalidValue { .. }));
    for question in [
        question().by("c"),
        question().weights("c"),
        question().through("b"),
        question().among(npvar::query::Among::Treated),
    ] {
        assert!(matches!(error(question), Error::InvalidOption { .. }));
    }
}
