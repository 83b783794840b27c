//! A fitted formula as a function of new rows.

use super::column::{Factors, Input, narrowed, widened};
use super::design::{Design, Term};
use super::fit::Form;
use super::pair::Surface;
use super::{Fit, Formula};
use crate::numeric::basis::Curve;
use crate::numeric::gaussian::Bumps;
use crate::numeric::simd::add_scaled;
use crate::numeric::stats::stretched;

/// The mean of a child's target given its parents, free of the rows that it was fitted on.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Function {
    /// The parents', in the formula's order.
    inputs: Vec<Input>,
    parts: Vec<Part>,
}

/// Parents go by their place in the formula.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
enum Part {
    Main(usize, Curve),
    Pair(usize, usize, Surface),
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
                Term::Pair(a, b) => Part::Pair(place(a), place(b), self.pair(a, b).surface(coefficients)),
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
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct SmoothFunctions {
    inputs: Vec<Input>,
    factors: Vec<Factors>,
}

impl SmoothFunctions {
    #[cfg(feature = "serde")]
    pub fn is_valid(&self, parents: usize) -> bool {
        self.inputs.len() == parents
            && self.factors.len() == parents
            && self.inputs.iter().all(Input::is_valid)
            && self.factors.iter().all(Factors::is_valid)
    }

    /// The values of each in one row.
    pub fn evaluate_one(&self, parents: &[impl AsRef<[f64]>]) -> impl Iterator<Item = f64> {
        self.inputs.iter().zip(&self.factors).zip(parents).flat_map(|((input, factors), values)| {
            let mut two = [0.0; 2];
            factors.evaluate_one(input.of_one(values.as_ref()[0]) as f32, &mut two);
            two.into_iter().take(factors.len()).map(f64::from)
        })
    }

    /// The values of each, from parents as [`Function::predict`] takes them.
    pub fn evaluate(&self, parents: &[impl AsRef<[f64]>], rows: usize) -> Vec<Vec<f64>> {
        let mut all = Vec::new();
        for ((input, factors), values) in self.inputs.iter().zip(&self.factors).zip(parents) {
            for function in factors.evaluate(&narrowed(&input.of(values.as_ref())), 2) {
                all.push(stretched(&widened(&function), rows).into_owned());
            }
        }
        all
    }
}

impl Function {
    #[cfg(feature = "serde")]
    pub fn is_valid(&self, parents: usize) -> bool {
        let is_valid = |part: &Part| match part {
            Part::Main(j, curve) => *j < parents && curve.is_valid(),
            Part::Pair(a, b, surface) => *a < parents && *b < parents && surface.is_valid(),
            Part::Joint(bumps, coefficients) => bumps.is_valid(parents, coefficients),
        };
        self.inputs.len() == parents && self.inputs.iter().all(Input::is_valid) && self.parts.iter().all(is_valid)
    }

    /// The target's mean in this many rows, from the recorded values or classes of each parent. A parent
    /// with fewer values has each of them in as many consecutive rows as it takes.
    pub fn predict(&self, parents: &[impl AsRef<[f64]>], rows: usize) -> Vec<f64> {
        if rows == 1 {
            return vec![self.predict_one(parents)];
        }
        let columns: Vec<Vec<f64>> =
            self.inputs.iter().zip(parents).map(|(input, values)| input.of(values.as_ref())).collect();
        let mut means = vec![0.0; rows];
        for part in &self.parts {
            match part {
                Part::Main(j, curve) => add_scaled(&mut means, 1.0, &stretched(&curve.at(&columns[*j]), rows)),
                Part::Pair(a, b, surface) => {
                    let ([a, b], mut values) =
                        ([*a, *b].map(|j| narrowed(&stretched(&columns[j], rows))), vec![0.0; rows]);
                    surface.add_values(&mut values, [&a, &b]);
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

    /// The same for one row, to the last bit, without the buffers that make many rows quick.
    fn predict_one(&self, parents: &[impl AsRef<[f64]>]) -> f64 {
        let input = |j: usize| self.inputs[j].of_one(parents[j].as_ref()[0]);
        let value = |part: &Part| match part {
            Part::Main(j, curve) => curve.at_one(input(*j)),
            Part::Pair(a, b, surface) => surface.at_one([input(*a), input(*b)]),
            Part::Joint(bumps, coefficients) => {
                bumps.predict_one(&Vec::from_iter((0..parents.len()).map(input)), coefficients)
            }
        };
        self.parts.iter().map(value).fold(0.0, |sum, value| sum + value)
    }
}
