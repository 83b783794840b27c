//! What every answer has: a status, and numbers with intervals.

/// Whether a question has an answer. The headline follows from it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Status {
    /// It has.
    Estimated,
    /// The knowledge, a given graph or decided edges put the variable before all that is set, so it stays as it is.
    Unaffected,
    /// It depends on an order of the columns that the table does not decide, or the table contradicts the question.
    Undecided,
    /// No number of such rows would give it, if the graph is right.
    NotIdentified,
    /// Some kinds of row never have a value that is asked about.
    NoOverlap,
    /// The rows, the subjects or the events are too few for an interval that holds.
    TooFew,
}

/// An estimate with its 95% interval.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Interval {
    /// The estimate.
    pub estimate: f64,
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

impl Interval {
    pub(super) fn around(estimate: f64, margin: f64) -> Self {
        Self { estimate, low: estimate - margin, high: estimate + margin }
    }

    /// Whether it holds a value.
    pub fn contains(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    pub(super) fn meets(self, other: Self) -> bool {
        self.low <= other.high && other.low <= self.high
    }

    /// The same estimate, with an interval that holds the other one too.
    pub(super) fn widened(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high), ..self }
    }

    /// The image under a function that only rises or only falls, held within the range of `f64`.
    pub(super) fn mapped(self, function: impl Fn(f64) -> f64) -> Self {
        let [estimate, a, b] =
            [self.estimate, self.low, self.high].map(|value| function(value).clamp(f64::MIN, f64::MAX));
        Self { estimate, low: a.min(b), high: a.max(b) }
    }
}

/// Writes `estimate`, `low` and `high`, each of which is null if there is no interval.
#[cfg(feature = "serde")]
pub(super) fn or_nulls<S: serde::Serializer>(interval: &Option<Interval>, serializer: S) -> Result<S::Ok, S::Error> {
    let numbers = interval.map_or([None; 3], |own| [own.estimate, own.low, own.high].map(Some));
    serializer.collect_map(["estimate", "low", "high"].into_iter().zip(numbers))
}
