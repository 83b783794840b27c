//! How a mechanism's mean moves with one parent: its partial dependence, and the sign of that.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use super::mechanism::mean_or_mode;
use super::{Given, Mechanism, Sign};
use crate::data::{Frame, Kind};
use crate::error::{Error, Result};
use crate::features::Design;
use crate::numeric::simd::add_scaled;
use crate::numeric::stats::{quantile, range, sorted, spread_rows};
use crate::score::Family;

/// The points on a curve.
const CURVE_POINTS: usize = 48;
/// The rows over which the other parents are averaged for a sign.
const BACKGROUND_ROWS: usize = 32;
/// A sign is read off the middles of a parent's tenths, as this many rows show them.
const SIGN_ROWS: usize = 256;
/// A sign needs this many times as much movement one way as the other.
const CLEAR_SIGN: f64 = 4.0;

/// The values of a mechanism's parents in some rows, over which its mean is averaged.
pub(crate) struct Background {
    /// In the law's order.
    columns: Vec<Vec<f64>>,
}

impl Background {
    /// At most `rows` evenly spread rows of a frame that has the mechanism's schema.
    pub fn of_rows(mechanism: &Mechanism, frame: &Frame, rows: usize) -> Self {
        let rows = spread_rows(frame.height(), if mechanism.causes.len() == 1 { 1 } else { rows });
        Self { columns: mechanism.causes.iter().map(|&v| frame.raw_in(v, &rows)).collect() }
    }

    /// A Latin hypercube: each parent takes each of its quantiles once, independently of the others.
    fn of_quantiles(mechanism: &Mechanism) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let mut columns: Vec<Vec<f64>> =
            mechanism.summary.parents.iter().map(|parent| parent.quantiles.clone()).collect();
        columns.iter_mut().for_each(|column| column.shuffle(&mut rng));
        Self { columns }
    }

    fn rows(&self) -> usize {
        self.columns[0].len()
    }
}

impl Mechanism {
    /// The partial dependence: the variable's mean when one parent is set to each of `values`, averaged over the other
    /// parents, each with its own distribution in the table.
    ///
    /// A parent that acts only together with another can have a flat effect. Fails if `parent` is none.
    pub fn effect(&self, parent: &str, values: &[f64]) -> Result<Vec<f64>> {
        self.effect_over(&Background::of_quantiles(self), self.cause_named(parent)?, values)
    }

    pub(crate) fn effect_over(&self, background: &Background, parent: usize, cells: &[f64]) -> Result<Vec<f64>> {
        let values = self.classes_of(parent, cells)?;
        let expected = self.partial_dependence(background, parent, &values, |given, row| self.expected(given, row))?;
        Ok(expected.iter().map(|expected| mean_or_mode(expected)).collect())
    }

    /// [`Mechanism::effect`] at even steps over the parent's range, or at each of its categories, as (parent, mean).
    pub fn curve(&self, parent: &str) -> Result<Vec<(f64, f64)>> {
        let cause = self.cause_named(parent)?;
        let place = self.causes.iter().take_while(|&&v| v != cause).count();
        let values = match self.schema.levels(cause) {
            levels if levels.kind == Kind::Number => even_steps(self.summary.parents[place].range),
            levels => (0..levels.labels.len()).map(|place| place as f64).collect(),
        };
        Ok(values.iter().copied().zip(self.effect(parent, &values)?).collect())
    }

    /// For each of the schema's `values` of a parent, the average of some `measures` of a row's law.
    pub(crate) fn partial_dependence(
        &self,
        background: &Background,
        parent: usize,
        values: &[f64],
        measures: impl Fn(&Given, usize) -> Vec<f64>,
    ) -> Result<Vec<Vec<f64>>> {
        let given = self.with_parent_set(background, parent, values)?;
        let mut averages = vec![Vec::new(); values.len()];
        for row in 0..background.rows() * values.len() {
            let (own, average) = (measures(&given, row), &mut averages[row % values.len()]);
            average.resize(own.len(), 0.0);
            add_scaled(average, 1.0 / background.rows() as f64, &own);
        }
        Ok(averages)
    }

    /// The law in each background row in turn, with a parent set to each value.
    fn with_parent_set(&self, background: &Background, parent: usize, values: &[f64]) -> Result<Given<'_>> {
        let column = |(&v, own): (&usize, &Vec<f64>)| if v == parent { values.repeat(own.len()) } else { own.clone() };
        let columns: Vec<Vec<f64>> = self.causes.iter().zip(&background.columns).map(column).collect();
        self.given(&columns, background.rows() * values.len())
    }

    /// Which way the mean moves as a parent goes through its [`deciles`], in some rows of the others. The mechanism is
    /// that of this family.
    pub(crate) fn sign(&self, design: &Design, family: &Family, parent: usize, steps: &[f64]) -> Result<Sign> {
        let frame = design.frame();
        if frame.classes(parent).is_some() || frame.classes(self.child).is_some() {
            return Ok(Sign::Mixed);
        }
        // In an additive model of the recorded values, a parent moves the mean alike in every row.
        let is_additive = family.least_squares().is_some()
            && !design.transforms(self.child, family.formula.transformation)
            && !family.is_joint;
        let background = Background::of_rows(self, frame, if is_additive { 1 } else { BACKGROUND_ROWS });
        let given = self.with_parent_set(&background, parent, steps)?;
        let means: Vec<f64> = (0..background.rows() * steps.len())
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
        self.causes.iter().copied().find(|&v| self.schema.name(v) == name).ok_or_else(missing)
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
