//! Fits text into sizes that are counted in characters.

pub const SEPARATOR: &str = "\n\n";

/// Joins `pieces`, in order, into windows of at most `limit`. Only a piece that is too long by itself is split,
/// and only white space is lost.
pub fn pack(pieces: &[String], limit: usize) -> Vec<String> {
    let mut windows: Vec<String> = Vec::new();
    let mut filled = 0;
    for piece in pieces {
        let mut rest = piece.trim();
        while !rest.is_empty() {
            let part = head(rest, limit, &[SEPARATOR, "\n"]);
            rest = rest[part.len()..].trim_start();
            let length = part.chars().count();
            match windows.last_mut() {
                Some(window) if filled + SEPARATOR.len() + length <= limit => {
                    window.extend([SEPARATOR, part]);
                    filled += SEPARATOR.len() + length;
                }
                _ => {
                    windows.push(part.to_owned());
                    filled = length;
                }
            }
        }
    }
    windows
}

/// The start of `text` that fits `limit`. It ends at the first kind of `breaks` that is in its second half, or
/// else after a word, or else, as in a script without spaces, at the limit.
pub fn head<'a>(text: &'a str, limit: usize, breaks: &[&str]) -> &'a str {
    let Some((end, next)) = text.char_indices().nth(limit) else { return text };
    // A break just past the limit lets the last word in.
    let seen = &text[..end + next.len_utf8()];
    let ends = breaks.iter().map(|mark| seen.rfind(mark)).chain([seen.rfind(char::is_whitespace)]);
    text[..ends.flatten().find(|at| *at > end / 2).unwrap_or(end)].trim_end()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(pages: &[&str], limit: usize, expected: &[&str]) {
        let pages: Vec<String> = pages.iter().map(|page| (*page).to_owned()).collect();
        assert_eq!(pack(&pages, limit), expected);
    }

    #[test]
    fn pages_are_packed_and_only_an_oversized_one_is_split() {
        check(&["ash", "elm", "oak"], 8, &["ash\n\nelm", "oak"]);
        check(&["", " \n", "ash", "\t"], 8, &["ash"]);
        check(&["ash", "elm oak"], 8, &["ash", "elm oak"]);
        check(&["ash elm oak yew fir"], 7, &["ash elm", "oak yew", "fir"]);
        check(&["ash elm\na oak"], 10, &["ash elm", "a oak"]);
        check(&["松竹梅桜楓"], 2, &["松竹", "梅桜", "楓"]);
        check(&["a b"], 1, &["a", "b"]);
    }
}
