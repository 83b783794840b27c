//! The spline model: a curve for each predictor, and interactions where the data show them.

use nalgebra::DMatrix;

use super::standard::{StandardFit, Training};
use super::{Columns, CrossProducts, Fitted, Regressor, Subsets};
use crate::data::Frame;
use crate::error::{Result, check_value};
use crate::features::{Design, FitSettings, Formula, Function};
use crate::numeric::basis::MOST_FUNCTIONS;
use crate::numeric::parallel;
use crate::numeric::simd::dot;

/// The default regressor: a cubic spline in each predictor, plus interactions where they show.
///
/// Each curve's smoothness is chosen by marginal likelihood, from a line upwards, and the basis
/// grows with the rows. Two predictors that interact get a tensor-product term, and up to eight
/// get a joint Gaussian-kernel smooth where that explains more. Time is linear in the rows.
///
/// With more predictors than a third of the rows, it uses those most correlated with the target.
/// Past the data each curve goes on as a line.
///
/// ```
/// use npvar::nalgebra::DMatrix;
/// use npvar::{Regressor, Spline};
///
/// let x = DMatrix::from_fn(200, 1, |i, _| i as f64 / 40.0);
/// let fitted = Spline::default().fit(&x, &x.map(f64::sin))?;
/// assert!((fitted.predict(&DMatrix::from_element(1, 1, 2.0))?[0] - 2f64.sin()).abs() < 0.01);
/// # Ok::<(), npvar::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub struct Spline {
    degrees_of_freedom: Option<usize>,
    interactions: bool,
}

impl Default for Spline {
    fn default() -> Self {
        Self { degrees_of_freedom: None, interactions: true }
    }
}

impl Spline {
    /// Fixes each curve's degrees of freedom, from 1 (a line) to 32, in place of choosing its
    /// smoothness. A curve gets fewer if its column has too few rows or distinct values.
    pub fn degrees_of_freedom(mut self, degrees_of_freedom: usize) -> Self {
        self.degrees_of_freedom = Some(degrees_of_freedom);
        self
    }

    /// Whether to look for interactions. On by default; without them the model is additive.
    pub fn interactions(mut self, interactions: bool) -> Self {
        self.interactions = interactions;
        self
    }

    fn settings(&self) -> FitSettings {
        FitSettings {
            degrees_of_freedom: self.degrees_of_freedom,
            interactions: self.interactions,
            ..FitSettings::default()
        }
    }

    fn tune(&self, Training { predictors, targets, .. }: &Training) -> TunedSpline {
        let columns = predictors.iter().chain(targets).map(|column| (&column[..], false));
        let design = Design::new(Frame::of_values(columns), self.settings());
        TunedSpline(parallel::map(targets.iter().enumerate(), |(t, target)| {
            let mut parents: Vec<usize> = (0..predictors.len()).collect();
            if parents.len() > design.most_parents() {
                parents.sort_by_cached_key(|&j| std::cmp::Reverse(dot(&predictors[j], target).abs().to_bits()));
                parents.truncate(design.most_parents());
            }
            let fit = design.fit_with_interactions(&Formula::new(predictors.len() + t, parents), 0);
            (design.function(&fit), fit.formula.parents)
        }))
    }
}

impl Regressor for Spline {
    fn fit(&self, predictors: &DMatrix<f64>, targets: &DMatrix<f64>) -> Result<Box<dyn Fitted>> {
        self.validate()?;
        Ok(Training::new(predictors, targets)?.fit(|training| self.tune(training)))
    }

    fn validate(&self) -> Result<()> {
        let df = self.degrees_of_freedom.unwrap_or(1);
        check_value((1..=MOST_FUNCTIONS).contains(&df), "the degrees of freedom", df, "from 1 to 32")
    }

    fn name(&self) -> String {
        format!("{self:?}")
    }

    fn subsets<'a>(&'a self, columns: &'a Columns) -> Box<dyn Subsets + 'a> {
        Box::new(CrossProducts(columns.design(self.settings()).clone()))
    }
}

/// For each target, its function and the predictors that it takes.
struct TunedSpline(Vec<(Function, Vec<usize>)>);

impl StandardFit for TunedSpline {
    fn predict(&self, predictors: &[Vec<f64>]) -> Vec<Vec<f64>> {
        parallel::map(&self.0, |(function, parents)| {
            function.predict(&parents.iter().map(|&j| &predictors[j]).collect::<Vec<_>>(), predictors[0].len())
        })
    }
}
