//! Every stage obeys background knowledge, right or wrong.

use npvar::simulate::{Mechanism, Simulation};
use npvar::{Discover, EdgeSelector, Error, Knn, Knowledge, LeastSquares, Noise, Npvar, Order};
use proptest::prelude::*;

use crate::common::{cases, gaussian};

/// Knowledge about x0 to x5 that is consistent, and has nothing to do with the true graph.
fn knowledge() -> impl Strategy<Value = Knowledge> {
    let order = Just((0..6).map(|j| format!("x{j}")).collect::<Vec<_>>()).prop_shuffle();
    let pairs = || prop::collection::vec((0..6usize, 0..6usize), 0..4);
    (order, any::<[bool; 6]>(), any::<bool>(), pairs(), pairs()).prop_map(
        |(order, tiered, closed, forbidden, required)| {
            let tier = |number: usize| (2 * number..2 * number + 2).filter(|&j| tiered[j]).map(|j| &order[j]);
            let mut knowledge = Knowledge::new().tier(0, tier(0)).tier(2, tier(2));
            knowledge = if closed { knowledge.closed_tier(1, tier(1)) } else { knowledge.tier(1, tier(1)) };
            for (from, to) in forbidden {
                knowledge = knowledge.forbid(&order[from], &order[to]);
            }
            for (from, to) in required {
                if from < to && knowledge.allows(&order[from], &order[to]) {
                    knowledge = knowledge.require(&order[from], &order[to]);
                }
            }
            knowledge
        },
    )
}

proptest! {
    #![proptest_config(cases(40))]

    #[test]
    fn no_stage_breaks_it(knowledge in knowledge(), seed in any::<u64>(), interacting in any::<bool>()) {
        let mechanism = if interacting { Mechanism::JointGp } else { Mechanism::Linear };
        let data = Simulation::erdos_renyi(6, 9).mechanism(mechanism).seed(seed).sample(240)?.data;
        let mut dags = Vec::new();
        for npvar in [Npvar::default(), Npvar::new(LeastSquares), Npvar::tuned(Knn::default())] {
            let npvar = npvar.knowledge(knowledge.clone());
            dags.push(npvar.fit_graph(&data)?.dag().clone());
            dags.push(EdgeSelector::default().knowledge(knowledge.clone()).select(&data, npvar.fit(&data)?.order())?);
        }
        for noise in [Noise::Auto, Noise::Equal, Noise::Free] {
            let found = Discover::new().noise(noise).knowledge(knowledge.clone()).bootstrap(3).fit(&data)?;
            prop_assert!(found.frequencies().iter().all(|edge| knowledge.allows(&edge.from, &edge.to)));
            for (from, to) in knowledge.required() {
                prop_assert!(found.edge(from, to).is_some_and(|edge| edge.decided && edge.frequency == Some(1.0)));
            }
            dags.push(found.dag().clone());
        }
        for dag in dags {
            prop_assert!(dag.edges().all(|(from, to)| knowledge.allows(from, to)), "{:?}", dag);
            prop_assert!(knowledge.required().all(|(from, to)| dag.has_edge(from, to)), "{:?}", dag);
        }
    }
}

#[test]
fn faulty_knowledge_is_refused_with_its_cause() {
    let (data, new) = (gaussian(50, 3, 1), Knowledge::new);
    let error = |knowledge| Discover::new().knowledge(knowledge).fit(&data).unwrap_err();
    assert!(matches!(error(new().forbid("x0", "age")), Error::UnknownName { name, .. } if name == "age"));
    for knowledge in [
        new().forbid("x0", "x1").require("x0", "x1"),
        new().tier(1, ["x0"]).tier(2, ["x0"]),
        new().tier(1, ["x0"]).tier(2, ["x1"]).require("x1", "x0"),
        new().closed_tier(1, ["x0", "x1"]).require("x0", "x1"),
    ] {
        assert!(matches!(error(knowledge), Error::Contradiction { .. }));
    }
    let through_a_free_variable = new().tier(1, ["x0"]).tier(2, ["x1"]).require("x1", "x2").require("x2", "x0");
    assert!(matches!(error(through_a_free_variable), Error::Cycle { path } if path.len() == 4));

    let selector = EdgeSelector::default().knowledge(new().require("x1", "x0"));
    assert!(matches!(
        selector.select(&data, &Order::new(["x0", "x1", "x2"]).unwrap()),
        Err(Error::Contradiction { .. })
    ));
}
