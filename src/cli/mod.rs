//! The `npvar` command: arguments in, and the library's results out.

mod arguments;
mod compare;
mod failure;
mod files;
mod inputs;
mod output;
mod questions;
mod simulate;
mod terminal;

use std::ffi::OsString;

use arguments::{Arguments, Command, Discover, Fit, GraphForm, Run};
use clap::Parser;
use failure::{Failure, Outcome};
use terminal::{Bar, say};

use crate::io::MERMAID_EDGES;
use crate::report::Format;
use crate::{CausalModel, Npvar};

/// For bad input or options. It is what clap uses too.
const BAD_INPUT: u8 = 2;

/// Runs the command, whose own name comes first, and returns its exit status. It sets up rayon's global pool.
pub fn main(words: Vec<OsString>) -> u8 {
    let Err(Failure(message)) = run(Arguments::parse_from(&words), &output::quoted(&words[1..])) else { return 0 };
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
        Command::Explain(options) => questions::explain(&options, line),
        Command::Check(options) => questions::check(&options, line),
        Command::Simulate(options) => simulate::simulate(&options),
        Command::Compare(options) => compare::compare(&options),
    }
}

fn discover(Discover { learning, form }: &Discover, line: &str) -> Outcome {
    let (run, bar) = (&learning.run, Bar::new());
    let format = output::format(run, form.format, Format::ALL)?;
    let (discover, table) = inputs::learning(learning, &[])?;
    let model = inputs::blame(discover.observer(bar.clone()).fit(&table), &bar, run, None)?;
    write_graph(&model, run, form, format, line)
}

fn fit(options: &Fit, line: &str) -> Outcome {
    let (run, regressor) = (&options.run, options.regressor.parse::<Box<dyn crate::Regressor>>()?);
    let (format, bar) = (output::format(run, options.form.format, Format::ALL)?, Bar::new());
    let (knowledge, data) = inputs::numbers(run)?;
    let npvar = if options.published { Npvar::new(regressor) } else { Npvar::tuned(regressor) };
    let npvar = options.eta.into_iter().fold(npvar, Npvar::eta).allow_slow(options.allow_slow);
    let model = npvar.seed(options.seed).knowledge(knowledge).observer(bar.clone()).fit_graph(&data);
    write_graph(&inputs::blame(model, &bar, run, None)?, run, &options.form, format, line)
}

fn write_graph(model: &CausalModel, run: &Run, form: &GraphForm, format: Format, line: &str) -> Outcome {
    output::write(run, &output::report(model, run, line).details(form.details), format, model.diagnostics())?;
    let edges = model.edges().len();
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
