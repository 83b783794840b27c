//! Edge lists.

use std::collections::HashSet;
use std::io::Read;

use super::error::excerpt;
use super::records::{Delimiter, Row};
use super::text::{self, Encoding};
use super::{Note, ReadError};
use crate::data::Dataset;
use crate::graph::Dag;
use crate::io::cell;

/// The names under which the two ends of an edge go.
const HEADERS: [[&str; 2]; 4] = [["from", "to"], ["source", "target"], ["cause", "effect"], ["parent", "child"]];
/// The rows in which the header and the delimiter are looked for.
const SAMPLE_ROWS: usize = 200;

/// An edge list that was read.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct EdgeList {
    /// The graph, over the variables that its edges name.
    pub dag: Dag,
    /// What was left out or made up on the way.
    pub notes: Vec<Note>,
}

/// Reads a list of edges, with the same delimiters, titles and padding as a table may have.
///
/// The header names the columns `from` and `to` (or `source` and `target`, `cause` and `effect`,
/// `parent` and `child`), and other columns are ignored. Without a header there must be just two.
///
/// ```
/// let edges = npvar::io::read_edges("weight;To;From\n0,3;wet;rain\n".as_bytes(), Default::default())?;
/// assert!(edges.dag.has_edge("rain", "wet"));
/// # Ok::<(), npvar::io::ReadError>(())
/// ```
pub fn read_edges(source: impl Read, encoding: Encoding) -> Result<EdgeList, ReadError> {
    let text = text::read_all(source, encoding)?;
    let samples = Delimiter::ALL.map(|delimiter| (delimiter, delimiter.rows(&text, SAMPLE_ROWS)));
    let with_header = samples.iter().find_map(|(delimiter, rows)| Some((*delimiter, find_header(rows)?)));
    let splits =
        |(_, rows): &&(Delimiter, Vec<Row>)| 2 * rows.iter().filter(|row| row.cells.len() > 1).count() > rows.len();
    let delimiter = with_header.map(|(delimiter, _)| delimiter).or(samples.iter().find(splits).map(|sample| sample.0));
    let mut rows = delimiter.unwrap_or(Delimiter::Comma).rows(&text, usize::MAX);
    let (mut notes, mut width) = (Vec::new(), 2);
    let columns = if let Some((_, (at, columns))) = with_header {
        width = rows[at].cells.len();
        let lines: Vec<usize> =
            rows.drain(..=at).take(at).filter(|row| !row.is_comment()).map(|row| row.line).collect();
        notes.extend((!lines.is_empty()).then_some(Note::TitleSkipped { lines }));
        columns
    } else {
        rows.drain(..rows.iter().position(|row| !row.is_comment()).ok_or(ReadError::Empty)?);
        notes.push(Note::NoHeader);
        [0, 1]
    };
    // R leaves its row names out of the header.
    let shift = usize::from(
        with_header.is_some()
            && rows.iter().zip(1..).all(|(row, number)| {
                row.cells.len() == width + 1
                    && cell::tidy(&row.cells[0]).parse::<usize>().is_ok_and(|name| name >= number)
            }),
    );
    let edges =
        rows.iter().map(|row| ends(row, columns.map(|j| j + shift), width + shift)).collect::<Result<Vec<_>, _>>()?;
    let mut seen = HashSet::new();
    let names: Vec<&str> = edges.iter().flat_map(|&(from, to)| [from, to]).filter(|&name| seen.insert(name)).collect();
    Dataset::check_limits(0, names.len())?;
    Ok(EdgeList { dag: Dag::from_edges(names, edges)?, notes })
}

/// The header's row, and its columns for causes and effects.
fn find_header(rows: &[Row]) -> Option<(usize, [usize; 2])> {
    // Pair by pair, so that variables called "parent" and "child" do not hide a `from,to` header.
    HEADERS.iter().find_map(|[from, to]| {
        rows.iter().enumerate().filter(|(_, row)| !row.is_comment()).find_map(|(at, row)| {
            let column = |name: &str| row.cells.iter().position(|cell| cell::tidy(cell).eq_ignore_ascii_case(name));
            Some((at, [column(from)?, column(to)?]))
        })
    })
}

fn ends(row: &Row, columns: [usize; 2], width: usize) -> Result<(&str, &str), ReadError> {
    let end = |j: usize| row.cells.get(j).filter(|cell| !cell::tidy(cell).is_empty()).map(|cell| cell::name(cell));
    end(columns[0]).zip(end(columns[1])).filter(|_| row.cells.len() <= width).ok_or_else(|| ReadError::Syntax {
        line: row.line,
        expected: "a cause and an effect, in columns headed from and to",
        found: excerpt(&row.cells.join(",")),
    })
}
