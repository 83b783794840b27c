//! The command line's arguments.

use std::path::PathBuf;

use crate::Options;
use crate::data::DateOrder;
use crate::io::{Decimal, Delimiter, Encoding, Missing};
use crate::query::Among;
use crate::report::Format;
use crate::simulate::{Mechanism, NoiseLaw};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum};

/// Parses one of the library's options, and lists its names in the help.
fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: strum::VariantNames + std::str::FromStr<Err = crate::Error> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse())
}

fn format_among(names: &'static [&'static str]) -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(names).try_map(|name| name.parse::<Format>())
}

/// Learn a causal graph from a table, without assuming linear or additive effects.
#[derive(Parser)]
#[command(name = "npvar", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// The number of threads [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Learn a causal graph from a table, which may have categories and missing values
    Discover(DiscoverArgs),
    /// Estimate the causal effect of one variable on another, adjusted for confounders
    Effect(EffectArgs),
    /// Estimate every variable's mean if some are set, shifted or scaled
    WhatIf(WhatIfArgs),
    /// Estimate the effect of each possible cause of one variable, the largest first
    Drivers(DriversArgs),
    /// Find the root causes of unusual rows
    Explain(ExplainArgs),
    /// Predict a variable in new rows, from a saved model
    Predict(PredictArgs),
    /// Draw new rows from a saved model
    Sample(SampleArgs),
    /// Test a graph of your own against a table
    Check(CheckArgs),
    /// Learn a graph with NPVAR, which takes complete numbers and assumes equal noise variances
    Fit(FitArgs),
    /// Draw a table from a random graph
    Simulate(SimulateArgs),
    /// Measure how far one graph is from another
    Compare(CompareArgs),
}

#[derive(Args)]
pub struct FitArgs {
    /// How to estimate each variable's mean from others
    #[arg(long, default_value = "spline", value_parser = PossibleValuesParser::new(crate::regress::NAMES))]
    pub regressor: String,
    /// The tolerance on residual variances within a layer, in the data's units squared [default: from standard errors]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    pub eta: Option<f64>,
    /// Run the algorithm exactly as published, without the tuning
    #[arg(long)]
    pub published: bool,
    /// Go ahead even if the regressor will take many minutes
    #[arg(long)]
    pub allow_slow: bool,
    /// The seed of all random choices
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    #[command(flatten)]
    pub run: Run,
    #[command(flatten)]
    pub form: GraphForm,
}

#[derive(Args)]
pub struct DiscoverArgs {
    #[command(flatten)]
    pub learning: Learning,
    #[command(flatten)]
    pub form: GraphForm,
}

#[derive(Args)]
pub struct EffectArgs {
    /// The treatment or exposure [default: the graph's exposure]
    #[arg(long, value_name = "NAME", required_unless_present = "graph")]
    pub cause: Option<String>,
    /// The outcome [default: the graph's outcome]
    #[arg(long, value_name = "NAME", required_unless_present = "graph")]
    pub on: Option<String>,
    /// The columns that came before the cause; no other did. Give '' if none did, as in a randomised trial
    #[arg(long, value_name = "NAMES")]
    pub before: Option<Vec<String>>,
    /// The value that the cause is moved from [default: its lower quartile, or its commonest category]
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    pub from: Option<String>,
    /// The value that it is moved to [default: its upper quartile, or each other category]
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    pub to: Option<String>,
    /// The rows to average over: all (ATE), the treated (ATT) or the untreated (ATU)
    #[arg(long, value_parser = one_of::<Among>(), default_value = "all")]
    pub among: Among,
    /// Also give the effect at each category of this variable, or between its quartiles
    #[arg(long, value_name = "NAME")]
    pub by: Option<String>,
    /// Also give the indirect effect through these mediators, and the direct effect
    #[arg(long, value_name = "NAMES")]
    pub through: Vec<String>,
    /// With --event, the time up to which survival is compared [default: one that a tenth of each arm reaches]
    #[arg(long, value_name = "X", requires = "event")]
    pub horizon: Option<f64>,
    /// The column of weights, such as a survey's sampling weights
    #[arg(long, value_name = "NAME")]
    pub weights: Option<String>,
    /// Also write each row's conditional average effect (CATE), as CSV
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub rows: Option<PathBuf>,
    #[command(flatten)]
    pub asking: Asking,
}

#[derive(Args)]
pub struct CheckArgs {
    #[command(flatten)]
    pub learning: Learning,
    /// Your graph: lines such as a -> b, a file of DAGitty, Tetrad or Graphviz, an edge list, a matrix or a saved result
    #[arg(help_heading = "Arguments")]
    pub graph: PathBuf,
    /// Also write your graph with every objection met, in DAGitty's format
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub mended: Option<PathBuf>,
    /// The form of the result [default: by the output's name, or else table]
    #[arg(long, value_parser = format_among(&["table", "json", "html"]), help_heading = "Output")]
    pub format: Option<Format>,
}

#[derive(Args)]
#[command(group = ArgGroup::new("intervention").args(["set", "shift", "scale"]).required(true).multiple(true))]
pub struct WhatIfArgs {
    /// A variable and the number or category that it is set to; may be repeated
    #[arg(long, value_name = "NAME=VALUE", allow_hyphen_values = true)]
    pub set: Vec<String>,
    /// A variable and the amount that is added to it in every row; may be repeated
    #[arg(long, value_name = "NAME=X", allow_hyphen_values = true)]
    pub shift: Vec<String>,
    /// A variable and the factor that it is multiplied by in every row; may be repeated
    #[arg(long, value_name = "NAME=X", allow_hyphen_values = true)]
    pub scale: Vec<String>,
    /// The columns that came before those variables; no other did. Give '' if none did, as in a randomised trial
    #[arg(long, value_name = "NAMES")]
    pub before: Option<Vec<String>>,
    #[command(flatten)]
    pub asking: Asking,
}

#[derive(Args)]
pub struct DriversArgs {
    /// The outcome
    #[arg(long, value_name = "NAME")]
    pub on: String,
    #[command(flatten)]
    pub asking: Asking,
}

#[derive(Args)]
#[command(mut_arg("table", |table| table.index(1).value_name("MODEL|TABLE").help("A saved model, or a table of ordinary rows")))]
pub struct ExplainArgs {
    #[command(flatten)]
    pub asking: Asking,
    /// The rows to explain, with the model's variables among their columns
    #[arg(index = 2, help_heading = "Arguments")]
    pub rows: PathBuf,
    /// Give each mechanism's share of the change in this variable's mean
    #[arg(long, value_name = "NAME")]
    pub on: Option<String>,
}

#[derive(Args)]
pub struct PredictArgs {
    /// A model that --save wrote
    pub model: PathBuf,
    /// The rows, with the variable's parents among their columns, or - for standard input
    pub rows: PathBuf,
    /// The variable to predict
    #[arg(long, value_name = "NAME")]
    pub on: String,
    /// Write the CSV here, and not to standard output
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct SampleArgs {
    /// A model that --save wrote
    pub model: PathBuf,
    /// The number of rows
    #[arg(long, value_name = "N", default_value_t = 1000)]
    pub rows: usize,
    /// A variable and the number or category that it is set to; may be repeated
    #[arg(long, value_name = "NAME=VALUE", allow_hyphen_values = true)]
    pub set: Vec<String>,
    /// The seed of the draws
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Write the CSV here, and not to standard output
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

/// What `effect`, `what-if`, `drivers` and `explain` share.
#[derive(Args)]
pub struct Asking {
    /// The graph to rely on, such as a saved result [default: one that is learned]
    #[arg(long, value_name = "FILE")]
    pub graph: Option<PathBuf>,
    #[command(flatten)]
    pub learning: Learning,
    /// The form of the result [default: by the output's name, or else table]
    #[arg(long, value_parser = format_among(&["table", "json", "html"]), help_heading = "Output")]
    pub format: Option<Format>,
}

/// What every command that fits a model shares.
#[derive(Args)]
pub struct Learning {
    #[command(flatten)]
    pub options: Options,
    /// Read these columns as unordered categories, though they are coded as numbers
    #[arg(long, value_name = "NAMES", help_heading = "Reading the table")]
    pub categorical: Vec<String>,
    /// Read a column as categories in this order; may be repeated
    #[arg(long, value_name = "NAME=LOW,...,HIGH", value_parser = parse_ordinal, help_heading = "Reading the table")]
    pub ordinal: Vec<(String, String)>,
    #[command(flatten)]
    pub run: Run,
}

fn parse_ordinal(text: &str) -> Result<(String, String), &'static str> {
    let (name, levels) =
        text.split_once('=').ok_or("expected a name, = and its levels, as in size=small,medium,large")?;
    Ok((name.trim().to_owned(), levels.to_owned()))
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct GraphForm {
    /// The form of the result [default: by the output's name, or else table]
    #[arg(long, value_parser = one_of::<Format>())]
    pub format: Option<Format>,
    /// Add each edge's sign and its reason to CSV
    #[arg(long)]
    pub details: bool,
    /// Also write the whole model, for predict, sample and explain
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
}

/// What every command that reads a table shares.
#[derive(Args)]
pub struct Run {
    /// A table with a column for each variable, or - for standard input
    pub table: PathBuf,
    /// Tiers, forbidden edges and required edges, in Tetrad's format
    #[arg(long, value_name = "FILE")]
    pub knowledge: Option<PathBuf>,
    /// Variables that come before all others, such as age and sex
    #[arg(long, value_name = "NAMES")]
    pub first: Vec<String>,
    /// Variables that come after all others, such as outcomes
    #[arg(long, value_name = "NAMES")]
    pub last: Vec<String>,
    /// Write the result here, and not to standard output
    #[arg(long, short, value_name = "FILE", help_heading = "Output")]
    pub output: Option<PathBuf>,
    /// Also write a self-contained page with the graph, the plots and the warnings
    #[arg(long, value_name = "FILE.html", help_heading = "Output")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
#[command(next_help_heading = "Reading the table")]
pub struct Reading {
    /// What to do about a missing value [default: use; for fit, refuse]
    #[arg(long, value_parser = one_of::<Missing>())]
    pub missing: Option<Missing>,
    /// A further mark for a missing value, such as -999; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub missing_code: Vec<String>,
    /// Take only an empty cell and --missing-code for a missing value, so that NA is a category
    #[arg(long)]
    pub no_default_missing: bool,
    /// Which comes first in a date such as 01/02/2024 [default: worked out]
    #[arg(long, value_parser = one_of::<DateOrder>())]
    pub dates: Option<DateOrder>,
    /// The sheet of a workbook [default: its first]
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// Read only these columns; separate them with commas, or repeat the option
    #[arg(long, value_name = "NAMES")]
    pub columns: Vec<String>,
    /// Leave out these columns; separate them with commas, or repeat the option
    #[arg(long, value_name = "NAMES")]
    pub exclude: Vec<String>,
    /// The encoding of files that are not UTF-8 and have no byte-order mark, such as windows-1252
    #[arg(long, value_name = "LABEL")]
    pub encoding: Option<Encoding>,
    /// What separates the cells [default: worked out]
    #[arg(long, value_parser = one_of::<Delimiter>())]
    pub delimiter: Option<Delimiter>,
    /// The decimal mark [default: worked out]
    #[arg(long, value_parser = one_of::<Decimal>())]
    pub decimal: Option<Decimal>,
    /// Whether there is a header [default: worked out]
    #[arg(long, value_enum)]
    pub header: Option<YesNo>,
    /// Skip this many lines at the top
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub skip_lines: usize,
}

#[derive(Args)]
pub struct SimulateArgs {
    /// The kind of graph
    #[arg(long, value_enum, default_value = "erdos-renyi")]
    pub graph: Graph,
    /// The number of variables
    #[arg(long, value_name = "N", default_value_t = 10)]
    pub variables: usize,
    /// The edges for each variable, except in a chain
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub degree: usize,
    /// The number of rows
    #[arg(long, value_name = "N", default_value_t = 1000)]
    pub rows: usize,
    /// How a variable depends on its parents
    #[arg(long, default_value = "sine", value_parser = one_of::<Mechanism>())]
    pub mechanism: Mechanism,
    /// The shape of the noise
    #[arg(long, default_value = "gaussian", value_parser = one_of::<NoiseLaw>())]
    pub noise_law: NoiseLaw,
    /// The noise variance, or a range LOW,HIGH from which each variable draws its own
    #[arg(long, value_name = "X", default_value = "0.5", value_parser = parse_range)]
    pub noise_variance: (f64, f64),
    /// Give every column mean 0 and variance 1
    #[arg(long)]
    pub standardise: bool,
    /// The probability that a variable is categorical
    #[arg(long, value_name = "X", default_value_t = 0.0)]
    pub labels: f64,
    /// The probability that a variable is a count
    #[arg(long, value_name = "X", default_value_t = 0.0)]
    pub counts: f64,
    /// The probability that a cell is missing
    #[arg(long, value_name = "X", default_value_t = 0.0)]
    pub gaps: f64,
    /// Make the rows steps in time, with causes up to this many steps back
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub lags: usize,
    /// The seed of the graph, the functions and the noise
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Write the table here, and not to standard output
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Also write the true edges
    #[arg(long, value_name = "FILE")]
    pub edges: Option<PathBuf>,
}

fn parse_range(text: &str) -> Result<(f64, f64), std::num::ParseFloatError> {
    let (low, high) = text.split_once(',').unwrap_or((text, text));
    Ok((low.parse()?, high.parse()?))
}

#[derive(Args)]
pub struct CompareArgs {
    /// The graph that was found, or - for standard input
    pub found: PathBuf,
    /// The true graph
    #[arg(value_name = "TRUE")]
    pub truth: PathBuf,
    /// A table whose columns are the variables, so that isolated ones count [default: those that the graphs name]
    #[arg(long, value_name = "FILE")]
    pub table: Option<PathBuf>,
    /// The form of the result
    #[arg(long, value_enum, default_value = "table")]
    pub format: ScoreFormat,
    /// Add the precision and recall of adjacencies and of decided arrows to CSV
    #[arg(long)]
    pub details: bool,
    /// The encoding of files that are not UTF-8 and have no byte-order mark, such as windows-1252
    #[arg(long, value_name = "LABEL")]
    pub encoding: Option<Encoding>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ScoreFormat {
    Table,
    Csv,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Graph {
    Chain,
    ErdosRenyi,
    ScaleFree,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum YesNo {
    Yes,
    No,
}
