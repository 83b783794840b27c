//! An edge of a result.

use super::{Evidence, Reason, SupportTerms};
use crate::graph::Link;

/// An edge, and how far to trust it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Edge {
    /// The cause.
    pub from: String,
    /// The effect.
    pub to: String,
    /// The share of the effect's variance, from 0 to 1, that is no longer explained when this cause
    /// is left out and the other causes stay. Categories count as one 0/1 column each.
    pub strength: f64,
    /// The probability that the two are directly joined, whichever way. It is 1 for an edge that you gave or required.
    pub support: f64,
    /// If they are, the probability, from 0.5 to 1, that it points this way and not the other.
    pub confidence: f64,
    /// Whether those are at least [`Edge::DECIDING_SUPPORT`] and [`Edge::DECIDING_CONFIDENCE`]. If not, read only that the
    /// two are related.
    pub decided: bool,
    /// With a bootstrap, the share of subsamples that have this edge.
    pub frequency: Option<f64>,
    /// With a bootstrap, the share that have it the other way round.
    pub reverse_frequency: Option<f64>,
    /// Whether the cause raises or lowers the effect.
    pub sign: Sign,
    /// Why the direction is decided, or what it lacks.
    pub reason: Reason,
    /// Whether a common cause outside the table explains the edge better. It is then undecided.
    pub confounded: bool,
    /// The terms behind the confidence, unless knowledge or equal variances settled it.
    pub evidence: Option<Evidence>,
    /// The terms behind the support, unless you gave or required the edge.
    pub support_terms: Option<SupportTerms>,
    /// Between series, the steps back from which the cause acts, with 0 for the same step. Otherwise there are none.
    pub lags: Vec<usize>,
    /// The explanation of a stored edge, if its release had other words.
    pub(crate) stored_explanation: Option<String>,
}

impl Edge {
    /// The least confidence of a decided edge.
    pub const DECIDING_CONFIDENCE: f64 = 0.85;
    /// The least support of a decided edge.
    pub const DECIDING_SUPPORT: f64 = 0.7;

    /// Whether it is an arrow, undecided or confounded.
    pub fn link(&self) -> Link {
        match (self.confounded, self.decided) {
            (true, _) => Link::Confounded,
            (false, true) => Link::Directed,
            (false, false) => Link::Undecided,
        }
    }

    /// The reason, as a plain sentence.
    pub fn explanation(&self) -> String {
        self.stored_explanation.clone().unwrap_or_else(|| self.reason.explain(&self.from, &self.to))
    }

    /// The lags, with a space between them.
    pub(crate) fn lags_text(&self) -> String {
        self.lags.iter().map(usize::to_string).collect::<Vec<_>>().join(" ")
    }
}

/// How often the bootstrap found an edge.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Frequency {
    /// The cause.
    pub from: String,
    /// The effect.
    pub to: String,
    /// The share of subsamples that have the edge.
    pub frequency: f64,
}

/// Which way an effect moves as its cause rises, with its other causes held still. It prints as
/// `+`, `-` or `mixed`.
///
/// Of two unordered categories, the later in the alphabet counts as the higher, as `yes` does over `no`.
/// [`Discovery::meaning`](super::Discovery::meaning) names the categories.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::Display)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Sign {
    /// It rises.
    #[cfg_attr(feature = "serde", serde(rename = "+"))]
    #[strum(to_string = "+")]
    Positive,
    /// It falls.
    #[cfg_attr(feature = "serde", serde(rename = "-"))]
    #[strum(to_string = "-")]
    Negative,
    /// At least a fifth of its movement goes each way, or one end has more than two unordered categories.
    #[cfg_attr(feature = "serde", serde(rename = "mixed"))]
    #[strum(to_string = "mixed")]
    Mixed,
    /// The result was stored without its signs.
    #[cfg_attr(feature = "serde", serde(rename = "?"))]
    #[strum(to_string = "?")]
    Unrecorded,
}

impl Sign {
    /// One character, for a picture: `+`, `−` or `±`.
    pub fn symbol(self) -> char {
        match self {
            Self::Positive => '+',
            Self::Negative => '−',
            Self::Mixed => '±',
            Self::Unrecorded => '?',
        }
    }
}
