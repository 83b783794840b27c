//! The causes of unusual rows, as plain text.

use std::fmt;

use super::summary::{printable, short, write_columns};
use crate::data::{Value, listed};
use crate::model::{Cause, ExplainedRow, Explanation};

/// The unusual rows that are listed, the most surprising first. JSON has them all.
const MOST_ROWS: usize = 50;
/// A smaller probability is far beyond what any table could show.
const LEAST_P_VALUE: f64 = 1e-6;

impl Explanation {
    fn unusual(&self) -> Vec<&ExplainedRow> {
        let mut unusual: Vec<&ExplainedRow> = self.rows.iter().filter(|row| !row.ordinary).collect();
        unusual.sort_by(|a, b| b.causes[0].surprise.total_cmp(&a.causes[0].surprise));
        unusual
    }

    /// How many rows are unusual, and which mechanisms changed.
    pub fn headline(&self) -> String {
        let changed: Vec<String> =
            self.mechanisms.iter().filter(|own| own.changed).map(|own| own.name.clone()).collect();
        let verdict = match changed.len() {
            0 => "no mechanism has clearly changed".to_owned(),
            _ => format!("the mechanism of {} has changed", listed(changed.into_iter(), false)),
        };
        format!(
            "Unusual rows: {} of {}, where chance gives about 5 in 100. Over all of them, {verdict}.",
            self.unusual().len(),
            self.rows.len()
        )
    }

    /// A row for each unusual cause of the `most` surprising rows, under a header.
    pub(crate) fn table(&self, most: usize) -> Vec<Vec<String>> {
        let mut rows = vec![["row", "cause", "value", "expected", "how rare"].map(String::from).to_vec()];
        for row in self.unusual().into_iter().take(most) {
            for (rank, Cause { name, value, expected, p_value, .. }) in
                row.causes.iter().filter(|cause| cause.unusual).enumerate()
            {
                let rarity = if *p_value < LEAST_P_VALUE {
                    "under 1 in a million".to_owned()
                } else {
                    format!("1 in {}", format!("{:.1e}", 1.0 / p_value).parse::<f64>().unwrap_or(1.0))
                };
                let expected = match (value, expected) {
                    (Value::Number(value), Value::Number(expected)) if value.abs() < f64::MAX => {
                        super::summary::to_precision([*expected], (value - expected) / 10.0)[0].clone()
                    }
                    (_, Value::Number(expected)) => short(*expected),
                    _ => expected.to_string(),
                };
                rows.push(vec![
                    if rank == 0 { row.row.to_string() } else { String::new() },
                    name.clone(),
                    value.to_string(),
                    expected,
                    rarity,
                ]);
            }
        }
        rows
    }

    /// What the table leaves out, if anything.
    fn note(&self) -> Option<String> {
        (self.unusual().len() > MOST_ROWS)
            .then(|| format!("The {MOST_ROWS} most surprising rows are listed. The JSON has all."))
    }
}

/// The headline, and the unusual rows. The diagnostics are left to the caller.
impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", printable(&self.headline()))?;
        if self.rows.iter().any(|row| !row.ordinary) {
            writeln!(f)?;
            write_columns(f, &self.table(MOST_ROWS))?;
        }
        self.note().map_or(Ok(()), |note| writeln!(f, "\n{note}"))
    }
}
