//! Each mechanism's share of the change in one variable's mean.
//!
//! The mechanisms are given the new rows' own noises one after another, in place of ordinary ones, and each is credited
//! with how far the mean then moves. That is done causes first and effects first. The mean of the two is the Shapley
//! value (Budhathoki et al., 2021), exactly so where no more than two changes interact.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::AnomalyScorer;
use crate::data::Kind;
use crate::error::Result;
use crate::graph::{reach, topological_order};
use crate::model::Mechanism;
use crate::numeric::stats::{Scale, spread_rows};
use crate::progress::Watch;

/// The new rows are repeated or thinned to this many, and to fewer where that would make more than `MOST_VALUES`.
pub(super) const ROWS: usize = 4000;
const MOST_VALUES: usize = 40_000_000;
/// In series, a change is followed through at most this many steps.
const MOST_STEPS: usize = 200;

/// A mechanism's noise in each row. Past a discrete variable's known values, a remainder is left over.
struct Noises {
    noises: Vec<f64>,
    remainders: Vec<f64>,
}

/// By variable, how much of the change in the mean of `target` it made. `mechanisms` are by variable too, and `rows` have
/// a value for each. There is none if the mechanisms form a cycle.
pub(super) fn contributions(
    scorer: &AnomalyScorer,
    mechanisms: &[&Mechanism],
    rows: &[Vec<f64>],
    target: usize,
    watch: &Watch,
) -> Result<Option<Vec<f64>>> {
    let (pasts, width) = (&scorer.calibration.pasts, mechanisms.len());
    let mut parents: Vec<Vec<usize>> = mechanisms.iter().map(|mechanism| mechanism.causes.clone()).collect();
    let Ok(mut order) = topological_order(&parents) else { return Ok(None) };
    pasts.iter().for_each(|past| parents[past.variable].push(past.series));
    let matters = reach(&parents, [target]);
    order.retain(|&v| matters[v]);

    let count = (MOST_VALUES / order.len().pow(2)).clamp(100, ROWS);
    let some = spread_rows(rows.len(), count).repeat((count / rows.len()).max(1));
    let values: Vec<Vec<f64>> =
        (0..width).map(|v| some.iter().filter(|_| matters[v]).map(|&row| rows[row][v]).collect()).collect();
    let mut rng = ChaCha8Rng::seed_from_u64(scorer.seed);
    let mut noises = Vec::new();
    for &v in &order {
        noises.push(ordinary_and_own(mechanisms[v], &values, &mut rng)?);
    }

    // By the place in the order of the variable that moves, and of the mechanism that moves it.
    let size = order.len();
    let mut moves = vec![vec![0.0; size]; size];
    let mut replay = Replay { mechanisms, order: &order, noises: &noises, values, is_own: vec![false; size] };
    for sequence in [Vec::from_iter(0..size), Vec::from_iter((0..size).rev())] {
        replay.is_own.fill(false);
        let mut before = replay.means_from(0, true)?;
        for k in sequence {
            watch.check()?;
            replay.is_own[k] = true;
            let after = replay.means_from(k, false)?;
            (0..size).for_each(|j| moves[j][k] += (after[j] - before[j]) / 2.0);
            before = after;
        }
    }

    // What a series' past did is passed on to the mechanisms that moved that series.
    let place = |v: usize| order.iter().position(|&other| other == v);
    let pasts: Vec<(usize, usize)> =
        pasts.iter().filter_map(|past| place(past.variable).zip(place(past.series))).collect();
    let mut direct = moves.clone();
    direct.iter_mut().for_each(|own| pasts.iter().for_each(|&(past, _)| own[past] = 0.0));
    let mut total = direct.clone();
    for _ in 0..if pasts.is_empty() { 0 } else { rows.len().min(MOST_STEPS) } {
        let earlier = std::mem::replace(&mut total, direct.clone());
        for &(past, series) in pasts.iter().filter(|(past, _)| moves[*past][*past] != 0.0) {
            for j in 0..size {
                let slope = moves[j][past] / moves[past][past];
                total[j].iter_mut().zip(&earlier[series]).for_each(|(sum, part)| *sum += slope * part);
            }
        }
    }
    let mut by_variable = vec![0.0; width];
    order.iter().zip(&total[place(target).unwrap_or(0)]).for_each(|(&v, &part)| by_variable[v] = part);
    Ok(Some(by_variable))
}

/// Noises as the ordinary rows had them, and those that give these values.
fn ordinary_and_own(mechanism: &Mechanism, values: &[Vec<f64>], rng: &mut ChaCha8Rng) -> Result<[Noises; 2]> {
    let own = &values[mechanism.child];
    let given = mechanism.given_all(values, own.len())?;
    let (mut noises, mut remainders) = (Vec::new(), Vec::new());
    for (row, &value) in own.iter().enumerate() {
        // Many noises give one discrete value, so one of them is drawn.
        let width = if given.has_density() { 0.0 } else { given.density(row, value) };
        let noise = given.noise(row, value) + width * (rng.random::<f64>() - 0.5);
        noises.push(noise);
        remainders.push(if mechanism.kind() == Kind::Number { value - given.value(row, noise) } else { 0.0 });
    }
    let ordinary = own.iter().map(|_| given.draw_noise(rng)).collect();
    Ok([Noises { noises: ordinary, remainders: vec![0.0; own.len()] }, Noises { noises, remainders }])
}

/// The rows, with some mechanisms given their own noises.
struct Replay<'a> {
    mechanisms: &'a [&'a Mechanism],
    order: &'a [usize],
    noises: &'a [[Noises; 2]],
    values: Vec<Vec<f64>>,
    /// By place in the order.
    is_own: Vec<bool>,
}

impl Replay<'_> {
    /// The means by place, once the variable at `start` and its descendants are drawn again, or else all of them.
    fn means_from(&mut self, start: usize, all: bool) -> Result<Vec<f64>> {
        let mut is_stale = vec![all; self.values.len()];
        is_stale[self.order[start]] = true;
        for (k, &v) in self.order.iter().enumerate().skip(start) {
            is_stale[v] |= self.mechanisms[v].causes.iter().any(|&parent| is_stale[parent]);
            if is_stale[v] {
                let Noises { noises, remainders } = &self.noises[k][usize::from(self.is_own[k])];
                let given = self.mechanisms[v].given_all(&self.values, noises.len())?;
                let value = |row: usize| (given.value(row, noises[row]) + remainders[row]).clamp(f64::MIN, f64::MAX);
                self.values[v] = (0..noises.len()).map(value).collect();
            }
        }
        Ok(self.order.iter().map(|&v| Scale::of(&self.values[v]).mean).collect())
    }
}
