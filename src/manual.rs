//! The manual. These are the pages under `docs/`, whose examples run as tests.

#[cfg(feature = "query")]
#[doc = include_str!("../docs/effects.md")]
pub mod effects {}

#[cfg(feature = "query")]
#[doc = include_str!("../docs/what-if.md")]
pub mod what_if {}

#[cfg(feature = "query")]
#[doc = include_str!("../docs/root-causes.md")]
pub mod root_causes {}

#[cfg(all(feature = "discover", feature = "serde"))]
#[doc = include_str!("../docs/serving.md")]
pub mod serving {}

#[cfg(feature = "query")]
#[doc = include_str!("../docs/series.md")]
pub mod series {}

#[cfg(feature = "query")]
#[doc = include_str!("../docs/reading-a-result.md")]
pub mod reading_a_result {}

#[cfg(feature = "report")]
#[doc = include_str!("../docs/report.md")]
pub mod report {}

#[doc = include_str!("../docs/files.md")]
pub mod files {}

#[doc = include_str!("../docs/method.md")]
pub mod method {}

#[doc = include_str!("../docs/regressors.md")]
pub mod regressors {}

#[cfg(all(doctest, feature = "discover"))]
#[doc = include_str!("../README.md")]
mod readme {}
