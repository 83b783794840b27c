//! The grammar that DOT and DAGitty share: `name { a [key=value] a -> b -> { c d } }`.

use crate::error::Error;
use crate::io::ReadError;
use crate::io::error::excerpt;
use crate::io::lines::{count_lines, lines};

/// Each kind of edge, the longest first, with its ends that have an arrowhead.
pub(super) const EDGES: [(&str, (bool, bool)); 7] = [
    ("<->", (true, true)),
    ("-->", (false, true)),
    ("<--", (true, false)),
    ("---", (false, false)),
    ("->", (false, true)),
    ("<-", (true, false)),
    ("--", (false, false)),
];
/// The edges of a partial ancestral graph, whose circles leave an end open.
pub(super) const CIRCLES: [&str; 10] = ["@-@", "@->", "<-@", "--@", "@--", "o-o", "o->", "<-o", "--o", "o--"];
/// Braces may be nested this deep, and groups may make this many edges.
const MOST_DEPTH: usize = 50;
const MOST_EDGES: usize = 5_000_000;

pub(super) type Attributes = Vec<(String, String)>;

pub(super) struct Joined {
    pub ends: (String, String),
    pub heads: (bool, bool),
    pub attributes: Attributes,
    pub line: usize,
}

#[derive(Default)]
pub(super) struct Statements {
    pub nodes: Vec<(String, Attributes)>,
    pub edges: Vec<Joined>,
}

/// The first line that starts a graph of one of these kinds: that kind, the line's number, and what follows the brace.
pub(super) fn opening<'a>(text: &'a str, kinds: &[&'static str]) -> Option<(&'static str, usize, &'a str)> {
    let mut start = 0;
    for (number, line) in (1..).zip(lines(text)) {
        let mut parser = Parser::new(text, text[start..].trim_start_matches([' ', '\t']).trim_start_matches("strict "));
        if let Some(kind) =
            kinds.iter().find(|kind| parser.rest.strip_prefix(**kind).is_some_and(|rest| !rest.starts_with(is_bare)))
        {
            parser.rest = &parser.rest[kind.len()..];
            if parser.take("{") || (parser.word("a name").is_ok() && parser.take("{")) {
                return Some((kind, number, parser.rest));
            }
        }
        start += line.len();
    }
    None
}

/// Reads from after the opening brace. `rest` is the end of `text`. In DOT, `\n` in quotes is a line end.
pub(super) fn parse(text: &str, rest: &str, is_dot: bool) -> Result<Statements, ReadError> {
    let mut parser = Parser { is_dot, ..Parser::new(text, rest) };
    parser.statements(0, Attributes::new())?;
    parser.take("");
    if parser.rest.is_empty() { Ok(parser.read) } else { Err(parser.expected("nothing after the last brace")) }
}

fn is_bare(c: char) -> bool {
    c.is_alphanumeric() || "_.".contains(c)
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    is_dot: bool,
    read: Statements,
    /// A byte whose line is known, and that line.
    counted: (usize, usize),
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, rest: &'a str) -> Self {
        Self { text, rest, is_dot: false, read: Statements::default(), counted: (0, 1) }
    }

    fn line(&mut self) -> usize {
        let here = self.text.len() - self.rest.len();
        self.counted = (here, self.counted.1 + count_lines(&self.text.as_bytes()[self.counted.0..here]));
        self.counted.1
    }

    fn expected(&mut self, expected: &'static str) -> ReadError {
        ReadError::Syntax { line: self.line(), expected, found: excerpt(self.rest.lines().next().unwrap_or("")) }
    }

    /// Skips separators and comments, and then this token if it is next.
    fn take(&mut self, token: &str) -> bool {
        loop {
            self.rest = self.rest.trim_start_matches(|c: char| c.is_whitespace() || ";,".contains(c));
            let comments = [("//", "\n"), ("#", "\n"), ("/*", "*/")];
            let Some((_, end)) = comments.iter().find(|(start, _)| self.rest.starts_with(start)) else { break };
            self.rest = self.rest.split_once(end).map_or("", |(_, rest)| rest);
        }
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    /// Takes a word of the grammar's own, if this token follows it.
    fn take_keyword(&mut self, keyword: &str, next: char) -> bool {
        self.take("")
            && self.rest.strip_prefix(keyword).is_some_and(|rest| rest.trim_start().starts_with(next))
            && self.take(keyword)
    }

    /// Reads up to a closing brace, and returns the nodes that were named on the way.
    fn statements(&mut self, depth: usize, mut of_edges: Attributes) -> Result<Vec<String>, ReadError> {
        let mut named = Vec::new();
        while !self.take("}") {
            if self.take_keyword("edge", '[') {
                of_edges.extend(self.attributes()?);
                continue;
            }
            if self.take_keyword("node", '[') || self.take_keyword("graph", '[') {
                self.attributes()?;
                continue;
            }
            let (first, mut left) = (self.read.edges.len(), self.nodes(depth, &of_edges)?);
            if self.take("=") {
                // An option of the whole graph, such as its bounding box.
                self.read.nodes.pop();
                self.value()?;
                continue;
            }
            let attributes = self.attributes()?;
            self.read.nodes.extend(left.iter().map(|node| (node.clone(), attributes.clone())));
            named.extend(left.clone());
            let first = if left.len() == 1 { first } else { self.read.edges.len() };
            while let Some(heads) = self.edge()? {
                let (line, right) = (self.line(), self.nodes(depth, &of_edges)?);
                if self.read.edges.len() + left.len() * right.len() > MOST_EDGES {
                    return Err(Error::TooLarge { what: "edges", limit: MOST_EDGES }.into());
                }
                for ends in left.iter().flat_map(|a| right.iter().map(move |b| (a.clone(), b.clone()))) {
                    self.read.edges.push(Joined { ends, heads, attributes: of_edges.clone(), line });
                }
                let attributes = self.attributes()?;
                if !attributes.is_empty() {
                    self.read.edges[first..].iter_mut().for_each(|edge| edge.attributes.extend(attributes.clone()));
                }
                named.extend(right.clone());
                left = right;
            }
        }
        Ok(named)
    }

    fn edge(&mut self) -> Result<Option<(bool, bool)>, ReadError> {
        // Without a space after it, `o` may be a variable.
        let is_next = |mark: &&&str| {
            self.rest.strip_prefix(**mark).is_some_and(|rest| mark.contains('@') || rest.starts_with(' '))
        };
        if let Some(mark) = CIRCLES.iter().find(is_next).filter(|_| !self.is_dot) {
            return Err(ReadError::circle(self.line(), mark));
        }
        Ok(EDGES.iter().find(|(mark, _)| self.take(mark)).map(|&(_, heads)| heads))
    }

    /// One node, or a group in braces.
    fn nodes(&mut self, depth: usize, of_edges: &Attributes) -> Result<Vec<String>, ReadError> {
        if self.is_dot && self.take("subgraph") && !self.take_keyword("", '{') {
            self.word("a subgraph's name")?;
        }
        if depth < MOST_DEPTH && self.take("{") {
            return self.statements(depth + 1, of_edges.clone());
        }
        let name = self.word("a variable or a closing brace")?;
        while self.is_dot && self.take(":") {
            self.word("a port")?;
        }
        self.read.nodes.push((name.clone(), Attributes::new()));
        Ok(vec![name])
    }

    /// Any lists in square brackets. A key without a value gets an empty one.
    fn attributes(&mut self) -> Result<Attributes, ReadError> {
        let mut attributes = Attributes::new();
        while self.take("[") {
            while !self.take("]") {
                let key = self.word("an attribute or a closing bracket")?;
                attributes.push((key, if self.take("=") { self.value()? } else { String::new() }));
            }
        }
        Ok(attributes)
    }

    fn value(&mut self) -> Result<String, ReadError> {
        self.take("-");
        self.word("a value")
    }

    /// A bare word, or any text in quotes, where a backslash guards a quote or itself.
    fn word(&mut self, expected: &'static str) -> Result<String, ReadError> {
        if !self.take("\"") {
            let (word, rest) = self.rest.split_at(self.rest.find(|c| !is_bare(c)).unwrap_or(self.rest.len()));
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
                '\\' if self.is_dot && chars.as_str().starts_with('n') => word.extend(chars.next().map(|_| '\n')),
                _ => word.push(c),
            }
        }
        Err(ReadError::UnclosedQuote { line: self.line() })
    }
}
