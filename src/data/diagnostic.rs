//! Reasons to doubt a result.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::error::{Setting, Spell, Spelling};

/// A reason to doubt a result. It prints as plain sentences that say what to do, and under `{:#}`
/// no list in them is cut short.
///
/// [Reading a result](crate::manual::reading_a_result) explains each one.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(tag = "kind", rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Diagnostic {
    /// The residual variances differ by more than sampling error and misfit explain.
    #[non_exhaustive]
    UnequalVariances {
        /// The variable with the least residual variance.
        smallest: String,
        /// The variable with the greatest.
        largest: String,
        /// The greatest over the least.
        ratio: f64,
        /// Whether the result assumes that they are equal.
        assumed_equal: bool,
    },
    /// All columns have the same variance, more exactly than sampling error allows.
    #[non_exhaustive]
    Standardised {
        /// Whether the result assumes equal noise variances.
        assumed_equal: bool,
    },
    /// Dependent variables were put in order by residual variances that are too close to tell apart.
    #[non_exhaustive]
    CloseCalls {
        /// Each pair, in the order that was chosen.
        pairs: Vec<(String, String)>,
    },
    /// The spread of some residuals changes with a parent. Only a stored result has it: the model allows for that.
    #[non_exhaustive]
    ResidualsDependOnParents {
        /// Each parent and child.
        pairs: Vec<(String, String)>,
    },
    /// The residuals of some variables depend on each other.
    #[non_exhaustive]
    ResidualsDependOnEachOther {
        /// Each pair of variables.
        pairs: Vec<(String, String)>,
    },
    /// One column is a copy of another, or an exact weighted sum or product of others.
    #[non_exhaustive]
    RedundantColumns {
        /// All the columns in the relation.
        columns: Vec<String>,
        /// The relation, with its numbers rounded.
        #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
        formula: Option<String>,
    },
    /// A column looks like a row counter or a time stamp.
    #[non_exhaustive]
    RowCounter {
        /// Its name.
        column: String,
    },
    /// Rows with an outlier, in its column or given the other columns, were not used to learn the graph.
    #[non_exhaustive]
    OutliersSetAside {
        /// The rows, counted from 0.
        rows: Vec<usize>,
        /// The columns that hold those values.
        columns: Vec<String>,
        /// The rows' lines in the file, if the table was read from one.
        #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Vec::is_empty"))]
        lines: Vec<usize>,
        /// The further such rows that were used, since at most 5% are set aside.
        #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_zero"))]
        kept: usize,
    },
    /// A value such as −999 stands far from the rest of its column, as a code for a missing value does.
    #[non_exhaustive]
    SuspectedMissingCode {
        /// The column's name.
        column: String,
        /// The value.
        value: f64,
        /// The rows that have it.
        count: usize,
    },
    /// Some edges are marked as confounded.
    #[non_exhaustive]
    HiddenCauses {
        /// The ends of each.
        pairs: Vec<(String, String)>,
    },
    /// Hidden classes, such as pooled populations or the stages of a trajectory, explain some columns better than their edges do.
    #[non_exhaustive]
    HiddenClasses {
        /// The columns that differ among the classes.
        columns: Vec<String>,
        /// The number of classes that fits best.
        classes: usize,
    },
    /// One hidden factor explains the dependence among many columns about as well as their edges do, or better.
    #[non_exhaustive]
    SharedHiddenCause {
        /// The columns that it acts on.
        columns: Vec<String>,
    },
    /// The rows are not independent, so their effective sample size was used.
    #[non_exhaustive]
    DependentRows {
        /// How they depend on each other.
        cause: Dependence,
        /// The effective sample size.
        independent_rows: usize,
    },
    /// Some series still follow another's past from before the furthest lag.
    #[non_exhaustive]
    TooFewLags {
        /// The series whose older past it is, and the one that follows it.
        pairs: Vec<(String, String)>,
    },
    /// The knowledge names columns that are excluded or left out.
    #[non_exhaustive]
    KnowledgeSkipped {
        /// Their names.
        columns: Vec<String>,
    },
    /// A given graph names columns that are constant, and their edges were skipped.
    #[non_exhaustive]
    ConstantsInGraph {
        /// Their names.
        columns: Vec<String>,
    },
    /// A stored result has a warning of a kind that this release does not give.
    #[non_exhaustive]
    #[cfg_attr(feature = "serde", serde(untagged))]
    Other {
        /// Its name.
        kind: String,
        /// Its figures, by name.
        #[cfg_attr(feature = "serde", serde(flatten))]
        figures: BTreeMap<String, f64>,
    },
}

/// The items of a list that are all named. Of a longer one, a count takes the place of the last of these and the rest.
pub(crate) const MOST_LISTED: usize = 5;

/// Leaving out an input of a formula makes its result a false cause of that input's effects.
const REDUNDANCY_ADVICE: &str = "If you know that a column was computed from others, leave it out. Keep the columns \
                                 that it was computed from, or false edges may appear.";

/// The first few items and a count of the rest, or the `whole` list.
pub(crate) fn listed(items: impl ExactSizeIterator<Item = String>, whole: bool) -> String {
    let most = if whole || items.len() <= MOST_LISTED { usize::MAX } else { MOST_LISTED - 1 };
    let hidden = items.len().saturating_sub(most);
    let shown = items.take(most).collect::<Vec<_>>().join(", ");
    if hidden == 0 { shown } else { format!("{shown} and {hidden} more") }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text(Spelling::default(), f.alternate()))
    }
}

impl Spell for Diagnostic {
    fn spelled(&self, spelling: Spelling) -> String {
        self.text(spelling, false)
    }
}

impl Diagnostic {
    /// The warnings to show for these diagnostics: one for each, but a single one for all `RedundantColumns`, and
    /// for all columns whose zeros may be missing values.
    pub fn warnings(diagnostics: &[Self], spelling: Spelling) -> Vec<String> {
        Self::texts(diagnostics, spelling, false)
    }

    /// Their lists are cut short unless they are to be `whole`.
    pub(crate) fn texts(diagnostics: &[Self], spelling: Spelling, whole: bool) -> Vec<String> {
        let (mut formulas, mut with_zeros) = (Vec::new(), Vec::new());
        for diagnostic in diagnostics {
            match diagnostic {
                Self::RedundantColumns { columns, .. } => formulas.push(columns),
                Self::SuspectedMissingCode { column, value: 0.0, count } => with_zeros.push((column, *count)),
                _ => {}
            }
        }
        // A warning for several stands where the first of them does.
        let mut of_formulas = (formulas.len() > 1).then(|| formulas_warning(&formulas, whole));
        let mut of_zeros = Some(zeros_warning(&with_zeros, spelling, whole));
        let warning = |diagnostic: &Self| match diagnostic {
            Self::RedundantColumns { .. } if formulas.len() > 1 => of_formulas.take(),
            Self::SuspectedMissingCode { value: 0.0, .. } => of_zeros.take(),
            _ => Some(diagnostic.text(spelling, whole)),
        };
        diagnostics.iter().filter_map(warning).collect()
    }

    pub(crate) fn text(&self, spelling: Spelling, whole: bool) -> String {
        let advice = |assumed_equal: bool| match assumed_equal {
            true => "This order assumes equal noise variances and may be wrong: use discover with free noise.",
            false => "Variances cannot order these variables, so rely only on the directions marked as decided.",
        };
        let names = |names: &[String]| listed(names.iter().map(|name| format!("{name:?}")), whole);
        let linked =
            |pairs: &[(String, String)], link| listed(pairs.iter().map(|(a, b)| format!("{a:?} {link} {b:?}")), whole);
        match self {
            Self::UnequalVariances { smallest, largest, ratio, assumed_equal } => format!(
                "The residual variances differ by a factor of {}, from {smallest:?} to {largest:?}. {}",
                if *ratio < 1e4 { format!("{ratio:.1}") } else { format!("{ratio:.1e}") },
                advice(*assumed_equal)
            ),
            Self::Standardised { assumed_equal } => {
                format!("The columns look standardised. {}", advice(*assumed_equal))
            }
            Self::CloseCalls { pairs } => format!(
                "The residual variances are too close to settle the order of some variables: {}. These could be the \
                 other way round; add rows or background knowledge.",
                linked(pairs, "before")
            ),
            Self::ResidualsDependOnParents { pairs } => format!(
                "Some causes change the variance of their effect: {}. The model allows for that, but such a cause \
                 may act together with one that the table lacks; look at these edges' plots.",
                linked(pairs, "->")
            ),
            Self::ResidualsDependOnEachOther { pairs } => format!(
                "The residuals of some variables are dependent, which the graph does not explain: {}. Look for a \
                 confounder that the table lacks or measures with error.",
                linked(pairs, "with")
            ),
            Self::RedundantColumns { columns, formula } => {
                let formula = formula.as_ref().filter(|_| whole || columns.len() <= MOST_LISTED);
                format!(
                    "The columns {} determine each other exactly{}. {REDUNDANCY_ADVICE}",
                    names(columns),
                    formula.map_or_else(String::new, |formula| format!(": {formula}"))
                )
            }
            Self::RowCounter { column } => format!(
                "Column {column:?} looks like a row counter or a time stamp. Leave it out if it only numbers the \
                 rows. Keep it if the other columns drift with it, since it is then a confounder."
            ),
            Self::OutliersSetAside { rows, columns, lines, kept } => {
                let (unit, places) = match lines.is_empty() {
                    true => ("data row", listed(rows.iter().map(|row| row.saturating_add(1).to_string()), whole)),
                    false => ("line", listed(lines.iter().map(usize::to_string), whole)),
                };
                let found = rows.len().saturating_add(*kept);
                format!(
                    "{} in {}, far from the rest of the column or from what the other columns predict. {} set aside \
                     ({unit} {places}) while the graph was learned{}. Check for errors of entry. {} uses every row, but one outlier can add or \
                     reverse an edge.",
                    if found == 1 { "1 row has an outlier".to_owned() } else { format!("{found} rows have outliers") },
                    names(columns),
                    match (rows.len(), kept) {
                        (1, 0) => "It was".to_owned(),
                        (_, 0) => "They were".to_owned(),
                        (1, _) => "1 was".to_owned(),
                        (count, _) => format!("{count} were"),
                    },
                    if *kept > 0 {
                        format!(", which is the most allowed, and the other {kept} were used")
                    } else {
                        String::new()
                    },
                    spelling.of(Setting::KeepOutliers)
                )
            }
            Self::SuspectedMissingCode { column, value: 0.0, count } => {
                zeros_warning(&[(column, *count)], spelling, whole)
            }
            Self::SuspectedMissingCode { column, value, count } => format!(
                "Column {column:?} has the value {value} in {count} of its rows, far from all its other values. If that \
                 marks a missing value, say so with {}, which holds in every column.",
                spelling.of(Setting::MissingCode)
            ),
            Self::TooFewLags { pairs } => format!(
                "{} is too small, since a series still depends on another at a longer lag: {}. The edges that this \
                 could explain are undecided. Try more lags.",
                spelling.of(Setting::Lags),
                linked(pairs, "before")
            ),
            Self::HiddenCauses { pairs } => format!(
                "A hidden confounder explains some edges better than a direct effect does: {}. Do not read them as \
                 effects; add the confounder as a column if you can measure it.",
                linked(pairs, "with")
            ),
            Self::SharedHiddenCause { columns } => format!(
                "One hidden factor may lie behind {}. The edges among them may only reflect it, so do not read them as effects.",
                names(columns)
            ),
            Self::HiddenClasses { columns, classes } => format!(
                "The rows seem to fall into about {classes} hidden classes, such as populations or the stages of a trajectory, \
                 which differ in {}. The edges among those columns may only reflect that. If you know each row's class, add it as a column.",
                names(columns)
            ),
            Self::DependentRows { cause, independent_rows } => format!(
                "The rows are not independent: {cause}. Their effective sample size is about {independent_rows}, \
                 and the result allows for that. {}",
                match cause {
                    Dependence::Repeats => "Remove the copies if they are a mistake.".to_owned(),
                    Dependence::Sequence => format!(
                        "If a column names their subject or cluster, give it with {}. Use {} only if each row is \
                         the next step in time: on other rows it decides false edges.",
                        spelling.of(Setting::Group),
                        spelling.of(Setting::Lags)
                    ),
                }
            ),
            Self::KnowledgeSkipped { columns } => {
                format!("The knowledge about {} was skipped, since the graph has no such variable.", names(columns))
            }
            Self::ConstantsInGraph { columns } => {
                format!(
                    "The graph's edges at {} were skipped, since a constant column shows no effect.",
                    names(columns)
                )
            }
            Self::Other { kind, figures } => {
                let figures = listed(figures.iter().map(|(name, value)| format!("{name} {value}")), true);
                format!("The release that stored this result warned: {kind} ({figures}).").replace('_', " ")
            }
        }
    }
}

/// One warning for several exact formulas, each given by its columns.
fn formulas_warning(formulas: &[&Vec<String>], whole: bool) -> String {
    let mut seen = BTreeSet::new();
    let columns: Vec<&String> = formulas.iter().copied().flatten().filter(|&name| seen.insert(name)).collect();
    format!(
        "The columns {} determine each other exactly, by {} formulas that the JSON result lists. {REDUNDANCY_ADVICE}",
        listed(columns.iter().map(|name| format!("{name:?}")), whole),
        formulas.len()
    )
}

/// One warning for the columns whose zeros may be missing values, each with its count of them.
fn zeros_warning(columns: &[(&String, usize)], spelling: Spelling, whole: bool) -> String {
    format!(
        "The value 0 lies far from all other values in {}. If it marks a missing value, empty those cells. Use {} only \
         if no column has true zeros.",
        listed(columns.iter().map(|(name, count)| format!("{name:?} ({count} rows)")), whole),
        spelling.of(Setting::MissingCode)
    )
}

/// How rows depend on each other. It prints as a clause.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Dependence {
    /// Whole rows repeat more often than independent rows would.
    #[strum(to_string = "many are exact copies of others")]
    Repeats,
    /// Neighbouring rows are alike, as in a time series or the visits of one subject.
    #[strum(to_string = "neighbouring rows are alike")]
    Sequence,
}

#[cfg(feature = "serde")]
fn is_zero(count: &usize) -> bool {
    *count == 0
}
