//! A layered graph in pixels: which way it runs, where its nodes stand, and the curve of each edge.

use super::labels::text_width;
use super::layout::{Placement, lay_out};
use super::stroke::{Stroke, Style};
use crate::io::stroke_width;
use crate::numeric::stats::least_by;

/// More edges than this cannot be followed by eye, and take long to lay out.
const MOST_EDGES: usize = 250;
/// The same for the places where edges cross layers.
const MOST_BENDS: usize = 1500;
/// The room on a sheet of A4, in pixels. A graph runs across or down, whichever fits that better.
const PAGE: (f64, f64) = (700.0, 900.0);
/// A graph of more than this many times the page's size is squeezed, so that its names can still be read on one sheet.
const MOST_CROWDING: f64 = 1.55;
/// The widest graph that can be read whole on a phone.
pub(super) const PHONE_WIDTH: f64 = 396.0;
/// The gap between two layers is at least the first of these, or in a long graph the second.
const LEAST_GAP: [f64; 2] = [48.0, 30.0];
pub(super) const NODE_HEIGHT: f64 = 22.0;
pub(super) const MARGIN: f64 = 12.0;
pub(super) const ARROW: f64 = 8.0;
/// The height of a badge, and the places along a curve that are tried for it, in turn.
const BADGE: f64 = 12.0;
const BADGE_PLACES: [f64; 9] = [0.6, 0.42, 0.75, 0.28, 0.51, 0.86, 0.15, 0.97, 0.04];

fn badge_width(text: &str) -> f64 {
    if text.chars().count() > 1 { (0.9 * text_width(text) + 6.0).round() } else { BADGE }
}

pub(super) struct Text {
    pub x: f64,
    pub y: f64,
    pub text: String,
}

impl Text {
    pub fn new((x, y): (f64, f64), text: impl ToString) -> Self {
        Self { x: x.round(), y: y.round(), text: text.to_string() }
    }

    /// That of a badge around it.
    pub fn width(&self) -> f64 {
        badge_width(&self.text)
    }

    /// The room between two badges, which is negative if they overlap.
    fn room(&self, other: &Self) -> f64 {
        ((self.x - other.x).abs() - (self.width() + other.width()) / 2.0).max((self.y - other.y).abs() - BADGE)
    }
}

pub(super) struct EdgeLine {
    pub style: Style,
    pub path: String,
    pub width: f64,
    /// None for an undecided edge, and one at each end for a confounded one.
    pub heads: Vec<String>,
}

pub(super) struct DrawnEdge<'a> {
    pub stroke: &'a Stroke<'a>,
    pub line: EdgeLine,
    pub sign: Text,
}

/// A stroke, with its end in the earlier layer first.
type Placed<'a> = (usize, usize, &'a Stroke<'a>);

/// The graph's nodes and edges, in coordinates along and across the layers.
pub(super) struct Drawing<'a, 'b> {
    widths: &'b [f64],
    edges: &'b [Placed<'a>],
    layers: &'b [usize],
    /// The middle of each layer, and half its size.
    bands: Vec<(f64, f64)>,
    layout: Placement,
    sideways: bool,
}

/// The strokes that there is room for: those that a question put there, and the strongest.
pub(super) fn placed<'a>(strokes: &'a [Stroke], layers: &[usize]) -> Vec<Placed<'a>> {
    let (usual, marked): (Vec<_>, Vec<_>) = strokes.iter().partition(|stroke| {
        matches!(stroke.style, Style::Decided | Style::Given | Style::Undecided | Style::Confounded)
    });
    let (mut placed, mut bends) = (Vec::new(), 0);
    for stroke in marked.into_iter().chain(usual).take(MOST_EDGES) {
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

fn widest_badge(edges: &[Placed]) -> f64 {
    edges.iter().map(|(.., stroke)| badge_width(&stroke.badge)).fold(BADGE, f64::max)
}

impl<'a, 'b> Drawing<'a, 'b> {
    /// A drawing that fits a phone, if one does, and otherwise the one that fits the page better.
    pub fn new(widths: &'b [f64], layers: &'b [usize], edges: &'b [Placed<'a>]) -> Self {
        let ends: Vec<(usize, usize)> = edges.iter().map(|&(from, to, _)| (from, to)).collect();
        let running = |layout: Placement, sideways: bool| {
            let mut drawing = Self { widths, edges, layers, bands: Vec::new(), layout, sideways };
            drawing.spread_layers();
            drawing
        };
        let badge = widest_badge(edges);
        let down = lay_out(layers, &widths.iter().map(|width| width.max(badge)).collect::<Vec<_>>(), &ends);
        let narrow = PHONE_WIDTH - 2.0 * MARGIN;
        if down.breadth <= MOST_CROWDING * narrow {
            let drawing = running(down.clone().squeezed(narrow), false);
            if drawing.layout.breadth <= narrow && drawing.crowding() <= 1.0 {
                return drawing;
            }
        }
        let across = lay_out(layers, &vec![NODE_HEIGHT; widths.len()], &ends);
        let across = running(across.squeezed(MOST_CROWDING * PAGE.1 - MARGIN), true);
        let down = running(down.squeezed(MOST_CROWDING * PAGE.0 - MARGIN), false);
        if down.crowding() < across.crowding() { down } else { across }
    }

    /// The layers spread over the length that the page has at the scale which their breadth allows.
    fn spread_layers(&mut self) {
        let mut sizes = vec![0.0; self.layers.iter().max().map_or(0, |last| last + 1)];
        for v in self.edges.iter().flat_map(|&(from, to, _)| [from, to]) {
            let size = &mut sizes[self.layers[v]];
            *size = if self.sideways { self.widths[v].max(*size) } else { NODE_HEIGHT };
        }
        let (length, breadth) = if self.sideways { PAGE } else { (PAGE.1, PAGE.0) };
        let (taken, count) = (sizes.iter().sum::<f64>() + 2.0 * MARGIN, sizes.len().max(2) as f64);
        let gap_within = |pages: f64| (pages * length - taken) / count;
        let least = gap_within(MOST_CROWDING).clamp(LEAST_GAP[1], LEAST_GAP[0]);
        // Wide badges need their width between the layers, or else room to stand above each other.
        let wider = widest_badge(self.edges) - BADGE;
        let least = least + if self.sideways { wider } else { wider / 3.0 };
        let most = if self.sideways { 100.0 } else { 30.0 } + self.layout.breadth / 10.0;
        let gap = gap_within((self.layout.breadth / breadth).clamp(1.0, MOST_CROWDING)).min(most).max(least);
        let mut start = MARGIN;
        for size in sizes {
            self.bands.push((start + size / 2.0, size / 2.0));
            start += size + if size > 0.0 { gap } else { 0.0 };
        }
    }

    /// The middle of a node that has an edge.
    pub fn node(&self, variable: usize) -> Option<(f64, f64)> {
        self.layout.node(variable).map(|across| self.point(self.bands[self.layers[variable]].0, across))
    }

    fn point(&self, along: f64, across: f64) -> (f64, f64) {
        if self.sideways { (along, MARGIN + across) } else { (MARGIN + across, along) }
    }

    pub fn size(&self) -> (f64, f64) {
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
        let arrives = |e: usize| self.layout.bends(e).next_back().or(self.layout.node(self.edges[e].0));
        let all: Vec<usize> = (0..self.edges.len()).filter(|&e| self.edges[e].1 == to).collect();
        let rank = all.iter().filter(|&&e| (arrives(e), e) < (arrives(number), number)).count();
        let side = if self.sideways { NODE_HEIGHT } else { self.widths[to] };
        self.layout.node(to).unwrap_or(0.0) + side * ((rank as f64 + 0.5) / all.len() as f64 - 0.5) * 0.9
    }

    /// An edge, with its badge clear of those of the edges that are `drawn`, if its curves have such a place.
    pub fn edge(&self, number: usize, drawn: &[DrawnEdge]) -> DrawnEdge<'a> {
        let ((first, last, stroke), port) = (self.edges[number], self.port(number));
        let at = |along: f64, across: f64| {
            let (x, y) = self.point(along, across);
            format!("{x:.1},{y:.1} ")
        };
        let half = |v: usize| if self.sideways { self.widths[v] } else { NODE_HEIGHT } / 2.0;
        let (tail, tip) =
            (self.bands[self.layers[first]].0 + half(first), self.bands[self.layers[last]].0 - half(last));
        let (width, runs_back) = ((10.0 * 0.75 * stroke_width(stroke.strength())).round() / 10.0, stroke.from != first);
        // Feedback leaves by another place than the edge that it answers.
        let mut across = self.layout.node(first).unwrap_or(0.0) + if runs_back { NODE_HEIGHT / 3.0 } else { 0.0 };
        let head = |tip: f64, base: f64, across: f64| {
            at(tip, across) + &at(base, across - 2.8 - width / 2.0) + &at(base, across + 2.8 + width / 2.0)
        };
        let count = stroke.arrowheads;
        let (at_tip, at_tail) = (count > usize::from(runs_back), count > usize::from(!runs_back));
        let heads = [at_tip.then(|| head(tip, tip - ARROW, port)), at_tail.then(|| head(tail, tail + ARROW, across))];
        let inset = if at_tail { ARROW } else { 0.0 };
        let (mut path, mut places) = (format!("M{}", at(tail + inset, across)), Vec::new());
        // An edge runs straight through each layer, and curves only in the gaps between them.
        for (layer, next) in (self.layers[first]..).zip(self.layout.bends(number).chain([port])) {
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
        let (inset, right) = (badge_width(&stroke.badge) / 2.0, self.size().0.max(PHONE_WIDTH));
        let inside = |(x, y): (f64, f64)| Text::new((x.min(right - inset).max(inset + 1.0), y), &stroke.badge);
        let sign = least_by(places.into_iter().map(inside), crowding);
        DrawnEdge {
            stroke,
            line: EdgeLine { style: stroke.style, path, width, heads: heads.into_iter().flatten().collect() },
            sign: sign.unwrap_or_else(|| Text::new(self.point(tip, port), &stroke.badge)),
        }
    }
}
