//! The commands that ask a model a question.

use super::arguments::{Asking, CheckArgs, DriversArgs, EffectArgs, WhatIfArgs};
use super::failure::{Failure, Outcome};
use super::terminal::{Bar, FLAGS, say};
use super::{files, inputs, output};
use crate::error::Spell;
use crate::query::{check_fit, impulse_response};
use crate::report::{Format, Report};
use crate::{CausalModel, DataTable, Discover, Intervention, Question};

const FORMATS: &[Format] = &[Format::Table, Format::Json, Format::Html];

pub fn effect(options: &EffectArgs, line: &str) -> Outcome {
    let (run, path, bar) = (&options.learning.run, options.graph.as_ref(), Bar::new());
    let format = output::format(run, options.format, FORMATS)?;
    output::named(options.rows.as_ref(), None, &[Format::Csv])?;
    let read: Vec<_> = path.into_iter().chain(&run.knowledge).chain([&run.table]).collect();
    files::check_outputs(options.rows.iter().chain(&run.output).chain(&run.report), &read)?;
    let graph = path.map(|path| inputs::graph(path, run.reading.encoding)).transpose()?;
    let (discover, table) = inputs::learning(&options.learning, path.as_slice())?;
    let given_or_marked = |given: &Option<String>, marked: Option<&[String]>, flag: &str| match (given, marked) {
        (Some(name), _) | (None, Some([name])) => Ok(name.clone()),
        _ => Err(Failure(format!("the graph does not mark one such variable, so name it with {flag}"))),
    };
    let cause = given_or_marked(&options.cause, graph.as_ref().map(|graph| graph.exposures()), "--cause")?;
    let outcome = given_or_marked(&options.on, graph.as_ref().map(|graph| graph.outcomes()), "--on")?;
    let discover = inputs::with_before(discover, &[&cause], options.before.as_ref());
    let mut question = Question::new(cause, outcome);
    question = options.from.clone().into_iter().fold(question, Question::from);
    question = options.to.clone().into_iter().fold(question, Question::to);
    question = options.horizon.into_iter().fold(question, Question::horizon);
    question = options.by.iter().fold(question.among(options.among), Question::by);
    // A mediator's own name may hold a comma.
    let mediators = |list: &String| {
        if table.kind(list).is_some() { vec![list.clone()] } else { inputs::names(std::slice::from_ref(list)) }
    };
    question = options.through.iter().flat_map(mediators).fold(question, Question::through);
    question = options.weights.iter().fold(question.each_row(options.rows.is_some()), Question::weights);
    let discover = discover.observer(bar.clone());
    if options.learning.options.lags > 0 {
        if path.is_some() || options.rows.is_some() {
            return Err("--graph and --rows cannot be used with --lags".into());
        }
        let answer = discover.fit(&table).and_then(|model| Ok((impulse_response(&table, &model, &question)?, model)));
        let (response, model) = inputs::blame(answer, &bar, run, None)?;
        return output::write(
            run,
            &output::report(Report::new(&model, &table), run, line).response(&response),
            format,
            &response.diagnostics,
        );
    }
    // Only a page needs the model, which the knowledge may make unnecessary for the answer.
    let model = match graph {
        Some(graph) => discover.fit_to(&table, graph).map(Some),
        None => {
            (format == Format::Html || run.report.is_some()).then(|| discover.fit_for(&table, &question)).transpose()
        }
    };
    let answer = model.and_then(|model| match model {
        Some(model) => Ok((crate::effect(&table, &model, &question)?, Some(model))),
        None => Ok((discover.effect(&table, &question)?, None)),
    });
    let (effect, model) = inputs::blame(answer, &bar, run, path)?;
    match &options.rows {
        Some(_) if effect.row_effects.is_empty() => {
            say("note", "There is no answer, so the rows' effects were not written.")
        }
        Some(path) => files::write(Some(path), |out| out.write_all(effect.rows_to_csv().as_bytes()))?,
        None => {}
    }
    match model {
        Some(model) => output::write(
            run,
            &output::report(Report::new(&model, &table), run, line).effect(&effect),
            format,
            &effect.diagnostics,
        ),
        None => output::write_text(
            run,
            &if format == Format::Json { effect.to_json() } else { effect.spelled(FLAGS) },
            &effect.diagnostics,
        ),
    }
}

pub fn what_if(options: &WhatIfArgs, line: &str) -> Outcome {
    let WhatIfArgs { asking, .. } = options;
    let run = &asking.learning.run;
    let bar = Bar::new();
    let format = output::format(run, asking.format, FORMATS)?;
    let (discover, table) = read(asking)?;
    let mut intervention = Intervention::new();
    let mut causes = Vec::new();
    for (flag, settings) in [("--set", &options.set), ("--shift", &options.shift), ("--scale", &options.scale)] {
        for setting in settings {
            let malformed = |what: &str| Failure(format!("{flag} takes a name, = and a {what}, as in heat=2"));
            let (name, value) = inputs::assignment(setting, table.names()).ok_or_else(|| malformed("value"))?;
            let number = || value.trim().parse().map_err(|_| malformed("number"));
            intervention = match flag {
                "--shift" => intervention.shift(name, number()?),
                "--scale" => intervention.scale(name, number()?),
                _ => intervention.set(name, value),
            };
            causes.push(name);
        }
    }
    let model = model(asking, inputs::with_before(discover, &causes, options.before.as_ref()), &table, &bar)?;
    let answer = inputs::blame(crate::what_if(&table, &model, &intervention), &bar, run, None)?;
    output::write(
        run,
        &output::report(Report::new(&model, &table), run, line).what_if(&answer),
        format,
        &answer.diagnostics,
    )
}

pub fn drivers(DriversArgs { on, asking }: &DriversArgs, line: &str) -> Outcome {
    let run = &asking.learning.run;
    let bar = Bar::new();
    let format = output::format(run, asking.format, FORMATS)?;
    let (discover, table) = read(asking)?;
    let model = model(asking, discover, &table, &bar)?;
    let answer = inputs::blame(crate::drivers(&table, &model, on), &bar, run, None)?;
    output::write(
        run,
        &output::report(Report::new(&model, &table), run, line).drivers(&answer),
        format,
        &answer.diagnostics,
    )
}

/// The settings and the table. `other` is a further input.
fn read(Asking { graph, learning, .. }: &Asking) -> Outcome<(Discover, DataTable)> {
    learning.options.check_no_lags()?;
    inputs::learning(learning, &Vec::from_iter(graph))
}

/// The model of the graph that is given, or else one that is learned.
pub fn model(
    Asking { graph: path, learning, .. }: &Asking,
    discover: Discover,
    table: &DataTable,
    bar: &Bar,
) -> Outcome<CausalModel> {
    let graph = path.as_ref().map(|path| inputs::graph(path, learning.run.reading.encoding)).transpose()?;
    let discover = discover.observer(bar.clone());
    let model = graph.map_or_else(|| discover.fit(table), |graph| discover.fit_to(table, graph));
    if model.is_ok() { Ok(model?) } else { inputs::blame(model, bar, &learning.run, path.as_ref()) }
}

pub fn check(options: &CheckArgs, line: &str) -> Outcome {
    let (run, bar) = (&options.learning.run, Bar::new());
    let format = output::format(run, options.format, FORMATS)?;
    output::named(options.mended.as_ref(), None, &[Format::Dagitty])?;
    let read: Vec<_> = run.knowledge.iter().chain([&run.table, &options.graph]).collect();
    files::check_outputs(options.mended.iter().chain(&run.output).chain(&run.report), &read)?;
    let graph = inputs::graph(&options.graph, run.reading.encoding)?;
    let (discover, table) = inputs::learning(&options.learning, &[&options.graph])?;
    let discover = discover.observer(bar.clone());
    let fit = discover.fit_table_to(table, graph, discover.options.observer.watch());
    let answer = fit.and_then(|fit| Ok((check_fit(&fit)?, fit)));
    let (check, fit) = inputs::blame(answer, &bar, run, Some(&options.graph))?;
    if let Some(path) = &options.mended {
        files::write(Some(path), |out| out.write_all(check.mended.to_dagitty().as_bytes()))?;
    }
    output::write(run, &output::report(Report::of_fit(&fit), run, line).check(&check), format, &check.diagnostics)
}
