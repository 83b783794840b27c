//! A directed graph that cannot hold a cycle.

use nalgebra::DMatrix;

use super::{Order, depths, group_by_depth};
use crate::data::Names;
use crate::error::{Error, Result, check_size};

/// A directed acyclic graph over named variables. An edge points from a cause to its effect.
///
/// Two graphs are equal when they have the same names and edges, in whatever order.
///
/// ```
/// use npvar::{Dag, Error};
///
/// let mut dag = Dag::from_edges(["rain", "wet", "slip"], [("rain", "wet"), ("wet", "slip")])?;
/// assert_eq!(dag.parents("slip")?, ["wet"]);
/// assert!(matches!(dag.add_edge("slip", "rain"), Err(Error::Cycle { .. })));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Dag {
    pub(crate) names: Names,
    /// Sorted, without repeats.
    parents: Vec<Vec<usize>>,
}

impl Dag {
    /// A graph with no edges. Fails if a name repeats.
    pub fn new(names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        Self::from_edges(names, [("", ""); 0])
    }

    /// A graph with these (cause, effect) edges. An edge given twice counts once.
    ///
    /// # Errors
    ///
    /// If a name repeats or is unknown, or the edges form a cycle.
    pub fn from_edges(
        names: impl IntoIterator<Item = impl Into<String>>,
        edges: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Self> {
        let names = Names::new(names)?;
        let mut parents = vec![Vec::new(); names.len()];
        for (from, to) in edges {
            parents[names.require(to.as_ref())?].push(names.require(from.as_ref())?);
        }
        Self::from_parents(names, parents)
    }

    /// A graph from a square matrix in which `true` at (i, j) is an edge from i to j.
    ///
    /// # Errors
    ///
    /// If a name repeats, the matrix's size does not match, or the edges form a cycle.
    pub fn from_matrix_row_to_column(
        names: impl IntoIterator<Item = impl Into<String>>,
        matrix: &DMatrix<bool>,
    ) -> Result<Self> {
        let names = Names::new(names)?;
        check_size("rows, one for each name", names.len(), matrix.nrows())?;
        check_size("columns, one for each name", names.len(), matrix.ncols())?;
        let parents = |to| (0..names.len()).filter(|&from| matrix[(from, to)]).collect();
        let parents = (0..names.len()).map(parents).collect();
        Self::from_parents(names, parents)
    }

    pub(crate) fn from_parents(names: Names, mut parents: Vec<Vec<usize>>) -> Result<Self> {
        for parents in &mut parents {
            parents.sort_unstable();
            parents.dedup();
        }
        let dag = Self { names, parents };
        depths(&dag.parents).map_err(|cycle| Error::Cycle { path: dag.names.pick(cycle) })?;
        Ok(dag)
    }

    /// Adds an edge, in time linear in the size of the graph.
    ///
    /// # Errors
    ///
    /// If a name is unknown or the edge would close a cycle. The graph is then unchanged.
    pub fn add_edge(&mut self, from: &str, to: &str) -> Result<()> {
        let mut parents = self.parents.clone();
        parents[self.names.require(to)?].push(self.names.require(from)?);
        *self = Self::from_parents(self.names.clone(), parents)?;
        Ok(())
    }

    /// Removes an edge, and says whether it was there.
    pub fn remove_edge(&mut self, from: &str, to: &str) -> bool {
        self.find(from, to).map(|(child, place)| self.parents[child].remove(place)).is_some()
    }

    /// Whether there is an edge from `from` to `to`.
    pub fn has_edge(&self, from: &str, to: &str) -> bool {
        self.find(from, to).is_some()
    }

    fn find(&self, from: &str, to: &str) -> Option<(usize, usize)> {
        let child = self.names.index_of(to)?;
        Some((child, self.parents[child].binary_search(&self.names.index_of(from)?).ok()?))
    }

    /// The names of the variables, isolated ones included.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The number of edges.
    pub fn edge_count(&self) -> usize {
        self.parents.iter().map(Vec::len).sum()
    }

    /// The edges as (cause, effect).
    pub fn edges(&self) -> impl Iterator<Item = (&str, &str)> {
        self.edge_indices().map(|(from, to)| (self.names[from].as_str(), self.names[to].as_str()))
    }

    /// The edges as (cause, effect), by their places in [`Dag::names`].
    pub fn edge_indices(&self) -> impl Iterator<Item = (usize, usize)> {
        self.parents.iter().enumerate().flat_map(|(to, parents)| parents.iter().map(move |&from| (from, to)))
    }

    /// A variable's direct causes. Fails if the name is unknown.
    pub fn parents(&self, name: &str) -> Result<Vec<&str>> {
        Ok(self.parents[self.names.require(name)?].iter().map(|&j| self.names[j].as_str()).collect())
    }

    /// A variable's direct effects. Fails if the name is unknown.
    pub fn children(&self, name: &str) -> Result<Vec<&str>> {
        self.names.require(name)?;
        Ok(self.edges().filter(|&(from, _)| from == name).map(|(_, to)| to).collect())
    }

    pub(crate) fn parent_lists(&self) -> &[Vec<usize>] {
        &self.parents
    }

    /// The graph's layers: first the variables with no parents, then those whose parents are all
    /// in the first layer, and so on. These are the layers that NPVAR estimates.
    pub fn order(&self) -> Order {
        let depths = depths(&self.parents).unwrap_or_default();
        Order { names: self.names.clone(), layers: group_by_depth(0..depths.len(), &depths) }
    }

    /// The adjacency matrix, in which `true` at (i, j) is an edge from i to j.
    pub fn to_matrix_row_to_column(&self) -> DMatrix<bool> {
        let mut matrix = DMatrix::from_element(self.names.len(), self.names.len(), false);
        self.edge_indices().for_each(|edge| matrix[edge] = true);
        matrix
    }
}

/// The edges, as (cause, effect).
impl<'a> IntoIterator for &'a Dag {
    type Item = (&'a str, &'a str);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.edges().collect::<Vec<_>>().into_iter()
    }
}

impl PartialEq for Dag {
    fn eq(&self, other: &Self) -> bool {
        self.names.align(&other.names, "").is_ok()
            && self.edge_count() == other.edge_count()
            && self.edges().all(|(from, to)| other.has_edge(from, to))
    }
}

impl Eq for Dag {}

impl std::fmt::Debug for Dag {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let edges: Vec<String> = self.edges().map(|(from, to)| format!("{from} -> {to}")).collect();
        write!(f, "Dag {{ names: {:?}, edges: [{}] }}", self.names, edges.join(", "))
    }
}
