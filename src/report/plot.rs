//! A plot with two axes, as inline SVG.

use askama::Template;

use super::axis::Axis;
use super::labels::{short_names, text_width};

/// Colours that stay apart for the colour-blind (Okabe and Ito).
pub(super) const COLOURS: [&str; 8] =
    ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#999999"];
const WIDTH: f64 = 300.0;
/// The pixels between which the axes run.
pub(super) const ACROSS: (f64, f64) = (66.0, WIDTH - 14.0);
pub(super) const UP: (f64, f64) = (160.0, 8.0);

#[derive(Template)]
#[template(path = "plot.svg")]
pub(super) struct Plot {
    width: f64,
    pub x: Axis,
    pub y: Axis,
    titles: Vec<String>,
    /// Paths: a dot at each point, the curve, a band around it, and a line at no change.
    pub points: String,
    pub curve: String,
    pub band: String,
    pub zero: String,
    /// Means are short strokes, so that they hide no interval. Those of the table as it stands are diamonds.
    means: String,
    intervals: String,
    raw_means: String,
    pub bars: Vec<Bars>,
}

/// One label's bars.
pub(super) struct Bars {
    pub path: String,
    /// Narrow ones beside them, of the table as it stands.
    pub raw: String,
    pub colour: &'static str,
    pub text: String,
}

impl Plot {
    pub fn new(x: Axis, y: Axis, titles: [&str; 2]) -> Self {
        let titles = [(titles[0], 32), (titles[1], 26)]
            .map(|(title, most)| short_names(&[title.to_owned()], Some(most)).remove(0));
        let [points, curve, band, zero, means, intervals, raw_means] = Default::default();
        let (width, titles, bars) = (x.ends.1 + 14.0, titles.into(), Vec::new());
        Self { width, x, y, titles, points, curve, band, zero, means, intervals, raw_means, bars }
    }

    pub fn add_mean(&mut self, x: f64, mean: f64) {
        self.means += &format!("M{:.1} {}h12", self.x.place(x) - 6.0, self.y.place(mean));
    }

    pub fn add_interval(&mut self, x: f64, low: f64, high: f64) {
        let (left, [low, high]) = (self.x.place(x) - 3.0, [low, high].map(|end| self.y.place(end)));
        self.intervals += &format!("M{left:.1} {low}h6m-3 0V{high}m-3 0h6");
    }

    pub fn add_raw_mean(&mut self, x: f64, mean: f64) {
        self.raw_means += &format!("M{} {:.1}l4 4l-4 4l-4 -4z", self.x.place(x), self.y.place(mean) - 4.0);
    }

    /// A bar between two places on each axis, as a path.
    pub fn bar(&self, across: [f64; 2], up: [f64; 2]) -> String {
        let ([left, right], [bottom, top]) = (across.map(|x| self.x.place(x)), up.map(|y| self.y.place(y)));
        format!("M{left} {bottom}V{top}H{right}V{bottom}z")
    }

    pub fn with_zero(self) -> Self {
        Self { zero: format!("M{} {}H{}", self.x.ends.0, self.y.place(0.0), self.x.ends.1), ..self }
    }

    pub fn dots(&self, points: impl IntoIterator<Item = (f64, f64)>) -> String {
        points.into_iter().map(|(x, y)| format!("M{:.0} {:.0}h0", self.x.place(x), self.y.place(y))).collect()
    }

    pub fn line(&self, points: impl IntoIterator<Item = (f64, f64)>) -> String {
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
    fn bars_with_legend(&self) -> Vec<(&Bars, (f64, f64))> {
        let place =
            |number: usize| (20.0 + 140.0 * (number % 2) as f64, self.foot() + 18.0 + 16.0 * (number / 2) as f64);
        self.bars.iter().zip((0..).map(place)).collect()
    }
}
