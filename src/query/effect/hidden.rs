//! The answer despite a hidden cause: from an instrument, or through a front door.

use super::adjusted::{Answer, arms_of};
use super::estimate::Pooled;
use super::mediator::Mediator;
use super::response::{Completed, Weights};
use super::sample::{Rows, Sample};
use super::terms::Measure;
use super::treatment::Treatment;
use super::{Caveat, Contrast, instrument, overlap};
use crate::data::Frame;
use crate::error::Result;
use crate::query::Interval;

impl Answer {
    fn push(&mut self, rows: &Rows, measure: &Measure, to: f64, (interval, standard_error): (Interval, f64)) {
        let (values, unit) = ([rows.terms.from, to].map(|value| rows.terms.value(value)), measure.scale.deviation);
        let most = if measure.event.is_some() { 1.0 } else { f64::MAX };
        let interval = interval.mapped(|value| value.clamp(-most, most) * unit);
        self.contrasts.push(Contrast::new(values, measure.label.clone(), interval, standard_error * unit));
    }

    /// The cause must be a line: a number, or two labels.
    pub fn of_instrument(rows: &Rows, frames: &[Frame], instrument: usize, covariates: &[usize]) -> Result<Self> {
        let (terms, mut answer) = (rows.terms, Self::default());
        let samples: Vec<Sample> = frames.iter().map(|frame| Sample::new(rows, frame, covariates.len() + 1)).collect();
        if let Some(&value) = [terms.from, terms.to[0]].iter().find(|&&value| !terms.is_in_data(value)) {
            answer.obstacles.push(Caveat::OutsideData { value: terms.value(value) });
            return Ok(answer);
        }
        for measure in terms.measures() {
            let (mut draws, mut distance) = (Vec::new(), 0.0);
            for sample in &samples {
                let outcome = Completed::new(sample, measure.of(&rows.cells(terms.outcome)), covariates)?;
                let [cause, outcome] = instrument::products(sample, instrument, covariates, &outcome)?;
                // Each draw has its own standard units, so the cause is taken in steps of the move.
                let line = |value: f64| sample.covariate(terms.cause).set_to(value).functions[0][0];
                distance = line(terms.to[0]) - line(terms.from);
                draws.push([cause.plus(1.0 / distance - 1.0, &cause), outcome]);
            }
            match instrument::ratio(&draws) {
                _ if distance == 0.0 => answer.push(rows, &measure, terms.from, (Interval::around(0.0, 0.0), 0.0)),
                Some(ratio) => answer.push(rows, &measure, terms.to[0], ratio),
                None => answer.obstacles = vec![Caveat::WeakInstrument],
            }
        }
        Ok(answer)
    }

    pub fn of_front_door(rows: &Rows, frames: &[Frame], mediator: usize, covariates: &[usize]) -> Result<Self> {
        let (terms, mut answer) = (rows.terms, Self::default());
        for measure in terms.measures() {
            let mut draws = vec![Vec::new(); terms.asked];
            for frame in frames {
                let sample = Sample::new(rows, frame, covariates.len() + 2);
                let treatment = Treatment::new(&sample, covariates, None)?;
                let outcome = Completed::new(&sample, measure.of(&rows.cells(terms.outcome)), covariates)?;
                let door = Mediator::new(&treatment, mediator, &outcome)?;
                let averaged = door.averaged()?;
                for (&to, draws) in terms.to.iter().zip(&mut draws) {
                    let weights = arms_of(&treatment, to)?.and_then(|arms| {
                        let target = treatment.target(&arms);
                        let weights = Weights::new(&treatment, &arms, &target);
                        overlap::obstacle(&treatment, &arms, &target, &weights).map_or(Ok(weights), Err)
                    });
                    match weights {
                        Ok(weights) => draws.push(door.front_door(&averaged, to, &weights)?),
                        Err(obstacle) => answer.obstacles = vec![obstacle],
                    }
                }
            }
            for (&to, draws) in terms.to.iter().zip(draws).filter(|(_, draws)| 2 * draws.len() > frames.len()) {
                let pooled = Pooled::of(draws);
                answer.push(rows, &measure, to, (pooled.interval(), pooled.standard_error));
            }
        }
        Ok(answer)
    }
}
