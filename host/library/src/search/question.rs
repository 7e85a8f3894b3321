//! A query's words and pairs, as each language of the library spells them.

use std::collections::BTreeSet;

use crate::index::StopWords;
use crate::language::Language;
use crate::words::{Analyzer, Kind, Pair, Token, abbreviations, identifier_parts, period, split_camel_case};

/// Why, what, how many, how long, which, who, how and when.
const CHINESE_QUESTION_WORDS: [&str; 13] =
    ["为什么", "為什麼", "什么", "什麼", "多少", "多久", "哪", "谁", "誰", "如何", "怎么", "怎样", "何时"];
/// These end a question, but elsewhere are parts of words.
const CHINESE_PARTICLES: [char; 3] = ['吗', '嗎', '呢'];

/// One word or pair of the query: its term in each language, sorted.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Terms(pub Vec<String>);

pub struct Question {
    /// Sorted, and each once.
    pub words: Vec<Terms>,
    /// In the query's order, each with the places of its two words among `words`.
    pub pairs: Vec<(Terms, [usize; 2])>,
    /// The words, and their other spellings in a file's name.
    pub names: Vec<Terms>,
    /// The other spellings of the words, and their parts. None of these is among `words`.
    pub variants: Vec<Terms>,
    /// Part numbers, versions, addresses and the like. Each has one term.
    pub identifiers: Vec<Terms>,
    pub years: BTreeSet<u16>,
}

/// One text's tokens in each language. The text's own language is first.
struct Readings(Vec<Vec<Token>>);

impl Terms {
    pub fn is_number(&self) -> bool {
        self.0.iter().all(|term| term.chars().all(char::is_numeric))
    }

    /// The words and numbers that an identifier is made of.
    pub fn parts(&self) -> Vec<&str> {
        self.0.iter().flat_map(|term| identifier_parts(term)).collect()
    }

    /// Whether it is one Chinese character.
    fn is_han(&self) -> bool {
        self.0.iter().all(|term| term.parse().is_ok_and(|c: char| ('\u{3400}'..='\u{9fff}').contains(&c)))
    }
}

impl Question {
    /// `languages` is a set of [`Language::bit`]s, and is not empty.
    pub fn new(text: &str, languages: u64, stop_words: StopWords) -> Self {
        let text = &without_chinese_question_words(text);
        let mut analyzers: Vec<_> =
            Language::all_in(languages).map(|language| Analyzer::new(language, stop_words)).collect();
        let plain = Readings::new(&mut analyzers, |analyzer| analyzer.tokens(text));
        let respelled = [split_camel_case(text), abbreviations(text), period::respelled(text)].join(" ");
        let split = Readings::new(&mut analyzers, |analyzer| analyzer.tokens(&respelled));
        let joined = Readings::new(&mut analyzers, |analyzer| analyzer.compounds(text));

        // Most Chinese characters mean something alone, unlike the letters of Thai or the syllables of kana.
        let characters = plain.words_of_kind(Kind::Character).filter(Terms::is_han);
        let words = sorted(plain.words().chain(characters));
        let pair = |two: &[usize]| {
            let terms = plain.0.iter().map(|tokens| Pair(&tokens[two[0]], &tokens[two[1]]).parts().concat());
            (
                Terms(sorted(terms)),
                [two[0], two[1]].map(|at| words.binary_search(&plain.word(at)).unwrap_or(0)),
            )
        };
        let spellings = plain.places(Token::is_significant).into_iter().flat_map(|at| plain.variants(at));
        let variants = spellings.chain(plain.words_of_kind(Kind::Joined));
        let is_new = |variant: &Terms| !words.iter().any(|word| word.0.contains(&variant.0[0]));
        Self {
            years: period::years(text),
            variants: sorted(variants.filter(is_new)),
            identifiers: sorted(plain.words_of_kind(Kind::Identifier)),
            pairs: plain.places(Token::is_paired).windows(2).map(pair).collect(),
            names: sorted(plain.words().chain(split.words()).chain(joined.words_of_kind(Kind::Word))),
            words,
        }
    }
}

/// Documents seldom ask questions, so these would pass for rare and telling words.
fn without_chinese_question_words(text: &str) -> String {
    let asked = text.trim_end_matches(|c: char| !c.is_alphanumeric()).strip_suffix(CHINESE_PARTICLES);
    let text = asked.filter(|rest| !rest.trim().is_empty()).unwrap_or(text);
    CHINESE_QUESTION_WORDS.iter().fold(text.to_owned(), |text, word| {
        Some(text.replace(word, " ")).filter(|rest| rest.contains(char::is_alphanumeric)).unwrap_or(text)
    })
}

impl Readings {
    fn new(analyzers: &mut [Analyzer], read: impl Fn(&mut Analyzer) -> Vec<Token>) -> Self {
        let mut readings: Vec<_> = analyzers.iter_mut().map(|it| (it.language(), read(it))).collect();
        // The language that knows most of the words as stop words is the query's own. Another must beat English by
        // two, since "door", "war" and "die" are stop words elsewhere.
        readings.sort_by_key(|(language, tokens)| {
            let is_foreign = !language.is_stemmed_as_english();
            let other_words = tokens.iter().filter(|token| token.kind != Kind::Stop).count();
            (other_words + usize::from(is_foreign), is_foreign)
        });
        Self(readings.into_iter().map(|(_, tokens)| tokens).collect())
    }

    fn places(&self, is_wanted: impl Fn(&Token) -> bool) -> Vec<usize> {
        let own = self.0.first().map_or(&[][..], Vec::as_slice);
        (0..own.len()).filter(|at| is_wanted(&own[*at])).collect()
    }

    /// A word that has a meaning in the query's language is not looked for in a language where it is a stop word.
    fn word(&self, at: usize) -> Terms {
        let is_stop = |tokens: &[Token]| tokens[at].kind == Kind::Stop;
        let readings = self.0.iter().filter(|tokens| !is_stop(tokens) || is_stop(&self.0[0]));
        Terms(sorted(readings.map(|tokens| tokens[at].term.to_string())))
    }

    fn variants(&self, at: usize) -> impl Iterator<Item = Terms> {
        self.0.iter().flat_map(move |tokens| tokens[at].variants()).map(|term| Terms(vec![term.clone()]))
    }

    fn words_of_kind(&self, kind: Kind) -> impl Iterator<Item = Terms> {
        self.places(|token| token.kind == kind).into_iter().map(|at| self.word(at))
    }

    /// Those that are worth searching for or, if none is, all.
    fn words(&self) -> impl Iterator<Item = Terms> {
        let worthy = self.places(Token::is_significant);
        let places = if worthy.is_empty() { self.places(|_| true) } else { worthy };
        places.into_iter().map(|at| self.word(at))
    }
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<BTreeSet<T>>().into_iter().collect()
}
