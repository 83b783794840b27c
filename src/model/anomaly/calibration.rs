//! What the ordinary rows show of each variable's surprises.

use super::surprise::{Conditional, Surprise};
use super::tails::Tails;
use crate::data::{Frame, Study};
use crate::error::Result;
use crate::model::summary::SUMMARISED_ROWS;
use crate::model::{Mechanism, Mechanisms};
use crate::numeric::parallel;
use crate::numeric::special::{chi_squared_tail, normal_tail};
use crate::numeric::stats::{Scale, spread_rows};
use crate::progress::Watch;

/// The share of ordinary rows that are called unusual.
const ERROR_RATE: f64 = 0.05;
/// The variables whose surprises are held at once.
const AT_ONCE: usize = 64;

#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Calibration {
    /// The rows that were fitted.
    pub(super) rows: usize,
    /// The surprise that only the share [`ERROR_RATE`] of ordinary rows have in any variable.
    pub(super) threshold: f64,
    /// By variable.
    pub(super) baselines: Vec<OrdinaryScores>,
}

/// One variable in the ordinary rows.
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct OrdinaryScores {
    /// Unless its values have probabilities.
    pub tails: Option<Tails>,
    surprises: Moments,
}

/// The means and the standard deviations of some surprises.
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Moments {
    count: usize,
    pub sizes: Scale,
    signed_roots: Scale,
}

impl Calibration {
    /// From the frame that the mechanisms were fitted on, with its missing values imputed.
    pub fn new(mechanisms: &Mechanisms, frame: &Frame, study: &Study, watch: &Watch) -> Result<Self> {
        let rows = spread_rows(frame.height(), SUMMARISED_ROWS);
        let mut greatest = vec![0.0; rows.len()];
        let mut baselines = Vec::new();
        for variables in parallel::blocks(frame.width(), AT_ONCE) {
            watch.check()?;
            for (baseline, sizes) in
                parallel::try_map(variables, |v| OrdinaryScores::new(mechanisms.of(v), frame, study, &rows))?
            {
                greatest.iter_mut().zip(sizes).for_each(|(greatest, size)| *greatest = size.max(*greatest));
                baselines.push(baseline);
            }
        }
        let rank = (((1.0 - ERROR_RATE) * (rows.len() + 1) as f64) as usize).min(rows.len() - 1);
        let threshold = *greatest.select_nth_unstable_by(rank, f64::total_cmp).1;
        Ok(Self { rows: frame.height(), threshold, baselines })
    }

    /// Whether one that was read from a file is safe to use with this number of variables.
    #[cfg(feature = "serde")]
    pub fn is_valid(&self, variables: usize) -> bool {
        self.rows > 0
            && self.threshold >= 0.0
            && self.baselines.len() == variables
            && self.baselines.iter().flat_map(|baseline| &baseline.tails).all(Tails::is_valid)
    }
}

impl OrdinaryScores {
    /// It comes with the size of the surprise in each of `rows`, which is 0 where an experiment set the variable.
    fn new(mechanism: &Mechanism, frame: &Frame, study: &Study, rows: &[usize]) -> Result<(Self, Vec<f64>)> {
        let v = mechanism.child;
        let parents: Vec<Vec<f64>> = mechanism.causes.iter().map(|&u| frame.raw_in(u, rows)).collect();
        let law = Conditional::new(mechanism, &parents, rows.len())?;
        let mut cells = frame.to_cells(v, frame.raw_in(v, rows), None);
        let is_set = |i: usize| study.is_set_in(v, frame.table_row(rows[i]));
        let is_observed = |i: usize| !frame.has_missing(v) || frame.is_observed(v, rows[i]);
        let mut natural: Vec<usize> = (0..rows.len()).filter(|&i| is_observed(i) && !is_set(i)).collect();
        if frame.classes(v).is_some() {
            // Rare categories share a class, and only the table tells them apart.
            let recorded = frame.recorded(v);
            natural.iter().for_each(|&i| cells[i] = recorded[rows[i]]);
        }
        natural.extend(natural.is_empty().then_some(0));

        let noises = || natural.iter().map(|&i| law.given.noise(i, cells[i])).collect();
        let tails = law.given.has_density().then(|| Tails::new(noises()));
        let all: Vec<Surprise> = (0..rows.len()).map(|i| law.surprise(tails.as_ref(), i..i + 1, cells[i])).collect();
        let surprises = Moments::of(natural.iter().map(|&i| all[i]));
        Ok((Self { tails, surprises }, (0..rows.len()).map(|i| if is_set(i) { 0.0 } else { all[i].size }).collect()))
    }

    /// The p-value of the surprises of new rows against these: of their sizes by Fisher's sum, and of their sides.
    pub fn test(&self, new: &Moments) -> f64 {
        let usual = &self.surprises;
        if usual.count == 0 || new.count == 0 {
            return 1.0;
        }
        // The ordinary rows were themselves a sample, and the mechanism was fitted to them.
        let count = new.count as f64;
        let per_error = (count / (1.0 + 2.0 * count / usual.count as f64)).sqrt();
        let z = |usual: Scale, new: Scale| per_error * (new.mean - usual.mean) / usual.deviation.max(1.0);
        let fisher = 2.0 * count + 2.0 * count.sqrt() * z(usual.sizes, new.sizes);
        let of_sizes = chi_squared_tail(fisher.clamp(0.0, f64::MAX), 2.0 * count);
        let of_sides = 2.0 * normal_tail(z(usual.signed_roots, new.signed_roots).abs());
        (2.0 * of_sizes.min(of_sides)).min(1.0)
    }
}

impl Moments {
    pub fn of(surprises: impl Iterator<Item = Surprise>) -> Self {
        let (sizes, roots): (Vec<f64>, Vec<f64>) = surprises.map(|own| (own.size, own.signed_root())).unzip();
        Self { count: sizes.len(), sizes: Scale::of(&sizes), signed_roots: Scale::of(&roots) }
    }
}
