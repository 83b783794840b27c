//! What the table says of one edge's direction.
//!
//! On a real table every model is a little wrong, and a score difference grows with the rows whichever way it points.
//! So it counts by its size for each row, and by its total only as far as the models can be exact.

use super::support::{Misfit, Support};
use super::traits::{Traits, exactness};
use crate::data::RARE;
use crate::error::Result;
use crate::features::Transformation;
use crate::graph::Allowed;
use crate::model::{Evidence, Likelihood, Reason};
use crate::numeric::memo::Memo;
use crate::numeric::parallel;
use crate::result::rounded;
use crate::score::{Arrangement, DECISIVE, FIRM, Family, Formula, Reversal, Score, Spares, Workspace};
use crate::search::neighbourhoods;

/// Fewer or more distinct values than these say no more. Past the second they only count the rows or the decimals.
const FEWEST_VALUES: usize = 6;
const MOST_VALUES: usize = 500;
/// For each row, the score difference and the collider's evidence beyond which more counts for less.
const DIFFERENCE_PER_ROW: f64 = 0.05;
const COLLIDER_PER_ROW: f64 = 0.02;
/// However inexact the models, the whole graph's score difference keeps this share of its weight, so that it breaks ties.
const LEAST_EXACT: f64 = 0.3;

/// The least support at which the whole graph is fitted with the edge turned round.
const LEAST_TESTED: f64 = 0.5;

/// Even in `size` up to about `knee`, and then its logarithm.
fn damped(size: f64, knee: f64) -> f64 {
    (size.abs() / knee).ln_1p().copysign(size)
}

fn log_values(traits: Traits) -> f64 {
    (traits.values.clamp(FEWEST_VALUES, MOST_VALUES) as f64).ln()
}

pub(super) struct EdgeTester<'a> {
    workspace: &'a Workspace<'a>,
    score: &'a Likelihood<'a>,
    graph: &'a Arrangement,
    traits: Vec<Traits>,
    shortlisted: Option<Allowed>,
    misfit: &'a Misfit,
    neighbours: Vec<Vec<usize>>,
    supports: Memo<(usize, usize), Support>,
    spares: Spares,
}

/// What was measured of one edge's direction.
pub(super) struct Measured {
    pub evidence: Evidence,
    /// What the score difference would be put down to.
    pub reason: Reason,
    /// [`Support::in_collider`] of the weaker edge of its collider.
    pub of_collider: f64,
}

impl<'a> EdgeTester<'a> {
    pub fn new(
        workspace: &'a Workspace<'a>,
        score: &'a Likelihood<'a>,
        graph: &'a Arrangement,
        misfit: &'a Misfit,
    ) -> Self {
        let traits = parallel::map(0..score.frame().width(), |v| Traits::of(score, v));
        let neighbours = graph.neighbours();
        let (shortlisted, supports) = (neighbourhoods(workspace, graph), Memo::new(usize::MAX));
        Self { workspace, score, graph, traits, shortlisted, misfit, neighbours, supports, spares: Spares::default() }
    }

    pub fn support(&self, edge: (usize, usize)) -> Result<Support> {
        if let Some(known) = self.supports.get(&edge) {
            return Ok(*known);
        }
        let support = self.misfit.support(self.workspace, self.score.study(), self.graph, edge)?;
        Ok(*self.supports.insert(edge, support))
    }

    /// An experiment needs no exact model.
    pub fn exactness(&self, (from, to): (usize, usize)) -> f64 {
        let (study, ends) = (self.score.study(), [from, to].map(|v| &*self.graph.families[v]));
        if study.was_set(from) || study.was_set(to) {
            1.0
        } else {
            rounded(exactness(self.workspace, self.score, ends, &self.neighbours))
        }
    }

    pub fn examine(&self, edge @ (from, to): (usize, usize)) -> Result<Measured> {
        let (study, rows) = (self.score.study(), self.score.design(to).effective_rows());
        let is_experiment = study.was_set(from) || study.was_set(to);
        // Any table of two sets of categories can be written either way round.
        let can_differ = is_experiment || !self.score.is_categorical(from) || !self.score.is_categorical(to);
        let (mut difference, mut robust, mut reason) = (0.0, 0.0, Reason::Experiment);
        if can_differ {
            let contest = Reversal::alone(self.workspace, self.graph, edge)?;
            difference = contest.score_difference();
            robust = if difference.abs() > 1.0 {
                self.as_normal_scores(&contest)?.clamp(difference.min(0.0), difference.max(0.0))
            } else {
                difference
            };
            reason = if is_experiment { reason } else { self.curve_or_noise(&contest, difference)? };
        }
        let (support, in_collider) = self.support(edge).map(|own| (own.probability, own.in_collider()))?;
        let (mut opened, mut of_collider) = (0.0, 1.0);
        for &other in self.graph.families[to]
            .parents()
            .iter()
            .filter(|&&other| other != from && !self.graph.are_adjacent(from, other))
            .filter(|&&other| !self.exclude_each_other(from, to) && !self.exclude_each_other(other, to))
        {
            let weaker = self.support((other, to))?.in_collider().min(in_collider);
            let own = self.opened_by(from, to, other)?;
            if own * weaker > opened * of_collider {
                (opened, of_collider) = (own, weaker);
            }
        }
        // If both ends have the same other parents, turning the edge in the graph is the contest above once more.
        // It then counts in full only for a firm score difference.
        let is_covered = self.graph.families[to].formula.without(from).parents == self.graph.families[from].parents();
        let in_graph = match is_covered {
            true => robust * DECISIVE / FIRM,
            // The test is dear, and an edge that is probably not there would gain next to nothing from it.
            false if support < LEAST_TESTED => 0.0,
            false => {
                let allowed = self.shortlisted.as_ref().unwrap_or(self.workspace.allowed);
                let (workspace, mut turned) =
                    (Workspace { allowed, ..self.workspace.clone() }, self.spares.copy(self.graph));
                let reversal = Reversal::in_graph(&workspace, self.graph, &mut turned, edge)?;
                self.spares.keep(turned);
                reversal.map_or(DECISIVE, |reversal| reversal.score_difference())
            }
        };

        let (cause, effect, inflation) = (self.traits[from], self.traits[to], study.excess_inflation(from, to));
        // Missing values were drawn from the very model that is on trial.
        let seen =
            (cause.observed as f64 * effect.observed as f64 / (self.score.frame().height() as f64).powi(2)).powi(2);
        let exact = self.exactness(edge);
        // The prior counts only as far as the models may be wrong.
        let (prior, fit, collider) = (1.0 - exact, seen * support, seen * of_collider);
        let evidence = Evidence {
            fewer_values: rounded(prior * (log_values(effect) - log_values(cause))),
            heap: rounded(prior * (f64::from(effect.has_point_mass) - f64::from(cause.has_point_mass))),
            even_levels: rounded(prior * (f64::from(cause.is_even) - f64::from(effect.is_even))),
            fewer_gaps: rounded(prior * f64::from(cause.observed.cmp(&effect.observed) as i8)),
            lead: rounded(fit * damped(difference / inflation / rows, DIFFERENCE_PER_ROW)),
            collider: rounded(collider * damped(opened / inflation / rows, COLLIDER_PER_ROW)),
            exact_lead: rounded(exact * fit * damped(robust / inflation, DECISIVE)),
            exact_collider: rounded(exact * collider * damped(opened / inflation, DECISIVE)),
            exact_graph: rounded(exact.max(LEAST_EXACT) * fit * (in_graph / DECISIVE).clamp(-1.0, 1.0)),
        };
        Ok(Measured { evidence, reason, of_collider })
    }

    /// Whether two columns of 0 and 1 are never 1 together, as the dummies of one factor are. Anything that acts on the
    /// factor then looks like a collider.
    fn exclude_each_other(&self, a: usize, b: usize) -> bool {
        let [Some(a), Some(b)] = [a, b].map(|v| self.score.design(a).ties(v).filter(|ties| ties.counts.len() == 2))
        else {
            return false;
        };
        let expected = a.counts[1] * b.counts[1] / a.of_row.len() as f64;
        expected > RARE as f64 && !a.of_row.iter().zip(&b.of_row).any(|(&a, &b)| a == 1 && b == 1)
    }

    /// The score difference with the columns as normal scores, which takes away what their own shapes gave.
    fn as_normal_scores(&self, contest: &Reversal) -> Result<f64> {
        contest.score_difference_by(|Family { formula, .. }| {
            let changes = |v: &usize| self.score.design(formula.child).transforms(*v, Transformation::NormalScores);
            let is_new = formula.parents.iter().chain([&formula.child]).any(changes);
            Ok(self
                .score
                .fit(&formula.on_scale(if is_new { Transformation::NormalScores } else { Transformation::Recorded }))?
                .score)
        })
    }

    /// A curve gives the score difference if most of it is left when all noise is taken to be normal, on the effect's scale.
    fn curve_or_noise(&self, contest: &Reversal, difference: f64) -> Result<Reason> {
        let with_normal_noise = |Family { formula, .. }: &Family| {
            let family = self.score.fit(&formula.on_scale(contest.ours[1].formula.transformation))?;
            Ok(family.least_squares_score(self.score.design(formula.child)))
        };
        let may_be_curve = difference > DECISIVE && !self.score.is_categorical(contest.ours[0].child());
        Ok(if may_be_curve && contest.score_difference_by(with_normal_noise)? > difference / 2.0 {
            Reason::Curve
        } else {
            Reason::Noise
        })
    }

    /// How much more two variables that no edge joins tell of each other once the one between them
    /// is known. It is positive at a collider, and negative along a chain.
    pub fn opened_by(&self, a: usize, middle: usize, b: usize) -> Result<f64> {
        let (earlier, later) = if self.graph.position(a) < self.graph.position(b) { (a, b) } else { (b, a) };
        let without = self.graph.families[later].formula.without(middle).with_terms_only();
        // A parent that tells nothing is still penalised for its coefficients, which is no evidence.
        let told = |formula: &Formula| -> Result<f64> {
            let (without, with) = (self.score.fit(formula)?, self.score.fit(&formula.with(&[earlier]))?);
            Ok(with.likelihood_ratio(&without, self.score.design(later)).max(0.0))
        };
        Ok(told(&without.with(&[middle]))? - told(&without)?)
    }
}
