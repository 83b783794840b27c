//! Dependence that is left in the residuals, which a right model would not leave.

use std::sync::Arc;

use crate::data::Diagnostic;
use crate::model::{Family, Workspace};
use crate::numeric::parallel;
use crate::regress::spline::Residuals;

/// A weaker correlation than this is not worth a warning, however many rows make it certain.
const LEAST_CORRELATION: f64 = 0.1;
/// The squared z-score for one test: about 1 false alarm in 10,000.
const EVIDENCE: f64 = 15.0;

pub(super) fn check(workspace: &Workspace, families: &[Arc<Family>]) -> Vec<Diagnostic> {
    let (model, width) = (&workspace.model, families.len());
    let residuals: Vec<&Residuals> = families.iter().map(|family| model.residuals(family)).collect();
    let sizes = parallel::map(&residuals, |r| r.sizes());
    let rows = model.design().sketch().len() as f64;
    let bar = |tests: usize| (EVIDENCE + 2.0 * (tests as f64).ln()).max(rows * LEAST_CORRELATION.powi(2));
    let evidence = |a: &[f32], b: &[f32]| Residuals::signed_evidence(a, b).abs();
    let named = |mut found: Vec<(f64, usize, usize)>| {
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let name = |v: usize| workspace.frame.name(v).to_owned();
        (!found.is_empty()).then(|| found.into_iter().map(|(_, a, b)| (name(a), name(b))).collect())
    };

    let edges = families.iter().flat_map(|family| family.spec.parents.iter().map(|&from| (from, family.spec.child)));
    let spread = |(from, to): (usize, usize)| {
        (model.design().bends(from).iter().map(|bend| evidence(&sizes[to], bend)).sum(), from, to)
    };
    let on_parents = named(edges.map(spread).filter(|&(score, ..)| score > bar(4 * width)).collect());

    let on_each_other = parallel::map(0..width, |a| {
        let apart = (0..a).filter(|&b| !families[a].spec.has(b) && !families[b].spec.has(a));
        let score =
            |b: usize| (evidence(&residuals[a].values, &residuals[b].values).max(evidence(&sizes[a], &sizes[b])), b, a);
        apart.map(score).filter(|&(score, ..)| score > bar(width * width)).collect::<Vec<_>>()
    });
    let on_parents = on_parents.map(|pairs| Diagnostic::ResidualsDependOnParents { pairs });
    on_parents
        .into_iter()
        .chain(named(on_each_other.concat()).map(|pairs| Diagnostic::ResidualsDependOnEachOther { pairs }))
        .collect()
}
