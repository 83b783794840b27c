//! The monotone scales on which a column of numbers may be modelled.
//!
//! A likelihood on another scale is one of the recorded values only once it has the Jacobian, the
//! sum over the rows of the logarithm of the transformation's slope.

use crate::numeric::special::{normal_quantile, normal_tail};
use crate::numeric::stats::{Scale, least_by};

/// A scale for a formula's variables. A variable that is no nearer to normal on it stays as recorded.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) enum Transformation {
    #[default]
    Recorded,
    /// The logarithm of the distance from a bound, which the column's skew puts below or above it.
    Logarithm,
    /// The values that a normal column would have at the same ranks.
    NormalScores,
}

impl Transformation {
    pub const ALL: [Self; 3] = [Self::Recorded, Self::Logarithm, Self::NormalScores];
}

/// A transformation of one column, fitted. It goes from standard units to standard units.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Monotone {
    map: Map,
    /// Of the mapped values.
    pub scale: Scale,
    /// The mean logarithm of the slope, before `scale`.
    #[cfg_attr(feature = "serde", serde(skip))]
    log_slope: f64,
    /// The number of parameters that were fitted, and what they add to −2 log marginal likelihood.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub parameters: f64,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub penalty: f64,
}

#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
enum Map {
    /// The bounds, of which either may be infinite, and the range of the data between them.
    Logarithm {
        #[cfg_attr(feature = "serde", serde(deserialize_with = "bounds_or_null"))]
        bounds: (f64, f64),
        range: (f64, f64),
    },
    /// Straight lines between these values and their scores.
    Scores { values: Vec<f64>, scores: Vec<f64> },
}

/// JSON writes an infinite bound as null.
#[cfg(feature = "serde")]
fn bounds_or_null<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<(f64, f64), D::Error> {
    let (low, high): (Option<f64>, Option<f64>) = serde::Deserialize::deserialize(deserializer)?;
    Ok((low.unwrap_or(f64::NEG_INFINITY), high.unwrap_or(f64::INFINITY)))
}

impl Map {
    fn at(&self, x: f64) -> f64 {
        match self {
            Self::Logarithm { bounds: (low, high), range } => {
                let x = x.clamp(range.0, range.1);
                let side = |distance: f64| if distance.is_finite() { distance } else { 1.0 };
                (side(x - low) / side(high - x)).ln()
            }
            Self::Scores { values, scores } => {
                let x = x.clamp(values[0], values[values.len() - 1]);
                interpolate(values, scores, x).0
            }
        }
    }

    /// The range of the data.
    fn range(&self) -> (f64, f64) {
        match self {
            Self::Logarithm { range, .. } => *range,
            Self::Scores { values, .. } => (values[0], values[values.len() - 1]),
        }
    }

    /// The slope at a value within the range.
    fn slope(&self, x: f64) -> f64 {
        match self {
            Self::Logarithm { bounds: (low, high), .. } => 1.0 / (x - low) + 1.0 / (high - x),
            Self::Scores { values, scores } => interpolate(values, scores, x).1,
        }
    }

    /// The value within the range that has this image.
    fn inverse(&self, image: f64) -> f64 {
        match self {
            Self::Logarithm { bounds: (low, high), .. } if high.is_infinite() => low + image.exp(),
            Self::Logarithm { bounds: (low, high), .. } if low.is_infinite() => high - (-image).exp(),
            Self::Logarithm { bounds: (low, high), .. } => low + (high - low) / (1.0 + (-image).exp()),
            Self::Scores { values, scores } => interpolate(scores, values, image).0,
        }
    }
}

/// The height and the slope at `x` of straight lines through some points.
fn interpolate(xs: &[f64], ys: &[f64], x: f64) -> (f64, f64) {
    let i = xs[1..xs.len() - 1].partition_point(|&knot| knot <= x);
    let slope = (ys[i + 1] - ys[i]) / (xs[i + 1] - xs[i]);
    (ys[i] + slope * (x - xs[i]), slope)
}

impl Monotone {
    /// The transformation of a sorted sample in standard units, if it makes the column more nearly
    /// normal by more than its penalty. `zero` is the recorded 0, in those units.
    pub fn new(transformation: Transformation, sorted: &[f64], zero: f64) -> Option<Self> {
        let (n, knots) = (sorted.len() as f64, Knots::new(sorted));
        if knots.values.len() < 4 {
            return None;
        }
        let (map, log_slope, parameters, penalty) = match transformation {
            Transformation::Recorded => return None,
            Transformation::Logarithm => {
                let (low, high) = knots.best_bounds(zero, n)?;
                let log_slope = sorted.iter().map(|x| (1.0 / (x - low) + 1.0 / (high - x)).ln()).sum::<f64>() / n;
                let parameters = f64::from(u8::from(low.is_finite()) + u8::from(high.is_finite()));
                let range = (sorted[0], sorted[sorted.len() - 1]);
                (Map::Logarithm { bounds: (low, high), range }, log_slope, parameters, (parameters + 1.0) * n.ln())
            }
            Transformation::NormalScores => {
                let scores: Vec<f64> = knots.shares.iter().map(|&share| normal_quantile(share)).collect();
                let penalty = knots.shares.windows(2).map(|pair| (n * (pair[1] - pair[0])).ln_1p()).sum();
                let (log_slope, parameters) = (knots.log_slope(&scores), scores.len() as f64);
                (Map::Scores { values: knots.values, scores }, log_slope, parameters, penalty)
            }
        };
        let scale = Scale::of(&sorted.iter().map(|&x| map.at(x)).collect::<Vec<_>>());
        let monotone = Self { map, scale, log_slope, parameters, penalty };
        let gain = 2.0 * n * (monotone.log_jacobian() + Scale::of(sorted).deviation.ln()) - penalty;
        (gain.is_finite() && gain > 0.0).then_some(monotone)
    }

    #[cfg(feature = "serde")]
    pub fn is_valid(&self) -> bool {
        let rises = |points: &[f64]| points.len() > 1 && points.is_sorted_by(|a, b| a < b);
        self.scale.deviation > 0.0
            && match &self.map {
                Map::Logarithm { bounds: (low, high), range } => {
                    (low.is_finite() || high.is_finite()) && rises(&[*low, range.0, range.1, *high])
                }
                Map::Scores { values, scores } => values.len() == scores.len() && rises(values) && rises(scores),
            }
    }

    /// The mean logarithm of the slope.
    pub fn log_jacobian(&self) -> f64 {
        self.log_slope - self.scale.deviation.ln()
    }

    /// Transforms the values of all rows, and puts them in standard units over those rows.
    pub fn settle(&mut self, values: &mut [f64]) {
        values.iter_mut().for_each(|x| *x = self.map.at(*x));
        self.scale = Scale::of(values);
        values.iter_mut().for_each(|x| *x = self.scale.standardise(*x));
    }

    pub fn at(&self, x: f64) -> f64 {
        self.scale.standardise(self.map.at(x))
    }

    /// The image of any value, and the slope there. Past the data it goes on as a line, so it has an inverse.
    pub fn extended(&self, x: f64) -> (f64, f64) {
        let (low, high) = self.map.range();
        let inside = x.clamp(low, high);
        let slope = self.map.slope(inside) / self.scale.deviation;
        (self.at(inside) + slope * (x - inside), slope)
    }

    /// The inverse of [`Monotone::extended`].
    pub fn inverse(&self, image: f64) -> f64 {
        let (low, high) = self.map.range();
        let inside = self.map.inverse(self.scale.restore(image)).clamp(low, high);
        if low < inside && inside < high {
            return inside;
        }
        let (at_end, slope) = self.extended(inside);
        inside + (image - at_end) / slope
    }
}

/// Distinct values of a column at even steps of its normal score, so that the tails get many.
struct Knots {
    values: Vec<f64>,
    /// The share of the rows below each, with its ties counted half.
    shares: Vec<f64>,
}

impl Knots {
    fn new(sorted: &[f64]) -> Self {
        let n = sorted.len() as f64;
        // The step shrinks at the rate that suits a density: it is 0.35 at 1,000 rows.
        let (step, reach) = (1.4 * n.powf(-0.2), (2.0 * n.ln()).sqrt());
        let steps = (reach / step).ceil() as i32;
        let mut knots = Self { values: Vec::new(), shares: Vec::new() };
        for k in -steps..=steps {
            let from_end = (normal_tail(f64::from(k.abs()) * step) * n) as usize;
            let value = if k < 0 { sorted[from_end] } else { sorted[sorted.len() - 1 - from_end] };
            if knots.values.last().is_none_or(|&last| value > last) {
                let ranks = sorted.partition_point(|&x| x < value) + sorted.partition_point(|&x| x <= value);
                knots.values.push(value);
                knots.shares.push(ranks as f64 / (2.0 * n));
            }
        }
        knots
    }

    /// The mean logarithm of the slope of straight lines through these images of the knots.
    fn log_slope(&self, images: &[f64]) -> f64 {
        let mut sum = 0.0;
        for k in 1..images.len() {
            let slope = (images[k] - images[k - 1]) / (self.values[k] - self.values[k - 1]);
            sum += (self.shares[k] - self.shares[k - 1]) * slope.ln();
        }
        sum / (self.shares[images.len() - 1] - self.shares[0])
    }

    /// The bounds whose logarithm makes the knots most nearly normal, unless no bound does. The plain logarithm of a
    /// positive column makes products exact, so it is taken unless the `rows` show it to be worse.
    fn best_bounds(&self, zero: f64, rows: f64) -> Option<(f64, f64)> {
        let range = (self.values[0], self.values[self.values.len() - 1]);
        let score = |&(low, high): &(f64, f64)| {
            let map = Map::Logarithm { bounds: (low, high), range };
            let is_plain = low.is_infinite() && high.is_infinite();
            let images: Vec<f64> = self.values.iter().map(|&x| if is_plain { x } else { map.at(x) }).collect();
            let (mut mean, mut square) = (0.0, 0.0);
            for (pair, shares) in images.windows(2).zip(self.shares.windows(2)) {
                let share = (shares[1] - shares[0]) / (self.shares[images.len() - 1] - self.shares[0]);
                mean += share * (pair[0] + pair[1]) / 2.0;
                square += share * (pair[0] * pair[0] + pair[0] * pair[1] + pair[1] * pair[1]) / 3.0;
            }
            // A bound must pay for itself, at 4 for each row that the outermost share stands for.
            let bounds = f64::from(u8::from(low.is_finite()) + u8::from(high.is_finite()));
            let score = (square - mean * mean).ln() - 2.0 * self.log_slope(&images)
                + bounds * 8.0 * self.shares[0].min(1.0 - self.shares[images.len() - 1]);
            if score.is_finite() { score } else { f64::INFINITY }
        };
        // A bound lies from half the outermost gap between knots to a few ranges beyond the data.
        let distances = |gap: f64| {
            let widest = 4.0 * (range.1 - range.0);
            (0..16).map(move |k| gap / 2.0 * (2.0 * widest / gap).powf(f64::from(k) / 15.0)).chain([f64::INFINITY])
        };
        let (mut low, mut high) = (f64::NEG_INFINITY, f64::INFINITY);
        let last = self.values.len() - 1;
        // The bound that moved last is already the best for the other.
        let mut before = (low, high);
        for _ in 0..3 {
            let mut tried = vec![(low, high)];
            if low == before.0 {
                tried.extend(distances(self.values[1] - range.0).map(|distance| (range.0 - distance, high)));
            }
            if high == before.1 {
                tried.extend(distances(range.1 - self.values[last - 1]).map(|distance| (low, range.1 + distance)));
            }
            let best = least_by(tried, score)?;
            if best == (low, high) {
                break;
            }
            (before, (low, high)) = ((low, high), best);
        }
        let plain = (zero, f64::INFINITY);
        let is_plain = zero < range.0 && rows * (score(&plain) - score(&(low, high))) < 2.0 * rows.ln();
        (low.is_finite() || high.is_finite()).then_some(if is_plain { plain } else { (low, high) })
    }
}
