//! Bounded functions of one column, whose products describe how two columns interact.

use super::simd::{dot, vectorised};
use super::stats::quantile;

/// How many standard deviations from the median the squashing has covered 71% of its range.
/// Near the middle the first function is then close to a line, and far rows gain no leverage.
const SQUASH_WIDTH: f64 = 1.5;
/// The interquartile range of a standard normal law.
const NORMAL_IQR: f64 = 1.349;

/// Polynomials in a squashed copy of the column, orthonormal over its rows.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Polynomials {
    centre: f32,
    per_width: f32,
    /// For each degree from 1, the shift and the norm of the three-term recurrence.
    recurrence: Vec<(f32, f32)>,
}

impl Polynomials {
    /// Those of degree 1 to `most`, or fewer if the sorted sample has few distinct values.
    pub fn new(sorted: &[f64], most: usize) -> Self {
        let spread = (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / NORMAL_IQR;
        let width = SQUASH_WIDTH * if spread > 1e-6 { spread } else { 1.0 };
        let (centre, per_width) = (quantile(sorted, 0.5) as f32, width.recip() as f32);
        let mut polynomials = Self { centre, per_width, recurrence: Vec::new() };
        let n = sorted.len() as f64;
        vectorised(
            #[inline(always)]
            || {
                let mut s = sorted.to_vec();
                s.iter_mut().for_each(|value| *value = polynomials.squash(*value as f32).into());
                let (mut older, mut old, mut norm) = (vec![0.0; s.len()], vec![1.0; s.len()], 0.0);
                let mut new = vec![0.0; s.len()];
                while polynomials.recurrence.len() < most {
                    super::simd::multiply(&mut new, &s, &old);
                    let shift = dot(&new, &old) / n;
                    for ((new, old), older) in new.iter_mut().zip(&old).zip(&older) {
                        *new -= shift * old + norm * older;
                    }
                    norm = (dot(&new, &new) / n).sqrt();
                    if norm < 1e-3 {
                        break;
                    }
                    polynomials.recurrence.push((shift as f32, norm as f32));
                    let per_norm = 1.0 / norm;
                    new.iter_mut().for_each(|value| *value *= per_norm);
                    std::mem::swap(&mut older, &mut old);
                    std::mem::swap(&mut old, &mut new);
                }
            },
        );
        polynomials
    }

    pub fn degree(&self) -> usize {
        self.recurrence.len()
    }

    #[inline(always)]
    fn squash(&self, value: f32) -> f32 {
        let x = ((value - self.centre) * self.per_width).clamp(-1e9, 1e9);
        x / (1.0 + x * x).sqrt()
    }

    /// Writes the first polynomials at one value.
    pub fn evaluate_one(&self, value: f32, out: &mut [f32]) {
        let s = self.squash(value);
        let (mut older, mut old, mut last_norm) = (0.0, 1.0, 0.0);
        for (new, &(shift, norm)) in out.iter_mut().zip(&self.recurrence) {
            *new = ((s - shift) * old - last_norm * older) * (1.0 / norm);
            (older, old, last_norm) = (old, *new, norm);
        }
    }

    /// The values of the first `count` polynomials, or of as many as there are.
    pub fn evaluate(&self, values: &[f32], count: usize) -> Vec<Vec<f32>> {
        vectorised(
            #[inline(always)]
            || {
                let mut s = values.to_vec();
                s.iter_mut().for_each(|value| *value = self.squash(*value));
                let (mut all, mut last_norm) = (vec![vec![0.0; s.len()], vec![1.0; s.len()]], 0.0);
                for &(shift, norm) in self.recurrence.iter().take(count) {
                    let (mut new, per_norm) = (s.clone(), 1.0 / norm);
                    for ((new, old), older) in new.iter_mut().zip(&all[all.len() - 1]).zip(&all[all.len() - 2]) {
                        *new = ((*new - shift) * old - last_norm * older) * per_norm;
                    }
                    all.push(new);
                    last_norm = norm;
                }
                all.split_off(2)
            },
        )
    }
}
