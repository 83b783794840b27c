//! The `npvar` command: arguments in, and the library's results out.

mod arguments;
mod compare;
mod failure;
mod files;
mod inputs;
mod model;
mod output;
mod questions;
mod simulate;
mod terminal;

use std::ffi::OsString;
use std::path::PathBuf;

use arguments::{Arguments, Command, DiscoverArgs, FitArgs, GraphForm, Run};
use clap::{CommandFactory, Parser};
use failure::{Failure, Outcome};
use terminal::{Bar, say};

use crate::Npvar;
use crate::discover::TableFit;
use crate::io::MERMAID_EDGES;
use crate::report::{Format, Report};

/// For bad input or options. It is what clap uses too.
const BAD_INPUT: u8 = 2;

/// Runs the command, whose own name comes first, and returns its exit status. It sets up rayon's global pool.
pub fn main(words: Vec<OsString>) -> u8 {
    let line = output::command_line(&words[1..], &Arguments::command().get_matches_from(&words));
    let Err(Failure(message)) = run(Arguments::parse_from(&words), &line) else { return 0 };
    say("error", message);
    BAD_INPUT
}

/// `line` is the command, for a report to show.
fn run(arguments: Arguments, line: &str) -> Outcome {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(arguments.threads.map_or(0, usize::from));
    pool.use_current_thread().build_global().map_err(|error| Failure(error.to_string()))?;
    match arguments.command {
        Command::Discover(options) => discover(&options, line),
        Command::Fit(options) => fit(&options, line),
        Command::Effect(options) => questions::effect(&options, line),
        Command::WhatIf(options) => questions::what_if(&options, line),
        Command::Drivers(options) => questions::drivers(&options, line),
        Command::Explain(options) => model::explain(&options, line),
        Command::Predict(options) => model::predict(&options),
        Command::Sample(options) => model::sample(&options),
        Command::Check(options) => questions::check(&options, line),
        Command::Simulate(options) => simulate::simulate(&options),
        Command::Compare(options) => compare::compare(&options),
    }
}

fn discover(DiscoverArgs { learning, form }: &DiscoverArgs, line: &str) -> Outcome {
    let (run, bar) = (&learning.run, Bar::new());
    let format = output::format(run, form.format, Format::ALL)?;
    check_saving(run, form)?;
    let (discover, table) = inputs::learning(learning, &[])?;
    let fit = inputs::blame(discover.observer(bar.clone()).fit_table(table), &bar, run, None)?;
    write_graph(&fit, run, form, format, line)
}

fn fit(options: &FitArgs, line: &str) -> Outcome {
    let (run, regressor) = (&options.run, options.regressor.parse::<Box<dyn crate::Regressor>>()?);
    let (format, bar) = (output::format(run, options.form.format, Format::ALL)?, Bar::new());
    check_saving(run, &options.form)?;
    let (knowledge, data) = inputs::numbers(run)?;
    let npvar = if options.published { Npvar::new(regressor) } else { Npvar::tuned(regressor) };
    let npvar = options.eta.into_iter().fold(npvar, Npvar::eta).allow_slow(options.allow_slow);
    let fit = npvar.seed(options.seed).knowledge(knowledge).observer(bar.clone()).fit_table(&data);
    write_graph(&inputs::blame(fit, &bar, run, None)?, run, &options.form, format, line)
}

fn check_saving(run: &Run, form: &GraphForm) -> Outcome {
    let is_printed = |path: Option<&PathBuf>| path.is_none_or(|path| files::is_standard_input(path));
    if form.save.is_some() && is_printed(form.save.as_ref()) && is_printed(run.output.as_ref()) {
        return Err("the model and the result would both go to standard output; name a file for one of them".into());
    }
    let read: Vec<_> = run.knowledge.iter().chain([&run.table]).collect();
    files::check_outputs(form.save.iter().chain(&run.output).chain(&run.report), &read)
}

/// The model is made only if it is saved, since calibrating it takes a pass over the rows.
fn write_graph(fit: &TableFit, run: &Run, form: &GraphForm, format: Format, line: &str) -> Outcome {
    if form.save.is_some() {
        let model = fit.clone().into_model()?;
        files::write(form.save.as_ref(), |out| model.save(out))?;
    }
    output::write(
        run,
        &output::report(Report::of_fit(fit), run, line).details(form.details),
        format,
        fit.diagnostics(),
    )?;
    let edges = fit.edges().len();
    if format == Format::Mermaid && edges > MERMAID_EDGES {
        say(
            "warning",
            format!(
                "Mermaid draws at most {MERMAID_EDGES} edges unless its maxEdges is raised, and this graph has {edges}."
            ),
        );
    }
    Ok(())
}
