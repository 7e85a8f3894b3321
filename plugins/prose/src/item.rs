//! The things that follow one another on a page, and how they become blocks.

use reigner_blocks::{Builder, Cell, Stated, one_line, table_block};
use reigner_sdk::{Block, Result};

pub enum Item {
    /// Level 0 is the document's title.
    Heading(usize, String),
    Listed(String),
    Text(String),
    Table {
        rows: Vec<Vec<Cell>>,
        header_rows: usize,
    },
    /// A footnote, a comment or a link's address. It follows the paragraph or table that it belongs to.
    Note(Block),
}

/// A cell, with how many columns and rows it covers.
pub struct TableCell {
    pub items: Vec<Item>,
    pub columns: usize,
    pub rows: usize,
}

/// A table, then the notes that its cells cite. A lone cell is only a frame around running text.
pub fn table(mut rows: Vec<Vec<TableCell>>, header_rows: usize) -> Vec<Item> {
    if let [row] = &mut rows[..]
        && let [cell] = &mut row[..]
    {
        return std::mem::take(&mut cell.items);
    }
    let mut notes = Vec::new();
    let mut cell =
        |TableCell { items, columns, rows }| Cell { text: flatten(items, &mut notes), columns, rows };
    let rows = rows.into_iter().map(|row| row.into_iter().map(&mut cell).collect()).collect();
    notes.insert(0, Item::Table { rows, header_rows });
    notes
}

/// `items` on one line, in which a table reads as `a, 1; b, 2`. Their notes are moved to `notes`.
pub fn flatten(items: Vec<Item>, notes: &mut Vec<Item>) -> String {
    let mut texts = Vec::new();
    for item in items {
        match item {
            Item::Heading(_, text) | Item::Listed(text) | Item::Text(text) => texts.push(text),
            Item::Table { rows, .. } => {
                let rows = rows.iter().filter(|row| row.iter().any(|cell| !cell.text.is_empty()));
                let line =
                    |row: &Vec<Cell>| row.iter().map(|cell| &*cell.text).collect::<Vec<_>>().join(", ");
                texts.push(rows.map(line).collect::<Vec<_>>().join("; "));
            }
            Item::Note(_) => notes.push(item),
        }
    }
    one_line(&texts.join(" "))
}

/// `items` as blocks, each with the headings that it is under. A list is one block.
pub fn blocks(items: Vec<Item>) -> Result<Vec<Block>> {
    let mut builder = Builder::default();
    let mut items = items.into_iter().peekable();
    while let Some(item) = items.next() {
        match item {
            Item::Heading(level, text) => {
                builder.enter(level.max(1), &text);
                builder.push(Block::new(format!("{} {text}", "#".repeat(level.clamp(1, 6)))));
            }
            Item::Listed(mut list) => {
                while let Some(Item::Listed(line)) = items.next_if(|next| matches!(next, Item::Listed(_))) {
                    list.extend(["\n", &line]);
                }
                builder.push(Block::new(list));
            }
            Item::Text(text) => builder.push(Block::new(text)),
            Item::Table { rows, header_rows } => {
                for block in table_block(rows, Stated { header_rows, caption: None })? {
                    builder.push(block);
                }
            }
            Item::Note(block) => builder.push(block),
        }
    }
    Ok(builder.finish().blocks)
}
