//! Cuts a text into passages: at blocks where it can, else at lines, sentences, words or characters.

use std::ops::Range;

use reigner_core::search::GAP;
use reigner_core::source_map::Span;
use unicode_segmentation::UnicodeSegmentation;

/// The longest passage, in bytes.
pub const LONGEST: usize = 1500;
/// The most that is shown of a page's opening, and of a table's header, in bytes.
pub const LONGEST_LEAD: usize = 400;
/// On a page, a heading starts a new passage only after this much, since loaders guess at headings there.
const SHORTEST_ON_A_PAGE: usize = 600;

/// Where one passage lies in its text.
#[derive(Debug, Default)]
pub struct Cut<'a> {
    /// In bytes.
    pub range: Range<usize>,
    /// Where it starts, in characters.
    pub offset: usize,
    /// The line that it starts on, from 1.
    pub line: usize,
    pub page: Option<u32>,
    pub headings: &'a [String],
    /// The start of the page, if this passage is not it.
    pub opening: Option<Range<usize>>,
    /// The header of the table that this passage starts inside.
    pub header: Option<Header>,
}

/// A table's header row and the rule below it.
#[derive(Clone, Debug)]
pub struct Header {
    pub range: Range<usize>,
    pub line: usize,
}

impl Cut<'_> {
    /// The passage, after whatever is needed to read it, with a line holding only `…` at each gap.
    pub fn snippet(&self, text: &str) -> String {
        let header = self.header.as_ref().map(|header| &header.range);
        let mut leads: Vec<Range<usize>> = self.opening.iter().chain(header).cloned().collect();
        leads.sort_by_key(|lead| lead.start);
        leads.dedup_by(|later, earlier| {
            let overlaps = later.start <= earlier.end;
            if overlaps {
                earlier.end = earlier.end.max(later.end);
            }
            overlaps
        });
        leads.push(self.range.clone());
        leads.into_iter().map(|part| &text[part]).collect::<Vec<_>>().join(GAP)
    }
}

/// One span for all of a text that has no map.
pub fn whole(text: &str) -> Vec<Span> {
    vec![Span { end: text.len(), ..Span::default() }]
}

/// `spans` must lie in `text`, in order.
pub fn cut<'a>(text: &str, spans: &'a [Span]) -> Vec<Cut<'a>> {
    let mut cuts: Vec<Cut> = Vec::new();
    // A passage that holds only headings so far belongs with what follows.
    let mut only_headings = false;
    for span in spans {
        split(text, span.start..span.end, 0, &mut |range| {
            let is_heading = text[range.clone()].lines().all(|line| line.starts_with('#') || line.is_empty());
            let takes = |last: &&mut Cut| {
                let is_short = last.page.is_some() && last.range.len() < SHORTEST_ON_A_PAGE;
                last.page == span.page
                    && range.end - last.range.start <= LONGEST
                    && (last.headings == span.headings || only_headings || is_short)
            };
            if let Some(last) = cuts.last_mut().filter(takes) {
                last.range.end = range.end;
                if only_headings {
                    last.headings = &span.headings;
                }
                only_headings &= is_heading;
            } else {
                let (byte, offset) = cuts.last().map_or((0, 0), |last| (last.range.start, last.offset));
                let offset = offset + text[byte..range.start].chars().count();
                cuts.push(Cut { range, offset, page: span.page, headings: &span.headings, ..Cut::default() });
                only_headings = is_heading;
            }
        });
    }
    add_openings(text, &mut cuts);
    add_lines_and_headers(text, &mut cuts);
    cuts
}

/// Gives `range` to `take` in pieces that each fit a passage, cut at the coarsest boundary that `depth` allows.
fn split(text: &str, range: Range<usize>, depth: u8, take: &mut dyn FnMut(Range<usize>)) {
    let part = text[range.clone()].trim_end();
    let start = range.start + part.len() - part.trim_start_matches(['\n', '\r']).len();
    let part = part.trim_start_matches(['\n', '\r']);
    if part.len() <= LONGEST {
        if !part.is_empty() {
            take(start..start + part.len());
        }
        return;
    }
    let pieces: Box<dyn Iterator<Item = &str>> = match depth {
        0 => Box::new(part.split_inclusive("\n\n")),
        1 => Box::new(part.split_inclusive('\n')),
        2 => Box::new(part.split_sentence_bounds()),
        3 => Box::new(part.split_inclusive([' ', '\t', '，', '、', '；'])),
        _ => Box::new(part.split_inclusive(|_| true)),
    };
    let mut at = start;
    for piece in pieces {
        split(text, at..at + piece.len(), depth + 1, take);
        at += piece.len();
    }
}

/// The start of `range`, in whole lines if one fits.
fn lead(text: &str, range: Range<usize>) -> Range<usize> {
    let part = &text[range.clone()];
    let mut kept = &part[..part.floor_char_boundary(LONGEST_LEAD)];
    if kept.len() < part.len() {
        kept = &kept[..kept.rfind('\n').or_else(|| kept.rfind(' ')).unwrap_or(kept.len())];
    }
    range.start..range.start + kept.trim_end().len()
}

fn add_openings(text: &str, cuts: &mut [Cut]) {
    for page in cuts.chunk_by_mut(|a, b| a.page.is_some() && a.page == b.page) {
        let start = page[0].range.start;
        for cut in &mut page[1..] {
            cut.opening = Some(lead(text, start..cut.range.start)).filter(|opening| !opening.is_empty());
        }
    }
}

fn add_lines_and_headers(text: &str, cuts: &mut [Cut]) {
    // `| - | - |` is a row of dashes that stand for nothing, not a rule.
    let is_rule = |line: &str| {
        (line.contains("--") || line.contains("|-")) && line.trim().chars().all(|c| "|-: ".contains(c))
    };
    let mut cuts = cuts.iter_mut().peekable();
    let mut header: Option<Header> = None;
    let mut previous = 0..0;
    let mut lines = (1..).zip(text.split_inclusive('\n')).peekable();
    while let Some((number, line)) = lines.next() {
        let end = previous.end + line.len();
        let is_row = line.trim_start().starts_with('|');
        // A loader may give one table as several blocks, so a blank line does not end it.
        if !line.trim().is_empty() && (!is_row || lines.peek().is_some_and(|(_, next)| is_rule(next))) {
            header = None;
        }
        if is_row && is_rule(line) {
            header = Some(Header { range: lead(text, previous.start..end), line: (number - 1).max(1) });
        }
        while let Some(cut) = cuts.next_if(|cut| cut.range.start < end) {
            cut.line = number;
            cut.header = header.clone().filter(|it| !it.range.is_empty() && it.range.end <= cut.range.start);
        }
        previous = previous.end..end;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use reigner_core::document::Block;
    use reigner_core::source_map::SourceMap;

    use super::*;

    fn compose(blocks: &[(Option<u32>, String)]) -> (String, SourceMap) {
        let block = |(page, text): &(Option<u32>, String)| Block {
            text: text.clone(),
            page: *page,
            ..Block::default()
        };
        SourceMap::compose(&blocks.iter().map(block).collect::<Vec<_>>())
    }

    /// The second passage of one long block starts with `start`, and the first ends with `end`.
    #[track_caller]
    fn check(page: Option<u32>, block: String, end: &str, start: &str) {
        let (text, map) = compose(&[(page, block)]);
        let snippets: Vec<String> = cut(&text, &map.spans).iter().map(|cut| cut.snippet(&text)).collect();
        assert!(snippets[0].ends_with(end), "{}", snippets[0]);
        assert!(snippets[1].starts_with(start), "{}", snippets[1]);
    }

    #[test]
    fn long_blocks_are_cut_at_the_coarsest_boundary() {
        check(None, "One line. Of text\n".repeat(200), "Of text", "One line");
        check(None, "A short sentence here. ".repeat(200), "here.", "A short");
        check(None, "火车每天早上出发。".repeat(200), "出发。", "火车");
        check(None, "seventeen ".repeat(400), "seventeen", "seventeen");
        let table = format!("| part | count |\n|---|---|\n{}", "| bolt | 4 |\n".repeat(200));
        check(None, table, "| 4 |", "| part | count |\n|---|---|\n…\n| bolt");
        check(Some(1), format!("Stock list\n{}", "bolt ".repeat(500)), "bolt", "Stock list\n…\nbolt");
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn passages_lose_nothing_and_keep_to_their_page(
            blocks in prop::collection::vec((prop::option::of(1..3u32), "[a#|é火。. \n-]{0,12}", 1..400usize), 0..6)
        ) {
            let blocks: Vec<_> = blocks.into_iter().map(|(page, text, times)| (page, text.repeat(times))).collect();
            let (text, map) = compose(&blocks);
            let mut kept = String::new();
            for cut in cut(&text, &map.spans) {
                prop_assert!(cut.range.len() <= LONGEST);
                prop_assert_eq!(map.span_at(cut.range.start).unwrap().page, cut.page);
                prop_assert_eq!(map.span_at(cut.range.end - 1).unwrap().page, cut.page);
                prop_assert!(cut.snippet(&text).ends_with(&text[cut.range.clone()]));
                prop_assert_eq!(cut.offset, text[..cut.range.start].chars().count());
                prop_assert_eq!(cut.line, 1 + text[..cut.range.start].matches('\n').count());
                kept.extend(text[cut.range].split_whitespace());
            }
            prop_assert_eq!(kept, text.split_whitespace().collect::<String>());
        }
    }
}
