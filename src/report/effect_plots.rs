//! The pictures of an effect, and of a response over time.

use super::axis::Axis;
use super::forest::{Forest, Line};
use super::plot::{ACROSS, Plot, UP};
use crate::io::interval_of;
use crate::numeric::stats::range;
use crate::query::{Contrast, Effect, ImpulseResponse, Interval, SurvivalPoint, Value};

fn change_in(contrast: &Contrast, outcome: &str) -> String {
    format!("change in {}", contrast.label.as_deref().unwrap_or(outcome))
}

fn is_same_move(a: &Contrast, b: &Contrast) -> bool {
    (&a.to, &a.label) == (&b.to, &b.label)
}

/// The axis of some changes, which holds their intervals and 0.
fn axis_of_changes(points: &[(f64, Interval)]) -> Axis {
    let ends: Vec<f64> = points.iter().flat_map(|(_, change)| [change.low, change.high, 0.0]).collect();
    Axis::of_numbers(range(&ends), UP)
}

fn span(points: &[(f64, Interval)]) -> (f64, f64) {
    range(&points.iter().map(|point| point.0).collect::<Vec<_>>())
}

pub(super) fn dose_curve(effect: &Effect) -> Option<Plot> {
    let first = effect.curve.first()?;
    let mut points = Vec::new();
    for point in effect.curve.iter().filter(|point| point.label == first.label) {
        if let Value::Number(dose) = point.to {
            points.push((dose, interval_of(point)));
        }
    }
    let titles = [&effect.cause[..], &change_in(first, &effect.outcome)];
    let mut plot = Plot::new(Axis::of_numbers(span(&points), ACROSS), axis_of_changes(&points), titles);
    plot.add_curve_with_band(&points, None);
    Some(plot.with_zero())
}

/// A change with its interval at each of some steps, on an axis that spans `steps`.
fn by_step(points: &[(f64, Interval)], steps: (f64, f64), titles: [&str; 2]) -> Plot {
    let mut plot = Plot::new(Axis::of_whole_numbers(steps, ACROSS), axis_of_changes(points), titles);
    for &(step, change) in points {
        plot.add_mean(step, change.estimate);
        plot.add_interval(step, change.low, change.high);
    }
    plot.with_zero()
}

pub(super) fn over_time(response: &ImpulseResponse) -> Option<Plot> {
    let first = response.contrasts.first()?;
    let alike = response.contrasts.iter().filter(|own| is_same_move(own, first));
    let points: Vec<_> = alike.map(|own| (own.lag.unwrap_or(0) as f64, interval_of(own))).collect();
    let last = response.steps.len().saturating_sub(1) as f64;
    Some(by_step(&points, (0.0, last), ["steps later", &change_in(first, &response.outcome)]))
}

pub(super) fn event_study(effect: &Effect) -> Option<Plot> {
    let points: Vec<_> = effect.periods.iter().map(|period| (period.since as f64, period.effect)).collect();
    // The last untreated period is the one that all are measured from.
    let (first, last) = (span(&points).0.min(-1.0), effect.periods.last().map(|_| span(&points).1.max(0.0))?);
    let mut plot =
        by_step(&points, (first, last), ["periods since the switch", &format!("change in {}", effect.outcome)]);
    plot.add_raw_mean(-1.0, 0.0);
    plot.add_divider(-0.5);
    Some(plot)
}

pub(super) fn survival_curves(effect: &Effect) -> Option<Plot> {
    let contrast = effect.contrasts.first()?;
    let horizon = contrast.survival_curves.last()?.time;
    let titles = [&effect.outcome[..], "share without the event"];
    let mut plot = Plot::new(Axis::of_numbers((0.0, horizon), ACROSS), Axis::of_numbers((0.0, 1.0), UP), titles);
    let all_alive = (0.0, Interval { estimate: 1.0, low: 1.0, high: 1.0 });
    let (mut from, mut to) = (vec![all_alive], vec![all_alive]);
    for point @ &SurvivalPoint { time, .. } in &contrast.survival_curves {
        from.push((time, point.from));
        to.push((time, point.to));
    }
    plot.set_legend(&[contrast.from.to_string(), contrast.to.to_string()]);
    plot.add_curve_with_band(&from, Some(0));
    plot.add_curve_with_band(&to, Some(1));
    Some(plot)
}

/// Those of the first contrast that any subgroup has, and then that of all the rows.
pub(super) fn subgroups(effect: &Effect) -> Option<Forest> {
    let first = effect.subgroups.iter().find_map(|subgroup| subgroup.contrasts.first())?;
    let line = |name: &str, contrasts: &[Contrast], rows: usize| {
        let interval = contrasts.iter().find(|own| is_same_move(own, first)).map(interval_of);
        let note = format!("n = {rows}{}", if interval.is_some() { "" } else { ": no answer" });
        Line::of_interval(name.to_owned(), interval, note)
    };
    let by = effect.by.as_deref().unwrap_or_default();
    let name = |value: &Value| format!("{by}: {}", value.to_string().trim_matches('"'));
    let lines = effect.subgroups.iter().map(|own| line(&name(&own.value), &own.contrasts, own.rows));
    let title = format!("{}, for {} against {}", change_in(first, &effect.outcome), first.to, first.from);
    Forest::new(&title, lines.chain([line("all rows", &effect.contrasts, effect.rows)]))
}

pub(super) fn overlap(effect: &Effect) -> Option<Plot> {
    let most = *effect.propensity_scores.as_flattened().iter().max().filter(|_| !effect.adjusted_for.is_empty())?;
    let first = effect.contrasts.iter().chain(effect.overlap.iter().flat_map(|overlap| &overlap.contrasts)).next();
    let (x, y) = (Axis::of_numbers((0.0, 1.0), ACROSS), Axis::of_whole_numbers((0.0, most as f64), UP));
    let mut plot = Plot::new(x, y, ["propensity score", "rows"]);
    plot.set_legend(&match first {
        Some(first) => [first.from.to_string(), first.to.to_string()],
        None => ["first arm", "second arm"].map(String::from),
    });
    for arm in 0..2 {
        let mut bars = String::new();
        for (tenth, counts) in effect.propensity_scores.iter().enumerate() {
            let sides = [0.05, 0.5].map(|side| (tenth as f64 + side + 0.45 * arm as f64) / 10.0);
            bars += &plot.bar(sides, [0.0, counts[arm] as f64]);
        }
        plot.bars.push([bars, String::new()]);
    }
    Some(plot)
}

pub(super) fn balance(effect: &Effect) -> Option<Forest> {
    let lines = effect.balance.iter().map(|own| Line {
        name: own.name.clone(),
        before: Some(own.before),
        estimate: Some(own.after),
        ..Line::default()
    });
    Forest::new("difference, in standard deviations", lines)
}
