//! The options of learning. Each is declared here once, for the builders, the command and Python.

use crate::error::{Result, Setting, check_option};
use crate::graph::Knowledge;
use crate::progress::SharedObserver;

/// The most subsamples. The standard error of a frequency is then under a 500th.
const MOST_SUBSAMPLES: usize = 100_000;
/// Ten series with this many lags are at the limit of columns.
const MOST_LAGS: usize = 1000;
/// Past this penalty no table within the limits has an edge.
const MOST_PENALTY: f64 = 1e6;

/// What is assumed of the variables' noise variances.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = crate::Error, parse_err_fn = crate::Error::not_a_choice::<Self>)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Noise {
    /// Equal if the residual variances agree under that and it scores better, and otherwise free.
    #[default]
    Auto,
    /// They are equal in the data's units, as NPVAR assumes.
    Equal,
    /// Nothing, so that rescaling a column changes no edge.
    Free,
}

/// Every option of learning. [`Discover`](crate::Discover) has a method for each, and takes them all with `options`.
///
/// [`Npvar`](crate::Npvar) and [`EdgeSelector`](crate::EdgeSelector) take the seed and the knowledge, always keep outliers, and
/// refuse the rest.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct Options {
    /// What to assume of the noise variances.
    #[cfg_attr(feature = "cli", arg(long, value_enum, default_value_t))]
    pub noise: Noise,
    /// Scales the edge penalty: above 1 for a sparser graph, and below for a denser one.
    #[cfg_attr(feature = "cli", arg(long, value_name = "X", default_value_t = 1.0, allow_negative_numbers = true))]
    pub penalty: f64,
    /// Gives each edge's frequency over this many random halves of the rows.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t))]
    pub bootstrap: usize,
    /// Uses rows with values far outside the rest to learn the graph.
    #[cfg_attr(feature = "cli", arg(long))]
    pub keep_outliers: bool,
    /// The column whose equal values mark the rows of one subject, or with lags of one run.
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub group: Option<String>,
    /// The column that orders the rows in time. With lags, one that is clearly the time is found without it.
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub time: Option<String>,
    /// The column that is 1 where a duration ended in its event, and 0 where it was censored. It is then no variable.
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub event: Option<String>,
    /// The column that names the variables that were set by experiment in each row, or is empty.
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub intervened: Option<String>,
    /// Takes the rows for steps in time, and looks for causes up to this many steps back.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t))]
    pub lags: usize,
    /// The seed of all random choices.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t))]
    pub seed: u64,
    /// What is known of the graph beforehand.
    #[cfg_attr(feature = "cli", arg(skip))]
    pub knowledge: Knowledge,
    #[cfg_attr(feature = "serde", serde(skip))]
    #[cfg_attr(feature = "cli", arg(skip))]
    pub(crate) observer: SharedObserver,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            noise: Noise::Auto,
            penalty: 1.0,
            bootstrap: 0,
            keep_outliers: false,
            group: None,
            time: None,
            event: None,
            intervened: None,
            lags: 0,
            seed: 0,
            knowledge: Knowledge::new(),
            observer: SharedObserver::default(),
        }
    }
}

impl Options {
    /// Refuses lags, for what takes each row by itself.
    pub(crate) fn check_no_lags(&self) -> Result<()> {
        check_option(
            self.lags == 0,
            Setting::Lags,
            self.lags,
            "0 here: series have only a learned graph, its effects over time and its root causes",
        )
    }

    /// Refuses the options that only `discover` has, for NPVAR and its selector.
    pub(crate) fn check_for_npvar(&self) -> Result<()> {
        let expected = "left at its default, since only `Discover` takes it";
        check_option(self.noise != Noise::Free, Setting::Noise, self.noise, expected)?;
        check_option(self.penalty == 1.0, Setting::Penalty, self.penalty, expected)?;
        check_option(self.bootstrap == 0, Setting::Bootstrap, self.bootstrap, expected)?;
        check_option(self.lags == 0, Setting::Lags, self.lags, expected)?;
        for (setting, column) in [
            (Setting::Group, &self.group),
            (Setting::Time, &self.time),
            (Setting::Event, &self.event),
            (Setting::Intervened, &self.intervened),
        ] {
            check_option(column.is_none(), setting, format!("{:?}", column.as_deref().unwrap_or_default()), expected)?;
        }
        Ok(())
    }

    pub(crate) fn validate(&self) -> Result<()> {
        check_option(self.bootstrap <= MOST_SUBSAMPLES, Setting::Bootstrap, self.bootstrap, "at most 100,000")?;
        check_option(self.lags <= MOST_LAGS, Setting::Lags, self.lags, "at most 1,000")?;
        check_option(
            self.lags == 0 || self.noise != Noise::Equal,
            Setting::Noise,
            self.noise,
            "auto or free with lags",
        )?;
        let is_valid = self.penalty > 0.0 && self.penalty <= MOST_PENALTY;
        check_option(is_valid, Setting::Penalty, self.penalty, "positive, and at most 1,000,000")
    }
}

/// The setters that every builder has, for the [`Options`] in its field `options`.
macro_rules! common_setters {
    () => {
        /// The seed of all random choices. The default is 0.
        pub fn seed(mut self, seed: u64) -> Self {
            self.options.seed = seed;
            self
        }

        /// What is known of the graph beforehand.
        pub fn knowledge(mut self, knowledge: $crate::Knowledge) -> Self {
            self.options.knowledge = knowledge;
            self
        }

        /// Sees the progress, and may cancel the run.
        pub fn observer(mut self, observer: impl $crate::progress::Observer + 'static) -> Self {
            self.options.observer = $crate::progress::SharedObserver::new(observer);
            self
        }

        /// All the options at once, in place of those set so far.
        pub fn options(mut self, options: $crate::Options) -> Self {
            self.options = options;
            self
        }
    };
}

pub(crate) use common_setters;
