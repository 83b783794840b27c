//! Policies in panels, and censored durations.

use npvar::query::{Among, Caveat, Effect, Method, Status};
use npvar::{Column, DataTable, Dataset, Discover, Error, Knowledge, Question};

use crate::common::{coin, gaussian, table, uniform, with_column};
use crate::coverage::{assert_calibrated, standardised};

const YEARS: usize = 8;

/// Units with a trait, a level and a year of adoption, in years with shocks. `row` gives the cause and what it adds to the
/// outcome from the trait, the year, the years since adoption and a noise. Every eleventh row is lacking.
fn panel(units: usize, seed: u64, row: impl Fn(f64, f64, f64, f64) -> [f64; 2]) -> DataTable {
    let of_units = gaussian(units, 3, seed);
    let noise = gaussian(units * YEARS, 2, seed + 1000);
    let mut cells = [const { Vec::new() }; 5];
    for k in (0..units * YEARS).filter(|k| k % 11 > 0) {
        let [unit, year] = [k / YEARS, k % YEARS];
        let [size, level, start] = [0, 1, 2].map(|j| of_units[(unit, j)]);
        let start = (7.0 + 2.0 * start - size - level).round().max(2.0);
        let [cause, added] = row(size, year as f64, year as f64 - start, noise[(k, 0)]);
        let outcome = 2.0 * level + (year as f64).sin() + added + 0.5 * noise[(k, 1)];
        cells
            .iter_mut()
            .zip([unit as f64, 2000.0 + year as f64, size, cause, outcome])
            .for_each(|(cells, cell)| cells.push(cell));
    }
    DataTable::from_columns(["unit", "year", "size", "t", "y"].into_iter().zip(cells.map(Column::numbers))).unwrap()
}

fn policy(data: &DataTable) -> Effect {
    Discover::new().group("unit").time("year").effect(data, &Question::new("t", "y").from(0.0).to(1.0)).unwrap()
}

fn error(effect: &Effect, truth: f64) -> Option<f64> {
    effect.contrasts.first().map(|own| standardised(own.estimate, own.low, own.high, truth))
}

/// A frail row is treated more often, dies sooner and is followed for longer. `gain` multiplies the treated rows' lives.
fn lives(rows: usize, seed: u64, gain: f64) -> Dataset {
    let exponential = |normal: f64| -((1.0 + uniform(normal)) / 2.0).ln();
    let data =
        table(["z", "t", "y", "died"], rows, seed, |[z, t, y, end]| [z.signum(), coin(0.7 * z.signum(), t), y, end]);
    let mut values = data.values().clone();
    for mut row in values.row_iter_mut() {
        let life = exponential(row[2]) * 10.0 * 1.5f64.powf(-row[0]) * gain.powf(row[1]);
        let end = exponential(row[3]) * 25.0 * (0.5 * row[0] - 0.4 * row[1]).exp();
        row[2] = life.min(end);
        row[3] = f64::from(life <= end);
    }
    Dataset::new(data.names(), values).unwrap()
}

/// The mean over both frailties of a function of the mean life.
fn over_frailty(gain: f64, of_mean: impl Fn(f64) -> f64) -> f64 {
    (of_mean(15.0 * gain) + of_mean(10.0 / 1.5 * gain)) / 2.0
}

fn survival(data: &Dataset, question: Question) -> Effect {
    Discover::new().event("died").knowledge(Knowledge::new().before(["t"], ["z"])).effect(data, &question).unwrap()
}

#[test]
fn policies_and_durations_are_calibrated() {
    let lived = |gain: f64| over_frailty(gain, |mean| mean * (1.0 - (-10.0 / mean).exp()));
    assert_calibrated(&[
        &|seed| {
            error(
                &policy(&panel(80, seed, |size, year, since, _| {
                    [f64::from(since >= 0.0), f64::from(since >= 0.0) + 0.3 * size * year]
                })),
                1.0,
            )
        },
        &|seed| {
            error(&policy(&panel(50, seed, |size, year, _, noise| [size + year + noise, -(size + year + noise)])), -1.0)
        },
        &|seed| error(&survival(&lives(500, seed, 1.0), Question::new("t", "y").horizon(10.0)), 0.0),
        &|seed| {
            error(&survival(&lives(500, seed, 2.0), Question::new("t", "y").horizon(10.0)), lived(2.0) - lived(1.0))
        },
    ]);
}

#[test]
fn an_effect_that_grows_is_given_by_the_time_since_adoption() {
    let effect = policy(&panel(600, 1, |_, _, since, _| [f64::from(since >= 0.0), (since + 1.0).max(0.0)]));
    assert_eq!((&effect.method, effect.among), (&Method::DifferenceInDifferences, Among::Treated));
    for period in &effect.periods {
        let truth = (period.since as f64 + 1.0).max(0.0);
        assert!((period.effect.estimate - truth).abs() < period.effect.high - period.effect.low, "{effect}");
    }
    let treated = || effect.periods.iter().filter(|period| period.since >= 0);
    let total: f64 = treated().map(|period| period.effect.estimate * period.units as f64).sum();
    assert!(
        effect.periods.len() > 8 && (total / effect.rows as f64 - effect.contrasts[0].estimate).abs() < 1e-9,
        "{effect}"
    );
}

#[test]
fn a_drift_before_the_switch_or_too_few_switches_withhold_the_answer() {
    let drifting = policy(&panel(300, 1, |_, year, since, _| [f64::from(since >= 0.0), 0.1 * year * (since - year)]));
    assert!(drifting.status == Status::NotIdentified && !drifting.periods.is_empty(), "{drifting}");

    // The large units always have the law, and only the few largest of the others get it.
    let seldom = panel(60, 1, |size, year, _, _| [f64::from(size > 0.0 || (size > -0.06 && year > 3.0)), 0.0]);
    for effect in [
        policy(&seldom),
        Discover::new()
            .group("unit")
            .fit_to(&seldom, &crate::common::dag("ty", "t>y"))
            .and_then(|model| npvar::effect(&seldom, &model, &Question::new("t", "y")))
            .unwrap(),
    ] {
        assert!(matches!(effect.caveats[0], Caveat::FewSwitches { count: 1..5, .. }), "{effect}");
    }
}

#[test]
fn one_series_with_one_switch_gets_no_crude_difference() {
    let data = table(["t", "y"], 200, 1, |row| row);
    let data = crate::common::changed(&data, |row, j, value| [f64::from(row > 150), row as f64 / 50.0 + value][j]);
    let dated = with_column(&data, "day", Column::dates((0..200).map(|row| 19_000.0 + f64::from(row))));
    let effect =
        Discover::new().knowledge(Knowledge::new().first(["t"])).effect(&dated, &Question::new("t", "y")).unwrap();
    assert_eq!(effect.status, Status::NoOverlap);
}

#[test]
fn each_arm_has_its_survival_curve_up_to_a_horizon_that_is_followed() {
    let data = lives(6000, 1, 2.0);
    let effect = survival(&data, Question::new("t", "y").by("z"));
    let contrast = &effect.contrasts[0];
    for point in &contrast.survival_curves {
        let [from, to] = [1.0, 2.0].map(|gain| over_frailty(gain, |mean| (-point.time / mean).exp()));
        assert!((point.from.estimate - from).abs() < 0.035 && (point.to.estimate - to).abs() < 0.035, "{point:?}");
    }
    let last = &contrast.survival_curves[9];
    assert!((contrast.survival.unwrap().estimate - (last.to.estimate - last.from.estimate)).abs() < 1e-9);
    assert!(effect.horizon.is_some_and(|horizon| (horizon - last.time).abs() < 1e-9) && effect.adjusted_for == ["z"]);
    assert!(effect.subgroups.iter().all(|subgroup| subgroup.contrasts[0].survival.is_some()), "{effect}");

    let cut = crate::common::changed(&data, |row, j, value| match j {
        2 => value.min(5.0),
        3 => value * f64::from(data.values()[(row, 2)] < 5.0),
        _ => value,
    });
    assert_eq!(survival(&cut, Question::new("t", "y").horizon(10.0)).status, Status::NoOverlap);
    assert_eq!(Discover::new().event("died").fit(&data).unwrap().variables(), ["z", "t", "y"]);
}

#[test]
fn a_duration_needs_its_event_and_an_event_its_duration() {
    let data = lives(500, 1, 1.0);
    let named = Dataset::new(["z", "t", "days", "status"], data.values().clone()).unwrap();
    let unasked = Discover::new().effect(&named, &Question::new("t", "days")).unwrap();
    assert!(unasked.contrasts.is_empty() && unasked.to_string().ends_with("`event` set to status\n"), "{unasked}");
    for (event, question) in [
        ("z", Question::new("t", "y")),
        ("died", Question::new("t", "z")),
        ("died", Question::new("t", "y").horizon(0.0)),
    ] {
        assert!(matches!(Discover::new().event(event).effect(&data, &question), Err(Error::InvalidOption { .. })));
    }
}
