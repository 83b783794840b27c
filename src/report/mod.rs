//! The picture: a graph as SVG, and a whole result as one HTML page.
//!
//! The markup, the style and the script are in `templates`, which escape every value.

mod axis;
mod format;
mod graph;
mod labels;
mod layout;
mod page;
mod plots;

pub use format::Format;
pub use page::Report;
