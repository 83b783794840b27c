//! A graph as a list of edges in CSV.

use super::listed::{Listed, MEASUREMENTS, truth};
use crate::graph::Dag;
use crate::io::ReadError;
use crate::io::cell::{self, guard};
use crate::io::error::excerpt;
use crate::io::note::Note;
use crate::io::records::{Delimiter, Row, to_text};
use crate::result::Discovery;

/// The names under which the two ends of an edge go.
const HEADERS: [[&str; 2]; 4] = [["from", "to"], ["source", "target"], ["cause", "effect"], ["parent", "child"]];
/// The rows in which the header and the delimiter are looked for.
const SAMPLE_ROWS: usize = 200;

/// A list whose header names its two ends. Columns `decided` and `confounded` mark the edges, and others are ignored.
pub(super) fn read_headed(text: &str) -> Option<Result<Listed, ReadError>> {
    let with_header = |delimiter: Delimiter| Some((delimiter, find_header(&delimiter.rows(text, SAMPLE_ROWS))?));
    let (delimiter, (at, columns)) = Delimiter::ALL.into_iter().find_map(with_header)?;
    Some(
        delimiter
            .check_quotes(text.as_bytes())
            .and_then(|()| under_header(&delimiter.rows(text, usize::MAX), at, columns)),
    )
}

fn under_header(rows: &[Row], at: usize, columns: [usize; 2]) -> Result<Listed, ReadError> {
    let (header, body, width) = (&rows[at], &rows[at + 1..], rows[at].cells.len());
    let marks = ["decided", "confounded"].map(|name| (0..width).find(|&j| header.cell(j).eq_ignore_ascii_case(name)));
    let mut listed = Listed { leans: marks[0].is_some(), ..Listed::default() };
    let lines: Vec<usize> = rows[..at].iter().filter(|row| !row.is_comment()).map(|row| row.line).collect();
    listed.notes.extend((!lines.is_empty()).then(|| Note::TitleSkipped { lines }.to_string()));
    // R leaves its row names out of the header.
    let shift = usize::from(body.iter().all(|row| row.width == width + 1 && row.cell(0).parse::<f64>().is_ok()));
    for row in body {
        let mark = |j: Option<usize>| match j.map_or("", |j| row.cell(j + shift)) {
            text if truth(text).is_some() || cell::is_missing(text) => Ok(truth(text)),
            text => Err(ReadError::Syntax {
                line: row.line,
                expected: "true, false or an empty cell",
                found: excerpt(text),
            }),
        };
        let (from, to) = ends(row, columns.map(|j| j + shift), width + shift)?;
        listed.join_marked(from, to, mark(marks[0])?, mark(marks[1])?);
    }
    Ok(listed)
}

/// Two columns without a header.
pub(super) fn read_bare(text: &str) -> Result<Listed, ReadError> {
    let splits = |delimiter: &Delimiter| {
        let rows = delimiter.rows(text, SAMPLE_ROWS);
        2 * rows.iter().filter(|row| row.cells.len() > 1).count() > rows.len()
    };
    let delimiter = Delimiter::ALL.into_iter().find(splits).unwrap_or(Delimiter::Comma);
    delimiter.check_quotes(text.as_bytes())?;
    let (rows, mut listed) = (delimiter.rows(text, usize::MAX), Listed::default());
    for row in &rows[rows.iter().position(|row| !row.is_comment()).ok_or(ReadError::Empty)?..] {
        let (from, to) = ends(row, [0, 1], 2)?;
        listed.join_marked(from, to, None, None);
    }
    Ok(Listed { notes: vec![Note::NoHeader.to_string()], ..listed })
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

impl Dag {
    /// One row for each edge, under the header `from,to`. Isolated variables do not appear.
    pub fn to_csv(&self) -> String {
        to_text(vec!["from".into(), "to".into()], self.edges().map(|(from, to)| vec![guard(from), guard(to)]))
    }
}

impl Discovery {
    /// One row for each edge, under the header `from,to,strength,decided,confounded,confidence`. With a bootstrap,
    /// `frequency` and `reverse_frequency` follow `decided`. Series have `lags` last.
    pub fn to_csv(&self) -> String {
        self.edge_csv(false)
    }

    /// [`Discovery::to_csv`], with the columns `sign` and `reason` before `confounded`.
    pub fn to_detailed_csv(&self) -> String {
        self.edge_csv(true)
    }

    fn edge_csv(&self, details: bool) -> String {
        let has_bootstrap = !self.frequencies().is_empty() || self.edges().iter().any(|edge| edge.frequency.is_some());
        let shown = [true, true, has_bootstrap, has_bootstrap, details, details, true, true, self.series().is_some()];
        let row = |from: String, to: String, cells: [Option<String>; MEASUREMENTS.len()]| {
            let cells =
                cells.into_iter().zip(shown).filter(|&(_, shown)| shown).map(|(cell, _)| cell.unwrap_or_default());
            [from, to].into_iter().chain(cells).collect()
        };
        let rows = self.edges().iter().map(|edge| row(guard(&edge.from), guard(&edge.to), edge.measurements()));
        to_text(row("from".into(), "to".into(), MEASUREMENTS.map(|(name, _)| Some(name.into()))), rows)
    }
}
