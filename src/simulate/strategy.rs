//! Strategies for [proptest](mod@proptest) that shrink to a small failing graph.
//!
//! ```
//! use npvar::simulate::strategy;
//! use proptest::prelude::*;
//!
//! proptest!(|(dag in strategy::dags(1..=8))| {
//!     prop_assert_eq!(npvar::metrics::edges_against_order(&dag.order(), &dag)?, 0);
//! });
//! ```

use std::ops::RangeInclusive;

use proptest::collection::vec;
use proptest::prelude::{Strategy, any};

use super::{Sample, Simulation};
use crate::data::{DataTable, Names};
use crate::graph::Dag;

/// The most parents that a variable is given, which keeps graphs learnable.
const MOST_PARENTS: usize = 3;

/// Graphs with a number of variables in this range, each with up to three parents.
///
/// A failing graph shrinks by losing variables, with their edges, and then edges.
pub fn dags(variables: RangeInclusive<usize>) -> impl Strategy<Value = Dag> {
    // Each variable has a category, and names its parents by category, so that removing a variable
    // leaves the edges among the others as they are.
    let labels = (*variables.end()).max(1);
    let slots = vec((proptest::bool::weighted(0.7), (0..labels).no_shrink()), MOST_PARENTS);
    let all = (0..*variables.end())
        .map(|label| (proptest::bool::weighted(0.6), slots.clone().prop_map(move |slots| (label, slots))));
    all.collect::<Vec<_>>().prop_filter_map("a graph is built in causal order", move |drawn| {
        let mut spare = variables.start().saturating_sub(drawn.iter().filter(|(present, _)| *present).count());
        let mut needed = || spare.checked_sub(1).map(|left| spare = left).is_some();
        let kept: Vec<_> =
            drawn.iter().filter(|(present, _)| *present || needed()).map(|(_, variable)| variable).collect();
        let parents = kept.iter().map(|(label, slots)| {
            let named = slots.iter().filter(|(used, _)| *used).filter_map(|(_, choice)| choice.checked_rem(*label));
            named.filter_map(|parent| kept.iter().position(|(label, _)| *label == parent)).collect()
        });
        Dag::from_parents(Names::numbered(kept.len()), parents.collect()).ok()
    })
}

/// Samples of `rows` rows from [`dags`], with the settings that `configure` gives each
/// [`Simulation`]. The seed is drawn too, and stays as it is while the graph shrinks.
///
/// Settings that [`Simulation::sample`] refuses make every case a rejection.
pub fn samples(
    variables: RangeInclusive<usize>,
    rows: usize,
    configure: impl Fn(Simulation) -> Simulation,
) -> impl Strategy<Value = Sample> {
    (dags(variables), any::<u64>().no_shrink())
        .prop_filter_map("Simulation::sample refused the settings", move |(dag, seed)| {
            configure(Simulation::from_dag(dag).seed(seed)).sample(rows).ok()
        })
}

/// As [`samples`], for tables in which a third of the variables are categories, a fifth are counts,
/// and a tenth of the cells are missing, unless `configure` says otherwise.
pub fn tables(
    variables: RangeInclusive<usize>,
    rows: usize,
    configure: impl Fn(Simulation) -> Simulation,
) -> impl Strategy<Value = Sample<DataTable>> {
    (dags(variables), any::<u64>().no_shrink()).prop_filter_map(
        "Simulation::sample_table refused the settings",
        move |(dag, seed)| {
            configure(Simulation::from_dag(dag).labels(1.0 / 3.0).counts(0.2).gaps(0.1).seed(seed))
                .sample_table(rows)
                .ok()
        },
    )
}
