//! Scoring one row, and loading a model, at 20 variables.

use divan::Bencher;
use npvar::simulate::{Mechanism, Simulation};
use npvar::{CausalModel, DataTable, Value};

fn main() {
    divan::main();
}

const KINDS: [&str; 4] = ["additive", "dense", "joint", "categories and missing values"];

fn fitted(kind: &str) -> (CausalModel, DataTable) {
    let simulation = Simulation::erdos_renyi(20, if kind == "dense" { 80 } else { 40 });
    let simulation = match kind {
        "additive" | "dense" => simulation.mechanism(Mechanism::AdditiveGp),
        "joint" => simulation.mechanism(Mechanism::JointGp),
        _ => simulation.labels(0.3).counts(0.2).gaps(0.02),
    };
    let table = simulation.sample_table(5000).unwrap().data;
    (npvar::discover(&table).unwrap(), table)
}

fn value(table: &DataTable, name: &str, row: usize) -> Value {
    let cell = table.column(name).unwrap()[row];
    let label = table.labels(name).unwrap().get(cell as usize).filter(|_| !cell.is_nan());
    label.map_or(cell.into(), |label| label.clone().into())
}

/// Each sample is the mean over the table's first 500 rows.
#[divan::bench(args = KINDS, sample_size = 500, sample_count = 30)]
fn one_row(bencher: Bencher, kind: &str) {
    let (model, table) = fitted(kind);
    let scorer = model.scorer().unwrap();
    let mut rows = (0..500).cycle();
    let next_row = || {
        let row = rows.next().unwrap();
        table.names().iter().map(|name| (name, value(&table, name, row))).collect::<Vec<_>>()
    };
    bencher.with_inputs(next_row).bench_local_values(|row| scorer.score(row).unwrap());
}

#[divan::bench(args = KINDS, sample_count = 20)]
fn load(bencher: Bencher, kind: &str) {
    let mut file = Vec::new();
    fitted(kind).0.save(&mut file).unwrap();
    bencher.bench(|| CausalModel::load(&file[..]).unwrap());
}
