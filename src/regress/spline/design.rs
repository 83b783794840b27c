//! The bases of a table's columns, and the sums of products between terms, found on demand.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use faer::MatRef;
use nalgebra::DMatrix;

use super::Spline;
use super::pair::{self, Pair};
use super::smoothness::Levels;
use crate::error::Result;
use crate::numeric::basis::Basis;
use crate::numeric::cells::Cells;
use crate::numeric::dense::{column, product, view};
use crate::numeric::memo::Memo;
use crate::numeric::moments::{self, Places};
use crate::numeric::parallel;
use crate::numeric::polynomials::Polynomials;
use crate::numeric::simd::{add_scaled, dot, vectorised};
use crate::numeric::stats::{sorted, spread_rows};

/// The rows on which knots are chosen and residuals are screened. They show an effect of 0.2% of
/// the residual variance, which is about the least that makes an edge.
const SKETCH_ROWS: usize = 16_384;
/// With at most this many columns, the sums of products of all pairs take under 100 MB.
const NARROW: usize = 256;
/// The cached pair terms, and the cached blocks that involve them: some tens of MB each.
const CACHED_PAIRS: usize = 2_000;
const CACHED_BLOCKS: usize = 10_000;

/// One additive part of a model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Term {
    Curve(usize),
    Pair(usize, usize),
}

pub(super) struct Column {
    pub basis: Basis,
    pub places: Places,
    pub polynomials: Polynomials,
    /// On the sketch: the values, and their first two polynomials.
    pub line: Vec<f32>,
    pub bends: [Vec<f32>; 2],
    distinct: usize,
    /// The blocks with each lower column.
    blocks: OnceLock<Vec<OnceLock<Box<DMatrix<f64>>>>>,
    correlations: OnceLock<Vec<f32>>,
    cells: OnceLock<Cells>,
}

/// The sums of products of two terms' functions.
pub(super) enum Block<'a> {
    Curves(MatRef<'a, f64>),
    WithPair { block: Arc<DMatrix<f64>>, transposed: bool },
}

impl Block<'_> {
    pub fn view(&self) -> MatRef<'_, f64> {
        match self {
            Self::Curves(view) => *view,
            Self::WithPair { block, transposed: false } => view(block),
            Self::WithPair { block, transposed: true } => view(block).transpose(),
        }
    }

    /// `out -= block * coefficients`, over as many rows and columns as those have.
    #[inline(always)]
    pub fn subtract_product(&self, out: &mut [f64], coefficients: &[f64]) {
        let block = self.view();
        if let Some(block) = block.try_as_col_major() {
            for (l, &coefficient) in coefficients.iter().enumerate() {
                add_scaled(out, -coefficient, block.col(l).as_slice());
            }
        } else if let Some(block) = block.try_as_row_major() {
            for (k, out) in out.iter_mut().enumerate() {
                *out -= dot(coefficients, block.row(k).as_slice());
            }
        }
    }
}

/// A table in the form that the spline model works on.
///
/// The rows are reordered so that an even sample of them, the *sketch*, comes first. Fits use all
/// rows; the screens that suggest what to fit use the sketch.
pub(crate) struct Design {
    pub(super) settings: Spline,
    pub(super) rows: usize,
    /// The table's row for each row of the sketch.
    sketch: Vec<usize>,
    pub(super) columns: Vec<Column>,
    pub(super) levels: Levels,
    price: f64,
    /// The share of its child's variance that a parent must explain, beyond paying the price.
    pub least_strength: f64,
    pairs: Memo<(usize, usize), Pair>,
    pair_blocks: Memo<(Term, Term), DMatrix<f64>>,
}

impl Design {
    /// `values` gives each of the `width` columns in standard units. A parent is chosen from among
    /// `candidates` columns.
    pub fn new(
        settings: Spline,
        rows: usize,
        width: usize,
        candidates: usize,
        values: impl Fn(usize) -> Result<Vec<f64>> + Send + Sync,
    ) -> Result<Self> {
        let sketch = spread_rows(rows, SKETCH_ROWS);
        let columns = parallel::try_map(0..width, |j| {
            let mut values = values(j)?;
            sketch.iter().enumerate().for_each(|(place, &row)| values.swap(place, row));
            Ok(Column::new(&values, sketch.len()))
        })?;
        Ok(Self {
            settings,
            rows,
            sketch,
            columns,
            levels: Levels::new(rows, settings.degrees_of_freedom),
            price: price(rows, candidates),
            least_strength: 0.0,
            pairs: Memo::new(CACHED_PAIRS),
            pair_blocks: Memo::new(CACHED_BLOCKS),
        })
    }

    /// What a parent must gain, in −2 log likelihood, besides paying for its coefficients.
    pub fn price(&self) -> f64 {
        self.price
    }

    /// What a parent of [`Self::least_strength`] gains, when this share of the variance is left.
    pub(super) fn strength_price(&self, variance: f64) -> f64 {
        self.rows as f64 * (self.least_strength / variance).ln_1p()
    }

    /// With more parents than this, too few rows would be left to estimate the noise.
    pub fn most_parents(&self) -> usize {
        (self.rows / 3).max(1)
    }

    /// The table's row for each row of the sketch.
    pub fn sketch(&self) -> &[usize] {
        &self.sketch
    }

    /// The number of distinct values of a column in the sketch.
    pub fn distinct(&self, column: usize) -> usize {
        self.columns[column].distinct
    }

    /// A column's values, on the sketch.
    pub fn line(&self, column: usize) -> &[f32] {
        &self.columns[column].line
    }

    /// The first two polynomials of a column, on the sketch.
    pub fn bends(&self, column: usize) -> &[Vec<f32>; 2] {
        &self.columns[column].bends
    }

    pub(super) fn is_narrow(&self) -> bool {
        self.columns.len() <= NARROW
    }

    /// Finds all blocks between curves in parallel, if they are few enough to be wanted anyway.
    pub fn precompute(&self, checkpoint: impl Fn() -> Result<()> + Send + Sync) -> Result<()> {
        let width = if self.is_narrow() { self.columns.len() } else { 0 };
        let pairs = (0..width).flat_map(|a| (0..a).map(move |b| (a, b)));
        parallel::try_map(pairs, |(a, b)| checkpoint().map(|()| _ = self.curve_block(a, b))).map(drop)
    }

    /// A column's values in a range of the reordered rows.
    pub(super) fn values(&self, column: usize, rows: Range<usize>) -> Vec<f64> {
        let (column, mut values) = (&self.columns[column], vec![0.0; rows.len()]);
        moments::add_values(&mut values, &column.places, rows.start, &column.basis.combine(&[1.0]));
        values
    }

    /// A column's correlation with each column, on the sketch.
    pub(super) fn correlations(&self, column: usize) -> &[f32] {
        let Column { line, correlations, .. } = &self.columns[column];
        correlations.get_or_init(|| {
            let with = |other: &Column| {
                vectorised(
                    #[inline(always)]
                    || dot(line, &other.line),
                ) / line.len() as f32
            };
            self.columns.iter().map(with).collect()
        })
    }

    pub(super) fn pair(&self, a: usize, b: usize) -> Arc<Pair> {
        self.pairs.get_or(&(a, b), || {
            let polynomials = [a, b].map(|j| self.columns[j].polynomials.clone());
            Pair::new(polynomials, self.rows, |rows| [a, b].map(|j| self.values(j, rows.clone())))
        })
    }

    /// The block of two different terms, with a row for each function of the first.
    pub(super) fn block(&self, first: Term, second: Term) -> Block<'_> {
        match (first.min(second), first.max(second)) {
            (Term::Curve(a), Term::Curve(b)) => {
                let block = view(self.curve_block(b, a));
                Block::Curves(if first > second { block } else { block.transpose() })
            }
            (lower, Term::Pair(a, b)) | (Term::Pair(a, b), lower) => {
                let block = self.pair_blocks.get_or(&(lower, Term::Pair(a, b)), || self.pair_block(lower, a, b));
                Block::WithPair { block, transposed: first > second }
            }
        }
    }

    fn curve_block(&self, higher: usize, lower: usize) -> &DMatrix<f64> {
        let (a, b) = (&self.columns[higher], &self.columns[lower]);
        let blocks = a.blocks.get_or_init(|| (0..higher).map(|_| OnceLock::new()).collect());
        blocks[lower].get_or_init(|| Box::new(a.basis.cross(&a.places, &b.basis, &b.places)))
    }

    fn pair_block(&self, other: Term, a: usize, b: usize) -> DMatrix<f64> {
        let pair = self.pair(a, b);
        let raw =
            |pair: &Pair, a, b, rows: Range<usize>| pair.raw(&self.values(a, rows.clone()), &self.values(b, rows));
        match other {
            Term::Curve(j) => {
                let Column { basis, places, .. } = &self.columns[j];
                pair.mix(&parallel::sum(self.rows, pair::BLOCK, |rows| {
                    let products = raw(&pair, a, b, rows.clone());
                    let project = |k| basis.project(&moments::weighted(places, rows.start, column(&products, k)));
                    DMatrix::from_vec(basis.size(), pair.size(), (0..pair.size()).flat_map(project).collect())
                }))
            }
            Term::Pair(c, d) => {
                let other = self.pair(c, d);
                let sums = parallel::sum(self.rows, pair::BLOCK, |rows| {
                    product(view(&raw(&pair, a, b, rows.clone())).transpose(), view(&raw(&other, c, d, rows)))
                });
                pair.mix(&other.mix(&sums).transpose())
            }
        }
    }
}

impl Column {
    /// The basis in steps, on the sketch.
    pub fn cells(&self) -> &Cells {
        self.cells.get_or_init(|| Cells::new(&self.basis, &self.places, self.line.len()))
    }

    fn new(values: &[f64], sketch_rows: usize) -> Self {
        let sketch = &values[..sketch_rows];
        let sorted = sorted(sketch.to_vec());
        let (basis, places) = Basis::new(values, &sorted);
        let polynomials = Polynomials::new(&sorted, pair::degree_for(values.len()) - 1);
        let narrowed = |values: &[f64]| values.iter().map(|&value| value as f32).collect();
        let bends = polynomials.evaluate(sketch, 2);
        Self {
            basis,
            places,
            polynomials,
            line: narrowed(sketch),
            bends: [0, 1].map(|k| bends.get(k).map_or_else(|| vec![0.0; sketch_rows], |bend| narrowed(bend))),
            distinct: sorted.chunk_by(|a, b| a == b).count(),
            blocks: OnceLock::new(),
            correlations: OnceLock::new(),
            cells: OnceLock::new(),
        }
    }
}

/// Twice the log of the number of candidates pays for having looked at them all. The second part
/// is a least effect size. No model fits exactly, and with enough rows another column will explain
/// some of the misfit. It grows more slowly than the rows, so any real edge is found in the end.
fn price(rows: usize, candidates: usize) -> f64 {
    /// The share of the residual variance that a parent must explain, which halves by a million rows.
    const LEAST_EFFECT: f64 = 0.002;
    /// Few columns do not make a false edge any more welcome.
    const FEWEST_CANDIDATES: usize = 8;
    let n = rows as f64;
    2.0 * (candidates.max(FEWEST_CANDIDATES) as f64).ln() + LEAST_EFFECT * n / (1.0 + (n / 1e6).sqrt())
}
