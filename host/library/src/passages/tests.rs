use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use reigner_core::document::Block;

use super::*;
use crate::index::Passage;

fn passages(blocks: &[(Option<u32>, String)]) -> (String, Vec<Passage>) {
    let block =
        |(page, text): &(Option<u32>, String)| Block { text: text.clone(), page: *page, ..Block::default() };
    let (text, map) = SourceMap::compose(&blocks.iter().map(block).collect::<Vec<_>>());
    let cuts = cut(&text, &map);
    for cut in &cuts {
        let page = |byte| map.span_at(byte).unwrap().page;
        assert_eq!([page(cut.range.start), page(cut.range.end - 1)], [cut.span.page; 2]);
    }
    let context = Context::new(&text, &map, &cuts);
    let passages = cuts.iter().map(|cut| context.passage(cut)).collect();
    (text, passages)
}

/// The third passage of one long block starts with `start`, and the first ends with `end`.
#[track_caller]
fn check(page: Option<u32>, block: String, end: &str, start: &str) {
    let (_, passages) = passages(&[(page, block)]);
    let [first, third] = [0, 2].map(|at| show(&passages, &[at]).snippet);
    assert!(first.ends_with(&format!("{end}\n…\n")), "{first}");
    assert!(third.starts_with(start), "{third}");
}

#[test]
fn long_blocks_are_cut_at_the_coarsest_boundary_and_each_cut_is_marked() {
    check(None, "One line. Of text\n".repeat(300), "Of text", "\n…\nOne line");
    check(None, "A short sentence here. ".repeat(200), "here.", "\n…\nA short");
    check(None, "火车每天早上出发。".repeat(200), "出发。", "\n…\n火车");
    check(None, "seventeen ".repeat(400), "seventeen", "\n…\nseventeen");
    let table = format!("Stock\n\n| part | count |\n|---|---|\n{}", "| bolt | 4 |\n".repeat(600));
    check(None, table, "| 4 |", "Stock\n\n| part | count |\n|---|---|\n…\n| bolt");
    check(Some(1), format!("Stock list\n{}", "bolt ".repeat(900)), "bolt", "Stock list\n…\nbolt");
}

#[test]
fn a_table_is_whole_if_it_fits_and_truncated_if_not() {
    for (rows, truncated) in [(300, false), (600, true)] {
        let table = format!("| part | count |\n|---|---|\n{}", "| bolt | 4 |\n".repeat(rows));
        let (_, passages) =
            passages(&[(Some(1), table), (Some(1), "1".into()), (Some(2), "Page 2 of 2".into())]);
        let hit = show(&passages, &[passages.len() - 1]);
        assert_eq!((hit.truncated, hit.snippet.matches("bolt").count() < rows), (truncated, truncated));
        assert!(hit.snippet.ends_with("| 4 |\n\n1"), "a page's number is no passage: {}", hit.snippet);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn passages_lose_nothing_and_each_part_of_a_hit_is_where_it_says(
        blocks in prop::collection::vec((prop::option::of(1..3u32), any::<bool>(), "a[a#|é火。. \n-]{0,12}", 1..600usize), 0..6)
    ) {
        let block = |(page, is_table, text, times): (_, bool, String, _)| {
            (page, if is_table { format!("| a | b |\n|---|---|\n{}", format!("| {text} |\n").repeat(times)) } else { text.repeat(times) })
        };
        let (text, passages) = passages(&Vec::from_iter(blocks.into_iter().map(block)));
        let kept: String = passages.iter().flat_map(|passage| passage.body.text.split_whitespace()).collect();
        prop_assert_eq!(kept, text.split_whitespace().collect::<String>());
        for at in 0..passages.len() {
            let hit = show(&passages, &[at, at + 2]);
            for (part, place) in hit.placed_parts().unwrap() {
                let (start, _) = text.char_indices().nth(part.offset).unwrap();
                prop_assert!(text[start..].starts_with(&hit.snippet[place]));
                prop_assert_eq!(part.line, 1 + text[..start].matches('\n').count());
            }
        }
    }
}
