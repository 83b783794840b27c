//! The score of `discover`: each variable gets the likelihood that suits its values.

use std::sync::{Arc, LazyLock, OnceLock};

use super::continuous::other_scales;
use super::table::score_of_table;
use super::{Cells, SCALE_FOR_LEVELS};
use crate::data::{Dataset, Frame, Study};
use crate::error::Result;
use crate::features::{Design, FitSettings, Ties, Transformation};
use crate::numeric::memo::Memo;
use crate::numeric::parallel;
use crate::numeric::stats::spread_rows;
use crate::progress::{Stage, Watch};
use crate::score::{Candidates, Family, Formula, Move, Proposal, RegressorScore, Score, screen, usual_changes};

/// However dependent the rows, a model needs a few to be fitted at all.
const LEAST_ROWS: f64 = (Dataset::MIN_ROWS / 2) as f64;
/// On a real table everything interacts a little. Such terms take most of the time, and seldom change an edge.
const SLIGHT_INTERACTION: f64 = 0.05;
/// The lists of residuals that a usual category has.
const USUAL_RESIDUALS: usize = 3;

pub(crate) struct Likelihood<'a> {
    shared: Arc<Design>,
    /// For a variable that experiments set, the design of the other rows.
    own: Vec<OnceLock<Design>>,
    study: &'a Study,
    families: Memo<Formula, Family>,
    /// Those without parents are never forgotten: on a wide table, their screens are most of the work.
    without_parents: Memo<Formula, Family>,
    /// What formulas leave of the values as recorded, where their own fits are on another scale.
    shares_left: Memo<Formula, f64>,
}

impl<'a> Likelihood<'a> {
    /// It does no work until it is asked. The frame must have no missing values left in what is asked about.
    pub fn new(frame: &Frame, study: &'a Study, penalty: f64) -> Self {
        Self::with_settings(frame, study, FitSettings { penalty, ..FitSettings::default() })
    }

    /// The score by which a graph is learned. On a long table it leaves out slight interactions of a variable's parents.
    pub fn for_learning(frame: &Frame, study: &'a Study, penalty: f64) -> Self {
        let settings = FitSettings { penalty, slight_interaction: SLIGHT_INTERACTION, ..FitSettings::default() };
        Self::with_settings(frame, study, settings)
    }

    fn with_settings(frame: &Frame, study: &'a Study, settings: FitSettings) -> Self {
        let weight = study.weight.max(LEAST_ROWS / frame.height() as f64).min(1.0);
        Self::of_design(Design::new(frame.clone(), FitSettings { weight, ..settings }), study)
    }

    pub fn of_design(design: Design, study: &'a Study) -> Self {
        // Two thirds of the memory are for fits, and the rest for the residuals of the latest.
        let (fits, with_residuals) = (2 * design.cache_capacity(0) / 3, design.cache_capacity(USUAL_RESIDUALS) / 3 + 1);
        Self {
            own: (0..design.frame().width()).map(|_| OnceLock::new()).collect(),
            families: Memo::new(fits).trimming(with_residuals, Family::forget_residuals),
            without_parents: Memo::new(usize::MAX),
            shares_left: Memo::new(fits),
            shared: Arc::new(design),
            study,
        }
    }

    /// The same score on other rows or values.
    pub fn on(&self, frame: &Frame) -> Self {
        Self::with_settings(frame, self.study, self.shared.settings)
    }

    /// Builds every variable's columns, in parallel.
    pub fn prepare(&self, watch: &Watch) -> Result<()> {
        watch.begin(Stage::Preparing, self.own.len())?;
        let build = |v: usize| Transformation::ALL.map(|transformation| self.shared.column_of(v, transformation));
        parallel::try_map(0..self.own.len(), |v| watch.advance(1).map(|()| build(v))).map(drop)
    }

    pub fn frame(&self) -> &Frame {
        self.shared.frame()
    }

    pub fn study(&self) -> &'a Study {
        self.study
    }

    /// NPVAR's score, on the same cross-products.
    pub fn least_squares(&self) -> RegressorScore<'static> {
        RegressorScore::of_splines(Arc::clone(&self.shared))
    }

    /// A variable's levels, if it has a probability for each and no density.
    pub fn levels(&self, child: usize) -> Option<&Ties> {
        self.design(child).ties(child)
    }

    /// Whether a variable has unordered classes, or just two values.
    pub fn is_categorical(&self, child: usize) -> bool {
        self.design(child).is_categorical(child)
    }

    /// How far a parent lowers its child's score, in the rows in which both were observed.
    pub fn observed_gain(&self, family: &Family, parent: usize) -> Result<f64> {
        let rows = self.frame().rows_with(&[parent, family.child()]);
        if (rows.len() as f64) < LEAST_ROWS {
            return Ok(0.0);
        }
        // No more rows are needed than a design's sample, which shows the least effect.
        let some = spread_rows(rows.len(), self.design(family.child()).sample().len());
        let observed = self.on(&self.frame().with_rows(&some.into_iter().map(|i| rows[i]).collect::<Vec<_>>()));
        Ok(observed.fit(&family.formula.without(parent))?.score - observed.fit(&family.formula)?.score)
    }

    fn family(&self, formula: &Formula) -> Arc<Family> {
        let levels = self.levels(formula.child);
        if levels.is_some() && formula.transformation != SCALE_FOR_LEVELS {
            return self.family(&formula.with_terms_only().on_scale(SCALE_FOR_LEVELS));
        }
        if !self.design(formula.child).can_fit(formula) {
            return self.family(&formula.with_terms_only());
        }
        let cache = if formula.parents.is_empty() { &self.without_parents } else { &self.families };
        cache.get_or(formula, || {
            let formula = &if levels.is_some() { formula.with_terms_only() } else { formula.clone() };
            let mut family = super::fit(self.design(formula.child), formula);
            family.score += self.extra_penalty(formula);
            family
        })
    }

    /// The other scales that are worth a fit. Interactions are dear, so the plain sum is tried there first:
    /// it must not lose more than they gain.
    fn likely_scales(&self, family: &Family) -> Vec<Proposal> {
        let (design, Some(fit)) = (self.design(family.child()), family.least_squares()) else { return Vec::new() };
        let mut scales = other_scales(design, &family.formula);
        if family.formula.is_additive() {
            scales.retain(|scale| design.may_suit(fit, scale.formula.transformation));
        } else {
            let sum = self.family(&family.formula.additive());
            let most = sum.score + (sum.score - family.score);
            scales.retain(|scale| self.family(&scale.formula.additive()).score < most);
        }
        scales
    }

    /// The cells of a category's parents, with its levels, unless a table of them is already well behind its fit.
    fn cells_to_split(&self, family: &Family) -> Option<(Cells, &Ties)> {
        let (design, parents) = (self.design(family.child()), family.parents());
        let levels = self.levels(family.child()).filter(|_| self.is_categorical(family.child()))?;
        let cells = Cells::of(design, parents)?;
        let is_close = parents.is_empty()
            || score_of_table(design, &cells, levels, parents.len()) < family.score + design.edge_and_slope_penalty();
        is_close.then_some((cells, levels))
    }

    /// What parents pay beyond their penalty, for being more persistent with the child than most pairs are.
    fn extra_penalty(&self, formula: &Formula) -> f64 {
        let design = self.design(formula.child);
        let excess = formula.parents.iter().map(|&parent| self.study.excess_inflation(parent, formula.child) - 1.0);
        excess.sum::<f64>() * design.edge_and_slope_penalty()
    }
}

impl Score for Likelihood<'_> {
    fn design(&self, child: usize) -> &Design {
        if !self.study.was_set(child) {
            return &self.shared;
        }
        self.own[child].get_or_init(|| {
            let mut rows = self.study.natural_rows(self.frame(), child);
            // A variable that was nearly always set has no mechanism to learn: one row leaves it a constant.
            if (rows.len() as f64) < LEAST_ROWS / self.shared.settings.weight {
                rows = vec![0; (LEAST_ROWS / self.shared.settings.weight) as usize];
            }
            Design::new(self.frame().with_rows(&rows), self.shared.settings)
        })
    }

    fn fit(&self, formula: &Formula) -> Result<Arc<Family>> {
        Ok(self.family(formula))
    }

    /// For categories, a table of counts is cheap enough to be its own screen, and sees what a candidate adds in any cell.
    fn likely_parents(&self, family: &Family, candidates: Candidates) -> Vec<(usize, f64)> {
        let (design, cells) = (self.design(family.child()), LazyLock::new(|| self.cells_to_split(family)));
        let by_table = |candidate: usize| {
            let (cells, levels) = cells.as_ref()?;
            let cells = cells.split_by(design, candidate)?;
            Some(family.score - score_of_table(design, &cells, levels, family.parents().len() + 1))
        };
        screen(self, family, candidates, |candidate| by_table(candidate).unwrap_or(f64::NEG_INFINITY))
    }

    fn changes(&self, family: &Family, change: Move, candidates: Candidates) -> Vec<Proposal> {
        match change {
            Move::Rescale => self.likely_scales(family),
            _ => usual_changes(self, family, change, candidates),
        }
    }

    fn unexplained(&self, formula: &Formula) -> Result<f64> {
        if self.is_categorical(formula.child) {
            return Ok(self.fit(formula)?.variance);
        }
        if self.levels(formula.child).is_none() && formula.transformation == Transformation::Recorded {
            return Ok(self.fit(formula)?.variance);
        }
        let recorded = formula.on_scale(Transformation::Recorded);
        Ok(*self.shares_left.get_or(&recorded, || self.design(formula.child).fit(&recorded).variance))
    }
}
