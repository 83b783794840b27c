//! Dependence that is left in the residuals.

use crate::data::Diagnostic;
use crate::graph::Allowed;
use crate::model::Likelihood;
use crate::numeric::parallel;
use crate::numeric::simd::vectorised;
use crate::numeric::special::critical_value;
use crate::score::{Arrangement, Residuals, Score};

/// One table in this many gets a false alarm.
const ERROR_RATE: f64 = 0.001;
/// A weaker correlation is not worth a warning, however many rows make it certain.
const LEAST_CORRELATION: f64 = 0.1;
const PAIRS_PER_VARIABLE: usize = 10;

/// The squared z-score on the sample that one of this many tests must pass.
fn alarm_level(score: &Likelihood, child: usize, tests: usize) -> f64 {
    let (rows, evidence) = (score.design(child).sample().len() as f64, score.design(child).effective_rows());
    (critical_value(ERROR_RATE, tests as f64) * (rows / evidence).max(1.0)).max(LEAST_CORRELATION.powi(2) * rows)
}

#[inline(always)]
fn squared_z(a: &[f32], b: &[f32]) -> f64 {
    vectorised(
        #[inline(always)]
        || Residuals::squared_z(a, b).into(),
    )
}

/// The warning of residuals that depend on each other.
pub(crate) fn check(score: &Likelihood, graph: &Arrangement, allowed: &Allowed) -> Option<Diagnostic> {
    let (families, width) = (&graph.families, graph.families.len());
    // Only many-valued variables have a spread of their own, and only those on the same rows compare.
    let compared: Vec<usize> = (0..width)
        .filter(|&v| !allowed.is_given(v) && !score.study().was_set(v) && score.residuals(&families[v]).len() == 1)
        .collect();
    let residuals: Vec<&Residuals> = compared.iter().map(|&v| &score.residuals(&families[v])[0]).collect();
    let sizes =
        parallel::map(compared.iter().zip(&residuals), |(&v, own)| score.levels(v).is_none().then(|| own.sizes()));

    let on_each_other = parallel::map(compared.iter().enumerate(), |(i, &a)| {
        let (level, mut found) = (alarm_level(score, a, width * width), Vec::new());
        for (j, &b) in compared[..i].iter().enumerate() {
            let of_values = squared_z(&residuals[i].values, &residuals[j].values);
            let of_sizes = sizes[i].as_ref().zip(sizes[j].as_ref()).map_or(0.0, |(x, y)| squared_z(x, y));
            if of_values.max(of_sizes) <= level || graph.are_adjacent(a, b) {
                continue;
            }
            // Children of one parent may share the spread that it gives them.
            let are_siblings = families[a].parents().iter().any(|&parent| families[b].has(parent));
            let sum =
                if are_siblings { of_values } else { of_values.max(of_sizes) } / score.study().excess_inflation(a, b);
            found.extend((sum > level).then_some((sum, b, a)));
        }
        found
    });
    let mut found = on_each_other.concat();
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    // The list is for reading, and a wide table could fill memory with it.
    found.truncate(PAIRS_PER_VARIABLE * width);
    let name = |v: usize| score.frame().name(v).to_owned();
    let pairs: Vec<_> = found.into_iter().map(|(_, a, b)| (name(a), name(b))).collect();
    (!pairs.is_empty()).then_some(Diagnostic::ResidualsDependOnEachOther { pairs })
}
