//! A graph as a file lists it, on its way in or out.

use std::collections::{HashMap, HashSet};

use crate::data::Dataset;
use crate::error::Result;
use crate::graph::{Dag, Link, MixedGraph};
use crate::result::{Discovery, Edge};

/// What a file says, before it is checked.
#[derive(Default)]
pub(super) struct Listed {
    /// Those that it names apart from any edge.
    pub variables: Vec<String>,
    pub links: Vec<(String, String, Link)>,
    /// Whether an edge that is no arrow is given in its likelier direction, as in our own results.
    pub leans: bool,
    /// By the identifier of a node, a name that it is given besides.
    pub labels: HashMap<String, String>,
    pub latent: Vec<String>,
    pub selected: Vec<String>,
    pub exposures: Vec<String>,
    pub outcomes: Vec<String>,
    /// What was left out or made up on the way.
    pub notes: Vec<String>,
}

impl Listed {
    /// Adds an edge, by its ends that have an arrowhead.
    pub fn join(&mut self, from: &str, to: &str, heads: (bool, bool)) {
        let (from, to) = (from.to_owned(), to.to_owned());
        self.links.push(match heads {
            (false, true) => (from, to, Link::Directed),
            (true, false) => (to, from, Link::Directed),
            (false, false) => (from, to, Link::Undecided),
            (true, true) => (from, to, Link::Confounded),
        });
    }

    /// Adds an edge, by the fields `decided` and `confounded` where it has them.
    pub fn join_marked(&mut self, from: &str, to: &str, decided: Option<bool>, confounded: Option<bool>) {
        let is_confounded = confounded == Some(true);
        self.join(from, to, (is_confounded, is_confounded || decided != Some(false)));
    }

    /// Adds an edge that may have the fields `decided` and `confounded`, which `field` looks up. One that is not drawn as an
    /// arrow is undecided.
    pub fn join_with_fields(&mut self, from: &str, to: &str, is_arrow: bool, field: impl Fn(&str) -> Option<bool>) {
        self.leans |= is_arrow && field("decided").is_some();
        self.join_marked(from, to, if is_arrow { field("decided") } else { Some(false) }, field("confounded"));
    }

    /// Gives a node its label for a name, if its identifier is only a number such as `3` or `n3`.
    pub fn label(&mut self, identifier: &str, label: &str) {
        if identifier.trim_start_matches('n').parse::<u64>().is_ok() {
            self.labels.insert(identifier.to_owned(), label.to_owned());
        }
    }

    pub fn into_graph(self) -> Result<MixedGraph> {
        let (mut seen, ends) = (HashSet::new(), self.links.iter().flat_map(|(from, to, _)| [from, to]));
        let nodes: Vec<&String> = self.variables.iter().chain(ends).filter(|&node| seen.insert(node)).collect();
        Dataset::check_limits(0, nodes.len())?;
        let name = |node: &String| self.labels.get(node).unwrap_or(node).clone();
        let edges = self.links.iter().map(|(from, to, link)| (name(from), name(to), *link));
        let graph = MixedGraph::with_leaning(nodes.into_iter().map(name), edges, self.leans)?;
        let Self { latent, selected, exposures, outcomes, .. } = self;
        Ok(MixedGraph { latent, selected, exposures, outcomes, ..graph })
    }
}

/// A truth value as R, NumPy, pandas or a spreadsheet writes it.
pub(super) fn truth(text: &str) -> Option<bool> {
    match &text.trim().to_lowercase()[..] {
        "true" | "t" | "yes" => Some(true),
        "false" | "f" | "no" => Some(false),
        number => match number.replace(',', ".").parse::<f64>() {
            Ok(1.0) => Some(true),
            Ok(0.0) => Some(false),
            _ => None,
        },
    }
}

/// A text with a character for each entity, which runs from `opening` to a semicolon. Any other text stays as it is.
pub(super) fn unescaped(escaped: &str, opening: char, character: fn(&str) -> Option<char>) -> String {
    let mut parts = escaped.split(opening);
    let mut text = parts.next().unwrap_or("").to_owned();
    for part in parts {
        let entity = part.split_once(';').and_then(|(entity, rest)| Some((character(entity)?, rest)));
        let (c, rest) = entity.unwrap_or((opening, part));
        text.push(c);
        text += rest;
    }
    text
}

/// A graph to write: its edges by index, each with its measurements if it has any.
pub(super) struct GraphToWrite<'a> {
    pub names: &'a [String],
    pub edges: Vec<(usize, usize, Option<&'a Edge>)>,
}

impl<'a> GraphToWrite<'a> {
    pub fn of_dag(dag: &'a Dag) -> Self {
        Self { names: dag.names(), edges: dag.edge_indices().map(|(from, to)| (from, to, None)).collect() }
    }

    pub fn of_discovery(found: &'a Discovery) -> Self {
        let edges = found.indexed_edges().map(|(from, to, edge)| (from, to, Some(edge)));
        Self { names: found.variables(), edges: edges.collect() }
    }
}

/// A character, or for a control character its Unicode picture.
pub(super) fn visible(c: char) -> char {
    const CONTROL_PICTURES: u32 = 0x2400;
    if c < ' ' { char::from_u32(CONTROL_PICTURES + u32::from(c)).unwrap_or(c) } else { c }
}

/// The name and the GraphML type of each of [`Edge::measurements`].
pub(super) const MEASUREMENTS: [(&str, &str); 10] = [
    ("strength", "double"),
    ("decided", "boolean"),
    ("frequency", "double"),
    ("reverse_frequency", "double"),
    ("sign", "string"),
    ("reason", "string"),
    ("confounded", "boolean"),
    ("confidence", "double"),
    ("lags", "string"),
    ("support", "double"),
];

impl Edge {
    pub(super) fn measurements(&self) -> [Option<String>; MEASUREMENTS.len()] {
        let share = |share: f64| format!("{share:.4}");
        [
            Some(share(self.strength)),
            Some(self.decided.to_string()),
            self.frequency.map(share),
            self.reverse_frequency.map(share),
            Some(self.sign.to_string()),
            Some(self.reason.to_string()),
            Some(self.confounded.to_string()),
            Some(share(self.confidence)),
            (!self.lags.is_empty()).then(|| self.lags_text()),
            Some(share(self.support)),
        ]
    }

    /// What a picture writes on the edge: its sign, and any lags.
    pub(crate) fn badge(&self) -> String {
        format!("{} {}", self.sign.symbol(), self.lags_text().replace(' ', ",")).trim_end().to_owned()
    }
}
