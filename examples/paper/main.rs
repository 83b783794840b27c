//! Redraws the experiments of Gao, Ding and Aragam (2020) on this crate's simulator:
//! `cargo run --release --features report --example paper -- FOLDER`.

mod methods;
mod plot;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use methods::Method;
use npvar::simulate::{Mechanism, Sample, Simulation};
use npvar::{Dag, Order, Result, metrics};
use plot::Panel;
use rayon::prelude::*;

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// The tables behind each point: many where a run is quick and its score is 0 or 1.
const SMALL_RUNS: u64 = 200;
const LARGE_RUNS: u64 = 10;

const MECHANISMS: [(&str, Mechanism); 3] =
    [("sine", Mechanism::Sine), ("additive", Mechanism::AdditiveGp), ("non-additive", Mechanism::JointGp)];

fn main() -> Outcome {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("name a folder for the plots")?);
    std::fs::create_dir_all(&folder)?;
    correct_orders(&folder)?;
    exact_layers(&folder)?;
    distances(&folder)
}

/// One point of a panel.
struct Setting {
    simulation: Simulation,
    rows: usize,
    eta: Option<f64>,
}

/// What the panels of one figure share.
struct Experiment<'a> {
    methods: &'a [Method],
    runs: u64,
    score: fn(&Order, &Dag, &Dag) -> Result<f64>,
}

impl Experiment<'_> {
    fn panel(&self, title: &str, x_label: &'static str, xs: &[f64], at: impl Fn(f64) -> Setting) -> Result<Panel> {
        let mut lines: Vec<_> = self.methods.iter().map(|&method| (method, Vec::new())).collect();
        for Setting { simulation, rows, eta } in xs.iter().copied().map(at) {
            let draw = |seed| simulation.clone().seed(seed).sample(rows);
            let samples: Vec<Sample> = (0..self.runs).into_par_iter().map(draw).collect::<Result<_>>()?;
            for (method, points) in &mut lines {
                let score = |sample: &Sample| {
                    let (order, dag) = method.run(&sample.data, eta)?;
                    (self.score)(&order, &dag, &sample.dag)
                };
                points.push(mean_and_error(&samples.par_iter().map(score).collect::<Result<Vec<_>>>()?));
            }
        }
        Ok(Panel { title: title.to_owned(), x_label, xs: xs.to_vec(), lines })
    }
}

fn mean_and_error(scores: &[f64]) -> (f64, f64) {
    let n = scores.len() as f64;
    let mean = scores.iter().sum::<f64>() / n;
    (mean, (scores.iter().map(|score| (score - mean).powi(2)).sum::<f64>() / (n * (n - 1.0))).sqrt())
}

fn correct_orders(folder: &Path) -> Outcome {
    let score = |order: &Order, _: &Dag, truth: &Dag| Ok(f64::from(metrics::edges_against_order(order, truth)? == 0));
    let experiment = Experiment { methods: &Method::ALL, runs: SMALL_RUNS, score };
    let panel = |(title, mechanism): (&str, Mechanism)| {
        let simulation = Simulation::chain(3).mechanism(mechanism);
        let at = |rows| Setting { simulation: simulation.clone(), rows: rows as usize, eta: None };
        experiment.panel(title, "rows", &[50.0, 100.0, 200.0, 400.0, 800.0, 1600.0], at)
    };
    let mechanisms =
        [("linear", Mechanism::Linear), ("sine", Mechanism::Sine), ("Gaussian process", Mechanism::AdditiveGp)];
    let panels = mechanisms.into_iter().map(panel).collect::<Result<Vec<_>>>()?;
    plot::draw(&folder.join("order.svg"), "share of correct orders", 3, &panels)
}

/// Theorem 2, on five variables in three layers.
fn exact_layers(folder: &Path) -> Outcome {
    fn sets(order: &Order) -> Vec<BTreeSet<&str>> {
        order.layers().into_iter().map(BTreeSet::from_iter).collect()
    }
    let score = |order: &Order, _: &Dag, truth: &Dag| Ok(f64::from(sets(order) == sets(&truth.order())));
    // A variance sort has no layers.
    let experiment = Experiment { methods: &Method::ALL[..4], runs: SMALL_RUNS, score };
    let dag = Dag::from_edges(["a", "b", "c", "d", "e"], [("a", "c"), ("b", "d"), ("c", "e"), ("d", "e")])?;
    let sines = Mechanism::custom(|parents| parents.iter().map(|x| (2.0 * x).sin()).sum());
    let simulation = Simulation::from_dag(dag).mechanism(sines);
    let at = |rows: f64, eta| Setting { simulation: simulation.clone(), rows: rows as usize, eta: Some(eta) };
    let panels = [
        experiment.panel("η = 0.15", "rows", &[125.0, 250.0, 500.0, 1000.0, 2000.0, 4000.0], |rows| at(rows, 0.15))?,
        experiment.panel("1,000 rows", "η", &[0.02, 0.04, 0.08, 0.16, 0.32, 0.64], |eta| at(1000.0, eta))?,
    ];
    plot::draw(&folder.join("layers.svg"), "share of exact layers", 2, &panels)
}

fn distances(folder: &Path) -> Outcome {
    type Graph = fn(usize) -> Simulation;
    let graphs: [(&str, Graph); 3] = [
        ("chain", Simulation::chain),
        ("Erdős–Rényi", |variables| Simulation::erdos_renyi(variables, 2 * variables)),
        ("scale-free", |variables| Simulation::scale_free(variables, 2)),
    ];
    let score = |_: &Order, found: &Dag, truth: &Dag| Ok(metrics::shd(found, truth)? as f64);
    let experiment = Experiment { methods: &Method::ALL, runs: LARGE_RUNS, score };
    let (mut by_rows, mut by_variables) = (Vec::new(), Vec::new());
    for (shape, graph) in graphs {
        for (kind, mechanism) in MECHANISMS {
            let at = |rows: f64, variables: f64| Setting {
                simulation: graph(variables as usize).mechanism(mechanism.clone()),
                rows: rows as usize,
                eta: None,
            };
            let (title, rows, variables) =
                (format!("{shape}, {kind}"), [125.0, 250.0, 500.0, 1000.0, 2000.0], [5.0, 10.0, 20.0, 40.0]);
            by_rows.push(experiment.panel(&title, "rows", &rows, |rows| at(rows, 20.0))?);
            by_variables.push(experiment.panel(&title, "variables", &variables, |variables| at(1000.0, variables))?);
        }
    }
    plot::draw(&folder.join("shd-rows.svg"), "SHD", 3, &by_rows)?;
    plot::draw(&folder.join("shd-variables.svg"), "SHD", 3, &by_variables)
}
