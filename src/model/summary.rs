//! What a mechanism keeps of the rows that it was fitted on, and how it extrapolates past them.
//!
//! Its curves say nothing outside the range of its parents, so from there it goes on along the plane that fits it best.

use std::borrow::Cow;

use super::Mechanism;
use super::law::Given;
use super::product::Product;
use crate::data::{Frame, Kind, tally};
use crate::error::Result;
use crate::numeric::ridge::plane;
use crate::numeric::stats::{Scale, mean, mean_square, quantile, range, sorted, spread_rows, stretched};

/// The rows from which quantiles and planes are found.
const SUMMARISED_ROWS: usize = 20_000;
/// The rows from which R² is found. A mean on a transformed scale is an integral, and so is slow.
const RESIDUAL_ROWS: usize = 2000;
/// A curve is sure only where this share of the rows lie beyond on each side.
const THIN: f64 = 0.005;
/// The quantiles that are kept of each variable.
pub(super) const QUANTILES: usize = 32;

/// One variable's distribution by itself.
#[derive(Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Marginal {
    pub range: (f64, f64),
    /// The range within which it is a sure guide to its children.
    pub bulk: (f64, f64),
    pub deviation: f64,
    /// The middles of [`QUANTILES`] equal parts.
    pub quantiles: Vec<f64>,
}

impl Marginal {
    pub fn new(frame: &Frame, variable: usize) -> Self {
        let some = sorted(frame.raw_in(variable, &spread_rows(frame.height(), SUMMARISED_ROWS)));
        Self {
            range: if some.len() == frame.height() {
                (some[0], some[some.len() - 1])
            } else {
                range(&frame.raw(variable))
            },
            bulk: (quantile(&some, THIN), quantile(&some, 1.0 - THIN)),
            deviation: frame.scale(variable).deviation,
            quantiles: (0..QUANTILES).map(|k| some[(2 * k + 1) * some.len() / (2 * QUANTILES)]).collect(),
        }
    }

    pub fn median(&self) -> f64 {
        self.quantiles[QUANTILES / 2]
    }

    /// How many standard deviations a value lies above an interval, or minus how many below it.
    pub fn beyond(&self, (low, high): (f64, f64), value: f64) -> f64 {
        Scale { mean: value.max(low).min(high), deviation: self.deviation }.standardise(value)
    }
}

/// The default one holds nothing, and extrapolates nothing. It serves mechanisms that only meet their own rows.
#[derive(Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Summary {
    pub own: Marginal,
    /// In the law's order.
    pub parents: Vec<Marginal>,
    /// The plane: in the child's units, for a standard deviation of each parent. Categories have no slope.
    slopes: Vec<Option<f64>>,
    /// The share of the variable's variance that its parents leave.
    pub unexplained: f64,
    pub product: Option<Product>,
}

impl Summary {
    #[cfg(feature = "serde")]
    pub fn is_valid(&self, schema: &crate::data::Schema, child: usize, causes: &[usize]) -> bool {
        let suits = |marginal: &Marginal, v: usize| {
            marginal.range.0 <= marginal.range.1
                && marginal.deviation >= 0.0
                && marginal.quantiles.len() == QUANTILES
                && marginal.quantiles.iter().all(|&value| schema.admits(v, value))
        };
        let can_move = schema.levels(child).kind == Kind::Number;
        suits(&self.own, child)
            && self.parents.len() == causes.len()
            && self.parents.iter().zip(causes).all(|(parent, &v)| suits(parent, v))
            && self.slopes.len() == causes.len()
            && self.slopes.iter().flatten().all(|&slope| can_move || slope == 0.0)
            && (0.0..=1.0).contains(&self.unexplained)
    }
}

impl Mechanism {
    /// The mechanism with a summary of a frame that has no missing values in its variables. `natural` are the rows
    /// in which no experiment set the variable.
    pub(super) fn summarised(
        &self,
        frame: &Frame,
        natural: &[usize],
        marginal: impl Fn(usize) -> Marginal,
    ) -> Result<Self> {
        let own = marginal(self.child);
        let summary = Summary {
            parents: self.causes.iter().map(|&v| marginal(v)).collect(),
            slopes: self.slopes(frame, natural, &own),
            unexplained: self.unexplained(frame, natural)?,
            product: self.product(frame, natural),
            own,
        };
        Ok(Self { summary, ..self.clone() })
    }

    /// A value of the variable from the middle of its distribution.
    pub(crate) fn median(&self) -> f64 {
        self.summary.own.median()
    }

    fn product(&self, frame: &Frame, natural: &[usize]) -> Option<Product> {
        let rows = some_of(natural, RESIDUAL_ROWS);
        let are_numbers = self.causes.iter().chain([&self.child]).all(|&v| frame.levels(v).kind == Kind::Number);
        if !are_numbers || self.causes.is_empty() || rows.len() <= 2 * self.causes.len() {
            return None;
        }
        Product::find(
            &frame.raw_in(self.child, &rows),
            &self.causes.iter().map(|&v| frame.raw_in(v, &rows)).collect::<Vec<_>>(),
        )
    }

    fn slopes(&self, frame: &Frame, natural: &[usize], own: &Marginal) -> Vec<Option<f64>> {
        let is_number = |v: usize| frame.levels(v).kind == Kind::Number;
        let rows = some_of(natural, SUMMARISED_ROWS);
        let line = |v: usize| match frame.classes(v) {
            Some(_) => vec![0.0; rows.len()],
            None => {
                let values = frame.raw_in(v, &rows);
                Scale { mean: Scale::of(&values).mean, ..frame.scale(v) }.standardise_all(&values)
            }
        };
        let has_a_third_value =
            || frame.raw_in(self.child, &rows).iter().any(|&value| own.range.0 < value && value < own.range.1);
        let standard = match !self.causes.is_empty() && is_number(self.child) && has_a_third_value() {
            true => plane(self.causes.iter().map(|&v| line(v)).collect(), line(self.child)),
            false => vec![0.0; self.causes.len()],
        };
        let in_units = |slope: f64| (slope * own.deviation).clamp(f64::MIN, f64::MAX);
        self.causes.iter().zip(standard).map(|(&v, slope)| is_number(v).then(|| in_units(slope))).collect()
    }

    /// For several unordered categories, the variance is Gini's impurity.
    fn unexplained(&self, frame: &Frame, natural: &[usize]) -> Result<f64> {
        if self.causes.is_empty() || natural.is_empty() {
            return Ok(1.0);
        }
        let rows = some_of(natural, RESIDUAL_ROWS);
        let values = frame.raw_in(self.child, &rows);
        let residuals = self.residuals_in(frame, &rows)?;
        let left = match frame.classes(self.child) {
            Some(classes) => {
                let squared_share = |count: usize| (count as f64 / rows.len() as f64).powi(2);
                mean(&residuals) / (1.0 - tally(&values, classes.len()).into_iter().map(squared_share).sum::<f64>())
            }
            None => mean_square(&Scale { mean: 0.0, ..Scale::of(&values) }.standardise_all(&residuals)),
        };
        Ok(if left < 1.0 { left.max(0.0) } else { 1.0 })
    }

    /// The law with each parent held within its range, and offset by what the plane adds from there on.
    pub(super) fn extrapolated(&self, parents: &[impl AsRef<[f64]>], rows: usize) -> Result<Given<'_>> {
        let mut held: Vec<Cow<[f64]>> = parents.iter().map(|values| values.as_ref().into()).collect();
        let mut offsets = vec![0.0; rows];
        for ((values, parent), slope) in held.iter_mut().zip(&self.summary.parents).zip(&self.summary.slopes) {
            let Some(slope) = slope else { continue };
            let mut each_row = stretched(values, rows).into_owned();
            for (value, offset) in each_row.iter_mut().zip(&mut offsets) {
                *offset = (*offset + slope * parent.beyond(parent.range, *value)).clamp(f64::MIN, f64::MAX);
                *value = value.clamp(parent.range.0, parent.range.1);
            }
            *values = each_row.into();
        }
        let floor = if self.summary.own.range.0 >= 0.0 { 0.0 } else { f64::MIN };
        Ok(self.law.given(&held, rows)?.with_offsets(offsets, floor))
    }

    pub(super) fn is_within_range(&self, parents: &[impl AsRef<[f64]>]) -> bool {
        let mut ranges = self.summary.parents.iter().map(|parent| parent.range.0..=parent.range.1).zip(parents);
        ranges.all(|(range, values)| values.as_ref().iter().all(|value| range.contains(value)))
    }
}

fn some_of(rows: &[usize], count: usize) -> Vec<usize> {
    spread_rows(rows.len(), count).into_iter().map(|i| rows[i]).collect()
}
