//! `discover`: the choice of noise model, directions, warnings and the bootstrap.

use npvar::model::NoiseReason;
use npvar::simulate::{Mechanism, NoiseLaw, Simulation};
use npvar::{Dataset, Diagnostic, Discover, Noise, Npvar, discover, metrics};

use crate::common::{changed, dag, gaussian, table};

const LAWS: [NoiseLaw; 4] = [NoiseLaw::Gaussian, NoiseLaw::Uniform, NoiseLaw::Laplace, NoiseLaw::Exponential];

fn free(data: &Dataset) -> npvar::CausalModel {
    Discover::new().noise(Noise::Free).fit(data).unwrap()
}

macro_rules! assert_warns {
    ($found:expr, $pattern:pat $(if $guard:expr)?) => {
        let diagnostics = $found.diagnostics();
        assert!(diagnostics.iter().any(|warning| matches!(warning, $pattern $(if $guard)?)), "{diagnostics:?}");
    };
}

#[test]
fn auto_follows_the_variances_and_not_the_noise_s_shape() {
    for law in LAWS {
        let simulation = Simulation::erdos_renyi(10, 15).mechanism(Mechanism::AdditiveGp).noise(law).seed(3);
        let found = |simulation: Simulation| discover(&simulation.sample(1000).unwrap().data).unwrap();
        let equal = found(simulation.clone());
        assert!(matches!((equal.noise(), equal.noise_reason()), (Noise::Equal, NoiseReason::VariancesAgree { .. })));
        let unequal = found(simulation.clone().noise_variance_between(0.1, 1.5));
        assert!(matches!(
            (unequal.noise(), unequal.noise_reason()),
            (Noise::Free, NoiseReason::VariancesDiffer { .. })
        ));
        assert_eq!(unequal.diagnostics(), []);
        assert_eq!(found(simulation.standardise(true)).noise_reason(), NoiseReason::Standardised);
    }
}

#[test]
fn standardised_tables_are_learned_where_npvar_fails_and_says_so() {
    let kinds = [(Mechanism::AdditiveGp, LAWS[0]), (Mechanism::Linear, LAWS[1]), (Mechanism::Linear, LAWS[3])];
    for (mechanism, law) in kinds {
        let simulation =
            Simulation::erdos_renyi(12, 20).mechanism(mechanism).noise(law).noise_variance_between(0.2, 0.8);
        let sample = simulation.standardise(true).sample(1000).unwrap();
        assert!(metrics::shd(discover(&sample.data).unwrap().dag(), &sample.dag).unwrap() <= 2, "{law:?}");

        let npvar = Npvar::default().fit_graph(&sample.data).unwrap();
        assert!(metrics::shd(npvar.dag(), &sample.dag).unwrap() > 5);
        assert!(npvar.edges().iter().all(|edge| !edge.decided));
        assert_warns!(npvar, Diagnostic::Standardised { assumed_equal: true, .. });
        assert_warns!(npvar, Diagnostic::UnequalVariances { assumed_equal: true, .. });
    }
}

#[test]
fn equal_noise_is_npvar() {
    let data = Simulation::erdos_renyi(8, 12).noise_variance_between(0.1, 2.0).sample(500).unwrap().data;
    let found = Discover::new().noise(Noise::Equal).fit(&data).unwrap();
    assert_eq!(found.edges(), Npvar::default().fit_graph(&data).unwrap().edges());
}

#[test]
fn a_linear_gaussian_model_decides_only_colliders_and_what_follows() {
    for seed in 0..5 {
        let chain = free(&table(["a", "b", "c"], 2000, seed, |[a, b, c]| [a, a + b, a + b + 2.0 * c]));
        assert_eq!(chain.edges().iter().map(|edge| edge.decided).collect::<Vec<_>>(), [false; 2]);

        let collider = free(&table(["a", "b", "c", "d"], 2000, seed, |[a, b, c, d]| [a, b, a + b + c, a + b + c + d]));
        assert_eq!(collider.dag(), &dag("abcd", "a>c b>c c>d"));
        assert!(collider.edges().iter().all(|edge| edge.decided));

        let curve = free(&table(["a", "b"], 2000, seed, |[a, b]| [a, a * a + b]));
        assert!(curve.edge("a", "b").unwrap().decided);
    }
}

#[test]
fn a_column_of_few_values_is_not_taken_for_an_effect_by_its_form() {
    for seed in 0..5 {
        let cause = free(&table(["a", "b", "c"], 1000, seed, |[a, b, c]| [a.signum(), b, a.signum() + b + c]));
        assert_eq!(cause.dag(), &dag("abc", "a>c b>c"));
        let effect = free(&table(["a", "b", "c"], 1000, seed, |[a, b, c]| [a, b, (a + b + c).signum()]));
        assert!(effect.edges().len() >= 2 && effect.edges().iter().all(|edge| edge.to == "c" || !edge.decided));
        let pair = free(&table(["a", "b"], 1000, seed, |[a, b]| [a, (a + b).signum()]));
        assert!(matches!(pair.edges(), [edge] if edge.from == "a" || !edge.decided), "{pair}");
    }
}

#[test]
fn strength_is_the_share_of_variance_that_a_parent_alone_explains() {
    let found = discover(&table(["a", "b", "c"], 20_000, 1, |[a, b, c]| [a, b, 2.0 * a + b + c])).unwrap();
    approx::assert_abs_diff_eq!(found.edge("a", "c").unwrap().strength, 4.0 / 6.0, epsilon = 0.015);
    approx::assert_abs_diff_eq!(found.edge("b", "c").unwrap().strength, 1.0 / 6.0, epsilon = 0.015);
    assert_eq!(found.diagnostics(), []);
}

#[test]
fn dependence_left_in_the_residuals_is_reported() {
    let spreading = table(["a", "b"], 2000, 1, |[a, b]| [a, 2.0 * a + b * (1.0 + 0.8 * a.tanh()).sqrt()]);
    assert_eq!(discover(&spreading).unwrap().diagnostics(), [], "the model allows for a spread that follows a parent");

    // A hidden scale moves the sizes of both, and the mean of neither.
    let noise = gaussian(2000, 3, 1);
    let hidden = noise.columns(0, 2).map_with_location(|i, _, x| x * if noise[(i, 2)] > 0.0 { 1.0 } else { 0.2 });
    let found = discover(&hidden).unwrap();
    assert_warns!(found, Diagnostic::ResidualsDependOnEachOther { .. });
}

#[test]
fn multiplied_noise_leaves_directions_undecided() {
    let data = table(["a", "b", "c"], 2000, 1, |[a, b, c]| [a, a + b, a + b + c].map(|x| (0.5 * x).exp()));
    let found = free(&data);
    assert!(found.edges().len() == 2 && found.edges().iter().all(|edge| !edge.decided), "{found}");
}

#[test]
fn awkward_independent_columns_get_next_to_no_edges() {
    type Change = fn(usize, f64) -> f64;
    let kinds: [(&str, Change); 4] = [
        ("skewed", |_, x| (1.5 * x).exp()),
        ("wild rows", |row, x| if row % 200 == 0 { x * 500.0 } else { x }),
        ("three values", |_, x| x.round().clamp(-1.0, 1.0)),
        ("mostly zero", |_, x| (x - 1.645).max(0.0)),
    ];
    for (kind, change) in kinds {
        let edges =
            |seed| discover(&gaussian(1000, 15, seed).map_with_location(|i, _, x| change(i, x))).unwrap().edges().len();
        let total: usize = (0..5).map(edges).sum();
        assert!(total <= 4, "{kind}: {total} edges in five tables");
    }
}

#[test]
fn wild_rows_are_named_and_leave_the_graph_as_it_was() {
    let sample = Simulation::erdos_renyi(10, 12).sample(1000).unwrap();
    let wild = changed(&sample.data, |row, j, x| if [5, 400].contains(&row) && j < 4 { 999.0 } else { x });
    let found = discover(&wild).unwrap();
    assert_eq!(found.dag(), &sample.dag);
    assert_warns!(found, Diagnostic::OutliersSetAside { rows, columns, .. } if rows == &[5, 400] && columns.len() == 4);
    assert_eq!(Discover::new().keep_outliers(true).fit(&wild).unwrap().settings().rows, 1000);
}

#[test]
fn the_bootstrap_tells_firm_edges_from_coin_tosses() {
    let data = table(["a", "b", "c", "d", "e"], 1000, 1, |[a, b, c, d, e]| [a, a * a + b, c, c + d, e]);
    let found = Discover::new().noise(Noise::Free).bootstrap(40).fit(&data).unwrap();
    let firm = found.edge("a", "b").unwrap();
    assert_eq!((firm.frequency, firm.reverse_frequency), (Some(1.0), Some(0.0)));

    let toss = found.edge("c", "d").or(found.edge("d", "c")).unwrap();
    assert!(toss.frequency < Some(0.9) && toss.frequency.unwrap() + toss.reverse_frequency.unwrap() > 0.99);
    assert!(found.frequencies().iter().all(|edge| edge.frequency < 0.2 || (edge.from != "e" && edge.to != "e")));
}

#[test]
fn the_penalty_makes_a_graph_sparser_or_denser() {
    let data = table(["a", "b", "c"], 1000, 1, |[a, b, c]| [a, 0.2 * a + b, c]);
    let edges =
        |penalty: f64| Discover::new().noise(Noise::Free).penalty(penalty).fit(&data).map(|found| found.edges().len());
    assert_eq!([1.0, 10.0].map(|penalty| edges(penalty).unwrap()), [1, 0]);
    assert!(Discover::new().penalty(0.2).fit(&gaussian(1000, 12, 1)).unwrap().edges().len() > 2);
    assert!([0.0, -1.0, f64::NAN].into_iter().all(|penalty| edges(penalty).is_err()));
}
