//! Meek's rules (1995): the directions that follow from others, in a graph with no cycle and no
//! further collider.

use std::collections::BTreeSet;

/// A graph's adjacencies, and those of its edges whose direction is known.
pub(crate) struct Pattern {
    neighbours: Vec<BTreeSet<usize>>,
    arrows: BTreeSet<(usize, usize)>,
}

impl Pattern {
    pub fn new(
        width: usize,
        edges: impl IntoIterator<Item = (usize, usize)>,
        arrows: impl IntoIterator<Item = (usize, usize)>,
    ) -> Self {
        let mut neighbours = vec![BTreeSet::new(); width];
        for (a, b) in edges {
            neighbours[a].insert(b);
            neighbours[b].insert(a);
        }
        Self { neighbours, arrows: arrows.into_iter().collect() }
    }

    /// Directs those of `open` that the rules force, and returns them. A rule that needs a path
    /// a − b − c to be no collider first asks `is_chain(a, b, c)`.
    pub fn propagate(
        &mut self,
        open: &[(usize, usize)],
        mut is_chain: impl FnMut(usize, usize, usize) -> bool,
    ) -> Vec<(usize, usize)> {
        let mut forced = Vec::new();
        loop {
            let before = forced.len();
            for &(from, to) in open {
                let is_forced = !self.has_arrow(from, to)
                    && (self.rule_2_no_cycle(from, to)
                        || self.rule_1_no_new_collider(from, to, &mut is_chain)
                        || self.rule_3_two_parents(from, to, &mut is_chain)
                        || self.rule_4_parent_and_grandparent(from, to, &mut is_chain));
                if is_forced {
                    self.arrows.insert((from, to));
                    forced.push((from, to));
                }
            }
            if forced.len() == before {
                return forced;
            }
        }
    }

    fn has_arrow(&self, from: usize, to: usize) -> bool {
        self.arrows.contains(&(from, to))
    }

    fn are_apart(&self, a: usize, b: usize) -> bool {
        a != b && !self.neighbours[a].contains(&b)
    }

    fn parents(&self, v: usize) -> impl Iterator<Item = usize> {
        self.neighbours[v].iter().copied().filter(move |&u| self.has_arrow(u, v))
    }

    /// a → from − to, with a and `to` apart.
    fn rule_1_no_new_collider(
        &self,
        from: usize,
        to: usize,
        is_chain: &mut impl FnMut(usize, usize, usize) -> bool,
    ) -> bool {
        self.parents(from).any(|a| self.are_apart(a, to) && is_chain(a, from, to))
    }

    /// from → a → to.
    fn rule_2_no_cycle(&self, from: usize, to: usize) -> bool {
        self.parents(to).any(|a| self.has_arrow(from, a))
    }

    /// a → to ← b, with a and b apart and both joined to `from`.
    fn rule_3_two_parents(
        &self,
        from: usize,
        to: usize,
        is_chain: &mut impl FnMut(usize, usize, usize) -> bool,
    ) -> bool {
        let shared: Vec<usize> = self.parents(to).filter(|a| self.neighbours[from].contains(a)).collect();
        shared.iter().any(|&a| shared.iter().any(|&b| a < b && self.are_apart(a, b) && is_chain(a, from, b)))
    }

    /// a → b → to, with a and `to` apart, and a joined to `from`.
    fn rule_4_parent_and_grandparent(
        &self,
        from: usize,
        to: usize,
        is_chain: &mut impl FnMut(usize, usize, usize) -> bool,
    ) -> bool {
        let mut grandparents = self.parents(to).flat_map(|b| self.parents(b));
        grandparents.any(|a| self.neighbours[from].contains(&a) && self.are_apart(a, to) && is_chain(a, from, to))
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
            let mut pattern = Pattern::new(6, edges.clone(), arrows);
            let both_ways: Edges = edges.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).collect();
            pattern.propagate(&both_ways, |a, b, c| !colliders.contains(&(a.min(c), b, a.max(c))));
            assert_eq!(pattern.arrows, shared_by_the_class(&edges, &known), "{edges:?} with {known:?}");
        }
    }
}
