//! The `npvar` command: arguments in, and the library's results out.

mod arguments;
mod compare;
mod failure;
mod files;
mod inputs;
mod job;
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
use job::Job;
use terminal::say;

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
    let job = graph_job(&learning.run, form, line)?;
    let (discover, table) = inputs::learning(learning)?;
    let fit = job.blame(discover.observer(job.bar.clone()).fit_table(table), None)?;
    write_graph(&job, &fit, form)
}

fn fit(options: &FitArgs, line: &str) -> Outcome {
    let regressor = options.regressor.parse::<Box<dyn crate::Regressor>>()?;
    let job = graph_job(&options.run, &options.form, line)?;
    let (knowledge, data) = inputs::numbers(job.run)?;
    let npvar = if options.published { Npvar::new(regressor) } else { Npvar::tuned(regressor) };
    let npvar = options.eta.into_iter().fold(npvar, Npvar::eta).allow_slow(options.allow_slow);
    let fit = npvar.seed(options.seed).knowledge(knowledge).observer(job.bar.clone()).fit_table(&data);
    write_graph(&job, &job.blame(fit, None)?, &options.form)
}

fn graph_job<'a>(run: &'a Run, form: &GraphForm, line: &'a str) -> Outcome<Job<'a>> {
    let job = Job::new(run, line, form.format, Format::ALL)?;
    let is_printed = |path: Option<&PathBuf>| path.is_none_or(|path| files::is_standard_input(path));
    if form.save.is_some() && is_printed(form.save.as_ref()) && is_printed(run.output.as_ref()) {
        return Err("the model and the result would both go to standard output; name a file for one of them".into());
    }
    job.check_files(&[], form.save.as_ref())?;
    Ok(job)
}

/// The model is made only if it is saved, since calibrating it takes a pass over the rows.
fn write_graph(job: &Job, fit: &TableFit, form: &GraphForm) -> Outcome {
    if form.save.is_some() {
        let model = fit.clone().into_model()?;
        files::write(form.save.as_ref(), |out| model.save(out))?;
    }
    job.write(Report::of_fit(fit).details(form.details), fit.diagnostics())?;
    let edges = fit.edges().len();
    if job.format == Format::Mermaid && edges > MERMAID_EDGES {
        say(
            "warning",
            format!(
                "Mermaid draws at most {MERMAID_EDGES} edges unless its maxEdges is raised, and this graph has {edges}."
            ),
        );
    }
    Ok(())
}
