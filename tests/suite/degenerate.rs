//! Matrices that are invalid, or valid and awkward.

use npvar::error::Spelling;
use npvar::nalgebra::DMatrix;
use npvar::simulate::{Sample, Simulation};
use npvar::{Dataset, Diagnostic, Discover, Discovery, Error, LeastSquares, Noise, Npvar, Regressor, discover};
use proptest::prelude::*;

use crate::common::{cases, flexible_regressors, gaussian, table};

fn assert_finite(found: &Discovery) {
    let of_layers =
        found.layers().iter().flat_map(|layer| layer.residual_variances.iter().chain(&layer.eta).chain(&layer.gap));
    assert!(of_layers.clone().all(|value| value.is_finite()), "{found}");
    assert!(found.edges().iter().all(|edge| (0.0..=1.0).contains(&edge.strength)), "{found}");
    let rest = format!("{:?} {:?}", found.diagnostics(), found.noise_reason());
    assert!(!rest.contains("NaN") && !rest.contains("inf"), "{rest}");
}

/// The result of every method, tuned and as published, under every regressor.
fn all_results(data: &Dataset) -> Vec<npvar::CausalModel> {
    let regressors = || flexible_regressors().into_iter().chain([Box::new(LeastSquares) as Box<dyn Regressor>]);
    let fits = regressors().map(Npvar::tuned).chain(regressors().map(Npvar::new)).map(|npvar| npvar.fit_graph(data));
    let searches = [Noise::Auto, Noise::Free].map(|noise| Discover::new().noise(noise).bootstrap(2).fit(data));
    fits.chain(searches).map(Result::unwrap).inspect(|model| assert_finite(model)).collect()
}

#[test]
fn an_invalid_table_is_refused_with_the_place() {
    let message = |values: DMatrix<f64>| discover(&values).unwrap_err().to_string();
    let with = |value: f64| gaussian(30, 3, 1).map_with_location(|i, j, x| if (i, j) == (4, 2) { value } else { x });
    assert_eq!(message(gaussian(5, 10, 1)), "the table has 5 rows, and at least 20 are needed");
    assert_eq!(message(gaussian(30, 0, 1)), "the table has no columns");
    assert_eq!(message(with(f64::NAN)), "row 5 of column \"x2\" is NaN; every value must be finite");
    assert!(message(with(f64::NEG_INFINITY)).contains("row 5 of column \"x2\" is -inf"));
    assert!(message(gaussian(30, 2, 1).insert_column(1, 7.0)).starts_with("column \"x1\" has the same value"));
    assert!(message(DMatrix::zeros(20, 25_001)).contains("more than 25000 columns"));
    assert!(matches!(
        Dataset::new(["a", "a"], gaussian(30, 2, 1)),
        Err(Error::RepeatedName { first: 0, second: 1, .. })
    ));
    assert!(matches!(Dataset::new(["a"], gaussian(30, 2, 1)), Err(Error::SizeMismatch { .. })));
    assert!(matches!(Dataset::from_columns([("a", vec![1.0]), ("b", vec![])]), Err(Error::SizeMismatch { .. })));
}

#[test]
fn copies_and_sums_are_named() {
    let names = ["a", "b", "c", "sum", "d", "copy"];
    let data = table(names, 200, 1, |[a, b, c, _, d, _]| [a, b, c, a + b - 2.0 * c, d, 32.0 + 1.8 * d]);
    for found in all_results(&data) {
        let named = |warning: &Diagnostic| match warning {
            Diagnostic::RedundantColumns { columns, .. } => Some(columns.join(" ")),
            _ => None,
        };
        let mut sets: Vec<String> = found.diagnostics().iter().filter_map(named).collect();
        sets.sort();
        assert_eq!(sets, ["a b c sum", "d copy"]);
        let warnings = Diagnostic::warnings(found.diagnostics(), Spelling::default());
        let of_formulas: Vec<_> = warnings.iter().filter(|warning| warning.contains("determine each other")).collect();
        assert!(matches!(of_formulas[..], [only] if only.contains("by 2 formulas")), "{warnings:?}");
    }
}

#[test]
fn copies_and_sums_are_found_across_a_wide_table() {
    let mut values = gaussian(300, 120, 1);
    values.set_column(110, &(values.column(3) + values.column(60)));
    values.set_column(119, &(values.column(47) * 2.0));
    let layering = Npvar::default().fit(&Dataset::from_matrix(values).unwrap()).unwrap();
    let named = |warning: &Diagnostic| match warning {
        Diagnostic::RedundantColumns { columns, .. } => Some(columns.join(" ")),
        _ => None,
    };
    assert_eq!(layering.diagnostics().iter().filter_map(named).collect::<Vec<_>>(), ["x3 x60 x110", "x47 x119"]);
}

#[test]
fn counters_and_time_stamps_are_named_and_a_sorted_measurement_is_not() {
    let mut sorted: Vec<f64> = gaussian(100, 1, 1).data.into();
    sorted.sort_by(f64::total_cmp);
    let counter = (0..100).map(f64::from).collect();
    let stamps = sorted.iter().map(|x| 1.7e9 + 1e4 * x.exp()).collect();
    let data = Dataset::from_columns([("sample", counter), ("unix time", stamps), ("weight", sorted)]).unwrap();
    let layering = Npvar::default().fit(&data).unwrap();
    let named = |warning: &Diagnostic| {
        if let Diagnostic::RowCounter { column, .. } = warning { Some(column.clone()) } else { None }
    };
    let mut counters: Vec<String> = layering.diagnostics().iter().filter_map(named).collect();
    counters.sort();
    assert_eq!(counters, ["sample", "unix time"]);
}

#[test]
fn one_column_two_columns_and_more_columns_than_rows_give_a_result() {
    assert!(all_results(&Simulation::chain(1).sample(100).unwrap().data).iter().all(|found| found.edges().is_empty()));
    assert!(all_results(&Simulation::chain(2).sample(400).unwrap().data).iter().all(|found| found.edges().len() == 1));

    let Sample { data: wide, dag, .. } = Simulation::erdos_renyi(300, 100).sample(100).unwrap();
    for found in [discover(&wide).unwrap(), Npvar::default().fit_graph(&wide).unwrap()] {
        assert_finite(&found);
        let counts = npvar::metrics::compare(found.dag(), &dag).unwrap();
        assert!(
            counts.correct + counts.reversed >= 45 && counts.correct > counts.reversed && counts.extra <= 5,
            "{counts:?}"
        );
    }
}

#[test]
fn columns_of_few_values_work_under_every_regressor() {
    let data = table(["two", "three", "rare", "y"], 600, 1, |[a, b, c, y]| {
        let [two, three, rare] = [a.signum(), b.round().clamp(-1.0, 1.0), (c - 1.645).max(0.0)];
        [two, three, rare, two + 2.0 * three + y]
    });
    for found in all_results(&data) {
        assert!(found.edge("two", "y").is_some() && found.edge("three", "y").is_some(), "{found}");
    }
}

/// A column made from its own noise, the column before it and the row's number.
type Kind = fn(f64, f64, usize) -> f64;

const KINDS: [Kind; 14] = [
    |x, _, _| x,
    |_, before, _| before,
    |x, before, _| before + 1e-9 * x,
    |_, before, _| before.sin(),
    |x, before, _| x * before.tanh(),
    |x, _, _| x.signum(),
    |_, _, row| f64::from(row == 3),
    |_, _, row| row as f64,
    |_, _, row| (row % 2) as f64,
    |x, _, row| if row == 1 { 1e300 } else { x },
    |x, _, _| x.tanh() * f64::MAX,
    |x, _, _| x * 1e-320,
    |x, _, _| (60.0 * x).exp(),
    |x, _, _| 1.0 + x.signum() * f64::EPSILON,
];

proptest! {
    #![proptest_config(cases(150))]

    #[test]
    fn no_degenerate_matrix_gives_a_panic_or_a_nan(
        rows in prop_oneof![20..24usize, 20..140usize],
        kinds in prop::collection::vec(0..KINDS.len(), 1..7),
        seed in any::<u64>(),
    ) {
        let mut values = gaussian(rows, kinds.len(), seed);
        for (j, &kind) in kinds.iter().enumerate() {
            for row in 0..rows {
                values[(row, j)] = KINDS[kind](values[(row, j)], values[(row, j.saturating_sub(1))], row);
            }
        }
        let data = match Dataset::from_matrix(values) {
            Err(Error::ConstantColumn { .. }) => return Err(TestCaseError::reject("a constant column")),
            data => data?,
        };
        let results = all_results(&data);
        prop_assert!(results.iter().all(|found| found.order().iter().count() == kinds.len()));
        #[cfg(feature = "report")]
        for found in [&results[0], &results[13]] {
            let page = npvar::report::Report::new(found, &data).to_html()?;
            prop_assert!(page.lines().all(|line| line.contains("base64") || !(line.contains("NaN") || line.contains("inf "))));
        }
    }
}
