//! A plot with two axes, as inline SVG.

use askama::Template;

use super::axis::Axis;
use super::labels::{short_names, text_width};
use crate::query::Interval;

/// Colours that stay apart for the colour-blind (Okabe and Ito).
pub(super) const COLOURS: [&str; 8] =
    ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#999999"];
const WIDTH: f64 = 300.0;
/// The pixels between which the axes run.
pub(super) const ACROSS: (f64, f64) = (66.0, WIDTH - 14.0);
pub(super) const UP: (f64, f64) = (160.0, 8.0);

/// That of a curve that has no line in the legend.
const RED: &str = "#c8461e";
/// The characters of a text in the legend, and of the two titles.
const LEGEND_CHARACTERS: usize = 18;
const TITLE_CHARACTERS: [usize; 2] = [32, 26];

#[derive(Template, Default)]
#[template(path = "plot.svg")]
pub(super) struct Plot {
    x: Axis,
    y: Axis,
    titles: Vec<String>,
    /// The meaning of each of [`COLOURS`] that is used.
    legend: Vec<String>,
    curves: Vec<Curve>,
    /// Paths: a dot at each point, and dashed lines such as that at no change.
    pub points: String,
    guides: String,
    /// Means are short strokes, so that they hide no interval. Those of the table as it stands are diamonds.
    means: String,
    intervals: String,
    raw_means: String,
    /// For each colour, the path of its bars, and that of any narrow ones beside them, of the table as it stands.
    pub bars: Vec<[String; 2]>,
}

struct Curve {
    line: String,
    band: String,
    colour: &'static str,
}

impl Plot {
    pub fn new(x: Axis, y: Axis, titles: [&str; 2]) -> Self {
        let shorten = |(title, most): (&str, usize)| short_names(&[title.to_owned()], Some(most));
        Self { x, y, titles: titles.into_iter().zip(TITLE_CHARACTERS).flat_map(shorten).collect(), ..Self::default() }
    }

    pub fn set_legend(&mut self, texts: &[String]) {
        self.legend = short_names(texts, Some(LEGEND_CHARACTERS));
    }

    pub fn add_curve(&mut self, points: impl IntoIterator<Item = (f64, f64)>) {
        self.curves.push(Curve { line: self.line(points), band: String::new(), colour: RED });
    }

    /// `entry` is its place in the legend, if it has one.
    pub fn add_curve_with_band(&mut self, points: &[(f64, Interval)], entry: Option<usize>) {
        let line = self.line(points.iter().map(|&(x, y)| (x, y.estimate)));
        let lows = points.iter().map(|&(x, y)| (x, y.low));
        let band = self.line(lows.chain(points.iter().rev().map(|&(x, y)| (x, y.high))));
        self.curves.push(Curve { line, band, colour: entry.map_or(RED, |entry| COLOURS[entry]) });
    }

    pub fn add_divider(&mut self, x: f64) {
        self.guides += &format!("M{} {}V{}", self.x.place(x), UP.0, UP.1);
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

    pub fn with_zero(mut self) -> Self {
        self.guides += &format!("M{} {}H{}", ACROSS.0, self.y.place(0.0), ACROSS.1);
        self
    }

    pub fn dots(&self, points: impl IntoIterator<Item = (f64, f64)>) -> String {
        points.into_iter().map(|(x, y)| format!("M{:.0} {:.0}h0", self.x.place(x), self.y.place(y))).collect()
    }

    fn line(&self, points: impl IntoIterator<Item = (f64, f64)>) -> String {
        points.into_iter().map(|(x, y)| format!("{},{} ", self.x.place(x), self.y.place(y))).collect()
    }

    /// Whether the texts under the axis are too wide to stand side by side.
    fn is_slanted(&self) -> bool {
        self.x.ticks.iter().any(|(_, text)| 0.85 * text_width(text) * self.x.ticks.len() as f64 > WIDTH - ACROSS.0)
    }

    /// Where the title of the horizontal axis stands.
    fn foot(&self) -> f64 {
        UP.0 + if self.is_slanted() { 78.0 } else { 34.0 }
    }

    fn height(&self) -> f64 {
        self.foot() + 8.0 + 16.0 * self.legend.len().div_ceil(2) as f64
    }

    /// Where an entry of the legend stands.
    fn place_in_legend(&self, entry: &usize) -> (f64, f64) {
        (20.0 + 140.0 * (entry % 2) as f64, self.foot() + 18.0 + 16.0 * (entry / 2) as f64)
    }
}
