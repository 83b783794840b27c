//! A mechanism past the range of its parents. Its curves say nothing there, so it goes on along the plane that fits it best.

use nalgebra::DMatrix;

use crate::data::Kind;
use crate::error::Result;
use crate::model::{Given, Mechanism};
use crate::numeric::cholesky::Cholesky;
use crate::numeric::dense::{column, gram};
use crate::numeric::stats::{Scale, range, spread_rows};

/// The rows that the plane is fitted on.
const PLANE_ROWS: usize = 20_000;
/// For each row, the ridge that keeps copied parents solvable.
const RIDGE: f64 = 1e-9;

pub(super) struct Extended<'a> {
    pub mechanism: &'a Mechanism,
    /// One for each of its causes, unless that holds labels.
    slopes: Vec<Option<Slope>>,
    /// The least value that the variable can have.
    floor: f64,
}

struct Slope {
    range: (f64, f64),
    deviation: f64,
    /// In the child's units, for each standard deviation of the parent.
    rise: f64,
}

/// A law in some rows, whose parents may lie outside the data.
pub(super) struct Reached<'a> {
    /// With each parent held within its range.
    pub given: Given<'a>,
    /// What the plane adds from there on.
    pub offsets: Vec<f64>,
    floor: f64,
}

impl<'a> Extended<'a> {
    pub fn new(mechanism: &'a Mechanism) -> Self {
        let (frame, child) = (&mechanism.frame, mechanism.child);
        let is_number = |v: usize| frame.levels(v).kind == Kind::Number;
        let rows = spread_rows(frame.height(), PLANE_ROWS);
        let standard = |v: usize| frame.scale(v).standardise_all(&frame.raw_in(v, &rows));
        let mut lines: Vec<Vec<f64>> = mechanism.causes.iter().map(|&v| standard(v)).collect();
        for (line, _) in lines.iter_mut().zip(&mechanism.causes).filter(|&(_, &v)| frame.classes(v).is_some()) {
            line.fill(0.0);
        }
        let (values, (low, high)) = (frame.raw(child), range(&frame.raw(child)));
        let can_go_on = is_number(child) && values.iter().any(|&value| low < value && value < high);
        let unit = if can_go_on { frame.scale(child).deviation } else { 0.0 };
        let slope = |(&v, slope): (&usize, f64)| {
            is_number(v).then(|| Slope {
                range: range(&frame.raw(v)),
                deviation: frame.scale(v).deviation,
                rise: slope * unit,
            })
        };
        let slopes = mechanism.causes.iter().zip(plane(lines, standard(child))).map(slope).collect();
        Self { mechanism, slopes, floor: if low >= 0.0 { 0.0 } else { f64::MIN } }
    }

    /// `values` has so many rows of each of the frame's variables, or at least of the parents.
    pub fn at(&self, values: &[Vec<f64>], rows: usize) -> Result<Reached<'a>> {
        let (mut parents, mut offsets) = (Vec::new(), vec![0.0; rows]);
        for (&v, slope) in self.mechanism.causes.iter().zip(&self.slopes) {
            let mut held = values[v].clone();
            if let Some(Slope { range: (low, high), deviation, rise }) = *slope {
                for (value, offset) in
                    held.iter_mut().zip(&mut offsets).filter(|(value, _)| !(low..=high).contains(value))
                {
                    let end = value.clamp(low, high);
                    let beyond = Scale { mean: end, deviation }.standardise(*value).clamp(f64::MIN, f64::MAX);
                    (*value, *offset) = (end, (*offset + rise * beyond).clamp(f64::MIN, f64::MAX));
                }
            }
            parents.push(held);
        }
        Ok(Reached { given: self.mechanism.given(&parents, rows)?, offsets, floor: self.floor })
    }
}

impl Reached<'_> {
    /// A value of the law within the range, carried on to the row's own parents.
    pub fn carried(&self, row: usize, value: f64) -> f64 {
        if self.offsets[row] == 0.0 { value } else { (value + self.offsets[row]).clamp(self.floor, f64::MAX) }
    }

    /// The inverse of that.
    pub fn taken_back(&self, row: usize, value: f64) -> f64 {
        (value - self.offsets[row]).clamp(f64::MIN, f64::MAX)
    }
}

/// The least-squares slopes of a centred target on centred lines.
pub(super) fn plane(mut lines: Vec<Vec<f64>>, target: Vec<f64>) -> Vec<f64> {
    let (size, rows) = (lines.len(), target.len());
    lines.push(target);
    let (products, ridge) = (gram(&DMatrix::from_vec(rows, size + 1, lines.concat())), RIDGE * rows.max(1) as f64);
    let mut slopes: Vec<f64> = (0..size).map(|j| column(&products, j)[size]).collect();
    Cholesky::new(products.view((0, 0), (size, size)) + DMatrix::identity(size, size) * ridge, ridge)
        .solve(&mut slopes);
    slopes
}
