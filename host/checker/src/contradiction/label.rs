//! Whether a claim names another row or column of a table in place of the cited one.

use std::collections::HashSet;
use std::ops::Range;

use super::Statement;
use super::spelling::{abbreviates, is_alike, is_generic, short_names, spellings};
use crate::claim::direction::is_change;
use crate::words::{Word, terms, words};

/// A row's sections and labels, or a column's headings, from the outermost in.
pub(super) type Path<'a> = Vec<&'a str>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Axis {
    Row,
    Column,
}

impl Axis {
    pub fn across(self) -> Self {
        if self == Self::Row { Self::Column } else { Self::Row }
    }
}

/// A claim's words, ready to be compared with many labels.
pub(super) struct Naming<'a> {
    /// The parts in which a label counts as named.
    subjects: Vec<Subject<'a>>,
    /// Further words that may speak for the cited label.
    nearby: Vec<Word<'a>>,
    /// The rest of the answer and the question, which may have made a short name clear.
    distant: Vec<Word<'a>>,
    /// The terms of the table's caption and headings, and of the document's name.
    known: HashSet<String>,
    /// The terms of the document's name.
    document: Vec<String>,
    axis: Axis,
}

struct Subject<'a> {
    words: Vec<Word<'a>>,
    /// It comes straight before the figure, or heads its cell.
    is_direct: bool,
}

/// A label that a claim names.
pub(super) struct Named {
    /// How many terms it has.
    pub length: usize,
    pub is_direct: bool,
    /// The claim also has words of the cited label.
    pub is_excused: bool,
}

impl<'a> Naming<'a> {
    pub fn of(statement: &Statement<'a>, axis: Axis, known: &str, document: &str) -> Self {
        let clause = &statement.clause;
        let document = terms(document);
        let known: HashSet<String> = terms(known).into_iter().chain(document.clone()).collect();
        let subject = |text: &'a str, is_direct| Subject { words: words(text), is_direct };
        // "According to the income statement," says where the figure is from, and not what it is.
        let attribution =
            clause.lead.split_once(',').filter(|(head, _)| head.trim_start().starts_with("According to"));
        let mut subjects = vec![subject(attribution.map_or(clause.lead, |(_, rest)| rest), true)];
        // In "Phones brought $5 of revenue", the row is the phones.
        let has_subject = subjects[0]
            .words
            .iter()
            .any(|word| is_unexplained(word, &known) && !word.written.ends_with("ed"));
        let mut nearby = Vec::new();
        if axis == Axis::Column || !has_subject {
            // In "5 acres were in Kent", the figure is not said to be Kent's own.
            let mut tail = words(clause.tail);
            nearby.extend(
                tail.split_off(
                    tail.iter().position(|word| word.is_in("was were is are")).unwrap_or(tail.len()),
                ),
            );
            subjects.push(Subject { words: tail, is_direct: false });
        } else {
            nearby.extend(words(clause.tail));
        }
        subjects.extend(clause.headings.iter().map(|heading| subject(heading, true)));
        let inherited = clause.inherited_subject();
        subjects.extend(inherited.map(|text| subject(text, clause.earlier.is_empty())));

        let [before, after] = clause.around;
        nearby.extend(
            words(&before[..before.len() - clause.lead.len()]).into_iter().filter(|_| clause.lead.is_empty()),
        );
        // Up to the last connective, the words after it may still be about this figure.
        let mut rest = words(&after[clause.tail.len()..]);
        if after.len() < clause.after.len() && !clause.tail.is_empty()
            || rest.first().is_some_and(|it| it.is_in(", ; and while")) && after.len() < clause.after.len()
        {
            rest.truncate(rest.iter().rposition(|word| word.is_in(", ; and while")).unwrap_or(0));
        }
        nearby.extend(rest);
        let outer =
            clause.earlier.iter().chain(&clause.parents).copied().filter(|text| Some(*text) != inherited);
        Self {
            subjects,
            nearby,
            distant: outer.chain(statement.context).flat_map(words).collect(),
            known,
            document,
            axis,
        }
    }

    /// Whether the claim has the words of `label`.
    pub fn has(&self, label: &str) -> bool {
        let texts = || self.subjects.iter().map(|subject| &subject.words).chain([&self.nearby]);
        let phrases = [spellings(label), short_names(label)].concat();
        phrases.iter().any(|phrase| texts().any(|words| !occurrences(words, phrase).is_empty()))
    }

    /// Whether the claim names `rival`, by the part of its path that `own` does not share.
    /// `crossing` is the terms of the cited cell's other axis, which name no rival.
    pub fn names(&self, rival: &Path, own: &Path, crossing: &[String]) -> Option<Named> {
        let theirs = last_difference(rival, own)?;
        let rival_terms: Vec<String> = rival.iter().flat_map(|part| terms(part)).collect();
        let own_terms: Vec<String> = own.iter().flat_map(|part| terms(part)).collect();
        let ours = last_difference(own, rival).or(own.last().copied()).unwrap_or_default();
        let mut spellings = spellings(theirs);
        let is_distinct = |phrase: &Vec<String>| !phrase.iter().any(|term| own_terms.contains(term));
        let own_names = own.iter().flat_map(|part| short_names(part)).collect::<Vec<_>>();
        spellings
            .extend(short_names(theirs).into_iter().filter(|it| is_distinct(it) && !own_names.contains(it)));
        let own_label = terms(own.last().copied().unwrap_or_default());
        spellings.retain(|phrase| *phrase != own_label);
        spellings.retain(|phrase| !phrase.iter().all(|term| crossing.contains(term) || term == "number"));
        let (subject, place, phrase) =
            spellings.iter().filter(|it| **it != terms(ours)).find_map(|phrase| {
                (0..self.subjects.len())
                    .find_map(|at| Some((at, self.find(at, phrase, &own_label, &rival_terms)?, phrase)))
            })?;
        // The terms of the cited label that tell it from the rival. A claim that has one of them is excused.
        let mut telling: Vec<&String> = own_terms.iter().filter(|term| !rival_terms.contains(term)).collect();
        let our_terms = terms(ours);
        // "Current part of debt" is not "Debt", whatever else the rival's label or section has.
        let is_same_label = rival.last().is_some_and(|label| terms(label) == own_label);
        let is_shared =
            |term: &String| phrase.contains(term) || is_generic(term) && rival_terms.contains(term);
        telling.extend(own_label.iter().filter(|term| !is_same_label && !is_shared(term)));
        if our_terms.iter().all(|term| phrase.contains(term)) {
            telling.extend(&our_terms);
        }
        let outside = self.subjects.iter().enumerate().flat_map(|(at, it)| {
            let place = &place;
            it.words.iter().enumerate().filter(move |(index, _)| at != subject || !place.contains(index))
        });
        let is_part_of_own = phrase.iter().all(|term| own_terms.contains(term));
        // A claim has the company's name and the words of the other axis whichever label it means.
        telling.retain(|term| is_part_of_own || !crossing.contains(term) && !self.document.contains(term));
        let speaks_for_own = |word: &Word| {
            // "Revenue totaled" may mean total revenue, but "Inventories totaled" is not total assets.
            (word.is_term() || is_part_of_own)
                && telling
                    .iter()
                    .any(|term| is_alike(&word.term, term) || *term == "change" && is_change(word))
                || own.iter().any(|part| abbreviates(word, part))
        };
        // "Revenue" is no other row than "Product revenue" once the answer is known to be about products.
        let is_shorter_name = is_part_of_own || phrase.len() < spellings[0].len();
        let is_excused = outside.map(|(_, word)| word).chain(&self.nearby).any(speaks_for_own)
            || is_shorter_name && self.distant.iter().any(speaks_for_own);
        Some(Named { length: phrase.len(), is_direct: self.subjects[subject].is_direct, is_excused })
    }

    /// Where the subject at index `at` has `phrase` as a name by itself, and as what the figure is a figure of. Inside
    /// `own`, the cited label, it is no such name. `rival` is all the terms of the row or column that it names.
    fn find(&self, at: usize, phrase: &[String], own: &[String], rival: &[String]) -> Option<Range<usize>> {
        let words = &self.subjects[at].words;
        let is_inside_own = |place: &Range<usize>| {
            occurrences(words, own).iter().any(|own| own.start <= place.start && place.end <= own.end)
        };
        occurrences(words, phrase).into_iter().filter(|place| !is_inside_own(place)).find(|place| {
            let before = &words[..place.start];
            let after = &words[place.end..];
            let previous = before.last();
            let introducer = before.iter().rev().find(|word| !word.is_in("the its their with to"));
            // "Sales from pears" compares nothing, unlike "up from".
            let is_origin = match without_article(before) {
                [.., noun, from] => from.is_in("from") && noun.is_content(),
                _ => false,
            };
            let is_compared = introducer.is_some_and(|word| word.is_comparison() && !is_origin)
                || matches!(before, [.., part, of] if part.is_in("% share") && of.is_in("of"))
                || is_compared_in_passing(before, after)
                || phrase == ["total"] && previous.is_some_and(|word| word.is_in("a in"));
            let is_new = |word: &Word| {
                is_unexplained(word, &self.known)
                    && !rival.contains(&word.term)
                    && !word.written.ends_with("ed")
                    && !word.written.ends_with("ly")
            };
            // The first subject ends at the figure.
            let is_verb_next = at == 0 && opens_with_verb(after);
            let is_modified = previous.is_some_and(|word| is_new(word) && !word.written.ends_with('s'))
                || after.first().is_some_and(is_new) && !is_verb_next
                || matches!(after, [link, word, ..] if link.is_in("of from on") && is_new(word));
            // In "Although profit fell, capex was 5", the figure is not the profit.
            let mut later = after.iter().skip_while(|word| !word.is_in(", ; while but"));
            let sets_scene =
                self.axis == Axis::Column || introducer.is_some_and(|word| word.is_in("in among for"));
            let is_passed = !sets_scene
                && after
                    .iter()
                    .take_while(|word| !word.is_in(", ;"))
                    .any(|word| word.is_in("was were rose fell grew") || word.written.ends_with("ed"))
                && later.any(is_new);
            !is_compared && !is_passed && (phrase.len() > 2 || !is_modified)
        })
    }
}

/// Whether the name between these words only ends a comparison, as in "grew, well ahead of pears, but lost 5".
fn is_compared_in_passing(before: &[Word], after: &[Word]) -> bool {
    let is_compared = match without_article(before) {
        [.., word, of] if of.is_in("of") => word.is_in("ahead short"),
        [.., word] => word.is_in("behind beating exceeding lagging outpacing trailing"),
        [] => false,
    };
    let mut rest = after.iter().skip_while(|word| !word.is_in(", ; )"));
    let is_aside = before.iter().any(|word| word.is_in(", (")) && rest.next().is_some();
    // In "ahead of pears, which made 5", the figure is the pears'.
    is_compared && is_aside && !rest.next().is_some_and(|word| word.is_in("which whose at with"))
}

/// Whether `words`, which lead up to a figure, open with its verb: "earns", "earns a salary of", "made about".
fn opens_with_verb(words: &[Word]) -> bool {
    let [verb, rest @ ..] = words else { return false };
    (verb.written.ends_with('s') || verb.is_in("made got sold spent paid took brought won held"))
        && rest
            .first()
            .is_none_or(|next| next.is_in("a an about approximately roughly around nearly just only"))
}

fn without_article<'w, 'a>(words: &'w [Word<'a>]) -> &'w [Word<'a>] {
    match words {
        [rest @ .., last] if last.is_in("the its their") => rest,
        _ => words,
    }
}

/// Each run of `words` whose terms are `phrase`.
fn occurrences(words: &[Word], phrase: &[String]) -> Vec<Range<usize>> {
    if !words.iter().any(|word| Some(&word.term) == phrase.first()) {
        return Vec::new();
    }
    let places: Vec<usize> = (0..words.len()).filter(|at| words[*at].is_term()).collect();
    let runs = places.windows(phrase.len()).filter(|run| run.iter().map(|at| &words[*at].term).eq(phrase));
    runs.map(|run| run[0]..run[run.len() - 1] + 1).collect()
}

fn is_unexplained(word: &Word, known: &HashSet<String>) -> bool {
    word.is_content() && !is_generic(&word.term) && !known.contains(&word.term)
}

/// The innermost part of `path` that `other` does not have.
fn last_difference<'a>(path: &Path<'a>, other: &Path) -> Option<&'a str> {
    let others: Vec<Vec<String>> = other.iter().map(|part| terms(part)).collect();
    path.iter().rev().copied().find(|part| {
        let terms = terms(part);
        !terms.is_empty() && !others.contains(&terms)
    })
}
