//! The plots of a report, as inline SVG.

use askama::Template;

use super::axis::{Axis, bulk};
use super::labels::{short_names, text_width};
use crate::data::{Frame, Kind, Levels};
use crate::error::Result;
use crate::model::Layer;
use crate::model::{Mechanism, even_steps};
use crate::numeric::stats::{Scale, range, sorted, spread_rows};
use crate::query::{Effect, Value};

/// The rows that a plot is made from.
const CURVE_ROWS: usize = 20_000;
/// The points in a plot.
const POINTS: usize = 250;
/// A cause with at most this many values gets a mean or shares at each, and labels past so many share a bar.
const LEVELS: usize = 8;
/// Colours that stay apart for the colour-blind (Okabe and Ito).
const COLOURS: [&str; LEVELS] =
    ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#999999"];
const WIDTH: f64 = 300.0;
/// The pixels between which the axes run.
const ACROSS: (f64, f64) = (66.0, WIDTH - 14.0);
const UP: (f64, f64) = (160.0, 8.0);

#[derive(Template)]
#[template(path = "plot.svg")]
pub(super) struct Plot {
    width: f64,
    x: Axis,
    y: Axis,
    titles: Vec<String>,
    /// Paths: a dot at each point, the curve, a band around it, and means with their intervals.
    points: String,
    curve: String,
    band: String,
    means: String,
    intervals: String,
    bars: Vec<Bars>,
}

/// One label's bars as a path, with its colour and its text.
type Bars = (String, &'static str, String);

impl Plot {
    fn new(x: Axis, y: Axis, titles: [&str; 2]) -> Self {
        let titles = [(titles[0], 32), (titles[1], 26)]
            .map(|(title, most)| short_names(&[title.to_owned()], Some(most)).remove(0));
        let [points, curve, band, means, intervals] = Default::default();
        Self {
            width: x.ends.1 + 14.0,
            x,
            y,
            titles: titles.into(),
            points,
            curve,
            band,
            means,
            intervals,
            bars: Vec::new(),
        }
    }

    fn dots(&self, points: impl IntoIterator<Item = (f64, f64)>) -> String {
        points.into_iter().map(|(x, y)| format!("M{:.0} {:.0}h0", self.x.place(x), self.y.place(y))).collect()
    }

    fn line(&self, points: impl IntoIterator<Item = (f64, f64)>) -> String {
        points.into_iter().map(|(x, y)| format!("{},{} ", self.x.place(x), self.y.place(y))).collect()
    }

    /// Whether the texts under the axis are too wide to stand side by side.
    fn is_slanted(&self) -> bool {
        self.x.ticks.iter().any(|(_, text)| 0.85 * text_width(text) * self.x.ticks.len() as f64 > self.width - ACROSS.0)
    }

    /// Where the title of the horizontal axis stands.
    fn foot(&self) -> f64 {
        UP.0 + if self.is_slanted() { 78.0 } else { 34.0 }
    }

    fn height(&self) -> f64 {
        self.foot() + 8.0 + 16.0 * self.bars.len().div_ceil(2) as f64
    }

    /// Each label's bars, with its place in the legend.
    fn bars_with_legend(&self) -> Vec<(Bars, (f64, f64))> {
        let place =
            |number: usize| (20.0 + 140.0 * (number % 2) as f64, self.foot() + 18.0 + 16.0 * (number / 2) as f64);
        self.bars.iter().cloned().zip((0..).map(place)).collect()
    }
}

/// A cause's values in a few groups: its commonest labels, its few values, or else its fifths.
struct Groups {
    names: Vec<String>,
    of_row: Vec<usize>,
}

impl Groups {
    fn new(values: &[f64], levels: &Levels) -> Self {
        let ordered = sorted(values.to_vec());
        let mut runs: Vec<&[f64]> = ordered.chunk_by(|a, b| a == b).collect();
        let name =
            |value: f64| levels.labels.get(value as usize).cloned().unwrap_or_else(|| Value::Number(value).to_string());
        if runs.len() > LEVELS && levels.kind != Kind::Labels {
            let mut tops: Vec<f64> = (1..=5).map(|k| ordered[(k * ordered.len()).div_ceil(5) - 1]).collect();
            tops.dedup();
            let text =
                |&top: &f64| format!("≤ {}", if levels.labels.is_empty() { crate::io::short(top) } else { name(top) });
            return Self {
                of_row: values.iter().map(|&x| tops.partition_point(|&top| top < x)).collect(),
                names: tops.iter().map(text).collect(),
            };
        }
        let has_rest = runs.len() > LEVELS;
        runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
        let kept = sorted(runs.iter().take(LEVELS - usize::from(has_rest)).map(|run| run[0]).collect());
        let names = kept.iter().copied().map(name).chain(has_rest.then(|| "(others)".to_owned())).collect();
        Self {
            of_row: values.iter().map(|x| kept.iter().position(|value| value == x).unwrap_or(kept.len())).collect(),
            names,
        }
    }

    fn axis(&self) -> Axis {
        Axis::of_labels(short_names(&self.names, Some(12)), ACROSS)
    }

    fn members(&self, group: usize, values: &[f64]) -> Vec<f64> {
        self.of_row.iter().zip(values).filter(|(own, _)| **own == group).map(|(_, &value)| value).collect()
    }
}

fn has_few_values(values: &[f64], most: usize) -> bool {
    sorted(values.to_vec()).chunk_by(|a, b| a == b).count() <= most
}

/// An effect against one of its causes, in the rows that have both.
pub(super) fn of_edge(mechanism: &Mechanism, cause: usize, names: [&str; 2]) -> Result<Option<Plot>> {
    let (frame, child) = (&mechanism.frame, mechanism.child);
    let both = frame.rows_with(&[cause, child]);
    let frame = frame.with_rows(&spread_rows(both.len(), CURVE_ROWS).into_iter().map(|i| both[i]).collect::<Vec<_>>());
    match frame.height() {
        0 => Ok(None),
        _ if frame.levels(child).kind != Kind::Number || has_few_values(&frame.raw(child), 2) => {
            Ok(Some(shares(&frame, [cause, child], names)))
        }
        _ => partial(&frame, mechanism, cause, names).map(Some),
    }
}

/// The shares of an effect's labels at each level of a cause.
fn shares(frame: &Frame, ends: [usize; 2], names: [&str; 2]) -> Plot {
    let [causes, effects] = ends.map(|v| Groups::new(&frame.recorded(v), frame.levels(v)));
    let mut plot =
        Plot::new(causes.axis(), Axis::of_numbers((0.0, 1.0), UP), [names[0], &format!("share of {}", names[1])]);
    let mut counts = vec![vec![0.0; effects.names.len()]; causes.names.len()];
    causes.of_row.iter().zip(&effects.of_row).for_each(|(&group, &label)| counts[group][label] += 1.0);
    for (label, text) in short_names(&effects.names, Some(18)).into_iter().enumerate() {
        let bar = |(group, counts): (usize, &Vec<f64>)| {
            let [bottom, top] = [label, label + 1]
                .map(|end| plot.y.place(counts[..end].iter().sum::<f64>() / counts.iter().sum::<f64>().max(1.0)));
            let [left, right] = [-0.4, 0.4].map(|side| plot.x.place(group as f64 + side));
            format!("M{left} {bottom}V{top}H{right}V{bottom}z")
        };
        let path = counts.iter().enumerate().map(bar).collect();
        plot.bars.push((path, COLOURS[label], text));
    }
    plot
}

/// An effect against one cause, with its other causes' part taken out: a curve, or a mean at each level.
fn partial(frame: &Frame, mechanism: &Mechanism, cause: usize, names: [&str; 2]) -> Result<Plot> {
    let (parent, levels) = (frame.name(cause), frame.levels(cause));
    let (causes, residuals) = (frame.to_cells(cause, frame.raw(cause).into(), None), mechanism.residuals_in(frame)?);
    let with_residual = |mean: f64, i: usize| (mean + residuals[i]).clamp(f64::MIN, f64::MAX);
    if levels.kind != Kind::Number || has_few_values(&causes, LEVELS) {
        let mut distinct = sorted(causes.clone());
        distinct.dedup();
        let means = mechanism.effect(parent, &distinct)?;
        let value = |(i, x): (usize, &f64)| with_residual(means[distinct.partition_point(|other| other < x)], i);
        return Ok(means_by_level(
            &Groups::new(&causes, levels),
            &causes.iter().enumerate().map(value).collect::<Vec<_>>(),
            names,
        ));
    }
    let shown = spread_rows(causes.len(), POINTS);
    let x: Vec<f64> = shown.iter().map(|&i| causes[i]).collect();
    let y: Vec<f64> =
        mechanism.effect(parent, &x)?.into_iter().zip(shown).map(|(mean, i)| with_residual(mean, i)).collect();
    let (across, up) = (bulk(x.clone()), bulk(y.clone()));
    let is_inside = |&(x, y): &(f64, f64)| (across.0..=across.1).contains(&x) && (up.0..=up.1).contains(&y);
    let points: Vec<(f64, f64)> = x.into_iter().zip(y).filter(is_inside).collect();
    // The curve stops where the points that are drawn do.
    let steps = even_steps(if points.is_empty() {
        across
    } else {
        range(&points.iter().map(|point| point.0).collect::<Vec<_>>())
    });
    let means = mechanism.effect(parent, &steps)?;
    let mut plot = Plot::new(
        Axis::of_numbers(across, ACROSS),
        Axis::of_numbers(range(&[&means[..], &[up.0, up.1]].concat()), UP),
        names,
    );
    (plot.points, plot.curve) = (plot.dots(points), plot.line(steps.into_iter().zip(means)));
    Ok(plot)
}

fn means_by_level(groups: &Groups, values: &[f64], names: [&str; 2]) -> Plot {
    let interval = |group: usize| {
        let members = groups.members(group, values);
        let scale = Scale::of(&members);
        [0.0, -1.96, 1.96].map(|z| scale.restore(z / (members.len() as f64).sqrt()))
    };
    let intervals: Vec<[f64; 3]> = (0..groups.names.len()).map(interval).collect();
    let (low, high) = bulk(values.to_vec());
    let y = Axis::of_numbers(range(&[intervals.as_flattened(), &[low, high]].concat()), UP);
    let mut plot = Plot::new(groups.axis(), y, names);
    let jittered =
        |(k, i): (usize, usize)| (groups.of_row[i] as f64 + 0.5 * ((k as f64 * 0.618).fract() - 0.5), values[i]);
    plot.points = plot.dots(
        spread_rows(values.len(), POINTS)
            .into_iter()
            .enumerate()
            .map(jittered)
            .filter(|&(_, y)| (low..=high).contains(&y)),
    );
    for (group, [mean, low, high]) in intervals.into_iter().enumerate() {
        plot.means += &plot.dots([(group as f64, mean)]);
        plot.intervals += &format!("M{} {}V{}", plot.x.place(group as f64), plot.y.place(low), plot.y.place(high));
    }
    plot
}

/// An effect's curve with its interval, if it has one.
pub(super) fn effect_curve(effect: &Effect) -> Option<Plot> {
    let first = effect.curve.first()?;
    let of_one_label = effect.curve.iter().filter(|point| point.label == first.label);
    let points: Vec<_> = of_one_label
        .filter_map(|point| if let Value::Number(x) = point.to { Some((x, point)) } else { None })
        .collect();
    let across = range(&points.iter().map(|&(x, _)| x).collect::<Vec<_>>());
    let up = range(&points.iter().flat_map(|(_, point)| [point.low, point.high]).collect::<Vec<_>>());
    let title = format!("change in {}", first.label.as_ref().unwrap_or(&effect.outcome));
    let mut plot = Plot::new(Axis::of_numbers(across, ACROSS), Axis::of_numbers(up, UP), [&effect.cause, &title]);
    plot.curve = plot.line(points.iter().map(|&(x, point)| (x, point.estimate)));
    plot.band = plot.line(
        points.iter().map(|&(x, point)| (x, point.low)).chain(points.iter().rev().map(|&(x, point)| (x, point.high))),
    );
    Some(plot)
}

/// The residual variances along the order.
pub(super) fn residual_variances(layers: &[Layer]) -> Plot {
    let names: Vec<String> = layers.iter().flat_map(|layer| layer.variables.iter().cloned()).collect();
    let variances: Vec<f64> = layers.iter().flat_map(|layer| layer.residual_variances.iter().copied()).collect();
    let ends = (ACROSS.0, (ACROSS.0 + 20.0 * names.len() as f64).clamp(ACROSS.1, 680.0));
    // More names than this would overlap.
    let (x, first) = match names.len() {
        ..=40 => (Axis::of_labels(short_names(&names, Some(12)), ends), 0.0),
        count => (Axis::of_numbers((1.0, count as f64), ends), 1.0),
    };
    let y = Axis::of_numbers(range(&[&variances[..], &[0.0]].concat()), UP);
    let mut plot = Plot::new(x, y, ["variables, in causal order", "residual variance"]);
    plot.means = plot.dots(variances.into_iter().enumerate().map(|(place, variance)| (first + place as f64, variance)));
    plot
}
