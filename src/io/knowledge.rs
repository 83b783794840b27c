//! Background knowledge in Tetrad's format.

use std::io::Read;

use super::ReadError;
use super::error::excerpt;
use super::text::{self, Encoding};
use crate::error::Error;
use crate::graph::{Knowledge, Statement};

/// A group is kept as its pairs, each of about 150 bytes. A wildcard says more at no cost.
const MOST_PAIRS: usize = 1_000_000;

#[derive(Clone, Copy)]
enum KnowledgeSection {
    Tiers,
    /// A cause and an effect on each line.
    Direct(Rule),
    /// A line of causes, and then a line of effects.
    Groups(Rule),
}

/// The statement for a cause and an effect.
type Rule = fn(String, String) -> Statement;

fn section_named(word: &str) -> Option<KnowledgeSection> {
    let (forbid, require): (Rule, Rule) =
        (|from, to| Statement::Forbid { from, to }, |from, to| Statement::Require { from, to });
    match word {
        "addtemporal" => Some(KnowledgeSection::Tiers),
        "forbiddirect" => Some(KnowledgeSection::Direct(forbid)),
        "requiredirect" => Some(KnowledgeSection::Direct(require)),
        "forbiddengroup" => Some(KnowledgeSection::Groups(forbid)),
        "requiredgroup" => Some(KnowledgeSection::Groups(require)),
        _ => None,
    }
}

/// Reads background knowledge in Tetrad's format.
///
/// Names are separated by spaces or tabs, or by commas after a first line `/knowledge comma`. A
/// name that holds a separator goes in double quotes.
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
    let text = text::read_all(source, encoding)?;
    let is_said = |(_, line): &(usize, &str)| !line.is_empty() && !line.starts_with('#') && !line.starts_with("//");
    // A spreadsheet pads a short line with its delimiter.
    let trimmed = super::lines::lines(&text)
        .map(|line| line.trim_start().trim_end_matches(|c: char| c.is_whitespace() || ",;".contains(c)));
    let lines: Vec<(usize, &str)> = (1..).zip(trimmed).filter(is_said).collect();
    let keyword = |line: &str| line.trim_matches('"').to_lowercase();
    let start = lines.iter().position(|(_, line)| keyword(line).starts_with("/knowledge"));
    let first = keyword(lines.get(start.unwrap_or(0)).ok_or(ReadError::Empty)?.1);
    let separators = [("comma", ','), ("tab", '\t'), ("semicolon", ';')];
    let separator =
        separators.iter().find(|(word, _)| start.is_some() && first.ends_with(word)).map(|&(_, separator)| separator);

    let (mut knowledge, mut section) = (Knowledge::new(), None);
    let mut lines = lines[start.map_or(0, |start| start + 1)..].iter();
    while let Some(&(line, text)) = lines.next() {
        if let Some(named) = section_named(&keyword(text)) {
            section = Some(named);
            continue;
        }
        let malformed = |expected| ReadError::Syntax { line, expected, found: excerpt(text) };
        let statements = match section
            .ok_or_else(|| malformed("addtemporal, forbiddirect, requiredirect, forbiddengroup or requiredgroup"))?
        {
            KnowledgeSection::Tiers => {
                let (number, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
                let number =
                    number.parse().map_err(|_| malformed("a tier's number, perhaps with * or -, and its variables"))?;
                vec![tier(number, rest, separator, line)?]
            }
            KnowledgeSection::Direct(rule) => {
                let ends = <[String; 2]>::try_from(names(text, separator, line)?);
                let [from, to] = ends.map_err(|_| malformed("a cause and an effect"))?;
                vec![rule(from, to)]
            }
            KnowledgeSection::Groups(rule) => {
                let next = lines.next().filter(|(_, text)| section_named(&keyword(text)).is_none());
                let &(next_line, effects) =
                    next.ok_or_else(|| malformed("a line of effects under this line of causes"))?;
                let (causes, effects) = (names(text, separator, line)?, names(effects, separator, next_line)?);
                if causes.len().saturating_mul(effects.len()) > MOST_PAIRS {
                    return Err(Error::TooLarge { what: "pairs in a group", limit: MOST_PAIRS }.into());
                }
                let pairs = causes.iter().flat_map(|from| effects.iter().map(move |to| (from, to)));
                pairs
                    .filter(|(from, to)| from != to || from.contains('*'))
                    .map(|(from, to)| rule(from.clone(), to.clone()))
                    .collect()
            }
        };
        for statement in statements {
            knowledge = knowledge.with(statement, Some(line));
        }
    }
    Ok(knowledge)
}

/// A tier, from what follows its number.
fn tier(number: usize, rest: &str, separator: Option<char>, line: usize) -> Result<Statement, ReadError> {
    let (marks, rest) = rest.split_at(rest.find(|c| !"*-".contains(c)).unwrap_or(rest.len()));
    let mut names = names(rest, separator, line)?;
    // A star that stands apart, before further names, closes the tier too.
    let has_loose_star = marks.is_empty() && names.len() > 1 && names[0] == "*";
    names.drain(..usize::from(has_loose_star));
    Ok(Statement::Tier { number, closed: has_loose_star || marks.contains('*'), next_only: marks.contains('-'), names })
}

/// The names on one line. Without a separator of its own, any space separates them.
fn names(text: &str, separator: Option<char>, line: usize) -> Result<Vec<String>, ReadError> {
    let separates = |c: char| separator.map_or(c.is_whitespace(), |separator| c == separator);
    let (mut names, mut rest) = (Vec::new(), text);
    loop {
        rest = rest.trim_start_matches(|c: char| separates(c) || c.is_whitespace());
        let name;
        (name, rest) = match rest.strip_prefix('"') {
            _ if rest.is_empty() => return Ok(names),
            Some(quoted) => split_quoted(quoted).ok_or(ReadError::UnclosedQuote { line })?,
            None => rest
                .split_once(separates)
                .map_or((rest.trim_end().to_owned(), ""), |(name, rest)| (name.trim_end().to_owned(), rest)),
        };
        names.push(name);
    }
}

/// The text up to a closing quote, in which two quotes stand for one, and what follows it.
fn split_quoted(text: &str) -> Option<(String, &str)> {
    let (part, mut rest) = text.split_once('"')?;
    let mut name = part.to_owned();
    while let Some(more) = rest.strip_prefix('"') {
        let part;
        (part, rest) = more.split_once('"')?;
        name = name + "\"" + part;
    }
    Some((name, rest))
}
