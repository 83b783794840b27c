//! The one reader of graphs, whatever their format.

use std::collections::HashSet;
use std::io::Read;

use super::text::{self, Encoding};
use super::{Note, ReadError, dagitty, edges, tetrad};
use crate::data::Dataset;
use crate::error::Result;
use crate::graph::{Link, MixedGraph};

/// A graph that was read.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct GraphFile {
    /// The graph.
    pub graph: MixedGraph,
    /// What was left out or made up on the way.
    pub notes: Vec<Note>,
}

/// What a file says, before it is checked.
#[derive(Default)]
pub(super) struct Listed {
    /// Those that it names apart from any edge.
    pub variables: Vec<String>,
    pub links: Vec<(String, String, Link)>,
    pub latent: Vec<String>,
    pub exposures: Vec<String>,
    pub outcomes: Vec<String>,
}

impl Listed {
    /// Every variable, in the order of first mention.
    pub fn names(&self) -> Result<Vec<&String>> {
        let (mut seen, ends) = (HashSet::new(), self.links.iter().flat_map(|(from, to, _)| [from, to]));
        let names: Vec<&String> = self.variables.iter().chain(ends).filter(|&name| seen.insert(name)).collect();
        Dataset::check_limits(0, names.len()).map(|()| names)
    }

    fn into_graph(self) -> Result<MixedGraph> {
        let graph = MixedGraph::new(self.names()?, self.links.iter().map(|(from, to, link)| (from, to, *link)))?;
        Ok(MixedGraph { latent: self.latent, exposures: self.exposures, outcomes: self.outcomes, ..graph })
    }
}

/// Reads a graph in whichever format it has: an edge list as for [`read_edges`](super::read_edges), an
/// adjacency matrix, DAGitty's, Tetrad's, or with the feature `serde` a stored result.
///
/// ```
/// let file = npvar::io::read_graph("dag { age [exposure] age -> weight <- height }".as_bytes(), Default::default())?;
/// assert_eq!(file.graph.to_dag().parents("weight")?, ["age", "height"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_graph(source: impl Read, encoding: Encoding) -> Result<GraphFile, ReadError> {
    let text = text::read_all(source, encoding)?;
    #[cfg(feature = "serde")]
    if text.trim_start().starts_with('{') {
        return Ok(GraphFile { graph: from_json(&text)?, notes: Vec::new() });
    }
    let (listed, notes) = match dagitty::read(&text).or_else(|| tetrad::read(&text)).or_else(|| edges::matrix(&text)) {
        Some(listed) => (listed?, Vec::new()),
        None => edges::edge_list(&text)?,
    };
    Ok(GraphFile { graph: listed.into_graph()?, notes })
}

#[cfg(feature = "serde")]
fn from_json(text: &str) -> Result<MixedGraph, ReadError> {
    match serde_json::from_str::<crate::Dag>(text) {
        Ok(dag) if !text.contains("\"format_version\"") => Ok((&dag).into()),
        _ => Ok((&crate::Discovery::from_json(text).map_err(ReadError::Json)?).into()),
    }
}

/// Any text that [`read_graph`] takes.
impl std::str::FromStr for MixedGraph {
    type Err = ReadError;

    fn from_str(text: &str) -> Result<Self, ReadError> {
        Ok(read_graph(text.as_bytes(), Encoding::default())?.graph)
    }
}
