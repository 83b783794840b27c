//! Graphs written for DAGitty and for Tetrad.

use crate::discover::Discovery;
use crate::graph::{Link, MixedGraph};

/// The characters that would end a name in Tetrad's format, or mark it as latent.
fn breaks_tetrad(c: char) -> bool {
    c.is_whitespace() || c.is_control() || ";,()%:<>".contains(c)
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
#[cfg(feature = "csv")]
pub(super) fn unescape_tetrad(written: &str) -> String {
    let mut parts = written.split('%');
    let mut bytes = parts.next().unwrap_or("").as_bytes().to_vec();
    for part in parts {
        bytes.extend(part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()));
        bytes.extend(part.bytes().skip(2));
    }
    String::from_utf8(bytes).ok().filter(|name| escape_tetrad(name) == written).unwrap_or_else(|| written.to_owned())
}

fn quote_dagitty(name: &str) -> String {
    let is_bare = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_bare { name.to_owned() } else { format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"")) }
}

impl MixedGraph {
    /// The graph for DAGitty, with `--` for an undecided edge and `<->` for a confounded one.
    pub fn to_dagitty(&self) -> String {
        let mut text = "dag {\n".to_owned();
        for name in self.names() {
            let roles = [(self.exposures(), "exposure"), (self.outcomes(), "outcome"), (self.latent(), "latent")];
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

    /// The graph as Tetrad's text, with `---` for an undecided edge and `<->` for a confounded one.
    /// A space in a name, which Tetrad does not allow, is written `%20`.
    pub fn to_tetrad(&self) -> String {
        let node = |name: &String| {
            if self.latent().contains(name) { format!("({})", escape_tetrad(name)) } else { escape_tetrad(name) }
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

impl Link {
    /// The first, second or third, for an edge that is directed, undecided or confounded.
    pub(crate) fn pick<T>(self, [directed, undecided, confounded]: [T; 3]) -> T {
        match self {
            Self::Directed => directed,
            Self::Undecided => undecided,
            Self::Confounded => confounded,
        }
    }
}

impl Discovery {
    /// The graph for DAGitty; see [`MixedGraph::to_dagitty`].
    pub fn to_dagitty(&self) -> String {
        MixedGraph::from(self).to_dagitty()
    }

    /// The graph for Tetrad; see [`MixedGraph::to_tetrad`].
    pub fn to_tetrad(&self) -> String {
        MixedGraph::from(self).to_tetrad()
    }
}
