//! An outcome that is a duration, which may have been cut short before its event.

use super::Caveat;
use super::estimand::{Estimand, Measure, Observed, arms_of};
use crate::data::{DataTable, Kind, LeftOut, RARE, observed};
use crate::error::{Result, Setting, check_option};
use crate::numeric::special::normal_quantile;
use crate::numeric::stats::{Scale, mean, quantile, sorted};

/// A survival curve has so many points, at even steps up to the horizon.
pub(super) const SURVIVAL_POINTS: usize = 10;
/// By default the horizon is the time that this share of each arm's rows reaches.
const STILL_FOLLOWED: f64 = 0.1;

/// The starts of words that name a duration, an event, and an event only beside a duration.
const DURATION_WORDS: [&str; 10] =
    ["time", "futime", "day", "week", "month", "year", "duration", "surv", "tenure", "follow"];
const EVENT_WORDS: [&str; 8] = ["died", "dead", "death", "event", "cens", "fustat", "relapse", "churn"];
const STATUS_WORDS: [&str; 4] = ["status", "fail", "delta", "alive"];

pub(super) struct Duration {
    /// The column that is 1 where it ended in the event.
    pub event: usize,
    pub horizon: f64,
}

impl Estimand<'_> {
    /// If the table has a column of events, takes the outcome for a duration. Its measures are then the restricted mean, and
    /// the share that is alive at each point.
    pub fn with_duration(mut self) -> Result<Self> {
        let table = self.table;
        let Some(event) = (0..table.ncols()).find(|&j| table.described(j).left_out == Some(LeftOut::Event)) else {
            let horizon = self.question.horizon;
            check_option(
                horizon.is_none(),
                Setting::Horizon,
                horizon.unwrap_or(0.0),
                "given only with a column of events",
            )?;
            return Ok(self);
        };
        let name = format!("{:?}", table.names[event]);
        check_option(is_flag(table, event), Setting::Event, &name, "a column of 0 and 1, or of no and yes")?;
        let is_duration = table.described(self.outcome).levels.kind == Kind::Number
            && Observed::of(table, self.outcome).cells[0] >= 0.0;
        check_option(
            is_duration,
            Setting::Event,
            &name,
            "given only for an outcome that is a duration, and never negative",
        )?;
        let horizon = self.question.horizon.unwrap_or_else(|| self.reached_by_all());
        check_option(horizon > 0.0 && horizon.is_finite(), Setting::Horizon, horizon, "positive and finite")?;
        let measure = |deviation: f64| Measure {
            label: None,
            event: None,
            scale: Scale { mean: 0.0, deviation },
            has_ratio: true,
        };
        self.measures = [horizon].into_iter().chain([1.0; SURVIVAL_POINTS]).map(measure).collect();
        self.duration = Some(Duration { event, horizon });
        Ok(self)
    }

    /// A dose's arms are the rows that are nearer to each value.
    fn reached_by_all(&self) -> f64 {
        let values: Vec<f64> = (0..=self.asked).filter_map(|regime| self.cell(regime)).collect();
        let is_dose = arms_of(self.table, self.causes[0]).is_empty();
        let mut horizon = f64::MAX;
        for value in &values {
            let is_member = |cell: &f64| {
                cell == value || (is_dose && values.iter().all(|other| (cell - value).abs() <= (cell - other).abs()))
            };
            let rows = self.table.column_at(self.causes[0]).iter().zip(self.table.column_at(self.outcome));
            let times =
                sorted(rows.filter(|(cell, time)| is_member(cell) && **time > 0.0).map(|(_, &time)| time).collect());
            if !times.is_empty() {
                horizon = horizon.min(times[((1.0 - STILL_FOLLOWED) * (times.len() - 1) as f64) as usize]);
            }
        }
        horizon
    }

    /// The reason to give no number, if the outcome and a column of 0 and 1 look like a duration and its event.
    pub fn looks_censored(&self) -> Option<Caveat> {
        let table = self.table;
        let outcome = Observed::of(table, self.outcome);
        if self.duration.is_some()
            || !outcome.arms.is_empty()
            || !(0.0..quantile(&outcome.cells, 0.5) / 2.0).contains(&outcome.cells[0])
        {
            return None;
        }
        let has_word = |column: usize, words: &[&str]| {
            let name = table.names[column].to_lowercase();
            name.split(|c: char| !c.is_alphabetic()).any(|own| words.iter().any(|word| own.starts_with(word)))
        };
        // Whatever its name, a duration starts near 0, and those that end in the event are the shorter ones.
        let starts_at_zero = quantile(&outcome.cells, 0.01) < STILL_FOLLOWED * quantile(&outcome.cells, 0.5);
        let is_event = |&flag: &usize| match has_word(self.outcome, &DURATION_WORDS) {
            true => has_word(flag, &EVENT_WORDS) || has_word(flag, &STATUS_WORDS),
            false => {
                has_word(flag, &EVENT_WORDS)
                    && starts_at_zero
                    && marks_short_ones(table.column_at(flag), table.column_at(self.outcome))
            }
        };
        let may_be = |&column: &usize| {
            column != self.outcome && !self.causes.contains(&column) && table.described(column).left_out.is_none()
        };
        let flag = (0..table.ncols()).filter(may_be).filter(|&column| is_flag(table, column)).find(is_event)?;
        Some(Caveat::LooksCensored { event: table.names[flag].clone() })
    }
}

fn is_flag(table: &DataTable, column: usize) -> bool {
    let labels: Vec<String> = table.described(column).levels.labels.iter().map(|label| label.to_lowercase()).collect();
    let has_words =
        labels.is_empty() || [["no", "yes"], ["false", "true"], ["0", "1"]].iter().any(|words| labels == words);
    has_words && observed(table.column_at(column)).iter().all(|&cell| cell == 0.0 || cell == 1.0)
}

/// Whether the times are clearly shorter where the flag is 1.
fn marks_short_ones(flags: &[f64], times: &[f64]) -> bool {
    let [censored, ended] = [0.0, 1.0].map(|flag| {
        let own: Vec<f64> =
            flags.iter().zip(times).filter(|(own, time)| **own == flag && !time.is_nan()).map(|row| *row.1).collect();
        (own.len() >= RARE).then(|| (mean(&own), Scale::of(&own).deviation / (own.len() as f64).sqrt()))
    });
    censored
        .zip(ended)
        .is_some_and(|(censored, ended)| censored.0 - ended.0 > normal_quantile(0.999) * censored.1.hypot(ended.1))
}
