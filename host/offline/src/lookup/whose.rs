//! Whether a table or a sentence is about the whole that a question names, or only about some part of it.

use super::wording::Asked;
use crate::language::{self, is_listed};
use crate::words;

/// Whether a heading or a caption gives its figures to a part that the question does not ask about.
pub fn is_of_a_part(asked: &Asked<'_>, title: &str) -> bool {
    let tokens = words::tokens(title);
    let lower: Vec<String> = tokens.iter().map(|token| token.text.to_lowercase()).collect();
    let is_part_word = |at: &usize| {
        let singular = lower[*at].replace("ies", "y");
        // "Acme and Subsidiaries" is the whole.
        is_listed(language::PART_WORDS, singular.trim_end_matches('s'))
            && (*at == 0 || lower[at - 1] != "and")
    };
    let is_firm = |at: &usize| *at > 0 && is_listed(language::LEGAL_FORMS, &lower[*at]);
    let is_unasked = |at: &usize| !asked.has(&lower[*at]);
    let is_capital = |at: &usize| tokens[*at].text.starts_with(char::is_uppercase);
    let names_another_firm = (0..tokens.len()).filter(is_firm).any(|form| {
        let name: Vec<usize> = (0..form).rev().take_while(is_capital).collect();
        asked.required.iter().any(|it| it.is_name) && name.iter().any(is_unasked)
    });
    let is_the_asked_part = || {
        let mut names = asked.required.iter().zip(asked.found_in(title));
        names.any(|(required, is_found)| required.is_name && is_found)
    };
    names_another_firm
        || ((0..tokens.len()).filter(is_part_word).any(|at| is_unasked(&at)) && !is_the_asked_part())
}

/// Whether a heading or a caption says that its figures are of the whole.
pub fn is_of_the_whole(title: &str) -> bool {
    words::tokens(title).iter().any(|token| is_listed(language::WHOLE_WORDS, &token.text.to_lowercase()))
}
