//! Scoring one row at a time.

use npvar::model::ExplainedRow;
use npvar::simulate::Simulation;
use npvar::{Discover, Error, Value};

use crate::common::{assorted, assorted_model, jointly, row_of};

#[test]
fn a_row_scores_on_any_thread_as_it_does_in_a_table() {
    let model = assorted_model(2000);
    let rows = assorted(2400, 2);
    let scorer = model.scorer().unwrap();
    let in_table = model.explain(&rows).unwrap().rows;
    std::thread::scope(|scope| {
        for part in in_table.chunks(600) {
            scope.spawn(|| {
                for expected in part.iter() {
                    let alone: ExplainedRow = scorer.score(row_of(&rows, expected.row - 1).into_iter().rev()).unwrap();
                    assert_eq!((alone.ordinary, &alone.causes), (expected.ordinary, &expected.causes));
                }
            });
        }
    });
    let joint = jointly(1000);
    let smooth = npvar::discover(&joint).unwrap();
    for expected in &smooth.explain(&joint).unwrap().rows[..100] {
        assert_eq!(smooth.scorer().unwrap().score(row_of(&joint, expected.row - 1)).unwrap().causes, expected.causes);
    }
    let unusual = in_table.iter().filter(|row| !row.ordinary).count();
    assert!((30..150).contains(&unusual), "{unusual} of 2400");
}

#[test]
fn an_infinite_value_is_the_greatest_surprise_and_is_not_blamed_on_its_effects() {
    let scorer = npvar::discover(&Simulation::chain(3).sample(1000).unwrap().data).unwrap().scorer().unwrap();
    for x2 in [0.0, f64::INFINITY] {
        let row = scorer.score([("x0", 0.0), ("x1", f64::NEG_INFINITY), ("x2", x2)]).unwrap();
        let first = &row.causes[0];
        assert_eq!((&first.name[..], first.surprise, first.p_value, row.ordinary), ("x1", f64::MAX, 0.0, false));
        assert_eq!(row.causes[1].unusual, x2.is_infinite(), "{row:?}");
    }
}

#[test]
fn a_row_names_each_variable_once_and_may_lack_values() {
    let data = Simulation::chain(2).sample(300).unwrap().data;
    let scorer = npvar::discover(&data).unwrap().scorer().unwrap();
    let row = scorer.score([("x0", Value::from(None::<f64>)), ("x1", 1.into()), ("note", "late".into())]).unwrap();
    assert!(row.causes.len() == 1 && row.causes[0].name == "x1");
    assert!(matches!(scorer.score([("x0", 1)]), Err(Error::MissingName { name, .. }) if name == "x1"));
    assert!(matches!(scorer.score([("x0", 1), ("x1", 1), ("x0", 2)]), Err(Error::InvalidValue { .. })));
    assert!(matches!(scorer.score([("x0", "1"), ("x1", "high")]), Err(Error::InvalidValue { .. })));
    assert!(matches!(Discover::new().lags(1).fit(&data).unwrap().scorer(), Err(Error::InvalidOption { .. })));
}
