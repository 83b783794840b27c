//! The fits from cross-products, against least squares on the dense design matrix.

use nalgebra::{DMatrix, DVector};

use super::fit::Form;
use super::{Design, FitSettings, Formula, Residuals, Term, Transformation};
use crate::data::{AsTable, DataTable, Frame};
use crate::simulate::{Mechanism, Simulation};

/// A term's first functions, as the columns of a matrix.
fn dense(design: &Design, term: Term, count: usize) -> DMatrix<f64> {
    let rows = 0..design.frame().height();
    match term {
        Term::Main(j) => DMatrix::from_vec(
            rows.len(),
            count,
            (0..count).flat_map(|k| design.column(j).function_on(k, rows.clone())).collect(),
        ),
        Term::Pair(a, b) => {
            let functions = design.pair(a, b).functions(design.columns(a, b), rows.clone(), count);
            DMatrix::from_vec(rows.len(), count, functions.concat()).cast()
        }
    }
}

fn tables(share_of_labels: f64) -> impl Iterator<Item = DataTable> {
    let simulation = Simulation::erdos_renyi(4, 6).mechanism(Mechanism::JointGp).labels(share_of_labels);
    (0..6).map(move |seed| simulation.clone().seed(seed).sample_table(400).unwrap().data)
}

#[test]
fn fixed_curves_match_dense_least_squares() {
    let mut compared = 0;
    let (sum, with_pair) = (Formula::new(0, vec![1, 2, 3]), Formula::new(3, vec![0]).with_pair(1, 2));
    for table in tables(0.3) {
        // Short curves and long ones reach the residuals in different ways.
        for (size, formula) in
            [(4, sum.clone()), (9, sum.clone()), (4, with_pair.on_scale(Transformation::NormalScores))]
        {
            let settings = FitSettings { degrees_of_freedom: Some(size), ..FitSettings::default() };
            let design = Design::new(Frame::new(table.clone()).unwrap(), settings);
            let fit = design.fit(&formula);
            let Form::Terms(terms) = &fit.form else { panic!("no joint smooth was asked for") };
            let blocks: Vec<_> = terms.iter().map(|term| dense(&design, term.term, term.coefficients.len())).collect();
            let x = DMatrix::from_columns(&blocks.iter().flat_map(DMatrix::column_iter).collect::<Vec<_>>());
            let y = DVector::from_vec(design.variable(formula.child, formula.transformation).function_on(0, 0..400));
            // Every function but a line has the prior of one row.
            let priors = terms
                .iter()
                .flat_map(|term| (0..term.coefficients.len()).map(|k| f64::from(k > 0 || !design.has_line(term.term))));
            let expected = (x.tr_mul(&x) + DMatrix::from_diagonal(&DVector::from_iterator(x.ncols(), priors)))
                .lu()
                .solve(&x.tr_mul(&y))
                .unwrap();

            let coefficients =
                DVector::from_iterator(x.ncols(), terms.iter().flat_map(|term| term.coefficients.clone()));
            let error = (&coefficients - &expected).amax();
            assert!(error < 1e-4, "{error} with {size} functions");
            let (fitted, residuals) = (&x * &expected, design.residuals(&fit).values);
            assert!((&y - &fitted).iter().zip(residuals).all(|(dense, quick)| (dense - f64::from(quick)).abs() < 1e-3));
            approx::assert_abs_diff_eq!(
                fit.variance,
                (400.0 - y.dot(&fitted)) / (400 - formula.parents.len()) as f64,
                epsilon = 1e-4
            );
            let parents: Vec<_> = formula.parents.iter().map(|&v| design.frame().raw(v)).collect();
            assert!((DVector::from_vec(design.function(&fit).predict(&parents, 400)) - fitted).amax() < 1e-3);
            compared += x.ncols();
        }
    }
    assert!(compared > 100);
}

#[test]
fn a_joint_smooth_predicts_what_it_fitted() {
    for (table, child) in tables(0.0).zip((0..4).cycle()) {
        let design = Design::new(Frame::new(table).unwrap(), FitSettings::default());
        let fit = design.fit(&Formula::new(child, (0..4).filter(|&v| v != child).collect()).with_joint(Some(3)));
        let parents: Vec<_> = fit.formula.parents.iter().map(|&v| design.frame().raw(v)).collect();
        let (values, means) = (design.frame().standardised(child), design.function(&fit).predict(&parents, 400));
        let residuals = design.residuals(&fit).values;
        assert!((0..400).all(|row| (values[row] - means[row] - f64::from(residuals[row])).abs() < 1e-3));
    }
}

#[test]
fn a_scale_that_is_not_fitted_would_gain_little() {
    let (mut skipped, mut clearly_better) = (0, 0);
    for seed in 0..40 {
        // The parents are recorded as exponentials, and the child is a line or a curve in their logarithms.
        let mechanism = if seed % 2 == 0 { Mechanism::AdditiveGp } else { Mechanism::Linear };
        let data = Simulation::erdos_renyi(3, 3).mechanism(mechanism).seed(seed).sample(500).unwrap().data;
        let standard = Frame::new(data.as_table().unwrap()).unwrap();
        let skewed =
            |v: usize| standard.standardised(v).iter().map(|x| (0.02 * seed as f64 * x).exp_m1() + 0.01 * x).collect();
        let columns: [Vec<f64>; 3] = [standard.standardised(0), skewed(1), skewed(2)];
        let design = Design::new(Frame::of_values(columns.iter().map(|x| (&x[..], false))), FitSettings::default());
        let (formula, scale) = (Formula::new(0, vec![1, 2]), Transformation::Logarithm);
        let (fit, other) = (design.fit(&formula), design.fit(&formula.on_scale(scale)));
        let gain = design.gaussian_score(&fit) - design.gaussian_score(&other);
        assert!(design.may_suit(&fit, scale) || gain < 6.0, "{gain} at {seed}");
        skipped += usize::from(!design.may_suit(&fit, scale));
        clearly_better += usize::from(gain >= 6.0);
    }
    assert!(skipped >= 5 && clearly_better >= 5, "{skipped}, {clearly_better}");
}

#[test]
fn a_screen_s_products_are_close_to_the_exact_ones() {
    let simulation = Simulation::erdos_renyi(6, 8).labels(0.4).seed(1);
    for rows in [60, 1000] {
        let design =
            Design::new(Frame::new(simulation.sample_table(rows).unwrap().data).unwrap(), FitSettings::default());
        let line = |v: usize| Residuals::new(design.variable(v, Transformation::Recorded).line.clone());
        let residuals = [line(0), line(1)];
        for column in (0..6).map(|v| design.variable(v, Transformation::Recorded)) {
            for (residuals, sums) in residuals.iter().zip(column.products_with(&residuals).chunks(column.size())) {
                for (k, sum) in sums.iter().enumerate() {
                    let exact: f32 = column.function(k).iter().zip(&residuals.values).map(|(a, b)| a * b).sum();
                    let is_in_steps = k > 0 && rows > 60 && !column.has_classes();
                    assert!((sum - f64::from(exact)).abs() < if is_in_steps { 0.03 } else { 1e-4 } * rows as f64);
                }
            }
        }
    }
}
