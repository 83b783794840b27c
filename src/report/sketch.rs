//! What a picture shows, before it has a layout: the variables, and a stroke for each edge.

use crate::graph::{Link, children_of, depths, reach, topological_order};
use crate::model::{Discovery, Edge};
use crate::query::{Check, Effect, WhatIf};

/// How an edge is drawn.
#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Style {
    Decided,
    Undecided,
    Confounded,
    Missing,
    Unsupported,
    Reversed,
}

impl Style {
    pub const USUAL: [Self; 3] = [Self::Decided, Self::Undecided, Self::Confounded];
    pub const OF_CHECK: [Self; 3] = [Self::Missing, Self::Unsupported, Self::Reversed];

    /// Its colour, its dashes, its number of arrowheads, and its line in the legend.
    pub fn look(self) -> (&'static str, &'static str, usize, &'static str) {
        match self {
            Self::Decided => ("#4a6491", "none", 1, "decided direction"),
            Self::Undecided => ("#b5651d", "7 4", 0, "undecided direction"),
            Self::Confounded => ("#8e3b8e", "2 3", 2, "hidden common cause"),
            Self::Missing => ("#007a56", "10 3 2 3", 1, "M: missing from your graph"),
            Self::Unsupported => ("#8a8a8a", "3 5", 1, "U: unsupported"),
            Self::Reversed => ("#c8201e", "none", 1, "R: the table has it reversed"),
        }
    }
}

/// A variable's part in a question.
#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Role {
    Cause,
    Outcome,
    Adjusted,
    Set,
}

impl Role {
    pub fn fill(self) -> &'static str {
        match self {
            Self::Cause | Self::Set => "#bfe5d3",
            Self::Outcome => "#fbd0b5",
            Self::Adjusted => "#d9d9d9",
        }
    }
}

pub(super) struct Stroke {
    pub from: usize,
    pub to: usize,
    pub style: Style,
    pub strength: f64,
    pub confidence: f64,
    pub badge: String,
    pub title: String,
}

pub(super) struct Sketch<'a> {
    pub found: &'a Discovery,
    /// The most important first.
    pub strokes: Vec<Stroke>,
    pub roles: Vec<Option<Role>>,
    pub is_check: bool,
}

impl<'a> Sketch<'a> {
    pub fn new(found: &'a Discovery) -> Self {
        let stroke = |(from, to, edge): (usize, usize, &Edge)| {
            let (arrow, meaning) =
                (edge.link().pick(["→", "—", "↔"]), found.meaning(edge).map(|meaning| format!("; {meaning}")));
            let title = format!(
                "{} {arrow} {}: strength {:.3}, confidence {:.2}{}. {}",
                edge.from,
                edge.to,
                edge.strength,
                edge.confidence,
                meaning.unwrap_or_default(),
                edge.explanation()
            );
            let style = Link::pick(edge.link(), Style::USUAL);
            Stroke { from, to, style, strength: edge.strength, confidence: edge.confidence, badge: edge.badge(), title }
        };
        let mut strokes: Vec<Stroke> = found.indexed_edges().map(stroke).collect();
        strokes.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        Self { found, strokes, roles: vec![None; found.variables().len()], is_check: false }
    }

    fn place(&self, name: &str) -> Option<usize> {
        self.found.dag().names.index_of(name).filter(|&v| v < self.roles.len())
    }

    pub fn mark(&mut self, name: &str, role: Role) {
        if let Some(v) = self.place(name) {
            self.roles[v] = Some(role);
        }
    }

    pub fn mark_effect(&mut self, effect: &Effect) {
        effect.adjusted_for.iter().for_each(|name| self.mark(name, Role::Adjusted));
        self.mark(&effect.cause, Role::Cause);
        self.mark(&effect.outcome, Role::Outcome);
    }

    pub fn mark_what_if(&mut self, what_if: &WhatIf) {
        what_if.set.iter().for_each(|own| self.mark(&own.name, Role::Set));
    }

    /// Gives each objection its style and its rank, and adds the missing edges.
    pub fn mark_check(&mut self, check: &Check) {
        for (style, (heading, list)) in Style::OF_CHECK.into_iter().zip(check.lists()) {
            for (rank, objection) in (1..).zip(list) {
                let Some((from, to)) = self.place(&objection.from).zip(self.place(&objection.to)) else { continue };
                self.strokes.retain(|other| ![(from, to), (to, from)].contains(&(other.from, other.to)));
                let (badge, title) =
                    (format!("{}{rank}", &heading[..1]), format!("{} → {}: {style}", objection.from, objection.to));
                self.strokes.push(Stroke { from, to, style, strength: 0.2, confidence: 1.0, badge, title });
            }
        }
        self.strokes.sort_by_key(|stroke| Style::USUAL.contains(&stroke.style));
        self.is_check = true;
    }

    /// Each variable's layer. An edge that would close a cycle runs against them.
    pub fn layers(&self) -> Vec<usize> {
        let mut parents = vec![Vec::new(); self.roles.len()];
        self.strokes.iter().for_each(|stroke| parents[stroke.to].push(stroke.from));
        if topological_order(&parents).is_err() {
            parents.iter_mut().for_each(Vec::clear);
            for &Stroke { from, to, .. } in &self.strokes {
                let (first, second) = if reach(&parents, [from])[to] { (to, from) } else { (from, to) };
                parents[second].push(first);
            }
        }
        let (mut layers, children) = (depths(&parents).unwrap_or_default(), children_of(&parents));
        // A variable with more effects than causes moves up to its first effect, which shortens the edges.
        let order = topological_order(&parents).unwrap_or_default();
        for v in order.into_iter().rev().filter(|&v| children[v].len() > parents[v].len()) {
            layers[v] = children[v].iter().map(|&child| layers[child] - 1).min().unwrap_or(0);
        }
        layers
    }
}
