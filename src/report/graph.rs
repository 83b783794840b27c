//! The graph as SVG.

use askama::Template;

use super::drawing::{ARROW, Drawing, DrawnEdge, EdgeLine, MARGIN, NODE_HEIGHT, PHONE_WIDTH, Text, placed};
use super::labels::{drawable, short_names, text_width};
use super::sketch::{Role, Sketch};
use super::stroke::{Stroke, Style};
use crate::io::embedded;
use crate::model::{Discovery, Sign};

/// The least scale on a screen, which keeps the smallest text, of 11 pixels, above 9.
const LEAST_ON_SCREEN: f64 = 0.83;
/// The least scale on paper, which keeps the names, of 13 pixels, above 6 points.
const LEAST_ON_PAPER: f64 = 0.625;
/// All that a sheet of A4 holds within its margins, in pixels.
const SHEET: (f64, f64) = (700.0, 1020.0);
/// The height of a line of the legend.
const LINE: f64 = 18.0;
/// This many variables with two categories get a note of which the signs speak of.
const MOST_CATEGORY_NOTES: usize = 8;

#[derive(Template)]
#[template(path = "graph.svg")]
pub(super) struct Picture<'a> {
    found: &'a Discovery,
    width: f64,
    height: f64,
    edges: Vec<DrawnEdge<'a>>,
    nodes: Vec<Node>,
    legend: Legend,
}

#[derive(Default)]
struct Legend {
    lines: Vec<EdgeLine>,
    signs: Vec<Text>,
    roles: Vec<(Role, f64)>,
    notes: Vec<Text>,
}

struct Node {
    variable: usize,
    name: String,
    label: Text,
    role: Option<Role>,
    width: f64,
}

impl Node {
    fn left(&self) -> f64 {
        self.label.x - self.width / 2.0
    }
}

impl<'a> Picture<'a> {
    pub fn new(sketch @ Sketch { found, strokes, .. }: &'a Sketch) -> Self {
        let (names, layers) = (found.variables(), sketch.layers());
        let edges = placed(strokes, &layers);
        let labels = short_names(names, None);
        let widths: Vec<f64> = labels.iter().map(|label| (6.0 + text_width(label) / 2.0).round() * 2.0).collect();
        let drawing = Drawing::new(&widths, &layers, &edges);
        let (width, height) = drawing.size();
        let width = (width + MARGIN).max(PHONE_WIDTH).ceil();
        let mut picture =
            Self { found, width, height, edges: Vec::new(), nodes: Vec::new(), legend: Legend::default() };
        for number in 0..edges.len() {
            picture.edges.push(drawing.edge(number, &picture.edges));
        }
        picture.edges.reverse();
        let node = |v: usize, at: (f64, f64)| Node {
            variable: v,
            name: drawable(&names[v]),
            label: Text::new(at, &labels[v]),
            role: sketch.roles[v],
            width: widths[v],
        };
        let mut loose = Vec::new();
        for v in 0..names.len() {
            match drawing.node(v) {
                Some(middle) => picture.nodes.push(node(v, middle)),
                None => loose.push(v),
            }
        }
        if edges.len() < strokes.len() {
            picture.add_note(format!("The strongest {} of {} edges are drawn.", edges.len(), strokes.len()));
        }
        if !loose.is_empty() {
            picture.width = picture.width.max((60.0 * (loose.len() as f64).sqrt()).ceil());
            picture.add_note(if edges.len() < strokes.len() { "Without any of those:" } else { "Without edges:" });
        }
        let mut x = f64::INFINITY;
        for v in loose {
            if x + widths[v] > picture.width - MARGIN {
                (x, picture.height) = (MARGIN, picture.height + NODE_HEIGHT + 7.0);
            }
            picture.nodes.push(node(v, (x + widths[v] / 2.0, picture.height - 6.0)));
            x += widths[v] + 7.0;
        }
        picture.add_legend(sketch, &labels);
        picture
    }

    fn add_note(&mut self, note: impl ToString) {
        self.add_entry(MARGIN, note);
    }

    /// A new line of the legend, whose text starts at `left`.
    fn add_entry(&mut self, left: f64, text: impl ToString) {
        self.height += LINE;
        self.legend.notes.push(Text::new((left, self.height), text));
    }

    /// It explains what the picture has. `labels` are the names as they are drawn.
    fn add_legend(&mut self, sketch: &Sketch, labels: &[String]) {
        let (left, right) = (MARGIN, MARGIN + 40.0);
        self.height = self.height.round() + 10.0;
        for &style in Style::ALL.iter().filter(|&&style| sketch.strokes.iter().any(|own| own.style == style)) {
            self.add_entry(right + 8.0, style.look().legend);
            let y = self.height;
            let head = |tip: f64, base: f64| format!("{tip},{y} {base},{} {base},{}", y - 4.0, y + 4.0);
            let heads = [head(right, right - ARROW), head(left, left + ARROW)][..style.arrowheads()].to_vec();
            let path = format!("M{},{y}H{}", left + 2.0, right - 2.0);
            self.legend.lines.push(EdgeLine { style, path, width: 2.0, heads });
        }
        for &role in Role::ALL.iter().filter(|&&role| sketch.roles.contains(&Some(role))) {
            self.add_entry(right + 8.0, role.legend());
            self.legend.roles.push((role, self.height));
        }
        self.height += LINE;
        let signs =
            [(Sign::Positive, "positive"), (Sign::Negative, "negative"), (Sign::Mixed, "mixed, or categorical")];
        for (k, (sign, meaning)) in signs.into_iter().enumerate() {
            let x = MARGIN + 6.0 + 90.0 * k as f64;
            self.legend.signs.push(Text::new((x, self.height), sign.symbol()));
            self.legend.notes.push(Text::new((x + 12.0, self.height), meaning));
        }
        self.add_note("Signs are of direct effects. A wider edge is stronger.");
        if sketch.strokes.iter().any(|stroke| stroke.opacity() < 1.0) {
            self.add_note("A fainter edge is less likely to exist.");
        }
        if self.found.series().is_some() {
            self.add_note("A lag counts the steps back, and lag 0 is the same step.");
        }
        self.add_categories(&sketch.strokes, labels);
        self.height += MARGIN + 4.0;
    }

    /// Which of a variable's two categories its signs speak of.
    fn add_categories(&mut self, strokes: &[Stroke], labels: &[String]) {
        let mut notes = Vec::new();
        for (v, name) in self.found.variables().iter().enumerate() {
            let has_edge = strokes.iter().any(|stroke| stroke.from == v || stroke.to == v);
            if let Some(two) = self.found.two_labels(name).filter(|_| has_edge) {
                notes.push(format!("The signs of {} speak of \"{}\".", labels[v], short_names(&two[..], None)[1]));
            }
        }
        if notes.len() > MOST_CATEGORY_NOTES {
            notes = vec!["Of two categories, signs speak of the later in the alphabet.".to_owned()];
        }
        for note in notes {
            self.width = self.width.max((0.85 * text_width(&note) + 2.0 * MARGIN).ceil());
            self.add_note(note);
        }
    }

    /// The least width on a screen, and the least height on paper, at which the text can be read.
    pub fn least_size(&self) -> (f64, f64) {
        ((LEAST_ON_SCREEN * self.width).ceil(), (LEAST_ON_PAPER * self.height).ceil())
    }

    /// If the names could not be read on one sheet, the view of each of several. They overlap, so each name is whole on one.
    pub fn sheets(&self) -> Vec<String> {
        let (width, height) = (self.width.min(SHEET.0 / LEAST_ON_PAPER), self.height.min(SHEET.1 / LEAST_ON_PAPER));
        let starts = |whole: f64, part: f64, overlap: f64| {
            let steps = ((whole - part) / (part - overlap)).ceil();
            (0..=steps as usize).map(move |step| ((whole - part) * step as f64 / steps.max(1.0)).round())
        };
        let widest = self.nodes.iter().map(|node| node.width).fold(0.0, f64::max);
        let mut views = Vec::new();
        for top in starts(self.height, height, 2.0 * NODE_HEIGHT) {
            views.extend(starts(self.width, width, widest).map(|left| format!("{left} {top} {width} {height}")));
        }
        if views.len() > 1 { views } else { Vec::new() }
    }

    fn title(&self, stroke: &Stroke) -> String {
        drawable(&stroke.title(self.found))
    }

    /// The graph itself, for a reader.
    fn metadata(&self) -> String {
        embedded::write(self.found)
    }
}

impl Discovery {
    /// The graph as an SVG picture with a legend. Width shows strength, and each edge has its sign.
    /// An undecided edge is dashed and has no arrowhead, and a confounded one is dotted and has two.
    ///
    /// Of a very large graph it draws the strongest edges, at most 250, and says so.
    pub fn to_svg(&self) -> String {
        Picture::new(&Sketch::new(self, &[])).to_string() + "\n"
    }
}
