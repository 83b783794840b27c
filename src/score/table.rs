//! The likelihood of a few-valued variable whose parents are few-valued too: a table with its own
//! probabilities in each cell. They are drawn from a Dirichlet law around the variable's overall
//! shares, so a cell may be pure, and an empty one costs nothing.

use super::cells::Cells;
use crate::features::{Design, Ties};

/// The rows that the prior is worth in each cell, from nearly pure cells to nearly equal ones.
const CONCENTRATIONS: [f64; 4] = [0.3, 1.5, 8.0, 40.0];

/// The cost, and the share of the variance of the levels' indicators that is left.
pub(super) fn fit(design: &Design, cells: &Cells, levels: &Ties, parents: usize) -> (f64, f64) {
    let (size, n) = (levels.counts.len(), levels.of_row.len() as f64);
    let mut counts = vec![0u32; cells.count * size];
    for (&cell, &level) in cells.of_row.iter().zip(&levels.of_row) {
        counts[usize::from(cell) * size + usize::from(level)] += 1;
    }
    let shares: Vec<f64> = levels.counts.iter().map(|count| count / n).collect();
    // Dependent rows count for less. A long table's sample is instead scaled up as a whole.
    let ratio = design.evidence() / n;
    let weight = ratio.min(1.0);
    let null: f64 = shares.iter().map(|share| weight * n * share * share.ln()).sum();

    let mut best = f64::NEG_INFINITY;
    for concentration in CONCENTRATIONS {
        let mut log_likelihood = cells.count as f64 * libm::lgamma(concentration);
        let priors: Vec<(f64, f64)> =
            shares.iter().map(|share| (concentration * share, libm::lgamma(concentration * share))).collect();
        for cell in counts.chunks(size) {
            log_likelihood -= libm::lgamma(concentration + weight * f64::from(cell.iter().sum::<u32>()));
            for (&count, (prior, log_gamma)) in cell.iter().zip(&priors).filter(|&(&count, _)| count > 0) {
                log_likelihood += libm::lgamma(prior + weight * f64::from(count)) - log_gamma;
            }
        }
        if log_likelihood < best {
            break;
        }
        best = log_likelihood;
    }
    // The overall shares were fitted for the model without parents too, which is not charged for them.
    let choice = 2.0 * (CONCENTRATIONS.len() as f64).ln();
    let cost = -2.0 * (best - null) * ratio.max(1.0) + design.charge(choice, parents);

    let impurity = |cell: &[u32]| {
        let rows = f64::from(cell.iter().sum::<u32>());
        rows - cell.iter().map(|&count| f64::from(count).powi(2)).sum::<f64>() / rows
    };
    let total = n * (1.0 - shares.iter().map(|share| share * share).sum::<f64>());
    (cost, counts.chunks(size).map(impurity).sum::<f64>() / total.max(f64::MIN_POSITIVE))
}
