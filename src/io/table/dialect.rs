//! How R writes text, mended in place to what the CSV parser expects. No byte moves.

use crate::io::lines::is_line_end;
use crate::io::records::Delimiter;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Dialect {
    /// Whether a quote inside a cell is written `\"`.
    escapes_quotes: bool,
    /// Whether only text is quoted, so that `"NA"` is a category where `NA` is a missing value.
    quotes_text: bool,
}

impl Dialect {
    /// From a file's first lines.
    pub fn of(head: &str, delimiter: Delimiter, rows: usize) -> Self {
        if !head.contains('"') {
            return Self { escapes_quotes: false, quotes_text: true };
        }
        let read = delimiter.rows(head, rows);
        let has_bare_cell = |pair: &[crate::io::records::Row]| {
            head[pair[0].start..pair[1].start].matches('"').count() < 2 * pair[0].filled()
        };
        let quotes_text = read.windows(2).skip(read.len() / 2).any(has_bare_cell);
        // Of the two readings of a backslash, the right one gives rows of one width.
        let faults = |text: &str| {
            let rows = delimiter.rows(text, usize::MAX);
            let changes = rows.windows(2).filter(|pair| pair[0].width != pair[1].width).count();
            (delimiter.check_quotes(text.as_bytes()).is_err(), changes)
        };
        let escapes_quotes = match head.contains("\\\"") {
            true => faults(&head.replace("\\\"", "\"\"")) <= faults(head),
            false => head.starts_with('"'),
        };
        Self { escapes_quotes, quotes_text }
    }

    /// Mends the bytes from `start` on. Those before it are mended already.
    pub fn mend(self, bytes: &mut [u8], start: usize, delimiter: Delimiter) {
        if !bytes[start.saturating_sub(1)..].contains(&b'"') {
            return;
        }
        if self.escapes_quotes && bytes[start.saturating_sub(1)..].contains(&b'\\') {
            for at in start.max(1)..bytes.len() {
                if bytes[at - 1..=at] == *b"\\\"" {
                    bytes[at - 1] = b'"';
                }
            }
        }
        let ends_cell = |byte: &u8| *byte == delimiter.byte() || is_line_end(byte);
        for at in (start.saturating_sub(4)..bytes.len().saturating_sub(4)).filter(|_| self.quotes_text) {
            if bytes[at..at + 4] == *b"\"NA\"" && ends_cell(&bytes[at + 4]) && (at == 0 || ends_cell(&bytes[at - 1])) {
                bytes[at..at + 4].copy_from_slice(b"'NA ");
            }
        }
    }
}
