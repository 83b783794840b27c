//! The uncertainty of a model's mechanisms: fitting them again on a random half of the rows.
//!
//! An estimate from a half varies about that from all rows as that varies about the truth.

use rand::rngs::ChaCha8Rng;

use crate::data::Frame;
use crate::error::Result;
use crate::graph::Allowed;
use crate::model::{Mechanisms, Prepared};
use crate::numeric::parallel;
use crate::progress::Watch;
use crate::score::{Formula, Likelihood, Score, Workspace};

/// Mechanisms of these formulas, one for each variable, on half of the units of a frame that has no gaps left.
pub(super) fn on_half(
    prepared: &Prepared,
    frame: &Frame,
    formulas: &[Formula],
    watch: &Watch,
    rng: &mut ChaCha8Rng,
) -> Result<Mechanisms> {
    let half = prepared.random_half(frame, rng);
    let (score, allowed) = (Likelihood::new(&half, &prepared.study, 1.0), Allowed::all(half.width()));
    let families = parallel::try_map(formulas, |formula| watch.check().and_then(|()| score.fit(formula)))?;
    Ok(Workspace { frame: &half, allowed: &allowed, watch: watch.clone(), score: &score }.mechanisms(&families))
}
