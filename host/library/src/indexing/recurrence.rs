//! Which pages hold a document's main tables.
//!
//! A report's text quotes its main tables, and its other tables break their figures down. So a main table is one whose
//! figures recur on other pages, much as an important web page is one that others link to.

use reigner_core::source_map::SourceMap;
use rustc_hash::{FxHashMap, FxHashSet};

use reigner_core::year::is_year;

/// A figure of fewer significant digits recurs by chance.
const LEAST_DIGITS: usize = 3;
/// The most other pages that one figure counts for.
const MOST_PER_FIGURE: usize = 4;

/// For each page, how many times the figures of its tables are on another page.
pub fn recurrences(text: &str, map: &SourceMap) -> FxHashMap<u32, u32> {
    let mut counts = FxHashMap::default();
    if map.tables.is_empty() {
        return counts;
    }
    let mut pages_with: FxHashMap<&str, FxHashSet<u32>> = FxHashMap::default();
    for span in &map.spans {
        let Some(page) = span.page else { continue };
        for figure in figures(&text[span.start..span.end]) {
            pages_with.entry(figure).or_default().insert(page);
        }
    }
    let mut in_tables = FxHashSet::default();
    for table in &map.tables {
        let Some(page) = map.span_at(table.start).and_then(|span| span.page) else { continue };
        in_tables.extend(figures(&text[table.start..table.end]).map(|figure| (page, figure)));
    }
    for (page, figure) in in_tables {
        let others = pages_with.get(figure).map_or(0, |pages| pages.len() - 1);
        *counts.entry(page).or_default() += others.min(MOST_PER_FIGURE) as u32;
    }
    counts
}

fn figures(text: &str) -> impl Iterator<Item = &str> {
    let numbers = text.split(|c: char| !c.is_ascii_digit() && c != ',' && c != '.');
    numbers.map(|number| number.trim_matches([',', '.'])).filter(|number| {
        let significant = number.trim_matches(['0', ',', '.']).bytes().filter(u8::is_ascii_digit).count();
        significant >= LEAST_DIGITS && !is_year(number)
    })
}

#[cfg(test)]
mod tests {
    use reigner_core::document::Block;

    use super::*;

    #[test]
    fn only_a_tables_telling_figures_count() {
        let pages =
            ["| 2031 | Fares |\n|---|---|\n| 1,000 | 9,125 |", "In 2031, 1,000 paid 9,125.", "Of 9,125"];
        let block =
            |(page, text): (u32, &str)| Block { text: text.into(), page: Some(page), ..Block::default() };
        let (text, map) = SourceMap::compose(&Vec::from_iter((1..).zip(pages).map(block)));
        assert_eq!(Vec::from_iter(recurrences(&text, &map)), [(1, 2)]);
    }
}
