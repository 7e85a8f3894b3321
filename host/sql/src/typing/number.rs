//! Reads a cell that is one number, as people write them: `1,234.50`, `(52)`, `12 %`, `1.234,56 €`, `$1.2m`.

use reigner_core::table::Measure;

use super::Readings;

const CURRENCIES: [&str; 18] = [
    "USD", "EUR", "GBP", "JPY", "CNY", "INR", "CHF", "CAD", "AUD", "NZD", "SEK", "NOK", "DKK", "PLN", "BRL",
    "Rs", "kr", "zł",
];
/// A float keeps no more digits than this, so a longer run of them is an identifier.
const MAX_DIGITS: usize = 15;

pub struct Number<'a> {
    pub readings: Readings<f64>,
    pub unit: Option<&'a str>,
}

pub fn parse(cell: &str) -> Option<Number<'_>> {
    if !cell.is_empty() && is_digits(cell) {
        let value = numeral(cell, '.', 0);
        return Some(Number { readings: Readings::new(value, value)?, unit: None });
    }
    let cell = without_footnote(cell);
    let first = cell.find(|c: char| c.is_ascii_digit())?;
    let end = cell.rfind(|c: char| c.is_ascii_digit())? + 1;
    let opens_fraction =
        cell[..first].strip_suffix('.').is_some_and(|rest| !rest.ends_with(char::is_alphabetic));
    let start = first - usize::from(opens_fraction);
    let before = &cell[..start];
    let after = &cell[end..];

    let mut is_negative = before.contains('(');
    if is_negative != after.contains(')') {
        return None;
    }
    let mut unit = None;
    let mut exponent = 0;
    for word in words(before) {
        match word {
            "-" | "−" | "–" => is_negative = true,
            "(" | "+" => {}
            "." if unit.is_some() => {}
            _ if is_currency(word) => unit = Some(word),
            // As in `US$`.
            _ if word.len() <= 2 && before.contains('$') && word.chars().all(char::is_uppercase) => {}
            _ => return None,
        }
    }
    for word in words(after) {
        match word {
            "-" | "−" => is_negative = true,
            ")" => {}
            "k" | "K" if unit.is_some() => exponent = 3,
            "m" | "M" if unit.is_some() => exponent = 6,
            "B" if unit.is_some() => exponent = 9,
            _ if is_money_or_percent(word) => unit = Some(word),
            _ => match Measure::of_figure(word).scale {
                Some(scale) => exponent = scale.exponent(),
                None if unit.is_none() && after.starts_with(' ') && word.starts_with(char::is_lowercase) => {
                    unit = Some(word);
                }
                None => return None,
            },
        }
    }
    let sign = if is_negative { -1.0 } else { 1.0 };
    let read = |decimal_mark| Some(sign * numeral(&cell[start..end], decimal_mark, exponent)?);
    Some(Number { readings: Readings::new(read('.'), read(','))?, unit })
}

pub fn is_money_or_percent(unit: &str) -> bool {
    unit == "%" || is_currency(unit)
}

fn is_currency(word: &str) -> bool {
    CURRENCIES.contains(&word)
        || word.starts_with(|c| matches!(c, '$' | '£' | '¥' | '￥' | '\u{20a0}'..='\u{20c0}'))
}

/// The value of digits and separators, times ten to the power of `exponent`.
fn numeral(text: &str, decimal_mark: char, mut exponent: i32) -> Option<f64> {
    // `1E5` is as likely a code, so an exponent needs a sign or a fraction.
    let text = match text.split_once(['e', 'E']) {
        Some((mantissa, power)) if mantissa.contains(decimal_mark) || power.starts_with(['+', '-']) => {
            exponent += i32::from(power.parse::<i8>().ok()?);
            mantissa
        }
        _ => text,
    };
    let (whole, fraction) = text.split_once(decimal_mark).unwrap_or((text, ""));
    if !is_digits(fraction) || !is_whole(whole) {
        return None;
    }
    let digits = whole.bytes().chain(fraction.bytes()).filter(u8::is_ascii_digit);
    let mantissa = digits.fold(0.0, |sum, digit| sum * 10.0 + f64::from(digit - b'0'));
    exponent -= i32::try_from(fraction.len()).ok()?;
    // Dividing by an exact power of ten rounds correctly, where multiplying by its inverse would not.
    let value = if exponent < 0 { mantissa / 10f64.powi(-exponent) } else { mantissa * 10f64.powi(exponent) };
    value.is_finite().then_some(value)
}

/// Whether `text` is plain digits, or thousands under one separator, or lakhs and crores (`12,34,567`).
fn is_whole(text: &str) -> bool {
    if text.len() > 1 && text.starts_with('0') {
        return false;
    }
    let Some(separator) = text.chars().find(|c| !c.is_ascii_digit()) else { return text.len() <= MAX_DIGITS };
    let mut groups = text.split(separator);
    let has_length = |group: &str, length: usize| group.len() == length && is_digits(group);
    ",. '’\u{a0}\u{2009}\u{202f}".contains(separator)
        && groups.next().is_some_and(|first| (1..=3).contains(&first.len()))
        && groups.next_back().is_some_and(|last| has_length(last, 3))
        && (groups.clone().all(|group| has_length(group, 3))
            || (separator == ',' && groups.all(|group| has_length(group, 2))))
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Runs of letters, and each other character that is not a space.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let letters = rest.len() - rest.trim_start_matches(char::is_alphabetic).len();
        let word;
        (word, rest) = rest.split_at(letters.max(rest.chars().next()?.len_utf8()));
        Some(word)
    })
}

/// Takes off a mark such as `*`, `²`, `[1]` or `(a)`.
fn without_footnote(cell: &str) -> &str {
    let is_superscript = |c| matches!(c, '¹' | '²' | '³' | '⁰'..='ⁿ' | 'ᴬ'..='ᶿ');
    let cell = cell.trim_end_matches(|c| matches!(c, '*' | '†' | '‡' | ' ') || is_superscript(c));
    let noted = cell.strip_suffix([')', ']']).and_then(|rest| rest.rsplit_once(['(', '[']));
    match noted {
        Some((figure, mark)) if mark.len() == 1 && figure.contains(|c: char| c.is_ascii_digit()) => {
            figure.trim_end()
        }
        _ => cell,
    }
}
