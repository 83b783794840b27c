//! The graph as SVG.

use super::layout::{Layout, lay_out};
use crate::discover::{Discovery, Edge};
use crate::io::{escape_xml, stroke_width};

/// More edges than this cannot be followed by eye, and take long to lay out.
const MOST_EDGES: usize = 250;
/// The same for the places where edges cross layers.
const MOST_BENDS: usize = 1500;
/// A longer name is cut short, and shown whole on hover.
const MOST_CHARACTERS: usize = 24;
/// A graph whose layers would not fit side by side in this width is drawn from the top down.
const PAGE_WIDTH: f64 = 1250.0;
const NODE_HEIGHT: f64 = 24.0;
const MARGIN: f64 = 12.0;
const ARROW: f64 = 8.0;

const STYLE: &str = "<style>.npvar text{font:13px system-ui,sans-serif;fill:#14213d}\
.npvar rect{fill:#eef3fb;stroke:#4a6491}.npvar .note{fill:#667;font-size:12px}\
.npvar .edge{stroke:#4a6491;fill:#4a6491;opacity:.75}.npvar .edge path{fill:none}\
.npvar .edge polygon{stroke:none}.npvar .open{stroke:#b5651d;fill:#b5651d}.npvar .open path{stroke-dasharray:6 4}\
.npvar .edge:hover{stroke:#d00;fill:#d00;opacity:1}</style>";

/// A name on one line, cut short if need be.
pub(super) fn label(name: &str) -> String {
    let mut label: String =
        name.chars().take(MOST_CHARACTERS).map(|c| if c.is_whitespace() { ' ' } else { c }).collect();
    label.extend(name.chars().nth(MOST_CHARACTERS).map(|_| '…'));
    label
}

/// A generous guess, since the viewer picks the font. East Asian characters are square.
fn node_width(name: &str) -> f64 {
    let width = |c: char| {
        if c >= '\u{1100}' {
            13.0
        } else if c.is_uppercase() || matches!(c, 'm' | 'w') {
            10.0
        } else {
            7.8
        }
    };
    16.0 + label(name).chars().map(width).sum::<f64>()
}

fn node(name: &str, (x, y): (f64, f64)) -> String {
    let width = node_width(name);
    format!(
        "<g class=\"node\"><title>{}</title><rect x=\"{:.1}\" y=\"{:.1}\" width=\"{width:.1}\" height=\"{NODE_HEIGHT}\" rx=\"6\"/>\
         <text x=\"{x:.1}\" y=\"{:.1}\" text-anchor=\"middle\">{}</text></g>\n",
        escape_xml(name),
        x - width / 2.0,
        y - NODE_HEIGHT / 2.0,
        y + 4.5,
        escape_xml(&label(name))
    )
}

/// The graph's nodes and edges, in coordinates along and across the layers.
struct Drawing<'a> {
    names: &'a [String],
    edges: Vec<(usize, usize, &'a Edge)>,
    layers: Vec<usize>,
    /// The middle of each layer, and half its size.
    bands: Vec<(f64, f64)>,
    layout: Layout,
    sideways: bool,
}

impl<'a> Drawing<'a> {
    fn new(found: &'a Discovery) -> Self {
        let (dag, names) = (found.dag(), found.dag().names());
        // A variable is drawn in its own layer, or further on if a parent shares that layer.
        let mut layers = vec![0; names.len()];
        for (number, layer) in found.layers().iter().enumerate() {
            for v in layer.variables.iter().filter_map(|name| dag.names.index_of(name)) {
                layers[v] = dag.parent_lists()[v].iter().map(|&parent| layers[parent] + 1).fold(number, usize::max);
            }
        }
        let mut edges: Vec<_> = found.indexed_edges().collect();
        edges.sort_by(|a, b| b.2.strength.total_cmp(&a.2.strength));
        let mut bends = 0;
        let fits = |&&(from, to, _): &&(usize, usize, &Edge)| {
            bends += layers[to] - layers[from] - 1;
            bends <= MOST_BENDS
        };
        edges.truncate(edges.iter().take(MOST_EDGES).take_while(fits).count());

        let mut widths = vec![0.0; layers.iter().max().map_or(0, |last| last + 1)];
        for v in edges.iter().flat_map(|&(from, to, _)| [from, to]) {
            widths[layers[v]] = node_width(&names[v]).max(widths[layers[v]]);
        }
        // Many edges need more room between layers, or they run too steeply to follow.
        let gap = (45.0 + edges.len() as f64 / 2.0).min(95.0);
        let fullest = (0..widths.len()).map(|layer| layers.iter().filter(|&&other| other == layer).count()).max();
        let sideways =
            widths.iter().map(|width| width + gap).sum::<f64>() <= PAGE_WIDTH || fullest > Some(widths.len());
        // A crowded graph spreads over whatever width is left.
        let spare = (PAGE_WIDTH - widths.iter().sum::<f64>()) / widths.len() as f64;
        let gap = if sideways { spare.min(3.0 * edges.len() as f64).max(gap) } else { gap };
        let mut end = MARGIN - gap;
        let band = |&width: &f64| {
            let size = if sideways { width } else { NODE_HEIGHT };
            end += if sideways { gap } else { gap * 0.6 } + size;
            (end - size / 2.0, size / 2.0)
        };
        let mut bands: Vec<(f64, f64)> = widths.iter().map(band).collect();
        let shift = bands.first().map_or(0.0, |(middle, half)| MARGIN - (middle - half));
        bands.iter_mut().for_each(|band| band.0 += shift);
        let breadths: Vec<f64> =
            names.iter().map(|name| if sideways { NODE_HEIGHT } else { node_width(name) }).collect();
        let layout = lay_out(&layers, &breadths, &edges.iter().map(|&(from, to, _)| (from, to)).collect::<Vec<_>>());
        Self { names, edges, layers, bands, layout, sideways }
    }

    fn point(&self, along: f64, across: f64) -> (f64, f64) {
        if self.sideways { (along, MARGIN + across) } else { (MARGIN + across, along) }
    }

    /// Where an edge meets its effect. Edges are spread over the node's side, in the order in
    /// which they arrive, so that their arrowheads stay apart.
    fn port(&self, number: usize) -> f64 {
        let to = self.edges[number].1;
        let arrives = |e: usize| self.layout.bends[e].last().copied().or(self.layout.nodes[self.edges[e].0]);
        let all: Vec<usize> = (0..self.edges.len()).filter(|&e| self.edges[e].1 == to).collect();
        let rank = all.iter().filter(|&&e| (arrives(e), e) < (arrives(number), number)).count();
        let side = if self.sideways { NODE_HEIGHT } else { node_width(&self.names[to]) };
        self.layout.nodes[to].unwrap_or(0.0) + side * ((rank as f64 + 0.5) / all.len() as f64 - 0.5) * 0.9
    }

    fn edge(&self, number: usize) -> String {
        let (from, to, edge) = self.edges[number];
        let at = |along: f64, across: f64| {
            let (x, y) = self.point(along, across);
            format!("{x:.1},{y:.1} ")
        };
        let half = |v: usize| if self.sideways { node_width(&self.names[v]) } else { NODE_HEIGHT } / 2.0;
        let mut across = self.layout.nodes[from].unwrap_or(0.0);
        let mut path = format!("M{}", at(self.bands[self.layers[from]].0 + half(from), across));
        let (port, tip) = (self.port(number), self.bands[self.layers[to]].0 - half(to));
        // An edge runs straight through each layer, and curves only in the gaps between them.
        for (layer, &next) in (self.layers[from]..).zip(self.layout.bends[number].iter().chain([&port])) {
            let (start, end) =
                (self.bands[layer].0 + self.bands[layer].1, self.bands[layer + 1].0 - self.bands[layer + 1].1 - ARROW);
            let middle = (start + end) / 2.0;
            path += &format!("L{}C{}{}{}", at(start, across), at(middle, across), at(middle, next), at(end, next));
            across = next;
        }
        let width = stroke_width(edge.strength);
        let wing = 2.8 + width / 2.0;
        format!(
            "<g class=\"edge{}\"><title>{} → {}: strength {:.3}</title><path d=\"{path}L{}\" stroke-width=\"{width:.1}\"/>\
             <polygon points=\"{}{}{}\"/></g>\n",
            if edge.decided { "" } else { " open" },
            escape_xml(&edge.from),
            escape_xml(&edge.to),
            edge.strength,
            at(tip - ARROW, port),
            at(tip, port),
            at(tip - ARROW, port - wing),
            at(tip - ARROW, port + wing),
        )
    }
}

impl Discovery {
    /// The graph as an SVG picture, by layers, with strength as width and undecided edges dashed.
    ///
    /// Of a very large graph it draws the strongest edges, at most 250, and says so.
    pub fn to_svg(&self) -> String {
        /// The least width into which variables without edges are wrapped.
        const LEAST_WIDTH: f64 = 420.0;
        let drawing = Drawing::new(self);
        let mut body: String = (0..drawing.edges.len()).rev().map(|number| drawing.edge(number)).collect();
        let (mut loose, mut length) = (Vec::new(), 0.0f64);
        for ((name, &layer), across) in drawing.names.iter().zip(&drawing.layers).zip(&drawing.layout.nodes) {
            let (middle, half) = drawing.bands[layer];
            match *across {
                Some(across) => {
                    body += &node(name, drawing.point(middle, across));
                    length = length.max(middle + half);
                }
                None => loose.push(name),
            }
        }
        let (mut width, mut height) = drawing.point(length, drawing.layout.breadth);
        let is_whole = drawing.edges.len() == self.edges().len();
        let notes = [
            (!is_whole)
                .then(|| format!("The strongest {} of {} edges are drawn.", drawing.edges.len(), self.edges().len())),
            (!loose.is_empty()).then(|| if is_whole { "Without edges:" } else { "Without any of those:" }.to_owned()),
        ];
        for note in notes.into_iter().flatten() {
            (width, height) = (width.max(LEAST_WIDTH), height + 18.0);
            body += &format!("<text class=\"note\" x=\"{MARGIN}\" y=\"{height:.1}\">{note}</text>\n");
        }
        let mut x = f64::INFINITY;
        for name in loose {
            if x + node_width(name) > width {
                (x, height) = (MARGIN, height + NODE_HEIGHT + 7.0);
            }
            body += &node(name, (x + node_width(name) / 2.0, height - NODE_HEIGHT / 2.0));
            x += node_width(name) + 7.0;
        }
        let (width, height) = ((width + MARGIN).ceil(), (height + MARGIN).ceil());
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"npvar\" role=\"img\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" style=\"background:#fff\">\n{STYLE}\n{body}</svg>\n"
        )
    }
}
