//! What moves an outcome.

use npvar::graph::{Link, MixedGraph};
use npvar::query::{Caveat, Status};
use npvar::{CausalModel, Error, Question, drivers};

use crate::common::{coin, dag, effect, table};

#[test]
fn each_possible_cause_has_its_total_effect_and_the_largest_comes_first() {
    let data = table(["a", "t", "u", "n", "y", "c"], 3000, 1, |[a, t, u, n, y, c]| {
        let y = 0.5 * a - 3.0 * coin(a, t) + u * u + y;
        [a, coin(a, t), u, n, y, y + c]
    });
    let graph = dag("atunyc", "a>t a>y t>y u>y y>c");
    let model = CausalModel::fit(&data, &graph).unwrap();
    let found = drivers(&data, &model, "y").unwrap();
    let [first, rest @ ..] = &found.drivers[..] else { panic!("{found}") };
    assert!(first.name == "t" && rest.len() == 3 && found.later == ["c"], "{found}");
    assert_eq!(first.effect.unwrap().estimate, effect(&data, &graph, Question::new("t", "y")).contrasts[0].estimate);
    assert!((first.effect.unwrap().estimate + 3.0).abs() < 0.15 && found.headline().contains("that of t"), "{found}");

    // The quartiles of u give one mean, and the graph has no edge from n.
    let of = |name: &str| rest.iter().find(|driver| driver.name == name).unwrap();
    assert!(matches!(of("u").caveat, Some(Caveat::Turns { is_peak: false, .. })), "{found}");
    assert!(of("n").effect.is_some_and(|effect| effect.contains(0.0) && effect.high > effect.low), "{found}");
    assert!(matches!(drivers(&data, &model, "x"), Err(Error::UnknownName { .. })));
}

#[test]
fn a_variable_that_may_be_an_effect_is_no_driver() {
    let data = table(["y", "c"], 1000, 1, |[y, c]| [y, y + c]);
    let graph = MixedGraph::new(["y", "c"], [("c", "y", Link::Undecided)]).unwrap();
    let found = drivers(&data, &CausalModel::fit(&data, graph).unwrap(), "y").unwrap();
    assert_eq!((found.drivers[0].status, found.drivers[0].effect), (Status::Undecided, None));
    assert!(found.drivers[0].range.is_some_and(|(least, greatest)| least == 0.0 && greatest > 0.7), "{found}");
}
