//! Figures that state no fact, for reasons that only the citations or the calculations can show.

use std::sync::LazyLock;

use regex::Regex;

use super::FigureCheck;
use crate::arithmetic::is_constant;
use crate::backing::same;
use crate::claim::{Claim, Clause};
use crate::contradiction::Statement;
use crate::figure::Figure;
use crate::given::may_be_name;
use crate::nominal::PARTS;
use crate::notation::currency_of;
use crate::support::Support;
use crate::text::{following, pattern, preceding};
use crate::words::{Word, words};

impl FigureCheck<'_> {
    pub(super) fn is_name(&self, claim: &Claim) -> bool {
        let written = &self.answer.text[claim.figure.span.clone()];
        !claim.figure.is_spelled(self.answer.text) && self.given.has_name(written)
            || may_be_name(&claim.figure) && self.answer.documents.have_name(written)
    }

    /// Whether it is a number in the labels of a cited table, as in "aged 15 to 24".
    pub(super) fn is_in_label(&self, claim: &Claim) -> bool {
        let figure = &claim.figure;
        let is_marked = !self.answer.markers.beside(self.answer.text, figure.span.end).is_empty();
        let is_cited =
            || self.candidates(claim).iter().flat_map(|it| it.values()).any(|it| it.cited.backs(claim));
        let mut labels = self.answer.supports.iter().filter_map(|support| support.labels.as_ref());
        labels.any(|labels| {
            let is_repeated = self.wording.repeats(figure.span.start, labels);
            is_repeated && !(is_marked && is_cited())
                || !figure.currency && !is_marked && labels.has(figure) && !is_cited()
        })
    }

    /// Whether it is a small number in words that states no fact, as in "one of" and "the three segments". It does state
    /// one if it is a length of time, or if its source counts the same thing.
    pub(super) fn is_manner_of_speech(&self, claim: &Claim) -> bool {
        let figure = &claim.figure;
        let text = &self.answer.prose;
        let after = following(text, figure.span.end, 40);
        let next = words(after);
        let is_money = currency_of(text, figure).is_some();
        if !claim.figure.is_spelled(self.answer.text) || !figure.is_plain() || figure.value > 12.0 || is_money
        {
            return false;
        }
        let marked = self.answer.marked_after(figure.span.end);
        let before = preceding(text, figure.span.start, 20);
        let is_definite = words(before)
            .last()
            .is_some_and(|word| word.is_in("the these those all both last past first next"));
        let Some(noun) = next.first().filter(|noun| noun.span.start <= 1 && !marked.is_empty()) else {
            return true;
        };
        // The numbers that the marked quotes put before the same noun.
        let quoted = marked.iter().map(|support| words(&support.citation.quote));
        let counts: Vec<String> = quoted.flat_map(|quote| counts_of(noun, &quote)).collect();
        let is_time = noun.is_in("minute hour day week month year business working")
            && after.starts_with(' ')
            && !next.get(1).is_some_and(|word| word.is_in("ended ending earlier later ago"));
        let is_counted = (noun.is_content() || noun.is_time()) && !counts.is_empty();
        let is_cited = marked.iter().flat_map(|it| it.values()).any(|it| it.cited.backs(claim));
        !is_cited && (counts.contains(&figure.numeral.canonical) || !(is_counted || is_time && !is_definite))
    }

    /// Whether it is a constant of a calculation, in a formula that is written out or in words such as "3-year".
    pub(super) fn is_constant_of_formula(&self, statement: &Statement) -> bool {
        const OPERATORS: [char; 5] = ['/', '×', '*', '÷', '^'];
        let figure = &statement.claim.figure;
        let Clause { before, after, is_operand, .. } = statement.clause;
        let is_in_formula = is_operand
            || before.trim_end_matches([' ', '(']).ends_with(OPERATORS)
            || after.trim_start_matches([' ', ')']).starts_with(OPERATORS)
            || matches!(&words(before)[..], [.., verb, by] if verb.is_in("divided multiplied") && by.is_in("by"));
        let is_length_of_time = figure.is_plain()
            && words(after).first().is_some_and(|word| word.is_in("day week month year quarter period"));
        let is_same = |operand: &Figure| is_constant(operand) && same(operand.value, figure.value);
        (is_in_formula || is_length_of_time)
            && self.derived.iter().any(|it| it.evaluation.operands.iter().any(is_same))
    }
}

/// The numbers, other than years, that come straight before `noun` in `words`.
fn counts_of(noun: &Word, words: &[Word]) -> Vec<String> {
    let counts = |pair: &&[Word]| pair[1].term == noun.term && pair[0].is_number() && !pair[0].is_year();
    words.windows(2).filter(counts).map(|pair| pair[0].term.clone()).collect()
}

pub(super) fn is_no_claim(statement: &Statement, candidates: &[&Support]) -> bool {
    is_yardstick(statement)
        || is_unit_of_ratio(statement)
        || is_model_name(statement, candidates)
        || is_bare_name(statement, candidates)
}

/// Whether it is the unit of money that a ratio is given for: "for every $1 of sales".
fn is_unit_of_ratio(statement: &Statement) -> bool {
    let Figure { value, scale, percent, .. } = statement.claim.figure;
    let follows_per = || match &words(statement.clause.before)[..] {
        [.., link, every] if every.is_in("every each") => link.is_in("for on of in"),
        [.., per] => per.is_in("per"),
        [] => false,
    };
    value == 1.0 && scale == 0 && !percent && statement.currency.is_some() && follows_per()
}

/// Whether it is the 0 or the 1 that a ratio is compared with: "well below 1.0".
fn is_yardstick(statement: &Statement) -> bool {
    let figure = &statement.claim.figure;
    let Clause { before, after, .. } = statement.clause;
    figure.is_plain()
        && (figure.value == 0.0 || figure.value == 1.0)
        && words(before).last().is_some_and(|word| word.is_in("below above under over than"))
        && !words(after).first().is_some_and(|word| {
            word.is_time() || word.is_content() && !word.is_in("x") || word.is_in("day hour")
        })
}

/// Whether it is part of a name that a cited document has too, as in "320 Neo" or "the 320 programme".
fn is_model_name(statement: &Statement, candidates: &[&Support]) -> bool {
    let figure = &statement.claim.figure;
    let Clause { before, after, .. } = statement.clause;
    let Some(next) = after.strip_prefix(' ').and_then(|rest| rest.split(|c: char| !c.is_alphabetic()).next())
    else {
        return false;
    };
    let is_named = next.starts_with(char::is_uppercase)
        || before.ends_with("the ") && !next.is_empty() && !next.ends_with('s');
    let name = format!("{} {next}", figure.numeral.canonical);
    figure.is_plain()
        && is_named
        && candidates.iter().any(|support| support.original.is_some() && support.text.contains(&name))
}

/// Whether it stands alone as a name does, in "the 320 is late" or as the label of a list item, and a cited document
/// uses it as one: after "the", or in a heading above the quote.
fn is_bare_name(statement: &Statement, candidates: &[&Support]) -> bool {
    static AFTER_ARTICLE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\b[Tt]he +(?:[0-9][0-9A-Z]*(?: *,| +and| +or)+ +)*$"));
    let figure = &statement.claim.figure;
    let Clause { before, after, .. } = statement.clause;
    let counts_something = words(after).first().is_some_and(|word| word.is_content() || word.is_time());
    let is_item_label = !before.contains(char::is_alphanumeric) && after.trim_start().starts_with(':');
    let digits = &figure.numeral.canonical;
    let is_name_in = |support: &&Support| {
        let mut headings = support.citation.origin.iter().flat_map(|origin| &origin.position.headings);
        headings.any(|heading| heading_names(heading, digits))
            || support.original.is_some() && text_names(support.text, digits)
    };
    figure.is_plain()
        && (is_item_label || !counts_something && AFTER_ARTICLE.is_match(before))
        && candidates.iter().any(is_name_in)
}

/// Whether `heading` has `digits` as a name. It does not in "12 Staffing" or "Note 12", where they number the heading.
fn heading_names(heading: &str, digits: &str) -> bool {
    /// A heading's own number is seldom longer than this.
    const SECTION_DIGITS: usize = 2;
    let words = words(heading);
    words.iter().enumerate().any(|(at, word)| {
        let numbers_heading = match at.checked_sub(1) {
            None => digits.len() <= SECTION_DIGITS || digits.contains('.'),
            Some(before) => words[before].is_in(PARTS),
        };
        word.written == digits && !numbers_heading
    })
}

/// Whether `text` has "the" and `digits` as a name, and not as a count such as "the 120 day limit".
fn text_names(text: &str, digits: &str) -> bool {
    ["the", "The"].iter().any(|the| {
        text.match_indices(&format!("{the} {digits} ")).any(|(at, found)| {
            let next = words(following(text, at + found.len(), 40));
            let is_counted = |word: &Word| word.is_content() || word.is_time();
            next.first().is_none_or(|word| word.written.starts_with(char::is_uppercase) || !is_counted(word))
        })
    })
}

#[test]
fn a_count_or_the_number_of_a_heading_is_no_name() {
    assert!(heading_names("320 Programme", "320") && heading_names("The new 40", "40"));
    assert!(!heading_names("12 Staffing", "12") && !heading_names("Note 120", "120"));
    assert!(text_names("Sales of the 320 are up.", "320") && text_names("The 40 Series", "40"));
    assert!(!text_names("It is within the 120 day limit.", "120") && !text_names("the 120 staff", "120"));
}
