//! From a table to a finding, whether or not NPVAR's assumption holds.

mod bootstrap;
mod finding;
mod learn;
mod orient;
mod outliers;
mod residuals;
mod result;

use std::collections::BTreeMap;

use finding::{Finding, Plan};
use learn::learn;
pub use result::{Discovery, Edge, Frequency, NoiseReason, Settings};

use crate::data::{AsDataset, Frame, inspect, looks_standardised};
use crate::error::{Result, check_option};
use crate::graph::{Allowed, Knowledge};
use crate::layering::Npvar;
use crate::numeric::parallel;
use crate::progress::{Observer, SharedObserver};

const MOST_SUBSAMPLES: usize = 100_000;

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
/// If the table is not a valid [`Dataset`](crate::Dataset).
pub fn discover(data: &impl AsDataset) -> Result<Discovery> {
    Discover::new().fit(data)
}

/// What is assumed of the variables' noise variances.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Noise {
    /// [`Noise::Equal`] if the residual variances agree under it, and otherwise [`Noise::Free`].
    #[default]
    Auto,
    /// They are equal in the data's units. This is [`Npvar::default`].
    Equal,
    /// Nothing. Directions come from curves, the noise's shape and colliders, and rescaling a
    /// column changes no edge.
    Free,
}

impl std::fmt::Display for Noise {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Auto => "auto",
            Self::Equal => "equal",
            Self::Free => "free",
        })
    }
}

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
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Discover {
    noise: Noise,
    bootstrap: usize,
    keep_outliers: bool,
    seed: u64,
    knowledge: Knowledge,
    observer: SharedObserver,
}

impl Discover {
    /// The defaults: [`Noise::Auto`], no bootstrap, no knowledge and seed 0.
    pub fn new() -> Self {
        Self::default()
    }

    /// What to assume of the noise variances.
    pub fn noise(mut self, noise: Noise) -> Self {
        self.noise = noise;
        self
    }

    /// Learns the graph again on this many random halves of the rows, at most 100,000, for each
    /// edge's frequency. Halves are drawn without replacement, so no row is there twice.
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

    /// Learns the graph.
    ///
    /// # Errors
    ///
    /// If the table, a setting or the knowledge is invalid, or the observer cancels.
    pub fn fit(&self, data: &impl AsDataset) -> Result<Discovery> {
        check_option(self.bootstrap <= MOST_SUBSAMPLES, "the number of subsamples", self.bootstrap, "at most 100,000")?;
        let data = data.as_dataset()?;
        let whole = Frame::new(&data);
        let (allowed, watch) = (Allowed::new(&self.knowledge, &whole)?, self.observer.watch());
        let mut diagnostics = inspect(&whole);
        let frame = if self.keep_outliers { whole.clone() } else { outliers::set_aside(&whole, &mut diagnostics) };

        let (plan, reason) = match self.noise {
            Noise::Auto if looks_standardised(&whole) => (Plan::Free, Some(NoiseReason::Standardised)),
            Noise::Auto => (Plan::Test, None),
            Noise::Equal => (Plan::Equal, Some(NoiseReason::Requested)),
            Noise::Free => (Plan::Free, Some(NoiseReason::Requested)),
        };
        let (mut found, plan) = learn(&frame, &allowed, &watch, plan, self.seed, |workspace, finding, tested| {
            let mut found = finding.report(workspace, &whole, diagnostics, self.settings(frame.height()))?;
            found.layering.diagnostics.extend(residuals::check(workspace, &finding.families));
            found.reason = reason.or(tested).unwrap_or(NoiseReason::Requested);
            Ok((found, finding.plan))
        })?;
        if self.bootstrap > 0 {
            let graph = |half: &Frame, seed| {
                learn(half, &allowed, &watch.nested(), plan, seed, |_, finding, _| Ok(finding.edges().collect()))
            };
            found.set_frequencies(bootstrap::frequencies(&frame, &watch, self.bootstrap, self.seed, graph)?);
        }
        Ok(found)
    }

    fn settings(&self, rows: usize) -> Settings {
        let options = [
            ("noise", self.noise.to_string()),
            ("bootstrap", self.bootstrap.to_string()),
            ("keep outliers", self.keep_outliers.to_string()),
        ];
        Settings::new("discover", rows, self.seed, &self.knowledge, options)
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
        self.in_workspace(data, |workspace| {
            let frame = workspace.frame;
            let settings = Settings::new("fit", frame.height(), self.seed, &self.knowledge, options);
            let (diagnostics, peeling) = parallel::alongside(|| inspect(frame), || self.peel(workspace));
            Finding::equal(workspace, peeling?)?.report(workspace, frame, diagnostics, settings)
        })
    }
}
