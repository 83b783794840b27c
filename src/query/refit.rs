//! Fitting a model's mechanisms again, most often on a random half of the rows.
//!
//! An estimate from a half varies about that from all rows as that varies about the truth.

use crate::data::Frame;
use crate::error::Result;
use crate::graph::Allowed;
use crate::model::{CausalModel, Mechanisms, Prepared};
use crate::numeric::parallel;
use crate::progress::Watch;
use crate::score::{Formula, Interactions, Likelihood, Score, Workspace};

/// Mechanisms of these formulas, one for each variable, on a frame that has no gaps left.
pub(super) fn on(prepared: &Prepared, frame: &Frame, formulas: &[Formula], watch: &Watch) -> Result<Mechanisms> {
    let (score, allowed) = (Likelihood::new(frame, &prepared.study, 1.0), Allowed::all(frame.width()));
    let families = parallel::try_map(formulas, |formula| watch.check().and_then(|()| score.fit(formula)))?;
    Ok(Workspace { frame, allowed: &allowed, watch: watch.clone(), score: &score }.mechanisms(&families))
}

/// The model with every interaction that pays for itself in the mechanisms that are `asked`. A graph is learned without
/// the slight ones, but an interval for a mean must not rest on that. Each variable is a step of progress.
pub(super) fn with_every_interaction(model: &CausalModel, asked: &[bool], watch: &Watch) -> Result<CausalModel> {
    let (frame, allowed) = (&model.filled, Allowed::all(model.filled.width()));
    let score = Likelihood::new(frame, &model.prepared.study, model.options.penalty);
    let workspace = Workspace { frame, allowed: &allowed, watch: watch.clone(), score: &score };
    let families = parallel::try_map(&model.formulas, |formula| {
        watch.advance(1)?;
        if asked[formula.child] { workspace.best_form(formula, Interactions::Joint) } else { score.fit(formula) }
    })?;
    let formulas = families.iter().map(|family| family.formula.clone()).collect();
    Ok(CausalModel { mechanisms: workspace.mechanisms(&families), formulas, ..model.clone() })
}
