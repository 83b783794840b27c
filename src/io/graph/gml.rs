//! GML, as networkx, igraph and DoWhy write it: `graph [ directed 1 node [ id 0 label "a" ] edge [ source 0 target 1 ] ]`.

use std::collections::HashMap;

use super::listed::{Listed, truth, unescaped};
use crate::io::ReadError;
use crate::io::error::excerpt;
use crate::io::lines::count_lines;

/// The pairs of a key and a value in one list, without those in the lists inside it.
type Fields = HashMap<String, String>;

pub(super) fn read(text: &str) -> Option<Result<Listed, ReadError>> {
    let starts_line =
        |at: usize| text[..at].trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|c| "\r\n".contains(c));
    let opens =
        |(at, word): (usize, &str)| text[at + word.len()..].trim_start().strip_prefix('[').filter(|_| starts_line(at));
    let mut rest = text.match_indices("graph").find_map(opens)?;
    Some(parse(&mut rest).ok_or_else(|| ReadError::Syntax {
        line: 1 + count_lines(&text.as_bytes()[..text.len() - rest.len()]),
        expected: "GML's keys and values, with an id for each node and a source and a target for each edge",
        found: excerpt(rest.trim_start().lines().next().unwrap_or("")),
    }))
}

fn parse(rest: &mut &str) -> Option<Listed> {
    let (mut listed, mut edges, mut open) = (Listed::default(), Vec::new(), vec![(String::new(), Fields::new())]);
    let of_graph = loop {
        let key = token(rest)?;
        if key != "]" {
            match token(rest)? {
                "[" => open.push((key.to_owned(), Fields::new())),
                value => _ = open.last_mut()?.1.insert(key.to_owned(), without_entities(value.trim_matches('"'))),
            }
            continue;
        }
        let (kind, fields) = open.pop()?;
        match (&kind[..], open.len()) {
            (_, 0) => break fields,
            ("edge", 1) => edges.push(fields),
            ("node", 1) => {
                let id = fields.get("id")?;
                let name = fields.get("name").or(fields.get("label")).unwrap_or(id);
                listed
                    .latent
                    .extend(fields.get("observed").filter(|said| truth(said) == Some(false)).map(|_| name.clone()));
                listed.labels.insert(id.clone(), name.clone());
                listed.variables.push(id.clone());
            }
            _ => {}
        }
    };
    let is_directed = of_graph.get("directed").is_some_and(|said| said == "1");
    for edge in edges {
        listed.join_with_fields(edge.get("source")?, edge.get("target")?, is_directed, |key| truth(edge.get(key)?));
    }
    Some(listed)
}

/// The next bracket, word, or text with its quotes.
fn token<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let mut text = rest.trim_start();
    while text.starts_with('#') {
        text = text.split_once('\n')?.1.trim_start();
    }
    let length = match text.chars().next()? {
        '[' | ']' => 1,
        '"' => 2 + text[1..].find('"')?,
        _ => text.find(|c: char| c.is_whitespace() || "[]".contains(c))?,
    };
    *rest = &text[length..];
    Some(&text[..length])
}

/// A text with a character for each entity such as `&#233;`.
pub(super) fn without_entities(escaped: &str) -> String {
    unescaped(escaped, '&', |entity| match entity {
        "amp" => Some('&'),
        "quot" => Some('"'),
        "lt" => Some('<'),
        "gt" => Some('>'),
        _ => char::from_u32(entity.strip_prefix('#')?.parse().ok()?),
    })
}
