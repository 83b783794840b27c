//! Tables with labels, counts, gaps and columns that are no variables.

use npvar::data::{Kind, LeftOut};
use npvar::nalgebra::dmatrix;
use npvar::simulate::{Mechanism, Simulation};
use npvar::{Column, DataTable, Discover, Discovery, Error, Mechanisms, Spline, discover, metrics};
use proptest::prelude::*;

use crate::common::{cases, coin, columns, dag, gaussian, table, uniform, with_column};

/// The same table with each cell's label or number replaced.
fn recoded(table: &DataTable, recode: impl Fn(&[String], &[f64]) -> Column) -> DataTable {
    let column = |name: &String| (name.clone(), recode(table.labels(name).unwrap(), table.column(name).unwrap()));
    DataTable::from_columns(table.names().iter().map(column)).unwrap()
}

fn marks(found: &Discovery) -> Vec<(String, String, bool)> {
    let mut marks: Vec<_> =
        found.edges().iter().map(|edge| (edge.from.clone(), edge.to.clone(), edge.decided)).collect();
    marks.sort();
    marks
}

fn mixed(seed: u64) -> Simulation {
    Simulation::erdos_renyi(7, 8).mechanism(Mechanism::Linear).labels(0.4).counts(0.2).seed(seed)
}

proptest! {
    #![proptest_config(cases(12))]

    #[test]
    fn renaming_the_labels_changes_nothing(seed in any::<u64>(), gaps in prop_oneof![Just(0.0), Just(0.1)]) {
        let table = mixed(seed).gaps(gaps).sample_table(400)?.data;
        let renamed = recoded(&table, |labels, cells| match labels {
            [] => Column::numbers(cells.iter().copied()),
            _ => Column::labels(cells.iter().map(|&place| if place.is_nan() { "" } else { ["z", "m", "x", "a"][place as usize] })),
        });
        prop_assert_eq!(marks(&*discover(&table)?), marks(&*discover(&renamed)?));
    }

    #[test]
    fn two_values_give_one_graph_however_they_are_written(seed in any::<u64>()) {
        let data = table(["a", "b", "c"], 400, seed, |[a, b, c]| [a, coin(2.0 * a, b), coin(2.0 * a, b) + 0.5 * c]);
        let (expected, bits) = (marks(&*discover(&data)?), data.column("b").unwrap());
        let words = |no, yes| Column::labels(bits.iter().map(|&bit| if bit == 0.0 { no } else { yes }));
        for written in [Column::numbers(bits.iter().map(|bit| bit + 1.0)), words("no", "yes"), words("well", "ill")] {
            let mut all = columns(&data);
            all[1].1 = written;
            prop_assert_eq!(&marks(&*discover(&DataTable::from_columns(all)?)?), &expected);
        }
    }

    #[test]
    fn the_order_of_the_rows_changes_nothing(seed in any::<u64>(), gaps in prop_oneof![Just(0.0), Just(0.1)]) {
        let table = mixed(seed).gaps(gaps).sample_table(401)?.data;
        let shuffled = recoded(&table, |labels, cells| {
            let cells = (0..401).map(|row| cells[row * 153 % 401]);
            if labels.is_empty() { Column::numbers(cells) } else { Column::labels(cells.map(|place| if place.is_nan() { "" } else { &labels[place as usize] })) }
        });
        prop_assert_eq!(marks(&*discover(&table)?), marks(&*discover(&shuffled)?));
    }
}

#[cfg(feature = "proptest")]
proptest! {
    #![proptest_config(cases(40))]

    #[test]
    fn any_small_table_gives_a_finite_result(sample in npvar::simulate::strategy::tables(2..=6, 40, |simulation| simulation.gaps(0.3))) {
        let found = Discover::new().bootstrap(2).fit(&sample.data)?;
        prop_assert!(found.edges().iter().all(|edge| (0.0..=1.0).contains(&edge.strength)));
        prop_assert!(found.layers().iter().flat_map(|layer| &layer.residual_variances).all(|variance| variance.is_finite()));
        #[cfg(feature = "report")]
        prop_assert!(!npvar::report::Report::new(&found, &sample.data).to_html()?.contains("NaN "));
    }
}

#[test]
fn simulated_labels_counts_and_gaps_are_learned() {
    let shd = |seed| {
        let sample = mixed(seed).gaps(0.15).sample_table(2000).unwrap();
        let found = discover(&sample.data).unwrap();
        assert!(found.settings().rows >= 1999, "rows with missing values count");
        let counts = metrics::compare(found.dag(), &sample.dag).unwrap();
        counts.missing + counts.extra
    };
    let total: usize = (0..5).map(shd).sum();
    assert!(total <= 4, "{total} wrong adjacencies among 40");
}

#[test]
fn independent_columns_with_gaps_or_rare_labels_get_no_more_edges_than_noise() {
    type Spoil = fn(Vec<(f64, f64)>) -> Column;
    let kinds: [Spoil; 3] = [
        |cells| Column::numbers(cells.iter().map(|&(x, _)| x)),
        |cells| Column::numbers(cells.iter().map(|&(x, u)| (u > 0.0).then_some(x))),
        |cells| {
            Column::labels(cells.iter().map(|&(x, u)| format!("k{}", if u > 1.0 { (x * 8.0).round() } else { 0.0 })))
        },
    ];
    let edges = kinds.map(|spoil| {
        let of_seed = |seed| {
            let noise = gaussian(500, 24, seed);
            let column = |j: usize| {
                (
                    format!("x{j}"),
                    spoil(noise.column(j).iter().copied().zip(noise.column(12 + j).iter().copied()).collect()),
                )
            };
            discover(&DataTable::from_columns((0..12).map(column)).unwrap()).unwrap().edges().len()
        };
        (0..12).map(of_seed).sum::<usize>()
    });
    assert!(edges.iter().all(|&count| count <= 3), "{edges:?} in twelve tables each");
}

#[test]
fn labels_interact_with_labels_and_with_numbers() {
    let level = |x: f64| (1.5 * (1.0 + uniform(x))).floor();
    let data = table(["a", "b", "x", "y", "z"], 1500, 1, |[a, b, x, y, z]| {
        [level(a), level(b), x, (level(a) + level(b)) % 3.0 + 0.5 * y, (level(a) - 1.0) * x + 0.5 * z]
    });
    let mut all = columns(&data);
    for (name, column) in &mut all[..2] {
        *column = Column::labels(data.column(name).unwrap().iter().map(|&k| ["fig", "pear", "apple"][k as usize]));
    }
    assert_eq!(discover(&DataTable::from_columns(all).unwrap()).unwrap().dag(), &dag("abxyz", "a>y b>y a>z x>z"));
}

#[test]
fn a_label_that_is_predicted_perfectly_keeps_the_fit_finite() {
    let data = table(["a", "b"], 500, 1, |row| row);
    let band = Column::labels(
        data.column("a").unwrap().iter().map(|&a| ["low", "mid", "high"][usize::from(a > -0.5) + usize::from(a > 0.5)]),
    );
    let found = discover(&with_column(&data, "band", band)).unwrap();
    assert!(matches!(found.edges(), [edge] if edge.from != "b" && edge.to != "b" && edge.strength > 0.7), "{found}");
}

#[test]
fn a_column_that_is_no_variable_is_left_out_with_its_reason() {
    let data = table(["a", "b"], 600, 1, |[a, b]| [a, a * a + b]);
    let text = |cell: fn(usize) -> String| Column::labels((0..600).map(cell));
    let kinds = [
        (text(|row| format!("p{row}")), LeftOut::Identifier),
        (Column::numbers((0..600).map(f64::from)), LeftOut::Identifier),
        (text(|row| format!("came in on day {row} with a cough")), LeftOut::FreeText),
        (text(|_| "same".to_owned()), LeftOut::Constant),
        (Column::numbers((0..600).map(|row| (row < 9).then_some(f64::from(row).sin()))), LeftOut::MostlyGaps),
        (text(|row| format!("town {}", row % 150)), LeftOut::TooManyLabels),
    ];
    for (column, reason) in kinds {
        let found = discover(&with_column(&data, "extra", column)).unwrap();
        assert_eq!((found.dag(), found.table().unwrap().columns[2].left_out), (&dag("ab", "a>b"), Some(reason)));
    }
}

#[test]
fn spellings_merge_and_ordered_labels_keep_their_order() {
    let sex = Column::labels(["Male", " male", "Female", "Male"].repeat(10));
    let size = Column::ordered(["high", "low", "", "mid"].repeat(10), ["low", "mid", "high"]).unwrap();
    let table = DataTable::from_columns([("sex", sex), ("size", size)]).unwrap();
    assert_eq!(table.labels("sex").unwrap(), ["Female", "Male"]);
    assert_eq!((table.kind("size"), &table.column("size").unwrap()[..2]), (Some(Kind::Ordered), &[2.0, 0.0][..]));
    assert_eq!(
        (&table.summary().columns[0].merged[..], table.summary().missing_cells()),
        (&[" male".to_owned()][..], 10)
    );
    assert!(matches!(Column::ordered(["huge"], ["low"]), Err(Error::UnknownLevel { .. })));
    assert!(table.to_dataset().unwrap_err().to_string().contains("discover takes"));
}

#[test]
fn mechanisms_take_labels_and_gaps() {
    let data = table(["x", "noise"], 3000, 1, |row| row);
    let (x, noise) = (data.column("x").unwrap(), data.column("noise").unwrap());
    let place = |x: f64| usize::from(x > -0.5) + usize::from(x > 0.5);
    let y = Column::numbers(
        x.iter().zip(noise).map(|(&x, noise)| (x.abs() < 2.0).then_some([5.0, 1.0, 3.0][place(x)] + 0.3 * noise)),
    );
    let all = [
        ("x", Column::numbers(x.iter().copied())),
        ("k", Column::labels(x.iter().map(|&x| ["c", "a", "b"][place(x)]))),
        ("y", y),
    ];
    let table = DataTable::from_columns(all).unwrap();
    let mechanisms = Mechanisms::fit(&table, &dag("xky", "x>k k>y"), &Spline::default()).unwrap();
    let (k, y) = (mechanisms.get("k").unwrap(), mechanisms.get("y").unwrap());
    for ((_, mean), expected) in y.curve("k").unwrap().into_iter().zip([1.0, 3.0, 5.0]) {
        approx::assert_abs_diff_eq!(mean, expected, epsilon = 0.05);
    }
    approx::assert_abs_diff_eq!(
        y.predict(&dmatrix![table.column("k").unwrap()[0]]).unwrap()[0],
        [5.0, 1.0, 3.0][place(x[0])],
        epsilon = 0.05
    );
    assert_eq!(k.predict(&dmatrix![-1.5; 0.0; 1.5]).unwrap(), [2.0, 0.0, 1.0]);
    assert!(k.shares(&dmatrix![1.5]).unwrap()[1] > 0.9 && y.shares(&dmatrix![0.0]).is_err());
}
