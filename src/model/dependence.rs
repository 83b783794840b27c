//! How a mechanism's mean moves with one parent: its partial dependence, and the sign of that.

use super::mechanism::summary;
use super::{Mechanism, Sign};
use crate::data::{Frame, Kind};
use crate::error::{Error, Result};
use crate::numeric::simd::add_scaled;
use crate::numeric::stats::{quantile, range, sorted, spread_rows};

/// The points on a curve.
const CURVE_POINTS: usize = 48;
/// The rows over which the other parents are averaged: for a curve, and for a sign, which needs less.
const BACKGROUND_ROWS: [usize; 2] = [100, 32];
/// A sign is read off the middles of a parent's tenths, as so many rows show them.
const SIGN_ROWS: usize = 256;
/// A sign needs this many times as much movement one way as the other.
const CLEAR_SIGN: f64 = 4.0;

impl Mechanism {
    /// The variable's mean when one parent is set to each of `values`, averaged over the other
    /// parents as they were observed (the partial dependence).
    ///
    /// A parent that acts only together with another can have a flat effect. Fails if `parent` is none.
    pub fn effect(&self, parent: &str, values: &[f64]) -> Result<Vec<f64>> {
        let parent = self.cause_named(parent)?;
        let expected =
            self.partial_dependence(parent, &self.classes_of(parent, values)?, |given, row| self.expected(given, row))?;
        Ok(expected.iter().map(|expected| summary(expected)).collect())
    }

    /// [`Mechanism::effect`] at even steps over the parent's range, or at each of its labels, as (parent, mean).
    pub fn curve(&self, parent: &str) -> Result<Vec<(f64, f64)>> {
        let cause = self.cause_named(parent)?;
        let values = match self.frame.levels(cause) {
            levels if levels.kind == Kind::Number => even_steps(range(&self.frame.raw(cause))),
            levels => (0..levels.labels.len()).map(|place| place as f64).collect(),
        };
        Ok(values.iter().copied().zip(self.effect(parent, &values)?).collect())
    }

    /// For each of the frame's `values` of a parent, the average of some `measures` of a row's law.
    pub(crate) fn partial_dependence(
        &self,
        parent: usize,
        values: &[f64],
        measures: impl Fn(&super::Given, usize) -> Vec<f64>,
    ) -> Result<Vec<Vec<f64>>> {
        let background = spread_rows(self.frame.height(), if self.causes.len() == 1 { 1 } else { BACKGROUND_ROWS[0] });
        let (given, mut averages) =
            (self.with_parent_set(parent, values, &background)?, vec![Vec::new(); values.len()]);
        for row in 0..background.len() * values.len() {
            let (own, average) = (measures(&given, row), &mut averages[row % values.len()]);
            average.resize(own.len(), 0.0);
            add_scaled(average, 1.0 / background.len() as f64, &own);
        }
        Ok(averages)
    }

    /// The law in each background row in turn, with a parent set to each value.
    fn with_parent_set(&self, parent: usize, values: &[f64], background: &[usize]) -> Result<super::Given<'_>> {
        let column =
            |&v: &usize| if v == parent { values.repeat(background.len()) } else { self.frame.raw_in(v, background) };
        self.given(&self.causes.iter().map(column).collect::<Vec<_>>(), background.len() * values.len())
    }

    /// Which way the mean moves as a parent goes through its [`deciles`], in some rows of the others.
    pub(crate) fn sign(&self, parent: usize, steps: &[f64]) -> Result<Sign> {
        let frame = &self.frame;
        if frame.classes(parent).is_some() || frame.classes(self.child).is_some() {
            return Ok(Sign::Mixed);
        }
        let background = spread_rows(frame.height(), if self.is_additive { 1 } else { BACKGROUND_ROWS[1] });
        let given = self.with_parent_set(parent, steps, &background)?;
        let means: Vec<f64> = (0..background.len() * steps.len())
            .map(|row| frame.scale(self.child).standardise(given.mean(row)))
            .collect();
        let (mut up, mut down) = (0.0, 0.0);
        for pair in means.chunks(steps.len()).flat_map(|curve| curve.windows(2)) {
            up += (pair[1] - pair[0]).max(0.0);
            down += (pair[0] - pair[1]).max(0.0);
        }
        Ok(match (up > CLEAR_SIGN * down, down > CLEAR_SIGN * up) {
            (true, _) => Sign::Positive,
            (_, true) => Sign::Negative,
            _ => Sign::Mixed,
        })
    }

    pub(crate) fn cause_named(&self, name: &str) -> Result<usize> {
        let missing = || Error::MissingName { name: name.to_owned(), from: "the parents" };
        self.causes.iter().copied().find(|&v| self.frame.name(v) == name).ok_or_else(missing)
    }
}

/// The middles of a variable's tenths, or its two ends if those are all the same.
pub(crate) fn deciles(frame: &Frame, variable: usize) -> Vec<f64> {
    let some = sorted(frame.raw_in(variable, &spread_rows(frame.height(), SIGN_ROWS)));
    let steps: Vec<f64> = (0..10).map(|tenth| quantile(&some, (f64::from(tenth) + 0.5) / 10.0)).collect();
    if steps[0] == steps[9] { <[f64; 2]>::from(range(&frame.raw(variable))).into() } else { steps }
}

/// The points of a curve from one value to another.
pub(crate) fn even_steps((low, high): (f64, f64)) -> Vec<f64> {
    let shares = (0..CURVE_POINTS).map(|i| i as f64 / (CURVE_POINTS - 1) as f64);
    shares.map(|share| (low * (1.0 - share) + high * share).clamp(low, high)).collect()
}
