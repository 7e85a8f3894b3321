//! Whether a table or a sentence is about the whole that a question names, or only about some part of it.

use super::wording::Asked;
use crate::language::{self, is_listed};
use crate::words::{self, lower_case};

/// The most words in a title that names a region. A longer one may have "north" or "Europe" in it for other reasons.
const LONGEST_REGION: usize = 4;

/// Whether a sentence under the headings `labels` speaks of just what is asked, and of nothing narrower.
pub fn is_about(asked: &Asked<'_>, sentence: &str, labels: &str, opening: &str) -> bool {
    let has_all =
        asked.required.iter().zip(asked.found_in(sentence)).all(|(it, is_found)| it.is_name || is_found);
    let words = lower_case(sentence);
    let required_in = |word: &str| {
        let each = asked.required.iter().zip(asked.found_in(word));
        each.filter_map(|(required, is_found)| is_found.then_some(required))
    };
    let is_subject = |word: &String| required_in(word).any(|required| !required.is_name);
    let is_number = |word: &String| word.starts_with(char::is_numeric);
    let Some(first) = words.iter().position(is_subject) else { return false };
    let last = words.iter().rposition(is_subject).unwrap_or(first);
    // "Online sales", "the cost of sales" and "sales tax" are not sales. "We had sales of" and "40 stores" are.
    let is_plain = |word: &&String| is_listed("of the", word) || is_listed(language::WHOLE_WORDS, word);
    let before = words[..first].iter().rfind(|word| !is_plain(word));
    let opens = |word: &String| {
        required_in(word).any(|required| required.is_name)
            || is_number(word)
            || is_listed(language::SUBJECT_OPENERS, word)
    };
    let closes = |word: &String| is_number(word) || is_listed(language::SUBJECT_CLOSERS, word);
    has_all
        && before.is_none_or(opens)
        && words.get(last + 1).is_none_or(closes)
        && !is_of_a_part(asked, sentence, opening)
        && !labels.lines().any(|label| is_of_a_part(asked, label, opening))
}

/// Whether a heading or a caption gives its figures to a part, or to another firm, that the question does not ask
/// about. `opening` is the start of the document, which names the firm that it is of.
pub fn is_of_a_part(asked: &Asked<'_>, title: &str, opening: &str) -> bool {
    let words = lower_case(title);
    let is_part = |at: usize| {
        let singular = words[at].replace("ies", "y");
        is_listed(language::PART_WORDS, singular.trim_end_matches('s')) && !asked.has(&words[at])
    };
    if let Some(at) = (0..words.len()).find(|at| is_part(*at)) {
        // "Acme and Subsidiaries" and "Sales by region" have the whole, and "the Retail segment" is what "Retail" asks for.
        let before = at.checked_sub(1).map(|before| &*words[before]);
        let is_asked = |word: &str| asked.found_in(word).contains(&true);
        return !before.is_some_and(|word| is_listed("and by per each", word) || is_asked(word));
    }
    let tokens = words::tokens(title);
    let is_another_firm = |form: usize| {
        let start =
            (0..form).rfind(|at| !tokens[*at].text.starts_with(char::is_uppercase)).map_or(0, |at| at + 1);
        let name = &words[start..form];
        !name.iter().all(|word| asked.has(word))
            && !lower_case(opening).windows(name.len()).any(|run| run == name)
    };
    let is_region = |word: &String| is_listed(language::REGION_WORDS, word);
    let is_another_region = words.len() <= LONGEST_REGION
        && words.iter().any(is_region)
        && !words.iter().any(|word| is_region(word) && asked.has(word))
        && !lower_case(opening).starts_with(&words);
    let names_a_firm = |at: usize| is_listed(language::LEGAL_FORMS, &words[at]) && is_another_firm(at);
    (asked.question.is_lookup || asked.required.iter().any(|it| it.is_name))
        && (is_another_region || (0..words.len()).any(names_a_firm))
}

/// Whether a heading or a caption says that its figures are of the whole.
pub fn is_of_the_whole(title: &str) -> bool {
    lower_case(title).iter().any(|word| is_listed(language::WHOLE_WORDS, word))
}
