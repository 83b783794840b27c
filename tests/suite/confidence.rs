//! Directions where a table is flawed: with gaps that follow a value, a stray cell, a formula, or rows in another order.

use npvar::simulate::{Mechanism, Simulation};
use npvar::{CausalModel, Column, DataTable, Dataset, Diagnostic, Discovery, Edge, check, discover};

use crate::common::{changed, coin, columns, dag, gaussian, table};

const ROWS: usize = 1500;

#[track_caller]
fn nearly_always(is_right: impl Fn(u64) -> bool) {
    let wrong: Vec<u64> = (0..20).filter(|&seed| !is_right(seed)).collect();
    assert!(wrong.len() <= 2, "wrong for the seeds {wrong:?}");
}

/// The table without the last column, which says where one of the others has a gap.
fn with_gaps(data: &Dataset, name: &str) -> DataTable {
    let mut all = columns(data);
    let is_gap = data.column(&all.pop().unwrap().0).unwrap();
    let cells = data.column(name).unwrap().iter().zip(is_gap).map(|(&value, &is_gap)| (is_gap == 0.0).then_some(value));
    all.iter_mut().find(|column| column.0 == name).unwrap().1 = Column::numbers(cells);
    DataTable::from_columns(all).unwrap()
}

fn decides(found: &Discovery, from: &str, to: &str) -> bool {
    found.edge(from, to).is_some_and(|edge| edge.decided)
}

#[test]
fn one_stray_cell_changes_no_edge() {
    nearly_always(|seed| {
        let data = Simulation::erdos_renyi(5, 5)
            .mechanism(Mechanism::Linear)
            .noise_variance(1.0)
            .seed(seed)
            .sample(ROWS)
            .unwrap()
            .data;
        let deviation = data.values().column(2).variance().sqrt();
        let stray = changed(&data, |row, j, value| if (row, j) == (7, 2) { value + 4.0 * deviation } else { value });
        discover(&stray).unwrap().dag() == discover(&data).unwrap().dag()
    });
}

#[test]
fn gaps_that_follow_the_effect_do_not_turn_the_edge() {
    nearly_always(|seed| {
        let data = table(["x", "y", "gap"], ROWS, seed, |[x, y, gap]| [x, x + y, coin(x + y - 1.0, gap)]);
        !decides(&discover(&with_gaps(&data, "x")).unwrap(), "y", "x")
    });
}

#[test]
fn a_column_that_is_recorded_in_some_rows_is_no_effect_for_that() {
    nearly_always(|seed| {
        let data =
            table(["a", "b", "c", "gap"], ROWS, seed, |[a, b, c, _]| [coin(0.0, a), b, b + c, 1.0 - coin(0.0, a)]);
        !decides(&discover(&with_gaps(&data, "b")).unwrap(), "c", "b")
    });
}

#[test]
fn a_mediator_that_is_mostly_missing_leaves_no_missing_edge() {
    nearly_always(|seed| {
        let data = table(["a", "b", "c", "gap"], ROWS, seed, |[a, b, c, gap]| [a, a + b, a + b + c, coin(1.1, gap)]);
        let data = with_gaps(&data, "b");
        check(&data, &CausalModel::fit(&data, &dag("abc", "a>b b>c")).unwrap()).unwrap().missing.is_empty()
    });
}

#[test]
fn a_ratio_and_a_curved_difference_are_found() {
    nearly_always(|seed| {
        let found =
            discover(&table(["a", "b", "c"], ROWS, seed, |[a, b, _]| [a.exp(), b.exp(), (a - b).exp()])).unwrap();
        found.dag() == &dag("abc", "a>c b>c")
            && matches!(found.diagnostics(), [Diagnostic::RedundantColumns { .. }, ..])
    });
    nearly_always(|seed| {
        let found = discover(&table(["a", "b", "c", "d"], ROWS, seed, |[a, b, c, _]| [a, b, c, a - b - c.exp() / 5.0]))
            .unwrap();
        found.dag() == &dag("abcd", "a>d b>d c>d")
    });
}

#[test]
fn dummies_of_one_factor_make_no_collider() {
    nearly_always(|seed| {
        let data = table(["north", "south", "t"], ROWS, seed, |[region, t, _]| {
            let (north, south) = (f64::from(region.abs() < 0.43), f64::from(region >= 0.43));
            [north, south, coin(1.4 * north + 2.8 * south - 1.4, t)]
        });
        !decides(&discover(&data).unwrap(), "t", "south")
    });
}

#[test]
fn decided_is_a_threshold_on_both_probabilities_and_check_agrees() {
    for seed in 0..10 {
        let simulation =
            Simulation::erdos_renyi(7, 9).mechanism(Mechanism::Linear).noise_variance_between(0.3, 2.0).counts(0.3);
        let sample = simulation.seed(seed).sample(600).unwrap();
        let found = discover(&sample.data).unwrap();
        assert!(found.edges().iter().all(|edge| (0.5..=1.0).contains(&edge.confidence)
            && edge.decided
                == (edge.confidence >= Edge::DECIDING_CONFIDENCE && edge.support >= Edge::DECIDING_SUPPORT)));
        let advice = check(&sample.data, &CausalModel::fit(&sample.data, &sample.dag).unwrap()).unwrap();
        assert!(advice.reversed.iter().all(|edge| !decides(&found, &edge.from, &edge.to)), "{advice}{found}");
    }
}

#[test]
fn a_table_that_is_sorted_by_its_columns_gives_the_graph_of_a_shuffled_one() {
    let noise = gaussian(600, 4, 1);
    let rounded = table(["site", "age", "dose", "y"], 600, 1, |[site, age, dose, y]| {
        [(2.0 * site).round(), (site + 3.0 * age).round(), (dose + age).round(), y + dose.tanh() + 0.3 * site]
    });
    let in_order = |key: &dyn Fn(usize) -> f64| {
        let mut rows: Vec<usize> = (0..600).collect();
        rows.sort_by(|&a, &b| key(a).total_cmp(&key(b)));
        discover(&Dataset::new(rounded.names(), rounded.values().select_rows(&rows)).unwrap()).unwrap()
    };
    let (sorted, shuffled) = (
        in_order(&|row| 100.0 * rounded.values()[(row, 0)] + rounded.values()[(row, 1)]),
        in_order(&|row| noise[(row, 3)]),
    );
    assert_eq!((sorted.edges(), sorted.diagnostics()), (shuffled.edges(), shuffled.diagnostics()));
}
