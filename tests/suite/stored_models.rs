//! Models that are saved and loaded: whole, damaged, and edited at random.

use npvar::io::{JsonError, TableReader};
use npvar::simulate::Simulation;
use npvar::{CausalModel, Column, DataTable, Discover, Discovery, Intervention, Mechanisms, Spline};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::common::{assorted, assorted_model, changed, dag, jointly, row_of, share_accepted, with_column};

const FIXTURE: &str = include_str!("stored/model-v1.json");

fn saved(model: &CausalModel) -> Vec<u8> {
    let mut file = Vec::new();
    model.save(&mut file).unwrap();
    file
}

/// Every number that a model gives for some rows, as text that tells any two floats apart.
fn answers(model: &CausalModel, rows: &DataTable) -> npvar::Result<String> {
    let (first, value) = row_of(rows, 1).swap_remove(0);
    let replayed = model.replay(rows, &Intervention::new().set(first, value))?;
    let drawn = model.sample(20, 1)?;
    let mut text = format!("{:?}", model.explain(rows)?);
    for mechanism in model.mechanisms() {
        let name = mechanism.name();
        text += &format!("{:?} {:?} {:?}", model.predict(rows, name)?, mechanism.r_squared()?, drawn.column(name));
        text += &format!(
            "{:?}",
            replayed.column(name).into_iter().flatten().map(|cell| cell.to_bits()).collect::<Vec<_>>()
        );
        for parent in mechanism.parents() {
            text += &format!("{:?}", mechanism.curve(parent)?);
        }
    }
    Ok(text)
}

#[test]
fn a_loaded_model_gives_the_same_bits() {
    let chain = Simulation::chain(3).sample(600).unwrap().data;
    let visits = with_column(&chain, "subject", Column::numbers((0..600).map(|row| f64::from(row / 6))));
    let mixed = Simulation::erdos_renyi(8, 10).labels(0.3).counts(0.3).gaps(0.1).sample_table(800).unwrap().data;
    let of_numbers = |data: npvar::Dataset| (npvar::discover(&data).unwrap(), DataTable::clone(&data));
    for (model, rows) in [
        (assorted_model(1000), assorted(300, 2)),
        (npvar::discover(&mixed).unwrap(), mixed),
        (Discover::new().group("subject").fit(&visits).unwrap(), visits),
        (npvar::Npvar::tuned(npvar::Knn::default()).fit_graph(&chain).unwrap(), DataTable::clone(&chain)),
        of_numbers(jointly(1000)),
        of_numbers(changed(&chain, |_, column, value| value * [1e-300, 1.0, 1e300][column])),
    ] {
        let file = saved(&model);
        let loaded = CausalModel::load(&file[..]).unwrap();
        assert_eq!(answers(&loaded, &rows).unwrap(), answers(&model, &rows).unwrap());
        assert_eq!(npvar::check(&rows, &loaded).unwrap(), npvar::check(&rows, &model).unwrap());
        assert_eq!(saved(&serde_json::from_value(serde_json::to_value(&loaded).unwrap()).unwrap()), file);
        assert_eq!(Discovery::from_json(str::from_utf8(&file).unwrap()).unwrap(), model);
    }
    let series = Discover::new().lags(1).fit(&chain).unwrap();
    assert_eq!(saved(&CausalModel::load(&saved(&series)[..]).unwrap()), saved(&series));
}

#[test]
fn an_empty_cell_of_a_tick_box_is_unticked_in_new_rows_too() {
    for tick in ["x", "1"] {
        let line =
            |row: u32| format!("{},{}\n", [tick, ""][row as usize % 2], f64::from(row).sin() + f64::from(row % 2 * 10));
        let text = "ticked,y\n".to_owned() + &(0..200).map(line).collect::<String>();
        let table = TableReader::new().read_table(text.as_bytes()).unwrap();
        let model =
            CausalModel::fit(&table, &npvar::Dag::from_edges(["ticked", "y"], [("ticked", "y")]).unwrap()).unwrap();
        let model = CausalModel::load(&saved(&model)[..]).unwrap();
        let reader = TableReader::new().rows_for_model(&model, Some("y")).unwrap();
        let rows = reader.read_table("ticked,y\n,0\n".as_bytes()).unwrap();
        assert!((model.predict(&rows, "y").unwrap()[0].unwrap() - 10.0).abs() < 0.5);
        assert!(!model.scorer().unwrap().score([("ticked", ""), ("y", "0")]).unwrap().ordinary);
    }
}

#[test]
fn a_result_is_refitted_under_its_own_options_also_if_it_has_them_only_in_words() {
    let chain = Simulation::chain(3).sample(600).unwrap().data;
    let visits = with_column(&chain, "subject", Column::numbers((0..600).map(|row| f64::from(row / 6))));
    let mut file =
        serde_json::to_value(&*Discover::new().group("subject").penalty(2.0).seed(3).fit(&visits).unwrap()).unwrap();
    let typed: Discovery = serde_json::from_value(file.clone()).unwrap();
    file.as_object_mut().unwrap().remove("options").unwrap();
    assert_eq!(serde_json::from_value::<Discovery>(file).unwrap(), typed);
    assert!(typed.refit(&visits).unwrap().mechanisms().get("subject").is_err());
}

#[test]
fn the_size_does_not_follow_the_rows() {
    let [short, long] = [1000, 30_000].map(|rows| saved(&assorted_model(rows)).len());
    assert!(2 * long < 3 * short, "{short} and {long} bytes");
}

#[test]
fn the_first_format_still_gives_its_numbers() {
    let model = CausalModel::load(FIXTURE.as_bytes()).unwrap();
    let rows = assorted(40, 2);
    let expected: Value = serde_json::from_str(include_str!("stored/model-v1-answers.json")).unwrap();
    let surprises = model.explain(&rows).unwrap().rows.iter().map(|row| Some(row.causes[0].surprise)).collect();
    let predictions = model.variables().iter().map(|name| (&name[..], model.predict(&rows, name).unwrap()));
    for (name, found) in predictions.chain([("surprises", surprises)]) {
        for (row, found) in found.into_iter().enumerate() {
            approx::assert_abs_diff_eq!(
                found.unwrap_or(-9.0),
                expected[name][row].as_f64().unwrap_or(-9.0),
                epsilon = 1e-4
            );
        }
    }
}

#[test]
fn each_fault_of_a_file_has_its_error() {
    let edited = |pointer: &str, value: Value| {
        let mut file: Value = serde_json::from_str(FIXTURE).unwrap();
        *file.pointer_mut(pointer).unwrap() = value;
        CausalModel::load(format!("{file:#}").as_bytes())
    };
    assert!(edited("/format_version", json!(1)).is_ok());
    assert!(matches!(edited("/model/format_version", json!(2)), Err(JsonError::ModelVersion { found: 2 })));
    assert!(matches!(edited("/model/calibration/threshold", json!(3.0)), Err(JsonError::Checksum)));
    assert!(matches!(edited("/model", Value::Null), Err(JsonError::NoModel)));
    assert!(matches!(CausalModel::load(&FIXTURE.as_bytes()[..999]), Err(JsonError::Syntax(_))));
    assert!(matches!(CausalModel::load("[".repeat(100_000).as_bytes()), Err(JsonError::Syntax(_))));
}

#[test]
fn mechanisms_of_a_regressor_say_that_they_cannot_be_stored() {
    let mechanisms = Mechanisms::fit(&jointly(100), &dag("ay", "a>y"), &Spline::default()).unwrap();
    assert!(serde_json::to_string(&mechanisms).unwrap_err().to_string().contains("cannot be stored"));
}

#[test]
fn a_damaged_file_is_refused_or_gives_the_same_numbers() {
    let rows = Simulation::chain(2).sample(40).unwrap().data;
    let model = npvar::discover(&rows).unwrap();
    let expected = model.predict(&rows, "x1").unwrap();
    let accepted = share_accepted(&saved(&model), |bytes| {
        assert_eq!(CausalModel::load(bytes).ok()?.predict(&rows, "x1").unwrap(), expected);
        Some(())
    });
    assert!(accepted < 0.1, "{accepted}");
}

/// Replaces one part, at a random depth, by something that a hostile file might have.
fn spoil(part: &mut Value, rng: &mut ChaCha8Rng) {
    let numbers = [0.0, -1.0, 0.5, 3.0, 1e-320, 1e38, 1e308, -1e308];
    let counts = [0, 1, 2, 7, 255, 256, 1 << 31, u64::MAX];
    match part {
        Value::Object(fields) if rng.random_bool(0.98) => {
            let place = rng.random_range(0..fields.len().max(1));
            fields.values_mut().nth(place).into_iter().for_each(|field| spoil(field, rng));
        }
        Value::Array(items) if !items.is_empty() => {
            let (place, other) = (rng.random_range(0..items.len()), rng.random_range(0..items.len()));
            match rng.random_range(0..24) {
                0 => drop(items.remove(place)),
                1 => items.insert(place, items[place].clone()),
                2 => items.swap(place, other),
                3 => items.clear(),
                _ => spoil(&mut items[place], rng),
            }
        }
        Value::Number(number) if number.is_f64() => *part = json!(numbers.choose(rng)),
        Value::Number(_) => *part = json!(counts.choose(rng)),
        _ => *part = [json!(null), json!("a"), json!("labels"), json!([1]), json!(1)].choose(rng).unwrap().clone(),
    }
}

#[test]
fn a_hostile_file_gives_an_error_or_numbers() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let joint = saved(&npvar::discover(&jointly(400)).unwrap());
    for (file, rows, cases) in
        [(FIXTURE.as_bytes(), assorted(20, 2), 1500), (&joint[..], DataTable::clone(&jointly(20)), 300)]
    {
        let mut whole: Value = serde_json::from_slice(file).unwrap();
        whole["checksum"] = Value::Null;
        let mut answered = 0;
        for case in 0..cases {
            let mut file = whole.clone();
            let parts =
                ["", "/model", "/model/mechanisms", "/model/mechanisms/variables", "/model/mechanisms/variables"];
            spoil(file.pointer_mut(parts[case % parts.len()]).unwrap(), &mut rng);
            let Ok(model) = serde_json::from_value::<CausalModel>(file) else { continue };
            if let Ok(text) = answers(&model, &rows) {
                assert!(!text.contains("NaN") && !model.to_string().is_empty(), "case {case}: {text}");
                answered += 1;
            }
        }
        assert!(answered > cases / 10 && answered < cases * 9 / 10, "{answered} of {cases}");
    }
}
