//! The layers by variable, and the step from there to a [`Layering`].

use std::sync::Arc;

use super::{Layer, Layering, Spread};
use crate::data::{Diagnostic, Frame, looks_standardised};
use crate::graph::Order;
use crate::score::Family;

/// One layer, with variances in the frame's unit.
pub(crate) struct Peel {
    pub variables: Vec<usize>,
    pub eta: Option<f64>,
    pub gap: Option<f64>,
}

/// η, unless given, in standard errors of the difference of two estimates. About 1 in 150 equal
/// pairs is then split.
pub(super) const ETA_IN_STANDARD_ERRORS: f64 = 2.5;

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

    /// The result by name and in the data's units. If the user asserted that the variances are equal, the
    /// doubts about that follow those given.
    pub fn layering(&self, frame: &Frame, mut diagnostics: Vec<Diagnostic>, is_asserted: bool) -> Layering {
        let name = |v: usize| frame.name(v).to_owned();
        if is_asserted {
            diagnostics.extend(looks_standardised(frame).then_some(Diagnostic::Standardised { assumed_equal: true }));
            diagnostics.extend(self.spread.diagnostic(frame));
        }
        if is_asserted && !self.close_calls.is_empty() {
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
