//! Cuts a row of words into the phrases that could be cells, and tells figures from text.

use crate::float::larger;
use crate::lines::is_justified;
use crate::rules::Rules;
use crate::words::Word;

pub const CURRENCIES: &str = "$€£¥₹₩₽₪¢";
pub const SUFFIXES: &str = "%)‰";
const BULLETS: &str = "•·●⚫▪◼◦○■□➢⮚►▶‣◆❖";
/// The narrowest gap between two cells, in ems, and that between two figures.
const CELL_GAP: f32 = 0.8;
const FIGURE_GAP: f32 = 0.45;
/// Words that number a caption or a heading.
const NUMBERED: [&str; 9] =
    ["table", "figure", "fig.", "exhibit", "item", "note", "chart", "section", "article"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Text,
    Figure,
    /// A year or a date in digits, which is as likely to be a heading as a value.
    Period,
    /// What stands for a missing figure, such as a dash.
    Nil,
}

/// Words with no wide gap between them. Never empty.
#[derive(Clone, Copy)]
pub struct Phrase<'a> {
    pub words: &'a [Word<'a>],
    /// Its edges. A figure's are without its currency sign and its footnote mark, which do not line up.
    pub left: f32,
    pub right: f32,
    pub kind: Kind,
}

/// One row of words, as phrases.
pub struct Strip<'a> {
    pub words: &'a [Word<'a>],
    /// Empty for a line that is typed with dashes.
    pub phrases: Vec<Phrase<'a>>,
    pub y: f32,
    pub size: f32,
    /// Whether it is a number or a name and then text, as an item of a list or a caption is.
    pub is_item: bool,
}

impl<'a> Phrase<'a> {
    pub fn new(words: &'a [Word<'a>]) -> Self {
        let mut core = without_marks(words);
        if let [sign, rest @ ..] = core
            && !rest.is_empty()
            && is_prefix(sign)
        {
            core = rest;
        }
        let is_part = |word: &&Word<'_>| kind(word) != Kind::Nil;
        let kind = match core.iter().find(is_part).map(kind) {
            None => Kind::Nil,
            Some(_) if core.iter().any(|word| kind(word) == Kind::Text) => Kind::Text,
            Some(first) => first,
        };
        let edges = if kind == Kind::Text { words } else { core };
        Self {
            words,
            left: edges[0].left,
            right: edges.iter().map(|word| word.right).fold(f32::MIN, larger),
            kind,
        }
    }

    pub fn centre(&self) -> f32 {
        (self.left + self.right) / 2.0
    }

    pub fn chars(&self) -> impl DoubleEndedIterator<Item = char> + use<'a> {
        self.words.iter().flat_map(Word::chars)
    }

    pub fn starts_with(&self, test: impl Fn(char) -> bool) -> bool {
        test(self.words[0].glyphs[0].ch)
    }

    pub fn ends_with(&self, chars: &str) -> bool {
        self.chars().next_back().is_some_and(|ch| chars.contains(ch))
    }

    pub fn is_bold(&self) -> Option<bool> {
        self.words.iter().find_map(|word| word.glyphs[0].bold)
    }

    pub fn is_bulleted(&self) -> bool {
        self.words.len() > 1 && is_only(&self.words[0], BULLETS)
    }

    /// Whether `next` was drawn straight after it.
    pub fn is_drawn_before(&self, next: &Phrase<'_>) -> bool {
        self.words.iter().map(|word| word.order + 1).max() == next.words.iter().map(|word| word.order).min()
    }

    /// Whether it starts as "Table 3" does.
    pub fn is_numbered_title(&self) -> bool {
        let [name, number, ..] = self.words else { return false };
        NUMBERED.iter().any(|it| name.chars().map(|ch| ch.to_ascii_lowercase()).eq(it.chars()))
            && number.chars().any(char::is_numeric)
    }

    /// Whether it only numbers or names what follows it: `(a)`, `3.1`, `Note:` or `Table 3.`.
    fn is_marker(&self) -> bool {
        let letters = self.chars().filter(|ch| ch.is_alphabetic()).count();
        match self.words {
            [word] if word.glyphs.len() <= 8 && self.kind != Kind::Period => {
                letters == 0
                    || word.glyphs.len() == 1
                    || self.ends_with(".):") && letters <= 4
                    || self.ends_with(":")
            }
            [_, _] if self.is_numbered_title() => true,
            _ => self.words.len() <= 2 && self.ends_with(":"),
        }
    }
}

impl<'a> Strip<'a> {
    pub fn new(words: &'a [Word<'a>], rules: &Rules) -> Self {
        let main =
            words.iter().fold(&words[0], |main, word| if word.size > 1.1 * main.size { word } else { main });
        let mut strip = Self { words, phrases: Vec::new(), y: main.y, size: main.size, is_item: false };
        if words.iter().all(|word| word.glyphs.len() > 3 && is_only(word, "-_=─")) {
            return strip;
        }
        let mut start = 0;
        let mut is_prose = None;
        for at in 1..words.len() {
            let is_cut = match gap(words, at, rules) {
                Gap::None => false,
                Gap::Wide => !*is_prose.get_or_insert_with(|| words.len() > 3 && is_justified(words)),
                Gap::Border => true,
            };
            if is_cut {
                strip.phrases.push(Phrase::new(&words[start..at]));
                start = at;
            }
        }
        strip.phrases.push(Phrase::new(&words[start..]));
        strip.is_item =
            matches!(&strip.phrases[..], [marker, text] if text.kind == Kind::Text && marker.is_marker());
        strip
    }

    pub fn left(&self) -> f32 {
        self.words[0].left
    }

    pub fn right(&self) -> f32 {
        self.words[self.words.len() - 1].right
    }

    pub fn has_cells(&self) -> bool {
        self.phrases.len() > 1 && !self.is_item
    }

    pub fn has_figure(&self) -> bool {
        self.phrases.iter().skip(1).any(|phrase| phrase.kind == Kind::Figure)
    }

    /// Whether it is mostly figures after its first cell.
    pub fn is_numeric(&self) -> bool {
        let values =
            self.phrases.iter().skip(1).filter(|it| matches!(it.kind, Kind::Figure | Kind::Nil)).count();
        self.has_figure() && 2 * values + 1 >= self.phrases.len()
    }

    pub fn is_bold(&self) -> bool {
        let mut weights = self.phrases.iter().filter_map(Phrase::is_bold).peekable();
        weights.peek().is_some() && weights.all(|is_bold| is_bold)
    }

    /// How far below `above` it is, in ems.
    pub fn drop_from(&self, above: &Self) -> f32 {
        (self.y - above.y) / larger(self.size, above.size)
    }

    /// The heights between which a line would part it from `above`.
    pub fn space_from(&self, above: &Self) -> (f32, f32) {
        (above.y, self.y - 0.5 * self.size)
    }
}

/// Without the footnote marks and the signs, such as `%`, that hang at their end.
pub fn without_marks<'a>(mut words: &'a [Word<'a>]) -> &'a [Word<'a>] {
    while let [.., before, last] = words
        && (is_footnote_mark(before, last) || is_only(last, SUFFIXES))
    {
        words = &words[..words.len() - 1];
    }
    words
}

enum Gap {
    None,
    /// Between cells, unless the line is justified prose.
    Wide,
    Border,
}

/// What lies between the word `at` and the one before it.
fn gap(words: &[Word<'_>], at: usize, rules: &Rules) -> Gap {
    let before = &words[at - 1];
    let word = &words[at];
    let ems = (word.left - before.right) / larger(before.size, word.size);
    let is_value = |word: &Word<'_>| kind(word) != Kind::Text && !is_prefix(word) && !is_only(word, SUFFIXES);
    let is_ruled = || rules.vertical.crosses(before.right - 0.5, word.left + 0.5, word.y - 0.3 * word.size);
    if word.is_led {
        return Gap::Border;
    }
    if ems < CELL_GAP && before.glyphs[0].ch.is_alphabetic() && word.glyphs[0].ch.is_alphabetic() {
        return if is_ruled() { Gap::Border } else { Gap::None };
    }
    // A sign after its figure, as in `12 €`, is close to it.
    let is_suffix = |at: usize| {
        at > 0
            && words[at].glyphs[0].ch != '$'
            && is_value(&words[at - 1])
            && words[at].left - words[at - 1].right < FIGURE_GAP * words[at].size
    };
    let starts_figure =
        |at: usize| is_prefix(&words[at]) && words.get(at + 1).is_some_and(is_value) && !is_suffix(at);
    let is_bullet = is_only(before, BULLETS) && ems < 4.0 || is_only(before, "☐☑☒■") && ems < 1.5;
    if starts_figure(at - 1)
        || is_only(word, SUFFIXES) && ems < 1.5 && is_value(before)
        || is_footnote_mark(before, word) && ems < 1.5
    {
        Gap::None
    } else if is_ruled() {
        Gap::Border
    } else if is_bullet && kind(word) == Kind::Text {
        Gap::None
    } else if starts_figure(at)
        && ems > 0.1
        && (is_value(before) || words[at + 1].left - before.right > 1.5 * word.size)
    {
        Gap::Border
    } else if ems > CELL_GAP {
        Gap::Wide
    } else if ems > 0.15 && is_value(before) && is_value(word) && are_two_figures(before, word, ems) {
        Gap::Border
    } else {
        Gap::None
    }
}

/// In a crowded table figures are only a space apart, but so are the groups of `15 455` and the parts of `12 (3%)`.
fn are_two_figures(before: &Word<'_>, word: &Word<'_>, ems: f32) -> bool {
    let has_separator = |word: &Word<'_>| {
        word.glyphs.windows(2).any(|pair| matches!(pair[0].ch, ',' | '.') && pair[1].ch.is_numeric())
    };
    let ends_in_digit =
        before.chars().next_back().is_some_and(|ch| ch.is_numeric() || ch == ')' || ch == '%');
    let is_bracketed = word.glyphs[0].ch == '(';
    ends_in_digit
        && kind(word) != Kind::Nil
        && (ems > FIGURE_GAP || !is_bracketed && has_separator(before) && has_separator(word))
}

fn kind(word: &Word<'_>) -> Kind {
    let first = word.glyphs[0].ch;
    if first.is_alphabetic() && !word.chars().take(3).skip(1).any(|ch| ch == '$') {
        let is = |text: &&str| word.chars().map(|ch| ch.to_ascii_lowercase()).eq(text.chars());
        let is_nil =
            matches!(first, 'n' | 'N') && ["n/a", "n.a.", "na", "nm", "n/m", "n.m.", "nil"].iter().any(is);
        return if is_nil { Kind::Nil } else { Kind::Text };
    }
    let count = |test: fn(char) -> bool| word.chars().filter(|&ch| test(ch)).count();
    match (count(char::is_numeric), count(char::is_alphabetic)) {
        (0, 0) => Kind::Nil,
        (0, _) | (_, 3..) => Kind::Text,
        (_, 2)
            if ["st", "nd", "rd", "th"]
                .iter()
                .any(|end| word.chars().rev().take(2).eq(end.chars().rev())) =>
        {
            Kind::Text
        }
        (4.., _) if is_period(word) => Kind::Period,
        _ => Kind::Figure,
    }
}

fn is_period(word: &Word<'_>) -> bool {
    let at = |index: usize| word.glyphs.get(index).map_or(' ', |glyph| glyph.ch);
    let is_year = matches!((at(0), at(1)), ('1', '9') | ('2', '0'))
        && at(2).is_ascii_digit()
        && at(3).is_ascii_digit()
        && !(at(4).is_ascii_digit() || matches!(at(4), '.' | ',') && at(5).is_ascii_digit());
    let parts = |separator: char| word.chars().filter(|&ch| ch == separator).count();
    is_year || parts('/') == 2 || parts('.') == 2 && at(2) == '.' && at(5) == '.' && at(7).is_ascii_digit()
}

fn is_only(word: &Word<'_>, chars: &str) -> bool {
    word.chars().all(|ch| !ch.is_ascii_alphanumeric() && chars.contains(ch))
}

fn is_prefix(word: &Word<'_>) -> bool {
    word.chars().all(|ch| !ch.is_ascii_alphanumeric() && (ch == '(' || CURRENCIES.contains(ch)))
}

fn is_footnote_mark(before: &Word<'_>, word: &Word<'_>) -> bool {
    word.size < 0.9 * before.size && before.y - word.y > 0.15 * before.size && word.glyphs.len() <= 8
}
