//! Mermaid's flowcharts.

use super::listed::{GraphToWrite, Listed, unescaped, visible};
use crate::graph::Dag;
use crate::io::ReadError;
use crate::io::error::excerpt;
use crate::io::lines::lines;
use crate::result::Discovery;

/// The edges that Mermaid draws, unless its `maxEdges` is raised.
pub const MERMAID_EDGES: usize = 500;

/// Each kind of link, the longest first, with its ends that have an arrowhead.
const LINKS: [(&str, (bool, bool)); 7] = [
    ("<-.->", (true, true)),
    ("<-->", (true, true)),
    ("-.->", (false, true)),
    ("-->", (false, true)),
    ("==>", (false, true)),
    ("-.-", (false, false)),
    ("---", (false, false)),
];

pub(super) fn read(text: &str) -> Option<Result<Listed, ReadError>> {
    let trimmed = (1..).zip(lines(text).map(|line| line.trim().trim_end_matches(';')));
    let mut said = trimmed.filter(|(_, line)| !line.is_empty() && !line.starts_with("%%") && !line.starts_with("```"));
    let words: Vec<&str> = said.next()?.1.split_whitespace().collect();
    if !matches!(words[..], ["flowchart" | "graph", "TD" | "TB" | "BT" | "LR" | "RL"]) {
        return None;
    }
    let (mut listed, expected) = (Listed::default(), "a node or a link, such as a[\"age\"] --> b");
    let malformed = said.find(|(_, text)| statement(text, &mut listed).is_none());
    Some(malformed.map_or(Ok(listed), |(line, text)| Err(ReadError::Syntax { line, expected, found: excerpt(text) })))
}

/// Reads a node, and any chain of links from it.
fn statement(text: &str, listed: &mut Listed) -> Option<()> {
    let (mut from, mut rest) = node(text, listed)?;
    while !rest.is_empty() {
        let (after, heads) =
            LINKS.iter().find_map(|&(mark, heads)| Some((rest.strip_prefix(mark)?.trim_start(), heads)))?;
        let after = if let Some(label) = after.strip_prefix('|') { label.split_once('|')?.1 } else { after };
        let to;
        (to, rest) = node(after.trim_start(), listed)?;
        listed.join(from, to, heads);
        from = to;
    }
    Some(())
}

/// A node's identifier, and what follows its label.
fn node<'a>(text: &'a str, listed: &mut Listed) -> Option<(&'a str, &'a str)> {
    let (id, mut rest) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()));
    if rest.starts_with(['[', '(']) {
        let (label, after) = rest.trim_start_matches(['[', '(']).split_once([']', ')'])?;
        listed.labels.insert(id.to_owned(), unquote(label));
        rest = after.trim_start_matches([']', ')']);
    }
    listed.variables.push(id.to_owned());
    (!id.is_empty()).then_some((id, rest.trim_start()))
}

fn unquote(label: &str) -> String {
    let label = label.trim_matches('"').replace("<br>", "\n");
    unescaped(&label, '#', |code| char::from_u32(code.parse().ok()?))
}

/// Mermaid reads Markdown and HTML in a label, so all ASCII punctuation goes by its entity code.
fn quote_mermaid(text: &str) -> String {
    let escape = |c: char| match c {
        '\n' => "<br>".to_owned(),
        _ if c.is_ascii_punctuation() => format!("#{};", u32::from(c)),
        _ => visible(c).to_string(),
    };
    format!("\"{}\"", if text.trim().is_empty() { "#32;".to_owned() } else { text.chars().map(escape).collect() })
}

fn write(diagram: &GraphToWrite) -> String {
    let mut text = "flowchart TD\n".to_owned();
    if diagram.edges.len() > MERMAID_EDGES {
        text += &format!("  %% Mermaid draws at most {MERMAID_EDGES} edges unless its maxEdges is raised.\n");
    }
    for (j, name) in diagram.names.iter().enumerate() {
        text += &format!("  n{j}[{}]\n", quote_mermaid(name));
    }
    for &(from, to, edge) in &diagram.edges {
        let link = edge.map_or("-->", |edge| edge.link().pick(["-->", "-.-", "<-.->"]));
        let label = edge.map_or_else(String::new, |edge| {
            format!(
                "|{}|",
                edge.badge().replacen(edge.sign.symbol(), &format!("#{};", u32::from(edge.sign.symbol())), 1)
            )
        });
        text += &format!("  n{from} {link}{label} n{to}\n");
    }
    text
}

impl Discovery {
    /// The graph as a Mermaid flowchart, with undecided edges dotted; see [`MERMAID_EDGES`](crate::io::MERMAID_EDGES).
    pub fn to_mermaid(&self) -> String {
        write(&GraphToWrite::of_discovery(self))
    }
}

impl Dag {
    /// The graph as a Mermaid flowchart.
    pub fn to_mermaid(&self) -> String {
        write(&GraphToWrite::of_dag(self))
    }
}
