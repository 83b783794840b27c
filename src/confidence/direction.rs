//! Each edge's direction, and the odds of it.

use std::collections::BTreeMap;

use super::evidence::EdgeTester;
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
/// Where no model is exact, a forced edge gains only this share of the log odds of what forces it.
const LEAST_FORCE: f64 = 0.2;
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
        Self { log_odds, reason, evidence: None }
    }

    fn weighed(evidence: Evidence, of_lead: Reason) -> Self {
        let parts = evidence.parts().into_iter().zip([Reason::Traits, of_lead, Reason::Collider]);
        let reason = least_by(parts, |part| -part.0).map_or(Reason::Tie, |part| part.1);
        Self { log_odds: evidence.log_odds(), reason, evidence: Some(evidence) }
    }

    pub fn confidence(self) -> f64 {
        if self.reason == Reason::Knowledge { 1.0 } else { Link::Logit.mean(self.log_odds.max(0.0)) }
    }

    pub fn is_decided(self) -> bool {
        self.confidence() >= Edge::DECIDING_CONFIDENCE
    }

    /// Whether it was weighed, and is left for the rules to decide.
    fn is_open(self) -> bool {
        self.evidence.is_some() && !self.is_decided()
    }

    /// An undecided edge has a reason that says what it lacks.
    pub fn reason(self) -> Reason {
        match self.reason {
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

/// Weighs the directions of a graph's edges.
pub(crate) struct Orienter<'a> {
    tester: EdgeTester<'a>,
    workspace: &'a Workspace<'a>,
    graph: &'a Arrangement,
    chains: Memo<[usize; 3], f64>,
}

impl<'a> Orienter<'a> {
    pub fn new(workspace: &'a Workspace<'a>, score: &'a Likelihood<'a>, graph: &'a Arrangement) -> Self {
        Self { tester: EdgeTester::new(workspace, score, graph), workspace, graph, chains: Memo::new(usize::MAX) }
    }

    /// Gives each edge that is a tie so far the odds of its own evidence. They may be against it.
    pub fn weigh(&self, directions: &mut Directions) -> Result<()> {
        self.workspace.watch.begin(Stage::Orienting, 2 * directions.len())?;
        parallel::try_map(directions.iter_mut(), |(&edge, direction)| {
            if direction.reason == Reason::Tie {
                let (evidence, of_lead) = self.tester.examine(edge)?;
                *direction = Direction::weighed(evidence, of_lead);
            }
            self.workspace.watch.advance(1)
        })?;
        self.test_chains(directions)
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

    /// The arrows, each as firm as its odds.
    fn pattern(&self, directions: &Directions) -> Cpdag<impl Fn(usize, usize, usize) -> f64 + use<'_, 'a>> {
        let arrows = directions.iter().map(|(&edge, direction)| (edge, direction.log_odds.max(0.0))).collect();
        Cpdag::new(self.graph.order.len(), arrows, |a, b, c| self.chain(a, b, c))
    }

    /// The log odds that a − b − c is no collider. A firm lead for that is just enough to decide.
    fn chain(&self, a: usize, b: usize, c: usize) -> f64 {
        let test = || self.tester.opened_by(a, b, c).map_or(0.0, |opened| -opened / FIRM * deciding_log_odds());
        *self.chains.get_or(&[a, b, c], test)
    }

    /// Adds what Meek's rules force. A forced edge is no firmer than what forced it.
    pub fn propagate(&self, directions: &mut Directions) -> Result<()> {
        let open: Vec<_> =
            directions.iter().filter(|(_, direction)| direction.is_open()).map(|(&edge, _)| edge).collect();
        let (mut pattern, force) = (self.pattern(directions), self.tester.exactness.max(LEAST_FORCE));
        pattern.propagate(&open, |edge, firmness| {
            let firmness = firmness.min(OF_VARIANCES);
            firmness.min(directions[&edge].log_odds + force * firmness)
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
            let (evidence, of_lead) = self.tester.examine(edge)?;
            directions.insert(edge, Direction::weighed(evidence, of_lead));
        }
        self.propagate(&mut directions).map(|()| directions[&edge])
    }

    /// Each edge the way that its odds favour, the surest first. One that would close a cycle goes the other way.
    pub fn turned(&self, directions: Directions) -> Directions {
        let (width, allowed) = (self.graph.order.len(), self.workspace.allowed);
        let mut edges: Vec<_> = directions.into_iter().collect();
        if edges.iter().all(|(_, direction)| direction.log_odds >= -LEAST_TURN) {
            return edges.into_iter().collect();
        }
        edges.sort_by(|a, b| b.1.log_odds.abs().total_cmp(&a.1.log_odds.abs()));
        let mut before: Vec<Vec<usize>> =
            (0..width).map(|v| (0..width).filter(|&u| allowed.must_precede(u, v)).collect()).collect();
        // An edge that the knowledge allows only one way goes in first, so that it never has to give way.
        edges
            .iter()
            .filter(|((from, to), _)| allowed.settles(*from, *to))
            .for_each(|&((from, to), _)| before[to].push(from));
        let mut turned = Directions::new();
        for ((from, to), direction) in edges {
            let is_turned =
                if direction.log_odds < -LEAST_TURN { !reach(&before, [to])[from] } else { reach(&before, [from])[to] };
            let (edge, direction) = match direction.evidence.filter(|_| is_turned) {
                Some(evidence) => (
                    (to, from),
                    Direction {
                        log_odds: -direction.log_odds,
                        ..Direction::weighed(evidence.reversed(), Reason::Noise)
                    },
                ),
                None if is_turned => {
                    ((to, from), if direction.reason.decides() { Direction::of(Reason::Tie) } else { direction })
                }
                None => ((from, to), direction),
            };
            before[edge.1].push(edge.0);
            turned.insert(edge, direction);
        }
        turned
    }
}
