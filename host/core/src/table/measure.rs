//! The scale and the unit that words such as "(Dollars in millions)" or "€'000" state.

use serde::{Deserialize, Serialize};

crate::keywords! {
    /// What the figures of a table are counted in.
    #[non_exhaustive]
    pub enum Scale {
        /// Of 1,000.
        Thousands = "thousands",
        /// Of 100,000.
        Lakhs = "lakhs",
        /// Of 1,000,000.
        Millions = "millions",
        /// Of 10,000,000.
        Crores = "crores",
        /// Of 1,000,000,000.
        Billions = "billions",
        /// Of 1,000,000,000,000.
        Trillions = "trillions",
    }
}

impl Scale {
    /// The power of ten that it stands for.
    pub fn exponent(self) -> i32 {
        match self {
            Self::Thousands => 3,
            Self::Lakhs => 5,
            Self::Millions => 6,
            Self::Crores => 7,
            Self::Billions => 9,
            Self::Trillions => 12,
        }
    }

    fn of_word(word: &str) -> Option<Self> {
        Some(match word.trim_end_matches('s') {
            "thousand" | "000" => Self::Thousands,
            "lakh" => Self::Lakhs,
            "million" | "mn" => Self::Millions,
            "crore" => Self::Crores,
            "billion" | "bn" => Self::Billions,
            "trillion" => Self::Trillions,
            _ => return None,
        })
    }

    /// Letters such as `m` are a scale only straight after a currency.
    fn of_letters(letters: &str) -> Option<Self> {
        match letters {
            "k" => Some(Self::Thousands),
            "m" | "mm" => Some(Self::Millions),
            "b" => Some(Self::Billions),
            _ => Self::of_word(letters),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Measure {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scale: Option<Scale>,
    /// A currency's sign, `%`, or whatever a loader names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
}

const UNITS: [(&str, &[&str]); 6] = [
    ("$", &["$", "usd", "dollar", "dollars"]),
    ("€", &["€", "eur", "euro", "euros"]),
    ("£", &["£", "gbp", "sterling"]),
    ("¥", &["¥", "jpy", "yen"]),
    ("₹", &["₹", "inr", "rupee", "rupees"]),
    ("%", &["%", "percent", "percentage"]),
];

impl Measure {
    /// What a caption, a note or a heading states. An amount in it, such as "$5 million", states nothing.
    pub fn stated_in(text: &str) -> Self {
        let text = text.to_lowercase();
        let words = words(&text);
        let is_number = |at: usize| {
            words.get(at).is_some_and(|word| *word != "000" && word.starts_with(char::is_numeric))
                && !is_year(words[at])
        };
        let mut found = Self::default();
        for (at, word) in words.iter().enumerate() {
            let before = at.checked_sub(1);
            let is_amount = before.is_some_and(is_number);
            let follows_currency =
                before.is_some_and(|before| unit(words[before]).is_some_and(|it| it != "%"));
            let scale = if follows_currency { Scale::of_letters(word) } else { Scale::of_word(word) };
            found.scale = found.scale.or(scale.filter(|_| !is_amount));
            if found.unit.is_none() && !is_amount && !is_number(at + 1) {
                found.unit = unit(word).map(str::to_owned);
            }
        }
        found
    }

    /// What a figure says of itself, as `$5.2 million` and `12%` do.
    pub fn of_figure(figure: &str) -> Self {
        let figure = figure.to_lowercase();
        let words = words(&figure);
        let scale = words.iter().filter(|word| **word != "000").find_map(|word| Scale::of_word(word));
        Self { scale, unit: words.iter().find_map(|word| unit(word)).map(str::to_owned) }
    }

    pub fn is_percent(&self) -> bool {
        self.unit.as_deref() == Some("%")
    }

    /// Takes from `other` what this does not state.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        Self { scale: self.scale.or(other.scale), unit: self.unit.or(other.unit) }
    }
}

/// Whether a note such as "in millions, except per share data" leaves out the row with this label.
pub(super) fn excepts(note: &str, label: &str) -> bool {
    let note = note.to_lowercase();
    let label = label.to_lowercase();
    let label = words(&label);
    note.split_once("except").is_some_and(|(_, rest)| {
        words(rest).windows(2).any(|pair| pair[0] == "per" && pair.iter().all(|word| label.contains(word)))
    })
}

pub(super) fn is_year(word: &str) -> bool {
    word.parse::<u16>().is_ok_and(|year| (1900..2100).contains(&year))
}

fn unit(word: &str) -> Option<&'static str> {
    UNITS.iter().find(|(_, spellings)| spellings.contains(&word)).map(|(sign, _)| *sign)
}

/// Runs of letters, runs of digits, and each sign of a unit.
fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let continues = |c: char| c.is_alphanumeric() && c.is_numeric() == first.is_numeric();
        let length =
            if first.is_alphanumeric() { rest.find(|c| !continues(c)) } else { Some(first.len_utf8()) };
        let (word, after) = rest.split_at(length.unwrap_or(rest.len()));
        if first.is_alphanumeric() || unit(word).is_some() {
            words.push(word);
        }
        rest = after;
    }
    words
}
