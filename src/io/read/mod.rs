//! Readers of tables, knowledge files and edge lists.
//!
//! `text` turns bytes into text, `records` text into cells, and `number` a cell into a value.
//! `layout` works out a table's form from its first lines, and `body` reads the rest in parallel.

mod body;
mod edges;
mod error;
mod knowledge;
mod layout;
mod number;
mod records;
mod table;
mod text;

pub use edges::{EdgeList, read_edges};
pub use error::{Place, ReadError};
pub use knowledge::read_knowledge;
pub use number::Decimal;
pub use records::Delimiter;
pub use table::{Missing, Note, Table, TableReader};
pub use text::{Encoding, open};
