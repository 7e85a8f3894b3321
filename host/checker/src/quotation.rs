//! The words that an answer puts in quotation marks.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::quote::holds;
use crate::text::pattern;

/// The places of the quoted words in `text`, without their marks. The mark of `5"` opens nothing.
pub(crate) fn quotations(text: &str) -> impl Iterator<Item = Range<usize>> {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"“([^“”\n]+)”|(?:^|[\s(\[*_:—|])"([^"\s][^"\n]*)"|„([^„“\n]+)“|«([^«»\n]+)»|「([^「」\n]+)」"#,
        )
    });
    let quoted = QUOTED.captures_iter(text).filter_map(|found| found.iter().skip(1).flatten().next());
    quoted.filter(|words| words.as_str().contains(char::is_alphabetic)).map(|words| words.range())
}

/// Whether `text` has these words. A writer may leave some out with `…`, and add their own in square brackets.
pub(crate) fn is_in(text: &str, quotation: &str) -> bool {
    static GAP: LazyLock<Regex> = LazyLock::new(|| pattern(r"…|\.\.\.|\p{L}*\[[^\]]*\]\p{L}*"));
    let pieces = GAP.split(quotation).map(|piece| piece.trim_matches([' ', '?', '!', ':']));
    pieces.filter(|piece| piece.contains(char::is_alphanumeric)).all(|piece| holds(text, piece))
}
