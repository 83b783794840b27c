//! From a table to layers and edges: `cargo run --release --example first_fit`.

use npvar::simulate::{Mechanism, Simulation};
use npvar::{EdgeSelector, Npvar, metrics};

fn main() -> npvar::Result<()> {
    // Your own table would come from `Dataset::from_columns`, or be a plain `DMatrix`.
    let sample = Simulation::erdos_renyi(8, 10).mechanism(Mechanism::AdditiveGp).seed(1).sample(1000)?;

    let layering = Npvar::default().fit(&sample.data)?;
    println!("{layering}");
    for warning in layering.diagnostics() {
        println!("warning: {warning}");
    }

    let dag = EdgeSelector::default().select(&sample.data, layering.order())?;
    for (cause, effect) in dag.edges() {
        println!("{cause} -> {effect}");
    }
    println!("edges that differ from the truth: {}", metrics::shd(&dag, &sample.dag)?);
    Ok(())
}
