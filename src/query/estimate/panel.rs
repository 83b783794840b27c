//! A cause that changes within the units of a panel: difference in differences if it switches on, and otherwise two-way
//! fixed effects. Both cancel whatever is fixed for a unit, and each period's shock.

use std::collections::{BTreeMap, BTreeSet};

use nalgebra::DMatrix;

use super::influence::Estimate;
use super::sample::{Rows, Sample};
use super::{Cell, Estimates};
use crate::data::{RARE, group_means, period_effects};
use crate::features::widened;
use crate::numeric::cholesky::Cholesky;
use crate::numeric::dense::gram;
use crate::numeric::ridge::plane;
use crate::numeric::simd::{add_scaled, dot};
use crate::numeric::stats::{mean, picked};
use crate::query::estimand::{Estimand, Population};
use crate::query::identify::Stage;
use crate::query::{Among, Caveat};

/// A regression on the covariates has at least so many units, or rows, for each term.
const UNITS_PER_TERM: usize = 5;
/// A numeric covariate gets its line and up to two curves.
const FUNCTIONS: usize = 3;

pub(super) struct Panel<'a> {
    rows: &'a Rows<'a>,
    estimand: &'a Estimand<'a>,
    /// The number of each row's period, from 0.
    periods: Vec<usize>,
    /// In steps of the move that is asked about, from where that starts. NaN if it is missing.
    cause: Vec<f64>,
    /// The covariates' lines, and then their curves.
    terms: Vec<Vec<f64>>,
    /// If the cause switches and mostly stays, the value that it switches to: `Treated` for the one that is moved to.
    pub switches_to: Option<Among>,
}

/// One unit in one period. Several rows count as their mean.
#[derive(Clone, Copy, Default)]
struct Visit {
    /// The first of its rows, and their number.
    row: usize,
    count: usize,
    weight: f64,
    outcome: f64,
    /// The share of its rows in which the cause is on.
    on: f64,
}

/// A unit's visits by period, up to any in which its cause is off again.
struct History {
    visits: BTreeMap<usize, Visit>,
    /// Its first period with the cause on.
    start: Option<usize>,
}

/// One unit's change since its last untreated period, less that which its controls predict.
struct Gain {
    row: usize,
    count: usize,
    since: isize,
    /// The periods since that untreated one. They are negative for a placebo.
    distance: f64,
    weight: f64,
    value: f64,
}

/// The gains over one pair of periods, with each control's row and its influence on their weighted sum.
type Cohort = (Vec<Gain>, Vec<(usize, f64)>);

impl<'a> Panel<'a> {
    /// `periods` are by the table's rows.
    pub fn new(sample: &'a Sample, estimand: &'a Estimand, stage: &Stage, periods: &[usize]) -> Self {
        let rows = sample.rows;
        let [from, to] = [0, 1].map(|regime| estimand.cell(regime).unwrap_or(0.0));
        let covariates = sample.covariates(&stage.covariates);
        let lines = covariates.iter().flat_map(|own| own.first_functions(1));
        let curves =
            covariates.iter().filter(|own| !own.is_categorical()).flat_map(|own| &own.first_functions(FUNCTIONS)[1..]);
        let mut panel = Self {
            rows,
            estimand,
            periods: (0..rows.len()).map(|row| periods[rows.frame.table_row(row)]).collect(),
            cause: rows.cells(stage.cause).iter().map(|cell| (cell - from) / (to - from)).collect(),
            terms: lines.chain(curves).map(|term| widened(term)).collect(),
            switches_to: None,
        };
        let by_unit = panel.visits(&vec![0.0; rows.len()], false);
        let states: Vec<Vec<f64>> =
            by_unit.iter().map(|visits| visits.values().map(|visit| visit.on).collect()).collect();
        let count = |switch: [f64; 2]| {
            states.iter().flat_map(|states| states.windows(2)).filter(|pair| *pair == switch).count()
        };
        if states.iter().flatten().all(|&state| state == 0.0 || state == 1.0) {
            let [on, off] = [count([0.0, 1.0]), count([1.0, 0.0])];
            panel.switches_to =
                (on >= 2 * off).then_some(Among::Treated).or((off > 2 * on).then_some(Among::Untreated));
        }
        panel
    }

    /// Each unit's visits, of the rows that have the cause and the outcome.
    fn visits(&self, outcome: &[f64], is_reversed: bool) -> Vec<BTreeMap<usize, Visit>> {
        let mut by_unit = vec![BTreeMap::<usize, Visit>::new(); self.rows.unit_count];
        for row in self.complete(outcome) {
            let visit =
                by_unit[self.rows.units[row]].entry(self.periods[row]).or_insert(Visit { row, ..Visit::default() });
            let on = if is_reversed { 1.0 - self.cause[row] } else { self.cause[row] };
            visit.count += 1;
            visit.weight += self.rows.weights[row];
            visit.outcome += self.rows.weights[row] / visit.weight * (outcome[row] - visit.outcome);
            visit.on += self.rows.weights[row] / visit.weight * (on - visit.on);
        }
        by_unit
    }

    fn complete(&self, outcome: &[f64]) -> Vec<usize> {
        (0..self.rows.len())
            .filter(|&row| !(self.cause[row] + outcome[row]).is_nan() && self.rows.weights[row] > 0.0)
            .collect()
    }

    /// The comparisons of one measure of the outcome, which has NaN for a missing value.
    pub fn estimate(&self, outcome: &[f64]) -> Vec<(Population, Cell)> {
        match self.switches_to {
            Some(among) => self.difference_in_differences(outcome, among == Among::Untreated),
            None => vec![(Population::Asked, self.fixed_effects(outcome))],
        }
    }

    fn too_few(&self, count: usize) -> Caveat {
        let variable = self.estimand.question.cause.clone();
        Caveat::FewSwitches { variable, count, subject: self.rows.subject.clone().unwrap_or_default() }
    }

    /// The within estimator, which is an average slope.
    ///
    /// # Formula
    ///
    /// Σ t y / Σ t², where t and y are what the units, the periods and the covariates leave of the cause and the outcome.
    fn fixed_effects(&self, outcome: &[f64]) -> Cell {
        let kept = self.complete(outcome);
        let [units, periods] = [&self.rows.units, &self.periods].map(|groups| picked(groups, &kept));
        let within = |values: &[f64]| {
            let mut left = picked(values, &kept);
            let shocks = period_effects(&left, &units, &periods);
            add_scaled(&mut left, -1.0, &shocks);
            let levels = group_means(&units, &left);
            add_scaled(&mut left, -1.0, &levels);
            left
        };
        let terms: Vec<Vec<f64>> =
            self.terms.iter().take(kept.len() / UNITS_PER_TERM.pow(2)).map(|term| within(term)).collect();
        let [cause, outcome] = [&self.cause[..], outcome].map(|values| {
            let mut left = within(values);
            terms
                .iter()
                .zip(plane(terms.clone(), left.clone()))
                .for_each(|(term, slope)| add_scaled(&mut left, -slope, term));
            left
        });
        let weighted: Vec<f64> = kept.iter().zip(&cause).map(|(&row, cause)| self.rows.weights[row] * cause).collect();
        let variation = dot(&weighted, &cause);
        let slope = dot(&weighted, &outcome) / variation;
        let [mut leverages, mut influence] = [(); 2].map(|()| vec![0.0; self.rows.len()]);
        for (i, &row) in kept.iter().enumerate() {
            leverages[row] = weighted[i] * cause[i];
            influence[row] = weighted[i] * (outcome[i] - slope * cause[i]) / variation;
        }
        let size =
            if variation > f64::EPSILON * kept.len() as f64 { self.rows.effective_size(&leverages) } else { 0.0 };
        let estimates =
            (size >= RARE as f64).then(|| Estimates::Difference(Estimate::new(slope, influence, size, self.rows)));
        Cell { rows: kept.len(), estimates: estimates.ok_or_else(|| self.too_few(size as usize)) }
    }

    /// The mean effect over the treated rows, under staggered adoption (Callaway and Sant'Anna, 2021).
    ///
    /// # Formula
    ///
    /// A treated unit's gain in period t is Y(t) − Y(b) − m(X), where b is its last untreated period and m the regression
    /// of that change on the covariates, among the units that are not yet treated. For t before b it is a placebo.
    fn difference_in_differences(&self, outcome: &[f64], is_reversed: bool) -> Vec<(Population, Cell)> {
        let histories: Vec<History> = self.visits(outcome, is_reversed).into_iter().map(History::new).collect();
        let mut members = BTreeMap::<(usize, usize), Vec<&History>>::new();
        for history in &histories {
            if let Some((&base, start)) =
                history.start.and_then(|start| Some((history.visits.range(..start).next_back()?.0, start)))
            {
                members.entry((base, start)).or_default().push(history);
            }
        }
        let mut cohorts: Vec<Cohort> = Vec::new();
        for (&(base, start), treated) in &members {
            let periods: BTreeSet<usize> =
                treated.iter().flat_map(|own| own.visits.keys().copied()).filter(|&period| period != base).collect();
            cohorts.extend(
                periods.into_iter().filter_map(|period| self.cohort(&histories, treated, [base, start, period])),
            );
        }
        let sign = if is_reversed { -1.0 } else { 1.0 };
        let cell =
            |estimate: Estimate, rows: usize| Cell { rows, estimates: Ok(Estimates::Difference(estimate.times(sign))) };
        let gains = || cohorts.iter().flat_map(|cohort| &cohort.0);
        let treated = || gains().filter(|gain| gain.since >= 0);
        let switched = treated().map(|gain| self.rows.units[gain.row]).collect::<BTreeSet<_>>().len();
        if switched < RARE {
            return vec![(Population::Asked, Cell { rows: 0, estimates: Err(self.too_few(switched)) })];
        }

        // A gain's error is its distance from the mean of those at the same time since adoption, if there are others.
        let mut by_since = BTreeMap::<isize, Vec<f64>>::new();
        gains().for_each(|gain| by_since.entry(gain.since).or_default().push(gain.value));
        let centres: BTreeMap<isize, (f64, usize)> =
            by_since.iter().map(|(&since, values)| (since, (mean(values), values.len()))).collect();
        let sum = |factor: &dyn Fn(&Gain) -> f64| self.sum(&cohorts, &centres, factor);
        let total = |factor: &dyn Fn(&Gain) -> f64| gains().map(|gain| gain.weight * factor(gain)).sum::<f64>();
        let mean_of = |is_in: &dyn Fn(&Gain) -> f64| sum(is_in).times(1.0 / total(is_in));

        let is_treated = |gain: &Gain| f64::from(gain.since >= 0);
        let effect = mean_of(&is_treated);
        let mut cells = Vec::new();
        for (&since, &(_, count)) in centres.iter().filter(|(_, own)| own.1 > 1) {
            cells.push((Population::Since(since), cell(mean_of(&|gain| f64::from(gain.since == since)), count)));
        }
        // The line through the placebos, carried on to the treated rows.
        let before = |gain: &Gain| gain.distance.min(0.0);
        if gains().any(|gain| gain.since < 0) {
            let distance = total(&|gain| gain.distance.max(0.0)) / total(&is_treated);
            let trend = sum(&before).times(distance / total(&|gain| before(gain).powi(2)));
            cells.push((Population::LessTrend, cell(effect.plus(-1.0, &trend), 0)));
            cells.push((Population::Trend, cell(trend, 0)));
        }
        cells.push((Population::Asked, cell(effect, treated().map(|gain| gain.count).sum())));
        cells
    }

    /// The gains of the `treated` units from their `base` period to another. `None` without enough controls.
    fn cohort(&self, histories: &[History], treated: &[&History], [base, start, period]: [usize; 3]) -> Option<Cohort> {
        let change = |own: &History| Some((*own.visits.get(&base)?, *own.visits.get(&period)?));
        let is_control = |own: &&History| own.start.is_none_or(|own| own > start.max(period));
        let controls: Vec<(Visit, Visit)> = histories.iter().filter(is_control).filter_map(change).collect();
        if controls.len() < RARE {
            return None;
        }
        let terms = &self.terms[..self.terms.len().min(controls.len() / UNITS_PER_TERM - 1)];
        let basis =
            |visit: &Visit| [1.0].into_iter().chain(terms.iter().map(|term| term[visit.row])).collect::<Vec<f64>>();
        let bases: Vec<Vec<f64>> = controls.iter().map(|(first, _)| basis(first)).collect();
        // A ridge on the slopes of a tenth of a unit leaves out a covariate that the controls do not vary in.
        let mut products = gram(&DMatrix::from_fn(bases.len(), terms.len() + 1, |i, k| bases[i][k]));
        (1..=terms.len()).for_each(|k| products[(k, k)] += 0.1);
        let factor = Cholesky::new(products, f64::EPSILON);
        let mut coefficients = vec![0.0; terms.len() + 1];
        bases
            .iter()
            .zip(&controls)
            .for_each(|(own, (first, last))| add_scaled(&mut coefficients, last.outcome - first.outcome, own));
        factor.solve(&mut coefficients);

        let mut gains = Vec::new();
        let mut balance = vec![0.0; coefficients.len()];
        for (first, last) in treated.iter().filter_map(|own| change(own)) {
            add_scaled(&mut balance, last.weight, &basis(&first));
            let value = last.outcome - first.outcome - dot(&coefficients, &basis(&first));
            let since = period as isize - start as isize;
            gains.push(Gain {
                row: last.row,
                count: last.count,
                since,
                distance: period as f64 - base as f64,
                weight: last.weight,
                value,
            });
        }
        factor.solve(&mut balance);
        let mut influence = Vec::new();
        for (own, (first, last)) in bases.iter().zip(&controls) {
            // A residual is scaled up for its leverage (MacKinnon and White, 1985).
            let leverage = factor.whiten(&mut own.clone()).min(1.0 - 1.0 / controls.len() as f64);
            let residual = (last.outcome - first.outcome - dot(&coefficients, own)) / (1.0 - leverage).sqrt();
            influence.push((last.row, -dot(&balance, own) * residual));
        }
        Some((gains, influence))
    }

    /// The weighted sum of the gains, each times a factor that is the same throughout a cohort.
    fn sum(
        &self,
        cohorts: &[Cohort],
        centres: &BTreeMap<isize, (f64, usize)>,
        factor: &dyn Fn(&Gain) -> f64,
    ) -> Estimate {
        let mut value = 0.0;
        let [mut weights, mut influence] = [(); 2].map(|()| vec![0.0; self.rows.len()]);
        for (gains, controls) in cohorts.iter().filter(|cohort| factor(&cohort.0[0]) != 0.0) {
            let factor = factor(&gains[0]);
            controls.iter().for_each(|&(row, own)| influence[row] += factor * own);
            for gain in gains {
                let (centre, count) = centres[&gain.since];
                value += factor * gain.weight * gain.value;
                weights[gain.row] += factor * gain.weight;
                influence[gain.row] += factor * gain.weight * if count > 1 { gain.value - centre } else { gain.value };
            }
        }
        Estimate::new(value, influence, self.rows.effective_size(&weights), self.rows)
    }
}

impl History {
    fn new(mut visits: BTreeMap<usize, Visit>) -> Self {
        let start = visits.iter().find(|(_, visit)| visit.on > 0.0).map(|(&period, _)| period);
        let end =
            start.and_then(|start| visits.range(start..).find(|(_, visit)| visit.on == 0.0)).map(|(&period, _)| period);
        end.inspect(|end| drop(visits.split_off(end)));
        Self { visits, start }
    }
}
