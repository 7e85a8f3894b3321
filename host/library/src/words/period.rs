//! The years and the shorter periods that a query or a name states.

use std::collections::BTreeSet;

use chrono::Month;
use reigner_core::year::is_year;

use super::wording;

const ORDINALS: [&str; 4] = ["first", "second", "third", "fourth"];

/// The term, among a document's names, that says that it is of some year.
pub const DATED: &str = "#";

/// The term that says that it is of this one.
pub fn year_term(year: u16) -> String {
    format!("{DATED}{year}")
}

/// `FY23` is 2023.
pub fn years(text: &str) -> BTreeSet<u16> {
    let wording = wording(text);
    let words: Vec<&str> = wording.split(' ').collect();
    let year = |two: &[&str]| match two {
        ["fy", short] if short.len() == 2 => short.parse().ok().map(|short: u16| 2000 + short),
        [_, word] if is_year(word) => word.parse().ok(),
        _ => None,
    };
    words.windows(2).filter_map(year).collect()
}

/// The periods of `text` as a file's name may have them: `03` for "March 2024", and `Q2` for "second quarter".
pub fn respelled(text: &str) -> String {
    let wording = wording(text);
    let words: Vec<&str> = wording.split(' ').collect();
    let respell = |two: &[&str]| match two {
        [ordinal, "quarter"] => ORDINALS.iter().position(|it| it == ordinal).map(|at| format!("Q{}", at + 1)),
        [month, number] if number.starts_with(char::is_numeric) => {
            month.parse().ok().map(|month: Month| format!("{:02}", month.number_from_month()))
        }
        _ => None,
    };
    let years = years(text).into_iter().map(|year| year.to_string());
    Vec::from_iter(words.windows(2).filter_map(respell).chain(years)).join(" ")
}
