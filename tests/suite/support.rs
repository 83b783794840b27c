//! Each edge's support, the hidden causes that lower it, and a confidence that depends on its own neighbourhood.

use npvar::simulate::{Mechanism, Simulation};
use npvar::{Dataset, Diagnostic, Discovery, Edge, discover};

use crate::common::{changed, gaussian, table, uniform};

fn decided(found: &Discovery) -> Vec<String> {
    let mut edges: Vec<String> =
        found.edges().iter().filter(|edge| edge.decided).map(|edge| format!("{}>{}", edge.from, edge.to)).collect();
    edges.sort();
    edges
}

#[test]
fn pooled_populations_are_named_and_decide_no_edge() {
    for seed in 0..5 {
        let data = table(["a", "b", "c", "d"], 1000, seed, |[a, b, c, class]| {
            let class = f64::from(class > 0.25);
            [a + 3.0 * class, b + 2.0 * class, c + 4.0 * class, class]
        });
        let found =
            discover(&Dataset::new(["a", "b", "c"], data.values().columns(0, 3).into_owned()).unwrap()).unwrap();
        let is_named = |doubt: &Diagnostic| matches!(doubt, Diagnostic::HiddenClasses { columns, classes: 2, .. } if columns.len() == 3);
        assert!(decided(&found).is_empty() && found.diagnostics().iter().any(is_named), "{found}");
    }
}

#[test]
fn each_factor_of_a_questionnaire_is_named() {
    let noise = gaussian(2000, 18, 1);
    let items =
        noise.columns(0, 15).map_with_location(|row, j, own| (own + noise[(row, 15 + j / 5)]).round().clamp(-2.0, 2.0));
    let found = discover(&Dataset::new((0..15).map(|j| format!("q{j}")), items).unwrap()).unwrap();
    let is_factor =
        |doubt: &&Diagnostic| matches!(doubt, Diagnostic::SharedHiddenCause { columns, .. } if columns.len() == 5);
    assert_eq!(found.diagnostics().iter().filter(is_factor).count(), 3);
    let mut within = found.edges().iter().filter(|edge| edge.strength > 0.01);
    assert!(
        within.all(|edge| edge.confounded && edge.support < Edge::DECIDING_SUPPORT) && decided(&found).is_empty(),
        "{found}"
    );
}

#[test]
fn rounding_and_bystanders_leave_an_edge_decided() {
    for seed in 0..5 {
        let data =
            table(["a", "b", "u", "v"], 2000, seed, |[a, b, u, v]| [uniform(a), uniform(a) + uniform(b), u, u + v]);
        let confidence = |data: &Dataset| discover(data).unwrap().edge("a", "b").unwrap().confidence;
        let with_bystanders = changed(&data, |_, j, value| if j < 2 { value } else { (10.0 * value).round() / 10.0 });
        approx::assert_abs_diff_eq!(confidence(&data), confidence(&with_bystanders), epsilon = 0.005);
        assert_eq!(
            decided(&discover(&changed(&data, |_, _, value| (100.0 * value).round() / 100.0)).unwrap()),
            ["a>b"]
        );
    }
}

#[test]
fn a_mistyped_cell_is_set_aside_and_named() {
    for seed in 0..5 {
        let data =
            table(["a", "b", "c", "d"], 1500, seed, |[a, b, c, d]| [a, b, a - b + c, 2.0 * (a - b + c) + 0.7 * d]);
        let found =
            discover(&changed(&data, |row, j, value| if (row, j) == (9, 3) { value - 14.0 } else { value })).unwrap();
        assert!(
            matches!(found.diagnostics(), [Diagnostic::OutliersSetAside { rows, .. }] if rows == &[9]),
            "{:?}",
            found.diagnostics()
        );
        assert_eq!(decided(&found), decided(&discover(&data).unwrap()));
    }
}

#[test]
fn both_probabilities_are_calibrated_and_the_strongest_edge_comes_first() {
    // For each edge that was found: whether it is there and its support, and if so whether it points the right way and its confidence.
    let (mut supports, mut confidences) = (Vec::new(), Vec::new());
    for seed in 0..20 {
        let simulation = Simulation::erdos_renyi(10, 15).mechanism(Mechanism::Linear).noise_variance_between(0.3, 3.0);
        let sample = simulation.seed(seed).sample(300).unwrap();
        let has = |from: &str, to: &str| sample.dag.parents(to).unwrap().contains(&from);
        let found = discover(&sample.data).unwrap();
        assert!(found.edges().is_sorted_by(|a, b| a.strength >= b.strength));
        for edge in found.edges() {
            let is_there = has(&edge.from, &edge.to) || has(&edge.to, &edge.from);
            supports.push((is_there, edge.support));
            confidences.extend(is_there.then(|| (has(&edge.from, &edge.to), edge.confidence)));
        }
    }
    for (cases, threshold) in [(supports, Edge::DECIDING_SUPPORT), (confidences, Edge::DECIDING_CONFIDENCE)] {
        let passed: Vec<_> = cases.into_iter().filter(|case| case.1 >= threshold).collect();
        let (right, expected) =
            (passed.iter().filter(|case| case.0).count() as f64, passed.iter().map(|case| case.1).sum::<f64>());
        assert!(passed.len() > 80 && (right - expected).abs() < 0.08 * expected, "{right} right, {expected} expected");
    }
}

#[test]
fn a_trajectory_behind_many_columns_is_named_and_decides_no_edge() {
    for (rows, columns, noise) in [(500, 10, 0.2), (300, 30, 0.3)] {
        let draws = gaussian(rows, columns + 1, 1);
        let along = |row: usize, j: usize, own: f64| {
            let (time, j) = (uniform(draws[(row, columns)]), j as f64);
            ((1.5 + j % 3.0) * time + 2.0 * j).sin() + noise * own
        };
        let values = draws.columns(0, columns).map_with_location(along);
        let found = discover(&Dataset::from_matrix(values).unwrap()).unwrap();
        let is_named = |doubt: &Diagnostic| matches!(doubt, Diagnostic::HiddenClasses { columns: named, classes: 8.., .. } if named.len() == columns);
        assert!(decided(&found).is_empty() && found.diagnostics().iter().any(is_named), "{found}");
    }
}

#[test]
fn paths_that_cancel_seldom_decide_a_false_collider() {
    // Given the pressure, age and weight are nearly independent. So age → pressure → weight → height ← age fits as well.
    // It is the graph found in half of the draws, and in a few of those age and height are related by chance.
    let (mut found_so, mut decided_so) = (0, 0);
    for seed in 0..40 {
        let data = table(["height", "age", "weight", "pressure"], 800, seed, |[height, age, weight, pressure]| {
            let weight = 8.0 * height + 3.0 * age + 7.0 * weight;
            [height, age, weight, 0.3 * weight + 6.0 * age + 8.0 * pressure]
        });
        let found = discover(&data).unwrap();
        found_so += usize::from(found.edge("age", "height").is_some());
        decided_so += usize::from(decided(&found).iter().any(|edge| edge.ends_with(">height")));
    }
    assert!(found_so >= 10 && 4 * decided_so <= found_so, "{decided_so} of {found_so}");
}
