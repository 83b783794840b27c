//! A learned graph as plain data: its edges, their reasons, and the settings that gave it.

mod discovery;
mod edge;
mod evidence;
mod reason;
mod series;
mod support;

pub use discovery::{Discovery, NoiseReason, Origin, Settings};
pub use edge::{Edge, Frequency, Sign};
pub use evidence::Evidence;
pub(crate) use evidence::rounded;
pub use reason::Reason;
pub use series::{Removed, Series};
pub use support::SupportTerms;
