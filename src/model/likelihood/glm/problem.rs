//! The iterated fit of one formula: first with lines, and then with the curves that those leave room for.

use std::borrow::Cow;
use std::ops::Range;

use nalgebra::DMatrix;

use super::GlmLink;
use crate::features::{Design, Functions, Level, Lines, System, Term, Ties, narrowed};
use crate::model::likelihood::Cells;
use crate::numeric::dense::{column, column_mut};
use crate::numeric::minimise::{Objective, minimise};
use crate::numeric::simd::{sum_by, vectorised};
use crate::numeric::single::{add_combinations, cross_products, slices};

/// A fit that all but separates the levels still has this share of the information of one without parents.
const LEAST_INFORMATION: f64 = 0.01;
/// A −2 log likelihood that is within this share of an edge's penalty of its least is as good as there.
const TOLERANCE: f64 = 0.008;
/// Lines show which curves are needed once all but this share of their gain is made.
const ROUGH: f64 = 0.01;

/// A formula, on rows of which those that are alike stand as one.
pub(super) struct GlmProblem<'a, L> {
    design: &'a Design,
    pub link: L,
    pub weights: Vec<f32>,
    groups: Option<Cells>,
    /// Each term, with the values of its functions.
    terms: Vec<(Term, Vec<Cow<'a, [f32]>>)>,
}

/// A fit at some levels of smoothness.
#[derive(Clone)]
pub(super) struct GlmSolution {
    /// For each index.
    pub constants: Vec<f64>,
    /// A column for each index that is regressed, in which each term has a span.
    pub coefficients: DMatrix<f64>,
    pub spans: Vec<Range<usize>>,
    /// For each index, the derivative in each group of rows, and the mean information of a row.
    pub slopes: Vec<Vec<f32>>,
    information: Vec<f64>,
    /// −2 log likelihood, and how much further the fit seemed able to lower the score.
    loss: f64,
    left: f64,
    pub score: f64,
    /// What each term explains beyond the others, by Wald's test, over its penalty.
    pub wald_ratios: Vec<f64>,
}

impl<'a, L: GlmLink> GlmProblem<'a, L> {
    pub fn new(design: &'a Design, terms: &'a [(Term, Functions)], levels: &Ties, cells: Option<&Cells>) -> Self {
        let groups = cells.map(|cells| cells.split(levels));
        let (mut weights, mut of_rows, mut rows) = (vec![1.0; levels.of_row.len()], Cow::from(&levels.of_row), None);
        if let Some(groups) = &groups {
            let standing = rows.insert(vec![0; groups.count]);
            weights = vec![0.0; groups.count];
            for (row, &group) in groups.of_row.iter().enumerate() {
                standing[group as usize] = row;
                weights[group as usize] += 1.0;
            }
            of_rows = standing.iter().map(|&row| levels.of_row[row]).collect();
        }
        let in_rows = |values: &'a [f32]| match &rows {
            Some(rows) => rows.iter().map(|&row| values[row]).collect(),
            None => Cow::Borrowed(values),
        };
        let terms = terms.iter().map(|(term, all)| (*term, (0..all.len()).map(|k| in_rows(all.get(k))).collect()));
        Self {
            design,
            link: L::new(&levels.counts, &of_rows, weights.clone()),
            weights,
            groups,
            terms: terms.collect(),
        }
    }

    /// The fit at the levels of least score.
    pub fn best(&self) -> GlmSolution {
        let null = self.null();
        if self.terms.is_empty() || self.link.regressed() == 0 {
            return null;
        }
        let (lines, null_loss) = (self.design.lines(self.terms.iter().map(|(term, _)| *term), 1.0), null.loss);
        let solve =
            |levels: &[Level], start: GlmSolution, share: f64| self.solve(levels, &lines, start, null_loss, share);
        let plain = vec![Level::PLAIN; self.terms.len()];
        let rough = solve(&plain, null, ROUGH);
        let wanted = self.choose_levels(&rough);
        match (wanted != plain).then(|| solve(&wanted, rough.clone(), 0.0)) {
            Some(curved) if curved.score < rough.score - rough.left => curved,
            curved => {
                let straight = if rough.left < self.tolerance() { rough } else { solve(&plain, rough, 0.0) };
                curved.filter(|curved| curved.score < straight.score).unwrap_or(straight)
            }
        }
    }

    fn tolerance(&self) -> f64 {
        TOLERANCE * self.design.edge_and_slope_penalty().max(self.design.effective_rows().ln())
    }

    /// The fit without parents, whose score is 0.
    fn null(&self) -> GlmSolution {
        let (constants, information): (Vec<f64>, Vec<f64>) = self.link.null().into_iter().unzip();
        let mut slopes: Vec<Vec<f32>> =
            constants.iter().map(|&constant| vec![constant as f32; self.weights.len()]).collect();
        let loss = self.loss(&mut slopes);
        let (coefficients, spans) = (DMatrix::zeros(0, self.link.regressed()), vec![0..0; self.terms.len()]);
        let wald_ratios = Vec::new();
        GlmSolution { constants, coefficients, spans, slopes, information, loss, left: 0.0, score: 0.0, wald_ratios }
    }

    /// The values of the functions in these spans, one for each term.
    pub fn functions(&self, spans: &[Range<usize>]) -> Vec<&[f32]> {
        self.terms.iter().zip(spans).flat_map(|((_, all), span)| slices(&all[..span.len()])).collect()
    }

    /// −2 log likelihood at these coefficients. It writes each index's derivatives.
    pub fn evaluate(
        &self,
        constants: &[f64],
        functions: &[&[f32]],
        coefficients: &DMatrix<f64>,
        slopes: &mut [Vec<f32>],
    ) -> f64 {
        slopes.iter_mut().zip(constants).for_each(|(slopes, &constant)| slopes.fill(constant as f32));
        add_combinations(&mut slopes[..coefficients.ncols()], functions, &narrowed(coefficients.as_slice()));
        self.loss(slopes)
    }

    /// The derivatives of the indices that are regressed, for each row of the sample.
    pub fn in_each_row(&self, mut slopes: Vec<Vec<f32>>) -> Vec<Vec<f32>> {
        slopes.truncate(self.link.regressed());
        if let Some(groups) = &self.groups {
            for slopes in &mut slopes {
                slopes.iter_mut().zip(&self.weights).for_each(|(slope, weight)| *slope /= weight);
                *slopes = groups.of_row.iter().map(|&group| slopes[group as usize]).collect();
            }
        }
        slopes
    }

    fn loss(&self, indices: &mut [Vec<f32>]) -> f64 {
        vectorised(
            #[inline(always)]
            || self.link.loss(indices),
        )
    }

    /// For each term, the level that suits its partial residuals.
    fn choose_levels(&self, fit: &GlmSolution) -> Vec<Level> {
        let (n, mut levels) = (self.design.sample().len() as f64, Vec::new());
        let slopes = slices(&fit.slopes[..self.link.regressed()]);
        for ((term, functions), span) in self.terms.iter().zip(&fit.spans) {
            let (roughness, lines) = (self.design.roughness(*term), usize::from(self.design.has_line(*term)));
            let (products, mut scores) = (cross_products(&slices(&functions[lines..]), &slopes), Vec::new());
            for index in 0..slopes.len() {
                let (information, own) = (n * fit.information[index], &column(&fit.coefficients, index)[span.clone()]);
                for k in lines..functions.len() {
                    let partial = products[(k - lines, index)] + information * own.get(k).unwrap_or(&0.0);
                    scores.push((roughness[k], self.design.weighed(partial * partial / information, 1.0)));
                }
            }
            levels.push(self.design.best_level(scores.into_iter()));
        }
        levels
    }

    /// The fit at these levels, from a start that has no more functions. It may leave this share of its gain.
    fn solve(&self, levels: &[Level], lines: &Lines, start: GlmSolution, null_loss: f64, share: f64) -> GlmSolution {
        let (design, regressed) = (self.design, self.link.regressed());
        let terms: Vec<_> =
            self.terms.iter().zip(levels).map(|((term, functions), &level)| (*term, level, functions.len())).collect();
        let system = design.system(&terms, lines);
        let mut deviance = Deviance::new(self, &system, start);
        let per_row = deviance.per_row;
        let left = minimise(&mut deviance, |value| self.tolerance().max(share * (per_row * null_loss - value)));
        let gain = design.weighed(null_loss - (deviance.value() - left) / per_row, deviance.first.len() as f64);

        let mut fit = deviance.fit;
        for (index, (_, null)) in self.link.null().into_iter().enumerate() {
            fit.information[index] = self.information(&fit.slopes[index]).max(LEAST_INFORMATION * null);
        }
        let parents = self.terms.iter().filter(|(term, _)| matches!(term, Term::Main(_))).count();
        let score = design.complexity_penalty(regressed as f64 * system.freedom + system.choices, parents) - gain;
        GlmSolution { score, left, wald_ratios: self.wald_ratios(&system, &fit), ..fit }
    }

    /// The mean square of a row's derivative.
    fn information(&self, slopes: &[f32]) -> f64 {
        let sum = vectorised(
            #[inline(always)]
            || sum_by(slopes, &self.weights, |slope, weight| slope * slope / weight),
        );
        f64::from(sum) / self.design.sample().len() as f64
    }

    fn wald_ratios(&self, system: &System, fit: &GlmSolution) -> Vec<f64> {
        let (n, regressed) = (self.design.effective_rows(), self.link.regressed());
        let alone: Vec<_> =
            (0..regressed).map(|index| system.explained_alone(column(&fit.coefficients, index), n)).collect();
        let mut ratios = Vec::new();
        for (t, span) in system.spans.iter().enumerate() {
            let explained: f64 = alone.iter().zip(&fit.information).map(|(alone, of_row)| of_row * alone[t]).sum();
            let freedom: f64 = system.precisions[span.clone()].iter().map(|precision| (n / precision).ln_1p()).sum();
            ratios.push(explained / (self.design.edge_penalty() + regressed as f64 * freedom).max(1.0));
        }
        ratios
    }
}

/// −2 log likelihood plus the priors' penalty. A point is a whitened step from the start: first each constant's, and
/// then each index's coefficients'.
struct Deviance<'a, L> {
    problem: &'a GlmProblem<'a, L>,
    system: &'a System,
    functions: Vec<&'a [f32]>,
    /// What a row of the sample is worth.
    per_row: f64,
    /// The start's constants and coefficients, and how far a step of 1 moves each.
    origin: Vec<f64>,
    first: DMatrix<f64>,
    units_of_constants: Vec<f64>,
    units: DMatrix<f64>,
    precisions: DMatrix<f64>,
    fit: GlmSolution,
}

impl<'a, L: GlmLink> Deviance<'a, L> {
    fn new(problem: &'a GlmProblem<'a, L>, system: &'a System, mut fit: GlmSolution) -> Self {
        let (n, null) = (problem.design.effective_rows(), problem.link.null());
        let (size, regressed) = (system.precisions.len(), problem.link.regressed());
        let (functions, mut first) = (problem.functions(&system.spans), DMatrix::zeros(size, regressed));
        for (span, before) in system.spans.iter().zip(&fit.spans) {
            first.rows_mut(span.start, before.len()).copy_from(&fit.coefficients.rows(before.start, before.len()));
        }
        // A prior's precision is in rows, each with the information that it has without parents.
        let precisions = DMatrix::from_fn(size, regressed, |j, index| null[index].1 * system.precisions[j]);
        let unit = |j: usize, index: usize| {
            ((n + system.precisions[j]) / (n * fit.information[index] + precisions[(j, index)])).sqrt()
        };
        let units = DMatrix::from_fn(size, regressed, unit);
        let units_of_constants = fit.information.iter().map(|of_row| (n * of_row).sqrt().recip()).collect();
        (fit.coefficients, fit.spans) = (first.clone(), system.spans.clone());
        let (per_row, origin) = (n / problem.design.sample().len() as f64, fit.constants.clone());
        Self { problem, system, functions, per_row, origin, first, units_of_constants, units, precisions, fit }
    }
}

impl<L: GlmLink> Objective for Deviance<'_, L> {
    fn move_to(&mut self, point: &[f64]) {
        let GlmSolution { constants, coefficients, slopes, loss, .. } = &mut self.fit;
        let (of_constants, of_terms) = point.split_at(constants.len());
        for (index, constant) in constants.iter_mut().enumerate() {
            *constant = self.origin[index] + self.units_of_constants[index] * of_constants[index];
        }
        coefficients.copy_from_slice(of_terms);
        for index in 0..coefficients.ncols() {
            self.system.factor.back_substitute(column_mut(coefficients, index));
        }
        coefficients.component_mul_assign(&self.units);
        *coefficients += &self.first;
        *loss = self.problem.evaluate(constants, &self.functions, coefficients, slopes);
    }

    fn value(&self) -> f64 {
        let (coefficients, precisions) = (self.fit.coefficients.as_slice(), self.precisions.as_slice());
        self.per_row * self.fit.loss + sum_by(coefficients, precisions, |value, precision| precision * value * value)
    }

    fn gradient(&self) -> Vec<f64> {
        let GlmSolution { coefficients, slopes, .. } = &self.fit;
        let mut gradient = Vec::with_capacity(slopes.len() + coefficients.len());
        for (slopes, unit) in slopes.iter().zip(&self.units_of_constants) {
            let sum = vectorised(
                #[inline(always)]
                || sum_by(slopes, slopes, |slope, _| slope),
            );
            gradient.push(-2.0 * self.per_row * unit * f64::from(sum));
        }
        let products = cross_products(&self.functions, &slices(&slopes[..coefficients.ncols()]));
        for j in 0..coefficients.len() {
            gradient.push(2.0 * self.units[j] * (self.precisions[j] * coefficients[j] - self.per_row * products[j]));
        }
        for of_index in gradient[slopes.len()..].chunks_mut(coefficients.nrows()) {
            self.system.factor.whiten(of_index);
        }
        gradient
    }
}
