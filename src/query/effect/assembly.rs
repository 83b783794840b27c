//! From an answer to an [`Effect`].

use super::{Alternative, Arm, Contrast, Effect, Method, Overlap, Period, Robustness, Subgroup, SurvivalPoint};
use crate::numeric::special::{chi_squared_tail, normal_quantile};
use crate::numeric::stats::least_by;
use crate::query::estimand::{Estimand, Key, Population};
use crate::query::identify::{Route, Sensitivity};
use crate::query::inquiry::{Answer, Findings, Inquiry};
use crate::query::pool::{Comparison, Finding};
use crate::query::{Among, Caveat, Interval, Status, Value};

impl Effect {
    /// It has no diagnostics yet.
    pub(in crate::query) fn of(inquiry: &Inquiry, estimand: &Estimand, answer: Answer) -> Self {
        let question = &estimand.question;
        let (contrasts, obstacles) = asked(estimand, &answer.findings, Population::Asked);
        let mut effect = Self {
            cause: question.cause.clone(),
            outcome: question.outcome.clone(),
            status: status(&contrasts, &obstacles),
            curve: curve(estimand, &answer.findings).filter(|_| !contrasts.is_empty()).collect(),
            periods: answer.findings.iter().filter_map(period).collect(),
            horizon: estimand.duration.as_ref().map(|duration| duration.horizon),
            among: answer.details.switches_to.unwrap_or(if estimand.periods.is_some() {
                Among::All
            } else {
                question.among
            }),
            weights: question.weights.clone(),
            rows: estimand.periods.as_ref().and(answer.findings.values().next()).map_or(answer.rows, |own| own.rows),
            method: match answer.plan().map(|plan| &plan.route) {
                Some(Route::FrontDoor(mediator)) => Method::FrontDoor(estimand.table.names[*mediator].clone()),
                Some(Route::Instruments(columns)) => Method::Instrument(estimand.names(columns)),
                Some(Route::Panel) if answer.details.switches_to.is_some() => Method::DifferenceInDifferences,
                Some(Route::Panel) => Method::FixedEffects,
                _ if inquiry.diagram.has_graph => Method::Adjustment,
                _ => Method::Order,
            },
            adjusted_for: answer.plan().map_or_else(Vec::new, |plan| estimand.names(plan.covariates())),
            through: question.through.clone(),
            by: question.by.clone(),
            subgroups: subgroups(estimand, &answer.findings),
            subgroups_p_value: None,
            alternatives: Vec::new(),
            overlap: overlap(estimand, &answer),
            robustness: answer.sensitivity.as_ref().and_then(|own| robustness(estimand, &answer, own)),
            row_effects: if contrasts.is_empty() { Vec::new() } else { answer.row_effects },
            balance: answer.details.balance,
            propensity_scores: answer.details.propensity_scores,
            graph_given: inquiry.diagram.is_drawn,
            knowledge: inquiry.options.knowledge.to_string().lines().map(str::to_owned).collect(),
            caveats: [obstacles, answer.notes].concat(),
            diagnostics: Vec::new(),
            contrasts,
        };
        effect.subgroups_p_value = heterogeneity(&effect.subgroups, estimand.asked_keys().count());
        effect.caveats.extend(turn(&effect.curve));
        if let Some(reason) = answer.unsettled {
            for (order, findings) in &answer.orders {
                let (contrasts, obstacles) = asked(estimand, findings, Population::Asked);
                let [before, after] = [&order.before, &order.after].map(|columns| estimand.names(columns));
                effect.alternatives.push(Alternative {
                    before,
                    after,
                    status: status(&contrasts, &obstacles),
                    contrasts,
                });
            }
            effect.withhold(reason);
        }
        effect
    }

    /// Withholds every number that would be read as the answer.
    fn withhold(&mut self, reason: Caveat) {
        self.status = reason.status();
        self.contrasts.clear();
        self.curve.clear();
        self.subgroups.clear();
        self.row_effects.clear();
        self.subgroups_p_value = None;
        self.overlap = None;
        self.robustness = None;
        self.caveats
            .retain(|own| own.status() == Status::Estimated && !matches!(own, Caveat::NoPath | Caveat::Turns { .. }));
        self.caveats.insert(0, reason);
    }

    /// Sets the answer that the question implies beside the one that the graph does, which is that there is no effect.
    pub(in crate::query) fn contradict(&mut self) {
        if self.alternatives.is_empty() {
            let contrasts = self.contrasts.clone();
            self.alternatives.push(Alternative {
                before: Vec::new(),
                after: Vec::new(),
                status: self.status,
                contrasts,
            });
        }
        let mut contrasts = Vec::new();
        for own in &self.alternatives[0].contrasts {
            contrasts.push(Contrast::new([own.from.clone(), own.to.clone()], own.label.clone(), &Comparison::none()));
        }
        self.alternatives.iter_mut().for_each(|alternative| alternative.after.push(self.outcome.clone()));
        let before = vec![self.outcome.clone()];
        self.alternatives.push(Alternative { before, after: Vec::new(), status: Status::Estimated, contrasts });
        self.withhold(Caveat::Contradicted);
    }
}

impl Contrast {
    fn new([from, to]: [Value; 2], label: Option<String>, comparison: &Comparison) -> Self {
        let Comparison { difference, standard_error, ratio, direct, indirect, range, .. } = *comparison;
        let Interval { estimate, low, high } = difference;
        let arm =
            |&(Interval { estimate, low, high }, rows): &(Interval, usize)| Arm { mean: estimate, low, high, rows };
        let arms = comparison.means.iter().map(arm).collect();
        Self {
            from,
            to,
            label,
            lag: None,
            estimate,
            low,
            high,
            standard_error,
            range,
            arms,
            ratio,
            direct,
            indirect,
            survival: None,
            survival_curves: Vec::new(),
        }
    }

    fn of(estimand: &Estimand, findings: &Findings, key: Key, comparison: &Comparison) -> Self {
        let mut contrast =
            Self::new(estimand.values(key.regime), estimand.measures[key.measure].label.clone(), comparison);
        let Some(duration) = &estimand.duration else { return contrast };
        let points = estimand.measures.len() - 1;
        for measure in 1..=points {
            let point = findings.get(&Key { measure, ..key }).and_then(|own| own.comparison.as_ref().ok());
            contrast.survival = point.map(|point| point.difference.mapped(|change| change.clamp(-1.0, 1.0)));
            if let Some(&[(from, _), (to, _)]) = point.map(|point| &point.means[..]) {
                let [from, to] = [from, to].map(|share| share.mapped(|share| share.clamp(0.0, 1.0)));
                contrast.survival_curves.push(SurvivalPoint {
                    time: duration.horizon * measure as f64 / points as f64,
                    from,
                    to,
                });
            }
        }
        contrast
    }
}

fn period((key, finding): (&Key, &Finding)) -> Option<Period> {
    let (0, Population::Since(since), Ok(comparison)) = (key.measure, key.population, &finding.comparison) else {
        return None;
    };
    Some(Period { since, effect: comparison.difference, units: finding.rows })
}

/// The contrasts that were asked for and have an answer in a population, and why the others have none.
fn asked(estimand: &Estimand, findings: &Findings, population: Population) -> (Vec<Contrast>, Vec<Caveat>) {
    let mut contrasts = Vec::new();
    let mut obstacles = Vec::new();
    for (&key, finding) in findings.iter().filter(|(key, _)| {
        key.population == population && key.regime <= estimand.asked && key.measure < estimand.asked_measures()
    }) {
        match &finding.comparison {
            Ok(comparison) => contrasts.push(Contrast::of(estimand, findings, key, comparison)),
            Err(obstacle) => obstacles.extend((!obstacles.contains(obstacle)).then(|| obstacle.clone())),
        }
    }
    (contrasts, obstacles)
}

fn status(contrasts: &[Contrast], obstacles: &[Caveat]) -> Status {
    obstacles.first().filter(|_| contrasts.is_empty()).map_or(Status::Estimated, Caveat::status)
}

fn curve(estimand: &Estimand, findings: &Findings) -> impl Iterator<Item = Contrast> {
    let points =
        findings.iter().filter(|(key, _)| key.regime > estimand.asked && key.measure < estimand.asked_measures());
    points.filter_map(|(&key, finding)| Some(Contrast::of(estimand, findings, key, finding.comparison.as_ref().ok()?)))
}

/// A curve turns at a point whose mean's interval lies wholly above, or below, one on each side of it.
fn turn(curve: &[Contrast]) -> Option<Caveat> {
    let points: Vec<&Contrast> =
        curve.iter().filter(|point| point.label == curve[0].label && point.arms.len() == 2).collect();
    for is_peak in [true, false] {
        let sign = if is_peak { 1.0 } else { -1.0 };
        let is_past = |own: &Arm, other: &Arm| if is_peak { own.low > other.high } else { own.high < other.low };
        let stands_out =
            |own: usize, side: &[&Contrast]| side.iter().any(|other| is_past(&points[own].arms[1], &other.arms[1]));
        let turns = (0..points.len()).filter(|&k| stands_out(k, &points[..k]) && stands_out(k, &points[k + 1..]));
        if let Some(k) = least_by(turns, |&k| -sign * points[k].estimate) {
            return Some(Caveat::Turns { value: points[k].to.clone(), is_peak });
        }
    }
    None
}

/// If the first move lacks overlap, its effect where there is some.
fn overlap(estimand: &Estimand, answer: &Answer) -> Option<Overlap> {
    let key = Key { measure: 0, regime: 1, population: Population::Asked };
    answer.findings[&key].comparison.as_ref().err().filter(|reason| reason.status() == Status::NoOverlap)?;
    let rows = answer.findings.get(&Key { population: Population::Overlap, ..key })?.rows;
    let (mut contrasts, _) = asked(estimand, &answer.findings, Population::Overlap);
    contrasts.retain(|contrast| contrast.to == estimand.values(1)[1]);
    (!contrasts.is_empty()).then(|| Overlap { rows, mostly: answer.details.common_rows.clone(), contrasts })
}

fn subgroups(estimand: &Estimand, findings: &Findings) -> Vec<Subgroup> {
    let mut subgroups = Vec::new();
    for (k, (value, _)) in estimand.subgroups.iter().enumerate() {
        let population = Population::Subgroup(k);
        if let Some(first) = findings.get(&Key { measure: 0, regime: 1, population }) {
            let (contrasts, obstacles) = asked(estimand, findings, population);
            subgroups.push(Subgroup {
                value: value.clone(),
                rows: first.rows,
                status: status(&contrasts, &obstacles),
                contrasts,
            });
        }
    }
    subgroups
}

/// Each contrast has its own test that the subgroups differ, and the least p-value counts as often as there are `tests`.
fn heterogeneity(subgroups: &[Subgroup], tests: usize) -> Option<f64> {
    let all = || subgroups.iter().flat_map(|subgroup| &subgroup.contrasts);
    let alike =
        |first: &Contrast| all().filter(|own| (&own.to, &own.label) == (&first.to, &first.label)).collect::<Vec<_>>();
    all().filter_map(|first| cochran(&alike(first))).map(|p_value| (tests as f64 * p_value).min(1.0)).reduce(f64::min)
}

/// The p-value of Cochran's test that independent estimates have one mean. Their standard errors are taken from their
/// intervals, which allow for few rows and few events.
fn cochran(contrasts: &[&Contrast]) -> Option<f64> {
    let unit = contrasts
        .iter()
        .map(|own| own.high - own.low)
        .reduce(f64::max)
        .filter(|&unit| contrasts.len() > 1 && unit > 0.0)?;
    let precision = |own: &&Contrast| (2.0 * normal_quantile(0.975) * unit / (own.high - own.low)).powi(2);
    let total: f64 = contrasts.iter().map(precision).sum();
    let centre = contrasts.iter().map(|own| precision(own) * own.estimate).sum::<f64>() / total;
    let spread = contrasts.iter().map(|own| precision(own) * ((own.estimate - centre) / unit).powi(2)).sum();
    Some(chi_squared_tail(spread, contrasts.len() as f64 - 1.0))
}

/// # Formula
///
/// With f the estimate over its residual spread, the robustness value is (√(f⁴ + 4 f²) − f²) / 2.
fn robustness(estimand: &Estimand, answer: &Answer, sensitivity: &Sensitivity) -> Option<Robustness> {
    answer.plan().filter(|plan| plan.route == Route::Adjustment && estimand.duration.is_none())?;
    let first = answer.comparison(estimand.asked_keys().next()?).ok()?;
    let size = (first.difference.estimate / estimand.measures[0].scale.deviation / sensitivity.spread).powi(2);
    let [of_cause, of_outcome] = sensitivity.strongest.map_or([0.0; 2], |strongest| strongest.1);
    Some(Robustness {
        value: if size > 0.0 { 2.0 / (1.0 + (1.0 + 4.0 / size).sqrt()) } else { 0.0 },
        strongest: sensitivity.strongest.map(|(column, _)| estimand.table.names[column].clone()),
        of_cause,
        of_outcome,
    })
}
