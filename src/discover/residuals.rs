//! Dependence that is left in the residuals, which a right model would not leave.

use std::sync::Arc;

use crate::data::Diagnostic;
use crate::model::{CAUTIOUS_STRENGTH, Family, Workspace};
use crate::numeric::parallel;
use crate::regress::spline::Residuals;

/// A weaker correlation than this is not worth a warning, however many rows make it certain.
const LEAST_CORRELATION: f64 = 0.1;
/// The squared z-score for one test: about 1 false alarm in 10,000.
const EVIDENCE: f64 = 15.0;

/// Additive noise has failed once the spread changes with a parent in this share of the variables
/// that have one. On simulated tables it is either none of them or most.
const FAILING_SHARE: f64 = 1.0 / 3.0;

/// The squared z-score that one of so many tests must pass.
fn bar(workspace: &Workspace, tests: usize) -> f64 {
    let rows = workspace.model.design().sketch().len() as f64;
    (EVIDENCE + 2.0 * (tests as f64).ln()).max(rows * LEAST_CORRELATION.powi(2))
}

fn evidence(a: &[f32], b: &[f32]) -> f64 {
    Residuals::signed_evidence(a, b).abs()
}

/// The edges whose child's spread changes with the parent, as (score, parent, child).
pub(super) fn changing_spread(workspace: &Workspace, families: &[Arc<Family>]) -> Vec<(f64, usize, usize)> {
    let (model, bar) = (&workspace.model, bar(workspace, 4 * families.len()));
    let of_family = |family: &Arc<Family>| {
        let sizes = model.residuals(family).sizes();
        let score = |from: usize| model.design().bends(from).iter().map(|bend| evidence(&sizes, bend)).sum();
        let scores = family.spec.parents.iter().map(|&from| (score(from), from, family.spec.child));
        scores.filter(|&(score, ..)| score > bar).collect::<Vec<_>>()
    };
    parallel::map(families, of_family).concat()
}

/// Whether the table as a whole is not one of additive noise. A column of few values never has
/// such noise, and says nothing of the others.
pub(super) fn additive_noise_fails(workspace: &Workspace, families: &[Arc<Family>]) -> bool {
    let counts = |&v: &usize| !families[v].spec.parents.is_empty() && workspace.has_density(v);
    let mut failing: Vec<usize> =
        changing_spread(workspace, families).iter().map(|&(.., to)| to).filter(counts).collect();
    failing.dedup();
    failing.len() as f64 > FAILING_SHARE * (0..families.len()).filter(counts).count() as f64
}

pub(super) fn check(workspace: &Workspace, families: &[Arc<Family>]) -> Vec<Diagnostic> {
    let residuals: Vec<&Residuals> = families.iter().map(|family| workspace.model.residuals(family)).collect();
    let (sizes, bar) = (parallel::map(&residuals, |r| r.sizes()), bar(workspace, families.len().pow(2)));
    let on_each_other = parallel::map(0..families.len(), |a| {
        let apart = (0..a).filter(|&b| !families[a].spec.has(b) && !families[b].spec.has(a));
        let score = |b: usize| evidence(&residuals[a].values, &residuals[b].values).max(evidence(&sizes[a], &sizes[b]));
        apart.map(|b| (score(b), b, a)).filter(|&(score, ..)| score > bar).collect::<Vec<_>>()
    });
    let named = |mut found: Vec<(f64, usize, usize)>| {
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let name = |v: usize| workspace.frame.name(v).to_owned();
        (!found.is_empty()).then(|| found.into_iter().map(|(_, a, b)| (name(a), name(b))).collect())
    };
    let diagnostics = [
        named(changing_spread(workspace, families)).map(|pairs| Diagnostic::ResidualsDependOnParents { pairs }),
        workspace.is_cautious().then_some(Diagnostic::WeakEdgesLeftOut { least_strength: CAUTIOUS_STRENGTH }),
        named(on_each_other.concat()).map(|pairs| Diagnostic::ResidualsDependOnEachOther { pairs }),
    ];
    diagnostics.into_iter().flatten().collect()
}
