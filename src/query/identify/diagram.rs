//! All that is known of the order of the columns: the knowledge, and a graph if there is one.

use crate::data::{Clock, DataTable, Timeline};
use crate::error::{Error, Result};
use crate::graph::{Link, MixedGraph, Rank, children_of, directed, reach_avoiding};
use crate::options::Options;
use crate::prepare::Prepared;

/// A graph whose nodes are the table's columns, and then hidden variables.
pub(crate) struct Diagram {
    /// For each column.
    ranks: Vec<Rank>,
    /// The column of the time, which comes before all others.
    pub(super) time: Option<usize>,
    /// That of a column which the knowledge does not name.
    unnamed: Rank,
    /// Each node's parents by decided edges. A confounded edge that a person drew is a hidden parent of its ends.
    pub(super) decided: Vec<Vec<usize>>,
    decided_children: Vec<Vec<usize>>,
    pub(super) undecided: Vec<(usize, usize)>,
    /// Each node's parents, with the undecided edges pointing their likelier way.
    pub(super) likely: Vec<Vec<usize>>,
    /// The learned edges that seem confounded. They are among the undecided too, since they may still be effects.
    pub(super) suspected: Vec<(usize, usize)>,
    pub has_graph: bool,
    /// Whether a person drew it. An edge that it lacks is then known to be absent, and not only too weak to find.
    pub is_drawn: bool,
    /// For each column, whether the graph has it as a measured variable, and whether as a latent one.
    pub is_measured: Vec<bool>,
    pub(super) is_latent: Vec<bool>,
    pub(super) selected: Vec<usize>,
    /// The hidden and the selected variables, in words.
    pub(super) hidden: Vec<String>,
}

impl Diagram {
    /// Fails if the graph names a variable that is neither in the table nor latent, or was drawn against the knowledge.
    pub fn new(prepared: &Prepared, options: &Options, graph: Option<&MixedGraph>) -> Result<Self> {
        let knowledge = &options.knowledge;
        let frame = &prepared.whole;
        let names = &frame.table().names;
        let mut diagram = Self {
            ranks: names.iter().map(|name| knowledge.rank(name)).collect(),
            time: options.time.as_ref().map_or_else(|| dates_of_steps(frame.table()), |name| names.index_of(name)),
            unnamed: knowledge.rank(""),
            decided: Vec::new(),
            decided_children: Vec::new(),
            undecided: Vec::new(),
            likely: Vec::new(),
            suspected: Vec::new(),
            has_graph: graph.is_some(),
            is_drawn: graph.is_some_and(|graph| !graph.leans),
            is_measured: vec![false; names.len()],
            is_latent: vec![false; names.len()],
            selected: Vec::new(),
            hidden: Vec::new(),
        };
        let mut links = Vec::new();
        for child in 0..frame.width() {
            for &parent in prepared.allowed.required(child) {
                links.push((frame.table_column(parent), frame.table_column(child), Link::Directed));
            }
        }
        let mut nodes = names.len();
        if let Some(graph) = graph {
            let unknown =
                graph.names.iter().find(|name| names.index_of(name).is_none() && !graph.latent.contains(name));
            unknown.map(|name| frame.variable(name)).transpose()?;
            nodes = diagram.add(graph, names, &mut links)?;
        }
        diagram.decided = vec![Vec::new(); nodes];
        for &(from, to, link) in &links {
            if link == Link::Directed { diagram.decided[to].push(from) } else { diagram.undecided.push((from, to)) }
        }
        diagram.decided_children = children_of(&diagram.decided);
        diagram.likely = directed(nodes, &links, !diagram.is_drawn);
        Ok(diagram)
    }

    /// Adds a graph's edges to `links`, and gives the number of nodes.
    fn add(&mut self, graph: &MixedGraph, columns: &[String], links: &mut Vec<(usize, usize, Link)>) -> Result<usize> {
        let mut nodes = Vec::new();
        for (k, name) in graph.names.iter().enumerate() {
            let node = columns.iter().position(|column| column == name).unwrap_or(columns.len() + k);
            let is_latent = graph.latent.contains(name);
            if node < columns.len() {
                self.is_measured[node] = !is_latent;
                self.is_latent[node] = is_latent;
            }
            self.selected.extend(graph.selected.contains(name).then_some(node));
            self.hidden.extend((is_latent || graph.selected.contains(name)).then(|| name.clone()));
            nodes.push(node);
        }
        let mut count = columns.len() + nodes.len();
        for &(from, to, link) in &graph.links {
            let [a, b] = [nodes[from], nodes[to]];
            self.suspected.extend((link == Link::Confounded && !self.is_drawn).then_some((a, b)));
            match link {
                Link::Confounded if self.is_drawn => {
                    self.hidden.push(format!("{} <-> {}", graph.names[from], graph.names[to]));
                    links.extend([(count, a, Link::Directed), (count, b, Link::Directed)]);
                    count += 1;
                }
                Link::Directed if self.is_drawn && self.precedes(b, a) => {
                    let [from, to] = [&graph.names[from], &graph.names[to]];
                    let conflict = format!("the graph has {from:?} -> {to:?}, but the knowledge has {to:?} first");
                    return Err(Error::Contradiction { conflict, line: None });
                }
                _ if self.precedes(b, a) || links.contains(&(b, a, Link::Directed)) => {
                    links.push((b, a, Link::Directed))
                }
                _ if self.precedes(a, b) || link == Link::Directed => links.push((a, b, Link::Directed)),
                _ if links.contains(&(a, b, Link::Directed)) => {}
                _ => links.push((a, b, Link::Undecided)),
            }
        }
        Ok(count)
    }

    /// Whether the knowledge alone puts one node before another.
    pub fn precedes(&self, first: usize, second: usize) -> bool {
        if self.time == Some(first) || self.time == Some(second) {
            return self.time != Some(second) && second < self.ranks.len();
        }
        self.ranks.get(first).zip(self.ranks.get(second)).is_some_and(|(first, second)| first.precedes(second))
    }

    /// Whether it does so by naming the first, and not only because the second is known to come late.
    pub(super) fn is_named_before(&self, first: usize, second: usize) -> bool {
        self.precedes(first, second) && (self.time == Some(first) || !self.unnamed.precedes(&self.ranks[second]))
    }

    /// For each node, whether it is one of `starts`, or the knowledge and the decided edges put it before one of them.
    pub fn before(&self, starts: &[usize], avoided: &[bool]) -> Vec<bool> {
        let earlier = (0..self.ranks.len()).filter(|&v| starts.iter().any(|&start| self.precedes(v, start)));
        reach_avoiding(&self.decided, earlier.chain(starts.iter().copied()), avoided)
    }

    /// The same, after one of them.
    pub fn after(&self, starts: &[usize], avoided: &[bool]) -> Vec<bool> {
        let later = (0..self.ranks.len()).filter(|&v| starts.iter().any(|&start| self.precedes(start, v)));
        reach_avoiding(&self.decided_children, later.chain(starts.iter().copied()), avoided)
    }

    /// Whether the user put a column before the cause: by the knowledge, or by a graph of their own.
    pub fn is_put_before(&self, column: usize, cause: usize) -> bool {
        (self.is_drawn || !self.has_graph) && self.before(&[cause], &[])[column] || self.is_named_before(column, cause)
    }

    /// Each node's parents, with every undecided edge in each direction that `may_point`. What is d-separated there is
    /// d-separated however those edges point.
    pub(super) fn possible(&self, may_point: impl Fn(usize, usize) -> bool) -> Vec<Vec<usize>> {
        let mut parents = self.decided.clone();
        for (from, to) in self.undecided.iter().flat_map(|&(a, b)| [(a, b), (b, a)]) {
            parents[to].extend(may_point(from, to).then_some(from));
        }
        parents
    }
}

/// The column of dates that has one row at each of most of its steps, as that of a series does.
fn dates_of_steps(table: &DataTable) -> Option<usize> {
    let has_steps =
        |name: &str| Timeline::new(table, None, Some(name)).is_ok_and(|timeline| timeline.span() <= 2 * table.nrows());
    (0..table.ncols())
        .find(|&column| table.described(column).levels.clock == Some(Clock::Days) && has_steps(&table.names[column]))
}

pub(super) fn without_edges_from(parents: &[Vec<usize>], sources: &[usize]) -> Vec<Vec<usize>> {
    parents.iter().map(|own| own.iter().copied().filter(|parent| !sources.contains(parent)).collect()).collect()
}
