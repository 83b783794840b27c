//! The commands that ask a model a question.

use std::path::PathBuf;

use super::arguments::{Asking, CheckArgs, DriversArgs, EffectArgs, WhatIfArgs};
use super::failure::{Failure, Outcome};
use super::job::Job;
use super::terminal::{FLAGS, say};
use super::{files, inputs, output};
use crate::error::Spell;
use crate::query::{check_fit, impulse_response};
use crate::report::{Format, Report};
use crate::{CausalModel, DataTable, Discover, Intervention, Question};

const FORMATS: &[Format] = &[Format::Table, Format::Json, Format::Html];

impl Asking {
    /// `input` and `output` are any further files of the command.
    pub fn job<'a>(&'a self, line: &'a str, input: Option<&PathBuf>, output: Option<&PathBuf>) -> Outcome<Job<'a>> {
        let job = Job::new(&self.learning.run, line, self.format, FORMATS)?;
        job.check_files(&[self.graph.as_ref(), input], output)?;
        Ok(job)
    }

    /// The model of the graph that is given, or else one that is learned.
    pub fn model(&self, job: &Job, discover: Discover, table: &DataTable) -> Outcome<CausalModel> {
        let graph = self.graph.as_ref().map(|path| inputs::graph(path, job.run.reading.encoding)).transpose()?;
        let discover = discover.observer(job.bar.clone());
        let model = graph.map_or_else(|| discover.fit(table), |graph| discover.fit_to(table, graph));
        model.or_else(|error| job.blame(Err(error), self.graph.as_ref()))
    }
}

pub fn effect(options @ EffectArgs { asking, .. }: &EffectArgs, line: &str) -> Outcome {
    output::named(options.rows.as_ref(), None, &[Format::Csv])?;
    let (job, path) = (asking.job(line, None, options.rows.as_ref())?, asking.graph.as_ref());
    let graph = path.map(|path| inputs::graph(path, job.run.reading.encoding)).transpose()?;
    let (discover, table) = inputs::learning(&asking.learning)?;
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
    let discover = discover.observer(job.bar.clone());
    if asking.learning.options.lags > 0 {
        if path.is_some() || options.rows.is_some() {
            return Err("--graph and --rows cannot be used with --lags".into());
        }
        let answer = discover.fit(&table).and_then(|model| Ok((impulse_response(&table, &model, &question)?, model)));
        let (response, model) = job.blame(answer, None)?;
        return job.write(Report::new(&model, &table).response(&response), &response.diagnostics);
    }
    // Only a page needs the model, which the knowledge may make unnecessary for the answer.
    let model = match graph {
        Some(graph) => discover.fit_to(&table, graph).map(Some),
        None => (job.format == Format::Html || job.run.report.is_some())
            .then(|| discover.fit_for(&table, &question))
            .transpose(),
    };
    let answer = model.and_then(|model| match model {
        Some(model) => Ok((crate::effect(&table, &model, &question)?, Some(model))),
        None => Ok((discover.effect(&table, &question)?, None)),
    });
    let (effect, model) = job.blame(answer, path)?;
    match &options.rows {
        Some(_) if effect.row_effects.is_empty() => {
            say("note", "There is no answer, so the rows' effects were not written.")
        }
        Some(path) => files::write_text(Some(path), &effect.rows_to_csv())?,
        None => {}
    }
    match model {
        Some(model) => job.write(Report::new(&model, &table).effect(&effect), &effect.diagnostics),
        None if job.format == Format::Json => job.write_text(&effect.to_json(), &effect.diagnostics),
        None => job.write_text(&effect.spelled(FLAGS), &effect.diagnostics),
    }
}

pub fn what_if(options @ WhatIfArgs { asking, .. }: &WhatIfArgs, line: &str) -> Outcome {
    asking.learning.options.check_no_lags()?;
    let job = asking.job(line, None, None)?;
    let (discover, table) = inputs::learning(&asking.learning)?;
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
    let model = asking.model(&job, inputs::with_before(discover, &causes, options.before.as_ref()), &table)?;
    let answer = job.blame(crate::what_if(&table, &model, &intervention), None)?;
    job.write(Report::new(&model, &table).what_if(&answer), &answer.diagnostics)
}

pub fn drivers(DriversArgs { on, asking }: &DriversArgs, line: &str) -> Outcome {
    asking.learning.options.check_no_lags()?;
    let job = asking.job(line, None, None)?;
    let (discover, table) = inputs::learning(&asking.learning)?;
    let model = asking.model(&job, discover, &table)?;
    let answer = job.blame(crate::drivers(&table, &model, on), None)?;
    job.write(Report::new(&model, &table).drivers(&answer), &answer.diagnostics)
}

pub fn check(options: &CheckArgs, line: &str) -> Outcome {
    let job = Job::new(&options.learning.run, line, options.format, FORMATS)?;
    output::named(options.mended.as_ref(), None, &[Format::Dagitty])?;
    job.check_files(&[Some(&options.graph)], options.mended.as_ref())?;
    let graph = inputs::graph(&options.graph, job.run.reading.encoding)?;
    let (discover, table) = inputs::learning(&options.learning)?;
    let discover = discover.observer(job.bar.clone());
    let fit = discover.fit_table_to(table, graph, discover.options.observer.watch());
    let (check, fit) = job.blame(fit.and_then(|fit| Ok((check_fit(&fit)?, fit))), Some(&options.graph))?;
    if let Some(path) = &options.mended {
        files::write_text(Some(path), &check.mended.to_dagitty())?;
    }
    job.write(Report::of_fit(&fit).check(&check), &check.diagnostics)
}
