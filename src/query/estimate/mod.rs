//! Estimation: every comparison of an estimand, under one plan and one imputation.
//!
//! `treatment` models each cause, `weights` makes its arms stand for the target, and `outcome` has the doubly robust
//! mean. `overlap` says when that must not be given. `mediator`, `instrument` and `panel` are the other routes, and
//! `survival` turns a censored duration into outcomes.

mod influence;
mod instrument;
mod mediator;
mod outcome;
mod overlap;
mod panel;
mod sample;
mod survival;
mod treatment;
mod weights;

use std::collections::BTreeMap;

pub(super) use influence::Estimate;
use instrument::Instruments;
use mediator::Mediators;
pub(super) use mediator::QUANTILES;
use outcome::{Completed, Course, Response};
use panel::Panel;
pub(super) use sample::{Rows, Sample, Scope};
use survival::Uncensored;
use treatment::{Arm, Treatment};
use weights::{Target, Weights};

use super::estimand::{Estimand, Key, Observed, Population, arms_of};
use super::identify::{Plan, Route};
use super::{Action, Among, Balance, Caveat, Value};
use crate::data::RARE;
use crate::error::Result;
use crate::numeric::parallel;
use crate::numeric::stats::{mean, picked};

/// One comparison, under one imputation.
pub(super) struct Cell {
    /// The rows that it is an average over.
    pub rows: usize,
    pub estimates: Result<Estimates, Caveat>,
}

pub(super) enum Estimates {
    /// Under the baseline and under the other regime, with the rows that follow each.
    Means {
        means: Box<[Estimate; 2]>,
        followers: [usize; 2],
        indirect: Option<Estimate>,
    },
    Difference(Estimate),
    /// The difference is the first over the second.
    Quotient(Estimate, Estimate),
}

/// What is said of the first comparison, besides its estimate.
#[derive(Default)]
pub(super) struct Details {
    pub is_within_subjects: bool,
    /// In a panel, the value that the cause switches to, if it mostly stays there.
    pub switches_to: Option<Among>,
    pub balance: Vec<Balance>,
    pub propensity_scores: Vec<[usize; 2]>,
    /// What sets apart the rows in which both arms occur.
    pub common_rows: Option<String>,
}

/// The models of the causes. All estimands with the same stages and regimes share them, whatever their outcome.
pub(super) struct Estimator<'a> {
    sample: &'a Sample<'a>,
    regimes: usize,
    treatments: Vec<Treatment<'a>>,
    contrasts: Vec<(usize, Population, usize, Result<Contrast, Caveat>)>,
    pub details: Details,
}

/// The baseline and another regime, over one population.
struct Contrast {
    actions: [Vec<Action<f64>>; 2],
    weights: [Weights; 2],
}

/// Every comparison, and if they were asked for, the first one's effect in each row.
pub(super) struct Estimated {
    pub cells: BTreeMap<Key, Cell>,
    pub row_effects: Vec<f64>,
}

/// What a regime does at each stage of a plan. The natural course does nothing.
fn actions(estimand: &Estimand, plan: &Plan, regime: usize) -> Vec<Action<f64>> {
    plan.stages.iter().filter_map(|stage| estimand.action(regime, stage.cause)).collect()
}

impl<'a> Estimator<'a> {
    /// For the estimand's first `regimes`.
    pub fn new(sample: &'a Sample, estimand: &Estimand, plan: &Plan, regimes: usize) -> Result<Self> {
        let mut estimator =
            Self { sample, regimes, treatments: Vec::new(), contrasts: Vec::new(), details: Details::default() };
        if let (Route::Panel, Some(periods)) = (&plan.route, &estimand.periods) {
            estimator.details.switches_to = Panel::new(sample, estimand, &plan.stages[0], periods).switches_to;
        }
        if matches!(plan.route, Route::Instruments(_) | Route::Panel) {
            return Ok(estimator);
        }
        let sets_dose = |cause: usize| {
            matches!(estimand.action(1, cause), Some(Action::Set(_))) && arms_of(estimand.table, cause).is_empty()
        };
        let doses = plan.stages.iter().filter(|stage| sets_dose(stage.cause)).count();
        for stage in &plan.stages {
            let mut actions = Vec::new();
            for action in (0..regimes).filter_map(|regime| estimand.action(regime, stage.cause)) {
                actions.extend((!actions.contains(&action)).then_some(action));
            }
            estimator.treatments.push(Treatment::new(sample, stage, &actions, doses)?);
        }
        let contrasts = parallel::map(1..regimes, |regime| estimator.contrasts_of(estimand, plan, regime));
        estimator.contrasts = contrasts.into_iter().flatten().collect();
        estimator.details = estimator.describe(estimand, plan);
        Ok(estimator)
    }

    /// The first cause's arms under the baseline and under a regime, if both set it to a value in the data.
    fn arms(&self, estimand: &Estimand, regime: usize) -> Option<[&Arm; 2]> {
        let arm = |regime: usize| self.treatments.first()?.arm(Action::Set(estimand.cell(regime)?)).ok();
        Some([arm(0)?, arm(regime)?])
    }

    /// One regime against the baseline in each population, with the number of its rows.
    fn contrasts_of(
        &self,
        estimand: &Estimand,
        plan: &Plan,
        regime: usize,
    ) -> Vec<(usize, Population, usize, Result<Contrast, Caveat>)> {
        let rows = self.sample.rows;
        let arms = self.arms(estimand, regime);
        let among = match rows.question.among {
            Among::All => None,
            Among::Treated => arms.map(|[_, to]| to),
            Among::Untreated => arms.map(|[from, _]| from),
        };
        let changes =
            |row: usize| self.treatments.iter().filter_map(|own| own.within).all(|within| within.changes[row]);
        let asked = Target { eligible: rows.weights.clone(), among }.only(changes);
        let mut targets = vec![(Population::Asked, asked.clone())];
        if regime <= estimand.asked && estimand.in_detail && plan.route == Route::Adjustment {
            if let Some(is_common) = arms.map(overlap::common_rows) {
                targets.push((Population::Overlap, asked.only(|row| is_common[row])));
            }
            let cells = estimand.by.map_or(&[][..], |by| &self.sample.covariate(by).values);
            let groups = &estimand.subgroups;
            let group_of = |row: usize| groups.partition_point(|group| group.1 < cells[row]).min(groups.len() - 1);
            targets.extend((0..groups.len()).map(|k| (Population::Subgroup(k), asked.only(|row| group_of(row) == k))));
        }
        let actions = [0, regime].map(|regime| actions(estimand, plan, regime));
        let contrast = |target: &Target| {
            let [from, to] = actions.each_ref().map(|actions| Weights::new(rows, &self.treatments, actions, target));
            Ok(Contrast { actions: actions.clone(), weights: [from?, to?] })
        };
        let size = |target: &Target| target.weights().iter().filter(|&&weight| weight > 0.0).count();
        targets.iter().map(|(population, target)| (regime, *population, size(target), contrast(target))).collect()
    }

    fn describe(&self, estimand: &Estimand, plan: &Plan) -> Details {
        let is_within_subjects = self.treatments.iter().any(|treatment| treatment.within.is_some());
        let (Some(arms), Ok(first), true) = (self.arms(estimand, 1), &self.contrasts[0].3, estimand.in_detail) else {
            return Details { is_within_subjects, ..Details::default() };
        };
        Details {
            is_within_subjects,
            switches_to: None,
            balance: overlap::balance(
                self.sample,
                plan.covariates(),
                arms,
                first.weights.each_ref().map(Weights::last),
            ),
            propensity_scores: overlap::scores_by_tenth(arms),
            common_rows: overlap::describe(self.sample, plan.covariates(), &overlap::common_rows(arms)),
        }
    }

    /// The estimand and the plan must have the stages and the regimes that it was made for.
    pub fn estimate(&self, estimand: &Estimand, plan: &Plan) -> Result<Estimated> {
        let mut estimated = Estimated { cells: BTreeMap::new(), row_effects: Vec::new() };
        let uncensored = |duration| Uncensored::new(self.sample, plan.stages.last(), estimand.outcome, duration);
        let uncensored = estimand.duration.as_ref().map(uncensored).transpose()?;
        for (k, measure) in estimand.measures.iter().enumerate() {
            let outcome = match &uncensored {
                Some(own) => {
                    Completed { unfollowed: own.unfollowed.clone(), ..Completed::whole(own.outcomes[k].clone()) }
                }
                None if plan.route == Route::Panel => {
                    Completed::whole(measure.of(&self.sample.rows.cells(estimand.outcome)))
                }
                None => Completed::new(self.sample, estimand, measure, plan)?,
            };
            match &plan.route {
                Route::Adjustment => self.adjust(estimand, plan, k, &outcome, &mut estimated)?,
                Route::FrontDoor(mediator) => self.through_front_door(*mediator, k, &outcome, &mut estimated)?,
                Route::Panel => {
                    let panel = Panel::new(
                        self.sample,
                        estimand,
                        &plan.stages[0],
                        estimand.periods.as_deref().unwrap_or_default(),
                    );
                    let cells = panel.estimate(&outcome.imputed).into_iter();
                    estimated
                        .cells
                        .extend(cells.map(|(population, cell)| (Key { measure: k, regime: 1, population }, cell)));
                }
                Route::Instruments(columns) => {
                    let key = Key { measure: k, regime: 1, population: Population::Asked };
                    let estimates = self.by_instruments(estimand, plan, columns, &outcome)?;
                    estimated.cells.insert(key, Cell { rows: self.sample.rows.len(), estimates });
                }
            }
        }
        Ok(estimated)
    }

    fn adjust(
        &self,
        estimand: &Estimand,
        plan: &Plan,
        measure: usize,
        outcome: &Completed,
        estimated: &mut Estimated,
    ) -> Result<()> {
        let last = self.treatments.last();
        let response = last.map(|treatment| Response::new(treatment, &[], outcome)).transpose()?;
        let with_mediators = last.filter(|_| !plan.mediators.is_empty());
        let mediators =
            with_mediators.map(|treatment| Mediators::new(treatment, &plan.mediators, outcome)).transpose()?;
        let courses =
            parallel::try_map(0..self.regimes, |regime| match (&response, actions(estimand, plan, regime)) {
                (Some(response), actions) if !actions.is_empty() => Course::new(&self.treatments, &actions, response),
                _ => Ok(Course::natural(outcome)),
            })?;
        let is_share = estimand.measures[measure].event.is_some();

        for &(regime, population, rows, ref contrast) in &self.contrasts {
            let contrast =
                contrast.as_ref().map_err(Caveat::clone).and_then(|contrast| contrast.checked(outcome, is_share));
            let mut indirect = None;
            if let Ok(contrast) = contrast
                && population == Population::Asked
                && regime <= estimand.asked
            {
                indirect = mediators.as_ref().map(|mediators| mediators.indirect(contrast)).transpose()?;
            }
            let estimates = contrast.map(|contrast| {
                let means = contrast.means([&courses[0], &courses[regime]], is_share, self.sample.rows);
                let nothing = (!estimand.mediators.is_empty()).then(|| means[0].times(0.0));
                let followers = contrast.weights.each_ref().map(|weights| weights.followers.len());
                let is_main = population == Population::Asked && regime <= estimand.asked;
                Estimates::Means {
                    means: Box::new(means),
                    followers,
                    indirect: indirect.or(nothing).filter(|_| is_main),
                }
            });
            estimated.cells.insert(Key { measure, regime, population }, Cell { rows, estimates });
        }
        if let (Some(response), Some(from), Some(to)) = (&response, estimand.cell(0), estimand.cell(1))
            && measure == 0
            && estimand.question.each_row
        {
            let [before, after] = [from, to].map(|value| response.regression.of_all_folds(Action::Set(value)));
            let unit = estimand.measures[0].scale.deviation;
            estimated.row_effects = after?.iter().zip(before?).map(|(after, before)| (after - before) * unit).collect();
        }
        Ok(())
    }

    fn through_front_door(
        &self,
        mediator: usize,
        measure: usize,
        outcome: &Completed,
        estimated: &mut Estimated,
    ) -> Result<()> {
        let door = Mediators::new(&self.treatments[0], &[mediator], outcome)?;
        for &(regime, population, rows, ref contrast) in &self.contrasts {
            let estimates = match contrast.as_ref().map_err(Caveat::clone).and_then(|own| own.checked(outcome, false)) {
                Ok(contrast) => Ok(Estimates::Difference(door.front_door(contrast)?)),
                Err(obstacle) => Err(obstacle),
            };
            estimated.cells.insert(Key { measure, regime, population }, Cell { rows, estimates });
        }
        Ok(())
    }

    fn by_instruments(
        &self,
        estimand: &Estimand,
        plan: &Plan,
        columns: &[usize],
        outcome: &Completed,
    ) -> Result<Result<Estimates, Caveat>> {
        let stage = &plan.stages[0];
        let cells = [0, 1].map(|regime| estimand.cell(regime).unwrap_or(0.0));
        let observed = Observed::of(estimand.table, stage.cause);
        if let Some(&cell) = cells.iter().find(|&&cell| !observed.contains(cell)) {
            let value = Value::of_cell(cell, &estimand.table.described(stage.cause).levels);
            return Ok(Err(Caveat::OutsideData { variable: estimand.table.names[stage.cause].clone(), value }));
        }
        let instruments = Instruments::new(self.sample, stage, columns)?;
        // Each imputation has its own standard units, so the quotient is taken for the whole move.
        let [from, to] = cells.map(|cell| self.sample.covariate(stage.cause).standardised(cell));
        Ok(Ok(Estimates::Quotient(instruments.on_outcome(outcome)?.times(to - from), instruments.on_cause)))
    }
}

impl Contrast {
    /// Itself, unless an arm cannot stand for the target, or a share has too few events.
    fn checked(&self, outcome: &Completed, is_share: bool) -> Result<&Self, Caveat> {
        if let Some(obstacle) = self.weights.iter().filter_map(|own| own.obstacle.clone()).max_by_key(Caveat::status) {
            return Err(obstacle);
        }
        for weights in self.weights.iter().filter(|_| !outcome.unfollowed.is_empty()) {
            let share = mean(&picked(&outcome.unfollowed, &weights.followers));
            if share > overlap::MOST_SHUT_OUT {
                return Err(Caveat::BeyondFollowUp { share });
            }
        }
        let followers = || self.weights.iter().flat_map(|weights| &weights.followers);
        let is_rare = |value: f64| followers().filter(|&&row| outcome.imputed[row] == value).count() < RARE;
        if is_share && (is_rare(0.0) || is_rare(1.0)) { Err(Caveat::FewEvents) } else { Ok(self) }
    }

    fn means(&self, courses: [&Course; 2], is_share: bool, rows: &Rows) -> [Estimate; 2] {
        [0, 1].map(|arm| {
            let mut mean = courses[arm].mean(&self.weights[arm], rows);
            if !is_share {
                let side = if self.actions[0] == self.actions[1] { 0 } else { arm };
                mean.unseen_errors[side] = courses[arm].unseen_variance(&self.weights[arm]).sqrt();
            }
            mean
        })
    }
}
