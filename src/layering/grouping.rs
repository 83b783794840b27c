//! Tuning: variables that were placed one at a time are grouped into layers afterwards.

use super::Peel;
use crate::error::Result;
use crate::graph::group_by_depth;
use crate::numeric::stats::least_by;
use crate::score::{Arrangement, Workspace};

/// A variable goes one layer past each predictor without which its variance would be η higher, and
/// no earlier than any other predictor.
pub(super) fn into_layers(workspace: &Workspace, arrangement: &Arrangement, eta: f64) -> Result<Vec<Peel>> {
    let Arrangement { order, families, .. } = arrangement;
    let shares = workspace.without_each_parent(families)?;
    let (mut depths, mut gaps) = (vec![0; order.len()], vec![Vec::new(); order.len()]);
    for &v in order {
        let known = arrangement.before(v).iter().filter(|&&u| workspace.allowed.must_precede(u, v));
        depths[v] = known.map(|&u| depths[u] + 1).max().unwrap_or(0);
        for (&parent, share) in families[v].parents().iter().zip(&shares[v]) {
            let without = share * workspace.frame.variance(v);
            let needed = without - workspace.variance(&families[v]) >= eta;
            depths[v] = depths[v].max(depths[parent] + usize::from(needed));
            gaps[parent].extend(needed.then(|| without - workspace.variance(&families[parent])));
        }
    }
    let layer = |variables: Vec<usize>| {
        let gap = least_by(variables.iter().flat_map(|&v| gaps[v].iter().copied()), |&gap| gap);
        Peel { variables, eta: Some(eta), gap }
    };
    Ok(group_by_depth(order.iter().copied(), &depths).into_iter().map(layer).collect())
}
