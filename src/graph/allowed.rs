//! The parents that each variable may and must have.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::OnceLock;

use super::knowledge::{Knowledge, Statement};
use super::{depths, positions};
use crate::data::{Diagnostic, Frame, matches_pattern};
use crate::error::{Error, Result};

/// A set of ordered pairs of variables, at one bit each. An empty one takes no memory.
#[derive(Debug, Clone)]
struct PairSet {
    width: usize,
    bits: Vec<u64>,
}

impl PairSet {
    pub fn new(width: usize) -> Self {
        Self { width, bits: Vec::new() }
    }

    pub fn insert(&mut self, from: usize, to: usize) {
        let place = to * self.width + from;
        self.bits.resize((self.width * self.width).div_ceil(64), 0);
        self.bits[place / 64] |= 1 << (place % 64);
    }

    pub fn contains(&self, from: usize, to: usize) -> bool {
        let place = to * self.width + from;
        self.bits.get(place / 64).is_some_and(|bits| bits >> (place % 64) & 1 == 1)
    }
}

/// [`Knowledge`] that has been checked against a table, by variable.
#[derive(Debug, Clone)]
pub(crate) struct Allowed {
    tiers: Vec<Option<usize>>,
    /// −2 for the given variables, −1 for those that come first, 1 for those that come last, and 0 for the rest.
    ends: Vec<i8>,
    /// For each statement of what came before some causes: −1 for those variables, 0 for the causes, and 1 for the rest.
    sides: Vec<Vec<i8>>,
    forbidden: PairSet,
    /// Sorted.
    required: Vec<Vec<usize>>,
    /// The columns that the knowledge names and the graph leaves out.
    skipped: BTreeSet<String>,
    /// The variables that are not modelled, and are only there as causes.
    given: Vec<bool>,
    /// Each variable's partners in the pairs that a search tries, sorted, unless it tries all.
    shortlist: Option<Vec<Vec<usize>>>,
    is_ranked: OnceLock<bool>,
}

impl Allowed {
    /// No knowledge of this many variables.
    pub fn all(width: usize) -> Self {
        Self {
            tiers: vec![None; width],
            ends: vec![0; width],
            sides: Vec::new(),
            forbidden: PairSet::new(width),
            required: vec![Vec::new(); width],
            skipped: BTreeSet::new(),
            given: vec![false; width],
            shortlist: None,
            is_ranked: OnceLock::new(),
        }
    }

    pub fn new(knowledge: &Knowledge, frame: &Frame) -> Result<Self> {
        let mut allowed = Self::all(frame.width());
        let (variables, mut required, mut rules) = (frame.variables(), Vec::new(), BTreeMap::new());
        for entry in &knowledge.entries {
            let line = entry.line;
            let mut find = |names: &[String]| variables_named(names, frame, &variables, line, &mut allowed.skipped);
            let contradiction = |conflict: String| Err(Error::Contradiction { conflict, line });
            match &entry.statement {
                Statement::Tier { number, closed, next_only, names } => {
                    let rule: &mut (bool, bool) = rules.entry(*number).or_default();
                    *rule = (rule.0 || *closed, rule.1 || *next_only);
                    for v in find(names)? {
                        if let Some(other) = allowed.tiers[v].replace(*number).filter(|other| other != number) {
                            return contradiction(format!(
                                "{:?} is in both tier {other} and tier {number}",
                                frame.name(v)
                            ));
                        }
                    }
                }
                Statement::First { names } | Statement::Last { names } => {
                    let end = if matches!(entry.statement, Statement::First { .. }) { -1 } else { 1 };
                    for v in find(names)? {
                        if std::mem::replace(&mut allowed.ends[v], end) == -end {
                            return contradiction(format!("{:?} is both first and last", frame.name(v)));
                        }
                    }
                }
                Statement::Before { causes, names } => {
                    if let Some(cause) = causes.iter().find(|cause| names.contains(cause)) {
                        return contradiction(format!("{cause:?} cannot come before itself"));
                    }
                    let mut sides = vec![1; frame.width()];
                    find(names)?.into_iter().for_each(|v| sides[v] = -1);
                    find(causes)?.into_iter().for_each(|v| sides[v] = 0);
                    allowed.sides.push(sides);
                }
                Statement::Forbid { from, to } | Statement::Require { from, to } => {
                    let (causes, effects) = (find(std::slice::from_ref(from))?, find(std::slice::from_ref(to))?);
                    let is_pattern = causes.len() > 1 || effects.len() > 1;
                    for &cause in &causes {
                        for &effect in effects.iter().filter(|&&effect| effect != cause || !is_pattern) {
                            match entry.statement {
                                Statement::Forbid { .. } => allowed.forbidden.insert(cause, effect),
                                _ => required.push((cause, effect, line)),
                            }
                        }
                    }
                }
            }
        }
        allowed.check_sides(frame)?;
        let by_name = (!required.is_empty()).then(|| allowed.forbidden.clone());
        allowed.forbid_by_tiers(&rules);
        for (from, to, line) in required {
            if !allowed.permits(from, to) {
                let by = if by_name.as_ref().is_some_and(|set| set.contains(from, to)) {
                    "also forbidden"
                } else {
                    "the tiers forbid it"
                };
                let conflict = format!("the edge {:?} -> {:?} is required, but {by}", frame.name(from), frame.name(to));
                return Err(Error::Contradiction { conflict, line });
            }
            if let Err(place) = allowed.required[to].binary_search(&from) {
                allowed.required[to].insert(place, from);
            }
        }
        allowed.depths().map_err(|cycle| frame.cycle(cycle))?;
        Ok(allowed)
    }

    /// Refuses a variable that one statement puts before a cause, and another after it.
    fn check_sides(&self, frame: &Frame) -> Result<()> {
        for sides in &self.sides {
            for cause in (0..sides.len()).filter(|&v| sides[v] == 0) {
                if let Some(v) =
                    (0..sides.len()).find(|&v| self.has_earlier_tier(v, cause) && self.has_earlier_tier(cause, v))
                {
                    let conflict = format!("{:?} comes both before and after {:?}", frame.name(v), frame.name(cause));
                    return Err(Error::Contradiction { conflict, line: None });
                }
            }
        }
        Ok(())
    }

    /// `rules` says of each tier whether it is closed, and whether it may cause only the next.
    fn forbid_by_tiers(&mut self, rules: &BTreeMap<usize, (bool, bool)>) {
        for from in 0..self.tiers.len() {
            let Some(tier) = self.tiers[from] else { continue };
            let (closed, next_only) = rules[&tier];
            let next = rules.keys().find(|&&other| other > tier).copied();
            for to in 0..self.tiers.len() {
                if (closed && self.tiers[to] == Some(tier)) || (next_only && next.is_some() && self.tiers[to] > next) {
                    self.forbidden.insert(from, to);
                }
            }
        }
    }

    /// How many variables must come before each, along the longest chain; or else a cycle.
    fn depths(&self) -> Result<Vec<usize>, Vec<usize>> {
        let mut before = self.required.clone();
        let as_tiers = |ranks: &Vec<i8>| ranks.iter().map(|&rank| Some((rank + 2) as usize)).collect::<Vec<_>>();
        for tiers in [self.tiers.clone()].into_iter().chain(self.ranks().map(as_tiers)) {
            let numbers: BTreeSet<usize> = tiers.iter().flatten().copied().collect();
            for (before, tier) in before.iter_mut().zip(&tiers) {
                if let Some(&previous) = tier.and_then(|tier| numbers.range(..tier).next_back()) {
                    before.extend((0..tiers.len()).filter(|&u| tiers[u] == Some(previous)));
                }
            }
        }
        depths(&before)
    }

    /// The orders in which every variable has a place.
    fn ranks(&self) -> impl Iterator<Item = &Vec<i8>> {
        [&self.ends].into_iter().chain(&self.sides)
    }

    /// The note of the columns that the knowledge names in vain.
    pub fn diagnostic(&self) -> Option<Diagnostic> {
        (!self.skipped.is_empty())
            .then(|| Diagnostic::KnowledgeSkipped { columns: self.skipped.iter().cloned().collect() })
    }

    /// The same knowledge, for a search that tries only these pairs, either way round.
    pub fn with_shortlist(&self, pairs: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut partners = vec![Vec::new(); self.tiers.len()];
        for (a, b) in pairs.into_iter().filter(|(a, b)| a != b) {
            partners[a].push(b);
            partners[b].push(a);
        }
        for own in &mut partners {
            own.sort_unstable();
            own.dedup();
        }
        Self { shortlist: Some(partners), ..self.clone() }
    }

    /// The same knowledge, with each variable's parents required. They must include those that are already.
    pub fn requiring(&self, required: Vec<Vec<usize>>) -> Self {
        Self { required, ..self.clone() }
    }

    /// The same knowledge of copies of these variables. Each copy comes with its original, and says whether it is given.
    /// Those that are given come first and have no parents. A required edge starts from the copy that `is_required`.
    pub fn of_copies(&self, copies: &[(usize, bool)], is_required: impl Fn(usize) -> bool) -> Self {
        let mut allowed = Self { given: copies.iter().map(|copy| copy.1).collect(), ..Self::all(copies.len()) };
        for sides in &self.sides {
            allowed.sides.push(copies.iter().map(|&(v, is_given)| if is_given { -2 } else { sides[v] }).collect());
        }
        for (to, &(effect, is_given)) in copies.iter().enumerate() {
            (allowed.ends[to], allowed.tiers[to]) =
                if is_given { (-2, None) } else { (self.ends[effect], self.tiers[effect]) };
            for (from, &(cause, _)) in copies.iter().enumerate() {
                if is_given || (cause != effect && !self.permits(cause, effect)) {
                    allowed.forbidden.insert(from, to);
                } else if is_required(from) && self.required[effect].contains(&cause) {
                    allowed.required[to].push(from);
                }
            }
        }
        allowed
    }

    pub fn is_given(&self, variable: usize) -> bool {
        self.given[variable]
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

    fn has_earlier_tier(&self, first: usize, second: usize) -> bool {
        matches!((self.tiers[first], self.tiers[second]), (Some(a), Some(b)) if a < b)
            || self.ranks().any(|ranks| ranks[first] < ranks[second])
    }

    /// Whether the edge may be in the graph.
    pub fn permits(&self, from: usize, to: usize) -> bool {
        !self.forbidden.contains(from, to) && !self.has_earlier_tier(to, from)
    }

    /// Whether the edge may be in the graph, and is on any shortlist.
    pub fn is_candidate(&self, from: usize, to: usize) -> bool {
        self.shortlist.as_ref().is_none_or(|partners| partners[to].binary_search(&from).is_ok())
            && self.permits(from, to)
    }

    /// The variables at these places of an order that a search pairs with `v`, in that order.
    pub fn partners<'a>(
        &self,
        v: usize,
        order: &'a [usize],
        positions: &[usize],
        places: Range<usize>,
    ) -> Cow<'a, [usize]> {
        let Some(partners) = &self.shortlist else { return order[places].into() };
        let mut own: Vec<usize> =
            partners[v].iter().map(|&u| positions[u]).filter(|place| places.contains(place)).collect();
        own.sort_unstable();
        own.into_iter().map(|place| order[place]).collect()
    }

    /// Whether any variable has a tier or a rank. If not, only required edges put one before another.
    pub fn is_ranked(&self) -> bool {
        *self
            .is_ranked
            .get_or_init(|| self.tiers.iter().any(Option::is_some) || self.ranks().flatten().any(|&rank| rank != 0))
    }

    /// The variables that must precede `v`.
    pub fn predecessors(&self, v: usize) -> impl Iterator<Item = usize> {
        let ranked = 0..if self.is_ranked() { self.tiers.len() } else { 0 };
        ranked.filter(move |&u| self.has_earlier_tier(u, v)).chain(self.required[v].iter().copied())
    }

    /// The parents that a variable must have.
    pub fn required(&self, child: usize) -> &[usize] {
        &self.required[child]
    }

    /// Whether a tier or a required edge puts `first` before `second`.
    pub fn must_precede(&self, first: usize, second: usize) -> bool {
        self.has_earlier_tier(first, second) || self.required[second].contains(&first)
    }

    /// Whether the knowledge settles the direction of this edge.
    pub fn settles(&self, from: usize, to: usize) -> bool {
        self.must_precede(from, to) || !self.permits(to, from)
    }

    /// Those of `remaining` that none of the others must precede. There is always one.
    pub fn ready(&self, remaining: &[usize]) -> Vec<usize> {
        let first_tier = remaining.iter().filter_map(|&v| self.tiers[v]).min();
        let first_ranks: Vec<Option<i8>> =
            self.ranks().map(|ranks| remaining.iter().map(|&v| ranks[v]).min()).collect();
        let is_ready = |&v: &usize| {
            (self.tiers[v].is_none() || self.tiers[v] == first_tier)
                && self.ranks().zip(&first_ranks).all(|(ranks, &first)| Some(ranks[v]) == first)
                && self.required[v].iter().all(|parent| !remaining.contains(parent))
        };
        remaining.iter().copied().filter(is_ready).collect()
    }
}

/// The variables that have these names or match them. Columns that are no variables go to `skipped`.
fn variables_named(
    names: &[String],
    frame: &Frame,
    variables: &[usize],
    line: Option<usize>,
    skipped: &mut BTreeSet<String>,
) -> Result<Vec<usize>> {
    let (table, mut found) = (frame.table(), Vec::new());
    for name in names {
        if let Some(column) = frame.names().index_of(name) {
            found.push(variables[column]);
            continue;
        }
        let all = || table.names().iter().chain(&table.source.excluded);
        if all().any(|other| other == name) {
            skipped.insert(name.clone());
        } else if all().any(|other| matches_pattern(name, other)) {
            found.extend((0..frame.width()).filter(|&v| matches_pattern(name, frame.name(v))));
        } else {
            return Err(Error::UnknownName { name: name.clone(), line });
        }
    }
    Ok(found)
}
