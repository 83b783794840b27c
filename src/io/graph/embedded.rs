//! The graph that a picture or a report carries, so that those can be read back too.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

use super::dot;
use super::listed::Listed;
use crate::io::ReadError;
use crate::result::Discovery;

const OPENING: &str = "<metadata class=\"npvar-graph\">";

/// An element for SVG. It holds the graph in DOT, encoded so that no name can be taken for markup.
pub(crate) fn write(found: &Discovery) -> String {
    format!("{OPENING}{}</metadata>", BASE64.encode(found.to_dot()))
}

pub(super) fn read(text: &str) -> Option<Result<Listed, ReadError>> {
    let encoded = text.split_once(OPENING).filter(|_| text.trim_start().starts_with('<'))?.1.split_once('<')?.0;
    dot::read(&String::from_utf8(BASE64.decode(encoded).ok()?).ok()?)
}
