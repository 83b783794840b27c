//! The penalties of an additive model. Each maximises the marginal likelihood, by the update of Wood and Fasiolo (2017).

use nalgebra::DMatrix;

use super::Predictors;
use crate::numeric::cholesky::Cholesky;
use crate::numeric::dense::column;
use crate::numeric::simd::dot;
use crate::numeric::single::GRAM_ERROR;

/// Updates on one quadratic model. They end sooner once the degrees of freedom move by less than a half.
const MOST_UPDATES: usize = 10;
/// The penalty on the intercept and the cause, and the least on any term. It keeps separated shares finite.
const LEAST_PENALTY: f64 = 1e-3;
const FIRST_PENALTY: f64 = 3.0;
const MOST_PENALTY: f64 = 1e9;
/// A curve is kept if it lowers the deviance by more than this for each degree of freedom, as by AIC.
const CURVE_PENALTY: f64 = 2.0;
/// A column's values have effects of their own if their spread is so many standard errors above what noise gives.
const SIGNIFICANT: f64 = 3.0;

/// The first two groups of terms: those that are not shrunk, and all lines. Then each column has its curves or categories.
const FREE: usize = 0;
const LINES: usize = 1;

/// Half the deviance near a fit, without the penalties.
pub(super) struct Quadratic {
    /// XᵀWX.
    pub curvature: DMatrix<f64>,
    /// Xᵀ(y − μ).
    pub gradient: Vec<f64>,
    /// Pearson's χ², unless the dispersion is known to be 1.
    pub pearson: Option<f64>,
    pub rows: usize,
}

impl Quadratic {
    /// After a change of the coefficients, which have these degrees of freedom.
    fn dispersion(&self, change: &[f64], degrees_of_freedom: f64) -> f64 {
        let Some(pearson) = self.pearson else { return 1.0 };
        let curved: f64 = (0..change.len()).map(|k| change[k] * dot(column(&self.curvature, k), change)).sum();
        let left = (pearson - 2.0 * dot(change, &self.gradient) + curved).max(GRAM_ERROR * pearson);
        (left / (self.rows as f64 - degrees_of_freedom).max(1.0)).max(f64::EPSILON)
    }
}

struct Group {
    penalty: f64,
    is_curve: bool,
}

struct Term {
    group: usize,
    roughness: f64,
}

pub(super) struct Penalties {
    groups: Vec<Group>,
    terms: Vec<Term>,
    /// For each column, that on its levels if they have effects.
    pub of_levels: Vec<Option<f64>>,
    dispersion: f64,
}

impl Penalties {
    /// For the intercept and each function of each column.
    pub fn new(predictors: &Predictors) -> Self {
        let mut groups = Vec::from([LEAST_PENALTY, FIRST_PENALTY].map(|penalty| Group { penalty, is_curve: false }));
        let mut terms = vec![Term { group: FREE, roughness: 1.0 }];
        for (j, column) in predictors.columns.iter().enumerate() {
            let own = groups.len();
            groups.push(Group { penalty: FIRST_PENALTY, is_curve: !column.is_categorical() });
            for k in 0..column.functions.len() {
                terms.push(match (k == 0 || column.is_categorical(), j == 0 && predictors.has_cause) {
                    (true, true) => Term { group: FREE, roughness: 1.0 },
                    (true, false) => Term { group: if column.is_categorical() { own } else { LINES }, roughness: 1.0 },
                    // A spline's roughness grows as the fourth power of its frequency.
                    (false, _) => Term { group: own, roughness: ((k as f64 + 0.5) / 1.5).powi(4) },
                });
            }
        }
        let of_levels = vec![None; predictors.columns.len()];
        Self { groups, terms, of_levels, dispersion: 1.0 }
    }

    pub fn term_count(&self) -> usize {
        self.terms.len()
    }

    /// One more term, which is shrunk as the lines are.
    pub fn add_product(&mut self) {
        self.terms.push(Term { group: LINES, roughness: 1.0 });
    }

    pub fn has_levels(&self) -> bool {
        self.of_levels.iter().any(Option::is_some)
    }

    fn of(&self, term: &Term) -> f64 {
        self.groups[term.group].penalty * term.roughness
    }

    /// That of the penalised curvature. Its diagonal is raised by more than rounding can have taken away.
    pub fn factor(&self, mut curvature: DMatrix<f64>) -> Cholesky {
        for (k, term) in self.terms.iter().enumerate() {
            curvature[(k, k)] += GRAM_ERROR * curvature[(k, k)] + self.of(term);
        }
        Cholesky::new(curvature, LEAST_PENALTY)
    }

    /// A step of Newton's method, and how far it would lower the scaled deviance.
    pub fn newton_step(&self, factor: &Cholesky, gradient: &[f64], coefficients: &[f64]) -> (Vec<f64>, f64) {
        let mut change = gradient.to_vec();
        for (k, term) in self.terms.iter().enumerate() {
            change[k] -= self.of(term) * coefficients[k];
        }
        let fall = factor.solve(&mut change);
        (change, fall / self.dispersion)
    }

    /// Tunes the terms' penalties, and gives the change of the coefficients that is best under them.
    pub fn tune(&mut self, quadratic: &Quadratic, coefficients: &[f64]) -> Vec<f64> {
        let mut updates = 0;
        let mut last_freedom = f64::INFINITY;
        loop {
            let factor = self.factor(quadratic.curvature.clone());
            let (change, _) = self.newton_step(&factor, &quadratic.gradient, coefficients);
            let inverse = factor.inverse_factor();
            let (mut freedom, mut sizes) = (vec![0.0; self.groups.len()], vec![0.0; self.groups.len()]);
            for (k, term) in self.terms.iter().enumerate() {
                let below = &column(&inverse, k)[k..];
                freedom[term.group] += (1.0 - self.of(term) * dot(below, below)).max(0.0);
                sizes[term.group] += term.roughness * (coefficients[k] + change[k]).powi(2);
            }
            let total_freedom: f64 = freedom.iter().sum();
            self.dispersion = quadratic.dispersion(&change, total_freedom);
            if updates == MOST_UPDATES || (total_freedom - last_freedom).abs() < 0.5 {
                return change;
            }
            for (k, group) in self.groups.iter_mut().enumerate().skip(LINES) {
                let penalty =
                    if group.is_curve { CURVE_PENALTY } else { 1.0 } * self.dispersion * freedom[k] / sizes[k];
                group.penalty = if penalty > 0.0 { penalty.clamp(LEAST_PENALTY, MOST_PENALTY) } else { MOST_PENALTY };
            }
            updates += 1;
            last_freedom = total_freedom;
        }
    }

    /// The variance of a column's effects is what their spread has beyond what noise gives. `sums` are those of the errors
    /// and of the variances at each level.
    pub fn tune_levels(&mut self, column: usize, sums: &[(f64, f64)]) {
        let (mut levels, mut spread, mut total) = (0.0, 0.0, 0.0);
        for (error, variance) in sums.iter().filter(|sum| sum.1 > 0.0) {
            levels += 1.0;
            spread += error * error / variance / self.dispersion;
            total += variance;
        }
        if self.of_levels[column].is_some() || spread > levels + SIGNIFICANT * f64::sqrt(2.0 * levels) {
            self.of_levels[column] = Some((total / (spread - levels).max(0.0)).clamp(LEAST_PENALTY, MOST_PENALTY));
        }
    }
}
