//! The one path from estimands to answers: identify, estimate, pool, status.

use std::collections::BTreeMap;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::estimand::{Estimand, Key};
use super::estimate::{Details, Estimated, Estimator, Rows, Sample, Scope};
use super::identify::{Diagram, Identified, Order, Plan, Route, Sensitivity, Timing};
use super::pool::{Comparison, Finding, allow_for_trends};
use super::{Caveat, Question};
use crate::data::{Dataset, Diagnostic, Frame, RARE};
use crate::discover::{Discover, MultipleImputation};
use crate::error::Result;
use crate::graph::MixedGraph;
use crate::model::CausalModel;
use crate::model::gibbs::impute_at_random;
use crate::numeric::parallel;
use crate::options::Options;
use crate::prepare::Prepared;
use crate::progress::{Stage, Watch};

/// The most imputations. It takes so many when two thirds of the rows have a missing value.
const MOST_IMPUTATIONS: usize = 20;

/// Estimates are made side by side until they have about this many rows between them, which bounds the memory.
const ROWS_AT_ONCE: usize = 400_000;

/// A table, and what is known of the order of its columns.
pub(super) struct Inquiry<'a> {
    pub prepared: &'a Prepared,
    pub options: &'a Options,
    pub diagram: Diagram,
    /// The one that missing values are imputed from. If there is none and they must be, one is learned.
    pub graph: Option<&'a MixedGraph>,
}

pub(super) type Findings = BTreeMap<Key, Finding>;

pub(super) struct Answer {
    /// Those of the likeliest order, with intervals that hold under the others too.
    pub findings: Findings,
    /// Each order's own, the likeliest first.
    pub orders: Vec<(Order, Findings)>,
    /// Why there is no one answer, if the orders disagree.
    pub unsettled: Option<Caveat>,
    /// How to read it.
    pub notes: Vec<Caveat>,
    pub rows: usize,
    pub details: Details,
    /// By the table's rows.
    pub row_effects: Vec<Option<f64>>,
    pub sensitivity: Option<Sensitivity>,
}

impl Answer {
    /// That of the likeliest order.
    pub fn plan(&self) -> Option<&Plan> {
        self.orders[0].0.plan.as_ref().ok()
    }

    /// One that was asked for, or why it is withheld.
    pub fn comparison(&self, key: Key) -> Result<&Comparison, &Caveat> {
        self.unsettled.as_ref().map_or_else(|| self.findings[&key].comparison.as_ref(), Err)
    }
}

/// One estimand under one order.
struct Job<'a> {
    estimand: &'a Estimand<'a>,
    plan: &'a Plan,
    scope: Scope,
    /// How many of the estimand's are estimated.
    regimes: usize,
}

/// What came of one.
#[derive(Default)]
struct Done {
    findings: Findings,
    notes: Vec<Caveat>,
    rows: usize,
    details: Details,
    row_effects: Vec<Option<f64>>,
}

impl<'a> Inquiry<'a> {
    /// With the graph of a model, if there is one.
    pub fn new(prepared: &'a Prepared, options: &'a Options, graph: Option<&'a MixedGraph>) -> Result<Self> {
        Ok(Self { prepared, options, diagram: Diagram::new(prepared, options, graph)?, graph })
    }

    /// The reasons to doubt the table, and then any others to doubt the model.
    pub fn diagnostics(&self, model: Option<&CausalModel>) -> Vec<Diagnostic> {
        let mut diagnostics = self.prepared.diagnostics.clone();
        // Outliers are set aside only to learn a graph.
        diagnostics.retain(|own| !matches!(own, Diagnostic::OutliersSetAside { .. }));
        for own in model.iter().flat_map(|model| model.diagnostics()) {
            diagnostics.extend((!diagnostics.contains(own)).then(|| own.clone()));
        }
        diagnostics
    }

    /// They share their imputations, and where they can, the models of their causes. All must have the same weights,
    /// regressors and population.
    pub fn answer(&self, estimands: &[Estimand]) -> Result<Vec<Answer>> {
        let watch = self.options.observer.watch();
        let frame = self.prepared.whole.sorted_by_content();
        let question = Question::default();
        let all = Rows::new(&frame, self.prepared, self.options, &question, &Scope::of_all_rows(frame.width()), &watch);
        let mut timings = parallel::try_map(estimands, |estimand| Timing::new(&self.diagram, estimand))?;
        let imputations = self.impute(&all, estimands, &timings)?;

        let sample = Sample::new(&all, &imputations[0], None);
        let identified = parallel::try_map(&mut timings, |timing| watch.check().map(|()| timing.identify(&sample)))?;
        let mut jobs = Vec::new();
        for ((estimand, timing), identified) in estimands.iter().zip(&timings).zip(&identified) {
            for (k, order) in identified.orders.iter().enumerate() {
                let Ok(plan) = &order.plan else { continue };
                let scope = Scope::new(self.prepared, estimand, plan, &timing.on_the_way());
                // A curve that is not shown serves only for a warning, and the likeliest order gives that.
                let has_curve = plan.route == Route::Adjustment && (k == 0 || estimand.in_detail);
                let regimes = if has_curve { estimand.regimes.len() } else { 1 + estimand.asked };
                jobs.push(Job { estimand, plan, scope, regimes });
            }
        }
        let mut done = self.estimate(&jobs, &frame, &imputations, &watch)?.into_iter();
        let answers = estimands.iter().zip(&timings).zip(identified);
        Ok(answers.map(|((estimand, timing), identified)| settle(estimand, timing, identified, &mut done)).collect())
    }

    /// More imputations, the more rows lack a cause or a column that may be adjusted for.
    fn impute(&self, all: &Rows, estimands: &[Estimand], timings: &[Timing]) -> Result<Vec<Frame>> {
        let frame = &all.frame;
        let variables =
            |columns: &[usize]| columns.iter().filter_map(|&column| frame.variable_at(column)).collect::<Vec<_>>();
        let mut incomplete = 0;
        let mut is_needed = false;
        let mut links = Vec::new();
        for (estimand, timing) in estimands.iter().zip(timings) {
            let used = [&timing.candidates()[..], &timing.causes, &estimand.mediators].concat();
            incomplete = incomplete.max(all.incomplete(&used));
            // A missing outcome is predicted from the rest of its row.
            let is_other = |&v: &usize| frame.table_column(v) != estimand.outcome;
            is_needed |= all.incomplete(&[estimand.outcome]) > 0
                && (0..frame.width()).filter(is_other).any(|v| frame.has_missing(v));
            links.extend(variables(&[estimand.outcome]).into_iter().map(|outcome| (outcome, variables(&used))));
            links.extend(variables(&timing.causes).into_iter().map(|cause| (cause, variables(&timing.candidates()))));
        }
        if incomplete == 0 && !is_needed {
            return Ok(vec![impute_at_random(frame, &mut ChaCha8Rng::seed_from_u64(self.options.seed))]);
        }
        let learn = || Discover::new().options(self.options.clone()).bootstrap(0).fit(frame.table());
        let graph = self.graph.map_or_else(|| learn().map(|model| model.graph().clone()), |graph| Ok(graph.clone()))?;
        let count = (3 * MOST_IMPUTATIONS * incomplete).div_ceil(2 * all.len());
        let count = if incomplete == 0 { 1 } else { count.clamp(2, MOST_IMPUTATIONS) };
        all.watch.begin(Stage::Filling, count)?;
        MultipleImputation { prepared: self.prepared, options: self.options, graph: &graph, links }
            .draw(frame, count, all.watch)
    }

    fn estimate(&self, jobs: &[Job], frame: &Frame, imputations: &[Frame], watch: &Watch) -> Result<Vec<Done>> {
        watch.begin(Stage::Estimating, jobs.len() * imputations.len())?;
        let mut done: Vec<Done> = jobs.iter().map(|_| Done::default()).collect();
        for of_scope in grouped(0..jobs.len(), |a, b| jobs[a].scope == jobs[b].scope) {
            let Job { estimand, scope, .. } = &jobs[of_scope[0]];
            let rows = Rows::new(frame, self.prepared, self.options, &estimand.question, scope, watch);
            let groups = grouped(of_scope, |a, b| jobs[a].shares_models_with(&jobs[b]));
            for some in groups.chunks(ROWS_AT_ONCE.div_ceil(frame.height())) {
                let results = parallel::try_map(some, |group| {
                    estimate_together(&group.iter().map(|&k| &jobs[k]).collect::<Vec<_>>(), &rows, imputations)
                })?;
                for (&k, own) in some.iter().flatten().zip(results.into_iter().flatten()) {
                    done[k] = own;
                }
            }
        }
        Ok(done)
    }
}

/// The items in groups of those that are alike.
fn grouped(items: impl IntoIterator<Item = usize>, are_alike: impl Fn(usize, usize) -> bool) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for item in items {
        match groups.iter_mut().find(|group| are_alike(group[0], item)) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}

impl Job<'_> {
    fn shares_models_with(&self, other: &Self) -> bool {
        (&self.plan.stages, &self.plan.route) == (&other.plan.stages, &other.plan.route)
            && self.estimand.regimes[..self.regimes] == other.estimand.regimes[..other.regimes]
    }

    /// Pools what each imputation gave.
    fn pooled(&self, rows: &Rows, imputations: &[Estimated]) -> Done {
        let mut done = Done { rows: rows.len(), ..Done::default() };
        for key in imputations[0].cells.keys() {
            let cells: Vec<_> = imputations.iter().filter_map(|estimated| estimated.cells.get(key)).collect();
            done.findings.insert(*key, Finding::of(&cells, &self.estimand.measures[key.measure]));
        }
        for estimated in imputations.iter().filter(|estimated| !estimated.row_effects.is_empty()) {
            done.row_effects.resize(rows.table.nrows(), None);
            for (row, effect) in estimated.row_effects.iter().enumerate() {
                *done.row_effects[rows.frame.table_row(row)].get_or_insert(0.0) += effect / imputations.len() as f64;
            }
        }
        if self.plan.route == Route::Panel {
            allow_for_trends(&mut done.findings);
            let count = rows.incomplete(&[self.estimand.causes[0], self.estimand.outcome]);
            done.notes.extend((count > 0).then_some(Caveat::IncompleteRows { count }));
            return done;
        }
        let causes: Vec<usize> = self.plan.stages.iter().map(|stage| stage.cause).collect();
        let incomplete = rows.incomplete(&[self.plan.covariates(), &causes, &self.plan.mediators].concat());
        let missing = rows.incomplete(&[self.estimand.outcome]);
        let left_out = rows.table.nrows() - rows.len();
        done.notes.extend((left_out > 0).then_some(Caveat::RowsLeftOut { count: left_out }));
        done.notes.extend((missing > 0).then_some(Caveat::MissingOutcomes { count: missing }));
        done.notes
            .extend((incomplete > 0).then_some(Caveat::Imputed { count: incomplete, imputations: imputations.len() }));
        done
    }
}

/// Jobs that share the models of their causes.
fn estimate_together(jobs: &[&Job], rows: &Rows, imputations: &[Frame]) -> Result<Vec<Done>> {
    if rows.unit_count < 2 * RARE || rows.len() < Dataset::MIN_ROWS {
        let reason = Caveat::FewUnits { count: rows.unit_count, subject: rows.subject.clone() };
        return Ok(jobs.iter().map(|job| Done::withheld(job.estimand, &reason, rows.len())).collect());
    }
    let Job { estimand, plan, regimes, .. } = jobs[0];
    let mut estimated: Vec<Vec<Estimated>> = jobs.iter().map(|_| Vec::new()).collect();
    let mut details = None;
    for imputed in imputations {
        let sample = Sample::new(rows, imputed, plan.stages.first().map(|stage| stage.cause));
        let estimator = Estimator::new(&sample, estimand, plan, *regimes)?;
        let own = parallel::try_map(jobs, |job| {
            rows.watch.advance(1).and_then(|()| estimator.estimate(job.estimand, job.plan))
        })?;
        estimated.iter_mut().zip(own).for_each(|(all, own)| all.push(own));
        details.get_or_insert(estimator.details);
    }
    let mut done: Vec<Done> = jobs.iter().zip(&estimated).map(|(job, estimated)| job.pooled(rows, estimated)).collect();
    done[0].details = details.unwrap_or_default();
    if let Some(subject) = rows.subject.as_ref().filter(|_| done[0].details.is_within_subjects) {
        done.iter_mut().for_each(|done| done.notes.push(Caveat::WithinSubjects { subject: subject.clone() }));
    }
    Ok(done)
}

impl Done {
    fn withheld(estimand: &Estimand, reason: &Caveat, rows: usize) -> Self {
        let findings = estimand.asked_keys().map(|key| (key, Finding { rows, comparison: Err(reason.clone()) }));
        Self { findings: findings.collect(), rows, ..Self::default() }
    }
}

/// The status: if the orders agree, the intervals are widened to hold under them all. Otherwise there is no one answer.
/// `done` has an item for each order with a plan.
fn settle(
    estimand: &Estimand,
    timing: &Timing,
    identified: Identified,
    done: &mut impl Iterator<Item = Done>,
) -> Answer {
    let mut by_order = Vec::new();
    for order in &identified.orders {
        by_order.push(match &order.plan {
            Ok(_) => done.next().unwrap_or_default(),
            Err(reason) => Done::withheld(estimand, reason, estimand.table.nrows()),
        });
    }
    let all_findings: Vec<Findings> = by_order.iter().map(|done| done.findings.clone()).collect();
    let Done { mut findings, mut notes, rows, details, row_effects } = by_order.swap_remove(0);
    let asked: Vec<Key> = estimand.asked_keys().collect();
    let mut agree = true;
    for (key, finding) in &mut findings {
        let own = finding.comparison.clone();
        for (order, findings) in identified.orders.iter().zip(&all_findings).skip(1) {
            let Some(other) = findings.get(key) else { continue };
            let agrees = match (&own, &other.comparison) {
                (Ok(own), Ok(other)) => own.agrees_with(other, estimand.regimes[0].is_empty()),
                // An order in which nothing changes needs no rows, and so does not make up for the lack of them.
                (Err(_), Ok(_)) => order.plan.as_ref().is_ok_and(|plan| plan.stages.is_empty()),
                (own, _) => own.is_err(),
            };
            agree &= agrees || !asked.contains(key);
            match (&mut finding.comparison, &other.comparison) {
                (Ok(comparison), Ok(other)) => comparison.widen(other),
                (Ok(_), Err(reason)) if !asked.contains(key) => finding.comparison = Err(reason.clone()),
                _ => {}
            }
        }
    }
    let instruments = identified.orders[0].plan.as_ref().map_or(&[][..], |plan| &plan.instruments);
    notes.extend((!estimand.copies.is_empty()).then(|| Caveat::Copies { columns: estimand.names(&estimand.copies) }));
    notes.extend((!instruments.is_empty()).then(|| Caveat::Instruments { columns: estimand.names(instruments) }));
    notes.extend((identified.screened > 0).then_some(Caveat::Screened { count: identified.screened }));
    notes.extend(match timing.causes.is_empty() {
        true => Some(Caveat::Upstream),
        false => (!timing.has_path() && estimand.periods.is_none()).then_some(Caveat::NoPath),
    });
    Answer {
        findings,
        orders: identified.orders.into_iter().zip(all_findings).collect(),
        unsettled: (!agree).then_some(identified.unsettled),
        notes,
        rows,
        details,
        row_effects,
        sensitivity: identified.sensitivity,
    }
}
