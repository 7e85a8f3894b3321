//! What the loaders of OpenDocument, RTF and the binary Office formats share: paragraphs with their notes, tables,
//! fields and slides. It writes them as the loaders of `.docx` and `.pptx` do.

mod deck;
mod document;
mod field;
mod item;
mod paragraph;
mod rows;
mod sniff;
mod story;

pub use deck::{Deck, Slide};
pub use document::{Prose, Unread};
pub use field::form_value;
pub use item::{Item, TableCell, blocks, flatten, table};
pub use paragraph::{NoteCounts, Paragraph, Role, script_at};
pub use rows::{CellShape, Row, RowShape, aligned_table, snap};
pub use sniff::real_format;
pub use story::Story;
