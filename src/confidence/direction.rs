//! Which directions the table decides.
//!
//! On a real table every model is a little wrong, and a lead in cost grows with the rows whichever
//! way it points. So a lead counts only if it survives other rows and other scales.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use crate::error::Result;
use crate::features::Transformation;
use crate::graph::Pattern;
use crate::model::Reason;
use crate::numeric::parallel;
use crate::progress::Stage;
use crate::score::{Arrangement, DECISIVE, FIRM, Family, Formula, Likelihood, Reversal, Score, Workspace};

/// The reason of each edge, as (parent, child).
pub(crate) type Reasons = BTreeMap<(usize, usize), Reason>;

/// Tests the directions of a graph's edges.
pub(crate) struct Judge<'a> {
    workspace: &'a Workspace<'a>,
    score: &'a Likelihood<'a>,
    graph: &'a Arrangement,
    halves: OnceLock<[Likelihood<'a>; 2]>,
}

impl<'a> Judge<'a> {
    pub fn new(workspace: &'a Workspace<'a>, score: &'a Likelihood<'a>, graph: &'a Arrangement) -> Self {
        Self { workspace, score, graph, halves: OnceLock::new() }
    }

    /// Gives each edge that is a tie or fragile so far the reason that its own evidence supports.
    pub fn test_each_edge(&self, reasons: &mut Reasons) -> Result<()> {
        self.workspace.watch.begin(Stage::Orienting, reasons.len())?;
        parallel::try_map(reasons.iter_mut(), |(&edge, reason)| {
            if matches!(reason, Reason::Tie | Reason::Fragile) {
                *reason = self.own_evidence(edge)?;
            }
            self.workspace.watch.advance(1)
        })
        .map(drop)
    }

    /// Decides the edges that Meek's rules force.
    pub fn propagate(&self, reasons: &mut Reasons) -> Result<()> {
        let with =
            |test: fn(Reason) -> bool| reasons.iter().filter(move |(_, reason)| test(**reason)).map(|(&edge, _)| edge);
        let open: Vec<_> = with(|reason| matches!(reason, Reason::Tie | Reason::Fragile)).collect();
        let mut pattern = Pattern::new(self.graph.order.len(), self.graph.edges(), with(Reason::decides));
        let mut tested = BTreeMap::new();
        let is_closed =
            |a: usize, b: usize, c: usize| self.opened_by(a, b, c).is_ok_and(|opened| -opened > self.firm_lead((b, c)));
        let is_chain = |a: usize, b: usize, c: usize| *tested.entry((a, b, c)).or_insert_with(|| is_closed(a, b, c));
        for edge in pattern.propagate(&open, is_chain) {
            reasons.insert(edge, Reason::Forced);
        }
        self.workspace.watch.check()
    }

    /// The reason of one edge, with the edges into its cause tested too in case they force it.
    pub fn in_context(&self, edge @ (from, _): (usize, usize)) -> Result<Reason> {
        let mut reasons = Reasons::new();
        for edge in self.graph.families[from].parents().iter().map(|&parent| (parent, from)).chain([edge]) {
            reasons.insert(edge, self.own_evidence(edge)?);
        }
        self.propagate(&mut reasons).map(|()| reasons[&edge])
    }

    fn own_evidence(&self, edge @ (from, to): (usize, usize)) -> Result<Reason> {
        let study = self.score.study();
        let is_experiment = study.was_set(from) || study.was_set(to);
        // Any table of two sets of labels can be written either way round.
        let (mut lead, can_differ) =
            (0.0, is_experiment || !self.score.is_categorical(from) || !self.score.is_categorical(to));
        if can_differ {
            let contest = Reversal::alone(self.workspace, self.graph, edge)?;
            lead = contest.lead();
            if lead > self.firm_lead(edge) && self.survives(&contest, lead, self.firm_lead(edge) / 2.0)? {
                return if is_experiment { Ok(Reason::Experiment) } else { self.curve_or_noise(&contest, lead) };
            }
        }
        if lead > -self.firm_lead(edge) && self.is_firm_collider(edge)? {
            return Ok(Reason::Collider);
        }
        Ok(if lead.abs() > DECISIVE { Reason::Fragile } else { Reason::Tie })
    }

    /// The lead that a direction needs. On a long table it is a hundredth for each row, which misfit alone can give.
    fn firm_lead(&self, (from, to): (usize, usize)) -> f64 {
        FIRM.max(0.01 * self.score.design(to).evidence()) * self.score.study().excess_inflation(from, to)
    }

    /// Whether so much of a lead is left with the columns as normal scores, and in each half of the rows.
    fn survives(&self, contest: &Reversal, lead: f64, least: f64) -> Result<bool> {
        let as_scores = |Family { formula, .. }: &Family| {
            let changes = |v: &usize| self.score.design(formula.child).transforms(*v, Transformation::NormalScores);
            let is_new = formula.parents.iter().chain([&formula.child]).any(changes);
            Ok(self
                .score
                .fit(&formula.on_scale(if is_new { Transformation::NormalScores } else { Transformation::Recorded }))?
                .cost)
        };
        let in_half = |half: usize| {
            Ok::<_, crate::Error>(contest.lead_by(|family| Ok(self.halves()[half].fit(&family.formula)?.cost))? > least)
        };
        // A half's lead has a standard deviation near √(2 lead), so chance cannot take a tenfold one below the least.
        Ok(contest.lead_by(as_scores)? > least && (lead > 10.0 * least || (in_half(0)? && in_half(1)?)))
    }

    /// A curve decides if most of the lead is left when all noise is taken to be normal, on the effect's scale.
    fn curve_or_noise(&self, contest: &Reversal, lead: f64) -> Result<Reason> {
        let with_normal_noise = |Family { formula, .. }: &Family| {
            let family = self.score.fit(&formula.on_scale(contest.ours[1].formula.transformation))?;
            Ok(family.least_squares_cost(self.score.design(formula.child)))
        };
        let has_labels = self.score.is_categorical(contest.ours[0].child());
        Ok(if !has_labels && contest.lead_by(with_normal_noise)? > lead / 2.0 { Reason::Curve } else { Reason::Noise })
    }

    /// Whether the cause and another parent are related given their child and not otherwise, and no
    /// rival graph with this edge turned round fits nearly as well.
    fn is_firm_collider(&self, edge @ (from, to): (usize, usize)) -> Result<bool> {
        for &other in self.graph.families[to].parents() {
            if other != from
                && !self.graph.are_adjacent(from, other)
                && self.opened_by(from, to, other)? > self.firm_lead(edge) * 2.0 / 3.0
            {
                let rival = Reversal::in_graph(self.workspace, self.graph, edge)?;
                return Ok(rival.is_none_or(|(reversal, _)| reversal.lead() > DECISIVE));
            }
        }
        Ok(false)
    }

    /// How much more two variables that no edge joins tell of each other once the one between them
    /// is known. It is positive at a collider, and negative along a chain.
    fn opened_by(&self, a: usize, middle: usize, b: usize) -> Result<f64> {
        let (earlier, later) = if self.graph.position(a) < self.graph.position(b) { (a, b) } else { (b, a) };
        let without = self.graph.families[later].formula.without(middle).with_terms_only();
        // A parent that tells nothing still costs its coefficients, which is no evidence.
        let told = |formula: &Formula| -> Result<f64> {
            let gain = self.score.fit(formula)?.cost - self.score.fit(&formula.with(&[earlier]))?.cost;
            Ok((gain + self.score.design(later).edge_cost()).max(0.0))
        };
        Ok(told(&without.with(&[middle]))? - told(&without)?)
    }

    fn halves(&self) -> &[Likelihood<'a>; 2] {
        let frame = self.score.frame();
        let half =
            |first: usize| self.score.on(&frame.with_rows(&(first..frame.height()).step_by(2).collect::<Vec<_>>()));
        self.halves.get_or_init(|| [0, 1].map(half))
    }
}
