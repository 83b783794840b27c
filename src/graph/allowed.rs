//! The parents that each variable may and must have.

use std::collections::BTreeSet;

use super::knowledge::{Knowledge, Statement};
use super::{depths, positions};
use crate::data::Frame;
use crate::error::{Error, Result};

/// [`Knowledge`] that has been checked against a table, by variable.
#[derive(Debug, Clone)]
pub(crate) struct Allowed {
    tiers: Vec<Option<usize>>,
    closed_tiers: BTreeSet<usize>,
    forbidden: BTreeSet<(usize, usize)>,
    /// Sorted.
    required: Vec<Vec<usize>>,
}

impl Allowed {
    pub fn new(knowledge: &Knowledge, frame: &Frame) -> Result<Self> {
        let mut allowed = Self {
            tiers: vec![None; frame.width()],
            closed_tiers: BTreeSet::new(),
            forbidden: BTreeSet::new(),
            required: vec![Vec::new(); frame.width()],
        };
        let (variables, mut required) = (frame.variables(), Vec::new());
        for entry in &knowledge.entries {
            let line = entry.line;
            let variable = |name: &String| match frame.names().index_of(name) {
                Some(column) => Ok(variables[column]),
                None => Err(Error::UnknownName { name: name.clone(), line }),
            };
            match &entry.statement {
                Statement::Tier { number, closed, names } => {
                    allowed.closed_tiers.extend(closed.then_some(*number));
                    for name in names {
                        let before = allowed.tiers[variable(name)?].replace(*number);
                        if let Some(other) = before.filter(|other| other != number) {
                            let conflict = format!("{name:?} is in both tier {other} and tier {number}");
                            return Err(Error::Contradiction { conflict, line });
                        }
                    }
                }
                Statement::Forbid { from, to } => _ = allowed.forbidden.insert((variable(from)?, variable(to)?)),
                Statement::Require { from, to } => required.push((variable(from)?, variable(to)?, line)),
            }
        }
        for (from, to, line) in required {
            if !allowed.permits(from, to) {
                let by = if allowed.forbidden.contains(&(from, to)) { "also forbidden" } else { "the tiers forbid it" };
                let conflict = format!("the edge {:?} -> {:?} is required, but {by}", frame.name(from), frame.name(to));
                return Err(Error::Contradiction { conflict, line });
            }
            if let Err(place) = allowed.required[to].binary_search(&from) {
                allowed.required[to].insert(place, from);
            }
        }
        allowed
            .depths()
            .map_err(|cycle| Error::Cycle { path: cycle.into_iter().map(|v| frame.name(v).to_owned()).collect() })?;
        Ok(allowed)
    }

    /// How many variables must come before each, along the longest chain; or else a cycle.
    fn depths(&self) -> Result<Vec<usize>, Vec<usize>> {
        let numbers: BTreeSet<usize> = self.tiers.iter().flatten().copied().collect();
        let mut before = self.required.clone();
        for (before, tier) in before.iter_mut().zip(&self.tiers) {
            if let Some(&previous) = tier.and_then(|tier| numbers.range(..tier).next_back()) {
                before.extend((0..self.tiers.len()).filter(|&u| self.tiers[u] == Some(previous)));
            }
        }
        depths(&before)
    }

    /// Refuses an order that puts a variable before a parent that it must have.
    pub fn check_order(&self, order: &[usize], frame: &Frame) -> Result<()> {
        let positions = positions(order);
        for (to, required) in self.required.iter().enumerate() {
            if let Some(&from) = required.iter().find(|&&from| positions[from] > positions[to]) {
                let (from, to) = (frame.name(from), frame.name(to));
                let conflict = format!("the edge {from:?} -> {to:?} is required, but the order has {to:?} first");
                return Err(Error::Contradiction { conflict, line: None });
            }
        }
        Ok(())
    }

    /// Whether the edge may be in the graph.
    pub fn permits(&self, from: usize, to: usize) -> bool {
        let tiers_forbid = matches!((self.tiers[from], self.tiers[to]),
            (Some(a), Some(b)) if a > b || (a == b && self.closed_tiers.contains(&a)));
        !tiers_forbid && !self.forbidden.contains(&(from, to))
    }

    /// The parents that a variable must have.
    pub fn required(&self, child: usize) -> &[usize] {
        &self.required[child]
    }

    /// Whether a tier or a required edge puts `first` before `second`.
    pub fn must_precede(&self, first: usize, second: usize) -> bool {
        matches!((self.tiers[first], self.tiers[second]), (Some(a), Some(b)) if a < b)
            || self.required[second].contains(&first)
    }

    /// Whether the knowledge settles the direction of this edge.
    pub fn settles(&self, from: usize, to: usize) -> bool {
        self.must_precede(from, to) || !self.permits(to, from)
    }

    /// Those of `remaining` that none of the others must precede. There is always one.
    pub fn ready(&self, remaining: &[usize]) -> Vec<usize> {
        let first_tier = remaining.iter().filter_map(|&v| self.tiers[v]).min();
        let is_ready = |&v: &usize| {
            (self.tiers[v].is_none() || self.tiers[v] == first_tier)
                && self.required[v].iter().all(|parent| !remaining.contains(parent))
        };
        remaining.iter().copied().filter(is_ready).collect()
    }
}
