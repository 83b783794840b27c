//! GraphML, for Gephi, yEd, igraph and networkx.

use super::listed::{GraphToWrite, MEASUREMENTS, visible};
use crate::graph::Dag;
use crate::result::{Discovery, Edge};
#[cfg(feature = "csv")]
use {
    super::listed::{Listed, truth},
    crate::io::ReadError,
};

#[cfg(feature = "csv")]
pub(super) fn read(text: &str) -> Option<Result<Listed, ReadError>> {
    (text.trim_start().starts_with('<') && text.contains("<graphml")).then(|| parse(text.trim_start()))
}

#[cfg(feature = "csv")]
fn parse(text: &str) -> Result<Listed, ReadError> {
    let document = roxmltree::Document::parse(text).map_err(|error| ReadError::Syntax {
        line: error.pos().row as usize,
        expected: "GraphML",
        found: error.to_string(),
    })?;
    let all = |tag: &'static str| document.descendants().filter(move |element| element.tag_name().name() == tag);
    let keys: Vec<_> = all("key").filter_map(|key| key.attribute("id").zip(key.attribute("attr.name"))).collect();
    let field = |element: roxmltree::Node, name: &str| {
        let mut data =
            element.children().filter(|data| data.attribute("key").is_some_and(|key| keys.contains(&(key, name))));
        data.next().and_then(|data| data.text()).map(str::to_owned)
    };
    let required = |element: roxmltree::Node, attribute: &str| {
        let line = || document.text_pos_at(element.range().start).row as usize;
        let lacking =
            || ReadError::Syntax { line: line(), expected: "an id, or a source and a target", found: String::new() };
        element.attribute(attribute).map(str::to_owned).ok_or_else(lacking)
    };
    let mut listed = Listed::default();
    for node in all("node") {
        let (id, drawn) =
            (required(node, "id")?, node.descendants().find(|part| part.tag_name().name() == "NodeLabel"));
        let label =
            field(node, "name").or(field(node, "label")).or(drawn.and_then(|label| label.text()).map(str::to_owned));
        label.inspect(|label| listed.label(&id, label));
        listed.variables.push(id);
    }
    for edge in all("edge") {
        let usually = edge.parent().and_then(|graph| graph.attribute("edgedefault")) != Some("undirected");
        let is_arrow = edge.attribute("directed").and_then(truth).unwrap_or(usually);
        let (from, to) = (required(edge, "source")?, required(edge, "target")?);
        listed.join_with_fields(&from, &to, is_arrow, |name| truth(&field(edge, name)?));
    }
    Ok(listed)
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

fn write(diagram: &GraphToWrite) -> String {
    let mut text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".to_owned();
    text += "<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\" xmlns:y=\"http://www.yworks.com/xml/graphml\">\n";
    // Gephi shows the attribute `label`, igraph `name`, and yEd only its own graphics.
    for key in ["name", "label"] {
        text += &format!("  <key id=\"{key}\" for=\"node\" attr.name=\"{key}\" attr.type=\"string\"/>\n");
    }
    text += "  <key id=\"graphics\" for=\"node\" yfiles.type=\"nodegraphics\"/>\n";
    for (key, kind) in MEASUREMENTS {
        text += &format!("  <key id=\"{key}\" for=\"edge\" attr.name=\"{key}\" attr.type=\"{kind}\"/>\n");
    }
    text += "  <graph edgedefault=\"directed\">\n";
    let ids: Vec<String> = diagram.names.iter().map(|name| escape_xml(name)).collect();
    for id in &ids {
        text += &format!(
            "    <node id=\"{id}\"><data key=\"name\">{id}</data><data key=\"label\">{id}</data><data key=\"graphics\">\
                 <y:ShapeNode><y:NodeLabel>{id}</y:NodeLabel></y:ShapeNode></data></node>\n"
        );
    }
    for &(from, to, edge) in &diagram.edges {
        text += &format!("    <edge source=\"{}\" target=\"{}\">", ids[from], ids[to]);
        for ((key, _), value) in MEASUREMENTS.iter().zip(edge.map(Edge::measurements).unwrap_or_default()) {
            text.extend(value.map(|value| format!("<data key=\"{key}\">{value}</data>")));
        }
        text += "</edge>\n";
    }
    text + "  </graph>\n</graphml>\n"
}

impl Discovery {
    /// The graph as GraphML. A node's id and label are its name, and edges carry their measurements.
    pub fn to_graphml(&self) -> String {
        write(&GraphToWrite::of_discovery(self))
    }
}

impl Dag {
    /// The graph as GraphML. A node's id and label are its name.
    pub fn to_graphml(&self) -> String {
        write(&GraphToWrite::of_dag(self))
    }
}
