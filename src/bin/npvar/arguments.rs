//! The command line's arguments.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use npvar::io::{self, Encoding};
use npvar::simulate::{self, NoiseLaw};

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
    /// Learn a graph from any table: test NPVAR's assumption, and search further if it fails
    Discover(Discover),
    /// Learn a graph with NPVAR, which assumes equal noise variances
    Fit(Fit),
    /// Draw a table from a random graph
    Simulate(Simulate),
    /// Measure how far one edge list is from another
    Compare(Compare),
}

#[derive(Args)]
pub struct Fit {
    /// How to estimate each variable's mean from others
    #[arg(long, value_enum, default_value = "spline")]
    pub regressor: Regressor,
    /// The width of a layer, in the data's units squared [default: from standard errors]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    pub eta: Option<f64>,
    /// Run the algorithm exactly as published, without the tuning
    #[arg(long)]
    pub published: bool,
    /// Go ahead even if the regressor will take many minutes
    #[arg(long)]
    pub allow_slow: bool,
    #[command(flatten)]
    pub run: Run,
}

#[derive(Args)]
pub struct Discover {
    /// What to assume of the noise variances
    #[arg(long, value_enum, default_value = "auto")]
    pub noise: Noise,
    /// Give each edge's frequency over N random halves of the rows
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub bootstrap: usize,
    /// Use rows with values far outside the rest
    #[arg(long)]
    pub keep_outliers: bool,
    #[command(flatten)]
    pub run: Run,
}

/// What `fit` and `discover` share.
#[derive(Args)]
pub struct Run {
    /// A table of numbers with a column for each variable, or - for standard input
    pub table: PathBuf,
    /// Tiers, forbidden edges and required edges, in Tetrad's format
    #[arg(long, value_name = "FILE")]
    pub knowledge: Option<PathBuf>,
    /// The seed of all random choices
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// The form of the result
    #[arg(long, value_enum, default_value = "table", help_heading = "Output")]
    pub format: Format,
    /// Write the result here, and not to standard output
    #[arg(long, short, value_name = "FILE", help_heading = "Output")]
    pub output: Option<PathBuf>,
    /// Also write a self-contained page with the graph, the curves and the warnings
    #[arg(long, value_name = "FILE.html", help_heading = "Output")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
#[command(next_help_heading = "Reading the table")]
pub struct Reading {
    /// What to do about a missing value
    #[arg(long, value_enum, default_value = "refuse")]
    pub missing: Missing,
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
    #[arg(long, value_enum)]
    pub delimiter: Option<Delimiter>,
    /// The decimal mark [default: worked out]
    #[arg(long, value_enum)]
    pub decimal: Option<Decimal>,
    /// Whether there is a header [default: worked out]
    #[arg(long, value_enum)]
    pub header: Option<Answer>,
    /// Skip this many lines at the top
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub skip_lines: usize,
}

#[derive(Args)]
pub struct Simulate {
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
    #[arg(long, value_enum, default_value = "sine")]
    pub mechanism: Mechanism,
    /// The shape of the noise
    #[arg(long, value_enum, default_value = "gaussian")]
    pub noise_law: Law,
    /// The noise variance, or a range LOW,HIGH from which each variable draws its own
    #[arg(long, value_name = "X", default_value = "0.5", value_parser = parse_range)]
    pub noise_variance: (f64, f64),
    /// Give every column mean 0 and variance 1
    #[arg(long)]
    pub standardise: bool,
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
pub struct Compare {
    /// The edges that were found, or - for standard input
    pub found: PathBuf,
    /// The true edges
    #[arg(value_name = "TRUE")]
    pub truth: PathBuf,
    /// A table whose columns are the variables, so that isolated ones count [default: those that the edges name]
    #[arg(long, value_name = "FILE")]
    pub table: Option<PathBuf>,
    /// The form of the result
    #[arg(long, value_enum, default_value = "table")]
    pub format: ScoreFormat,
    /// The encoding of files that are not UTF-8 and have no byte-order mark, such as windows-1252
    #[arg(long, value_name = "LABEL")]
    pub encoding: Option<Encoding>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Table,
    Csv,
    Json,
    Dot,
    Graphml,
    Mermaid,
    Matrix,
    Svg,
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

/// An option's values, each with what it stands for in the library.
macro_rules! choices {
    ($name:ident -> $target:ty { $($variant:ident => $value:expr),* $(,)? }) => {
        #[derive(Clone, Copy, ValueEnum)]
        pub enum $name {
            $($variant),*
        }

        impl $name {
            pub fn get(self) -> $target {
                match self {
                    $(Self::$variant => $value),*
                }
            }
        }
    };
}

choices!(Regressor -> Box<dyn npvar::Regressor> {
    Spline => Box::new(npvar::Spline::default()),
    NadarayaWatson => Box::new(npvar::NadarayaWatson::default()),
    Knn => Box::new(npvar::Knn::default()),
    LocalPolynomial => Box::new(npvar::LocalPolynomial::default()),
    KernelRidge => Box::new(npvar::KernelRidge::default()),
    LeastSquares => Box::new(npvar::LeastSquares),
});
choices!(Noise -> npvar::Noise { Auto => npvar::Noise::Auto, Equal => npvar::Noise::Equal, Free => npvar::Noise::Free });
choices!(Missing -> io::Missing { Refuse => io::Missing::Refuse, DropRows => io::Missing::DropRows });
choices!(Decimal -> io::Decimal { Point => io::Decimal::Point, Comma => io::Decimal::Comma });
choices!(Answer -> bool { Yes => true, No => false });
choices!(Delimiter -> io::Delimiter {
    Comma => io::Delimiter::Comma,
    Semicolon => io::Delimiter::Semicolon,
    Tab => io::Delimiter::Tab,
    Space => io::Delimiter::Space,
    Pipe => io::Delimiter::Pipe,
});
choices!(Mechanism -> simulate::Mechanism {
    Linear => simulate::Mechanism::Linear,
    Sine => simulate::Mechanism::Sine,
    AdditiveGp => simulate::Mechanism::AdditiveGp,
    JointGp => simulate::Mechanism::JointGp,
});
choices!(Law -> NoiseLaw {
    Gaussian => NoiseLaw::Gaussian,
    Uniform => NoiseLaw::Uniform,
    Laplace => NoiseLaw::Laplace,
    Exponential => NoiseLaw::Exponential,
});
