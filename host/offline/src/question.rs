//! What a question is about, and what shape of answer it wants.

use frostem::Stemmer;
use unicode_normalization::UnicodeNormalization;

use super::clauses;
use super::language::{self, Language, is_listed};
use super::words::{self, Script, Token};

/// A pasted page is not a question, and only its start is read.
const MAX_CHARS: usize = 1000;
const LIGHT_WEIGHT: f64 = 0.25;

pub struct Question {
    pub text: String,
    pub terms: Vec<Term>,
    pub wants: Wants,
    stemmer: Stemmer,
    pub years: Vec<u16>,
    /// Whether it asks what something was in one year.
    pub is_lookup: bool,
    /// The number of the clause that it asks for.
    pub clause: Option<Vec<String>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wants {
    Anything,
    /// A sentence with a figure or a date is the better answer.
    Figure,
    /// "How many": a sentence without a figure is no answer.
    Count,
}

/// A word of the question or, in a script without spaces, a character.
pub struct Term {
    pub word: String,
    /// Text that has any of these has the term.
    pub keys: Vec<String>,
    /// Words that say nearly the same.
    pub related: Vec<&'static str>,
    pub kind: Kind,
    /// An ordinary word weighs 1.
    pub weight: f64,
    /// It comes straight after the term before, as "plan" does in "the team plan".
    pub continues: bool,
    /// It is what the asker would do, as "fly" is in "Can I fly business class?".
    pub is_action: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// Phrasing, such as "get" or "kind".
    Light,
    /// A proper name or a number, which no other word can stand in for.
    Name,
    Price,
    Character,
}

impl Question {
    pub fn parse(text: &str) -> Self {
        let text: String = text.trim().chars().take(MAX_CHARS).collect();
        let normal = |text: &str| text.nfkc().collect::<String>();
        let spaced = language::UNSPACED_FUNCTION_WORDS
            .split_whitespace()
            .fold(normal(&text), |text, word| text.replace(&normal(word), " "));
        let tokens = words::tokens(&spaced);
        let lower: Vec<String> = tokens.iter().map(|token| token.text.to_lowercase()).collect();
        let language = language::of(&lower);
        let stemmer = Stemmer::new(language.stemmer);
        let wants = wants(&text, &lower, language);
        let years = words::years(&text);
        let asks_what = lower.first().is_some_and(|first| {
            is_listed("what whats", first)
                || wants == Wants::Count
                || !is_listed(language::ENGLISH.function_words, first)
        });
        Self {
            terms: terms(&tokens, &lower, language),
            is_lookup: years.len() == 1 && asks_what && language.stemmer == language::ENGLISH.stemmer,
            clause: clauses::asked(&text),
            text,
            wants,
            stemmer,
            years,
        }
    }

    /// The key of `word` in the question's language.
    pub fn key(&self, word: &str) -> String {
        words::key(word, self.stemmer)
    }

    /// The keys of `text` in the question's language.
    pub fn keys(&self, text: &str) -> Vec<String> {
        words::keys(text, self.stemmer)
    }

    /// Whether `term` is one of its years, in four digits or in two.
    pub fn is_year(&self, term: &Term) -> bool {
        term.word
            .parse()
            .is_ok_and(|number: u16| self.years.iter().any(|year| [*year, year % 100].contains(&number)))
    }

    /// The question's subject words and those related to them, for a second search.
    pub fn reworded(&self) -> String {
        let subject = self.terms.iter().filter(|term| term.kind != Kind::Light && !term.word.is_empty());
        let words =
            subject.flat_map(|term| std::iter::once(term.word.as_str()).chain(term.related.iter().copied()));
        words.collect::<Vec<_>>().join(" ")
    }
}

/// The words after "how" that ask for a measure.
const MEASURES: &str = "big far fast heavy high large long often old quickly soon tall wide";

fn wants(text: &str, words: &[String], language: &Language) -> Wants {
    let follows = |first: &str, next: &str| {
        words.windows(2).any(|pair| is_listed(first, &pair[0]) && is_listed(next, &pair[1]))
    };
    if follows("how", "many much") {
        Wants::Count
    } else if follows("how", MEASURES)
        || follows("what which", "year date day time percentage percent age")
        || words.iter().any(|word| is_listed(language::BOUND_WORDS, word))
        || words
            .iter()
            .any(|word| is_listed(language.asks_figure, word) || is_listed(language::PRICE_WORDS, word))
        || language::UNSPACED_ASKS_FIGURE.split_whitespace().any(|word| text.contains(word))
    {
        Wants::Figure
    } else {
        Wants::Anything
    }
}

fn terms(tokens: &[Token], lower: &[String], language: &Language) -> Vec<Term> {
    let stemmer = Stemmer::new(language.stemmer);
    let is_english = language.stemmer == language::ENGLISH.stemmer;
    // Capitals mark names only if some words go without, and German gives one to every noun.
    let capitals_name = language.stemmer != frostem::Algorithm::German
        && tokens.iter().any(|token| token.text.starts_with(char::is_lowercase));
    let mut terms: Vec<Term> = Vec::new();
    let mut continues = false;
    for (at, (token, word)) in tokens.iter().zip(lower).enumerate() {
        if let Some(gram) = token.script.gram() {
            terms.extend(characters(token, gram));
            continues = false;
            continue;
        }
        let key = words::key(word, stemmer);
        let has = |list: &str| {
            is_english && list.split_whitespace().any(|listed| words::key(listed, stemmer) == key)
        };
        let capital = capitals_name && at > 0 && token.text.starts_with(char::is_uppercase);
        let acronym = capital && word.len() > 1 && !token.text.contains(char::is_lowercase);
        let in_code = token.attached && tokens[at - 1].script == Script::Digits;
        let grammar = is_listed(language.function_words, word) && !acronym && !in_code;
        if grammar || terms.iter().any(|term| term.keys.contains(&key)) {
            continues = false;
            continue;
        }
        let kind = match at.checked_sub(1).map(|before| lower[before].as_str()) {
            _ if token.script == Script::Digits => Kind::Name,
            // The letters of "FY2018" or "v2" are written in many ways.
            _ if word.len() <= 2
                && tokens.get(at + 1).is_some_and(|next| next.attached && next.script == Script::Digits) =>
            {
                Kind::Light
            }
            _ if has(language::PRICE_WORDS) => Kind::Price,
            Some("many") => Kind::Word,
            // An answer seldom repeats these, but it does say "wide" or "weighs".
            Some("how") if is_listed("far long often quickly soon", word) => Kind::Light,
            _ if has(language::LIGHT_WORDS) || has(language::BOUND_WORDS) => Kind::Light,
            _ if capital => Kind::Name,
            _ => Kind::Word,
        };
        let groups = language::RELATED_WORDS.iter().filter(|group| has(group));
        let related =
            groups.flat_map(|group| group.split_whitespace()).filter(|other| other != word).collect();
        let weight = if kind == Kind::Light { LIGHT_WEIGHT } else { 1.0 };
        let is_action = at > 1
            && is_listed("can may could should must do", &lower[at - 2])
            && is_listed("i we you", &lower[at - 1]);
        terms.push(Term { word: word.clone(), keys: vec![key], related, kind, weight, continues, is_action });
        continues = kind != Kind::Light;
    }
    // With no other subject, as in "What are the rules?", the light words are the subject.
    if terms.iter().all(|term| term.kind == Kind::Light) {
        for term in &mut terms {
            term.kind = Kind::Word;
            term.weight = 1.0;
        }
    }
    // "How much is it?" most often asks for a price.
    if !terms.is_empty()
        && lower.windows(3).any(|words| words[..2] == ["how", "much"] && is_listed("is are for", &words[2]))
    {
        terms.push(Term {
            word: String::new(),
            keys: Vec::new(),
            related: Vec::new(),
            kind: Kind::Price,
            weight: LIGHT_WEIGHT,
            continues: false,
            is_action: false,
        });
    }
    terms
}

/// One term for each character. A text has that term if it has any of the n-grams that hold the character.
/// The weights are such that a word of average length weighs 1.
fn characters(token: &Token, gram: usize) -> Vec<Term> {
    let chars: Vec<char> = token.text.chars().collect();
    let runs: Vec<String> = chars.windows(gram.min(chars.len())).map(String::from_iter).collect();
    let (kind, weight) = match token.script {
        Script::Hiragana => (Kind::Light, LIGHT_WEIGHT / 4.0),
        _ if chars.len() < gram => (Kind::Light, LIGHT_WEIGHT / chars.len() as f64),
        Script::Unspaced => (Kind::Character, 1.0 / 6.0),
        _ => (Kind::Character, 1.0 / 2.0),
    };
    let term = |at: usize| Term {
        word: if at == 0 { token.text.clone() } else { String::new() },
        keys: runs[(at + 1).saturating_sub(gram)..runs.len().min(at + 1)].to_vec(),
        related: Vec::new(),
        kind,
        weight,
        continues: false,
        is_action: false,
    };
    (0..chars.len()).map(term).collect()
}
