//! The graph as SVG.

use askama::Template;

use super::labels::{drawable, short_names, text_width};
use super::layout::{Layout, lay_out};
use crate::graph::Link;
use crate::io::{embedded, stroke_width};
use crate::model::{Discovery, Edge, Sign};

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
const LEGEND_WIDTH: f64 = 350.0;

#[derive(Template, Default)]
#[template(path = "graph.svg")]
pub(super) struct Picture {
    pub width: f64,
    height: f64,
    edges: Vec<DrawnEdge>,
    nodes: Vec<Node>,
    sample_lines: Vec<Line>,
    sample_signs: Vec<Text>,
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
}

struct Node {
    variable: usize,
    name: String,
    label: Text,
    width: f64,
}

impl Node {
    fn left(&self) -> f64 {
        self.label.x - self.width / 2.0
    }
}

struct Line {
    link: Link,
    path: String,
    width: f64,
    /// None for an undecided edge, and one at each end for a confounded one.
    heads: Vec<String>,
}

impl Line {
    fn colour(&self) -> &'static str {
        self.link.pick(["#4a6491", "#b5651d", "#8e3b8e"])
    }

    fn dashes(&self) -> &'static str {
        self.link.pick(["none", "7 4", "2 3"])
    }
}

struct DrawnEdge {
    from: usize,
    to: usize,
    title: String,
    line: Line,
    sign: Text,
}

/// The graph's nodes and edges, in coordinates along and across the layers.
struct Drawing<'a> {
    widths: &'a [f64],
    edges: &'a [(usize, usize, &'a Edge)],
    layers: &'a [usize],
    /// The middle of each layer, and half its size.
    bands: Vec<(f64, f64)>,
    layout: Layout,
    sideways: bool,
}

/// Each variable's layer in the picture, and the edges that are drawn, the strongest first.
fn layers_and_edges(found: &Discovery) -> (Vec<usize>, Vec<(usize, usize, &Edge)>) {
    let (parents, order) = (found.dag().parent_lists(), found.dag().order());
    let (mut layers, children) = (vec![0; parents.len()], crate::graph::children_of(parents));
    for (number, layer) in order.layers.iter().enumerate() {
        layer.iter().for_each(|&v| layers[v] = number);
    }
    // A variable with more effects than causes moves up to its first effect, which shortens the edges.
    for &v in order.layers.iter().flatten().rev().filter(|&&v| children[v].len() > parents[v].len()) {
        layers[v] = children[v].iter().map(|&child| layers[child] - 1).min().unwrap_or(0);
    }
    let mut edges: Vec<_> = found.indexed_edges().collect();
    edges.sort_by(|a, b| b.2.strength.total_cmp(&a.2.strength));
    let mut bends = 0;
    let fits = |&&(from, to, _): &&(usize, usize, &Edge)| {
        bends += layers[to] - layers[from] - 1;
        bends <= MOST_BENDS
    };
    edges.truncate(edges.iter().take(MOST_EDGES).take_while(fits).count());
    (layers, edges)
}

impl<'a> Drawing<'a> {
    fn new(widths: &'a [f64], layers: &'a [usize], edges: &'a [(usize, usize, &'a Edge)], sideways: bool) -> Self {
        let mut sizes = vec![0.0; layers.iter().max().map_or(0, |last| last + 1)];
        for v in edges.iter().flat_map(|&(from, to, _)| [from, to]) {
            sizes[layers[v]] = if sideways { widths[v].max(sizes[layers[v]]) } else { NODE_HEIGHT };
        }
        let breadths: Vec<f64> = widths.iter().map(|&width| if sideways { NODE_HEIGHT } else { width }).collect();
        let layout = lay_out(layers, &breadths, &edges.iter().map(|&(from, to, _)| (from, to)).collect::<Vec<_>>());
        // The layers spread over the length that the page has at the scale which their breadth allows.
        let (length, breadth) = if sideways { PAGE } else { (PAGE.1, PAGE.0) };
        let spare = length * (layout.breadth / breadth).max(1.0) - sizes.iter().sum::<f64>() - 2.0 * MARGIN;
        let gap = (spare / sizes.len().max(2) as f64).clamp(40.0, 50.0 + layout.breadth / 10.0);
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

    /// Where an edge meets its effect, and how many edges arrive there before it. Edges are spread
    /// over the node's side in the order in which they arrive, so that their arrowheads stay apart.
    fn port(&self, number: usize) -> (f64, usize) {
        let to = self.edges[number].1;
        let arrives = |e: usize| self.layout.bends[e].last().copied().or(self.layout.nodes[self.edges[e].0]);
        let all: Vec<usize> = (0..self.edges.len()).filter(|&e| self.edges[e].1 == to).collect();
        let rank = all.iter().filter(|&&e| (arrives(e), e) < (arrives(number), number)).count();
        let side = if self.sideways { NODE_HEIGHT } else { self.widths[to] };
        (self.layout.nodes[to].unwrap_or(0.0) + side * ((rank as f64 + 0.5) / all.len() as f64 - 0.5) * 0.9, rank)
    }

    fn edge(&self, number: usize) -> DrawnEdge {
        let ((from, to, edge), (port, rank)) = (self.edges[number], self.port(number));
        let at = |along: f64, across: f64| {
            let (x, y) = self.point(along, across);
            format!("{x:.1},{y:.1} ")
        };
        let half = |v: usize| if self.sideways { self.widths[v] } else { NODE_HEIGHT } / 2.0;
        let (tail, tip) = (self.bands[self.layers[from]].0 + half(from), self.bands[self.layers[to]].0 - half(to));
        let (width, link) = ((10.0 * 0.75 * stroke_width(edge.strength)).round() / 10.0, edge.link());
        let mut across = self.layout.nodes[from].unwrap_or(0.0);
        let head = |tip: f64, base: f64, across: f64| {
            at(tip, across) + &at(base, across - 2.8 - width / 2.0) + &at(base, across + 2.8 + width / 2.0)
        };
        let heads = [head(tip, tip - ARROW, port), head(tail, tail + ARROW, across)][..link.pick([1, 0, 2])].to_vec();
        let (mut path, mut sign_at) = (format!("M{}", at(tail, across)), (0.0, 0.0));
        // An edge runs straight through each layer, and curves only in the gaps between them.
        for (layer, &next) in (self.layers[from]..).zip(self.layout.bends[number].iter().chain([&port])) {
            let (start, end) =
                (self.bands[layer].0 + self.bands[layer].1, self.bands[layer + 1].0 - self.bands[layer + 1].1 - ARROW);
            let middle = (start + end) / 2.0;
            path += &format!("L{}C{}{}{}", at(start, across), at(middle, across), at(middle, next), at(end, next));
            // The sign stands on the last curve, at a place that differs among the edges of one effect.
            let t = [0.62, 0.42][rank % 2];
            let along = start + (end - start) * (1.5 * t * (1.0 - t) + t * t * t);
            (sign_at, across) = (self.point(along, across + (next - across) * t * t * (3.0 - 2.0 * t)), next);
        }
        path += &format!("L{}", at(tip - link.pick([ARROW, 0.0, ARROW]), port));
        let (arrow, explanation) = (link.pick(["→", "—", "↔"]), edge.explanation());
        let title =
            drawable(&format!("{} {arrow} {}: strength {:.3}. {explanation}", edge.from, edge.to, edge.strength));
        DrawnEdge {
            from,
            to,
            title,
            line: Line { link, path, width, heads },
            sign: Text::new(sign_at, edge.sign.symbol()),
        }
    }
}

impl Picture {
    pub fn new(found: &Discovery) -> Self {
        let (names, (layers, edges)) = (found.dag().names(), layers_and_edges(found));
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
        picture.edges = (0..edges.len()).rev().map(|number| drawing.edge(number)).collect();
        let node = |v: usize, at: (f64, f64)| Node {
            variable: v,
            name: drawable(&names[v]),
            label: Text::new(at, &labels[v]),
            width: widths[v],
        };
        let mut loose = Vec::new();
        for (v, across) in drawing.layout.nodes.iter().enumerate() {
            match *across {
                Some(across) => picture.nodes.push(node(v, drawing.point(drawing.bands[layers[v]].0, across))),
                None => loose.push(v),
            }
        }
        if edges.len() < found.edges().len() {
            picture.add_note(format!("The strongest {} of {} edges are drawn.", edges.len(), found.edges().len()));
        }
        if !loose.is_empty() {
            picture.width = picture.width.max((60.0 * (loose.len() as f64).sqrt()).ceil());
            picture.add_note(if edges.len() < found.edges().len() {
                "Without any of those:"
            } else {
                "Without edges:"
            });
        }
        let mut x = f64::INFINITY;
        for v in loose {
            if x + widths[v] > picture.width - MARGIN {
                (x, picture.height) = (MARGIN, picture.height + NODE_HEIGHT + 7.0);
            }
            picture.nodes.push(node(v, (x + widths[v] / 2.0, picture.height - 6.0)));
            x += widths[v] + 7.0;
        }
        picture.add_legend();
        picture
    }

    fn add_note(&mut self, note: impl ToString) {
        self.height += 18.0;
        self.notes.push(Text::new((MARGIN, self.height), note));
    }

    fn add_legend(&mut self) {
        let kinds = [
            (Link::Directed, "decided direction"),
            (Link::Undecided, "undecided direction"),
            (Link::Confounded, "hidden common cause"),
        ];
        let signs = [(Sign::Positive, "raises"), (Sign::Negative, "lowers"), (Sign::Mixed, "mixed, or labels")];
        self.height = self.height.round() + 10.0;
        for ((link, meaning), (sign, of_sign)) in kinds.into_iter().zip(signs) {
            self.height += 17.0;
            let (y, (left, right)) = (self.height, (MARGIN, MARGIN + 40.0));
            let head = |tip: f64, base: f64| format!("{tip},{y} {base},{} {base},{}", y - 4.0, y + 4.0);
            let heads = [head(right, right - ARROW), head(left, left + ARROW)][..link.pick([1, 0, 2])].to_vec();
            self.sample_lines.push(Line {
                link,
                path: format!("M{},{y}H{}", left + 2.0, right - 2.0),
                width: 2.0,
                heads,
            });
            self.sample_signs.push(Text::new((215.0, y), sign.symbol()));
            self.notes.extend([Text::new((right + 8.0, y), meaning), Text::new((227.0, y), of_sign)]);
        }
        self.add_note("A wider edge is stronger.");
        self.height += MARGIN + 4.0;
    }
}

impl Discovery {
    /// The graph as an SVG picture with a legend. Width shows strength, and each edge has its sign.
    /// An undecided edge is dashed and has no arrowhead, and a confounded one is dotted and has two.
    ///
    /// Of a very large graph it draws the strongest edges, at most 250, and says so.
    pub fn to_svg(&self) -> String {
        Picture::new(self).to_string() + "\n"
    }
}
