//! How much one variable moves another.
//!
//! `adjustment` reads from the graph what may be adjusted for, `estimator` estimates the effect given
//! that, and `values` picks the values that are compared.

mod adjustment;
mod estimator;
mod result;
mod values;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use adjustment::{Diagram, Plan};
use estimator::{Estimate, Estimator, Sample};
pub use result::{Caveat, Contrast, Effect};
use values::Comparisons;
pub use values::Value;

use crate::data::{AsTable, Frame, Kind};
use crate::discover::Discover;
use crate::error::{Result, check_value};
use crate::model::gaps::Sampler;
use crate::model::{CausalModel, Prepared};
use crate::numeric::parallel;
use crate::progress::{Stage, Watch};

/// The times that gaps in the adjusted variables are drawn, so that the interval allows for them.
const IMPUTATIONS: usize = 5;

/// What [`Discover::effect`] is asked: the total effect of one variable on the mean of another.
///
/// By default it compares a two-valued cause's two values, a number's lower and upper quartile,
/// and each label with the commonest.
///
/// ```
/// use npvar::simulate::{Mechanism, Simulation};
/// use npvar::{Discover, Question};
///
/// let doubling = Mechanism::custom(|parents| 2.0 * parents[0]);
/// let sample = Simulation::chain(3).mechanism(doubling).sample(2000)?;
/// let effect = Discover::new().effect(&sample.data, &Question::new("x0", "x2").from(0.0).to(0.5))?;
/// assert!(effect.contrasts[0].low < 2.0 && 2.0 < effect.contrasts[0].high);
/// assert!(effect.adjusted_for.is_empty()); // x1 is a mediator
/// # Ok::<(), npvar::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Question {
    cause: String,
    outcome: String,
    from: Option<Value>,
    to: Option<Value>,
}

impl Question {
    /// The effect of `cause` on `outcome`.
    pub fn new(cause: impl Into<String>, outcome: impl Into<String>) -> Self {
        Self { cause: cause.into(), outcome: outcome.into(), from: None, to: None }
    }

    /// The value or label from which the cause is moved.
    pub fn from(mut self, value: impl Into<Value>) -> Self {
        self.from = Some(value.into());
        self
    }

    /// The value or label to which it is moved.
    pub fn to(mut self, value: impl Into<Value>) -> Self {
        self.to = Some(value.into());
        self
    }
}

impl Discover {
    /// Learns a model with these settings, and asks it for an [`effect`]. Fails as either step does.
    pub fn effect(&self, data: &impl AsTable, question: &Question) -> Result<Effect> {
        let table = data.as_table()?;
        effect(&table, &self.fit(&table)?, question)
    }
}

/// Estimates a total effect, with a 95% interval. [The manual](crate::manual::effects) has the method.
///
/// # Errors
///
/// If a name or a label is unknown, the cause is the outcome, too few rows have both, or the observer cancels.
pub fn effect(data: &impl AsTable, model: &CausalModel, question: &Question) -> Result<Effect> {
    let model = &*model.on(data)?;
    let (prepared, filled, watch) = (&*model.prepared, &model.filled, &model.options.observer.watch());
    let (cause, outcome) = (prepared.whole.variable(&question.cause)?, prepared.whole.variable(&question.outcome)?);
    check_value(cause != outcome, "the outcome", format!("{:?}", question.outcome), "another variable than the cause")?;
    let comparisons = Comparisons::new(&prepared.frame, cause, question)?;
    let diagram = Diagram::given(&model.graph, filled, [cause, outcome])?;
    let plans = diagram.plans(prepared, watch, filled, cause, outcome)?;

    let (mut rng, mut frames) = (ChaCha8Rng::seed_from_u64(model.options.seed), vec![filled.clone()]);
    while frames.len() < IMPUTATIONS && plans[0].adjusted.iter().any(|&v| filled.has_gaps(v)) {
        frames.push(Sampler::new(&model.mechanisms, &prepared.study, watch).refill(
            &frames[frames.len() - 1],
            2,
            &mut rng,
        )?);
    }
    let job = Job { model, prepared, watch, cause, outcome, comparisons: &comparisons };
    watch.begin(Stage::Estimating, frames.len() + plans.len() - 1)?;
    let mut effect = job.answer(question, &plans, &frames)?;
    effect.caveats.splice(0..0, diagram.caveats(filled, &plans, cause, outcome));
    effect.diagnostics = model.diagnostics().to_vec();
    Ok(effect)
}

/// One question about one table.
struct Job<'a> {
    model: &'a CausalModel,
    prepared: &'a Prepared,
    watch: &'a Watch,
    cause: usize,
    outcome: usize,
    comparisons: &'a Comparisons,
}

impl Job<'_> {
    /// The first plan gives the answer, and the others its range.
    fn answer(&self, question: &Question, plans: &[Plan], frames: &[Frame]) -> Result<Effect> {
        let runs =
            frames.iter().map(|frame| (&plans[0], frame)).chain(plans[1..].iter().map(|plan| (plan, &frames[0])));
        let mut all = parallel::try_map(runs, |(plan, frame)| self.estimates(plan, frame))?;
        let others = all.split_off(frames.len());
        let (pairs, mut contrasts, mut caveats) = (self.comparisons.pairs(), Vec::new(), Vec::new());
        let mut curve = Vec::new();
        let labelled = self
            .outcome_labels()
            .into_iter()
            .flat_map(|label| pairs.iter().enumerate().map(move |pair| (label.clone(), pair)));
        for (k, (label, (number, &(from, to)))) in labelled.enumerate() {
            let estimate = Estimate::pooled(&all.iter().map(|estimates| estimates[k]).collect::<Vec<_>>());
            let rivals = others.iter().map(|estimates| estimates[k].value);
            let contrast =
                Contrast::new([from, to].map(|value| self.comparisons.named(value)), label, estimate, rivals);
            if number >= self.comparisons.asked.len() {
                curve.push(contrast);
                continue;
            }
            let overlap = Caveat::PoorOverlap { from: contrast.from.clone(), to: contrast.to.clone() };
            if !plans[0].is_upstream
                && (!estimate.overlaps || !self.comparisons.are_seen(from, to))
                && !caveats.contains(&overlap)
            {
                caveats.push(overlap);
            }
            contrasts.push(contrast);
        }
        let (frame, rows) = (&frames[0], self.rows(&plans[0]).len());
        caveats.extend((rows < frame.height()).then(|| Caveat::RowsLeftOut { count: frame.height() - rows }));
        let mut adjusted: Vec<usize> = plans[0].adjusted.iter().map(|&v| frame.column(v)).collect();
        adjusted.sort_unstable();
        Ok(Effect {
            cause: question.cause.clone(),
            outcome: question.outcome.clone(),
            adjusted_for: frame.names().pick(adjusted),
            contrasts,
            curve,
            rows,
            graph_given: self.model.is_given(),
            caveats,
            diagnostics: Vec::new(),
        })
    }

    /// The labels whose shares are the outcome, or just `None` if that is a mean.
    fn outcome_labels(&self) -> Vec<Option<String>> {
        let levels = self.prepared.frame.levels(self.outcome);
        match levels.labels.len() {
            0 => vec![None],
            2 => vec![Some(levels.labels[1].clone())],
            _ if levels.kind == Kind::Ordered => vec![None],
            _ => levels.labels.iter().cloned().map(Some).collect(),
        }
    }

    /// The rows that have both ends, and in which no experiment cut the way between them.
    fn rows(&self, plan: &Plan) -> Vec<usize> {
        let Prepared { frame, study, .. } = self.prepared;
        let is_cut = |row: usize| plan.on_the_way.iter().any(|&v| study.is_set_in(v, frame.table_row(row)));
        (0..frame.height())
            .filter(|&row| frame.is_observed(self.cause, row) && frame.is_observed(self.outcome, row) && !is_cut(row))
            .collect()
    }

    /// For each outcome label, the estimate of each pair of values.
    fn estimates(&self, plan: &Plan, filled: &Frame) -> Result<Vec<Estimate>> {
        let (pairs, labels) = (self.comparisons.pairs(), self.outcome_labels());
        let mut estimates = Vec::new();
        if plan.is_upstream {
            estimates.resize(pairs.len() * labels.len(), Estimate::ZERO);
            return self.watch.advance(1).map(|()| estimates);
        }
        let rows = self.rows(plan);
        let (frame, levels) = (filled.with_rows(&rows), filled.levels(self.outcome));
        let sample = Sample::new(&frame, self.cause, &plan.adjusted, self.model)?;
        let recorded = frame.recorded(self.outcome);
        for label in labels {
            let place = label.and_then(|label| levels.place_of(&label));
            let outcome: Vec<f64> =
                recorded.iter().map(|&value| place.map_or(value, |place| f64::from(value == place as f64))).collect();
            estimates.extend(Estimator::new(&sample, &outcome, self.watch)?.contrasts(&pairs));
        }
        self.watch.advance(1).map(|()| estimates)
    }
}
