//! Numbers, names and tables as plain text, for a terminal.

use std::fmt;

/// A number to three significant digits.
pub(crate) fn short(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size if (1e-3..1e6).contains(&size) => format!("{value:.*}", (2.0 - size.log10().floor()).max(0.0) as usize),
        _ => format!("{value:.2e}"),
    }
}

/// A name on one line, with nothing in it that a terminal would obey.
pub(crate) fn printable(name: &str) -> String {
    name.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() }).collect()
}

pub(crate) fn write_columns(f: &mut fmt::Formatter<'_>, rows: &[Vec<String>]) -> fmt::Result {
    let rows: Vec<Vec<String>> = rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
    let width = |j: usize| rows.iter().filter_map(|row| row.get(j)).map(|cell| cell.chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    rows.iter().try_for_each(|row| {
        let padded =
            row.iter().zip(&widths).map(|(cell, width)| format!("{cell}{}", " ".repeat(width - cell.chars().count())));
        writeln!(f, "{}", padded.collect::<Vec<_>>().join("  ").trim_end())
    })
}

/// A headline, a table unless it has only its header, and sentences.
pub(crate) fn answer_text(headline: &str, table: &[Vec<String>], grounds: &[String]) -> String {
    struct Columns<'a>(&'a [Vec<String>]);

    impl fmt::Display for Columns<'_> {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            write_columns(f, self.0)
        }
    }

    let table = if table.len() > 1 { format!("{}\n", Columns(table)) } else { String::new() };
    let grounds: String = grounds.iter().map(|line| printable(line) + "\n").collect();
    format!("{}\n\n{table}{grounds}", printable(headline))
}

/// A table without the columns that have nothing under their heading.
pub(crate) fn without_empty_columns(rows: Vec<Vec<String>>) -> Vec<Vec<String>> {
    let is_used: Vec<bool> = (0..rows[0].len()).map(|j| rows[1..].iter().any(|row| !row[j].is_empty())).collect();
    let used = |row: Vec<String>| {
        row.into_iter().zip(&is_used).filter(|(_, is_used)| **is_used).map(|(cell, _)| cell).collect()
    };
    rows.into_iter().map(used).collect()
}

/// Numbers with as many digits as show two of their smallest difference, `step`.
pub(crate) fn to_precision<const N: usize>(values: [f64; N], step: f64) -> [String; N] {
    let decimals = 1.0 - step.abs().log10().floor();
    let is_plain = (-6.0..10.0).contains(&decimals) && values.iter().all(|value| value.abs() < 1e12);
    let unit = 10f64.powf(decimals.max(0.0));
    let plain = |value: f64| format!("{:.*}", decimals.max(0.0) as usize, (value * unit).round() / unit + 0.0);
    values.map(|value| if is_plain { plain(value) } else { short(value) })
}
