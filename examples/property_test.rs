//! A property test on simulated graphs: `cargo run --release --features proptest --example property_test`.
//!
//! In your own tests, the same strategies go in the `proptest!` macro.

use npvar::simulate::{Mechanism, Sample, strategy};
use npvar::{Npvar, Order, metrics};
use proptest::prop_assert_eq;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Checks that a method puts every cause before its effects. A failure comes back shrunk.
fn finds_a_causal_order(method: impl Fn(&Sample) -> npvar::Result<Order>) -> Result<(), String> {
    let samples = strategy::samples(2..=8, 2000, |simulation| simulation.mechanism(Mechanism::Sine));
    let config = Config { cases: 50, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&samples, |sample| {
        prop_assert_eq!(metrics::edges_against_order(&method(&sample)?, &sample.dag)?, 0);
        Ok(())
    });
    outcome.map_err(|failure| failure.to_string())
}

fn main() -> Result<(), String> {
    finds_a_causal_order(|sample| Ok(Npvar::default().fit(&sample.data)?.order().clone()))?;
    println!("NPVAR passes.");

    if let Err(failure) = finds_a_causal_order(|sample| Order::new(sample.data.names())) {
        println!("Trusting the order of the columns does not:\n{failure}");
    }
    Ok(())
}
