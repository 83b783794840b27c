//! An effect against one of its causes: with the others held fixed, as its sign is, and as the table stands.

use super::axis::{Axis, bulk};
use super::labels::short_names;
use super::plot::{ACROSS, COLOURS, Plot, UP};
use crate::data::{Frame, Kind, Levels, RARE};
use crate::error::Result;
use crate::model::{Background, Mechanism, even_steps};
use crate::numeric::special::student_95;
use crate::numeric::stats::{Scale, least_by, range, sorted, spread_rows};
use crate::query::Value;

/// The rows that a plot is made from.
const CURVE_ROWS: usize = 20_000;
/// The rows over which the other causes are averaged.
const BACKGROUND_ROWS: usize = 100;
/// The points in a plot.
const POINTS: usize = 250;
/// A cause with at most this many values gets a mean or shares at each, and categories past this many share a bar.
const LEVELS: usize = COLOURS.len();

/// A cause's values in a few groups: its commonest categories, its few values, or else its fifths.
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

    /// A value in the middle of each group, of those that made them.
    fn middles(&self, values: &[f64]) -> Vec<f64> {
        let middle = |members: Vec<f64>| members[members.len() / 2];
        (0..self.names.len()).map(|group| middle(sorted(self.members(group, values)))).collect()
    }

    fn means(&self, values: &[f64]) -> Vec<f64> {
        (0..self.names.len()).map(|group| Scale::of(&self.members(group, values)).mean).collect()
    }
}

fn has_at_most_two_values(values: &[f64]) -> bool {
    sorted(values.to_vec()).chunk_by(|a, b| a == b).count() <= 2
}

/// The nearest to `value` of some rising values.
fn nearest(values: &[f64], value: f64) -> f64 {
    let above = values.partition_point(|&other| other < value);
    let around = values.iter().copied().skip(above.saturating_sub(1)).take(2);
    least_by(around, |other| (other - value).abs()).unwrap_or(value)
}

/// An effect against one of its causes, in the rows that have both.
pub(super) fn of_edge(frame: &Frame, mechanism: &Mechanism, cause: usize, names: [&str; 2]) -> Result<Option<Plot>> {
    let child = mechanism.child;
    let background = Background::of_rows(mechanism, frame, BACKGROUND_ROWS);
    let both = frame.rows_with(&[cause, child]);
    let frame = frame.with_rows(&spread_rows(both.len(), CURVE_ROWS).into_iter().map(|i| both[i]).collect::<Vec<_>>());
    match frame.height() {
        0 => Ok(None),
        _ if frame.levels(child).kind != Kind::Number || has_at_most_two_values(&frame.raw(child)) => {
            shares(&frame, mechanism, &background, cause, names).map(Some)
        }
        _ => partial(&frame, mechanism, &background, cause, names).map(Some),
    }
}

/// The shares of an effect's categories at each level of a cause.
fn shares(
    frame: &Frame,
    mechanism: &Mechanism,
    background: &Background,
    cause: usize,
    names: [&str; 2],
) -> Result<Plot> {
    let (child, cells) = (mechanism.child, [cause, mechanism.child].map(|v| frame.recorded(v)));
    let (causes, effects) = (Groups::new(&cells[0], frame.levels(cause)), Groups::new(&cells[1], frame.levels(child)));
    let mut counts = vec![vec![0.0; effects.names.len()]; causes.names.len()];
    causes.of_row.iter().zip(&effects.of_row).for_each(|(&group, &label)| counts[group][label] += 1.0);
    let labels: std::collections::BTreeMap<u64, usize> =
        cells[1].iter().map(|cell| cell.to_bits()).zip(effects.of_row.clone()).collect();
    let middles: Vec<f64> = causes.middles(&cells[0]).into_iter().map(|cell| frame.to_class(cause, cell)).collect();
    let held = mechanism.partial_dependence(background, cause, &middles, |given, row| {
        let mut probabilities = vec![0.0; effects.names.len()];
        labels
            .iter()
            .for_each(|(&cell, &label)| probabilities[label] += mechanism.density_in(given, row, f64::from_bits(cell)));
        probabilities
    })?;

    let mut plot =
        Plot::new(causes.axis(), Axis::of_numbers((0.0, 1.0), UP), [names[0], &format!("share of {}", names[1])]);
    plot.set_legend(&effects.names);
    for label in 0..effects.names.len() {
        // The last category, which the sign speaks of, stands on the axis.
        let bars = |all: &[Vec<f64>], sides: [f64; 2]| {
            let above = |parts: &[f64], first: usize| {
                parts[first..].iter().sum::<f64>() / parts.iter().sum::<f64>().max(f64::MIN_POSITIVE)
            };
            let bar = |(group, parts): (usize, &Vec<f64>)| {
                plot.bar(sides.map(|side| group as f64 + side), [above(parts, label + 1), above(parts, label)])
            };
            all.iter().enumerate().map(bar).collect()
        };
        let wide_and_narrow = [bars(&held, [-0.42, 0.2]), bars(&counts, [0.24, 0.4])];
        plot.bars.push(wide_and_narrow);
    }
    Ok(plot)
}

/// A curve, or a mean at each level, with the other causes' part taken out.
fn partial(
    frame: &Frame,
    mechanism: &Mechanism,
    background: &Background,
    cause: usize,
    names: [&str; 2],
) -> Result<Plot> {
    let levels = frame.levels(cause);
    let causes = frame.to_cells(cause, frame.raw(cause).into(), None);
    let residuals = mechanism.residuals_in(frame, &Vec::from_iter(0..frame.height()))?;
    let groups = Groups::new(&causes, levels);
    let raw = groups.means(&frame.raw(mechanism.child));
    let with_residual = |mean: f64, i: usize| (mean + residuals[i]).clamp(f64::MIN, f64::MAX);
    let mut distinct = sorted(causes.clone());
    distinct.dedup();
    if levels.kind != Kind::Number || distinct.len() <= LEVELS {
        let means = mechanism.effect_over(background, cause, &distinct)?;
        let value = |(i, x): (usize, &f64)| with_residual(means[distinct.partition_point(|other| other < x)], i);
        return Ok(means_by_level(&groups, &causes.iter().enumerate().map(value).collect::<Vec<_>>(), &raw, names));
    }
    let shown = spread_rows(causes.len(), POINTS);
    let x: Vec<f64> = shown.iter().map(|&i| causes[i]).collect();
    let y: Vec<f64> = mechanism
        .effect_over(background, cause, &x)?
        .into_iter()
        .zip(shown)
        .map(|(mean, i)| with_residual(mean, i))
        .collect();
    let (across, up) = (bulk(x.clone()), bulk(y.clone()));
    let is_inside = |&(x, y): &(f64, f64)| (across.0..=across.1).contains(&x) && (up.0..=up.1).contains(&y);
    let points: Vec<(f64, f64)> = x.into_iter().zip(y).filter(is_inside).collect();
    // The curve stops where the points that are drawn do, and is taken only at values that the cause has.
    let mut steps = even_steps(if points.is_empty() {
        across
    } else {
        range(&points.iter().map(|point| point.0).collect::<Vec<_>>())
    });
    steps.iter_mut().for_each(|step| *step = nearest(&distinct, *step));
    steps.dedup();
    let means = mechanism.effect_over(background, cause, &steps)?;
    let mut plot = Plot::new(
        Axis::of_numbers(across, ACROSS),
        Axis::of_numbers(range(&[&means[..], &raw, &[up.0, up.1]].concat()), UP),
        names,
    );
    plot.points = plot.dots(points);
    plot.add_curve(steps.into_iter().zip(means));
    groups.means(&causes).into_iter().zip(raw).for_each(|(x, mean)| plot.add_raw_mean(nearest(&distinct, x), mean));
    Ok(plot)
}

fn means_by_level(groups: &Groups, values: &[f64], raw: &[f64], names: [&str; 2]) -> Plot {
    let (means, levels) = (groups.means(values), groups.names.len());
    let pooled = Scale::of(
        &values.iter().zip(&groups.of_row).map(|(value, &group)| value / 2.0 - means[group] / 2.0).collect::<Vec<_>>(),
    );
    // A level with few rows cannot show its own spread, and takes that of all.
    let interval = |group: usize| {
        let members = groups.members(group, values);
        let (deviation, freedom) = match members.len() {
            rows @ RARE.. => (Scale::of(&members).deviation, rows - 1),
            _ => ((2.0 * pooled.deviation).min(f64::MAX), values.len().saturating_sub(levels).max(1)),
        };
        let reach = student_95(freedom as f64) / (members.len() as f64).sqrt();
        [-reach, reach].map(|end| Scale { mean: means[group], deviation }.restore(end))
    };
    let (intervals, (low, high)): (Vec<[f64; 2]>, _) = ((0..levels).map(interval).collect(), bulk(values.to_vec()));
    let y = Axis::of_numbers(range(&[intervals.as_flattened(), raw, &[low, high]].concat()), UP);
    let mut plot = Plot::new(groups.axis(), y, names);
    // The points stand to the left of their mean, and the table's own mean to its right.
    let jittered =
        |(k, i): (usize, usize)| (groups.of_row[i] as f64 - 0.44 + 0.24 * (k as f64 * 0.618).fract(), values[i]);
    let points = spread_rows(values.len(), POINTS).into_iter().enumerate().map(jittered);
    plot.points = plot.dots(points.filter(|&(_, y)| (low..=high).contains(&y)));
    for (group, [low, high]) in intervals.into_iter().enumerate() {
        plot.add_mean(group as f64, means[group]);
        plot.add_interval(group as f64, low, high);
        plot.add_raw_mean(group as f64 + 0.33, raw[group]);
    }
    plot
}
