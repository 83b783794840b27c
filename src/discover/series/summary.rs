//! From an unrolled graph to that of its series.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::data::Diagnostic;
use crate::discover::TableFit;
use crate::error::Result;
use crate::model::{Edge, Likelihood, Reason, Series, Sign};
use crate::numeric::parallel;
use crate::prepare::Unrolling;
use crate::score::Score;

/// Gives the model of an unrolled table one edge for each ordered pair of series.
pub(in crate::discover) fn summarise(mut model: TableFit, unrolling: Unrolling) -> Result<TableFit> {
    let (frame, names) = (&model.imputed, unrolling.series.names());
    let origin = |name: &str| frame.table().names.require(name).map(|column| unrolling.origins[column]);
    let (mut pairs, mut unrolled) = (BTreeMap::<_, Vec<Edge>>::new(), model.edges().to_vec());
    for edge in &mut unrolled {
        let ((from, lag), (to, _)) = (origin(&edge.from)?, origin(&edge.to)?);
        edge.lags = Vec::from_iter(lag);
        edge.reason = if lag == Some(0) { edge.reason } else { Reason::Time };
        pairs.entry((to, from)).or_default().extend(lag.map(|_| edge.clone()));
    }
    let is_present = |&j: &usize| frame.variable_at(j).is_some();
    pairs.retain(|(_, from), edges| !edges.is_empty() && is_present(from));
    pairs.values_mut().for_each(|edges| edges.sort_by_key(|edge| edge.lags[0]));
    let own_lags = |j: usize| pairs.get(&(j, j)).into_iter().flatten().map(|edge| edge.lags[0]).collect();

    let score = Likelihood::new(frame, &model.prepared.study, model.options.penalty);
    let edges = parallel::try_map(pairs.iter().filter(|((to, from), _)| to != from), |(&(_, from), edges)| {
        let mut joined = joined(edges, &names[from]);
        if edges.len() > 1 {
            // Lags of one series stand in for each other, so together they explain more than their sum.
            let formula = &model.formulas[frame.variable(&joined.to)?];
            let without = edges
                .iter()
                .try_fold(formula.clone(), |formula, edge| frame.variable(&edge.from).map(|v| formula.without(v)))?;
            joined.strength = (score.unexplained(&without)? - score.unexplained(formula)?).clamp(joined.strength, 1.0);
        }
        Ok::<_, crate::Error>(joined)
    })?;
    let series = Series {
        lags: model.options.lags,
        variables: (0..names.len()).filter(is_present).map(|j| names[j].clone()).collect(),
        own_lags: (0..names.len()).filter(is_present).map(own_lags).collect(),
        time: unrolling.timeline.clock.map(|column| unrolling.table.names[column].clone()),
        removed: unrolling.removed.clone(),
        edges: unrolled,
    };
    drop(score);
    let record = &mut model.record;
    record.layering.diagnostics.retain(|doubt| !matches!(doubt, Diagnostic::Standardised { .. }));
    (record.edges, record.series, record.table) = (edges, Some(series), Some(unrolling.table.summary()));
    Ok(TableFit { graph: (&model.record).into(), unrolling: Some(Arc::new(unrolling)), ..model })
}

/// One edge for those of a series at rising lags. It is as sure as the surest, and as frequent as the most frequent.
fn joined(edges: &[Edge], from: &str) -> Edge {
    let (last, greatest) =
        (&edges[edges.len() - 1], |of: fn(&Edge) -> Option<f64>| edges.iter().filter_map(of).reduce(f64::max));
    Edge {
        from: from.to_owned(),
        lags: edges.iter().map(|edge| edge.lags[0]).collect(),
        sign: if edges.iter().all(|edge| edge.sign == last.sign) { last.sign } else { Sign::Mixed },
        strength: greatest(|edge| Some(edge.strength)).unwrap_or(0.0),
        frequency: greatest(|edge| edge.frequency),
        ..last.clone()
    }
}
