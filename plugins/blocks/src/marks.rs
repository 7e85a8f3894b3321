//! How every loader writes what is not plain text on the page: struck and hidden words, comments and links.

use reigner_sdk::Block;

use crate::{one_line, table_row};

const STRUCK: &str = "~~";
const HIDDEN_OPEN: &str = "⟦hidden: ";
const HIDDEN_CLOSE: &str = "⟧";

/// `text` as the page shows it struck out. The host lets no such words back a claim.
pub fn struck(text: &str) -> String {
    // A tilde beside the mark would make it a code fence, so it becomes the tilde operator.
    marked(&text.replace(STRUCK, "").replace('~', "∼"), STRUCK, STRUCK)
}

/// `text` as words that the file has and the page does not show. The host lets no such words back a claim.
pub fn hidden(text: &str) -> String {
    marked(&text.replace(HIDDEN_OPEN, "").replace(HIDDEN_CLOSE, ""), HIDDEN_OPEN, HIDDEN_CLOSE)
}

/// As [`hidden`], for text that may have tables, in which each cell needs a mark of its own.
pub fn hidden_markdown(text: &str) -> String {
    let hide = |line: &str| match line.strip_prefix('|').and_then(|row| row.strip_suffix('|')) {
        Some(row) if row.split('|').all(|cell| cell == " --- ") => line.to_owned(),
        Some(row) => table_row(row.split('|').map(hidden).collect::<Vec<_>>().iter().map(String::as_str)),
        None => hidden(line),
    };
    text.lines().map(hide).collect::<Vec<_>>().join("\n")
}

/// A cell's text without the mark that hides or strikes all of it.
pub(crate) fn unmarked(cell: &str) -> &str {
    let inside = |open, close| cell.strip_prefix(open)?.strip_suffix(close);
    inside(HIDDEN_OPEN, HIDDEN_CLOSE).or_else(|| inside(STRUCK, STRUCK)).unwrap_or(cell)
}

/// Marks each line by itself, and leaves the white space at its ends outside.
fn marked(text: &str, open: &str, close: &str) -> String {
    let mark = |line: &str| {
        let words = line.trim();
        if words.is_empty() {
            return line.to_owned();
        }
        let lead = &line[..line.len() - line.trim_start().len()];
        let tail = &line[line.trim_end().len()..];
        format!("{lead}{open}{words}{close}{tail}")
    };
    text.split_inclusive('\n').map(mark).collect()
}

/// A reviewer's comment. `subject` says what it is on, where its place in the text does not.
pub fn comment(subject: Option<&str>, author: Option<&str>, text: &str) -> Block {
    let subject = subject.map(|subject| format!(" on {subject}")).unwrap_or_default();
    let author = author.filter(|author| !author.trim().is_empty());
    let author = author.map(|author| format!(" by {author}")).unwrap_or_default();
    Block::new(one_line(&format!("Comment{subject}{author}: {text}"))).at("annotation", "comment")
}

/// Where a link with these `words` leads, unless they say so themselves or are not in force.
///
/// The block follows the link's paragraph or table. Inside a sentence, an address would break quotes.
pub fn link(words: &str, target: &str) -> Option<Block> {
    let words = one_line(words);
    let target = one_line(target);
    let address = target.split_once(':').map_or(&*target, |(_, rest)| rest).trim_matches('/');
    let is_needed = !words.is_empty() && unmarked(&words) == words && !words.contains(address);
    is_needed.then(|| Block::new(format!("[{words}]: {target}")).at("annotation", "link"))
}
