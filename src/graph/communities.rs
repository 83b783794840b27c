//! Groups of variables that edges hold together.

use std::collections::BTreeMap;

/// An edge's ends, and its weight.
pub(crate) type Weighted = (usize, usize, f64);

/// The connected components that have an edge. Each is sorted.
pub(crate) fn components(width: usize, edges: &[Weighted]) -> Vec<Vec<usize>> {
    let mut sets = Vec::from_iter(0..width);
    for &(a, b, _) in edges {
        let (a, b) = (root(&mut sets, a), root(&mut sets, b));
        sets[a.max(b)] = a.min(b);
    }
    groups((0..width).map(|v| root(&mut sets, v)).collect())
}

fn root(sets: &mut [usize], mut v: usize) -> usize {
    while sets[v] != v {
        (sets[v], v) = (sets[sets[v]], sets[v]);
    }
    v
}

/// The communities of the first phase of the Louvain method (Blondel et al., 2008): each variable in turn joins the
/// neighbouring group that raises the modularity most, until none moves. Each is sorted.
pub(crate) fn communities(width: usize, edges: &[Weighted]) -> Vec<Vec<usize>> {
    let mut neighbours = vec![Vec::new(); width];
    for &(a, b, weight) in edges {
        neighbours[a].push((b, weight));
        neighbours[b].push((a, weight));
    }
    let degrees: Vec<f64> = neighbours.iter().map(|own| own.iter().map(|edge| edge.1).sum()).collect();
    let (total, mut of_group, mut group) = (degrees.iter().sum::<f64>(), degrees.clone(), Vec::from_iter(0..width));
    let mut has_moved = true;
    while std::mem::take(&mut has_moved) {
        for v in 0..width {
            of_group[group[v]] -= degrees[v];
            let mut links = BTreeMap::from([(group[v], 0.0)]);
            neighbours[v].iter().for_each(|&(u, weight)| *links.entry(group[u]).or_default() += weight);
            let rise = |own: usize| links[&own] - degrees[v] * of_group[own] / total;
            for &other in links.keys() {
                if rise(other) > rise(group[v]) + f64::from(f32::EPSILON) * degrees[v] {
                    (group[v], has_moved) = (other, true);
                }
            }
            of_group[group[v]] += degrees[v];
        }
    }
    groups(group)
}

fn groups(group_of: Vec<usize>) -> Vec<Vec<usize>> {
    let mut groups = vec![Vec::new(); group_of.len()];
    group_of.into_iter().enumerate().for_each(|(v, group)| groups[group].push(v));
    groups.retain(|members| members.len() > 1);
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_triangles_with_a_bridge_are_one_component_and_two_communities() {
        let edges = [(0, 2), (2, 4), (0, 4), (1, 3), (3, 5), (1, 5), (4, 5)].map(|(a, b)| (a, b, 1.0));
        assert_eq!(components(7, &edges), [[0, 1, 2, 3, 4, 5]]);
        let mut found = communities(7, &edges);
        found.sort();
        assert_eq!(found, [[0, 2, 4], [1, 3, 5]]);
    }
}
