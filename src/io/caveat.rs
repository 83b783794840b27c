//! Statuses and caveats, as sentences.

use std::cmp::Reverse;

use super::summary::short;
use crate::data::{MOST_LISTED, RARE, listed};
use crate::error::{Setting, Spelling};
use crate::query::{Caveat, Status};

/// What a sentence is about. Each may be a list of names.
#[derive(Clone, Copy, PartialEq)]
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

/// The distinct names, the commonest first.
fn by_frequency<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut counts: Vec<(&str, usize)> = Vec::new();
    for name in names {
        match counts.iter_mut().find(|(other, _)| *other == name) {
            Some((_, count)) => *count += 1,
            None => counts.push((name, 1)),
        }
    }
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts.into_iter().map(|(name, _)| name.to_owned()).collect()
}

/// The first few of some columns whose timing matters.
fn timing_of(columns: Vec<String>) -> String {
    let rest = if columns.len() > MOST_LISTED { ", which the JSON output lists" } else { "" };
    format!("the timing of {}{rest}", listed(columns.into_iter(), false))
}

/// The caveats of several answers, each once. Those that are undecided share one sentence.
pub(super) fn sentences_of_all<'a>(
    answers: impl Iterator<Item = (Subject<'a>, &'a Caveat)>,
    spelling: Spelling,
) -> Vec<String> {
    let (mut unsettled, mut others): (Vec<_>, Vec<_>) = answers.partition(|(_, own)| !own.timing().is_empty());
    unsettled.dedup_by_key(|(subject, _)| *subject);
    let mut sentences = Vec::new();
    if unsettled.len() > 1 {
        let causes = by_frequency(unsettled.iter().map(|(subject, _)| subject.cause));
        let outcomes = by_frequency(unsettled.iter().map(|(subject, _)| subject.outcome));
        let columns = by_frequency(unsettled.iter().flat_map(|(_, own)| own.timing()).map(String::as_str));
        let [causes, outcomes] = [causes, outcomes].map(|names| listed(names.into_iter(), false));
        sentences.push(format!("The effects of {causes} on {outcomes} depend on {}.", timing_of(columns)));
    } else {
        others.splice(0..0, unsettled);
    }
    for (subject, caveat) in others {
        sentences.extend(caveat.sentence(subject, spelling).filter(|sentence| !sentences.contains(sentence)));
    }
    sentences
}

/// A count of independent rows or subjects, with the verb that follows.
fn units(count: usize, subject: Option<&String>) -> String {
    match (count, subject) {
        (1, Some(subject)) => format!("1 {subject} has"),
        (_, Some(subject)) => format!("{count} values of {subject} have"),
        (1, None) => "1 independent row has".to_owned(),
        (_, None) => format!("{count} independent rows have"),
    }
}

impl Status {
    /// Its name, as a table prints it.
    pub(crate) fn words(self) -> String {
        self.to_string().replace('_', " ")
    }

    /// Why there is no answer, as a clause.
    pub(crate) fn clause(self) -> &'static str {
        match self {
            Self::Estimated => "it is estimated",
            Self::Unaffected => "it comes first",
            Self::Undecided => "it depends on which columns came first, and the table does not settle that",
            Self::NotIdentified => "it is not identified, as a bias could explain the association",
            Self::NoOverlap => "the table has no comparable rows (no overlap)",
            Self::TooFew => "the table has too few rows for a valid interval",
        }
    }
}

impl Caveat {
    /// The columns whose timing leaves an answer undecided.
    pub(super) fn timing(&self) -> &[String] {
        if let Self::Unsettled { variables, .. } = self { variables } else { &[] }
    }

    /// `None` if the headline says it.
    pub(super) fn sentence(&self, Subject { cause, outcome }: Subject, spelling: Spelling) -> Option<String> {
        Some(match self {
            Self::Unsettled { variables, .. } if variables.is_empty() => return None,
            Self::Unsettled { variables, .. } => {
                let others: Vec<String> = variables.iter().filter(|name| *name != outcome).cloned().collect();
                let mut unknown = Vec::new();
                if others.len() < variables.len() {
                    unknown.push(format!("whether {outcome} came before {cause}"));
                }
                if !others.is_empty() {
                    unknown.push(timing_of(others));
                }
                format!("The effect of {cause} on {outcome} depends on {}.", unknown.join(", and on "))
            }
            Self::Contradicted => format!("The learned graph has {outcome} among the causes of {cause}."),
            Self::NoAdjustment { hidden } => {
                let in_words = |name: &String| match name.split_once(" <-> ") {
                    Some((a, b)) => format!("a hidden confounder of {a} and {b}"),
                    None => name.clone(),
                };
                format!(
                    "No adjustment closes the non-causal path from {cause} to {outcome} through {}. Measuring that would identify the effect, as would an instrument or a front door.",
                    names(&hidden.iter().map(in_words).collect::<Vec<_>>())
                )
            }
            Self::MediatorConfounded => format!(
                "Another effect of {cause}, or a hidden confounder, may act on both a mediator and {outcome}. Add that effect to {}, or drop the option and ask for the total effect.",
                spelling.of(Setting::Through)
            ),
            Self::OutsideData { variable, value } => {
                format!("The value {value} lies outside the observed values of {variable}.")
            }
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
                "Before {cause} switched, {outcome} already had another trend in the treated units than in the controls. If it went on, that alone would give an effect of {}.",
                short(*trend)
            ),
            Self::LooksCensored { event } => {
                format!(
                    "{outcome} looks like a duration that is censored, with {event} as its event. Its plain mean would mislead."
                )
            }
            Self::BeyondFollowUp { share } => format!(
                "The horizon is past the follow-up of {outcome}: {} of an arm would still be alive when nearly all comparable rows are censored. Choose an earlier one with {}.",
                percent(*share),
                spelling.of(Setting::Horizon)
            ),
            Self::IncompleteRows { count } => {
                format!("Rows that were not used, since {cause} or {outcome} is missing: {count}.")
            }
            Self::WeakInstrument => {
                format!("The instruments move {cause} too little to bound its effect on {outcome}.")
            }
            Self::Upstream => return None,
            Self::NoPath => format!(
                "The graph has no path from {cause} to {outcome}. A graph can miss a weak edge, so go by the interval."
            ),
            Self::Turns { value, is_peak } => format!(
                "The curve turns: {outcome} {} near {cause} = {value}, so one contrast does not describe it.",
                if *is_peak { "rises and then falls, with a peak" } else { "falls and then rises, with a trough" }
            ),
            Self::Copies { columns } => {
                format!("These only recode {cause}, and are not adjusted for: {}.", names(columns))
            }
            Self::Instruments { columns } => format!(
                "In the given graph these act on {outcome} only through {cause}, so they are instruments and are not adjusted for: {}.",
                names(columns)
            ),
            Self::Screened { count } => format!(
                "There are too many columns to adjust for. The {count} least related to {cause} and {outcome} are left out."
            ),
            Self::WithinSubjects { subject } => {
                format!("Rows are compared within each {subject}, so only those whose {cause} changes count.")
            }
            Self::MissingOutcomes { count } => format!(
                "Rows in which {outcome} is missing: {count}. Inverse probability weighting allows for them, if it is missing at random."
            ),
            Self::Imputed { count, imputations } => format!(
                "Rows in which {cause} or a covariate is missing: {count}. The interval allows for their multiple imputation ({imputations} draws)."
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
                "To settle it, name just the columns that came before {cause}. Edit this list first, since adjusting for an effect of {cause} biases the answer: {}",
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
