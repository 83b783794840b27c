//! The steps of `discover`, from a table to a model.

use std::sync::Arc;

use super::learn::{Learned, Learner};
use super::{Discover, TableFit, bootstrap, series};
use crate::confidence::direction::{Orienter, with_support};
use crate::confidence::support::Misfit;
use crate::data::{AsTable, DataTable};
use crate::error::Result;
use crate::model::{CausalModel, Origin, Settings};
use crate::options::Noise;
use crate::prepare::Prepared;
use crate::score::Workspace;

impl Discover {
    /// Learns the graph and its mechanisms.
    ///
    /// # Errors
    ///
    /// If the table, a setting or the knowledge is invalid, or the observer cancels.
    pub fn fit(&self, data: &impl AsTable) -> Result<CausalModel> {
        self.fit_table(data.as_table()?)?.into_model()
    }

    pub(crate) fn fit_table(&self, table: DataTable) -> Result<TableFit> {
        match self.prepare_or_unroll(table)? {
            (prepared, Some(unrolling)) => series::summarise(self.learn(prepared)?, unrolling),
            (prepared, None) => self.learn(prepared),
        }
    }

    fn learn(&self, prepared: Prepared) -> Result<TableFit> {
        // Find an order, and each variable's parents in it.
        let (options, prepared) = (&self.options, Arc::new(prepared));
        let learner = Learner::new(&prepared, options, options.observer.watch())?;
        let Learned { finding, score, searched } = learner.learn(&prepared.frame)?;
        let judged = searched.as_ref().unwrap_or(&score);
        let (on_all_rows, workspace) = (learner.workspace(&score), learner.workspace(judged));

        // Look for what the graph leaves unexplained, and weigh each edge and its direction.
        let settled = finding.directions_from_variances(&on_all_rows, &prepared);
        let (mut directions, misfit) = if options.noise == Noise::Equal {
            let least_squares = score.least_squares();
            let (workspace, graph) = (Workspace { score: &least_squares, ..on_all_rows.clone() }, &finding.graph);
            let misfit = Misfit::of_residuals(&workspace, &prepared.study, graph);
            (with_support(&workspace, &prepared.study, graph, &misfit, settled)?, misfit)
        } else {
            let graph = finding.graph.refitted(&workspace)?;
            let misfit = Misfit::new(&workspace, judged, &graph)?;
            (Orienter::new(&workspace, judged, &graph, &misfit).orient(settled)?, misfit)
        };

        // Learn it all again on halves of the rows. No direction is surer than it is there.
        let mut shares = bootstrap::Shares::new();
        if options.bootstrap > 0 {
            shares = bootstrap::shares(
                &Learner { noise: finding.noise(), ..learner.clone() },
                &prepared,
                options.bootstrap,
            )?;
            bootstrap::hold(&mut directions, &shares);
        }
        let (finding, settings) =
            (finding.pointing(&on_all_rows, &directions)?, self.settings(Origin::Discover, prepared.frame.height()));
        let mut model = finding.model(&on_all_rows, Arc::clone(&prepared), &directions, settings, options)?;
        model.record.layering.diagnostics.extend(misfit.diagnostics(judged));
        if options.bootstrap > 0 {
            model.record.set_frequencies(bootstrap::named(&prepared.frame, shares));
        }
        Ok(model)
    }

    pub(super) fn settings(&self, method: Origin, rows: usize) -> Settings {
        let options = &self.options;
        let mut described = vec![
            ("noise", options.noise.to_string()),
            ("penalty", options.penalty.to_string()),
            ("bootstrap", options.bootstrap.to_string()),
            ("keep outliers", options.keep_outliers.to_string()),
        ];
        described.extend(options.group.clone().map(|name| ("group", name)));
        described.extend(options.time.clone().map(|name| ("time", name)));
        described.extend(options.event.clone().map(|name| ("event", name)));
        described.extend(options.intervened.clone().map(|name| ("intervened", name)));
        described.extend((options.lags > 0).then(|| ("lags", options.lags.to_string())));
        Settings::new(method, rows, options, described)
    }
}
