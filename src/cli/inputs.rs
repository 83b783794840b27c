//! From the arguments to the library's readers and settings.

use std::path::{Path, PathBuf};

use super::arguments::{Learning, Reading, Run, YesNo};
use super::failure::{Failure, Outcome, about};
use super::files;
use super::output::name_list;
use super::terminal::{FLAGS, say};
use crate::data::TableSummary;
use crate::error::Spell;
use crate::graph::MixedGraph;
use crate::io::{Encoding, Parts, ReadError, TableReader, read_graph, read_knowledge};
use crate::{CausalModel, DataTable, Dataset, Discover, Knowledge};

/// The settings of `discover`, and the table.
pub fn learning(options: &Learning) -> Outcome<(Discover, DataTable)> {
    let run = &options.run;
    let discover = Discover::new().options(options.options.clone()).knowledge(knowledge(run)?);
    let mut reader = table_reader(&run.reading).categorical(names(&options.categorical));
    reader = reader.annotations(options.options.group.iter().chain(&options.options.intervened));
    for (name, levels) in &options.ordinal {
        reader = reader.ordinal(name, names(std::slice::from_ref(levels)));
    }
    let table = explained(&run.table, read_table(&reader, &run.table), &run.reading)?;
    tell(&about(&run.table, discover.summary(&table))?);
    Ok((discover, table))
}

/// The same settings, with the knowledge that only the columns of `--before` came before the causes.
pub fn with_before(discover: Discover, causes: &[&str], before: Option<&Vec<String>>) -> Discover {
    let Some(lists) = before else { return discover };
    let knowledge = discover.options.knowledge.clone().before(causes.iter().copied(), names(lists));
    discover.knowledge(knowledge)
}

/// The name and the value of a setting such as `heat=70`. A name may hold an equals sign, and so may a category.
pub fn assignment<'a>(setting: &'a str, names: &[String]) -> Option<(&'a str, &'a str)> {
    let mut splits = setting.match_indices('=').map(|(at, _)| (setting[..at].trim(), &setting[at + 1..]));
    splits.clone().find(|(name, _)| names.iter().any(|other| other == name)).or(splits.next())
}

/// New rows for a model: to predict the variable `on`, or else to be scored.
pub fn rows(path: &Path, model: &CausalModel, on: Option<&str>, options: &Reading) -> Outcome<DataTable> {
    noted(path, read_table(&table_reader(options).rows_for_model(model, on)?, path))
}

/// Rows to be scored, a part at a time. Series come whole, since they are put in time order.
pub fn parts(path: &Path, model: &CausalModel, options: &Reading) -> Outcome<impl Iterator<Item = Outcome<DataTable>>> {
    let reader = table_reader(options).rows_for_model(model, None)?;
    let parts: Result<Parts, _> = match (model.series(), files::is_standard_input(path)) {
        (Some(_), _) => Ok(Box::new(std::iter::once(read_table(&reader, path)))),
        (None, true) => reader.read_parts(std::io::stdin()),
        (None, false) => reader.read_parts_path(path),
    };
    Ok(about(path, parts)?.map(|part| noted(path, part)))
}

fn noted(path: &Path, rows: Result<DataTable, ReadError>) -> Outcome<DataTable> {
    let rows = about(path, rows)?;
    rows.source.notes.iter().for_each(|note| say("note", format_args!("{}: {note}", path.display())));
    Ok(rows)
}

fn read_table(reader: &TableReader, path: &Path) -> Result<DataTable, ReadError> {
    if files::is_standard_input(path) { reader.read_table(std::io::stdin()) } else { reader.read_table_path(path) }
}

fn tell(summary: &TableSummary) {
    summary.notes.iter().map(String::as_str).chain(summary.to_string().lines()).for_each(|note| say("note", note));
}

/// The knowledge and the table of `fit`.
pub fn numbers(run: &Run) -> Outcome<(Knowledge, Dataset)> {
    let (knowledge, reader) = (knowledge(run)?, table_reader(&run.reading));
    let read =
        if files::is_standard_input(&run.table) { reader.read(std::io::stdin()) } else { reader.read_path(&run.table) };
    let table = explained(&run.table, read, &run.reading)?;
    tell(&table.summary());
    Ok((knowledge, table))
}

pub fn graph(path: &Path, encoding: Option<Encoding>) -> Outcome<MixedGraph> {
    let file = files::read(path, |source| read_graph(source, encoding.unwrap_or_default()))?;
    file.notes.iter().for_each(|note| say("note", format_args!("{}: {note}", path.display())));
    Ok(file.graph)
}

fn knowledge(run: &Run) -> Outcome<Knowledge> {
    let read =
        |path: &PathBuf| files::read(path, |source| read_knowledge(source, run.reading.encoding.unwrap_or_default()));
    let mut knowledge = run.knowledge.as_ref().map(read).transpose()?.unwrap_or_default();
    if !run.first.is_empty() {
        knowledge = knowledge.first(names(&run.first));
    }
    Ok(if run.last.is_empty() { knowledge } else { knowledge.last(names(&run.last)) })
}

/// An error of the table gets the file's name, and the option that leaves out its bad columns.
fn explained<T>(path: &Path, read: Result<T, ReadError>, options: &Reading) -> Outcome<T> {
    let with_advice = |error: ReadError| {
        let bad = error.bad_columns();
        if bad.is_empty() || matches!(error, ReadError::MissingValue { .. }) {
            return error.into();
        }
        let list = name_list(names(&options.exclude).iter().map(String::as_str).chain(bad));
        Failure(format!("{}\nTo go on without those columns, use --exclude {list}", error.spelled(FLAGS)))
    };
    about(path, read.map_err(with_advice))
}

/// Each list is a line of CSV, so that a name with a comma can be quoted.
pub fn names(lists: &[String]) -> Vec<String> {
    let text = lists.join("\n");
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).trim(csv::Trim::All).from_reader(text.as_bytes());
    reader.deserialize::<Vec<String>>().flatten().flatten().collect()
}

fn table_reader(options: &Reading) -> TableReader {
    let mut reader = TableReader::new().encoding(options.encoding.unwrap_or_default());
    reader = options.missing.into_iter().fold(reader, TableReader::missing);
    reader = options.missing_code.iter().fold(reader, TableReader::missing_code);
    reader = options.delimiter.into_iter().fold(reader, TableReader::delimiter);
    reader = options.decimal.into_iter().fold(reader, TableReader::decimal);
    reader = options.header.map(|answer| answer == YesNo::Yes).into_iter().fold(reader, TableReader::header);
    reader = options.dates.into_iter().fold(reader, TableReader::dates).no_default_missing(options.no_default_missing);
    reader = options.sheet.iter().fold(reader, TableReader::sheet);
    if !options.columns.is_empty() {
        reader = reader.columns(names(&options.columns));
    }
    reader.exclude(names(&options.exclude)).skip_lines(options.skip_lines)
}
