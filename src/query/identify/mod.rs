//! Identification: what to adjust for, so that an association is an effect.
//!
//! `diagram` holds what is known of the order, and `timing` reads it for one estimand. This file makes a plan for one
//! order of the columns, `hidden` looks for one where no adjustment is valid, and `orders` picks the orders to try.

mod diagram;
mod hidden;
mod orders;
mod timing;

pub(super) use diagram::Diagram;
use diagram::without_edges_from;
pub(super) use orders::{Identified, Order, Sensitivity};
use timing::Places;
pub(super) use timing::Timing;

use super::Caveat;
use crate::graph::{are_separated, reach};

/// How the estimand follows from the table, under one order of the columns.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Plan {
    /// One for each cause, the earliest first. With none, the outcome does not change.
    pub stages: Vec<Stage>,
    pub route: Route,
    /// Those of the estimand's that lie between the cause and the outcome.
    pub mediators: Vec<usize>,
    /// The columns that are not adjusted for, since the user's graph has them act only through the cause.
    pub instruments: Vec<usize>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Stage {
    pub cause: usize,
    /// What is adjusted for, the earlier causes too.
    pub covariates: Vec<usize>,
}

#[derive(Clone, Default, PartialEq)]
pub(super) enum Route {
    #[default]
    Adjustment,
    FrontDoor(usize),
    Instruments(Vec<usize>),
    /// Each unit is compared with itself, and with others in the same periods.
    Panel,
}

impl Plan {
    /// What is adjusted for at any stage.
    pub fn covariates(&self) -> &[usize] {
        self.stages.last().map_or(&[], |stage| &stage.covariates)
    }
}

impl Timing<'_> {
    /// Adjusts for all that comes before each cause, unless hidden variables call for less or for another route.
    fn plan(&self, places: &Places) -> Result<Plan, Caveat> {
        let outcome = self.estimand.outcome;
        let names = &self.estimand.table.names;
        for &cause in self.causes.iter().filter(|_| !self.is_settled_by_knowledge()) {
            if self.diagram.suspected.iter().any(|&pair| pair == (cause, outcome) || pair == (outcome, cause)) {
                return Err(Caveat::NoAdjustment { hidden: vec![format!("{} <-> {}", names[cause], names[outcome])] });
            }
        }
        let parents = self.oriented(places);
        let mut plan = Plan { stages: self.stages(places, |_| true), ..Plan::default() };
        if self.is_drawn && !self.is_valid(&parents, &plan.stages) {
            // If any set is valid, that of the measured ancestors is (van der Zander, Liśkiewicz and Textor, 2014).
            let ends = [&self.causes[..], &[outcome], self.estimand.by.as_slice(), &self.diagram.selected].concat();
            let is_ancestor = reach(&parents, ends);
            plan.stages = self.stages(places, |v| is_ancestor[v]);
            if !self.is_valid(&parents, &plan.stages) {
                return self.despite_hidden_cause();
            }
        }
        plan.mediators = self.estimand.mediators.iter().copied().filter(|&v| places[v] > 0).collect();
        if let ([stage], true) = (&plan.stages[..], !plan.mediators.is_empty())
            && !self.is_unconfounded(&parents, &plan.mediators, stage)
        {
            return Err(Caveat::MediatorConfounded);
        }
        if self.is_drawn && self.causes.len() == 1 {
            self.drop_instruments(&parents, &mut plan);
        }
        Ok(plan)
    }

    fn stages(&self, places: &Places, is_kept: impl Fn(usize) -> bool) -> Vec<Stage> {
        let mut stages = Vec::new();
        for (stage, &cause) in self.causes.iter().enumerate() {
            let mut covariates = self.before_stage(places, stage);
            covariates.retain(|&column| is_kept(column));
            covariates.extend(&self.causes[..stage]);
            stages.push(Stage { cause, covariates });
        }
        stages
    }

    /// Each node's possible parents, once the undecided edges that cross a cause, or lead from a mediator to the outcome, point
    /// forward in time.
    fn oriented(&self, places: &Places) -> Vec<Vec<usize>> {
        let time = |v: usize| match self.causes.iter().position(|&cause| cause == v) {
            Some(stage) => 2 * stage + 1,
            None if v == self.estimand.outcome => 2 * self.causes.len(),
            None => 2 * places[v],
        };
        let leads_to_mediator =
            |from: usize, to: usize| from == self.estimand.outcome && self.estimand.mediators.contains(&to);
        self.diagram.possible(|from, to| time(from) <= time(to) && !leads_to_mediator(from, to))
    }

    /// The sequential back-door criterion (Pearl and Robins, 1995). If a cause moves the selection of the rows, the
    /// outcome must not.
    fn is_valid(&self, parents: &[Vec<usize>], stages: &[Stage]) -> bool {
        let outcome = self.estimand.outcome;
        let selected = &self.diagram.selected;
        stages.iter().enumerate().all(|(k, &Stage { cause, ref covariates })| {
            let mut cut = without_edges_from(parents, &[cause]);
            stages[k + 1..].iter().for_each(|later| cut[later.cause].clear());
            let is_ignorable = |&node: &usize| {
                !reach(parents, [node])[cause]
                    || are_separated(parents, node, outcome, &[covariates, &[cause][..]].concat())
            };
            are_separated(&cut, cause, outcome, &[&covariates[..], selected].concat())
                && selected.iter().all(is_ignorable)
        })
    }

    /// Whether the cause and the covariates close every back door from the mediators to the outcome.
    fn is_unconfounded(&self, parents: &[Vec<usize>], mediators: &[usize], stage: &Stage) -> bool {
        let given = [&stage.covariates[..], &self.diagram.selected, &[stage.cause]].concat();
        let cut = without_edges_from(parents, mediators);
        mediators.iter().all(|&mediator| are_separated(&cut, mediator, self.estimand.outcome, &given))
    }

    /// A cause of the cause that the user's graph separates from the outcome only adds variance.
    fn drop_instruments(&self, parents: &[Vec<usize>], plan: &mut Plan) {
        let cause = self.causes[0];
        let is_ancestor = reach(parents, [cause]);
        for column in plan.covariates().to_vec() {
            if !is_ancestor[column] || Some(column) == self.estimand.by {
                continue;
            }
            let covariates: Vec<usize> = plan.covariates().iter().copied().filter(|&other| other != column).collect();
            let given = [&covariates[..], &self.diagram.selected, &[cause]].concat();
            let mut ends = plan.mediators.iter().chain([&self.estimand.outcome]);
            let stages = vec![Stage { cause, covariates }];
            if ends.all(|&end| are_separated(parents, column, end, &given)) && self.is_valid(parents, &stages) {
                plan.stages = stages;
                plan.instruments.extend(parents[cause].contains(&column).then_some(column));
            }
        }
    }
}
