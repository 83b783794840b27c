//! A name in a CSV cell, which stays text in a spreadsheet and comes back whole from our readers.

/// What stands for a missing value, in any case of letters.
const MISSING: [&str; 13] = ["", "NA", "N/A", "#N/A", "NaN", "-NaN", "NaT", "?", "<NA>", "null", "None", ".", "*"];

/// Whether a spreadsheet would run the name as a formula, or [`tidy`] or a comment would alter it.
fn needs_guard(name: &str) -> bool {
    let bare = name.trim_start_matches('\'');
    name.is_empty() || bare.starts_with(['=', '+', '-', '@', '#', '"']) || bare != bare.trim()
}

/// The name, behind an apostrophe if it needs one. That is how spreadsheets mark text.
pub(super) fn guard(name: &str) -> String {
    if needs_guard(name) { format!("'{name}") } else { name.to_owned() }
}

/// The name that a cell holds.
pub(super) fn name(cell: &str) -> &str {
    if is_guarded(cell) { &cell[1..] } else { tidy(cell) }
}

/// A cell without its padding, and without quotes that the padding hid from the CSV parser.
pub(super) fn tidy(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map_or(cell, str::trim)
}

/// Whether a cell is marked as text by an apostrophe.
pub(super) fn is_guarded(cell: &str) -> bool {
    cell.strip_prefix('\'')
        .is_some_and(|text| needs_guard(text) || is_missing(text.trim()) || text.parse::<f64>().is_ok())
}

/// Whether a cell is one of the usual marks for a missing value: a word of [`MISSING`], one of Stata's or SAS's such as
/// `.a`, or a spreadsheet's error in any language, such as `#N/A`, `#NV` or `#WERT!`.
pub(super) fn is_missing(cell: &str) -> bool {
    let is_error = |name: &str| {
        !name.contains(char::is_lowercase)
            && name.starts_with(|c: char| c.is_alphabetic() || "¡¿".contains(c))
            && (name.ends_with(['!', '?']) || name.contains('/') || name == "NV")
    };
    matches!(cell.as_bytes(), [b'.', b'a'..=b'z' | b'A'..=b'Z' | b'_'])
        || cell.strip_prefix('#').is_some_and(is_error)
        || MISSING.iter().any(|token| token.eq_ignore_ascii_case(cell))
}
