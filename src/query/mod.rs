//! Questions. Each is a function of a table and a [`CausalModel`](crate::CausalModel), and none learns a graph.
//!
//! The table is usually the one that the model was fitted on. If it is another, the model's graph is fitted to it first.

mod check;
mod effect;

pub use check::{Check, Objection, check};
pub use effect::{Caveat, Contrast, Effect, Question, Value, effect};
