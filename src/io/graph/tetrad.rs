//! Tetrad's text graph.

use super::listed::Listed;
use super::statements::{CIRCLES, EDGES};
use crate::graph::MixedGraph;
use crate::io::ReadError;
use crate::io::error::excerpt;
use crate::io::lines::lines;
use crate::result::Discovery;

/// What stands between two nodes that only some of a bootstrap's graphs join.
const NO_EDGE: &str = "...";

/// The graph, if the text has the heading `Graph Nodes:`.
pub(super) fn read(text: &str) -> Option<Result<Listed, ReadError>> {
    let trimmed = lines(text).map(|line| line.trim().trim_end_matches([',', ';']));
    let mut lines = (1..).zip(trimmed).filter(|(_, line)| !line.is_empty());
    lines.find(|(_, line)| line.eq_ignore_ascii_case("Graph Nodes:"))?;
    Some(read_sections(lines))
}

fn read_sections<'a>(mut lines: impl Iterator<Item = (usize, &'a str)>) -> Result<Listed, ReadError> {
    let (mut listed, mut written) = (Listed::default(), Vec::new());
    for (_, line) in lines.by_ref().take_while(|(_, line)| !line.eq_ignore_ascii_case("Graph Edges:")) {
        for name in
            line.split(if line.contains(';') { ';' } else { ',' }).map(str::trim).filter(|name| !name.is_empty())
        {
            let latent = name.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
            listed.latent.extend(latent.map(unescape_tetrad));
            let selected = name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
            listed.selected.extend(selected.map(unescape_tetrad));
            written.push(latent.or(selected).unwrap_or(name));
        }
    }
    listed.variables = written.iter().map(|name| unescape_tetrad(name)).collect();
    // Further sections, such as the graph's attributes, each have a heading.
    for (line, text) in lines.take_while(|(_, text)| !text.ends_with(':')) {
        let expected = "an edge between two of the nodes, such as 1. a --> b";
        let malformed = || ReadError::Syntax { line, expected, found: excerpt(text) };
        let numbered = text.split_once(". ").filter(|(number, _)| number.parse::<usize>().is_ok());
        let edge = numbered.map_or(text, |(_, edge)| edge);
        // A bootstrap lists each kind of edge with its share, as in `[a --> b]:0.9`.
        let listing = edge.find("]:").and_then(|end| edge[..end].rfind('['));
        let words: Vec<&str> = edge[..listing.unwrap_or(edge.len())].split_whitespace().collect();
        if let Some(mark) = words.iter().find(|word| CIRCLES.contains(word)) {
            return Err(ReadError::circle(line, mark));
        } else if words.contains(&NO_EDGE) {
            continue;
        }
        let kind_at = |at: usize| EDGES.iter().find(|(mark, _)| *mark == words[at]).map(|&(_, heads)| (at, heads));
        let (at, heads) = (0..words.len()).find_map(kind_at).ok_or_else(malformed)?;
        // Properties and probabilities may follow the second name.
        let known = |words: &[&str]| {
            Some(words.join(" ")).filter(|name| written.contains(&&name[..])).map(|name| unescape_tetrad(&name))
        };
        let second = (at + 2..=words.len()).rev().find_map(|end| known(&words[at + 1..end]));
        let (a, b) = known(&words[..at]).zip(second).ok_or_else(malformed)?;
        listed.join(&a, &b, heads);
    }
    Ok(listed)
}

/// The characters that would end a name in Tetrad's format, or mark it as latent or selected.
fn breaks_tetrad(c: char) -> bool {
    c.is_whitespace() || c.is_control() || ";,()[]%:<>".contains(c)
}

/// Tetrad has no quotes, so such characters are written as in a web address: a space is `%20`.
fn escape_tetrad(name: &str) -> String {
    let escape = |c: char| match breaks_tetrad(c) {
        true => c.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect(),
        false => c.to_string(),
    };
    name.chars().map(escape).collect()
}

/// The name that [`escape_tetrad`] wrote. Any other text stays as it is.
fn unescape_tetrad(written: &str) -> String {
    let mut parts = written.split('%');
    let mut bytes = parts.next().unwrap_or("").as_bytes().to_vec();
    for part in parts {
        bytes.extend(part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()));
        bytes.extend(part.bytes().skip(2));
    }
    String::from_utf8(bytes).ok().filter(|name| escape_tetrad(name) == written).unwrap_or_else(|| written.to_owned())
}

impl MixedGraph {
    /// The graph as Tetrad's text, with `---` for an undecided edge and `<->` for a confounded one.
    /// A space in a name, which Tetrad does not allow, is written `%20`.
    pub fn to_tetrad(&self) -> String {
        let node = |name: &String| match escape_tetrad(name) {
            written if self.selected().contains(name) => format!("[{written}]"),
            written if self.latent().contains(name) => format!("({written})"),
            written => written,
        };
        let mut text =
            format!("Graph Nodes:\n{}\n\nGraph Edges:\n", self.names().iter().map(node).collect::<Vec<_>>().join(";"));
        for (number, (from, to, link)) in (1..).zip(self.edges()) {
            text += &format!(
                "{number}. {} {} {}\n",
                escape_tetrad(from),
                link.pick(["-->", "---", "<->"]),
                escape_tetrad(to)
            );
        }
        text
    }
}

impl Discovery {
    /// The graph for Tetrad; see [`MixedGraph::to_tetrad`].
    pub fn to_tetrad(&self) -> String {
        MixedGraph::from(self).to_tetrad()
    }
}
