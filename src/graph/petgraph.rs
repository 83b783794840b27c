//! Conversions between [`Dag`] and petgraph's graphs.

use ::petgraph::graph::{DiGraph, IndexType, NodeIndex};

use super::Dag;
use crate::data::Names;
use crate::error::{Error, Result};

/// Node i holds the name of variable i.
impl From<&Dag> for DiGraph<String, ()> {
    fn from(dag: &Dag) -> Self {
        let mut graph = Self::with_capacity(dag.names().len(), dag.edge_count());
        for name in dag.names() {
            graph.add_node(name.clone());
        }
        for (from, to) in dag.edge_indices() {
            graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
        }
        graph
    }
}

/// Names each variable by its node's weight. Fails on a repeated name or a cycle.
impl<N: ToString, E, Ix: IndexType> TryFrom<&DiGraph<N, E, Ix>> for Dag {
    type Error = Error;

    fn try_from(graph: &DiGraph<N, E, Ix>) -> Result<Self> {
        let mut parents = vec![Vec::new(); graph.node_count()];
        for edge in graph.raw_edges() {
            parents[edge.target().index()].push(edge.source().index());
        }
        Self::from_parents(Names::new(graph.node_weights().map(N::to_string))?, parents)
    }
}
