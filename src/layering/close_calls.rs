//! Settling a close call by looking one step ahead.
//!
//! A weak parent adds so little variance that its child may by chance have the lower estimate.
//! The two orders then differ in which of the two explains the other, and that can be compared
//! far more exactly than two variances can.

use std::sync::Arc;

use crate::error::Result;
use crate::model::{Family, Workspace};
use crate::numeric::parallel;
use crate::numeric::stats::least_by;
use crate::regress::spline::{Candidates, Spec};

/// How far above the least estimate, in standard errors, a variable could still be the true first.
pub(super) const REACH: f64 = 4.0;
/// The lead, in −2 log likelihood, that settles a direction: odds of 20 to 1.
pub(crate) const DECISIVE: f64 = 6.0;

/// The variable of `close` to place next, starting from its first, and the variables that depend
/// on that one and could as well have come before it.
pub(super) fn settle(
    workspace: &Workspace,
    families: &[Arc<Family>],
    placed: &[usize],
    close: &[usize],
) -> Result<(usize, Vec<usize>)> {
    let (mut first, mut tried) = (close[0], Vec::new());
    loop {
        tried.push(first);
        let others: Vec<usize> = close.iter().copied().filter(|&v| v != first).collect();
        let explains = |child: usize, fresh: &[usize]| {
            let permitted = |parent| workspace.allowed.permits(parent, child);
            workspace.model.additions(&families[child], Candidates { all: placed, fresh, permitted: &permitted })
        };
        let added = |spec: &Spec| spec.parents.iter().copied().find(|&parent| !families[first].spec.has(parent));
        let rivals: Vec<usize> = explains(first, &others).iter().filter_map(added).collect();
        let leads =
            parallel::try_map(rivals, |rival| Ok((rival, lead(workspace, &families[first], &families[rival])?)))?;
        let strongest = least_by(leads.iter().filter(|(rival, _)| !tried.contains(rival)), |(_, lead)| *lead);
        match strongest {
            Some(&(rival, lead)) if lead < 0.0 => first = rival,
            _ => {
                return Ok((
                    first,
                    leads.iter().filter(|(_, lead)| *lead < DECISIVE).map(|&(rival, _)| rival).collect(),
                ));
            }
        }
    }
}

/// By how much `first` and then `second` fits better than the reverse, with equal noise variances.
/// It is infinite if neither explains the other, since the order then does not matter.
fn lead(workspace: &Workspace, first: &Family, second: &Family) -> Result<f64> {
    let given = |family: &Family, other: &Family| match workspace.allowed.permits(other.spec.child, family.spec.child) {
        true => workspace.model.fit(&family.spec.with(&[other.spec.child])),
        false => workspace.model.fit(&family.spec),
    };
    let (second_after, first_after) = (given(second, first)?, given(first, second)?);
    if second_after.cost >= second.cost && first_after.cost >= first.cost {
        return Ok(f64::INFINITY);
    }
    let noise_variance = (workspace.variance(first) + workspace.variance(second)) / 2.0;
    let score = |family: &Family| workspace.equal_score(family, noise_variance);
    Ok(score(second) + score(&first_after) - score(first) - score(&second_after))
}
