//! Turns a line from the order it is seen in into the order it is read in.

use unicode_normalization::char::is_combining_mark;

use crate::glyph::is_rtl;

/// Reorders `chars`, given left to right. Returns whether the line as a whole runs right to left.
pub fn to_logical(chars: &mut [char]) -> bool {
    let rtl = chars.iter().filter(|&&ch| is_rtl(ch)).count();
    if rtl == 0 {
        return false;
    }
    if rtl < chars.iter().filter(|&&ch| is_ltr(ch)).count() {
        for part in chars.split_mut(|&ch| is_ltr(ch)) {
            let ends = (part.iter().position(|&ch| is_rtl(ch)), part.iter().rposition(|&ch| is_rtl(ch)));
            if let (Some(first), Some(last)) = ends {
                reverse(&mut part[first..=last]);
            }
        }
        return false;
    }
    reverse(chars);
    true
}

fn is_ltr(ch: char) -> bool {
    ch.is_alphabetic() && !is_rtl(ch) && !is_combining_mark(ch)
}

/// Reverses right-to-left text, except for the figures and left-to-right phrases within it.
fn reverse(chars: &mut [char]) {
    let strong = |ch: char| is_ltr(ch) || ch.is_numeric();
    let mut at = 0;
    while at < chars.len() {
        if !strong(chars[at]) {
            at += 1;
            continue;
        }
        let mut end = at + 1;
        let mut lettered = is_ltr(chars[at]);
        while let Some(skip) = chars[end..].iter().position(|&ch| strong(ch) || is_rtl(ch)) {
            let between = &chars[end..end + skip];
            // Spaces hold words together, but part one figure from the next, and cell from cell.
            let parted = if lettered {
                between.windows(2).any(|pair| pair == [' ', ' '])
            } else {
                between.contains(&' ')
            };
            if parted || is_rtl(chars[end + skip]) && !matches!(chars[end + skip], '\u{66b}' | '\u{66c}') {
                break;
            }
            lettered |= is_ltr(chars[end + skip]);
            end += skip + 1;
        }
        end += usize::from(chars.get(end) == Some(&'%'));
        chars[at..end].reverse();
        at = end;
    }
    chars.reverse();
    // Some producers map a mirrored bracket to its shape and others to its meaning.
    for (open, close) in [('(', ')'), ('[', ']')] {
        let mut brackets = chars.iter().filter(|&&ch| ch == open || ch == close);
        if brackets.next() == Some(&close) && brackets.next_back() == Some(&open) {
            for ch in chars.iter_mut().filter(|ch| **ch == open || **ch == close) {
                *ch = if *ch == open { close } else { open };
            }
        }
    }
}
