//! Measures, cuts and names text. Sizes are in characters.

pub const GAP: &str = "\n\n";

pub fn length(text: &str) -> usize {
    text.chars().count()
}

/// The start of `text` that fits `limit`. It ends after a word, so that no figure is changed, unless that would
/// lose over half, as in a script without spaces.
pub fn head(text: &str, limit: usize) -> &str {
    let Some((end, next)) = text.char_indices().nth(limit) else { return text };
    let gap = text[..end + next.len_utf8()].rfind(char::is_whitespace);
    text[..gap.filter(|at| *at > end / 2).unwrap_or(end)].trim_end()
}

/// Joins `pieces`, in order, into groups of at most `limit`, which is above 0. Only white space is lost.
pub fn pack(pieces: &[String], limit: usize) -> Vec<String> {
    let mut groups: Vec<(String, usize)> = Vec::new();
    for piece in pieces {
        let mut rest = piece.trim();
        while !rest.is_empty() {
            let part = head(rest, limit);
            rest = rest[part.len()..].trim_start();
            let size = length(part);
            match groups.last_mut() {
                Some((group, filled)) if *filled + GAP.len() + size <= limit => {
                    group.extend([GAP, part]);
                    *filled += GAP.len() + size;
                }
                _ => groups.push((part.to_owned(), size)),
            }
        }
    }
    groups.into_iter().map(|(group, _)| group).collect()
}

/// `text` as lower-case words joined by `_`, in any script. It may be empty.
pub fn slug(text: &str) -> String {
    // Not every other character: the vowel signs and joiners of some scripts are not alphanumeric.
    let is_gap = |c: char| {
        let may_part = c <= '\u{bf}' || matches!(c, '\u{2000}'..='\u{206f}' | '\u{3000}'..='\u{303f}');
        c.is_whitespace() || (may_part && !c.is_alphanumeric())
    };
    text.to_lowercase().split(is_gap).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}
