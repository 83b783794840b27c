//! A graph as an adjacency matrix in CSV, from row to column.

use smol_str::SmolStr;

use super::listed::{GraphToWrite, Listed, truth};
use crate::error::check_size;
use crate::graph::Dag;
use crate::io::ReadError;
use crate::io::cell::{self, guard};
use crate::io::error::excerpt;
use crate::io::records::{Delimiter, Row, to_text};
use crate::result::Discovery;

/// The rows in which a matrix's start is looked for.
const SAMPLE_ROWS: usize = 200;

/// How a matrix names its variables.
#[derive(Clone, Copy, PartialEq)]
enum Named {
    /// Above the columns and before the rows. The header starts with so many cells that are no names.
    Both(usize),
    Columns,
    Neither,
}

/// The graph, if the text is a square matrix of 0 and 1, with or without names.
pub(super) fn read(text: &str) -> Option<Result<Listed, ReadError>> {
    let start_under = |delimiter: Delimiter| {
        let rows = delimiter.rows(text, SAMPLE_ROWS);
        (0..rows.len()).find_map(|at| Some((delimiter, at, starts_matrix(&rows[at..], at == 0)?)))
    };
    let (delimiter, at, named) = Delimiter::ALL.into_iter().find_map(start_under)?;
    Some(delimiter.check_quotes(text.as_bytes()).and_then(|()| parse(&delimiter.rows(text, usize::MAX)[at..], named)))
}

fn starts_matrix(rows: &[Row], is_top: bool) -> Option<Named> {
    let [header, first, ..] = rows else { return None };
    let are_entries = |cells: &[SmolStr]| cells.iter().all(|cell| truth(cell::tidy(cell)).is_some());
    let (size, has_rows) = (header.cells.len(), |count: usize| {
        rows.len() == count || (rows.len() >= SAMPLE_ROWS / 2 && count > rows.len())
    });
    let is_own = ["from\\to", ""].contains(&header.cell(0));
    if size > 1
        && header.cell(1) == first.cell(0)
        && (is_own || (has_rows(size) && size > 2 && are_entries(&first.cells[1..]) && !are_entries(&header.cells)))
    {
        Some(Named::Both(1))
    } else if size > 1
        && header.cell(0) == first.cell(0)
        && first.cells.len() == size + 1
        && are_entries(&first.cells[1..])
    {
        Some(Named::Both(0))
    } else if size < 2 || !rows[1..].iter().all(|row| row.cells.len() == size && are_entries(&row.cells)) {
        None
    } else if are_entries(&header.cells) {
        (is_top && has_rows(size)).then_some(Named::Neither)
    } else {
        has_rows(size + 1).then_some(Named::Columns)
    }
}

fn parse(rows: &[Row], named: Named) -> Result<Listed, ReadError> {
    let (skipped, lead) = if let Named::Both(skipped) = named { (skipped, 1) } else { (0, 0) };
    let name = |(j, name): (usize, &SmolStr)| {
        if named == Named::Neither { format!("x{j}") } else { cell::name(name).to_owned() }
    };
    let names: Vec<String> = rows[0].cells[skipped..].iter().enumerate().map(name).collect();
    let (body, mut entries) = (&rows[usize::from(named != Named::Neither)..], Vec::new());
    check_size("rows of the matrix, one for each column", names.len(), body.len())?;
    for (row, from) in body.iter().zip(&names) {
        let expected = "the name of the matching column, and then 0 or 1 for each column";
        let fits = row.cells.len() == names.len() + lead && (lead == 0 || cell::name(&row.cells[0]) == from);
        let read: Option<Vec<bool>> = row.cells[lead..].iter().map(|entry| truth(cell::tidy(entry))).collect();
        entries.push(read.filter(|_| fits).ok_or_else(|| ReadError::Syntax {
            line: row.line,
            expected,
            found: excerpt(&row.cells.join(",")),
        })?);
    }
    let mut listed = Listed::default();
    for (i, j) in (0..names.len()).flat_map(|j| (0..j).map(move |i| (i, j))) {
        // An entry each way is an edge with no direction, as bnlearn and pcalg mean it.
        if entries[i][j] || entries[j][i] {
            listed.join(&names[i], &names[j], (!entries[i][j], !entries[j][i]));
        }
    }
    Ok(Listed { variables: names, ..listed })
}

fn write(diagram: &GraphToWrite) -> String {
    let mut rows: Vec<Vec<String>> = diagram.names.iter().map(|name| vec![guard(name)]).collect();
    let header = ["from\\to".to_owned()].into_iter().chain(rows.concat()).collect();
    rows.iter_mut().for_each(|row| row.resize(1 + diagram.names.len(), "0".to_owned()));
    diagram.edges.iter().for_each(|&(from, to, _)| rows[from][1 + to] = "1".to_owned());
    to_text(header, rows.into_iter())
}

impl Dag {
    /// The adjacency matrix with its labels. A 1 is an edge from the row's variable to the column's.
    pub fn to_matrix_csv(&self) -> String {
        write(&GraphToWrite::of_dag(self))
    }
}

impl Discovery {
    /// As [`Dag::to_matrix_csv`]. For series it is the matrix of the series.
    pub fn to_matrix_csv(&self) -> String {
        write(&GraphToWrite::of_discovery(self))
    }
}
