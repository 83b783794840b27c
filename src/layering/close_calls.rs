//! Tuning: settling close calls.
//!
//! A weak parent adds so little variance that its child may by chance be placed first. The two
//! orders then differ in which of the two explains the other, and that can be compared far more
//! exactly than two variances can. So each such edge is tried the other way round.

use super::peeling::ETA_IN_STANDARD_ERRORS;
use crate::error::Result;
use crate::numeric::parallel;
use crate::numeric::stats::median;
use crate::score::{Arrangement, DECISIVE, Family, Reversal, Workspace};

/// One reversal can open the way for another. After this many passes there is next to nothing left to find.
const PASSES: usize = 3;

/// Reverses the close calls that fit better the other way round, and returns those that are still
/// in doubt, as (parent, child).
pub(super) fn settle(workspace: &Workspace, arrangement: &mut Arrangement) -> Result<Vec<(usize, usize)>> {
    let noise_variance = median(arrangement.families.iter().map(|family| workspace.variance(family)).collect());
    let mut passes = 0..PASSES;
    loop {
        let losses = parallel::try_map(arrangement.edges().collect::<Vec<_>>(), |edge| {
            Ok(rival(workspace, arrangement, edge, noise_variance)?.map(|(_, loss)| (edge, loss)))
        })?;
        let mut doubts: Vec<_> = losses.into_iter().flatten().filter(|&(_, loss)| loss < DECISIVE).collect();
        doubts.sort_by(|a, b| a.1.total_cmp(&b.1));
        if passes.next().is_none() || doubts.iter().all(|&(_, loss)| loss >= 0.0) {
            return Ok(doubts.into_iter().map(|(edge, _)| edge).collect());
        }
        for &(edge, _) in doubts.iter().filter(|&&(_, loss)| loss < 0.0) {
            if let Some((turned, _)) =
                rival(workspace, arrangement, edge, noise_variance)?.filter(|&(_, loss)| loss < 0.0)
            {
                *arrangement = turned;
            }
        }
    }
}

/// The arrangement with an edge reversed, and how far that raises the score under equal variances.
/// `None` unless the edge is a close call whose direction the knowledge leaves open.
fn rival(
    workspace: &Workspace,
    arrangement: &Arrangement,
    edge @ (from, to): (usize, usize),
    noise_variance: f64,
) -> Result<Option<(Arrangement, f64)>> {
    workspace.watch.check()?;
    let families = &arrangement.families;
    let eta = ETA_IN_STANDARD_ERRORS * std::f64::consts::SQRT_2 * workspace.relative_error(&families[from]);
    let needs_the_parent = |v: usize| -> Result<bool> {
        let without = workspace.score.fit(&families[v].formula.without(from))?;
        Ok(workspace.variance(&without) > workspace.variance(&families[from]) * (1.0 + eta))
    };
    if !families[to].has(from) || workspace.allowed.settles(from, to) || needs_the_parent(to)? {
        return Ok(None);
    }
    for v in arrangement.to_move_ahead(workspace, edge).unwrap_or_default() {
        if families[v].has(from) && needs_the_parent(v)? {
            return Ok(None);
        }
    }
    let mut turned = arrangement.clone();
    let Some(reversal) = Reversal::in_graph(workspace, arrangement, &mut turned, edge)? else { return Ok(None) };
    // The noise may have its best spread and shape. Without that, the reverse of an edge whose spread
    // changes would fit better, since there the spread shows as a curve.
    let score = |family: &Family| {
        let z = (workspace.variance(family) / noise_variance).ln() / workspace.relative_error(family);
        Ok(family.score - workspace.noise_gain(family) + z * z)
    };
    Ok(Some((turned, reversal.score_difference_by(score)?)))
}
