//! Reads HTML for the loaders of web pages and of books.

mod flow;
mod page;
mod parse;
mod table;
mod text;

pub use flow::read;
pub use page::Page;
pub use parse::parse;
