//! The order of the causes, in one row or over many.

use super::AnomalyScorer;
use super::baseline::Surprise;
use super::directions::{Verdict, verdicts};

/// A variable has moved if it is this many standard deviations from its mean.
const MOVED: f64 = 3.0;

/// What some rows show of one mechanism.
#[derive(Clone, Copy, Default)]
pub(super) struct Finding {
    pub surprise: Surprise,
    /// The geometric mean of two z-scores: the residual's, and the value's own. A variable that a wrong edge makes look
    /// broken has only the first, and one that follows a broken parent only the second.
    pub size: f64,
    /// The second of those.
    pub distance: f64,
}

impl Finding {
    pub fn new(surprise: Surprise, residual: f64, distance: f64) -> Self {
        let w = super::tune("W", 0.5);
        Self { surprise, size: residual.hypot(1.0).powf(w) * distance.hypot(1.0).powf(1.0 - w), distance: distance.abs() }
    }

    /// That of a value which no parent could explain.
    pub fn alone(size: f64, distance: f64) -> Self {
        Self::new(Surprise { size, unexcused: size }, distance, distance)
    }
}

pub(super) struct Ranked {
    /// A variable's number, or a constant's after those.
    pub column: usize,
    pub verdict: Verdict,
    pub finding: Finding,
}

/// The columns that have a finding, the likeliest cause first. In a tie, a cause comes before its effects.
pub(super) fn rank(
    scorer: &AnomalyScorer,
    threshold: f64,
    findings: &[Option<Finding>],
    of_rival: impl Fn(usize) -> Option<Finding>,
) -> Vec<Ranked> {
    let (calibration, width) = (&scorer.calibration, scorer.mechanisms.schema().width());
    let finding = |mechanism: usize| if mechanism < width { findings[mechanism] } else { of_rival(mechanism) };
    let surprise = |mechanism: usize| finding(mechanism).unwrap_or_default().surprise;
    let reorientations = if super::tune("TURN", 1.0) > 0.0 { &calibration.reorientations[..] } else { &[] };
    let mut verdicts = verdicts(reorientations, width, threshold, surprise);
    for (column, finding) in findings.iter().enumerate().skip(width) {
        let is_surprised = finding.is_some_and(|own| own.surprise.size > threshold);
        verdicts.push(Verdict { mechanism: column, is_surprised, is_candidate: false });
    }

    // An arrow with a constant at one end has no fitted effect, so a parent that has moved may explain anything.
    let has_moved = |column: usize| findings[column].is_some_and(|own| own.surprise.size > threshold || own.distance > MOVED);
    for &(_, to) in calibration.unfitted.iter().filter(|arrow| has_moved(arrow.0)) {
        let own = verdicts[to];
        verdicts[to] = Verdict { is_surprised: false, is_candidate: own.is_surprised || own.is_candidate, ..own };
    }

    let mut ranked = Vec::with_capacity(findings.len());
    for column in scorer.mechanisms.order().chain(width..findings.len()) {
        let verdict = verdicts[column];
        let own = if column < width { finding(verdict.mechanism) } else { findings[column] };
        ranked.extend(own.map(|finding| Ranked { column, verdict, finding }));
    }
    let (tier, power) = (super::tune(if threshold == scorer.threshold() { "TIER" } else { "SETTIER" }, 0.0) > 0.0, super::tune("POW", 1.0));
    let standing = |own: &Ranked| (tier && own.verdict.is_surprised, tier && !own.verdict.is_surprised && own.verdict.is_candidate);
    let key = |own: &Ranked| own.finding.size * (own.finding.surprise.size / threshold).clamp(super::tune("FLOOR", 0.0), 1.0).powf(power);
    ranked.sort_by(|a, b| standing(b).cmp(&standing(a)).then(key(b).total_cmp(&key(a))));
    ranked
}
