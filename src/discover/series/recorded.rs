//! The graph of some series, fitted to them as they were recorded. New rows are judged by that, since nobody knows how
//! the trend and the seasons that were removed for learning go on.

use crate::data::LeftOut;
use crate::discover::{Discover, TableFit};
use crate::error::Result;
use crate::graph::{Link, MixedGraph};
use crate::model::{Past, lagged_name, with_past};
use crate::options::Options;
use crate::prepare::Unrolling;

/// Each series also follows its own last value, which then stands for what was removed.
pub(in crate::discover) fn as_recorded(fit: &TableFit, unrolling: &Unrolling) -> Result<(TableFit, Vec<Past>)> {
    let (names, table) = (unrolling.series.names(), &unrolling.table);
    let mut edges: Vec<((&str, usize), &str, Link)> =
        names.iter().map(|name| ((&name[..], 1), &name[..], Link::Directed)).collect();
    for edge in fit.series().iter().flat_map(|series| &series.edges) {
        let column = fit.imputed.table().names.require(&edge.from)?;
        if let (series, Some(lag)) = unrolling.origins[column] {
            edges.push(((&names[series], lag), &edge.to, if lag > 0 { Link::Directed } else { edge.link() }));
        }
    }
    edges.sort();
    edges.dedup();
    let is_constant = |&j: &usize| table.described(j).left_out == Some(LeftOut::Constant);
    let present = names.iter().chain((0..table.ncols()).filter(is_constant).map(|j| &table.names[j]));
    let mut columns: Vec<(&str, usize)> = present.map(|name| (&name[..], 0)).collect();
    columns.extend(edges.iter().map(|edge| edge.0).filter(|from| from.1 > 0));
    columns.dedup();

    let mut rows = unrolling.rows.clone();
    rows.sort_by_key(|&row| unrolling.timeline.steps[row]);
    let lagged = with_past(table, &unrolling.timeline, &rows, &columns)?;
    let is_variable = |name: &str| lagged.names.index_of(name).is_some_and(|j| lagged.described(j).left_out.is_none());
    let mut links: Vec<(String, &str, Link)> =
        edges.iter().map(|&((from, lag), to, link)| (lagged_name(from, lag), to, link)).collect();
    links.retain(|(from, to, _)| is_variable(from) && is_variable(to));
    let graph =
        MixedGraph::with_leaning(lagged.names(), links.iter().map(|(from, to, link)| (&from[..], *to, *link)), true)?;

    let Options { penalty, seed, keep_outliers, .. } = fit.options;
    let discover = Discover::new().options(Options { penalty, seed, keep_outliers, ..Options::default() });
    let recorded = discover.fit_table_to(lagged.clone(), graph, fit.watch.nested())?;
    let past = |&(series, lag): &(&str, usize)| {
        let [variable, series] = [&lagged_name(series, lag), series].map(|name| recorded.imputed.variable(name).ok());
        Some(Past { variable: variable?, series: series?, lag })
    };
    let pasts = columns.iter().filter(|column| column.1 > 0).filter_map(past).collect();
    Ok((recorded, pasts))
}
