//! The order of the causes, in one row or over many.

use super::AnomalyScorer;
use super::directions::{Verdict, verdicts};

/// A variable has moved if it is this many standard deviations from its mean.
const MOVED: f64 = 3.0;
/// The size of a mechanism that has clearly changed counts this many times. A far larger deviation in a few rows, which
/// falls short of the test, still comes first.
const IF_CHANGED: f64 = 2.0;

/// What some rows show of one mechanism.
#[derive(Clone, Copy, Default)]
pub(super) struct Finding {
    pub surprise: f64,
    /// The geometric mean of two z-scores: the residual's, and the value's own. A variable that a wrong edge makes look
    /// broken has only the first, and one that follows a broken parent only the second.
    pub size: f64,
    /// The second of those.
    pub distance: f64,
}

impl Finding {
    pub fn new(surprise: f64, residual: f64, distance: f64) -> Self {
        Self { surprise, size: (residual.hypot(1.0) * distance.hypot(1.0)).sqrt(), distance: distance.abs() }
    }

    /// That of a value which no parent could explain.
    pub fn alone(size: f64, distance: f64) -> Self {
        Self::new(size, distance, distance)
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
    let mut verdicts = verdicts(&calibration.reorientations, width, threshold, surprise);
    for (column, finding) in findings.iter().enumerate().skip(width) {
        let is_surprised = finding.is_some_and(|own| own.surprise > threshold);
        verdicts.push(Verdict::new(column, is_surprised));
    }

    // An arrow with a constant at one end has no fitted effect, so a parent that has moved may explain anything.
    let has_moved =
        |column: usize| findings[column].is_some_and(|own| own.surprise > threshold || own.distance > MOVED);
    for &(_, to) in calibration.unfitted.iter().filter(|arrow| has_moved(arrow.0)) {
        let own = verdicts[to];
        verdicts[to] = Verdict { is_surprised: false, is_candidate: own.is_blamed(), ..own };
    }

    let mut ranked = Vec::with_capacity(findings.len());
    for column in scorer.mechanisms.order().chain(width..findings.len()) {
        let verdict = verdicts[column];
        let own = if column < width { finding(verdict.shown) } else { findings[column] };
        ranked.extend(own.map(|finding| Ranked { column, verdict, finding }));
    }
    let weight = |verdict: Verdict| match (verdict.is_surprised, verdict.is_candidate) {
        (true, false) => IF_CHANGED,
        (true, true) => IF_CHANGED.sqrt(),
        (false, _) => 1.0,
    };
    ranked.sort_by(|a, b| (weight(b.verdict) * b.finding.size).total_cmp(&(weight(a.verdict) * a.finding.size)));
    ranked
}
