//! The picture: a graph as SVG, and a whole result as one HTML page.

mod graph;
mod layout;
mod page;
mod plots;

pub use page::Report;
