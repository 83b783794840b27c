//! One variable on one scale, as the functions that models are built from.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use super::transformation::Monotone;
use super::{Residuals, Ties};
use crate::numeric::basis::{Basis, MOST_FUNCTIONS};
use crate::numeric::cells::Steps;
use crate::numeric::moments::{self, Places};
use crate::numeric::polynomials::Polynomials;
use crate::numeric::simd::{dot, vectorised};
use crate::numeric::single::cross_products;
use crate::numeric::stats::{Scale, sorted};

/// So few functions meet a residual more quickly one by one than through their steps.
const FEW_FUNCTIONS: usize = 8;
/// The highest total degree of a product of two columns' factors, on any table.
pub(super) const MOST_DEGREE: usize = 10;

/// The way from a variable's recorded values to those that its basis takes.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub(crate) enum Input {
    Classes,
    Number(Scale, Option<Monotone>),
}

impl Input {
    #[cfg(feature = "serde")]
    pub fn is_valid(&self) -> bool {
        match self {
            Self::Classes => true,
            Self::Number(scale, monotone) => scale.deviation >= 0.0 && monotone.iter().all(Monotone::is_valid),
        }
    }

    pub fn of(&self, recorded: &[f64]) -> Vec<f64> {
        match self {
            Self::Classes => recorded.to_vec(),
            Self::Number(scale, None) => scale.standardise_all(recorded),
            Self::Number(..) => recorded.iter().map(|&x| self.of_one(x)).collect(),
        }
    }

    pub fn of_one(&self, recorded: f64) -> f64 {
        match self {
            Self::Classes => recorded,
            Self::Number(scale, None) => scale.standardise(recorded),
            Self::Number(scale, Some(monotone)) => monotone.at(scale.standardise(recorded)),
        }
    }

    /// One value on the model's scale, and the slope of that scale there.
    pub fn forward(&self, recorded: f64) -> (f64, f64) {
        let Self::Number(scale, monotone) = self else { return (recorded, 1.0) };
        let standard = scale.standardise(recorded);
        let (image, slope) = monotone.as_ref().map_or((standard, 1.0), |monotone| monotone.extended(standard));
        (image, slope / scale.deviation.max(f64::MIN_POSITIVE))
    }

    /// The inverse of [`Input::forward`].
    pub fn backward(&self, image: f64) -> f64 {
        let Self::Number(scale, monotone) = self else { return image };
        scale.restore(monotone.as_ref().map_or(image, |monotone| monotone.inverse(image)))
    }

    pub fn is_linear(&self) -> bool {
        !matches!(self, Self::Number(_, Some(_)))
    }
}

/// The functions of a column whose products describe how it interacts with another.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub(super) enum Factors {
    Polynomials(Polynomials),
    /// For each contrast, its value in each class.
    Contrasts(Vec<Vec<f32>>),
}

impl Factors {
    pub fn len(&self) -> usize {
        match self {
            Self::Polynomials(polynomials) => polynomials.degree(),
            Self::Contrasts(contrasts) => contrasts.len(),
        }
    }

    #[cfg(feature = "serde")]
    pub fn is_valid(&self) -> bool {
        self.len() < MOST_DEGREE
    }

    /// No contrast is rougher than another.
    pub fn roughness(&self, factor: usize) -> usize {
        if matches!(self, Self::Contrasts(_)) { 0 } else { factor }
    }

    /// Writes the first factors at one value.
    pub fn evaluate_one(&self, value: f32, out: &mut [f32]) {
        match self {
            Self::Polynomials(polynomials) => polynomials.evaluate_one(value, out),
            Self::Contrasts(contrasts) => {
                out.iter_mut()
                    .zip(contrasts)
                    .for_each(|(out, contrast)| *out = *contrast.get(value as usize).unwrap_or(&0.0));
            }
        }
    }

    /// The values of the first `count` factors, or of as many as there are.
    pub fn evaluate(&self, values: &[f32], count: usize) -> Vec<Vec<f32>> {
        let look_up =
            |contrast: &Vec<f32>| values.iter().map(|&class| *contrast.get(class as usize).unwrap_or(&0.0)).collect();
        match self {
            Self::Polynomials(polynomials) => polynomials.evaluate(values, count),
            Self::Contrasts(contrasts) => contrasts.iter().take(count).map(look_up).collect(),
        }
    }
}

/// The highest total degree of a product of two columns' factors: 8 at 1,000 rows, and one more for each tenfold.
pub(super) fn degree_for(rows: usize) -> usize {
    ((rows as f64).log10().round() as usize + 5).min(rows / 25).clamp(2, MOST_DEGREE)
}

/// A column's basis, and what the screens need of it on the design's sample of rows.
pub(crate) struct ColumnBasis {
    pub input: Input,
    pub(super) basis: Basis,
    pub(super) places: Places,
    pub(super) factors: Factors,
    /// Each function's. No contrast is rougher than another.
    pub(super) roughness: Vec<usize>,
    /// The sample's values, sorted.
    pub sorted: Vec<f64>,
    /// The first function: the values in standard units, or the first contrast.
    pub line: Vec<f32>,
    /// The first two factors: a bounded trend and a curvature, or two contrasts.
    pub smooth_functions: Vec<Vec<f32>>,
    /// The variance of an error that is uniform over the narrowest step between values.
    pub rounding: f64,
    ties: OnceLock<Option<Ties>>,
    cells: OnceLock<Steps>,
    functions: Vec<OnceLock<Vec<f32>>>,
}

impl ColumnBasis {
    /// `values` are what `input` gives, with the `sample` rows first.
    pub(super) fn new(input: Input, values: &[f64], sample: usize) -> Self {
        let sorted = sorted(values[..sample].to_vec());
        let most_factors = degree_for(values.len()) - 1;
        let (basis, places, factors, rounding) = if matches!(input, Input::Classes) {
            let (basis, places) = Basis::of_classes(values);
            let contrast = |k: usize| basis.function(k).iter().map(|piece| piece[0] as f32).collect();
            let contrasts = (0..basis.size().min(most_factors)).map(contrast).collect();
            (basis, places, Factors::Contrasts(contrasts), 0.0)
        } else {
            let (basis, places) = Basis::new(values, &sorted);
            let steps = sorted.windows(2).map(|pair| pair[1] - pair[0]).filter(|&step| step > 0.0);
            let step = steps.fold(1.0, f64::min);
            (basis, places, Factors::Polynomials(Polynomials::new(&sorted, most_factors)), step * step / 12.0)
        };
        let on_sample = narrowed(&values[..sample]);
        let smooth_functions = factors.evaluate(&on_sample, 2);
        let line = match input {
            Input::Classes => smooth_functions[0].clone(),
            Input::Number(..) => on_sample,
        };
        let functions = (0..basis.size()).map(|_| OnceLock::new()).collect();
        let roughness = (0..basis.size()).map(|k| factors.roughness(k)).collect();
        Self {
            roughness,
            input,
            basis,
            places,
            factors,
            sorted,
            line,
            smooth_functions,
            rounding,
            ties: OnceLock::new(),
            cells: OnceLock::new(),
            functions,
        }
    }

    pub fn has_classes(&self) -> bool {
        matches!(self.input, Input::Classes)
    }

    /// The number of functions in the basis.
    pub fn size(&self) -> usize {
        self.basis.size()
    }

    /// The values, or the classes, in a range of the design's rows.
    pub fn values(&self, rows: Range<usize>) -> Cow<'_, [f32]> {
        match self.has_classes() {
            true => self.places.interval[rows].iter().map(|&class| f32::from(class)).collect(),
            false => self.function_in(0, rows),
        }
    }

    /// One function of the basis, in a range of the design's rows.
    pub(super) fn function_in(&self, k: usize, rows: Range<usize>) -> Cow<'_, [f32]> {
        // On a long table, keeping every function's sample would take much memory and save little time.
        let is_kept = k == 0 || self.line.len() == self.places.interval.len();
        match is_kept && rows.end <= self.line.len() {
            true => self.function(k)[rows].into(),
            false => narrowed(&self.function_on(k, rows)).into(),
        }
    }

    pub(super) fn function_on(&self, k: usize, rows: Range<usize>) -> Vec<f64> {
        let mut values = vec![0.0; rows.len()];
        moments::add_values(&mut values, &self.places, rows.start, self.basis.function(k));
        values
    }

    /// One function of the basis, on the sample.
    pub fn function(&self, k: usize) -> &[f32] {
        if k == 0 {
            &self.line
        } else {
            self.functions[k].get_or_init(|| narrowed(&self.function_on(k, 0..self.line.len())))
        }
    }

    /// The sample as levels, if the column has classes or many ties.
    pub fn ties(&self) -> Option<&Ties> {
        let find = || match self.input {
            Input::Classes => Some(Ties::of_classes(&self.places.interval[..self.line.len()])),
            Input::Number(..) => Ties::new(&self.line, &self.sorted),
        };
        self.ties.get_or_init(find).as_ref()
    }

    /// Each function's sum of products with the residuals, one list after another. A curve's is only close.
    pub(super) fn products_with(&self, residuals: &[Residuals]) -> Vec<f64> {
        let are_steps = self.line.len() > Steps::FEW_ROWS;
        if are_steps && self.size() <= FEW_FUNCTIONS {
            let functions: Vec<&[f32]> = (0..self.size()).map(|k| self.function(k)).collect();
            let values: Vec<&[f32]> = residuals.iter().map(|residuals| &residuals.values[..]).collect();
            return cross_products(&functions, &values).data.into();
        }
        let cells = self.cells.get_or_init(|| Steps::new(&self.basis, &self.places, self.line.len()));
        let mut sums = Vec::with_capacity(MOST_FUNCTIONS);
        for residuals in residuals {
            let start = sums.len();
            cells.project(&residuals.values, &mut sums);
            // The parents may share nearly all of the line, and then the steps' error would be all that is left.
            if are_steps {
                sums[start] = f64::from(vectorised(
                    #[inline(always)]
                    || dot(&self.line, &residuals.values),
                ));
            }
        }
        sums
    }
}

pub(crate) fn narrowed(values: &[f64]) -> Vec<f32> {
    values.iter().map(|&value| value as f32).collect()
}

pub(crate) fn widened(values: &[f32]) -> Vec<f64> {
    values.iter().map(|&value| value.into()).collect()
}
