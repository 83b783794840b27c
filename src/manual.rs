//! The manual. These are the pages under `docs/`, whose examples run as tests.

#[doc = include_str!("../docs/method.md")]
pub mod method {}

#[doc = include_str!("../docs/regressors.md")]
pub mod regressors {}

#[doc = include_str!("../docs/reading-a-result.md")]
pub mod reading_a_result {}

#[doc = include_str!("../docs/files.md")]
pub mod files {}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}
