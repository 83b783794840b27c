//! The grammar that DOT and DAGitty share: `name { a [key=value] a -> b -> { c d } }`.

use std::collections::HashSet;

use super::gml::without_entities;
use crate::error::Error;
use crate::io::ReadError;
use crate::io::error::excerpt;
use crate::io::lines::count_lines;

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

/// The attributes that `node [...]` and `edge [...]` give to what follows them, up to the closing brace.
#[derive(Default, Clone)]
struct Defaults {
    of_nodes: Attributes,
    of_edges: Attributes,
}

/// The first line outside a comment that starts a graph of one of these kinds: that kind, the line's number, and what
/// follows the brace.
pub(super) fn opening<'a>(text: &'a str, kinds: &[&'static str]) -> Option<(&'static str, usize, &'a str)> {
    let mut parser = Parser::new(text, text, true);
    while !parser.rest.is_empty() {
        parser.take_keyword("strict");
        let (line, from_line) = (parser.line(), parser.rest);
        if let Some(kind) = kinds.iter().find(|kind| parser.take_keyword(kind))
            && (parser.take("{") || (parser.name().is_some() && parser.take("{")))
        {
            return Some((kind, line, parser.rest));
        }
        parser.rest = after_line(from_line);
    }
    None
}

/// Reads from after the opening brace. `rest` is the end of `text`.
pub(super) fn parse(text: &str, rest: &str, is_dot: bool) -> Result<Statements, ReadError> {
    let mut parser = Parser::new(text, rest, is_dot);
    parser.statements(0, Defaults::default())?;
    parser.take("");
    if parser.rest.is_empty() { Ok(parser.read) } else { Err(parser.expected("nothing after the last brace")) }
}

fn after_line(text: &str) -> &str {
    text.split_once(['\n', '\r']).map_or("", |(_, rest)| rest)
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    is_dot: bool,
    read: Statements,
    /// The nodes that have been named.
    known: HashSet<String>,
    /// A byte whose line is known, and that line.
    counted: (usize, usize),
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, rest: &'a str, is_dot: bool) -> Self {
        Self { text, rest, is_dot, read: Statements::default(), known: HashSet::new(), counted: (0, 1) }
    }

    fn line(&mut self) -> usize {
        let here = self.text.len() - self.rest.len();
        self.counted = (here, self.counted.1 + count_lines(&self.text.as_bytes()[self.counted.0..here]));
        self.counted.1
    }

    fn expected(&mut self, expected: &'static str) -> ReadError {
        ReadError::Syntax { line: self.line(), expected, found: excerpt(self.rest.lines().next().unwrap_or("")) }
    }

    /// Skips spaces and comments, and then this token if it is next.
    fn take_adjacent(&mut self, token: &str) -> bool {
        loop {
            self.rest = self.rest.trim_start();
            if self.rest.starts_with("//") || self.rest.starts_with('#') {
                self.rest = after_line(self.rest);
            } else if let Some(comment) = self.rest.strip_prefix("/*") {
                self.rest = comment.split_once("*/").map_or("", |(_, rest)| rest);
            } else {
                return self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some();
            }
        }
    }

    /// The same, past any separators too.
    fn take(&mut self, token: &str) -> bool {
        while self.take_adjacent(";") || self.take_adjacent(",") {}
        self.take_adjacent(token)
    }

    /// Takes a word of the grammar's own, in any case of letters.
    fn take_keyword(&mut self, keyword: &str) -> bool {
        self.take("");
        let (word, rest) = self.split_bare();
        let is_keyword = word.eq_ignore_ascii_case(keyword);
        self.rest = if is_keyword { rest } else { self.rest };
        is_keyword
    }

    /// The attributes of a statement such as `edge [dir=back]`, if one with this keyword is next.
    fn defaults_for(&mut self, keyword: &str) -> Result<Option<Attributes>, ReadError> {
        let before = self.rest;
        // DAGitty has variables such as `Node [exposure]`.
        let is_next = self.take_keyword(keyword) && self.take_adjacent("") && self.rest.starts_with('[');
        if is_next && (self.is_dot || before.trim_start().starts_with(keyword)) {
            return self.attributes().map(Some);
        }
        self.rest = before;
        Ok(None)
    }

    /// Reads up to a closing brace, and returns the nodes that were named on the way.
    fn statements(&mut self, depth: usize, mut defaults: Defaults) -> Result<Vec<String>, ReadError> {
        let mut named = Vec::new();
        while !self.take("}") {
            if let Some(attributes) = self.defaults_for("edge")? {
                defaults.of_edges.extend(attributes);
            } else if let Some(attributes) = self.defaults_for("node")? {
                // A label for all nodes names none.
                defaults.of_nodes.extend(attributes.into_iter().filter(|(key, _)| key != "label"));
            } else if self.defaults_for("graph")?.is_none() && !self.take_option()? {
                named.extend(self.chain(depth, &defaults)?);
            }
        }
        Ok(named)
    }

    /// Takes an option of the whole graph, such as `rankdir=LR`, if one is next.
    fn take_option(&mut self) -> Result<bool, ReadError> {
        let before = self.rest;
        if self.name().is_some() && self.take_adjacent("=") {
            return self.value().map(|_| true);
        }
        self.rest = before;
        Ok(false)
    }

    /// Nodes, or a chain of edges between them, with any attributes. Returns the nodes.
    fn chain(&mut self, depth: usize, defaults: &Defaults) -> Result<Vec<String>, ReadError> {
        let mut left = self.nodes(depth, defaults)?;
        let attributes = self.attributes()?;
        self.read.nodes.extend(left.iter().map(|node| (node.clone(), attributes.clone())));
        let mut named = left.clone();
        let mut own_edges = Vec::new();
        while let Some(heads) = self.edge()? {
            let line = self.line();
            let right = self.nodes(depth, defaults)?;
            if self.read.edges.len() + left.len() * right.len() > MOST_EDGES {
                return Err(Error::TooLarge { what: "edges", limit: MOST_EDGES }.into());
            }
            for ends in left.iter().flat_map(|a| right.iter().map(move |b| (a.clone(), b.clone()))) {
                own_edges.push(self.read.edges.len());
                self.read.edges.push(Joined { ends, heads, attributes: defaults.of_edges.clone(), line });
            }
            let attributes = self.attributes()?;
            if !attributes.is_empty() {
                for edge in own_edges.drain(..) {
                    self.read.edges[edge].attributes.extend(attributes.clone());
                }
            }
            named.extend(right.clone());
            left = right;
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

    /// One node, a group in braces, or in DOT a list with commas.
    fn nodes(&mut self, depth: usize, defaults: &Defaults) -> Result<Vec<String>, ReadError> {
        if self.is_dot && self.take_keyword("subgraph") && self.take("") && !self.rest.starts_with('{') {
            self.word("a subgraph's name")?;
        }
        if depth < MOST_DEPTH && self.take("{") {
            return self.statements(depth + 1, defaults.clone());
        }
        let mut names = Vec::new();
        loop {
            let name = self.word("a variable or a closing brace")?;
            while self.is_dot && self.take_adjacent(":") {
                self.word("a port")?;
            }
            if self.known.insert(name.clone()) {
                self.read.nodes.push((name.clone(), defaults.of_nodes.clone()));
            }
            names.push(name);
            if !(self.is_dot && self.take_adjacent(",")) {
                return Ok(names);
            }
        }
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

    fn word(&mut self, expected: &'static str) -> Result<String, ReadError> {
        match self.name() {
            Some(name) => Ok(name),
            None if self.rest.starts_with('"') => Err(ReadError::UnclosedQuote { line: self.line() }),
            None => Err(self.expected(expected)),
        }
    }

    /// A bare word, text in quotes, or in DOT several of those joined by `+`, or HTML.
    fn name(&mut self) -> Option<String> {
        self.take("");
        if self.is_dot && self.rest.starts_with('<') {
            return self.html();
        }
        if self.rest.starts_with('"') {
            let mut name = self.quoted()?;
            while self.is_dot && self.take_adjacent("+") {
                self.take_adjacent("");
                name += &self.quoted()?;
            }
            return Some(name);
        }
        let (word, rest) = self.split_bare();
        self.rest = rest;
        (!word.is_empty()).then(|| word.to_owned())
    }

    /// The bare word that is next, and the text after it. In DOT it may be a negative number, and every character
    /// outside ASCII is a letter.
    fn split_bare(&self) -> (&'a str, &'a str) {
        let is_bare =
            |c: char| c.is_alphanumeric() || "_.".contains(c) || (self.is_dot && !c.is_ascii() && !c.is_whitespace());
        let is_negative = self.is_dot && matches!(self.rest.as_bytes(), [b'-', b'0'..=b'9' | b'.', ..]);
        let after = self.rest[usize::from(is_negative)..].trim_start_matches(is_bare);
        self.rest.split_at(self.rest.len() - after.len())
    }

    /// A backslash guards a quote or itself. In DOT, it continues a line too, and `\n` is a line end.
    fn quoted(&mut self) -> Option<String> {
        let mut text = String::new();
        let mut chars = self.rest.strip_prefix('"')?.chars();
        loop {
            let c = chars.next()?;
            let after = chars.as_str();
            match c {
                '"' => break,
                '\\' if after.starts_with(['"', '\\']) => text.extend(chars.next()),
                '\\' if self.is_dot && after.starts_with('n') => text.extend(chars.next().map(|_| '\n')),
                '\\' if self.is_dot && after.starts_with("\r\n") => chars = after[2..].chars(),
                '\\' if self.is_dot && after.starts_with(['\n', '\r']) => chars = after[1..].chars(),
                _ => text.push(c),
            }
        }
        self.rest = chars.as_str();
        Some(text)
    }

    /// The text of `<a <b>bold</b> word>`, without its tags.
    fn html(&mut self) -> Option<String> {
        let mut text = String::new();
        let mut depth = 0;
        for (at, c) in self.rest.char_indices() {
            match c {
                '<' => depth += 1,
                '>' => depth -= 1,
                _ if depth == 1 => text.push(c),
                _ => {}
            }
            if depth == 0 {
                self.rest = &self.rest[at + 1..];
                return Some(without_entities(text.trim()));
            }
        }
        None
    }
}
