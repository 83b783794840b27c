//! A result as one HTML page.

use std::path::Path;

use askama::Template;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

use super::answers::Section;
use super::forest::{Forest, Line};
use super::gallery::{EdgePlot, Gallery};
use super::graph::Picture;
use super::request::{Answer, PlotSource, Report};
use super::sketch::Sketch;
use super::stroke::{Stroke, Style};
use crate::data::{ColumnSummary, DataTable, Diagnostic, TableSummary};
use crate::error::{Error, Result};
use crate::io::{at_lags, short};
use crate::model::{Discovery, Reason, Removed};
use crate::options::Noise;
use crate::query::Check;

/// The most characters of one word that the widest table has room for, on A4 and on a wide screen.
const WORD_ON_PAPER: usize = 12;
const WORD_ON_SCREEN: usize = 19;

/// The other end of a stroke.
struct Neighbour<'a> {
    variable: usize,
    stroke: &'a Stroke<'a>,
}

/// A variable's three lists, each under its heading.
type Neighbours<'a> = [(&'static str, Vec<Neighbour<'a>>); 3];

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    report: &'a Report<'a>,
    found: &'a Discovery,
    names: &'a [String],
    sketch: &'a Sketch<'a>,
    sections: Vec<Section>,
    gallery: Gallery<'a>,
    picture: Picture<'a>,
    table: TableSummary,
}

/// A file that the page holds.
struct Download {
    name: String,
    what: &'static str,
    address: String,
}

impl Report<'_> {
    /// The page. Fails if the table is not valid, or lacks a variable.
    pub fn to_html(&self) -> Result<String> {
        Ok(Page::new(self, &Sketch::new(self.found, &self.answers))?.to_string() + "\n")
    }
}

impl<'a> Page<'a> {
    fn new(report: &'a Report<'a>, sketch: &'a Sketch<'a>) -> Result<Self> {
        let found = report.found;
        let sections = report.answers.iter().map(|&answer| Section::new(answer, found, report.spelling)).collect();
        let gallery = match &report.source {
            PlotSource::Nothing => Gallery::default(),
            PlotSource::Model(model, table) => Gallery::new(sketch, &model.with_table(table.clone())?)?,
            PlotSource::Fit(fit) => Gallery::new(sketch, fit)?,
        };
        let Some(table) = found.table().cloned().or_else(|| report.source.table().map(DataTable::summary)) else {
            let (what, expected) = ("the report's table", "given for this result");
            return Err(Error::InvalidValue { what, value: "left out".to_owned(), expected });
        };
        let picture = Picture::new(sketch);
        Ok(Self { report, found, names: found.variables(), sketch, sections, gallery, picture, table })
    }

    fn title(&self) -> &str {
        let question = self.sections.first().map_or("What acts on what?", |section| &section.question);
        self.report.title.as_deref().unwrap_or(question)
    }

    fn check(&self) -> Option<&Check> {
        self.report
            .answers
            .iter()
            .find_map(|answer| if let Answer::Check(check) = answer { Some(*check) } else { None })
    }

    fn graph_heading(&self) -> &'static str {
        if self.sketch.is_given() { "The graph that you gave" } else { "The graph that was learned" }
    }

    fn has_total_effects(&self) -> bool {
        self.report.answers.iter().any(|answer| !matches!(answer, Answer::Check(_) | Answer::Explanation(_)))
    }

    /// What was taken out of the series before they were fitted and plotted, if anything.
    fn removed(&self) -> Option<&Removed> {
        self.found.series().map(|series| &series.removed).filter(|&removed| *removed != Removed::default())
    }

    /// The media query for stacking a table's or a plot's columns: up to this width, and wherever the longest
    /// word of a name would not fit its column.
    fn narrow(&self, pixels: usize) -> String {
        let words = self.table.columns.iter().flat_map(|column| column.name.split_whitespace());
        match words.map(|word| word.chars().count()).max().unwrap_or(0) {
            longest if longest <= WORD_ON_PAPER => format!("screen and (max-width: {pixels}px)"),
            longest if longest <= WORD_ON_SCREEN => format!("print, screen and (max-width: {pixels}px)"),
            _ => "all".to_owned(),
        }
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

    fn count(&self, style: Style) -> usize {
        self.sketch.strokes.iter().filter(|stroke| stroke.style == style).count()
    }

    /// The number of edges of each style that occurs, in words.
    fn counts(&self) -> String {
        let styles = Style::ALL.iter().filter(|&&style| style != Style::Asked && self.count(style) > 0);
        let counts: Vec<String> = styles.map(|&style| format!("{} {style}", self.count(style))).collect();
        if counts.is_empty() { "none".to_owned() } else { counts.join(", ") }
    }

    fn download(&self, ending: &str, what: &'static str, kind: &str, text: &str) -> Download {
        let stem = self.report.table_name.as_ref().and_then(|name| Path::new(name).file_stem());
        Download {
            name: stem.map_or_else(|| ending.to_owned(), |stem| format!("{}-{ending}", stem.to_string_lossy())),
            what,
            address: format!("data:{kind};charset=utf-8;base64,{}", BASE64.encode(text)),
        }
    }

    fn downloads(&self) -> [Download; 3] {
        // Excel needs a byte-order mark to take CSV for UTF-8.
        let edges = format!("\u{feff}{}", self.found.to_detailed_csv());
        let whose = match self.sketch.is_given() {
            true => "the edges as you gave them (CSV)",
            false => "the edges as they were learned (CSV)",
        };
        [
            self.download("graph.svg", "the figure (SVG)", "image/svg+xml", &self.picture.to_string()),
            self.download("edges.csv", whose, "text/csv", &edges),
            self.download("result.json", "the whole result (JSON)", "application/json", &self.json()),
        ]
    }

    fn mended(&self) -> Option<Download> {
        let graph = self.check().filter(|check| !check.is_clear())?.mended.to_dagitty();
        Some(self.download("mended.dagitty", "Download the mended graph", "application/octet-stream", &graph))
    }

    /// Each reason that the table gives for a direction, with its number of edges, the commonest first.
    fn reasons(&self) -> Vec<(Reason, usize)> {
        let mut reasons: Vec<(Reason, usize)> = Vec::new();
        let weighed = self.sketch.strokes.iter().filter(|stroke| stroke.confidence.is_some());
        for reason in weighed.filter_map(|stroke| stroke.edge).map(|edge| edge.reason) {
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
        let [brief, whole] =
            [false, true].map(|whole| Diagnostic::texts(self.found.diagnostics(), self.report.spelling, whole));
        brief.into_iter().zip(whole).map(|(brief, whole)| (brief.clone(), (whole != brief).then_some(whole))).collect()
    }

    /// Each variable's causes, its effects, and those joined to it with no decided direction.
    fn neighbours(&self) -> Vec<(&String, Neighbours<'_>)> {
        let others = if self.check().is_some() { "in doubt" } else { "not decided" };
        let empty = || ["causes", "effects", others].map(|heading| (heading, Vec::new()));
        let mut all: Vec<_> = self.names.iter().map(|name| (name, empty())).collect();
        for stroke in &self.sketch.strokes {
            for (own, variable, list) in [(stroke.to, stroke.from, 0), (stroke.from, stroke.to, 1)] {
                all[own].1[if stroke.is_arrow() { list } else { 2 }].1.push(Neighbour { variable, stroke });
            }
        }
        all
    }

    fn rows_set_aside(&self) -> usize {
        self.table.rows.saturating_sub(self.found.settings().rows)
    }

    fn has_bootstrap(&self) -> bool {
        self.found.edges().iter().any(|edge| edge.frequency.is_some())
    }

    fn variance_plot(&self) -> Option<Forest> {
        let layers = Some(self.found.layers()).filter(|_| self.found.noise() == Noise::Equal)?;
        let variables = layers.iter().flat_map(|layer| layer.variables.iter().zip(&layer.residual_variances));
        let lines = variables.map(|(name, &variance)| Line::of_bar(name, variance, short(variance)));
        Forest::new("residual variance, in causal order", lines)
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
            ("method", settings.method.to_string()),
            ("seed", settings.seed.to_string()),
            ("knowledge", knowledge),
            ("npvar version", settings.version.clone()),
        ];
        let options = settings.options.iter().map(|(name, value)| (&name[..], value.clone()));
        self.report.command.iter().map(|command| ("command", command.clone())).chain(common).chain(options).collect()
    }
}
