//! What the user knows of the graph beforehand.

use crate::data::matches_pattern;

/// Background knowledge: tiers, forbidden edges and required edges, by name.
///
/// Every stage obeys it. Names and consistency are checked when it meets a table. In a name that is
/// no column's, `*` stands for any text. What it says of a column that is left out is skipped, with a note.
///
/// ```
/// use npvar::Knowledge;
///
/// let knowledge = Knowledge::new()
///     .closed_tier(1, ["age", "sex"])
///     .tier(2, ["schooling", "income"])
///     .forbid("income", "schooling")
///     .require("age", "income");
/// assert!(!knowledge.allows("income", "age"));
/// assert!(!knowledge.allows("age", "sex"));
/// assert!(knowledge.allows("schooling", "income"));
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
#[must_use]
pub struct Knowledge {
    pub(super) entries: Vec<Entry>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Entry {
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub statement: Statement,
    /// Where a file said so.
    pub line: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(tag = "kind", rename_all = "snake_case")
)]
pub(crate) enum Statement {
    Tier {
        number: usize,
        closed: bool,
        /// Whether its variables may cause none past the next tier.
        #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "std::ops::Not::not"))]
        next_only: bool,
        names: Vec<String>,
    },
    First {
        names: Vec<String>,
    },
    Last {
        names: Vec<String>,
    },
    Before {
        causes: Vec<String>,
        names: Vec<String>,
    },
    Forbid {
        from: String,
        to: String,
    },
    Require {
        from: String,
        to: String,
    },
}

/// Where the knowledge puts a variable in the order.
pub(crate) struct Rank {
    tier: Option<usize>,
    /// −1, 0 or 1 for being first, neither or last; and then for being before, among or after each list of causes.
    sides: Vec<i8>,
}

impl Rank {
    pub fn precedes(&self, other: &Self) -> bool {
        matches!((self.tier, other.tier), (Some(a), Some(b)) if a < b)
            || self.sides.iter().zip(&other.sides).any(|(a, b)| a < b)
    }
}

impl Knowledge {
    /// Knowledge that rules nothing out.
    pub fn new() -> Self {
        Self::default()
    }

    /// Puts variables in a tier. No edge goes to a tier with a lower number, and they come after
    /// all such tiers in the order. A variable in no tier may go anywhere.
    pub fn tier(self, number: usize, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let names = names.into_iter().map(Into::into).collect();
        self.with(Statement::Tier { number, closed: false, next_only: false, names }, None)
    }

    /// As [`Knowledge::tier`], and forbids every edge inside the tier.
    pub fn closed_tier(self, number: usize, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let names = names.into_iter().map(Into::into).collect();
        self.with(Statement::Tier { number, closed: true, next_only: false, names }, None)
    }

    /// Forbids every edge from a tier to one past the next, where the next is that of the least higher number.
    pub fn next_tier_only(self, number: usize) -> Self {
        self.with(Statement::Tier { number, closed: false, next_only: true, names: Vec::new() }, None)
    }

    /// Puts variables before all others, as age and sex often are. They may cause each other.
    pub fn first(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with(Statement::First { names: names.into_iter().map(Into::into).collect() }, None)
    }

    /// Puts variables after all others, as outcomes are. They may cause each other.
    pub fn last(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with(Statement::Last { names: names.into_iter().map(Into::into).collect() }, None)
    }

    /// Says that these variables came before the `causes`, and that no other did. It is all that a question about those
    /// causes needs. In a randomised trial, `names` may be empty.
    pub fn before(
        self,
        causes: impl IntoIterator<Item = impl Into<String>>,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let causes = causes.into_iter().map(Into::into).collect();
        self.with(Statement::Before { causes, names: names.into_iter().map(Into::into).collect() }, None)
    }

    /// Forbids the edge from `from` to `to`. The other direction stays open.
    pub fn forbid(self, from: impl Into<String>, to: impl Into<String>) -> Self {
        self.with(Statement::Forbid { from: from.into(), to: to.into() }, None)
    }

    /// Requires the edge from `from` to `to`, however weak it is in the data.
    pub fn require(self, from: impl Into<String>, to: impl Into<String>) -> Self {
        self.with(Statement::Require { from: from.into(), to: to.into() }, None)
    }

    pub(crate) fn with(mut self, statement: Statement, line: Option<usize>) -> Self {
        self.entries.push(Entry { statement, line });
        self
    }

    /// Whether nothing is known.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Whether neither the order nor a forbidden edge rules out the edge from `from` to `to`.
    pub fn allows(&self, from: &str, to: &str) -> bool {
        let (start, end) = (self.rank(from), self.rank(to));
        let has_tier_between = |entry: &Entry| matches!(entry.statement, Statement::Tier { number, .. } if start.tier < Some(number) && Some(number) < end.tier);
        let forbids = |entry: &Entry| match &entry.statement {
            Statement::Forbid { from: a, to: b } => matches_pattern(a, from) && matches_pattern(b, to),
            Statement::Tier { number, closed, next_only, .. } if start.tier == Some(*number) => {
                (*closed && end.tier == start.tier) || (*next_only && self.entries.iter().any(has_tier_between))
            }
            _ => false,
        };
        !end.precedes(&start) && !self.entries.iter().any(forbids)
    }

    /// Whether tiers, being first or last, or [`Knowledge::before`] put one variable before another.
    pub fn precedes(&self, first: &str, second: &str) -> bool {
        self.rank(first).precedes(&self.rank(second))
    }

    pub(crate) fn rank(&self, name: &str) -> Rank {
        let is_among = |names: &[String]| names.iter().any(|pattern| matches_pattern(pattern, name));
        let mut rank = Rank { tier: None, sides: vec![0] };
        for entry in &self.entries {
            match &entry.statement {
                Statement::Tier { number, names, .. } if is_among(names) => rank.tier = rank.tier.or(Some(*number)),
                Statement::First { names } if is_among(names) => rank.sides[0] = -1,
                Statement::Last { names } if is_among(names) => rank.sides[0] = 1,
                Statement::Before { causes, .. } if causes.iter().any(|cause| cause == name) => rank.sides.push(0),
                Statement::Before { names, .. } => rank.sides.push(if is_among(names) { -1 } else { 1 }),
                _ => {}
            }
        }
        rank
    }

    /// The required edges, as (cause, effect).
    pub fn required(&self) -> impl Iterator<Item = (&str, &str)> {
        self.entries.iter().filter_map(|entry| match &entry.statement {
            Statement::Require { from, to } => Some((from.as_str(), to.as_str())),
            _ => None,
        })
    }
}

/// One statement to a line.
impl std::fmt::Display for Knowledge {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.entries.iter().try_for_each(|entry| match &entry.statement {
            Statement::Tier { number, closed, next_only, names } => {
                let closed = if *closed { " (closed)" } else { "" };
                let next_only = if *next_only { " (causes only the next)" } else { "" };
                writeln!(f, "tier {number}{closed}{next_only}: {}", names.join(", "))
            }
            Statement::First { names } => writeln!(f, "first: {}", names.join(", ")),
            Statement::Last { names } => writeln!(f, "last: {}", names.join(", ")),
            Statement::Before { causes, names } if names.is_empty() => {
                writeln!(f, "before {}: nothing", causes.join(", "))
            }
            Statement::Before { causes, names } => {
                writeln!(f, "before {}: only {}", causes.join(", "), names.join(", "))
            }
            Statement::Forbid { from, to } => writeln!(f, "forbid {from} -> {to}"),
            Statement::Require { from, to } => writeln!(f, "require {from} -> {to}"),
        })
    }
}
