//! Validated tables with names, and what can be said of them before any graph is learned.

#[cfg(feature = "arrow")]
pub(crate) mod arrow;
mod cell;
mod column;
mod dataset;
#[cfg_attr(not(feature = "csv"), allow(dead_code, reason = "the readers need the feature"))]
mod dates;
mod diagnostic;
mod formulas;
mod frame;
#[cfg(feature = "csv")]
mod infer;
mod inspect;
mod names;
#[cfg(feature = "ndarray")]
mod ndarray;
mod schema;
mod study;
mod summary;
mod table;
#[cfg(feature = "discover")]
mod timeline;
#[cfg(feature = "discover")]
mod times;
mod value;

use std::borrow::Cow;

pub use cell::{Label, Number};
pub use column::{Column, Kind};
pub(crate) use column::{Levels, RARE, tally};
#[cfg(feature = "csv")]
pub(crate) use column::{Spellings, recode};
pub use dataset::Dataset;
pub(crate) use dates::Clock;
pub use dates::DateOrder;
#[cfg(feature = "parquet")]
pub(crate) use dates::days;
pub use diagnostic::{Dependence, Diagnostic};
pub(crate) use diagnostic::{MOST_LISTED, listed};
pub(crate) use frame::Frame;
#[cfg(feature = "csv")]
pub(crate) use infer::{DateFault, class_start, settle_tick_box};
pub(crate) use inspect::{inspect, looks_standardised};
pub(crate) use names::{Names, matches_pattern};
pub(crate) use schema::Schema;
pub(crate) use study::Study;
#[cfg(feature = "csv")]
pub(crate) use summary::is_variable;
pub use summary::{ColumnSummary, LeftOut, TableSummary};
#[cfg(feature = "csv")]
pub(crate) use table::Source;
pub use table::{AsTable, DataTable};
#[cfg(feature = "discover")]
pub(crate) use timeline::{Timeline, group_means, period_effects};
#[cfg(feature = "discover")]
pub(crate) use times::Times;
pub use value::Value;

/// The values that are not missing.
pub(crate) fn observed(values: &[f64]) -> Cow<'_, [f64]> {
    if values.iter().fold(false, |any, value| any | value.is_nan()) {
        values.iter().copied().filter(|value| !value.is_nan()).collect()
    } else {
        values.into()
    }
}
