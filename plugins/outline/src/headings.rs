//! Recovers a document's heading tree from the headings that its blocks lie under.

use reigner_sdk::Block;

pub struct Heading<'a> {
    pub title: &'a str,
    /// 0 is the outermost.
    pub depth: usize,
    /// Everything under it, from the heading itself. Never empty.
    pub blocks: &'a [Block],
}

impl<'a> Heading<'a> {
    /// Everything under it, without the heading itself.
    pub fn body(&self) -> &'a [Block] {
        match self.blocks {
            [first, rest @ ..] if first.headings.len() == self.depth + 1 && is_only_a_heading(first) => rest,
            all => all,
        }
    }
}

/// Every heading, in reading order.
pub fn all(blocks: &[Block]) -> Vec<Heading<'_>> {
    let mut headings: Vec<Heading> = Vec::new();
    // For each open heading, its place in `headings`, and that of its first block.
    let mut open: Vec<(usize, usize)> = Vec::new();
    for (at, block) in blocks.iter().enumerate() {
        let mut same = open
            .iter()
            .zip(&block.headings)
            .take_while(|((i, _), title)| headings[*i].title == *title)
            .count();
        if is_only_a_heading(block) {
            // It opens a section even if the one before had the same title.
            same = same.min(block.headings.len().saturating_sub(1));
        }
        for (closed, start) in open.drain(same..) {
            headings[closed].blocks = &blocks[start..at];
        }
        for (depth, title) in block.headings.iter().enumerate().skip(same) {
            open.push((headings.len(), at));
            headings.push(Heading { title, depth, blocks: &blocks[at..] });
        }
    }
    headings
}

/// The document's main parts: its outermost headings, below any one heading that is the title of them all.
pub fn top_level<'a>(headings: &'a [Heading<'a>]) -> impl Iterator<Item = &'a Heading<'a>> {
    let at_depth = |depth| headings.iter().filter(move |heading| heading.depth == depth);
    at_depth(usize::from(at_depth(0).count() == 1 && at_depth(1).count() > 0))
}

fn is_only_a_heading(block: &Block) -> bool {
    let text = block.text.trim();
    match text.split_once('\n') {
        None => text.starts_with('#') && text.trim_start_matches('#').starts_with([' ', '\t']),
        Some((_, underline)) => ['=', '-'].iter().any(|mark| underline.trim().chars().all(|c| c == *mark)),
    }
}
