//! Each edge's direction, in three steps: its own evidence, what other edges force, and one choice of an acyclic graph.

use std::collections::BTreeMap;

use super::evidence::{EdgeTester, Measured};
use super::support::{Misfit, Support};
use crate::data::Study;
use crate::error::Result;
use crate::graph::{Cpdag, reach};
use crate::model::{Edge, Evidence, Likelihood, Reason};
use crate::numeric::link::Link;
use crate::numeric::memo::Memo;
use crate::numeric::parallel;
use crate::numeric::stats::least_by;
use crate::progress::Stage;
use crate::score::{Arrangement, FIRM, Workspace};

/// The log odds that equal variances give. They are tested at an error rate of one in a thousand.
const OF_VARIANCES: f64 = 6.9;
/// An edge is turned round only for log odds beyond this. Less is the noise of a tie.
const LEAST_TURN: f64 = 0.1;
/// With a bootstrap, each half that lacks an edge counts as this much of a vote for each direction.
const ABSENT_VOTE: f64 = 0.1;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Direction {
    /// That the edge points this way.
    pub log_odds: f64,
    /// What gave the most, or what holds it back.
    reason: Reason,
    pub evidence: Option<Evidence>,
    pub support: Support,
}

/// By parent and child.
pub(crate) type Directions = BTreeMap<(usize, usize), Direction>;

impl Direction {
    /// From a reason that no table weighs: knowledge, equal variances, or none yet.
    pub fn of(reason: Reason) -> Self {
        let log_odds = match reason {
            Reason::Knowledge => f64::INFINITY,
            Reason::Variances => OF_VARIANCES,
            _ => 0.0,
        };
        Self { log_odds, reason, evidence: None, support: Support::GIVEN }
    }

    /// A collider makes it no surer than the collider's weaker edge is: without that edge, it would be a coin toss.
    fn weighed(Measured { evidence, reason, of_collider }: Measured, support: Support) -> Self {
        let without_collider = evidence.log_odds() - evidence.parts()[2];
        let log_odds = evidence.log_odds().min(without_collider.max(Link::Logit.score((1.0 + of_collider) / 2.0)));
        Self { log_odds, reason: greatest_part(evidence, reason), evidence: Some(evidence), support }
    }

    fn reversed(self) -> Self {
        let evidence = self.evidence.map(Evidence::reversed);
        match evidence {
            Some(own) => Self { log_odds: -self.log_odds, reason: greatest_part(own, Reason::Noise), evidence, ..self },
            None if self.reason.decides() => Self { support: self.support, ..Self::of(Reason::Tie) },
            None => self,
        }
    }

    pub fn confidence(self) -> f64 {
        if self.reason == Reason::Knowledge { 1.0 } else { Link::Logit.mean(self.log_odds.max(0.0)) }
    }

    pub fn is_decided(self) -> bool {
        self.confidence() >= Edge::DECIDING_CONFIDENCE && self.is_supported()
    }

    fn is_supported(self) -> bool {
        self.support.probability >= Edge::DECIDING_SUPPORT
    }

    /// Whether it was weighed, and is left for the rules to decide.
    fn is_open(self) -> bool {
        self.evidence.is_some() && self.confidence() < Edge::DECIDING_CONFIDENCE
    }

    /// An undecided edge has a reason that says what it lacks.
    pub fn reason(self) -> Reason {
        match self.reason {
            _ if !self.is_supported() && self.support.terms.is_some_and(|terms| terms.hidden_cause > 0.0) => {
                Reason::Confounded
            }
            _ if !self.is_supported() => Reason::Unsupported,
            reason if self.is_decided() || !reason.decides() => reason,
            _ if self.log_odds > deciding_log_odds() / 2.0 => Reason::Fragile,
            _ => Reason::Tie,
        }
    }

    /// The odds are no better than those of the bootstrap's halves, of which these shares have the edge each way.
    pub fn hold_to(&mut self, frequency: f64, reverse: f64) {
        let absent = ABSENT_VOTE * (1.0 - frequency - reverse).max(0.0);
        let most = ((frequency + absent) / (reverse + absent)).ln();
        if self.reason != Reason::Knowledge && most < self.log_odds {
            self.reason = if self.is_decided() && most < deciding_log_odds() { Reason::Unstable } else { self.reason };
            self.log_odds = most;
        }
    }
}

fn deciding_log_odds() -> f64 {
    Link::Logit.score(Edge::DECIDING_CONFIDENCE)
}

/// The log odds that an edge is there and points its way.
fn as_premise(log_odds: f64, support: f64) -> f64 {
    Link::Logit.score(support * Link::Logit.mean(log_odds.min(2.0 * OF_VARIANCES))).min(log_odds).max(0.0)
}

fn greatest_part(evidence: Evidence, of_fit: Reason) -> Reason {
    let parts = evidence.parts().into_iter().zip([Reason::Traits, of_fit, Reason::Collider]);
    least_by(parts, |part| -part.0).map_or(Reason::Tie, |part| part.1)
}

/// Gives each edge its support, and leaves its direction as it is: that of an order which the caller asserts.
pub(crate) fn with_support(
    workspace: &Workspace,
    study: &Study,
    graph: &Arrangement,
    misfit: &Misfit,
    mut directions: Directions,
) -> Result<Directions> {
    parallel::try_map(directions.iter_mut(), |(&edge, direction)| {
        workspace.watch.check()?;
        misfit.support(workspace, study, graph, edge).map(|support| direction.support = support)
    })?;
    Ok(directions)
}

/// Weighs the directions of a graph's edges.
pub(crate) struct Orienter<'a> {
    tester: EdgeTester<'a>,
    workspace: &'a Workspace<'a>,
    graph: &'a Arrangement,
    chains: Memo<[usize; 3], f64>,
}

impl<'a> Orienter<'a> {
    pub fn new(
        workspace: &'a Workspace<'a>,
        score: &'a Likelihood<'a>,
        graph: &'a Arrangement,
        misfit: &'a Misfit,
    ) -> Self {
        Self {
            tester: EdgeTester::new(workspace, score, graph, misfit),
            workspace,
            graph,
            chains: Memo::new(usize::MAX),
        }
    }

    /// All three steps, from what the knowledge and the variances have settled.
    pub fn orient(&self, mut directions: Directions) -> Result<Directions> {
        self.workspace.watch.begin(Stage::Orienting, 2 * directions.len())?;
        parallel::try_map(directions.iter_mut(), |(&edge, direction)| {
            direction.support = self.tester.support(edge)?;
            if direction.reason == Reason::Tie {
                *direction = Direction::weighed(self.tester.examine(edge)?, direction.support);
            }
            self.workspace.watch.advance(1)
        })?;
        self.test_chains(&directions)?;
        self.propagate(&mut directions)?;
        Ok(self.acyclic(directions))
    }

    /// Makes the tests that Meek's first rule will ask for, on all threads. On a dense graph they are many.
    fn test_chains(&self, directions: &Directions) -> Result<()> {
        let pattern = self.pattern(directions);
        parallel::try_map(directions, |(&(from, to), direction)| {
            if direction.is_open() {
                pattern.unshielded_parents(from, to).for_each(|(parent, _)| _ = self.chain(parent, from, to));
            }
            self.workspace.watch.advance(1)
        })
        .map(drop)
    }

    /// The arrows, each as firm as its odds and its support.
    fn pattern(&self, directions: &Directions) -> Cpdag<impl Fn(usize, usize, usize) -> f64 + use<'_, 'a>> {
        let arrows = directions
            .iter()
            .map(|(&edge, direction)| (edge, as_premise(direction.log_odds, direction.support.probability)))
            .collect();
        Cpdag::new(self.graph.order.len(), arrows, |a, b, c| self.chain(a, b, c))
    }

    /// The log odds that a − b − c is no collider. A firm score difference for that is just enough to decide.
    fn chain(&self, a: usize, b: usize, c: usize) -> f64 {
        let test = || self.tester.opened_by(a, b, c).map_or(0.0, |opened| -opened / FIRM * deciding_log_odds());
        *self.chains.get_or(&[a, b, c], test)
    }

    /// Adds what Meek's rules force. A forced edge is no firmer than what forced it, and gains only as far as its models can be exact.
    fn propagate(&self, directions: &mut Directions) -> Result<()> {
        let open: Vec<_> =
            directions.iter().filter(|(_, direction)| direction.is_open()).map(|(&edge, _)| edge).collect();
        let forces: BTreeMap<_, _> = open.iter().map(|&edge| (edge, self.tester.exactness(edge))).collect();
        let mut pattern = self.pattern(directions);
        pattern.propagate(&open, |edge, firmness| {
            let (own, firmness) = (directions[&edge], firmness.min(OF_VARIANCES));
            as_premise(firmness.min(own.log_odds + forces[&edge] * firmness), own.support.probability)
        });
        for (edge, direction) in
            directions.iter_mut().filter(|(edge, direction)| pattern.arrows[edge] > direction.log_odds.max(0.0))
        {
            direction.reason = if pattern.arrows[edge] > 2.0 * direction.log_odds || direction.reason == Reason::Tie {
                Reason::Forced
            } else {
                direction.reason
            };
            direction.log_odds = pattern.arrows[edge];
        }
        self.workspace.watch.check()
    }

    /// One edge, with the edges into its cause weighed too in case they force it.
    pub fn in_context(&self, edge @ (from, _): (usize, usize)) -> Result<Direction> {
        let mut directions: Directions = self.graph.edges().map(|edge| (edge, Direction::of(Reason::Tie))).collect();
        for edge in self.graph.families[from].parents().iter().map(|&parent| (parent, from)).chain([edge]) {
            directions.insert(edge, Direction::weighed(self.tester.examine(edge)?, self.tester.support(edge)?));
        }
        self.propagate(&mut directions).map(|()| directions[&edge])
    }

    /// Each edge the way that its odds favour, the surest first. One that would close a cycle goes the other way.
    fn acyclic(&self, directions: Directions) -> Directions {
        let (width, allowed) = (self.graph.order.len(), self.workspace.allowed);
        let mut edges: Vec<_> = directions.into_iter().collect();
        if edges.iter().all(|(_, direction)| direction.log_odds >= -LEAST_TURN) {
            return edges.into_iter().collect();
        }
        edges.sort_by(|a, b| b.1.log_odds.abs().total_cmp(&a.1.log_odds.abs()));
        let mut before: Vec<Vec<usize>> = (0..width).map(|v| allowed.predecessors(v).collect()).collect();
        // An edge that the knowledge allows only one way goes in first, so that it never has to give way.
        edges
            .iter()
            .filter(|((from, to), _)| allowed.settles(*from, *to))
            .for_each(|&((from, to), _)| before[to].push(from));
        let mut turned = Directions::new();
        for ((from, to), direction) in edges {
            let is_turned =
                if direction.log_odds < -LEAST_TURN { !reach(&before, [to])[from] } else { reach(&before, [from])[to] };
            let (edge, direction) =
                if is_turned { ((to, from), direction.reversed()) } else { ((from, to), direction) };
            before[edge.1].push(edge.0);
            turned.insert(edge, direction);
        }
        turned
    }
}
