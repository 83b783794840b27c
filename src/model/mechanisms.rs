//! A mechanism for each variable of a graph.

use std::sync::Arc;

use super::Mechanism;
use super::likelihood::regressed;
use super::summary::Marginal;
use crate::data::{AsTable, Frame, Names, Schema, Study};
use crate::error::{Error, Result};
use crate::graph::{Dag, topological_order};
use crate::numeric::parallel;
use crate::regress::Regressor;
use crate::score::{Family, Score};

/// A [`Mechanism`] for each variable of a graph. A [`CausalModel`](super::CausalModel) has its own.
#[derive(Debug, Clone)]
pub struct Mechanisms {
    names: Names,
    /// In the order of the names.
    mechanisms: Arc<[Mechanism]>,
    /// The schema's variables, causes first. It is empty unless each of them has a mechanism.
    order: Arc<[usize]>,
    /// For the anomaly scorer, mechanisms with the parents that their variables would have if undecided edges turned.
    pub(super) rivals: Arc<[Mechanism]>,
}

impl Mechanisms {
    /// Regresses each variable of `dag` on its parents, in the rows that have them all. The noise of a
    /// number is taken to be normal. The table may have further columns. A regressor's fit has no
    /// stored form, so serialising these mechanisms is an error.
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
            let rows = Vec::from_iter(0..whole.height());
            Mechanism::new(&whole, child, parents, law).summarised(&whole, &rows, |v| Marginal::new(&whole, v))
        })?;
        Ok(Self {
            names: dag.names.clone(),
            mechanisms: mechanisms.into(),
            order: Arc::default(),
            rivals: Arc::default(),
        })
    }

    /// From a family for each variable, which this score fitted.
    pub(crate) fn of_families(score: &dyn Score, families: &[Arc<Family>]) -> Result<Self> {
        Self::of_variables(parallel::map(families, |family| Mechanism::of_family(score.design(family.child()), family)))
    }

    /// From one for each of a schema's variables, by variable. Fails if their parents form a cycle.
    pub(super) fn of_variables(mut mechanisms: Vec<Mechanism>) -> Result<Self> {
        let schema = Arc::clone(&mechanisms[0].schema);
        let parents: Vec<Vec<usize>> = mechanisms.iter().map(|mechanism| mechanism.causes.clone()).collect();
        let order = topological_order(&parents).map_err(|cycle| schema.cycle(cycle))?;
        mechanisms.sort_by_key(|mechanism| schema.column(mechanism.child));
        Ok(Self {
            names: schema.names().clone(),
            mechanisms: mechanisms.into(),
            order: order.into(),
            rivals: Arc::default(),
        })
    }

    /// The same, with what each needs to know of the frame that it was fitted on in order to do without it.
    pub(crate) fn summarised(&self, frame: &Frame, study: &Study) -> Result<Self> {
        let marginals = parallel::map(0..frame.width(), |v| Marginal::new(frame, v));
        let summarised =
            |v: usize| self.of(v).summarised(frame, &study.natural_rows(frame, v), |u| marginals[u].clone());
        Self::of_variables(parallel::try_map(0..frame.width(), summarised)?)
    }

    pub(crate) fn schema(&self) -> &Schema {
        &self.mechanisms[0].schema
    }

    /// That of one of the schema's variables.
    pub(crate) fn of(&self, variable: usize) -> &Mechanism {
        &self.mechanisms[self.schema().column(variable)]
    }

    pub(super) fn with_rivals(&self, rivals: Vec<Mechanism>) -> Self {
        Self { rivals: rivals.into(), ..self.clone() }
    }

    pub(super) fn count_with_rivals(&self) -> usize {
        self.mechanisms.len() + self.rivals.len()
    }

    /// A variable's own, or past their number a rival.
    pub(super) fn numbered(&self, number: usize) -> &Mechanism {
        number.checked_sub(self.mechanisms.len()).map_or_else(|| self.of(number), |rival| &self.rivals[rival])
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
    pub(crate) fn order(&self) -> impl Iterator<Item = usize> {
        self.order.iter().copied()
    }
}

impl<'a> IntoIterator for &'a Mechanisms {
    type Item = &'a Mechanism;
    type IntoIter = std::slice::Iter<'a, Mechanism>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
