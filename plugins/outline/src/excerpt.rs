//! The opening of a text, cut where no word or figure is changed by it.

use reigner_sdk::Block;

/// At most `limit` characters from the start of `blocks`.
pub fn lead(blocks: &[Block], limit: usize) -> String {
    let texts = blocks.iter().map(|block| block.text.trim_end()).filter(|text| !text.is_empty());
    let text: String = texts.flat_map(|text| text.chars().chain(['\n'; 2])).take(limit + 1).collect();
    let Some((end, _)) = text.char_indices().nth(limit) else { return text.trim_end().to_owned() };
    let places = || text.char_indices().rev();
    let ends_sentence = |&(at, c): &(usize, char)| {
        let before = &text[..at];
        (c.is_whitespace() && before.ends_with(['.', '!', '?', '।', '؟']))
            || before.ends_with(['。', '！', '？'])
            || (c == '\n' && before.ends_with(['\n', '|']))
    };
    let in_second_half = |&(at, _): &(usize, char)| at >= end / 2;
    let cut = places()
        .take_while(in_second_half)
        .find(ends_sentence)
        .or_else(|| places().take_while(in_second_half).find(|(_, c)| c.is_whitespace()))
        // Some scripts put no spaces between words.
        .or_else(|| places().find(|&(at, c)| c.is_whitespace() || is_between_words(&text[..at], c)));
    text[..cut.map_or(0, |(at, _)| at)].trim_end().to_owned()
}

fn is_between_words(before: &str, next: char) -> bool {
    // Thai to Myanmar, Khmer, and the Chinese and Japanese scripts.
    let unspaced =
        |c: char| matches!(c, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{2e80}'..='\u{9fff}');
    unspaced(next) && before.ends_with(unspaced)
}
