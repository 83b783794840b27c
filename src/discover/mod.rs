//! From a table to a model, whether or not NPVAR's assumption holds.

mod bootstrap;
mod finding;
mod given;
mod imputation;
mod learn;
mod observed;
mod pipeline;
mod prepare;
mod series;
mod table_fit;

use std::sync::Arc;

use finding::Finding;
pub(crate) use imputation::MultipleImputation;
#[cfg(feature = "query")]
pub(crate) use series::Dynamics;
pub(crate) use table_fit::TableFit;

use crate::confidence::direction::with_support;
use crate::confidence::support::Misfit;
use crate::data::{AsTable, Study};
use crate::error::Result;
use crate::layering::Npvar;
use crate::model::{CausalModel, Origin, Settings};
use crate::options::{Noise, Options, common_setters};
use crate::prepare::Prepared;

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
pub fn discover(data: &impl AsTable) -> Result<CausalModel> {
    Discover::new().fit(data)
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
    pub(crate) options: Options,
}

impl Discover {
    /// The defaults: [`Noise::Auto`], a penalty of 1, no bootstrap, no knowledge and seed 0.
    pub fn new() -> Self {
        Self::default()
    }

    /// What to assume of the noise variances.
    pub fn noise(mut self, noise: Noise) -> Self {
        self.options.noise = noise;
        self
    }

    /// Scales the edge penalty: above 1 for a sparser graph, and below for a denser one. It must be positive.
    pub fn penalty(mut self, penalty: f64) -> Self {
        self.options.penalty = penalty;
        self
    }

    /// Names the column whose equal values mark the rows of one subject. Subjects' own levels then
    /// make no edges, and the bootstrap draws whole subjects.
    pub fn group(mut self, column: impl Into<String>) -> Self {
        self.options.group = Some(column.into());
        self
    }

    /// Names the column that is 1 where a duration ended in its event, and 0 where it was censored. The duration then stands
    /// for both in the graph, and an effect on it is one on survival.
    pub fn event(mut self, column: impl Into<String>) -> Self {
        self.options.event = Some(column.into());
        self
    }

    /// Names the column that orders the rows in time: dates, numbers or ordered categories. With lags, its skipped steps
    /// are missing values. Without, it stays a variable, and rows that are close in it may depend on each other.
    pub fn time(mut self, column: impl Into<String>) -> Self {
        self.options.time = Some(column.into());
        self
    }

    /// Names a categorical column that says which variables an experiment set in each row, or has a
    /// missing value. Several names are separated by commas, semicolons, `|`, `+` or spaces. Those rows do
    /// not count toward a set variable's own score, and they decide directions.
    pub fn intervened(mut self, column: impl Into<String>) -> Self {
        self.options.intervened = Some(column.into());
        self
    }

    /// Learns the graph again on this many random halves of the rows, at most 100,000, for each
    /// edge's frequency. Halves are drawn without replacement, so no row is there twice. An edge
    /// that often turns round is then not decided.
    pub fn bootstrap(mut self, subsamples: usize) -> Self {
        self.options.bootstrap = subsamples;
        self
    }

    /// Whether to use rows with values far outside the rest. By default up to 5% of the rows are
    /// set aside, and [`Diagnostic::OutliersSetAside`](crate::Diagnostic) lists them.
    pub fn keep_outliers(mut self, keep_outliers: bool) -> Self {
        self.options.keep_outliers = keep_outliers;
        self
    }

    /// Takes the rows for steps in time, and looks for causes up to this many steps back, at most 1,000.
    /// [`Discover::group`] then separates runs. [The manual](crate::manual::series) has the rest.
    ///
    /// ```
    /// use npvar::{Discover, simulate::Simulation};
    ///
    /// let sample = Simulation::chain(3).lags(2).sample(1000)?;
    /// let found = Discover::new().lags(2).fit(&sample.data)?;
    /// assert_eq!(found.edge("x0", "x1").unwrap().lags, [sample.lags[0].2]);
    /// # Ok::<(), npvar::Error>(())
    /// ```
    pub fn lags(mut self, lags: usize) -> Self {
        self.options.lags = lags;
        self
    }

    common_setters!();
}

impl Npvar {
    /// Finds the layers, selects the edges with the same regressor, and measures each edge.
    ///
    /// This is what `npvar fit` prints. It is quicker than [`Npvar::fit`] followed by an
    /// [`EdgeSelector`](crate::EdgeSelector), since selection starts from the screened predictors. The regressor finds
    /// the graph. The model's mechanisms are splines whichever it is, so the model can be stored.
    ///
    /// # Errors
    ///
    /// As for [`Npvar::fit`].
    pub fn fit_graph(&self, data: &impl AsTable) -> Result<CausalModel> {
        self.fit_table(data)?.into_model()
    }

    pub(crate) fn fit_table(&self, data: &impl AsTable) -> Result<TableFit> {
        let variant = &self.variant;
        let described = vec![
            ("regressor", variant.regressor.name()),
            ("eta", variant.eta.map_or_else(|| "from standard errors".to_owned(), |eta| eta.to_string())),
            ("split", format!("{:?}", variant.split)),
            ("estimate", format!("{:?}", variant.estimate)),
            ("screening", variant.screening.to_string()),
            ("one at a time", variant.one_at_a_time.to_string()),
        ];
        self.in_workspace(data, |workspace, diagnostics| {
            let (frame, allowed) = (workspace.frame.clone(), workspace.allowed.clone());
            let settings = Settings::new(Origin::Fit, frame.height(), &self.options, described);
            let prepared =
                Prepared { whole: frame.clone(), frame, study: Study::default(), clusters: None, allowed, diagnostics };
            let finding = Finding::asserted(workspace, self.peel(workspace)?)?;
            let settled = finding.directions_from_variances(workspace, &prepared);
            let misfit = Misfit::of_residuals(workspace, &prepared.study, &finding.graph);
            let directions = with_support(workspace, &prepared.study, &finding.graph, &misfit, settled)?;
            finding.model(
                workspace,
                Arc::new(prepared),
                &directions,
                settings,
                &Options { keep_outliers: true, ..self.options.clone() },
            )
        })
    }
}
