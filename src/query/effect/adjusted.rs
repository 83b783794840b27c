//! The answer that one set of covariates gives: each contrast, over all rows and over parts of them.

use super::estimate::{Estimate, Pooled, difference};
use super::mediator::Mediator;
use super::response::{Completed, Means, Response, Weights};
use super::sample::{Rows, Sample};
use super::terms::{Measure, Terms};
use super::treatment::{Arm, Target, Treatment, Within};
use super::{Balance, Caveat, Contrast, Overlap, Subgroup, overlap, result};
use crate::data::{Frame, RARE};
use crate::error::Result;
use crate::numeric::parallel;
use crate::numeric::special::chi_squared_tail;
use crate::query::{Interval, Status};

/// One move of the cause, for one measure of the outcome, over some rows, under one draw of the gaps.
#[derive(Clone)]
struct Cell {
    means: Means,
    rows: usize,
    rows_in_arms: [usize; 2],
    obstacle: Option<Caveat>,
    indirect: Option<Estimate>,
}

/// The cells of one move: over all rows; and unless it is on the curve, over the overlap and then each subgroup.
type Cells = Result<Vec<Cell>, Caveat>;
const OVERLAP: usize = 1;
const SUBGROUPS: usize = 2;

#[derive(Default)]
pub(super) struct Answer {
    pub contrasts: Vec<Contrast>,
    /// The value that each of those moves to, and the unit of its measure.
    pub moves: Vec<(f64, f64)>,
    pub curve: Vec<Contrast>,
    /// Why the other contrasts have no answer.
    pub obstacles: Vec<Caveat>,
    pub subgroups: Vec<Subgroup>,
    pub subgroups_p_value: Option<f64>,
    pub overlap: Option<Overlap>,
    pub is_within_subjects: bool,
    pub balance: Vec<Balance>,
    pub chances: Vec<[usize; 2]>,
    pub row_effects: Vec<f64>,
    common_rows: Option<String>,
}

impl Answer {
    pub fn status(&self) -> Status {
        self.obstacles.first().filter(|_| self.contrasts.is_empty()).map_or(Status::Estimated, Caveat::status)
    }

    /// Unless it is `in_full`, it has only the contrasts.
    pub fn new(rows: &Rows, frames: &[Frame], adjusted: &[usize], in_full: bool) -> Result<Self> {
        let (terms, measures) = (rows.terms, rows.terms.measures());
        let moves = &terms.to[..if in_full { terms.to.len() } else { terms.asked }];
        let (mut answer, mut draws) = (Self::default(), Vec::new());
        for frame in frames {
            let sample = Sample::new(rows, frame, adjusted.len() + 1);
            let within = Within::of(&sample);
            let treatment = Treatment::new(&sample, adjusted, within.as_ref())?;
            let arms = parallel::try_map(moves, |&to| arms_of(&treatment, to))?;
            if let (true, [], Ok(arms)) = (in_full, &draws[..], &arms[0]) {
                answer.describe(&treatment, adjusted, arms);
            }
            let mut cells = Vec::new();
            for measure in &measures {
                let outcome = Completed::new(&sample, measure.of(&rows.cells(terms.outcome)), adjusted)?;
                let response = Response::new(&sample, &treatment.covariates, &outcome)?;
                let mediator = terms
                    .through
                    .filter(|_| in_full)
                    .map(|column| Mediator::new(&treatment, column, &outcome))
                    .transpose()?;
                let comparison =
                    Comparison { treatment: &treatment, response: &response, mediator, measure, outcome: &outcome };
                if in_full && cells.is_empty() && terms.question.each_row {
                    answer.add_row_effects(&comparison, 1.0 / frames.len() as f64)?;
                }
                cells.extend(parallel::try_map(arms.iter().enumerate(), |(k, arms)| {
                    comparison.cells(arms, k < terms.asked)
                })?);
            }
            draws.push(cells);
            rows.watch.advance(1)?;
        }
        for (k, (measure, (place, &to))) in
            measures.iter().flat_map(|measure| moves.iter().enumerate().map(move |to| (measure, to))).enumerate()
        {
            let draws: Vec<&Cells> = draws.iter().map(|cells| &cells[k]).collect();
            answer.add(&Pooling { terms, measure, to, draws }, place < terms.asked);
        }
        Ok(answer)
    }

    fn describe(&mut self, treatment: &Treatment, adjusted: &[usize], arms: &[Arm; 2]) {
        let weights = Weights::new(treatment, arms, &treatment.target(arms));
        self.is_within_subjects = treatment.within.is_some();
        self.balance = overlap::balance(treatment.sample, adjusted, arms, &weights);
        self.chances = overlap::chances_by_tenth(arms);
        self.common_rows = overlap::describe(treatment.sample, adjusted, &overlap::common_rows(arms));
    }

    fn add_row_effects(&mut self, comparison: &Comparison, weight: f64) -> Result<()> {
        let (regression, terms) = (&comparison.response.regression, comparison.treatment.sample.rows.terms);
        let (before, after) = (regression.at_from_all(terms.from)?, regression.at_from_all(terms.to[0])?);
        self.row_effects.resize(before.len(), 0.0);
        for (row, effect) in self.row_effects.iter_mut().enumerate() {
            *effect += weight * (after[row] - before[row]) * comparison.measure.scale.deviation;
        }
        Ok(())
    }

    fn add(&mut self, pooling: &Pooling, is_asked: bool) {
        let contrast = match (pooling.contrast(0), is_asked) {
            (contrast, false) => return self.curve.extend(contrast),
            (Ok(contrast), true) => contrast,
            (Err(obstacle), true) => {
                if let (Caveat::PoorOverlap { .. }, true, Ok(contrast)) =
                    (&obstacle, pooling.to == pooling.terms.to[0], pooling.contrast(OVERLAP))
                {
                    let offered = Overlap {
                        rows: pooling.rows(OVERLAP),
                        mostly: self.common_rows.clone(),
                        contrasts: Vec::new(),
                    };
                    self.overlap.get_or_insert(offered).contrasts.push(contrast);
                }
                self.obstacles.extend((!self.obstacles.contains(&obstacle)).then_some(obstacle));
                return self.add_subgroups(pooling);
            }
        };
        self.contrasts.push(contrast);
        self.moves.push((pooling.to, pooling.measure.scale.deviation));
        self.add_subgroups(pooling);
    }

    fn add_subgroups(&mut self, pooling: &Pooling) {
        let mut answered = Vec::new();
        for (k, (value, _)) in pooling.terms.subgroups().into_iter().enumerate() {
            let contrast = pooling.contrast(SUBGROUPS + k);
            let status = contrast.as_ref().map_or_else(Caveat::status, |_| Status::Estimated);
            if self.subgroups.len() == k {
                self.subgroups.push(Subgroup {
                    value,
                    rows: pooling.rows(SUBGROUPS + k),
                    status,
                    contrasts: Vec::new(),
                });
            }
            self.subgroups[k].status = self.subgroups[k].status.min(status);
            self.subgroups[k].contrasts.extend(contrast.clone());
            answered.extend(contrast);
        }
        // Each contrast has its own test, and the least p-value counts as often as there are contrasts.
        let tests = (pooling.terms.asked * pooling.terms.measures().len().max(1)) as f64;
        let p_values =
            cochran(&answered).map(|p_value| (tests * p_value).min(1.0)).into_iter().chain(self.subgroups_p_value);
        self.subgroups_p_value = p_values.reduce(f64::min);
    }
}

/// The p-value of Cochran's test that independent estimates have one mean.
fn cochran(contrasts: &[Contrast]) -> Option<f64> {
    let unit = contrasts
        .iter()
        .map(|contrast| contrast.high - contrast.low)
        .reduce(f64::max)
        .filter(|_| contrasts.len() > 1)?;
    // A quarter of an interval is a standard error that allows for few rows and few events.
    let precision = |contrast: &Contrast| {
        (2.0 * crate::numeric::special::normal_quantile(0.975) * unit / (contrast.high - contrast.low)).powi(2)
    };
    let centre = contrasts.iter().map(|contrast| precision(contrast) * contrast.estimate).sum::<f64>()
        / contrasts.iter().map(precision).sum::<f64>();
    let spread =
        contrasts.iter().map(|contrast| precision(contrast) * ((contrast.estimate - centre) / unit).powi(2)).sum();
    Some(chi_squared_tail(spread, contrasts.len() as f64 - 1.0))
}

/// The arms of a move, unless one of its values is outside the data.
pub(super) fn arms_of(treatment: &Treatment, to: f64) -> Result<Result<[Arm; 2], Caveat>> {
    let terms = treatment.sample.rows.terms;
    match [terms.from, to].into_iter().find(|&value| !terms.is_in_data(value)) {
        Some(value) => Ok(Err(Caveat::OutsideData { value: terms.value(value) })),
        None => treatment.arms(to).map(Ok),
    }
}

/// One measure of the outcome, under one draw.
struct Comparison<'a> {
    treatment: &'a Treatment<'a>,
    response: &'a Response<'a>,
    mediator: Option<Mediator<'a>>,
    measure: &'a Measure,
    outcome: &'a Completed,
}

impl Comparison<'_> {
    fn cells(&self, arms: &Result<[Arm; 2], Caveat>, is_asked: bool) -> Result<Cells> {
        let arms = match arms {
            Ok(arms) => arms,
            Err(obstacle) => return Ok(Err(obstacle.clone())),
        };
        let (sample, mut targets) = (self.treatment.sample, vec![self.treatment.target(arms)]);
        if is_asked {
            let (is_common, groups) = (overlap::common_rows(arms), sample.rows.terms.subgroups());
            targets.push(targets[0].only(|row| is_common[row]));
            let of_by = sample.rows.terms.by.map_or(&[][..], |by| &sample.covariate(by).values);
            let group_of = |row: usize| groups.partition_point(|group| group.1 < of_by[row]).min(groups.len() - 1);
            (0..groups.len()).for_each(|k| targets.push(targets[0].only(|row| group_of(row) == k)));
        }
        let at_end = self.response.regression.at(arms[1].value)?;
        let cells = targets.iter().enumerate().map(|(k, target)| self.cell(arms, target, &at_end, is_asked && k == 0));
        cells.collect::<Result<_>>().map(Ok)
    }

    fn cell(&self, arms: &[Arm; 2], target: &Target, at_end: &[f64], is_main: bool) -> Result<Cell> {
        let (weights, all) = (Weights::new(self.treatment, arms, target), 0..at_end.len());
        let mut means = self.response.means(self.treatment, &weights, at_end);
        let in_arm =
            |arm: usize| all.clone().filter(move |&row| target.expected[row] > 0.0 && arms[arm].members[row] > 0.0);
        let mut obstacle = overlap::obstacle(self.treatment, arms, target, &weights);
        if self.measure.event.is_some() {
            let count =
                |value: f64| in_arm(0).chain(in_arm(1)).filter(|&row| self.outcome.filled[row] == value).count();
            obstacle = obstacle.or((count(0.0).min(count(1.0)) < RARE).then_some(Caveat::FewEvents));
        } else {
            self.response.allow_for_rare_values(&mut means, &weights);
        }
        if self.treatment.sample.rows.terms.arms.is_empty() {
            self.response.allow_for_curvature(&mut means, &weights, at_end);
        }
        let indirect = self
            .mediator
            .as_ref()
            .filter(|_| is_main)
            .map(|mediator| mediator.indirect(arms[1].value, &weights))
            .transpose()?;
        let rows = all.clone().filter(|&row| target.weights[row] > 0.0).count();
        Ok(Cell { means, rows, rows_in_arms: [0, 1].map(|arm| in_arm(arm).count()), obstacle, indirect })
    }
}

/// One move and one measure, under every draw.
struct Pooling<'a> {
    terms: &'a Terms<'a>,
    measure: &'a Measure,
    to: f64,
    draws: Vec<&'a Cells>,
}

impl Pooling<'_> {
    fn rows(&self, target: usize) -> usize {
        self.draws[0].as_ref().map_or(0, |cells| cells[target].rows)
    }

    fn contrast(&self, target: usize) -> Result<Contrast, Caveat> {
        let cells: Vec<&Cell> = self
            .draws
            .iter()
            .map(|cells| cells.as_ref().map(|cells| &cells[target]).map_err(Caveat::clone))
            .collect::<Result<_, _>>()?;
        let obstacles: Vec<&Caveat> = cells.iter().filter_map(|cell| cell.obstacle.as_ref()).collect();
        if 2 * obstacles.len() >= cells.len() {
            return Err(obstacles[0].clone());
        }
        let (scale, whole) = (self.measure.scale, Pooled::of(cells.iter().map(|cell| cell.means.difference())));
        let arms = [0, 1].map(|arm| Pooled::of(cells.iter().map(|cell| cell.means.0[arm].clone())));
        let [from, to] = arms.each_ref().map(|arm| arm.standard_error);
        let correlation = ((from * from + to * to - whole.standard_error.powi(2))
            / (2.0 * from * to).max(f64::MIN_POSITIVE))
        .clamp(-1.0, 1.0);
        let is_share = self.measure.event.is_some();
        let means = arms.each_ref().map(|arm| if is_share { arm.wilson() } else { arm.interval() });
        let interval = if is_share { difference(means[0], means[1], correlation) } else { whole.interval() };

        let in_units = |interval: Interval| interval.mapped(|value| value * scale.deviation);
        let values = [self.terms.from, self.to].map(|value| self.terms.value(value));
        let mut contrast = Contrast::new(
            values,
            self.measure.label.clone(),
            in_units(interval),
            whole.standard_error * scale.deviation,
        );
        let means = means.map(|mean| mean.mapped(|value| scale.restore(value)));
        contrast.arms =
            (0..2).map(|arm| result::Arm { mean: means[arm].estimate, rows: cells[0].rows_in_arms[arm] }).collect();
        if self.measure.has_ratio && means.iter().all(|mean| mean.estimate > 0.0) {
            let logarithm = |mean: Interval| match is_share {
                true => mean.mapped(f64::ln),
                false => Interval::around(mean.estimate.ln(), (mean.high - mean.estimate) / mean.estimate),
            };
            contrast.ratio = Some(difference(logarithm(means[0]), logarithm(means[1]), correlation).mapped(f64::exp));
        }
        if let Some(indirect) = cells.iter().map(|cell| cell.indirect.clone()).collect::<Option<Vec<_>>>() {
            let direct =
                cells.iter().zip(&indirect).map(|(cell, indirect)| cell.means.difference().plus(-1.0, indirect));
            contrast.direct = Some(in_units(Pooled::of(direct).interval()));
            contrast.indirect = Some(in_units(Pooled::of(indirect).interval()));
        }
        Ok(contrast)
    }
}
