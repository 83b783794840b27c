//! Graphs as CSV: edge lists and adjacency matrices.

use std::io::Read;

use super::error::excerpt;
use super::graph::Listed;
use super::number::{Value, any_value};
use super::records::{Delimiter, Row};
use super::text::{self, Encoding};
use super::{Note, ReadError};
use crate::error::check_size;
use crate::graph::{Dag, Link};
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
    let (edges, notes) = edge_list(&text::read_all(source, encoding)?)?;
    let dag = Dag::from_edges(edges.names()?, edges.links.iter().map(|(from, to, _)| (from, to)))?;
    Ok(EdgeList { dag, notes })
}

/// The edges, marked by any columns `decided` and `confounded`.
pub(super) fn edge_list(text: &str) -> Result<(Listed, Vec<Note>), ReadError> {
    let samples = Delimiter::ALL.map(|delimiter| (delimiter, delimiter.rows(text, SAMPLE_ROWS)));
    let with_header = samples.iter().find_map(|(delimiter, rows)| Some((*delimiter, find_header(rows)?)));
    let splits =
        |(_, rows): &&(Delimiter, Vec<Row>)| 2 * rows.iter().filter(|row| row.cells.len() > 1).count() > rows.len();
    let delimiter = with_header.map(|(delimiter, _)| delimiter).or(samples.iter().find(splits).map(|sample| sample.0));
    let delimiter = delimiter.unwrap_or(Delimiter::Comma);
    delimiter.check_quotes(text.as_bytes())?;
    let mut rows = delimiter.rows(text, usize::MAX);
    let (mut notes, mut width, mut marks) = (Vec::new(), 2, [None; 2]);
    let columns = if let Some((_, (at, columns))) = with_header {
        width = rows[at].cells.len();
        marks = ["decided", "confounded"].map(|name| (0..width).find(|&j| rows[at].cell(j).eq_ignore_ascii_case(name)));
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
    let mut edges = Listed::default();
    for row in &rows {
        let (from, to) = ends(row, columns.map(|j| j + shift), width + shift)?;
        let says = |mark: Option<usize>, words: [&str; 2]| {
            mark.is_some_and(|j| words.contains(&&row.cell(j + shift).to_lowercase()[..]))
        };
        let link = match (says(marks[0], ["false", "0"]), says(marks[1], ["true", "1"])) {
            (_, true) => Link::Confounded,
            (true, false) => Link::Undecided,
            (false, false) => Link::Directed,
        };
        edges.links.push((from.to_owned(), to.to_owned(), link));
    }
    Ok((edges, notes))
}

/// The graph of a square matrix of 0 and 1 with its labels, from row to column, if the text is one.
pub(super) fn matrix(text: &str) -> Option<Result<Listed, ReadError>> {
    let is_header = |row: &Row| ["from\\to", ""].contains(&row.cell(0)) && row.cells.len() > 1;
    let header_under = |delimiter: Delimiter| {
        let rows = delimiter.rows(text, SAMPLE_ROWS);
        let at = rows.windows(2).position(|pair| is_header(&pair[0]) && pair[0].cell(1) == pair[1].cell(0))?;
        Some((delimiter, at))
    };
    let (delimiter, at) = Delimiter::ALL.into_iter().find_map(header_under)?;
    Some(delimiter.check_quotes(text.as_bytes()).and_then(|()| matrix_rows(&delimiter.rows(text, usize::MAX)[at..])))
}

fn matrix_rows(rows: &[Row]) -> Result<Listed, ReadError> {
    let names: Vec<String> = rows[0].cells[1..].iter().map(|name| cell::name(name).to_owned()).collect();
    check_size("rows of the matrix, one for each column", names.len(), rows.len() - 1)?;
    let mut links = Vec::new();
    for (row, from) in rows[1..].iter().zip(&names) {
        let expected = "the name of the matching column, and then 0 or 1 for each column";
        let malformed = || ReadError::Syntax { line: row.line, expected, found: excerpt(&row.cells.join(",")) };
        if cell::name(&row.cells[0]) != from || row.cells.len() != names.len() + 1 {
            return Err(malformed());
        }
        for (entry, to) in row.cells[1..].iter().zip(&names) {
            match any_value(entry) {
                Value::Number(0.0) => {}
                Value::Number(1.0) => links.push((from.clone(), to.clone(), Link::Directed)),
                _ => return Err(malformed()),
            }
        }
    }
    Ok(Listed { variables: names, links, ..Listed::default() })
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
