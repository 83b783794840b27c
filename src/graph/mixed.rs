//! A graph as people draw it and as `discover` marks it: not every edge is an arrow.

use super::Dag;
use crate::data::{Dataset, Frame, Names};
use crate::error::{Error, Result};

/// What joins two variables.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Link {
    /// The first causes the second: `a -> b`.
    Directed,
    /// One causes the other: `a -- b`.
    Undecided,
    /// They share a hidden cause: `a <-> b`.
    Confounded,
}

/// A graph whose edges may be undecided or confounded, and whose variables may be latent. Its
/// arrows hold no cycle.
///
/// It is what [`Discover::effect`](crate::Discover::effect) and
/// [`Discover::check`](crate::Discover::check) take. It comes from a [`Dag`], a
/// [`Discovery`](crate::Discovery), or with the feature `csv` a file or a text such as `dag { a -> b }`.
///
/// ```
/// use npvar::{Link, MixedGraph};
///
/// let graph = MixedGraph::new(["a", "b", "c"], [("a", "b", Link::Directed), ("c", "b", Link::Undecided)])?;
/// assert_eq!(graph.to_dagitty(), "dag {\n  a\n  b\n  c\n  a -> b\n  c -- b\n}\n");
/// # Ok::<(), npvar::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MixedGraph {
    pub(crate) names: Names,
    /// Sorted, without repeats.
    pub(crate) links: Vec<(usize, usize, Link)>,
    pub(crate) latent: Vec<String>,
    pub(crate) exposures: Vec<String>,
    pub(crate) outcomes: Vec<String>,
}

impl MixedGraph {
    /// A graph with these edges. An undecided or confounded one is given in its likelier direction.
    ///
    /// # Errors
    ///
    /// If a name repeats or is unknown, or the arrows form a cycle.
    pub fn new(
        names: impl IntoIterator<Item = impl Into<String>>,
        edges: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>, Link)>,
    ) -> Result<Self> {
        let (names, mut links) = (Names::new(names)?, Vec::new());
        Dataset::check_limits(0, names.len())?;
        for (from, to, link) in edges {
            if from.as_ref() == to.as_ref() {
                return Err(Error::Cycle { path: vec![from.as_ref().to_owned(); 2] });
            }
            links.push((names.require(from.as_ref())?, names.require(to.as_ref())?, link));
        }
        links.sort_unstable();
        links.dedup();
        let graph = Self { names, links, latent: Vec::new(), exposures: Vec::new(), outcomes: Vec::new() };
        graph.arrows().map(|_| graph)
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

    /// The variables that are marked as the cause of interest.
    pub fn exposures(&self) -> &[String] {
        &self.exposures
    }

    /// The variables that are marked as the outcome.
    pub fn outcomes(&self) -> &[String] {
        &self.outcomes
    }

    fn arrows(&self) -> Result<Dag> {
        Dag::from_edges(
            self.names(),
            self.edges().filter(|edge| edge.2 == Link::Directed).map(|(from, to, _)| (from, to)),
        )
    }

    /// Every edge as an arrow. Those that are none point as they were given, unless that closes a cycle.
    pub fn to_dag(&self) -> Dag {
        let mut parents = vec![Vec::new(); self.names.len()];
        self.links.iter().for_each(|&(from, to, _)| parents[to].push(from));
        if super::depths(&parents).is_err() {
            parents = self.arrows().map(|dag| dag.parent_lists().to_vec()).unwrap_or_default();
            for &(from, to, _) in self.links.iter().filter(|edge| edge.2 != Link::Directed) {
                super::paths::add_either_way(&mut parents, from, to);
            }
        }
        Dag::acyclic(self.names.clone(), parents)
    }

    /// The edges by a frame's variables. Fails if the frame lacks one of the graph's.
    pub(crate) fn links_among(&self, frame: &Frame) -> Result<Vec<(usize, usize, Link)>> {
        let variables: Vec<usize> = self.names.iter().map(|name| frame.variable(name)).collect::<Result<_>>()?;
        Ok(self.links.iter().map(|&(from, to, link)| (variables[from], variables[to], link)).collect())
    }

    /// The same edges among these variables, which must include all that have one.
    pub fn over(&self, names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        let Self { names, links, .. } = Self::new(names, self.edges())?;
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
                let others = stands_for[to].iter().filter(|&&b| if from == to { a < b } else { a != b });
                edges.extend(others.map(|&b| (&self.names[a], &self.names[b], link)));
            }
        }
        let measured = self.names.iter().filter(|name| !self.latent.contains(name));
        let projected = Self::new(measured, edges).unwrap_or_else(|_| self.clone());
        Self { names: projected.names, links: projected.links, latent: Vec::new(), ..self.clone() }
    }
}

impl From<&Dag> for MixedGraph {
    fn from(dag: &Dag) -> Self {
        let mut links: Vec<_> = dag.edge_indices().map(|(from, to)| (from, to, Link::Directed)).collect();
        links.sort_unstable();
        Self { names: dag.names.clone(), links, latent: Vec::new(), exposures: Vec::new(), outcomes: Vec::new() }
    }
}

impl From<&MixedGraph> for MixedGraph {
    fn from(graph: &MixedGraph) -> Self {
        graph.clone()
    }
}
