//! Snowball's lists of stop words, as tantivy ships them.

use std::collections::HashMap;
use std::sync::LazyLock;

use tantivy::tokenizer::{Language, RawTokenizer, StopWordFilter, TextAnalyzer};

const LANGUAGES: [(&str, Language); 12] = [
    ("dan", Language::Danish),
    ("deu", Language::German),
    ("fin", Language::Finnish),
    ("fra", Language::French),
    ("hun", Language::Hungarian),
    ("ita", Language::Italian),
    ("nld", Language::Dutch),
    ("nob", Language::Norwegian),
    ("por", Language::Portuguese),
    ("rus", Language::Russian),
    ("spa", Language::Spanish),
    ("swe", Language::Swedish),
];

/// Tantivy offers a list only as a filter, which lets every other word through.
static FILTERS: LazyLock<HashMap<&str, TextAnalyzer>> = LazyLock::new(|| {
    let filter = |(code, language)| {
        Some((
            code,
            TextAnalyzer::builder(RawTokenizer::default()).filter(StopWordFilter::new(language)?).build(),
        ))
    };
    LANGUAGES.into_iter().filter_map(filter).collect()
});

pub fn is_stop_word(language: &str, word: &str) -> bool {
    FILTERS.get(language).cloned().is_some_and(|mut filter| !filter.token_stream(word).advance())
}
