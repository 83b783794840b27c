//! Statuses and caveats, as sentences.

use super::summary::short;
use crate::data::{RARE, listed};
use crate::error::{Setting, Spelling};
use crate::query::{Caveat, Status};

/// What a sentence is about. Each may be a list of names.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub cause: &'a str,
    pub outcome: &'a str,
}

pub(super) fn percent(share: f64) -> String {
    format!("{:.*}%", usize::from(share < 0.1), 100.0 * share)
}

pub(super) fn names(names: &[String]) -> String {
    if names.is_empty() { "nothing".to_owned() } else { listed(names.iter().cloned(), true) }
}

/// So many independent rows or subjects, with the verb that follows.
fn units(count: usize, subject: Option<&String>) -> String {
    match (count, subject) {
        (1, Some(subject)) => format!("1 {subject} has"),
        (_, Some(subject)) => format!("{count} values of {subject} have"),
        (1, None) => "1 independent row has".to_owned(),
        (_, None) => format!("{count} independent rows have"),
    }
}

impl Status {
    /// Why there is no answer, as a clause.
    pub(crate) fn clause(self) -> &'static str {
        match self {
            Self::Estimated => "it is estimated",
            Self::Unaffected => "it comes first",
            Self::Undecided => "it depends on an order of the columns that the table does not settle",
            Self::NotIdentified => "the table cannot tell it from what else could explain it",
            Self::NoOverlap => "the table lacks rows that could be compared",
            Self::TooFew => "the table has too few rows for an interval that holds",
        }
    }
}

impl Caveat {
    /// `None` if the headline says it.
    pub(super) fn sentence(&self, Subject { cause, outcome }: Subject, spelling: Spelling) -> Option<String> {
        Some(match self {
            Self::Unsettled { variables, .. } => {
                format!("The effect of {cause} on {outcome} depends on the timing of {}.", names(variables))
            }
            Self::Contradicted => format!("The table has {outcome} among the causes of {cause}."),
            Self::NoAdjustment { hidden } => format!(
                "No adjustment closes the path from {cause} to {outcome} through {}. Measuring that would give the total effect, as would an instrument or a front door.",
                names(hidden)
            ),
            Self::MediatorConfounded => format!(
                "Another effect of {cause}, or a hidden cause, may act on both a mediator and {outcome}. Add that effect to {}, or ask without it for the total effect.",
                spelling.of(Setting::Through)
            ),
            Self::OutsideData { variable, value } => format!("The value {value} lies outside the data of {variable}."),
            Self::MovedOutsideData { variable, share } => {
                format!("{} of the rows would get a value of {variable} that no comparable row has.", percent(*share))
            }
            Self::PoorOverlap { variable, value, near, share } => format!(
                "{} of the rows have no comparable row with {variable} {} {value}.",
                percent(*share),
                if *near { "near" } else { "=" }
            ),
            Self::UnevenWeights { variable, count } => format!(
                "The rows that are compared differ so much that, once weighted by their propensity scores for {variable}, their effective sample size is {count}. At least {RARE} is needed."
            ),
            Self::FewRows { variable, value, count, subject } => {
                format!("Only {} {variable} = {value}. At least {RARE} are needed.", units(*count, subject.as_ref()))
            }
            Self::FewUnits { count, subject } => {
                format!(
                    "Only {} {cause} and {outcome}. At least {} are needed.",
                    units(*count, subject.as_ref()),
                    2 * RARE
                )
            }
            Self::FewEvents => {
                format!("A value of {outcome} occurs in fewer than {RARE} of the rows that are compared.")
            }
            Self::FewSwitches { variable, count, subject } => format!(
                "Only {} a change of {variable} that can be compared with others. At least {RARE} are needed.",
                units(*count, Some(subject))
            ),
            Self::DifferingTrends { trend } => format!(
                "Before {cause} switched, {outcome} was already drifting apart from that of the controls. Carried on, that alone would give an effect of {}.",
                short(*trend)
            ),
            Self::LooksCensored { event } => {
                format!(
                    "{outcome} looks like a duration that is censored, with {event} as its event. Its plain mean would mislead."
                )
            }
            Self::BeyondFollowUp { share } => format!(
                "The horizon is past the follow-up of {outcome}: {} of an arm would still be alive when next to no row like it is followed. Choose an earlier one with {}.",
                percent(*share),
                spelling.of(Setting::Horizon)
            ),
            Self::IncompleteRows { count } => {
                format!("Rows that were not used, since {cause} or {outcome} is missing: {count}.")
            }
            Self::WeakInstrument => format!("The instruments move {cause} too little to bound its effect."),
            Self::Upstream => return None,
            Self::NoPath => format!(
                "The graph has no path from {cause} to {outcome}. It can miss a weak edge, and the interval shows how large an effect the table leaves room for."
            ),
            Self::Turns { value, is_peak } => format!(
                "The curve turns: {outcome} {} near {cause} = {value}, so one contrast does not describe it.",
                if *is_peak { "rises and then falls, with a peak" } else { "falls and then rises, with a trough" }
            ),
            Self::Copies { columns } => format!("Not adjusted for, as a recoding of {cause}: {}.", names(columns)),
            Self::Instruments { columns } => format!(
                "Not adjusted for, since in the graph that was given they act on {outcome} only through {cause}: {}.",
                names(columns)
            ),
            Self::Screened { count } => format!(
                "The columns are too many to adjust for them all. The {count} least related to {cause} and {outcome} are left out."
            ),
            Self::WithinSubjects { subject } => {
                format!("Rows are compared within each {subject}, so only those whose {cause} changes count.")
            }
            Self::MissingOutcomes { count } => format!(
                "Rows in which {outcome} is missing: {count}. Rows that are like them in all that was observed are weighted up."
            ),
            Self::Imputed { count, imputations } => format!(
                "Rows in which {cause} or a covariate is missing: {count}. The interval allows for their {imputations} imputations."
            ),
            Self::RowsLeftOut { count } => {
                format!("Rows that were not used, since an experiment came between {cause} and {outcome}: {count}.")
            }
        })
    }

    /// What the user can say to get an answer. It ends with the option, so that it is easy to copy.
    pub(super) fn advice(&self, Subject { cause, outcome }: Subject, spelling: Spelling) -> Option<String> {
        match self {
            Self::Unsettled { before, .. } => Some(format!(
                "To settle it, edit this list until it has just the columns that came before {cause}: {}",
                spelling.with(Setting::Before, &before.join("\n"))
            )),
            Self::LooksCensored { event } => Some(format!(
                "If {outcome} is not censored, leave that column out with {}. If it is, and {event} is 1 where it ended in the event, ask with {}",
                spelling.of(Setting::Exclude),
                spelling.with(Setting::Event, event)
            )),
            Self::Contradicted => Some(format!(
                "If you know that {outcome} came later, say so with {}, or name the columns that came before {cause} with {}.",
                spelling.with(Setting::Last, outcome),
                spelling.of(Setting::Before)
            )),
            _ => None,
        }
    }
}
