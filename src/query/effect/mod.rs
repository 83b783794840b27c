//! How much one variable moves another.

mod assembly;
mod question;
mod result;

pub use question::{Among, Question};
pub use result::{Alternative, Arm, Balance, Contrast, Effect, Method, Overlap, Robustness, Subgroup};

use super::identify::Timing;
use super::inquiry::Inquiry;
use crate::data::{AsTable, DataTable, Diagnostic, LeftOut};
use crate::discover::Discover;
use crate::error::{Error, Result};
use crate::graph::reach;
use crate::model::CausalModel;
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
    /// after the cause, as [`Knowledge::before`](crate::Knowledge::before) does, the answer needs no graph.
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
        Ok(question.through.is_empty() && Timing::new(&diagram, &estimand)?.is_settled_by_knowledge())
    }

    fn answer(&self, prepared: &Prepared, mut model: Option<&CausalModel>, question: &Question) -> Result<Effect> {
        let graph = model.map(CausalModel::graph);
        if graph.is_some_and(|graph| graph.leans) && self.settles_order(prepared, question)? {
            model = None;
        }
        let inquiry = Inquiry { graph, ..Inquiry::new(prepared, &self.options, model.and(graph))? };
        let estimand = question.estimand(&prepared.whole, &inquiry.diagram)?;
        for &column in estimand.causes.iter().chain(&estimand.mediators).chain([&estimand.outcome]) {
            if model.is_some() && !inquiry.diagram.is_measured[column] {
                let name = estimand.table.names[column].clone();
                return Err(Error::MissingName { name, from: "the graph's measured variables" });
            }
        }
        let answer = inquiry.answer(std::slice::from_ref(&estimand))?.remove(0);
        let mut effect = Effect::of(&inquiry, &estimand, answer);
        if let Some(model) = model.filter(|model| model.graph().leans)
            && !self.options.knowledge.precedes(&question.cause, &question.outcome)
            && !self.options.knowledge.precedes(&question.outcome, &question.cause)
            && firmly_leads(model, &question.outcome, &question.cause)?
        {
            effect.contradict();
        }
        effect.graph_given = model.is_some_and(CausalModel::is_given);
        effect.diagnostics = inquiry.diagnostics(model);
        let is_used =
            |column: &String| effect.adjusted_for.contains(column) || Some(column) == question.weights.as_ref();
        effect
            .diagnostics
            .retain(|own| !matches!(own, Diagnostic::KnowledgeSkipped { columns } if columns.iter().all(is_used)));
        Ok(effect)
    }
}

fn firmly_leads(model: &CausalModel, from: &str, to: &str) -> Result<bool> {
    let names = &model.dag().names;
    let mut parents = vec![Vec::new(); names.len()];
    for (parent, child, edge) in model.indexed_edges() {
        parents[child].extend((edge.decided && edge.confidence >= FIRM_CONFIDENCE).then_some(parent));
    }
    Ok(reach(&parents, [names.require(to)?])[names.require(from)?])
}
