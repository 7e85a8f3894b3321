//! Which numbers are taken for years.

/// Whether `word` is four digits from 1900 to 2099.
pub fn is_year(word: &str) -> bool {
    word.len() == 4 && word.parse().is_ok_and(|year: u16| (1900..2100).contains(&year))
}

/// Whether `text` has a year in it, as a heading such as "FY2024" or "June 30, 2024" does.
pub(crate) fn has_year(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_digit()).any(is_year)
}
