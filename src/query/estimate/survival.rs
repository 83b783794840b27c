//! A censored duration, as ordinary outcomes: the time lived before a horizon, and being alive at some times.

use nalgebra::DMatrix;

use super::sample::Sample;
use super::treatment::least_score;
use crate::error::Result;
use crate::numeric::cholesky::Cholesky;
use crate::numeric::dense::{gram, product};
use crate::numeric::simd::{add_scaled, dot};
use crate::query::duration::{Duration, SURVIVAL_POINTS};
use crate::query::estimand::arms_of;
use crate::query::identify::Stage;

/// The time to the horizon is cut into so many steps. Few rows have an event and a censoring within one.
const STEPS: usize = 20 * SURVIVAL_POINTS;
/// The rounds of fitting a hazard's baseline and its coefficients in turn.
const ROUNDS: usize = 12;
/// A covariate gets its line, and a curve for each so many events per covariate, up to three.
const EVENTS_PER_TERM: usize = 20;

/// Each row's outcomes, such that their mean given its covariates is what it would be without censoring.
pub(super) struct Uncensored {
    /// The time lived before the horizon, as a share of that; and then being alive at each point.
    pub outcomes: Vec<Vec<f64>>,
    /// The probability that rows like each are still alive when next to none of them is followed any more.
    pub unfollowed: Vec<f64>,
}

/// Cox's proportional hazards, with a baseline for each stratum.
struct Hazards {
    /// By stratum and step.
    baselines: Vec<Vec<f64>>,
    /// Each row's hazard ratio.
    ratios: Vec<f64>,
}

/// Each row's last step at risk, counted from 1, and whether it ends there in what is modelled.
type Spells = Vec<(usize, bool)>;

impl Uncensored {
    /// The doubly robust censoring-unbiased transformation (Rubin and van der Laan, 2007). It is right if either the
    /// hazard of the event or that of censoring is.
    ///
    /// # Formula
    ///
    /// With λ the row's hazard, G its probability of being uncensored so far, and dN its event, being alive is
    /// P(k) = P(k − 1) (1 − λ(k)) − (dN(k) − λ(k)) / G(k − 1), where the last term counts only while it is at risk.
    pub fn new(sample: &Sample, stage: Option<&Stage>, outcome: usize, duration: &Duration) -> Result<Self> {
        let rows = sample.rows;
        let times: Vec<f64> = rows.cells(outcome).iter().map(|time| time / duration.horizon * STEPS as f64).collect();
        let mut of_event = Spells::new();
        let mut of_censoring = Spells::new();
        for (&time, flag) in times.iter().zip(rows.cells(duration.event)) {
            // A row that lacks its time or its event is censored at the start. Step 0 is there for those alone.
            let step = if (time + flag).is_nan() { 0 } else { (time.ceil() as usize).clamp(1, STEPS + 1) };
            let has_event = flag == 1.0 && step > 0;
            of_event.push((step, has_event));
            // In one step, events come before censorings.
            of_censoring.push((step - usize::from(has_event), !has_event));
        }
        let arms = stage.map_or_else(Vec::new, |stage| arms_of(rows.table, stage.cause));
        let stratum = |cell: &f64| arms.partition_point(|arm| arm < cell).min(arms.len().saturating_sub(1));
        let strata: Vec<usize> = stage
            .map_or(vec![0; rows.len()], |stage| sample.covariate(stage.cause).values.iter().map(stratum).collect());
        let mut covariates = stage.map_or_else(Vec::new, |stage| sample.covariates(&stage.covariates));
        covariates.extend(stage.filter(|_| arms.is_empty()).map(|stage| sample.covariate(stage.cause)));
        let hazards = |spells: &Spells| {
            let events = spells.iter().filter(|&&(step, ends)| ends && step <= STEPS).count();
            let count = (events / EVENTS_PER_TERM / covariates.len().max(1)).clamp(1, 4);
            let terms: Vec<&Vec<f32>> = covariates.iter().flat_map(|own| own.first_functions(count)).collect();
            Hazards::fit(&DMatrix::from_fn(rows.len(), terms.len(), |row, k| terms[k][row].into()), &strata, spells)
        };
        let [event, censoring] = [hazards(&of_event), hazards(&of_censoring)];
        rows.watch.check()?;

        let least = least_score(0.5, rows.len());
        let mut uncensored =
            Self { outcomes: vec![vec![0.0; rows.len()]; 1 + SURVIVAL_POINTS], unfollowed: vec![0.0; rows.len()] };
        for (row, &(last, has_event)) in of_event.iter().enumerate() {
            let [mut alive, mut expected, mut followed] = [1.0; 3];
            for step in 1..=STEPS {
                followed *= 1.0 - censoring.at(strata[row], row, step - 1);
                if followed < least {
                    uncensored.unfollowed[row] = uncensored.unfollowed[row].max(expected);
                }
                let hazard = event.at(strata[row], row, step);
                let ends = f64::from(has_event && step == last);
                let surprise = if step <= last { (ends - hazard) / followed.max(least) } else { 0.0 };
                uncensored.outcomes[0][row] +=
                    (alive - ends * (step as f64 - times[row]).max(0.0) / followed.max(least)) / STEPS as f64;
                alive = alive * (1.0 - hazard) - surprise;
                expected *= 1.0 - hazard;
                uncensored.outcomes[step.div_ceil(STEPS / SURVIVAL_POINTS)][row] = alive;
            }
        }
        Ok(uncensored)
    }
}

impl Hazards {
    /// Breslow's baselines and Newton's steps for the coefficients, in turn. The ridge is a standard normal prior.
    fn fit(terms: &DMatrix<f64>, strata: &[usize], spells: &Spells) -> Self {
        let mut hazards = Self { baselines: Vec::new(), ratios: vec![1.0; spells.len()] };
        let mut coefficients = vec![0.0; terms.ncols()];
        let mut expected = hazards.fit_baselines(strata, spells);
        for _ in (0..ROUNDS).filter(|_| terms.ncols() > 0) {
            let residuals: Vec<f64> = spells
                .iter()
                .zip(&expected)
                .map(|(&(step, ends), expected)| f64::from(ends && step <= STEPS) - expected)
                .collect();
            let mut change: Vec<f64> = terms
                .column_iter()
                .zip(&coefficients)
                .map(|(term, own)| dot(term.as_slice(), &residuals) - own)
                .collect();
            Cholesky::with_ridge(gram(&terms.map_with_location(|row, _, value| value * expected[row].sqrt())), 1.0)
                .solve(&mut change);
            let longest = change.iter().fold(1.0, |longest: f64, own| longest.max(own.abs()));
            add_scaled(&mut coefficients, 1.0 / longest, &change);
            let scores = product(terms, &DMatrix::from_column_slice(terms.ncols(), 1, &coefficients));
            hazards.ratios = scores.iter().map(|score| score.clamp(-20.0, 20.0).exp()).collect();
            expected = hazards.fit_baselines(strata, spells);
        }
        hazards
    }

    /// It gives each row's cumulative hazard over its spell.
    fn fit_baselines(&mut self, strata: &[usize], spells: &Spells) -> Vec<f64> {
        let mut events = vec![vec![0.0; STEPS + 1]; strata.iter().max().map_or(0, |last| last + 1)];
        let mut leaving = events.clone();
        for ((&stratum, &(step, ends)), ratio) in strata.iter().zip(spells).zip(&self.ratios) {
            events[stratum][step.min(STEPS)] += f64::from(ends && step <= STEPS);
            leaving[stratum][step.min(STEPS)] += ratio;
        }
        for (events, leaving) in events.iter_mut().zip(&leaving) {
            let mut at_risk = 0.0;
            for step in (0..=STEPS).rev() {
                at_risk += leaving[step];
                events[step] /= f64::max(at_risk, f64::MIN_POSITIVE);
            }
        }
        self.baselines = events;
        let of_row = |(row, &(step, _)): (usize, &(usize, bool))| {
            self.ratios[row] * self.baselines[strata[row]][..=step.min(STEPS)].iter().sum::<f64>()
        };
        spells.iter().enumerate().map(of_row).collect()
    }

    fn at(&self, stratum: usize, row: usize, step: usize) -> f64 {
        (self.baselines[stratum][step] * self.ratios[row]).min(1.0)
    }
}
