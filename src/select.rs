//! Parents, given an order.

use std::sync::Arc;

use crate::data::{AsDataset, DataTable, Frame};
use crate::error::Result;
use crate::graph::{Allowed, Dag, Knowledge, Order, positions};
use crate::numeric::parallel;
use crate::numeric::stats::least_by;
use crate::progress::{Observer, SharedObserver, Stage};
use crate::regress::{Regressor, Spline};
use crate::score::{Effort, Family, Formula, Request, Residuals, Workspace, check_speed, score_for};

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
    seed: u64,
    knowledge: Knowledge,
    observer: SharedObserver,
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
        Self {
            regressor: Arc::new(regressor),
            within_layers: true,
            seed: 0,
            knowledge: Knowledge::new(),
            observer: SharedObserver::default(),
            allow_slow: false,
        }
    }

    /// Whether an earlier member of the same layer may be a parent. On by default, since a wide η
    /// can put a weak parent in its child's layer.
    pub fn within_layers(mut self, within_layers: bool) -> Self {
        self.within_layers = within_layers;
        self
    }

    /// The seed of the folds, for a regressor that is cross-fitted. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// What is known of the graph beforehand.
    pub fn knowledge(mut self, knowledge: Knowledge) -> Self {
        self.knowledge = knowledge;
        self
    }

    /// Sees the progress, and may cancel the run.
    pub fn observer(mut self, observer: impl Observer + 'static) -> Self {
        self.observer = SharedObserver::new(observer);
        self
    }

    /// Whether to go ahead when the regressor would take more than a few minutes on the table.
    pub fn allow_slow(mut self, allow_slow: bool) -> Self {
        self.allow_slow = allow_slow;
        self
    }

    /// Finds the edges.
    ///
    /// # Errors
    ///
    /// If the table or the knowledge is invalid, the order does not name exactly the table's
    /// columns or goes against a required edge, the regressor fails or would be too slow, or the
    /// observer cancels.
    pub fn select(&self, data: &impl AsDataset, order: &Order) -> Result<Dag> {
        let data = data.as_dataset()?;
        let frame = Frame::new(DataTable::from(&*data))?;
        let allowed = Allowed::new(&self.knowledge, &frame)?;
        let (columns, variables) = (data.names.align(&order.names, "the order")?, frame.variables());
        let variables: Vec<usize> = order.indices().map(|j| variables[columns[j]]).collect();
        allowed.check_order(&variables, &frame)?;
        if !self.allow_slow {
            check_speed(&self.regressor, &frame)?;
        }
        let mut reach = Vec::new();
        for layer in &order.layers {
            let start = reach.len();
            reach.extend((0..layer.len()).map(|place| if self.within_layers { start + place } else { start }));
        }
        let watch = self.observer.watch();
        let score = score_for(&frame, &self.regressor, &watch, self.seed)?;
        let workspace = Workspace { frame: &frame, allowed: &allowed, watch, score: &*score };
        to_dag(&frame, &prune(&workspace, select(&workspace, &variables, |position| reach[position], None)?)?)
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
    // A batch goes in step, so that its variables share fits and progress still shows.
    for batch in parallel::blocks(order.len(), 64) {
        let first = parallel::try_map(batch.clone(), |v| {
            start.map_or_else(|| workspace.bare(v), |start| Ok(start[v].clone()))
        })?;
        let requests = batch.clone().zip(first).map(|(v, family)| Request::anew(family, &order[..reach(positions[v])]));
        families.extend(workspace.improve_all(requests.collect(), Effort::Full)?);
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
pub(crate) fn drop_slight_parents(workspace: &Workspace, mut family: Arc<Family>) -> Result<Arc<Family>> {
    let (score, required) = (workspace.score, workspace.allowed.required(family.child()));
    let least = 0.02 * (workspace.unevenness(&family) * (1.0 / family.variance - 1.0)).min(1.0);
    while least > 0.0 && family.parents().len() > 1 {
        let (left, mut slight) = (score.unexplained(&family.formula)?, Vec::new());
        for &parent in family.parents().iter().filter(|parent| !required.contains(parent)) {
            workspace.watch.check()?;
            let without = family.formula.without(parent);
            let explained = score.unexplained(&without)? - left;
            if explained < least && explained < least * multiple_correlation(workspace, parent, &without.parents)? {
                slight.push((explained, without));
            }
        }
        let Some((_, without)) = least_by(slight, |&(explained, _)| explained) else { break };
        family = score.fit(&without)?;
    }
    Ok(family)
}

fn multiple_correlation(workspace: &Workspace, variable: usize, others: &[usize]) -> Result<f64> {
    Ok((1.0 - workspace.refit(&Formula::new(variable, others.to_vec()))?.variance).max(0.0).sqrt())
}

/// Removes the parents whose evidence rests on a few rows, the weakest first.
///
/// Least squares trusts every row alike. Under heavy tails, an extreme value of the child that
/// happens to meet an extreme value of a candidate looks like a strong effect. The likelihood of
/// `discover` has such tails itself, and needs none of this.
pub(crate) fn prune(workspace: &Workspace, families: Vec<Arc<Family>>) -> Result<Vec<Arc<Family>>> {
    // The weakest parent that is chosen on well-behaved data still has a z-score of 3, but even a
    // perfect fit has a squared one of only about half the rows.
    let (score, needed) = (workspace.score, (workspace.frame.height() as f64 / 5.0).min(9.0));
    parallel::try_map(families, |mut family| {
        loop {
            workspace.watch.check()?;
            let (required, mut supports) = (workspace.allowed.required(family.child()), Vec::new());
            for &parent in family.parents().iter().filter(|parent| !required.contains(parent)) {
                let without = score.fit(&family.formula.without(parent))?;
                supports.push((support(&score.residuals(&family)[0], &score.residuals(&without)[0]), without));
            }
            match least_by(supports, |(support, _)| *support) {
                Some((support, without)) if support < needed => family = without,
                _ => return Ok(family),
            }
        }
    })
}

/// The squared z-score of the covariance between what a parent adds to the fit and the residual
/// without it, with the standard error taken from the rows themselves. A true effect that includes
/// a few huge rows would fail that, so it is also tried with those rows clipped.
fn support(with: &Residuals, without: &Residuals) -> f64 {
    let effect: Vec<f32> = without.values.iter().zip(&with.values).map(|(before, after)| before - after).collect();
    // In mean absolute values, 2.5 is two standard deviations of a Gaussian.
    let clipped = |values: &[f32]| Residuals::new(Residuals::clip(values, 2.5)).values;
    let score = |a: &[f32], b: &[f32]| {
        let share = Residuals::signed_evidence(a, b).max(0.0) / a.len() as f64;
        a.len() as f64 * share / (1.0 - share).max(1e-6)
    };
    score(&effect, &without.values).max(score(&clipped(&effect), &clipped(&without.values)))
}
