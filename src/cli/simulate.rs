//! `npvar simulate`.

use super::arguments::{Graph, SimulateArgs};
use super::failure::Outcome;
use super::{files, output};
use crate::report::Format;
use crate::simulate::Simulation;

pub fn simulate(options: &SimulateArgs) -> Outcome {
    files::check_outputs(options.output.iter().chain(&options.edges), &[])?;
    output::named(options.output.as_ref(), None, &[Format::Csv])?;
    output::named(options.edges.as_ref(), None, &[Format::Csv])?;
    let simulation = match options.graph {
        Graph::Chain => Simulation::chain(options.variables),
        Graph::ErdosRenyi => {
            let pairs = options.variables.saturating_mul(options.variables.saturating_sub(1)) / 2;
            Simulation::erdos_renyi(options.variables, options.degree.saturating_mul(options.variables).min(pairs))
        }
        Graph::ScaleFree => Simulation::scale_free(options.variables, options.degree),
    };
    let (low, high) = options.noise_variance;
    let simulation =
        simulation.mechanism(options.mechanism.clone()).noise(options.noise_law).noise_variance_between(low, high);
    let simulation = simulation.labels(options.labels).counts(options.counts).gaps(options.gaps).lags(options.lags);
    let sample = simulation.standardise(options.standardise).seed(options.seed).sample_table(options.rows)?;
    if options.edges.is_some() {
        files::write_text(options.edges.as_ref(), &sample.dag.to_csv())?;
    }
    files::write(options.output.as_ref(), |out| sample.data.write_csv(out))
}
