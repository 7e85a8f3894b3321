//! Cuts a text into passages: at blocks where it can, else at lines, sentences, words or characters.

use std::ops::Range;

use reigner_core::source_map::Span;
use unicode_segmentation::UnicodeSegmentation;

/// The longest passage, in bytes.
pub const LONGEST: usize = 1500;
/// The most that is shown of a page's opening, and of a table's header, in bytes.
pub const LONGEST_LEAD: usize = 400;
/// On a page, a heading starts a new passage only after this much, since loaders guess at headings there.
const SHORTEST_ON_A_PAGE: usize = 600;

#[derive(Debug)]
pub struct Cut<'a> {
    pub range: Range<usize>,
    pub page: Option<u32>,
    pub headings: &'a [String],
    /// The start of the page, if this passage is not it.
    pub opening: Option<Range<usize>>,
    /// The header of the table that this passage starts inside.
    pub header: Option<Range<usize>>,
}

impl Cut<'_> {
    /// The passage, after whatever is needed to read it, with a line holding only `…` at each gap.
    pub fn snippet(&self, text: &str) -> String {
        let mut leads: Vec<Range<usize>> = self.opening.iter().chain(&self.header).cloned().collect();
        leads.sort_by_key(|lead| lead.start);
        leads.dedup_by(|later, earlier| {
            let overlaps = later.start <= earlier.end;
            if overlaps {
                earlier.end = earlier.end.max(later.end);
            }
            overlaps
        });
        leads.push(self.range.clone());
        leads.into_iter().map(|part| &text[part]).collect::<Vec<_>>().join("\n…\n")
    }
}

/// One span for all of a text that has no map.
pub fn whole(text: &str) -> Vec<Span> {
    vec![Span { start: 0, end: text.len(), page: None, headings: Vec::new(), locator: Default::default() }]
}

/// `spans` must lie in `text`, in order.
pub fn cut<'a>(text: &str, spans: &'a [Span]) -> Vec<Cut<'a>> {
    let mut cuts: Vec<Cut> = Vec::new();
    // A passage that holds only headings so far belongs with what follows.
    let mut only_headings = false;
    for span in spans {
        let mut pieces = Vec::new();
        split(text, span.start..span.end, 0, &mut pieces);
        for range in pieces {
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
                cuts.push(Cut {
                    range,
                    page: span.page,
                    headings: &span.headings,
                    opening: None,
                    header: None,
                });
                only_headings = is_heading;
            }
        }
    }
    add_openings(text, &mut cuts);
    add_headers(text, &mut cuts);
    cuts
}

/// Adds `range` to `pieces` in parts that each fit a passage, cut at the coarsest boundary from `level` on.
fn split(text: &str, range: Range<usize>, level: u8, pieces: &mut Vec<Range<usize>>) {
    let part = text[range.clone()].trim_end();
    let start = range.start + part.len() - part.trim_start_matches(['\n', '\r']).len();
    let part = part.trim_start_matches(['\n', '\r']);
    if part.len() <= LONGEST {
        pieces.extend((!part.is_empty()).then_some(start..start + part.len()));
        return;
    }
    let lengths: Vec<usize> = match level {
        0 => part.split_inclusive("\n\n").map(str::len).collect(),
        1 => part.split_inclusive('\n').map(str::len).collect(),
        2 => part.split_sentence_bounds().map(str::len).collect(),
        3 => part.split_inclusive([' ', '\t', '，', '、', '；']).map(str::len).collect(),
        _ => part.chars().map(char::len_utf8).collect(),
    };
    lengths.into_iter().fold(start, |at, length| {
        split(text, at..at + length, level + 1, pieces);
        at + length
    });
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

fn add_headers(text: &str, cuts: &mut [Cut]) {
    // `| - | - |` is a row of dashes that stand for nothing, not a rule.
    let is_rule = |line: &str| {
        (line.contains("--") || line.contains("|-")) && line.trim().chars().all(|c| "|-: ".contains(c))
    };
    let mut cuts = cuts.iter_mut().peekable();
    let (mut header, mut previous, mut at) = (None::<Range<usize>>, 0, 0);
    let mut lines = text.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        let end = at + line.len();
        let is_row = line.trim_start().starts_with('|');
        // A loader may give one table as several blocks, so a blank line does not end it.
        if !line.trim().is_empty() && (!is_row || lines.peek().is_some_and(|next| is_rule(next))) {
            header = None;
        }
        if is_row && is_rule(line) {
            header = Some(lead(text, previous..end));
        }
        while let Some(cut) = cuts.next_if(|cut| cut.range.start < end) {
            cut.header = header.clone().filter(|header| !header.is_empty() && header.end <= cut.range.start);
        }
        (previous, at) = (at, end);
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
                kept.extend(text[cut.range].split_whitespace());
            }
            prop_assert_eq!(kept, text.split_whitespace().collect::<String>());
        }
    }
}
