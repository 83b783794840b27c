//! Whether rows that are alike are found in both arms, and which those are.

use super::response::Weights;
use super::sample::Sample;
use super::treatment::{Arm, Target, Treatment};
use super::{Balance, Caveat};
use crate::data::{Kind, RARE};
use crate::numeric::simd::dot;
use crate::numeric::stats::{Scale, least_by, mean, range};
use crate::query::Value;

/// The share of the rows that may be less likely to be in an arm than any row that is. A model's smooth tail leaves
/// up to a tenth. A dose's arms are narrow, and its curve bridges more.
const MOST_UNMATCHED: f64 = 0.15;
const MOST_UNMATCHED_OF_DOSE: f64 = 0.2;
/// A smaller share is too many if one covariate shuts it out: its neighbours in that would have given it so many rows.
const MOST_SHUT_OUT: f64 = 0.03;
const EXPECTED_ROWS: usize = 15;
/// Chance leaves so many units' worth of rows unmatched once in a thousand.
const UNMATCHED_BY_CHANCE: f64 = 7.0;
/// With arms of equal size, a row is in the overlap if its chance of each is at least this (Crump and others, 2009).
const LEAST_CHANCE: f64 = 0.1;

/// Why an average over these rows cannot be given, if it cannot.
pub(super) fn obstacle(treatment: &Treatment, arms: &[Arm; 2], target: &Target, weights: &Weights) -> Option<Caveat> {
    let (rows, terms) = (treatment.sample.rows, treatment.sample.rows.terms);
    let most = if terms.arms.is_empty() { MOST_UNMATCHED_OF_DOSE } else { MOST_UNMATCHED };
    let of_arm = |(arm, units): (&Arm, f64)| {
        let members: Vec<f64> =
            (0..rows.len()).map(|row| if target.expected[row] > 0.0 { arm.members[row] } else { 0.0 }).collect();
        let (value, count) = (terms.value(arm.value), super::estimate::effective_units(&members, rows));
        let least = least_member_chance(&arm.chances, &members);
        let share: f64 =
            (0..rows.len()).filter(|&row| arm.chances[row] < least).map(|row| weights.of_target[row]).sum();
        if count < RARE as f64 {
            Some(Caveat::FewRows { value })
        } else if (share > most && share * count > UNMATCHED_BY_CHANCE) || units < RARE as f64 {
            Some(Caveat::PoorOverlap { value, share })
        } else {
            let lines = treatment
                .covariates
                .iter()
                .filter(|_| !terms.arms.is_empty() && treatment.within.is_none())
                .flat_map(|covariate| covariate.lines());
            let shares = lines
                .flat_map(|line| [1.0, -1.0].map(|side| shut_out(line, side, &members, &weights.of_target, count)));
            shares
                .reduce(f64::max)
                .filter(|&share| share > MOST_SHUT_OUT)
                .map(|share| Caveat::PoorOverlap { value, share })
        }
    };
    arms.iter().zip(weights.units).filter_map(of_arm).max_by_key(Caveat::status)
}

/// The share of the target that lies beyond every member at one `side` of a covariate, if the members stop there
/// abruptly. The members are worth so many independent `units`.
fn shut_out(values: &[f64], side: f64, members: &[f64], target: &[f64], units: f64) -> f64 {
    let mut own: Vec<f64> = values.iter().zip(members).filter(|row| *row.1 > 0.0).map(|row| side * row.0).collect();
    let nearest = (EXPECTED_ROWS as f64 * own.len() as f64 / units) as usize;
    if own.len() <= nearest {
        return 0.0;
    }
    let (edge, inner) = (range(&own).0, *own.select_nth_unstable_by(nearest, f64::total_cmp).1);
    let share = |test: &dyn Fn(f64) -> bool| {
        values.iter().zip(target).filter(|row| test(side * row.0)).map(|row| row.1).sum::<f64>()
    };
    let (beyond, beside) = (share(&|value| value < edge), share(&|value| (edge..=inner).contains(&value)));
    if beyond * own.iter().filter(|&&value| value <= inner).count() as f64 > nearest as f64 * beside {
        beyond
    } else {
        0.0
    }
}

fn least_member_chance(chances: &[f64], members: &[f64]) -> f64 {
    chances.iter().zip(members).filter(|(_, member)| **member > 0.0).map(|(&chance, _)| chance).fold(1.0, f64::min)
}

/// Whether each row has a fair chance of being in either arm.
pub(super) fn common_rows(arms: &[Arm; 2]) -> Vec<bool> {
    let least = arms.each_ref().map(|arm| {
        (LEAST_CHANCE * (2.0 * mean(&arm.members)).min(1.0)).max(least_member_chance(&arm.chances, &arm.members))
    });
    (0..arms[0].chances.len()).map(|row| arms.iter().zip(least).all(|(arm, least)| arm.chances[row] >= least)).collect()
}

/// The one condition that tells these rows from the others best, if it halves the mistakes of guessing.
pub(super) fn describe(sample: &Sample, adjusted: &[usize], is_common: &[bool]) -> Option<String> {
    let (terms, common) = (sample.rows.terms, is_common.iter().filter(|&&is| is).count());
    let mut conditions = Vec::new();
    for &column in adjusted {
        let (values, levels) = (&sample.covariate(column).values, terms.levels(column));
        let mut rows = Vec::from_iter(0..values.len());
        rows.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        let (mut inside, mut common_inside) = (0, 0);
        let words = if levels.kind == Kind::Labels { ["equal to", "other than"] } else { ["at most", "above"] };
        for run in rows.chunk_by(|&a, &b| values[a] == values[b]) {
            if levels.kind == Kind::Labels {
                (inside, common_inside) = (0, 0);
            }
            (inside, common_inside) =
                (inside + run.len(), common_inside + run.iter().filter(|&&row| is_common[row]).count());
            let mistakes = inside + common - 2 * common_inside;
            conditions.extend(
                [(mistakes, words[0]), (values.len() - mistakes, words[1])]
                    .map(|(mistakes, words)| (mistakes, column, words, values[run[0]])),
            );
        }
        conditions = Vec::from_iter(least_by(conditions, |condition| condition.0 as f64));
    }
    let (mistakes, column, words, cell) = *conditions.first()?;
    (2 * mistakes < common.min(is_common.len() - common))
        .then(|| format!("{} {words} {}", terms.name(column), Value::of_cell(cell, terms.levels(column))))
}

/// The standardised differences between the arms.
pub(super) fn balance(sample: &Sample, adjusted: &[usize], arms: &[Arm; 2], weights: &Weights) -> Vec<Balance> {
    let plain = arms
        .each_ref()
        .map(|arm| Scale { mean: 0.0, deviation: arm.members.iter().sum() }.standardise_all(&arm.members));
    let of_column = |&column: &usize| {
        let functions = sample.covariate(column).lines();
        let [before, after] = [&plain, &weights.of_arms].map(|[from, to]| {
            let differences = functions
                .iter()
                .map(|values| Scale::of(values).standardise_all(values))
                .map(|values| dot(to, &values) - dot(from, &values));
            least_by(differences, |difference| -difference.abs()).unwrap_or(0.0)
        });
        Balance { name: sample.rows.terms.name(column), before, after }
    };
    adjusted.iter().map(of_column).collect()
}

/// How many rows of each arm have a chance of the second, rather than the first, in each tenth.
pub(super) fn chances_by_tenth(arms: &[Arm; 2]) -> Vec<[usize; 2]> {
    let mut counts = vec![[0; 2]; 10];
    for row in 0..arms[0].members.len() {
        let chance = arms[1].chances[row] / (arms[0].chances[row] + arms[1].chances[row]).max(f64::MIN_POSITIVE);
        (0..2).for_each(|arm| counts[((10.0 * chance) as usize).min(9)][arm] += arms[arm].members[row] as usize);
    }
    counts
}
