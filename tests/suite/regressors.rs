//! Each regressor against the battery, a naive twin and values worked out by hand.

use approx::assert_abs_diff_eq;
use npvar::nalgebra::{DMatrix, dmatrix};
use npvar::regress::{Columns, Subset, SubsetFit, Subsets, check};
use npvar::simulate::{Mechanism, Simulation};
use npvar::{Error, Fitted, KernelRidge, Knn, LeastSquares, LocalPolynomial, NadarayaWatson, Npvar, Regressor, Spline};
use proptest::prelude::*;

use crate::common::{cases, flexible_regressors, gaussian};

type Matrix = DMatrix<f64>;

fn predict(regressor: impl Regressor, x: &Matrix, y: &Matrix, at: &Matrix) -> Matrix {
    regressor.fit(x, y).unwrap().predict(at).unwrap()
}

/// Columns with mean 0 and variance 1, so that a twin can work in the data's units.
fn standard(rows: usize, columns: usize, seed: u64) -> Matrix {
    let x = gaussian(rows, columns, seed);
    x.map_with_location(|_, j, value| (value - x.column(j).mean()) / x.column(j).variance().sqrt())
}

fn by_query(at: &Matrix, predict: impl Fn(&Matrix) -> Matrix) -> Matrix {
    let rows: Vec<_> = (0..at.nrows()).map(|i| predict(&at.rows(i, 1).into_owned()).row(0).into_owned()).collect();
    Matrix::from_rows(&rows)
}

fn naive_local_polynomial(degree: usize, bandwidth: f64, x: &Matrix, y: &Matrix, query: &Matrix) -> Matrix {
    let u = x.map_with_location(|_, j, value| (value - query[j]) / bandwidth);
    let mut terms = vec![Matrix::repeat(x.nrows(), 1, 1.0).column(0).into_owned()];
    for a in (0..x.ncols()).filter(|_| degree > 0) {
        terms.push(u.column(a).into_owned());
        terms.extend((0..=a).filter(|_| degree > 1).map(|b| u.column(a).component_mul(&u.column(b))));
    }
    let design = Matrix::from_columns(&terms);
    let distances = u.component_mul(&u).column_sum();
    let weights = Matrix::from_diagonal(&distances.map(|d| (-(d - distances.min()) / 2.0).exp()));
    let ridge = Matrix::from_fn(terms.len(), terms.len(), |i, j| if i == j && i > 0 { 0.1 } else { 0.0 });
    let weighted = design.transpose() * weights;
    let fit = (&weighted * &design + ridge).lu().solve(&(&weighted * y)).unwrap();
    Matrix::from_fn(1, y.ncols(), |_, t| fit[(0, t)].clamp(y.column(t).min(), y.column(t).max()))
}

fn naive_knn(k: usize, x: &Matrix, y: &Matrix, query: &Matrix) -> Matrix {
    let mut rows: Vec<usize> = (0..x.nrows()).collect();
    rows.sort_by(|&a, &b| (x.row(a) - query).norm().total_cmp(&(x.row(b) - query).norm()));
    Matrix::from_iterator(1, y.ncols(), y.select_rows(&rows[..k]).row_mean().iter().copied())
}

fn each_left_out(x: &Matrix, y: &Matrix, predict: impl Fn(&Matrix, &Matrix, &Matrix) -> Matrix) -> Matrix {
    let without = |i: usize| predict(&x.clone().remove_row(i), &y.clone().remove_row(i), &x.rows(i, 1).into_owned());
    Matrix::from_rows(&(0..x.nrows()).map(|i| without(i).row(0).into_owned()).collect::<Vec<_>>())
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn kernel_smoothers_match_their_twin(
        rows in 20..150usize, p in 1..4usize, degree in 0..3usize, bandwidth in 0.2..2.0, seed in 0..1000u64,
    ) {
        let (x, y, at) = (standard(rows, p, seed), gaussian(rows, 3, seed + 1), gaussian(19, p, seed + 2));
        let expected = by_query(&at, |query| naive_local_polynomial(degree, bandwidth, &x, &y, query));
        let local = LocalPolynomial::default().degree(degree).bandwidth(bandwidth);
        assert_abs_diff_eq!(predict(local, &x, &y, &at), expected, epsilon = 1e-7);

        // A lone target has a loop of its own, and five take more than one block.
        for y in [1, 5].map(|targets| gaussian(rows, targets, seed + 3)) {
            let expected = by_query(&at, |query| naive_local_polynomial(degree, bandwidth, &x, &y, query));
            assert_abs_diff_eq!(predict(local, &x, &y, &at), expected, epsilon = 1e-7);
        }

        // A row that is left out still counts in the range that bounds the predictions.
        let left_out = local.leave_one_out(&x, &y)?.unwrap();
        let (others_x, others_y) = (x.clone().remove_row(7), y.clone().remove_row(7));
        let expected = naive_local_polynomial(degree, bandwidth, &others_x, &others_y, &x.rows(7, 1).into_owned());
        for t in (0..3).filter(|&t| !others_y.column(t).iter().any(|&bound| bound == expected[t])) {
            assert_abs_diff_eq!(left_out[(7, t)], expected[t], epsilon = 1e-7);
        }

        let expected = by_query(&at, |query| naive_local_polynomial(0, bandwidth, &x, &y, query));
        let constant = NadarayaWatson::default().bandwidth(bandwidth);
        assert_abs_diff_eq!(predict(constant, &x, &y, &at), expected, epsilon = 1e-9);

        let expected = each_left_out(&x, &y, |x, y, query| naive_local_polynomial(0, bandwidth, x, y, query));
        assert_abs_diff_eq!(constant.leave_one_out(&x, &y)?.unwrap(), expected, epsilon = 1e-9);
    }

    #[test]
    fn knn_matches_its_twin(rows in 20..1200usize, p in 1..12usize, k in 1..20usize, seed in 0..1000u64) {
        let (x, y, at) = (standard(rows, p, seed), gaussian(rows, 3, seed + 1), gaussian(19, p, seed + 2));
        let expected = by_query(&at, |query| naive_knn(k, &x, &y, query));
        assert_abs_diff_eq!(predict(Knn::default().k(k), &x, &y, &at), expected, epsilon = 1e-9);

        let (x, y) = (standard(40, p, seed), gaussian(40, 2, seed + 1));
        let expected = each_left_out(&x, &y, |x, y, query| naive_knn(k, x, y, query));
        assert_abs_diff_eq!(Knn::default().k(k).leave_one_out(&x, &y)?.unwrap(), expected, epsilon = 1e-9);
    }

    #[test]
    fn lines_match_ordinary_least_squares(rows in 30..700usize, p in 1..6usize, seed in 0..1000u64) {
        let (x, y, at) = (gaussian(rows, p, seed), gaussian(rows, 2, seed + 1), gaussian(9, p, seed + 2));
        let slopes = x.clone().insert_column(0, 1.0).svd(true, true).solve(&y, 0.0).unwrap();
        let expected = at.clone().insert_column(0, 1.0) * slopes;
        assert_abs_diff_eq!(predict(LeastSquares, &x, &y, &at), expected, epsilon = 1e-6);
        let spline = Spline::default().degrees_of_freedom(1).interactions(false);
        assert_abs_diff_eq!(predict(spline, &x, &y, &at), expected, epsilon = 1e-5);
    }
}

#[test]
fn kernel_ridge_of_full_rank_matches_the_exact_solution() {
    let (x, y, at) = (standard(60, 3, 1), gaussian(60, 2, 2), gaussian(15, 3, 3));
    let kernel =
        |a: &Matrix| Matrix::from_fn(a.nrows(), 60, |i, j| (-(a.row(i) - x.row(j)).norm_squared() / 2.0).exp());
    let inverse = (kernel(&x) + Matrix::identity(60, 60) * 0.5).try_inverse().unwrap();
    let lines = x.clone().insert_column(0, 1.0);
    let slopes = (lines.transpose() * &inverse * &lines).lu().solve(&(lines.transpose() * &inverse * &y)).unwrap();
    let expected = at.clone().insert_column(0, 1.0) * &slopes + kernel(&at) * inverse * (&y - lines * slopes);
    let exact = KernelRidge::default().rank(60).length_scale(1.0).ridge(0.5);
    assert_abs_diff_eq!(predict(exact, &x, &y, &at), expected, epsilon = 1e-4);
}

#[test]
fn kernel_ridge_stays_sound_when_rounding_outgrows_its_ridge() {
    let truth = |x: &Matrix| Matrix::from_fn(x.nrows(), 1, |i, _| x[(i, 0)].sin() * x[(i, 1)]);
    for (rows, regressor) in [(150_000, KernelRidge::default()), (2000, KernelRidge::default().ridge(1e-12))] {
        let (x, at) = (gaussian(rows, 2, 1), gaussian(300, 2, 2) * 0.7);
        let y = truth(&x) + gaussian(rows, 1, 3) * 0.3;
        let error = (predict(regressor.rank(100).length_scale(2.0), &x, &y, &at) - truth(&at)).norm();
        assert!(error < 0.1 * truth(&at).norm(), "{error} on {rows} rows");
    }
}

#[test]
fn values_worked_out_by_hand() {
    // The predictor has standard deviation 1, and the rows are 0.5 and 1.5 from the query.
    let weighted =
        predict(NadarayaWatson::default().bandwidth(1.0), &dmatrix![-1.0; 1.0], &dmatrix![0.0; 1.0], &dmatrix![0.5]);
    assert_abs_diff_eq!(weighted[0], 1.0 / (1.0 + (-1f64).exp()), epsilon = 1e-12);

    // Three rows tie for the second place, and share it: (8 + (1 + 2 + 6) / 3) / 2.
    let tied =
        predict(Knn::default().k(2), &dmatrix![0.0; 1.0; 1.0; 1.0], &dmatrix![8.0; 1.0; 2.0; 6.0], &dmatrix![0.0]);
    assert_abs_diff_eq!(tied[0], 5.5, epsilon = 1e-12);

    let x = Matrix::from_fn(200, 1, |i, _| i as f64 / 50.0);
    let quadratic = LocalPolynomial::default().degree(2).bandwidth(0.5).ridge(1e-12);
    assert_abs_diff_eq!(predict(quadratic, &x, &x.map(|x| x * x), &dmatrix![1.5])[0], 2.25, epsilon = 1e-8);
    assert_abs_diff_eq!(
        predict(Spline::default(), &x, &x.map(|x| x * x * x), &dmatrix![1.5])[0],
        3.375,
        epsilon = 1e-2
    );
}

#[test]
fn binning_moves_predictions_by_a_small_part_of_their_error() {
    for (p, degree) in [(1, 0), (1, 1), (2, 0), (2, 1)] {
        let (x, at) = (gaussian(12_000, p, 1), gaussian(200, p, 2) * 0.7);
        let truth = |x: &Matrix| Matrix::from_fn(x.nrows(), 1, |i, _| x.row(i).sum().sin());
        let y = truth(&x) + gaussian(12_000, 1, 3);
        let smoother = LocalPolynomial::default().degree(degree).bandwidth(0.2);
        let (binned, exact) = (predict(smoother, &x, &y, &at), predict(smoother.binning(false), &x, &y, &at));
        let share = (&binned - &exact).norm() / (exact - truth(&at)).norm();
        assert!(share > 0.0 && share < 0.1, "{share} with {p} predictors and degree {degree}");
    }
}

#[test]
fn a_chosen_bandwidth_is_binned_on_small_tables_at_no_loss() {
    for (p, degree) in [(1, 0), (1, 1), (2, 0), (2, 1)] {
        let smoother = LocalPolynomial::default().degree(degree);
        let (mut errors, mut shares) = ([0.0; 2], Vec::new());
        for seed in 0..9 {
            let x = gaussian(800, p, seed);
            let truth = Matrix::from_fn(800, 1, |i, _| x.row(i).sum().sin());
            let y = &truth + gaussian(800, 1, seed + 100);
            let [binned, exact] =
                [true, false].map(|on| smoother.binning(on).leave_one_out(&x, &y).unwrap().unwrap() - &truth);
            errors = [errors[0] + binned.norm(), errors[1] + exact.norm()];
            shares.push((binned - &exact).norm() / exact.norm());
        }
        // The median, since where two bandwidths nearly tie, binning can tip the choice.
        shares.sort_by(f64::total_cmp);
        assert!(shares[0] > 0.0 && shares[4] < 0.1, "{shares:?} with {p} predictors and degree {degree}");
        assert!(errors[0] < 1.03 * errors[1], "{errors:?} with {p} predictors and degree {degree}");
    }
}

#[test]
fn flexible_regressors_learn_an_interaction_with_their_own_tuning() {
    let truth = |x: &Matrix| Matrix::from_fn(x.nrows(), 1, |i, _| x[(i, 0)].sin() * x[(i, 1)].tanh() * 2.0);
    let (x, at) = (gaussian(1500, 2, 1), gaussian(300, 2, 2));
    let y = truth(&x) + gaussian(1500, 1, 3) * 0.5;
    let left = |regressor: &dyn Regressor| (predict(regressor, &x, &y, &at) - truth(&at)).norm() / truth(&at).norm();
    for regressor in flexible_regressors() {
        assert!(left(&regressor) < 0.25, "{regressor:?}: {}", left(&regressor));
    }
    assert!(left(&Spline::default().interactions(false)) > 0.9);
}

#[test]
fn local_polynomials_stay_inside_the_targets_range() {
    let (x, y) = (gaussian(50, 2, 1), gaussian(50, 1, 2));
    let far = predict(LocalPolynomial::default().degree(2).bandwidth(0.05), &x, &y, &(gaussian(200, 2, 3) * 30.0));
    assert!(far.min() >= y.min() - 1e-12 && far.max() <= y.max() + 1e-12);
}

#[test]
fn every_regressor_passes_the_battery() {
    let others: [Box<dyn Regressor>; 4] = [
        Box::new(LeastSquares),
        Box::new(npvar::regress::BoostedTrees),
        Box::new(LocalPolynomial::default().degree(0)),
        Box::new(LocalPolynomial::default().degree(2)),
    ];
    for regressor in flexible_regressors().into_iter().chain(others) {
        assert_eq!(check(&regressor), Ok(()), "{regressor:?}");
    }
}

/// Predicts one value, whatever it is shown.
struct Stubborn(f64);

impl Regressor for Stubborn {
    fn fit(&self, _: &Matrix, targets: &Matrix) -> npvar::Result<Box<dyn Fitted>> {
        struct Constant(f64, usize);
        impl Fitted for Constant {
            fn predict(&self, x: &Matrix) -> npvar::Result<Matrix> {
                Ok(Matrix::repeat(x.nrows(), self.1, self.0))
            }
        }
        if self.0 < 0.0 {
            Err(Error::regressor(std::fmt::Error))
        } else {
            Ok(Box::new(Constant(self.0, targets.ncols())))
        }
    }
}

#[test]
fn a_faulty_regressor_is_caught() {
    assert_eq!(check(&Stubborn(0.0)).unwrap_err().check, "learns a trend");
    assert!(check(&Stubborn(f64::NAN)).unwrap_err().reason.contains("NaN"));

    let data = npvar::simulate::Simulation::chain(3).sample(300).unwrap().data;
    assert!(matches!(npvar::Npvar::new(Stubborn(f64::NAN)).fit(&data), Err(Error::BadPrediction { .. })));
    let own = npvar::Npvar::tuned(Stubborn(-1.0)).fit(&data);
    assert!(matches!(own, Err(Error::Regressor(source)) if source.is::<std::fmt::Error>()));
}

#[test]
fn settings_out_of_range_are_refused() {
    let regressors: [Box<dyn Regressor>; 7] = [
        Box::new(Knn::default().k(0)),
        Box::new(NadarayaWatson::default().bandwidth(0.0)),
        Box::new(LocalPolynomial::default().degree(3)),
        Box::new(LocalPolynomial::default().bandwidth(f64::NAN)),
        Box::new(KernelRidge::default().rank(0)),
        Box::new(KernelRidge::default().ridge(-1.0)),
        Box::new(Spline::default().degrees_of_freedom(0)),
    ];
    // Independent columns need no regression, and must not hide the fault.
    let x = gaussian(200, 2, 1);
    for regressor in regressors {
        assert!(matches!(regressor.fit(&x, &x), Err(Error::InvalidValue { .. })), "{regressor:?}");
        assert!(matches!(npvar::Npvar::tuned(regressor).fit(&x), Err(Error::InvalidValue { .. })));
    }
}

#[test]
fn a_generic_regressor_s_name_keeps_its_parameters() {
    struct Wrapper<R>(R);
    impl<R: Regressor> Regressor for Wrapper<R> {
        fn fit(&self, x: &Matrix, y: &Matrix) -> npvar::Result<Box<dyn Fitted>> {
            self.0.fit(x, y)
        }
    }
    assert_eq!(Wrapper(Box::new(Knn::default())).name(), "Wrapper<Box<Knn>>");
}

/// Least squares that has only the fast path.
#[derive(Debug)]
struct OnlySubsets;

struct Projections<'a>(&'a Columns);

impl Regressor for OnlySubsets {
    fn fit(&self, _: &Matrix, _: &Matrix) -> npvar::Result<Box<dyn Fitted>> {
        Err(Error::regressor("the fast path was passed over"))
    }

    fn subsets<'a>(&'a self, columns: &'a Columns) -> Box<dyn Subsets + 'a> {
        Box::new(Projections(columns))
    }
}

impl Subsets for Projections<'_> {
    fn fit(&self, subsets: &[Subset]) -> npvar::Result<Vec<SubsetFit>> {
        let errors = |subset: &Subset| {
            let (x, y) = (self.0.matrix(subset.predictors()), self.0.matrix(&[subset.target()]));
            let errors = if x.ncols() == 0 { y } else { &y - predict(LeastSquares, &x, &y, &x) };
            SubsetFit::held_out(errors.as_slice().to_vec())
        };
        Ok(subsets.iter().map(errors).collect())
    }
}

#[test]
fn a_regressor_s_own_fast_path_drives_npvar() {
    let sample = Simulation::chain(4).mechanism(Mechanism::Linear).sample(3000).unwrap();
    assert_eq!(Npvar::tuned(OnlySubsets).fit(&sample.data).unwrap().order(), &sample.dag.order());
}
