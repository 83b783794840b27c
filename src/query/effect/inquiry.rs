//! The steps from a question to its answer.

use super::adjusted::Answer;
use super::diagram::{Diagram, Plan};
use super::sample::{Rows, Sample};
use super::screen::{Choice, Screen};
use super::terms::Terms;
use super::{Alternative, Among, Caveat, Contrast, Effect, Method};
use crate::data::{Dataset, Diagnostic, Frame, RARE};
use crate::error::Result;
use crate::model::{CausalModel, Prepared};
use crate::numeric::special::normal_quantile;
use crate::options::Options;
use crate::progress::Stage;
use crate::query::{Interval, Status};

/// A model is needed if the diagram is of its graph, or a column other than the outcome has gaps.
pub(super) fn answer(
    diagram: &Diagram,
    prepared: &Prepared,
    options: &Options,
    model: Option<&CausalModel>,
) -> Result<Effect> {
    let (terms, question, watch) = (diagram.terms, diagram.terms.question, options.observer.watch());
    let (is_drawn, method) = (diagram.is_drawn, diagram.method.clone());
    diagram.check_parts()?;
    let rows = Rows::new(terms, prepared, options, &diagram.on_the_way(), &watch);
    let mut inquiry = Inquiry { effect: blank(&rows, options, model, method), rows: &rows, diagram, model };

    let is_upstream = diagram.surely_leads(terms.outcome, terms.cause);
    if (is_upstream && is_drawn) || options.knowledge.precedes(&question.outcome, &question.cause) {
        inquiry.effect.contrasts = no_effect(terms);
        inquiry.effect.caveats.push(Caveat::Upstream);
    } else if rows.unit_count < 2 * RARE || rows.len() < Dataset::MIN_ROWS {
        inquiry.refuse(Caveat::FewRows { value: terms.value(terms.to[0]) });
    } else if let Some(plan) = diagram.plan(&diagram.likely_before()) {
        inquiry.adjust(&plan)?;
        if is_upstream {
            inquiry.contradict();
        }
    } else {
        inquiry.despite_hidden_cause()?;
    }
    let mut effect = inquiry.effect;
    let is_used = |columns: &[String]| {
        columns.iter().all(|column| effect.adjusted_for.contains(column) || Some(column) == question.weights.as_ref())
    };
    effect.diagnostics.retain(|diagnostic| match diagnostic {
        Diagnostic::KnowledgeSkipped { columns } => !is_used(columns),
        // They were set aside only to learn the graph.
        Diagnostic::OutliersSetAside { .. } => effect.method != Method::Order,
        _ => true,
    });
    Ok(effect)
}

fn blank(rows: &Rows, options: &Options, model: Option<&CausalModel>, method: Method) -> Effect {
    let (terms, question, left_out) = (rows.terms, rows.terms.question, rows.terms.table.nrows() - rows.len());
    let mut caveats = Vec::from_iter((left_out > 0).then_some(Caveat::RowsLeftOut { count: left_out }));
    caveats.extend((!terms.copies.is_empty()).then(|| Caveat::Copies { columns: terms.names(&terms.copies) }));
    let model = model.filter(|_| method != Method::Order);
    Effect {
        cause: question.cause.clone(),
        outcome: question.outcome.clone(),
        status: Status::Estimated,
        contrasts: Vec::new(),
        curve: Vec::new(),
        among: question.among,
        weights: question.weights.clone(),
        rows: rows.len(),
        method,
        adjusted_for: Vec::new(),
        through: question.through.clone(),
        by: question.by.clone(),
        subgroups: Vec::new(),
        subgroups_p_value: None,
        alternatives: Vec::new(),
        overlap: None,
        robustness: None,
        balance: Vec::new(),
        chances: Vec::new(),
        row_effects: Vec::new(),
        graph_given: model.is_some_and(CausalModel::is_given),
        knowledge: options.knowledge.to_string().lines().map(str::to_owned).collect(),
        caveats,
        diagnostics: model.map_or(&rows.prepared.diagnostics[..], |model| model.diagnostics()).to_vec(),
    }
}

pub(super) fn no_effect(terms: &Terms) -> Vec<Contrast> {
    let mut contrasts = Vec::new();
    for measure in terms.measures() {
        for &to in &terms.to[..terms.asked] {
            contrasts.push(Contrast::new(
                [terms.from, to].map(|value| terms.value(value)),
                measure.label.clone(),
                Interval::around(0.0, 0.0),
                0.0,
            ));
        }
    }
    contrasts
}

struct Inquiry<'a> {
    effect: Effect,
    rows: &'a Rows<'a>,
    diagram: &'a Diagram<'a>,
    model: Option<&'a CausalModel>,
}

impl Inquiry<'_> {
    /// Withholds every number that would be read as the answer.
    fn refuse(&mut self, reason: Caveat) {
        let effect = &mut self.effect;
        (effect.status, effect.robustness, effect.subgroups_p_value) = (reason.status(), None, None);
        (effect.contrasts, effect.curve, effect.subgroups, effect.row_effects, effect.overlap) = Default::default();
        effect.caveats.retain(|caveat| caveat.status() == Status::Estimated);
        effect.caveats.insert(0, reason);
    }

    /// Draws the gaps, and notes them.
    fn draws(&mut self, covariates: &[usize]) -> Result<Vec<Frame>> {
        let (rows, terms) = (self.rows, self.rows.terms);
        let used: Vec<usize> = covariates.iter().copied().chain([terms.cause]).chain(terms.through).collect();
        let frames = rows.draws(self.model.map(|model| &model.formulas[..]), &used)?;
        let (count, unseen) = (rows.incomplete(&used), rows.incomplete(&[terms.outcome]));
        self.effect.caveats.extend((unseen > 0).then_some(Caveat::OutcomeGaps { count: unseen }));
        self.effect.caveats.extend((count > 0).then_some(Caveat::GapsDrawn { count, draws: frames.len() }));
        Ok(frames)
    }

    fn take(&mut self, answer: Answer, adjusted: &[usize]) {
        let (effect, rows) = (&mut self.effect, self.rows);
        (effect.status, effect.adjusted_for) = (answer.status(), rows.terms.names(adjusted));
        if effect.status == Status::Estimated && !answer.row_effects.is_empty() {
            effect.row_effects = vec![None; rows.terms.table.nrows()];
            answer
                .row_effects
                .iter()
                .enumerate()
                .for_each(|(row, &own)| effect.row_effects[rows.frame.table_row(row)] = Some(own));
        }
        effect.curve = if effect.status == Status::Estimated { answer.curve } else { Vec::new() };
        (effect.contrasts, effect.subgroups, effect.subgroups_p_value) =
            (answer.contrasts, answer.subgroups, answer.subgroups_p_value);
        (effect.overlap, effect.balance, effect.chances) = (answer.overlap, answer.balance, answer.chances);
        effect.caveats.splice(0..0, answer.obstacles);
        effect.caveats.extend(answer.is_within_subjects.then_some(Caveat::WithinSubjects));
    }

    fn adjust(&mut self, plan: &Plan) -> Result<()> {
        let (rows, terms, in_doubt) = (self.rows, self.rows.terms, self.diagram.in_doubt());
        let mut columns = Vec::new();
        let mut add = |more: &[usize]| {
            more.iter().for_each(|column| columns.extend((!columns.contains(column)).then_some(*column)));
            columns.len()
        };
        add(&plan.needed);
        let sure = add(&in_doubt);
        add(&[plan.columns(), self.diagram.plan(&in_doubt).unwrap_or_default().columns()].concat());
        let frames = self.draws(&[&plan.needed[..], &plan.likely, &in_doubt].concat())?;
        let sample = Sample::new(rows, &frames[0], columns.len() + 1);
        let mut screen = Screen::new(&sample, &terms.measures()[0].of(&rows.cells(terms.outcome)), columns, sure);
        let choice = screen.choose(plan);
        if terms.through.is_some_and(|mediator| !self.diagram.is_unconfounded(mediator, &plan.before, &plan.columns()))
        {
            self.refuse(Caveat::MediatorConfounded);
            return Ok(());
        }
        let (rivals, most_telling) = screen.rivals(self.diagram);
        let rivals: Vec<Choice> =
            rivals.iter().map(|plan| screen.choose(plan)).filter(|rival| rival.adjusted != choice.adjusted).collect();

        rows.watch.begin(Stage::Estimating, frames.len() * (1 + rivals.len()))?;
        let mut answer = Answer::new(rows, &frames, &choice.adjusted, true)?;
        // What the table calls an instrument may be a weak confounder, so the interval makes room for that.
        for (contrast, (to, unit)) in answer.contrasts.iter_mut().zip(&answer.moves) {
            let shift = choice.shift * screen.distance(*to) * unit;
            (contrast.low, contrast.high) =
                ((contrast.low + shift.min(0.0)).max(f64::MIN), (contrast.high + shift.max(0.0)).min(f64::MAX));
        }
        if let (Some(first), Some(&(_, unit))) =
            (answer.contrasts.first(), answer.moves.first().filter(|first| first.0 == terms.to[0]))
        {
            self.effect.robustness = Some(screen.robustness(&choice.adjusted, first, unit));
        }
        self.take(answer, &choice.adjusted);
        self.effect.caveats.extend(
            (!choice.instruments.is_empty()).then(|| Caveat::Instruments { columns: terms.names(&choice.instruments) }),
        );
        self.effect.caveats.extend((!self.diagram.has_path()).then_some(Caveat::NoPath));

        let mut alternatives =
            vec![self.alternative(&choice.before, self.effect.status, self.effect.contrasts.clone())];
        for rival in rivals {
            let answer = Answer::new(rows, &frames, &rival.adjusted, false)?;
            alternatives.push(self.alternative(&rival.before, answer.status(), answer.contrasts));
        }
        self.weigh(alternatives, most_telling);
        Ok(())
    }

    fn alternative(&self, before: &[usize], status: Status, contrasts: Vec<Contrast>) -> Alternative {
        let after: Vec<usize> = self.diagram.in_doubt().into_iter().filter(|v| !before.contains(v)).collect();
        Alternative { before: self.rows.terms.names(before), after: self.rows.terms.names(&after), status, contrasts }
    }

    /// If the alternatives agree, the intervals are widened to hold for them all. Otherwise there is no one answer.
    fn weigh(&mut self, alternatives: Vec<Alternative>, most_telling: Option<usize>) {
        let is_same = |a: &Contrast, b: &Contrast| (&a.to, &a.label) == (&b.to, &b.label);
        let differ = |a: &Contrast, b: &Contrast| {
            (a.estimate - b.estimate).abs() > normal_quantile(0.975) * a.standard_error.max(b.standard_error)
        };
        let disagrees = |rival: &Alternative| {
            let is_matched =
                |own: &Contrast| rival.contrasts.iter().any(|other| is_same(own, other) && !differ(own, other));
            rival.contrasts.is_empty() != self.effect.contrasts.is_empty()
                || !self.effect.contrasts.iter().all(is_matched)
        };
        if let Some(variable) = most_telling.filter(|_| alternatives[1..].iter().any(disagrees)) {
            self.refuse(Caveat::Unsettled { variable: self.rows.terms.name(variable) });
            self.effect.alternatives = alternatives;
            return;
        }
        for own in &mut self.effect.contrasts {
            for other in alternatives[1..]
                .iter()
                .flat_map(|rival| &rival.contrasts)
                .filter(|other| is_same(own, other))
                .collect::<Vec<_>>()
            {
                let (least, greatest) = own.range.unwrap_or((own.estimate, own.estimate));
                own.range = Some((least.min(other.estimate), greatest.max(other.estimate)));
                (own.low, own.high) = (own.low.min(other.low), own.high.max(other.high));
            }
        }
    }

    /// Sets the answer that the question implies beside the one that the graph does.
    fn contradict(&mut self) {
        let (effect, outcome) = (&mut self.effect, vec![self.rows.terms.question.outcome.clone()]);
        if effect.alternatives.is_empty() {
            effect.alternatives.push(Alternative {
                before: Vec::new(),
                after: Vec::new(),
                status: effect.status,
                contrasts: effect.contrasts.clone(),
            });
        }
        effect.alternatives.iter_mut().for_each(|alternative| alternative.after.extend(outcome.clone()));
        effect.alternatives.push(Alternative {
            before: outcome,
            after: Vec::new(),
            status: Status::Estimated,
            contrasts: no_effect(self.rows.terms),
        });
        effect.caveats.retain(|caveat| *caveat != Caveat::NoPath);
        self.refuse(Caveat::Contradicted);
    }

    /// An instrument or a front door gives the plain total effect, and no part of it.
    fn despite_hidden_cause(&mut self) -> Result<()> {
        let (rows, terms) = (self.rows, self.rows.terms);
        let is_plain = terms.question.among == Among::All
            && terms.by.is_none()
            && terms.through.is_none()
            && !terms.question.each_row;
        let is_line = terms.levels(terms.cause).labels.len() <= 2;
        if let Some((mediator, covariates)) = self.diagram.front_door().filter(|_| is_plain) {
            let frames = self.draws(&[&covariates[..], &[mediator]].concat())?;
            self.take(Answer::of_front_door(rows, &frames, mediator, &covariates)?, &covariates);
            self.effect.method = Method::FrontDoor(terms.name(mediator));
        } else if let Some((instrument, covariates)) = self.diagram.instrument().filter(|_| is_plain && is_line) {
            let frames = self.draws(&[&covariates[..], &[instrument]].concat())?;
            self.take(Answer::of_instrument(rows, &frames, instrument, &covariates)?, &covariates);
            self.effect.method = Method::Instrument(terms.name(instrument));
        } else {
            self.refuse(Caveat::NoAdjustment { hidden: self.diagram.hidden.clone() });
        }
        Ok(())
    }
}
