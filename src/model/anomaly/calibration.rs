//! What the ordinary rows show of each mechanism's surprises.
//!
//! Each mechanism is fitted again to the earlier half of the rows and judged on the later, and the other way round. So
//! overfitting, memory and drift all widen what is called ordinary.

use super::baseline::{Baseline, HeldOut};
use super::conditional::Conditional;
use super::constants::Constant;
use super::directions::{Reorientation, Undecided, reorientations};
use super::past::Past;
use super::signal::STRETCHES;
use crate::data::{Frame, Study, observed, tally};
use crate::error::Result;
use crate::features::Formula;
use crate::graph::MixedGraph;
use crate::model::summary::Marginal;
use crate::model::{Likelihood, Mechanism, Mechanisms};
use crate::numeric::parallel;
use crate::numeric::stats::{Scale, mean_square, picked, spread_rows};
use crate::progress::Watch;
use crate::score::Score;

/// The share of ordinary rows that are called unusual, at most.
const ERROR_RATE: f64 = 0.05;
/// Of a longer table, stretches with this many rows in all are used.
const MOST_ROWS: usize = 4000;
/// The mechanisms whose surprises are held at once.
const AT_ONCE: usize = 64;
/// A column that stood still, or only drifted, has not shown its spread. Causes are ranked as if that were this share of
/// its level, over the number of independent values that it had. No p-value depends on it.
pub(super) const LEAST_SPREAD: f64 = 0.005;

/// What a calibration is made from.
pub(crate) struct OrdinaryRows<'a> {
    /// The frame that the mechanisms were fitted on, with its missing values imputed.
    pub frame: &'a Frame,
    pub study: &'a Study,
    pub formulas: &'a [Formula],
    pub penalty: f64,
    pub graph: &'a MixedGraph,
    pub undecided: Vec<Undecided>,
    /// The variables that only mark the time.
    pub times: Vec<usize>,
    pub pasts: Vec<Past>,
    pub watch: &'a Watch,
}

#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Calibration {
    /// The rows that were judged.
    pub(super) rows: usize,
    /// The surprise that at most the share [`ERROR_RATE`] of ordinary rows have in any variable.
    pub(super) threshold: f64,
    /// By mechanism: each variable's, and then the rivals. The time and the past are never judged, and have none.
    pub(super) baselines: Vec<Option<Baseline>>,
    /// By variable.
    pub(super) levels: Vec<Level>,
    pub(super) reorientations: Vec<Reorientation>,
    /// They are numbered after the variables.
    pub(super) constants: Vec<Constant>,
    /// The arrows of a given graph that have a constant at one end, and so no fitted effect.
    pub(super) unfitted: Vec<(usize, usize)>,
    pub(super) pasts: Vec<Past>,
}

/// Where a variable stood in the ordinary rows.
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Level {
    pub scale: Scale,
    /// The number of its values, and what they are worth in independent ones.
    pub rows: f64,
    pub independent_rows: f64,
}

impl Level {
    fn new(in_time: &Frame, v: usize) -> Self {
        let recorded = in_time.recorded(v);
        let values = observed(&recorded);
        let (scale, rows) = (Scale::of(&values), values.len().max(1) as f64);
        let steps: Vec<f64> = scale.standardise_all(&values).windows(2).map(|pair| pair[1] - pair[0]).collect();
        let autocorrelation = (1.0 - mean_square(&steps) / 2.0).max(0.0);
        let changes = steps.iter().filter(|&&step| step != 0.0).count() as f64;
        let independent_rows = (rows * (1.0 - autocorrelation) / (1.0 + autocorrelation)).min(changes + 1.0).max(1.0);
        Self { scale, rows, independent_rows }
    }

    /// A distance in standard deviations, which [`LEAST_SPREAD`] holds up.
    pub fn standardised(&self, distance: f64, deviation: f64) -> f64 {
        let least = LEAST_SPREAD * self.scale.mean.abs() / self.independent_rows;
        Scale { mean: 0.0, deviation: deviation.hypot(least) }.standardise(distance)
    }
}

/// Half of the rows, to fit a mechanism to.
struct Half<'a> {
    score: Likelihood<'a>,
    marginals: Vec<Marginal>,
    pasts: Vec<Past>,
}

impl<'a> Half<'a> {
    fn new(frame: Frame, ordinary: &OrdinaryRows<'a>) -> Self {
        let marginals = parallel::map(0..frame.width(), |v| Marginal::new(&frame, v));
        Self {
            score: Likelihood::new(&frame, ordinary.study, ordinary.penalty),
            marginals,
            pasts: ordinary.pasts.clone(),
        }
    }

    fn fit(&self, formula: &Formula) -> Result<Mechanism> {
        let (frame, child) = (self.score.frame(), formula.child);
        let mechanism = Mechanism::of_family(self.score.design(child), &*self.score.fit(formula)?);
        mechanism.summarised(frame, &self.score.study().natural_rows(frame, child), |v| self.marginals[v].clone())
    }

    /// A mechanism of the `other` half in these rows. A row counts if it has the variable, no experiment set that, and
    /// the other half has its categories, as it need not in a sorted table.
    fn held_out<'m>(&self, mechanism: &'m Mechanism, other: &Self) -> Result<HeldOut<'m>> {
        let (frame, child) = (self.score.frame(), mechanism.child);
        let is_natural =
            |row: usize| frame.is_observed(child, row) && !self.score.study().is_set_in(child, frame.table_row(row));
        let mut rows: Vec<usize> = (0..frame.height()).filter(|&row| is_natural(row)).collect();
        for &v in &mechanism.causes {
            if let Some(count) = frame.class_count(v) {
                let (seen, classes) = (tally(&other.score.frame().raw(v), count), frame.raw(v));
                rows.retain(|&row| seen[classes[row] as usize] > 0);
            }
        }
        // Rare categories share a class, and only the table tells them apart.
        let cells = if frame.classes(child).is_some() { frame.recorded(child) } else { frame.raw(child).into_owned() };
        let parents: Vec<_> = mechanism.causes.iter().map(|&v| frame.raw(v)).collect();
        let law = Conditional::new(mechanism, &parents, frame.height(), &self.pasts)?;
        Ok(HeldOut { law, cells: rows.into_iter().map(|row| (row, cells[row])).collect() })
    }
}

impl Calibration {
    /// It comes with the mechanisms, and their rivals under other directions of the undecided edges.
    pub fn new(mechanisms: &Mechanisms, ordinary: OrdinaryRows) -> Result<(Self, Mechanisms)> {
        let OrdinaryRows { frame, study, formulas, watch, .. } = ordinary;
        let mut order: Vec<usize> = (0..frame.height()).collect();
        order.sort_by_key(|&row| study.places.get(frame.table_row(row)).copied().unwrap_or(frame.table_row(row)));
        let (in_time, rows) = (frame.with_rows(&order), stretches_of(&order));
        let (earlier, later) = rows.split_at(rows.len() / 2);
        let halves = [earlier, later].map(|rows| Half::new(frame.with_rows(rows), &ordinary));
        let is_judged = |v: usize| !ordinary.times.contains(&v) && ordinary.pasts.iter().all(|past| past.variable != v);

        let (mut baselines, mut greatest) = (Vec::new(), [earlier, later].map(|rows| vec![0.0_f64; rows.len()]));
        for variables in parallel::blocks(frame.width(), AT_ONCE) {
            watch.check()?;
            let cross_fit =
                |v: usize| is_judged(v).then(|| cross_fitted(mechanisms.of(v), &formulas[v], &halves)).transpose();
            for own in parallel::try_map(variables, cross_fit)? {
                for &(half, row, surprise) in own.iter().flat_map(|own| &own.1) {
                    greatest[half][row] = greatest[half][row].max(surprise);
                }
                baselines.push(own.map(|own| own.0));
            }
        }
        // Šidák's threshold, unless the rows themselves call for more.
        let (mut greatest, judged) = (greatest.concat(), baselines.iter().flatten().count().max(1));
        let rank = (((1.0 - ERROR_RATE) * (rows.len() + 1) as f64) as usize).min(rows.len() - 1);
        let threshold = -(1.0 - (1.0 - ERROR_RATE).powf(1.0 / judged as f64)).ln();
        let threshold = greatest.select_nth_unstable_by(rank, f64::total_cmp).1.max(threshold);

        // Nothing causes the time or the past, so their edges never turn.
        let undecided: Vec<Undecided> = ordinary.undecided.iter().copied().filter(|edge| is_judged(edge.0)).collect();
        let (reorientations, rivals) = reorientations(&mechanisms.parent_lists(), &undecided);
        let rivals = parallel::try_map(rivals, |(v, parents)| {
            watch.check()?;
            let lost = formulas[v].parents.iter().filter(|parent| !parents.contains(parent));
            let formula = lost.fold(formulas[v].with_terms_only(), |formula, &parent| formula.without(parent));
            let rival = halves[1].fit(&formula.with(&parents))?;
            let held_out = halves[0].held_out(&rival, &halves[1])?;
            let baseline = (is_judged(v) && !held_out.cells.is_empty()).then(|| Baseline::new(&[held_out]).0);
            Ok::<_, crate::Error>((rival, baseline))
        })?;
        let (rivals, of_rivals): (Vec<_>, Vec<_>) = rivals.into_iter().unzip();
        baselines.extend(of_rivals);

        let constants = Constant::all_in(frame.table());
        let calibration = Self {
            rows: rows.len(),
            threshold,
            baselines,
            levels: parallel::map(0..frame.width(), |v| Level::new(&in_time, v)),
            reorientations,
            unfitted: unfitted_arrows(ordinary.graph, frame, &constants),
            constants,
            pasts: ordinary.pasts,
        };
        Ok((calibration, mechanisms.with_rivals(rivals)))
    }

    /// The mechanisms and the constants that are judged.
    pub(super) fn judged(&self) -> usize {
        self.baselines[..self.levels.len()].iter().flatten().count() + self.constants.len()
    }

    /// The surprise of what no ordinary row had: a new category, or a change in a constant.
    pub(super) fn surprise_of_the_unseen(&self) -> f64 {
        2.0 * self.threshold.max((self.rows as f64).ln())
    }

    /// Whether one that was read from a file is safe to use with these mechanisms.
    #[cfg(feature = "serde")]
    pub fn is_valid(&self, mechanisms: &Mechanisms) -> bool {
        let (schema, count) = (mechanisms.schema(), mechanisms.count_with_rivals());
        let width = schema.width();
        let suits = |(number, baseline): (usize, &Option<Baseline>)| {
            baseline.iter().all(|own| own.is_valid(schema.class_count(mechanisms.numbered(number).child).unwrap_or(1)))
        };
        let is_rival =
            |&(v, number): &(usize, usize)| (width..count).contains(&number) && mechanisms.numbered(number).child == v;
        self.rows > 0
            && (0.0..1e100).contains(&self.threshold)
            && self.baselines.len() == count
            && self.baselines.iter().enumerate().all(suits)
            && self.levels.len() == width
            && self
                .levels
                .iter()
                .all(|own| own.scale.deviation >= 0.0 && own.rows >= 1.0 && own.independent_rows >= 1.0)
            && self.reorientations.len() <= width
            && self.reorientations.iter().all(|own| own.mechanisms.iter().all(is_rival))
            && self.unfitted.iter().all(|&(from, to)| from.max(to) < width + self.constants.len())
            && self.pasts.iter().all(|past| past.variable.max(past.series) < width)
    }
}

/// All rows, or [`STRETCHES`] stretches of them that are evenly spread.
fn stretches_of(order: &[usize]) -> Vec<usize> {
    let length = MOST_ROWS / STRETCHES;
    if order.len() <= MOST_ROWS {
        return order.to_vec();
    }
    let starts = spread_rows(order.len() / length, STRETCHES).into_iter().map(|stretch| stretch * length);
    starts.flat_map(|start| order[start..start + length].iter().copied()).collect()
}

/// The half, the row in it, and the surprise there.
type HeldOutSurprise = (usize, usize, f64);

/// A mechanism's baseline, and its surprises in the rows that were held out.
fn cross_fitted(
    mechanism: &Mechanism,
    formula: &Formula,
    halves: &[Half; 2],
) -> Result<(Baseline, Vec<HeldOutSurprise>)> {
    let fitted = [halves[1].fit(formula)?, halves[0].fit(formula)?];
    let mut held_out = [halves[0].held_out(&fitted[0], &halves[1])?, halves[1].held_out(&fitted[1], &halves[0])?];
    if held_out.iter().all(|half| half.cells.is_empty()) {
        // Neither half says anything of the other, so the mechanism is judged by its own rows.
        held_out = [halves[0].held_out(mechanism, &halves[0])?, halves[1].held_out(mechanism, &halves[1])?];
    }
    if held_out.iter().all(|half| half.cells.is_empty()) {
        let first = picked(&halves[0].score.frame().raw(formula.child), &[0]);
        held_out[0].cells.push((0, mechanism.schema.to_cells(formula.child, first, None)[0]));
    }
    let (baseline, surprises) = Baseline::new(&held_out);
    let of_half =
        |half: usize| held_out[half].cells.iter().zip(&surprises[half]).map(move |(cell, &size)| (half, cell.0, size));
    Ok((baseline, of_half(0).chain(of_half(1)).collect()))
}

fn unfitted_arrows(graph: &MixedGraph, frame: &Frame, constants: &[Constant]) -> Vec<(usize, usize)> {
    let constant = |name: &str| constants.iter().position(|own| own.name == name).map(|k| frame.width() + k);
    let number = |name: &str| constant(name).or_else(|| frame.variable(name).ok());
    let with_a_constant = graph.edges().filter(|edge| constant(edge.0).or(constant(edge.1)).is_some());
    let arrows = with_a_constant.filter(|edge| edge.2 == crate::graph::Link::Directed);
    arrows.filter_map(|(from, to, _)| number(from).zip(number(to))).collect()
}
