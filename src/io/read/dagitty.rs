//! DAGitty's graphs: `dag { a [exposure] a -> b <- { c d } }`.

use super::ReadError;
use super::error::excerpt;
use super::graph::Listed;
use super::text::{self, count_lines};
use crate::error::Error;
use crate::graph::Link;

/// Each kind of edge, the longest first, and whether it points backwards.
const EDGES: [(&str, Link, bool); 7] = [
    ("<->", Link::Confounded, false),
    ("@-@", Link::Undecided, false),
    ("@->", Link::Undecided, false),
    ("<-@", Link::Undecided, true),
    ("->", Link::Directed, false),
    ("<-", Link::Directed, true),
    ("--", Link::Undecided, false),
];
/// Braces may be nested this deep, and groups may make this many edges.
const MOST_DEPTH: usize = 50;
const MOST_EDGES: usize = 5_000_000;

/// The graph, if a line of the text starts with `dag {` or the like.
pub(super) fn read(text: &str) -> Option<Result<Listed, ReadError>> {
    let mut start = 0;
    for line in text::lines(text) {
        let rest = text[start..].trim_start_matches([' ', '\t']);
        let after_kind = ["dag", "pdag", "mag", "pag"].iter().find_map(|kind| rest.strip_prefix(kind));
        let after_name = after_kind.map(|rest| rest.trim_start().trim_start_matches(is_bare).trim_start());
        if let Some(rest) = after_name.and_then(|rest| rest.strip_prefix('{')) {
            return Some(Parser { text, rest, listed: Listed::default() }.graph());
        }
        start += line.len();
    }
    None
}

fn is_bare(c: char) -> bool {
    c.is_alphanumeric() || "_.".contains(c)
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    listed: Listed,
}

impl Parser<'_> {
    fn graph(mut self) -> Result<Listed, ReadError> {
        self.statements(0)?;
        self.take("");
        if self.rest.is_empty() { Ok(self.listed) } else { Err(self.expected("nothing after the last brace")) }
    }

    fn line(&self) -> usize {
        1 + count_lines(&self.text.as_bytes()[..self.text.len() - self.rest.len()])
    }

    fn expected(&self, expected: &'static str) -> ReadError {
        ReadError::Syntax { line: self.line(), expected, found: excerpt(self.rest.lines().next().unwrap_or("")) }
    }

    /// Skips separators, and then this token if it is next.
    fn take(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start_matches(|c: char| c.is_whitespace() || ";,".contains(c));
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    /// Reads up to a closing brace, and returns the variables that were named on the way.
    fn statements(&mut self, depth: usize) -> Result<Vec<String>, ReadError> {
        let mut named = Vec::new();
        while !self.take("}") {
            let mut left = self.variables(depth)?;
            if self.take("=") {
                // An option of the whole graph, such as its bounding box.
                self.listed.variables.pop();
                self.value()?;
                continue;
            }
            self.attributes(&left)?;
            named.extend(left.clone());
            while let Some(&(_, link, backwards)) = EDGES.iter().find(|(mark, ..)| self.take(mark)) {
                let right = self.variables(depth)?;
                if self.listed.links.len() + left.len() * right.len() > MOST_EDGES {
                    return Err(Error::TooLarge { what: "edges", limit: MOST_EDGES }.into());
                }
                for a in &left {
                    let edge = |b: &String| {
                        if backwards { (b.clone(), a.clone(), link) } else { (a.clone(), b.clone(), link) }
                    };
                    self.listed.links.extend(right.iter().map(edge));
                }
                self.attributes(&[])?;
                named.extend(right.clone());
                left = right;
            }
        }
        Ok(named)
    }

    /// One variable, or a group in braces.
    fn variables(&mut self, depth: usize) -> Result<Vec<String>, ReadError> {
        if depth < MOST_DEPTH && self.take("{") {
            return self.statements(depth + 1);
        }
        let name = self.word(is_bare, "a variable or a closing brace")?;
        self.listed.variables.push(name.clone());
        Ok(vec![name])
    }

    /// Any list in square brackets. Positions and the like are passed over.
    fn attributes(&mut self, variables: &[String]) -> Result<(), ReadError> {
        if !self.take("[") {
            return Ok(());
        }
        while !self.take("]") {
            match &self.word(is_bare, "an attribute or a closing bracket")?[..] {
                "latent" | "unobserved" | "l" | "u" => self.listed.latent.extend_from_slice(variables),
                "exposure" | "source" | "e" => self.listed.exposures.extend_from_slice(variables),
                "outcome" | "target" | "o" => self.listed.outcomes.extend_from_slice(variables),
                _ => {}
            }
            if self.take("=") {
                self.value()?;
            }
        }
        Ok(())
    }

    fn value(&mut self) -> Result<String, ReadError> {
        self.word(|c| is_bare(c) || c == '-', "a value")
    }

    /// A run of such characters, or any text in quotes, where a backslash guards a quote or itself.
    fn word(&mut self, is_part: fn(char) -> bool, expected: &'static str) -> Result<String, ReadError> {
        if !self.take("\"") {
            let (word, rest) = self.rest.split_at(self.rest.find(|c| !is_part(c)).unwrap_or(self.rest.len()));
            self.rest = rest;
            return if word.is_empty() { Err(self.expected(expected)) } else { Ok(word.to_owned()) };
        }
        let (mut word, mut chars) = (String::new(), self.rest.chars());
        while let Some(c) = chars.next() {
            match c {
                '"' => {
                    self.rest = chars.as_str();
                    return Ok(word);
                }
                '\\' if chars.as_str().starts_with(['"', '\\']) => word.extend(chars.next()),
                _ => word.push(c),
            }
        }
        Err(ReadError::UnclosedQuote { line: self.line() })
    }
}
