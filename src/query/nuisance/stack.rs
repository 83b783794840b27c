//! Several cross-fitted models, mixed so as to predict held-out rows best (van der Laan, Polley and Hubbard, 2007).

use std::sync::Arc;

use nalgebra::DMatrix;

use super::additive::Additive;
use super::{Covariate, Predictors, Task};
use crate::error::Result;
use crate::numeric::link::Link;
use crate::numeric::parallel;
use crate::numeric::simd::add_scaled;
use crate::numeric::stats::{Scale, picked, range};
use crate::numeric::trees::{Binned, Booster, Problem, Tree, boost};
use crate::query::Action;
use crate::regress::{Fitted, Regressor, check_predictions};

/// A value of the cause with so many rows also gets models of its own.
const LEAST_ARM: usize = 30;
/// The mixture's weights are found by so many rounds of moving weight between two models.
const ROUNDS: usize = 50;
/// A model with less weight is not worth its predictions.
const LEAST_WEIGHT: f64 = 1e-3;

/// The fit of one fold.
enum Model {
    /// An additive model, and trees for what it leaves. `scale` takes the mean to the target's units.
    Ours {
        additive: Additive,
        trees: Vec<Tree>,
        link: Link,
        scale: Scale,
    },
    Users(Box<dyn Fitted>),
}

impl Model {
    fn means(&self, columns: &[&Covariate], rows: &[usize]) -> Result<Vec<f64>> {
        match self {
            Self::Ours { additive, trees, link, scale } => {
                let mut scores = additive.scores(columns, rows);
                if !trees.is_empty() {
                    let binned: Vec<Binned> = columns.iter().map(|column| column.binned.picked(rows)).collect();
                    trees.iter().for_each(|tree| tree.add_to(&mut scores, &binned));
                }
                Ok(scores.into_iter().map(|score| scale.restore(link.mean(score))).collect())
            }
            Self::Users(_) if rows.is_empty() => Ok(Vec::new()),
            Self::Users(fitted) => Ok(check_predictions(
                fitted.predict(&plain(columns, rows))?,
                rows.len(),
                &["the outcome or the cause"],
            )?
            .as_slice()
            .to_vec()),
        }
    }
}

fn plain(columns: &[&Covariate], rows: &[usize]) -> DMatrix<f64> {
    let all: Vec<Vec<f64>> = columns.iter().flat_map(|column| column.plain(rows)).collect();
    DMatrix::from_vec(rows.len(), all.len(), all.concat())
}

/// A model for each fold.
type Candidate = Arc<[Model]>;
/// Candidates with their weights.
type Mixture = Vec<(f64, Candidate)>;

pub(crate) struct Regression<'a> {
    columns: Vec<&'a Covariate>,
    folds: &'a [usize],
    fold_count: usize,
    /// The values of the cause that have a mixture of their own.
    arms: Vec<(f64, Mixture)>,
    general: Mixture,
    /// No prediction lies beyond these.
    bounds: (f64, f64),
}

impl<'a> Regression<'a> {
    /// `arms` are values of the first column, at which the target may follow the others in ways of its own.
    pub fn fit(predictors: Predictors<'a>, target: &[f64], arms: &[f64]) -> Result<Self> {
        let task = Task { predictors: &predictors, target };
        let rows = task.rows(|_| true);
        let (least, greatest) = range(&picked(target, &rows));
        let is_share = rows.iter().all(|&row| (0.0..=1.0).contains(&target[row])) && (least == 0.0 || greatest == 1.0);
        // A line may run on past the values that were seen, but one far row must not carry a prediction far off.
        let bounds =
            if is_share { (0.0, 1.0) } else { (least - (greatest - least) / 2.0, greatest + (greatest - least) / 2.0) };
        let mut regression = Self {
            columns: predictors.columns.clone(),
            folds: predictors.folds,
            fold_count: predictors.fold_count,
            arms: Vec::new(),
            general: Vec::new(),
            bounds,
        };
        let shared = candidates(&task, &rows, is_share, true)?;
        regression.general = regression.mixture(&task, &rows, shared.clone())?;
        for &arm in arms {
            let rows = task.rows(|row| task.columns[0].values[row] == arm);
            if rows.len() >= LEAST_ARM && task.columns.len() > 1 {
                let all = [shared.clone(), candidates(&task, &rows, is_share, false)?].concat();
                regression.arms.push((arm, regression.mixture(&task, &rows, all)?));
            }
        }
        Ok(regression)
    }

    /// Each row's share, held out, from an additive model alone. It is for a task with one smooth predictor.
    pub fn smooth_share(predictors: &Predictors, target: &[f64]) -> Result<Vec<f64>> {
        let task = &Task { predictors, target };
        let rows = task.rows(|_| true);
        let learner = Learner::new(task, &rows, Link::Logit);
        let candidate = learner.alone(learner.curves()?);
        held_out(&candidate, &task.columns, task.folds, &Vec::from_iter(0..task.target.len()))
    }

    /// The mean in each row, from models that did not see it.
    pub fn held_out(&self) -> Result<Vec<f64>> {
        self.predict(&self.columns, self.folds)
    }

    /// The same, once an action is done to the first column.
    pub fn under(&self, action: Action<f64>) -> Result<Vec<f64>> {
        self.predict(&[&[&self.columns[0].changed(action)], &self.columns[1..]].concat(), self.folds)
    }

    /// That, from the models of all folds together, which predict a single row better.
    pub fn of_all_folds(&self, action: Action<f64>) -> Result<Vec<f64>> {
        let cause = self.columns[0].changed(action);
        let columns = [&[&cause], &self.columns[1..]].concat();
        let mut means = vec![0.0; self.folds.len()];
        for fold in 0..self.fold_count {
            add_scaled(
                &mut means,
                1.0 / self.fold_count as f64,
                &self.predict(&columns, &vec![fold; self.folds.len()])?,
            );
        }
        Ok(means)
    }

    fn predict(&self, columns: &[&Covariate], folds: &[usize]) -> Result<Vec<f64>> {
        let mut means = vec![0.0; folds.len()];
        let arm_of =
            |row: usize| self.arms.iter().position(|arm| arm.0 == columns[0].values[row]).unwrap_or(self.arms.len());
        for (arm, mixture) in self.arms.iter().map(|arm| &arm.1).chain([&self.general]).enumerate() {
            let rows: Vec<usize> = (0..means.len()).filter(|&row| arm_of(row) == arm).collect();
            for (mean, &row) in self.mixed(mixture, columns, folds, &rows)?.into_iter().zip(&rows) {
                means[row] = mean;
            }
        }
        Ok(means)
    }

    fn mixed(&self, mixture: &Mixture, columns: &[&Covariate], folds: &[usize], rows: &[usize]) -> Result<Vec<f64>> {
        let mut means = vec![0.0; rows.len()];
        for (weight, candidate) in mixture {
            let own = held_out(candidate, columns, folds, rows)?;
            means.iter_mut().zip(own).for_each(|(mean, own)| *mean += weight * own.clamp(self.bounds.0, self.bounds.1));
        }
        Ok(means)
    }

    /// The weights, which sum to 1, that give the least squared error on these rows.
    fn mixture(&self, task: &Task, rows: &[usize], candidates: Vec<Candidate>) -> Result<Mixture> {
        let (mut errors, width) = (Vec::new(), (self.bounds.1 - self.bounds.0).max(f64::MIN_POSITIVE));
        for candidate in &candidates {
            let means = self.mixed(&vec![(1.0, candidate.clone())], &task.columns, task.folds, rows)?;
            errors.extend(
                rows.iter().zip(means).map(|(&row, mean)| task.weights[row].sqrt() * (task.target[row] - mean) / width),
            );
        }
        let errors = DMatrix::from_vec(rows.len(), candidates.len(), errors);
        let (products, count) = (crate::numeric::dense::cross_product(&errors, &errors), candidates.len());
        let mut weights = vec![1.0 / count as f64; count];
        for (a, b) in (0..ROUNDS * count).flat_map(|a| (0..a % count).map(move |b| (a % count, b))) {
            let slope: f64 = (0..count).map(|k| weights[k] * (products[(b, k)] - products[(a, k)])).sum();
            let curvature = products[(a, a)] + products[(b, b)] - 2.0 * products[(a, b)];
            let moved = if curvature > 0.0 { (slope / curvature).clamp(-weights[a], weights[b]) } else { 0.0 };
            (weights[a], weights[b]) = ((weights[a] + moved).max(0.0), (weights[b] - moved).max(0.0));
        }
        let total: f64 = weights.iter().filter(|&&weight| weight > LEAST_WEIGHT).sum();
        Ok(weights
            .into_iter()
            .zip(candidates)
            .filter(|part| part.0 > LEAST_WEIGHT)
            .map(|(weight, candidate)| (weight / total, candidate))
            .collect())
    }
}

fn held_out(candidate: &[Model], columns: &[&Covariate], folds: &[usize], rows: &[usize]) -> Result<Vec<f64>> {
    let mut of_fold = vec![Vec::new(); candidate.len()];
    rows.iter().for_each(|&row| of_fold[folds[row]].push(row));
    let by_fold = parallel::try_map(candidate.iter().zip(&of_fold), |(model, rows)| model.means(columns, rows))?;
    let mut taken = vec![0; candidate.len()];
    let next = |&row: &usize| {
        taken[folds[row]] += 1;
        by_fold[folds[row]][taken[folds[row]] - 1]
    };
    Ok(rows.iter().map(next).collect())
}

/// Curves suit smooth effects, trees suit steps and interactions, and a logarithm suits effects that multiply.
fn candidates(task: &Task, rows: &[usize], is_share: bool, with_trees: bool) -> Result<Vec<Candidate>> {
    if let Some(regressor) = task.regressor.filter(|_| !task.columns.is_empty()) {
        return Ok(vec![users(task, rows, regressor)?]);
    }
    let learner = Learner::new(task, rows, if is_share { Link::Logit } else { Link::Identity });
    let curves = learner.curves()?;
    let mut candidates = Vec::new();
    if with_trees {
        let (both, loss) = learner.with_trees(curves, f64::INFINITY)?;
        let constants = vec![Additive::constant(learner.start); task.fold_count];
        candidates.extend([both, learner.with_trees(constants, loss)?.0]);
    } else {
        candidates.push(learner.alone(curves));
    }
    let seen = picked(task.target, rows);
    let (scale, (least, _)) = (Scale::of(&seen), range(&seen));
    // Noise may take a positive mean's values a little below 0.
    if !is_share && scale.mean > 0.0 && least > -scale.deviation {
        let learner = Learner::new(task, rows, Link::Log);
        candidates.push(learner.alone(learner.curves()?));
    }
    Ok(candidates)
}

/// Fits our own models to some rows, under one link.
struct Learner<'a> {
    task: &'a Task<'a>,
    rows: &'a [usize],
    link: Link,
    /// It takes `target` back to the task's.
    scale: Scale,
    target: Vec<f64>,
    /// The score of the mean.
    start: f64,
}

impl<'a> Learner<'a> {
    fn new(task: &'a Task, rows: &'a [usize], link: Link) -> Self {
        let seen = Scale::of(&picked(task.target, rows));
        let scale = match link {
            Link::Identity => seen,
            Link::Logit => Scale { mean: 0.0, deviation: 1.0 },
            Link::Log => Scale { mean: 0.0, deviation: seen.mean },
        };
        let (target, start) = (scale.standardise_all(task.target), link.score(scale.standardise(seen.mean)));
        Self { task, rows, link, scale, target, start }
    }

    fn curves(&self) -> Result<Vec<Additive>> {
        Additive::fit(&Task { target: &self.target, ..*self.task }, self.link, self.rows, self.start)
    }

    fn alone(&self, additive: Vec<Additive>) -> Candidate {
        self.candidate(additive, vec![Vec::new(); self.task.fold_count])
    }

    /// Trees for what the additive models leave, and the held-out loss. They are given up if they cannot reach a `rival`'s.
    fn with_trees(&self, additive: Vec<Additive>, rival: f64) -> Result<(Candidate, f64)> {
        let task = self.task;
        let columns: Vec<&Binned> = task.columns.iter().map(|column| &column.binned).collect();
        let problem = Problem { columns: &columns, target: &self.target, weights: task.weights, link: self.link };
        let booster = |fold: usize| {
            let start = |rows: &[usize]| additive[fold].scores(&task.columns, rows);
            Booster::new(&problem, task.parted(self.rows, fold), fold as u64, start)
        };
        let (trees, loss) = boost(parallel::map(0..task.fold_count, booster), rival, || task.watch.check())?;
        Ok((self.candidate(additive, trees), loss))
    }

    fn candidate(&self, additive: Vec<Additive>, trees: Vec<Vec<Tree>>) -> Candidate {
        let Self { link, scale, .. } = *self;
        additive.into_iter().zip(trees).map(|(additive, trees)| Model::Ours { additive, trees, link, scale }).collect()
    }
}

fn users(task: &Task, rows: &[usize], regressor: &dyn Regressor) -> Result<Candidate> {
    let models = parallel::try_map(0..task.fold_count, |fold| {
        task.watch.check()?;
        let fitted = task.parted(rows, fold).0;
        let target = DMatrix::from_vec(fitted.len(), 1, picked(task.target, &fitted));
        regressor.fit(&plain(&task.columns, &fitted), &target).map(Model::Users)
    })?;
    Ok(models.into())
}
