//! The stored form of mechanisms, and the checks that make one from a file safe to use.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::likelihood::Law;
use super::summary::Summary;
use super::{Mechanism, Mechanisms};
use crate::data::Schema;
use crate::error::{Error, Result, check_size, check_value};

#[derive(Serialize, Deserialize)]
struct StoredMechanisms {
    schema: Schema,
    /// By variable.
    variables: Vec<StoredMechanism>,
    /// Each with its variable.
    rivals: Vec<(usize, StoredMechanism)>,
}

#[derive(Serialize, Deserialize)]
struct StoredMechanism {
    parents: Vec<usize>,
    law: Law,
    summary: Summary,
}

impl StoredMechanisms {
    fn validate(self) -> Result<Mechanisms> {
        check_value(self.schema.is_valid(), "the model's list of variables", "damaged", "as it was saved")?;
        check_size("mechanisms, one for each variable", self.schema.width(), self.variables.len())?;
        let schema = Arc::new(self.schema);
        let validate = |(child, own): (usize, StoredMechanism)| own.validate(child, &schema);
        let mechanisms = self.variables.into_iter().enumerate().map(validate).collect::<Result<_>>()?;
        Ok(Mechanisms::of_variables(mechanisms)?
            .with_rivals(self.rivals.into_iter().map(validate).collect::<Result<_>>()?))
    }
}

impl StoredMechanism {
    fn of(mechanism: &Mechanism) -> Self {
        let Mechanism { causes, law, summary, .. } = mechanism.clone();
        Self { parents: causes, law, summary }
    }

    fn validate(self, child: usize, schema: &Arc<Schema>) -> Result<Mechanism> {
        let Self { parents, law, summary } = self;
        check_value(child < schema.width(), "a mechanism's variable", child, "one of the model's")?;
        let is_valid = parents.is_sorted_by(|a, b| a < b)
            && parents.iter().all(|&parent| parent < schema.width())
            && law.is_valid(schema, child, parents.len())
            && summary.is_valid(schema, child, &parents);
        if !is_valid {
            return Err(Error::DamagedModel { variable: schema.name(child).to_owned() });
        }
        Ok(Mechanism { schema: Arc::clone(schema), child, causes: parents, law, summary })
    }
}

/// It fails for those of [`Mechanisms::fit`]. Only a [`CausalModel`](super::CausalModel)'s form has a format version.
impl Serialize for Mechanisms {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.iter().any(|mechanism| matches!(mechanism.law, Law::Regressed(_))) {
            return Err(serde::ser::Error::custom(
                "mechanisms that were fitted with your own choice of regressor cannot be stored; those of CausalModel::fit can",
            ));
        }
        let variables = (0..self.schema().width()).map(|v| StoredMechanism::of(self.of(v))).collect();
        let rivals = self.rivals.iter().map(|rival| (rival.child, StoredMechanism::of(rival))).collect();
        StoredMechanisms { schema: self.schema().clone(), variables, rivals }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Mechanisms {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        StoredMechanisms::deserialize(deserializer)?.validate().map_err(serde::de::Error::custom)
    }
}
