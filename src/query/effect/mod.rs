//! How much one variable moves another.
//!
//! - `terms` reads the question against the table, and `diagram` the graph.
//! - `sample` holds the rows, and `screen` picks the covariates.
//! - `treatment`, `response` and `estimate` are the estimator, and `overlap` says when it must not speak.
//! - `adjusted` and `hidden` run it, with `mediator` and `instrument`, and `inquiry` goes through the steps.
//! - `over_time` asks it once for each step of a series.

mod adjusted;
mod caveat;
mod diagram;
mod estimate;
mod hidden;
mod inquiry;
mod instrument;
mod mediator;
mod over_time;
mod overlap;
mod question;
mod response;
mod result;
mod sample;
mod screen;
mod terms;
mod treatment;

pub use caveat::Caveat;
use diagram::Diagram;
pub use over_time::{ImpulseResponse, Step, impulse_response};
pub use question::{Among, Question};
pub use result::{Alternative, Arm, Balance, Contrast, Effect, Method, Overlap, Robustness, Subgroup};
use terms::Terms;

use crate::data::{AsTable, DataTable, Frame, LeftOut};
use crate::discover::Discover;
use crate::error::Result;
use crate::graph::{Link, MixedGraph, reach};
use crate::model::{CausalModel, Edge, Reason};

/// The table overrules the question only by edges that have this confidence.
const FIRM_CONFIDENCE: f64 = 0.99;

/// Estimates a total effect, or says why it cannot. [The manual](crate::manual::effects) has the method.
///
/// # Errors
///
/// If a name, a label or an option is not valid, a regressor fails, or the observer cancels.
pub fn effect(data: &impl AsTable, model: &CausalModel, question: &Question) -> Result<Effect> {
    let model = &*model.on(data)?;
    let (terms, knowledge) = (Terms::new(question, &model.prepared.whole)?, &model.options.knowledge);
    let diagram = match Diagram::of_order(&terms, knowledge).filter(|_| model.graph.leans) {
        Some(diagram) => diagram,
        None if model.is_given() => Diagram::of_graph(&terms, knowledge, &model.graph)?,
        None => Diagram::of_graph(&terms, knowledge, &without_forced_effects(model, &question.outcome)?)?,
    };
    inquiry::answer(&diagram, &model.prepared, &model.options, Some(model))
}

impl Discover {
    /// Asks [`Discover::fit_for`] for a model, and that for an [`effect`]. If the knowledge puts each column before or
    /// after the cause, and only the outcome has gaps, it needs no model and learns none.
    pub fn effect(&self, data: &impl AsTable, question: &Question) -> Result<Effect> {
        let table = data.as_table()?;
        let prepared = self.prepare(without_weights(&table, question)?, &self.options.observer.watch())?;
        let (frame, terms) = (&prepared.whole, Terms::new(question, &prepared.whole)?);
        let is_whole = (0..frame.width()).all(|v| !frame.has_gaps(v) || frame.table_column(v) == terms.outcome);
        match Diagram::of_order(&terms, &self.options.knowledge).filter(|_| is_whole) {
            Some(diagram) => inquiry::answer(&diagram, &prepared, &self.options, None),
            None => effect(&table, &self.fit_for(&table, question)?, question),
        }
    }

    /// Learns a model with a question as knowledge: who asks what a cause does to an outcome says that the outcome is
    /// no cause of it. Only firm evidence overrules that. Fails as [`Discover::fit`] does.
    pub fn fit_for(&self, data: &impl AsTable, question: &Question) -> Result<CausalModel> {
        if self.options.lags > 0 {
            return self.fit(data);
        }
        let mut table = without_weights(&data.as_table()?, question)?;
        let frame = Frame::new(table.clone())?;
        for column in Terms::new(question, &frame)?.copies {
            table = table.leaving_out(&frame.table().names[column], LeftOut::Copy)?;
        }
        let Question { cause, outcome, through, .. } = question;
        let requiring = |edges: &[(&String, &String)]| {
            let mut knowledge = self.options.knowledge.clone();
            for (from, to) in edges.iter().filter(|(from, to)| self.options.knowledge.allows(from, to)) {
                knowledge = knowledge.require(*from, *to);
            }
            self.clone().knowledge(knowledge).fit(&table)
        };
        if let Some(through) = through {
            return requiring(&[(cause, through), (through, outcome), (cause, outcome)]);
        }
        let model = self.fit(&table)?;
        let leads_back = |least_confidence: f64| {
            let (names, mut parents) = (&model.dag().names, vec![Vec::new(); model.dag().names.len()]);
            let firm = model.indexed_edges().filter(|(_, _, edge)| edge.confidence >= least_confidence);
            firm.for_each(|(from, to, _)| parents[to].push(from));
            Ok::<_, crate::Error>(reach(&parents, [names.require(cause)?])[names.require(outcome)?])
        };
        if leads_back(0.0)? && !leads_back(FIRM_CONFIDENCE)? { requiring(&[(cause, outcome)]) } else { Ok(model) }
    }
}

/// A learned graph, in which an edge that leaves the outcome is undecided if only other edges force it. Those may rest
/// on the question itself.
fn without_forced_effects(model: &CausalModel, outcome: &str) -> Result<MixedGraph> {
    let link =
        |edge: &Edge| if edge.from == outcome && edge.reason == Reason::Forced { Link::Undecided } else { edge.link() };
    MixedGraph::with_leaning(
        model.dag().names(),
        model.edges().iter().map(|edge| (&edge.from, &edge.to, link(edge))),
        true,
    )
}

fn without_weights(table: &DataTable, question: &Question) -> Result<DataTable> {
    question.weights.as_ref().map_or_else(|| Ok(table.clone()), |name| table.leaving_out(name, LeftOut::Weights))
}
