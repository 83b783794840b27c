//! Paths in a graph that is given as each variable's parents, and the ways of directing its undecided edges.

use std::collections::BTreeSet;

use super::{Link, depths};

pub(crate) fn children_of(parents: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut children = vec![Vec::new(); parents.len()];
    for (child, parents) in parents.iter().enumerate() {
        parents.iter().for_each(|&parent| children[parent].push(child));
    }
    children
}

/// For each variable, whether steps along `next` lead to it from any of `starts`. Those count too.
pub(crate) fn reach(next: &[Vec<usize>], starts: impl IntoIterator<Item = usize>) -> Vec<bool> {
    let (mut reached, mut stack) = (vec![false; next.len()], Vec::from_iter(starts));
    while let Some(v) = stack.pop() {
        if !std::mem::replace(&mut reached[v], true) {
            stack.extend(&next[v]);
        }
    }
    reached
}

/// Whether `given` blocks every path between two variables (d-separation, by the moral graph of their ancestors).
pub(crate) fn are_separated(parents: &[Vec<usize>], a: usize, b: usize, given: &[usize]) -> bool {
    let (is_ancestor, mut neighbours) =
        (reach(parents, given.iter().copied().chain([a, b])), vec![Vec::new(); parents.len()]);
    for child in (0..parents.len()).filter(|&v| is_ancestor[v]) {
        let family: Vec<usize> = parents[child].iter().copied().chain([child]).filter(|v| !given.contains(v)).collect();
        family.iter().for_each(|&member| neighbours[member].extend(&family));
    }
    !reach(&neighbours, [a])[b]
}

/// Adds an edge as it is given, or the other way round if that would close a cycle.
fn add_either_way(parents: &mut [Vec<usize>], from: usize, to: usize) {
    if reach(parents, [from])[to] { parents[from].push(to) } else { parents[to].push(from) }
}

/// Each a → c ← b whose ends no edge joins.
fn colliders(parents: &[Vec<usize>]) -> BTreeSet<(usize, usize, usize)> {
    let mut found = BTreeSet::new();
    for (child, own) in parents.iter().enumerate() {
        for &a in own {
            let apart = own.iter().filter(|&&b| a < b && !parents[a].contains(&b) && !parents[b].contains(&a));
            found.extend(apart.map(|&b| (a, child, b)));
        }
    }
    found
}

/// Each variable's parents, with every edge as an arrow. Those that are none point as they are given if the graph
/// `leans`, and otherwise make no new collider if that can be had. They close no cycle.
pub(crate) fn directed(width: usize, links: &[(usize, usize, Link)], leans: bool) -> Vec<Vec<usize>> {
    let of_kind = |kind: Link| {
        links
            .iter()
            .filter(move |link| link.2 == kind && (link.0 != link.1 || kind == Link::Directed))
            .map(|&(from, to, _)| (from, to))
    };
    let mut parents = vec![Vec::new(); width];
    of_kind(Link::Directed).for_each(|(from, to)| parents[to].push(from));
    if leans {
        of_kind(Link::Undecided).for_each(|(from, to)| add_either_way(&mut parents, from, to));
    } else {
        extend_without_colliders(&mut parents, of_kind(Link::Undecided).collect());
    }
    of_kind(Link::Confounded).for_each(|(from, to)| add_either_way(&mut parents, from, to));
    parents
}

/// Ways of directing the undecided edges, each as the variables' parents. Confounded edges are left out.
///
/// The first has the directions as given if those are `fitted`, and otherwise no new collider
/// if that can be had. The others turn one edge more at a time, and make no collider
/// that the first lacks. There are at most 256.
pub(crate) fn orientations(width: usize, links: &[(usize, usize, Link)], fitted: bool) -> Vec<Vec<Vec<usize>>> {
    let of_kind = |kind: Link| links.iter().filter(move |link| link.2 == kind).map(|&(from, to, _)| (from, to));
    let causal: Vec<_> = links.iter().copied().filter(|link| link.2 != Link::Confounded).collect();
    let (mut first, undecided) = (directed(width, &causal, fitted), of_kind(Link::Undecided).collect::<Vec<_>>());
    first.iter_mut().for_each(|parents| parents.sort_unstable());
    let (allowed, mut all, mut next) = (colliders(&first), vec![first], 0);
    while next < all.len() {
        for &(a, b) in &undecided {
            let (mut turned, (from, to)) = (all[next].clone(), if all[next][b].contains(&a) { (a, b) } else { (b, a) });
            turned[to].retain(|&parent| parent != from);
            turned[from].push(to);
            turned[from].sort_unstable();
            if !all.contains(&turned) && depths(&turned).is_ok() && colliders(&turned).is_subset(&allowed) {
                all.push(turned);
            }
            if all.len() == 256 {
                return all;
            }
        }
        next += 1;
    }
    all
}

/// Directs edges by Dor and Tarsi's method: a variable without children whose open neighbours are
/// joined to all its other neighbours takes them as parents, and is then set aside.
fn extend_without_colliders(parents: &mut [Vec<usize>], mut open: Vec<(usize, usize)>) {
    let mut is_left = vec![true; parents.len()];
    while !open.is_empty() {
        let is_joined = |a: usize, b: usize| {
            a == b
                || parents[a].contains(&b)
                || parents[b].contains(&a)
                || open.contains(&(a, b))
                || open.contains(&(b, a))
        };
        let beside =
            |v: usize| open.iter().filter(move |edge| edge.0 == v || edge.1 == v).map(move |edge| edge.0 + edge.1 - v);
        let children = children_of(parents);
        let is_sink = |v: usize| is_left[v] && children[v].iter().all(|&child| !is_left[child]);
        let fits = |v: usize| beside(v).all(|a| beside(v).chain(parents[v].iter().copied()).all(|b| is_joined(a, b)));
        let sinks: Vec<usize> = (0..parents.len()).filter(|&v| is_sink(v) && fits(v)).collect();
        // Of several, one that its edges already point to goes first.
        let Some(sink) = sinks.into_iter().min_by_key(|&v| open.iter().filter(|edge| edge.0 == v).count()) else {
            break;
        };
        parents[sink].extend(beside(sink).collect::<Vec<_>>());
        open.retain(|edge| edge.0 != sink && edge.1 != sink);
        is_left[sink] = false;
    }
    open.into_iter().for_each(|(from, to)| add_either_way(parents, from, to));
}
