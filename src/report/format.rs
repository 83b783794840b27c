//! The forms in which a result is written.

use std::path::Path;

use crate::error::{Error, Result};

/// A form in which [`Report::render`](super::Report::render) writes a result.
/// [Files and limits](crate::manual::files) describes each.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = crate::Error, parse_err_fn = crate::Error::not_a_choice::<Self>)]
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

/// The endings of formats that people ask for, and that nothing here writes.
const FOREIGN: [&str; 18] = [
    "png", "jpg", "jpeg", "gif", "tif", "tiff", "eps", "pdf", "xlsx", "xls", "ods", "docx", "pptx", "parquet", "gml",
    "tsv", "gz", "zip",
];

impl Format {
    /// All of them, the default first.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// The format to write to a file: the one `asked` for, or else the one that its ending names, or else the first of
    /// those `offered`. The endings are the formats' names, and `gv`, `mmd` and `htm`.
    ///
    /// # Errors
    ///
    /// If the ending promises a format that is not offered, such as `.png`.
    pub fn for_path(path: impl AsRef<Path>, asked: Option<Self>, offered: &[Self]) -> Result<Self> {
        let ending = path.as_ref().extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let named = match &ending[..] {
            "gv" => Some(Self::Dot),
            "mmd" => Some(Self::Mermaid),
            "htm" => Some(Self::Html),
            name => name.parse().ok(),
        };
        let format = asked.or(named).or(offered.first().copied()).unwrap_or_default();
        if FOREIGN.contains(&&ending[..]) || !offered.contains(&format) {
            return Err(Error::NotWritten { format: ending, offered: offered.iter().map(Self::to_string).collect() });
        }
        Ok(format)
    }
}
