//! Tetrad's text graph.

use super::ReadError;
use super::error::excerpt;
use super::graph::Listed;
use super::text;
use crate::graph::Link;
use crate::io::notation::unescape_tetrad;

/// Each kind of edge, and whether it points backwards. A circle leaves its end open.
const EDGES: [(&str, Link, bool); 8] = [
    ("-->", Link::Directed, false),
    ("<--", Link::Directed, true),
    ("---", Link::Undecided, false),
    ("<->", Link::Confounded, false),
    ("o-o", Link::Undecided, false),
    ("o->", Link::Undecided, false),
    ("<-o", Link::Undecided, true),
    ("--o", Link::Undecided, false),
];

/// The graph, if the text has the heading `Graph Nodes:`.
pub(super) fn read(text: &str) -> Option<Result<Listed, ReadError>> {
    let trimmed = text::lines(text).map(|line| line.trim().trim_end_matches([',', ';']));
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
            written.push(latent.unwrap_or(name));
        }
    }
    listed.variables = written.iter().map(|name| unescape_tetrad(name)).collect();
    // Further sections, such as the graph's attributes, each have a heading.
    for (line, text) in lines.take_while(|(_, text)| !text.ends_with(':')) {
        let expected = "an edge between two of the nodes, such as 1. a --> b";
        let malformed = || ReadError::Syntax { line, expected, found: excerpt(text) };
        let numbered = text.split_once(". ").filter(|(number, _)| number.parse::<usize>().is_ok());
        let words: Vec<&str> = numbered.map_or(text, |(_, edge)| edge).split_whitespace().collect();
        let kind_at = |at: usize| {
            EDGES.iter().find(|(mark, ..)| *mark == words[at]).map(|&(_, link, backwards)| (at, link, backwards))
        };
        let (at, link, backwards) = (0..words.len()).find_map(kind_at).ok_or_else(malformed)?;
        // Properties and probabilities may follow the second name.
        let known = |words: &[&str]| {
            Some(words.join(" ")).filter(|name| written.contains(&&name[..])).map(|name| unescape_tetrad(&name))
        };
        let second = (at + 2..=words.len()).rev().find_map(|end| known(&words[at + 1..end]));
        let (a, b) = known(&words[..at]).zip(second).ok_or_else(malformed)?;
        listed.links.push(if backwards { (b, a, link) } else { (a, b, link) });
    }
    Ok(listed)
}
