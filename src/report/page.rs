//! A result as one HTML page.

use std::borrow::Cow;

use askama::Template;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

use super::Format;
use super::graph::Picture;
use super::labels::short_names;
use super::plots::{self, Plot};
use crate::data::{ColumnSummary, DataTable, Diagnostic, TableSummary};
use crate::error::Spell;
use crate::error::{Result, Spelling};
use crate::graph::Link;
use crate::model::{CausalModel, Discovery, Edge, Reason};
use crate::numeric::parallel;
use crate::options::Noise;
use crate::query::{Check, Effect};

/// The edges that get a plot, the strongest first. Each takes about 5 KB.
const MOST_PLOTS: usize = 300;

/// One self-contained page: what was found, how far to trust it, what acts on each variable, and how
/// the table was read. It needs no network, and reads without its script.
///
/// ```
/// use npvar::{report::Report, simulate::Simulation};
///
/// let data = Simulation::chain(3).sample(300)?.data;
/// let found = npvar::discover(&data)?;
/// let page = Report::new(&found, &data).title("A chain").to_html()?;
/// assert!(page.contains("<h1>A chain</h1>"));
/// # Ok::<(), npvar::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Report<'a> {
    found: &'a Discovery,
    model: &'a CausalModel,
    /// The table that the model's curves are drawn on, unless it is its own.
    other_table: Option<DataTable>,
    title: String,
    command: Option<String>,
    effect: Option<&'a Effect>,
    check: Option<&'a Check>,
    details: bool,
    spelling: Spelling,
}

impl<'a> Report<'a> {
    /// A report on a model, with plots of this table. For a stored result, see [`Discovery::refit`].
    pub fn new(model: &'a CausalModel, data: &DataTable) -> Self {
        Self {
            found: model,
            model,
            other_table: (!data.shares_values_with(model.data())).then(|| data.clone()),
            title: "Causal graph".to_owned(),
            command: None,
            effect: None,
            check: None,
            details: false,
            spelling: Spelling::default(),
        }
    }

    /// The page's title.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.title = title.into();
        self
    }

    /// The command that made the result, to list among the settings.
    pub fn command(mut self, command: impl Into<String>) -> Self {
        self.command = Some(command.into());
        self
    }

    /// Adds a section on an effect.
    pub fn effect(mut self, effect: &'a Effect) -> Self {
        self.effect = Some(effect);
        self
    }

    /// Adds a section on a check of the user's graph.
    pub fn check(mut self, check: &'a Check) -> Self {
        self.check = Some(check);
        self
    }

    /// Whether [`Format::Csv`] has each edge's sign and reason. The page's own download always does.
    pub fn details(mut self, details: bool) -> Self {
        self.details = details;
        self
    }

    /// How warnings spell the options that they name.
    pub fn spelling(mut self, spelling: Spelling) -> Self {
        self.spelling = spelling;
        self
    }

    /// The result in any format. If the report has an answer, that is what the table and the JSON hold.
    pub fn render(&self, format: Format) -> Result<String> {
        let found = self.found;
        let of_effect = self.effect.map(|effect| (effect.spelled(self.spelling), effect.to_json()));
        let answer = of_effect.or(self.check.map(|check| (check.to_string(), check.to_json())));
        Ok(match format {
            Format::Table => answer.map_or_else(|| found.to_string(), |(text, _)| text),
            Format::Csv if self.details => found.to_detailed_csv(),
            Format::Csv => found.to_csv(),
            Format::Json => answer.map_or_else(|| found.to_json(), |(_, json)| json),
            Format::Dot => found.to_dot(),
            Format::Graphml => found.to_graphml(),
            Format::Mermaid => found.to_mermaid(),
            Format::Matrix => found.dag().to_matrix_csv(),
            Format::Svg => found.to_svg(),
            Format::Dagitty => found.to_dagitty(),
            Format::Tetrad => found.to_tetrad(),
            Format::Html => self.to_html()?,
        })
    }

    /// The page. Fails if the table is not valid, or lacks a variable.
    pub fn to_html(&self) -> Result<String> {
        let (found, names) = (self.found, self.found.dag().names());
        let model = self.other_table.as_ref().map_or(Ok(Cow::Borrowed(self.model)), |table| self.model.on(table))?;
        let mut edges: Vec<_> = found.indexed_edges().map(|(from, to, edge)| Row { from, to, edge }).collect();
        edges.sort_by(|a, b| b.edge.strength.total_cmp(&a.edge.strength));
        let labels = short_names(names, Some(17));
        let plots = parallel::try_map(&edges[..edges.len().min(MOST_PLOTS)], |&row| {
            let mechanism = model.mechanisms().get(&row.edge.to)?;
            Ok(plots::of_edge(mechanism, mechanism.cause_named(&row.edge.from)?, [&labels[row.from], &labels[row.to]])?
                .map(|plot| (row, plot)))
        })?;
        let (plots, table) =
            (plots.into_iter().flatten().collect(), found.table().cloned().unwrap_or_else(|| model.data().summary()));
        Ok(Page { report: self, found, names, edges, plots, picture: Picture::new(found), table }.to_string() + "\n")
    }
}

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

    fn sign(&self) -> String {
        self.edge.sign.symbol().to_string()
    }
}

/// The other end of an edge.
struct Neighbour<'a> {
    variable: usize,
    name: &'a str,
    sign: String,
}

/// A variable's three lists, each under its heading.
type Neighbours<'a> = [(&'static str, Vec<Neighbour<'a>>); 3];

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    report: &'a Report<'a>,
    found: &'a Discovery,
    names: &'a [String],
    /// The strongest first.
    edges: Vec<Row<'a>>,
    plots: Vec<(Row<'a>, Plot)>,
    picture: Picture,
    table: TableSummary,
}

impl Page<'_> {
    fn count(&self, link: Link) -> usize {
        self.edges.iter().filter(|row| row.edge.link() == link).count()
    }

    /// Each file's name, what it is, and its content as an address.
    fn downloads(&self) -> [(&str, &str, String); 3] {
        let address = |kind: &str, text: String| format!("data:{kind};charset=utf-8;base64,{}", BASE64.encode(text));
        [
            ("graph.svg", "the figure (SVG)", address("image/svg+xml", self.picture.to_string())),
            ("edges.csv", "the edges (CSV)", address("text/csv", self.found.to_detailed_csv())),
            ("result.json", "the whole result (JSON)", address("application/json", self.found.to_json())),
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
                list.push(Neighbour { variable, name: &self.names[variable], sign: row.sign() });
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
        (self.found.noise() == Noise::Equal).then(|| plots::residual_variances(self.found.layers()))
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
