//! DAGitty's graphs: `dag { a [exposure] a -> b <- { c d } }`.

use super::listed::Listed;
use super::statements::{opening, parse};
use crate::graph::MixedGraph;
use crate::io::ReadError;
use crate::result::Discovery;

/// The words of the grammar, which a variable must not be taken for.
const KEYWORDS: [&str; 9] = ["node", "edge", "graph", "digraph", "subgraph", "dag", "pdag", "mag", "pag"];

pub(super) fn read(text: &str) -> Option<Result<Listed, ReadError>> {
    let (kind, line, rest) = opening(text, &["dag", "pdag", "mag", "pag"])?;
    if !kind.ends_with("dag") {
        return Some(Err(ReadError::circle(line, kind)));
    }
    Some(parse(text, rest, false).map(|statements| {
        let mut listed = Listed::default();
        for (name, attributes) in statements.nodes {
            for (key, _) in attributes {
                match &key[..] {
                    "latent" | "unobserved" | "l" | "u" => listed.latent.push(name.clone()),
                    "selected" | "s" => listed.selected.push(name.clone()),
                    "exposure" | "source" | "e" => listed.exposures.push(name.clone()),
                    "outcome" | "target" | "o" => listed.outcomes.push(name.clone()),
                    _ => {}
                }
            }
            listed.variables.push(name);
        }
        statements.edges.iter().for_each(|edge| listed.join(&edge.ends.0, &edge.ends.1, edge.heads));
        listed
    }))
}

fn quote_dagitty(name: &str) -> String {
    let is_bare = !name.is_empty()
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !KEYWORDS.contains(&&name.to_lowercase()[..])
        && name != "o";
    if is_bare { name.to_owned() } else { format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"")) }
}

impl MixedGraph {
    /// The graph for DAGitty, with `--` for an undecided edge and `<->` for a confounded one.
    pub fn to_dagitty(&self) -> String {
        let mut text = "dag {\n".to_owned();
        for name in self.names() {
            let roles = [
                (self.exposures(), "exposure"),
                (self.outcomes(), "outcome"),
                (self.latent(), "latent"),
                (self.selected(), "selected"),
            ];
            let roles: Vec<&str> =
                roles.into_iter().filter(|(names, _)| names.contains(name)).map(|(_, role)| role).collect();
            let roles = if roles.is_empty() { String::new() } else { format!(" [{}]", roles.join(",")) };
            text += &format!("  {}{roles}\n", quote_dagitty(name));
        }
        for (from, to, link) in self.edges() {
            text += &format!("  {} {} {}\n", quote_dagitty(from), link.pick(["->", "--", "<->"]), quote_dagitty(to));
        }
        text + "}\n"
    }
}

impl Discovery {
    /// The graph for DAGitty; see [`MixedGraph::to_dagitty`].
    pub fn to_dagitty(&self) -> String {
        MixedGraph::from(self).to_dagitty()
    }
}
