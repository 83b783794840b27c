//! A model while it is still with its table, and the steps between that and a [`CausalModel`].

use std::sync::Arc;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::Discover;
use crate::data::{AsTable, DataTable, Frame};
use crate::error::Result;
use crate::features::Formula;
use crate::graph::MixedGraph;
use crate::model::gibbs::{GibbsSampler, impute_at_random, rounds_to_leave};
use crate::model::{Calibration, CausalModel, Discovery, Mechanisms};
use crate::options::Options;
use crate::prepare::{Prepared, Unrolling};
use crate::progress::Watch;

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
        let mechanisms = self.summarised()?;
        let (pooled, calibration) = if self.unrolling.is_some() {
            (None, None)
        } else if self.options.group.is_some() {
            let discover = Discover::new().options(Options { group: None, ..self.options.clone() });
            let fit = discover.fit_table_to(self.table().clone(), self.graph.clone(), self.watch.nested())?;
            let pooled = fit.summarised()?;
            let calibration = fit.calibrate(&pooled)?;
            (Some(pooled), Some(calibration))
        } else {
            (None, Some(self.calibrate(&mechanisms)?))
        };
        let fingerprint = self.table().fingerprint();
        let Self { record, graph, options, .. } = self;
        Ok(CausalModel { record, graph, mechanisms, pooled, calibration, options, fingerprint })
    }

    fn summarised(&self) -> Result<Mechanisms> {
        self.mechanisms.summarised(&self.imputed, &self.prepared.study)
    }

    fn calibrate(&self, mechanisms: &Mechanisms) -> Result<Arc<Calibration>> {
        Calibration::new(mechanisms, &self.imputed, &self.prepared.study, &self.watch).map(Arc::new)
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
