//! What least squares says of the covariates: which matter, which of those in doubt change the answer, and how strong
//! a hidden one would have to be.

use super::diagram::{Diagram, Plan};
use super::sample::Sample;
use super::{Contrast, Robustness};
use crate::numeric::parallel;
use crate::numeric::stats::least_by;
use crate::query::nuisance::{Linear, Partial};

/// Of more covariates than this, those that the graph does not call for are first screened one at a time.
const MOST_COVARIATES: usize = 100;
/// An optional covariate is kept if it predicts the cause or the outcome at this level, which is that of AIC. That is
/// the double selection of Belloni, Chernozhukov and Hansen (2014).
const KEEPING_LEVEL: f64 = 0.157;
/// A covariate is taken for an instrument if it does not predict the outcome at this level, and explains this share
/// of the cause beyond doubt. One that explains less costs too little to be worth the risk.
const INSTRUMENT_LEVEL: f64 = 0.05;
const INSTRUMENT_SHARE: f64 = 0.05;
const BEYOND_DOUBT: f64 = 1e-8;

pub(super) struct Screen<'a> {
    sample: &'a Sample<'a>,
    linear: Linear,
    /// Those that `linear` has.
    columns: Vec<usize>,
    /// Whether the cause is one line, and no set of labels.
    is_line: bool,
}

/// The covariates of a plan that are adjusted for.
#[derive(Clone)]
pub(super) struct Choice {
    pub before: Vec<usize>,
    pub adjusted: Vec<usize>,
    pub instruments: Vec<usize>,
    /// How far the slope would move if those that only the table calls instruments were adjusted for too.
    pub shift: f64,
}

impl<'a> Screen<'a> {
    /// `outcome` is its first measure. The columns are those that any plan may adjust for, the surest first.
    pub fn new(sample: &'a Sample, outcome: &[f64], mut columns: Vec<usize>, sure: usize) -> Self {
        let (terms, cause) = (sample.rows.terms, sample.covariate(sample.rows.terms.cause));
        let of_first_move = |&cell: &f64| {
            if cell == terms.to[0] {
                1.0
            } else if cell == terms.from {
                0.0
            } else {
                f64::NAN
            }
        };
        let is_line = terms.levels(terms.cause).labels.len() <= 2;
        let line = if is_line { cause.values.clone() } else { cause.values.iter().map(of_first_move).collect() };
        if columns.len() > MOST_COVARIATES {
            let alone = |&column: &usize| {
                let mut linear = Linear::new(&line, outcome, &[(column, sample.covariate(column))]);
                linear.adjust_for(&[column]);
                (linear.chances(column).into_iter().fold(1.0, f64::min), column)
            };
            let mut ranked = parallel::map(&columns[sure..], alone);
            ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
            columns.truncate(sure);
            columns.extend(ranked.into_iter().map(|(_, column)| column).take(MOST_COVARIATES.saturating_sub(sure)));
        }
        let covariates = parallel::map(&columns, |&column| (column, sample.covariate(column)));
        Self { sample, linear: Linear::new(&line, outcome, &covariates), columns, is_line }
    }

    pub fn choose(&mut self, plan: &Plan) -> Choice {
        let mut adjusted = plan.columns();
        adjusted.retain(|column| self.columns.contains(column));
        // One at a time, since of two that repeat each other neither seems to matter.
        loop {
            self.linear.adjust_for(&adjusted);
            let optional = adjusted.iter().filter(|column| plan.optional.contains(column));
            let chances = optional.map(|&column| (self.linear.chances(column).into_iter().fold(1.0, f64::min), column));
            let Some((_, weakest)) = least_by(chances, |chance| -chance.0).filter(|chance| chance.0 > KEEPING_LEVEL)
            else {
                break;
            };
            adjusted.retain(|&column| column != weakest);
        }
        let (with_all, mut instruments) = (self.linear.adjust_for(&adjusted).slope, plan.instruments.clone());
        for column in adjusted.clone().into_iter().filter(|column| !plan.needed.contains(column) && self.is_line) {
            let is_whole = self.sample.covariate(column).is_spanned();
            let ([share, _], [of_cause, of_outcome]) = (self.linear.shares(column), self.linear.chances(column));
            if is_whole && share > INSTRUMENT_SHARE && of_cause < BEYOND_DOUBT && of_outcome > INSTRUMENT_LEVEL {
                adjusted.retain(|&other| other != column);
                instruments.push(column);
                self.linear.adjust_for(&adjusted);
            }
        }
        adjusted.sort_unstable();
        Choice {
            before: plan.before.clone(),
            shift: with_all - self.linear.adjust_for(&adjusted).slope,
            adjusted,
            instruments,
        }
    }

    fn slope(&mut self, diagram: &Diagram, before: &[usize]) -> Option<f64> {
        diagram.plan(before).map(|plan| self.linear.adjust_for(&plan.columns()).slope)
    }

    /// The plans that move the slope furthest down and furthest up, and the one variable that moves it most.
    pub fn rivals(&mut self, diagram: &Diagram) -> (Vec<Plan>, Option<usize>) {
        let (in_doubt, likely) = (diagram.in_doubt(), diagram.likely_before());
        let turned = |before: &[usize], v: usize| {
            in_doubt.iter().copied().filter(|u| before.contains(u) != (*u == v)).collect::<Vec<_>>()
        };
        let start = self.slope(diagram, &likely).unwrap_or(0.0);
        let moves: Vec<(usize, f64)> = in_doubt
            .iter()
            .map(|&v| (v, self.slope(diagram, &turned(&likely, v)).map_or(0.0, |slope| (slope - start).abs())))
            .collect();
        let mut rivals: Vec<Vec<usize>> = Vec::new();
        for side in [-1.0, 1.0] {
            let mut best = (side * start, likely.clone());
            for step in [None, None].into_iter().chain(in_doubt.iter().map(Some)).enumerate() {
                let before = match step {
                    (_, Some(&v)) => turned(&best.1, v),
                    (0, None) => Vec::new(),
                    _ => in_doubt.clone(),
                };
                if let Some(slope) = self.slope(diagram, &before).filter(|slope| side * slope > best.0) {
                    best = (side * slope, before);
                }
            }
            rivals.extend((best.1 != likely && !rivals.contains(&best.1)).then_some(best.1));
        }
        (
            rivals.iter().filter_map(|before| diagram.plan(before)).collect(),
            least_by(moves, |step| -step.1).map(|step| step.0),
        )
    }

    /// The change in the cause's line, in its own units, on the move to a value.
    pub fn distance(&self, to: f64) -> f64 {
        if self.is_line { to - self.sample.rows.terms.from } else { 1.0 }
    }

    /// For the first move, whose outcome has this unit.
    pub fn robustness(&mut self, adjusted: &[usize], contrast: &Contrast, unit: f64) -> Robustness {
        let (left, terms): (Partial, _) = (self.linear.adjust_for(adjusted), self.sample.rows.terms);
        let size = (contrast.estimate / unit / self.distance(terms.to[0]) / self.linear.spread(left)).powi(2);
        let shares = adjusted.iter().map(|&column| (column, self.linear.shares(column)));
        let strongest = least_by(shares, |(_, [of_cause, of_outcome])| -of_cause * of_outcome);
        let [of_cause, of_outcome] = strongest.map_or([0.0; 2], |strongest| strongest.1);
        let value = if size > 0.0 { 2.0 / (1.0 + (1.0 + 4.0 / size).sqrt()) } else { 0.0 };
        Robustness { value, strongest: strongest.map(|strongest| terms.name(strongest.0)), of_cause, of_outcome }
    }
}
