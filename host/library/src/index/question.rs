//! A query's words and pairs, as each language of the library spells them.

use crate::language::Language;
use crate::words::{Analyzer, Kind, Pair, Token, split_camel_case};

/// Why, what, how many, how long, which, who, how and when.
const CHINESE_QUESTION_WORDS: [&str; 13] =
    ["为什么", "為什麼", "什么", "什麼", "多少", "多久", "哪", "谁", "誰", "如何", "怎么", "怎样", "何时"];
/// These end a question, but elsewhere are parts of words.
const CHINESE_PARTICLES: [char; 3] = ['吗', '嗎', '呢'];

/// One word or pair of the query: its terms, each with the languages whose documents it is looked for in.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Concept(pub Vec<(String, u32)>);

pub struct Question {
    /// Sorted, and each once.
    pub words: Vec<Concept>,
    /// In the query's order, each with the places of its two words among `words`.
    pub pairs: Vec<(Concept, [usize; 2])>,
    /// The words, and their other spellings in a file's name.
    pub names: Vec<Concept>,
}

/// One text's tokens in each language.
struct Readings(Vec<(u32, Vec<Token>)>);

impl Concept {
    pub fn is_number(&self) -> bool {
        self.0.iter().all(|(term, _)| term.chars().all(char::is_numeric))
    }

    /// Whether it is one Chinese character.
    fn is_han(&self) -> bool {
        self.0
            .iter()
            .all(|(term, _)| term.parse().is_ok_and(|c: char| ('\u{3400}'..='\u{9fff}').contains(&c)))
    }

    fn of(terms: impl Iterator<Item = (String, u32)>) -> Self {
        let mut merged: Vec<(String, u32)> = Vec::new();
        for (term, language) in terms {
            match merged.iter_mut().find(|(known, _)| *known == term) {
                Some((_, languages)) => *languages |= language,
                None => merged.push((term, language)),
            }
        }
        Self(merged)
    }
}

impl Question {
    /// `languages` is a set of [`Language::bit`]s, and is not empty.
    pub fn new(text: &str, languages: u32) -> Self {
        // Documents seldom ask, so these would pass for rare and telling words.
        let asked = text.trim_end_matches(|c: char| !c.is_alphanumeric()).strip_suffix(CHINESE_PARTICLES);
        let text = asked.filter(|rest| !rest.trim().is_empty()).unwrap_or(text);
        let text = &CHINESE_QUESTION_WORDS.iter().fold(text.to_owned(), |text, word| {
            Some(text.replace(word, " ")).filter(|rest| rest.contains(char::is_alphanumeric)).unwrap_or(text)
        });
        let present = (0..32).map(Language).filter(|language| languages & language.bit() != 0);
        let mut analyzers: Vec<_> = present.map(Analyzer::new).collect();
        let mut read = |tokens: &dyn Fn(&mut Analyzer) -> Vec<Token>| {
            let mut readings: Vec<_> = analyzers.iter_mut().map(|it| (it.language(), tokens(it))).collect();
            // The language that knows most of its words as stop words is the query's own, and goes first. Another must
            // beat English by two, since "door", "war" and "die" are stop words elsewhere.
            readings.sort_by_key(|(language, tokens)| {
                let is_foreign = !language.is_stemmed_as_english();
                (
                    tokens.iter().filter(|token| token.kind != Kind::Stop).count() + usize::from(is_foreign),
                    is_foreign,
                )
            });
            Readings(readings.into_iter().map(|(language, tokens)| (language.bit(), tokens)).collect())
        };
        let plain = read(&|analyzer| analyzer.tokens(text));
        // Most Chinese characters mean something alone, unlike the letters of Thai or the syllables of kana.
        let characters =
            plain.places(|token| token.kind == Kind::Character).into_iter().map(|at| plain.word(at));
        let words = sorted(plain.words().into_iter().chain(characters.filter(Concept::is_han)).collect());
        let paired: Vec<usize> = plain.places(Token::is_paired);
        let pair = |two: &[usize]| {
            let terms = plain.0.iter().map(|(language, tokens)| {
                (Pair(&tokens[two[0]], &tokens[two[1]]).parts().concat(), *language)
            });
            (Concept::of(terms), [two[0], two[1]].map(|at| words.binary_search(&plain.word(at)).unwrap_or(0)))
        };
        let pairs = paired.windows(2).map(pair).collect();
        let (split, joined) =
            (read(&|it| it.tokens(&split_camel_case(text))), read(&|it| it.compounds(text)));
        let compounds = joined.places(|token| token.kind == Kind::Word).into_iter().map(|at| joined.word(at));
        Self {
            names: sorted(plain.words().into_iter().chain(split.words()).chain(compounds).collect()),
            words,
            pairs,
        }
    }
}

impl Readings {
    fn places(&self, is_wanted: impl Fn(&Token) -> bool) -> Vec<usize> {
        let own = self.0.first().map_or(&[][..], |(_, tokens)| tokens);
        (0..own.len()).filter(|at| is_wanted(&own[*at])).collect()
    }

    /// A word that tells in the query's language is not looked for where it is a stop word.
    fn word(&self, at: usize) -> Concept {
        let is_stop = |reading: &(u32, Vec<Token>)| reading.1[at].kind == Kind::Stop;
        let telling = self.0.iter().filter(|reading| !is_stop(reading) || is_stop(&self.0[0]));
        Concept::of(telling.map(|(language, tokens)| (tokens[at].term.to_string(), *language)))
    }

    /// Those that are worth searching for or, if none is, all.
    fn words(&self) -> Vec<Concept> {
        let worthy = self.places(|token| !matches!(token.kind, Kind::Stop | Kind::Character));
        let places = if worthy.is_empty() { self.places(|_| true) } else { worthy };
        places.into_iter().map(|at| self.word(at)).collect()
    }
}

fn sorted(mut concepts: Vec<Concept>) -> Vec<Concept> {
    concepts.sort();
    concepts.dedup();
    concepts
}
