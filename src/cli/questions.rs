//! The commands that ask a model a question.

use super::arguments::{Check, Effect};
use super::failure::{Failure, Outcome};
use super::terminal::Bar;
use super::{inputs, output};
use crate::Question;
use crate::report::Format;

const FORMATS: &[Format] = &[Format::Table, Format::Json, Format::Html];

pub fn effect(options: &Effect, line: &str) -> Outcome {
    let (run, path, bar) = (&options.learning.run, options.graph.as_ref(), Bar::new());
    let format = output::format(run, options.format, FORMATS)?;
    let graph = path.map(|path| inputs::graph(path, run.reading.encoding)).transpose()?;
    let (discover, table) = inputs::learning(&options.learning, path.as_slice())?;
    let given_or_marked = |given: &Option<String>, marked: Option<&[String]>, flag: &str| match (given, marked) {
        (Some(name), _) | (None, Some([name])) => Ok(name.clone()),
        _ => Err(Failure(format!("the graph does not mark one such variable, so name it with {flag}"))),
    };
    let cause = given_or_marked(&options.cause, graph.as_ref().map(|graph| graph.exposures()), "--cause")?;
    let outcome = given_or_marked(&options.on, graph.as_ref().map(|graph| graph.outcomes()), "--on")?;
    let mut question = Question::new(cause, outcome);
    question = options.from.clone().into_iter().fold(question, Question::from);
    question = options.to.clone().into_iter().fold(question, Question::to);
    let discover = discover.observer(bar.clone());
    let model = graph.map_or_else(|| discover.fit(&table), |graph| discover.fit_to(&table, graph));
    let answer = model.and_then(|model| Ok((crate::effect(&table, &model, &question)?, model)));
    let (effect, model) = inputs::blame(answer, &bar, run, path)?;
    output::write(run, &output::report(&model, run, line).effect(&effect), format, &effect.diagnostics)
}

pub fn check(options: &Check, line: &str) -> Outcome {
    let (run, bar) = (&options.learning.run, Bar::new());
    let format = output::format(run, options.format, FORMATS)?;
    let graph = inputs::graph(&options.graph, run.reading.encoding)?;
    let (discover, table) = inputs::learning(&options.learning, &[&options.graph])?;
    let model = discover.observer(bar.clone()).fit_to(&table, graph);
    let answer = model.and_then(|model| Ok((crate::check(&table, &model)?, model)));
    let (check, model) = inputs::blame(answer, &bar, run, Some(&options.graph))?;
    output::write(run, &output::report(&model, run, line).check(&check), format, &check.diagnostics)
}
