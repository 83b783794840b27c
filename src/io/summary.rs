//! Numbers, names and tables as plain text, for a terminal.

/// Rows of cells, with the header first.
pub(crate) type Table = Vec<Vec<String>>;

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

/// A table as lines, with each cell under its heading.
pub(crate) fn aligned(rows: &Table) -> String {
    let rows: Table = rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
    let width = |j: usize| rows.iter().filter_map(|row| row.get(j)).map(|cell| cell.chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let mut text = String::new();
    for row in &rows {
        let padded =
            row.iter().zip(&widths).map(|(cell, width)| format!("{cell}{}", " ".repeat(width - cell.chars().count())));
        text += padded.collect::<Vec<_>>().join("  ").trim_end();
        text.push('\n');
    }
    text
}

/// A table without the columns that have nothing under their heading.
pub(crate) fn without_empty_columns(rows: Table) -> Table {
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

/// Rising lags in words, such as `at lags 1 and 3` or `at lags 0 to 4`. No lags give no words.
pub(crate) fn at_lags(lags: &[usize]) -> String {
    let mut parts = Vec::new();
    for run in lags.chunk_by(|a, b| a.checked_add(1) == Some(*b)) {
        match run {
            [first, _, .., last] => parts.push(format!("{first} to {last}")),
            _ => parts.extend(run.iter().map(usize::to_string)),
        }
    }
    match &parts[..] {
        [] => String::new(),
        [only] => format!("at lag{} {only}", if lags.len() > 1 { "s" } else { "" }),
        [earlier @ .., last] => format!("at lags {} and {last}", earlier.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn lags_read_as_words() {
        let texts = [&[][..], &[2], &[1, 3], &[1, 2], &[0, 1, 2], &[0, 2, 3, 4, 7]].map(super::at_lags);
        assert_eq!(
            texts,
            ["", "at lag 2", "at lags 1 and 3", "at lags 1 and 2", "at lags 0 to 2", "at lags 0, 2 to 4 and 7"]
        );
    }
}
