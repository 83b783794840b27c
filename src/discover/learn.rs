//! From a frame to a graph: impute the missing values, find an order, and select its edges on all rows.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::finding::Finding;
use super::observed::keep_observed_edges;
use crate::data::{Frame, Study, looks_standardised};
use crate::error::{Error, Result, Setting};
use crate::graph::Allowed;
use crate::layering::Npvar;
use crate::model::gibbs::{impute_at_random, rounds_to_leave};
use crate::model::{Likelihood, Mechanisms, NoiseReason};
use crate::numeric::parallel;
use crate::numeric::stats::spread_rows;
use crate::options::{Noise, Options};
use crate::prepare::Prepared;
use crate::progress::{Stage, Watch};
use crate::score::{Arrangement, DECISIVE, Interactions, Score, Workspace};
use crate::search::{self, Associations};
use crate::select::{drop_slight_parents, select};

/// Orders are searched, and directions tested, on a quarter of a long table's rows, within these bounds. They show the
/// direction of an edge that explains a fiftieth, or a hundredth. The edges are selected on all rows.
const LEAST_SEARCHED: usize = 2000;
const MOST_SEARCHED: usize = 4000;
/// Missing values are imputed and the graph is learned again (structural EM, in its stochastic form) until this share
/// of the random start's bias is left, and at most this many times.
const BIAS_LEFT: f64 = 0.02;
const MOST_ROUNDS: usize = 3;
/// If more than this share of the variables are categories, no curve or noise can direct most edges.
const MOSTLY: f64 = 0.75;

/// Everything that learning needs besides the rows.
#[derive(Clone)]
pub(crate) struct Learner<'a> {
    pub allowed: &'a Allowed,
    pub study: &'a Study,
    pub watch: Watch,
    /// [`Noise::Auto`] lets the two models compete. `reason` is why it is not that.
    pub noise: Noise,
    pub reason: NoiseReason,
    pub penalty: f64,
    pub seed: u64,
}

/// A graph, with the score of all rows that it was selected by. That score's frame has no missing values.
pub(crate) struct Learned<'a> {
    pub finding: Finding,
    pub score: Likelihood<'a>,
    /// On a long table, the score of the rows that were searched.
    pub searched: Option<Likelihood<'a>>,
}

impl<'a> Learner<'a> {
    pub fn new(Prepared { whole, study, allowed, .. }: &'a Prepared, options: &Options, watch: Watch) -> Result<Self> {
        let without_unit = (0..whole.width()).find(|&v| whole.classes(v).is_some() || study.was_set(v));
        let (noise, reason) = match (options.noise, without_unit) {
            (Noise::Equal, Some(v)) => {
                let (value, expected) =
                    (format!("equal, though {:?} holds categories or was set", whole.name(v)), "auto or free");
                return Err(Error::InvalidOption { option: Setting::Noise, value, expected });
            }
            _ if options.lags > 0 => (Noise::Free, NoiseReason::Series),
            (_, Some(_)) => (Noise::Free, NoiseReason::NoCommonUnit),
            (Noise::Auto, None) if looks_standardised(whole) => (Noise::Free, NoiseReason::Standardised),
            (noise, None) => (noise, NoiseReason::Requested),
        };
        Ok(Learner { allowed, study, watch, noise, reason, penalty: options.penalty, seed: options.seed })
    }

    pub fn workspace<'w>(&'w self, score: &'w Likelihood<'w>) -> Workspace<'w> {
        Workspace { frame: score.frame(), allowed: self.allowed, watch: self.watch.clone(), score }
    }

    pub fn learn(&self, frame: &Frame) -> Result<Learned<'a>> {
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        let has_missing = frame.has_any_missing();

        let rows = (frame.height() / 4).clamp(LEAST_SEARCHED, MOST_SEARCHED);
        let is_long = frame.height() > rows;
        let some_rows = if is_long { frame.with_rows(&spread_rows(frame.height(), rows)) } else { frame.clone() };
        let mut score = Likelihood::for_learning(&impute_at_random(&some_rows, &mut rng), self.study, self.penalty);
        let mut start = None;
        if has_missing {
            (score, start) = self.structural_em(score, &mut rng)?;
        }
        score.prepare(&self.watch)?;
        let mut finding = self.find_order(&score, start.as_ref())?;

        let mut searched = None;
        if is_long {
            let mut imputed = impute_at_random(frame, &mut rng);
            if has_missing {
                imputed =
                    self.draw_missing(&Mechanisms::of_families(&score, &finding.graph.families)?, &imputed, &mut rng)?;
            }
            let on_all_rows = score.on(&imputed);
            searched = Some(std::mem::replace(&mut score, on_all_rows));
        }
        finding = self.select_edges(&score, finding, is_long)?;
        if has_missing {
            finding.graph = keep_observed_edges(&self.workspace(&score), &score, &finding.graph)?;
        }

        Ok(Learned { finding, score, searched })
    }

    /// Imputes from a graph that is learned again in each round. It gives the last such graph too.
    fn structural_em(
        &self,
        score: Likelihood<'a>,
        rng: &mut ChaCha8Rng,
    ) -> Result<(Likelihood<'a>, Option<Arrangement>)> {
        let rounds = rounds_to_leave(BIAS_LEFT, score.frame()).min(MOST_ROUNDS);
        self.watch.begin(Stage::Filling, rounds * score.frame().width() + rounds.saturating_sub(1) * search::STEPS)?;
        let mut graph: Option<Arrangement> = None;
        let score = self.impute(score, rounds, rng, |score, _| {
            let workspace = self.workspace(score);
            let associations = Associations::screen(&workspace)?;
            let start = self.starting_point(&workspace, &associations, graph.as_ref())?;
            // Random values blur the first round's scores too much for a better order to be worth finding.
            let found = if graph.is_none() { start } else { search::descend(&workspace, &associations, &start)? };
            let found = graph.insert(keep_observed_edges(&workspace, score, &found)?);
            Mechanisms::of_families(score, &found.families)
        })?;
        Ok((score, graph))
    }

    fn starting_point(
        &self,
        workspace: &Workspace,
        associations: &Associations,
        earlier: Option<&Arrangement>,
    ) -> Result<Arrangement> {
        match earlier {
            Some(graph) => search::improved(workspace, &graph.refitted(workspace)?, Interactions::None),
            None => search::first_guess(workspace, associations),
        }
    }

    /// NPVAR's order if the variances are equal, and otherwise the best that a search finds.
    fn find_order(&self, score: &Likelihood, earlier: Option<&Arrangement>) -> Result<Finding> {
        let (workspace, least_squares) = (self.workspace(score), score.least_squares());
        let for_npvar = Workspace { score: &least_squares, ..workspace.clone() };
        let (mut reason, mut peeling) = (self.reason, None);
        match self.noise {
            Noise::Equal => return Finding::asserted(&for_npvar, Npvar::default().peel(&for_npvar)?),
            Noise::Free => {}
            Noise::Auto => match Npvar::default().peel_if_equal(&for_npvar)? {
                Ok(found) => {
                    (reason, peeling) = (NoiseReason::VariancesAgree { ratio: found.spread.ratio }, Some(found))
                }
                Err(ratio) => reason = NoiseReason::VariancesDiffer { ratio },
            },
        }

        self.watch.begin(Stage::Searching, workspace.frame.width() + search::STEPS)?;
        let (associations, width) = (Associations::screen(&workspace)?, workspace.frame.width());
        let is_flat = (0..width).filter(|&v| score.is_categorical(v)).count() as f64 > MOSTLY * width as f64;
        let Some(peeling) = peeling else {
            let start = self.starting_point(&workspace, &associations, earlier)?;
            return Ok(Finding {
                graph: search::search(&workspace, &associations, &start, is_flat, self.seed)?,
                peeling: None,
                reason,
            });
        };
        // The variances agree, but that may be a coincidence. It stands unless free ones fit better
        // by more than their penalty.
        let families = peeling.families.clone().unwrap_or_default();
        let equal = Arrangement::new(peeling.order().collect(), families, Interactions::None).refitted(&workspace)?;
        let equal = search::improved(&workspace, &equal, Interactions::Pairs)?;
        let free = search::search(&workspace, &associations, &equal, is_flat, self.seed)?;
        if free.score >= equal.score - peeling.spread.saving {
            return Ok(Finding { graph: equal, peeling: Some(peeling), reason });
        }
        // NPVAR may only have got a close call wrong. The variances then agree along the better graph too.
        let along = self.allowed.requiring(free.families.iter().map(|family| family.parents().to_vec()).collect());
        let again =
            Npvar::default().peel_if_equal(&Workspace { allowed: &along, watch: self.watch.nested(), ..for_npvar })?;
        let Some(mut again) = again.ok().filter(|again| again.spread.saving > peeling.spread.saving - DECISIVE) else {
            return Ok(Finding { graph: free, peeling: None, reason: NoiseReason::FreeFitsBetter });
        };
        again.close_calls = free
            .edges()
            .filter(|&(from, to)| equal.position(from) > equal.position(to) || !peeling.separates(from, to))
            .collect();
        let graph = Arrangement::new(again.order().collect(), free.families, Interactions::Pairs);
        Ok(Finding { graph, reason: NoiseReason::VariancesAgree { ratio: again.spread.ratio }, peeling: Some(again) })
    }

    /// The order's edges, with every kind of interaction and on all rows.
    fn select_edges(&self, score: &Likelihood, finding: Finding, is_long: bool) -> Result<Finding> {
        let (workspace, least_squares) = (self.workspace(score), score.least_squares());
        if self.noise == Noise::Equal {
            let for_npvar = Workspace { score: &least_squares, watch: self.watch.nested(), ..workspace };
            return if is_long {
                Finding::asserted(&for_npvar, Npvar::default().peel(&for_npvar)?)
            } else {
                Ok(finding)
            };
        }
        let start = parallel::try_map(&finding.graph.families, |family| {
            self.watch.check().and_then(|()| score.fit(&family.formula))
        })?;
        let start = Arrangement::new(finding.graph.order.clone(), start, Interactions::None);
        let open = search::open_pairs(&workspace, &start, Interactions::Joint)?;
        let workspace = Workspace { allowed: open.as_ref().unwrap_or(self.allowed), ..workspace };
        let families = select(&workspace, &start.order, |position| position, Some(&start.families))?;
        let families = parallel::try_map(families, |family| drop_slight_parents(&workspace, family))?;
        Ok(Finding { graph: Arrangement::new(finding.graph.order.clone(), families, Interactions::None), ..finding })
    }
}
