//! A name in a CSV cell, which stays text in a spreadsheet and comes back whole from our readers.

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
    match cell.strip_prefix('\'') {
        Some(guarded) if needs_guard(guarded) => guarded,
        _ => tidy(cell),
    }
}

/// A cell without its padding, and without quotes that the padding hid from the CSV parser.
pub(super) fn tidy(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map_or(cell, str::trim)
}
