//! The edge list that networkx writes by default: `a b {'weight': 2}`.

use super::listed::{Listed, truth};
use crate::io::ReadError;
use crate::io::error::excerpt;
use crate::io::lines::lines;

pub(super) fn read(text: &str) -> Option<Result<Listed, ReadError>> {
    let mut edges = Vec::new();
    for (number, line) in (1..).zip(lines(text).map(str::trim)) {
        if !line.is_empty() && !line.starts_with('#') {
            let (ends, attributes) = line.strip_suffix('}')?.split_once('{')?;
            let is_dictionary = attributes.is_empty() || attributes.starts_with('\'');
            edges.push(is_dictionary.then_some((number, ends, attributes))?);
        }
    }
    (!edges.is_empty()).then(|| listed(&edges))
}

/// Each edge is its line, the text of its ends, and that of its attributes.
fn listed(edges: &[(usize, &str, &str)]) -> Result<Listed, ReadError> {
    let mut listed = Listed::default();
    for &(line, ends, attributes) in edges {
        // The delimiter that was chosen also stands before the attributes.
        let delimiter = ends.chars().next_back().unwrap_or(' ');
        let names: Vec<&str> = ends.split(delimiter).map(str::trim).filter(|name| !name.is_empty()).collect();
        let [from, to] = names[..] else {
            let expected = "two names; if a name has spaces, write the list with another delimiter";
            return Err(ReadError::Syntax { line, expected, found: excerpt(ends.trim()) });
        };
        listed.join_with_fields(from, to, true, |key| mark(attributes, key));
    }
    Ok(listed)
}

fn mark(attributes: &str, key: &str) -> Option<bool> {
    let (_, rest) = attributes.split_once(&format!("'{key}':"))?;
    let value = rest.split(',').next()?;
    // NumPy's truth values print as `np.True_`.
    truth(value.trim().trim_start_matches("np.").trim_matches(['\'', '_']))
}
