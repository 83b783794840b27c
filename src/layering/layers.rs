//! A causal order, with the residual variances along it.

use crate::data::Diagnostic;
use crate::graph::Order;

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

/// The layers.
impl<'a> IntoIterator for &'a Layering {
    type Item = &'a Layer;
    type IntoIter = std::slice::Iter<'a, Layer>;

    fn into_iter(self) -> Self::IntoIter {
        self.layers.iter()
    }
}
