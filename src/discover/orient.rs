//! Which directions the data decide when the noise variances are free.
//!
//! A direction has direct evidence if a curve or the noise's shape fits clearly better that way,
//! or if the edge is part of a collider. Meek's rules (1995) carry that to other edges. Last, an
//! edge is undecided after all if simply turning it round costs little, or if its child's
//! spread changes with a parent, since the score then misjudges both directions.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::error::Result;
use crate::layering::DECISIVE;
use crate::model::{Effort, Family, Request, Workspace};
use crate::numeric::parallel;
use crate::progress::Stage;
use crate::regress::spline::Spec;

type Marks = BTreeMap<(usize, usize), bool>;

/// For each edge, as (parent, child), whether its direction is decided.
pub(super) fn decided(workspace: &Workspace, families: &[Arc<Family>]) -> Result<Marks> {
    let edges: Vec<_> = families.iter().flat_map(|f| f.spec.parents.iter().map(|&from| (from, f.spec.child))).collect();
    workspace.watch.begin(Stage::Orienting, edges.len())?;
    let changing_spread = super::residuals::changing_spread(workspace, families);
    let tests = parallel::try_map(&edges, |&(from, to)| {
        workspace.watch.advance(1)?;
        if workspace.allowed.settles(from, to) {
            return Ok((true, true));
        }
        if changing_spread.iter().any(|&(.., child)| child == to && workspace.has_density(to)) {
            return Ok((false, false));
        }
        let (parent, child) = (&families[from], &families[to]);
        // A column of few values is scored in another way, which need not tie where the data do.
        let comparable = workspace.has_density(from) && workspace.has_density(to);
        Ok((
            comparable && asymmetry(workspace, parent, child)? > 2.0 * DECISIVE,
            cost_of_turning(workspace, families, from, to)? > DECISIVE,
        ))
    })?;
    let firm: Marks = edges.iter().zip(&tests).map(|(&edge, &(_, firm))| (edge, firm)).collect();
    let adjacent = |a: usize, b: usize| families[a].spec.has(b) || families[b].spec.has(a);
    let in_collider = |(from, to): (usize, usize)| {
        families[to].spec.parents.iter().any(|&other| other != from && !adjacent(other, from) && firm[&(other, to)])
    };
    let direct =
        edges.iter().zip(&tests).map(|(&edge, &(asymmetric, firm))| (edge, firm && (asymmetric || in_collider(edge))));
    let mut marks: Marks = direct.collect();
    loop {
        let follows = |&&(from, to): &&(usize, usize)| {
            let is = |a: usize, b: usize| marks.get(&(a, b)) == Some(&true);
            let (above, beside) = (&families[from].spec.parents, &families[to].spec.parents);
            let beside = || beside.iter().copied().filter(|&other| is(other, to) && adjacent(other, from));
            let no_new_collider = above.iter().any(|&other| is(other, from) && !adjacent(other, to));
            let no_cycle = beside().any(|other| is(from, other));
            let neither = beside().any(|a| {
                beside().any(|b| a != b && !adjacent(a, b))
                    || families[a].spec.parents.iter().any(|&b| is(b, a) && adjacent(b, from) && !adjacent(b, to))
            });
            !is(from, to) && firm[&(from, to)] && (no_new_collider || no_cycle || neither)
        };
        let newly: Vec<_> = edges.iter().filter(follows).collect();
        if newly.is_empty() {
            return Ok(marks);
        }
        marks.extend(newly.into_iter().map(|&edge| (edge, true)));
    }
}

/// How much better the edge fits than its reverse, when both ends get the other parents of both.
/// A linear model with Gaussian noise then fits exactly as well either way.
fn asymmetry(workspace: &Workspace, parent: &Family, child: &Family) -> Result<f64> {
    let (from, to) = (parent.spec.child, child.spec.child);
    let shared: Vec<usize> =
        parent.spec.parents.iter().chain(&child.spec.parents).copied().filter(|&v| v != from).collect();
    let score = |spec: Spec| Ok(workspace.free_score(&*workspace.model.fit(&spec)?));
    let (first, second) = (Spec::new(from, shared.clone()), Spec::new(to, shared));
    Ok(score(second.clone())? + score(first.with(&[to]))? - score(first)? - score(second.with(&[from]))?)
}

/// How far the score rises if the edge is turned round, and both ends choose again from the parents
/// that they had between them.
fn cost_of_turning(workspace: &Workspace, families: &[Arc<Family>], from: usize, to: usize) -> Result<f64> {
    let (parent, child) = (&families[from], &families[to]);
    let mut candidates = child.spec.with(&parent.spec.parents).without(from).parents;
    let score = |spec: Spec, candidates: &[usize]| {
        let family = workspace.improve(Request::anew(workspace.model.fit(&spec)?, candidates), Effort::Single)?;
        Ok(workspace.free_score(&family))
    };
    let first = score(child.spec.without(from), &candidates)?;
    candidates.push(to);
    let second = score(parent.spec.with(&[to]), &candidates)?;
    Ok(first + second - workspace.free_score(parent) - workspace.free_score(child))
}
