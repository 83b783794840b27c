//! Paths in a graph that is given as each variable's parents, and the directing of its undecided edges.

use super::Link;

pub(crate) fn children_of(parents: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut children = vec![Vec::new(); parents.len()];
    for (child, parents) in parents.iter().enumerate() {
        parents.iter().for_each(|&parent| children[parent].push(child));
    }
    children
}

/// For each variable, whether steps along `next` lead to it from any of `starts`. Those count too.
pub(crate) fn reach(next: &[Vec<usize>], starts: impl IntoIterator<Item = usize>) -> Vec<bool> {
    reach_avoiding(next, starts, &[])
}

/// The same, with no step onto a variable that is `avoided`.
pub(crate) fn reach_avoiding(
    next: &[Vec<usize>],
    starts: impl IntoIterator<Item = usize>,
    avoided: &[bool],
) -> Vec<bool> {
    let mut reached = vec![false; next.len()];
    let mut stack = Vec::from_iter(starts);
    while let Some(v) = stack.pop() {
        if avoided.get(v) != Some(&true) && !std::mem::replace(&mut reached[v], true) {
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
pub(crate) fn add_either_way(parents: &mut [Vec<usize>], from: usize, to: usize) {
    if reach(parents, [from])[to] { parents[from].push(to) } else { parents[to].push(from) }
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
