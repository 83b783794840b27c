//! Background knowledge in Tetrad's format.

use std::io::Read;

use super::ReadError;
use super::error::excerpt;
use super::records::{Delimiter, Row};
use super::text::{self, Encoding};
use crate::graph::{Knowledge, Statement};

#[derive(Clone, Copy)]
enum Section {
    Tiers,
    Forbidden,
    Required,
}

/// Reads background knowledge in Tetrad's format.
///
/// Names are separated by spaces or tabs, and a name that holds a space goes in double quotes.
/// Lines above `/knowledge`, and lines that start with `//` or `#`, are comments. The knowledge
/// keeps its line numbers, so that an unknown name or a contradiction can be shown later.
///
/// ```
/// let file = "/knowledge
/// addtemporal
/// 1* age sex
/// 2  income \"blood pressure\"
///
/// forbiddirect
/// sex income
///
/// requiredirect
/// age income
/// ";
/// let knowledge = npvar::io::read_knowledge(file.as_bytes(), Default::default())?;
/// assert!(!knowledge.allows("blood pressure", "age"));
/// # Ok::<(), npvar::io::ReadError>(())
/// ```
pub fn read_knowledge(source: impl Read, encoding: Encoding) -> Result<Knowledge, ReadError> {
    let rows = Delimiter::Space.rows(&with_plain_spaces(&text::read_all(source, encoding)?), usize::MAX);
    // A spreadsheet pads a line of one word with its delimiter.
    let keyword = |row: &Row| {
        if let [word] = &row.cells[..] { word.trim_end_matches([',', ';']).to_lowercase() } else { "-".to_owned() }
    };
    if rows.iter().all(Row::is_comment) {
        return Err(ReadError::Empty);
    }
    let start = rows.iter().position(|row| keyword(row) == "/knowledge").unwrap_or(0);
    let (mut knowledge, mut section) = (Knowledge::new(), None);
    for row in rows[start..].iter().filter(|row| !row.is_comment()) {
        match &keyword(row)[..] {
            "" | "/knowledge" => {}
            "addtemporal" => section = Some(Section::Tiers),
            "forbiddirect" => section = Some(Section::Forbidden),
            "requiredirect" => section = Some(Section::Required),
            _ => knowledge = knowledge.with(statement(row, section)?, Some(row.line)),
        }
    }
    Ok(knowledge)
}

/// Text that was pasted from a page may have no-break spaces between names. Inside quotes they stay.
fn with_plain_spaces(text: &str) -> String {
    let mut quoted = false;
    let plain = |c: char| {
        quoted ^= c == '"';
        if !quoted && c.is_whitespace() && !c.is_ascii() { ' ' } else { c }
    };
    text.chars().map(plain).collect()
}

fn statement(row: &Row, section: Option<Section>) -> Result<Statement, ReadError> {
    let malformed = |expected| ReadError::Syntax { line: row.line, expected, found: excerpt(&row.cells.join(" ")) };
    match (section, &row.cells[..]) {
        (Some(Section::Tiers), [tier, rest @ ..]) => {
            let (number, closed, names) = match (tier.strip_suffix('*'), rest) {
                (Some(number), names) => (number, true, names),
                (None, [star, names @ ..]) if star == "*" => (&tier[..], true, names),
                (None, names) => (&tier[..], false, names),
            };
            let number = number.parse().map_err(|_| malformed("a tier's number, perhaps with *, and its variables"))?;
            Ok(Statement::Tier { number, closed, names: names.to_vec() })
        }
        (Some(Section::Forbidden), [from, to]) => Ok(Statement::Forbid { from: from.clone(), to: to.clone() }),
        (Some(Section::Required), [from, to]) => Ok(Statement::Require { from: from.clone(), to: to.clone() }),
        (Some(_), _) => Err(malformed("a cause and an effect, with a space between")),
        (None, _) => Err(malformed("addtemporal, forbiddirect or requiredirect")),
    }
}
