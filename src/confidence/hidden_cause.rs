//! A hidden common cause of an edge's two ends.

use crate::data::Study;
use crate::error::Result;
use crate::features::{LEAST_VARIANCE, widened};
use crate::graph::Allowed;
use crate::model::Likelihood;
use crate::numeric::parallel;
use crate::numeric::simd::{dot, vectorised};
use crate::score::{Arrangement, DECISIVE, Score, Workspace};

/// A parent's residual gets an exact fit only if, as a line, it explains this share of what the parent does.
const GOOD_PART: f64 = 0.5;

/// Those of the `edges` that a hidden cause explains better.
///
/// If a hidden cause joins a and b, it is in a's residual, and that explains b better than a does.
/// Where a has no parents, or b needs all of them besides, the two say the same and nothing shows.
pub(super) fn confounded_pairs(
    workspace: &Workspace,
    score: &Likelihood,
    graph: &Arrangement,
    mut edges: Vec<(usize, usize)>,
) -> Result<Vec<(usize, usize)>> {
    let (frame, families) = (score.frame(), &graph.families);
    let was_set = |v: usize| score.study().was_set(v);
    edges.retain(|&(from, to)| {
        !families[from].parents().is_empty() && !score.is_categorical(from) && !was_set(from) && !was_set(to)
    });
    let likely = parallel::try_map(&edges, |&(from, to)| {
        workspace.watch.check()?;
        let without = score.fit(&families[to].formula.without(from))?;
        let (own, design) = (&score.residuals(&families[from])[0], score.design(to));
        let explained = score.residuals(&without).iter().map(|left| {
            let covariance = vectorised(
                #[inline(always)]
                || dot(&own.values, &left.values),
            );
            (f64::from(covariance) / own.values.len() as f64).powi(2) / (own.mean_square * left.mean_square)
        });
        let gain = -design.effective_rows() * (1.0 - explained.sum::<f64>()).max(LEAST_VARIANCE).ln();
        Ok(gain > GOOD_PART * families[to].likelihood_ratio(&without, design))
    })?;
    let mut likely = likely.into_iter();
    edges.retain(|_| likely.next() == Some(true));
    let Some(&(_, any)) = edges.first() else { return Ok(edges) };

    // Each such parent's residual joins the variables, on the sample's rows.
    let width = frame.width();
    let mut causes: Vec<usize> = edges.iter().map(|&(from, _)| from).collect();
    causes.sort_unstable();
    causes.dedup();
    let residuals: Vec<_> = causes.iter().map(|&v| widened(&score.residuals(&families[v])[0].values)).collect();
    let (study, allowed) = (Study::default(), Allowed::all(width + causes.len()));
    let wider = Likelihood::of_design(score.design(any).with_columns(&residuals), &study);
    let workspace =
        Workspace { frame: wider.frame(), allowed: &allowed, watch: workspace.watch.clone(), score: &wider };
    let marked = parallel::try_map(&edges, |&(from, to)| {
        let (residual, formula) =
            (width + causes.partition_point(|&cause| cause < from), &families[to].formula.with_terms_only());
        let hidden = formula
            .partners(from)
            .fold(formula.without(from).with(&[residual]), |hidden, partner| hidden.with_pair(residual, partner));
        let (direct, hidden) = (workspace.refit(formula)?, workspace.refit(&hidden)?);
        // Where its parents explain little, the residual is nearly the cause itself, and a small score difference is a coin toss.
        let difference = (direct.score - hidden.score) / score.study().excess_inflation(from, to);
        let differs = families[from].parents().iter().any(|&parent| !hidden.has(parent));
        Ok((hidden.has(residual) && differs && difference > DECISIVE).then_some((from, to)))
    })?;
    Ok(marked.into_iter().flatten().collect())
}
