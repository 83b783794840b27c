//! Models of two or three variables, each of a kind that a plain additive model gets wrong.

use npvar::{Diagnostic, Discovery, discover};

use crate::common::{coin, dag, table, uniform};

/// Asserts that `is_right` holds in at least 18 of 20 draws of 1,000 rows.
#[track_caller]
fn nearly_always<const D: usize>(row: impl Fn([f64; D]) -> [f64; D], is_right: impl Fn(&Discovery) -> bool) {
    let names = std::array::from_fn(|j| ["a", "b", "c"][j]);
    let found = (0..20).map(|seed| discover(&table(names, 1000, seed, &row)).unwrap());
    let wrong: Vec<String> = found.filter(|found| !is_right(found)).map(|found| found.to_string()).collect();
    assert!(wrong.len() <= 2, "{} wrong, such as\n{}", wrong.len(), wrong[0]);
}

fn is_decided_from_a_to_b(found: &Discovery) -> bool {
    found.edge("a", "b").is_some_and(|edge| edge.decided)
}

#[test]
fn variances_that_agree_by_coincidence_do_not_hide_a_curve() {
    nearly_always(|[a, e]| [2.0 * uniform(a), (2.0 * uniform(a)).powi(2) + 0.1 * e], is_decided_from_a_to_b);
}

#[test]
fn uniform_noise_decides_a_line() {
    nearly_always(|[a, e]| [uniform(a), 0.5 * (uniform(a) + uniform(e))], is_decided_from_a_to_b);
}

#[test]
fn gaussian_noise_leaves_a_line_undecided() {
    nearly_always(|[a, e]| [a, 0.5 * (a + e)], |found| matches!(found.edges(), [edge] if !edge.decided));
}

#[test]
fn an_effect_may_be_measured_on_a_bent_scale() {
    nearly_always(|[a, e]| [a, (a + a.powi(3) / 3.0 + 0.5 * e).tanh()], |found| found.edge("a", "b").is_some());
}

#[test]
fn a_weak_cause_is_kept_under_uneven_noise() {
    let row = |[a, b, e]: [f64; 3]| [a, b, 3.0 * a + 0.3 * b + (1.0 + 0.7 * a.tanh()) * e];
    nearly_always(row, |found| found.edge("b", "c").is_some());
}

#[test]
fn a_rare_event_is_an_effect_of_its_causes() {
    nearly_always(|[a, b, e]| [a, b, coin(2.0 * a + 2.0 * b - 3.0, e)], |found| found.dag() == &dag("abc", "a>c b>c"));
}

#[test]
fn an_exact_formula_is_a_collider_with_a_note() {
    let is_note = |note: &Diagnostic| matches!(note, Diagnostic::RedundantColumns { formula: Some(_), .. });
    let is_right = |found: &Discovery| found.dag() == &dag("abc", "a>c b>c") && found.diagnostics().iter().any(is_note);
    nearly_always(|[a, b, _]| [a, b, a * b], is_right);
    nearly_always(|[a, b, _]| [a, b, a + b], is_right);
}

#[test]
fn a_slight_interaction_brings_in_its_parents_on_a_long_table() {
    for seed in 0..5 {
        let data = table(["a", "b", "c"], 8000, seed, |[a, b, e]| [a, b, 0.17 * a * b + e]);
        assert_eq!(discover(&data).unwrap().edges().len(), 2, "seed {seed}");
    }
}

#[test]
fn an_interaction_is_not_taken_for_the_uneven_noise_of_a_wrong_order() {
    let row = |[a, b, e]: [f64; 3]| [a, 3.0 * b, 0.3 * (a + b + 0.3 * a * b + e)];
    nearly_always(row, |found| found.dag() == &dag("abc", "a>c b>c"));
    for seed in 0..5 {
        let data = table(["a", "b", "c"], 10_000, seed, |[a, b, e]| [a, b, a + b + 0.17 * a * b + e]);
        assert_eq!(discover(&data).unwrap().dag(), &dag("abc", "a>c b>c"), "seed {seed}");
    }
}

#[test]
fn a_shortcut_past_two_decided_edges_is_decided_too() {
    let row = |[a, b, c]: [f64; 3]| {
        let b = a * a + 0.7 * b;
        [a, b, 3.0 * (1.5 * b).sin() + 0.5 * a + 2.0 * c]
    };
    nearly_always(row, |found| {
        found.dag() == &dag("abc", "a>b b>c a>c") && found.edges().iter().all(|edge| edge.decided)
    });
}

#[test]
fn residual_variances_hold_for_huge_and_tiny_values() {
    for unit in [1e-150, 1e150, 1e153] {
        let data = table(["a", "b"], 5000, 1, |[a, b]| [unit * a, unit * (a * a + 0.5 * b)]);
        let found = discover(&data).unwrap();
        let variances: Vec<f64> =
            found.layers().iter().map(|layer| layer.residual_variances[0] / unit / unit).collect();
        assert!((variances[0] - 1.0).abs() < 0.06 && (variances[1] - 0.25).abs() < 0.02, "{variances:?} at {unit:e}");
    }
}
