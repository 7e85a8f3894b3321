//! Turns the lines of every page into headings, paragraphs and tables.

use reigner_sdk::Block;

use crate::headings::{Path, Typography};
use crate::hyphens::Spelling;
use crate::lines::{CELL_BREAK, Line};
use crate::paragraphs::{join, paragraphs};

pub fn blocks(numbers: &[u32], pages: &[Vec<Line>]) -> Vec<Block> {
    let (typography, spelling) = (Typography::of(pages), Spelling::of(pages));
    let mut path = Path::default();
    let mut blocks = Vec::new();
    for (&page, lines) in numbers.iter().zip(pages) {
        let mut at = 0;
        while at < lines.len() {
            let next = (at..lines.len()).find_map(|start| Some((start, typography.heading(lines, start)?)));
            for text in paragraphs(&lines[at..next.map_or(lines.len(), |(start, _)| start)], &spelling) {
                path.pass_text();
                blocks.push(Block { page: Some(page), headings: path.titles(), ..Block::new(text) });
            }
            let Some((start, (count, rank))) = next else { break };
            at = start + count;
            let mut title = lines[start].text.replace(CELL_BREAK, " ");
            lines[start + 1..at].iter().for_each(|line| join(&mut title, &line.text, &spelling));
            spelling.mend_heading(&mut title);
            let text = format!("## {title}");
            path.enter(rank, title);
            blocks.push(Block { page: Some(page), headings: path.titles(), ..Block::new(text) });
        }
        path.turn_page(&typography);
    }
    blocks
}
