//! An effect, as sentences.

use std::fmt;

use super::summary::{printable, short};
use crate::data::listed;
use crate::error::{Setting, Spell, Spelling};
use crate::query::{Alternative, Among, Caveat, Contrast, Effect, Interval, Method, Robustness, Status, Subgroup};

pub(super) fn with_interval(estimate: f64, low: f64, high: f64) -> String {
    format!("{} (95% interval {} to {})", short(estimate), short(low), short(high))
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&with_interval(self.estimate, self.low, self.high))
    }
}

impl Status {
    /// Why there is no answer, as a clause.
    pub(crate) fn clause(self) -> &'static str {
        match self {
            Self::Estimated => "it is estimated",
            Self::Undecided => "it depends on directions that the table does not settle",
            Self::NotIdentified => "the graph leaves no way to tell it from a hidden cause",
            Self::NoOverlap => "the table lacks rows that could be compared",
            Self::TooFew => "the table has too little evidence for an interval that holds",
        }
    }
}

pub(super) fn percent(share: f64) -> String {
    format!("{:.*}%", usize::from(share < 0.1), 100.0 * share)
}

fn names(names: &[String]) -> String {
    if names.is_empty() { "nothing".to_owned() } else { listed(names.iter().cloned(), true) }
}

impl Effect {
    /// The headline: a sentence for each contrast, or one that says why there is none.
    pub fn findings(&self) -> Vec<String> {
        let (cause, outcome) = (&self.cause, &self.outcome);
        if self.status != Status::Estimated {
            return vec![format!("No answer for the effect of {cause} on {outcome}: {}.", self.status.clause())];
        }
        if self.caveats.contains(&Caveat::Upstream) {
            return vec![format!(
                "By what you gave, {outcome} comes before {cause}, so setting {cause} cannot change it."
            )];
        }
        let finding = |contrast @ Contrast { from, to, estimate, low, high, .. }: &Contrast| {
            let (mean, interval) =
                (self.measure(contrast), format!("95% interval {} to {}", short(*low), short(*high)));
            let change = match (*low > 0.0, *high < 0.0) {
                (true, _) => format!("raises {mean} by {} ({interval})", short(*estimate)),
                (_, true) => format!("lowers {mean} by {} (a change with the {interval})", short(-estimate)),
                _ => format!("has no clear effect on {mean}: the estimate is {} ({interval})", short(*estimate)),
            };
            format!("Setting {cause} to {to} in place of {from} {change}, {}.", self.whose(contrast))
        };
        self.contrasts.iter().map(finding).collect()
    }

    fn measure(&self, contrast: &Contrast) -> String {
        let outcome = &self.outcome;
        contrast.label.as_ref().map_or_else(
            || format!("the mean of {outcome}"),
            |label| format!("the share of {outcome} that is {label:?}"),
        )
    }

    fn whose(&self, contrast: &Contrast) -> String {
        let rows = match (&self.method, self.among) {
            (Method::Instrument(name), _) => format!("the rows whose {} is moved by {name}", self.cause),
            (_, Among::Treated) => format!("the rows that have {}", contrast.to),
            (_, Among::Untreated) => format!("the rows that have {}", contrast.from),
            _ if self.caveats.contains(&Caveat::WithinSubjects) => format!("the subjects whose {} changes", self.cause),
            _ => format!("all {} rows", self.rows),
        };
        format!(
            "on average over {rows}{}",
            self.weights.as_ref().map_or_else(String::new, |name| format!(", weighed by {name}"))
        )
    }

    /// Several contrasts, in brief. If there are none, why.
    fn brief(&self, contrasts: &[Contrast], status: Status) -> String {
        let one = |Contrast { from, to, label, estimate, low, high, .. }: &Contrast| {
            let of_label = label.as_ref().map_or_else(String::new, |label| format!(" in the share of {label:?}"));
            format!("{}{of_label} for {to} against {from}", with_interval(*estimate, *low, *high))
        };
        if contrasts.is_empty() {
            format!("no answer, since {}", status.clause())
        } else {
            contrasts.iter().map(one).collect::<Vec<_>>().join("; ")
        }
    }

    /// What the headline rests on, in sentences: first why any answer is withheld, then the details, and then the method.
    pub fn grounds(&self, spelling: Spelling) -> Vec<String> {
        let (obstacles, notes): (Vec<&Caveat>, Vec<&Caveat>) =
            self.caveats.iter().partition(|caveat| caveat.status() != Status::Estimated);
        let mut sentences: Vec<String> = obstacles.into_iter().map(|caveat| self.explain(caveat, spelling)).collect();
        sentences.extend(self.alternatives.iter().map(|alternative| self.alternative(alternative)));
        if let Some(overlap) = &self.overlap {
            let mostly =
                overlap.mostly.as_ref().map_or_else(String::new, |mostly| format!(", mostly those with {mostly}"));
            let effect = self.brief(&overlap.contrasts, Status::Estimated);
            sentences.push(format!(
                "Both values occur among {} of the rows{mostly}. For those alone, the effect is {effect}.",
                overlap.rows
            ));
        }
        sentences.extend(self.contrasts.iter().flat_map(|contrast| self.details(contrast)));
        for Subgroup { value, rows, status, contrasts } in &self.subgroups {
            sentences.push(format!(
                "Where {} is {value} (n = {rows}): {}.",
                self.by.as_deref().unwrap_or_default(),
                self.brief(contrasts, *status)
            ));
        }
        sentences.extend(
            self.subgroups_p_value
                .map(|p| format!("The test that these subgroups share one effect has p = {}.", short(p))),
        );
        if self.status != Status::NotIdentified && !self.caveats.contains(&Caveat::Upstream) {
            sentences.push(self.basis());
        }
        sentences.extend(
            (!self.knowledge.is_empty())
                .then(|| format!("The knowledge that was used: {}.", self.knowledge.join("; "))),
        );
        sentences.extend(
            notes.into_iter().map(|caveat| self.explain(caveat, spelling)).filter(|sentence| !sentence.is_empty()),
        );
        sentences.extend(self.robustness.as_ref().map(|robustness| self.robustness(robustness)));
        sentences
    }

    fn alternative(&self, Alternative { before, after, status, contrasts }: &Alternative) -> String {
        let sides = [("before", before), ("after", after)].into_iter().filter(|side| !side.1.is_empty());
        let order: Vec<String> = sides.map(|(side, list)| format!("{} {side} {}", names(list), self.cause)).collect();
        format!("With {}: {}.", order.join(", and "), self.brief(contrasts, *status))
    }

    fn details(&self, contrast: &Contrast) -> Vec<String> {
        let mut sentences = Vec::new();
        let error = format!("The standard error is {}.", short(contrast.standard_error));
        if let [from, to] = &contrast.arms[..] {
            let [from, to] = [(from, &contrast.from), (to, &contrast.to)]
                .map(|(arm, value)| format!("{} at {value} (from {} rows)", short(arm.mean), arm.rows));
            sentences.push(format!(
                "With {} set, {} would be {from} and {to}. {error}",
                self.cause,
                self.measure(contrast)
            ));
        } else if contrast.standard_error > 0.0 {
            sentences.push(error);
        }
        sentences.extend(contrast.ratio.map(|ratio| format!("As a ratio, that is {ratio}.")));
        if let (Some(direct), Some(indirect), Some(through)) = (contrast.direct, contrast.indirect, &self.through) {
            sentences.push(format!("Of the effect, {indirect} passes through {through}, and {direct} does not."));
        }
        sentences.extend(contrast.range.map(|(least, greatest)| {
            format!(
                "Undecided edges move the estimate from {} to {}, and the interval allows for that.",
                short(least),
                short(greatest)
            )
        }));
        sentences
    }

    fn basis(&self) -> String {
        let (cause, outcome, adjusted) = (&self.cause, &self.outcome, names(&self.adjusted_for));
        let graph =
            if self.graph_given { "the graph that was given" } else { "a graph that was learned from the table" };
        match &self.method {
            Method::Instrument(name) => format!(
                "No adjustment is valid in {graph}, which makes {name} an instrument. It adjusts for {adjusted}."
            ),
            Method::FrontDoor(name) => format!(
                "No adjustment is valid in {graph}, in which {name} is a front door. It adjusts for {adjusted}."
            ),
            method => format!(
                "This rests on {}, on {outcome} being no cause of {cause}, and on there being no common cause outside the table. It adjusts for {adjusted}.",
                if *method == Method::Order { "the order that was given" } else { graph }
            ),
        }
    }

    fn robustness(&self, Robustness { value, strongest, of_cause, of_outcome }: &Robustness) -> String {
        let (cause, outcome) = (&self.cause, &self.outcome);
        let beside = |name: &String| {
            format!(
                " The strongest measured confounder, {name}, explains {} and {}.",
                percent(*of_cause),
                percent(*of_outcome)
            )
        };
        let measured = strongest.as_ref().map_or_else(String::new, beside);
        format!(
            "A hidden cause would undo the estimate if it explained {} of what is left of both {cause} and {outcome}.{measured}",
            percent(*value)
        )
    }

    fn explain(&self, caveat: &Caveat, spelling: Spelling) -> String {
        let (cause, outcome) = (&self.cause, &self.outcome);
        match caveat {
            Caveat::Unsettled { variable } => format!(
                "The fact that would do most to settle it is whether {variable} comes before {cause}. If it does, say so with {}; if not, give tiers or a graph.",
                spelling.with(Setting::First, variable)
            ),
            Caveat::Contradicted => format!(
                "The table has {outcome} among the causes of {cause}. If you know better, say so with {}.",
                spelling.with(Setting::Last, outcome)
            ),
            Caveat::NoAdjustment { hidden } => format!(
                "No adjustment closes the path through {}. Measuring that would give the total effect, as would an instrument or a front door.",
                names(hidden)
            ),
            Caveat::MediatorConfounded => format!(
                "Another effect of {cause}, or a hidden cause, acts on both {} and {outcome}. Ask without {} for the total effect.",
                self.through.as_deref().unwrap_or_default(),
                spelling.of(Setting::Through)
            ),
            Caveat::OutsideData { value } => {
                format!("The value {value} lies outside the data of {cause}, so it is not compared.")
            }
            Caveat::PoorOverlap { value, share } => format!(
                "Rows that have {value} are unlike many others: {} of the rows have no match among them.",
                percent(*share)
            ),
            Caveat::FewRows { value } => {
                format!("Too few independent rows or subjects have {value} for it to be compared.")
            }
            Caveat::FewEvents => format!("A value of {outcome} is too rare for its share to be compared."),
            Caveat::WeakInstrument => format!("The instrument moves {cause} too little to bound the effect."),
            Caveat::Upstream | Caveat::WithinSubjects => String::new(),
            Caveat::NoPath => format!(
                "The graph has no path from {cause} to {outcome}. It can miss a weak edge, and the interval shows how large an effect the table leaves room for."
            ),
            Caveat::Copies { columns } => format!("Not adjusted for, as a recoding of {cause}: {}.", names(columns)),
            Caveat::Instruments { columns } => {
                format!("Not adjusted for, as acting on {outcome} only through {cause}: {}.", names(columns))
            }
            Caveat::OutcomeGaps { count } => {
                format!("Rows that lack {outcome}: {count}. Others that are like them in all that was seen stand in.")
            }
            Caveat::GapsDrawn { count, draws } => format!(
                "Rows that lack {cause} or an adjusted variable: {count}. Their gaps were drawn {draws} times, and the interval allows for that."
            ),
            Caveat::RowsLeftOut { count } => {
                format!("Rows that were not used, since an experiment came between {cause} and {outcome}: {count}.")
            }
        }
    }

    /// [`Effect::row_effects`] under the header `row,effect`. Rows are counted from 1.
    pub fn rows_to_csv(&self) -> String {
        let line = |(row, effect): (usize, &Option<f64>)| {
            format!("{row},{}\n", effect.map_or_else(String::new, |effect| effect.to_string()))
        };
        "row,effect\n".to_owned() + &(1..).zip(&self.row_effects).map(line).collect::<String>()
    }
}

/// The findings, and then their grounds. The diagnostics are left to the caller.
impl Spell for Effect {
    fn spelled(&self, spelling: Spelling) -> String {
        let lines = self.findings().into_iter().chain([String::new()]).chain(self.grounds(spelling));
        lines.map(|line| printable(&line) + "\n").collect()
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(Spelling::default()))
    }
}
