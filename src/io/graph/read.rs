//! The one reader of graphs, whatever their format.

use std::io::Read;

use super::listed::Listed;
use super::{arrows, dagitty, dot, edge_list, gml, graphml, matrix, mermaid, networkx, printed, tetrad};
use crate::graph::MixedGraph;
use crate::io::ReadError;
use crate::io::text::{self, Encoding};

/// It gives the graph, if the text is in its format.
type Reader = fn(&str) -> Option<Result<Listed, ReadError>>;

/// Any other text is taken for a list of edges.
const READERS: &[Reader] = &[
    #[cfg(feature = "report")]
    super::embedded::read,
    graphml::read,
    mermaid::read,
    dot::read,
    dagitty::read,
    gml::read,
    tetrad::read,
    printed::read,
    networkx::read,
    matrix::read,
    edge_list::read_headed,
    arrows::read,
];

/// A graph that was read.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct GraphFile {
    /// The graph.
    pub graph: MixedGraph,
    /// What was left out or made up on the way, in sentences.
    pub notes: Vec<String>,
}

/// Reads a graph in whichever format it has. [Files and limits](crate::manual::files) lists them.
///
/// ```
/// let file = npvar::io::read_graph("dag { age [exposure] age -> weight <- height }".as_bytes(), Default::default())?;
/// assert_eq!(file.graph.to_dag()?.parents("weight")?, ["age", "height"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_graph(source: impl Read, encoding: Encoding) -> Result<GraphFile, ReadError> {
    let text = text::read_all(source, encoding)?;
    #[cfg(feature = "serde")]
    if text.trim_start().starts_with('{') {
        return Ok(GraphFile { graph: from_json(&text)?, notes: Vec::new() });
    }
    let mut listed = READERS.iter().find_map(|read| read(&text)).unwrap_or_else(|| edge_list::read_bare(&text))?;
    Ok(GraphFile { notes: std::mem::take(&mut listed.notes), graph: listed.into_graph()? })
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
