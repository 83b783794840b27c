//! Undecided edges. Each way round blames other mechanisms, and the true one is that in which the fewest have changed.

use std::collections::{BTreeMap, VecDeque};

use crate::graph::{positions, topological_order};

/// A reorientation changes the parents of at most this many variables.
const MOST_ALTERED: usize = 12;
/// The rival mechanisms for each variable, on average, and in all. They bound the time and the size of a model.
const RIVALS_PER_VARIABLE: usize = 4;
const MOST_RIVALS: usize = 2000;
/// The rows rule a reorientation out if another is 20 times as likely.
const DOUBT: f64 = 3.0;

/// An undecided edge, as its cause, its effect and the log odds of that direction.
pub(crate) type Undecided = (usize, usize, f64);

/// The graph with the undecided edges that lead to one variable turned away from it.
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Reorientation {
    /// The log odds against it, before any new rows.
    pub against: f64,
    /// Each variable whose parents differ, with the number of its rival mechanism. Those follow the graph's own.
    pub mechanisms: Vec<(usize, usize)>,
}

/// The reorientations, and the child and the parents of each rival mechanism.
pub(super) fn reorientations(
    parents: &[Vec<usize>],
    undecided: &[Undecided],
) -> (Vec<Reorientation>, Vec<(usize, Vec<usize>)>) {
    let width = parents.len();
    let mut turns: Vec<Vec<Undecided>> = (0..width).map(|source| turned_from(source, width, undecided)).collect();
    // The edges of a chain turn together, so their odds do not multiply.
    let against = |turned: &[Undecided]| turned.iter().map(|edge| edge.2).fold(0.0, f64::max);
    turns.retain(|turned| !turned.is_empty());
    turns.sort_by(|a, b| (against(a) + a.len() as f64).total_cmp(&(against(b) + b.len() as f64)));

    let (mut found, mut rivals, mut numbers) = (Vec::new(), Vec::new(), BTreeMap::new());
    for turned in turns {
        if rivals.len() >= MOST_RIVALS.min(RIVALS_PER_VARIABLE * width) {
            break;
        }
        let mut others = parents.to_vec();
        for &(from, to, _) in &turned {
            others[to].retain(|&parent| parent != from);
            others[from].push(to);
            others[from].sort_unstable();
        }
        if topological_order(&others).is_err() {
            continue;
        }
        let mut mechanisms = Vec::new();
        for v in (0..width).filter(|&v| others[v] != parents[v]) {
            let number = *numbers.entry((v, others[v].clone())).or_insert(rivals.len());
            if number == rivals.len() {
                rivals.push((v, others[v].clone()));
            }
            mechanisms.push((v, width + number));
        }
        found.push(Reorientation { against: against(&turned), mechanisms });
    }
    (found, rivals)
}

/// The edges that turn if a variable comes before those that undecided edges put before it, the nearest first.
fn turned_from(source: usize, width: usize, undecided: &[Undecided]) -> Vec<Undecided> {
    let (mut order, mut waiting) = (vec![source], VecDeque::from([source]));
    while let Some(v) = waiting.pop_front() {
        for &(from, _, _) in undecided.iter().filter(|edge| edge.1 == v) {
            if !order.contains(&from) && order.len() < MOST_ALTERED {
                order.push(from);
                waiting.push_back(from);
            }
        }
    }
    if order.len() == 1 {
        return Vec::new();
    }
    let members = order.len();
    order.extend((0..width).filter(|v| !order[..members].contains(v)).collect::<Vec<_>>());
    let place = positions(&order);
    undecided.iter().copied().filter(|&(from, to, _)| place[to] < place[from] && place[from] < members).collect()
}

/// What the rows say of one variable.
#[derive(Clone, Copy)]
pub(super) struct Verdict {
    /// The number of its mechanism in the likeliest graph, and whether that is surprised.
    pub mechanism: usize,
    pub is_surprised: bool,
    /// Whether it is surprised in some of the graphs that the rows allow, and not in others.
    pub is_candidate: bool,
    /// The mechanism that an answer shows: a candidate's is one that is surprised.
    pub shown: usize,
}

impl Verdict {
    pub fn new(mechanism: usize, is_surprised: bool) -> Self {
        Self { mechanism, is_surprised, is_candidate: false, shown: mechanism }
    }

    pub fn is_sure(self) -> bool {
        self.is_surprised && !self.is_candidate
    }

    pub fn is_blamed(self) -> bool {
        self.is_surprised || self.is_candidate
    }

    /// Allows for a graph in which it has another mechanism.
    fn allow_for(&mut self, mechanism: usize, is_surprised: bool) {
        if is_surprised && !self.is_blamed() {
            self.shown = mechanism;
        }
        self.is_candidate |= is_surprised != self.is_surprised;
    }
}

/// Each variable's verdict. A graph's score is the sum of its surprises, of which none counts for more than `threshold`.
pub(super) fn verdicts(
    all: &[Reorientation],
    width: usize,
    threshold: f64,
    surprise: impl Fn(usize) -> f64,
) -> Vec<Verdict> {
    let is_surprised = |mechanism: usize| surprise(mechanism) > threshold;
    let drawn: Vec<bool> = (0..width).map(is_surprised).collect();
    let score = |mechanism: usize| surprise(mechanism).min(threshold);

    // Only one that takes the blame from a mechanism and gives it to another is a rival.
    let mut rivals = Vec::new();
    for Reorientation { against, mechanisms } in all {
        if mechanisms.iter().any(|own| drawn[own.0]) && mechanisms.iter().any(|own| is_surprised(own.1)) {
            rivals.push((
                against + mechanisms.iter().map(|&(v, rival)| score(rival) - score(v)).sum::<f64>(),
                mechanisms,
            ));
        }
    }
    rivals.sort_by(|a, b| a.0.total_cmp(&b.0));

    // Reorientations that share no variable do not compete. `leaders` has each variable's best, if that beats the graph.
    let mut verdicts: Vec<Verdict> = (0..width).map(|v| Verdict::new(v, drawn[v])).collect();
    let mut leaders: Vec<Option<usize>> = vec![None; width];
    for (number, &(loss, mechanisms)) in rivals.iter().enumerate() {
        let leader = mechanisms.iter().filter_map(|own| leaders[own.0]).min();
        if leader.is_none() && loss < 0.0 {
            for &(v, mechanism) in mechanisms {
                verdicts[v] = Verdict::new(mechanism, is_surprised(mechanism));
                if loss > -DOUBT {
                    verdicts[v].allow_for(v, drawn[v]);
                }
                leaders[v] = Some(number);
            }
        } else if loss < leader.map_or(0.0, |leader| rivals[leader].0) + DOUBT {
            // What the leader alters and this one does not is as drawn here.
            let of_leader = leader.iter().flat_map(|&leader| rivals[leader].1).map(|own| (own.0, own.0));
            let as_drawn = of_leader.filter(|(v, _)| mechanisms.iter().all(|own| own.0 != *v));
            for (v, mechanism) in as_drawn.chain(mechanisms.iter().copied()) {
                verdicts[v].allow_for(mechanism, is_surprised(mechanism));
            }
        }
    }
    verdicts
}
