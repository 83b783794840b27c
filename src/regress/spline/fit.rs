//! The fit of a [`Spec`], its residuals, and the function that it defines.

use std::sync::Arc;

use super::Spec;
use super::design::{Design, Term};
use super::pair::Pair;
use super::screen::Residuals;
use super::terms::{FittedTerm, LEAST_VARIANCE};
use crate::numeric::basis::Curve;
use crate::numeric::gaussian::{Bumps, RIDGES};
use crate::numeric::memo::LazyNumbers;
use crate::numeric::{moments, parallel};

/// The length scales of a joint smooth, in standard deviations of each parent.
pub(super) const LENGTH_SCALES: [f64; 6] = [0.5, 0.75, 1.1, 1.6, 2.4, 3.6];
/// The cost of choosing a joint smooth, its length scale and its ridge.
const JOINT_CHOICE_COST: f64 = 6.0;

pub(crate) struct Fit {
    pub spec: Spec,
    /// The residual variance, as a share of the child's variance.
    pub variance: f64,
    /// What the model's freedom adds to −2 log marginal likelihood, with the parents' price.
    pub complexity: f64,
    pub(super) form: Form,
    /// What each candidate promises to add. A search asks for the same ones many times.
    pub(super) promises: LazyNumbers,
}

pub(super) enum Form {
    Terms(Vec<FittedTerm>),
    Joint(Bumps, Vec<f64>),
}

/// The rank of a joint smooth: 40 for each parent after the first up to 120, and less on few rows.
/// Time goes as its square, and twice the rank found no more edges at 100,000 rows.
fn joint_rank(rows: usize, parents: usize) -> usize {
    let share = (rows as f64 / 1000.0).powf(0.15).min(1.0);
    ((40 * (parents - 1).min(3)) as f64 * share) as usize
}

impl Design {
    pub fn fit(&self, spec: &Spec) -> Fit {
        let (n, parents) = (self.rows as f64, spec.parents.len() as f64);
        let (form, unexplained, complexity) = match spec.joint {
            None => {
                let fitted = self.fit_terms(spec);
                (Form::Terms(fitted.terms), fitted.unexplained, fitted.complexity)
            }
            Some(scale) => {
                let columns =
                    parallel::map(spec.parents.iter().chain([&spec.child]), |&j| self.values(j, 0..self.rows));
                let (predictors, child) = columns.split_at(spec.parents.len());
                let bumps = Bumps::new(predictors, joint_rank(self.rows, predictors.len()), LENGTH_SCALES[scale]);
                let solution = bumps.fit(predictors, child, &RIDGES).remove(0);
                let complexity = solution.complexity + JOINT_CHOICE_COST + parents * self.levels.line_cost();
                (Form::Joint(bumps, solution.coefficients), solution.unexplained, complexity)
            }
        };
        // Each line takes a degree of freedom from the residual. The factor on the complexity is
        // the small-sample correction, which matters only when parents are many for the rows.
        let variance = (unexplained / (n - parents).max(1.0)).max(LEAST_VARIANCE);
        let complexity = (complexity + parents * (self.price() - 1.0)) * n / (n - 2.0 * parents).max(1.0);
        Fit { spec: spec.clone(), variance, complexity, form, promises: LazyNumbers::default() }
    }

    /// −2 log marginal likelihood, up to a constant.
    pub fn cost(&self, fit: &Fit) -> f64 {
        self.rows as f64 * fit.variance.ln()
            + fit.complexity
            + fit.spec.parents.len() as f64 * self.strength_price(fit.variance)
    }

    /// The residuals on the sketch.
    pub fn residuals(&self, fit: &Fit) -> Residuals {
        let rows = self.sketch().len();
        let values = |column: usize| self.columns[column].line.iter().map(|&x| f64::from(x)).collect::<Vec<_>>();
        let fitted = match &fit.form {
            Form::Joint(bumps, coefficients) => bumps.predict(
                &fit.spec.parents.iter().map(|&parent| values(parent)).collect::<Vec<_>>(),
                rows,
                coefficients,
            ),
            Form::Terms(terms) => {
                let mut fitted = vec![0.0; rows];
                for FittedTerm { term, coefficients, .. } in terms {
                    match *term {
                        Term::Curve(j) => {
                            let column = &self.columns[j];
                            moments::add_values(&mut fitted, &column.places, 0, &column.basis.combine(coefficients));
                        }
                        Term::Pair(a, b) => {
                            self.pair(a, b).add_values(&mut fitted, &values(a), &values(b), coefficients)
                        }
                    }
                }
                fitted
            }
        };
        Residuals::new(
            self.columns[fit.spec.child].line.iter().zip(fitted).map(|(&y, fitted)| y - fitted as f32).collect(),
        )
    }

    /// The fitted function, free of the training rows.
    pub(super) fn function(&self, fit: &Fit) -> Function {
        let part = |FittedTerm { term, coefficients, .. }: &FittedTerm| match *term {
            Term::Curve(j) => Part::Curve(j, self.columns[j].basis.curve(coefficients)),
            Term::Pair(a, b) => Part::Pair(a, b, self.pair(a, b), coefficients.clone()),
        };
        Function(match &fit.form {
            Form::Terms(terms) => terms.iter().map(part).collect(),
            Form::Joint(bumps, coefficients) => {
                vec![Part::Joint(fit.spec.parents.clone(), bumps.clone(), coefficients.clone())]
            }
        })
    }
}

pub(super) struct Function(Vec<Part>);

enum Part {
    Curve(usize, Curve),
    Pair(usize, usize, Arc<Pair>, Vec<f64>),
    Joint(Vec<usize>, Bumps, Vec<f64>),
}

impl Function {
    pub fn predict(&self, columns: &[Vec<f64>]) -> Vec<f64> {
        let mut values = vec![0.0; columns[0].len()];
        for part in &self.0 {
            match part {
                Part::Curve(j, curve) => {
                    values.iter_mut().zip(&columns[*j]).for_each(|(value, &x)| *value += curve.at(x))
                }
                Part::Pair(a, b, pair, coefficients) => {
                    pair.add_values(&mut values, &columns[*a], &columns[*b], coefficients)
                }
                Part::Joint(parents, bumps, coefficients) => {
                    let predictors: Vec<Vec<f64>> = parents.iter().map(|&j| columns[j].clone()).collect();
                    values = bumps.predict(&predictors, values.len(), coefficients);
                }
            }
        }
        values
    }
}
