//! How far each variable's own mechanism is surprised in a row, given its parents there.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::tails::Tails;
use crate::data::Frame;
use crate::error::Result;
use crate::model::{CausalModel, Mechanism};
use crate::numeric::parallel;
use crate::numeric::stats::{Scale, least_by, mean, quantile, range, sorted};
use crate::query::beyond::{Extended, Reached};

/// The times that a row's gaps are drawn from their parents.
const DRAWS: usize = 16;
/// A curve is sure only where this share of the rows lie beyond on each side.
const THIN: f64 = 0.005;
/// No parent counts as further outside the data than so many standard deviations, which keeps squares finite.
const FARTHEST: f64 = 1e6;

/// A label that the model's table lacks, among a row's cells.
pub(super) const UNSEEN: f64 = f64::INFINITY;

/// One variable in one row.
#[derive(Clone, Copy)]
pub(super) struct Verdict {
    /// Minus the logarithm of the chance of a value as unusual.
    pub surprise: f64,
    /// 1 above what was expected, −1 below it, and 0 for labels with no order. It nears 0 as the parents leave the data.
    pub side: f64,
}

/// One variable's mechanism, with what the ordinary rows show of it.
struct Witness<'a> {
    extended: Extended<'a>,
    /// Unless its values have probabilities.
    tails: Option<Tails>,
    range: (f64, f64),
    /// The range within which it is a sure guide to its children.
    bulk: (f64, f64),
    /// Its own standard deviation, and that of what its parents leave.
    deviation: f64,
    left: f64,
}

pub(super) struct Jury<'a> {
    frame: &'a Frame,
    order: Vec<usize>,
    witnesses: Vec<Witness<'a>>,
}

/// The laws of some rows. A row with a gap stands several times, once for each draw.
pub(super) struct Hearing<'a> {
    jury: &'a Jury<'a>,
    /// By variable and row.
    cells: Vec<Vec<f64>>,
    /// Where each row's draws start, and then their number.
    starts: Vec<usize>,
    /// By variable, with a value for each draw.
    values: Vec<Vec<f64>>,
    laws: Vec<Option<Reached<'a>>>,
}

impl<'a> Witness<'a> {
    fn new(mechanism: &'a Mechanism, ordinary: &[Vec<f64>], natural: &[usize]) -> Result<Self> {
        let (extended, values) = (Extended::new(mechanism), &ordinary[mechanism.child]);
        let (law, ordered) = (extended.at(ordinary, values.len())?.given, sorted(values.clone()));
        let rows = if natural.is_empty() { &[0][..] } else { natural };
        let left = |&row: &usize| values[row] / 2.0 - law.mean(row) / 2.0;
        let deviation = Scale::of(values).deviation.max(f64::MIN_POSITIVE);
        Ok(Self {
            tails: law.has_density().then(|| Tails::new(rows.iter().map(|&row| law.noise(row, values[row])).collect())),
            range: range(values),
            bulk: (quantile(&ordered, THIN), quantile(&ordered, 1.0 - THIN)),
            left: (2.0 * Scale::of(&rows.iter().map(left).collect::<Vec<_>>()).deviation).max(deviation / FARTHEST),
            deviation,
            extended,
        })
    }

    /// How many of its standard deviations a value lies outside a range.
    fn outside(&self, (low, high): (f64, f64), value: f64) -> f64 {
        Scale { mean: value.clamp(low, high), deviation: self.deviation }.standardise(value).abs().min(FARTHEST)
    }
}

impl<'a> Jury<'a> {
    /// `rows` are those of the model's frame that show what is ordinary.
    pub fn new(model: &'a CausalModel, rows: &[usize]) -> Result<Self> {
        let (frame, study) = (&model.filled, &model.prepared.study);
        let ordinary: Vec<Vec<f64>> = (0..frame.width()).map(|v| frame.raw_in(v, rows)).collect();
        let witnesses = parallel::try_map(0..frame.width(), |v| {
            let is_natural =
                |&i: &usize| frame.is_observed(v, rows[i]) && !study.is_set_in(v, frame.table_row(rows[i]));
            Witness::new(model.mechanisms.of(v), &ordinary, &(0..rows.len()).filter(is_natural).collect::<Vec<_>>())
        })?;
        Ok(Self { frame, order: model.mechanisms.order(), witnesses })
    }

    /// `cells` are by variable, with NaN for a gap.
    pub fn hear(&self, cells: Vec<Vec<f64>>, seed: u64) -> Result<Hearing<'_>> {
        let (rows, mut starts) = (cells[0].len(), vec![0]);
        for row in 0..rows {
            starts.push(starts[row] + if cells.iter().all(|cells| cells[row].is_finite()) { 1 } else { DRAWS });
        }
        let (mut values, mut laws) = (vec![Vec::new(); cells.len()], Vec::from_iter(cells.iter().map(|_| None)));
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        for &v in &self.order {
            let law = self.witnesses[v].extended.at(&values, starts[rows])?;
            for (row, &cell) in cells[v].iter().enumerate() {
                let drawn = |draw: usize, rng: &mut ChaCha8Rng| law.carried(draw, law.given.draw(draw, rng));
                let value = |draw| if cell.is_finite() { self.frame.to_class(v, cell) } else { drawn(draw, &mut rng) };
                values[v].extend((starts[row]..starts[row + 1]).map(value));
            }
            laws[v] = Some(law);
        }
        Ok(Hearing { jury: self, cells, starts, values, laws })
    }
}

impl Hearing<'_> {
    /// `None` for a gap.
    pub fn verdict(&self, v: usize, row: usize) -> Option<Verdict> {
        let (witness, law, cell) = (&self.jury.witnesses[v], self.laws[v].as_ref()?, self.cells[v][row]);
        if !cell.is_finite() {
            // No ordinary row had this label, so it is rarer than any of them could be.
            let surprise = 2.0 * (self.jury.frame.height() as f64).ln();
            return (cell == UNSEEN).then_some(Verdict { surprise, side: 0.0 });
        }
        let draws = self.starts[row]..self.starts[row + 1];
        let (doubt, value) = (self.doubt(witness, draws.start), self.values[v][draws.start]);
        let trust = 1.0 / (1.0 + doubt * doubt);
        let noise = |draw: usize| law.given.noise(draw, law.taken_back(draw, value));
        if let Some(tails) = &witness.tails {
            let noises = if draws.len() == 1 {
                Scale { mean: noise(draws.start), deviation: 0.0 }
            } else {
                spread_of(draws.map(noise))
            };
            let surprise = tails.surprise(noises.mean, doubt.hypot(noises.deviation));
            return Some(Verdict { surprise, side: trust * (noises.mean - tails.median()).signum() });
        }
        let (chance, side) = if self.jury.frame.classes(v).is_some() {
            (mean(&draws.clone().map(|draw| chance_of_label(witness, law, draw, cell)).collect::<Vec<_>>()), 0.0)
        } else {
            let below = draws.clone().map(noise).sum::<f64>() / draws.len() as f64;
            (2.0 * below.min(1.0 - below), (below - 0.5).signum())
        };
        // Past the values that were seen, it goes on as a normal noise would.
        let beyond =
            witness.outside(witness.range, law.taken_back(draws.start, value)) * witness.deviation / witness.left;
        let surprise = -chance.clamp(f64::MIN_POSITIVE, 1.0).ln() + 0.5 * beyond * beyond;
        Some(Verdict { surprise: trust * surprise, side: trust * side })
    }

    /// The error of what is expected, in units of the noise. Past the data, a curve may bend by the child's whole
    /// standard deviation in one of its parent's, and more and more beyond.
    fn doubt(&self, witness: &Witness, draw: usize) -> f64 {
        let outside = |&u: &usize| {
            let parent = &self.jury.witnesses[u];
            if self.jury.frame.classes(u).is_some() { 0.0 } else { parent.outside(parent.bulk, self.values[u][draw]) }
        };
        let distance = witness.extended.mechanism.causes.iter().map(outside).fold(0.0, f64::max);
        distance * (1.0 + distance) * witness.deviation / witness.left
    }

    /// The cell that was expected: a mean, or the likeliest label.
    pub fn expected(&self, v: usize, row: usize) -> f64 {
        let (mechanism, draws) = (self.jury.witnesses[v].extended.mechanism, self.starts[row]..self.starts[row + 1]);
        let (Some(law), labels) = (&self.laws[v], self.jury.frame.levels(v).labels.len()) else { return 0.0 };
        let chance =
            |label: usize| draws.clone().map(|draw| mechanism.density_in(&law.given, draw, label as f64)).sum::<f64>();
        let mean = || spread_of(draws.clone().map(|draw| law.carried(draw, law.given.mean(draw)))).mean;
        least_by(0..labels, |&label| -chance(label)).map_or_else(mean, |label| label as f64)
    }
}

fn spread_of(values: impl Iterator<Item = f64>) -> Scale {
    Scale::of(&values.map(|value| value.clamp(f64::MIN, f64::MAX)).collect::<Vec<_>>())
}

/// The chance of the labels that are less likely than this one, and half of its own.
fn chance_of_label(witness: &Witness, law: &Reached, draw: usize, cell: f64) -> f64 {
    let chances = witness.extended.mechanism.expected(&law.given, draw);
    let own = chances[cell as usize];
    chances.iter().filter(|&&chance| chance <= own).sum::<f64>() - own / 2.0
}
