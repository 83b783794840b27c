//! DOT, GraphML and Mermaid.

use crate::discover::{Discovery, Edge};
use crate::graph::Dag;

/// The edges that Mermaid draws, unless its `maxEdges` is raised.
pub const MERMAID_EDGES: usize = 500;

/// The width of an edge, in points, from its strength.
pub(crate) fn stroke_width(strength: f64) -> f64 {
    0.7 + 4.0 * strength.sqrt()
}

/// Text for XML, in an element or a quoted attribute. The control characters that XML
/// cannot hold become their Unicode pictures.
fn escape_xml(text: &str) -> String {
    let escape = |c: char| match c {
        '&' | '<' | '>' | '"' | '\'' | '\t' | '\n' | '\r' => format!("&#{};", u32::from(c)),
        '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER.to_string(),
        _ => visible(c).to_string(),
    };
    text.chars().map(escape).collect()
}

fn visible(c: char) -> char {
    const CONTROL_PICTURES: u32 = 0x2400;
    if c < ' ' { char::from_u32(CONTROL_PICTURES + u32::from(c)).unwrap_or(c) } else { c }
}

fn quote_dot(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
    format!("\"{}\"", escaped.chars().map(visible).collect::<String>())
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

/// A graph's edges by index, each with its measurements if it has any.
struct Diagram<'a> {
    names: &'a [String],
    edges: Vec<(usize, usize, Option<&'a Edge>)>,
}

impl<'a> Diagram<'a> {
    fn of_dag(dag: &'a Dag) -> Self {
        Self { names: dag.names(), edges: dag.edge_indices().map(|(from, to)| (from, to, None)).collect() }
    }

    fn of_discovery(found: &'a Discovery) -> Self {
        let edges = found.indexed_edges().map(|(from, to, edge)| (from, to, Some(edge)));
        Self { names: found.dag().names(), edges: edges.collect() }
    }

    fn dot(&self) -> String {
        let mut text = "digraph npvar {\n  node [shape=box, style=rounded];\n".to_owned();
        for name in self.names {
            // Graphviz reads entities in a label, and not in an identifier.
            text += &format!("  {} [label={}];\n", quote_dot(name), quote_dot(&name.replace('&', "&amp;")));
        }
        for &(from, to, edge) in &self.edges {
            let attributes = edge.map_or_else(String::new, |edge| {
                let style = edge.link().pick(["solid", "dashed, dir=none", "dotted, dir=both"]);
                let label = edge.sign.map_or_else(String::new, |sign| format!(", label=\"{}\"", sign.symbol()));
                format!(
                    " [penwidth={:.2}, style={style}, strength={:.4}{label}]",
                    stroke_width(edge.strength),
                    edge.strength
                )
            });
            text += &format!("  {} -> {}{attributes};\n", quote_dot(&self.names[from]), quote_dot(&self.names[to]));
        }
        text + "}\n"
    }

    fn graphml(&self) -> String {
        let mut text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".to_owned();
        text +=
            "<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\" xmlns:y=\"http://www.yworks.com/xml/graphml\">\n";
        // Gephi shows the attribute `label`, igraph `name`, and yEd only its own graphics.
        for key in ["name", "label"] {
            text += &format!("  <key id=\"{key}\" for=\"node\" attr.name=\"{key}\" attr.type=\"string\"/>\n");
        }
        text += "  <key id=\"graphics\" for=\"node\" yfiles.type=\"nodegraphics\"/>\n";
        for (key, kind) in MEASUREMENTS {
            text += &format!("  <key id=\"{key}\" for=\"edge\" attr.name=\"{key}\" attr.type=\"{kind}\"/>\n");
        }
        text += "  <graph edgedefault=\"directed\">\n";
        let ids: Vec<String> = self.names.iter().map(|name| escape_xml(name)).collect();
        for id in &ids {
            text += &format!(
                "    <node id=\"{id}\"><data key=\"name\">{id}</data><data key=\"label\">{id}</data><data key=\"graphics\">\
                 <y:ShapeNode><y:NodeLabel>{id}</y:NodeLabel></y:ShapeNode></data></node>\n"
            );
        }
        for &(from, to, edge) in &self.edges {
            text += &format!("    <edge source=\"{}\" target=\"{}\">", ids[from], ids[to]);
            for ((key, _), value) in MEASUREMENTS.iter().zip(edge.map(Edge::measurements).unwrap_or_default()) {
                text.extend(value.map(|value| format!("<data key=\"{key}\">{value}</data>")));
            }
            text += "</edge>\n";
        }
        text + "  </graph>\n</graphml>\n"
    }

    fn mermaid(&self) -> String {
        let mut text = "flowchart TD\n".to_owned();
        if self.edges.len() > MERMAID_EDGES {
            text += &format!("  %% Mermaid draws at most {MERMAID_EDGES} edges unless its maxEdges is raised.\n");
        }
        for (j, name) in self.names.iter().enumerate() {
            text += &format!("  n{j}[{}]\n", quote_mermaid(name));
        }
        for &(from, to, edge) in &self.edges {
            let link = edge.map_or("-->", |edge| edge.link().pick(["-->", "-.-", "<-.->"]));
            let label = edge
                .and_then(|edge| edge.sign)
                .map_or_else(String::new, |sign| format!("|#{};|", u32::from(sign.symbol())));
            text += &format!("  n{from} {link}{label} n{to}\n");
        }
        text
    }
}

/// The name and the GraphML type of each of [`Edge::measurements`].
pub(super) const MEASUREMENTS: [(&str, &str); 7] = [
    ("strength", "double"),
    ("decided", "boolean"),
    ("frequency", "double"),
    ("reverse_frequency", "double"),
    ("sign", "string"),
    ("reason", "string"),
    ("confounded", "boolean"),
];

impl Edge {
    pub(super) fn measurements(&self) -> [Option<String>; MEASUREMENTS.len()] {
        let share = |share: f64| format!("{share:.4}");
        [
            Some(share(self.strength)),
            Some(self.decided.to_string()),
            self.frequency.map(share),
            self.reverse_frequency.map(share),
            self.sign.map(|sign| sign.to_string()),
            self.reason.map(|reason| reason.to_string()),
            Some(self.confounded.to_string()),
        ]
    }
}

impl Discovery {
    /// The graph for Graphviz, with strength as width and signs as labels. Undecided edges have no arrowhead.
    pub fn to_dot(&self) -> String {
        Diagram::of_discovery(self).dot()
    }

    /// The graph as GraphML. A node's id and label are its name, and edges carry their measurements.
    pub fn to_graphml(&self) -> String {
        Diagram::of_discovery(self).graphml()
    }

    /// The graph as a Mermaid flowchart, with undecided edges dotted; see [`MERMAID_EDGES`].
    pub fn to_mermaid(&self) -> String {
        Diagram::of_discovery(self).mermaid()
    }
}

impl Dag {
    /// The graph for Graphviz.
    pub fn to_dot(&self) -> String {
        Diagram::of_dag(self).dot()
    }

    /// The graph as GraphML. A node's id and label are its name.
    pub fn to_graphml(&self) -> String {
        Diagram::of_dag(self).graphml()
    }

    /// The graph as a Mermaid flowchart.
    pub fn to_mermaid(&self) -> String {
        Diagram::of_dag(self).mermaid()
    }
}
