//! An effect, as sentences.

use super::caveat::{Subject, names, percent};
use super::contrast::{interval_of, mean_or_share};
use super::summary::short;
use super::wording::{Worded, Wording};
use crate::error::Spelling;
use crate::query::{Among, Caveat, Contrast, Effect, Interval, Method, Robustness, Status, Value};

/// Subgroups are said to differ at the level of the 95% intervals.
const SUBGROUP_LEVEL: f64 = 0.05;
/// A smaller p-value rests on the far tail of an approximation.
const LEAST_P_VALUE: f64 = 0.001;

impl Effect {
    /// The headline: a sentence for each contrast, or one that says why there is none.
    pub fn findings(&self) -> Vec<String> {
        let (cause, outcome) = (&self.cause, &self.outcome);
        if self.status != Status::Estimated {
            let sign = self.agreed_sign().map(|sign| format!(" In every possible order, the effect is {sign}."));
            let reason = self.status.clause();
            let refusal =
                format!("No answer for the effect of {cause} on {outcome}: {reason}.{}", sign.unwrap_or_default());
            return [refusal].into_iter().chain(self.subgroups_finding()).collect();
        }
        if self.caveats.contains(&Caveat::Upstream) {
            return vec![format!(
                "In the order that was given, {outcome} comes before {cause}, so setting {cause} cannot change it."
            )];
        }
        let finding = |contrast @ &Contrast { ref from, ref to, estimate, low, high, .. }: &Contrast| {
            let (mean, interval) = (self.measure(contrast), interval_of(contrast));
            let change = match (low > 0.0, high < 0.0) {
                (true, _) => format!("raises {mean} by {interval}"),
                (_, true) => format!("lowers {mean} by {}", Interval { estimate: -estimate, low: -high, high: -low }),
                _ => format!("has no clear effect on {mean}: the estimate is {interval}"),
            };
            format!("Setting {cause} to {to} in place of {from} {change}, {}.", self.whose(contrast))
        };
        let turns = self.caveats.iter().filter(|caveat| matches!(caveat, Caveat::Turns { .. }));
        let turns = turns.filter_map(|caveat| caveat.sentence(self.subject(), Spelling::default()));
        self.contrasts.iter().map(finding).chain(turns).chain(self.subgroups_finding()).collect()
    }

    /// Whether the subgroups differ, if any were asked for.
    fn subgroups_finding(&self) -> Option<String> {
        let by = self.by.as_ref().filter(|_| !self.subgroups.is_empty())?;
        let effect = format!("effect of {} on {}", self.cause, self.outcome);
        Some(match self.subgroups_p_value {
            Some(p) if p < SUBGROUP_LEVEL => {
                let p = if p < LEAST_P_VALUE { format!("< {LEAST_P_VALUE}") } else { format!("= {}", short(p)) };
                format!("The {effect} differs between the subgroups of {by} (p {p}).")
            }
            Some(p) => format!(
                "The {effect} shows no clear difference between the subgroups of {by} (p = {}). Their intervals show how far it could still differ.",
                short(p)
            ),
            None => format!("The {effect} has an answer in too few subgroups of {by} to compare them."),
        })
    }

    /// The sign that every interval has under every order, if there is one.
    fn agreed_sign(&self) -> Option<&'static str> {
        let has_all = !self.alternatives.is_empty() && self.alternatives.iter().all(|own| !own.contrasts.is_empty());
        let all =
            |test: fn(&Contrast) -> bool| has_all && self.alternatives.iter().flat_map(|own| &own.contrasts).all(test);
        all(|own| own.low > 0.0).then_some("positive").or(all(|own| own.high < 0.0).then_some("negative"))
    }

    fn subject(&self) -> Subject<'_> {
        Subject { cause: &self.cause, outcome: &self.outcome }
    }

    fn measure(&self, contrast: &Contrast) -> String {
        match self.horizon {
            Some(horizon) => format!("the restricted mean of {} (up to {})", self.outcome, Value::Number(horizon)),
            None => mean_or_share(&self.outcome, contrast.label.as_ref()),
        }
    }

    fn whose(&self, contrast: &Contrast) -> String {
        let cause = &self.cause;
        let mut rows = match (&self.method, self.among) {
            (Method::Instrument(columns), _) => format!("the rows whose {cause} is moved by {}", names(columns)),
            (Method::DifferenceInDifferences, _) => {
                format!("the {} rows that come after a switch of {cause}", self.rows)
            }
            (Method::FixedEffects, _) => format!("the changes of {cause} within units"),
            (_, Among::Treated) => format!("the rows that have {cause} = {}", contrast.to),
            (_, Among::Untreated) => format!("the rows that have {cause} = {}", contrast.from),
            _ => format!("all {} rows", self.rows),
        };
        for caveat in &self.caveats {
            if let Caveat::WithinSubjects { subject } = caveat {
                let which = if self.among == Among::All { "the rows" } else { &rows };
                rows = format!("{which} of each {subject} whose {cause} changes");
            }
        }
        let weighted = self.weights.as_ref().map(|name| format!(", weighted by {name}"));
        format!("on average over {rows}{}", weighted.unwrap_or_default())
    }

    /// Why an answer is withheld, and what can be said in its place.
    pub(super) fn obstacles(&self, spelling: Spelling) -> Vec<String> {
        let obstacles = self.caveats.iter().filter(|caveat| caveat.status() != Status::Estimated);
        let mut sentences: Vec<String> = obstacles.filter_map(|own| own.sentence(self.subject(), spelling)).collect();
        sentences.extend(self.range());
        let Some(overlap) = &self.overlap else { return sentences };
        let mostly = overlap.mostly.as_ref().map_or_else(String::new, |mostly| format!(", mostly those with {mostly}"));
        sentences.push(format!("Both values of {} occur among {} of the rows{mostly}.", self.cause, overlap.rows));
        for contrast @ Contrast { from, to, indirect, .. } in &overlap.contrasts {
            let part =
                indirect.map_or_else(String::new, |part| format!(", of which {} is indirect", short(part.estimate)));
            sentences.push(format!(
                "For those rows alone, setting {} to {to} in place of {from} changes {} by {}{part}.",
                self.cause,
                self.measure(contrast),
                interval_of(contrast)
            ));
        }
        sentences
    }

    /// What the headline rests on, in sentences: first why any answer is withheld, then the details, and then the method.
    pub fn grounds(&self, spelling: Spelling) -> Vec<String> {
        let mut sentences = self.obstacles(spelling);
        sentences.extend(self.contrasts.iter().flat_map(|contrast| self.details(contrast)));
        if self.status != Status::NotIdentified && !self.caveats.contains(&Caveat::Upstream) {
            // Each possible order has its own adjustment set.
            let adjusted =
                (self.status != Status::Undecided).then(|| format!(" It adjusts for {}.", names(&self.adjusted_for)));
            sentences.push(self.basis() + &adjusted.unwrap_or_default());
        }
        sentences.extend(
            (!self.knowledge.is_empty())
                .then(|| format!("The knowledge that was used: {}.", self.knowledge.join("; "))),
        );
        let notes =
            self.caveats.iter().filter(|own| own.status() == Status::Estimated && !matches!(own, Caveat::Turns { .. }));
        sentences.extend(notes.filter_map(|own| own.sentence(self.subject(), spelling)));
        sentences.extend(self.robustness.as_ref().map(|robustness| self.robustness(robustness)));
        sentences.extend(self.caveats.iter().filter_map(|caveat| caveat.advice(self.subject(), spelling)));
        sentences
    }

    /// That of the first contrast over the alternatives that have one.
    fn range(&self) -> Option<String> {
        let firsts = self.alternatives.iter().filter_map(|alternative| alternative.contrasts.first());
        let estimates: Vec<f64> = firsts.map(|contrast| contrast.estimate).collect();
        let (least, greatest) = crate::numeric::stats::range(&estimates);
        let [least, greatest] = [least, greatest].map(short);
        (estimates.len() > 1).then(|| {
            format!("Over the possible orders, the effect on {} runs from {least} to {greatest}.", self.outcome)
        })
    }

    fn details(&self, contrast: &Contrast) -> Vec<String> {
        let mut sentences = Vec::new();
        let error =
            format!("The effect on {} has a standard error of {}.", self.outcome, short(contrast.standard_error));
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
        let Contrast { from, to, .. } = contrast;
        sentences.extend(contrast.ratio.map(|ratio| {
            format!("The ratio of {} at {} = {to} to that at {from} is {ratio}.", self.measure(contrast), self.cause)
        }));
        if let (Some(change), Some(last)) = (contrast.survival, contrast.survival_curves.last()) {
            let [from, to] = [last.from, last.to].map(|share| percent(share.estimate));
            let time = Value::Number(last.time);
            sentences.push(format!(
                "The share without the event at {} = {time} goes from {from} to {to}, a change of {change}.",
                self.outcome
            ));
        }
        if let (Some(direct), Some(indirect)) = (contrast.direct, contrast.indirect) {
            let through = names(&self.through);
            sentences.push(format!("Of the effect, {indirect} passes through {through}, and {direct} does not."));
        }
        sentences.extend(contrast.range.map(|(least, greatest)| {
            let doubt = match self.method {
                Method::DifferenceInDifferences => "The placebo effects drift, and that may have gone on",
                _ => "The order of some columns is in doubt",
            };
            format!(
                "{doubt}. The estimate then runs from {} to {}, and the intervals allow for that.",
                short(least),
                short(greatest)
            )
        }));
        sentences
    }

    fn basis(&self) -> String {
        let (cause, outcome) = (&self.cause, &self.outcome);
        let graph =
            if self.graph_given { "the graph that was given" } else { "a graph that was learned from the table" };
        match &self.method {
            Method::Instrument(columns) => {
                format!("No adjustment is valid in {graph}. Its instruments for {cause} are used: {}.", names(columns))
            }
            Method::DifferenceInDifferences => format!(
                "This is a difference in differences. It rests on parallel trends: without the switch, {outcome} would have moved as it did in the units that had not switched yet."
            ),
            Method::FixedEffects => format!(
                "This is the slope of {outcome} on {cause} within units, with an effect for each period. It rests on nothing else moving both within a unit."
            ),
            Method::FrontDoor(name) => format!("No adjustment is valid in {graph}, in which {name} is a front door."),
            method => format!(
                "This rests on {}, on {outcome} being no cause of {cause}, and on there being no common cause outside the table.",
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
            "A hidden confounder would bring the estimate to 0 if it explained {} of the residual variance of both {cause} and {outcome}.{measured}",
            percent(*value)
        )
    }

    /// [`Effect::row_effects`] under the header `row,effect`. Rows are counted from 1.
    pub fn rows_to_csv(&self) -> String {
        let line = |(row, effect): (usize, &Option<f64>)| {
            format!("{row},{}\n", effect.map_or_else(String::new, |effect| effect.to_string()))
        };
        "row,effect\n".to_owned() + &(1..).zip(&self.row_effects).map(line).collect::<String>()
    }
}

impl Worded for Effect {
    fn wording(&self, spelling: Spelling, whole: bool) -> Wording {
        let grounds = self.event_study_note(whole).into_iter().chain(self.grounds(spelling)).collect();
        Wording { headlines: self.findings(), tables: self.tables(whole), grounds }
    }
}
