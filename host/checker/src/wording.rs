//! Telling that an answer repeats a stretch of a cited line, as it does with a label such as "due after 5 years".

use crate::figure::{Figure, Spacing, figures, is_spaced_letter};
use crate::text::ByteSet;

/// How many letters must be the same around a figure. A short word, such as "of" or "was", is beside most.
const TELLING_LETTERS: usize = 4;
/// What a neighbouring figure counts for, in letters.
const FIGURE_LETTERS: usize = 2;

#[derive(PartialEq)]
enum Token {
    Word(String),
    Figure { digits: String, scale: i32, percent: bool },
}

/// A text's words and figures, each with its offset.
pub(crate) struct Wording(Vec<(usize, Token)>);

impl Wording {
    /// Leaves out the figures that `skipped` covers.
    pub fn of(text: &str, skipped: &ByteSet) -> Self {
        let mut tokens = Vec::new();
        let mut at = 0;
        for Figure { span, numeral, scale, percent, .. } in figures(text, Spacing::Tight) {
            push_words(&mut tokens, at, &text[at..span.start]);
            if !skipped.covers(&numeral.span) {
                tokens.push((span.start, Token::Figure { digits: numeral.canonical, scale, percent }));
            }
            at = span.end;
        }
        push_words(&mut tokens, at, &text[at..]);
        Self(tokens)
    }

    /// Whether it has this figure anywhere.
    pub fn has(&self, figure: &Figure) -> bool {
        let Figure { numeral, scale, percent, .. } = figure.clone();
        let wanted = Token::Figure { digits: numeral.canonical, scale, percent };
        self.0.iter().any(|(_, token)| *token == wanted)
    }

    /// Whether `line` has the figure that starts at `offset` here, among the same words.
    pub fn repeats(&self, offset: usize, line: &Self) -> bool {
        let Ok(here) = self.0.binary_search_by_key(&offset, |(start, _)| *start) else { return false };
        (0..line.0.len()).filter(|there| line.0[*there].1 == self.0[here].1).any(|there| {
            let before = shared(self.0[..here].iter().rev(), line.0[..there].iter().rev());
            before + shared(self.0[here + 1..].iter(), line.0[there + 1..].iter()) >= TELLING_LETTERS
        })
    }
}

/// In a script without spaces, each character is a word.
fn push_words(tokens: &mut Vec<(usize, Token)>, offset: usize, text: &str) {
    for (at, c) in text.char_indices().filter(|(_, c)| c.is_alphabetic()) {
        match tokens.last_mut() {
            Some((_, Token::Word(word))) if is_spaced_letter(c) && text[..at].ends_with(is_spaced_letter) => {
                word.extend(c.to_lowercase());
            }
            _ => tokens.push((offset + at, Token::Word(c.to_lowercase().collect()))),
        }
    }
}

/// How many letters two runs of tokens start with in common, as far as it matters.
fn shared<'a>(
    a: impl Iterator<Item = &'a (usize, Token)>,
    b: impl Iterator<Item = &'a (usize, Token)>,
) -> usize {
    let letters = |token: &Token| match token {
        Token::Word(word) => word.chars().count(),
        Token::Figure { .. } => FIGURE_LETTERS,
    };
    a.zip(b).take(TELLING_LETTERS).take_while(|(a, b)| a.1 == b.1).map(|(a, _)| letters(&a.1)).sum()
}
