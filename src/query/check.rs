//! A user's graph, held against the table.

use std::sync::Arc;

use crate::confidence::direction::{Direction, Orienter};
use crate::confidence::support::Misfit;
use crate::data::{AsTable, Diagnostic};
use crate::discover::TableFit;
use crate::error::Result;
use crate::graph::{Allowed, Link, MixedGraph, reach};
use crate::model::{CausalModel, Likelihood, Reason};
use crate::numeric::parallel;
use crate::numeric::special::critical_value;
use crate::numeric::stats::least_by;
use crate::progress::Stage;
use crate::score::{Arrangement, DECISIVE, Family, Interactions, Request, Reversal, Score, Workspace};

/// A drawn edge was not picked from among many, so it need only pass a test of its own, at this level.
const LEVEL: f64 = 0.01;
/// A drawn arrow is itself as good as a decided edge, so the table needs the square of those odds to overrule it.
const OVERRULING_CONFIDENCE: f64 = 0.97;

/// What a table says against a graph. It prints as what to do first, and a table of the objections.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Check {
    /// All of them, the strongest first. The next three lists hold those of each kind.
    pub objections: Vec<Objection>,
    /// The edges that the table calls for and the graph lacks, each in the direction that fits best.
    pub missing: Vec<Objection>,
    /// The graph's edges that explain no more than noise would.
    pub unsupported: Vec<Objection>,
    /// The graph's edges, as it has them, that the table would decidedly turn round.
    pub reversed: Vec<Objection>,
    /// The graph with every objection met, among the table's variables: a latent common cause is a confounded edge.
    /// In JSON it is DAGitty's text.
    #[cfg_attr(feature = "serde", serde(serialize_with = "as_dagitty"))]
    pub mended: MixedGraph,
    /// The table's variables that the graph does not name. They were taken to have no edges.
    pub unnamed: Vec<String>,
    /// Reasons to doubt the table.
    pub diagnostics: Vec<Diagnostic>,
}

#[cfg(feature = "serde")]
fn as_dagitty<S: serde::Serializer>(graph: &MixedGraph, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&graph.to_dagitty())
}

/// What is wrong with an edge.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Fault {
    /// The table calls for it, and the graph lacks it.
    Missing,
    /// It explains no more than noise would.
    Unsupported,
    /// The table would decidedly turn it round.
    Reversed,
}

/// An edge to add, to remove or to turn round.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Objection {
    /// Which of the three it is.
    pub fault: Fault,
    /// The cause.
    pub from: String,
    /// The effect.
    pub to: String,
    /// How far the change would lower the graph's penalised deviance. 6 is odds of 20 to 1.
    pub evidence: f64,
    /// Whether the mended graph has an arrow here. A missing edge whose direction is in doubt is undecided there.
    pub decided: bool,
    /// For an edge to turn round, what decides the other direction.
    pub reason: Option<Reason>,
}

impl Check {
    /// Whether the table has nothing to say against the graph.
    pub fn is_clear(&self) -> bool {
        self.objections.is_empty()
    }
}

/// Lists the edges that a model's graph lacks, those that the table does not support, and those that it
/// would turn round. Each change is made before the next is judged, so one fault is listed once.
///
/// ```
/// use npvar::{CausalModel, Dag, simulate::Simulation};
///
/// let data = Simulation::chain(3).sample(1000)?.data;
/// let drawn = Dag::from_edges(["x0", "x1", "x2"], [("x0", "x1"), ("x0", "x2")])?;
/// let check = npvar::check(&data, &CausalModel::fit(&data, &drawn)?)?;
/// assert_eq!((&check.missing[0].from[..], &check.unsupported[0].from[..]), ("x1", "x0"));
/// assert!(npvar::check(&data, &CausalModel::fit(&data, &check.mended)?)?.is_clear());
/// # Ok::<(), npvar::Error>(())
/// ```
///
/// # Errors
///
/// If the table lacks one of the graph's variables, or the observer cancels.
pub fn check(data: &impl AsTable, model: &CausalModel) -> Result<Check> {
    check_fit(&model.on(data)?)
}

pub(crate) fn check_fit(model: &TableFit) -> Result<Check> {
    let (frame, prepared, graph) = (&model.imputed, &model.prepared, model.graph.among_variables(&model.imputed));
    let (links, all) = (graph.links_among(frame)?, Allowed::all(frame.width()));
    let score = Likelihood::new(frame, &prepared.study, model.options.penalty);
    let workspace = Workspace { frame, allowed: &all, watch: model.options.observer.watch(), score: &score };
    workspace.watch.begin(Stage::Checking, 3 * frame.width())?;
    let mut audit = Audit::new(&workspace, &score, model, &links)?;
    audit.add_and_turn()?;
    let unsupported = parallel::try_map(&audit.graph.families, |family| audit.unsupported(family.clone()))?.concat();
    let mut objections = [audit.objections, unsupported].concat();
    objections.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
    let unnamed: Vec<String> =
        frame.names().iter().filter(|name| graph.names.index_of(name).is_none()).cloned().collect();
    let mended = mend(graph.over(graph.names().iter().chain(&unnamed))?, &mut objections)?;
    let with_fault = |fault: Fault| objections.iter().filter(|own| own.fault == fault).cloned().collect();
    let [missing, unsupported, reversed] = [Fault::Missing, Fault::Unsupported, Fault::Reversed].map(with_fault);
    Ok(Check { objections, missing, unsupported, reversed, mended, unnamed, diagnostics: prepared.diagnostics.clone() })
}

/// The graph with each objection met. An arrow that would close a cycle is left undecided, and its objection says so.
fn mend(graph: MixedGraph, objections: &mut [Objection]) -> Result<MixedGraph> {
    let is_between = |own: &Objection, a: &str, b: &str| [(a, b), (b, a)].contains(&(&own.from, &own.to));
    let mut edges: Vec<(&str, &str, Link)> = graph.edges().collect();
    edges.retain(|&(a, b, link)| link == Link::Confounded || !objections.iter().any(|own| is_between(own, a, b)));
    let mut arrows = MixedGraph::new(graph.names(), edges.clone())?.arrows()?;
    let unsupported: Vec<Objection> =
        objections.iter().filter(|own| own.fault == Fault::Unsupported).cloned().collect();
    for Objection { fault, from, to, decided, .. } in objections {
        let (from, to) = if *fault == Fault::Reversed { (to, from) } else { (from, to) };
        let is_kept = !unsupported.iter().any(|own| is_between(own, from, to));
        *decided = *decided && is_kept && arrows.add_edge(from, to).is_ok();
        if is_kept {
            edges.push((from, to, if *decided { Link::Directed } else { Link::Undecided }));
        }
    }
    let MixedGraph { links, .. } = MixedGraph::with_leaning(graph.names(), edges, graph.leans)?;
    Ok(MixedGraph { links, ..graph })
}

/// A graph as it is being mended.
struct Audit<'a> {
    workspace: &'a Workspace<'a>,
    score: &'a Likelihood<'a>,
    knowledge: &'a Allowed,
    links: &'a [(usize, usize, Link)],
    graph: Arrangement,
    objections: Vec<Objection>,
}

/// An edge to add, or else one to turn round, with the families that change.
struct EdgeChange {
    edge: (usize, usize),
    gain: f64,
    families: Vec<Arc<Family>>,
    reason: Option<Reason>,
}

impl<'a> Audit<'a> {
    fn new(
        workspace: &'a Workspace<'a>,
        score: &'a Likelihood<'a>,
        model: &'a TableFit,
        links: &'a [(usize, usize, Link)],
    ) -> Result<Self> {
        // A hidden cause makes the later of its two effects depend on the earlier one's parents too.
        let mut formulas = model.formulas.clone();
        for &(a, b, _) in links.iter().filter(|link| link.2 == Link::Confounded) {
            let (earlier, later) = if formulas[a].has(b) { (b, a) } else { (a, b) };
            formulas[later] = formulas[later].with(&formulas[earlier].parents);
        }
        let families = parallel::try_map(&formulas, |formula| {
            workspace.watch.advance(1)?;
            workspace.best_form(formula, Interactions::Joint)
        })?;
        let graph = Arrangement::of_families(families).map_err(|cycle| workspace.frame.cycle(cycle))?;
        Ok(Self { workspace, score, knowledge: &model.prepared.allowed, links, graph, objections: Vec::new() })
    }

    fn objection(&self, fault: Fault, (from, to): (usize, usize), evidence: f64) -> Objection {
        let [from, to] = [from, to].map(|v| self.workspace.frame.name(v).to_owned());
        Objection { fault, from, to, evidence, decided: false, reason: None }
    }

    /// Whether the user's graph has an arrow or an undecided edge between two variables.
    fn is_drawn(&self, from: usize, to: usize) -> bool {
        self.links
            .iter()
            .any(|&(a, b, link)| link != Link::Confounded && ((a, b) == (from, to) || (b, a) == (from, to)))
    }

    /// Makes the changes that lower the score, the best first, until none does.
    fn add_and_turn(&mut self) -> Result<()> {
        loop {
            let (children, all) = (self.graph.children(), 0..self.graph.families.len());
            let turns = self.links.iter().filter(|link| link.2 != Link::Confounded);
            let mut changes: Vec<EdgeChange> =
                parallel::try_map(all, |v| self.addition(v, &children))?.into_iter().flatten().collect();
            changes.extend(parallel::try_map(turns, |&link| self.reversal(link))?.into_iter().flatten());
            changes.sort_by(|a, b| b.gain.total_cmp(&a.gain));
            // A fault also shows, more weakly, in the variables around it. Those wait for the next round.
            let Some(best) = changes.first().map(|change| change.gain) else { break };
            let mut is_stale = vec![false; self.graph.families.len()];
            for change in changes.into_iter().take_while(|change| change.gain >= best / 2.0) {
                let (from, to) = change.edge;
                if let Some(graph) = self.with(&change.families).filter(|_| !is_stale[from] && !is_stale[to]) {
                    (is_stale[from], is_stale[to]) = (true, true);
                    self.record(&change, &graph)?;
                    self.graph = graph;
                }
            }
        }
        self.workspace.watch.advance(self.graph.families.len())
    }

    /// `graph` has the change. A missing edge is listed the way that `discover` would point it there.
    fn record(&mut self, change: &EdgeChange, graph: &Arrangement) -> Result<()> {
        if let [family] = &change.families[..] {
            let added = family.parents().iter().filter(|&&parent| !self.graph.families[family.child()].has(parent));
            let misfit = Misfit::default();
            let orienter = Orienter::new(self.workspace, self.score, graph, &misfit);
            for edge @ (from, to) in added.map(|&parent| (parent, family.child())).collect::<Vec<_>>() {
                let is_known = self.knowledge.settles(from, to);
                let mut direction =
                    if is_known { Direction::of(Reason::Knowledge) } else { orienter.in_context(edge)? };
                let objection = self.objection(
                    Fault::Missing,
                    if direction.log_odds < 0.0 { (to, from) } else { edge },
                    change.gain,
                );
                direction.log_odds = direction.log_odds.abs();
                self.objections.push(Objection { decided: direction.is_decided(), ..objection });
            }
        } else if change.reason.is_some() {
            let objection = self.objection(Fault::Reversed, change.edge, change.gain);
            self.objections.push(Objection { decided: true, reason: change.reason, ..objection });
        }
        Ok(())
    }

    /// The best parent that a variable lacks, or the best two if they only show together.
    fn addition(&self, child: usize, children: &[Vec<usize>]) -> Result<Option<EdgeChange>> {
        let (family, is_below) = (&self.graph.families[child], reach(children, [child]));
        let candidates: Vec<usize> =
            (0..children.len()).filter(|&v| !is_below[v] && self.knowledge.permits(v, child)).collect();
        let whole =
            self.workspace.extend(Request::anew(family.clone(), &candidates), family.parents(), Interactions::Joint)?;
        let added: Vec<usize> = whole.parents().iter().copied().filter(|&parent| !family.has(parent)).collect();
        let mut singles = Vec::new();
        for &parent in &added {
            let alone = if added.len() == 1 {
                whole.clone()
            } else {
                self.workspace.best_form(&family.formula.with(&[parent]), Interactions::Pairs)?
            };
            if self.gain(&alone, parent)? > 0.0 || self.gain(&whole, parent)? > 0.0 {
                singles.push((parent, if alone.score < family.score { alone } else { whole.clone() }));
            }
        }
        let fewest = singles.iter().map(|(_, larger)| larger.parents().len()).min();
        let best = least_by(
            singles.into_iter().filter(|(_, larger)| Some(larger.parents().len()) == fewest),
            |(_, larger)| larger.score,
        );
        Ok(best.map(|(parent, larger)| EdgeChange {
            edge: (parent, child),
            gain: family.score - larger.score,
            families: vec![larger],
            reason: None,
        }))
    }

    /// An undecided edge turns whenever that fits better, and an arrow only if the other direction is sure.
    fn reversal(&self, (a, b, link): (usize, usize, Link)) -> Result<Option<EdgeChange>> {
        let (from, to) = if self.graph.families[b].has(a) { (a, b) } else { (b, a) };
        if (link == Link::Directed && from != a) || self.knowledge.settles(from, to) {
            return Ok(None);
        }
        let reversal = Reversal::in_place(self.workspace, &self.graph, (from, to))?;
        let (gain, families) = (-reversal.score_difference(), reversal.rival);
        let Some(turned) = (gain > DECISIVE).then(|| self.with(&families)).flatten() else {
            return Ok(None);
        };
        let reason = if link == Link::Directed {
            let direction =
                Orienter::new(self.workspace, self.score, &turned, &Misfit::default()).in_context((to, from))?;
            if direction.confidence() < OVERRULING_CONFIDENCE {
                return Ok(None);
            }
            Some(direction.reason())
        } else {
            None
        };
        Ok(Some(EdgeChange { edge: (from, to), gain, families, reason }))
    }

    /// How far a parent lowers the score. Imputed values do not count.
    fn gain(&self, family: &Family, parent: usize) -> Result<f64> {
        if [parent, family.child()].iter().any(|&v| self.workspace.frame.has_missing(v)) {
            return self.score.observed_gain(family, parent);
        }
        Ok(self.workspace.best_form(&family.formula.without(parent), Interactions::None)?.score - family.score)
    }

    fn unsupported(&self, family: Arc<Family>) -> Result<Vec<Objection>> {
        let child = family.child();
        let least_gain = (critical_value(LEVEL, 1.0) - self.score.design(child).edge_and_slope_penalty()).min(0.0);
        let margin = |family: &Family, parent: usize| match self.is_drawn(parent, child) {
            true => Ok(self.gain(family, parent)? - least_gain),
            false => Ok(f64::INFINITY),
        };
        let dropped = self.workspace.eliminate(family, margin)?.1;
        self.workspace.watch.advance(1)?;
        Ok(dropped
            .into_iter()
            .map(|(parent, margin)| self.objection(Fault::Unsupported, (parent, child), -margin - least_gain))
            .collect())
    }

    /// The graph with some families changed, unless that has a cycle.
    fn with(&self, changed: &[Arc<Family>]) -> Option<Arrangement> {
        let mut families = self.graph.families.clone();
        changed.iter().for_each(|family| families[family.child()] = family.clone());
        Arrangement::of_families(families).ok()
    }
}
