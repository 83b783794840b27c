//! A model while it is still with its table, and the steps between that and a [`CausalModel`].

use std::sync::Arc;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::{Discover, series};
use crate::data::{AsTable, DataTable, Diagnostic, Frame};
use crate::error::Result;
use crate::features::Formula;
use crate::graph::MixedGraph;
use crate::model::gibbs::{GibbsSampler, impute_at_random, rounds_to_leave};
use crate::model::{Calibration, CausalModel, Discovery, Mechanisms, OrdinaryRows, Past};
use crate::numeric::link::Link;
use crate::options::Options;
use crate::prepare::{Prepared, Unrolling};
use crate::progress::Watch;

/// New rows can turn an edge whose confidence is below this: odds of 20 to 1, as for a candidate cause.
const BEYOND_DOUBT: f64 = 0.95;

/// Missing values are imputed until this share of the random start's bias is left.
const BIAS_LEFT: f64 = 0.01;

#[derive(Clone)]
pub(crate) struct TableFit {
    pub record: Discovery,
    pub graph: MixedGraph,
    pub mechanisms: Mechanisms,
    /// By variable.
    pub formulas: Vec<Formula>,
    pub prepared: Arc<Prepared>,
    /// The prepared frame, with its missing values imputed.
    pub imputed: Frame,
    pub options: Options,
    /// For series. The frames and the mechanisms are then those of the unrolled table.
    pub unrolling: Option<Arc<Unrolling>>,
    /// That of the run, which may still be cancelled.
    pub watch: Watch,
}

impl TableFit {
    /// The table, as it came.
    pub fn table(&self) -> &DataTable {
        self.unrolling.as_ref().map_or(self.prepared.whole.table(), |unrolling| &unrolling.table)
    }

    /// Takes from the table all that the model will need of it.
    pub fn into_model(self) -> Result<CausalModel> {
        let mut mechanisms = self.summarised()?;
        let (pooled, calibration);
        if let Some((fit, pasts)) = self.of_single_rows()? {
            let own;
            (calibration, own) = fit.calibrate(&fit.summarised()?, pasts)?;
            pooled = Some(own);
        } else {
            (calibration, mechanisms) = self.calibrate(&mechanisms, Vec::new())?;
            pooled = None;
        }
        let (fingerprint, calibration) = (self.table().fingerprint(), Arc::new(calibration));
        let Self { record, graph, options, .. } = self;
        Ok(CausalModel { record, graph, mechanisms, pooled, calibration, options, fingerprint })
    }

    /// The graph fitted to the rows as they were recorded, if subjects' levels or trends were taken out of them here.
    fn of_single_rows(&self) -> Result<Option<(Self, Vec<Past>)>> {
        if let Some(unrolling) = &self.unrolling {
            return series::as_recorded(self, unrolling).map(Some);
        }
        let discover = Discover::new().options(Options { group: None, ..self.options.clone() });
        let fit = || discover.fit_table_to(self.table().clone(), self.graph.clone(), self.watch.nested());
        self.options.group.as_ref().map(|_| Ok((fit()?, Vec::new()))).transpose()
    }

    fn summarised(&self) -> Result<Mechanisms> {
        self.mechanisms.summarised(&self.imputed, &self.prepared.study)
    }

    fn calibrate(&self, mechanisms: &Mechanisms, pasts: Vec<Past>) -> Result<(Calibration, Mechanisms)> {
        let frame = &self.imputed;
        let mut undecided = Vec::new();
        for edge in self.edges().iter().filter(|edge| edge.confidence < BEYOND_DOUBT) {
            undecided.push((
                frame.variable(&edge.from)?,
                frame.variable(&edge.to)?,
                Link::Logit.score(edge.confidence),
            ));
        }
        let is_counter = |name: &str| {
            self.prepared
                .diagnostics
                .iter()
                .any(|own| matches!(own, Diagnostic::RowCounter { column } if column == name))
        };
        let is_time = |&v: &usize| {
            frame.levels(v).clock.is_some()
                || self.options.time.as_deref() == Some(frame.name(v))
                || is_counter(frame.name(v))
        };
        let ordinary = OrdinaryRows {
            frame,
            study: &self.prepared.study,
            formulas: &self.formulas,
            penalty: self.options.penalty,
            graph: &self.graph,
            undecided,
            times: (0..frame.width()).filter(is_time).collect(),
            pasts,
            watch: &self.watch,
        };
        Calibration::new(mechanisms, ordinary)
    }
}

impl std::ops::Deref for TableFit {
    type Target = Discovery;

    fn deref(&self) -> &Discovery {
        &self.record
    }
}

impl CausalModel {
    /// [`CausalModel::with_table`], for what takes each row by itself.
    pub(crate) fn on(&self, data: &impl AsTable) -> Result<TableFit> {
        self.options.check_no_lags()?;
        self.with_table(data.as_table()?)
    }

    /// The model with a table: as it is if it was fitted on that one, and otherwise its graph fitted there.
    pub(crate) fn with_table(&self, table: DataTable) -> Result<TableFit> {
        let discover = Discover::new().options(self.options.clone());
        let watch = self.options.observer.watch();
        let is_own = table.fingerprint() == self.fingerprint;
        let (prepared, unrolling) = discover.prepare_or_unroll(table)?;
        if !is_own || **prepared.frame.schema() != *self.mechanisms.schema() {
            return match unrolling {
                Some(_) => self.record.refit_prepared(&discover, prepared, unrolling),
                None => discover.fit_prepared_to(prepared, self.graph.clone(), watch),
            };
        }
        let mut imputed = prepared.frame.clone();
        if imputed.has_any_missing() {
            let mut rng = ChaCha8Rng::seed_from_u64(self.options.seed);
            let sweeps = 2 * rounds_to_leave(BIAS_LEFT, &imputed);
            imputed = impute_at_random(&imputed, &mut rng);
            imputed =
                GibbsSampler::new(&self.mechanisms, &prepared.study, &watch).impute(&imputed, sweeps, &mut rng)?;
        }
        Ok(TableFit {
            record: self.record.clone(),
            graph: self.graph.clone(),
            mechanisms: self.mechanisms.clone(),
            formulas: (0..imputed.width()).map(|v| Formula::new(v, self.mechanisms.of(v).causes.clone())).collect(),
            prepared: Arc::new(prepared),
            imputed,
            options: self.options.clone(),
            unrolling: unrolling.map(Arc::new),
            watch,
        })
    }
}
