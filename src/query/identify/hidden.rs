//! Where a hidden cause leaves no valid adjustment: a front door, or instruments.

use super::diagram::without_edges_from;
use super::{Plan, Route, Stage, Timing};
use crate::graph::{are_separated, reach};
use crate::query::{Among, Caveat};

impl Timing<'_> {
    /// Both routes rest on the edges that the user's graph lacks, and give a plain total effect, with no part of it.
    /// They must be valid however the undecided edges point.
    pub(super) fn despite_hidden_cause(&self) -> Result<Plan, Caveat> {
        let estimand = self.estimand;
        let is_plain = estimand.cell(0).is_some()
            && estimand.question.among == Among::All
            && !estimand.question.each_row
            && estimand.by.is_none()
            && estimand.mediators.is_empty();
        if self.is_drawn && is_plain && self.diagram.selected.is_empty() {
            let find = |parents: &[Vec<usize>]| self.front_door(parents).or_else(|| self.instruments(parents));
            let possible = self.diagram.possible(|from, to| (from, to) != (estimand.outcome, self.causes[0]));
            if let Some(plan) = find(&possible) {
                return Ok(plan);
            }
            if find(&self.diagram.decided).is_some() {
                let mut ends: Vec<usize> = self.diagram.undecided.iter().flat_map(|&(a, b)| [a, b]).collect();
                ends.retain(|end| self.usable.contains(end));
                return Err(self.unsettled(&ends));
            }
        }
        Err(Caveat::NoAdjustment { hidden: self.diagram.hidden.clone() })
    }

    /// The measured ancestors of these nodes that surely come before the cause.
    fn background(&self, parents: &[Vec<usize>], nodes: &[usize]) -> Vec<usize> {
        let is_ancestor = reach(parents, nodes.iter().copied());
        self.before_stage(&self.latest, 0).into_iter().filter(|&v| is_ancestor[v]).collect()
    }

    /// A mediator that meets the front-door criterion (Pearl, 1995).
    fn front_door(&self, parents: &[Vec<usize>]) -> Option<Plan> {
        let [cause, outcome] = [self.causes[0], self.estimand.outcome];
        let stage = Stage { cause, covariates: self.background(parents, &[cause, outcome]) };
        let is_door = |&mediator: &usize| {
            !reach(&without_edges_from(parents, &[mediator]), [outcome])[cause]
                && are_separated(&without_edges_from(parents, &[cause]), cause, mediator, &stage.covariates)
                && self.is_unconfounded(parents, &[mediator], &stage)
        };
        let mediator = self.on_the_way().into_iter().filter(|&v| v != outcome).find(is_door)?;
        Some(Plan { stages: vec![stage], route: Route::FrontDoor(mediator), ..Plan::default() })
    }

    /// All the columns that, given one set of covariates, are related to the cause, and to the outcome only through it.
    /// The cause must be a number, or have two categories.
    fn instruments(&self, parents: &[Vec<usize>]) -> Option<Plan> {
        let [cause, outcome] = [self.causes[0], self.estimand.outcome];
        if self.estimand.table.described(cause).levels.labels.len() > 2 {
            return None;
        }
        let cut = without_edges_from(parents, &[cause]);
        let others =
            |columns: &[usize], column: usize| columns.iter().copied().filter(|&v| v != column).collect::<Vec<_>>();
        let candidates = self.before_stage(&self.latest, 0);

        // The causes of the cause that act on the outcome too; then the outcome's own; then smaller sets, in case one of
        // those is a collider.
        let mut sets = Vec::new();
        for background in [self.background(parents, &[cause]), self.background(parents, &[cause, outcome])] {
            let acts_on_outcome = |&v: &usize| !are_separated(&cut, v, outcome, &others(&background, v));
            sets.push(background.iter().copied().filter(acts_on_outcome).collect());
        }
        sets.extend(candidates.iter().map(|&v| others(&self.background(parents, &[v]), v)));
        sets.push(Vec::new());
        sets.into_iter().find_map(|covariates: Vec<usize>| {
            let is_instrument = |v: &usize| {
                !covariates.contains(v)
                    && are_separated(&cut, *v, outcome, &covariates)
                    && !are_separated(parents, *v, cause, &covariates)
            };
            let instruments: Vec<usize> = candidates.iter().copied().filter(is_instrument).collect();
            let stages = vec![Stage { cause, covariates }];
            (!instruments.is_empty()).then(|| Plan {
                stages,
                route: Route::Instruments(instruments),
                ..Plan::default()
            })
        })
    }
}
