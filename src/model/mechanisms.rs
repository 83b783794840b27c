//! A mechanism for each variable of a graph.

use std::sync::Arc;

use super::Mechanism;
use super::likelihood::regressed;
use crate::data::{AsTable, Frame, Names};
use crate::error::{Error, Result};
use crate::graph::Dag;
use crate::numeric::parallel;
use crate::regress::Regressor;

/// A [`Mechanism`] for each variable of a graph. A [`CausalModel`](super::CausalModel) has its own.
#[derive(Debug, Clone)]
pub struct Mechanisms {
    names: Names,
    /// In the order of the names.
    mechanisms: Arc<[Mechanism]>,
}

impl Mechanisms {
    /// Regresses each variable of `dag` on its parents, in the rows that have them all. The noise of a
    /// number is taken to be normal. The table may have further columns.
    ///
    /// # Errors
    ///
    /// If the table lacks one of the variables, too few rows have a variable with its parents, or
    /// the regressor fails.
    pub fn fit(data: &impl AsTable, dag: &Dag, regressor: &dyn Regressor) -> Result<Self> {
        let frame = Frame::new(data.as_table()?)?;
        let variables: Vec<usize> = dag.names().iter().map(|name| frame.variable(name)).collect::<Result<_>>()?;
        let mechanisms = parallel::try_map(variables.iter().zip(dag.parent_lists()), |(&child, parents)| {
            let parents: Vec<usize> = parents.iter().map(|&j| variables[j]).collect();
            let whole = frame.with_rows(&frame.rows_with(&[&parents[..], &[child]].concat()));
            if whole.height() < 2 {
                return Err(Error::TooFewRows { found: whole.height(), needed: 2 });
            }
            let law = regressed::fit(&whole, child, &parents, regressor)?;
            Ok(Mechanism::new(whole, child, parents, law))
        })?;
        Ok(Self { names: dag.names.clone(), mechanisms: mechanisms.into() })
    }

    /// From one for each of a frame's variables.
    pub(crate) fn of_frame(frame: &Frame, mut mechanisms: Vec<Mechanism>) -> Self {
        mechanisms.sort_by_key(|mechanism| frame.column(mechanism.child));
        Self { names: frame.names().clone(), mechanisms: mechanisms.into() }
    }

    /// That of a variable of the frame that they were made from.
    pub(crate) fn of(&self, variable: usize) -> &Mechanism {
        &self.mechanisms[self.mechanisms[0].frame.column(variable)]
    }

    /// One variable's mechanism. Fails if the name is unknown.
    pub fn get(&self, name: &str) -> Result<&Mechanism> {
        Ok(&self.mechanisms[self.names.require(name)?])
    }

    /// All of them, in the order of [`Dag::names`].
    pub fn iter(&self) -> std::slice::Iter<'_, Mechanism> {
        self.mechanisms.iter()
    }

    /// For each of the frame's variables, its parents.
    pub(crate) fn parent_lists(&self) -> Vec<Vec<usize>> {
        (0..self.mechanisms.len()).map(|v| self.of(v).causes.clone()).collect()
    }

    /// The frame's variables, causes first.
    pub(crate) fn order(&self) -> Vec<usize> {
        crate::graph::topological_order(&self.parent_lists()).unwrap_or_default()
    }
}

impl<'a> IntoIterator for &'a Mechanisms {
    type Item = &'a Mechanism;
    type IntoIter = std::slice::Iter<'a, Mechanism>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
