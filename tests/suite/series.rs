//! Time series and panels.

use npvar::nalgebra::DMatrix;
use npvar::query::{Status, Value, impulse_response};
use npvar::simulate::{Mechanism, Simulation};
use npvar::{CausalModel, Column, DataTable, Dataset, Discover, Discovery, Error, Knowledge, Question, Reason};

use crate::common::{coin, columns, covers, gaussian, with_column};

/// x and y drive each other, from one and from two steps back, and z stands apart.
fn feedback(steps: usize, seed: u64) -> Dataset {
    let mut values = gaussian(steps, 3, seed);
    for t in 2..steps {
        values[(t, 0)] += 0.4 * values[(t - 1, 0)] - 0.5 * values[(t - 2, 1)].tanh();
        values[(t, 1)] += 0.3 * values[(t - 1, 1)] + 0.6 * values[(t - 1, 0)];
        values[(t, 2)] += 0.7 * values[(t - 1, 2)];
    }
    Dataset::new(["x", "y", "z"], values).unwrap()
}

fn learn(data: &impl npvar::data::AsTable) -> CausalModel {
    Discover::new().lags(2).fit(data).unwrap()
}

fn edges(found: &Discovery) -> Vec<String> {
    let mut edges: Vec<_> =
        found.edges().iter().map(|edge| format!("{}>{} {:?}", edge.from, edge.to, edge.lags)).collect();
    edges.sort();
    edges
}

const FEEDBACK: [&str; 2] = ["x>y [1]", "y>x [2]"];

#[test]
fn feedback_is_two_edges_and_the_unrolled_graph_has_no_cycle() {
    let found = learn(&feedback(800, 1));
    assert_eq!(edges(&found), FEEDBACK);
    assert!(found.edges().iter().all(|edge| edge.reason == Reason::Time && edge.confidence == 1.0));
    assert_eq!(
        (found.variables(), found.dag().parents("y").unwrap()),
        (&["x", "y", "z"].map(String::from)[..], vec!["x(t-1)", "y(t-1)"])
    );
    let series = found.series().unwrap();
    assert_eq!(
        (&series.own_lags, series.removed.to_string(), found.diagnostics()),
        (&vec![vec![1]; 3], "nothing".to_owned(), &[][..])
    );
}

#[test]
fn simulated_series_come_back_with_their_lags() {
    let mut wrong = 0;
    for seed in 0..5 {
        let sample = Simulation::erdos_renyi(5, 5).mechanism(Mechanism::Sine).lags(2).seed(seed).sample(1500).unwrap();
        let found = learn(&sample.data);
        wrong += sample
            .lags
            .iter()
            .filter(|(from, to, lag)| found.edge(from, to).is_none_or(|edge| edge.lags != [*lag]))
            .count();
        wrong += found.edges().len().saturating_sub(5);
    }
    assert!(wrong <= 2, "{wrong}");
}

#[test]
fn trends_seasons_and_walks_make_no_edges() {
    for seed in 0..3 {
        let (noise, sizes) = (gaussian(500, 6, seed), gaussian(6, 3, 50 + seed));
        let calendar = |t: usize, j: usize| {
            4.0 * sizes[(j, 0)] * t as f64 / 500.0
                + 2.0 * (t as f64 / 7.0 * std::f64::consts::TAU + sizes[(j, 1)]).sin()
        };
        let found = learn(&noise.map_with_location(|t, j, value| value + calendar(t, j)));
        let removed = &found.series().unwrap().removed;
        assert!(found.edges().len() <= 1 && removed.trend && removed.periods == [7.0], "{found}");

        let counted = learn(&noise.map_with_location(|t, j, value| coin(calendar(t, j), value)));
        let walks = learn(&DMatrix::from_fn(500, 6, |t, j| noise.column(j).rows(0, t + 1).sum()));
        assert!(counted.edges().len() + walks.edges().len() <= 1, "{counted}{walks}");
    }
}

#[test]
fn no_lag_crosses_runs_and_their_levels_make_no_edges() {
    // Each run starts with the last x of the one before as its y.
    let (noise, levels) = (gaussian(900, 2, 1), gaussian(300, 1, 2));
    let joined =
        noise.map_with_location(|t, j, value| if j == 1 && t % 3 == 0 && t > 0 { noise[(t - 1, 0)] } else { value });
    let joined = Dataset::from_matrix(joined).unwrap();
    let runs = |length: usize| Column::labels((0..900).map(|t| format!("r{}", t / length)));
    let in_runs = |data: &Dataset, length| {
        Discover::new().lags(1).group("run").fit(&with_column(data, "run", runs(length))).unwrap()
    };
    assert_eq!((edges(&learn(&joined)), edges(&in_runs(&joined, 3))), (vec!["x0>x1 [1]".to_owned()], vec![]));

    let found = in_runs(
        &Dataset::from_matrix(noise.map_with_location(|t, _, value| value + 2.0 * levels[t / 10])).unwrap(),
        10,
    );
    assert!(found.edges().is_empty() && found.series().unwrap().removed.levels, "{found}");
}

fn dated(data: &Dataset, rows: &[usize], day: impl Fn(usize) -> f64) -> DataTable {
    let some = Dataset::new(data.names(), data.values().select_rows(rows)).unwrap();
    with_column(&some, "day", Column::dates(rows.iter().map(|&row| day(row))))
}

#[test]
fn dates_give_the_order_and_a_skipped_step_is_a_gap() {
    let (data, shuffled) = (feedback(800, 1), Vec::from_iter((0..800).map(|row| row * 331 % 800)));
    let month = |row: usize| (row as f64 * 30.436875).floor();
    for found in [learn(&dated(&data, &shuffled, |row| 7.0 * row as f64)), learn(&dated(&data, &shuffled, month))] {
        assert_eq!((found.edges(), found.series().unwrap().time.as_deref()), (learn(&data).edges(), Some("day")));
    }
    assert_eq!(edges(&learn(&dated(&data, &shuffled[..700], |row| row as f64))), FEEDBACK);

    let all: Vec<usize> = (0..800).collect();
    for (moved, expected) in [(9.0, [9, 10]), (9.5, [9, 10])] {
        let error = Discover::new()
            .lags(2)
            .fit(&dated(&data, &all, |row| if row == 10 { moved } else { row as f64 }))
            .unwrap_err();
        assert!(
            matches!(&error, Error::BadTimes { rows, .. } if *rows == expected)
                && error.to_string().ends_with("data rows 10 and 11"),
            "{error}"
        );
    }
}

#[test]
fn labels_gaps_and_knowledge_work_as_elsewhere() {
    let (data, noise) = (feedback(1000, 2), gaussian(1000, 2, 9));
    let (x, mut all) = (data.column("x").unwrap(), columns(&data));
    all[1].1 =
        Column::numbers(data.column("y").unwrap().iter().enumerate().map(|(t, &y)| (noise[(t, 0)] < 1.3).then_some(y)));
    all[2].1 = Column::labels(
        (0..1000usize).map(|t| ["off", "on"][coin(2.0 * x[t.saturating_sub(1)], noise[(t, 1)]) as usize]),
    );
    assert_eq!(edges(&learn(&DataTable::from_columns(all).unwrap())), ["x>y [1]", "x>z [1]", "y>x [2]"]);

    let found = Discover::new()
        .lags(2)
        .knowledge(Knowledge::new().first(["x"]).require("x", "z"))
        .bootstrap(4)
        .fit(&data)
        .unwrap();
    assert_eq!(edges(&found), ["x>y [1]", "x>z [1]"]);
    assert_eq!(found.edge("x", "y").unwrap().frequency, Some(1.0));
}

#[test]
fn too_few_steps_and_questions_of_single_rows_are_refused() {
    let data = feedback(40, 1);
    assert!(matches!(Discover::new().lags(30).fit(&data), Err(Error::TooFewSteps { found: 10, lags: 30, .. })));
    assert!(matches!(npvar::check(&data, &learn(&data)), Err(Error::InvalidOption { .. })));
    assert!(matches!(learn(&data).sample(50, 1), Err(Error::InvalidOption { .. })));
    let plain = npvar::discover(&data).unwrap();
    assert!(matches!(impulse_response(&data, &plain, &Question::new("x", "y")), Err(Error::InvalidOption { .. })));
}

#[test]
fn the_response_at_each_step_holds_the_truth() {
    let mut covered = 0;
    for seed in 0..8 {
        let data = feedback(800, seed);
        let response = impulse_response(&data, &learn(&data), &Question::new("x", "y").from(-0.5).to(0.5)).unwrap();
        assert!(response.status == Status::Estimated && response.contrasts.len() == 3, "{response}");
        assert!(
            response.contrasts.iter().all(|own| own.high - own.low < 0.9 && own.to == Value::Number(0.5)),
            "{response}"
        );
        covered += response.contrasts.iter().zip([0.0, 0.6, 0.42]).filter(|(own, truth)| covers(own, *truth)).count();
    }
    assert!(covered >= 20, "{covered} of 24");
}

#[cfg(feature = "report")]
#[test]
fn every_format_holds_the_graph_of_series() {
    use npvar::graph::MixedGraph;
    use npvar::report::{Format, Report};

    let data = feedback(800, 1);
    let found = learn(&data);
    // In a matrix, a 1 both ways is read as one undecided edge.
    assert!(found.to_matrix_csv().ends_with("x,0,1,0\ny,1,0,0\nz,0,0,0\n"));
    for &format in Format::ALL.iter().filter(|&&format| format != Format::Matrix) {
        let graph: MixedGraph = Report::new(&found, &data).render(format).unwrap().parse().unwrap();
        let mut read: Vec<_> = graph.edges().map(|(from, to, _)| [from, to]).collect();
        read.sort_unstable();
        assert_eq!(read, [["x", "y"], ["y", "x"]], "{format}");
    }
    assert!(found.to_csv().lines().next().unwrap().ends_with(",confidence,lags") && found.to_svg().contains(">− 2<"));
    let stored = Discovery::from_json(&found.to_json()).unwrap();
    assert_eq!(stored, found);
    assert_eq!(
        Report::new(&stored.refit(&data).unwrap(), &data).render(Format::Html).unwrap().matches("<figure>").count(),
        5
    );
}
