//! When each column comes, relative to the causes of one estimand.
//!
//! A learned graph puts a column before or after a cause only by decided edges. The lack of an edge says nothing there.

use super::diagram::Diagram;
use crate::data::{Kind, LeftOut};
use crate::error::{Result, Setting, check_option};
use crate::graph::{children_of, reach, reach_avoiding};
use crate::query::estimand::Estimand;

/// For each node, how many of the causes come before it. A column is adjusted for at each cause that it comes before.
pub(super) type Places = Vec<usize>;

pub(crate) struct Timing<'a> {
    pub(super) diagram: &'a Diagram,
    pub(super) estimand: &'a Estimand<'a>,
    /// Those that may act on the outcome, the earliest first.
    pub causes: Vec<usize>,
    pub(super) earliest: Places,
    pub(super) likeliest: Places,
    pub(super) latest: Places,
    /// The columns that may hold a confounder.
    pub(super) usable: Vec<usize>,
    /// Whether a person drew a graph that has the causes and the outcome, so that the lack of a path counts.
    pub(super) is_drawn: bool,
}

impl<'a> Timing<'a> {
    /// Fails if the subgroups are moved by the cause, or a mediator is not between it and the outcome.
    pub fn new(diagram: &'a Diagram, estimand: &'a Estimand) -> Result<Self> {
        let is_overruled = estimand.assumes_direction && diagram.has_graph && !diagram.is_drawn;
        let is_after_outcome = |&cause: &usize| match is_overruled {
            true => diagram.precedes(estimand.outcome, cause),
            false => diagram.before(&[cause], &[])[estimand.outcome],
        };
        let mut causes: Vec<usize> = estimand.causes.iter().copied().filter(|cause| !is_after_outcome(cause)).collect();
        causes.sort_by_cached_key(|&cause| {
            let is_ancestor = reach(&diagram.likely, [cause]);
            let is_before = diagram.before(&[cause], &[]);
            (estimand.causes.iter().filter(|&&other| is_ancestor[other] || is_before[other]).count(), cause)
        });
        let timing = Self::of_causes(diagram, estimand, causes);
        timing.check_roles()?;
        Ok(timing)
    }

    pub(super) fn of_causes(diagram: &'a Diagram, estimand: &'a Estimand, causes: Vec<usize>) -> Self {
        let outcome = estimand.outcome;
        let is_drawn = diagram.is_drawn && causes.iter().chain([&outcome]).all(|&v| diagram.is_measured[v]);
        let places = vec![0; diagram.decided.len()];
        let mut timing = Self {
            diagram,
            estimand,
            causes,
            earliest: places.clone(),
            likeliest: places.clone(),
            latest: places,
            usable: Vec::new(),
            is_drawn,
        };
        (0..timing.causes.len()).for_each(|stage| timing.place_around(stage));
        timing.usable = (0..estimand.table.ncols()).filter(|&column| timing.is_usable(column)).collect();
        timing
    }

    /// Counts one of the causes among those that each node comes after: surely, likely or possibly.
    fn place_around(&mut self, stage: usize) {
        let Self { diagram, estimand, .. } = *self;
        let earlier = &self.causes[..=stage];
        let later = [&self.causes[stage..], &[estimand.outcome]].concat();
        // The question overrules any learned path from its outcome to its cause, and so what lies on one is in doubt.
        let of_outcome = diagram.after(&[estimand.outcome], &[]);
        let mut is_overruled = diagram.before(earlier, &[]);
        for (v, is_overruled) in is_overruled.iter_mut().enumerate() {
            *is_overruled &= of_outcome[v] && !earlier.contains(&v);
        }
        let is_before = diagram.before(earlier, &is_overruled);
        let mut is_after = diagram.after(&later, &is_overruled);
        estimand.copies.iter().for_each(|&copy| is_after[copy] = true);

        let starts = || (0..is_after.len()).filter(|&v| is_after[v]).chain([estimand.outcome]);
        let avoided: Vec<bool> = (0..is_before.len()).map(|v| is_before[v] && !later.contains(&v)).collect();
        let is_likely_after = reach_avoiding(&children_of(&diagram.likely), starts(), &avoided);
        let may_be_after = reach_avoiding(&children_of(&diagram.possible(|_, _| true)), starts(), &avoided);
        for v in (0..avoided.len()).filter(|&v| !avoided[v] || estimand.copies.contains(&v)) {
            let is_likely = (is_likely_after[v] || estimand.mediators.contains(&v)) && Some(v) != estimand.by;
            let may_be = may_be_after[v] || !self.is_drawn;
            self.earliest[v] += usize::from(is_after[v]);
            self.likeliest[v] += usize::from(is_after[v] || (is_likely && may_be));
            self.latest[v] += usize::from(is_after[v] || may_be);
        }
    }

    fn is_usable(&self, column: usize) -> bool {
        let described = self.estimand.table.described(column);
        let is_named = (self.is_drawn && self.diagram.is_measured[column])
            || self.causes.iter().any(|&cause| self.diagram.is_named_before(column, cause));
        let can_confound = match described.left_out {
            None | Some(LeftOut::TooManyLabels) => is_named || !self.is_drawn || Some(column) == self.estimand.by,
            Some(LeftOut::Identifier) => is_named && described.levels.kind == Kind::Number,
            Some(_) => false,
        };
        let has_role = column == self.estimand.outcome || self.estimand.causes.contains(&column);
        can_confound && !has_role && !self.diagram.is_latent[column]
    }

    fn check_roles(&self) -> Result<()> {
        let quoted = |column: usize| format!("{:?}", self.estimand.table.names[column]);
        if let Some(by) = self.estimand.by {
            check_option(
                self.earliest[by] == 0,
                Setting::By,
                quoted(by),
                "a variable that the cause does not move: name it among those that came before the cause",
            )?;
        }
        let is_after_outcome = self.diagram.after(&[self.estimand.outcome], &[]);
        for &mediator in self.estimand.mediators.iter().filter(|_| !self.causes.is_empty()) {
            let is_between = !self.diagram.before(&self.causes, &[])[mediator] && !is_after_outcome[mediator];
            check_option(
                is_between,
                Setting::Through,
                quoted(mediator),
                "a variable between the cause and the outcome",
            )?;
        }
        Ok(())
    }

    /// The columns that may be adjusted for.
    pub fn candidates(&self) -> Vec<usize> {
        self.usable.iter().copied().filter(|&v| self.earliest[v] < self.causes.len()).collect()
    }

    /// The columns that may come before a cause or after it.
    pub fn in_doubt(&self) -> Vec<usize> {
        self.usable.iter().copied().filter(|&v| self.earliest[v] < self.latest[v]).collect()
    }

    /// Whether the knowledge alone places the outcome and every column, so that a learned graph has nothing to add.
    pub fn is_settled_by_knowledge(&self) -> bool {
        let Self { diagram, estimand, .. } = *self;
        self.causes.iter().all(|&cause| {
            let is_later = |v: usize| diagram.precedes(cause, v) || diagram.precedes(estimand.outcome, v);
            let is_placed = |v: &usize| diagram.precedes(*v, cause) || is_later(*v) || estimand.copies.contains(v);
            is_later(estimand.outcome) && self.usable.iter().all(is_placed)
        })
    }

    /// Whether `first` may be a cause of `second`.
    pub(super) fn may_precede(&self, first: usize, second: usize) -> bool {
        let has_path = || reach(&self.diagram.possible(|_, _| true), [second])[first];
        !self.diagram.after(&[second], &[])[first] && (!self.is_drawn || has_path())
    }

    /// The same places, with one column moved to its other extreme. What must come before or after it moves along.
    pub(super) fn moved(&self, places: &Places, column: usize) -> Places {
        let goes_later = places[column] == self.earliest[column];
        let goal = if goes_later { self.latest[column] } else { self.earliest[column] };
        let follows = if goes_later { self.diagram.after(&[column], &[]) } else { self.diagram.before(&[column], &[]) };
        let mut moved = places.clone();
        for v in (0..moved.len()).filter(|&v| follows[v]) {
            let place = if goes_later { moved[v].max(goal) } else { moved[v].min(goal) };
            moved[v] = place.clamp(self.earliest[v], self.latest[v]);
        }
        moved
    }

    /// The usable columns that come before the cause of a stage.
    pub(super) fn before_stage(&self, places: &Places, stage: usize) -> Vec<usize> {
        self.usable.iter().copied().filter(|&v| places[v] <= stage).collect()
    }

    /// The outcome, and the columns on the way to it.
    pub fn on_the_way(&self) -> Vec<usize> {
        let outcome = self.estimand.outcome;
        let is_ancestor = reach(&self.diagram.likely, [outcome]);
        let may_lead_on =
            |v: usize| if self.diagram.has_graph { is_ancestor[v] } else { !self.diagram.precedes(outcome, v) };
        let between = self.usable.iter().copied().filter(|&v| self.likeliest[v] > 0 && may_lead_on(v));
        between.chain([outcome]).collect()
    }

    /// Whether the graph has a path from a cause to the outcome, if there is a graph.
    pub fn has_path(&self) -> bool {
        let is_ancestor = reach(&self.diagram.possible(|_, _| true), [self.estimand.outcome]);
        !self.diagram.has_graph || self.causes.iter().any(|&cause| is_ancestor[cause])
    }
}
