//! One run of a command on a table: its files are checked before the work, and its result is written after.

use std::path::PathBuf;

use super::arguments::Run;
use super::failure::{Outcome, about};
use super::terminal::{Bar, FLAGS, say};
use super::{files, output};
use crate::report::{Format, Report};
use crate::{Diagnostic, Error};

pub struct Job<'a> {
    pub run: &'a Run,
    pub format: Format,
    pub bar: Bar,
    /// The command, for the page to show.
    line: &'a str,
}

impl<'a> Job<'a> {
    /// The format is the one `asked` for, or else that of the output's name. It refuses a name that promises another
    /// format than those `offered`, or than the report's.
    pub fn new(run: &'a Run, line: &'a str, asked: Option<Format>, offered: &[Format]) -> Outcome<Self> {
        output::named(run.report.as_ref(), None, &[Format::Html])?;
        Ok(Self { run, format: output::named(run.output.as_ref(), asked, offered)?, bar: Bar::new(), line })
    }

    /// Refuses outputs that cannot be written or would replace an input. These files are the command's own, beside those of
    /// every run.
    pub fn check_files(&self, inputs: &[Option<&PathBuf>], output: Option<&PathBuf>) -> Outcome {
        let Run { table, knowledge, .. } = self.run;
        let inputs: Vec<_> = inputs.iter().flatten().copied().chain(knowledge).chain([table]).collect();
        files::check_outputs(output.into_iter().chain(&self.run.output).chain(&self.run.report), &inputs)
    }

    /// Ends the work: it clears the bar, and puts the name of the knowledge file or of the graph in front of an error that comes from it.
    pub fn blame<T>(&self, result: crate::Result<T>, graph: Option<&PathBuf>) -> Outcome<T> {
        self.bar.clear();
        let knowledge = self.run.knowledge.as_ref();
        let mentions = |path: &&PathBuf, name: &str| {
            std::fs::read(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(name))
        };
        let path = match &result {
            Err(Error::UnknownName { name, .. }) => {
                knowledge.into_iter().chain(graph).find(|path| mentions(path, name))
            }
            Err(Error::Contradiction { line: Some(_), .. }) => knowledge,
            Err(Error::Cycle { path }) => {
                graph.into_iter().chain(knowledge).find(|file| path.iter().all(|name| mentions(file, name)))
            }
            _ => None,
        };
        match path {
            Some(path) => about(path, result),
            None => Ok(result?),
        }
    }

    /// Writes any page, the result, and then the warnings.
    pub fn write(&self, report: Report, diagnostics: &[Diagnostic]) -> Outcome {
        let report = self.signed(report);
        let text = report.render(self.format)?;
        match &self.run.report {
            Some(path) if self.format == Format::Html => files::write_text(Some(path), &text)?,
            _ => self.write_page(report)?,
        }
        self.write_text(&text, diagnostics)
    }

    /// Writes the page, if one was asked for.
    pub fn write_page(&self, report: Report) -> Outcome {
        let Some(path) = &self.run.report else { return Ok(()) };
        files::write_text(Some(path), &self.signed(report).to_html()?)
    }

    pub fn write_text(&self, text: &str, diagnostics: &[Diagnostic]) -> Outcome {
        files::write_text(self.run.output.as_ref(), text)?;
        warn(diagnostics);
        Ok(())
    }

    /// A report with the command and its table's name.
    fn signed<'r>(&self, report: Report<'r>) -> Report<'r> {
        let report = report.command(self.line).spelling(FLAGS);
        if files::is_standard_input(&self.run.table) { report } else { report.table_name(&self.run.table) }
    }
}

pub fn warn(diagnostics: &[Diagnostic]) {
    Diagnostic::warnings(diagnostics, FLAGS).iter().for_each(|warning| say("warning", warning));
}
