//! A plot with a line for each of some estimates. Its text is the page's own, so it keeps its size on any screen.

use askama::Template;

use super::axis::Axis;
use crate::numeric::stats::range;
use crate::query::Interval;

/// More lines than this cannot be taken in. The rest are folded away, with an axis for each so many.
const LINES_AT_ONCE: usize = 30;
/// The percentages of the plot's width between which the axis runs.
const ACROSS: (f64, f64) = (6.0, 94.0);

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

impl Line {
    pub fn of_interval(name: String, interval: Option<Interval>, note: String) -> Self {
        let (estimate, interval) = interval.map(|own| (own.estimate, (own.low, own.high))).unzip();
        Self { name, estimate, interval, before: None, note }
    }

    pub fn of_bar(name: &str, length: f64, note: String) -> Self {
        Self { name: name.to_owned(), estimate: Some(length), note, ..Self::default() }
    }
}

#[derive(Template)]
#[template(path = "forest.html")]
pub(super) struct Forest {
    x: Axis,
    title: String,
    lines: Vec<Line>,
}

impl Forest {
    /// `None` if there are no lines.
    pub fn new(title: &str, lines: impl IntoIterator<Item = Line>) -> Option<Self> {
        let lines: Vec<Line> = lines.into_iter().collect();
        let mut values = vec![0.0];
        for line in &lines {
            let (low, high) = line.interval.unzip();
            values.extend([line.estimate, line.before, low, high].into_iter().flatten());
        }
        let x = Axis::of_numbers(range(&values), ACROSS);
        (!lines.is_empty()).then(|| Self { x, title: title.to_owned(), lines })
    }

    fn at(&self, value: &f64) -> f64 {
        self.x.place(*value)
    }
}
