//! The picture: a graph as SVG, and a whole result as one HTML page.
//!
//! The markup, the style and the script are in `templates`, which escape every value.

mod answers;
mod axis;
mod edge_plots;
mod forest;
mod format;
mod graph;
mod labels;
mod layout;
mod page;
mod plot;
mod request;
mod sketch;

pub use format::Format;
pub use request::Report;
