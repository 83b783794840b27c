//! The columns of a table over a set of rows, and the cross-products of terms, found on demand.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use nalgebra::DMatrix;

use super::block::{Block, Stored};
use super::column::{ColumnBasis, Input};
use super::pair::{self, Pair};
use super::smoothness::SmoothnessLevels;
use super::transformation::Monotone;
use super::{Formula, Ties, Transformation};
use crate::data::Frame;
use crate::numeric::memo::{LazyNumbers, Memo};
use crate::numeric::parallel;
use crate::numeric::simd::{dot, vectorised};
use crate::numeric::single::{BLOCK, cross_products, slices};
use crate::numeric::special::critical_value;
use crate::numeric::stats::spread_rows;

/// The share of its child's residual variance that a parent must explain. No model fits exactly,
/// and with enough rows another column will explain some of the misfit. It halves by a million
/// rows, so any real edge is found in the end.
const LEAST_EFFECT: f64 = 0.002;
const HALVING_ROWS: f64 = 1e6;
/// On this many rows, the penalty for an interaction's freedom alone keeps out the slight ones.
const FEW_ROWS: f64 = 1000.0;
/// Fewer columns than this do not make a false edge any more welcome.
const LEAST_COLUMNS: usize = 20;
/// The rows of the sample, on which [`LEAST_EFFECT`] has a z-score of nearly 6.
const SAMPLE_ROWS: usize = (32.0 / LEAST_EFFECT) as usize;
/// The probability that a table of independent columns gets any edge.
const FALSE_EDGE_RATE: f64 = 0.2;
/// The memory that each cache may take.
pub(crate) const CACHE_BYTES: usize = 60_000_000;
/// With at most this many variables, the cross-products of all pairs fit such a cache.
const NARROW: usize = 256;

/// What a design's fits have in common.
#[derive(Debug, Clone, Copy)]
pub(crate) struct FitSettings {
    /// Each curve's, if they are fixed.
    pub degrees_of_freedom: Option<usize>,
    pub interactions: bool,
    /// The share of the residual variance below which an interaction of parents is left out on a long table.
    pub slight_interaction: f64,
    /// Scales the penalty of a parent.
    pub penalty: f64,
    /// What one row is worth, in independent rows.
    pub weight: f64,
}

impl Default for FitSettings {
    fn default() -> Self {
        Self { degrees_of_freedom: None, interactions: true, slight_interaction: 0.0, penalty: 1.0, weight: 1.0 }
    }
}

/// One additive part of a model, by the numbers of its columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Term {
    /// A curve of a number, or an effect for each class.
    Main(usize),
    Pair(usize, usize),
}

/// A column, with what is kept of its relation to the others.
struct DesignEntry {
    column: ColumnBasis,
    /// In a narrow design, its block with each column, so that it has a row for each of its own functions.
    blocks: Vec<OnceLock<Box<DMatrix<f64>>>>,
}

/// A frame as the design matrix of all its models. Everything in it is found when it is first needed.
///
/// A *column* is a variable on one scale. The rows are reordered so that an even *sample* of them
/// comes first. Least squares uses all rows; whatever needs a pass over the rows uses the sample.
pub(crate) struct Design {
    frame: Frame,
    pub settings: FitSettings,
    /// The independent rows that the frame is worth. Cross-products are scaled to as many.
    evidence: f64,
    /// The frame's row for each row of the sample.
    sample: Vec<usize>,
    /// Column `3 * variable + transformation`, unless the variable stays as recorded there.
    entries: Vec<OnceLock<Option<Arc<DesignEntry>>>>,
    /// Numbered likewise, its line's correlation with that of each variable.
    correlations: Vec<LazyNumbers>,
    pub(super) levels: SmoothnessLevels,
    edge_penalty: f64,
    pairs: Memo<(usize, usize), Pair>,
    pair_functions: Memo<(usize, usize), Vec<Vec<f32>>>,
    blocks: Memo<(Term, Term), DMatrix<f64>>,
}

impl Design {
    pub fn new(frame: Frame, settings: FitSettings) -> Self {
        let (evidence, sample) = (frame.height() as f64 * settings.weight, spread_rows(frame.height(), SAMPLE_ROWS));
        let block_bytes = 8 * 24 * 24;
        Self {
            entries: (0..3 * frame.width()).map(|_| OnceLock::new()).collect(),
            correlations: (0..3 * frame.width()).map(|_| LazyNumbers::default()).collect(),
            levels: SmoothnessLevels::new(evidence, settings.degrees_of_freedom),
            edge_penalty: settings.penalty * edge_threshold(evidence, frame.width()) - evidence.ln(),
            pairs: Memo::new(CACHE_BYTES / (4 * block_bytes)),
            pair_functions: Memo::new(CACHE_BYTES / (4 * pair::DENSE_FUNCTIONS * sample.len().max(1))),
            blocks: Memo::new(cache_bytes(frame.width()) / block_bytes),
            frame,
            settings,
            evidence,
            sample,
        }
    }

    /// The design of the sample, with further columns of numbers after its own.
    pub fn with_columns(&self, further: &[Vec<f64>]) -> Self {
        let own: Vec<Vec<f64>> = (0..self.frame.width()).map(|v| self.recorded(v)).collect();
        let own = own.iter().enumerate().map(|(v, values)| (&values[..], self.frame.classes(v).is_some()));
        let frame = Frame::of_values(own.chain(further.iter().map(|values| (&values[..], false))));
        let mut wider = Self::new(frame, self.settings);
        // On the same rows, all that is known of the columns still holds.
        if self.sample.len() == self.frame.height() {
            parallel::map(0..self.entries.len(), |number| _ = self.entry(number));
            wider.entries[..self.entries.len()].clone_from_slice(&self.entries);
            (wider.pairs, wider.blocks) = (self.pairs.clone(), self.blocks.clone());
        }
        wider
    }

    pub fn frame(&self) -> &Frame {
        &self.frame
    }

    /// The independent rows that the frame is worth.
    pub fn effective_rows(&self) -> f64 {
        self.evidence
    }

    /// What a parent must gain, in −2 log likelihood, besides paying for its coefficients.
    pub fn edge_penalty(&self) -> f64 {
        self.edge_penalty
    }

    /// The edge penalty, with that of one slope: what the plainest edge must gain.
    pub fn edge_and_slope_penalty(&self) -> f64 {
        self.edge_penalty + self.evidence.ln()
    }

    /// What an interaction must gain. It stops growing at the sample's size, so any real one is found in the end.
    pub(super) fn least_interaction(&self) -> f64 {
        self.settings.slight_interaction * (self.evidence.min(SAMPLE_ROWS as f64) - FEW_ROWS).max(0.0)
    }

    /// With more parents than this, too few rows would be left to estimate the noise.
    pub fn most_parents(&self) -> usize {
        ((self.evidence / 3.0) as usize).max(1)
    }

    /// The frame's row for each row of the sample.
    pub fn sample(&self) -> &[usize] {
        &self.sample
    }

    /// A variable's recorded values, or its classes, on the sample.
    pub fn recorded(&self, variable: usize) -> Vec<f64> {
        self.frame.raw_in(variable, &self.sample)
    }

    /// A variable's levels, if it has a probability for each and no density.
    pub fn ties(&self, variable: usize) -> Option<&Ties> {
        self.variable(variable, Transformation::Recorded).ties()
    }

    /// Whether a variable has unordered classes, or just two values.
    pub fn is_categorical(&self, variable: usize) -> bool {
        self.frame.classes(variable).is_some() || self.ties(variable).is_some_and(|ties| ties.counts.len() <= 2)
    }

    /// Takes a gain in −2 log likelihood on the sample, from `parameters` fitted there, to the evidence.
    pub fn weighed(&self, gain: f64, parameters: f64) -> f64 {
        let ratio = self.evidence / self.sample.len() as f64;
        ratio * gain - (ratio - 1.0).max(0.0) * parameters
    }

    /// The families that a cache should hold, with this many lists of residuals each.
    pub fn cache_capacity(&self, residuals: usize) -> usize {
        cache_bytes(self.frame.width()) / (4 * residuals * self.sample.len() + 8 * self.cache_slots() + 1500)
    }

    pub fn is_narrow(&self) -> bool {
        self.frame.width() <= NARROW
    }

    /// The number of the column that stands for a variable under a transformation.
    pub fn column_of(&self, variable: usize, transformation: Transformation) -> usize {
        let own = 3 * variable + transformation as usize;
        if self.entry(own).is_some() { own } else { 3 * variable }
    }

    /// Whether a transformation changes a variable.
    pub fn transforms(&self, variable: usize, transformation: Transformation) -> bool {
        self.column_of(variable, transformation) != 3 * variable
    }

    /// A variable under a transformation.
    pub fn variable(&self, variable: usize, transformation: Transformation) -> &ColumnBasis {
        self.column(self.column_of(variable, transformation))
    }

    pub(super) fn column(&self, number: usize) -> &ColumnBasis {
        &self.present(number).column
    }

    fn present(&self, number: usize) -> &DesignEntry {
        self.entry(number).unwrap_or_else(|| self.present(number - number % 3))
    }

    fn entry(&self, number: usize) -> Option<&DesignEntry> {
        self.entries[number].get_or_init(|| self.build(number / 3, Transformation::ALL[number % 3])).as_deref()
    }

    fn build(&self, variable: usize, transformation: Transformation) -> Option<Arc<DesignEntry>> {
        let (scale, has_classes) = (self.frame.scale(variable), self.frame.classes(variable).is_some());
        let mut monotone = match transformation {
            Transformation::Recorded => None,
            _ if has_classes => return None,
            _ => Some(Monotone::new(transformation, &self.column(3 * variable).sorted, scale.standardise(0.0))?),
        };
        let mut values = if has_classes { self.frame.raw(variable).into() } else { self.frame.standardised(variable) };
        if let Some(monotone) = &mut monotone {
            monotone.settle(&mut values);
        }
        self.sample.iter().enumerate().for_each(|(place, &row)| values.swap(place, row));
        let input = if has_classes { Input::Classes } else { Input::Number(scale, monotone) };
        let partners = if self.is_narrow() { 3 * variable } else { 0 };
        let blocks = (0..partners).map(|_| OnceLock::new()).collect();
        Some(Arc::new(DesignEntry { column: ColumnBasis::new(input, &values, self.sample.len()), blocks }))
    }

    /// How far a transformation's Jacobian lowers a variable's score, less the penalty for fitting it.
    pub fn jacobian(&self, variable: usize, transformation: Transformation) -> f64 {
        let Input::Number(_, Some(monotone)) = &self.variable(variable, transformation).input else { return 0.0 };
        self.weighed(2.0 * self.sample.len() as f64 * monotone.log_jacobian(), monotone.parameters) - monotone.penalty
    }

    /// A formula's terms: one for each parent, and then the pairs.
    pub fn terms(&self, formula: &Formula) -> Vec<Term> {
        let column = |variable: usize| self.column_of(variable, formula.transformation);
        let pairs = formula.pairs.iter().map(|&(a, b)| Term::Pair(column(a), column(b)));
        formula.parents.iter().map(|&parent| Term::Main(column(parent))).chain(pairs).collect()
    }

    /// The roughness of each of a term's functions. It never falls.
    pub fn roughness(&self, term: Term) -> Cow<'_, [usize]> {
        match term {
            Term::Main(j) => self.column(j).roughness.as_slice().into(),
            Term::Pair(a, b) => self.pair(a, b).roughness.clone().into(),
        }
    }

    /// Whether a term's first function is a line, whose slope has no prior.
    pub fn has_line(&self, term: Term) -> bool {
        matches!(term, Term::Main(j) if !self.column(j).has_classes())
    }

    /// A term's functions on the sample.
    pub fn functions(&self, term: Term) -> Functions<'_> {
        match term {
            Term::Main(j) => Functions::Main(self.column(j)),
            Term::Pair(a, b) => Functions::Pair(self.pair_functions.get_or(&(a, b), || {
                let pair = self.pair(a, b);
                pair.functions(self.columns(a, b), 0..self.sample.len(), pair.size().min(pair::DENSE_FUNCTIONS))
            })),
        }
    }

    /// A parent's correlation with another variable, on the sample.
    pub(super) fn correlation(&self, parent: usize, other: usize, transformation: Transformation) -> f64 {
        self.correlations[3 * parent + transformation as usize].get_or(other, self.cache_slots(), || {
            let [a, b] = [parent, other].map(|v| &self.variable(v, transformation).line);
            let sum = vectorised(
                #[inline(always)]
                || dot(a, b),
            );
            f64::from(sum / a.len() as f32)
        })
    }

    /// The variables for which a number is kept, of all that a variable or a family meets.
    pub fn cache_slots(&self) -> usize {
        self.frame.width().min(NARROW)
    }

    pub(super) fn pair(&self, a: usize, b: usize) -> Arc<Pair> {
        self.pairs.get_or(&(a, b), || Pair::new(self.columns(a, b), self.frame.height(), self.settings.weight))
    }

    /// The block of two terms of different variables, with a row for each function of the first.
    pub(super) fn block(&self, first: Term, second: Term) -> Block<'_> {
        let (lower, higher) = (first.min(second), first.max(second));
        if let (Term::Main(a), Term::Main(b), true) = (lower, higher, self.is_narrow()) {
            let block = self.present(b).blocks[a].get_or_init(|| Box::new(self.main_block(a, b)));
            return Block { stored: Stored::Kept(block), is_transposed: first > second };
        }
        let block = self.blocks.get_or(&(lower, higher), || match (lower, higher) {
            (Term::Main(a), Term::Main(b)) => self.main_block(a, b),
            (other, Term::Pair(a, b)) | (Term::Pair(a, b), other) => {
                self.pair_block(other, a, b) * self.settings.weight
            }
        });
        Block { stored: Stored::Cached(block), is_transposed: first > second }
    }

    fn main_block(&self, a: usize, b: usize) -> DMatrix<f64> {
        let (a, b) = (self.column(a), self.column(b));
        a.basis.cross(&a.places, &b.basis, &b.places) * self.settings.weight
    }

    fn pair_block(&self, other: Term, a: usize, b: usize) -> DMatrix<f64> {
        let pair = self.pair(a, b);
        let raw = |rows: Range<usize>| pair.raw(self.columns(a, b), rows, pair.size());
        match other {
            Term::Main(j) => pair.mix(&parallel::sum(self.frame.height(), BLOCK, |rows| {
                let column = self.column(j);
                let functions: Vec<_> = (0..column.size()).map(|k| column.function_in(k, rows.clone())).collect();
                cross_products(&slices(&raw(rows)), &slices(&functions)).transpose()
            })),
            Term::Pair(c, d) => {
                let other = self.pair(c, d);
                let sums = parallel::sum(self.frame.height(), BLOCK, |rows| {
                    let of_other = other.raw(self.columns(c, d), rows.clone(), other.size());
                    cross_products(&slices(&raw(rows)), &slices(&of_other))
                });
                pair.mix(&other.mix(&sums).transpose())
            }
        }
    }

    pub(super) fn columns(&self, a: usize, b: usize) -> [&ColumnBasis; 2] {
        [self.column(a), self.column(b)]
    }
}

/// A term's functions, each as its values on the sample.
pub(crate) enum Functions<'a> {
    Main(&'a ColumnBasis),
    /// Only the smoothest.
    Pair(Arc<Vec<Vec<f32>>>),
}

impl Functions<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Main(column) => column.size(),
            Self::Pair(functions) => functions.len(),
        }
    }

    pub fn get(&self, k: usize) -> &[f32] {
        match self {
            Self::Main(column) => column.function(k),
            Self::Pair(functions) => &functions[k],
        }
    }
}

/// The caches of fits and of cross-products grow with a wide table, up to three times their usual size.
fn cache_bytes(width: usize) -> usize {
    (CACHE_BYTES / 500 * width).clamp(CACHE_BYTES, 3 * CACHE_BYTES)
}

/// The fall in −2 log likelihood at which a straight line becomes an edge. It is what chance gives
/// among all pairs of so many variables, or the BIC's penalty if that is more, plus the least effect.
fn edge_threshold(rows: f64, variables: usize) -> f64 {
    let pairs = (variables.max(LEAST_COLUMNS) as f64).powi(2) / 2.0;
    critical_value(FALSE_EDGE_RATE, pairs).max(rows.ln()) + LEAST_EFFECT * rows / (1.0 + (rows / HALVING_ROWS).sqrt())
}
