//! Questions. Each is a function of a table and a [`CausalModel`](crate::CausalModel), whose graph it relies on.
//!
//! Every question about a mean takes one path. It states an `estimand`, and `inquiry` takes that through four steps:
//!
//! 1. `identify` says what to adjust for, under each order of the columns that is possible.
//! 2. `estimate` is the doubly robust estimator, whose regressions are in `nuisance`.
//! 3. `pool` makes one interval of all imputations and all orders.
//! 4. The status says whether that is an answer.

mod caveat;
mod check;
mod drivers;
mod duration;
mod effect;
mod estimand;
mod estimate;
mod explain;
mod identify;
mod inquiry;
mod intervention;
mod nuisance;
mod over_time;
mod pool;
mod simulation;
mod status;
mod what_if;

pub use caveat::Caveat;
#[cfg(feature = "cli")]
pub(crate) use check::check_fit;
pub use check::{Check, Fault, Objection, check};
pub use drivers::{Driver, Drivers, drivers};
pub use effect::{
    Alternative, Among, Arm, Balance, Contrast, Effect, Method, Overlap, Period, Question, Robustness, Subgroup,
    SurvivalPoint, effect,
};
pub use explain::explain;
pub use intervention::{Action, Intervention};
pub use over_time::{ImpulseResponse, Step, impulse_response};
pub use status::{Interval, Status};
pub use what_if::{Assignment, Outcome, WhatIf, what_if};

pub use crate::data::Value;
pub use crate::model::{Cause, Change, ExplainedRow, Explanation};
