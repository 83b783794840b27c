//! A fitted formula as a function of new rows.

use std::sync::Arc;

use super::Fit;
use super::column::Input;
use super::design::{Design, Term};
use super::fit::Form;
use super::pair::Pair;
use crate::numeric::basis::Curve;
use crate::numeric::gaussian::Bumps;
use crate::numeric::simd::add_scaled;
use crate::numeric::stats::stretched;

/// The mean of a child's target given its parents, free of the rows that it was fitted on.
pub(crate) struct Function {
    /// The parents', in the formula's order.
    inputs: Vec<Input>,
    parts: Vec<Part>,
    child: (Input, Curve),
    /// The residual variance, as a share of the target's.
    pub variance: f64,
}

/// Parents go by their place in the formula.
enum Part {
    Main(usize, Curve),
    Pair(usize, usize, Arc<Pair>, Vec<f64>),
    Joint(Bumps, Vec<f64>),
}

impl Design {
    pub fn function(&self, fit: &Fit) -> Function {
        let formula = &fit.formula;
        let columns: Vec<usize> = formula.parents.iter().map(|&v| self.column_of(v, formula.transformation)).collect();
        let place = |column: usize| columns.partition_point(|&other| other < column);
        let mut parts = Vec::new();
        match &fit.form {
            Form::Joint(bumps, coefficients) => parts.push(Part::Joint(bumps.clone(), coefficients.clone())),
            Form::Terms(terms) => parts.extend(terms.iter().map(|fitted| match fitted.term {
                Term::Main(j) => Part::Main(place(j), self.column(j).basis.curve(&fitted.coefficients)),
                Term::Pair(a, b) => Part::Pair(place(a), place(b), self.pair(a, b), fitted.coefficients.clone()),
            })),
        }
        let child = self.variable(formula.child, formula.transformation);
        let target: Vec<f64> = (0..=fit.target).map(|k| f64::from(k == fit.target)).collect();
        Function {
            inputs: columns.iter().map(|&j| self.column(j).input.clone()).collect(),
            parts,
            child: (child.input.clone(), child.basis.curve(&target)),
            variance: fit.variance,
        }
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
                Part::Pair(a, b, pair, coefficients) => pair.add_values(
                    &mut means,
                    &stretched(&columns[*a], rows),
                    &stretched(&columns[*b], rows),
                    coefficients,
                ),
                Part::Joint(bumps, coefficients) => {
                    let columns: Vec<Vec<f64>> = columns.iter().map(|column| stretched(column, rows).into()).collect();
                    means = bumps.predict(&columns, rows, coefficients);
                }
            }
        }
        means
    }

    /// The target itself, from the child's recorded values or classes.
    pub fn target(&self, child: &[f64]) -> Vec<f64> {
        let (input, curve) = &self.child;
        curve.at(&input.of(child))
    }
}
