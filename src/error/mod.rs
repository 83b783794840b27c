//! The error type, and the options that messages name.

mod setting;

pub use setting::{Setting, Spell, Spelling};

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a table, a graph or a setting was refused, or why a run stopped.
///
/// Rows and columns are counted from 0 in the fields and from 1 in the messages.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The table is too short to learn from.
    #[error("the table has {found} rows, and at least {needed} are needed")]
    TooFewRows {
        /// The rows that it has.
        found: usize,
        /// The rows that it needs.
        needed: usize,
    },
    /// A series is too short for its lags.
    #[error(
        "only {found} rows have {lags} steps before them in their run, and at least {needed} are needed; use fewer lags or longer runs"
    )]
    TooFewSteps {
        /// The rows that have a whole past.
        found: usize,
        /// The rows that are needed.
        needed: usize,
        /// The lags that were asked for.
        lags: usize,
    },
    /// The rows of a series cannot be put at even steps.
    #[error("column {column:?} {fault}: see {}", places(rows, lines))]
    BadTimes {
        /// The column of times or of runs.
        column: String,
        /// What is wrong.
        fault: &'static str,
        /// The first rows that show it.
        rows: Vec<usize>,
        /// Their lines, counted from 1, if the table came from a file.
        lines: Vec<usize>,
    },
    /// The table has no columns.
    #[error("the table has no columns")]
    NoColumns,
    /// Every column of the table is left out.
    #[error("no column can be a variable. {reasons}")]
    NoVariables {
        /// Why each is left out, in sentences.
        reasons: String,
    },
    /// A column that is left out of the graph was named as a variable.
    #[error("column {column:?} is not a variable: {reason}")]
    NotAVariable {
        /// The column's name.
        column: String,
        /// Why it is left out.
        reason: String,
    },
    /// A method that takes only complete numbers was given something else.
    #[error("column {column:?} {fault}, and this method takes only complete numbers; discover takes any table")]
    NotNumeric {
        /// The column's name.
        column: String,
        /// What it has.
        fault: &'static str,
    },
    /// A category is not one of a column's levels.
    #[error("{level:?} is not one of the levels {levels:?}")]
    UnknownLevel {
        /// The category.
        level: String,
        /// The levels that there are.
        levels: Vec<String>,
    },
    /// The input is past one of the stated limits.
    #[error("the input has more than {limit} {what}, which is the limit")]
    TooLarge {
        /// What was counted.
        what: &'static str,
        /// The most that is accepted.
        limit: usize,
    },
    /// A value is NaN or infinite.
    #[error("row {} of column {column:?} is {value}; every value must be finite", row + 1)]
    NotFinite {
        /// The value's row.
        row: usize,
        /// The name of its column.
        column: String,
        /// The value.
        value: f64,
    },
    /// A column does not vary.
    #[error("column {column:?} has the same value in every row; remove it")]
    ConstantColumn {
        /// The column's name.
        column: String,
    },
    /// Two variables share a name.
    #[error("columns {} and {} are both named {name:?}; rename one", first + 1, second + 1)]
    RepeatedName {
        /// The name.
        name: String,
        /// Where it stands first.
        first: usize,
        /// Where it stands again.
        second: usize,
    },
    /// A name belongs to no variable.
    #[error("{}there is no variable named {name:?}", on_line(*line))]
    UnknownName {
        /// The name.
        name: String,
        /// Its line, counted from 1, if it came from a file.
        line: Option<usize>,
    },
    /// An order or a graph leaves out a variable that it must have.
    #[error("variable {name:?} is missing from {from}")]
    MissingName {
        /// The variable's name.
        name: String,
        /// What lacks it.
        from: &'static str,
    },
    /// Two sizes that must agree do not.
    #[error("expected {expected} {what}, found {found}")]
    SizeMismatch {
        /// What was counted.
        what: &'static str,
        /// The size that was needed.
        expected: usize,
        /// The size that was given.
        found: usize,
    },
    /// An option is out of its range.
    #[error("{}", self.spelled(Spelling::default()))]
    InvalidOption {
        /// Which.
        option: Setting,
        /// The value that was given.
        value: String,
        /// Its range.
        expected: &'static str,
    },
    /// Any other argument is out of its range.
    #[error("{what} is {value}, and must be {expected}")]
    InvalidValue {
        /// What it is, in words.
        what: &'static str,
        /// The value that was given.
        value: String,
        /// Its range.
        expected: &'static str,
    },
    /// A result was asked for in a format that it does not have.
    #[error("this cannot be written as {format}; its formats are {}", offered.join(", "))]
    NotWritten {
        /// The format that was asked for.
        format: String,
        /// Those that there are.
        offered: Vec<String>,
    },
    /// A text is none of the names that were expected.
    #[error("{text:?} is not one of {}", names.join(", "))]
    NotAChoice {
        /// The text.
        text: String,
        /// The names.
        names: &'static [&'static str],
    },
    /// Edges, or tiers and required edges together, lead from a variable back to itself.
    #[error("these variables form a cycle: {}", path.join(" -> "))]
    Cycle {
        /// The variables along the cycle; the last repeats the first.
        path: Vec<String>,
    },
    /// Background knowledge contradicts itself.
    #[error("{}{conflict}", on_line(*line))]
    Contradiction {
        /// The two statements that cannot both hold.
        conflict: String,
        /// The line of one of them, counted from 1, if it came from a file.
        line: Option<usize>,
    },
    /// The regressor would take very long on this table, and that was not allowed.
    #[error("{}", self.spelled(Spelling::default()))]
    TooSlow {
        /// An estimate of the pairs of rows that the run would compare.
        comparisons: f64,
    },
    /// A regressor predicted a value that is not finite.
    #[error("the regressor predicted {value} for column {column:?}; predictions must be finite")]
    BadPrediction {
        /// The name of the column that it predicted.
        column: String,
        /// The prediction.
        value: f64,
    },
    /// A model that was read from a file has a mechanism that no fit could have given.
    #[error("the model's mechanism of {variable:?} is damaged; fit and save the model again")]
    DamagedModel {
        /// The mechanism's variable.
        variable: String,
    },
    /// A user's own regressor failed. See [`Error::regressor`].
    #[error("the regressor failed: {0}")]
    Regressor(#[source] Box<dyn std::error::Error + Send + Sync>),
    /// The [`Observer`](crate::progress::Observer) stopped the run.
    #[error("the run was cancelled")]
    Cancelled,
}

/// A round figure for the kernel regressors on one core: a nanosecond for each pair of rows.
pub(crate) const COMPARISONS_PER_MINUTE: f64 = 6e10;

impl Error {
    /// Wraps the error of a user's own [`Regressor`](crate::Regressor). It comes back whole, as
    /// [`Error::Regressor`], and can be downcast.
    pub fn regressor(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Regressor(error.into())
    }

    pub(crate) fn not_a_choice<T: strum::VariantNames>(text: &str) -> Self {
        Self::NotAChoice { text: text.to_owned(), names: T::VARIANTS }
    }

    pub(crate) fn unknown(name: &str) -> Self {
        Self::UnknownName { name: name.to_owned(), line: None }
    }
}

impl Spell for Error {
    fn spelled(&self, spelling: Spelling) -> String {
        match self {
            Self::InvalidOption { option, value, expected } => {
                format!("{} is {value}, and must be {expected}", spelling.of(*option))
            }
            Self::TooSlow { comparisons } => format!(
                "this regressor would compare about {comparisons:.0e} pairs of rows, some {:.0} minutes on one core; use \
                 the spline or kernel ridge regressor, whose cost is linear in the rows, or allow a slow run with {}",
                comparisons / COMPARISONS_PER_MINUTE,
                spelling.of(Setting::AllowSlow)
            ),
            _ => self.to_string(),
        }
    }
}

fn places(rows: &[usize], lines: &[usize]) -> String {
    let listed = |unit: &str, numbers: Vec<String>| {
        format!("{unit}{} {}", if numbers.len() > 1 { "s" } else { "" }, numbers.join(" and "))
    };
    let rows = listed("data row", rows.iter().map(|row| (row + 1).to_string()).collect());
    if lines.is_empty() {
        rows
    } else {
        format!("{} ({rows})", listed("line", lines.iter().map(usize::to_string).collect()))
    }
}

fn on_line(line: Option<usize>) -> String {
    line.map_or_else(String::new, |line| format!("line {line}: "))
}

/// Refuses an option unless it is `valid`.
pub(crate) fn check_option(valid: bool, option: Setting, value: impl ToString, expected: &'static str) -> Result<()> {
    if valid { Ok(()) } else { Err(Error::InvalidOption { option, value: value.to_string(), expected }) }
}

/// Refuses any other argument unless it is `valid`.
pub(crate) fn check_value(valid: bool, what: &'static str, value: impl ToString, expected: &'static str) -> Result<()> {
    if valid { Ok(()) } else { Err(Error::InvalidValue { what, value: value.to_string(), expected }) }
}

/// Refuses an argument unless it is positive and finite.
pub(crate) fn check_positive(what: &'static str, value: f64) -> Result<()> {
    check_value(value > 0.0 && value.is_finite(), what, value, "positive and finite")
}

/// Refuses a size unless it is the one expected.
pub(crate) fn check_size(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::SizeMismatch { what, expected, found }) }
}
