//! The least-squares fit of a [`Formula`], and its residuals.

use super::column::ColumnBasis;
use super::design::{Design, Term};
use super::terms::{FittedTerm, LEAST_VARIANCE};
use super::{Formula, Residuals};
use crate::numeric::gaussian::{Bumps, RIDGES};
use crate::numeric::moments::subtract_values;
use crate::numeric::single::add_combinations;

/// The length scales of a joint smooth, in standard deviations of each parent.
pub(super) const LENGTH_SCALES: [f64; 6] = [0.5, 0.75, 1.1, 1.6, 2.4, 3.6];

/// A spline follows a smooth curve to within this share of its variance. Which way round it misses by less means nothing.
const LEAST_MISFIT: f64 = 1e-5;

/// A curve of more functions is quicker to evaluate as one piecewise cubic.
const FEW_FUNCTIONS: usize = 6;

/// Up to about this many coefficients, gathering the cross-products takes longer than solving them.
const FEW_COEFFICIENTS: usize = 25;

pub(crate) struct Fit {
    pub formula: Formula,
    /// The residual variance, as a share of the target's variance.
    pub variance: f64,
    /// What the model's freedom adds to −2 log marginal likelihood, with the parents' penalty.
    pub complexity: f64,
    /// Which function of the child was fitted: 0 for its line, or the number of a contrast.
    pub(super) target: usize,
    pub(super) form: Form,
}

pub(super) enum Form {
    Terms(Vec<FittedTerm>),
    /// The bumps, and the constant, the slopes and the heights.
    Joint(Bumps, Vec<f64>),
}

impl Fit {
    /// How many times [`Formula::work`] it took. Time goes as the cube of the coefficients, once they are many.
    pub fn excess_work(&self) -> usize {
        let Form::Terms(terms) = &self.form else { return 1 };
        let curves = terms.iter().filter(|own| matches!(own.term, Term::Main(_)));
        (curves.map(|own| own.coefficients.len()).sum::<usize>() / FEW_COEFFICIENTS).max(1)
    }
}

/// The rank of a joint smooth: 40 for each parent after the first up to 120, and less on few rows.
/// Time goes as its square, and twice the rank found no more edges at 100,000 rows.
fn joint_rank(rows: f64, parents: usize) -> usize {
    ((40 * (parents - 1).min(3)) as f64 * (rows / 1000.0).powf(0.15).min(1.0)) as usize
}

impl Design {
    /// The fit of a child that is a number.
    pub fn fit(&self, formula: &Formula) -> Fit {
        self.fit_target(formula, 0)
    }

    /// The fit of one of the child's [targets](super::column::Column::targets).
    pub fn fit_target(&self, formula: &Formula, target: usize) -> Fit {
        let (n, parents) = (self.effective_rows(), formula.parents.len());
        let child = self.column_of(formula.child, formula.transformation);
        let (form, unexplained, complexity) = match formula.joint {
            None => {
                let fitted = self.fit_terms(&self.terms(formula), child, target);
                (Form::Terms(fitted.terms), fitted.unexplained, fitted.complexity)
            }
            Some(scale) => {
                let rows = self.frame().height();
                let (predictors, values) =
                    (self.predictors(formula, rows), self.column(child).function_on(target, 0..rows));
                let bumps = Bumps::new(&predictors, joint_rank(n, parents), LENGTH_SCALES[scale]);
                let solution = bumps.fit_weighted(&predictors, &[values], &RIDGES, self.settings.weight).remove(0);
                let choice = 2.0 * ((LENGTH_SCALES.len() * RIDGES.len()) as f64).ln();
                let complexity = solution.complexity
                    + choice
                    + self.least_interaction()
                    + parents as f64 * self.levels.slope_penalty();
                (Form::Joint(bumps, solution.coefficients), solution.unexplained, complexity)
            }
        };
        // Each line takes a degree of freedom from the residual, which raises n log variance by 1.
        let variance = (unexplained / (n - parents as f64).max(1.0)).max(LEAST_VARIANCE);
        let complexity = self.complexity_penalty(complexity - parents as f64, parents);
        Fit { formula: formula.clone(), variance, complexity, target, form }
    }

    fn predictors(&self, formula: &Formula, rows: usize) -> Vec<Vec<f64>> {
        let line = |&parent: &usize| self.variable(parent, formula.transformation).function_on(0, 0..rows);
        formula.parents.iter().map(line).collect()
    }

    /// −2 log marginal likelihood under Gaussian noise, up to a constant.
    pub fn gaussian_score(&self, fit: &Fit) -> f64 {
        self.effective_rows() * fit.variance.ln() + fit.complexity
    }

    /// The least variance that a fit can be known to leave, since its child and its parents are
    /// each recorded only to within an interval. It makes an exact formula score the same whichever
    /// of its variables is the child.
    pub fn least_variance(&self, fit: &Fit) -> f64 {
        let is_curved = matches!(&fit.form, Form::Terms(terms) if terms.iter().any(|term| term.coefficients.len() > 1));
        let least = if is_curved { LEAST_MISFIT } else { 10.0 * LEAST_VARIANCE };
        let error = |v: usize| self.variable(v, fit.formula.transformation).rounding.max(least);
        let slope = |k: usize| match &fit.form {
            Form::Terms(terms) => terms[k].coefficients[0],
            Form::Joint(..) => 0.0,
        };
        let of_parents = fit.formula.parents.iter().enumerate().map(|(k, &parent)| slope(k).powi(2) * error(parent));
        error(fit.formula.child) + of_parents.sum::<f64>()
    }

    /// The residuals on the sample.
    pub fn residuals(&self, fit: &Fit) -> Residuals {
        let rows = self.sample().len();
        let mut values = self.variable(fit.formula.child, fit.formula.transformation).function(fit.target).to_vec();
        let (mut functions, mut weights) = (Vec::with_capacity(64), Vec::with_capacity(64));
        match &fit.form {
            Form::Joint(bumps, coefficients) => {
                let fitted = bumps.predict(&self.predictors(&fit.formula, rows), rows, coefficients);
                values.iter_mut().zip(fitted).for_each(|(value, fitted)| *value -= fitted as f32);
            }
            Form::Terms(terms) => {
                for FittedTerm { term, coefficients, .. } in terms {
                    let negated = coefficients.iter().map(|coefficient| -coefficient);
                    match *term {
                        Term::Main(j) if coefficients.len() > FEW_FUNCTIONS => {
                            let ColumnBasis { basis, places, .. } = self.column(j);
                            subtract_values(&mut values, places, &basis.combine(coefficients));
                        }
                        Term::Main(j) => {
                            let column = self.column(j);
                            functions.extend((0..coefficients.len()).map(|k| column.function(k)));
                            weights.extend(negated.map(|weight| weight as f32));
                        }
                        Term::Pair(a, b) => {
                            let [x, y] = self.columns(a, b).map(|column| column.values(0..rows));
                            self.pair(a, b).surface(&negated.collect::<Vec<_>>()).add_values(&mut values, [&x, &y]);
                        }
                    }
                }
            }
        }
        add_combinations(std::slice::from_mut(&mut values), &functions, &weights);
        Residuals::new(values)
    }
}
