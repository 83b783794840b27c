//! The names of the variables.

use std::collections::HashMap;
use std::sync::Arc;

use crate::error::{Error, Result};

/// Distinct names, cheap to clone and to look up.
#[derive(Clone)]
pub(crate) struct Names(Arc<(Vec<String>, HashMap<String, usize>)>);

impl Names {
    pub fn new(names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        let mut index = HashMap::with_capacity(names.len());
        for (second, name) in names.iter().enumerate() {
            if let Some(first) = index.insert(name.clone(), second) {
                return Err(Error::RepeatedName { name: name.clone(), first, second });
            }
        }
        Ok(Self(Arc::new((names, index))))
    }

    /// `x0`, `x1` and so on.
    pub fn numbered(count: usize) -> Self {
        Self::of_distinct((0..count).map(|j| format!("x{j}")).collect())
    }

    /// The first `count`.
    pub fn first(&self, count: usize) -> Self {
        Self::of_distinct(self[..count].to_vec())
    }

    fn of_distinct(names: Vec<String>) -> Self {
        let index = names.iter().cloned().zip(0..).collect();
        Self(Arc::new((names, index)))
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.0.1.get(name).copied()
    }

    pub fn require(&self, name: &str) -> Result<usize> {
        self.index_of(name).ok_or_else(|| Error::unknown(name))
    }

    /// The index here of each of `other`'s names. `other`, described by `what`, must have all
    /// of these names and no more.
    pub fn align(&self, other: &Self, what: &'static str) -> Result<Vec<usize>> {
        let indices = other.iter().map(|name| self.require(name)).collect::<Result<_>>()?;
        match self.iter().find(|name| other.index_of(name).is_none()) {
            Some(name) => Err(Error::MissingName { name: name.clone(), from: what }),
            None => Ok(indices),
        }
    }

    pub fn pick(&self, indices: impl IntoIterator<Item = usize>) -> Vec<String> {
        indices.into_iter().map(|j| self[j].clone()).collect()
    }
}

impl std::ops::Deref for Names {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0.0
    }
}

impl PartialEq for Names {
    fn eq(&self, other: &Self) -> bool {
        self[..] == other[..]
    }
}

impl Eq for Names {}

impl std::fmt::Debug for Names {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self[..].fmt(f)
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Names {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self[..].serialize(serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Names {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(Vec::<String>::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

/// Whether a name fits a pattern in which `*` stands for any text.
pub(crate) fn matches_pattern(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inside = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    inside.and_then(|inside| middle.split('*').try_fold(inside, |left, part| Some(left.split_once(part)?.1))).is_some()
}
