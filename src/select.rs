//! Parents, given an order.

use std::sync::Arc;

use crate::data::{AsTable, Frame};
use crate::error::Result;
use crate::graph::{Dag, Order, positions};
use crate::numeric::parallel;
use crate::options::{Options, common_setters};
use crate::progress::Stage;
use crate::regress::{Regressor, Spline};
use crate::score::{Family, Formula, Interactions, Request, Residuals, Workspace, with_regressor};

/// The variables that go in step, so that they share fits and progress still shows.
const BATCH: usize = 64;
/// The most of its effect's variance that a parent may have to explain; see [`drop_slight_parents`].
const MOST_SLIGHT: f64 = 0.02;
/// The weakest parent that is chosen on well-behaved data still has this squared z-score.
const LEAST_SUPPORT: f64 = 9.0;
/// Even a perfect fit has a squared z-score of only about half the rows, so no more than this share is asked.
const MOST_SUPPORT_PER_ROW: f64 = 0.2;
/// Two standard deviations of a normal law, in mean absolute values.
const CLIP: f32 = 2.5;

/// Picks each variable's parents from those before it in an order.
///
/// Parents are added and removed greedily, while that lowers the variable's error by more than
/// chance would among so many candidates. A parent whose evidence rests on a few rows is then
/// removed. Units play no part, so the order may come from anywhere.
///
/// ```
/// use npvar::{EdgeSelector, Order, simulate::Simulation};
///
/// let sample = Simulation::chain(3).sample(500)?;
/// let dag = EdgeSelector::default().select(&sample.data, &Order::new(["x0", "x1", "x2"])?)?;
/// assert_eq!(dag.parents("x2")?, ["x1"]);
/// # Ok::<(), npvar::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct EdgeSelector {
    regressor: Arc<dyn Regressor>,
    within_layers: bool,
    options: Options,
    allow_slow: bool,
}

/// A selector with the [`Spline`] model.
impl Default for EdgeSelector {
    fn default() -> Self {
        Self::new(Spline::default())
    }
}

impl EdgeSelector {
    /// A selector that judges parents by this regressor's held-out error.
    pub fn new(regressor: impl Regressor + 'static) -> Self {
        Self { regressor: Arc::new(regressor), within_layers: true, options: Options::default(), allow_slow: false }
    }

    /// Whether an earlier member of the same layer may be a parent. On by default, since a wide η
    /// can put a weak parent in its child's layer.
    pub fn within_layers(mut self, within_layers: bool) -> Self {
        self.within_layers = within_layers;
        self
    }

    /// Whether to go ahead when the regressor would take more than a few minutes on the table.
    pub fn allow_slow(mut self, allow_slow: bool) -> Self {
        self.allow_slow = allow_slow;
        self
    }

    common_setters!();

    /// Finds the edges.
    ///
    /// # Errors
    ///
    /// If the table or the knowledge is invalid, the order does not name exactly the table's
    /// columns or goes against a required edge, the regressor fails or would be too slow, or the
    /// observer cancels.
    pub fn select(&self, data: &impl AsTable, order: &Order) -> Result<Dag> {
        let mut reach = Vec::new();
        for layer in &order.layers {
            let start = reach.len();
            reach.extend((0..layer.len()).map(|place| if self.within_layers { start + place } else { start }));
        }
        with_regressor(data, &self.regressor, &self.options, self.allow_slow, |workspace| {
            let frame = workspace.frame;
            let (columns, variables) = (frame.names().align(&order.names, "the order")?, frame.variables());
            let variables: Vec<usize> = order.indices().map(|j| variables[columns[j]]).collect();
            workspace.allowed.check_order(&variables, frame)?;
            workspace.build_columns()?;
            to_dag(frame, &prune(workspace, select(workspace, &variables, |position| reach[position], None)?)?)
        })
    }
}

/// Each variable's family. The variable at a position may take parents from `order[..reach(position)]`.
/// `start` may hold a family for each variable to start from, whose parents are all within reach.
pub(crate) fn select(
    workspace: &Workspace,
    order: &[usize],
    reach: impl Fn(usize) -> usize,
    start: Option<&[Arc<Family>]>,
) -> Result<Vec<Arc<Family>>> {
    workspace.watch.begin(Stage::Selecting, order.len())?;
    let (positions, mut families) = (positions(order), Vec::new());
    for batch in parallel::blocks(order.len(), BATCH) {
        let first = parallel::try_map(batch.clone(), |v| {
            start.map_or_else(|| workspace.bare(v), |start| Ok(start[v].clone()))
        })?;
        let candidates: Vec<_> =
            batch.clone().map(|v| workspace.allowed.partners(v, order, &positions, 0..reach(positions[v]))).collect();
        let requests = first.into_iter().zip(&candidates).map(|(family, own)| Request::anew(family, own));
        families.extend(workspace.improve_all(requests.collect(), Interactions::Joint)?);
        workspace.watch.advance(batch.len())?;
    }
    Ok(families)
}

pub(crate) fn to_dag(frame: &Frame, families: &[Arc<Family>]) -> Result<Dag> {
    let parents = |v: usize| families[v].parents().iter().map(|&parent| frame.column(parent)).collect();
    Dag::from_parents(frame.names().clone(), frame.variables().into_iter().map(parents).collect())
}

/// Removes the parents that explain less than the least effect, the weakest first.
///
/// A cause that is measured with error makes its effect's noise uneven, widest where the curve is
/// steep, and anything else that tracks the cause then explains a little more. So the least share of
/// the effect's variance grows from 0 up to a fiftieth: with the unevenness of the noise, with the
/// ratio of signal to noise, and with the parent's multiple correlation with the others.
pub(crate) fn drop_slight_parents(workspace: &Workspace, family: Arc<Family>) -> Result<Arc<Family>> {
    let least = MOST_SLIGHT * (workspace.heteroscedasticity(&family) * (1.0 / family.variance - 1.0)).min(1.0);
    let margin = |family: &Family, parent: usize| {
        if least <= 0.0 || family.parents().len() == 1 {
            return Ok(f64::INFINITY);
        }
        let (score, without) = (workspace.score, family.formula.without(parent));
        let explained = score.unexplained(&without)? - score.unexplained(&family.formula)?;
        let tracking = if explained < least { multiple_correlation(workspace, parent, &without)? } else { 1.0 };
        Ok(explained - least * tracking)
    };
    Ok(workspace.eliminate(family, margin)?.0)
}

/// That of a variable with a formula's parents, on its scale.
fn multiple_correlation(workspace: &Workspace, variable: usize, others: &Formula) -> Result<f64> {
    let formula = Formula::new(variable, others.parents.clone()).on_scale(others.transformation);
    Ok((1.0 - workspace.score.fit(&formula)?.variance).max(0.0).sqrt())
}

/// Removes the parents whose evidence rests on a few rows, the weakest first.
///
/// Least squares trusts every row alike. Under heavy tails, an extreme value of the child that
/// happens to meet an extreme value of a candidate looks like a strong effect. The likelihood of
/// `discover` has such tails itself, and needs none of this.
pub(crate) fn prune(workspace: &Workspace, families: Vec<Arc<Family>>) -> Result<Vec<Arc<Family>>> {
    let (score, needed) = (workspace.score, LEAST_SUPPORT.min(MOST_SUPPORT_PER_ROW * workspace.frame.height() as f64));
    let margin = |family: &Family, parent: usize| {
        let without = score.fit(&family.formula.without(parent))?;
        Ok(support(&score.residuals(family)[0], &score.residuals(&without)[0]) - needed)
    };
    parallel::try_map(families, |family| Ok(workspace.eliminate(family, margin)?.0))
}

/// The squared z-score of the covariance between what a parent adds to the fit and the residual
/// without it, with the standard error taken from the rows themselves. A true effect that includes
/// a few huge rows would fail that, so it is also tried with those rows clipped.
fn support(with: &Residuals, without: &Residuals) -> f64 {
    let effect: Vec<f32> = without.values.iter().zip(&with.values).map(|(before, after)| before - after).collect();
    let clipped = |values: &[f32]| Residuals::new(Residuals::clip(values, CLIP)).values;
    let score = |a: &[f32], b: &[f32]| {
        let share = Residuals::signed_squared_z(a, b).max(0.0) / a.len() as f64;
        a.len() as f64 * share / (1.0 - share).max(f64::EPSILON)
    };
    score(&effect, &without.values).max(score(&clipped(&effect), &clipped(&without.values)))
}
