//! From an unrolled graph to that of its series.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::older_past;
use crate::data::Diagnostic;
use crate::discover::TableFit;
use crate::error::Result;
use crate::model::{Edge, Likelihood, Reason, Series, Sign};
use crate::numeric::parallel;
use crate::numeric::stats::least_by;
use crate::prepare::Unrolling;
use crate::score::Score;

/// Gives the model of an unrolled table one edge for each ordered pair of series.
pub(in crate::discover) fn summarise(mut model: TableFit, unrolling: Unrolling) -> Result<TableFit> {
    let (frame, names) = (&model.imputed, unrolling.series.names());
    let origin = |name: &str| frame.table().names.require(name).map(|column| unrolling.origins[column]);
    let (mut pairs, mut unrolled) = (BTreeMap::<_, Vec<Edge>>::new(), model.edges().to_vec());
    let score = Likelihood::new(frame, &model.prepared.study, model.options.penalty);
    let older = older_past::find(&model, &unrolling, &score)?;
    for edge in &mut unrolled {
        let ((from, lag), (to, _)) = (origin(&edge.from)?, origin(&edge.to)?);
        edge.lags = Vec::from_iter(lag);
        edge.reason = if lag == Some(0) || !edge.decided { edge.reason } else { Reason::Time };
        // What a series owes to another's older past may be laid to any third one that follows from that too.
        let stands_in =
            |&(cause, effect): &(usize, usize)| (effect == to && cause != from) || (effect == from && lag == Some(0));
        if from != to && edge.decided && edge.reason != Reason::Knowledge && older.iter().any(stands_in) {
            *edge = Edge { reason: Reason::Lags, confidence: 0.5, decided: false, evidence: None, ..edge.clone() };
        }
        // A cleaned series is unrelated to any baseline, so into a series that has one it always seems to make a collider.
        let has_baseline = |series: usize| unrolling.origins.contains(&(series, None));
        if lag == Some(0)
            && has_baseline(to)
            && !has_baseline(from)
            && matches!(edge.reason, Reason::Collider | Reason::Forced)
        {
            *edge = Edge { reason: Reason::Tie, confidence: 0.5, decided: false, evidence: None, ..edge.clone() };
        }
        pairs.entry((to, from)).or_default().extend(lag.map(|_| edge.clone()));
    }
    let is_present = |&j: &usize| frame.variable_at(j).is_some();
    pairs.retain(|(_, from), edges| !edges.is_empty() && is_present(from));
    pairs.values_mut().for_each(|edges| edges.sort_by_key(|edge| edge.lags[0]));
    let own_lags = |j: usize| pairs.get(&(j, j)).into_iter().flatten().map(|edge| edge.lags[0]).collect();

    let mut edges = parallel::try_map(pairs.iter().filter(|((to, from), _)| to != from), |(&(to, from), edges)| {
        let confounded = pairs.get(&(from, to)).into_iter().flatten().filter(|edge| edge.confounded);
        let mut joined = joined(edges, confounded.chain(edges), &names[from]);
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
    edges.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    let series = Series {
        lags: model.options.lags,
        variables: (0..names.len()).filter(is_present).map(|j| names[j].clone()).collect(),
        own_lags: (0..names.len()).filter(is_present).map(own_lags).collect(),
        time: unrolling.timeline.clock.first().map(|&column| unrolling.table.names[column].clone()),
        removed: unrolling.removed.clone(),
        edges: unrolled,
    };
    drop(score);
    let record = &mut model.record;
    record.layering.diagnostics.retain(|doubt| !matches!(doubt, Diagnostic::Standardised { .. }));
    let pairs: Vec<(String, String)> =
        older.iter().map(|&(cause, effect)| (names[cause].clone(), names[effect].clone())).collect();
    record.layering.diagnostics.extend((!pairs.is_empty()).then_some(Diagnostic::TooFewLags { pairs }));
    (record.edges, record.series, record.table) = (edges, Some(series), Some(unrolling.table.summary()));
    Ok(TableFit { graph: (&model.record).into(), unrolling: Some(Arc::new(unrolling)), ..model })
}

/// One edge for those of a series at rising lags. It is as frequent as the most frequent, and only as sure as the least
/// sure of its `parts`: time decides a lagged part, but not the one within a step. If that were backwards, the lagged parts
/// might only make up for it.
fn joined<'a>(edges: &'a [Edge], parts: impl Iterator<Item = &'a Edge>, from: &str) -> Edge {
    let greatest = |of: fn(&Edge) -> Option<f64>| edges.iter().filter_map(of).reduce(f64::max);
    let support = greatest(|edge| Some(edge.support)).unwrap_or(0.0);
    // A lag that may not be there takes nothing from one that is.
    let parts = parts.filter(|edge| edge.reason != Reason::Unsupported || edge.support == support);
    let least_sure = least_by(parts, |edge| if edge.confounded { 0.0 } else { edge.confidence }).unwrap_or(&edges[0]);
    Edge {
        from: from.to_owned(),
        to: edges[0].to.clone(),
        lags: edges.iter().map(|edge| edge.lags[0]).collect(),
        sign: if edges.iter().all(|edge| edge.sign == edges[0].sign) { edges[0].sign } else { Sign::Mixed },
        strength: greatest(|edge| Some(edge.strength)).unwrap_or(0.0),
        support,
        frequency: greatest(|edge| edge.frequency),
        ..least_sure.clone()
    }
}
