//! A plot with a line for each of some estimates, as inline SVG.

use askama::Template;

use super::axis::Axis;
use super::labels::short_names;
use crate::numeric::stats::range;

/// More lines than this cannot be taken in.
const MOST_LINES: usize = 40;
const LINE_HEIGHT: f64 = 20.0;
/// The pixels between which the axis runs. The names stand before them.
const ACROSS: (f64, f64) = (170.0, 400.0);

#[derive(Default)]
pub(super) struct Line {
    pub name: String,
    /// It is a dot, or a bar from 0 if there is nothing else.
    pub estimate: Option<f64>,
    pub interval: Option<(f64, f64)>,
    /// It is a diamond.
    pub before: Option<f64>,
    /// What stands after the plot.
    pub note: String,
}

#[derive(Template)]
#[template(path = "forest.svg")]
pub(super) struct Forest {
    x: Axis,
    title: String,
    /// Each with its height on the page.
    lines: Vec<(f64, Line)>,
    bottom: f64,
}

impl Forest {
    /// `None` if there are no lines.
    pub fn new(title: &str, lines: impl IntoIterator<Item = Line>) -> Option<Self> {
        let mut lines: Vec<Line> = lines.into_iter().collect();
        let title =
            if lines.len() > MOST_LINES { format!("{title} (the first {MOST_LINES})") } else { title.to_owned() };
        lines.truncate(MOST_LINES);
        let names = short_names(&lines.iter().map(|line| line.name.clone()).collect::<Vec<_>>(), None);
        let values = |line: &Line| {
            [line.estimate, line.before, line.interval.map(|ends| ends.0), line.interval.map(|ends| ends.1)]
        };
        let x =
            Axis::of_numbers(range(&lines.iter().flat_map(values).flatten().chain([0.0]).collect::<Vec<_>>()), ACROSS);
        let bottom = LINE_HEIGHT * lines.len() as f64 + 4.0;
        let placed =
            |(k, (line, name)): (usize, (Line, String))| (LINE_HEIGHT * (k as f64 + 0.6), Line { name, ..line });
        (!lines.is_empty()).then(|| Self {
            x,
            title,
            lines: lines.into_iter().zip(names).enumerate().map(placed).collect(),
            bottom,
        })
    }

    fn at(&self, value: &f64) -> f64 {
        self.x.place(*value)
    }
}
