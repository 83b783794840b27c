//! The stored form of a result.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::data::{Diagnostic, TableSummary};
use crate::error::{Error, Result, check_size, check_value};
use crate::graph::{Dag, Link, MixedGraph, Order, metrics};
use crate::layering::{Layer, Layering};
use crate::options::{Noise, Options};
use crate::result::{
    Discovery, Edge, Evidence, Frequency, NoiseReason, Reason, Removed, Series, Settings, Sign, SupportTerms,
};

/// The `format_version` that [`Discovery::to_json`] writes. Every later release reads it.
pub const JSON_FORMAT_VERSION: u32 = 1;
/// The `model.format_version` that a serialised [`CausalModel`](crate::CausalModel) has. Every later release reads it.
pub const MODEL_FORMAT_VERSION: u32 = 1;

/// Why a stored result or model could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum JsonError {
    /// The text is not JSON, or not in this format. The message gives the place.
    #[error("not a stored result: {0}")]
    Syntax(#[source] Box<dyn std::error::Error + Send + Sync>),
    /// A later release wrote it.
    #[error("the format version is {found}, and this release reads up to {JSON_FORMAT_VERSION}; upgrade npvar")]
    Version {
        /// The text's version.
        found: u32,
    },
    /// A later release wrote the model.
    #[error(
        "the model's format version is {found}, and this release reads up to {MODEL_FORMAT_VERSION}; upgrade npvar"
    )]
    ModelVersion {
        /// The model's version.
        found: u32,
    },
    /// It is a stored graph, without the mechanisms that make a model.
    #[error("this holds only a graph, and no model; learn it again, and save the whole model")]
    NoModel,
    /// The model is not as it was saved.
    #[error("the model does not match its checksum, so the file was damaged or edited; fit and save the model again")]
    Checksum,
    /// The source could not be read.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// Its parts contradict each other.
    #[error("not a valid result: {0}")]
    Invalid(#[from] Error),
}

#[derive(Serialize, Deserialize)]
struct StoredResult {
    format_version: u32,
    variables: Vec<String>,
    noise: Noise,
    noise_reason: NoiseReason,
    layers: Vec<Layer>,
    edges: Vec<StoredEdge>,
    frequencies: Vec<Frequency>,
    diagnostics: Vec<Diagnostic>,
    settings: Settings,
    /// Earlier files have them only in the words of `settings`.
    options: Option<Options>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    table: Option<TableSummary>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    series: Option<StoredSeries>,
}

/// An edge as JSON has it. The first files of version 1 lack the fields from `sign` on.
#[derive(Serialize, Deserialize)]
struct StoredEdge {
    from: String,
    to: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    lags: Vec<usize>,
    strength: f64,
    decided: bool,
    frequency: Option<f64>,
    reverse_frequency: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sign: Option<Sign>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<Reason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    confounded: Option<bool>,
    confidence: Option<f64>,
    support: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    support_terms: Option<SupportTerms>,
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<Evidence>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    meaning: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    explanation: Option<String>,
}

/// The part that only series have. The result's own variables and edges are those of the series.
#[derive(Serialize, Deserialize)]
struct StoredSeries {
    lags: usize,
    own_lags: Vec<Vec<usize>>,
    time: Option<String>,
    removed: Removed,
    unrolled_variables: Vec<String>,
    unrolled_edges: Vec<StoredEdge>,
}

impl From<StoredEdge> for Edge {
    fn from(stored: StoredEdge) -> Self {
        let reason = stored.reason.unwrap_or(Reason::Unrecorded);
        Self {
            stored_explanation: stored.explanation.filter(|text| *text != reason.explain(&stored.from, &stored.to)),
            from: stored.from,
            to: stored.to,
            strength: stored.strength,
            decided: stored.decided,
            frequency: stored.frequency,
            reverse_frequency: stored.reverse_frequency,
            sign: stored.sign.unwrap_or(Sign::Unrecorded),
            reason,
            confounded: stored.confounded == Some(true),
            evidence: stored.evidence,
            lags: stored.lags,
            support_terms: stored.support_terms,
            // A result that was stored without them gets the least that agree with its mark.
            support: stored.support.unwrap_or(if stored.decided { Edge::DECIDING_SUPPORT } else { 0.5 }),
            confidence: stored.confidence.unwrap_or(if stored.decided { Edge::DECIDING_CONFIDENCE } else { 0.5 }),
        }
    }
}

impl StoredEdge {
    fn new(edge: &Edge, found: &Discovery) -> Self {
        let reason = Some(edge.reason).filter(|&reason| reason != Reason::Unrecorded);
        Self {
            from: edge.from.clone(),
            to: edge.to.clone(),
            lags: edge.lags.clone(),
            strength: edge.strength,
            decided: edge.decided,
            frequency: edge.frequency,
            reverse_frequency: edge.reverse_frequency,
            sign: Some(edge.sign).filter(|&sign| sign != Sign::Unrecorded),
            meaning: found.meaning(edge),
            reason,
            confounded: (edge.confounded || reason.is_some()).then_some(edge.confounded),
            confidence: Some(edge.confidence),
            support: Some(edge.support),
            support_terms: edge.support_terms,
            evidence: edge.evidence,
            explanation: (reason.is_some() || edge.stored_explanation.is_some()).then(|| edge.explanation()),
        }
    }
}

pub(super) fn pretty(value: &impl Serialize) -> String {
    // Serialising fails only on a map whose keys are not strings, and there is none.
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}

/// The JSON of an [`Explanation`](crate::model::Explanation), written as its rows are scored.
#[cfg(feature = "cli")]
#[derive(Default)]
pub(crate) struct ExplanationWriter {
    has_rows: bool,
}

#[cfg(feature = "cli")]
impl ExplanationWriter {
    const START: &str = "{\n  \"rows\": [";

    pub fn rows(&mut self, rows: &[crate::model::ExplainedRow], out: &mut dyn std::io::Write) -> std::io::Result<()> {
        for row in rows {
            let before = if std::mem::replace(&mut self.has_rows, true) { "," } else { Self::START };
            write!(out, "{before}\n    {}", serde_json::to_string(row)?)?;
        }
        Ok(())
    }

    pub fn finish(self, explanation: &crate::model::Explanation, out: &mut dyn std::io::Write) -> std::io::Result<()> {
        let mut fields = serde_json::to_value(crate::model::Explanation { rows: Vec::new(), ..explanation.clone() })?;
        fields.as_object_mut().map(|fields| fields.remove("rows"));
        write!(out, "{}\n  ],{}", if self.has_rows { "" } else { Self::START }, &pretty(&fields)[1..])
    }
}

#[derive(Deserialize)]
pub(super) struct Versioned {
    pub format_version: u32,
}

pub(super) fn syntax(error: serde_json::Error) -> JsonError {
    JsonError::Syntax(error.into())
}

/// A stored file. Its version is read first, since a later format may not parse as this one.
pub(super) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, JsonError> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    check_version(serde_json::from_slice::<Versioned>(bytes).map_err(syntax)?.format_version)?;
    serde_json::from_slice(bytes).map_err(syntax)
}

fn check_version(found: u32) -> Result<(), JsonError> {
    if found <= JSON_FORMAT_VERSION { Ok(()) } else { Err(JsonError::Version { found }) }
}

/// The options of a file that has them only in words. Those that a refit does not need stay at their defaults.
fn migrated_options(settings: &Settings, lags: usize) -> Options {
    let text = |name: &str| settings.options.get(name);
    Options {
        group: text("group").cloned(),
        intervened: text("intervened").cloned(),
        penalty: text("penalty").and_then(|text| text.parse().ok()).unwrap_or(1.0),
        keep_outliers: text("keep outliers").is_none_or(|text| text == "true"),
        seed: settings.seed,
        knowledge: settings.knowledge.clone(),
        lags,
        ..Options::default()
    }
}

impl StoredResult {
    fn validate(self) -> Result<Discovery, JsonError> {
        check_version(self.format_version)?;
        let (variables, edges) = self
            .series
            .as_ref()
            .map_or((&self.variables, &self.edges), |series| (&series.unrolled_variables, &series.unrolled_edges));
        let dag = Dag::from_edges(variables, edges.iter().map(|edge| (&edge.from, &edge.to)))?;
        check_size("distinct edges", edges.len(), dag.edge_count())?;
        if let Some(series) = &self.series {
            check_value(
                variables.starts_with(&self.variables),
                "the list of series",
                "another",
                "the start of the unrolled one",
            )?;
            check_size("lists of own lags", self.variables.len(), series.own_lags.len())?;
            MixedGraph::new(&self.variables, self.edges.iter().map(|edge| (&edge.from, &edge.to, Link::Directed)))?;
            self.edges.iter().try_for_each(|edge| {
                check_value(edge.from != edge.to, "an edge's effect", &edge.to, "another series than its cause")
            })?;
        }
        let layering = StoredLayering { layers: self.layers, diagnostics: self.diagnostics }.validate()?;
        check_size("edges against the order", 0, metrics::edges_against_order(layering.order(), &dag)?)?;
        let of_edges = self.edges.iter().flat_map(|edge| {
            [Some(edge.strength), edge.confidence, edge.support, edge.frequency, edge.reverse_frequency]
        });
        for share in of_edges.flatten().chain(self.frequencies.iter().map(|found| found.frequency)) {
            check_value((0.0..=1.0).contains(&share), "a strength, a confidence or a frequency", share, "from 0 to 1")?;
        }
        let lags = self.series.as_ref().map_or(0, |series| series.lags);
        let options = self.options.unwrap_or_else(|| migrated_options(&self.settings, lags));
        Ok(Discovery {
            dag,
            edges: self.edges.into_iter().map(Edge::from).collect(),
            layering,
            noise: self.noise,
            reason: self.noise_reason,
            frequencies: self.frequencies,
            options,
            settings: self.settings,
            table: self.table,
            series: self.series.map(|StoredSeries { lags, own_lags, time, removed, unrolled_edges, .. }| {
                let edges = unrolled_edges.into_iter().map(Edge::from).collect();
                Series { lags, variables: self.variables, own_lags, time, removed, edges }
            }),
        })
    }
}

impl Serialize for Discovery {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored_edges = |edges: &[Edge]| edges.iter().map(|edge| StoredEdge::new(edge, self)).collect();
        let stored = StoredResult {
            format_version: JSON_FORMAT_VERSION,
            variables: self.variables().to_vec(),
            noise: self.noise(),
            noise_reason: self.noise_reason(),
            layers: self.layers().to_vec(),
            edges: stored_edges(self.edges()),
            frequencies: self.frequencies().to_vec(),
            diagnostics: self.diagnostics().to_vec(),
            settings: self.settings().clone(),
            options: Some(self.options.clone()),
            table: self.table.clone(),
            series: self.series().map(|series| StoredSeries {
                lags: series.lags,
                own_lags: series.own_lags.clone(),
                time: series.time.clone(),
                removed: series.removed.clone(),
                unrolled_variables: self.dag().names().to_vec(),
                unrolled_edges: stored_edges(&series.edges),
            }),
        };
        stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Discovery {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        StoredResult::deserialize(deserializer)?.validate().map_err(serde::de::Error::custom)
    }
}

impl Discovery {
    /// The whole result as JSON, with a format version.
    ///
    /// ```
    /// # #[cfg(feature = "discover")] {
    /// use npvar::{Discovery, simulate::Simulation};
    ///
    /// let found = npvar::discover(&Simulation::chain(3).sample(200)?.data)?;
    /// assert_eq!(Discovery::from_json(&found.to_json())?, found);
    /// # }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn to_json(&self) -> String {
        pretty(self)
    }

    /// Reads what [`Discovery::to_json`] wrote, in this release or an earlier one.
    pub fn from_json(text: &str) -> Result<Self, JsonError> {
        parse::<StoredResult>(text.as_bytes())?.validate()
    }
}

#[derive(Serialize, Deserialize)]
struct StoredDag {
    variables: Vec<String>,
    edges: Vec<(String, String)>,
}

/// As its `variables`, and its `edges` as pairs of a cause and an effect.
impl Serialize for Dag {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let edges = self.edges().map(|(from, to)| (from.to_owned(), to.to_owned())).collect();
        StoredDag { variables: self.names().to_vec(), edges }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Dag {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let StoredDag { variables, edges } = StoredDag::deserialize(deserializer)?;
        Self::from_edges(variables, edges).map_err(serde::de::Error::custom)
    }
}

/// As a list of layers, each a list of names.
impl Serialize for Order {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.layers().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Order {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_layers(Vec::<Vec<String>>::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

#[derive(Serialize, Deserialize)]
struct StoredLayering {
    layers: Vec<Layer>,
    diagnostics: Vec<Diagnostic>,
}

impl StoredLayering {
    fn validate(self) -> Result<Layering> {
        let order = Order::from_layers(self.layers.iter().map(|layer| &layer.variables))?;
        for layer in &self.layers {
            check_size("residual variances in a layer", layer.variables.len(), layer.residual_variances.len())?;
        }
        Ok(Layering { order, layers: self.layers, diagnostics: self.diagnostics })
    }
}

/// As its `layers` and its `diagnostics`.
impl Serialize for Layering {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        StoredLayering { layers: self.layers.clone(), diagnostics: self.diagnostics.clone() }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Layering {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        StoredLayering::deserialize(deserializer)?.validate().map_err(serde::de::Error::custom)
    }
}

#[derive(Serialize, Deserialize)]
struct StoredGraph {
    variables: Vec<String>,
    edges: Vec<(String, String, Link)>,
    leans: bool,
    latent: Vec<String>,
    selected: Vec<String>,
    exposures: Vec<String>,
    outcomes: Vec<String>,
}

/// As its `variables`, its `edges` with their links, and the lists of marked variables.
impl Serialize for MixedGraph {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { names, leans, latent, selected, exposures, outcomes, .. } = self.clone();
        let edges = self.edges().map(|(from, to, link)| (from.to_owned(), to.to_owned(), link)).collect();
        StoredGraph { variables: names.to_vec(), edges, leans, latent, selected, exposures, outcomes }
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for MixedGraph {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let StoredGraph { variables, edges, leans, latent, selected, exposures, outcomes } =
            StoredGraph::deserialize(deserializer)?;
        let graph = Self::with_leaning(variables, edges, leans).map_err(serde::de::Error::custom)?;
        for name in [&latent, &selected, &exposures, &outcomes].into_iter().flatten() {
            graph.names.require(name).map_err(serde::de::Error::custom)?;
        }
        Ok(Self { latent, selected, exposures, outcomes, ..graph })
    }
}
