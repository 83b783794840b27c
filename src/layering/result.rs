//! What [`Npvar::fit`](super::Npvar::fit) returns.

use std::sync::Arc;

use super::{Peel, Spread};
use crate::data::{Diagnostic, Frame, looks_standardised};
use crate::graph::Order;
use crate::score::Family;

/// One layer of an order. Variances are in the data's units, squared.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Layer {
    /// The variables, in order.
    pub variables: Vec<String>,
    /// Each one's residual variance, given the variables before it.
    pub residual_variances: Vec<f64>,
    /// The η that formed the layer. There is none if a search found the order.
    pub eta: Option<f64>,
    /// How far the nearest candidate that was left out stood above this layer. A gap that is small
    /// beside η was a close call. There is none if no candidate was left.
    ///
    /// When single steps are grouped into layers, the candidates are the variables that need one
    /// of this layer as a predictor, taken without that predictor.
    pub gap: Option<f64>,
}

/// A causal order in layers, with the evidence for it.
#[derive(Debug, Clone, PartialEq)]
pub struct Layering {
    pub(crate) order: Order,
    pub(crate) layers: Vec<Layer>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Layering {
    /// The order, which an [`EdgeSelector`](crate::EdgeSelector) takes.
    pub fn order(&self) -> &Order {
        &self.order
    }

    /// The layers, from the sources on.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// A variable's residual variance, given the variables before it.
    pub fn residual_variance(&self, name: &str) -> Option<f64> {
        let mut all = self.layers.iter().flat_map(|layer| layer.variables.iter().zip(&layer.residual_variances));
        all.find(|(variable, _)| *variable == name).map(|(_, &variance)| variance)
    }

    /// Reasons to doubt the order.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

/// The outcome of the peeling, by variable.
pub(crate) struct Peeling {
    pub layers: Vec<Peel>,
    /// Each variable's estimate when it was placed.
    pub variances: Vec<f64>,
    pub spread: Spread,
    /// The pairs, as (earlier, later), whose order could as well have been the other way.
    pub close_calls: Vec<(usize, usize)>,
    /// Whether the close calls among the predictors were tried both ways round.
    pub settled: bool,
    /// With screening, each variable's predictors.
    pub families: Option<Vec<Arc<Family>>>,
}

impl Peeling {
    pub fn order(&self) -> impl Iterator<Item = usize> {
        self.layers.iter().flat_map(|layer| layer.variables.iter().copied())
    }

    /// Whether `first` came before `later` on good evidence.
    pub fn separates(&self, first: usize, later: usize) -> bool {
        let together = |layer: &Peel| layer.variables.contains(&first) && layer.variables.contains(&later);
        let tested = self.settled && self.families.as_ref().is_some_and(|families| families[later].has(first));
        !self.close_calls.contains(&(first, later)) && (tested || !self.layers.iter().any(together))
    }

    /// The result by name and in the data's units. This order's own diagnostics follow those given.
    pub fn layering(&self, frame: &Frame, mut diagnostics: Vec<Diagnostic>) -> Layering {
        let name = |v: usize| frame.name(v).to_owned();
        let assumed_equal = self.layers.iter().any(|layer| layer.eta.is_some());
        diagnostics.extend(looks_standardised(frame).then_some(Diagnostic::Standardised { assumed_equal }));
        diagnostics.extend(self.spread.diagnostic(frame, assumed_equal));
        if !self.close_calls.is_empty() {
            let pairs = self.close_calls.iter().map(|&(first, later)| (name(first), name(later))).collect();
            diagnostics.push(Diagnostic::CloseCalls { pairs });
        }
        let in_units = |variance: f64| frame.to_data_units(variance);
        let layers = self.layers.iter().map(|layer| Layer {
            variables: layer.variables.iter().copied().map(name).collect(),
            residual_variances: layer.variables.iter().map(|&v| in_units(self.variances[v])).collect(),
            eta: layer.eta.map(in_units),
            gap: layer.gap.map(in_units),
        });
        let columns = self.layers.iter().map(|layer| layer.variables.iter().map(|&v| frame.column(v)).collect());
        let order = Order { names: frame.names().clone(), layers: columns.collect() };
        Layering { order, layers: layers.collect(), diagnostics }
    }
}

/// The layers.
impl<'a> IntoIterator for &'a Layering {
    type Item = &'a Layer;
    type IntoIter = std::slice::Iter<'a, Layer>;

    fn into_iter(self) -> Self::IntoIter {
        self.layers.iter()
    }
}
