//! Random graphs, and tables drawn from them.
//!
//! ```
//! use npvar::simulate::{Mechanism, NoiseLaw, Simulation};
//!
//! let sample = Simulation::erdos_renyi(10, 15)
//!     .mechanism(Mechanism::AdditiveGp)
//!     .noise(NoiseLaw::Laplace)
//!     .seed(7)
//!     .sample(500)?;
//! assert_eq!((sample.data.nrows(), sample.dag.edge_count()), (500, 15));
//! # Ok::<(), npvar::Error>(())
//! ```

mod forms;
mod graphs;
mod mechanism;
mod noise;
#[cfg(feature = "proptest")]
pub mod strategy;

use nalgebra::DMatrix;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use forms::{Forms, ValueType};
use graphs::Shape;
pub use mechanism::Mechanism;
pub use noise::NoiseLaw;

use crate::data::{AsTable, DataTable, Dataset};
use crate::error::{Error, Result, check_positive, check_value};
use crate::graph::Dag;
use crate::numeric::dense::{column, column_mut};
use crate::numeric::stats::Scale;

/// The share of its last value that a series keeps.
const MEMORY: std::ops::Range<f64> = 0.2..0.7;

/// A table with the graph that made it.
#[derive(Clone)]
#[non_exhaustive]
pub struct Sample<Table = Dataset> {
    /// The table. Its columns are shuffled, so their order gives nothing away.
    pub data: Table,
    /// The true graph.
    pub dag: Dag,
    /// For series, each edge with the steps back from which it acts.
    pub lags: Vec<(String, String, usize)>,
    /// The seed and the settings, which draw it again.
    pub simulation: Simulation,
}

/// Samples are equal when their tables and graphs are.
impl<Table: PartialEq> PartialEq for Sample<Table> {
    fn eq(&self, other: &Self) -> bool {
        (&self.data, &self.dag, &self.lags) == (&other.data, &other.dag, &other.lags)
    }
}

/// Shows the graph, the number of rows, the seed and the settings, so that a failing property test can be read and run again.
impl<Table: AsTable> std::fmt::Debug for Sample<Table> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let rows = self.data.as_table().map_or(0, |table| table.nrows());
        f.debug_struct("Sample")
            .field("dag", &self.dag)
            .field("rows", &rows)
            .field("simulation", &self.simulation)
            .finish_non_exhaustive()
    }
}

/// A recipe for a [`Sample`]: each variable is a function of its parents, plus noise.
///
/// By default the function is [`Mechanism::Sine`], the noise is Gaussian with variance 0.5, and
/// the seed is 0. A random graph's variables are named `x0`, `x1` and so on, in causal order. The
/// graph and the functions depend on the seed and not on the number of rows.
#[derive(Debug, Clone)]
#[must_use]
pub struct Simulation {
    shape: Shape,
    mechanism: Mechanism,
    noise: NoiseLaw,
    variances: (f64, f64),
    standardise: bool,
    forms: Forms,
    lags: usize,
    seed: u64,
}

impl Simulation {
    /// The most cells that are drawn. That takes about 1 GB.
    pub const MAX_CELLS: usize = 50_000_000;

    fn new(shape: Shape) -> Self {
        Self {
            shape,
            mechanism: Mechanism::Sine,
            noise: NoiseLaw::Gaussian,
            variances: (0.5, 0.5),
            standardise: false,
            forms: Forms::default(),
            lags: 0,
            seed: 0,
        }
    }

    /// The chain x0 → x1 → x2 and so on.
    pub fn chain(variables: usize) -> Self {
        Self::new(Shape::Chain(variables))
    }

    /// A graph with this many edges, all pairs being equally likely.
    pub fn erdos_renyi(variables: usize, edges: usize) -> Self {
        Self::new(Shape::ErdosRenyi(variables, edges))
    }

    /// A graph grown by preferential attachment. Each variable causes up to `edges_per_variable`
    /// later ones, and prefers those with many parents, so the hubs are effects.
    pub fn scale_free(variables: usize, edges_per_variable: usize) -> Self {
        Self::new(Shape::ScaleFree(variables, edges_per_variable))
    }

    /// A graph of your own.
    pub fn from_dag(dag: Dag) -> Self {
        Self::new(Shape::Given(dag))
    }

    /// How a variable's mean depends on its parents.
    pub fn mechanism(mut self, mechanism: Mechanism) -> Self {
        self.mechanism = mechanism;
        self
    }

    /// The shape of the noise.
    pub fn noise(mut self, noise: NoiseLaw) -> Self {
        self.noise = noise;
        self
    }

    /// One noise variance for all variables, as NPVAR assumes.
    pub fn noise_variance(self, variance: f64) -> Self {
        self.noise_variance_between(variance, variance)
    }

    /// A noise variance for each variable, drawn uniformly from this range.
    pub fn noise_variance_between(mut self, low: f64, high: f64) -> Self {
        self.variances = (low, high);
        self
    }

    /// Whether to give every column mean 0 and variance 1 at the end. That breaks NPVAR's assumption.
    pub fn standardise(mut self, standardise: bool) -> Self {
        self.standardise = standardise;
        self
    }

    /// The probability that a variable is two to four unordered categories, whose odds follow its parents.
    /// Such a table comes from [`Simulation::sample_table`].
    pub fn labels(mut self, probability: f64) -> Self {
        self.forms.labels = probability;
        self
    }

    /// The probability that a variable is a Poisson count, whose logarithmic rate follows its parents.
    pub fn counts(mut self, probability: f64) -> Self {
        self.forms.counts = probability;
        self
    }

    /// The probability that a cell is missing, below 1. Such a table comes from [`Simulation::sample_table`].
    pub fn gaps(mut self, probability: f64) -> Self {
        self.forms.gaps = probability;
        self
    }

    /// Makes the rows steps in time. Each edge acts from up to this many steps back, and each number also follows its
    /// own last value.
    pub fn lags(mut self, lags: usize) -> Self {
        self.lags = lags;
        self
    }

    /// The seed of the graph, the functions and the noise.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    fn rng(&self, stream: u64) -> ChaCha8Rng {
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        rng.set_stream(stream);
        rng
    }

    /// The graph alone. Fails if it would have too many variables, or more edges than fit.
    pub fn dag(&self) -> Result<Dag> {
        self.shape.draw(&mut self.rng(0))
    }

    /// Draws a table.
    ///
    /// # Errors
    ///
    /// If a setting is out of range, or the table would not be a valid [`Dataset`].
    pub fn sample(&self, rows: usize) -> Result<Sample> {
        let expected = "0 for a `Dataset`; use `sample_table`";
        let probability = self.forms.labels.max(self.forms.gaps);
        check_value(probability == 0.0, "the probability of categories or missing values", probability, expected)?;
        let Drawn { dag, names, values, lags, .. } = self.draw(rows)?;
        Ok(Sample { data: Dataset::new(names, values)?, dag, lags, simulation: self.clone() })
    }

    /// Draws a table that may have categories and missing values. Fails as [`Simulation::sample`] does.
    ///
    /// ```
    /// let sample = npvar::simulate::Simulation::chain(6).labels(0.5).counts(0.2).gaps(0.1).sample_table(500)?;
    /// assert!(sample.data.summary().missing_cells() > 200);
    /// # Ok::<(), npvar::Error>(())
    /// ```
    pub fn sample_table(&self, rows: usize) -> Result<Sample<DataTable>> {
        let (Drawn { dag, names, values, forms, lags }, mut rng) = (self.draw(rows)?, self.rng(4));
        if let Some(cell) = values.iter().position(|value| !value.is_finite()) {
            return Err(Error::NotFinite { row: cell % rows, column: names[cell / rows].clone(), value: values[cell] });
        }
        let columns =
            forms.into_iter().enumerate().map(|(j, form)| form.column(column(&values, j), self.forms.gaps, &mut rng));
        Ok(Sample {
            data: DataTable::from_columns(names.into_iter().zip(columns))?,
            dag,
            lags,
            simulation: self.clone(),
        })
    }

    fn draw(&self, rows: usize) -> Result<Drawn> {
        let (low, high) = self.variances;
        check_positive("the noise variance", low)?;
        check_positive("the noise variance", high)?;
        check_value(low <= high, "the lowest noise variance", low, "at most the highest")?;
        self.forms.validate()?;
        let width = self.shape.variables();
        Dataset::check_limits(0, width)?;
        if rows.saturating_mul(width) > Self::MAX_CELLS {
            return Err(Error::TooLarge { what: "cells to simulate", limit: Self::MAX_CELLS });
        }
        Dataset::check_rows(rows)?;
        let (dag, mut model, mut noise, mut of_forms) = (self.dag()?, self.rng(1), self.rng(2), self.rng(3));
        let mut places: Vec<usize> = (0..width).collect();
        places.shuffle(&mut model);
        let forms: Vec<ValueType> = (0..width).map(|_| self.forms.draw(&mut of_forms)).collect();
        let (mut values, mut of_time, mut lags) = (DMatrix::zeros(rows, width), self.rng(5), Vec::new());
        for child in dag.order().indices() {
            let as_cause = |&j: &usize| forms[places[j]].as_cause(column(&values, places[j]), &mut of_forms);
            let mut causes: Vec<_> = dag.parent_lists()[child].iter().map(as_cause).collect();
            for (values, &parent) in causes.iter_mut().zip(&dag.parent_lists()[child]).filter(|_| self.lags > 0) {
                let lag = of_time.random_range(0..=self.lags);
                *values = (0..rows).map(|row| values[row.saturating_sub(lag)]).collect();
                lags.push((dag.names[parent].clone(), dag.names[child].clone(), lag));
            }
            let parents: Vec<&[f64]> = causes.iter().map(|values| &values[..]).collect();
            let form = forms[places[child]];
            let means: Vec<Vec<f64>> =
                (0..form.means()).map(|_| self.mechanism.draw(&parents, rows, &mut model)).collect();
            let deviation = (low + (high - low) * model.random::<f64>()).sqrt();
            let memory = if self.lags > 0 && form == ValueType::Number { of_time.random_range(MEMORY) } else { 0.0 };
            let mut last = 0.0;
            for (row, value) in column_mut(&mut values, places[child]).iter_mut().enumerate() {
                *value = form.value(&means, row, deviation * self.noise.draw(&mut noise), &mut noise) + last;
                last = if memory > 0.0 { memory * *value } else { 0.0 };
            }
        }
        for j in (0..width).filter(|&j| self.standardise && forms[j] == ValueType::Number) {
            let (scale, column) = (Scale::of(column(&values, j)), column_mut(&mut values, j));
            column.iter_mut().for_each(|value| *value = scale.standardise(*value));
        }
        Ok(Drawn { names: dag.names.pick(crate::graph::positions(&places)), dag, values, forms, lags })
    }
}

/// A table before its categories are named and its missing values are made.
struct Drawn {
    dag: Dag,
    names: Vec<String>,
    values: DMatrix<f64>,
    forms: Vec<ValueType>,
    lags: Vec<(String, String, usize)>,
}
