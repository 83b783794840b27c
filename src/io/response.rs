//! A response over time, as plain text.

use super::contrast::{Case, interval_of, mean_or_share, table_of_cases};
use super::summary::at_lags;
use super::wording::{Worded, Wording};
use crate::error::Spelling;
use crate::query::{Contrast, ImpulseResponse, Status, Step};

impl ImpulseResponse {
    /// What was set, the lag of its largest effect and the lags that have no answer; or why none has.
    pub fn headline(&self) -> String {
        let (cause, outcome) = (&self.cause, &self.outcome);
        let Some(first) = self.contrasts.first().filter(|_| self.status == Status::Estimated) else {
            return format!("No answer for the response of {outcome} to {cause}: {}.", self.status.clause());
        };
        let withheld: Vec<usize> = self.withheld().map(|step| step.lag).collect();
        let clear = self.contrasts.iter().filter(|contrast| contrast.low > 0.0 || contrast.high < 0.0);
        let finding = match clear.max_by(|a, b| a.estimate.abs().total_cmp(&b.estimate.abs())) {
            None => format!(
                "Setting {cause} to {} in place of {} for one step has no clear effect on {outcome}{}.",
                first.to,
                first.from,
                if withheld.is_empty() { "" } else { " at the lags that have an answer" }
            ),
            Some(largest @ Contrast { from, to, lag, label, .. }) => format!(
                "Setting {cause} to {to} in place of {from} for one step moves {} most at lag {}: by {}.",
                mean_or_share(outcome, label.as_ref()),
                lag.unwrap_or(0),
                interval_of(largest)
            ),
        };
        if withheld.is_empty() {
            return finding;
        }
        format!("{finding} There is no answer {}, where the effect may be larger.", at_lags(&withheld))
    }

    fn withheld(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| !step.upstream && step.effect.status != Status::Estimated)
    }

    /// What the answer rests on, in sentences.
    pub fn grounds(&self, spelling: Spelling) -> Vec<String> {
        let (cause, outcome, mut sentences) = (&self.cause, &self.outcome, Vec::new());
        if self.steps.iter().any(|step| step.upstream) {
            sentences.push(format!(
                "The knowledge puts {outcome} before {cause} within a step, so {outcome} cannot respond at lag 0."
            ));
        }
        let reasons: Vec<_> = self.withheld().map(|step| (step.lag, step.effect.obstacles(spelling))).collect();
        for alike in reasons.chunk_by(|a, b| a.1 == b.1) {
            let lags: Vec<usize> = alike.iter().map(|&(lag, _)| lag).collect();
            sentences.push(format!("Why there is no answer {}: {}", at_lags(&lags), alike[0].1.join(" ")));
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

impl Worded for ImpulseResponse {
    fn wording(&self, spelling: Spelling, _whole: bool) -> Wording {
        let steps = self.steps.iter().map(|Step { lag, effect, .. }| Case {
            name: lag.to_string(),
            rows: Some(effect.rows),
            status: effect.status,
            contrasts: &effect.contrasts,
        });
        let tables = vec![table_of_cases("lag", steps)];
        Wording { headlines: vec![self.headline()], tables, grounds: self.grounds(spelling) }
    }
}
