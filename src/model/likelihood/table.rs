//! The likelihood of a few-valued variable whose parents are few-valued too: a table with its own
//! probabilities in each cell. They are drawn from a Dirichlet law around the variable's overall
//! shares, so a cell may be pure, and an empty one has no penalty.

use std::collections::HashMap;

use nalgebra::DMatrix;

use super::{Case, Cells, Law, support};
use crate::features::{Design, Ties};
use crate::model::law::Support;
use crate::numeric::dense::column_mut;
use crate::numeric::stats::stretched;
use crate::score::{Family, Parameters};

/// The rows that the prior is worth in each cell, from nearly pure cells to nearly equal ones.
const CONCENTRATIONS: [f64; 4] = [0.3, 1.5, 8.0, 40.0];
/// Few cells hold more rows than this, so those are not worth tallying.
const SMALL_COUNTS: usize = 32;

pub(super) fn fit(&Case { design, formula, levels, ref cells }: &Case) -> Option<Family> {
    let cells = cells.as_ref().filter(|_| !formula.parents.is_empty())?;
    let table = Table::fit(design, cells, levels?, formula.parents.len());
    Some(Family::new(formula.clone(), table.score, table.variance, table))
}

/// The score alone, for this many parents.
pub(crate) fn score_of_table(design: &Design, cells: &Cells, levels: &Ties, parents: usize) -> f64 {
    Table::fit(design, cells, levels, parents).score
}

struct Table {
    score: f64,
    /// The share of the variance of the levels' indicators that is left.
    variance: f64,
    /// The rows that the prior is worth.
    prior_rows: f64,
}

impl Table {
    fn fit(design: &Design, cells: &Cells, levels: &Ties, parents: usize) -> Self {
        let (size, n) = (levels.counts.len(), levels.of_row.len() as f64);
        let mut counts = vec![0u32; cells.count * size];
        for (&cell, &level) in cells.of_row.iter().zip(&levels.of_row) {
            counts[cell as usize * size + usize::from(level)] += 1;
        }
        let shares: Vec<f64> = levels.counts.iter().map(|count| count / n).collect();
        // Dependent rows count for less. A long table's sample is instead scaled up as a whole.
        let ratio = design.effective_rows() / n;
        let weight = ratio.min(1.0);
        let null: f64 = shares.iter().map(|share| weight * n * share * share.ln()).sum();

        // In a large table most cells have one of a few small counts, so each count's gamma function is taken once.
        let totals = tally(counts.chunks(size).map(|cell| cell.iter().sum()));
        let by_level: Vec<_> = (0..size).map(|level| tally(counts.chunks(size).map(|cell| cell[level]))).collect();
        let (mut best, mut prior_rows) = (f64::NEG_INFINITY, 0.0);
        for concentration in CONCENTRATIONS {
            let mut log_likelihood = -log_rising(concentration, &totals, weight);
            for (share, counts) in shares.iter().zip(&by_level) {
                log_likelihood += log_rising(concentration * share, counts, weight);
            }
            if log_likelihood < best {
                break;
            }
            (best, prior_rows) = (log_likelihood, concentration / weight);
        }
        // The overall shares were fitted for the model without parents too, which has no penalty for them.
        let choice = 2.0 * (CONCENTRATIONS.len() as f64).ln();
        let score = -2.0 * (best - null) * ratio.max(1.0) + design.complexity_penalty(choice, parents);

        let impurity = |cell: &[u32]| {
            let rows = f64::from(cell.iter().sum::<u32>());
            rows - cell.iter().map(|&count| f64::from(count).powi(2)).sum::<f64>() / rows
        };
        let total = n * (1.0 - shares.iter().map(|share| share * share).sum::<f64>());
        Self {
            score,
            variance: counts.chunks(size).map(impurity).sum::<f64>() / total.max(f64::MIN_POSITIVE),
            prior_rows,
        }
    }
}

/// Each count above zero, with the number of cells that have it.
fn tally(counts: impl Iterator<Item = u32>) -> Vec<(u32, u32)> {
    let (mut small, mut large) = ([0; SMALL_COUNTS], Vec::new());
    for count in counts {
        match small.get_mut(count as usize) {
            Some(cells) => *cells += 1,
            None => large.push((count, 1)),
        }
    }
    (0..).zip(small).filter(|&(count, cells)| count > 0 && cells > 0).chain(large).collect()
}

/// The sum over cells of log Γ(prior + count) / Γ(prior), where each row counts for `weight`.
fn log_rising(prior: f64, tally: &[(u32, u32)], weight: f64) -> f64 {
    let (of_prior, mut sum) = (libm::lgamma(prior), 0.0);
    for &(count, cells) in tally {
        sum += f64::from(cells) * (libm::lgamma(prior + weight * f64::from(count)) - of_prior);
    }
    sum
}

impl Parameters for Table {}

pub(super) fn law(design: &Design, family: &Family) -> Option<Law> {
    let prior_rows = family.estimate::<Table>()?.prior_rows;
    let child = design.ties(family.child())?;
    let parents: Vec<&Ties> = family.parents().iter().filter_map(|&v| design.ties(v)).collect();
    let n = design.sample().len();
    let prior: Vec<f64> = child.counts.iter().map(|count| prior_rows * count / n as f64).collect();
    let mut cells: HashMap<Vec<u8>, Vec<f64>> = HashMap::new();
    for row in 0..n {
        let cell = cells.entry(parents.iter().map(|ties| ties.of_row[row]).collect()).or_insert_with(|| prior.clone());
        cell[usize::from(child.of_row[row])] += 1.0;
    }
    let mut cells = Vec::from_iter(cells);
    cells.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    let counts = Counts { parents: family.parents().iter().map(|&v| support(design, v)).collect(), cells, prior };
    Some(Law::Table(counts, support(design, family.child())))
}

/// The rows at each level, with the prior's, by the levels of the parents.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::model) struct Counts {
    parents: Vec<Support>,
    /// Sorted by the parents' levels.
    cells: Vec<(Vec<u8>, Vec<f64>)>,
    prior: Vec<f64>,
}

impl Counts {
    #[cfg(feature = "serde")]
    pub fn is_valid(&self, parents: usize, levels: usize) -> bool {
        let are_counts = |counts: &[f64]| counts.len() == levels && counts.iter().all(|&count| count > 0.0);
        self.parents.len() == parents
            && self.parents.iter().all(|support| support.is_valid(f64::is_finite))
            && are_counts(&self.prior)
            && self.cells.iter().all(|(cell, counts)| cell.len() == parents && are_counts(counts))
            && self.cells.is_sorted_by(|a, b| a.0 < b.0)
    }

    /// A column of the levels' probabilities for each row.
    pub fn at(&self, parents: &[impl AsRef<[f64]>], rows: usize) -> DMatrix<f64> {
        let parents: Vec<_> = parents.iter().map(|values| stretched(values.as_ref(), rows)).collect();
        let (mut probabilities, mut cell) = (DMatrix::zeros(self.prior.len(), rows), Vec::new());
        for row in 0..rows {
            cell.clear();
            cell.extend(self.parents.iter().zip(&parents).map(|(support, values)| support.level_of(values[row]) as u8));
            let place = self.cells.binary_search_by(|other| other.0.iter().cmp(&cell));
            let counts = place.map_or(&self.prior, |place| &self.cells[place].1);
            let total: f64 = counts.iter().sum();
            column_mut(&mut probabilities, row)
                .iter_mut()
                .zip(counts)
                .for_each(|(probability, count)| *probability = count / total);
        }
        probabilities
    }
}
