//! Meek's rules (1995): the directions that follow from others, in a graph with no cycle and no
//! further collider.

use std::collections::{BTreeMap, BTreeSet};

/// A graph's adjacencies, and how firm each arrow is. One that is not known has firmness 0.
///
/// Each rule gives the firmness of its weakest premise. `chain(a, b, c)` says how firmly a − b − c is no collider.
pub(crate) struct Cpdag<F> {
    neighbours: Vec<BTreeSet<usize>>,
    pub arrows: BTreeMap<(usize, usize), f64>,
    chain: F,
}

fn firmest(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(0.0, f64::max)
}

impl<F: Fn(usize, usize, usize) -> f64> Cpdag<F> {
    pub fn new(width: usize, arrows: BTreeMap<(usize, usize), f64>, chain: F) -> Self {
        let mut neighbours = vec![BTreeSet::new(); width];
        for &(a, b) in arrows.keys() {
            neighbours[a].insert(b);
            neighbours[b].insert(a);
        }
        Self { neighbours, arrows, chain }
    }

    /// Raises each of the `open` arrows to what `forced` makes of the firmest rule, until none rises. That must be no
    /// more than it is given.
    pub fn propagate(&mut self, open: &[(usize, usize)], forced: impl Fn((usize, usize), f64) -> f64) {
        let mut has_risen = true;
        while std::mem::take(&mut has_risen) {
            for &(from, to) in open {
                let rules = [
                    Self::rule_1_no_new_collider,
                    Self::rule_2_no_cycle,
                    Self::rule_3_two_parents,
                    Self::rule_4_parent_and_grandparent,
                ];
                let firmness = forced((from, to), firmest(rules.iter().map(|rule| rule(self, from, to))));
                if firmness > self.firmness(from, to) {
                    self.arrows.insert((from, to), firmness);
                    has_risen = true;
                }
            }
        }
    }

    fn firmness(&self, from: usize, to: usize) -> f64 {
        self.arrows.get(&(from, to)).copied().unwrap_or(0.0)
    }

    fn are_apart(&self, a: usize, b: usize) -> bool {
        a != b && !self.neighbours[a].contains(&b)
    }

    /// Those of `v`'s parents whose arrow is firmer than `least`, with its firmness.
    fn parents(&self, v: usize, least: f64) -> impl Iterator<Item = (usize, f64)> {
        self.neighbours[v].iter().map(move |&u| (u, self.firmness(u, v))).filter(move |parent| parent.1 > least)
    }

    /// Each a → from that is firmer than the arrow to `to`, with a and `to` apart. The first rule asks for its chain.
    pub fn unshielded_parents(&self, from: usize, to: usize) -> impl Iterator<Item = (usize, f64)> {
        self.parents(from, self.firmness(from, to)).filter(move |&(a, _)| self.are_apart(a, to))
    }

    /// a → from − to, with a and `to` apart.
    fn rule_1_no_new_collider(&self, from: usize, to: usize) -> f64 {
        firmest(self.unshielded_parents(from, to).map(|(a, firmness)| firmness.min((self.chain)(a, from, to))))
    }

    /// from → a → to.
    fn rule_2_no_cycle(&self, from: usize, to: usize) -> f64 {
        firmest(self.parents(to, 0.0).map(|(a, firmness)| firmness.min(self.firmness(from, a))))
    }

    /// a → to ← b, with a and b apart and both joined to `from`.
    fn rule_3_two_parents(&self, from: usize, to: usize) -> f64 {
        let shared = || self.parents(to, self.firmness(from, to)).filter(|(a, _)| self.neighbours[from].contains(a));
        let pairs =
            shared().flat_map(|a| shared().map(move |b| (a, b))).filter(|(a, b)| a.0 < b.0 && self.are_apart(a.0, b.0));
        firmest(pairs.map(|(a, b)| a.1.min(b.1).min((self.chain)(a.0, from, b.0))))
    }

    /// a → b → to, with a and `to` apart, and a joined to `from`.
    fn rule_4_parent_and_grandparent(&self, from: usize, to: usize) -> f64 {
        let least = self.firmness(from, to);
        let grandparents =
            self.parents(to, least).flat_map(|b| self.parents(b.0, least).map(move |a| (a.0, a.1.min(b.1))));
        let apart = grandparents.filter(|&(a, _)| self.neighbours[from].contains(&a) && self.are_apart(a, to));
        firmest(apart.map(|(a, firmness)| firmness.min((self.chain)(a, from, to))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::depths;
    use crate::simulate::Simulation;

    type Edges = Vec<(usize, usize)>;

    fn colliders(edges: &Edges) -> BTreeSet<(usize, usize, usize)> {
        let is_joined = |a: usize, b: usize| edges.contains(&(a, b)) || edges.contains(&(b, a));
        let pairs = edges.iter().flat_map(|first| edges.iter().map(move |second| (*first, *second)));
        pairs
            .filter(|&((a, c), (b, d))| c == d && a < b && !is_joined(a, b))
            .map(|((a, c), (b, _))| (a, c, b))
            .collect()
    }

    /// The edges that point the same way in every graph with these adjacencies, colliders and known edges.
    fn shared_by_the_class(edges: &Edges, known: &[(usize, usize)]) -> BTreeSet<(usize, usize)> {
        let mut shared: BTreeSet<_> = edges.iter().copied().collect();
        for turned in 0..1u32 << edges.len() {
            let other: Edges =
                (0..).zip(edges).map(|(k, &(a, b))| if turned >> k & 1 == 1 { (b, a) } else { (a, b) }).collect();
            let parents: Vec<Vec<usize>> =
                (0..6).map(|v| other.iter().filter(|edge| edge.1 == v).map(|edge| edge.0).collect()).collect();
            if known.iter().all(|edge| other.contains(edge))
                && depths(&parents).is_ok()
                && colliders(&other) == colliders(edges)
            {
                shared.retain(|edge| other.contains(edge));
            }
        }
        shared
    }

    #[test]
    fn the_rules_find_what_the_whole_equivalence_class_shares() {
        for seed in 0..300 {
            let edges: Edges =
                Simulation::erdos_renyi(6, 4 + seed % 8).seed(seed as u64).dag().unwrap().edge_indices().collect();
            let known: Edges = edges.iter().copied().skip(seed % 5).step_by(3).take(seed % 3).collect();
            let colliders = colliders(&edges);
            let arrows = colliders.iter().flat_map(|&(a, c, b)| [(a, c), (b, c)]).chain(known.clone());
            let arrows = edges.iter().map(|&edge| (edge, 0.0)).chain(arrows.map(|edge| (edge, 1.0))).collect();
            let mut pattern = Cpdag::new(6, arrows, |a, b, c| f64::from(!colliders.contains(&(a.min(c), b, a.max(c)))));
            let both_ways: Edges = edges.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).collect();
            pattern.propagate(&both_ways, |_, firmness| firmness);
            let firm: BTreeSet<_> =
                pattern.arrows.into_iter().filter(|arrow| arrow.1 > 0.0).map(|arrow| arrow.0).collect();
            assert_eq!(firm, shared_by_the_class(&edges, &known), "{edges:?} with {known:?}");
        }
    }
}
