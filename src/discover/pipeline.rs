//! The steps of `discover`, from a table to a result.

use std::collections::BTreeMap;

use super::learn::{Learned, Learner};
use super::{Discover, Discovery, Frequency, Noise, NoiseReason, Settings, bootstrap};
use crate::data::{AsTable, DataTable, Diagnostic, Frame, LeftOut, Study, TableSummary, inspect, looks_standardised};
use crate::diagnose::dependent_rows::{self, Clusters};
use crate::diagnose::direction::Judge;
use crate::diagnose::{hidden_cause, outliers, residuals};
use crate::error::{Error, Result, check_option};
use crate::graph::{Allowed, group_by_depth};
use crate::numeric::parallel;
use crate::progress::{Stage, Watch};

/// A table, made ready for learning.
pub(crate) struct Prepared {
    /// Every row, as it came.
    pub whole: Frame,
    /// The rows that are used, in an order that follows from their content.
    pub frame: Frame,
    pub study: Study,
    clusters: Option<Clusters>,
    /// Whether the user named the subjects.
    pub has_subjects: bool,
    pub allowed: Allowed,
    pub watch: Watch,
    pub diagnostics: Vec<Diagnostic>,
}

impl Discover {
    /// Learns the graph.
    ///
    /// # Errors
    ///
    /// If the table, a setting or the knowledge is invalid, or the observer cancels.
    pub fn fit(&self, data: &impl AsTable) -> Result<Discovery> {
        let prepared = self.prepare(data.as_table()?)?;
        let learner = self.learner(&prepared)?;
        // Find an order, and each variable's parents in it.
        let learned = learner.learn(&prepared.frame)?;
        self.judge(&prepared, &learner, &learned)
    }

    /// Says how far each edge of a graph can be trusted.
    pub(crate) fn judge(&self, prepared: &Prepared, learner: &Learner, learned: &Learned) -> Result<Discovery> {
        let (Prepared { whole, frame, .. }, Learned { finding, score, searched }) = (prepared, learned);
        let judged = searched.as_ref().unwrap_or(score);
        let (on_all_rows, workspace) = (learner.workspace(score), learner.workspace(judged));
        let graph = finding.graph.refitted(&workspace)?;

        // Look for what the graph leaves unexplained, and test each direction.
        let mut reasons = finding.reasons_from_variances(&on_all_rows, whole, &prepared.diagnostics);
        let mut doubts = residuals::check(judged, &graph);
        let judge = (self.noise != Noise::Equal).then(|| Judge::new(&workspace, judged, &graph));
        if let Some(judge) = &judge {
            doubts.extend(hidden_cause::mark(&workspace, judged, &graph, &mut reasons)?);
            judge.test_each_edge(&mut reasons)?;
        }

        // Learn it all again on halves of the rows, to see which edges turn round.
        let mut shares = bootstrap::Shares::new();
        if self.bootstrap > 0 {
            let same_model = Learner { noise: finding.noise(), ..learner.clone() };
            shares = bootstrap::shares(&same_model, frame, &prepared.units(), self.bootstrap)?;
            bootstrap::mark_unstable(&shares, &mut reasons);
        }
        if let Some(judge) = &judge {
            judge.propagate(&mut reasons)?;
        }

        let mut found = finding.report(
            &on_all_rows,
            whole,
            &reasons,
            prepared.diagnostics.clone(),
            self.settings(frame.height()),
        )?;
        found.layering.diagnostics.extend(doubts);
        if self.bootstrap > 0 {
            found.set_frequencies(named(frame, shares));
        }
        Ok(found)
    }

    /// How [`Discover::fit`] takes each column of a table. Fails if a column that a setting names is not there.
    pub fn summary(&self, data: &impl AsTable) -> Result<TableSummary> {
        Ok(self.with_roles(data.as_table()?)?.summary())
    }

    fn with_roles(&self, mut table: DataTable) -> Result<DataTable> {
        for (column, role) in [(&self.group, LeftOut::Group), (&self.intervened, LeftOut::Intervened)] {
            if let Some(column) = column {
                table = table.leaving_out(column, role)?;
            }
        }
        Ok(table)
    }

    /// Checks the settings, and works out which rows count, and for how much.
    pub(crate) fn prepare(&self, table: DataTable) -> Result<Prepared> {
        check_option(self.bootstrap <= 100_000, "the number of subsamples", self.bootstrap, "at most 100,000")?;
        check_option(
            self.penalty > 0.0 && self.penalty <= 1e6,
            "the penalty",
            self.penalty,
            "positive, and at most 1,000,000",
        )?;
        let whole = Frame::new(self.with_roles(table)?)?;
        let (allowed, watch) = (Allowed::new(&self.knowledge, &whole)?, self.observer.watch());
        let (mut diagnostics, mut study) = (inspect(&whole), Study::default());
        diagnostics.extend(allowed.diagnostic());
        watch.begin(Stage::Preparing, whole.width())?;

        let mut frame = if self.keep_outliers { whole.clone() } else { outliers::set_aside(&whole, &mut diagnostics) };
        if let Some(column) = &self.intervened {
            study.read_experiments(&whole, column)?;
        }
        watch.check()?;
        let (sorted, clusters) = match &self.group {
            Some(column) => {
                let clusters;
                (frame, clusters) = dependent_rows::within_subjects(&frame, column, &mut study)?;
                (frame.sorted_by_content(), Some(clusters))
            }
            None => {
                let (sorted, clusters) = parallel::alongside(
                    || Some(frame.sorted_by_content()),
                    || dependent_rows::detect(&frame, &mut study, &mut diagnostics),
                );
                (sorted.unwrap_or(frame), clusters)
            }
        };
        Ok(Prepared {
            whole,
            frame: sorted,
            study,
            clusters,
            has_subjects: self.group.is_some(),
            allowed,
            watch,
            diagnostics,
        })
    }

    pub(crate) fn learner<'a>(
        &self,
        Prepared { whole, study, allowed, watch, .. }: &'a Prepared,
    ) -> Result<Learner<'a>> {
        let without_unit = (0..whole.width()).find(|&v| whole.classes(v).is_some() || study.was_set(v));
        let (noise, reason) = match (self.noise, without_unit) {
            (Noise::Equal, Some(v)) => {
                let (value, expected) =
                    (format!("equal, though {:?} holds labels or was set", whole.name(v)), "auto or free");
                return Err(Error::InvalidOption { option: "the noise", value, expected });
            }
            (_, Some(_)) => (Noise::Free, NoiseReason::NoCommonUnit),
            (Noise::Auto, None) if looks_standardised(whole) => (Noise::Free, NoiseReason::Standardised),
            (noise, None) => (noise, NoiseReason::Requested),
        };
        Ok(Learner { allowed, study, watch: watch.clone(), noise, reason, penalty: self.penalty, seed: self.seed })
    }

    fn settings(&self, rows: usize) -> Settings {
        let options = [
            ("noise", Some(self.noise.to_string())),
            ("penalty", Some(self.penalty.to_string())),
            ("bootstrap", Some(self.bootstrap.to_string())),
            ("keep outliers", Some(self.keep_outliers.to_string())),
            ("group", self.group.clone()),
            ("intervened", self.intervened.clone()),
        ];
        Settings::new(
            "discover",
            rows,
            self.seed,
            &self.knowledge,
            options.into_iter().filter_map(|(name, value)| Some((name, value?))),
        )
    }
}

impl Prepared {
    /// For each row of a frame of this table, the number of the group that a resampling keeps together.
    pub fn unit_numbers(&self, frame: &Frame) -> Vec<usize> {
        let Some(clusters) = &self.clusters else { return (0..frame.height()).collect() };
        let mut numbers = BTreeMap::new();
        let number = |row: usize| {
            let next = numbers.len();
            *numbers.entry(clusters[frame.table_row(row)]).or_insert(next)
        };
        (0..frame.height()).map(number).collect()
    }

    /// The frame's rows, in those groups.
    fn units(&self) -> Vec<Vec<usize>> {
        let numbers = self.unit_numbers(&self.frame);
        group_by_depth(0..numbers.len(), &numbers)
    }
}

/// The bootstrap's edges by name, the most frequent first.
fn named(frame: &Frame, shares: bootstrap::Shares) -> Vec<Frequency> {
    let name = |v: usize| frame.name(v).to_owned();
    let mut all: Vec<Frequency> = shares
        .into_iter()
        .map(|((from, to), frequency)| Frequency { from: name(from), to: name(to), frequency })
        .collect();
    all.sort_by(|a, b| b.frequency.total_cmp(&a.frequency));
    all
}
