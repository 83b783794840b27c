//! What happens to the rows before learning: which of them count, and for how much.

mod autocorrelation;
mod dependent_rows;
pub(crate) mod outliers;
mod subjects;

use std::collections::BTreeMap;

use rand::rngs::ChaCha8Rng;
use rand::seq::index;

use crate::data::{DataTable, Diagnostic, Frame, LeftOut, Study, Timeline, Times, inspect};
use crate::error::Result;
use crate::graph::{Allowed, group_by_depth, positions};
use crate::numeric::parallel;
use crate::options::Options;
use crate::progress::{Stage, Watch};
use crate::result::Removed;

/// Which rows belong together: a number for each of the table's rows.
pub(crate) type Clusters = Vec<usize>;

pub(crate) struct Prepared {
    /// Every row, as it came.
    pub whole: Frame,
    /// The rows that are fitted, in an order that follows from their content.
    pub frame: Frame,
    pub study: Study,
    pub clusters: Option<Clusters>,
    pub allowed: Allowed,
    pub diagnostics: Vec<Diagnostic>,
}

/// The table, with the columns that the options name left out of the graph.
pub(crate) fn with_roles(mut table: DataTable, options: &Options) -> Result<DataTable> {
    for (column, role) in
        [(&options.group, LeftOut::Group), (&options.intervened, LeftOut::Intervened), (&options.event, LeftOut::Event)]
    {
        if let Some(column) = column {
            table = table.leaving_out(column, role)?;
        }
    }
    Ok(table)
}

impl Prepared {
    /// Checks the settings, and works out which rows count, and for how much.
    pub fn new(table: DataTable, options: &Options, watch: &Watch) -> Result<Self> {
        options.validate()?;
        options.check_no_lags()?;
        let whole = Frame::new(with_roles(table, options)?)?;
        let allowed = Allowed::new(&options.knowledge, &whole)?;
        let (mut diagnostics, mut study) = (inspect(&whole), Study::default());
        diagnostics.extend(allowed.diagnostic());
        watch.begin(Stage::Preparing, whole.width())?;

        if let Some(column) = &options.intervened {
            study.read_experiments(&whole, column)?;
        }
        let mut order = Vec::from_iter(0..whole.height());
        if let Some(name) = &options.time {
            order = Times::named(whole.table(), name, std::slice::from_ref(&order))?.order();
        }
        study.places = positions(&order);
        let in_time = if options.time.is_some() { whole.with_rows(&order) } else { whole.clone() };
        let detect = || options.group.is_none().then(|| dependent_rows::detect(&in_time, &mut study, &mut diagnostics));
        let (sorted, clusters) = parallel::alongside(|| Some(whole.sorted_by_content()), detect);
        let (mut frame, mut clusters) = (sorted.unwrap_or_else(|| whole.clone()), clusters.flatten());
        watch.check()?;
        if !options.keep_outliers {
            frame = outliers::set_aside(&frame, &mut diagnostics);
        }
        if let Some(column) = &options.group {
            let (centred, subjects) = subjects::within_subjects(&frame, column, &mut study)?;
            (frame, clusters) = (centred, Some(subjects));
        }
        Ok(Self { whole, frame, study, clusters, allowed, diagnostics })
    }

    /// For each row of a frame of this table, the number of the group that a resampling keeps together.
    pub fn unit_numbers(&self, frame: &Frame) -> Vec<usize> {
        let Some(clusters) = &self.clusters else { return (0..frame.height()).collect() };
        let (mut numbers, mut units) = (BTreeMap::new(), Vec::new());
        for row in 0..frame.height() {
            let next = numbers.len();
            units.push(*numbers.entry(clusters[frame.table_row(row)]).or_insert(next));
        }
        units
    }

    /// The rows of half of those groups, drawn without replacement.
    pub fn random_half(&self, frame: &Frame, rng: &mut ChaCha8Rng) -> Frame {
        let units = group_by_depth(0..frame.height(), &self.unit_numbers(frame));
        let drawn = index::sample(rng, units.len(), units.len().div_ceil(2));
        let mut rows: Vec<usize> = drawn.into_iter().flat_map(|unit| units[unit].iter().copied()).collect();
        rows.sort_unstable();
        frame.with_rows(&rows)
    }
}

/// How an unrolled table was made from one of series.
pub(crate) struct Unrolling {
    /// As it came.
    pub table: DataTable,
    pub timeline: Timeline,
    /// Only the series, with what was removed taken out.
    pub series: DataTable,
    pub removed: Removed,
    /// For each unrolled row, the row of its present.
    pub rows: Vec<usize>,
    /// For each of those, whether neither it nor its recent past has a shift of level, or is odd in several series.
    pub is_usual: Vec<bool>,
    /// For each unrolled column that is a variable, its column in `series`, and its lag unless it is a baseline.
    pub origins: Vec<(usize, Option<usize>)>,
}
