//! A result as one HTML page.

use askama::Template;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

use super::answers::{self, Section};
use super::axis::Axis;
use super::edge_plots;
use super::graph::Picture;
use super::labels::short_names;
use super::plot::{ACROSS, Plot, UP};
use super::request::{Answer, PlotSource, Report};
use super::sketch::{Role, Sketch};
use crate::data::DataTable;
use crate::data::{ColumnSummary, Diagnostic, TableSummary};
use crate::discover::TableFit;
use crate::error::{Error, Result};
use crate::graph::Link;
use crate::model::{Discovery, Edge, Reason, Sign};
use crate::numeric::parallel;
use crate::numeric::stats::range;
use crate::options::Noise;
use crate::query::Check;

/// The edges that get a plot, the strongest first. Each takes about 5 KB.
const MOST_PLOTS: usize = 300;
/// More names than this would overlap under the plot of the residual variances, which is at most so wide.
const MOST_NAMES: usize = 40;
const WIDEST: f64 = 680.0;

/// An edge, with its ends' places among the names.
#[derive(Clone, Copy)]
struct Row<'a> {
    from: usize,
    to: usize,
    edge: &'a Edge,
}

impl Row<'_> {
    fn arrow(&self) -> &'static str {
        self.edge.link().pick(["→", "—", "↔"])
    }

    fn direction(&self) -> &'static str {
        self.edge.link().pick(["decided", "undecided", "confounded"])
    }

    fn effect(&self) -> &'static str {
        match self.edge.sign {
            Sign::Positive => "raises it",
            Sign::Negative => "lowers it",
            _ => "no one sign",
        }
    }

    fn sign(&self) -> char {
        self.edge.sign.symbol()
    }
}

/// The other end of an edge.
struct NeighbourRow<'a> {
    variable: usize,
    name: &'a str,
    sign: String,
}

/// A variable's three lists, each under its heading.
type Neighbours<'a> = [(&'static str, Vec<NeighbourRow<'a>>); 3];

/// An edge's plot. In series, there is one for each lag.
struct EdgePlot<'a> {
    row: Row<'a>,
    /// The effect's other causes.
    held: Vec<String>,
    plot: Plot,
}

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    report: &'a Report<'a>,
    found: &'a Discovery,
    names: &'a [String],
    sections: Vec<Section>,
    check: Option<&'a Check>,
    /// The strongest first.
    edges: Vec<Row<'a>>,
    plots: Vec<EdgePlot<'a>>,
    picture: Picture,
    table: TableSummary,
}

/// The plots of the strongest edges. `model` has the graph of `found`, on the table that is shown.
fn edge_plots<'a>(found: &'a Discovery, model: &TableFit) -> Result<Vec<EdgePlot<'a>>> {
    let (names, all) = (&found.dag().names, found.series().map_or(found.edges(), |series| &series.edges));
    let labels = short_names(names, Some(17));
    let mut edges: Vec<&Edge> = all.iter().filter(|edge| found.series().is_none() || !edge.lags.is_empty()).collect();
    edges.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    let variable = |name: &str| {
        let of_series = |unrolling: &crate::prepare::Unrolling| {
            let column = model.imputed.table().names.index_of(name)?;
            names.index_of(&unrolling.series.names()[unrolling.origins[column].0])
        };
        model.unrolling.as_deref().and_then(of_series).map_or_else(|| names.require(name), Ok)
    };
    let plots = parallel::try_map(edges.into_iter().take(MOST_PLOTS), |edge| {
        let (mechanism, row) =
            (model.mechanisms.get(&edge.to)?, Row { from: variable(&edge.from)?, to: variable(&edge.to)?, edge });
        let titles = [&labels[names.require(&edge.from)?][..], &labels[row.to]];
        let others = all.iter().filter(|other| other.to == edge.to && other.from != edge.from);
        let held = others
            .map(|other| if other.decided { other.from.clone() } else { format!("{} (undecided)", other.from) })
            .collect();
        let natural = model.imputed.with_rows(&model.prepared.study.natural_rows(&model.imputed, mechanism.child));
        let plot = edge_plots::of_edge(&natural, mechanism, mechanism.cause_named(&edge.from)?, titles)?;
        Ok::<_, crate::Error>(plot.map(|plot| EdgePlot { row, held, plot }))
    })?;
    Ok(plots.into_iter().flatten().collect())
}

impl Report<'_> {
    /// The page. Fails if the table is not valid, or lacks a variable.
    pub fn to_html(&self) -> Result<String> {
        Ok(Page::new(self)?.to_string() + "\n")
    }
}

impl<'a> Page<'a> {
    fn new(report: &'a Report<'a>) -> Result<Self> {
        let found = report.found;
        let (mut sketch, mut sections, mut check) = (Sketch::new(found), Vec::new(), None);
        for &answer in &report.answers {
            match answer {
                Answer::Effect(effect) => {
                    sketch.mark_effect(effect);
                    sections.push(answers::of_effect(effect, report.spelling));
                }
                Answer::Response(response) => {
                    sketch.mark(&response.cause, Role::Cause);
                    sketch.mark(&response.outcome, Role::Outcome);
                    sections.push(answers::of_response(response, report.spelling));
                }
                Answer::WhatIf(what_if) => {
                    sketch.mark_what_if(what_if);
                    sections.push(answers::of_what_if(what_if, report.spelling));
                }
                Answer::Drivers(drivers) => sections.push(answers::of_drivers(drivers, report.spelling)),
                Answer::Explanation(explanation) => sections.push(answers::of_explanation(explanation)),
                Answer::Check(own) => {
                    sketch.mark_check(own);
                    check = Some(own);
                }
            }
        }
        let mut edges: Vec<_> = found.indexed_edges().map(|(from, to, edge)| Row { from, to, edge }).collect();
        edges.sort_by(|a, b| b.edge.strength.total_cmp(&a.edge.strength));
        let plots = match &report.source {
            PlotSource::Nothing => Vec::new(),
            PlotSource::Model(model, table) => edge_plots(found, &model.with_table(table.clone())?)?,
            PlotSource::Fit(fit) => edge_plots(found, fit)?,
        };
        let table =
            found.table().cloned().or_else(|| report.source.table().map(DataTable::summary)).ok_or_else(|| {
                Error::InvalidValue {
                    what: "the report's table",
                    value: "left out".to_owned(),
                    expected: "given for this result",
                }
            })?;
        Ok(Self {
            report,
            found,
            names: found.variables(),
            sections,
            check,
            edges,
            plots,
            picture: Picture::new(&sketch),
            table,
        })
    }

    /// A text in pieces, each with whether it is a flag, which must not break across lines.
    fn pieces(&self, text: &str) -> Vec<(bool, String)> {
        let mut pieces: Vec<(bool, String)> = Vec::new();
        for word in text.split_inclusive(' ') {
            let (flag, rest) = word.split_at(if word.starts_with("--") { word.trim_end().len() } else { 0 });
            pieces.extend((!flag.is_empty()).then(|| (true, flag.to_owned())));
            match pieces.last_mut() {
                Some((false, plain)) => *plain += rest,
                _ => pieces.push((false, rest.to_owned())),
            }
        }
        pieces
    }

    /// The result's JSON, with each answer as one more field.
    fn json(&self) -> String {
        let mut json = self.found.to_json();
        for (name, own) in self.report.answers.iter().map(|answer| answer.json()) {
            json.truncate(json.len() - "\n}\n".len());
            json += &format!(",\n  \"{name}\": {}\n}}\n", own.trim_end().replace('\n', "\n  "));
        }
        json
    }

    fn count(&self, link: Link) -> usize {
        self.edges.iter().filter(|row| row.edge.link() == link).count()
    }

    /// Each file's name, what it is, and its content as an address. Excel needs a byte-order mark to take CSV for UTF-8.
    fn downloads(&self) -> [(&str, &str, String); 3] {
        let address = |kind: &str, text: String| format!("data:{kind};charset=utf-8;base64,{}", BASE64.encode(text));
        [
            ("graph.svg", "the figure (SVG)", address("image/svg+xml", self.picture.to_string())),
            ("edges.csv", "the edges (CSV)", address("text/csv", format!("\u{feff}{}", self.found.to_detailed_csv()))),
            ("result.json", "the whole result (JSON)", address("application/json", self.json())),
        ]
    }

    /// Each reason that occurs, with its number of edges, the commonest first.
    fn reasons(&self) -> Vec<(Reason, usize)> {
        let mut reasons: Vec<(Reason, usize)> = Vec::new();
        for reason in self.edges.iter().map(|row| row.edge.reason) {
            match reasons.iter_mut().find(|(other, _)| *other == reason) {
                Some((_, count)) => *count += 1,
                None => reasons.push((reason, 1)),
            }
        }
        reasons.sort_by_key(|&(reason, count)| (!reason.decides(), std::cmp::Reverse(count)));
        reasons
    }

    /// Each warning, and its whole text if a list in it was cut short.
    fn warnings(&self) -> Vec<(String, Option<String>)> {
        let warning = |diagnostic: &Diagnostic| {
            let [brief, whole] = [false, true].map(|whole| diagnostic.text(self.report.spelling, whole));
            (brief.clone(), (whole != brief).then_some(whole))
        };
        self.found.diagnostics().iter().map(warning).collect()
    }

    /// Each variable's causes, its effects, and those joined to it with no decided direction.
    fn neighbours(&self) -> Vec<(&String, Neighbours<'_>)> {
        let empty = || ["causes", "effects", "not decided"].map(|heading| (heading, Vec::new()));
        let mut all: Vec<_> = self.names.iter().map(|name| (name, empty())).collect();
        for row in &self.edges {
            for (own, variable, list) in [(row.to, row.from, 0), (row.from, row.to, 1)] {
                let (_, list) = &mut all[own].1[if row.edge.decided { list } else { 2 }];
                let sign =
                    self.found.meaning(row.edge).map_or_else(|| row.edge.badge(), |meaning| format!("({meaning})"));
                list.push(NeighbourRow { variable, name: &self.names[variable], sign });
            }
        }
        all
    }

    fn rows_set_aside(&self) -> usize {
        self.table.rows.saturating_sub(self.found.settings().rows)
    }

    fn has_bootstrap(&self) -> bool {
        self.edges.iter().any(|row| row.edge.frequency.is_some())
    }

    fn variance_plot(&self) -> Option<Plot> {
        let layers = Some(self.found.layers()).filter(|_| self.found.noise() == Noise::Equal)?;
        let names: Vec<String> = layers.iter().flat_map(|layer| layer.variables.iter().cloned()).collect();
        let variances: Vec<f64> = layers.iter().flat_map(|layer| layer.residual_variances.iter().copied()).collect();
        let ends = (ACROSS.0, (ACROSS.0 + 20.0 * names.len() as f64).clamp(ACROSS.1, WIDEST));
        let (x, first) = match names.len() {
            ..=MOST_NAMES => (Axis::of_labels(short_names(&names, Some(12)), ends), 0.0),
            count => (Axis::of_numbers((1.0, count as f64), ends), 1.0),
        };
        let y = Axis::of_numbers(range(&[&variances[..], &[0.0]].concat()), UP);
        let mut plot = Plot::new(x, y, ["variables, in causal order", "residual variance"]);
        variances.into_iter().enumerate().for_each(|(place, variance)| plot.add_mean(first + place as f64, variance));
        Some(plot)
    }

    fn how_read(&self, column: &ColumnSummary) -> String {
        match column.left_out {
            Some(reason) => format!("left out: {reason}"),
            None if column.labels.is_empty() => column.unit.clone().unwrap_or_else(|| column.kind.to_string()),
            None if column.merged.is_empty() => format!("{}: {}", column.kind, column.labels.join(", ")),
            None => format!("{}: {}; also spelled {:?}", column.kind, column.labels.join(", "), column.merged),
        }
    }

    fn settings(&self) -> Vec<(&str, String)> {
        let settings = self.found.settings();
        let knowledge = if settings.knowledge.is_empty() {
            "none".to_owned()
        } else {
            settings.knowledge.to_string().trim_end().to_owned()
        };
        let common = [
            ("method", settings.method.clone()),
            ("seed", settings.seed.to_string()),
            ("knowledge", knowledge),
            ("npvar version", settings.version.clone()),
        ];
        let options = settings.options.iter().map(|(name, value)| (&name[..], value.clone()));
        self.report.command.iter().map(|command| ("command", command.clone())).chain(common).chain(options).collect()
    }
}
