//! A graph as the page's questions see it, before it has a layout: each variable's role, and a stroke for each edge.

use super::request::Answer;
use super::stroke::{Stroke, Style};
use crate::graph::{add_either_way, children_of, depths, topological_order};
use crate::model::{Discovery, Edge};
use crate::query::{Caveat, Effect, Explanation, Fault, Objection, Status};

/// A variable's part in a question.
#[derive(Clone, Copy, PartialEq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Role {
    Cause,
    Set,
    Outcome,
    Adjusted,
    Changed,
    Candidate,
    Unusual,
}

impl Role {
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    pub fn fill(self) -> &'static str {
        match self {
            Self::Cause | Self::Set => "#bfe5d3",
            Self::Outcome => "#fbd0b5",
            Self::Adjusted => "#d9d9d9",
            Self::Changed | Self::Unusual => "#f7a8a0",
            Self::Candidate => "#f3d3f0",
        }
    }

    pub fn legend(self) -> String {
        match self {
            Self::Adjusted => "adjusted for".to_owned(),
            Self::Changed => "its mechanism has changed".to_owned(),
            Self::Candidate => "a candidate: it or another has changed".to_owned(),
            Self::Unusual => "the first cause of an unusual row".to_owned(),
            _ => self.to_string(),
        }
    }
}

pub(super) struct Sketch<'a> {
    pub found: &'a Discovery,
    /// The strongest first.
    pub strokes: Vec<Stroke<'a>>,
    pub roles: Vec<Option<Role>>,
    /// The pairs of variables whose order a question assumes, the earlier first.
    assumed: Vec<(usize, usize)>,
    /// The same in words, a sentence for each question.
    pub assumptions: Vec<String>,
    /// Each cause and outcome whose effect was asked for.
    asked: Vec<(usize, usize)>,
    objections: &'a [Objection],
}

impl<'a> Sketch<'a> {
    pub fn new(found: &'a Discovery, answers: &[Answer<'a>]) -> Self {
        let roles = vec![None; found.variables().len()];
        let (strokes, assumed, assumptions, asked) = Default::default();
        let mut sketch = Self { found, strokes, roles, assumed, assumptions, asked, objections: &[] };
        for answer in answers {
            match *answer {
                Answer::Effect(effect) => sketch.mark_effect(effect),
                Answer::Response(response) => {
                    sketch.mark(&response.cause, Role::Cause);
                    sketch.mark(&response.outcome, Role::Outcome);
                    if response.steps.iter().all(|step| !step.upstream && assumes_order(&step.effect)) {
                        sketch.assume(&response.cause, &response.outcome, &[]);
                    }
                }
                Answer::WhatIf(what_if) => what_if.set.iter().for_each(|own| sketch.mark(&own.name, Role::Set)),
                Answer::Drivers(drivers) => sketch.mark(&drivers.outcome, Role::Outcome),
                Answer::Explanation(explanation) => sketch.mark_causes(explanation),
                Answer::Check(check) => sketch.objections = &check.objections,
            }
        }
        sketch.strokes = found.indexed_edges().map(|(from, to, edge)| sketch.stroke(from, to, edge)).collect();
        sketch.add_absent_edges();
        sketch.strokes.sort_by(|a, b| b.strength().total_cmp(&a.strength()));
        sketch
    }

    pub fn is_given(&self) -> bool {
        self.found.is_given()
    }

    pub fn place(&self, name: &str) -> Option<usize> {
        self.found.dag().names.index_of(name).filter(|&v| v < self.roles.len())
    }

    fn ends(&self, from: &str, to: &str) -> Option<(usize, usize)> {
        self.place(from).zip(self.place(to))
    }

    fn mark(&mut self, name: &str, role: Role) {
        if let Some(v) = self.place(name) {
            self.roles[v] = Some(role);
        }
    }

    fn mark_effect(&mut self, effect: &Effect) {
        let Effect { cause, outcome, .. } = effect;
        if effect.status != Status::Undecided {
            effect.adjusted_for.iter().for_each(|name| self.mark(name, Role::Adjusted));
        }
        self.mark(cause, Role::Cause);
        self.mark(outcome, Role::Outcome);
        if assumes_order(effect) {
            self.assume(cause, outcome, if effect.status == Status::Estimated { &effect.adjusted_for } else { &[] });
        }
    }

    /// That an outcome comes after its cause, and that some `earlier` variables come after neither.
    fn assume(&mut self, cause: &str, outcome: &str, earlier: &[String]) {
        self.asked.extend(self.ends(cause, outcome));
        self.assumed.extend(self.ends(cause, outcome));
        for name in earlier {
            self.assumed.extend([self.ends(name, cause), self.ends(name, outcome)].into_iter().flatten());
        }
        let step = if self.found.series().is_some() { " within a step" } else { "" };
        let mut sentence = format!("The question assumes that {outcome} is no cause of {cause}{step}.");
        if !earlier.is_empty() {
            sentence += &format!(" Its answer takes {} to be no effect of either.", earlier.join(", "));
        }
        self.assumptions.push(sentence);
    }

    /// The mechanisms that changed, or may have. Without any, as in a single row, the first causes of the unusual rows.
    fn mark_causes(&mut self, explanation: &Explanation) {
        if let Some(change) = &explanation.mean_change {
            self.mark(&change.name, Role::Outcome);
        }
        let has_changed = explanation.mechanisms.iter().any(|own| own.changed || own.candidate);
        for mechanism in &explanation.mechanisms {
            if mechanism.changed {
                self.mark(&mechanism.name, Role::Changed);
            } else if mechanism.candidate {
                self.mark(&mechanism.name, Role::Candidate);
            } else if !has_changed && mechanism.first_in > 0 {
                self.mark(&mechanism.name, Role::Unusual);
            }
        }
    }

    /// An edge, with any objection to it, or else in the direction that a question assumes.
    pub fn stroke(&self, from: usize, to: usize, edge: &'a Edge) -> Stroke<'a> {
        let own = Stroke::of_edge(from, to, edge, self.is_given());
        let is_to_it = |other: &Objection| {
            let ends = self.ends(&other.from, &other.to).filter(|_| other.fault != Fault::Missing);
            ends == Some((from, to)) || ends == Some((to, from))
        };
        if let Some(objected) = self.objections.iter().position(is_to_it).and_then(|place| self.objected(place)) {
            return Stroke { from, to, edge: Some(edge), arrowheads: own.arrowheads, ..objected };
        }
        // Feedback from an earlier step goes against no order within a step.
        let is_turned = self.assumed.contains(&(to, from)) && edge.lags.iter().all(|&lag| lag == 0);
        let alone = match own.style {
            Style::Undecided if is_turned || self.assumed.contains(&(from, to)) => "leaves that undecided".to_owned(),
            Style::Decided if is_turned => format!("has the reverse, with confidence {:.2}", edge.confidence),
            _ => return own,
        };
        let (from, to) = if is_turned { (to, from) } else { (from, to) };
        let [first, second] = [from, to].map(|v| &self.found.variables()[v]);
        let reason = format!("The answer assumes that {first} comes before {second}. The graph alone {alone}.");
        Stroke { edge: own.edge, badge: own.badge, is_turned, ..Stroke::new(from, to, Style::Assumed, reason) }
    }

    /// The stroke of the objection at this place in their ranking.
    fn objected(&self, place: usize) -> Option<Stroke<'a>> {
        let (objection, rank) = (&self.objections[place], place + 1);
        let (from, to) = self.ends(&objection.from, &objection.to)?;
        let (style, letter) = match objection.fault {
            Fault::Missing => (Style::Missing, 'M'),
            Fault::Unsupported => (Style::Unsupported, 'U'),
            Fault::Reversed => (Style::Reversed, 'R'),
        };
        let why = objection.reason.map(|reason| reason.explain(&objection.to, &objection.from)).unwrap_or_default();
        let reason = format!("Objection {rank}: {}. {why}", objection.remedy());
        let arrowheads = usize::from(objection.decided);
        Some(Stroke { badge: format!("{letter}{rank}"), arrowheads, ..Stroke::new(from, to, style, reason) })
    }

    /// The edges that a check finds missing, and the effects that were asked for where the graph has no arrow.
    fn add_absent_edges(&mut self) {
        for place in (0..self.objections.len()).filter(|&place| self.objections[place].fault == Fault::Missing) {
            self.strokes.extend(self.objected(place));
        }
        for &(from, to) in &self.asked {
            if !self.strokes.iter().any(|own| (own.from, own.to) == (from, to) && own.is_arrow()) {
                let reason =
                    "The graph has no such arrow. The effect may be indirect, or too weak for the graph to show.";
                self.strokes.push(Stroke::new(from, to, Style::Asked, reason.to_owned()));
            }
        }
    }

    /// Each variable's layer. An edge that would close a cycle runs against them.
    pub fn layers(&self) -> Vec<usize> {
        let mut parents = vec![Vec::new(); self.roles.len()];
        self.strokes.iter().for_each(|stroke| parents[stroke.to].push(stroke.from));
        if topological_order(&parents).is_err() {
            parents.iter_mut().for_each(Vec::clear);
            let (arrows, others): (Vec<_>, Vec<_>) = self.strokes.iter().partition(|stroke| stroke.is_arrow());
            for &Stroke { from, to, .. } in arrows.into_iter().chain(others) {
                add_either_way(&mut parents, from, to);
            }
        }
        let (mut layers, children) = (depths(&parents).unwrap_or_default(), children_of(&parents));
        // A variable with more effects than causes moves up to its first effect, which shortens the edges.
        let order = topological_order(&parents).unwrap_or_default();
        for v in order.into_iter().rev().filter(|&v| children[v].len() > parents[v].len()) {
            layers[v] = children[v].iter().map(|&child| layers[child] - 1).min().unwrap_or(0);
        }
        layers
    }
}

/// Whether an answer takes its outcome to come after its cause, as it does unless the graph overrules that.
fn assumes_order(effect: &Effect) -> bool {
    !effect.caveats.iter().any(|caveat| matches!(caveat, Caveat::Upstream | Caveat::Contradicted))
}
