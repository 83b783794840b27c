//! Why a question has no answer, or how to read the one that it has.

use super::{Status, Value};

/// Why a question has no answer, or how to read the one that it has.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(tag = "kind", rename_all = "snake_case"))]
#[non_exhaustive]
#[allow(missing_docs, reason = "the doc of each variant names its fields")]
pub enum Caveat {
    /// The answer depends on the timing of these `variables`, of which `variable` matters most. The columns of `before`
    /// may have come before the cause.
    #[non_exhaustive]
    Unsettled { variable: String, variables: Vec<String>, before: Vec<String> },
    /// The learned graph firmly has the outcome among the causes of the cause.
    Contradicted,
    /// These `hidden` causes, selected variables or confounded edges leave a path open that no adjustment closes.
    #[non_exhaustive]
    NoAdjustment { hidden: Vec<String> },
    /// Another effect of the cause, or a hidden cause, acts on both a mediator and the outcome.
    MediatorConfounded,
    /// No row has this `value` of the `variable`, or lies near it on both sides.
    #[non_exhaustive]
    OutsideData { variable: String, value: Value },
    /// A shift or a scale takes this `share` of the rows to values of the `variable` that no comparable row has.
    #[non_exhaustive]
    MovedOutsideData { variable: String, share: f64 },
    /// This `share` of the rows has no comparable row with the `variable` at the `value`, or for a dose `near` it.
    #[non_exhaustive]
    PoorOverlap { variable: String, value: Value, near: bool, share: f64 },
    /// Once the rows that are given a value of the `variable` are weighted, their effective sample size is this `count`.
    #[non_exhaustive]
    UnevenWeights { variable: String, count: usize },
    /// Only this `count` of independent rows, or of values of the column `subject`, has the `variable` at the `value`.
    #[non_exhaustive]
    FewRows { variable: String, value: Value, count: usize, subject: Option<String> },
    /// The whole table has only this `count` of independent rows, or of values of the column `subject`.
    #[non_exhaustive]
    FewUnits { count: usize, subject: Option<String> },
    /// The `variable` changes within only this `count` of the values of the column `subject` that have controls.
    #[non_exhaustive]
    FewSwitches { variable: String, count: usize, subject: String },
    /// Treated and untreated units drifted apart before the switch. Carried on, that would add this `trend` to the effect.
    #[non_exhaustive]
    DifferingTrends { trend: f64 },
    /// The outcome and the column `event` look like a duration and its event, which was not named.
    #[non_exhaustive]
    LooksCensored { event: String },
    /// This `share` of an arm would still be alive when next to no row like it is followed any more.
    #[non_exhaustive]
    BeyondFollowUp { share: f64 },
    /// This `count` of a panel's rows lacks the cause or the outcome, and was not used.
    #[non_exhaustive]
    IncompleteRows { count: usize },
    /// The outcome happens too seldom, or fails to.
    FewEvents,
    /// The instruments move the cause too little for an interval with ends.
    WeakInstrument,
    /// The graph or the knowledge that was given has the outcome before the cause, so the effect is 0.
    Upstream,
    /// The graph has no path from the cause to the outcome. The estimate is of one that it may have missed.
    NoPath,
    /// The dose's curve has a peak or else a trough near this `value`, so one contrast does not describe it.
    #[non_exhaustive]
    Turns { value: Value, is_peak: bool },
    /// These `columns` only recode the cause, and were not adjusted for.
    #[non_exhaustive]
    Copies { columns: Vec<String> },
    /// In the graph that was given, these `columns` act on the outcome only through the cause, and were not adjusted for.
    #[non_exhaustive]
    Instruments { columns: Vec<String> },
    /// Of very many columns, this `count` was not adjusted for: those least related to the cause and the outcome.
    #[non_exhaustive]
    Screened { count: usize },
    /// Rows are compared within each value of the column `subject`, so the average is over those whose cause changes.
    #[non_exhaustive]
    WithinSubjects { subject: String },
    /// This `count` of rows lacks the outcome. Similar rows that have it are weighted up.
    #[non_exhaustive]
    MissingOutcomes { count: usize },
    /// This `count` of rows lacks the cause or a covariate, and there were so many `imputations`.
    #[non_exhaustive]
    Imputed { count: usize, imputations: usize },
    /// In this `count` of rows an experiment set the outcome, or a variable on the way to it.
    #[non_exhaustive]
    RowsLeftOut { count: usize },
}

impl Caveat {
    /// The status of an answer that has it.
    pub fn status(&self) -> Status {
        match self {
            Self::Unsettled { .. } | Self::Contradicted => Status::Undecided,
            Self::NoAdjustment { .. }
            | Self::MediatorConfounded
            | Self::DifferingTrends { .. }
            | Self::LooksCensored { .. } => Status::NotIdentified,
            Self::OutsideData { .. }
            | Self::MovedOutsideData { .. }
            | Self::PoorOverlap { .. }
            | Self::BeyondFollowUp { .. }
            | Self::UnevenWeights { .. } => Status::NoOverlap,
            Self::FewRows { .. }
            | Self::FewUnits { .. }
            | Self::FewSwitches { .. }
            | Self::FewEvents
            | Self::WeakInstrument => Status::TooFew,
            _ => Status::Estimated,
        }
    }
}
