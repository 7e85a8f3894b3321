//! The ways in which a claim may write a label.

use crate::words::{Word, terms};

/// Words that may stand beside a label without making it another thing.
const GENERIC: &str = "total balance expense number net";

pub(super) fn is_generic(term: &str) -> bool {
    GENERIC.split(' ').any(|generic| generic == term)
}

/// The terms of a label in full, then without what is in brackets, with a closing "net" put first, without what follows
/// a comma, and without an opening "total" or "less".
pub(super) fn spellings(label: &str) -> Vec<Vec<String>> {
    let outside: String = label.split('(').map(|part| part.rsplit(')').next().unwrap_or(part)).collect();
    let head =
        outside.split_once(", net").or(outside.split_once(", less")).map_or(&*outside, |(head, _)| head);
    let short = terms(head);
    let untotalled =
        short.iter().skip_while(|term| matches!(term.as_str(), "total" | "less")).cloned().collect();
    let net_first = if outside.contains(", net") { terms(&format!("net {head}")) } else { Vec::new() };
    let mut all = vec![terms(label), terms(&outside), net_first, short, untotalled];
    all.retain(|terms| !terms.is_empty());
    all.dedup();
    all
}

/// The ways in which people shorten a label or turn it round: "service sales" for "Sales of services", "research and
/// development" and "R&D" for "Research and development expense", and "cash" for "Cash and cash equivalents".
pub(super) fn short_names(label: &str) -> Vec<Vec<String>> {
    let label = label.to_lowercase();
    let core = |part: &str| {
        let mut terms = terms(part.split('(').next().unwrap_or(part));
        terms.retain(|term| !is_generic(term));
        terms
    };
    let mut names = Vec::new();
    if let Some((thing, kind)) = label.split_once(" of ") {
        names.extend(Some([core(kind), core(thing)].concat()).filter(|name| name.len() > 1));
    } else if let Some((first, last)) = label.split_once(" and ") {
        let first = core(first);
        let last = core(last);
        if !first.is_empty() && last.starts_with(&first) {
            names.push(first);
        } else if !first.is_empty() && last.len() == 1 {
            let initials =
                |terms: &[String]| String::from_iter(terms.iter().filter_map(|it| it.chars().next()));
            names.push(vec![format!("{}&{}", initials(&first), initials(&last))]);
            names.push([first, last].concat());
        }
    }
    names
}

/// Whether two terms are one word, or forms of one: "operating" and "operations".
pub(super) fn is_alike(one: &str, other: &str) -> bool {
    one == other || one.get(..5).is_some_and(|start| other.starts_with(start))
}

/// Whether `word` is made of the initials of words in `label`, as "PP&E" and "EPS" are.
pub(super) fn abbreviates(word: &Word, label: &str) -> bool {
    let letters: Vec<char> = word.written.chars().filter(|c| c.is_alphabetic()).collect();
    let mut initials = label.split(|c: char| !c.is_alphabetic()).filter_map(|word| word.chars().next());
    letters.len() > 1
        && letters.iter().all(|c| c.is_uppercase())
        && letters.iter().all(|letter| initials.any(|initial| initial.eq_ignore_ascii_case(letter)))
}
