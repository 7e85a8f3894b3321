//! Which of a sentence's words belong to which of its figures.
//!
//! The words between two figures are parted at the first connective: in "$5 in 2021 to $6 in 2022", "in 2021" is the
//! first figure's tail and "to" is the second's lead.

use std::ops::Range;

use super::layout::Layout;
use crate::words::{Word, month, words};

const CONNECTIVES: &str = "and or but to from while whereas versus vs compared against than up down with which when \
    after before including excluding plus minus less";

/// One figure's own words.
#[derive(Default)]
pub(crate) struct Clause<'a> {
    /// The sentence, or the table cell, up to the figure and after it.
    pub before: &'a str,
    pub after: &'a str,
    /// Its own words before it, and after it. Figures that are listed together, as in "5, 6 and 7", share theirs.
    pub lead: &'a str,
    pub tail: &'a str,
    /// All the words between it and the figures on each side, some of which may be theirs.
    pub around: [&'a str; 2],
    /// The leads of the sentence's earlier figures, nearest first.
    pub earlier: Vec<&'a str>,
    /// In a table, the heading of its column and the cells that name its row.
    pub headings: Vec<&'a str>,
    /// The list items, the lead-in and the heading that it is under, nearest first.
    pub parents: Vec<&'a str>,
    /// Its place among the figures that it is listed with, from 0.
    pub list_index: usize,
    /// How many figures that list has, itself included.
    pub list_length: usize,
    /// It is the only figure in its sentence.
    pub is_alone: bool,
    pub is_cell: bool,
    /// It is a term of a formula that is written out, whose words name the whole formula.
    pub is_operand: bool,
}

impl<'a> Clause<'a> {
    /// The clause of the figure at `amounts[index]`. Both `amounts` and `sentences` are places in `text`, in order.
    pub fn of(text: &'a str, amounts: &[Range<usize>], index: usize, sentences: &[Range<usize>]) -> Self {
        let own = &amounts[index];
        let Layout { cell, headings, parents } = Layout::of(text, own.start, amounts);
        let is_cell = cell.is_some();
        let sentence = sentences.get(sentences.partition_point(|sentence| sentence.end <= own.start));
        let whole = cell.or(sentence.cloned()).unwrap_or(0..text.len());
        let whole = whole.start.min(own.start)..whole.end.max(own.end);
        let first = amounts.partition_point(|amount| amount.start < whole.start);
        let amounts =
            &amounts[first..amounts.partition_point(|amount| amount.end <= whole.end).max(index + 1)];
        let index = index - first;

        // Gap `n` lies before figure `n`, and the last gap after the last figure.
        let gap = |at: usize| {
            let start = if at == 0 { whole.start } else { amounts[at - 1].end };
            text.get(start..amounts.get(at).map_or(whole.end, |next| next.start)).unwrap_or_default()
        };
        let lead_of = |at: usize| if at == 0 { gap(0) } else { split(gap(at)).map_or("", |(_, lead)| lead) };
        let is_joined =
            |at: &usize| words(gap(*at)).iter().all(|word| word.is_in(", and or ( ) negative about"));
        let start = (1..=index).rev().find(|at| !is_joined(at)).unwrap_or(0);
        // The result of a formula that is written out has the words that lead up to the formula.
        let is_result =
            |at: usize| gap(at).contains(['=', '≈']) && !words(gap(at)).iter().any(Word::is_content);
        let opening = if start > 0 && is_result(start) {
            (1..start).rev().find(|at| !is_operator(gap(*at)) && !is_result(*at)).unwrap_or(0)
        } else {
            start
        };
        let end = (index + 1..amounts.len()).find(|at| !is_joined(at)).unwrap_or(amounts.len());
        let tail = match split(gap(end)) {
            _ if end - start > 1 && end == amounts.len() => gap(end),
            Some((tail, _)) => tail,
            None if end == amounts.len() => gap(end),
            None => "",
        };
        let before = &text[whole.start..own.start];
        let after = &text[own.end..whole.end];
        Self {
            before,
            after,
            lead: lead_of(opening),
            tail,
            around: [gap(opening), gap(end)],
            earlier: (0..opening).rev().take(16).map(lead_of).collect(),
            headings,
            parents,
            list_index: index - start,
            list_length: end - start,
            is_alone: amounts.len() == 1,
            is_cell,
            is_operand: index > 0 && is_operator(gap(index))
                || index + 1 < amounts.len() && is_operator(gap(index + 1)),
        }
    }

    /// The words that are surely its own.
    pub fn own(&self) -> impl Iterator<Item = &'a str> {
        [self.lead, self.tail].into_iter().chain(self.headings.iter().copied())
    }

    /// Its sentence and all that the sentence stands under.
    pub fn everything(&self) -> impl Iterator<Item = &'a str> {
        [self.before, self.after].into_iter().chain(self.headings.iter().chain(&self.parents).copied())
    }

    /// If its own words do not say what it is a figure of, the nearest earlier words that do.
    pub fn inherited_subject(&self) -> Option<&'a str> {
        let has_subject = |text: &&str| words(text).iter().any(Word::is_content);
        if self.own().any(|text| has_subject(&text)) {
            return None;
        }
        self.earlier.iter().chain(&self.parents).copied().find(has_subject)
    }

    /// The end of its lead, if that is a comparison such as "up from": the words before are about another figure.
    pub fn comparison(&self) -> Option<&'a str> {
        let words = words(self.lead);
        let recent = words.iter().rev().take(5).take_while(|word| !word.is_in("was were is are , :"));
        recent
            .into_iter()
            .find(|word| word.is_in("from versus vs compared against than"))
            .map(|word| &self.lead[word.span.start..])
    }
}

/// The words between two figures, as the first one's tail and the second one's lead. `None` if nothing parts them.
fn split(gap: &str) -> Option<(&str, &str)> {
    let words = words(gap);
    let is_time = |at: usize| words.get(at).is_some_and(Word::is_time);
    let mut depth = 0;
    for (at, word) in words.iter().enumerate() {
        // Neither "May 9, 2024" nor "2023 and 2024" is parted.
        let follows_month = at > 0 && month(words[at - 1].written).is_some();
        let is_in_date = word.is_in(", and")
            && is_time(at + 1)
            && (follows_month || word.is_in("and") && is_time(at.wrapping_sub(1)));
        let is_break = match word.term.as_str() {
            "(" if words[at..].iter().any(|later| later.term == ")") => {
                depth += 1;
                false
            }
            ")" if depth > 0 => {
                depth -= 1;
                false
            }
            // The bracket of a negative figure.
            ")" if word.span.start == 0 => false,
            _ => depth == 0 && !is_in_date && (word.is_punctuation() || word.is_in(CONNECTIVES)),
        };
        if is_break {
            return Some(gap.split_at(word.span.start));
        }
    }
    None
}

/// Whether the text between two figures is only a sign of arithmetic. A dash with no spaces makes a range.
fn is_operator(gap: &str) -> bool {
    let sign = gap.trim_matches(|c: char| c.is_whitespace() || "()[]$".contains(c));
    let sign = sign
        .strip_suffix(['-', '−'])
        .map(|it| it.trim_end_matches([' ', '(']))
        .filter(|it| !it.is_empty())
        .unwrap_or(sign);
    match sign {
        "-" | "–" => gap.contains(' '),
        _ => matches!(
            sign,
            "+" | "−"
                | "×"
                | "x"
                | "*"
                | "/"
                | "÷"
                | "^"
                | "plus"
                | "minus"
                | "less"
                | "times"
                | "divided by"
        ),
    }
}
