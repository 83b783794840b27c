//! The choice between NPVAR and a search, and the rows that each step uses.

use super::finding::{Finding, Plan};
use super::{NoiseReason, residuals};
use crate::data::Frame;
use crate::error::Result;
use crate::graph::Allowed;
use crate::layering::Npvar;
use crate::model::Workspace;
use crate::numeric::stats::spread_rows;
use crate::progress::Watch;
use crate::regress::Spline;
use crate::search::search;

/// The noise model is chosen, and orders are searched, on at most this many rows. They show the
/// direction of the weakest edge that is kept. The edges are then selected on all rows.
const SEARCH_ROWS: usize = 10_000;

/// Finds an order and its edges, and hands them to `finish` with the outcome of any test of the noise.
pub(super) fn learn<T>(
    frame: &Frame,
    allowed: &Allowed,
    watch: &Watch,
    mut plan: Plan,
    seed: u64,
    finish: impl FnOnce(&Workspace, Finding, Option<NoiseReason>) -> Result<T>,
) -> Result<T> {
    let (spline, npvar) = (Spline::default(), Npvar::default());
    let is_long = frame.height() > SEARCH_ROWS && plan != Plan::Equal;
    let sample = is_long.then(|| frame.with_rows(&spread_rows(frame.height(), SEARCH_ROWS)));
    let some_rows = sample.as_ref().unwrap_or(frame);
    let open = |frame, plan| match plan {
        Plan::Cautious => Workspace::cautious(frame, allowed, watch.clone()),
        _ => Workspace::new(frame, allowed, watch.clone(), &spline, seed),
    };
    let mut workspace = open(some_rows, plan)?;

    let mut tested = None;
    if matches!(plan, Plan::Test | Plan::Equal) {
        let mut peeling = npvar.peel(&workspace)?;
        let ratio = peeling.spread.ratio;
        if plan == Plan::Equal || !peeling.spread.unequal {
            if is_long {
                workspace = open(frame, plan)?;
                peeling = npvar.peel(&workspace)?;
            }
            return finish(
                &workspace,
                Finding::equal(&workspace, peeling)?,
                Some(NoiseReason::VariancesAgree { ratio }),
            );
        }
        tested = Some(NoiseReason::VariancesDiffer { ratio });
    }
    let mut arrangement = search(&workspace, seed)?;
    if plan != Plan::Cautious && residuals::additive_noise_fails(&workspace, &arrangement.families) {
        plan = Plan::Cautious;
        workspace = open(some_rows, plan)?;
        arrangement = search(&workspace, seed)?;
    }
    if is_long {
        workspace = open(frame, plan)?;
    }
    finish(&workspace, Finding::free(&workspace, &arrangement)?, tested)
}
