//! What a report is asked to show, and its text in each format.

use std::path::Path;

use super::Format;
use crate::data::DataTable;
use crate::discover::TableFit;
use crate::error::{Result, Spelling};
use crate::io::{Worded, Wording};
use crate::model::{CausalModel, Discovery};
use crate::query::{Check, Drivers, Effect, Explanation, ImpulseResponse, WhatIf};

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
    pub(super) found: &'a Discovery,
    pub(super) source: PlotSource<'a>,
    pub(super) title: Option<String>,
    pub(super) table_name: Option<String>,
    pub(super) command: Option<String>,
    pub(super) answers: Vec<Answer<'a>>,
    details: bool,
    pub(super) spelling: Spelling,
}

/// What a report's plots are drawn from.
#[derive(Clone)]
pub(super) enum PlotSource<'a> {
    Nothing,
    Model(&'a CausalModel, DataTable),
    Fit(&'a TableFit),
}

impl PlotSource<'_> {
    pub fn table(&self) -> Option<&DataTable> {
        match self {
            Self::Nothing => None,
            Self::Model(_, table) => Some(table),
            Self::Fit(fit) => Some(fit.table()),
        }
    }
}

impl std::fmt::Debug for PlotSource<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.table().fmt(f)
    }
}

impl<'a> Report<'a> {
    /// A report on a model, with plots of this table. For a stored result, see [`Discovery::refit`](crate::Discovery::refit).
    pub fn new(model: &'a CausalModel, data: &DataTable) -> Self {
        Self { source: PlotSource::Model(model, data.clone()), ..Self::without_table(model) }
    }

    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn of_fit(fit: &'a TableFit) -> Self {
        Self { source: PlotSource::Fit(fit), ..Self::without_table(fit) }
    }

    /// A report on a model or a stored result alone. It has no plots of edges, since those show the table's rows.
    pub fn without_table(found: &'a Discovery) -> Self {
        Self {
            found,
            source: PlotSource::Nothing,
            title: None,
            table_name: None,
            command: None,
            answers: Vec::new(),
            details: false,
            spelling: Spelling::default(),
        }
    }

    /// The page's title, in place of the question that it answers.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.title = Some(title.into());
        self
    }

    /// The table's file. The page shows its name without its folder, and names the downloads after it.
    pub fn table_name(mut self, file: impl AsRef<Path>) -> Self {
        self.table_name = file.as_ref().file_name().map(|name| name.to_string_lossy().into_owned());
        self
    }

    /// The command that made the result, to list among the settings.
    pub fn command(mut self, command: impl Into<String>) -> Self {
        self.command = Some(command.into());
        self
    }

    /// Adds a section on an effect.
    pub fn effect(mut self, effect: &'a Effect) -> Self {
        self.answers.push(Answer::Effect(effect));
        self
    }

    /// Adds a section on a check of the user's graph.
    pub fn check(mut self, check: &'a Check) -> Self {
        self.answers.push(Answer::Check(check));
        self
    }

    /// Adds a section on a response over time.
    pub fn response(mut self, response: &'a ImpulseResponse) -> Self {
        self.answers.push(Answer::Response(response));
        self
    }

    /// Adds a section on what follows from an intervention.
    pub fn what_if(mut self, what_if: &'a WhatIf) -> Self {
        self.answers.push(Answer::WhatIf(what_if));
        self
    }

    /// Adds a section on what moves an outcome.
    pub fn drivers(mut self, drivers: &'a Drivers) -> Self {
        self.answers.push(Answer::Drivers(drivers));
        self
    }

    /// Adds a section on what made some rows unusual.
    pub fn explanation(mut self, explanation: &'a Explanation) -> Self {
        self.answers.push(Answer::Explanation(explanation));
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

    /// The result in any format. If the report has answers, the first is what the table and the JSON hold.
    pub fn render(&self, format: Format) -> Result<String> {
        let (found, answer) = (self.found, self.answers.first());
        Ok(match format {
            Format::Table => {
                answer.map_or_else(|| found.to_string(), |answer| answer.wording(self.spelling, false).to_string())
            }
            Format::Csv if self.details => found.to_detailed_csv(),
            Format::Csv => found.to_csv(),
            Format::Json => answer.map_or_else(|| found.to_json(), |answer| answer.json().1),
            Format::Dot => found.to_dot(),
            Format::Graphml => found.to_graphml(),
            Format::Mermaid => found.to_mermaid(),
            Format::Matrix => found.to_matrix_csv(),
            Format::Svg => found.to_svg(),
            Format::Dagitty => found.to_dagitty(),
            Format::Tetrad => found.to_tetrad(),
            Format::Html => self.to_html()?,
        })
    }
}

/// The answer to a question.
#[derive(Debug, Clone, Copy)]
pub(super) enum Answer<'a> {
    Effect(&'a Effect),
    Response(&'a ImpulseResponse),
    WhatIf(&'a WhatIf),
    Drivers(&'a Drivers),
    Explanation(&'a Explanation),
    Check(&'a Check),
}

impl Answer<'_> {
    pub fn wording(self, spelling: Spelling, whole: bool) -> Wording {
        match self {
            Self::Effect(effect) => effect.wording(spelling, whole),
            Self::Response(response) => response.wording(spelling, whole),
            Self::WhatIf(what_if) => what_if.wording(spelling, whole),
            Self::Drivers(drivers) => drivers.wording(spelling, whole),
            Self::Explanation(explanation) => explanation.wording(spelling, whole),
            Self::Check(check) => check.wording(spelling, whole),
        }
    }

    /// Its name, and its JSON.
    pub fn json(self) -> (&'static str, String) {
        match self {
            Self::Effect(effect) => ("effect", effect.to_json()),
            Self::Response(response) => ("response", response.to_json()),
            Self::WhatIf(what_if) => ("what_if", what_if.to_json()),
            Self::Drivers(drivers) => ("drivers", drivers.to_json()),
            Self::Explanation(explanation) => ("explanation", explanation.to_json()),
            Self::Check(check) => ("check", check.to_json()),
        }
    }
}
