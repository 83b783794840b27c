//! DOT, for Graphviz.

use std::collections::BTreeMap;

use super::listed::{GraphToWrite, Listed, truth, visible};
use super::statements::{Joined, Statements, opening, parse};
use crate::graph::Dag;
use crate::io::ReadError;
use crate::result::Discovery;

/// The width of an edge, in points, from its strength.
pub(crate) fn stroke_width(strength: f64) -> f64 {
    0.7 + 4.0 * strength.sqrt()
}

pub(super) fn read(text: &str) -> Option<Result<Listed, ReadError>> {
    let (_, _, rest) = opening(text, &["digraph", "graph"])?;
    Some(parse(text, rest, true).and_then(listed))
}

fn listed(statements: Statements) -> Result<Listed, ReadError> {
    let mut listed = Listed::default();
    let mut is_observed = BTreeMap::new();
    for (node, attributes) in statements.nodes {
        for (key, value) in attributes {
            match &key[..] {
                "label" if value != "\\N" => listed.label(&node, &value),
                // It is how DoWhy marks a latent variable.
                "observed" => _ = is_observed.insert(node.clone(), truth(&value) != Some(false)),
                _ => {}
            }
        }
        listed.variables.push(node);
    }
    for (node, _) in is_observed.iter().filter(|(_, is_observed)| !**is_observed) {
        listed.latent.push(listed.labels.get(node).unwrap_or(node).clone());
    }
    for Joined { ends: (from, to), heads, attributes, line } in statements.edges {
        let value = |key: &str| attributes.iter().rev().find(|(own, _)| own == key).map(|(_, value)| &value[..]);
        let (tail, head) = match value("dir") {
            Some(way) => (way == "back" || way == "both", way == "forward" || way == "both"),
            None => heads,
        };
        let shapes = [(tail, "arrowtail"), (head, "arrowhead")]
            .map(|(is_drawn, key)| if is_drawn { value(key) } else { Some("none") });
        if shapes.contains(&Some("odot")) {
            return Err(ReadError::circle(line, "odot"));
        }
        listed.leans |= value("strength").is_some();
        if !value("style").is_some_and(|style| style.contains("invis")) {
            listed.join(&from, &to, shapes.map(|shape| shape != Some("none")).into());
        }
    }
    Ok(listed)
}

fn quote_dot(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
    format!("\"{}\"", escaped.chars().map(visible).collect::<String>())
}

fn write(diagram: &GraphToWrite) -> String {
    let mut text = "digraph npvar {\n  node [shape=box, style=rounded];\n".to_owned();
    for name in diagram.names {
        // Graphviz reads entities in a label, and not in an identifier.
        text += &format!("  {} [label={}];\n", quote_dot(name), quote_dot(&name.replace('&', "&amp;")));
    }
    for &(from, to, edge) in &diagram.edges {
        let attributes = edge.map_or_else(String::new, |edge| {
            let style = edge.link().pick(["solid", "dashed, dir=none", "dotted, dir=both"]);
            let label = format!(", label=\"{}\"", edge.badge());
            format!(
                " [penwidth={:.2}, style={style}, strength={:.4}{label}]",
                stroke_width(edge.strength),
                edge.strength
            )
        });
        text += &format!("  {} -> {}{attributes};\n", quote_dot(&diagram.names[from]), quote_dot(&diagram.names[to]));
    }
    text + "}\n"
}

impl Discovery {
    /// The graph for Graphviz, with strength as width and signs as labels. Undecided edges have no arrowhead.
    pub fn to_dot(&self) -> String {
        write(&GraphToWrite::of_discovery(self))
    }
}

impl Dag {
    /// The graph for Graphviz.
    pub fn to_dot(&self) -> String {
        write(&GraphToWrite::of_dag(self))
    }
}
