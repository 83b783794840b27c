//! Variables that are categories or counts, and missing values.

use std::borrow::Cow;

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand_distr::{Exp1, Poisson};

use crate::data::Column;
use crate::error::{Result, check_value};
use crate::numeric::stats::least_by;

const LABELS: [&str; 4] = ["red", "green", "blue", "white"];

/// The probabilities that a variable is categories, that it is a count, and that a cell is missing.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Forms {
    pub labels: f64,
    pub counts: f64,
    pub gaps: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ValueType {
    Number,
    Count,
    /// This many categories.
    Labels(usize),
}

impl Forms {
    pub fn validate(self) -> Result<()> {
        let are_probabilities = self.labels >= 0.0 && self.counts >= 0.0 && self.labels + self.counts <= 1.0;
        let value = format!("{} and {}", self.labels, self.counts);
        check_value(
            are_probabilities,
            "the probability of categories and of counts",
            value,
            "at least 0, and together at most 1",
        )?;
        check_value(
            (0.0..1.0).contains(&self.gaps),
            "the probability of a missing value",
            self.gaps,
            "at least 0 and below 1",
        )
    }

    pub fn draw(self, rng: &mut ChaCha8Rng) -> ValueType {
        match rng.random::<f64>() {
            share if share < self.labels => ValueType::Labels(rng.random_range(2..=LABELS.len())),
            share if share < self.labels + self.counts => ValueType::Count,
            _ => ValueType::Number,
        }
    }
}

impl ValueType {
    /// The functions of its parents that a variable needs.
    pub fn means(self) -> usize {
        if let Self::Labels(count) = self { count - 1 } else { 1 }
    }

    /// The value in one row. A category or a count has its own randomness in place of `noise`.
    pub fn value(self, means: &[Vec<f64>], row: usize, noise: f64, rng: &mut ChaCha8Rng) -> f64 {
        match self {
            Self::Number => means[0][row] + noise,
            Self::Count => Poisson::new((1.0 + 0.7 * means[0][row]).clamp(-5.0, 10.0).exp())
                .map_or(f64::NAN, |law| rng.sample(law)),
            Self::Labels(count) => {
                // The first of exponential times wins. The log odds against category 0 alternate in sign, and grow.
                let log_odds = |k: usize| if k == 0 { 0.0 } else { means[k - 1][row] * [1.5, -1.5, 2.5][k - 1] };
                let times: Vec<f64> = (0..count).map(|k| rng.sample::<f64, _>(Exp1).ln() - log_odds(k)).collect();
                least_by(0..count, |&k| times[k]).unwrap_or(0) as f64
            }
        }
    }

    /// The numbers that a child's mechanism sees: a count's logarithm, or even steps in a random order of the categories.
    pub fn as_cause<'a>(self, values: &'a [f64], rng: &mut ChaCha8Rng) -> Cow<'a, [f64]> {
        match self {
            Self::Number => values.into(),
            Self::Count => values.iter().map(|count| 1.5 * (count.ln_1p() - 1.3)).collect(),
            Self::Labels(count) => {
                let mut steps: Vec<f64> = (0..count).map(|k| 2.0 * k as f64 / (count - 1) as f64 - 1.0).collect();
                steps.shuffle(rng);
                values.iter().map(|&label| steps[label as usize]).collect()
            }
        }
    }

    /// The column, with each cell missing with this probability.
    pub fn column(self, values: &[f64], gaps: f64, rng: &mut ChaCha8Rng) -> Column {
        let cells = values.iter().map(|&value| (!rng.random_bool(gaps)).then_some(value));
        match self {
            Self::Labels(_) => Column::labels(cells.map(|cell| cell.map_or("", |label| LABELS[label as usize]))),
            _ => Column::numbers(cells),
        }
    }
}
