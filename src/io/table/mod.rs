//! Tables in and out.
//!
//! `layout` works out a table's form from its first lines, `body` reads the rest in parallel, and `kinds` settles
//! what each column is. A workbook is turned into such text. `typed` takes columns that know their own types.

mod body;
mod dialect;
mod header;
mod index;
mod kinds;
mod layout;
mod margins;
mod number;
#[cfg(feature = "parquet")]
mod pandas;
#[cfg(feature = "parquet")]
mod parquet;
mod parts;
mod pieces;
mod read;
mod reader;
mod summaries;
mod typed;
mod write;
#[cfg(feature = "xlsx")]
mod xlsx;

pub use number::Decimal;
pub use parts::Parts;
pub use reader::{Missing, TableReader};
