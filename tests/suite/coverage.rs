//! Whether intervals are as wide as they should be.
//!
//! Counting the covers in a few draws says little. These tests pool the errors of several studies, each in units of the
//! standard error that its interval implies. Of 400 such, the root mean square is 1 give or take 0.035, and it is 1.19
//! if the intervals cover only 90%.

use npvar::query::{Interval, Status};
use npvar::{CausalModel, Dataset, Intervention, Question, what_if};
use rayon::prelude::*;

use crate::common::{coin, dag, effect, table};

const DRAWS: u64 = 100;

/// The error, in halves of the way to the interval's end on that side.
pub fn standardised(estimate: f64, low: f64, high: f64, truth: f64) -> f64 {
    1.96 * (estimate - truth) / if estimate > truth { estimate - low } else { high - estimate }
}

/// Each study gives one error from a seed, or withholds its answer.
pub fn assert_calibrated(studies: &[&(dyn Fn(u64) -> Option<f64> + Sync)]) {
    let mut all = Vec::new();
    for (k, study) in studies.iter().enumerate() {
        let errors: Vec<f64> = (0..DRAWS).into_par_iter().filter_map(study).collect();
        let bias = errors.iter().sum::<f64>() / errors.len() as f64;
        assert!(errors.len() >= 90 && bias.abs() < 0.45, "study {k}: {} answers, with a mean of {bias}", errors.len());
        all.extend(errors);
    }
    let spread = (all.iter().map(|error| error * error).sum::<f64>() / all.len() as f64).sqrt();
    assert!((0.8..1.1).contains(&spread), "{spread}");
}

fn of_effect(data: &Dataset, question: Question, truth: f64) -> Option<f64> {
    let contrast = effect(data, &dag("zty", "z>t z>y t>y"), question).contrasts.pop()?;
    Some(standardised(contrast.estimate, contrast.low, contrast.high, truth))
}

fn of_mean(data: &Dataset, edges: &str, intervention: Intervention, truth: f64) -> Option<f64> {
    let model = CausalModel::fit(data, &dag(&data.names().concat(), edges)).unwrap();
    let outcome = what_if(data, &model, &intervention).unwrap().variables.pop()?;
    let Interval { estimate, low, high, .. } = outcome.after.filter(|_| outcome.status == Status::Estimated)?;
    Some(standardised(estimate, low, high, truth))
}

/// `outcome` is a function of z, t and a noise.
fn with_dose(seed: u64, outcome: fn(f64, f64, f64) -> f64) -> Dataset {
    table(["z", "t", "y"], 400, seed, |[z, t, y]| [z, 0.5 * z + t, outcome(z, 0.5 * z + t, y)])
}

fn with_arms(seed: u64, outcome: fn(f64, f64, f64) -> f64) -> Dataset {
    table(["z", "t", "y"], 400, seed, |[z, t, y]| [z, coin(0.7 * z, t), outcome(z, coin(0.7 * z, t), y)])
}

#[test]
fn effects_are_calibrated() {
    let asked = || Question::new("t", "y");
    assert_calibrated(&[
        &|seed| of_effect(&with_dose(seed, |z, t, y| 0.5 * t * t + t + z * z + y), asked().from(0.0).to(1.0), 1.5),
        &|seed| {
            of_effect(&with_dose(seed, |z, t, y| 2.0 * f64::from(t > 0.0) + z + y), asked().from(-0.5).to(0.5), 2.0)
        },
        &|seed| of_effect(&with_arms(seed, |z, t, y| t * (1.0 + 2.0 * z) + z + y), asked(), 1.0),
        &|seed| of_effect(&with_arms(seed, |z, _, y| coin(z - 1.0, y)), asked(), 0.0),
    ]);
}

#[test]
fn means_under_each_kind_of_intervention_are_calibrated() {
    let edges = "z>t z>y t>y";
    // The second cause follows from m, which the first one moves, and which acts on the outcome too.
    let in_sequence = |seed: u64| {
        table(["a", "m", "b", "y"], 400, seed, |[a, m, b, y]| {
            let a = coin(0.0, a);
            [a, a + m, coin(0.7 * (a + m) - 0.4, b), coin(0.7 * (a + m) - 0.4, b) + 2.0 * a + m + y]
        })
    };
    let curved = |z: f64, t: f64, y: f64| 0.5 * t * t + z + y;
    assert_calibrated(&[
        &|seed| of_mean(&with_dose(seed, curved), edges, Intervention::new().set("t", 1.0), 0.5),
        &|seed| of_mean(&with_dose(seed, curved), edges, Intervention::new().shift("t", 0.5), 0.75),
        &|seed| of_mean(&with_dose(seed, curved), edges, Intervention::new().scale("t", 0.8), 0.4),
        &|seed| {
            of_mean(&in_sequence(seed), "a>m m>b a>y m>y b>y", Intervention::new().set("a", 1.0).set("b", 0.0), 2.0)
        },
    ]);
}
