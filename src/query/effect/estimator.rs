//! A cross-fitted, doubly robust estimate of an effect (Chernozhukov and others, 2018).
//!
//! A model of the outcome is averaged over the rows at each value of the cause. Its errors are then
//! regressed on the functions of the cause, less what the adjusted variables predict of those, and
//! that corrects the average. An error in either model is made good by the other.

use nalgebra::{DMatrix, DVector};

use crate::data::{Dataset, Frame};
use crate::error::{Error, Result};
use crate::features::{Design, FitSettings, Formula, Function, Transformation};
use crate::model::CausalModel;
use crate::numeric::parallel;
use crate::numeric::stats::{Scale, mean, spread_rows};
use crate::progress::Watch;

/// Each row is predicted from the other four fifths.
const FOLDS: usize = 5;
/// The models are fitted on at most this many rows. The correction uses all.
const MOST_FITTED: usize = 20_000;

/// The rows of one estimate.
pub(super) struct Sample {
    /// The cause and then the adjusted variables, each with whether it holds classes.
    columns: Vec<(Vec<f64>, bool)>,
    /// For each row, the number of the independent unit that it belongs to.
    units: Vec<usize>,
    /// Whether the units are subjects within which the cause changes.
    is_within_subjects: bool,
}

impl Sample {
    pub fn new(frame: &Frame, cause: usize, adjusted: &[usize], model: &CausalModel) -> Result<Self> {
        let units = model.prepared.unit_numbers(frame);
        let count = units.iter().max().map_or(0, |last| last + 1);
        if frame.height() < Dataset::MIN_ROWS || count < FOLDS {
            return Err(Error::TooFewRows {
                found: count,
                needed: if count < frame.height() { FOLDS } else { Dataset::MIN_ROWS },
            });
        }
        let mut columns = vec![(frame.recorded(cause), frame.levels(cause).labels.len() > 2)];
        columns.extend(adjusted.iter().map(|&v| (frame.raw(v).into_owned(), frame.classes(v).is_some())));
        let mut sample = Self { columns, units, is_within_subjects: false };
        if model.options.group.is_some() {
            // Each subject's mean of the cause stands for all that is fixed for the subject (Mundlak).
            let (cause, has_classes) = &sample.columns[0];
            let means = sample.unit_means(&Scale::of(cause).standardise_all(cause));
            // A cause that hardly changes within subjects can only be compared between them.
            sample.is_within_subjects = Scale::of(&means).deviation < 0.99;
            let is_added = sample.is_within_subjects && !has_classes;
            sample.columns.extend(is_added.then_some((means, false)));
        }
        Ok(sample)
    }

    /// For each row, the mean of these values in its unit.
    fn unit_means(&self, values: &[f64]) -> Vec<f64> {
        let mut sums = vec![(0.0, 0.0); self.rows()];
        for (&unit, value) in self.units.iter().zip(values) {
            sums[unit] = (sums[unit].0 + value, sums[unit].1 + 1.0);
        }
        self.units.iter().map(|&unit| sums[unit].0 / sums[unit].1).collect()
    }

    fn rows(&self) -> usize {
        self.units.len()
    }

    fn on(&self, rows: &[usize]) -> Vec<Vec<f64>> {
        self.columns.iter().map(|(values, _)| rows.iter().map(|&row| values[row]).collect()).collect()
    }

    /// The design of the columns and then the outcome, on some of these rows.
    fn design(&self, outcome: &[f64], rows: &[usize]) -> Design {
        let rows: Vec<usize> = spread_rows(rows.len(), MOST_FITTED).into_iter().map(|i| rows[i]).collect();
        let (values, outcome) = (self.on(&rows), rows.iter().map(|&row| outcome[row]).collect::<Vec<_>>());
        let columns = values.iter().zip(&self.columns).map(|(values, (_, has_classes))| (&values[..], *has_classes));
        Design::new(Frame::of_values(columns.chain([(&outcome[..], false)])), FitSettings::default())
    }
}

/// An effect, in the outcome's units.
#[derive(Debug, Clone, Copy)]
pub(super) struct Estimate {
    pub value: f64,
    pub standard_error: f64,
    /// Whether rows that are alike in the adjusted variables are found at both values.
    pub overlaps: bool,
}

impl Estimate {
    pub const ZERO: Self = Self { value: 0.0, standard_error: 0.0, overlaps: true };

    /// Rubin's rules, for estimates from several draws of the gaps.
    pub fn pooled(draws: &[Self]) -> Self {
        let (values, count) = (Scale::of(&draws.iter().map(|draw| draw.value).collect::<Vec<_>>()), draws.len() as f64);
        let within = draws.iter().fold(0.0f64, |sum, draw| sum.hypot(draw.standard_error)) / count.sqrt();
        let between = values.deviation * ((count + 1.0) / (count - 1.0).max(1.0)).sqrt();
        Self { value: values.mean, standard_error: within.hypot(between), overlaps: draws[0].overlaps }
    }
}

/// The rows of one fold, with the outcome's model from the others.
struct Fold {
    rows: Vec<usize>,
    columns: Vec<Vec<f64>>,
    model: Function,
    /// Takes the model's predictions to the outcome's standard units.
    scale: Scale,
}

impl Fold {
    /// The outcome's mean in the first `count` rows, with the cause as it was or as it is `set`.
    fn predict(&self, set: Option<f64>, count: usize) -> Vec<f64> {
        let cause = set.map_or_else(|| self.columns[0][..count].to_vec(), |value| vec![value; count]);
        let columns: Vec<&[f64]> =
            [&cause[..]].into_iter().chain(self.columns[1..].iter().map(|values| &values[..count])).collect();
        self.model.predict(&columns, count).into_iter().map(|value| self.scale.restore(value)).collect()
    }
}

pub(super) struct Estimator<'a> {
    sample: &'a Sample,
    scale: Scale,
    folds: Vec<Fold>,
    is_additive: bool,
    /// The functions of the cause.
    basis: Vec<Function>,
    /// Their values in each row, and what the adjusted variables leave of those.
    functions: DMatrix<f64>,
    unexplained: DMatrix<f64>,
    /// The outcome less its prediction, in standard units.
    errors: DVector<f64>,
}

impl<'a> Estimator<'a> {
    pub fn new(sample: &'a Sample, outcome: &[f64], watch: &Watch) -> Result<Self> {
        let (n, width, scale) = (sample.rows(), sample.columns.len(), Scale::of(outcome));
        let (outcome, all) = (scale.standardise_all(outcome), (0..n).collect::<Vec<_>>());
        let whole = sample.design(&outcome, &all);
        let formula = whole.fit_with_interactions(&Formula::new(width, (0..width).collect()), 0).formula;
        // A number gets enough functions for the model's bias to be small beside the error: seven at 1,000 rows.
        let column = whole.variable(0, Transformation::Recorded);
        let size = if column.has_classes() {
            column.size()
        } else {
            column.size().min(3 + (n as f64).powf(0.2).round() as usize)
        };
        let basis: Vec<Function> = (0..size).map(|k| whole.basis_function(0, k)).collect();
        let functions = DMatrix::from_vec(
            n,
            size,
            basis.iter().flat_map(|function| function.predict(&[&sample.columns[0].0], n)).collect(),
        );

        let fitted = parallel::try_map(0..FOLDS, |fold| {
            watch.check()?;
            let (rows, others): (Vec<usize>, Vec<usize>) =
                all.iter().partition(|&&row| sample.units[row] % FOLDS == fold);
            let design = sample.design(&outcome, &others);
            let (columns, of_cause) = (sample.on(&rows), Formula::new(0, (1..width).collect()));
            let predicted = predicted_functions(&design, &of_cause, &basis, &columns);
            Ok((
                Fold {
                    model: design.function(&design.fit(&formula)),
                    scale: design.frame().scale(width),
                    rows,
                    columns,
                },
                predicted,
            ))
        })?;
        let (mut unexplained, mut errors, mut folds) = (functions.clone(), DVector::from_vec(outcome), Vec::new());
        for (fold, predicted) in fitted {
            for (i, (&row, mean)) in fold.rows.iter().zip(fold.predict(None, fold.rows.len())).enumerate() {
                errors[row] -= mean;
                (0..size).for_each(|k| unexplained[(row, k)] -= predicted[(i, k)]);
            }
            folds.push(fold);
        }
        if sample.is_within_subjects {
            for values in unexplained.as_mut_slice().chunks_mut(n).chain([errors.as_mut_slice()]) {
                let means = sample.unit_means(values);
                values.iter_mut().zip(means).for_each(|(value, mean)| *value -= mean);
            }
        }
        Ok(Self { sample, scale, folds, is_additive: formula.is_additive(), basis, functions, unexplained, errors })
    }

    /// The effect of moving the cause from each first value to its second.
    pub fn contrasts(&self, pairs: &[(f64, f64)]) -> Vec<Estimate> {
        let inverse = inverse_products(&self.unexplained);
        let (plain, without_adjusting) = (self.regress(&self.unexplained, &inverse), inverse_products(&self.functions));
        let estimate = |&(from, to): &(f64, f64)| {
            let change = DVector::from_iterator(
                self.basis.len(),
                self.basis.iter().map(|f| f.predict(&[[to]], 1)[0] - f.predict(&[[from]], 1)[0]),
            );
            // Adjusting that more than doubles the variance leaves few rows that could have had either value.
            let overlaps = change.dot(&(&inverse * &change)) <= 2.5 * change.dot(&(&without_adjusting * &change));
            let modelled = self.modelled(from, to);
            let spread = Scale::of(modelled.as_slice());
            let (value, influence) = if self.is_additive || spread.deviation == 0.0 {
                self.corrected(&modelled, &self.unexplained, &inverse, &plain, &change)
            } else {
                // Where the effect differs between rows, the size of those differences is corrected too.
                let differences = DVector::from_vec(spread.standardise_all(modelled.as_slice()));
                let mut wider = self.unexplained.clone().insert_column(change.len(), 0.0);
                wider.set_column(
                    change.len(),
                    &(&self.unexplained * (&inverse * &change))
                        .normalize()
                        .component_mul(&differences)
                        .scale((differences.len() as f64).sqrt()),
                );
                let inverse = inverse_products(&wider);
                self.corrected(&modelled, &wider, &inverse, &self.regress(&wider, &inverse), &change.clone().push(0.0))
            };
            let in_units = |value: f64| (value * self.scale.deviation).clamp(f64::MIN, f64::MAX);
            Estimate { value: in_units(value), standard_error: in_units(self.standard_error(&influence)), overlaps }
        };
        parallel::map(pairs, estimate)
    }

    /// The effect in each row, by the outcome's model alone.
    fn modelled(&self, from: f64, to: f64) -> DVector<f64> {
        let mut effects = DVector::zeros(self.sample.rows());
        for fold in &self.folds {
            let count = if self.is_additive { 1 } else { fold.rows.len() };
            let (before, after) = (fold.predict(Some(from), count), fold.predict(Some(to), count));
            fold.rows.iter().enumerate().for_each(|(i, &row)| effects[row] = after[i % count] - before[i % count]);
        }
        effects
    }

    /// The coefficients of the errors on some columns, and what those leave.
    fn regress(&self, columns: &DMatrix<f64>, inverse: &DMatrix<f64>) -> (DVector<f64>, DVector<f64>) {
        let coefficients = inverse * columns.tr_mul(&self.errors);
        let left = &self.errors - columns * &coefficients;
        (coefficients, left)
    }

    /// The corrected effect, and each row's share of its error.
    fn corrected(
        &self,
        modelled: &DVector<f64>,
        columns: &DMatrix<f64>,
        inverse: &DMatrix<f64>,
        (coefficients, left): &(DVector<f64>, DVector<f64>),
        change: &DVector<f64>,
    ) -> (f64, DVector<f64>) {
        let (average, weights) = (mean(modelled.as_slice()), columns * (inverse * change));
        (
            average + change.dot(coefficients),
            weights.component_mul(left) + modelled.add_scalar(-average) / modelled.len() as f64,
        )
    }

    /// From the rows' shares of the error, added up within each unit.
    fn standard_error(&self, influence: &DVector<f64>) -> f64 {
        let mut sums = vec![0.0; self.sample.units.iter().max().map_or(0, |last| last + 1)];
        self.sample.units.iter().zip(influence).for_each(|(&unit, share)| sums[unit] += share);
        let (units, rows) = (sums.len() as f64, influence.len() as f64);
        // The first factor widens the interval about as Student's t does, and the second allows for the coefficients.
        let widening = units / (units - 3.0) * rows / (rows - self.basis.len() as f64).max(1.0);
        (widening * sums.iter().map(|sum| sum * sum).sum::<f64>()).sqrt()
    }
}

/// What the adjusted variables predict of each function of the cause, in the rows of `columns`.
/// The design has its own functions, so its predictions are carried over to those of `basis`.
fn predicted_functions(design: &Design, formula: &Formula, basis: &[Function], columns: &[Vec<f64>]) -> DMatrix<f64> {
    let (cause, rows) = (design.frame().raw(0), columns[0].len());
    let size = design.variable(0, Transformation::Recorded).size().min(basis.len() + 2);
    let own: Vec<Function> = (0..size).map(|k| design.function(&design.fit_target(formula, k))).collect();
    let values = |functions: &[Function]| {
        DMatrix::from_vec(
            cause.len(),
            functions.len(),
            functions.iter().flat_map(|f| f.predict(&[&cause], cause.len())).collect(),
        )
    };
    let (wanted, predicted) =
        (values(basis), own.iter().flat_map(|function| function.predict(&columns[1..], rows)).collect());
    let mut carried = DMatrix::from_vec(rows, size, predicted)
        * (values(&(0..size).map(|k| design.basis_function(0, k)).collect::<Vec<_>>()).tr_mul(&wanted)
            / cause.len() as f64);
    carried.column_iter_mut().zip(wanted.row_mean().iter()).for_each(|(mut column, &mean)| column.add_scalar_mut(mean));
    carried
}

/// The inverse of the columns' cross-products. A slight ridge keeps it finite where nothing varies.
fn inverse_products(columns: &DMatrix<f64>) -> DMatrix<f64> {
    let identity = DMatrix::identity(columns.ncols(), columns.ncols());
    (columns.tr_mul(columns) + &identity * 1e-3).cholesky().map_or(identity, |factor| factor.inverse())
}
