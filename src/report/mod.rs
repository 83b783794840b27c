//! The picture: a graph as SVG, and a whole result as one HTML page.
//!
//! The markup, the style and the script are in `templates`, which escape every value.

mod answers;
mod axis;
mod direct;
mod drawing;
mod edge_plots;
mod effect_plots;
mod forest;
mod format;
mod gallery;
mod graph;
mod labels;
mod layout;
mod page;
mod plot;
mod request;
mod sketch;
mod stroke;

pub use format::Format;
pub use request::Report;
