//! The years and the lengths of time that a claim or a heading names.

use std::sync::LazyLock;

use regex::Regex;

use crate::claim::Clause;
use crate::text::{following, pattern, preceding};
use crate::words::{Word, month, words};

/// Words that place a figure in time by another date than its own: "the year before".
const RELATIVE: &str = "prior previous earlier preceding ago next following later beginning opening start";

/// One mention of a year.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Year {
    /// Of "2023/24", the later.
    pub number: u32,
    is_split: bool,
    is_fiscal: bool,
    month: Option<usize>,
    /// It is what something is compared with ("than in 2021"), or the year of a report ("the 2022 10-K").
    pub is_aside: bool,
}

/// What decides whether a claim may call a heading's year by the year before or after it.
#[derive(Clone, Copy)]
pub(crate) struct YearContext {
    /// The claim is about part of a year.
    pub is_interim: bool,
    /// Another heading has the very year that the claim says.
    pub is_taken: bool,
}

impl Year {
    /// Whether a claim that has `said` can be about this year of a heading.
    pub fn fits(self, said: Self, YearContext { is_interim, is_taken }: YearContext) -> bool {
        let is_early = |year: Self| year.month.is_some_and(|month| month <= 2);
        if said.number + 1 == self.number {
            // A year that ends in January 2023 is often called fiscal 2022.
            let is_named_for_start = is_early(self)
                && said.month.is_none()
                && (said.is_fiscal || !is_taken || self.month == Some(1) && self.is_fiscal);
            return is_named_for_start || self.is_split && !said.is_split;
        }
        if said.number == self.number + 1 {
            // A quarter that ends in July 2023 may be part of fiscal 2024.
            let runs_ahead = said.is_fiscal && is_interim && self.month.is_some();
            return runs_ahead
                || is_early(said) && self.month.is_none()
                || said.is_split && !self.is_split && !is_taken;
        }
        said.number == self.number
    }
}

/// The years in `text`, in order.
pub(crate) fn years(text: &str) -> Vec<Year> {
    static YEAR: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?:\b|[A-Z])((?:19|20)[0-9]{2})(?:[-–/]([0-9]{2}))?(?:\b|[A-Z])|(?:\b(?:FY|CY|F) ?['’]?|[1-4]Q|\s['’])([0-9]{2})\b",
        )
    });
    let year = |found: regex::Captures| {
        let digits = found.get(1).or(found.get(3))?;
        let number = digits.as_str().parse::<u32>().ok()? + if digits.len() == 2 { 2000 } else { 0 };
        let is_split = found.get(2).is_some_and(|end| end.as_str().parse() == Ok((number + 1) % 100));
        let lead = preceding(text, digits.start(), 60);
        let before = words(lead);
        let mut recent = before.iter().rev();
        let is_dating = |word: &&Word| {
            word.is_time() && !word.is_year() || word.is_in("the in of with to , first second third fourth")
        };
        let dating: Vec<&Word> = recent.clone().take_while(is_dating).collect();
        let end = found.get_match().end();
        let next = words(following(text, end, 24));
        let names_report = next.first().is_some_and(|word| word.is_in("report filing form 10 20"))
            || next.get(1).is_some_and(|word| word.is_in("report release"));
        Some(Year {
            number: number + u32::from(is_split),
            is_split,
            is_fiscal: dating.iter().any(|word| word.is_in("fiscal fy")),
            month: dating.iter().find_map(|word| month(word.written)),
            is_aside: names_report || recent.nth(dating.len()).is_some_and(Word::is_comparison),
        })
    };
    YEAR.captures_iter(text).filter_map(year).collect()
}

/// The years of a column or a row. A heading above may have the month: "January 31," over "2023".
pub(crate) fn years_of_heading(parts: &[&str]) -> Vec<Year> {
    static NEW_YEAR: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\bjan[a-z.]* [1-7]\b|\b[1-7] jan"));
    let text = parts.join(" ");
    let month = words(&text).iter().find_map(|word| month(word.written));
    // A year of 52 weeks may end in the first days of the next, and nobody names it for those.
    let is_fiscal = NEW_YEAR.is_match(&text);
    years(&text).into_iter().map(|year| Year { month: year.month.or(month), is_fiscal, ..year }).collect()
}

/// The lengths of time that `text` names, in months. "To date" can be any.
pub(crate) fn lengths(text: &str) -> Vec<u32> {
    let words = words(text);
    let length = |(at, word): (usize, &Word)| {
        let previous = words.get(at.wrapping_sub(1));
        let count = || previous?.term.parse::<u32>().ok();
        match word.term.as_str() {
            "quarter" | "quarterly" => vec![3],
            "half" => vec![6],
            "month" => Vec::from_iter(count()),
            "week" => Vec::from_iter(count().map(|weeks| weeks / 13 * 3)),
            "year" if previous.is_some_and(|word| word.is_in("full")) => vec![12],
            "ytd" | "date" => vec![3, 6, 9, 12],
            _ => Vec::new(),
        }
    };
    words.iter().enumerate().flat_map(length).collect()
}

/// The years that a claim gives its figure.
pub(crate) struct Dating {
    /// Those that follow the figure.
    pub tail: Vec<Year>,
    /// All of its own; or, if it has none, those of the start of its sentence or of its list.
    pub years: Vec<Year>,
    pub is_inherited: bool,
}

impl Dating {
    /// `label` is the source's name for the figure, in which a word such as "opening" dates nothing.
    pub fn of(clause: &Clause, label: &str) -> Self {
        let label = words(label);
        let is_relative = |text: &str| {
            words(text)
                .iter()
                .any(|word| word.is_in(RELATIVE) && label.iter().all(|own| own.term != word.term))
        };
        let tail = years(clause.tail);
        let Clause { list_index: place, list_length: count, .. } = *clause;
        if count > 1 && clause.after.contains("respectively") {
            let listed = [tail.clone(), years(clause.lead)].into_iter().find(|years| years.len() == count);
            if let Some(listed) = listed {
                return Self { tail: Vec::new(), years: vec![listed[place]], is_inherited: false };
            }
        }
        if tail.is_empty() && clause.own().any(is_relative) {
            return Self { tail, years: Vec::new(), is_inherited: false };
        }
        let lead = clause.comparison().unwrap_or(clause.lead);
        let mut own = years(lead);
        own.extend(clause.headings.iter().flat_map(|heading| years(heading)));
        own.extend(&tail);
        // In "In 2021 it was 5, rising to 6", the year is not that of the 6.
        let has_subject = clause.earlier.is_empty()
            || words(lead).iter().any(|word| word.is_content() && !word.written.ends_with("ing"));
        let is_inherited = own.iter().all(|year| year.is_aside)
            && has_subject
            && count == 1
            && clause.comparison().is_none();
        if is_inherited {
            let outer = clause.earlier.last().into_iter().chain(&clause.parents);
            own.extend(outer.map(|text| years(text)).find(|years| !years.is_empty()).unwrap_or_default());
        }
        if count > 1 && own.len() < count && place > 0 && tail.is_empty() {
            // "In 2021 it was 5 (6)" dates only the first.
            own.clear();
        }
        Self { tail: if count == 1 { tail } else { Vec::new() }, years: own, is_inherited }
    }
}
