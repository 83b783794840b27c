//! Questions. Each is a function of a table and a [`CausalModel`](crate::CausalModel), and none learns a graph.
//!
//! The table is usually the one that the model was fitted on. If it is another, the model's graph is fitted to it first.

mod beyond;
mod check;
mod effect;
mod explain;
mod nuisance;
mod refit;
mod status;
mod value;
mod what_if;

pub use check::{Check, Objection, check};
pub use effect::{
    Alternative, Among, Arm, Balance, Caveat, Contrast, Effect, ImpulseResponse, Method, Overlap, Question, Robustness,
    Step, Subgroup, effect, impulse_response,
};
pub use explain::{Cause, Change, ExplainedRow, Explanation, explain};
pub use status::{Interval, Status};
pub use value::Value;
pub use what_if::{Dial, Intervention, Outcome, WhatIf, what_if};
