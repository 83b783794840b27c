//! What stands between a model's means and an answer.

use super::shift::moved;
use crate::data::{Frame, Kind, RARE, observed};
use crate::error::Result;
use crate::graph::{Link, children_of, reach};
use crate::model::CausalModel;
use crate::numeric::simd::add_scaled;
use crate::numeric::stats::{range, spread_rows};
use crate::query::Status;
use crate::query::beyond::plane;
use crate::score::Formula;

/// The rows in which a setting is held against a variable's other parents.
const SOME_ROWS: usize = 4000;

/// Whether the table has the rows to say what a setting does.
pub(super) fn status_of_setting(frame: &Frame, v: usize, cell: f64) -> Status {
    let cells = observed(&frame.recorded(v)).into_owned();
    let ((low, high), count) = (range(&cells), cells.iter().filter(|&&other| other == cell).count());
    let has_two_values = cells.iter().all(|&other| other == low || other == high);
    match frame.levels(v).kind {
        Kind::Number if !(low..=high).contains(&cell) || (has_two_values && count == 0) => Status::NoOverlap,
        Kind::Number if !has_two_values => Status::Estimated,
        _ if count < RARE => Status::TooFew,
        _ => Status::Estimated,
    }
}

/// Whether in most rows a set parent of a variable is never near its setting, given the variable's other parents.
pub(super) fn lacks_overlap(model: &CausalModel, child: usize, cells: &[Option<f64>]) -> bool {
    let (frame, parents) = (&model.filled, &model.mechanisms.of(child).causes);
    let (rows, is_moved) = (spread_rows(frame.height(), SOME_ROWS), moved(&model.mechanisms.parent_lists(), cells));
    let line = |v: usize| frame.scale(v).standardise_all(&frame.raw_in(v, &rows));
    let others: Vec<Vec<f64>> =
        parents.iter().filter(|&&u| !is_moved[u] && frame.classes(u).is_none()).map(|&u| line(u)).collect();
    let is_far = |v: usize, cell: f64| {
        let (own, mut expected) = (line(v), vec![0.0; rows.len()]);
        others
            .iter()
            .zip(plane(others.clone(), own.clone()))
            .for_each(|(other, slope)| add_scaled(&mut expected, slope, other));
        let (low, high) = range(&own.iter().zip(&expected).map(|(own, expected)| own - expected).collect::<Vec<_>>());
        let setting = frame.scale(v).standardise(cell);
        2 * expected.iter().filter(|&expected| !(low..=high).contains(&(setting - expected))).count() > rows.len()
    };
    parents.iter().any(|&v| frame.classes(v).is_none() && cells[v].is_some_and(|cell| is_far(v, cell)))
}

/// The moved variables whose mechanism a hidden cause or the selection of the rows distorts: a chain of confounded
/// edges joins them to another that is moved, or they lead to a selected variable.
pub(super) fn confounded(model: &CausalModel, cells: &[Option<f64>]) -> Result<Vec<usize>> {
    let (frame, graph, parents) = (&model.filled, &model.graph, model.mechanisms.parent_lists());
    let (mut sharing, is_moved) = (vec![Vec::new(); frame.width()], moved(&parents, cells));
    for (a, b, _) in
        graph.among_variables(frame).links_among(frame)?.into_iter().filter(|link| link.2 == Link::Confounded)
    {
        sharing[a].push(b);
        sharing[b].push(a);
    }
    let selected = graph.selected.iter().filter_map(|name| graph.names.index_of(name));
    let selects = reach(graph.arrows()?.parent_lists(), selected);
    let is_distorted = |&v: &usize| {
        let is_joined = reach(&sharing, [v]);
        (0..frame.width()).any(|u| u != v && is_moved[u] && is_joined[u])
            || graph.names.index_of(frame.name(v)).is_some_and(|node| selects[node])
    };
    Ok((0..frame.width()).filter(|&v| is_moved[v] && cells[v].is_none()).filter(is_distorted).collect())
}

/// The formulas with the undecided edges leading away from the set variables, and with those leading toward them.
/// Each comes with the edges that it turned, and is left out if it turned none.
pub(super) fn rivals(model: &CausalModel, cells: &[Option<f64>]) -> Result<Vec<Rival>> {
    let (frame, parents) = (&model.filled, model.mechanisms.parent_lists());
    let is_open = |link: Link| link == Link::Undecided || (link == Link::Confounded && model.graph.leans);
    let links = model.graph.among_variables(frame).links_among(frame)?;
    let open: Vec<(usize, usize)> = links.iter().filter(|link| is_open(link.2)).map(|link| (link.0, link.1)).collect();
    let mut next = children_of(&parents);
    for &(a, b) in &open {
        next[a].push(b);
        next[b].push(a);
    }
    let (mut distances, mut queue) = (vec![usize::MAX; cells.len()], std::collections::VecDeque::new());
    queue.extend((0..cells.len()).filter(|&v| cells[v].is_some()).map(|v| (v, 0)));
    while let Some((v, distance)) = queue.pop_front() {
        if distance < distances[v] {
            distances[v] = distance;
            queue.extend(next[v].iter().map(|&u| (u, distance + 1)));
        }
    }
    let outward = |&(a, b): &(usize, usize)| if distances[a] < distances[b] { (a, b) } else { (b, a) };
    let mut away: Vec<(usize, usize)> =
        open.iter().filter(|&&(a, b)| distances[a] != distances[b]).map(outward).collect();
    away.sort_by_key(|&(near, _)| distances[near]);
    let toward: Vec<(usize, usize)> = away.iter().map(|&(near, far)| (far, near)).collect();
    Ok([away, toward]
        .iter()
        .map(|edges| Rival::new(&model.formulas, edges))
        .filter(|rival| !rival.turned.is_empty())
        .collect())
}

pub(super) struct Rival {
    pub formulas: Vec<Formula>,
    /// As (parent, child), the nearest to a set variable first.
    pub turned: Vec<(usize, usize)>,
}

impl Rival {
    /// With these edges pointing so, as far as that closes no cycle. Turning one may make room for another.
    fn new(formulas: &[Formula], edges: &[(usize, usize)]) -> Self {
        let mut rival = Self { formulas: formulas.to_vec(), turned: Vec::new() };
        while let Some(&(from, to)) = edges.iter().find(|&&edge| rival.can_turn(edge)) {
            rival.formulas[from] = rival.formulas[from].without(to);
            rival.formulas[to] = rival.formulas[to].with_terms_only().with(&[from]);
            rival.turned.push((from, to));
        }
        rival
    }

    fn can_turn(&self, (from, to): (usize, usize)) -> bool {
        let mut parents: Vec<Vec<usize>> = self.formulas.iter().map(|formula| formula.parents.clone()).collect();
        parents[from].retain(|&parent| parent != to);
        self.formulas[from].has(to) && !reach(&parents, [from])[to]
    }
}
