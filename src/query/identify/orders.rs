//! Which of the possible orders of the columns to estimate: the likeliest, and those that move its interval furthest.
//!
//! Least squares finds them. It is too rough for an estimate, and quick enough to try many orders.

use super::timing::Places;
use super::{Plan, Route, Stage, Timing};
use crate::numeric::special::normal_quantile;
use crate::numeric::stats::least_by;
use crate::query::Caveat;
use crate::query::estimate::Sample;
use crate::query::nuisance::{Linear, MOST_TERMS};

/// Besides those that the user put before the cause, at most so many columns are adjusted for.
const MOST_COVARIATES: usize = 60;
/// The timing of a column matters if it moves an end of the interval by this share of a standard error.
const LEAST_MOVE: f64 = 0.1;

pub(crate) struct Identified {
    /// The likeliest first.
    pub orders: Vec<Order>,
    /// The reason to give if they disagree.
    pub unsettled: Caveat,
    /// How many columns were too many to adjust for.
    pub screened: usize,
    pub sensitivity: Option<Sensitivity>,
}

pub(crate) struct Order {
    /// Of the columns whose timing matters, those that it has before the cause, and those after.
    pub before: Vec<usize>,
    pub after: Vec<usize>,
    pub plan: Result<Plan, Caveat>,
}

/// What the robustness value needs.
pub(crate) struct Sensitivity {
    /// The residual standard deviation of the outcome's first measure, over that of the cause in steps of the first move.
    pub spread: f64,
    /// The covariate that confounds most, with its partial R² for the cause and for the outcome.
    pub strongest: Option<(usize, [f64; 2])>,
}

impl Timing<'_> {
    /// The sample has all the rows.
    pub fn identify(&mut self, sample: &Sample) -> Identified {
        let screened = self.screen(sample);
        let only = self.estimand.looks_censored().filter(|_| !self.causes.is_empty()).map(Err);
        if let Some(plan) = only.or_else(|| self.in_panel(sample).map(Ok)) {
            let orders = vec![Order { before: Vec::new(), after: Vec::new(), plan }];
            return Identified { orders, unsettled: self.unsettled(&[]), screened, sensitivity: None };
        }
        let in_doubt = self.in_doubt();
        let mut linear = (self.estimand.in_detail || !in_doubt.is_empty()).then(|| self.linear(sample)).flatten();

        let mut all_places = vec![self.likeliest.clone()];
        let mut matter = Vec::new();
        if let Some(linear) = &mut linear {
            all_places.extend([-1.0, 1.0].map(|side| self.furthest(linear, side)));
            matter = self.by_influence(linear);
        }
        // Least squares sees neither a later cause, nor a path that is left open, nor the part through a mediator.
        if self.causes.len() > 1 || !self.diagram.hidden.is_empty() {
            all_places.extend([self.earliest.clone(), self.latest.clone()]);
        }
        let mediators = self.estimand.mediators.iter().filter(|mediator| in_doubt.contains(mediator));
        all_places.extend(mediators.map(|&mediator| self.moved(&self.likeliest, mediator)));
        matter.retain(|&v| all_places.iter().any(|places| places[v] != self.likeliest[v]));

        let mut orders: Vec<Order> = Vec::new();
        for places in &all_places {
            let plan = self.plan(places);
            if orders.iter().all(|order| order.plan != plan) {
                let (before, after) = matter.iter().partition(|&&v| places[v] == 0);
                orders.push(Order { before, after, plan });
            }
        }
        for order in self.of_own_columns(&orders[0]) {
            matter.extend(order.before.iter().chain(&order.after));
            orders.push(order);
        }
        let sensitivity = linear.zip(orders[0].plan.as_ref().ok()).filter(|_| self.estimand.in_detail);
        let sensitivity = sensitivity.map(|(mut linear, plan)| self.sensitivity(&mut linear, plan));
        Identified { unsettled: self.unsettled(&matter), orders, screened, sensitivity }
    }

    /// A policy needs no order. Its covariates are the units' traits, which it cannot have moved, and what the user put
    /// before it.
    fn in_panel(&self, sample: &Sample) -> Option<Plan> {
        let cause = *self.causes.first().filter(|_| self.estimand.periods.is_some())?;
        let rows = sample.rows;
        let is_covariate = |&column: &usize| {
            let is_put_before = self.diagram.is_put_before(column, cause) && Some(column) != self.diagram.time;
            // One with about as many categories as there are units only names them.
            rows.table.described(column).levels.labels.len().pow(2) <= 2 * rows.unit_count
                && (is_put_before || !rows.varies_within_units(column))
        };
        let covariates = self.candidates().into_iter().filter(is_covariate).collect();
        Some(Plan { stages: vec![Stage { cause, covariates }], route: Route::Panel, ..Plan::default() })
    }

    /// The orders in which the outcome comes before a cause or a mediator, or the causes come in the reverse order.
    fn of_own_columns(&self, likeliest: &Order) -> Vec<Order> {
        let outcome = self.estimand.outcome;
        let with_causes = |causes: Vec<usize>| {
            let mut timing = Self::of_causes(self.diagram, self.estimand, causes);
            timing.usable.retain(|column| self.usable.contains(column));
            timing.plan(&timing.likeliest)
        };
        let mut orders = Vec::new();
        let surely_earlier: Vec<usize> =
            self.causes.iter().copied().filter(|&v| !self.may_precede(outcome, v)).collect();
        if !self.estimand.assumes_direction && surely_earlier != self.causes {
            orders.push(Order { before: vec![outcome], after: Vec::new(), plan: with_causes(surely_earlier) });
        }
        if let [first, .., last] = self.causes[..]
            && self.may_precede(last, first)
        {
            let plan = with_causes(self.causes.iter().rev().copied().collect());
            orders.push(Order { before: vec![last], after: vec![first], plan });
        }
        if let Ok(plan) = &likeliest.plan {
            let (after, mediators): (Vec<usize>, _) =
                plan.mediators.iter().partition(|&&v| self.may_precede(outcome, v));
            let plan = Ok(Plan { mediators, ..plan.clone() });
            orders.extend((!after.is_empty()).then_some(Order { before: Vec::new(), after, plan }));
        }
        orders
    }

    /// The reason that there is no one answer, if the timing of these columns changes it.
    pub(super) fn unsettled(&self, columns: &[usize]) -> Caveat {
        let mut variables: Vec<String> = Vec::new();
        for name in columns.iter().map(|&column| &self.estimand.table.names[column]) {
            variables.extend((!variables.contains(name)).then(|| name.clone()));
        }
        let outcome = self.estimand.outcome;
        let mut before = self.before_stage(&self.earliest, 0);
        if !self.estimand.assumes_direction {
            let is_after = self.diagram.after(&self.causes, &[]);
            let may_be_before = |v: &usize| !is_after[*v] && !self.estimand.copies.contains(v);
            before = self.usable.iter().copied().chain([outcome]).filter(may_be_before).collect();
        }
        let before = self.estimand.names(&before);
        Caveat::Unsettled { variable: variables.first().cloned().unwrap_or_default(), variables, before }
    }

    /// Of too many columns, keeps those that the user put first, the graph's parents of the causes and the outcome, and
    /// then the ones most related to either. It gives the number that are left out.
    fn screen(&mut self, sample: &Sample) -> usize {
        let mut candidates = self.candidates();
        let is_known = |column: usize| self.causes.iter().any(|&cause| self.diagram.precedes(column, cause));
        let most = (candidates.iter().filter(|&&column| is_known(column)).count() + MOST_COVARIATES).min(MOST_TERMS);
        if candidates.len() <= most {
            return 0;
        }
        let ends = [&self.causes[..], &[self.estimand.outcome]].concat();
        candidates.sort_by_cached_key(|&column| {
            let is_parent = ends.iter().any(|&end| self.diagram.likely[end].contains(&column));
            let has_role = Some(column) == self.estimand.by || self.estimand.mediators.contains(&column);
            let relation: f64 = ends.iter().map(|&end| sample.covariate(column).relation(sample.covariate(end))).sum();
            std::cmp::Reverse((has_role, is_parent, is_known(column), relation.to_bits()))
        });
        self.usable.retain(|column| !candidates[most..].contains(column));
        candidates.len() - most
    }

    /// Least squares of the outcome's first measure on the first cause. Categories become the first contrast's two.
    fn linear(&self, sample: &Sample) -> Option<Linear> {
        let cause = *self.causes.first()?;
        let mut line = sample.covariate(cause).values.clone();
        if sample.rows.table.described(cause).levels.labels.len() > 2 {
            let [from, to] = [0, 1].map(|regime| self.estimand.action(regime, cause).map(|action| action.apply(0.0)));
            for cell in &mut line {
                let is_compared = from.is_none() || [from, to].contains(&Some(*cell));
                *cell = if is_compared { f64::from(Some(*cell) == to) } else { f64::NAN };
            }
        }
        let outcome = self.estimand.measures[0].of(&sample.rows.cells(self.estimand.outcome));
        let covariates: Vec<_> = self.candidates().into_iter().map(|column| (column, sample.codings(column))).collect();
        Some(Linear::new(&line, &outcome, &covariates))
    }

    /// The end of the slope's interval on one `side`, counted outward, and the slope's standard error.
    fn end(&self, linear: &mut Linear, places: &Places, side: f64) -> [f64; 2] {
        let fit = linear.adjust_for(&self.before_stage(places, 0));
        [side * fit.slope + normal_quantile(0.975) * fit.standard_error, fit.standard_error]
    }

    /// The order that takes that end furthest, found by moving one column at a time, twice over. Columns that repeat
    /// each other matter only together, so it may start from having all of them early or late.
    fn furthest(&self, linear: &mut Linear, side: f64) -> Places {
        let mut best = self.likeliest.clone();
        let [mut furthest, standard_error] = self.end(linear, &best, side);
        let in_doubt = self.in_doubt();
        for step in 0..2 * in_doubt.len() + 2 {
            let places = match step.checked_sub(in_doubt.len()) {
                Some(0) => self.earliest.clone(),
                Some(1) => self.latest.clone(),
                Some(later) => self.moved(&best, in_doubt[later - 2]),
                None => self.moved(&best, in_doubt[step]),
            };
            let [end, _] = self.end(linear, &places, side);
            if end > furthest + LEAST_MOVE * standard_error {
                furthest = end;
                best = places;
            }
        }
        best
    }

    /// The columns in doubt, by how far each moves the slope alone.
    fn by_influence(&self, linear: &mut Linear) -> Vec<usize> {
        let mut slope = |places: &Places| linear.adjust_for(&self.before_stage(places, 0)).slope;
        let start = slope(&self.likeliest);
        let mut columns = self.in_doubt();
        columns.sort_by_cached_key(|&v| {
            std::cmp::Reverse((slope(&self.moved(&self.likeliest, v)) - start).abs().to_bits())
        });
        columns
    }

    fn sensitivity(&self, linear: &mut Linear, plan: &Plan) -> Sensitivity {
        let is_line = self.estimand.table.described(self.causes[0]).levels.labels.len() <= 2;
        let distance = self.estimand.cell(1).zip(self.estimand.cell(0)).filter(|_| is_line).map(|(to, from)| to - from);
        let spread = linear.adjust_for(plan.covariates()).spread * distance.unwrap_or(1.0);
        let shares = plan.covariates().iter().map(|&column| (column, linear.partial_r_squared(column)));
        Sensitivity { spread, strongest: least_by(shares, |(_, [of_cause, of_outcome])| -of_cause * of_outcome) }
    }
}
