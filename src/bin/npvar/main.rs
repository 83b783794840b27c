//! The `npvar` command: arguments in, and the library's results out.

mod arguments;
mod files;
mod terminal;

use std::path::Path;
use std::process::ExitCode;

use arguments::{Arguments, Command, Compare, Format, Graph, Reading, Run, ScoreFormat, Simulate};
use clap::Parser;
use npvar::io::{TableReader, read_edges, read_knowledge};
use npvar::report::Report;
use npvar::simulate::Simulation;
use npvar::{Dag, Dataset, Discover, Discovery, Knowledge, Npvar, metrics};
use terminal::{Bar, say};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// For bad input or options. It is what clap uses too.
const BAD_INPUT: u8 = 2;

fn main() -> ExitCode {
    run(Arguments::parse()).map_or_else(
        |error| {
            say("error", error);
            ExitCode::from(BAD_INPUT)
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(arguments: Arguments) -> Outcome {
    let threads = arguments.threads.map_or(0, usize::from);
    rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global()?;
    match arguments.command {
        Command::Fit(fit) => learn(&fit.run, |data, knowledge| {
            let regressor = fit.regressor.get();
            let npvar = if fit.published { Npvar::new(regressor) } else { Npvar::tuned(regressor) };
            let npvar = fit.eta.into_iter().fold(npvar, Npvar::eta).allow_slow(fit.allow_slow);
            npvar.seed(fit.run.seed).knowledge(knowledge).observer(Bar::new()).fit_graph(data)
        }),
        Command::Discover(options) => learn(&options.run, |data, knowledge| {
            let discover = Discover::new().noise(options.noise.get()).bootstrap(options.bootstrap);
            let discover = discover.keep_outliers(options.keep_outliers).seed(options.run.seed);
            discover.knowledge(knowledge).observer(Bar::new()).fit(data)
        }),
        Command::Simulate(options) => simulate(&options),
        Command::Compare(options) => compare(&options),
    }
}

fn learn(run: &Run, method: impl FnOnce(&Dataset, Knowledge) -> npvar::Result<Discovery>) -> Outcome {
    let inputs: Vec<_> = run.knowledge.iter().chain([&run.table]).collect();
    files::check_outputs(run.output.iter().chain(&run.report), &inputs)?;
    let encoding = run.reading.encoding.unwrap_or_default();
    let knowledge =
        run.knowledge.as_ref().map(|path| files::read(path, |source| read_knowledge(source, encoding))).transpose()?;
    let data = read_table(&run.table, &table_reader(&run.reading))?;
    let found = match (method(&data, knowledge.unwrap_or_default()), &run.knowledge) {
        (
            Err(
                error @ (npvar::Error::UnknownName { .. }
                | npvar::Error::Contradiction { .. }
                | npvar::Error::Cycle { .. }),
            ),
            Some(path),
        ) => files::about(path, Err(error))?,
        (found, _) => found?,
    };
    if run.report.is_some() {
        let title = run.table.file_name().unwrap_or_default().to_string_lossy();
        let page = Report::new(&found, &data).title(title).command(command_line()).to_html()?;
        files::write(run.report.as_ref(), |out| out.write_all(page.as_bytes()))?;
    }
    let text = match run.format {
        Format::Table => found.to_string(),
        Format::Csv => found.to_csv(),
        Format::Json => found.to_json(),
        Format::Dot => found.to_dot(),
        Format::Graphml => found.to_graphml(),
        Format::Mermaid => found.to_mermaid(),
        Format::Matrix => found.dag().to_matrix_csv(),
        Format::Svg => found.to_svg(),
    };
    files::write(run.output.as_ref(), |out| out.write_all(text.as_bytes()))?;
    found.diagnostics().iter().for_each(|diagnostic| say("warning", diagnostic));
    Ok(())
}

/// This run's command, quoted for a POSIX shell.
fn command_line() -> String {
    let quote =
        |word: String| match !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./,=".contains(c)) {
            true => word,
            false => format!("'{}'", word.replace('\'', "'\\''")),
        };
    let words = std::env::args_os().skip(1).map(|word| quote(word.to_string_lossy().into_owned()));
    ["npvar".to_owned()].into_iter().chain(words).collect::<Vec<_>>().join(" ")
}

fn table_reader(options: &Reading) -> TableReader {
    // A list is a line of CSV, so that a name with a comma can be quoted.
    let names = |lists: &[String]| -> Vec<String> {
        let text = lists.join("\n");
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .trim(csv::Trim::All)
            .from_reader(text.as_bytes());
        reader.deserialize::<Vec<String>>().flatten().flatten().collect()
    };
    let mut reader = TableReader::new().encoding(options.encoding.unwrap_or_default()).missing(options.missing.get());
    reader = options.delimiter.iter().fold(reader, |reader, delimiter| reader.delimiter(delimiter.get()));
    reader = options.decimal.iter().fold(reader, |reader, decimal| reader.decimal(decimal.get()));
    reader = options.header.iter().fold(reader, |reader, header| reader.header(header.get()));
    if !options.columns.is_empty() {
        reader = reader.columns(names(&options.columns));
    }
    reader.exclude(names(&options.exclude)).skip_lines(options.skip_lines)
}

fn read_table(path: &Path, reader: &TableReader) -> Outcome<Dataset> {
    let table = if files::is_standard_input(path) { reader.read(std::io::stdin()) } else { reader.read_path(path) };
    let table = files::about(path, table)?;
    table.notes.iter().for_each(|note| say("note", note));
    Ok(table.data)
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
        simulation.mechanism(options.mechanism.get()).noise(options.noise_law.get()).noise_variance_between(low, high);
    let sample = simulation.standardise(options.standardise).seed(options.seed).sample(options.rows)?;
    if options.edges.is_some() {
        files::write(options.edges.as_ref(), |out| out.write_all(sample.dag.to_csv().as_bytes()))?;
    }
    files::write(options.output.as_ref(), |out| sample.data.write_csv(out))
}

fn compare(options: &Compare) -> Outcome {
    let encoding = options.encoding.unwrap_or_default();
    let read = |path: &Path| -> Outcome<Dag> {
        let list = files::read(path, |source| read_edges(source, encoding))?;
        list.notes.iter().for_each(|note| say("note", format_args!("{}: {note}", path.display())));
        Ok(list.dag)
    };
    let (found, truth) = (read(&options.found)?, read(&options.truth)?);
    let names: std::collections::BTreeSet<String> = match &options.table {
        Some(path) => read_table(path, &TableReader::new().encoding(encoding))?.names().iter().cloned().collect(),
        None => found.names().iter().chain(truth.names()).cloned().collect(),
    };
    for (path, dag, other) in [(&options.found, &found, &truth), (&options.truth, &truth, &found)] {
        let alone: Vec<_> = dag.names().iter().filter(|name| !other.names().contains(name)).collect();
        if let ([first, rest @ ..], None) = (&alone[..], &options.table) {
            let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
            say(
                "note",
                format_args!("only {} names {first:?}{more}; check that both lists spell names alike", path.display()),
            );
        }
    }
    let found = files::about(&options.found, Dag::from_edges(&names, found.edges()))?;
    let truth = files::about(&options.truth, Dag::from_edges(&names, truth.edges()))?;
    let counts = metrics::compare(&found, &truth)?;
    let scores = [
        ("shd", counts.shd().to_string()),
        ("correct", counts.correct.to_string()),
        ("reversed", counts.reversed.to_string()),
        ("missing", counts.missing.to_string()),
        ("extra", counts.extra.to_string()),
        ("precision", format!("{:.3}", counts.precision())),
        ("recall", format!("{:.3}", counts.recall())),
        ("sid", metrics::sid(&found, &truth)?.to_string()),
    ];
    files::write(None, |out| match options.format {
        ScoreFormat::Table => scores.iter().try_for_each(|(name, value)| writeln!(out, "{name:10} {value}")),
        ScoreFormat::Csv => {
            let (names, values): (Vec<_>, Vec<_>) = scores.into_iter().unzip();
            writeln!(out, "{}\n{}", names.join(","), values.join(","))
        }
    })
}
