//! Pooling: one interval from all imputations, and from all orders of the columns. No interval is widened elsewhere.

use std::collections::BTreeMap;

use super::estimand::{Key, Measure, Population};
use super::estimate::{Cell, Estimate, Estimates};
use super::{Caveat, Interval};
use crate::numeric::special::student_95;
use crate::numeric::stats::{Scale, mean};

/// One comparison, or why it has no answer.
#[derive(Clone)]
pub(super) struct Finding {
    /// The rows that it is an average over.
    pub rows: usize,
    pub comparison: Result<Comparison, Caveat>,
}

/// A regime against the baseline, in the outcome's units.
#[derive(Clone)]
pub(super) struct Comparison {
    pub difference: Interval,
    pub standard_error: f64,
    /// Each of the two means with the rows that follow its regime, if the route gives them.
    pub means: Vec<(Interval, usize)>,
    pub ratio: Option<Interval>,
    pub direct: Option<Interval>,
    pub indirect: Option<Interval>,
    /// The least and the greatest estimate of the difference, if there are several orders.
    pub range: Option<(f64, f64)>,
}

impl Finding {
    /// From each imputation's cell. It has an answer if most of those have.
    pub fn of(cells: &[&Cell], measure: &Measure) -> Self {
        let estimates: Vec<&Estimates> = cells.iter().filter_map(|cell| cell.estimates.as_ref().ok()).collect();
        let comparison = match cells.iter().find_map(|cell| cell.estimates.as_ref().err()) {
            Some(obstacle) if 2 * estimates.len() <= cells.len() => Err(obstacle.clone()),
            _ => Comparison::of(&estimates, measure),
        };
        Self { rows: cells[0].rows, comparison }
    }
}

impl Comparison {
    fn of(imputations: &[&Estimates], measure: &Measure) -> Result<Self, Caveat> {
        let [mut differences, mut starts, mut ends, mut indirects, mut denominators] = [const { Vec::new() }; 5];
        for estimates in imputations {
            match estimates {
                Estimates::Means { means, indirect, .. } => {
                    differences.push(means[1].plus(-1.0, &means[0]));
                    starts.push(means[0].clone());
                    ends.push(means[1].clone());
                    indirects.extend(indirect.clone());
                }
                Estimates::Difference(difference) => differences.push(difference.clone()),
                Estimates::Quotient(numerator, denominator) => {
                    differences.push(numerator.clone());
                    denominators.push(denominator.clone());
                }
            }
        }
        let pooled = Pooled::of(&differences);
        let mut comparison = Self::new(pooled.interval(), pooled.standard_error);
        match imputations[0] {
            Estimates::Means { followers, .. } => comparison.add_means([&starts, &ends], *followers, measure),
            Estimates::Quotient(..) => comparison = Self::of_quotient(&differences, &denominators)?,
            Estimates::Difference(_) => {}
        }
        if !indirects.is_empty() {
            let directs: Vec<Estimate> =
                differences.iter().zip(&indirects).map(|(all, part)| all.plus(-1.0, part)).collect();
            comparison.direct = Some(Pooled::of(&directs).interval());
            comparison.indirect = Some(Pooled::of(&indirects).interval());
        }
        let most = if measure.event.is_some() { 1.0 } else { f64::MAX };
        let in_units = |interval: Interval| interval.mapped(|value| value.clamp(-most, most) * measure.scale.deviation);
        Ok(Self {
            difference: in_units(comparison.difference),
            standard_error: (comparison.standard_error * measure.scale.deviation).min(f64::MAX),
            direct: comparison.direct.map(in_units),
            indirect: comparison.indirect.map(in_units),
            ..comparison
        })
    }

    /// That of a cause which does nothing.
    pub fn none() -> Self {
        Self::new(Interval::around(0.0, 0.0), 0.0)
    }

    fn new(difference: Interval, standard_error: f64) -> Self {
        Self { difference, standard_error, means: Vec::new(), ratio: None, direct: None, indirect: None, range: None }
    }

    /// The difference and the ratio both follow from the two means' intervals, so the one leaves out 0 just when the
    /// other leaves out 1.
    fn add_means(&mut self, imputations: [&Vec<Estimate>; 2], followers: [usize; 2], measure: &Measure) {
        let pooled = imputations.map(|estimates| Pooled::of(estimates));
        let [from, to] = pooled.each_ref().map(|mean| mean.standard_error);
        let covariance = (from * from + to * to - self.standard_error.powi(2)) / 2.0;
        let correlation = (covariance / (from * to).max(f64::MIN_POSITIVE)).clamp(-1.0, 1.0);
        let means = pooled.map(|mean| if measure.event.is_some() { mean.wilson() } else { mean.interval() });
        let are_one = self.standard_error == 0.0 && self.difference.estimate == 0.0 && from > 0.0;
        if !are_one {
            self.difference = difference(means, correlation);
        }
        let means = means.map(|mean| mean.mapped(|value| measure.scale.restore(value)));
        self.means = means.into_iter().zip(followers).collect();
        if measure.has_ratio {
            self.ratio = if are_one { Some(Interval::around(1.0, 0.0)) } else { ratio(means, correlation) };
        }
    }

    /// The interval holds the quotients that a test does not reject (Anderson and Rubin, 1949), so it covers however
    /// weak the instruments are.
    fn of_quotient(numerators: &[Estimate], denominators: &[Estimate]) -> Result<Self, Caveat> {
        let denominator = Pooled::of(denominators);
        let strength = denominator.mean.value;
        let curvature = strength.powi(2) - denominator.margin().powi(2);
        if curvature <= 0.0 {
            return Err(Caveat::WeakInstrument);
        }
        let estimate = Pooled::of(numerators).mean.value / strength;
        let residuals: Vec<Estimate> = numerators.iter().zip(denominators).map(|(a, b)| a.plus(-estimate, b)).collect();
        let residual = Pooled::of(&residuals);
        let slope = residual.quantile.powi(2) * residual.mean.covariance(&denominator.mean);
        let root = (slope * slope + curvature * residual.margin().powi(2)).sqrt();
        let [low, high] = [-root, root].map(|root| estimate + (root - slope) / curvature);
        Ok(Self::new(Interval { estimate, low, high }, residual.standard_error / strength.abs()))
    }

    /// Whether some value lies in the intervals of both: of the second mean if that `is_mean` which is asked for, and
    /// otherwise of the difference and of its part through the mediators.
    pub fn agrees_with(&self, other: &Self, is_mean: bool) -> bool {
        let meet = |own: Option<Interval>, other: Option<Interval>| own.zip(other).is_none_or(|(a, b)| a.meets(b));
        let [own, others] = [self, other].map(|own| if is_mean { own.means[1].0 } else { own.difference });
        own.meets(others) && meet(self.indirect, other.indirect)
    }

    /// Widens every interval, so that it holds under another order too.
    pub fn widen(&mut self, other: &Self) {
        let both = |own: Option<Interval>, other: Option<Interval>| Some(own?.widened(other?));
        let (least, greatest) = self.range.unwrap_or((self.difference.estimate, self.difference.estimate));
        self.range = Some((least.min(other.difference.estimate), greatest.max(other.difference.estimate)));
        self.difference = self.difference.widened(other.difference);
        self.means.truncate(other.means.len());
        self.means.iter_mut().zip(&other.means).for_each(|(own, other)| own.0 = own.0.widened(other.0));
        self.ratio = both(self.ratio, other.ratio);
        self.direct = both(self.direct, other.direct);
        self.indirect = both(self.indirect, other.indirect);
    }
}

/// If a policy's placebos clearly drift, and that carried on could be half of its effect or leave no clear one, there is no
/// answer. A lesser drift widens the interval, so that it holds whether or not the drift went on.
pub(super) fn allow_for_trends(findings: &mut BTreeMap<Key, Finding>) {
    let keys: Vec<Key> = findings.keys().copied().filter(|key| key.population == Population::Asked).collect();
    for key in keys {
        let mut take = |population| findings.remove(&Key { population, ..key })?.comparison.ok();
        let (Some(trend), Some(less_trend)) = (take(Population::Trend), take(Population::LessTrend)) else { continue };
        let Some(finding) = findings.get_mut(&key).filter(|_| !trend.difference.contains(0.0)) else { continue };
        let trend = trend.difference.estimate;
        match &mut finding.comparison {
            Ok(own) if 2.0 * trend.abs() < own.difference.estimate.abs() && !less_trend.difference.contains(0.0) => {
                own.widen(&less_trend)
            }
            _ => finding.comparison = Err(Caveat::DifferingTrends { trend }),
        }
    }
}

/// One estimate from all imputations.
struct Pooled {
    mean: Estimate,
    standard_error: f64,
    /// The t quantile of a 95% interval.
    quantile: f64,
}

impl Pooled {
    /// By Rubin's rules, which overstate the error where the imputation model is smoother than the estimate. So it is
    /// held to a bound: the standard error of the rows, given that model, plus the model's own.
    fn of(imputations: &[Estimate]) -> Self {
        let count = imputations.len() as f64;
        let average = imputations.iter().fold(imputations[0].times(0.0), |sum, own| sum.plus(1.0 / count, own));
        let within = mean(&imputations.iter().map(Estimate::variance).collect::<Vec<_>>());
        let between = Scale::of(&imputations.iter().map(|own| own.value).collect::<Vec<_>>()).deviation.powi(2);
        let inflation = (count + 1.0) / (count - 1.0).max(1.0);
        let of_model = ((between - (within - average.variance())).max(0.0) * inflation).sqrt();
        let degrees_of_freedom = (average.effective_size - 1.0).max(1.0);
        let standard_error = (average.variance().sqrt() + of_model).min((within + between * inflation).sqrt())
            * ((degrees_of_freedom + 1.0) / degrees_of_freedom).sqrt();
        let missing_information = (of_model / standard_error.max(f64::MIN_POSITIVE)).powi(2);
        let satterthwaite = 1.0 / (1.0 / degrees_of_freedom + missing_information / (count - 1.0).max(1.0));
        Self { mean: average, standard_error, quantile: student_95(satterthwaite) }
    }

    fn margin(&self) -> f64 {
        self.quantile * self.standard_error
    }

    fn interval(&self) -> Interval {
        Interval::around(self.mean.value, self.margin())
    }

    /// Wilson's interval for a share, which keeps a width when no row has the event.
    fn wilson(&self) -> Interval {
        let share = self.mean.value.clamp(0.0, 1.0);
        let step = 1.0 / self.mean.effective_size.max(1.0);
        let rows = (share * (1.0 - share) + step) / (self.standard_error.powi(2) + step * step);
        let added = self.quantile.powi(2) / rows;
        let margin = (added * (share * (1.0 - share) + added / 4.0)).sqrt();
        let [low, high] =
            [-margin, margin].map(|margin| ((share + added / 2.0 + margin) / (1.0 + added)).clamp(0.0, 1.0));
        Interval { estimate: share, low, high }
    }
}

/// The interval of the second mean less the first, from theirs and their correlation (MOVER: Zou and Donner, 2008).
fn difference([from, to]: [Interval; 2], correlation: f64) -> Interval {
    let joined = |a: f64, b: f64| (a * a + b * b - 2.0 * correlation * a * b).max(0.0).sqrt();
    let estimate = to.estimate - from.estimate;
    Interval {
        estimate,
        low: estimate - joined(to.estimate - to.low, from.high - from.estimate),
        high: estimate + joined(to.high - to.estimate, from.estimate - from.low),
    }
}

/// Fieller's interval of the second mean over the first: the ratios r for which [`difference`] of `to` and r times
/// `from` holds 0. `None` if it has no upper end.
fn ratio([from, to]: [Interval; 2], correlation: f64) -> Option<Interval> {
    if from.low <= 0.0 || to.estimate < 0.0 {
        return None;
    }
    let estimate = to.estimate / from.estimate;
    // With the margins in units of the first mean, (estimate − r)² = a² + r² b² − 2 correlation a b r.
    let coefficients = |of_to: f64, of_from: f64| {
        let [a, b] = [of_to / from.estimate, of_from / from.estimate];
        let linear = estimate - correlation * a * b;
        let [square, constant] = [1.0 - b * b, estimate * estimate - a * a];
        [square, constant, linear + (linear * linear - square * constant).max(0.0).sqrt()]
    };
    let [_, constant, sum] = coefficients(to.estimate - to.low, from.high - from.estimate);
    let low = if constant > 0.0 { constant / sum } else { 0.0 };
    let [square, _, sum] = coefficients(to.high - to.estimate, from.estimate - from.low);
    Some(Interval { estimate, low, high: sum / square }).filter(|ratio| ratio.high.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn at_each_end_of_the_ratio_the_difference_just_holds_zero() {
        let from = Interval { estimate: 0.2, low: 0.12, high: 0.45 };
        let to = Interval { estimate: 0.5, low: 0.35, high: 0.6 };
        for correlation in [-0.5, 0.0, 0.7] {
            let ratio = ratio([from, to], correlation).unwrap();
            let scaled = |factor: f64| difference([from.mapped(|mean| factor * mean), to], correlation);
            assert!(scaled(ratio.low).low.abs() < 1e-12 && scaled(ratio.high).high.abs() < 1e-12, "{ratio:?}");
        }
    }
}
