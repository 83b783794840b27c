//! Positivity: whether rows of every kind are found in an arm, and in which rows both arms are.

use super::sample::Sample;
use super::treatment::{Arm, Treatment};
use crate::data::{Kind, RARE};
use crate::numeric::simd::dot;
use crate::numeric::stats::{Scale, least_by, mean, picked, range};
use crate::query::{Action, Balance, Caveat, Value};

/// The share of the rows that may be less likely to be in an arm than any row that is. A model's smooth tail leaves
/// up to a tenth. A dose's arms are narrow, and its curve bridges more.
const MOST_UNMATCHED: f64 = 0.15;
const MOST_UNMATCHED_OF_DOSE: f64 = 0.2;
/// A smaller share is too many if one covariate shuts it out: its neighbours in that would have given it so many rows.
pub(super) const MOST_SHUT_OUT: f64 = 0.03;
const EXPECTED_ROWS: usize = 15;
/// Random assignment leaves so many units' worth of rows unmatched once in a thousand.
const UNMATCHED_AT_RANDOM: f64 = 7.0;
/// With arms of equal size, a row is in the overlap if each propensity score is at least this (Crump and others, 2009).
const LEAST_SCORE: f64 = 0.1;

/// Why these `members` of an arm cannot stand for the `target`, if they cannot. Weighted, they have an `effective_size`.
pub(super) fn obstacle(
    treatment: &Treatment,
    arm: &Arm,
    members: &[usize],
    target: &[f64],
    effective_size: f64,
) -> Option<Caveat> {
    let rows = treatment.sample.rows;
    let variable = treatment.name();
    if let Action::Set(cell) = arm.action {
        let value = treatment.value(cell);
        let mut indicators = vec![0.0; rows.len()];
        members.iter().for_each(|&row| indicators[row] = 1.0);
        let count = rows.effective_size(&indicators);
        if let Some(subject) = rows.subject.clone().filter(|_| count < RARE as f64 && treatment.within.is_some()) {
            return Some(Caveat::FewSwitches { variable, count: count as usize, subject });
        } else if count < RARE as f64 {
            return Some(Caveat::FewRows { variable, value, count: count as usize, subject: rows.subject.clone() });
        }
        if let Some(share) = unmatched(treatment, arm, members, target, count) {
            return Some(Caveat::PoorOverlap { variable, value, near: treatment.is_dose(), share });
        }
    }
    (effective_size < RARE as f64).then_some(Caveat::UnevenWeights { variable, count: effective_size as usize })
}

/// The share of the target that has no comparable member, if it is too large. The members are worth `count` units.
fn unmatched(treatment: &Treatment, arm: &Arm, members: &[usize], target: &[f64], count: f64) -> Option<f64> {
    let (least, _) = range(&picked(&arm.scores, members));
    let share: f64 = (0..target.len()).filter(|&row| arm.scores[row] < least).map(|row| target[row]).sum();
    let most = if treatment.is_dose() { MOST_UNMATCHED_OF_DOSE } else { MOST_UNMATCHED };
    if share > most && share * count > UNMATCHED_AT_RANDOM {
        return Some(share);
    }
    let covariates = treatment.covariates.iter().filter(|_| !treatment.is_dose() && treatment.within.is_none());
    let lines = covariates.flat_map(|covariate| covariate.lines());
    let shares = lines.flat_map(|line| [1.0, -1.0].map(|side| shut_out(&line, side, members, target, count)));
    shares.reduce(f64::max).filter(|&share| share > MOST_SHUT_OUT)
}

/// The share of the target that lies beyond every member at one `side` of a covariate, if the members stop there
/// abruptly.
fn shut_out(values: &[f64], side: f64, members: &[usize], target: &[f64], count: f64) -> f64 {
    let mut own: Vec<f64> = members.iter().map(|&row| side * values[row]).collect();
    let nearest = (EXPECTED_ROWS as f64 * own.len() as f64 / count) as usize;
    if own.len() <= nearest {
        return 0.0;
    }
    let (edge, _) = range(&own);
    let inner = *own.select_nth_unstable_by(nearest, f64::total_cmp).1;
    let share = |test: &dyn Fn(f64) -> bool| {
        values.iter().zip(target).filter(|row| test(side * row.0)).map(|row| row.1).sum::<f64>()
    };
    let beyond = share(&|value| value < edge);
    let beside = share(&|value| (edge..=inner).contains(&value));
    let members_beside = own.iter().filter(|&&value| value <= inner).count();
    if beyond * members_beside as f64 > nearest as f64 * beside { beyond } else { 0.0 }
}

/// Refuses a shift or a scale whose `moved` doses lie outside the data, or in this share are `unmatched` among rows
/// with the same covariates.
pub(super) fn check_moved(treatment: &Treatment, moved: &[f64], unmatched: f64) -> Result<(), Caveat> {
    let observed = &treatment.observed;
    let outside =
        moved.iter().filter(|&&dose| observed.distance(dose) > observed.near).count() as f64 / moved.len() as f64;
    if outside > MOST_SHUT_OUT || unmatched > MOST_UNMATCHED {
        return Err(Caveat::MovedOutsideData { variable: treatment.name(), share: outside.max(unmatched) });
    }
    Ok(())
}

/// Whether each row has a fair probability of being in either arm.
pub(super) fn common_rows(arms: [&Arm; 2]) -> Vec<bool> {
    let least = arms.map(|arm| {
        let of_members = arm.scores.iter().zip(&arm.members).filter(|row| *row.1 > 0.0).map(|row| *row.0);
        (LEAST_SCORE * (2.0 * mean(&arm.members)).min(1.0)).max(of_members.fold(1.0, f64::min))
    });
    (0..arms[0].scores.len()).map(|row| arms.iter().zip(least).all(|(arm, least)| arm.scores[row] >= least)).collect()
}

/// The one condition that tells these rows from the others best, if it halves the mistakes of guessing.
pub(super) fn describe(sample: &Sample, covariates: &[usize], is_common: &[bool]) -> Option<String> {
    let table = sample.rows.table;
    let common = is_common.iter().filter(|&&is| is).count();
    let mut fewest = common.min(is_common.len() - common).div_ceil(2);
    let mut best = None;
    for &column in covariates {
        let values = &sample.covariate(column).values;
        let are_categories = table.described(column).levels.kind == Kind::Labels;
        let words = if are_categories { ["equal to", "other than"] } else { ["at most", "above"] };
        let mut rows = Vec::from_iter(0..values.len());
        rows.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        let mut mistakes = common;
        for run in rows.chunk_by(|&a, &b| values[a] == values[b]) {
            let common_in_run = run.iter().filter(|&&row| is_common[row]).count();
            mistakes = if are_categories { common } else { mistakes } + run.len() - 2 * common_in_run;
            for (mistakes, words) in [mistakes, values.len() - mistakes].into_iter().zip(words) {
                if mistakes < fewest {
                    fewest = mistakes;
                    best = Some((column, words, values[run[0]]));
                }
            }
        }
    }
    let (column, words, cell) = best?;
    Some(format!("{} {words} {}", table.names[column], Value::of_cell(cell, &table.described(column).levels)))
}

/// The standardised mean differences between the arms, before and after they get their `weights`.
pub(super) fn balance(sample: &Sample, covariates: &[usize], arms: [&Arm; 2], weights: [&[f64]; 2]) -> Vec<Balance> {
    let plain = arms.map(|arm| Scale { mean: 0.0, deviation: arm.members.iter().sum() }.standardise_all(&arm.members));
    let of_column = |&column: &usize| {
        let lines = sample.codings(column).iter().flat_map(|coding| coding.lines());
        let lines: Vec<Vec<f64>> = lines.map(|values| Scale::of(&values).standardise_all(&values)).collect();
        let [before, after] = [[&plain[0][..], &plain[1][..]], weights].map(|[from, to]| {
            let differences = lines.iter().map(|values| dot(to, values) - dot(from, values));
            least_by(differences, |difference| -difference.abs()).unwrap_or(0.0)
        });
        Balance { name: sample.rows.table.names[column].clone(), before, after }
    };
    covariates.iter().map(of_column).collect()
}

/// How many rows of each arm have a propensity for the second, rather than the first, in each tenth.
pub(super) fn scores_by_tenth(arms: [&Arm; 2]) -> Vec<[usize; 2]> {
    let mut counts = vec![[0; 2]; 10];
    for row in 0..arms[0].members.len() {
        let score = arms[1].scores[row] / (arms[0].scores[row] + arms[1].scores[row]).max(f64::MIN_POSITIVE);
        (0..2).for_each(|arm| counts[((10.0 * score) as usize).min(9)][arm] += arms[arm].members[row] as usize);
    }
    counts
}
