//! Keeps what cases, models and documents wrote from being taken for markup.

use reigner_core::text::inert;

/// [`inert`] `text`, without the two other characters that XML forbids.
fn visible(text: &str) -> String {
    inert(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

pub(crate) fn one_line(text: &str) -> String {
    visible(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Markdown for a table's cell, or for anywhere in a line but its start.
///
/// Most people read it raw, so what cannot be markup, such as `late_fee` and `[1]`, is left alone.
pub(crate) fn inline(text: &str) -> String {
    let line = one_line(text);
    let mut escaped = String::with_capacity(line.len());
    for (at, c) in line.char_indices() {
        let before = &line[..at];
        let after = &line[at + c.len_utf8()..];
        let is_markup = match c {
            '\\' | '`' | '*' | '<' | '|' | '~' => true,
            '_' => !(before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric)),
            '(' => before.ends_with(']'),
            '&' => after.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '#').starts_with(';'),
            _ => false,
        };
        escaped.extend(is_markup.then_some('\\').into_iter().chain([c]));
    }
    escaped
}

/// A Markdown code block that `text` cannot close.
pub(crate) fn block(text: &str) -> String {
    let text = visible(text);
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{}\n{fence}", text.trim_end())
}

/// XML for an element's text or a quoted attribute.
pub(crate) fn xml(text: &str) -> String {
    let text = visible(text);
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use pulldown_cmark::{Event, Options, Parser};

    use super::*;

    const MARKUP: &str = r"([\[\]()<>|*_`~\\&;#!:\n a1-]|amp;|```|\]\(|<b>){0,16}";

    /// The text that a reader sees, and how many other things the parser found.
    fn read(markdown: &str) -> (String, usize) {
        let mut text = String::new();
        let mut others = 0;
        for event in Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
            match event {
                Event::Text(part) => text += &part,
                _ => others += 1,
            }
        }
        (text, others)
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_parser_reads_back_the_text_and_nothing_else(text in MARKUP) {
            let cell = |content: &str| read(&format!("| {content} |\n|---|\n"));
            prop_assert_eq!(cell(&inline(&text)), (one_line(&text), cell("a").1));
            prop_assert_eq!(read(&block(&text)), (format!("{}\n", text.trim_end()), 2));
        }
    }
}
