//! A fitted formula as a function of new rows.

use std::sync::Arc;

use super::column::{Factors, Input, narrowed, widened};
use super::design::{Design, Term};
use super::fit::Form;
use super::pair::Pair;
use super::{Fit, Formula};
use crate::numeric::basis::Curve;
use crate::numeric::gaussian::Bumps;
use crate::numeric::simd::add_scaled;
use crate::numeric::stats::stretched;

/// The mean of a child's target given its parents, free of the rows that it was fitted on.
pub(crate) struct Function {
    /// The parents', in the formula's order.
    inputs: Vec<Input>,
    parts: Vec<Part>,
}

/// Parents go by their place in the formula.
enum Part {
    Main(usize, Curve),
    Pair(usize, usize, Arc<Pair>, Vec<f64>),
    Joint(Bumps, Vec<f64>),
}

impl Design {
    pub fn function(&self, fit: &Fit) -> Function {
        match &fit.form {
            Form::Terms(terms) => {
                self.sum_of_terms(&fit.formula, terms.iter().map(|fitted| (fitted.term, &fitted.coefficients[..])))
            }
            Form::Joint(bumps, coefficients) => Function {
                inputs: self.inputs(&fit.formula),
                parts: vec![Part::Joint(bumps.clone(), coefficients.clone())],
            },
        }
    }

    /// The function with these coefficients for a formula's terms.
    pub fn sum_of_terms<'a>(&self, formula: &Formula, terms: impl Iterator<Item = (Term, &'a [f64])>) -> Function {
        let place = |j: usize| formula.parents.partition_point(|&v| self.column_of(v, formula.transformation) < j);
        let mut parts = Vec::new();
        for (term, coefficients) in terms.filter(|(_, coefficients)| !coefficients.is_empty()) {
            parts.push(match term {
                Term::Main(j) => Part::Main(place(j), self.column(j).basis.curve(coefficients)),
                Term::Pair(a, b) => Part::Pair(place(a), place(b), self.pair(a, b), coefficients.to_vec()),
            });
        }
        Function { inputs: self.inputs(formula), parts }
    }

    pub fn smooth_functions(&self, formula: &Formula) -> SmoothFunctions {
        let of_parent = |&v: &usize| self.variable(v, formula.transformation).factors.clone();
        SmoothFunctions { inputs: self.inputs(formula), factors: formula.parents.iter().map(of_parent).collect() }
    }

    fn inputs(&self, formula: &Formula) -> Vec<Input> {
        formula.parents.iter().map(|&v| self.variable(v, formula.transformation).input.clone()).collect()
    }
}

/// Each parent's [smooth functions](super::column::Column::smooth_functions), as functions of new rows.
pub(crate) struct SmoothFunctions {
    inputs: Vec<Input>,
    factors: Vec<Factors>,
}

impl SmoothFunctions {
    /// The values of each, from parents as [`Function::predict`] takes them.
    pub fn evaluate(&self, parents: &[&[f64]], rows: usize) -> Vec<Vec<f64>> {
        let mut all = Vec::new();
        for ((input, factors), values) in self.inputs.iter().zip(&self.factors).zip(parents) {
            for function in factors.evaluate(&narrowed(&input.of(values)), 2) {
                all.push(stretched(&widened(&function), rows).into_owned());
            }
        }
        all
    }
}

impl Function {
    /// The target's mean in so many rows, from the recorded values or classes of each parent. A parent
    /// with fewer values has each of them in as many consecutive rows as it takes.
    pub fn predict(&self, parents: &[impl AsRef<[f64]>], rows: usize) -> Vec<f64> {
        let columns: Vec<Vec<f64>> =
            self.inputs.iter().zip(parents).map(|(input, values)| input.of(values.as_ref())).collect();
        let mut means = vec![0.0; rows];
        for part in &self.parts {
            match part {
                Part::Main(j, curve) => add_scaled(&mut means, 1.0, &stretched(&curve.at(&columns[*j]), rows)),
                Part::Pair(a, b, pair, coefficients) => {
                    let ([a, b], mut values) =
                        ([*a, *b].map(|j| narrowed(&stretched(&columns[j], rows))), vec![0.0; rows]);
                    pair.add_values(&mut values, [&a, &b], coefficients);
                    add_scaled(&mut means, 1.0, &widened(&values));
                }
                Part::Joint(bumps, coefficients) => {
                    let columns: Vec<Vec<f64>> = columns.iter().map(|column| stretched(column, rows).into()).collect();
                    means = bumps.predict(&columns, rows, coefficients);
                }
            }
        }
        means
    }
}
