//! Collects blocks, and gives each the headings that it lies under.

use reigner_sdk::{Block, Document};

use crate::one_line;

/// Every block under a heading carries a copy of it, so a paragraph styled as one is cut to this length there.
const MAX_HEADING_CHARS: usize = 200;

#[derive(Default)]
pub struct Builder {
    blocks: Vec<Block>,
    /// The open headings with their levels, outermost first.
    open: Vec<(usize, String)>,
    first_heading: Option<String>,
}

impl Builder {
    /// Opens a section, and closes those of the same or a deeper level. Its heading's block comes next.
    pub fn enter(&mut self, level: usize, heading: &str) {
        let heading: String = one_line(heading).chars().take(MAX_HEADING_CHARS).collect();
        if !heading.is_empty() {
            self.first_heading.get_or_insert_with(|| heading.clone());
            self.open.retain(|(open, _)| *open < level);
            self.open.push((level, heading));
        }
    }

    /// Adds a block under the open headings, unless it is blank.
    pub fn push(&mut self, block: Block) {
        if !block.text.trim().is_empty() {
            let headings = self.open.iter().map(|(_, heading)| heading.clone()).collect();
            self.blocks.push(Block { headings, ..block });
        }
    }

    /// The document, with its first heading as its title.
    pub fn finish(self) -> Document {
        Document { title: self.first_heading, blocks: self.blocks, ..Document::default() }
    }
}
