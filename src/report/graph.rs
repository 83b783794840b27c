//! The graph as SVG.

use askama::Template;

use super::labels::{drawable, short_names, text_width};
use super::layout::{Placement, lay_out};
use super::sketch::{Role, Sketch, Stroke, Style};
use crate::io::{embedded, stroke_width};
use crate::model::{Discovery, Sign};
use crate::numeric::stats::least_by;

/// More edges than this cannot be followed by eye, and take long to lay out.
const MOST_EDGES: usize = 250;
/// The same for the places where edges cross layers.
const MOST_BENDS: usize = 1500;
/// The room on a sheet of A4, in pixels. A graph runs across or down, whichever fits that better.
const PAGE: (f64, f64) = (700.0, 900.0);
const NODE_HEIGHT: f64 = 22.0;
const MARGIN: f64 = 12.0;
const ARROW: f64 = 8.0;
/// The least width of a picture, which its legend needs.
const LEGEND_WIDTH: f64 = 370.0;
/// The height of a badge, and the places along a curve that are tried for it, in turn.
const BADGE: f64 = 12.0;
const BADGE_PLACES: [f64; 9] = [0.6, 0.42, 0.75, 0.28, 0.51, 0.86, 0.15, 0.97, 0.04];
/// This many variables with two labels get a note of which the signs speak of.
const MOST_LABEL_NOTES: usize = 8;

#[derive(Template, Default)]
#[template(path = "graph.svg")]
pub(super) struct Picture {
    pub width: f64,
    height: f64,
    edges: Vec<DrawnEdge>,
    nodes: Vec<Node>,
    sample_lines: Vec<EdgeLine>,
    sample_signs: Vec<Text>,
    sample_roles: Vec<(Role, Text)>,
    notes: Vec<Text>,
    /// The graph itself, for a reader.
    metadata: String,
}

struct Text {
    x: f64,
    y: f64,
    text: String,
}

impl Text {
    fn new((x, y): (f64, f64), text: impl ToString) -> Self {
        Self { x: x.round(), y: y.round(), text: text.to_string() }
    }

    /// That of a badge around it.
    fn width(&self) -> f64 {
        if self.text.chars().count() > 1 { (0.85 * text_width(&self.text) + 5.0).round() } else { BADGE }
    }

    /// The room between two badges, which is negative if they overlap.
    fn room(&self, other: &Self) -> f64 {
        ((self.x - other.x).abs() - (self.width() + other.width()) / 2.0).max((self.y - other.y).abs() - BADGE)
    }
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

struct EdgeLine {
    style: Style,
    path: String,
    width: f64,
    /// None for an undecided edge, and one at each end for a confounded one.
    heads: Vec<String>,
}

struct DrawnEdge {
    from: usize,
    to: usize,
    confidence: f64,
    title: String,
    line: EdgeLine,
    sign: Text,
}

/// A stroke, with its end in the earlier layer first.
type Placed<'a> = (usize, usize, &'a Stroke);

/// The graph's nodes and edges, in coordinates along and across the layers.
struct Drawing<'a> {
    widths: &'a [f64],
    edges: &'a [Placed<'a>],
    layers: &'a [usize],
    /// The middle of each layer, and half its size.
    bands: Vec<(f64, f64)>,
    layout: Placement,
    sideways: bool,
}

/// The strokes that there is room for.
fn placed<'a>(strokes: &'a [Stroke], layers: &[usize]) -> Vec<Placed<'a>> {
    let (mut placed, mut bends) = (Vec::new(), 0);
    for stroke in strokes.iter().take(MOST_EDGES) {
        let (first, last) =
            if layers[stroke.from] < layers[stroke.to] { (stroke.from, stroke.to) } else { (stroke.to, stroke.from) };
        bends += layers[last] - layers[first] - 1;
        if bends > MOST_BENDS {
            break;
        }
        placed.push((first, last, stroke));
    }
    placed
}

impl<'a> Drawing<'a> {
    fn new(widths: &'a [f64], layers: &'a [usize], edges: &'a [Placed<'a>], sideways: bool) -> Self {
        let mut sizes = vec![0.0; layers.iter().max().map_or(0, |last| last + 1)];
        for v in edges.iter().flat_map(|&(from, to, _)| [from, to]) {
            sizes[layers[v]] = if sideways { widths[v].max(sizes[layers[v]]) } else { NODE_HEIGHT };
        }
        let breadths: Vec<f64> = widths.iter().map(|&width| if sideways { NODE_HEIGHT } else { width }).collect();
        let layout = lay_out(layers, &breadths, &edges.iter().map(|&(from, to, _)| (from, to)).collect::<Vec<_>>());
        // The layers spread over the length that the page has at the scale which their breadth allows.
        let (length, breadth) = if sideways { PAGE } else { (PAGE.1, PAGE.0) };
        let spare = length * (layout.breadth / breadth).max(1.0) - sizes.iter().sum::<f64>() - 2.0 * MARGIN;
        let gap = (spare / sizes.len().max(2) as f64).clamp(48.0, 100.0 + layout.breadth / 10.0);
        let (mut bands, mut start) = (Vec::new(), MARGIN);
        for size in sizes {
            bands.push((start + size / 2.0, size / 2.0));
            start += size + if size > 0.0 { gap } else { 0.0 };
        }
        Self { widths, edges, layers, bands, layout, sideways }
    }

    fn point(&self, along: f64, across: f64) -> (f64, f64) {
        if self.sideways { (along, MARGIN + across) } else { (MARGIN + across, along) }
    }

    fn size(&self) -> (f64, f64) {
        let ends = self.bands.iter().filter(|(_, half)| *half > 0.0).map(|(middle, half)| middle + half);
        self.point(ends.fold(0.0, f64::max), self.layout.breadth)
    }

    /// How far it must shrink to fit the page.
    fn crowding(&self) -> f64 {
        (self.size().0 / PAGE.0).max(self.size().1 / PAGE.1).max(1.0)
    }

    /// Where an edge meets its later end. Edges are spread over the node's side in the order in which they arrive, so
    /// that their arrowheads stay apart.
    fn port(&self, number: usize) -> f64 {
        let to = self.edges[number].1;
        let arrives = |e: usize| self.layout.bends[e].last().copied().or(self.layout.nodes[self.edges[e].0]);
        let all: Vec<usize> = (0..self.edges.len()).filter(|&e| self.edges[e].1 == to).collect();
        let rank = all.iter().filter(|&&e| (arrives(e), e) < (arrives(number), number)).count();
        let side = if self.sideways { NODE_HEIGHT } else { self.widths[to] };
        self.layout.nodes[to].unwrap_or(0.0) + side * ((rank as f64 + 0.5) / all.len() as f64 - 0.5) * 0.9
    }

    /// An edge, with its badge clear of those of the edges that are `drawn`, if its curves have such a place.
    fn edge(&self, number: usize, drawn: &[DrawnEdge]) -> DrawnEdge {
        let ((first, last, stroke), port) = (self.edges[number], self.port(number));
        let at = |along: f64, across: f64| {
            let (x, y) = self.point(along, across);
            format!("{x:.1},{y:.1} ")
        };
        let half = |v: usize| if self.sideways { self.widths[v] } else { NODE_HEIGHT } / 2.0;
        let (tail, tip) =
            (self.bands[self.layers[first]].0 + half(first), self.bands[self.layers[last]].0 - half(last));
        let (width, runs_back) = ((10.0 * 0.75 * stroke_width(stroke.strength)).round() / 10.0, stroke.from != first);
        // Feedback leaves by another place than the edge that it answers.
        let mut across = self.layout.nodes[first].unwrap_or(0.0) + if runs_back { NODE_HEIGHT / 3.0 } else { 0.0 };
        let head = |tip: f64, base: f64, across: f64| {
            at(tip, across) + &at(base, across - 2.8 - width / 2.0) + &at(base, across + 2.8 + width / 2.0)
        };
        let count = stroke.style.look().2;
        let (at_tip, at_tail) = (count > usize::from(runs_back), count > usize::from(!runs_back));
        let heads = [at_tip.then(|| head(tip, tip - ARROW, port)), at_tail.then(|| head(tail, tail + ARROW, across))];
        let inset = if at_tail { ARROW } else { 0.0 };
        let (mut path, mut places) = (format!("M{}", at(tail + inset, across)), Vec::new());
        // An edge runs straight through each layer, and curves only in the gaps between them.
        for (layer, &next) in (self.layers[first]..).zip(self.layout.bends[number].iter().chain([&port])) {
            let (before, after) = (self.bands[layer], self.bands[layer + 1]);
            let (start, end) = (before.0 + before.1 + inset, after.0 - after.1 - ARROW);
            let middle = (start + end) / 2.0;
            path += &format!("L{}C{}{}{}", at(start, across), at(middle, across), at(middle, next), at(end, next));
            let on_curve = |t: f64| {
                self.point(
                    start + (end - start) * (1.5 * t * (1.0 - t) + t * t * t),
                    across + (next - across) * t * t * (3.0 - 2.0 * t),
                )
            };
            places.splice(0..0, BADGE_PLACES.map(on_curve));
            across = next;
        }
        path += &format!("L{}", at(tip - if at_tip { ARROW } else { 0.0 }, port));
        let crowding = |badge: &Text| -drawn.iter().map(|other| badge.room(&other.sign)).fold(1.0, f64::min);
        let sign = least_by(places.into_iter().map(|place| Text::new(place, &stroke.badge)), crowding);
        DrawnEdge {
            from: stroke.from,
            to: stroke.to,
            confidence: stroke.confidence,
            title: drawable(&stroke.title),
            line: EdgeLine { style: stroke.style, path, width, heads: heads.into_iter().flatten().collect() },
            sign: sign.unwrap_or_else(|| Text::new(self.point(tip, port), &stroke.badge)),
        }
    }
}

impl Picture {
    pub fn new(sketch @ Sketch { found, strokes, .. }: &Sketch) -> Self {
        let (names, layers) = (found.variables(), sketch.layers());
        let edges = placed(strokes, &layers);
        let labels = short_names(names, None);
        let widths: Vec<f64> = labels.iter().map(|label| (6.0 + text_width(label) / 2.0).round() * 2.0).collect();
        let mut drawing = Drawing::new(&widths, &layers, &edges, true);
        if drawing.crowding() > 1.0 {
            let downwards = Drawing::new(&widths, &layers, &edges, false);
            drawing = if downwards.crowding() < drawing.crowding() { downwards } else { drawing };
        }
        let (width, height) = drawing.size();
        let mut picture = Self {
            width: (width + MARGIN).max(LEGEND_WIDTH).ceil(),
            height,
            metadata: embedded::write(found),
            ..Self::default()
        };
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
        for (v, across) in drawing.layout.nodes.iter().enumerate() {
            match *across {
                Some(across) => picture.nodes.push(node(v, drawing.point(drawing.bands[layers[v]].0, across))),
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
        self.height += 18.0;
        self.notes.push(Text::new((MARGIN, self.height), note));
    }

    /// `labels` are the names as they are drawn.
    fn add_legend(&mut self, sketch: &Sketch, labels: &[String]) {
        let signs = [(Sign::Positive, "raises"), (Sign::Negative, "lowers"), (Sign::Mixed, "mixed, or labels")];
        self.height = self.height.round() + 10.0;
        for (k, style) in
            Style::USUAL.into_iter().chain(Style::OF_CHECK.into_iter().filter(|_| sketch.is_check)).enumerate()
        {
            self.height += 17.0;
            let (y, (left, right), (.., count, meaning)) = (self.height, (MARGIN, MARGIN + 40.0), style.look());
            let head = |tip: f64, base: f64| format!("{tip},{y} {base},{} {base},{}", y - 4.0, y + 4.0);
            let heads = [head(right, right - ARROW), head(left, left + ARROW)][..count].to_vec();
            self.sample_lines.push(EdgeLine {
                style,
                path: format!("M{},{y}H{}", left + 2.0, right - 2.0),
                width: 2.0,
                heads,
            });
            let is_as_drawn = sketch.is_check && style == Style::Decided;
            self.notes.push(Text::new((right + 8.0, y), if is_as_drawn { "as you drew it" } else { meaning }));
            if let Some((sign, of_sign)) = signs.get(k) {
                self.sample_signs.push(Text::new((225.0, y), sign.symbol()));
                self.notes.push(Text::new((237.0, y), of_sign));
            }
        }
        let roles = [Role::Cause, Role::Set, Role::Outcome, Role::Adjusted]
            .into_iter()
            .filter(|&role| sketch.roles.contains(&Some(role)));
        for role in roles {
            self.height += 17.0;
            let meaning = if role == Role::Adjusted { "adjusted for".to_owned() } else { role.to_string() };
            self.sample_roles.push((role, Text::new((MARGIN, self.height), meaning)));
        }
        self.add_note("A wider edge is stronger.");
        if sketch.found.series().is_some() {
            self.add_note("Numbers are lags, and 0 is the same step.");
        }
        let has_edge = |v: usize| sketch.strokes.iter().any(|stroke| stroke.from == v || stroke.to == v);
        let two_labels =
            |(v, name): (usize, &String)| Some((v, sketch.found.two_labels(name).filter(|_| has_edge(v))?));
        let labelled: Vec<_> = sketch.found.variables().iter().enumerate().filter_map(two_labels).collect();
        for (v, two) in labelled.iter().take(MOST_LABEL_NOTES) {
            let note = format!("The signs of {} speak of \"{}\".", labels[*v], short_names(&two[..], None)[1]);
            self.width = self.width.max((text_width(&note) + MARGIN).ceil());
            self.add_note(note);
        }
        if labelled.len() > MOST_LABEL_NOTES {
            self.add_note("Of two labels, signs speak of the later in the alphabet.");
        }
        self.height += MARGIN + 4.0;
    }
}

impl Discovery {
    /// The graph as an SVG picture with a legend. Width shows strength, and each edge has its sign.
    /// An undecided edge is dashed and has no arrowhead, and a confounded one is dotted and has two.
    ///
    /// Of a very large graph it draws the strongest edges, at most 250, and says so.
    pub fn to_svg(&self) -> String {
        Picture::new(&Sketch::new(self)).to_string() + "\n"
    }
}
