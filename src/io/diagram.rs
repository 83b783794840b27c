//! DOT, GraphML and Mermaid.

use crate::discover::{Discovery, Edge};
use crate::graph::Dag;

/// The width of an edge, in points, from its strength.
pub(crate) fn stroke_width(strength: f64) -> f64 {
    0.7 + 4.0 * strength.sqrt()
}

/// Text for XML or HTML, in an element or a quoted attribute. The control characters that XML
/// cannot hold become their Unicode pictures.
pub(crate) fn escape_xml(text: &str) -> String {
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
                let style = if edge.decided { "solid" } else { "dashed" };
                format!(" [penwidth={:.2}, style={style}, strength={:.4}]", stroke_width(edge.strength), edge.strength)
            });
            text += &format!("  {} -> {}{attributes};\n", quote_dot(&self.names[from]), quote_dot(&self.names[to]));
        }
        text + "}\n"
    }

    fn graphml(&self) -> String {
        let mut text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".to_owned();
        text += "<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n";
        let keys =
            [("strength", "double"), ("decided", "boolean"), ("frequency", "double"), ("reverse_frequency", "double")];
        for (key, kind) in keys {
            text += &format!("  <key id=\"{key}\" for=\"edge\" attr.name=\"{key}\" attr.type=\"{kind}\"/>\n");
        }
        text += "  <graph edgedefault=\"directed\">\n";
        let ids: Vec<String> = self.names.iter().map(|name| escape_xml(name)).collect();
        for id in &ids {
            text += &format!("    <node id=\"{id}\"/>\n");
        }
        for &(from, to, edge) in &self.edges {
            text += &format!("    <edge source=\"{}\" target=\"{}\">", ids[from], ids[to]);
            for ((key, _), value) in keys.iter().zip(edge.map(Edge::measurements).unwrap_or_default()) {
                text += &format!("<data key=\"{key}\">{value}</data>");
            }
            text += "</edge>\n";
        }
        text + "  </graph>\n</graphml>\n"
    }

    fn mermaid(&self) -> String {
        let mut text = "flowchart TD\n".to_owned();
        for (j, name) in self.names.iter().enumerate() {
            text += &format!("  n{j}[{}]\n", quote_mermaid(name));
        }
        for &(from, to, edge) in &self.edges {
            text += &format!("  n{from} {} n{to}\n", if edge.is_none_or(|edge| edge.decided) { "-->" } else { "-.->" });
        }
        text
    }
}

impl Edge {
    /// The strength, whether it is decided, and with a bootstrap the two frequencies.
    pub(crate) fn measurements(&self) -> Vec<String> {
        let frequencies = self.frequency.into_iter().chain(self.reverse_frequency).map(|share| format!("{share:.4}"));
        [format!("{:.4}", self.strength), self.decided.to_string()].into_iter().chain(frequencies).collect()
    }
}

impl Discovery {
    /// The edges, with their ends' places in the graph's names.
    pub(crate) fn indexed_edges(&self) -> impl Iterator<Item = (usize, usize, &Edge)> {
        let names = &self.dag().names;
        self.edges().iter().filter_map(|edge| Some((names.index_of(&edge.from)?, names.index_of(&edge.to)?, edge)))
    }

    /// The graph for Graphviz, with strength as width and undecided edges dashed.
    pub fn to_dot(&self) -> String {
        Diagram::of_discovery(self).dot()
    }

    /// The graph as GraphML. A node's id is its name, and edges carry their measurements.
    pub fn to_graphml(&self) -> String {
        Diagram::of_discovery(self).graphml()
    }

    /// The graph as a Mermaid flowchart, with undecided edges dotted.
    pub fn to_mermaid(&self) -> String {
        Diagram::of_discovery(self).mermaid()
    }
}

impl Dag {
    /// The graph for Graphviz.
    pub fn to_dot(&self) -> String {
        Diagram::of_dag(self).dot()
    }

    /// The graph as GraphML. A node's id is its name.
    pub fn to_graphml(&self) -> String {
        Diagram::of_dag(self).graphml()
    }

    /// The graph as a Mermaid flowchart.
    pub fn to_mermaid(&self) -> String {
        Diagram::of_dag(self).mermaid()
    }
}
