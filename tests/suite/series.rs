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
        (&vec![vec![1]; 3], "a trend".to_owned(), &[][..])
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

fn decided(found: &Discovery) -> Vec<String> {
    found.edges().iter().filter(|edge| edge.decided).map(|edge| format!("{}>{}", edge.from, edge.to)).collect()
}

#[test]
fn growth_a_shift_and_odd_days_join_no_series() {
    let noise = gaussian(800, 3, 1);
    let growing =
        learn(&noise.rows(0, 70).map_with_location(|t, _, value| 50.0 * (0.04 * t as f64 + 0.05 * value).exp()));
    assert!(growing.edges().is_empty() && growing.series().unwrap().removed.divided.len() == 3, "{growing}");
    let shifted = learn(&noise.map_with_location(|t, j, value| value + 4.0 * f64::from(t >= [300, 300, 500][j])));
    assert!(shifted.edges().is_empty() && shifted.series().unwrap().removed.shifts.len() == 2, "{shifted}");
    let closed = learn(&noise.map_with_location(|t, _, value| value - 7.0 * f64::from(t * t % 97 == 4)));
    assert!(closed.edges().is_empty() && closed.series().unwrap().removed.odd_rows >= 16, "{closed}");
}

/// Units with their own levels, in years with their own shocks. `step` gives a unit's x and y from its last and two noises.
fn panel(units: usize, years: usize, seed: u64, step: impl Fn([f64; 2], [f64; 2]) -> [f64; 2]) -> DataTable {
    const FORGOTTEN: usize = 20;
    let noise = gaussian(units * (FORGOTTEN + years), 2, seed);
    let [levels, shocks] = [units, years].map(|count| gaussian(count, 1, seed + count as u64));
    let mut cells = [const { Vec::new() }; 4];
    for unit in 0..units {
        let mut values = [0.0; 2];
        for t in 0..FORGOTTEN + years {
            values = step(values, [0, 1].map(|j| noise[(unit * (FORGOTTEN + years) + t, j)]));
            if let Some(year) = t.checked_sub(FORGOTTEN) {
                let [x, y] = values.map(|value| value + levels[unit] + shocks[year]);
                cells
                    .iter_mut()
                    .zip([unit as f64, 2000.0 + year as f64, x, y])
                    .for_each(|(cells, cell)| cells.push(cell));
            }
        }
    }
    DataTable::from_columns(["unit", "year", "x", "y"].into_iter().zip(cells.map(Column::numbers))).unwrap()
}

#[test]
fn a_short_panel_has_no_bias_from_its_levels_and_shocks() {
    let discover = Discover::new().lags(1).group("unit");
    let one_way = panel(400, 6, 1, |[x, y], [a, b]| [0.5 * x + a, 0.5 * y + 0.4 * x + b]);
    assert_eq!(decided(&discover.fit(&one_way).unwrap()), ["x>y"]);

    let at_once = panel(2000, 5, 2, |_, [a, b]| [a, 0.5 * a + 0.5 * b]);
    let found = discover.fit(&at_once).unwrap();
    assert!(found.edges().iter().all(|edge| edge.lags == [0]), "{found}");
    let response = impulse_response(&at_once, &found, &Question::new("x", "y").from(-0.5).to(0.5)).unwrap();
    let later = response.contrasts.last().unwrap();
    assert!(later.lag == Some(1) && later.estimate.abs() < 0.08, "{response}");
}

#[test]
fn time_does_not_decide_the_part_of_an_edge_within_a_step() {
    let noise = gaussian(600, 2, 1);
    let x = |t: usize| noise[(t, 0)];
    let found = learn(
        &noise.map_with_location(|t, j, value| if j == 0 { value } else { x(t) + x(t.saturating_sub(1)) + value }),
    );
    let within_step = found.series().unwrap().edges.iter().find(|edge| edge.lags == [0]).unwrap();
    let line = found.edge(&within_step.from, &within_step.to).unwrap();
    assert!(line.lags == [0, 1] && line.reason != Reason::Time && line.confidence == within_step.confidence, "{found}");
}

#[test]
fn too_few_lags_are_told_of_and_decide_no_stand_in() {
    // x acts on z after four steps and on y after five, so with two lags z seems to act on y.
    let noise = gaussian(1000, 3, 1);
    let delayed =
        noise.map_with_location(|t, j, value| value + [0.0, 1.0, 1.0][j] * noise[(t.saturating_sub([0, 5, 4][j]), 0)]);
    let found = learn(&delayed);
    assert!(found.edge("x2", "x1").is_some_and(|edge| edge.reason == Reason::Lags && !edge.decided), "{found}");
    assert!(matches!(found.diagnostics(), [npvar::Diagnostic::TooFewLags { .. }]), "{found}");
    assert_eq!(decided(&Discover::new().lags(5).fit(&delayed).unwrap()).len(), 2);
}

#[cfg(feature = "csv")]
mod times {
    use super::*;

    /// The series of `feedback`, newest first, under these times.
    fn learn_from(header: &str, time: impl Fn(usize) -> String, discover: Discover) -> npvar::Result<CausalModel> {
        let data = feedback(300, 1);
        let line = |t: usize| format!("{};{};{}\n", time(t), data.values()[(t, 0)], data.values()[(t, 1)]);
        let text = format!("{header};x;y\n") + &(0..300).rev().map(line).collect::<String>();
        discover.lags(2).fit(&npvar::io::TableReader::new().read_table(text.as_bytes()).unwrap())
    }

    #[test]
    fn any_form_of_time_orders_the_rows() {
        const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
        // Daylight saving ends at three o'clock on 27 October 2024, and hour 50 is the second at two.
        let local = |t: usize| t - usize::from(t > 50);
        let clock = move |t: usize| (25 + local(t) / 24, local(t) % 24);
        let autumn = |day: usize| if day > 31 { format!("2024-11-{:02}", day - 31) } else { format!("2024-10-{day}") };
        let forms: [(&str, &dyn Fn(usize) -> String); 13] = [
            ("a", &|t| (1701 + t).to_string()),
            ("wave", &|t| t.to_string()),
            ("a", &|t| (1_700_000_000 + 600 * t).to_string()),
            ("a", &|t| format!("{}{:02}15", 1990 + t / 12, 1 + t % 12)),
            ("a", &|t| format!("{}{:02}", 1990 + t / 12, 1 + t % 12)),
            ("a", &|t| format!("{}M{:02}", 1990 + t / 12, 1 + t % 12)),
            ("a", &|t| format!("{}-{:02}", MONTHS[t % 12], (90 + t / 12) % 100)),
            ("a", &|t| format!("Q{} {}", 1 + t % 4, 1940 + t / 4)),
            ("a", &|t| format!("{}-W{:02}", 2021 + t / 52, 1 + t % 52)),
            ("a", &|t| format!("2024-{:03}", 1 + t)),
            ("month;year", &|t| format!("{};{}", MONTHS[t % 12], 1990 + t / 12)),
            ("a;b", &|t| format!("2024-03-{:02};{}:00", 1 + t / 24, t % 24)),
            ("a", &|t| format!("{} {:02}:00 {}", autumn(clock(t).0), clock(t).1, if t > 50 { "CET" } else { "CEST" })),
        ];
        for (header, time) in forms {
            let found =
                learn_from(header, time, Discover::new()).unwrap_or_else(|error| panic!("{}: {error}", time(0)));
            assert_eq!(edges(&found), FEEDBACK, "{}", time(0));
            assert!(
                found.table().unwrap().notes.iter().any(|note| note.contains("from the newest row")),
                "{}",
                time(0)
            );
        }
    }

    #[test]
    fn what_may_be_the_time_and_gives_no_order_is_refused() {
        let forms: [&dyn Fn(usize) -> String; 2] = [&|t| format!("FY{} term", 1800 + t), &|t| t.to_string()];
        for time in forms {
            assert!(
                matches!(learn_from("a", time, Discover::new()), Err(Error::BadTimes { column, .. }) if column == "a")
            );
        }
        assert_eq!(edges(&learn_from("a", forms[1], Discover::new().time("a")).unwrap()), FEEDBACK);
        assert!(learn(&feedback(100, 1)).table().unwrap().notes[0].contains("in the file's order"));
    }

    #[test]
    fn a_date_can_be_set() {
        let data = dated(&feedback(300, 1), &Vec::from_iter(0..300), |row| 19_723.0 + row as f64);
        let model = npvar::discover(&data).unwrap();
        let drawn = |date: &str| model.sample_if(&npvar::Intervention::new().set("day", date), 1, 0);
        assert_eq!(drawn("2024-02-01").unwrap().column("day").unwrap(), [19_754.0]);
        assert!(matches!(drawn("01/02/2024"), Err(Error::InvalidValue { .. })));
    }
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
        assert_eq!((edges(&found), found.series().unwrap().time.as_deref()), (edges(&learn(&data)), Some("day")));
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
    assert!(
        found.to_csv().lines().next().unwrap().ends_with(",confidence,lags") && found.to_svg().contains(">− at lag 2<")
    );
    let stored = Discovery::from_json(&found.to_json()).unwrap();
    assert_eq!(stored, found);
    assert_eq!(
        Report::new(&stored.refit(&data).unwrap(), &data).render(Format::Html).unwrap().matches("<figure>").count(),
        5
    );
}
