//! What `calculate` returns, and what its results back.

use serde_json::json;

use super::{Ledger, Session, assert_none};

/// Each case is an expression, and its value or a part of its error.
#[track_caller]
fn check(cases: &[(&str, &str)]) {
    assert_none(cases.iter().filter_map(|(expression, expected)| {
        let result = Ledger::default().calculate(&json!({ "expression": expression }));
        let holds = match &result {
            Ok(result) => expected.parse().is_ok_and(|value: serde_json::Value| result["value"] == value),
            Err(error) => expected.contains(' ') && error.to_string().contains(expected),
        };
        (!holds).then(|| format!("{expression}: {result:?}, not {expected}"))
    }));
}

#[test]
fn arithmetic() {
    check(&[
        ("1 + 2 * 3 - 8 / 4", "5"),
        ("-2^2 + 2**3^2", "508"),
        ("abs(1,200 − $1,685) × 2", "970"),
        ("0.1 + .2", "0.3"),
        ("200 * 5% + 1.5e3 + 2 million", "2001510"),
    ]);
}

#[test]
fn refusals() {
    check(&[
        ("1 / (2 - 2)", "division by zero"),
        ("9 ^ 999", "not a finite"),
        ("(-8) ^ 0.5", "not a finite"),
        ("(1 + 2", "closing bracket"),
        ("1 2", "an operator"),
        ("1 +", "a number"),
        ("sqrt(4)", "not understood"),
        ("", "give `expression`"),
        (&"(".repeat(100), "nests more"),
        (&"1+".repeat(600), "over 1000"),
    ]);
}

#[test]
fn a_result_backs_a_figure_and_its_percentage_and_lists_its_steps() {
    let mut session = Session::citing(&["1,685", "1,420"]);
    assert_eq!(session.calculate("1685 - 1420"), json!({"value": 265}));
    session.calculate("1685 + 1420");
    session.calculate("265 / 1420");
    let verdict = session.verdict("It rose 18.7% [1][2], not 19.7%.");
    assert_eq!(verdict.unsupported(), ["19.7%"]);
    let formulas: Vec<&str> = verdict.calculations.iter().map(|step| step.expression.as_str()).collect();
    assert_eq!(formulas, ["1685 - 1420", "265 / 1420"]);
}

#[test]
fn a_long_chain_may_use_each_result_twice() {
    let mut session = Session::citing(&["250,000", "6%", "1.0000000000001"]);
    let mut balance = 250_000.0;
    let mut square = 1.000_000_000_000_1;
    for _ in 0..40 {
        balance =
            session.calculate(&format!("{balance:.2} + {balance:.2} * 0.06"))["value"].as_f64().unwrap();
        square = session.calculate(&format!("{square} * {square}"))["value"].as_f64().unwrap();
    }
    for answer in [format!("It grows to {balance:.0} [1][2]."), format!("It is {square} [3].")] {
        let verdict = session.verdict(&answer);
        assert_eq!(verdict.unsupported(), [""; 0]);
        assert_eq!(verdict.calculations.len(), 40);
    }
}

#[test]
fn an_invented_operand_backs_nothing_however_many_steps_hide_it() {
    let mut session = Session::citing(&["1,685"]);
    assert!(session.calculate("1685 + 437")["note"].as_str().unwrap().contains("437"));
    session.calculate("2122 * 2");
    session.calculate("365");
    assert_eq!(session.unsupported("2,122 and 4,244 and 365 [1]"), ["2,122", "4,244", "365"]);
    session.ask("Add 437 to it.");
    assert_eq!(session.unsupported("2,122 and 4,244 [1]"), [""; 0]);
}

#[test]
fn constants_alone_back_nothing() {
    let mut session = Session::citing(&["1,685"]);
    session.calculate("100*7*5");
    session.calculate("3500 + 1685");
    session.calculate("1685 * 12");
    session.calculate("20220 * 2");
    assert_eq!(session.unsupported("3,500 and 5,185 and 20,220 and 40,440 [1]"), ["3,500", "5,185"]);
    session.ask("What do 7 of them come to?");
    assert_eq!(session.unsupported("3,500 and 5,185 [1]"), [""; 0]);
}

#[test]
fn a_result_is_marked_with_one_of_its_inputs_or_with_no_figure() {
    let mut session = Session::citing(&["1,685", "1,420", "9,001", "Sales were strong"]);
    session.calculate("1685 - 1420");
    session.calculate("265 * 12");
    for answer in ["3,180 [2]", "3,180 [3][1]", "3,180 [4]", "3,180", "3,180, out of 9,001 [3]"] {
        assert_eq!(session.unsupported(answer), [""; 0], "{answer}");
    }
    assert_eq!(session.unsupported("It is **3,180**. [3]"), ["3,180"]);
}
