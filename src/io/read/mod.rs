//! Readers of tables, knowledge files and graphs.
//!
//! `text` turns bytes into text, `records` text into cells, and `number` a cell into a value.
//! `layout` works out a table's form from its first lines, `body` reads the rest in parallel, and
//! `kinds` settles what each column is. `graph` hands a graph to the reader of its format.

mod body;
mod dagitty;
mod edges;
mod error;
mod graph;
mod kinds;
mod knowledge;
mod layout;
mod margins;
mod note;
mod number;
mod pieces;
mod records;
mod table;
mod tetrad;
mod text;

pub use edges::{EdgeList, read_edges};
pub use error::{Place, ReadError};
pub use graph::{GraphFile, read_graph};
pub use knowledge::read_knowledge;
pub use note::Note;
pub use number::Decimal;
pub use records::Delimiter;
pub use table::{Missing, Table, TableReader};
pub use text::{Encoding, open};
