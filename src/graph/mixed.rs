//! A graph as people draw it and as `discover` marks it: not every edge is an arrow.

use std::collections::BTreeSet;

use super::Dag;
use crate::data::{DataTable, Dataset, Frame, LeftOut, Names};
use crate::error::Result;

/// What joins two variables.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Link {
    /// The first causes the second: `a -> b`.
    Directed,
    /// One causes the other: `a -- b`.
    Undecided,
    /// They share a hidden cause: `a <-> b`.
    Confounded,
}

impl Link {
    /// The first, second or third, for an edge that is directed, undecided or confounded.
    pub(crate) fn pick<T>(self, [directed, undecided, confounded]: [T; 3]) -> T {
        match self {
            Self::Directed => directed,
            Self::Undecided => undecided,
            Self::Confounded => confounded,
        }
    }
}

/// A graph whose edges may be undecided or confounded, and whose variables may be latent. Its
/// arrows may form cycles, though no model can be fitted to those.
///
/// [`CausalModel::fit`](crate::CausalModel::fit) takes one. It comes from a [`Dag`], a
/// [`Discovery`](crate::Discovery), or with the feature `csv` a file or a text such as `dag { a -> b }`.
///
/// ```
/// use npvar::graph::{Link, MixedGraph};
///
/// let graph = MixedGraph::new(["a", "b", "c"], [("a", "b", Link::Directed), ("c", "b", Link::Undecided)])?;
/// assert_eq!(graph.to_dagitty(), "dag {\n  a\n  b\n  c\n  a -> b\n  b -- c\n}\n");
/// # Ok::<(), npvar::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct MixedGraph {
    pub(crate) names: Names,
    /// Sorted, without repeats.
    pub(crate) links: Vec<(usize, usize, Link)>,
    /// Whether each edge that is no arrow is given in its likelier direction.
    pub(crate) leans: bool,
    pub(crate) latent: Vec<String>,
    pub(crate) selected: Vec<String>,
    pub(crate) exposures: Vec<String>,
    pub(crate) outcomes: Vec<String>,
}

impl MixedGraph {
    /// A graph with these edges. One that is no arrow has no direction. Fails if a name repeats or is unknown.
    pub fn new(
        names: impl IntoIterator<Item = impl Into<String>>,
        edges: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>, Link)>,
    ) -> Result<Self> {
        Self::with_leaning(names, edges, false)
    }

    /// [`MixedGraph::new`]. If it `leans`, an edge that is no arrow is given in its likelier direction.
    pub fn with_leaning(
        names: impl IntoIterator<Item = impl Into<String>>,
        edges: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>, Link)>,
        leans: bool,
    ) -> Result<Self> {
        let (names, mut links, mut seen) = (Names::new(names)?, Vec::new(), BTreeSet::new());
        Dataset::check_limits(0, names.len())?;
        for (from, to, link) in edges {
            let (from, to) = (names.require(from.as_ref())?, names.require(to.as_ref())?);
            let plain =
                if link != Link::Directed && names[to] < names[from] { (to, from, link) } else { (from, to, link) };
            links.extend(seen.insert(plain).then_some(if leans { (from, to, link) } else { plain }));
        }
        links.sort_unstable();
        let [latent, selected, exposures, outcomes] = Default::default();
        Ok(Self { names, links, leans, latent, selected, exposures, outcomes })
    }

    /// The names of the variables, isolated and latent ones included.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The edges.
    pub fn edges(&self) -> impl Iterator<Item = (&str, &str, Link)> {
        self.links.iter().map(|&(from, to, link)| (&self.names[from][..], &self.names[to][..], link))
    }

    /// The variables that are marked as not measured.
    pub fn latent(&self) -> &[String] {
        &self.latent
    }

    /// The variables on which the table's rows were selected.
    pub fn selected(&self) -> &[String] {
        &self.selected
    }

    /// The variables that are marked as the cause of interest.
    pub fn exposures(&self) -> &[String] {
        &self.exposures
    }

    /// The variables that are marked as the outcome.
    pub fn outcomes(&self) -> &[String] {
        &self.outcomes
    }

    /// Each variable's parents by the arrows alone. Fails if they form a cycle.
    pub(crate) fn arrows(&self) -> Result<Dag> {
        let arrows = self.edges().filter(|edge| edge.2 == Link::Directed);
        Dag::from_edges(self.names(), arrows.map(|(from, to, _)| (from, to)))
    }

    /// Every edge as an arrow. Those that are none point their likelier way, or else so as to make no new collider.
    /// Fails if the arrows form a cycle.
    pub fn to_dag(&self) -> Result<Dag> {
        self.arrows()?;
        Dag::from_parents(self.names.clone(), super::paths::directed(self.names.len(), &self.links, self.leans))
    }

    /// The edges by a frame's variables. Fails if the frame lacks one of the graph's.
    pub(crate) fn links_among(&self, frame: &Frame) -> Result<Vec<(usize, usize, Link)>> {
        let variables: Vec<usize> = self.names.iter().map(|name| frame.variable(name)).collect::<Result<_>>()?;
        Ok(self.links.iter().map(|&(from, to, link)| (variables[from], variables[to], link)).collect())
    }

    /// The graph that a frame can hold. A column of weights or events, or with too many categories or too few values to be a
    /// variable, is as good as latent there. A constant passes nothing on, so its edges are dropped.
    pub(crate) fn among_variables(&self, frame: &Frame) -> Self {
        let table = frame.table();
        let is_unusable = |j: usize| {
            matches!(
                table.described(j).left_out,
                Some(
                    LeftOut::TooManyLabels
                        | LeftOut::MostlyGaps
                        | LeftOut::Identifier
                        | LeftOut::Weights
                        | LeftOut::Event
                )
            )
        };
        let unusable = self.names.iter().filter(|name| table.names.index_of(name).is_some_and(is_unusable));
        let constants = self.constants_in(table);
        let latent = self.latent.iter().chain(unusable).chain(&constants).cloned().collect();
        let mut links = self.links.clone();
        links.retain(|&(from, to, _)| !constants.contains(&self.names[from]) && !constants.contains(&self.names[to]));
        Self { latent, links, ..self.clone() }.without_latent()
    }

    /// The graph's measured variables that do not vary in a table.
    pub(crate) fn constants_in(&self, table: &DataTable) -> Vec<String> {
        let is_constant = |j: usize| table.described(j).left_out == Some(LeftOut::Constant);
        let measured = self.names.iter().filter(|name| !self.latent.contains(name));
        measured.filter(|name| table.names.index_of(name).is_some_and(is_constant)).cloned().collect()
    }

    /// The same edges among these variables, which must include all that have one.
    pub fn over(&self, names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        let Self { names, links, .. } = Self::with_leaning(names, self.edges(), self.leans)?;
        Ok(Self { names, links, ..self.clone() })
    }

    /// The graph among the measured variables (its latent projection). A chain of latent variables
    /// becomes an arrow, and a latent common cause a confounded edge.
    pub fn without_latent(&self) -> Self {
        let is_latent: Vec<bool> = self.names.iter().map(|name| self.latent.contains(name)).collect();
        let mut children = vec![Vec::new(); self.names.len()];
        self.links
            .iter()
            .filter(|edge| edge.2 != Link::Confounded && is_latent[edge.0])
            .for_each(|&(from, to, _)| children[from].push(to));
        // A measured variable stands for itself, and a latent one for the first measured ones below it.
        let stands_for: Vec<Vec<usize>> = (0..children.len())
            .map(|v| {
                (0..)
                    .zip(super::reach(&children, [v]))
                    .filter(|&(u, reached)| reached && !is_latent[u])
                    .map(|(u, _)| u)
                    .collect()
            })
            .collect();
        let common_causes = (0..children.len()).filter(|&v| is_latent[v]).map(|v| (v, v, Link::Confounded));
        let kept = self.links.iter().copied().filter(|edge| edge.2 == Link::Confounded || !is_latent[edge.0]);
        let mut edges = Vec::new();
        for (from, to, link) in kept.chain(common_causes) {
            for &a in &stands_for[from] {
                let others = stands_for[to]
                    .iter()
                    .filter(|&&b| if from == to && is_latent[from] { a < b } else { a != b || from == to });
                edges.extend(others.map(|&b| (&self.names[a], &self.names[b], link)));
            }
        }
        let measured = self.names.iter().filter(|name| !self.latent.contains(name));
        let projected = Self::with_leaning(measured, edges, self.leans).unwrap_or_else(|_| self.clone());
        Self { names: projected.names, links: projected.links, latent: Vec::new(), ..self.clone() }
    }
}

impl From<&Dag> for MixedGraph {
    fn from(dag: &Dag) -> Self {
        let mut links: Vec<_> = dag.edge_indices().map(|(from, to)| (from, to, Link::Directed)).collect();
        links.sort_unstable();
        Self {
            names: dag.names.clone(),
            links,
            leans: false,
            latent: Vec::new(),
            selected: Vec::new(),
            exposures: Vec::new(),
            outcomes: Vec::new(),
        }
    }
}

impl From<&MixedGraph> for MixedGraph {
    fn from(graph: &MixedGraph) -> Self {
        graph.clone()
    }
}

/// Graphs are equal when they have the same variables, marks and edges, in whatever order.
impl PartialEq for MixedGraph {
    fn eq(&self, other: &Self) -> bool {
        fn edges(graph: &MixedGraph) -> BTreeSet<(&str, &str, Link)> {
            graph
                .edges()
                .map(|(a, b, link)| if link == Link::Directed { (a, b, link) } else { (a.min(b), a.max(b), link) })
                .collect()
        }
        fn lists(graph: &MixedGraph) -> [BTreeSet<&String>; 5] {
            [graph.names(), &graph.latent, &graph.selected, &graph.exposures, &graph.outcomes].map(BTreeSet::from_iter)
        }
        lists(self) == lists(other) && edges(self) == edges(other)
    }
}

impl Eq for MixedGraph {}
