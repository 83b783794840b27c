//! From a table to a finding, whether or not NPVAR's assumption holds.

mod bootstrap;
mod finding;
mod gaps;
mod learn;
mod pipeline;
mod result;
mod sign;

use std::collections::BTreeMap;

use finding::Finding;
pub(crate) use gaps::observed_gain;
pub(crate) use learn::Learned;
pub(crate) use pipeline::Prepared;
pub use result::{Discovery, Edge, Frequency, NoiseReason, Settings};
pub use sign::Sign;

use crate::data::{AsDataset, AsTable};
use crate::error::Result;
use crate::graph::Knowledge;
use crate::layering::Npvar;
use crate::progress::{Observer, SharedObserver};

/// Learns a graph with the default settings of [`Discover`].
///
/// ```
/// use npvar::simulate::{Mechanism, NoiseLaw, Simulation};
///
/// // Unequal noise and standardised columns: NPVAR alone would be wrong.
/// let sample = Simulation::erdos_renyi(6, 7)
///     .mechanism(Mechanism::Linear)
///     .noise(NoiseLaw::Uniform)
///     .noise_variance_between(0.2, 1.5)
///     .standardise(true)
///     .sample(1000)?;
/// let found = npvar::discover(&sample.data)?;
/// assert_eq!(found.noise(), npvar::Noise::Free);
/// assert_eq!(found.dag(), &sample.dag);
/// # Ok::<(), npvar::Error>(())
/// ```
///
/// # Errors
///
/// If the table is not valid, or none of its columns can be a variable.
pub fn discover(data: &impl AsTable) -> Result<Discovery> {
    Discover::new().fit(data)
}

/// What is assumed of the variables' noise variances.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Noise {
    /// [`Noise::Equal`] if the residual variances agree under it and it costs less, and otherwise [`Noise::Free`].
    #[default]
    Auto,
    /// They are equal in the data's units. This is [`Npvar::default`].
    Equal,
    /// Nothing. Directions come from curves, the noise's shape and colliders, and rescaling a
    /// column changes no edge.
    Free,
}

crate::named_options!(Noise, "the noise": Auto = "auto", Equal = "equal", Free = "free");

/// The options of [`discover`]: it runs NPVAR, tests its assumption, and searches for a better
/// order where that fails.
///
/// ```
/// use npvar::{Discover, Knowledge, simulate::Simulation};
///
/// let data = Simulation::chain(4).sample(1000)?.data;
/// let found = Discover::new().knowledge(Knowledge::new().require("x0", "x1")).bootstrap(20).fit(&data)?;
/// assert!(found.edges().iter().all(|edge| edge.frequency > Some(0.9)));
/// # Ok::<(), npvar::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Discover {
    penalty: f64,
    pub(crate) group: Option<String>,
    pub(crate) intervened: Option<String>,
    noise: Noise,
    bootstrap: usize,
    keep_outliers: bool,
    pub(crate) seed: u64,
    pub(crate) knowledge: Knowledge,
    observer: SharedObserver,
}

impl Default for Discover {
    fn default() -> Self {
        Self {
            penalty: 1.0,
            group: None,
            intervened: None,
            noise: Noise::Auto,
            bootstrap: 0,
            keep_outliers: false,
            seed: 0,
            knowledge: Knowledge::new(),
            observer: SharedObserver::default(),
        }
    }
}

impl Discover {
    /// The defaults: [`Noise::Auto`], a penalty of 1, no bootstrap, no knowledge and seed 0.
    pub fn new() -> Self {
        Self::default()
    }

    /// What to assume of the noise variances.
    pub fn noise(mut self, noise: Noise) -> Self {
        self.noise = noise;
        self
    }

    /// Scales the price of an edge: above 1 for a sparser graph, and below for a denser one. It must be positive.
    pub fn penalty(mut self, penalty: f64) -> Self {
        self.penalty = penalty;
        self
    }

    /// Names the column whose equal values mark the rows of one subject. Subjects' own levels then
    /// make no edges, and the bootstrap draws whole subjects.
    pub fn group(mut self, column: impl Into<String>) -> Self {
        self.group = Some(column.into());
        self
    }

    /// Names a column of labels that says which variables an experiment set in each row, or has a
    /// gap. Several names are separated by commas, semicolons, `|`, `+` or spaces. Those rows do
    /// not count toward a set variable's own cost, and they decide directions.
    pub fn intervened(mut self, column: impl Into<String>) -> Self {
        self.intervened = Some(column.into());
        self
    }

    /// Learns the graph again on this many random halves of the rows, at most 100,000, for each
    /// edge's frequency. Halves are drawn without replacement, so no row is there twice. An edge
    /// that often turns round is then not decided.
    pub fn bootstrap(mut self, subsamples: usize) -> Self {
        self.bootstrap = subsamples;
        self
    }

    /// Whether to use rows with values far outside the rest. By default up to 5% of the rows are
    /// set aside, and [`Diagnostic::OutliersSetAside`](crate::Diagnostic) lists them.
    pub fn keep_outliers(mut self, keep_outliers: bool) -> Self {
        self.keep_outliers = keep_outliers;
        self
    }

    /// The seed of the search and of the bootstrap.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// What is known of the graph beforehand.
    pub fn knowledge(mut self, knowledge: Knowledge) -> Self {
        self.knowledge = knowledge;
        self
    }

    /// Sees the progress, and may cancel the run.
    pub fn observer(mut self, observer: impl Observer + 'static) -> Self {
        self.observer = SharedObserver::new(observer);
        self
    }
}

impl Npvar {
    /// Finds the layers, selects the edges with the same regressor, and measures each edge.
    ///
    /// This is what `npvar fit` prints. It is quicker than [`Npvar::fit`] followed by an
    /// [`EdgeSelector`](crate::EdgeSelector), since selection starts from the screened predictors.
    ///
    /// # Errors
    ///
    /// As for [`Npvar::fit`].
    pub fn fit_graph(&self, data: &impl AsDataset) -> Result<Discovery> {
        let options = BTreeMap::from([
            ("regressor", self.regressor.name()),
            ("eta", self.eta.map_or_else(|| "from standard errors".to_owned(), |eta| eta.to_string())),
            ("split", format!("{:?}", self.split)),
            ("estimate", format!("{:?}", self.estimate)),
            ("screening", self.screening.to_string()),
            ("one at a time", self.one_at_a_time.to_string()),
        ]);
        self.in_workspace(data, |workspace, diagnostics| {
            let frame = workspace.frame;
            let settings = Settings::new("fit", frame.height(), self.seed, &self.knowledge, options);
            let finding = Finding::asserted(workspace, self.peel(workspace)?)?;
            let reasons = finding.reasons_from_variances(workspace, frame, &diagnostics);
            finding.report(workspace, frame, &reasons, diagnostics, settings)
        })
    }
}
