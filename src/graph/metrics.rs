//! How far a learned graph is from the true one.
//!
//! Graphs are compared by name. Both must have the same variables, and isolated ones count.
//!
//! ```
//! use npvar::{Dag, metrics};
//!
//! let truth = Dag::from_edges(["a", "b", "c"], [("a", "b"), ("b", "c")])?;
//! let found = Dag::from_edges(["c", "b", "a"], [("a", "b"), ("c", "b"), ("a", "c")])?;
//! let comparison = metrics::compare(&found, &truth)?;
//! assert_eq!((comparison.correct, comparison.reversed, comparison.extra), (1, 1, 1));
//! assert_eq!(comparison.shd(), 2);
//! # Ok::<(), npvar::Error>(())
//! ```

use std::collections::{BTreeMap, BTreeSet};

use super::{Dag, Link, MixedGraph, Order, positions};
use crate::error::Result;

/// The edges of a learned graph, counted against the true one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Comparison {
    /// True edges that were found in the right direction.
    pub correct: usize,
    /// True edges that were found in the wrong direction.
    pub reversed: usize,
    /// True edges that were found in neither direction.
    pub missing: usize,
    /// Found edges between variables that are not adjacent.
    pub extra: usize,
}

impl Comparison {
    /// The structural Hamming distance: a missing, an extra and a reversed edge count one each.
    pub fn shd(&self) -> usize {
        self.missing + self.extra + self.reversed
    }

    /// The share of the found edges that are correct; 1 if none was found.
    pub fn precision(&self) -> f64 {
        share(self.correct, self.correct + self.reversed + self.extra)
    }

    /// The share of the true edges that were found correctly; 1 if there are none.
    pub fn recall(&self) -> f64 {
        share(self.correct, self.correct + self.reversed + self.missing)
    }
}

/// A share of nothing is 1.
fn share(part: usize, whole: usize) -> f64 {
    if whole == 0 { 1.0 } else { part as f64 / whole as f64 }
}

/// Counts the correct, reversed, missing and extra edges. Fails if the variables differ.
pub fn compare(found: &Dag, truth: &Dag) -> Result<Comparison> {
    truth.names.align(&found.names, "the found graph")?;
    let correct = found.edges().filter(|&(from, to)| truth.has_edge(from, to)).count();
    let reversed = found.edges().filter(|&(from, to)| truth.has_edge(to, from)).count();
    let (missing, extra) = (truth.edge_count() - correct - reversed, found.edge_count() - correct - reversed);
    Ok(Comparison { correct, reversed, missing, extra })
}

/// The structural Hamming distance; see [`Comparison::shd`]. Fails if the variables differ.
pub fn shd(found: &Dag, truth: &Dag) -> Result<usize> {
    Ok(compare(found, truth)?.shd())
}

/// Every measure of a graph that may have cycles, and edges that are no arrows. Each share is 1 if it is a share of nothing.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Agreement {
    /// The edges. An undecided one is correct against another. Against an arrow it goes its likelier way, if it has
    /// one, and otherwise counts as reversed.
    pub edges: Comparison,
    /// See [`sid`]. A graph with a cycle has none.
    pub sid: Option<usize>,
    /// The share of the found pairs that are joined in truth, by any kind of edge.
    pub adjacency_precision: f64,
    /// The share of the truly joined pairs that were found.
    pub adjacency_recall: f64,
    /// The share of the decided arrows that are true arrows.
    pub arrow_precision: f64,
    /// The share of the true arrows that were found and decided.
    pub arrow_recall: f64,
}

/// What joins two variables: arrows, each by whether it leads to the later name, or else another kind of edge.
#[derive(Default)]
struct Marks {
    arrows: BTreeSet<bool>,
    other: Option<(Link, Option<bool>)>,
}

impl Marks {
    fn directions(&self) -> BTreeSet<bool> {
        if self.arrows.is_empty() {
            self.other.and_then(|(_, lean)| lean).into_iter().collect()
        } else {
            self.arrows.clone()
        }
    }

    fn count(&self) -> usize {
        self.arrows.len().max(1)
    }

    fn shared_with(&self, other: &Self) -> usize {
        let kind = |pair: &Self| pair.other.filter(|_| pair.arrows.is_empty()).map(|(link, _)| link);
        if kind(self).is_some() && kind(self) == kind(other) {
            1
        } else {
            self.directions().intersection(&other.directions()).count()
        }
    }
}

fn pairs(graph: &MixedGraph) -> BTreeMap<(&str, &str), Marks> {
    let mut pairs: BTreeMap<_, Marks> = BTreeMap::new();
    for (from, to, link) in graph.edges().filter(|(from, to, _)| from != to) {
        let pair = pairs.entry((from.min(to), from.max(to))).or_default();
        match link {
            Link::Directed => _ = pair.arrows.insert(from < to),
            _ => pair.other = Some((link, graph.leans.then_some(from < to))),
        }
    }
    pairs
}

/// Compares two graphs over the measured variables that either names. An edge from a variable to itself does not count.
pub fn agreement(found: &MixedGraph, truth: &MixedGraph) -> Result<Agreement> {
    let (found, truth) = (found.without_latent(), truth.without_latent());
    let names: BTreeSet<&String> = found.names().iter().chain(truth.names()).collect();
    let (found, truth) = (found.over(names.clone())?, truth.over(names)?);
    let (ours, theirs) = (pairs(&found), pairs(&truth));
    let (mut correct, mut reversed, mut joined, mut arrows) = (0, 0, 0, 0);
    for (our, their) in ours.iter().filter_map(|(ends, our)| Some((our, theirs.get(ends)?))) {
        correct += our.shared_with(their);
        reversed += usize::from(our.shared_with(their) == 0);
        joined += 1;
        arrows += our.arrows.intersection(&their.arrows).count();
    }
    let [extra, missing] =
        [&ours, &theirs].map(|pairs| pairs.values().map(Marks::count).sum::<usize>() - correct - reversed);
    let [arrow_precision, arrow_recall] =
        [&ours, &theirs].map(|pairs| share(arrows, pairs.values().map(|pair| pair.arrows.len()).sum()));
    let dags = found.to_dag().ok().zip(truth.to_dag().ok());
    Ok(Agreement {
        edges: Comparison { correct, reversed, missing, extra },
        sid: dags.map(|(found, truth)| sid(&found, &truth)).transpose()?,
        adjacency_precision: share(joined, ours.len()),
        adjacency_recall: share(joined, theirs.len()),
        arrow_precision,
        arrow_recall,
    })
}

/// The true edges that point backwards in `order`: 0 if it is a causal order. Fails if the
/// variables differ.
pub fn edges_against_order(order: &Order, truth: &Dag) -> Result<usize> {
    let in_truth = truth.names.align(&order.names, "the order")?;
    let positions = positions(&order.indices().map(|j| in_truth[j]).collect::<Vec<_>>());
    Ok(truth.edge_indices().filter(|&(from, to)| positions[from] > positions[to]).count())
}

/// The structural intervention distance (Peters and Bühlmann, 2015): the ordered pairs (cause,
/// effect) for which adjusting for the cause's parents in `found` misstates the effect.
///
/// It takes O(d·(d + edges)) time. Fails if the variables differ.
pub fn sid(found: &Dag, truth: &Dag) -> Result<usize> {
    let in_truth = truth.names.align(&found.names, "the found graph")?;
    let parents = truth.parent_lists();
    let children = super::children_of(parents);
    let mistakes = found.parent_lists().iter().zip(&in_truth).map(|(adjustment, &cause)| {
        let mut adjusted = vec![false; parents.len()];
        adjustment.iter().for_each(|&j| adjusted[in_truth[j]] = true);
        let is_wrong = |(seen, &adjusted): (&[bool; 4], &bool)| {
            let by = |walk: Walk| seen[walk as usize];
            // A found parent is claimed to be unaffected. For any other variable the adjustment
            // must leave the causal walks open and block the rest.
            by(Walk::BlockedCausal) || if adjusted { by(Walk::Causal) } else { by(Walk::Down) || by(Walk::Up) }
        };
        walks(cause, parents, &children, &adjusted).iter().zip(&adjusted).filter(|&pair| is_wrong(pair)).count()
    });
    Ok(mistakes.sum())
}

/// How a walk from the cause arrives at a variable.
#[derive(Clone, Copy)]
enum Walk {
    /// Along the arrows all the way, through no adjusted variable.
    Causal,
    /// Along the arrows all the way, through an adjusted variable.
    BlockedCausal,
    /// Open and not causal, last along an arrow.
    Down,
    /// Open and not causal, last against an arrow.
    Up,
}

/// For each variable, the kinds of walk that reach it without passing the cause again.
fn walks(cause: usize, parents: &[Vec<usize>], children: &[Vec<usize>], adjusted: &[bool]) -> Vec<[bool; 4]> {
    let mut seen = vec![[false; 4]; parents.len()];
    let mut stack: Vec<_> = children[cause].iter().map(|&v| (v, Walk::Causal)).collect();
    stack.extend(parents[cause].iter().map(|&v| (v, Walk::Up)));
    while let Some((v, walk)) = stack.pop() {
        if v == cause || std::mem::replace(&mut seen[v][walk as usize], true) {
            continue;
        }
        let (down, up) = match (walk, adjusted[v]) {
            (Walk::Causal, false) => (Some(Walk::Causal), false),
            (Walk::Causal, true) => (Some(Walk::BlockedCausal), true),
            (Walk::BlockedCausal, _) => (Some(Walk::BlockedCausal), false),
            (Walk::Down, false) => (Some(Walk::Down), false),
            (Walk::Down, true) => (None, true),
            (Walk::Up, false) => (Some(Walk::Down), true),
            (Walk::Up, true) => (None, false),
        };
        if let Some(walk) = down {
            stack.extend(children[v].iter().map(|&child| (child, walk)));
        }
        if up {
            stack.extend(parents[v].iter().map(|&parent| (parent, Walk::Up)));
        }
    }
    seen
}
