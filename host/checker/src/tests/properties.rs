//! What holds for any figure and any text.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use reigner_core::evidence::Content;
use serde_json::json;

use super::{Session, original};

/// Text made of the pieces that the checker treats specially, and of any other character.
fn awkward() -> impl Strategy<Value = String> {
    let pieces = vec![
        "1", "234", "2019", "٣", "５", ",", ".", " ", " ", "\u{a0}", "\n", "[", "]", "[2]", "【3】", "$",
        "%", "-", "(", ")", "`", "|", "*", "^", "e", "x", "m", " million", "万", "May ", "page ", "ﬁ", "İ",
        "é", "\u{301}", "。", "…", "½", "word",
    ];
    let piece =
        prop_oneof![9 => select(pieces).prop_map(str::to_owned), 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

fn grouped(number: u32) -> String {
    format!("{},{:03}", number / 1000, number % 1000)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_input_gets_a_verdict_on_its_own_words(source in awkward(), value in awkward(), answer in awkward()) {
        let mut session = Session::over([("doc", Content::Original(original(&[&source])))]);
        session.ask(&value);
        _ = session.cite(json!({"source": "doc", "locator": answer, "value": value}));
        _ = session.ledger.calculate(&json!({"expression": answer}));
        for fault in session.unsupported(&answer) {
            prop_assert!(fault.starts_with('[') || answer.contains(&fault));
        }
    }

    #[test]
    fn any_line_can_be_cited_and_repeated(line in awkward()) {
        let line = format!("Said {}", line.split_whitespace().collect::<Vec<_>>().join(" "));
        let mut session = Session::over([("doc", Content::Original(original(&["Before.", &line, "After."])))]);
        let citation = session.cite(json!({"source": "doc", "value": line, "quote": line})).unwrap();
        prop_assert!(session.still_holds(&citation));
        prop_assert_eq!(session.unsupported(&format!("> {line} [1]")), [""; 0]);
    }

    #[test]
    fn a_rounding_passes_and_a_changed_digit_does_not(number in 1000..1_000_000u32, place in 0..3u32, by in 1..10u32) {
        let mut session = Session::citing(&[&grouped(number)]);
        let rounded = format!("${:.1} billion [1]", f64::from(number) / 1000.0);
        prop_assert_eq!(session.unsupported(&rounded), [""; 0]);

        let unit = 10u32.pow(place);
        let digit = number / 10u32.pow(place) % 10;
        let changed = number - digit * unit + (digit + by) % 10 * unit;
        prop_assume!(!changed.is_multiple_of(100));
        prop_assert_eq!(session.unsupported(&format!("{} [1]", grouped(changed))), [grouped(changed)]);
        let refused = session.cite(json!({"source": "doc", "value": changed})).is_err();
        prop_assert!(refused);
    }
}
