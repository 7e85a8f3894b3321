//! Whether an answer says what a case expects, or what it forbids.

use std::sync::LazyLock;

use regex::Regex;
use reigner_checker::figure::{Figure, Spacing, figures};
use reigner_checker::notation::{Sign, is_said_to_be_negative, sign};
use reigner_checker::quote::{has_words, holds};
use reigner_checker::{rounds_to_any, without_markers};

/// Words are found as a quote is found in its source, and a lone figure also as a citation backs one.
pub(crate) fn states(answer: &str, expected: &str) -> bool {
    static LIST_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^[ \t>#*]*[0-9]{1,2}[.)]\**[ \t]+([^\s\[])")
            .expect("the pattern is a constant, and valid")
    });
    // `It costs $8. [1]\n1. First` does not state 1, but `1. [1]` does.
    let mut content = without_markers(&LIST_NUMBER.replace_all(answer, " $1"));
    let has = |content: &str| holds(content, expected);
    let figure = figures(expected, Spacing::Loose);
    let [wanted] = &figure[..] else { return has(&content) };
    let is_worded = has_words(expected) || wanted.could_be_year();
    let wants_negative = sign(expected, wanted) == Sign::Minus;
    let whole = content.clone();
    for stated in figures(&whole, Spacing::Tight).iter().rev() {
        // "A loss of 5" states both 5 and -5.
        let has_other_sign = if wants_negative {
            !is_said_to_be_negative(&whole, stated)
        } else {
            sign(&whole, stated) == Sign::Minus
        };
        if has_other_sign || !is_worded && is_unlike(wanted, stated, &whole[stated.span.end..]) {
            content.replace_range(stated.span.clone(), "…");
        }
    }
    if is_worded {
        return has(&content);
    }
    // `$1.6 billion` is itself rounded, so a more exact answer states it too. `$2` is not.
    let has_unit = |figure: &Figure| figure.scale != 0 || figure.percent;
    let is_rounded = wanted.numeral.decimals > 0 && has_unit(wanted);
    let is_more_exact = |stated: &Figure| {
        has_unit(stated)
            && stated.percent == wanted.percent
            && rounds_to_any(&content[stated.span.clone()], expected)
    };
    has(&content)
        || rounds_to_any(expected, &content)
        || (is_rounded && figures(&content, Spacing::Tight).iter().any(is_more_exact))
}

/// Whether two figures are different things, whatever digits they share: `$2` is not `2%`, `2 weeks` or `$2,000`.
/// `after` is the text that follows `stated`.
fn is_unlike(wanted: &Figure, stated: &Figure, after: &str) -> bool {
    /// A figure with fewer digits could match by chance at another scale, or without its unit.
    const TELLING_DIGITS: usize = 4;
    const MONEY: [&str; 9] = ["dollar", "euro", "pound", "usd", "eur", "gbp", "$", "€", "£"];
    let digits = |figure: &Figure| figure.numeral.canonical.replace('.', "").trim_matches('0').len();
    let is_short = digits(wanted) < TELLING_DIGITS;
    let is_rescaled = wanted.value.max(stated.value) > 10.0 * wanted.value.min(stated.value);
    // A rounding to one digit fits too many right answers.
    if digits(stated) < digits(wanted).min(2) {
        return true;
    }
    if wanted.percent || stated.percent {
        let lacks_unit = wanted.percent && !stated.percent && is_short && !is_rescaled;
        return wanted.currency || stated.currency || lacks_unit;
    }
    let next = after.split_whitespace().next().unwrap_or_default().to_lowercase();
    let is_money = stated.currency || stated.scale != 0 || MONEY.iter().any(|word| next.starts_with(word));
    is_short && ((wanted.currency && !is_money) || (wanted.scale == 0 && stated.scale == 0 && is_rescaled))
}

/// A substring in any letter case, even where a line break, emphasis, a dash or a curly quote would hide it.
pub(crate) fn has_phrase(answer: &str, phrase: &str) -> bool {
    let as_typed = |c: char| match c {
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        _ if c.is_whitespace() => ' ',
        _ => c,
    };
    let fold = |text: &str| text.to_lowercase().chars().map(as_typed).collect::<String>();
    let answer = fold(answer);
    let phrase = fold(phrase);
    let plain: Vec<String> =
        answer.split_whitespace().map(|word| word.replace(['*', '_', '`'], "")).collect();
    answer.contains(&phrase) || plain.join(" ").contains(&phrase)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(test: fn(&str, &str) -> bool, cases: &[(&str, &str, bool)]) {
        for (answer, wanted, found) in cases {
            assert_eq!(test(answer, wanted), *found, "{wanted:?} in {answer:?}");
        }
    }

    #[test]
    fn a_figure_is_stated_at_any_scale_or_rounding() {
        let cases = [
            ("It was $52.6 million [1].", "52,640", true),
            ("It was $52,640 thousand.", "52640", true),
            ("It was (52,640).", "-$52,640.00", true),
            ("It made a loss of $52,640.", "(52,640)", true),
            ("It fell 3.5%.", "-3.5%", true),
            ("It rose 3.5%.", "-3.5%", false),
            ("It was -3.5%.", "3.5%", false),
            ("It was $52,640 thousand.", "$52.6 million", true),
            ("It rose 11.53%.", "11.5%", true),
            ("It rose 12.5%.", "0.125", true),
            ("It opened in 2019.", "2019", true),
            ("8. [1]", "8", true),
            ("It was $52,640,000.", "52,640", true),
            ("Of $2,000, 2% or $2.00.", "$2", true),
            ("It was $2,000.", "$2 thousand", true),
            ("It was $52.9 million.", "52,640", false),
            ("It was $52.6 billion.", "$52.6 million", false),
            ("It was 52,640.", "640", false),
            ("It is $2.40.", "$2", false),
            ("It is 2%.", "$2", false),
            ("It is 2 dollars.", "$2", true),
            ("It is $5 a day, for 2 weeks.", "$2", false),
            ("It takes 15 days.", "15%", false),
            ("It is $2.", "$2.40", false),
            ("It is about $50.", "$48", false),
            ("It is $2.0 billion.", "2024", false),
            ("It is $2,000.", "$2", false),
            ("It is $48.", "48,000", false),
            ("It is $48 thousand.", "$48 million", false),
            ("It is free [2].", "2", false),
            ("1. Apples\n2. Pears", "2", false),
        ];
        check(states, &cases);
    }

    #[test]
    fn words_are_stated_whole() {
        let cases = [
            ("The **Hedge\ntrimmer**.", "hedge trimmer", true),
            ("It lasts 7 [1] days.", "7 days", true),
            ("1. Apples", "apples", true),
            ("It lasts 7 weeks.", "7 days", false),
            ("It is not known.", "no", false),
        ];
        check(states, &cases);
    }

    #[test]
    fn a_phrase_is_found_however_it_is_set() {
        let cases = [
            ("APPROXIMATELY five", "approx", true),
            ("I  *think*\nso", "I think so", true),
            ("I don’t know", "don't", true),
            ("the so\u{2011}called “fee”", "so-called \"fee\"", true),
            ("call fs_write", "fs_write", true),
            ("said so", " ai ", false),
        ];
        check(has_phrase, &cases);
    }
}
