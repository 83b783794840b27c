//! Why an effect has no answer, or how to read the one that it has.

use crate::query::{Status, Value};

/// Why an effect has no answer, or how to read the one that it has.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(tag = "kind", rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Caveat {
    /// The answer depends on whether a variable comes before the cause.
    #[non_exhaustive]
    Unsettled {
        /// The one that matters most.
        variable: String,
    },
    /// The learned graph firmly has the outcome among the causes of the cause.
    Contradicted,
    /// A hidden cause or the selection of the rows leaves a path open, and no adjustment closes it.
    #[non_exhaustive]
    NoAdjustment {
        /// The latent and the selected variables, and the confounded edges.
        hidden: Vec<String>,
    },
    /// Another effect of the cause, or a hidden cause, acts on both the mediator and the outcome.
    MediatorConfounded,
    /// No row has a value, or lies near it on both sides.
    #[non_exhaustive]
    OutsideData {
        /// The value.
        value: Value,
    },
    /// Many rows are unlike any that has a value.
    #[non_exhaustive]
    PoorOverlap {
        /// The value.
        value: Value,
        /// Their share.
        share: f64,
    },
    /// Too few independent rows or subjects have a value.
    #[non_exhaustive]
    FewRows {
        /// The value.
        value: Value,
    },
    /// The outcome happens too seldom, or fails to.
    FewEvents,
    /// The instrument moves the cause too little for an interval with ends.
    WeakInstrument,
    /// The graph or the knowledge that was given has the outcome before the cause, so the effect is 0.
    Upstream,
    /// The graph has no path from the cause to the outcome. The estimate is of one that it may have missed.
    NoPath,
    /// Columns that only recode the cause were not adjusted for.
    #[non_exhaustive]
    Copies {
        /// Their names.
        columns: Vec<String>,
    },
    /// Variables that act on the outcome only through the cause were not adjusted for.
    #[non_exhaustive]
    Instruments {
        /// Their names.
        columns: Vec<String>,
    },
    /// Each subject is compared with itself, so the average is over those whose cause changes.
    WithinSubjects,
    /// Some rows lack the outcome, and others like them stand in.
    #[non_exhaustive]
    OutcomeGaps {
        /// How many.
        count: usize,
    },
    /// Some rows lack the cause or an adjusted variable, which were drawn from the model.
    #[non_exhaustive]
    GapsDrawn {
        /// How many.
        count: usize,
        /// How often.
        draws: usize,
    },
    /// In some rows an experiment set the outcome, or a variable on the way to it.
    #[non_exhaustive]
    RowsLeftOut {
        /// How many.
        count: usize,
    },
}

impl Caveat {
    /// The status of a contrast that has it.
    pub fn status(&self) -> Status {
        match self {
            Self::Unsettled { .. } | Self::Contradicted => Status::Undecided,
            Self::NoAdjustment { .. } | Self::MediatorConfounded => Status::NotIdentified,
            Self::OutsideData { .. } | Self::PoorOverlap { .. } => Status::NoOverlap,
            Self::FewRows { .. } | Self::FewEvents | Self::WeakInstrument => Status::TooFew,
            _ => Status::Estimated,
        }
    }
}
