//! Whether a cause raises or lowers its effect.

use std::fmt;

use crate::features::Transformation;
use crate::numeric::stats::{quantile, spread_rows};
use crate::score::{Family, Score};

/// Which way an effect moves as its cause rises, with its other causes held still. It prints as
/// `+`, `-` or `mixed`.
///
/// Of two unordered labels, the later in the alphabet counts as the higher, as `yes` does over `no`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Sign {
    /// It rises.
    #[cfg_attr(feature = "serde", serde(rename = "+"))]
    Positive,
    /// It falls.
    #[cfg_attr(feature = "serde", serde(rename = "-"))]
    Negative,
    /// At least a fifth of its movement goes each way, or one end has more than two unordered labels.
    #[cfg_attr(feature = "serde", serde(rename = "mixed"))]
    Mixed,
}

impl Sign {
    /// One character, for a picture: `+`, `−` or `±`.
    pub fn symbol(self) -> char {
        match self {
            Self::Positive => '+',
            Self::Negative => '−',
            Self::Mixed => '±',
        }
    }
}

impl fmt::Display for Sign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Positive => "+",
            Self::Negative => "-",
            Self::Mixed => "mixed",
        })
    }
}

/// The sign of each of a family's parents, from the fitted mean as that parent goes through its
/// deciles, in some rows of the others.
pub(super) fn signs(score: &dyn Score, family: &Family) -> Vec<Sign> {
    let (design, parents) = (score.design(family.child()), family.parents());
    let frame = design.frame();
    if parents.is_empty() || frame.classes(family.child()).is_some() {
        return vec![Sign::Mixed; parents.len()];
    }
    let function = score.conditional(family).remove(0);
    let background = frame.with_rows(&spread_rows(frame.height(), if family.is_joint { 32 } else { 1 }));
    let sign = |parent: usize| {
        if frame.classes(parent).is_some() {
            return Sign::Mixed;
        }
        let sorted = &design.variable(parent, Transformation::Recorded).sorted;
        let mut steps: Vec<f64> = (0..10).map(|k| quantile(sorted, 0.05 + 0.1 * f64::from(k))).collect();
        steps.dedup();
        if steps.len() < 2 {
            steps = vec![sorted[0], sorted[sorted.len() - 1]];
        }
        let column = |&other: &usize| -> Vec<f64> {
            let grid = |&held: &f64| {
                steps.iter().map(move |&step| if other == parent { frame.scale(parent).restore(step) } else { held })
            };
            background.raw(other).iter().flat_map(grid).collect()
        };
        let means =
            function.predict(&parents.iter().map(column).collect::<Vec<_>>(), background.height() * steps.len());
        let (mut up, mut down) = (0.0, 0.0);
        for pair in means.chunks(steps.len()).flat_map(|curve| curve.windows(2)) {
            up += (pair[1] - pair[0]).max(0.0);
            down += (pair[0] - pair[1]).max(0.0);
        }
        match (up > 4.0 * down, down > 4.0 * up) {
            (true, _) => Sign::Positive,
            (_, true) => Sign::Negative,
            _ => Sign::Mixed,
        }
    };
    parents.iter().copied().map(sign).collect()
}
