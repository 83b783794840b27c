//! Writing a result, its page and its warnings.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::path::PathBuf;

use clap::ArgMatches;

use super::arguments::Run;
use super::failure::{Outcome, about};
use super::files;
use super::terminal::{FLAGS, say};
use crate::Diagnostic;
use crate::report::{Format, Report};

/// The format that was asked for, or else that of the output's name. Before any work is done, it refuses a name
/// that promises another format than those `offered`, or than the report's.
pub fn format(run: &Run, asked: Option<Format>, offered: &[Format]) -> Outcome<Format> {
    named(run.report.as_ref(), None, &[Format::Html])?;
    named(run.output.as_ref(), asked, offered)
}

pub fn named(path: Option<&PathBuf>, asked: Option<Format>, offered: &[Format]) -> Outcome<Format> {
    match path {
        Some(path) => about(path, Format::for_path(path, asked, offered)),
        None => Ok(asked.unwrap_or(offered[0])),
    }
}

/// A report with its table's name. `line` is the command, for the page to show.
pub fn report<'a>(report: Report<'a>, run: &Run, line: &str) -> Report<'a> {
    let report = report.command(line).spelling(FLAGS);
    if files::is_standard_input(&run.table) { report } else { report.table_name(&run.table) }
}

pub fn write(run: &Run, report: &Report, format: Format, diagnostics: &[Diagnostic]) -> Outcome {
    let text = report.render(format)?;
    match format {
        Format::Html if run.report.is_some() => {
            files::write(run.report.as_ref(), |out| out.write_all(text.as_bytes()))?
        }
        _ => write_page(run, report)?,
    }
    write_text(run, &text, diagnostics)
}

/// Writes the page, if one was asked for.
pub fn write_page(run: &Run, report: &Report) -> Outcome {
    let Some(path) = &run.report else { return Ok(()) };
    let page = report.to_html()?;
    files::write(Some(path), |out| out.write_all(page.as_bytes()))
}

pub fn write_text(run: &Run, text: &str, diagnostics: &[Diagnostic]) -> Outcome {
    files::write(run.output.as_ref(), |out| out.write_all(text.as_bytes()))?;
    warn(diagnostics);
    Ok(())
}

pub fn warn(diagnostics: &[Diagnostic]) {
    Diagnostic::warnings(diagnostics, FLAGS).iter().for_each(|warning| say("warning", warning));
}

/// The command with these arguments, quoted for a POSIX shell. Each file has only its name, since a report is passed on.
pub fn command_line(words: &[OsString], matches: &ArgMatches) -> String {
    let options = matches.subcommand().map_or(matches, |(_, options)| options);
    let mut paths: Vec<&PathBuf> =
        options.ids().filter_map(|id| options.try_get_one(id.as_str()).ok().flatten()).collect();
    paths.sort_by_key(|path| Reverse(path.as_os_str().len()));
    let mut line = "npvar".to_owned();
    for word in words.iter().map(|word| word.to_string_lossy()) {
        // A path may follow its option in one word, as in `--graph=drawn/first.txt`.
        let without_folder = |path: &&PathBuf| {
            Some(word.strip_suffix(&*path.to_string_lossy())?.to_owned() + &path.file_name()?.to_string_lossy())
        };
        line += " ";
        line += &for_shell(&paths.iter().find_map(without_folder).unwrap_or_else(|| word.to_string()));
    }
    line
}

/// Names as one argument, which is a line of CSV.
pub fn name_list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let in_csv = |name: &str| {
        if name.contains([',', '"']) { format!("\"{}\"", name.replace('"', "\"\"")) } else { name.to_owned() }
    };
    for_shell(&names.map(in_csv).collect::<Vec<_>>().join(","))
}

fn for_shell(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./,=".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', "'\\''")) }
}
