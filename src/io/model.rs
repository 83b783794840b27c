//! The model file: a stored result, with one more field that holds the rest of the model.

use std::io::{Read, Write};
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::json::{JsonError, MODEL_FORMAT_VERSION, Versioned, parse, syntax};
use crate::error::{Error, check_value};
use crate::graph::MixedGraph;
use crate::model::{Calibration, CausalModel, Discovery, Mechanisms};
use crate::numeric::hash;
use crate::options::Options;

/// A variable takes about 10 KB, so this holds a model of the most variables.
const MOST_BYTES: usize = 128 << 20;

#[derive(Serialize, Deserialize)]
struct ModelFile {
    #[serde(flatten)]
    result: Discovery,
    /// A [`StoredModel`]. It is parsed only once its version and its checksum are known to be good.
    model: Option<Value>,
    /// That of `model`. It finds accidents, and whoever edits a model on purpose removes it.
    checksum: Option<u32>,
}

#[derive(Serialize, Deserialize)]
struct StoredModel {
    format_version: u32,
    options: Options,
    graph: MixedGraph,
    fingerprint: u32,
    mechanisms: Mechanisms,
    pooled_mechanisms: Option<Mechanisms>,
    calibration: Arc<Calibration>,
}

/// It does not depend on how numbers are spelled, or on the order of an object's fields.
fn hash_of(value: &Value) -> u64 {
    match value {
        Value::Null => 0,
        Value::Bool(truth) => 1 + u64::from(*truth),
        Value::Number(number) => hash::of_numbers(number.as_f64().as_slice()),
        Value::String(text) => hash::of_text(text),
        Value::Array(items) => hash::of_words(items.iter().map(hash_of)),
        Value::Object(fields) => {
            let of_fields = fields.iter().map(|(name, field)| hash::of_words([hash::of_text(name), hash_of(field)]));
            of_fields.fold(0, u64::wrapping_add)
        }
    }
}

impl ModelFile {
    fn validate(self) -> Result<CausalModel, JsonError> {
        let model = self.model.ok_or(JsonError::NoModel)?;
        let found = Versioned::deserialize(&model).map_err(syntax)?.format_version;
        if found > MODEL_FORMAT_VERSION {
            return Err(JsonError::ModelVersion { found });
        }
        if self.checksum.is_some_and(|checksum| checksum != hash_of(&model) as u32) {
            return Err(JsonError::Checksum);
        }
        let model = StoredModel::deserialize(model).map_err(syntax)?;
        let StoredModel { options, graph, fingerprint, mechanisms, pooled_mechanisms: pooled, calibration, .. } = model;
        options.validate()?;
        let of_single_rows = pooled.as_ref().unwrap_or(&mechanisms);
        let are_of_one_table = (options.lags > 0 || of_single_rows.schema() == mechanisms.schema())
            && calibration.is_valid(of_single_rows)
            && self.result.series().is_some() == (options.lags > 0);
        check_value(are_of_one_table, "the model's anomaly scorer", "damaged", "as it was saved")?;
        Ok(CausalModel { record: self.result, graph, mechanisms, pooled, calibration, options, fingerprint })
    }
}

/// As its [`Discovery`], with the further fields `model` and `checksum`. It needs a format that describes itself, such
/// as JSON, CBOR or MessagePack with named fields.
impl Serialize for CausalModel {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { record, graph, mechanisms, pooled, calibration, options, fingerprint } = self.clone();
        let model = StoredModel {
            format_version: MODEL_FORMAT_VERSION,
            options,
            graph,
            fingerprint,
            mechanisms,
            pooled_mechanisms: pooled,
            calibration,
        };
        let model = serde_json::to_value(model).map_err(serde::ser::Error::custom)?;
        ModelFile { result: record, checksum: Some(hash_of(&model) as u32), model: Some(model) }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for CausalModel {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        ModelFile::deserialize(deserializer)?.validate().map_err(serde::de::Error::custom)
    }
}

impl CausalModel {
    /// Writes the whole model, as JSON. [`Discovery::to_json`] gives its graph alone, and whatever reads that reads this too.
    ///
    /// ```
    /// use npvar::{CausalModel, simulate::Simulation};
    ///
    /// let model = npvar::discover(&Simulation::chain(3).sample(500)?.data)?;
    /// let mut file = Vec::new();
    /// model.save(&mut file)?;
    /// let row = [("x0", 0.5), ("x1", 4.0), ("x2", 0.0)];
    /// assert_eq!(CausalModel::load(&file[..])?.scorer()?.score(row)?, model.scorer()?.score(row)?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn save(&self, mut out: impl Write) -> std::io::Result<()> {
        out.write_all((serde_json::to_string(self)? + "\n").as_bytes())
    }

    /// Reads what [`CausalModel::save`] wrote, in this release or an earlier one.
    ///
    /// # Errors
    ///
    /// If it is damaged, holds only a graph, comes from a later release, or has more than 128 MiB.
    pub fn load(source: impl Read) -> Result<Self, JsonError> {
        let mut bytes = Vec::new();
        if source.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes)? > MOST_BYTES {
            return Err(Error::TooLarge { what: "bytes", limit: MOST_BYTES }.into());
        }
        parse::<ModelFile>(&bytes)?.validate()
    }
}
