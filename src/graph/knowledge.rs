//! What the user knows of the graph beforehand.

/// Background knowledge: tiers, forbidden edges and required edges, by name.
///
/// Every stage obeys it. Names and consistency are checked when it meets a table.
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
    Tier { number: usize, closed: bool, names: Vec<String> },
    Forbid { from: String, to: String },
    Require { from: String, to: String },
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
        self.with(Statement::Tier { number, closed: false, names }, None)
    }

    /// As [`Knowledge::tier`], and forbids every edge inside the tier.
    pub fn closed_tier(self, number: usize, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let names = names.into_iter().map(Into::into).collect();
        self.with(Statement::Tier { number, closed: true, names }, None)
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

    /// Whether neither a tier nor a forbidden edge rules out the edge from `from` to `to`.
    pub fn allows(&self, from: &str, to: &str) -> bool {
        let (mut tiers, mut closed_tiers) = ([None; 2], Vec::new());
        for entry in &self.entries {
            match &entry.statement {
                Statement::Forbid { from: a, to: b } if a == from && b == to => return false,
                Statement::Tier { number, closed, names } => {
                    for (tier, end) in tiers.iter_mut().zip([from, to]) {
                        *tier = tier.or(names.iter().any(|name| name == end).then_some(*number));
                    }
                    closed_tiers.extend(closed.then_some(*number));
                }
                _ => {}
            }
        }
        !matches!(tiers, [Some(a), Some(b)] if a > b || (a == b && closed_tiers.contains(&a)))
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
            Statement::Tier { number, closed, names } => {
                writeln!(f, "tier {number}{}: {}", if *closed { " (closed)" } else { "" }, names.join(", "))
            }
            Statement::Forbid { from, to } => writeln!(f, "forbid {from} -> {to}"),
            Statement::Require { from, to } => writeln!(f, "require {from} -> {to}"),
        })
    }
}
