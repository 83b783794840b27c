//! A result as one HTML page.

use super::plots;
use crate::data::{Dataset, Diagnostic};
use crate::discover::{Discovery, Edge};
use crate::error::Result;
use crate::io::escape_xml as escape;
use crate::model::FittedMechanism;
use crate::numeric::parallel;
use crate::numeric::stats::spread_rows;
use crate::regress::Spline;

/// The edges that get a plot, the strongest first. Each takes about 13 KB.
const MOST_PLOTS: usize = 400;
/// The points in a plot.
const POINTS: usize = 250;
/// The rows on which the curves are fitted.
const CURVE_ROWS: usize = 20_000;

/// One self-contained page: the graph, the warnings, the residual variances, each edge's curve,
/// the edge table and the settings. It needs no network and runs no script.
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
    data: &'a Dataset,
    title: String,
    command: Option<String>,
}

impl<'a> Report<'a> {
    /// A report on a result and the table that it came from.
    pub fn new(found: &'a Discovery, data: &'a Dataset) -> Self {
        Self { found, data, title: "Causal graph".to_owned(), command: None }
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

    /// The page. Its curves are fits of the [`Spline`] model. Fails if the table lacks a variable.
    pub fn to_html(&self) -> Result<String> {
        let (found, title) = (self.found, escape(&self.title));
        let undecided = found.edges().iter().filter(|edge| !edge.decided).count();
        let mut page = format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <link rel=\"icon\" href=\"data:,\">\n<title>{title}</title>\n<style>\n{}</style>\n</head>\n<body>\n<h1>{title}</h1>\n\
             <p>Variables: {}. Rows: {}. Edges: {}, of which {undecided} undecided. Noise variances: {}, {}.</p>\n",
            include_str!("page.css"),
            found.dag().names().len(),
            found.settings().rows,
            found.edges().len(),
            found.noise(),
            escape(&found.noise_reason().to_string()),
        );
        let mut section = |heading: &str, hint: &str, body: String| {
            page += &format!("<h2>{heading}</h2>\n<p class=\"hint\">{hint}</p>\n{body}\n");
        };
        let warnings: String =
            found.diagnostics().iter().map(|warning| format!("<li>{}</li>", escape(&warning.to_string()))).collect();
        let hint = "Every result assumes that the table holds all common causes, and that there is no feedback.";
        section(
            "Warnings",
            hint,
            if warnings.is_empty() {
                "<p>None.</p>".to_owned()
            } else {
                format!("<ul class=\"warnings\">{warnings}</ul>")
            },
        );
        let hint = "Causes come first, layer by layer. Wider edges are stronger. A dashed edge may as well point the other way.";
        section("Graph", hint, format!("<div class=\"wide\">{}</div>", found.to_svg()));
        let hint = match found.layers().iter().any(|layer| layer.eta.is_some()) {
            true => {
                "Stripes are layers, and each band reaches η above its layer's least. If the noise variances are equal, the points lie level."
            }
            false => "Stripes are layers. This order was found without regard to these variances, so it has no η.",
        };
        section(
            "Residual variance along the order",
            hint,
            format!("<div class=\"wide\">{}</div>", plots::residual_variances(found.layers())),
        );
        if !found.edges().is_empty() {
            let mut hint = "The effect (up) against the cause (across), strongest first. The points have the other parents' part taken out.".to_owned();
            if found.edges().len() > MOST_PLOTS {
                hint += &format!(" The strongest {MOST_PLOTS} edges are shown.");
            }
            section("Effects", &hint, format!("<div class=\"plots\">{}</div>", self.effects()?));
            section(
                "Edges",
                "Strength is the share of the effect's variance that this cause alone explains.",
                self.edge_table(),
            );
        }
        section("Settings", "With the same table, these reproduce the result.", self.settings_table());
        Ok(page + "</body>\n</html>\n")
    }

    fn effects(&self) -> Result<String> {
        let mut edges: Vec<&Edge> = self.found.edges().iter().collect();
        edges.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        edges.truncate(MOST_PLOTS);
        let mut children: Vec<&str> = edges.iter().map(|edge| &edge.to[..]).collect();
        children.sort_unstable();
        children.dedup();
        let mut rows = spread_rows(self.data.nrows(), CURVE_ROWS);
        for diagnostic in self.found.diagnostics() {
            if let Diagnostic::OutliersSetAside { rows: wild, .. } = diagnostic
                && wild.len() < rows.len() / 2
            {
                rows.retain(|row| wild.binary_search(row).is_err());
            }
        }
        let mechanisms = parallel::try_map(&children, |child| {
            FittedMechanism::new(self.data, &rows, child, &self.found.dag().parents(child)?, &Spline::default())
        })?;
        let figures = parallel::try_map(edges, |edge| {
            let mechanism = &mechanisms[children.partition_point(|&child| child < &edge.to[..])];
            let (cause, shown) =
                (self.data.column_at(self.data.names.require(&edge.from)?), spread_rows(rows.len(), POINTS));
            let x: Vec<f64> = shown.iter().map(|&i| cause[rows[i]]).collect();
            let y = mechanism.effect(&edge.from, &x)?.into_iter().zip(shown);
            let y = y.map(|(mean, i)| (mean + mechanism.residuals()[i]).clamp(f64::MIN, f64::MAX));
            let plot = plots::curve(&x.iter().copied().zip(y).collect::<Vec<_>>(), &mechanism.curve(&edge.from)?);
            let (from, to, note) =
                (escape(&edge.from), escape(&edge.to), if edge.decided { "" } else { ", undecided" });
            Ok(format!(
                "<figure><figcaption><b>{from} → {to}</b> <span>{:.3}{note}</span></figcaption>{plot}</figure>\n",
                edge.strength
            ))
        });
        figures.map(|figures: Vec<String>| figures.concat())
    }

    fn edge_table(&self) -> String {
        let rows = self.found.edge_rows();
        let line = |tag: &str, row: &[String]| {
            format!(
                "<tr>{}</tr>\n",
                row.iter().map(|cell| format!("<{tag}>{}</{tag}>", escape(cell))).collect::<String>()
            )
        };
        format!(
            "<table>\n{}{}</table>",
            line("th", &rows[0]),
            rows[1..].iter().map(|row| line("td", row)).collect::<String>()
        )
    }

    fn settings_table(&self) -> String {
        let settings = self.found.settings();
        let knowledge = if settings.knowledge.is_empty() { "none".to_owned() } else { settings.knowledge.to_string() };
        let common = [
            ("method", settings.method.clone()),
            ("seed", settings.seed.to_string()),
            ("knowledge", knowledge),
            ("npvar version", settings.version.clone()),
        ];
        let options = settings.options.iter().map(|(name, value)| (&name[..], value.clone()));
        let rows = self.command.iter().map(|command| ("command", command.clone())).chain(common).chain(options);
        let rows: String = rows
            .map(|(name, value)| format!("<tr><th>{}</th><td>{}</td></tr>\n", escape(name), escape(value.trim_end())))
            .collect();
        format!("<table>\n{rows}</table>")
    }
}
