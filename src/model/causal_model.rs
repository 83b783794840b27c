//! A graph with its mechanisms.

use std::fmt;
use std::sync::Arc;

use super::anomaly::Calibration;
use super::{AnomalyScorer, Discovery, Explainer, Explanation, Mechanisms};
use crate::data::{AsTable, Kind, LeftOut};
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
    /// subject's own level is part of the noise. With lags, they hold for the series as recorded, with nothing removed.
    pub(crate) pooled: Option<Mechanisms>,
    /// That of the mechanisms of single rows.
    pub(crate) calibration: Arc<Calibration>,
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
    /// every variable, with the time and the run of series. Fails if the name is unknown.
    pub fn inputs(&self, on: Option<&str>) -> Result<Vec<(&str, Kind)>> {
        let mechanisms = self.of_single_rows();
        let variables = match on {
            Some(name) => mechanisms.of(mechanisms.schema().variable(name)?).parents(),
            None => self.variables().iter().map(String::as_str).collect(),
        };
        let mut inputs: Vec<_> =
            variables.into_iter().map(|name| Ok((name, mechanisms.get(name)?.kind()))).collect::<Result<_>>()?;
        if on.is_none() && self.options.lags > 0 {
            // A time is read as it was in the table, and not as categories that have no order.
            inputs.extend(self.left_out(LeftOut::Time).into_iter().map(|(name, _)| (name, Kind::Number)));
            inputs.extend(self.left_out(LeftOut::Group));
        }
        Ok(inputs)
    }

    /// The columns that were constant in the table, with their kinds. Where new rows have one, a change in it is unusual.
    pub fn constants(&self) -> Vec<(&str, Kind)> {
        self.left_out(LeftOut::Constant)
    }

    pub(super) fn left_out(&self, reason: LeftOut) -> Vec<(&str, Kind)> {
        let columns = self.table().into_iter().flat_map(|table| &table.columns);
        columns.filter(|column| column.left_out == Some(reason)).map(|column| (&column.name[..], column.kind)).collect()
    }

    /// The scorer of single rows, which was calibrated when the model was fitted. It shares the model's mechanisms.
    /// Fails for a model of series, whose rows need their past.
    pub fn scorer(&self) -> Result<AnomalyScorer> {
        if self.options.lags > 0 {
            let value = self.options.lags.to_string();
            return Err(Error::InvalidOption { option: Setting::Lags, value, expected: "0 to score single rows" });
        }
        Ok(self.any_scorer())
    }

    fn any_scorer(&self) -> AnomalyScorer {
        AnomalyScorer::new(self.of_single_rows().clone(), Arc::clone(&self.calibration), self.options.seed)
    }

    /// Root cause analysis. It ranks, in each of `rows` and over all of them, the variables whose own mechanism was
    /// surprised, so that a fault is named and its consequences are not. With lags, a row is judged given those before
    /// it. [The manual](crate::manual::root_causes) has the method.
    ///
    /// # Errors
    ///
    /// If the rows lack a variable or have categories for its numbers, or the observer cancels.
    pub fn explain(&self, rows: &impl AsTable) -> Result<Explanation> {
        self.explain_all(rows, None)
    }

    /// The same, with each mechanism's [`share`](super::Change::share) of the change in the mean of the variable `on`.
    /// It also fails if that is unknown, or has more than two unordered categories.
    pub fn explain_on(&self, rows: &impl AsTable, on: &str) -> Result<Explanation> {
        self.explain_all(rows, Some(on))
    }

    fn explain_all(&self, rows: &impl AsTable, on: Option<&str>) -> Result<Explanation> {
        let mut explainer = self.explainer(on)?;
        let rows = explainer.add(rows)?;
        Ok(Explanation { rows, ..explainer.finish()? })
    }

    /// Either of those, for rows that come in parts.
    pub fn explainer(&self, on: Option<&str>) -> Result<Explainer<'_>> {
        Explainer::new(self, self.any_scorer(), on)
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
