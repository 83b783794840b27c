//! Whether the lags are too few: what a series' parents leave of it should not follow any other's older past.

use nalgebra::DMatrix;

use super::baseline::ERROR_RATE;
use super::cleaning::{innovations, standardised};
use crate::discover::TableFit;
use crate::error::Result;
use crate::model::Likelihood;
use crate::numeric::dense::cross_product;
use crate::numeric::special::critical_value;
use crate::prepare::Unrolling;
use crate::score::Score;

/// So many steps past the furthest lag are tested: a year of months, or more than a week of days.
const FURTHER_STEPS: usize = 12;
/// The share of a residual's variance that an older step must explain. Misfit explains less, on any length of series.
const LEAST_SHARE: f64 = 0.01;

/// Each pair of columns of the series in which the second follows the first's older past.
pub(super) fn find(model: &TableFit, unrolling: &Unrolling, score: &Likelihood) -> Result<Vec<(usize, usize)>> {
    let Unrolling { series, timeline, rows, .. } = unrolling;
    let frame = &model.imputed;
    let lags = model.options.lags;
    let causes: Vec<usize> = (0..series.ncols()).filter(|&j| series.described(j).levels.labels.len() <= 2).collect();
    let shocks: Vec<Vec<f64>> =
        causes.iter().map(|&j| innovations(timeline, &standardised(series.column_at(j).to_vec()).0)).collect();
    let critical =
        critical_value(ERROR_RATE, (series.ncols().pow(2) * FURTHER_STEPS) as f64) / model.prepared.study.weight;
    // A run's mean joins each of its steps to every other, by about one over their number.
    let least_share = LEAST_SHARE + (timeline.run_count as f64 / rows.len() as f64).powi(2);

    let sample = score.design(0).sample();
    let mut effects = Vec::new();
    let mut residuals = Vec::new();
    for (j, v) in (0..series.ncols()).filter_map(|j| Some((j, frame.variable_at(j)?))) {
        let family = score.fit(&model.formulas[v])?;
        if !model.prepared.study.was_set(v) && score.design(v).sample() == sample {
            effects.push(j);
            residuals.extend(score.residuals(&family)[0].values.iter().map(|&value| f64::from(value)));
        }
    }
    let residuals = DMatrix::from_vec(sample.len(), effects.len(), residuals);
    let squares = residuals.map(|residual| residual * residual);
    let mut pairs = Vec::new();
    for lag in lags + 1..=lags + FURTHER_STEPS {
        let earlier: Vec<_> =
            sample.iter().map(|&row| timeline.shifted(rows[frame.table_row(row)], -(lag as isize))).collect();
        let older = DMatrix::from_fn(sample.len(), causes.len(), |i, k| {
            earlier[i].map(|row| shocks[k][row]).filter(|shock| !shock.is_nan()).unwrap_or(0.0)
        });
        let products = cross_product(&older, &residuals);
        // White's variance, which holds where the two are large at the same times.
        let variances = cross_product(&older.map(|shock| shock * shock), &squares);
        for (k, &cause) in causes.iter().enumerate() {
            for (e, &effect) in effects.iter().enumerate() {
                let squared_z = products[(k, e)].powi(2) / variances[(k, e)].max(f64::MIN_POSITIVE);
                let is_clear = squared_z > critical.max(least_share * sample.len() as f64);
                pairs.extend((is_clear && cause != effect).then_some((cause, effect)));
            }
        }
    }
    pairs.sort_unstable();
    pairs.dedup();
    Ok(pairs)
}
