//! Questions. Each is a function of a table and a [`CausalModel`](crate::CausalModel), and none learns a graph.
//!
//! The table is usually the one that the model was fitted on. If it is another, the model's graph is fitted to it first.

mod check;
mod effect;
mod nuisance;
mod refit;
mod status;
mod value;

pub use check::{Check, Objection, check};
pub use effect::{
    Alternative, Among, Arm, Balance, Caveat, Contrast, Effect, Method, Overlap, Question, Robustness, Subgroup, effect,
};
pub use status::{Interval, Status};
pub use value::Value;
