//! The command line: arguments in, and the library's results out.

mod arguments;
mod compare;
mod files;
mod inputs;
mod terminal;

use std::ffi::OsString;
use std::path::PathBuf;

use arguments::{AnswerFormat, Arguments, Check, Command, Effect, Fit, Graph, GraphForm, Run, Simulate};
use clap::Parser;
use npvar::report::{Format, Report};
use npvar::simulate::Simulation;
use npvar::{DataTable, Diagnostic, Discovery, Error, Npvar, Question};
use terminal::{Bar, say, with_flags};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// For bad input or options. It is what clap uses too.
const BAD_INPUT: u8 = 2;

/// Runs the command, whose own name comes first, and returns its exit status.
pub fn main(words: Vec<OsString>) -> u8 {
    let Err(error) = run(Arguments::parse_from(&words), &quoted(&words[1..])) else { return 0 };
    say("error", error);
    BAD_INPUT
}

/// `line` is the command, for a report to show.
fn run(arguments: Arguments, line: &str) -> Outcome {
    let threads = arguments.threads.map_or(0, usize::from);
    rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global()?;
    match arguments.command {
        Command::Discover(options) => {
            let (run, (discover, table)) = (&options.learning.run, inputs::learning(&options.learning, None)?);
            let found = blame(discover.observer(Bar::new()).fit(&table), run, None)?;
            write_graph(&found, &table, run, &options.form, line)
        }
        Command::Fit(options) => fit(&options, line),
        Command::Effect(options) => effect(&options, line),
        Command::Check(options) => check(&options, line),
        Command::Simulate(options) => simulate(&options),
        Command::Compare(options) => compare::compare(&options),
    }
}

fn fit(options: &Fit, line: &str) -> Outcome {
    let (run, regressor) = (&options.run, options.regressor.parse::<Box<dyn npvar::Regressor>>()?);
    let (knowledge, data) = inputs::numbers(run)?;
    let npvar = if options.published { Npvar::new(regressor) } else { Npvar::tuned(regressor) };
    let npvar = options.eta.into_iter().fold(npvar, Npvar::eta).allow_slow(options.allow_slow);
    let found = npvar.seed(run.seed).knowledge(knowledge).observer(Bar::new()).fit_graph(&data);
    write_graph(&blame(found, run, None)?, &(&data).into(), run, &options.form, line)
}

fn effect(options: &Effect, line: &str) -> Outcome {
    let (run, path) = (&options.learning.run, options.graph.as_ref());
    let graph = path.map(|path| inputs::graph(path, run.reading.encoding)).transpose()?;
    let (discover, table) = inputs::learning(&options.learning, path)?;
    let given_or_marked = |given: &Option<String>, marked: Option<&[String]>, flag: &str| match (given, marked) {
        (Some(name), _) | (None, Some([name])) => Ok(name.clone()),
        _ => Err(format!("the graph does not mark one such variable, so name it with {flag}")),
    };
    let cause = given_or_marked(&options.cause, graph.as_ref().map(|graph| graph.exposures()), "--cause")?;
    let outcome = given_or_marked(&options.on, graph.as_ref().map(|graph| graph.outcomes()), "--on")?;
    let mut question = graph.into_iter().fold(Question::new(cause, outcome), Question::graph);
    question = options.from.clone().into_iter().fold(question, Question::from);
    question = options.to.clone().into_iter().fold(question, Question::to);
    let effect = blame(discover.clone().observer(Bar::new()).effect(&table, &question), run, path)?;
    let page = || {
        let found = effect.discovery.clone().map_or_else(|| discover.observer(Bar::new()).fit(&table), Ok)?;
        report(&found, &table, run, line).effect(&effect).to_html()
    };
    write_answer(run, options.format, [effect.to_string(), effect.to_json()], page, &effect.diagnostics)
}

fn check(options: &Check, line: &str) -> Outcome {
    let (run, path) = (&options.learning.run, Some(&options.graph));
    let graph = inputs::graph(&options.graph, run.reading.encoding)?;
    let (discover, table) = inputs::learning(&options.learning, path)?;
    let check = blame(discover.clone().observer(Bar::new()).check(&table, graph), run, path)?;
    let page = || {
        let found = discover.observer(Bar::new()).fit(&table)?;
        report(&found, &table, run, line).check(&check).to_html()
    };
    write_answer(run, options.format, [check.to_string(), check.to_json()], page, &check.diagnostics)
}

/// Puts the name of the knowledge file or of the graph in front of an error that comes from it.
fn blame<T>(result: npvar::Result<T>, run: &Run, graph: Option<&PathBuf>) -> Outcome<T> {
    let mentions = |path: &&PathBuf, name: &str| {
        std::fs::read(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(name))
    };
    let path = match &result {
        Err(Error::UnknownName { name, .. }) => run.knowledge.iter().chain(graph).find(|path| mentions(path, name)),
        Err(Error::Contradiction { line: Some(_), .. } | Error::Cycle { .. }) => run.knowledge.as_ref(),
        _ => None,
    };
    path.map_or(Ok(()), |path| files::about(path, result.as_ref().map(drop)))?;
    Ok(result?)
}

fn report<'a>(found: &'a Discovery, table: &DataTable, run: &Run, line: &str) -> Report<'a> {
    let title = run.table.file_name().unwrap_or_default().to_string_lossy();
    Report::of_table(found, table).title(title).command(line).wording(with_flags)
}

fn write_graph(found: &Discovery, table: &DataTable, run: &Run, form: &GraphForm, line: &str) -> Outcome {
    let format = form.format.or(run.output.as_ref().and_then(Format::of_path)).unwrap_or_default();
    let report = report(found, table, run, line).details(form.details);
    write_all(run, &report.render(format)?, || report.to_html(), found.diagnostics())?;
    if format == Format::Mermaid && found.edges().len() > npvar::io::MERMAID_EDGES {
        let (most, edges) = (npvar::io::MERMAID_EDGES, found.edges().len());
        say(
            "warning",
            format_args!(
                "Mermaid draws at most {most} edges unless its maxEdges is raised, and this graph has {edges}."
            ),
        );
    }
    Ok(())
}

fn write_answer(
    run: &Run,
    format: Option<AnswerFormat>,
    [text, json]: [String; 2],
    page: impl FnOnce() -> npvar::Result<String>,
    diagnostics: &[Diagnostic],
) -> Outcome {
    let is_json = format.map_or(run.output.as_ref().and_then(Format::of_path) == Some(Format::Json), |format| {
        format == AnswerFormat::Json
    });
    write_all(run, if is_json { &json } else { &text }, page, diagnostics)
}

fn write_all(
    run: &Run,
    text: &str,
    page: impl FnOnce() -> npvar::Result<String>,
    diagnostics: &[Diagnostic],
) -> Outcome {
    if run.report.is_some() {
        let page = page()?;
        files::write(run.report.as_ref(), |out| out.write_all(page.as_bytes()))?;
    }
    files::write(run.output.as_ref(), |out| out.write_all(text.as_bytes()))?;
    diagnostics.iter().for_each(|diagnostic| say("warning", diagnostic));
    Ok(())
}

/// The command with these arguments, quoted for a POSIX shell.
fn quoted(words: &[OsString]) -> String {
    let quote = |word: &OsString| match word.to_string_lossy() {
        word if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./,=".contains(c)) => {
            format!(" {word}")
        }
        word => format!(" '{}'", word.replace('\'', "'\\''")),
    };
    "npvar".to_owned() + &words.iter().map(quote).collect::<String>()
}

fn simulate(options: &Simulate) -> Outcome {
    files::check_outputs(options.output.iter().chain(&options.edges), &[])?;
    let simulation = match options.graph {
        Graph::Chain => Simulation::chain(options.variables),
        Graph::ErdosRenyi => {
            let pairs = options.variables.saturating_mul(options.variables.saturating_sub(1)) / 2;
            Simulation::erdos_renyi(options.variables, options.degree.saturating_mul(options.variables).min(pairs))
        }
        Graph::ScaleFree => Simulation::scale_free(options.variables, options.degree),
    };
    let (low, high) = options.noise_variance;
    let simulation =
        simulation.mechanism(options.mechanism.clone()).noise(options.noise_law).noise_variance_between(low, high);
    let simulation = simulation.labels(options.labels).counts(options.counts).gaps(options.gaps);
    let sample = simulation.standardise(options.standardise).seed(options.seed).sample_table(options.rows)?;
    if options.edges.is_some() {
        files::write(options.edges.as_ref(), |out| out.write_all(sample.dag.to_csv().as_bytes()))?;
    }
    files::write(options.output.as_ref(), |out| sample.table.write_csv(out))
}
