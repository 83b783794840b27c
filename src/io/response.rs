//! A response over time, as plain text.

use std::fmt;

use super::summary::{answer_text, short};
use crate::error::{Spell, Spelling};
use crate::query::{Contrast, ImpulseResponse, Status};

impl ImpulseResponse {
    /// What was set and the lag of its largest effect, or why there is no answer.
    pub fn headline(&self) -> String {
        let (cause, outcome) = (&self.cause, &self.outcome);
        let Some(first) = self.contrasts.first().filter(|_| self.status == Status::Estimated) else {
            return format!("No answer for the response of {outcome} to {cause}: {}.", self.status.clause());
        };
        let clear = self.contrasts.iter().filter(|contrast| contrast.low > 0.0 || contrast.high < 0.0);
        match clear.max_by(|a, b| a.estimate.abs().total_cmp(&b.estimate.abs())) {
            None => format!(
                "Setting {cause} to {} in place of {} for one step has no clear effect on {outcome}.",
                first.to, first.from
            ),
            Some(Contrast { from, to, lag, estimate, low, high, label, .. }) => format!(
                "Setting {cause} to {to} in place of {from} for one step moves {} most at lag {}: by {}.",
                label.as_ref().map_or_else(
                    || format!("the mean of {outcome}"),
                    |label| format!("the share of {outcome} that is {label:?}")
                ),
                lag.unwrap_or(0),
                super::effect::with_interval(*estimate, *low, *high)
            ),
        }
    }

    /// A row for each contrast, or for a step that has none, under a header.
    pub(crate) fn table(&self) -> Vec<Vec<String>> {
        let mut rows =
            vec![["lag", "to", "label", "change", "95% interval", "rows", "status"].map(String::from).to_vec()];
        for step in &self.steps {
            let row = |cells: [String; 4]| {
                [step.lag.to_string()]
                    .into_iter()
                    .chain(cells)
                    .chain([step.effect.rows.to_string(), step.effect.status.words()])
                    .collect()
            };
            let cells = |Contrast { to, label, estimate, low, high, .. }: &Contrast| {
                [
                    to.to_string(),
                    label.clone().unwrap_or_default(),
                    short(*estimate),
                    format!("{} to {}", short(*low), short(*high)),
                ]
            };
            rows.extend(step.effect.contrasts.iter().map(cells).map(row));
            rows.extend(step.effect.contrasts.is_empty().then(|| row(Default::default())));
        }
        super::summary::without_empty_columns(rows)
    }

    /// What the answer rests on, in sentences.
    pub fn grounds(&self, spelling: Spelling) -> Vec<String> {
        let (cause, outcome, mut sentences) = (&self.cause, &self.outcome, Vec::new());
        for step in &self.steps {
            if step.upstream {
                sentences.push(format!(
                    "The knowledge puts {outcome} before {cause} within a step, so {outcome} cannot respond at lag 0."
                ));
            } else if step.effect.status != Status::Estimated {
                let reasons = step
                    .effect
                    .grounds(spelling)
                    .into_iter()
                    .take(1 + step.effect.alternatives.len() + usize::from(step.effect.alternatives.len() > 1));
                sentences.push(format!("At lag {}: {}", step.lag, reasons.collect::<Vec<_>>().join(" ")));
            }
        }
        sentences.push(format!(
            "This assumes that the learned graph is right, that there is no hidden confounder, and that {outcome} does not \
             cause {cause} within a step. If {cause} is continuous, its two values stand for its mean plus a shock that \
             its past does not predict. The intervals allow for autocorrelation."
        ));
        sentences.push(format!("Removed from the series before fitting: {}.", self.removed));
        sentences
    }
}

/// The headline, the table and the grounds. The diagnostics are left to the caller.
impl Spell for ImpulseResponse {
    fn spelled(&self, spelling: Spelling) -> String {
        answer_text(&self.headline(), &self.table(), &self.grounds(spelling))
    }
}

impl fmt::Display for ImpulseResponse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(Spelling::default()))
    }
}
