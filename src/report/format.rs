//! The forms in which a result is written.

use std::path::Path;

/// A form in which [`Report::render`](super::Report::render) writes a result.
/// [Files and limits](crate::manual::files) describes each.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Plain text, for reading.
    #[default]
    Table,
    /// A list of edges.
    Csv,
    /// The whole result.
    Json,
    /// For Graphviz.
    Dot,
    /// For Gephi, yEd and networkx.
    Graphml,
    /// A Mermaid flowchart.
    Mermaid,
    /// The adjacency matrix, from row to column.
    Matrix,
    /// The picture.
    Svg,
    /// For DAGitty.
    Dagitty,
    /// Tetrad's text graph.
    Tetrad,
    /// The report.
    Html,
}

crate::named_options!(Format, "the format": Table = "table", Csv = "csv", Json = "json", Dot = "dot", Graphml = "graphml",
    Mermaid = "mermaid", Matrix = "matrix", Svg = "svg", Dagitty = "dagitty", Tetrad = "tetrad", Html = "html");

impl Format {
    /// The format that a file's extension stands for, if any: each format's name, and `gv`, `mmd` and `htm`.
    pub fn of_path(path: impl AsRef<Path>) -> Option<Self> {
        match &path.as_ref().extension()?.to_str()?.to_lowercase()[..] {
            "gv" => Some(Self::Dot),
            "mmd" => Some(Self::Mermaid),
            "htm" => Some(Self::Html),
            name => name.parse().ok(),
        }
    }
}
