//! A graph with its mechanisms.

use std::fmt;
use std::sync::Arc;

use super::anomaly::Calibration;
use super::{AnomalyScorer, Discovery, Explanation, Mechanisms};
use crate::data::{AsTable, Kind};
use crate::error::{Error, Result, Setting};
use crate::graph::MixedGraph;
use crate::options::Options;
use crate::progress::{Observer, SharedObserver};

/// A graph with a [`Mechanism`](super::Mechanism) for each variable. [`discover`](crate::discover()) learns one,
/// and [`CausalModel::fit`] fits one to a graph of your own. The functions of [`query`](crate::query) ask it questions.
///
/// It has all the methods of its [`Discovery`], which lists the edges and the warnings. It keeps no table,
/// and predicts, draws and scores rows by itself. With the feature `serde` it is stored and loaded whole: the
/// [manual](crate::manual) has a page on that.
///
/// ```
/// use npvar::{CausalModel, simulate::Simulation};
///
/// let sample = Simulation::chain(3).sample(1000)?;
/// let model = CausalModel::fit(&sample.data, &sample.dag)?;
/// assert_eq!(model.predict(&sample.data, "x2")?.len(), 1000);
/// # #[cfg(feature = "query")]
/// assert_eq!(npvar::discover(&model.sample(2000, 1)?)?.dag(), &sample.dag);
/// # Ok::<(), npvar::Error>(())
/// ```
#[derive(Clone)]
pub struct CausalModel {
    pub(crate) record: Discovery,
    pub(crate) graph: MixedGraph,
    pub(crate) mechanisms: Mechanisms,
    /// With a group, `mechanisms` hold within a subject. These hold for a row that comes by itself, in which the
    /// subject's own level is part of the noise.
    pub(crate) pooled: Option<Mechanisms>,
    /// Series have none.
    pub(crate) calibration: Option<Arc<Calibration>>,
    pub(crate) options: Options,
    /// That of the table that it was fitted on.
    pub(crate) fingerprint: u32,
}

impl CausalModel {
    /// Each variable's mechanism.
    pub fn mechanisms(&self) -> &Mechanisms {
        &self.mechanisms
    }

    /// The graph with its marks. One that was given is as it was drawn, with any latent variables.
    pub fn graph(&self) -> &MixedGraph {
        &self.graph
    }

    /// Whether the graph was the user's, and was not learned.
    pub fn is_given(&self) -> bool {
        self.settings().method == "given"
    }

    /// Sees the progress of the questions that are asked of it, and may cancel them.
    #[must_use]
    pub fn observer(mut self, observer: impl Observer + 'static) -> Self {
        self.options.observer = SharedObserver::new(observer);
        self
    }

    /// The mechanisms of a row that comes by itself.
    pub(crate) fn of_single_rows(&self) -> &Mechanisms {
        self.pooled.as_ref().unwrap_or(&self.mechanisms)
    }

    /// The columns that new rows must have, with their kinds: to predict the variable `on`, its parents, and otherwise
    /// every variable. Fails if the name is unknown.
    pub fn inputs(&self, on: Option<&str>) -> Result<Vec<(&str, Kind)>> {
        let schema = self.mechanisms.schema();
        let variables = match on {
            Some(name) => self.of_single_rows().of(self.of_single_rows().schema().variable(name)?).parents(),
            None => schema.names().iter().map(String::as_str).collect(),
        };
        variables.into_iter().map(|name| Ok((name, self.mechanisms.get(name)?.kind()))).collect()
    }

    /// The scorer of single rows, which was calibrated when the model was fitted. It shares the model's mechanisms.
    /// Fails for a model of series.
    pub fn scorer(&self) -> Result<AnomalyScorer> {
        let calibration = self.calibration.clone().ok_or_else(|| Error::InvalidOption {
            option: Setting::Lags,
            value: self.options.lags.to_string(),
            expected: "0 to score single rows",
        })?;
        Ok(AnomalyScorer::new(self.of_single_rows().clone(), calibration, self.options.seed))
    }

    /// Ranks, in each of `rows`, the variables whose own mechanism was surprised, so that a fault is named and its
    /// consequences are not. [The manual](crate::manual::what_if) has the method.
    ///
    /// # Errors
    ///
    /// If the model is one of series, the rows lack a variable or have categories for its numbers, or the observer cancels.
    pub fn explain(&self, rows: &impl AsTable) -> Result<Explanation> {
        let explanation = self.scorer()?.explain(&rows.as_table()?, &self.options.observer.watch())?;
        Ok(Explanation { diagnostics: self.diagnostics().to_vec(), ..explanation })
    }
}

impl std::ops::Deref for CausalModel {
    type Target = Discovery;

    fn deref(&self) -> &Discovery {
        &self.record
    }
}

impl From<CausalModel> for Discovery {
    fn from(model: CausalModel) -> Self {
        model.record
    }
}

impl From<&CausalModel> for MixedGraph {
    fn from(model: &CausalModel) -> Self {
        model.graph.clone()
    }
}

/// Models are equal when their [`Discovery`]s are.
impl PartialEq for CausalModel {
    fn eq(&self, other: &Self) -> bool {
        self.record == other.record
    }
}

impl PartialEq<CausalModel> for Discovery {
    fn eq(&self, model: &CausalModel) -> bool {
        *self == model.record
    }
}

impl PartialEq<Discovery> for CausalModel {
    fn eq(&self, stored: &Discovery) -> bool {
        self.record == *stored
    }
}

/// The edges.
impl<'a> IntoIterator for &'a CausalModel {
    type Item = &'a super::Edge;
    type IntoIter = std::slice::Iter<'a, super::Edge>;

    fn into_iter(self) -> Self::IntoIter {
        self.record.into_iter()
    }
}

impl fmt::Display for CausalModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.record.fmt(f)
    }
}

impl fmt::Debug for CausalModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CausalModel").field(&self.record).finish()
    }
}
