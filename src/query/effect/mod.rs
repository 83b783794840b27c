//! How much one variable moves another.

mod assembly;
mod question;
mod result;

pub use question::{Among, Question};
pub use result::{
    Alternative, Arm, Balance, Contrast, Effect, Method, Overlap, Period, Robustness, Subgroup, SurvivalPoint,
};

use super::estimand::Estimand;
use super::identify::Timing;
use super::inquiry::Inquiry;
use crate::data::{AsTable, DataTable, Diagnostic, LeftOut, Times, observed};
use crate::discover::Discover;
use crate::error::{Error, Result, Setting, check_option, check_value};
use crate::graph::{Knowledge, group_by_depth};
use crate::model::{CausalModel, Edge};
use crate::numeric::stats::{picked, range, sorted};
use crate::prepare::Prepared;

/// The table overrules the question only by edges that have this confidence.
const FIRM_CONFIDENCE: f64 = 0.99;

/// Estimates a total effect, or says why it cannot. [The manual](crate::manual::effects) has the method.
///
/// # Errors
///
/// If a name, a category or an option is not valid, a regressor fails, or the observer cancels.
pub fn effect(data: &impl AsTable, model: &CausalModel, question: &Question) -> Result<Effect> {
    let discover = Discover::new().options(model.options.clone());
    discover.answer(&discover.prepare_for(data, question)?, Some(model), question)
}

impl Discover {
    /// Asks [`Discover::fit_for`] for a model, and that for an [`effect`]. If the knowledge puts each column before or
    /// after the cause, as [`Knowledge::before`] does, the answer needs no graph.
    pub fn effect(&self, data: &impl AsTable, question: &Question) -> Result<Effect> {
        let prepared = self.prepare_for(data, question)?;
        let model = if self.settles_order(&prepared, question)? { None } else { Some(self.fit_for(data, question)?) };
        self.answer(&prepared, model.as_ref(), question)
    }

    /// Learns a model without the columns that are no variables in a question: its weights, and recodings of its cause.
    /// Fails as [`Discover::fit`] does.
    pub fn fit_for(&self, data: &impl AsTable, question: &Question) -> Result<CausalModel> {
        if self.options.lags > 0 {
            return self.fit(data);
        }
        let prepared = self.prepare_for(data, question)?;
        let mut table = prepared.whole.table().clone();
        for column in question.estimand(&prepared.whole, &Inquiry::new(&prepared, &self.options, None)?.diagram)?.copies
        {
            table = table.leaving_out(&table.names[column], LeftOut::Copy)?;
        }
        self.fit(&table)
    }

    fn prepare_for(&self, data: &impl AsTable, question: &Question) -> Result<Prepared> {
        let mut table: DataTable = data.as_table()?;
        if let Some(weights) = &question.weights {
            table = table.leaving_out(weights, LeftOut::Weights)?;
        }
        self.prepare(table, &self.options.observer.watch())
    }

    /// Whether the knowledge leaves nothing for a learned graph to say.
    fn settles_order(&self, prepared: &Prepared, question: &Question) -> Result<bool> {
        let diagram = Inquiry::new(prepared, &self.options, None)?.diagram;
        let estimand = question.estimand(&prepared.whole, &diagram)?;
        let is_settled = question.through.is_empty() && Timing::new(&diagram, &estimand)?.is_settled_by_knowledge();
        Ok(is_settled || self.periods(prepared, &estimand)?.is_some())
    }

    /// With subjects and a time, a cause that changes within subjects is a policy. This is each row's period then.
    fn periods(&self, prepared: &Prepared, estimand: &Estimand) -> Result<Option<Vec<usize>>> {
        let (Some(_), Some(time)) = (&self.options.group, &self.options.time) else { return Ok(None) };
        let Estimand { table, question, .. } = estimand;
        let units = group_by_depth(0..table.nrows(), &prepared.unit_numbers(&prepared.whole));
        let cells = table.column_at(estimand.causes[0]);
        if !units.iter().map(|rows| range(&observed(&picked(cells, rows)))).any(|(least, greatest)| least < greatest) {
            return Ok(None);
        }
        let further = [
            (Setting::By, &question.by),
            (Setting::Through, &question.through.first().cloned()),
            (Setting::Event, &self.options.event),
        ];
        for (setting, name) in further {
            check_option(
                name.is_none(),
                setting,
                name.clone().unwrap_or_default(),
                "left out for a policy in a panel",
            )?;
        }
        let is_line =
            table.described(estimand.causes[0]).levels.labels.len() <= 2 && estimand.cell(0) != estimand.cell(1);
        check_value(
            is_line,
            "the cause of a policy",
            &question.cause,
            "a number or two categories, moved between two values",
        )?;
        let times = Times::named(table, time, &units)?.values;
        let mut distinct = sorted(times.clone());
        distinct.dedup();
        Ok(Some(times.iter().map(|time| distinct.partition_point(|other| other < time)).collect()))
    }

    fn answer(&self, prepared: &Prepared, mut model: Option<&CausalModel>, question: &Question) -> Result<Effect> {
        let graph = model.map(CausalModel::graph);
        if graph.is_some_and(|graph| graph.leans) && self.settles_order(prepared, question)? {
            model = None;
        }
        let inquiry = Inquiry { graph, ..Inquiry::new(prepared, &self.options, model.and(graph))? };
        let mut estimand = question.estimand(&prepared.whole, &inquiry.diagram)?;
        estimand.periods = self.periods(prepared, &estimand)?;
        for &column in estimand.causes.iter().chain(&estimand.mediators).chain([&estimand.outcome]) {
            if model.is_some() && !inquiry.diagram.is_measured[column] {
                let name = estimand.table.names[column].clone();
                return Err(Error::MissingName { name, from: "the graph's measured variables" });
            }
        }
        let answer = inquiry.answer(std::slice::from_ref(&estimand))?.remove(0);
        let mut effect = Effect::of(&inquiry, &estimand, answer);
        if model.is_some_and(|model| {
            model.graph().leans && is_contradicted(question, model.edges(), &self.options.knowledge)
        }) {
            effect.contradict();
        }
        effect.graph_given = model.is_some_and(|model| model.is_given());
        effect.diagnostics = inquiry.diagnostics(model);
        let is_used =
            |column: &String| effect.adjusted_for.contains(column) || Some(column) == question.weights.as_ref();
        effect
            .diagnostics
            .retain(|own| !matches!(own, Diagnostic::KnowledgeSkipped { columns } if columns.iter().all(is_used)));
        Ok(effect)
    }
}

/// Whether a learned graph overrules a question: firm edges lead from its outcome to its cause, and the knowledge is silent.
pub(super) fn is_contradicted(question: &Question, edges: &[Edge], knowledge: &Knowledge) -> bool {
    let Question { cause, outcome, .. } = question;
    let mut reached = vec![outcome];
    let is_firm = |edge: &&Edge| edge.decided && edge.confidence >= FIRM_CONFIDENCE;
    while let Some(edge) =
        edges.iter().filter(is_firm).find(|edge| reached.contains(&&edge.from) && !reached.contains(&&edge.to))
    {
        reached.push(&edge.to);
    }
    reached.contains(&cause) && !knowledge.precedes(cause, outcome) && !knowledge.precedes(outcome, cause)
}
