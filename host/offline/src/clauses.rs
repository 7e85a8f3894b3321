//! Clauses that a question asks for by number, such as `4.2(b)`.

/// The words that come before a clause's number.
const CLAUSE_WORDS: [&str; 8] = ["clause", "section", "paragraph", "article", "rule", "item", "step", "§"];

/// The number of the clause that a question names: each level of it, outermost first.
pub fn asked(question: &str) -> Option<Vec<String>> {
    let question = question.to_lowercase().replace('§', "§ ").replace(" (", "(");
    let words: Vec<&str> = question.split_whitespace().collect();
    let named =
        words.windows(2).find(|two| CLAUSE_WORDS.contains(&two[0]) && two[1].starts_with(char::is_numeric));
    named.map(|two| levels(two[1]))
}

fn levels(number: &str) -> Vec<String> {
    number.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).map(str::to_lowercase).collect()
}

/// The number that `line` starts with, such as `4.2`, `7.` or `(b)`, and the rest of the line.
pub fn split_number(line: &str) -> Option<(&str, &str)> {
    let (number, rest) = line.split_once(' ')?;
    let is_short = |level: &String| level.len() <= 4 && level.is_ascii();
    let is_lettered = number.ends_with(')') && levels(number).len() == 1;
    let is_dotted = number.starts_with(char::is_numeric)
        && number.contains('.')
        && number.chars().all(|c| c.is_ascii_digit() || c == '.')
        // "2.5 litres" is a quantity.
        && (number.ends_with('.') || !rest.starts_with(char::is_lowercase));
    ((is_lettered || is_dotted) && levels(number).iter().all(is_short)).then_some((number, rest))
}

/// The number of the clause that is being read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Numbering(Vec<String>);

impl Numbering {
    /// Moves on to the clause whose line starts with `number`.
    pub fn enter(&mut self, number: &str) {
        let new = levels(number);
        let is_roman = |level: &str| level.chars().all(|c| "ivx".contains(c));
        let letters = self.0.iter().position(|level| !level.starts_with(char::is_numeric));
        let follows = |letter: &str| letter.bytes().map(|byte| byte + 1).eq(new.concat().bytes());
        let depth = match letters {
            _ if !number.ends_with(')') => 0,
            // `(i)` is a level below `(b)`, but the next letter after `(h)`.
            Some(at) if is_roman(&new.concat()) && !follows(&self.0[at]) => at + 1,
            Some(at) => at,
            None if number.contains(char::is_numeric) => 1,
            None => self.0.len(),
        };
        self.0.truncate(depth);
        self.0.extend(new);
    }

    /// Whether this is the clause `wanted`, or a part of it.
    pub fn is_within(&self, wanted: &[String]) -> bool {
        self.0.starts_with(wanted)
    }
}
