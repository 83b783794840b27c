//! What is said and stored of a model.

use std::collections::BTreeMap;
use std::fmt;

use super::{Edge, Frequency, Series, Sign};
use crate::data::{Diagnostic, Kind, TableSummary};
use crate::graph::{Dag, Knowledge, MixedGraph, Order};
use crate::layering::{Layer, Layering};
use crate::options::{Noise, Options};

/// Why a result takes the noise variances to be equal, or free. It prints as a clause.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(tag = "kind", rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum NoiseReason {
    /// The caller chose.
    Requested,
    /// The columns look standardised, so their variances say nothing of the order.
    Standardised,
    /// Along NPVAR's order, the residual variances agree within chance and misfit.
    #[non_exhaustive]
    VariancesAgree {
        /// The greatest over the least.
        ratio: f64,
    },
    /// Along NPVAR's order, the residual variances differ.
    #[non_exhaustive]
    VariancesDiffer {
        /// The greatest over the least, as far as the order was followed.
        ratio: f64,
    },
    /// They agree, but free ones fit better in another order, by more than their penalty.
    FreeFitsBetter,
    /// Categories or experiments leave the variables no common unit of variance.
    NoCommonUnit,
    /// The rows are steps in time, which orders most edges.
    Series,
}

impl fmt::Display for NoiseReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Requested => f.write_str("as requested"),
            Self::Standardised => f.write_str("since the columns look standardised"),
            Self::VariancesAgree { ratio } => {
                write!(f, "since the residual variances agree, within a factor of {ratio:.2}")
            }
            Self::VariancesDiffer { .. } => f.write_str("since the residual variances along NPVAR's order differ"),
            Self::Series => f.write_str("as they always are in series"),
            Self::FreeFitsBetter => f.write_str("since that fits better than equal ones do"),
            Self::NoCommonUnit => f.write_str("since a variable is categorical or was set by experiment"),
        }
    }
}

/// Where a graph came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Origin {
    /// NPVAR learned it.
    Fit,
    /// `discover` learned it.
    Discover,
    /// The user gave it.
    Given,
}

/// What it takes to reproduce a result, besides the table.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Settings {
    /// Where the graph came from.
    pub method: Origin,
    /// The version of this crate.
    pub version: String,
    /// The rows that were used.
    pub rows: usize,
    /// The seed.
    pub seed: u64,
    /// The method's other options, in words, for people to read.
    pub options: BTreeMap<String, String>,
    /// The background knowledge.
    pub knowledge: Knowledge,
}

impl Settings {
    pub(crate) fn new(method: Origin, rows: usize, options: &Options, described: Vec<(&str, String)>) -> Self {
        Self {
            method,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            rows,
            seed: options.seed,
            options: described.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
            knowledge: options.knowledge.clone(),
        }
    }
}

/// A graph, with each edge's strength and the reasons for doubt: all of a [`CausalModel`](crate::CausalModel)
/// but its mechanisms.
///
/// It prints as a table. The [`io`](crate::io) module has the other formats.
#[derive(Debug, Clone, PartialEq)]
pub struct Discovery {
    pub(crate) dag: Dag,
    pub(crate) edges: Vec<Edge>,
    pub(crate) layering: Layering,
    pub(crate) noise: Noise,
    pub(crate) reason: NoiseReason,
    pub(crate) frequencies: Vec<Frequency>,
    pub(crate) settings: Settings,
    /// Those that it was learned with, without the observer.
    pub(crate) options: Options,
    pub(crate) table: Option<TableSummary>,
    pub(crate) series: Option<Series>,
}

impl Discovery {
    /// The graph. It holds undecided edges too, in the direction that scored best. For series it is the unrolled one.
    pub fn dag(&self) -> &Dag {
        &self.dag
    }

    /// The names of the variables, or of the series.
    pub fn variables(&self) -> &[String] {
        self.series.as_ref().map_or(self.dag.names(), |series| &series.variables)
    }

    /// What a result of time series has besides.
    pub fn series(&self) -> Option<&Series> {
        self.series.as_ref()
    }

    /// If an end of an edge has two categories with no order, what its sign says of them: `"exposed" goes with more pain`.
    pub fn meaning(&self, edge: &Edge) -> Option<String> {
        let rises = [Sign::Negative, Sign::Positive].iter().position(|&sign| sign == edge.sign)?;
        match [&edge.from, &edge.to].map(|name| self.two_labels(name)) {
            [Some(cause), Some(effect)] => Some(format!("{:?} goes with {:?}", cause[rises], effect[1])),
            [Some(cause), None] => Some(format!("{:?} goes with more {}", cause[rises], edge.to)),
            [None, Some(effect)] => Some(format!("more {} goes with {:?}", edge.from, effect[rises])),
            [None, None] => None,
        }
    }

    pub(crate) fn two_labels(&self, name: &str) -> Option<&[String; 2]> {
        let column = self.table()?.columns.iter().find(|column| column.kind == Kind::Labels && column.name == name)?;
        column.labels[..].try_into().ok()
    }

    /// The edges, by the order of their effects. Series have one for each ordered pair, so they may form cycles.
    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// The edge from `from` to `to`, if the graph has it.
    pub fn edge(&self, from: &str, to: &str) -> Option<&Edge> {
        self.edges.iter().find(|edge| edge.from == from && edge.to == to)
    }

    /// The causal order.
    pub fn order(&self) -> &Order {
        self.layering.order()
    }

    /// Its layers, with the residual variances.
    pub fn layers(&self) -> &[Layer] {
        self.layering.layers()
    }

    /// What the result takes the noise variances to be: [`Noise::Equal`] or [`Noise::Free`].
    pub fn noise(&self) -> Noise {
        self.noise
    }

    /// Why it does.
    pub fn noise_reason(&self) -> NoiseReason {
        self.reason
    }

    /// Reasons to doubt the result.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        self.layering.diagnostics()
    }

    /// Every edge that the bootstrap found, in this graph or not, the most frequent first.
    pub fn frequencies(&self) -> &[Frequency] {
        &self.frequencies
    }

    /// What it takes to reproduce the result.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Whether the graph was the user's, and was not learned.
    pub fn is_given(&self) -> bool {
        self.settings.method == Origin::Given
    }

    /// How the table was read. A stored result may lack it.
    pub fn table(&self) -> Option<&TableSummary> {
        self.table.as_ref()
    }

    /// The edges, with their ends' places among the variables. An unrolled graph has the series first.
    pub(crate) fn indexed_edges(&self) -> impl Iterator<Item = (usize, usize, &Edge)> {
        let names = &self.dag().names;
        self.edges().iter().filter_map(|edge| Some((names.index_of(&edge.from)?, names.index_of(&edge.to)?, edge)))
    }

    pub(crate) fn set_frequencies(&mut self, frequencies: Vec<Frequency>) {
        let by_ends: BTreeMap<_, _> =
            frequencies.iter().map(|found| ((&found.from, &found.to), found.frequency)).collect();
        for edge in &mut self.edges {
            let of = |from, to| Some(by_ends.get(&(from, to)).copied().unwrap_or(0.0));
            (edge.frequency, edge.reverse_frequency) = (of(&edge.from, &edge.to), of(&edge.to, &edge.from));
        }
        self.frequencies = frequencies;
    }
}

/// The edges.
impl<'a> IntoIterator for &'a Discovery {
    type Item = &'a Edge;
    type IntoIter = std::slice::Iter<'a, Edge>;

    fn into_iter(self) -> Self::IntoIter {
        self.edges.iter()
    }
}

/// The graph with its undecided and confounded edges marked.
impl From<&Discovery> for MixedGraph {
    fn from(found: &Discovery) -> Self {
        let mut links: Vec<_> = found.indexed_edges().map(|(from, to, edge)| (from, to, edge.link())).collect();
        links.sort_unstable();
        let names = found.dag().names.first(found.variables().len());
        Self { names, links, leans: true, ..Self::from(found.dag()) }
    }
}
