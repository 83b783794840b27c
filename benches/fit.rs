//! Whole runs, from a table in memory to a graph, on one thread.

use divan::Bencher;
use npvar::simulate::{Mechanism, Simulation};
use npvar::{Knn, LocalPolynomial, NadarayaWatson, Npvar, Regressor, Spline};

fn main() -> Result<(), rayon::ThreadPoolBuildError> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    divan::main();
    Ok(())
}

fn additive(variables: usize, edges: usize) -> Simulation {
    Simulation::erdos_renyi(variables, edges).mechanism(Mechanism::AdditiveGp)
}

fn fit(bencher: Bencher, npvar: Npvar, simulation: Simulation, rows: usize) {
    let data = simulation.sample(rows).unwrap().data;
    bencher.bench(|| npvar.fit_graph(&data).unwrap());
}

#[divan::bench(args = [1000, 10_000, 100_000], max_time = 2)]
fn by_rows(bencher: Bencher, rows: usize) {
    fit(bencher, Npvar::default(), additive(20, 80), rows);
}

#[divan::bench(args = [20, 100, 500], max_time = 2)]
fn by_variables(bencher: Bencher, variables: usize) {
    fit(bencher, Npvar::default(), additive(variables, variables), 1000);
}

#[divan::bench(types = [Spline, NadarayaWatson, LocalPolynomial, Knn], max_time = 2)]
fn interacting_parents<R: Regressor + Default + 'static>(bencher: Bencher) {
    fit(bencher, Npvar::tuned(R::default()), Simulation::erdos_renyi(20, 20).mechanism(Mechanism::JointGp), 1000);
}

#[divan::bench(max_time = 2)]
fn published(bencher: Bencher) {
    fit(bencher, Npvar::new(Spline::default()), additive(20, 80), 1000);
}

#[divan::bench(args = [20, 100], max_time = 2)]
fn discover_standardised(bencher: Bencher, variables: usize) {
    let simulation = additive(variables, 2 * variables).noise_variance_between(0.2, 1.4).standardise(true);
    let data = simulation.sample(1000).unwrap().data;
    bencher.bench(|| npvar::discover(&data).unwrap());
}
