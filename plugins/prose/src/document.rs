//! Puts a text document together from its body, headers and footers.

use std::collections::HashSet;

use reigner_sdk::{Block, Document, Failure, Result};

use crate::{Item, blocks};

#[derive(Default)]
pub struct Prose {
    pub headers: Vec<Item>,
    pub body: Vec<Item>,
    pub footers: Vec<Item>,
    pub unread: Unread,
}

/// What a file has that is not read.
#[derive(Clone, Copy, Default)]
pub struct Unread {
    pub pictures: bool,
    /// Files of other programs, such as a workbook on a page.
    pub objects: bool,
}

impl Unread {
    pub fn warnings(self) -> Vec<String> {
        let warning = "it embeds objects, such as workbooks or equations, which were not read";
        self.objects.then(|| warning.to_owned()).into_iter().collect()
    }

    /// The failure for a file that gave no text.
    pub fn no_text(self) -> Failure {
        let cause = match self {
            Self { objects: true, .. } => "it holds only embedded objects. Save them as files of their own",
            Self { pictures: true, .. } => "it holds only pictures. Save it as a PDF, which OCR can read",
            _ => "it is empty",
        };
        Failure::InvalidInput(format!("no readable text: {cause}."))
    }
}

impl Prose {
    /// Headers come first and footers last, once each. The title is the paragraph styled as one, or the first heading.
    pub fn finish(self) -> Result<Document> {
        let headings = self.body.iter().filter_map(|item| match item {
            Item::Heading(level, text) => Some((*level, text)),
            _ => None,
        });
        let title = headings.min_by_key(|(level, _)| *level > 0).map(|(_, text)| text.clone());
        let mut seen = HashSet::new();
        let headers = margin(self.headers, &mut seen)?;
        let footers = margin(self.footers, &mut seen)?;
        let blocks: Vec<Block> = headers.into_iter().chain(blocks(self.body)?).chain(footers).collect();
        if blocks.is_empty() {
            return Err(self.unread.no_text());
        }
        Ok(Document { title, blocks, warnings: self.unread.warnings(), ..Document::default() })
    }
}

/// Each block that was not `seen`, except a bare page number.
fn margin(items: Vec<Item>, seen: &mut HashSet<String>) -> Result<Vec<Block>> {
    let demote = |item| match item {
        Item::Heading(_, text) => Item::Text(text),
        other => other,
    };
    let mut blocks = blocks(items.into_iter().map(demote).collect())?;
    blocks.retain(|block| !matches!(block.text.parse(), Ok(0..1000)) && seen.insert(block.text.clone()));
    Ok(blocks)
}
