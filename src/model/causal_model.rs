//! A graph with its mechanisms.

use std::fmt;
use std::sync::Arc;

use super::mechanism::summary;
use super::{Discovery, Mechanisms, Prepared, Unrolling};
use crate::data::{AsTable, DataTable, Frame};
use crate::error::Result;
use crate::features::Formula;
use crate::graph::MixedGraph;
use crate::numeric::stats::picked;
use crate::options::Options;
use crate::progress::{Observer, SharedObserver};

/// A graph with a [`Mechanism`](super::Mechanism) for each variable. [`discover`](crate::discover()) learns one,
/// and [`CausalModel::fit`] fits one to a graph of your own. The functions of [`query`](crate::query) ask it questions.
///
/// It has all the methods of its [`Discovery`], which lists the edges and the warnings. It keeps the
/// table that it was fitted on, and a clone shares that.
///
/// ```
/// use npvar::{CausalModel, simulate::Simulation};
///
/// let sample = Simulation::chain(3).sample(1000)?;
/// let model = CausalModel::fit(&sample.data, &sample.dag)?;
/// let drawn = model.sample(2000, 1)?;
/// assert_eq!(npvar::discover(&drawn)?.dag(), &sample.dag);
/// assert_eq!(model.predict(&drawn, "x2")?.len(), 2000);
/// # Ok::<(), npvar::Error>(())
/// ```
#[derive(Clone)]
pub struct CausalModel {
    pub(crate) record: Discovery,
    pub(crate) graph: MixedGraph,
    pub(crate) mechanisms: Mechanisms,
    /// By variable.
    pub(crate) formulas: Vec<Formula>,
    pub(crate) prepared: Arc<Prepared>,
    /// The prepared frame, with its gaps drawn.
    pub(crate) filled: Frame,
    pub(crate) options: Options,
    /// For series. The frames and the mechanisms are then those of the unrolled table.
    pub(crate) unrolling: Option<Arc<Unrolling>>,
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

    /// The table that it was fitted on.
    pub fn data(&self) -> &DataTable {
        self.unrolling.as_ref().map_or(self.prepared.whole.table(), |unrolling| &unrolling.table)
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

    /// A variable's [mean](super::Mechanism::predict) in each of some rows, given its parents there. Columns and
    /// labels are found by name. A row in which a parent has a gap, or a label that was not fitted, gets `None`.
    ///
    /// # Errors
    ///
    /// If the name is unknown, or the rows lack a parent.
    pub fn predict(&self, rows: &impl AsTable, name: &str) -> Result<Vec<Option<f64>>> {
        let (rows, mechanism) = (rows.as_table()?, self.mechanisms.get(name)?);
        let mut parents: Vec<Vec<f64>> = Vec::new();
        for &v in &mechanism.causes {
            parents
                .push(self.filled.cells_in(v, &rows)?.into_iter().map(|cell| self.filled.to_class(v, cell)).collect());
        }
        let whole: Vec<usize> =
            (0..rows.nrows()).filter(|&row| parents.iter().all(|values| !values[row].is_nan())).collect();
        let given =
            mechanism.given(&parents.iter().map(|values| picked(values, &whole)).collect::<Vec<_>>(), whole.len())?;
        let mut means = vec![None; rows.nrows()];
        for (i, &row) in whole.iter().enumerate() {
            means[row] = Some(summary(&mechanism.expected(&given, i)));
        }
        Ok(means)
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
