//! What a Rust user tries first.

use npvar::data::AsTable;
use npvar::error::Setting;
use npvar::nalgebra::DMatrix;
use npvar::simulate::Simulation;
use npvar::{Column, Dataset, EdgeSelector, Error, Intervention, Npvar, Options, Order, Question};

use crate::common::{coin, dag, effect, gaussian, table};

#[test]
fn columns_take_any_primitive_type() {
    let expected = Column::numbers([1.0, 0.0]);
    assert_eq!(Column::numbers([1f32, 0.0]), expected);
    assert_eq!(Column::numbers([1u8, 0].iter()), expected);
    assert_eq!(Column::numbers([Some(1i64), Some(0)]), expected);
    assert_eq!(Column::numbers([true, false]), expected);
    let with_a_missing_value = |column: Column| npvar::DataTable::from_columns([("a", column)]).unwrap();
    let expected = with_a_missing_value(Column::labels(["yes", ""]));
    assert_eq!(with_a_missing_value(Column::labels([Some("yes"), None])), expected);
    assert_eq!(with_a_missing_value(Column::labels([Some("yes".to_owned()), None].iter())), expected);

    let counts: Vec<i32> = (0..30).collect();
    let data = Dataset::from_columns([("x0", counts.clone())]).unwrap();
    assert_eq!(data.column("x0").unwrap()[29], 29.0);
    assert_eq!(DMatrix::from_vec(30, 1, counts).as_table().unwrap(), *data);
}

#[test]
fn a_variable_is_set_to_an_integer_or_a_bool() {
    let data = table(["t", "y"], 500, 1, |[t, y]| [coin(0.0, t), 3.0 * coin(0.0, t) + y]);
    let model = npvar::CausalModel::fit(&data, &dag("ty", "t>y")).unwrap();
    let drawn = |intervention: Intervention| model.sample_if(&intervention, 5, 1).unwrap();
    assert_eq!(drawn(Intervention::new().set("t", 1)), drawn(Intervention::new().set("t", 1.0)));
    assert_eq!(drawn(Intervention::new().set("t", true)), drawn(Intervention::new().set("t", 1.0)));
    let answer = effect(&data, &dag("ty", "t>y"), Question::new("t", "y").from(false).to(true));
    assert!((answer.contrasts[0].estimate - 3.0).abs() < 0.3);
}

#[test]
fn npvar_refuses_the_options_that_it_would_ignore() {
    let data = gaussian(50, 2, 1);
    for setting in [Setting::Group, Setting::Lags, Setting::Bootstrap] {
        let mut options = Options::default();
        options.group = (setting == Setting::Group).then(|| "x0".to_owned());
        options.lags = usize::from(setting == Setting::Lags);
        options.bootstrap = usize::from(setting == Setting::Bootstrap);
        let of_npvar = Npvar::tuned(npvar::BoostedTrees).options(options.clone()).fit(&data).unwrap_err();
        let of_selector = EdgeSelector::default().options(options).select(&data, &Order::new(["x0", "x1"]).unwrap());
        for error in [of_npvar, of_selector.unwrap_err()] {
            assert!(matches!(error, Error::InvalidOption { option, .. } if option == setting));
        }
    }
}

/// It fails by not compiling.
const _: () = {
    use npvar::{graph, io, model, query, simulate};
    const fn is_shared<T: Send + Sync + 'static>() {}
    is_shared::<(Npvar, EdgeSelector, npvar::Discover, Options, npvar::Knowledge, Simulation, simulate::Sample)>();
    is_shared::<(Column, Dataset, npvar::DataTable, npvar::Value, npvar::Dag, Order, graph::MixedGraph)>();
    is_shared::<(npvar::CausalModel, npvar::Discovery, npvar::AnomalyScorer, npvar::Mechanisms, model::Layering)>();
    is_shared::<(Question, Intervention, query::Effect, query::WhatIf, query::Explanation, query::Check)>();
    is_shared::<(query::ImpulseResponse, Box<dyn npvar::Regressor>, Box<dyn npvar::Fitted>, Error, io::ReadError)>();
    #[cfg(feature = "report")]
    is_shared::<(io::TableReader, io::JsonError, npvar::report::Report)>();
};

#[cfg(feature = "serde")]
#[test]
fn a_layering_goes_through_serde() {
    let layering = Npvar::default().fit(&Simulation::chain(4).standardise(true).sample(300).unwrap().data).unwrap();
    let text = serde_json::to_string(&layering).unwrap();
    assert_eq!(serde_json::from_str::<npvar::model::Layering>(&text).unwrap(), layering);
    assert!(serde_json::from_str::<npvar::model::Layering>(&text.replace("x1", "x0")).is_err());
}

#[cfg(feature = "ndarray")]
#[test]
fn an_array_is_a_table_in_any_layout() {
    let matrix = gaussian(40, 3, 1);
    let by_rows = ndarray::Array2::from_shape_fn((40, 3), |cell| matrix[cell]);
    let transposed = ndarray::Array2::from_shape_fn((3, 40), |(column, row)| matrix[(row, column)]);
    assert_eq!(by_rows.as_table().unwrap(), matrix.as_table().unwrap());
    assert_eq!(transposed.t().as_table().unwrap(), matrix.as_table().unwrap());
    assert_eq!(ndarray::array![[1f32, f32::NAN]].as_table().unwrap().summary().columns[1].missing, 1);
}

#[cfg(feature = "arrow")]
#[test]
fn a_record_batch_is_read_by_its_types() {
    use std::sync::Arc;

    use arrow_array::types::Int8Type;
    use arrow_array::*;
    use arrow_schema::{Field, Schema};

    let sizes: DictionaryArray<Int8Type> = [Some("small"), None, Some("large")].into_iter().collect();
    let arrays: [(&str, ArrayRef); 8] = [
        ("count", Arc::new(Int16Array::from(vec![Some(1), None, Some(3)]))),
        ("code", Arc::new(UInt64Array::from(vec![1, u64::MAX - 1, u64::MAX]))),
        ("flag", Arc::new(BooleanArray::from(vec![Some(true), None, Some(false)]))),
        ("price", Arc::new(Decimal128Array::from(vec![1, 250, -5]).with_precision_and_scale(9, 2).unwrap())),
        ("day", Arc::new(Date32Array::from(vec![Some(1), None, Some(20_000)]))),
        ("time", Arc::new(TimestampMillisecondArray::from(vec![0, 43_200_000, 86_400_000]))),
        ("town", Arc::new(StringViewArray::from(vec![Some("b"), None, Some("a")]))),
        ("size", Arc::new(sizes)),
    ];
    let field = |(name, array): &(&str, ArrayRef)| {
        Field::new(*name, array.data_type().clone(), true).with_dict_is_ordered(true)
    };
    let schema = Schema::new(arrays.iter().map(field).collect::<Vec<_>>());
    let batch = RecordBatch::try_new(Arc::new(schema), arrays.map(|(_, array)| array).into()).unwrap();
    let expected = npvar::DataTable::from_columns([
        ("count", Column::numbers([None, Some(3)])),
        ("code", Column::labels([u64::MAX - 1, u64::MAX].map(|code| code.to_string()))),
        ("flag", Column::numbers([None, Some(0)])),
        ("price", Column::numbers([2.5, -0.05])),
        ("day", Column::dates([None, Some(20_000)])),
        ("time", Column::dates([0.5, 1.0])),
        ("town", Column::labels(["", "a"])),
        ("size", Column::ordered(["", "large"], ["small", "large"]).unwrap()),
    ]);
    let read = batch.slice(1, 2).as_table().unwrap();
    assert_eq!((read.kind("size"), read), (Some(npvar::data::Kind::Ordered), expected.unwrap()));
    let lists = ListArray::from_iter_primitive::<Int8Type, _, _>([Some([Some(1)])]);
    let lists = RecordBatch::try_from_iter([("raw", Arc::new(lists) as ArrayRef)]).unwrap();
    assert!(lists.as_table().unwrap_err().to_string().contains("\"raw\""));
}
