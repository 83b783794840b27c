//! Reasons to doubt a result.

use std::fmt;

/// A reason to doubt a result. It prints as a sentence that says what to do.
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
    /// The residual variances differ by more than chance and misfit explain.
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
    /// All columns have the same variance, more exactly than chance allows.
    #[non_exhaustive]
    Standardised {
        /// Whether the result assumes equal noise variances.
        assumed_equal: bool,
    },
    /// Dependent variables were put in order on too little evidence.
    #[non_exhaustive]
    CloseCalls {
        /// Each pair, in the order that was chosen.
        pairs: Vec<(String, String)>,
    },
    /// The spread of some residuals changes with a parent.
    #[non_exhaustive]
    ResidualsDependOnParents {
        /// Each parent and child.
        pairs: Vec<(String, String)>,
    },
    /// That is so common that the search was run again with caution, and kept only strong edges.
    #[non_exhaustive]
    WeakEdgesLeftOut {
        /// About the least strength that an edge needed.
        least_strength: f64,
    },
    /// The residuals of some variables depend on each other.
    #[non_exhaustive]
    ResidualsDependOnEachOther {
        /// Each pair of variables.
        pairs: Vec<(String, String)>,
    },
    /// One column is a copy of another, or an exact weighted sum of others.
    #[non_exhaustive]
    RedundantColumns {
        /// All the columns in the relation.
        columns: Vec<String>,
    },
    /// A column looks like a row counter or a time stamp.
    #[non_exhaustive]
    RowCounter {
        /// Its name.
        column: String,
    },
    /// Rows with values far outside the rest were not used.
    #[non_exhaustive]
    OutliersSetAside {
        /// The rows, counted from 0.
        rows: Vec<usize>,
        /// The columns that hold those values.
        columns: Vec<String>,
    },
}

/// The first few items, and a count of the rest.
fn some(items: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 4;
    let hidden = items.len().saturating_sub(SHOWN);
    let shown = items.take(SHOWN).collect::<Vec<_>>().join(", ");
    if hidden == 0 { shown } else { format!("{shown} and {hidden} more") }
}

fn some_pairs(pairs: &[(String, String)], link: &str) -> String {
    some(pairs.iter().map(|(a, b)| format!("{a:?} {link} {b:?}")))
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let advice = |assumed_equal: bool| match assumed_equal {
            true => "This order assumes equal noise variances and may be wrong: use `discover` with free noise.",
            false => "Variances cannot order these variables: rely only on the directions marked as decided.",
        };
        match self {
            Self::UnequalVariances { smallest, largest, ratio, assumed_equal } => {
                let factor = if *ratio < 1e4 { format!("{ratio:.1}") } else { format!("{ratio:.1e}") };
                write!(f, "The residual variances differ by a factor of {factor}, ")?;
                write!(f, "from {smallest:?} to {largest:?}. {}", advice(*assumed_equal))
            }
            Self::Standardised { assumed_equal } => {
                write!(f, "The columns look standardised. {}", advice(*assumed_equal))
            }
            Self::CloseCalls { pairs } => write!(
                f,
                "The order rests on close calls: {}. These could be the other way round; add rows or \
                 background knowledge.",
                some_pairs(pairs, "before")
            ),
            Self::ResidualsDependOnParents { pairs } => write!(
                f,
                "The spread of some residuals depends on a parent: {}. Directions that rest on the noise's \
                 shape may be wrong; try the logarithm of skewed columns.",
                some_pairs(pairs, "->")
            ),
            Self::WeakEdgesLeftOut { least_strength } => write!(
                f,
                "The noise is not additive in much of the table, which makes weak edges unreliable. Those that \
                 explain under {:.0}% of their effect's variance were left out; require any that you know of.",
                100.0 * least_strength
            ),
            Self::ResidualsDependOnEachOther { pairs } => write!(
                f,
                "Some residuals depend on each other: {}. Look for a common cause that the table lacks or \
                 measures with error.",
                some_pairs(pairs, "with")
            ),
            Self::RedundantColumns { columns } => write!(
                f,
                "The columns {} determine each other exactly, as copies or sums do. Edges among them are \
                 arbitrary; leave one out.",
                columns.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ")
            ),
            Self::RowCounter { column } => write!(
                f,
                "Column {column:?} looks like a row counter or a time stamp. Leave it out unless it is a variable."
            ),
            Self::OutliersSetAside { rows, columns } => write!(
                f,
                "{} set aside for values far outside the rest, in {} (data row {}). Check them, or keep them \
                 with --keep-outliers.",
                if rows.len() == 1 { "1 row was".to_owned() } else { format!("{} rows were", rows.len()) },
                some(columns.iter().map(|name| format!("{name:?}"))),
                some(rows.iter().map(|row| row.saturating_add(1).to_string()))
            ),
        }
    }
}
