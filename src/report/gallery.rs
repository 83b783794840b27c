//! Which edges get a plot, and what each plot's caption says.

use super::edge_plots;
use super::labels::short_names;
use super::plot::Plot;
use super::sketch::Sketch;
use super::stroke::Stroke;
use crate::discover::TableFit;
use crate::error::{Error, Result};
use crate::io::at_lags;
use crate::model::Edge;
use crate::numeric::parallel;

/// The edges that get a plot, the strongest first. Each takes about 5 KB.
const MOST_PLOTS: usize = 300;
/// The characters of a name on an axis.
const AXIS_CHARACTERS: usize = 17;

/// An edge's plot. In series, there is one for each lag.
pub(super) struct EdgePlot<'a> {
    pub stroke: Stroke<'a>,
    pub lag: String,
    /// The other variables in the fit, which are held fixed.
    pub held: Vec<String>,
    pub plot: Plot,
}

#[derive(Default)]
pub(super) struct Gallery<'a> {
    pub plots: Vec<EdgePlot<'a>>,
    /// The weaker edges, which have none.
    pub left_out: usize,
}

impl<'a> Gallery<'a> {
    /// `model` has the sketch's graph, on the table that is shown.
    pub fn new(sketch: &Sketch<'a>, model: &TableFit) -> Result<Self> {
        let found = sketch.found;
        let all = found.series().map_or(found.edges(), |series| &series.edges);
        let mut edges: Vec<&Edge> =
            all.iter().filter(|edge| found.series().is_none() || !edge.lags.is_empty()).collect();
        edges.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        let left_out = edges.len().saturating_sub(MOST_PLOTS);
        let labels = short_names(found.variables(), Some(AXIS_CHARACTERS));
        let plots = parallel::try_map(edges.into_iter().take(MOST_PLOTS), |edge| {
            let (from, to) = (variable(sketch, model, &edge.from)?, variable(sketch, model, &edge.to)?);
            let mut held = Vec::new();
            for other in all.iter().filter(|other| other.to == edge.to && other.from != edge.from) {
                let name = &found.variables()[variable(sketch, model, &other.from)?];
                held.push(match at_lags(&other.lags) {
                    _ if found.series().is_none() => name.clone(),
                    lag if lag.is_empty() => format!("the trend of {name}"),
                    lag => format!("{name} {lag}"),
                });
            }
            held.dedup();
            let (mechanism, lag) = (model.mechanisms.get(&edge.to)?, at_lags(&edge.lags));
            let natural = model.imputed.with_rows(&model.prepared.study.natural_rows(&model.imputed, mechanism.child));
            let across = format!("{} {lag}", labels[from]);
            let titles = [across.trim_end(), &labels[to]];
            let plot = edge_plots::of_edge(&natural, mechanism, mechanism.cause_named(&edge.from)?, titles)?;
            Ok::<_, Error>(plot.map(|plot| EdgePlot { stroke: sketch.stroke(from, to, edge), lag, held, plot }))
        })?;
        Ok(Self { plots: plots.into_iter().flatten().collect(), left_out })
    }
}

/// The place of a variable, or of the series that an unrolled column comes from.
fn variable(sketch: &Sketch, model: &TableFit, name: &str) -> Result<usize> {
    let series = model.unrolling.as_deref().and_then(|unrolling| {
        let column = model.imputed.table().names.index_of(name)?;
        Some(&unrolling.series.names()[unrolling.origins[column].0][..])
    });
    let name = series.unwrap_or(name);
    sketch.place(name).ok_or_else(|| Error::MissingName { name: name.to_owned(), from: "the graph's variables" })
}
