//! The scale and the unit that words such as "(Dollars in millions)" or "€'000" state.

use serde::{Deserialize, Serialize};

use crate::year::is_year;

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
            "thousand" | "000" | "tsd" | "tausend" => Self::Thousands,
            "lakh" => Self::Lakhs,
            "million" | "mn" | "mil" | "mln" | "mio" | "millionen" => Self::Millions,
            "crore" => Self::Crores,
            "billion" | "bn" | "mrd" | "milliard" | "milliarden" => Self::Billions,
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

/// Each currency as it is shown, the sign that it may share with others, and its spellings in lower case.
const CURRENCIES: [(&str, &str, &[&str]); 20] = [
    ("$", "$", &["$", "＄", "dollar", "dollars"]),
    ("USD", "$", &["usd", "us$"]),
    ("CAD", "$", &["cad", "c$", "ca$", "cdn$"]),
    ("AUD", "$", &["aud", "a$", "au$"]),
    ("NZD", "$", &["nzd", "nz$"]),
    ("HKD", "$", &["hkd", "hk$"]),
    ("SGD", "$", &["sgd", "s$"]),
    ("BRL", "$", &["brl", "r$"]),
    ("€", "€", &["€", "eur", "euro", "euros"]),
    ("£", "£", &["£", "gbp", "sterling"]),
    ("¥", "¥", &["¥", "￥"]),
    ("JPY", "¥", &["jpy", "yen"]),
    ("CNY", "¥", &["cny", "rmb", "yuan"]),
    ("₹", "₹", &["₹", "inr", "rs", "rupee", "rupees"]),
    ("₩", "₩", &["₩", "krw"]),
    ("₽", "₽", &["₽", "roubles", "rubles"]),
    ("CHF", "CHF", &["chf"]),
    ("SEK", "SEK", &["sek"]),
    ("NOK", "NOK", &["nok"]),
    ("DKK", "DKK", &["dkk"]),
];

/// The currency that a sign, a code or a name stands for, in any letter case.
pub fn currency(word: &str) -> Option<&'static str> {
    let is_spelled =
        |spellings: &[&str]| spellings.iter().any(|spelling| spelling.eq_ignore_ascii_case(word));
    CURRENCIES.iter().find(|(_, _, spellings)| is_spelled(spellings)).map(|(name, ..)| *name)
}

/// Whether two results of [`currency`] can be one currency: `$` can be `CAD`, and `USD` cannot.
pub fn may_be_same_currency(one: &str, other: &str) -> bool {
    let is_sign_of =
        |sign: &str, name: &str| CURRENCIES.iter().any(|known| (known.0, known.1) == (name, sign));
    one == other || is_sign_of(one, other) || is_sign_of(other, one)
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Measure {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scale: Option<Scale>,
    /// A currency's sign or code, `%`, or whatever a loader names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
}

impl Measure {
    /// What a caption, a note or a heading states. An amount in it, such as "$5 million", states nothing, and nor
    /// does a word in passing, as in "millions of users" or "Euro notes".
    pub fn stated_in(text: &str) -> Self {
        let text = text.to_lowercase();
        let words = words(text.split_once("except").map_or(&text, |(rule, _)| rule));
        let scales: Vec<(usize, Scale)> = stated_scales(&words).collect();
        // Of "shares in thousands, dollars in millions", the money's scale is the table's.
        let is_of_shares = |at: usize| at >= 2 && words[at - 2] == "shares";
        let scale = scales.iter().find(|(at, _)| !is_of_shares(*at)).or(scales.first());
        let is_stated = |at: usize| {
            let is_amount = is_number(&words, at.wrapping_sub(1)) || is_number(&words, at + 1);
            let is_set_off = matches!(words.get(at.wrapping_sub(1)), Some(&("(" | "in" | "a")));
            let is_name = words[at].chars().all(char::is_alphabetic) && !words[at].starts_with("percent");
            !is_amount && (!is_name || is_set_off || scale.is_some() || words.len() == 1)
        };
        let mut units = (0..words.len()).filter_map(|at| unit_at(&words, at).filter(|_| is_stated(at)));
        let unit = units.find(|unit| *unit != "%" || scale.is_none());
        Self { scale: scale.map(|(_, scale)| *scale), unit: unit.map(str::to_owned) }
    }

    /// What a figure says of itself, as `$5.2 million`, `£3m` and `12%` do.
    pub fn of_figure(figure: &str) -> Self {
        let figure = figure.to_lowercase();
        let words = words(&figure);
        let unit = (0..words.len()).find_map(|at| unit_at(&words, at));
        let after_digits = words.windows(2).filter(|pair| pair[0].starts_with(char::is_numeric));
        let scale = after_digits.filter(|pair| pair[1] != "000").find_map(|pair| {
            if unit.is_some() { Scale::of_letters(pair[1]) } else { Scale::of_word(pair[1]) }
        });
        Self { scale, unit: unit.map(str::to_owned) }
    }

    pub fn is_percent(&self) -> bool {
        self.unit.as_deref() == Some("%")
    }

    /// Its unit, if that is a currency.
    pub fn currency(&self) -> Option<&'static str> {
        currency(self.unit.as_deref()?)
    }

    /// Takes from `other` what this does not state.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        Self { scale: self.scale.or(other.scale), unit: self.unit.or(other.unit) }
    }
}

/// Each scale that `words` state for other figures, and where.
fn stated_scales<'a>(words: &'a [&str]) -> impl Iterator<Item = (usize, Scale)> + 'a {
    let is_currency = |at: usize| words.get(at).is_some_and(|word| currency(word).is_some());
    words.iter().enumerate().filter_map(move |(at, word)| {
        let before = at.wrapping_sub(1);
        let scale = if is_currency(before) { Scale::of_letters(word) } else { Scale::of_word(word) }?;
        let is_set_off = matches!(words.get(before), Some(&("(" | "in" | "en"))) || is_currency(before);
        let counts_money = at < 2 && (at + 1..at + 5).any(is_currency);
        let is_amount = is_number(words, before) || words.get(before) == Some(&"per");
        (!is_amount && (is_set_off || counts_money || words.len() <= 3)).then_some((at, scale))
    })
}

/// How the figures of one row or column stand to the scale that a table's note states.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Exception {
    None,
    /// The note gives them a scale of their own: "shares in thousands".
    Scaled(Scale),
    /// They are amounts for one of something, such as a share, and have no scale.
    PerUnit,
    /// The note does not speak for them.
    Unstated,
}

/// `label` is the words that name a figure.
pub(super) fn exception(note: &str, label: &str) -> Exception {
    let note = note.to_lowercase();
    let note = words(&note);
    let label = label.to_lowercase();
    // A heading may have the note itself in it.
    let label = words(label.split("except").next().unwrap_or_default());
    let has = |word: &str| label.contains(&word);
    let excepted = &note[note.iter().position(|word| word.starts_with("except")).unwrap_or(note.len())..];
    let is_count = label.windows(2).any(|pair| pair == ["number", "of"]) || has("number") && label.len() == 1;
    let is_per_unit = has("per") || has("eps");
    // "Shares used in earnings per share" are shares, and "Shares repurchased" may be their cost.
    if has("shares") && (is_per_unit || is_count || has("average") || has("outstanding") || label.len() == 1)
    {
        let is_shares = |at: &usize| note[*at].starts_with("share") && (*at == 0 || note[at - 1] != "per");
        let Some(named) = (0..note.len()).find(is_shares) else { return Exception::None };
        return match note[named..].iter().find_map(|word| Scale::of_word(word)) {
            Some(scale) => Exception::Scaled(scale),
            None if named > note.len() - excepted.len() => Exception::Unstated,
            None => Exception::None,
        };
    }
    if is_per_unit && (has("share") || has("eps") || excepted.contains(&"per")) {
        return Exception::PerUnit;
    }
    let is_price = has("price") && (has("average") || has("exercise") || has("share") || has("stock"));
    let is_named = |word: &&str| {
        word.len() > 4
            && !matches!(word.trim_end_matches('s'), "share" | "amount" | "where")
            && label.iter().any(|own| own.trim_end_matches('s') == word.trim_end_matches('s'))
    };
    let is_excepted = !excepted.contains(&"per") && excepted.iter().any(is_named);
    if is_count || is_price || is_excepted || has("ratio") { Exception::Unstated } else { Exception::None }
}

/// Whether `text` only says what figures are counted in: "£m", "(in thousands)", "percent".
pub(super) fn is_only_measure(text: &str) -> bool {
    text.split_whitespace().count() <= 4 && Measure::stated_in(text) != Measure::default()
}

fn is_number(words: &[&str], at: usize) -> bool {
    words.get(at).is_some_and(|word| {
        word.starts_with(char::is_numeric) && !matches!(*word, "000" | "1,000") && !is_year(word)
    })
}

fn unit_at(words: &[&str], at: usize) -> Option<&'static str> {
    let is_percent = matches!(words[at], "%" | "％" | "percent" | "percentage" | "percentages")
        || words[at..].starts_with(&["per", "cent"]);
    if is_percent { Some("%") } else { currency(words[at]) }
}

/// Runs of letters, numbers, each sign of a unit, and each opening bracket. `us$` is one word.
fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let ends = |(at, c): &(usize, char)| {
            let joins_digits = matches!(c, ',' | '.') && rest[at + 1..].starts_with(char::is_numeric);
            if first.is_numeric() { !c.is_numeric() && !joins_digits } else { !c.is_alphabetic() }
        };
        let mut length =
            rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at).max(first.len_utf8());
        if rest[length..].starts_with('$') && currency(&rest[..=length]).is_some() {
            length += 1;
        }
        let (word, after) = rest.split_at(length);
        if first.is_alphanumeric() || matches!(first, '(' | '%' | '％') || currency(word).is_some() {
            words.push(word);
        }
        rest = after;
    }
    words
}
