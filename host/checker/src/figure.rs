//! Reading the figures in a text: their digits in any script, and the currency, scale and percent sign around them.
//!
//! A numeral has one reading. `1,577` is 1577 and `1.577` is a little over one and a half; a comma is a decimal
//! mark only where it cannot be a thousands separator (`12,5`, `0,125`, `1.234,56`). [`crate::notation`] reads signs.

use std::ops::Range;

use reigner_core::table::currency;
use reigner_core::year::is_year;

/// Whether a plain space may separate thousands. `102 326` is as often two columns as one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spacing {
    /// Only no-break and thin spaces do.
    Tight,
    /// A plain space does too, unless the digits go on to more columns or to a line break.
    Loose,
}

/// A run of digits and separators.
#[derive(Clone, Debug, PartialEq)]
pub struct Numeral {
    pub span: Range<usize>,
    /// The same for every spelling of one number: ASCII, no thousands separators, no zeros ending a fraction.
    pub canonical: String,
    /// How many digits were written after the decimal mark.
    pub decimals: usize,
}

/// A number with what is written around it.
#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    /// All of `$31.4 billion`.
    pub span: Range<usize>,
    pub numeral: Numeral,
    /// The numeral's value, before its scale.
    pub value: f64,
    /// The power of ten that its scale word stands for, or 0. Basis points are a percentage at −2.
    pub scale: i32,
    pub percent: bool,
    pub currency: bool,
    /// It is followed by a word such as "cents", which is not part of `span`.
    pub is_in_cents: bool,
}

impl Figure {
    /// Whether it is digits alone, as a year or a page number is.
    pub fn is_plain(&self) -> bool {
        self.span == self.numeral.span
    }

    /// Whether `text`, which it was read from, has it in words.
    pub(crate) fn is_spelled(&self, text: &str) -> bool {
        text[self.numeral.span.clone()].starts_with(char::is_alphabetic)
    }

    /// Whether `text`, which it was read from, has a plain space inside its numeral.
    pub(crate) fn is_spaced(&self, text: &str) -> bool {
        text[self.numeral.span.clone()].contains(' ')
    }

    /// Whether it is written as a year is: four digits and nothing else.
    pub fn could_be_year(&self) -> bool {
        self.is_plain() && self.span.len() == 4 && is_year(&self.value.to_string())
    }
}

/// The figures in `text`, in order. A numeral that is no number, such as the version `1.2.3`, is left out.
pub fn figures(text: &str, spacing: Spacing) -> Vec<Figure> {
    let mut found: Vec<Figure> = Vec::new();
    for numeral in numerals(text, spacing) {
        let Some(value) = numeral.canonical.parse().ok() else { continue };
        let floor = found.last().map_or(0, |last| last.span.end).min(numeral.span.start);
        let with_units = |digits: Range<usize>| {
            let prefix = currency_before(&text[floor..digits.start]);
            let Suffix { length, scale, percent } = suffix(&text[digits.end..], prefix > 0);
            let span = digits.start - prefix..digits.end + length;
            let is_in_cents = opens_with_cents(&text[digits.end..]);
            Figure {
                span,
                numeral: numeral.clone(),
                value,
                scale,
                percent,
                currency: prefix > 0,
                is_in_cents,
            }
        };
        // Accounts put a negative's unit outside its brackets: `$(230) million`, `(5.3)%`.
        let Range { start, end } = numeral.span;
        let is_bracketed = text[floor..start].ends_with('(') && text[end..].starts_with(')');
        let bracketed =
            is_bracketed.then(|| with_units(start - 1..end + 1)).filter(|it| it.span.end > end + 1);
        found.push(bracketed.unwrap_or_else(|| with_units(start..end)));
    }
    found
}

/// The figures in `text` under either [`Spacing`], so `102 326` gives 102 and 326, and then 102,326 too.
pub(crate) fn figures_in_either_spacing(text: &str) -> Vec<Figure> {
    let mut found = figures(text, Spacing::Tight);
    found.extend(figures(text, Spacing::Loose).into_iter().filter(|figure| figure.is_spaced(text)));
    found
}

/// The numerals in `text`, in order and each as long as it can be: `370` is not one in `31,370`.
pub(crate) fn numerals(text: &str, spacing: Spacing) -> Vec<Numeral> {
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(skip) = text[at..].find(|c| digit(c).is_some()) {
        let groups = run(text, at + skip, spacing);
        at = groups.last().map_or(text.len(), |group| group.span.end);
        if let Some(mut numeral) = read(&groups) {
            if groups.len() == 1 && opens_fraction(&text[..numeral.span.start]) {
                let span = numeral.span.start - 1..numeral.span.end;
                numeral = decimal(span, "0", &numeral.canonical);
            }
            found.push(numeral);
            continue;
        }
        // No single number, so a list such as `1,2,3` or `1.5,2.5`.
        for item in groups.chunk_by(|_, next| next.mark == '.') {
            found.extend(read(item).or_else(|| dotted(item)));
        }
    }
    found
}

/// The value of a decimal digit in any script in wide use.
pub(crate) fn digit(c: char) -> Option<u32> {
    const ZEROS: [u32; 19] = [
        0x660, 0x6F0, 0x7C0, 0x966, 0x9E6, 0xA66, 0xAE6, 0xB66, 0xBE6, 0xC66, 0xCE6, 0xD66, 0xDE6, 0xE50,
        0xED0, 0xF20, 0x1040, 0x17E0, 0xFF10,
    ];
    match u32::from(c) {
        ..0x660 => c.to_digit(10),
        code @ 0x1D7CE..=0x1D7FF => Some((code - 0x1D7CE) % 10),
        code => ZEROS.iter().find_map(|zero| code.checked_sub(*zero).filter(|value| *value < 10)),
    }
}

/// Whether `c` is a letter of a script that puts spaces around its words, so that what touches it is part of its word.
pub(crate) fn is_spaced_letter(c: char) -> bool {
    c.is_alphabetic() && matches!(u32::from(c), ..0x590 | 0x1E00..0x2000 | 0xFB00..0xFB07)
}

/// The power of ten that a word such as `billions` or `Mio` stands for.
pub(crate) fn scale_of(word: &str) -> Option<i32> {
    let word = word.to_lowercase();
    Some(match word.strip_suffix('s').unwrap_or(&word) {
        "hundred" => 2,
        "thousand" | "tausend" | "tsd" | "тыс" => 3,
        "lakh" => 5,
        "million" | "mn" | "mln" | "mio" | "millionen" | "millón" | "millone" | "milioni" | "milhõe"
        | "miljoen" | "млн" | "مليون" => 6,
        "crore" => 7,
        "billion" | "bn" | "bln" | "mrd" | "milliard" | "milliarde" | "milliarden" | "miliardi"
        | "bilhõe" | "miljard" | "млрд" | "مليار" => 9,
        "trillion" | "tn" | "trn" | "трлн" => 12,
        _ => return None,
    })
}

/// The power of ten of an abbreviation that is a scale only when it touches the digits or follows a sum of money.
pub(crate) fn short_scale_of(word: &str) -> Option<i32> {
    Some(match word.to_ascii_lowercase().as_str() {
        "k" => 3,
        "m" | "mm" | "mil" => 6,
        "cr" => 7,
        "b" | "bil" => 9,
        "t" => 12,
        _ => return None,
    })
}

/// Digits, and the separator before them: `,`, `.`, or a space for one that can only group thousands.
struct Group {
    mark: char,
    digits: String,
    span: Range<usize>,
}

fn group(text: &str, start: usize, mark: char) -> Group {
    let mut digits = String::new();
    let mut end = start;
    for c in text[start..].chars() {
        let Some(ascii) = digit(c).and_then(|value| char::from_digit(value, 10)) else { break };
        digits.push(ascii);
        end += c.len_utf8();
    }
    Group { mark, digits, span: start..end }
}

/// The groups of digits that follow one another from `start`.
fn run(text: &str, start: usize, spacing: Spacing) -> Vec<Group> {
    let first = group(text, start, ' ');
    let mut end = first.span.end;
    let may_group = first.digits.len() <= 3;
    let mut groups = vec![first];
    let mut punctuated = false;
    let mut plain_space = None;
    while let Some(separator) = text[end..].chars().next() {
        let mark = match separator {
            ',' => ',',
            '.' | '．' | '٫' => '.',
            '\u{a0}' | '\u{2009}' | '\u{202f}' | '\'' | '’' | '٬' | '，' => ' ',
            ' ' if spacing == Spacing::Loose => ' ',
            _ => break,
        };
        let next = group(text, end + separator.len_utf8(), mark);
        if next.digits.is_empty() || (mark == ' ' && (punctuated || !may_group || next.digits.len() != 3)) {
            break;
        }
        if separator == ' ' {
            plain_space.get_or_insert(groups.len());
        }
        punctuated |= mark != ' ';
        end = next.span.end;
        groups.push(next);
        // No number is this long, and giving up keeps a row of columns from being read again and again.
        if plain_space.is_some() && groups.len() > 8 {
            break;
        }
    }
    let in_columns = || text[end..].trim_start_matches(' ').starts_with(|c| c == '\n' || digit(c).is_some());
    if let Some(first_space) = plain_space.filter(|_| !punctuated && in_columns()) {
        groups.truncate(first_space);
    }
    groups
}

/// The one number that `groups` spell, if they do.
fn read(groups: &[Group]) -> Option<Numeral> {
    let (last, whole) = groups.split_last()?;
    let span = groups.first()?.span.start..last.span.end;
    let join = |groups: &[Group]| groups.iter().map(|group| group.digits.as_str()).collect::<String>();
    let one_point = groups.len() == 2 && last.mark == '.';
    if !one_point && is_integer(groups) {
        return Some(decimal(span, &join(groups), ""));
    }
    let mark_is_new = last.mark != ' ' && whole.iter().skip(1).all(|group| group.mark != last.mark);
    // `2018,1577` is more likely two cells of a CSV row than a fraction.
    let is_list = last.mark == ',' && last.digits.len() > 3 && join(whole).len() > 1;
    (mark_is_new && !is_list && is_integer(whole)).then(|| decimal(span, &join(whole), &last.digits))
}

/// Whether `groups` are thousands under one separator, or lakhs and crores (`12,34,567`).
fn is_integer(groups: &[Group]) -> bool {
    let [first, middle @ .., last] = groups else { return true };
    let all_of = |length: usize| middle.iter().all(|g| g.mark == last.mark && g.digits.len() == length);
    first.digits.len() <= 3
        && !first.digits.starts_with('0')
        && last.digits.len() == 3
        && (all_of(3) || (last.mark == ',' && first.digits.len() <= 2 && all_of(2)))
}

fn decimal(span: Range<usize>, whole: &str, fraction: &str) -> Numeral {
    let canonical = match fraction.trim_end_matches('0') {
        "" => whole.to_owned(),
        kept => format!("{whole}.{kept}"),
    };
    Numeral { span, canonical, decimals: fraction.len() }
}

/// A version, an address or a date such as `28.09.2024`.
fn dotted(groups: &[Group]) -> Option<Numeral> {
    let canonical = groups.iter().map(|group| group.digits.as_str()).collect::<Vec<_>>().join(".");
    Some(Numeral { span: groups.first()?.span.start..groups.last()?.span.end, canonical, decimals: 0 })
}

/// Whether `before` ends in the point of `.5` or `$.25`, and not in a full stop.
fn opens_fraction(before: &str) -> bool {
    before.strip_suffix('.').is_some_and(|rest| {
        rest.chars()
            .next_back()
            .is_none_or(|c| c.is_whitespace() || is_currency_sign(c) || "(-=*/+".contains(c))
    })
}

fn is_currency_sign(c: char) -> bool {
    matches!(c, '$' | '£' | '¥' | '￥' | '＄' | '฿' | '\u{20a0}'..='\u{20c0}')
}

fn is_gap(c: char) -> bool {
    matches!(c, ' ' | '\u{a0}' | '\u{2009}' | '\u{202f}')
}

/// How many bytes at the end of `before` are a currency's sign or code.
fn currency_before(before: &str) -> usize {
    let near = before.strip_suffix(is_gap).unwrap_or(before);
    let unsigned = near.strip_suffix(is_currency_sign);
    let rest = unsigned
        .or(near.strip_suffix('.'))
        .unwrap_or(near)
        .trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let code = &near[rest.len()..];
    // A code has a capital and is short, unlike "euro" in "per euro 5".
    let is_code = code.len() <= 4 && code.starts_with(char::is_uppercase) && code != "Euro";
    let is_known = currency(code).is_some() || code == "Rs.";
    Some(rest).filter(|_| is_code && is_known).or(unsigned).map_or(0, |rest| before.len() - rest.len())
}

/// Whether `after` opens with the name of a hundredth of a currency.
pub(crate) fn opens_with_cents(after: &str) -> bool {
    let rest = after.strip_prefix(|c| is_gap(c) || c == '-').unwrap_or(after);
    let word = rest.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    rest.starts_with('¢') || matches!(word, "cent" | "cents" | "pence")
}

/// The scale word or percent sign after a numeral.
#[derive(Default)]
pub(crate) struct Suffix {
    /// In bytes, with any gap before it. 0 if there is none.
    pub length: usize,
    pub scale: i32,
    pub percent: bool,
}

/// The suffix that opens `after`. An abbreviation such as `m` may stand apart from the digits only if they are money.
pub(crate) fn suffix(after: &str, is_money: bool) -> Suffix {
    const SIGNS: [(&str, i32); 17] = [
        ("百万", 6),
        ("百萬", 6),
        ("千万", 7),
        ("千萬", 7),
        ("万亿", 12),
        ("十亿", 9),
        ("十億", 9),
        ("백만", 6),
        ("千", 3),
        ("万", 4),
        ("萬", 4),
        ("만", 4),
        ("亿", 8),
        ("億", 8),
        ("억", 8),
        ("兆", 12),
        ("조", 12),
    ];
    const PERCENTS: [(&str, i32); 9] = [
        ("percentage points", 0),
        ("percentage point", 0),
        ("percent", 0),
        ("per cent", 0),
        ("pct", 0),
        ("prozent", 0),
        ("basis points", -2),
        ("basis point", -2),
        ("bps", -2),
    ];
    let rest = after.strip_prefix(|c| is_gap(c) || c == '-').unwrap_or(after);
    let gap = after.len() - rest.len();
    if let Some(sign) = rest.chars().next().filter(|c| matches!(c, '%' | '％' | '٪')) {
        return Suffix { length: gap + sign.len_utf8(), scale: 0, percent: true };
    }
    if let Some((sign, scale)) = SIGNS.iter().find(|(sign, _)| rest.starts_with(sign)) {
        return Suffix { length: gap + sign.len(), scale: *scale, percent: false };
    }
    let opens_with = |words: &str| {
        rest.get(..words.len()).is_some_and(|head| head.eq_ignore_ascii_case(words))
            && !rest[words.len()..].starts_with(is_spaced_letter)
    };
    if let Some((words, scale)) = PERCENTS.iter().find(|(words, _)| opens_with(words)) {
        return Suffix { length: gap + words.len(), scale: *scale, percent: true };
    }
    let in_word = |c: char| is_spaced_letter(c) || c.is_ascii_digit() || ('\u{621}'..='\u{64a}').contains(&c);
    let length = rest.chars().take_while(|c| in_word(*c)).take(16).map(char::len_utf8).sum();
    let short =
        || short_scale_of(&rest[..length]).filter(|_| gap == 0 || (is_money && !after.starts_with('-')));
    let scale = scale_of(&rest[..length]).or_else(short);
    scale.map(|scale| Suffix { length: gap + length, scale, percent: false }).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each figure as `written=canonical`, then `eN` for a scale and `%` for a percentage.
    #[track_caller]
    fn check(spacing: Spacing, cases: &[(&str, &str)]) {
        for (text, expected) in cases {
            let show = |figure: Figure| {
                let scale = if figure.scale == 0 { String::new() } else { format!("e{}", figure.scale) };
                let percent = if figure.percent { "%" } else { "" };
                format!("{}={}{scale}{percent}", &text[figure.span], figure.numeral.canonical)
            };
            let found: Vec<String> = figures(text, spacing).into_iter().map(show).collect();
            assert_eq!(found.join("; "), *expected, "{text}");
        }
    }

    #[test]
    fn separators() {
        check(
            Spacing::Tight,
            &[
                ("(4,812)", "4,812=4812"),
                ("4.812", "4.812=4.812"),
                ("1,234.50 or 1.234,50", "1,234.50=1234.5; 1.234,50=1234.5"),
                ("1.234.567 or 12,34,567", "1.234.567=1234567; 12,34,567=1234567"),
                ("12,5 or 0,125 or .5", "12,5=12.5; 0,125=0.125; .5=0.5"),
                ("1'234 or 1\u{202f}234,5", "1'234=1234; 1\u{202f}234,5=1234.5"),
                ("1,2,3", "1=1; 2=2; 3=3"),
                ("2018,4812", "2018=2018; 4812=4812"),
                ("It ends.5 more", "5=5"),
                ("102 326", "102=102; 326=326"),
                ("1.2.3 on 28.09.2024", ""),
            ],
        );
        check(
            Spacing::Loose,
            &[("1 234 567 euros", "1 234 567=1234567"), ("Other 102 326\n", "102=102; 326=326")],
        );
    }

    #[test]
    fn currencies_scales_and_percentages() {
        check(
            Spacing::Tight,
            &[
                ("$31.4 Billion, €2bn, USD 5 m", "$31.4 Billion=31.4e9; €2bn=2e9; USD 5 m=5e6"),
                ("3,5 Mrd. or 4 crore", "3,5 Mrd=3.5e9; 4 crore=4e7"),
                ("5 m, 5mg, 5 millionaires", "5=5; 5=5; 5=5"),
                ("7 % or 7 per cent or 70 bps", "7 %=7%; 7 per cent=7%; 70 bps=70e-2%"),
                ("$8/month", "$8=8"),
                ("$(230) million, (5.3)%, (4) more", "$(230) million=230e6; (5.3)%=5.3%; 4=4"),
            ],
        );
    }

    #[test]
    fn other_scripts() {
        check(
            Spacing::Tight,
            &[
                ("٤٬٨١٢٫٥", "٤٬٨١٢٫٥=4812.5"),
                ("४२ and ４２％", "४२=42; ４２％=42%"),
                ("売上は35億円", "35億=35e8"),
            ],
        );
    }
}
