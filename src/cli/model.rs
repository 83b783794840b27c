//! The commands that a saved model answers by itself.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::arguments::{Asking, ExplainArgs, PredictArgs, SampleArgs};
use super::failure::{Failure, Outcome, about};
use super::job::warn;
use super::terminal::say;
use super::{files, inputs, output};
use crate::io::{Encoding, ExplanationWriter, JsonError, ReadError, decode, open};
use crate::report::{Format, Report};
use crate::{CausalModel, Intervention, Options};

/// The start of a file, in which a model shows itself.
const HEAD_BYTES: u64 = 256;

pub fn predict(options: &PredictArgs) -> Outcome {
    check_csv_output(options.output.as_ref(), &[&options.model, &options.rows])?;
    let model = load(&options.model)?;
    let rows = inputs::rows(&options.rows, &model, Some(&options.on), &options.reading)?;
    let predictions = model.predictions(&rows, &options.on)?;
    files::write(options.output.as_ref(), |out| predictions.write_csv(out))?;
    let missing = predictions.summary().columns[0].missing;
    if missing > 0 {
        let (on, count) = (&options.on, rows.nrows());
        let reason = format!("a parent of {on} is missing there, or has a category that the model has not seen");
        say("note", format!("The prediction is NA in {missing} of the {count} rows, since {reason}."));
    }
    Ok(())
}

pub fn sample(options: &SampleArgs) -> Outcome {
    check_csv_output(options.output.as_ref(), &[&options.model])?;
    let model = load(&options.model)?;
    let mut intervention = Intervention::new();
    for setting in &options.set {
        let (name, value) =
            inputs::assignment(setting, model.variables()).ok_or("--set takes a name, = and a value, as in heat=2")?;
        intervention = intervention.set(name, value);
    }
    let rows = model.sample_if(&intervention, options.rows, options.seed)?;
    files::write(options.output.as_ref(), |out| rows.write_csv(out))
}

pub fn explain(ExplainArgs { asking, rows: path, on }: &ExplainArgs, line: &str) -> Outcome {
    let job = asking.job(line, Some(path), None)?;
    let run = job.run;
    let (model, table) = if holds_json(&run.table) {
        refuse_learning(asking)?;
        (load(&run.table)?.observer(job.bar.clone()), None)
    } else {
        let (discover, table) = inputs::learning(&asking.learning)?;
        (asking.model(&job, discover, &table)?, Some(table))
    };
    let mut explainer = job.blame(model.explainer(on.as_deref()), None)?;
    let parts = inputs::parts(path, &model, &run.reading)?;
    let report = table.map_or_else(|| Report::without_table(&model), |table| Report::new(&model, &table));
    if job.format != Format::Json {
        for part in parts {
            job.blame(explainer.add(&part?), None)?;
        }
        let answer = job.blame(explainer.finish(), None)?;
        return job.write(report.explanation(&answer), &answer.diagnostics);
    }

    // JSON has every row, so each part is written as soon as it is scored. A failure then ends the writing too.
    let (mut answer, mut failure) = (None, None);
    let mut stop = |cause: Failure| std::io::Error::other(failure.insert(cause).0.clone());
    let written = files::write(run.output.as_ref(), |out| {
        let mut writer = ExplanationWriter::default();
        for part in parts {
            let rows = part.and_then(|part| job.blame(explainer.add(&part), None));
            writer.rows(&rows.map_err(&mut stop)?, out)?;
        }
        writer.finish(answer.insert(job.blame(explainer.finish(), None).map_err(stop)?), out)
    });
    failure.map_or(written, Err)?;
    let Some(answer) = answer else { return Ok(()) };
    warn(&answer.diagnostics);
    job.write_page(report.explanation(&answer))
}

fn check_csv_output(path: Option<&PathBuf>, inputs: &[&PathBuf]) -> Outcome {
    output::named(path, None, &[Format::Csv])?;
    files::check_outputs(path, inputs)
}

fn load(path: &Path) -> Outcome<CausalModel> {
    match files::read(path, |source| Ok(CausalModel::load(decode(source, Encoding::default())?)))? {
        Err(JsonError::NoModel) => {
            about(path, Err("this holds only a graph; write the whole model with discover --save"))
        }
        Err(JsonError::Syntax(fault)) => about(path, Err(&format!("not a model that --save wrote: {fault}")[..])),
        model => about(path, model.map_err(ReadError::Json)),
    }
}

/// Whether a file starts as a JSON object does. A pipe cannot be looked into twice, and is taken for a table.
fn holds_json(path: &Path) -> bool {
    let mut head = Vec::new();
    if path.is_file()
        && let Ok(text) = open(path).and_then(|file| decode(file, Encoding::default()))
    {
        // The reader that follows reports any fault.
        _ = text.take(HEAD_BYTES).read_to_end(&mut head);
    }
    head.retain(|byte| !byte.is_ascii_whitespace());
    head.starts_with(b"{\"")
}

/// A saved model is fitted already, so no option of learning could have any effect.
fn refuse_learning(Asking { graph, learning, .. }: &Asking) -> Outcome {
    let run = &learning.run;
    let has_knowledge = graph.is_some() || run.knowledge.is_some() || !run.first.is_empty() || !run.last.is_empty();
    let has_kinds = !learning.categorical.is_empty() || !learning.ordinal.is_empty();
    if has_knowledge || has_kinds || learning.options != Options::default() {
        return Err(
            "a saved model takes no options of learning, such as --graph or --group; give them with --save".into()
        );
    }
    Ok(())
}
