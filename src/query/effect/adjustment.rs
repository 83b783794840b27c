//! What to adjust for.

use super::Caveat;
use crate::data::Frame;
use crate::error::{Error, Result};
use crate::graph::{Link, MixedGraph, are_separated, children_of, reach};
use crate::model::Prepared;
use crate::numeric::special::critical_value;
use crate::progress::Watch;
use crate::score::{Formula, Interactions, Likelihood, Request, Score, Workspace};

/// The most ways of directing the undecided edges whose effects are estimated.
const MOST_PLANS: usize = 8;

/// A graph among a frame's variables.
pub(super) struct Diagram {
    /// Each variable's parents, under each way of directing the undecided edges, the likeliest first.
    orientations: Vec<Vec<Vec<usize>>>,
    links: Vec<(usize, usize, Link)>,
    /// Whether the graph has each variable.
    named: Vec<bool>,
}

/// How the effect is estimated under one orientation.
#[derive(PartialEq)]
pub(super) struct Plan {
    /// Whether the outcome is a cause of the cause, which leaves no effect.
    pub is_upstream: bool,
    pub adjusted: Vec<usize>,
    /// The mediators and the outcome.
    pub on_the_way: Vec<usize>,
}

impl Diagram {
    pub fn given(graph: &MixedGraph, frame: &Frame, ends: [usize; 2]) -> Result<Self> {
        let diagram = Self::new(&graph.without_latent(), frame, graph.leans)?;
        match ends.into_iter().find(|&v| !diagram.named[v]) {
            Some(v) => Err(Error::MissingName { name: frame.name(v).to_owned(), from: "the graph" }),
            None => Ok(diagram),
        }
    }

    /// `is_fitted` says that the undecided edges are given in the directions that fit best.
    fn new(graph: &MixedGraph, frame: &Frame, is_fitted: bool) -> Result<Self> {
        let links = graph.links_among(frame)?;
        let named = (0..frame.width()).map(|v| graph.names.index_of(frame.name(v)).is_some()).collect();
        Ok(Self { orientations: crate::graph::orientations(frame.width(), &links, is_fitted), links, named })
    }

    fn confounded(&self) -> impl Iterator<Item = (usize, usize)> {
        self.links.iter().filter(|link| link.2 == Link::Confounded).map(|&(a, b, _)| (a, b))
    }

    /// The distinct plans, the likeliest first. `filled` is the prepared frame without gaps.
    pub fn plans(
        &self,
        prepared: &Prepared,
        watch: &Watch,
        filled: &Frame,
        cause: usize,
        outcome: usize,
    ) -> Result<Vec<Plan>> {
        // A sparse graph leaves out weak confounders, which add up. At this price about one useless variable gets in.
        let usual = Likelihood::new(filled, &prepared.study, 1.0).design(cause).edge_cost();
        let score = Likelihood::new(filled, &prepared.study, critical_value(1.0, filled.width().max(6) as f64) / usual);
        let allowed = crate::graph::Allowed::all(filled.width());
        let workspace = Workspace { frame: filled, allowed: &allowed, watch: watch.clone(), score: &score };

        let (mut seen, mut plans) = (Vec::new(), Vec::new());
        for parents in &self.orientations {
            let (needed, candidates, on_the_way) = self.roles(parents, prepared, cause, outcome);
            let is_upstream = reach(parents, [cause])[outcome];
            let key = (!is_upstream).then(|| candidates.clone());
            if seen.contains(&key) || seen.len() == 4 * MOST_PLANS || plans.len() == MOST_PLANS {
                continue;
            }
            seen.push(key);
            // Double selection (Belloni, Chernozhukov and Hansen): whatever predicts the cause or the outcome.
            let mut adjusted = if is_upstream { Vec::new() } else { needed.clone() };
            for formula in [Formula::new(cause, needed.clone()), Formula::new(outcome, needed).with(&[cause])] {
                if !is_upstream {
                    let request = Request::anew(score.fit(&formula)?, &candidates);
                    adjusted.extend(workspace.extend(request, &formula.parents, Interactions::None)?.parents());
                }
            }
            adjusted.retain(|&v| v != cause);
            adjusted.sort_unstable();
            adjusted.dedup();
            if !plans.iter().any(|plan: &Plan| (plan.is_upstream, &plan.adjusted) == (is_upstream, &adjusted)) {
                plans.push(Plan { is_upstream, adjusted, on_the_way });
            }
        }
        Ok(plans)
    }

    /// The variables that must be adjusted for, those that may be, and those on the way to the outcome.
    fn roles(
        &self,
        parents: &[Vec<usize>],
        prepared: &Prepared,
        cause: usize,
        outcome: usize,
    ) -> (Vec<usize>, Vec<usize>, Vec<usize>) {
        let (children, all) = (children_of(parents), 0..parents.len());
        let (below_cause, above_outcome, above_either) =
            (reach(&children, [cause]), reach(parents, [outcome]), reach(parents, [cause, outcome]));
        // Adjusting for the end of a confounded edge opens a path, so it is left alone unless it is a cause.
        let colliders = self.confounded().flat_map(|(a, b)| [a, b]).filter(|&v| !above_either[v]);
        // What is known to come later may be a mediator or a collider, by an edge too weak for the graph.
        let is_later = |&v: &usize| [cause, outcome].iter().any(|&end| prepared.allowed.must_precede(end, v));
        let later = all.clone().filter(is_later).filter(|&v| !parents[cause].contains(&v));
        let is_barred = reach(&children, colliders.chain(later).chain([cause, outcome]));
        let candidates: Vec<usize> = all.clone().filter(|&v| self.named[v] && !is_barred[v]).collect();
        let on_the_way: Vec<usize> =
            all.filter(|&v| v == outcome || (v != cause && below_cause[v] && above_outcome[v])).collect();
        let of_ends = on_the_way.iter().chain([&cause]).flat_map(|&v| &parents[v]);
        (of_ends.copied().filter(|&v| !is_barred[v]).collect(), candidates, on_the_way)
    }

    /// What the graph says against the first plan's estimate.
    pub fn caveats(&self, frame: &Frame, plans: &[Plan], cause: usize, outcome: usize) -> Vec<Caveat> {
        let is_downstream = |parents: &Vec<Vec<usize>>| reach(parents, [outcome])[cause];
        let firm = !self.orientations.iter().any(is_downstream);
        if plans[0].is_upstream {
            return vec![Caveat::Upstream { firm: plans.iter().all(|plan| plan.is_upstream) }];
        }
        let mut caveats = Vec::from_iter((!is_downstream(&self.orientations[0])).then_some(Caveat::NoPath { firm }));

        // Each confounded edge is a further variable. A back-door path is one that leaves the cause against an arrow.
        let back_door = |confounded: &[(usize, usize)]| {
            let mut parents = self.orientations[0].clone();
            parents.iter_mut().for_each(|parents| parents.retain(|&parent| parent != cause));
            for &(a, b) in confounded {
                let hidden = parents.len();
                parents.push(Vec::new());
                [a, b].into_iter().for_each(|end| parents[end].push(hidden));
            }
            !are_separated(&parents, cause, outcome, &plans[0].adjusted)
        };
        let mut in_the_way: Vec<(usize, usize)> = self.confounded().filter(|&edge| back_door(&[edge])).collect();
        if in_the_way.is_empty() && back_door(&self.confounded().collect::<Vec<_>>()) {
            in_the_way =
                self.confounded().filter(|(a, b)| [a, b].iter().any(|end| plans[0].adjusted.contains(end))).collect();
        }
        if !in_the_way.is_empty() {
            caveats.push(Caveat::Confounded {
                pairs: in_the_way
                    .into_iter()
                    .map(|(a, b)| (frame.name(a).to_owned(), frame.name(b).to_owned()))
                    .collect(),
            });
        }
        caveats
    }
}
