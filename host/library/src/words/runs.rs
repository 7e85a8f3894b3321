//! Splits text into runs of letters and of digits, and notices where several runs make one identifier.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Between two runs, these make one identifier or one hyphenated word of them.
const JOINERS: [char; 5] = ['-', '\u{2010}', '.', '_', '@'];
/// Stands between the runs of an identifier, whatever joined them.
pub const JOINT: char = '=';

#[derive(Clone, Copy, PartialEq)]
pub enum Run {
    Letters,
    Digits,
    /// Of a script without spaces.
    Unspaced,
    /// The runs before it once more, as one word: `WiFi` after `Wi-Fi`, and `US` after `U.S.`.
    Joined,
    /// The runs before it once more, with a [`JOINT`] between them: `KX=4410=B` after `KX-4410-B`.
    Identifier,
}

/// Calls `found` with each run, without ligatures, optional marks or thousands separators.
pub fn runs(text: &str, mut found: impl FnMut(&str, Run)) {
    let mut compound = Compound::default();
    for chunk in text.split_ascii_whitespace() {
        if chunk.bytes().all(|byte| byte.is_ascii_alphabetic()) {
            found(chunk, Run::Letters);
        } else if chunk.is_ascii() {
            split(chunk, &mut compound, &mut found);
        } else {
            split(&normalise(chunk), &mut compound, &mut found);
        }
    }
}

fn normalise(chunk: &str) -> String {
    // `™` would decompose into letters and join the word before it. Hindi writes a nasal vowel with either sign.
    let replace = |c| match c {
        '™' | '℠' => ' ',
        '\u{901}' => '\u{902}',
        other => other,
    };
    chunk.chars().map(replace).nfkd().filter(|c| !is_optional(*c)).nfc().collect()
}

/// Whether writers put this character in or leave it out, and mean the same word.
fn is_optional(c: char) -> bool {
    match c {
        // Soft hyphens, joiners and variation selectors.
        '\u{ad}' | '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}' => true,
        // The vowel points of Hebrew, Arabic and Syriac, Arabic's stretching stroke, and the nukta of Devanagari.
        '\u{591}'..='\u{5c7}' => is_combining_mark(c),
        '\u{640}' | '\u{64b}'..='\u{652}' | '\u{670}' | '\u{730}'..='\u{74a}' | '\u{93c}' => true,
        _ => false,
    }
}

fn split(chunk: &str, compound: &mut Compound, found: &mut impl FnMut(&str, Run)) {
    let mut rest = chunk;
    while let Some(first) = rest.chars().next() {
        let Some(kind) = classify(first) else {
            rest = &rest[first.len_utf8()..];
            if JOINERS.contains(&first) && compound.runs > 0 && rest.starts_with(char::is_alphanumeric) {
                compound.joiners.push(first);
            } else {
                compound.finish(found);
            }
            continue;
        };
        let (run, after) = rest.split_at(run_length(rest, kind));
        rest = after;
        let without_commas = run.contains(',').then(|| run.replace(',', ""));
        let run = without_commas.as_deref().unwrap_or(run);
        if kind == Run::Unspaced {
            compound.finish(found);
        } else {
            compound.push(run);
        }
        found(run, kind);
    }
    compound.finish(found);
}

/// In bytes, of the run that `text` starts with.
fn run_length(text: &str, kind: Run) -> usize {
    let separates_thousands = |at: usize| {
        kind == Run::Digits
            && text[at..].starts_with(',')
            && text[at + 1..].bytes().take_while(u8::is_ascii_digit).count() == 3
    };
    let end = text.char_indices().find(|(at, c)| classify(*c) != Some(kind) && !separates_thousands(*at));
    let length = end.map_or(text.len(), |(at, _)| at);
    // `C++` and `F#` are not the letters that they start with.
    let is_sign = |sign: &&str| {
        text[length..].strip_prefix(*sign).is_some_and(|after| !after.starts_with(char::is_alphabetic))
    };
    let sign = ["++", "#"].into_iter().find(is_sign).filter(|_| kind == Run::Letters && length == 1);
    length + sign.map_or(0, str::len)
}

fn classify(c: char) -> Option<Run> {
    Some(match c {
        'a'..='z' | 'A'..='Z' => Run::Letters,
        '0'..='9' => Run::Digits,
        '\0'..='\x7f' => return None,
        _ if !c.is_alphanumeric() && !is_combining_mark(c) => return None,
        // Thai, Lao, Myanmar, Khmer, kana, Han, and Hangul, whose words take particles without a space.
        '\u{e00}'..='\u{eff}'
        | '\u{1000}'..='\u{109f}'
        | '\u{1780}'..='\u{17ff}'
        | '\u{3005}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}'
        | '\u{20000}'..='\u{3ffff}' => Run::Unspaced,
        _ if c.is_numeric() => Run::Digits,
        _ => Run::Letters,
    })
}

/// The runs that have followed each other with nothing but joiners between them.
#[derive(Default)]
struct Compound {
    text: String,
    runs: usize,
    joiners: String,
}

impl Compound {
    fn push(&mut self, run: &str) {
        self.text.extend((self.runs > 0).then_some(JOINT));
        self.text.push_str(run);
        self.runs += 1;
    }

    fn finish(&mut self, found: &mut impl FnMut(&str, Run)) {
        // Two runs with nothing between them, as in `FY2018`, are found well enough as a pair.
        if self.runs > 2 || !self.joiners.is_empty() {
            let is_words = !self.text.contains(char::is_numeric);
            let is_hyphenated = is_words && !self.joiners.contains(['.', '_', '@']);
            let is_initials = is_words && self.text.chars().count() < 2 * self.runs;
            if is_initials || (is_hyphenated && self.runs == 2) {
                found(&self.text.replace(JOINT, ""), Run::Joined);
            } else if !is_hyphenated {
                // `v3.10.2` is the version `3.10.2`.
                let is_version = !is_words && matches!(self.text.split_once(JOINT), Some(("v" | "V", _)));
                found(&self.text[if is_version { 2 } else { 0 }..], Run::Identifier);
            }
        }
        self.text.clear();
        self.joiners.clear();
        self.runs = 0;
    }
}
