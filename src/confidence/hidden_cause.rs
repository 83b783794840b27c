//! Common causes that the table lacks.

use super::direction::{Direction, Directions};
use crate::data::{Diagnostic, Study};
use crate::error::Result;
use crate::features::{LEAST_VARIANCE, Transformation, widened};
use crate::graph::Allowed;
use crate::model::{Likelihood, Reason};
use crate::numeric::parallel;
use crate::numeric::simd::{add_scaled, dot, vectorised};
use crate::score::{Arrangement, DECISIVE, Formula, Score, Workspace};

/// A parent's residual gets an exact fit only if, as a line, it explains this share of what the parent does.
const GOOD_PART: f64 = 0.5;
/// Three variables fit one factor whatever their correlations are.
const LEAST_MEMBERS: usize = 4;
/// A factor that could explain the edges has settled by then.
const EM_STEPS: usize = 20;
/// A column that was the factor itself would leave no noise to divide by.
const MOST_LOADING: f64 = 0.999;

/// Marks the edges that a hidden cause explains better, and returns the warnings of those.
pub(crate) fn mark(
    workspace: &Workspace,
    score: &Likelihood,
    graph: &Arrangement,
    directions: &mut Directions,
) -> Result<Vec<Diagnostic>> {
    let name = |v: usize| score.frame().name(v).to_owned();
    let is_open = |&(from, to): &(usize, usize)| {
        !workspace.allowed.required(to).contains(&from) && !workspace.allowed.is_given(from)
    };
    let (shared, mut diagnostics) = (shared_factor(score, graph, workspace.allowed), Vec::new());
    if !shared.is_empty() {
        diagnostics.push(Diagnostic::SharedHiddenCause { columns: shared.iter().copied().map(name).collect() });
    }
    let is_shared = |v: &usize| shared.binary_search(v).is_ok();
    let (among, others): (Vec<_>, Vec<_>) =
        graph.edges().filter(is_open).partition(|(from, to)| is_shared(from) && is_shared(to));
    let pairs = confounded_pairs(workspace, score, graph, others)?;
    if !pairs.is_empty() {
        diagnostics
            .push(Diagnostic::HiddenCauses { pairs: pairs.iter().map(|&(from, to)| (name(from), name(to))).collect() });
    }
    directions.extend(among.into_iter().chain(pairs).map(|edge| (edge, Direction::of(Reason::Confounded))));
    Ok(diagnostics)
}

/// If a hidden cause joins a and b, it is in a's residual, and that explains b better than a does.
/// Where a has no parents, or b needs all of them besides, the two say the same and nothing shows.
fn confounded_pairs(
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
        Ok(gain > GOOD_PART * (without.cost - families[to].cost + design.edge_cost()))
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
        // Where its parents explain little, the residual is nearly the cause itself, and a small lead is a coin toss.
        let lead = (direct.cost - hidden.cost) / score.study().excess_inflation(from, to);
        let differs = families[from].parents().iter().any(|&parent| !hidden.has(parent));
        Ok((hidden.has(residual) && differs && lead > DECISIVE).then_some((from, to)))
    })?;
    Ok(marked.into_iter().flatten().collect())
}

/// The variables that one hidden factor explains at less cost than their edges do, if any. Sorted.
fn shared_factor(score: &Likelihood, graph: &Arrangement, allowed: &Allowed) -> Vec<usize> {
    let has_line = |&v: &usize| score.frame().classes(v).is_none() && !score.study().was_set(v) && !allowed.is_given(v);
    let variables: Vec<usize> = (0..graph.order.len()).filter(has_line).collect();
    let Some(design) = variables.first().map(|&v| score.design(v)) else { return Vec::new() };
    let line = |&v: &usize| &design.variable(v, Transformation::NormalScores).line[..];
    let loadings = factor_loadings(&variables.iter().map(line).collect::<Vec<_>>());
    let loaded = variables
        .into_iter()
        .zip(loadings)
        .filter(|&(_, loading)| design.effective_rows() * loading * loading > design.edge_cost());
    let (members, loadings): (Vec<usize>, Vec<f64>) = loaded.unzip();
    if members.len() < LEAST_MEMBERS {
        return Vec::new();
    }
    // The logarithm of the determinant of the correlations that the factor implies.
    let of_noise: f64 = loadings.iter().map(|loading| (1.0 - loading * loading).ln()).sum();
    let of_factor = loadings.iter().map(|loading| loading * loading / (1.0 - loading * loading)).sum::<f64>().ln_1p();
    let factor_cost = design.effective_rows() * (of_noise + of_factor) + members.len() as f64 * design.edge_cost();
    let among_members = parallel::map(&members, |&v| {
        let counts = |parent: &usize| members.binary_search(parent).is_ok() || allowed.is_given(*parent);
        let parents = graph.families[v].parents().iter().copied().filter(counts);
        design.gaussian_cost(&design.fit(&Formula::new(v, parents.collect()).on_scale(Transformation::NormalScores)))
    });
    if factor_cost < among_members.iter().sum::<f64>() - DECISIVE { members } else { Vec::new() }
}

/// Each column's correlation with their one common factor, by the EM algorithm. The columns are in standard units.
fn factor_loadings(columns: &[&[f32]]) -> Vec<f64> {
    let (rows, mut loadings) = (columns[0].len(), vec![0.0; columns.len()]);
    let correlation = |a: &[f32], b: &[f32]| {
        let sum = vectorised(
            #[inline(always)]
            || dot(a, b),
        );
        f64::from(sum) / rows as f64
    };
    // The start is a sum of the columns, each turned to agree with those before it.
    let (mut factor, mut uncertainty) = (vec![0.0; rows], 0.0);
    for column in columns {
        let sign = correlation(&factor, column).signum();
        add_scaled(&mut factor, sign as f32, column);
    }
    for _ in 0..EM_STEPS {
        let deviation = (correlation(&factor, &factor) + uncertainty).sqrt().max(LEAST_VARIANCE);
        for (loading, column) in loadings.iter_mut().zip(columns) {
            *loading = (correlation(&factor, column) / deviation).clamp(-MOST_LOADING, MOST_LOADING);
        }
        uncertainty =
            1.0 / (1.0 + loadings.iter().map(|loading| loading * loading / (1.0 - loading * loading)).sum::<f64>());
        factor.fill(0.0);
        for (loading, column) in loadings.iter().zip(columns) {
            add_scaled(&mut factor, (uncertainty * loading / (1.0 - loading * loading)) as f32, column);
        }
    }
    loadings
}
