//! Rendering and line editing, as data.

use std::time::Duration;

use console::{measure_text_width as width_of, strip_ansi_codes};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use reigner::{AnswerMetadata, Outcome};

use super::command::Input;
use super::editor::{Action, Editor, Frame};
use super::markdown;
use super::view::View;
use crate::trace::Trace;

fn plain(rows: &[String]) -> Vec<String> {
    rows.iter().map(|row| strip_ansi_codes(row).into_owned()).collect()
}

#[track_caller]
fn check(markdown: &str, width: usize, expected: &[&str]) {
    assert_eq!(plain(&markdown::render(markdown, &[], width)), expected);
}

fn answer(text: &str, trace: &Trace, width: usize) -> Vec<String> {
    let outcome = Outcome::Answer { text: text.to_owned(), metadata: AnswerMetadata::default() };
    plain(&View { width }.outcome(&outcome, trace, Duration::from_millis(1_800)))
}

#[test]
fn blocks_are_laid_out() {
    check("# Plans\n\nA *fair* **price**, in `usd`.", 40, &["Plans", "", "A fair price, in usd."]);
    check("- one two three\n  - four\n- five", 11, &["• one two", "  three", "  • four", "• five"]);
    check("9. nine\n10. ten", 20, &["9. nine", "10. ten"]);
    check("Run:\n```sh\nif *x*\n\ty\n```\nDone", 20, &["Run:", "", "  if *x*", "      y", "", "Done"]);
    check("> said\n>\n> twice", 20, &["▎ said", "▎", "▎ twice"]);
    check("[terms](a.md) <https://b.example>", 40, &["terms (a.md) https://b.example"]);
    check("日本語の文章です", 7, &["日本語", "の文章", "です"]);
}

#[test]
fn what_only_looks_like_markup_is_kept() {
    check("2*3*4 and 2**3**4", 40, &["2*3*4 and 2**3**4"]);
    check("Yes [1].\n\n[1]: faq.md", 40, &["Yes [1].", "", "[1]: faq.md"]);
    check("a Vec<String>", 40, &["a Vec<String>"]);
    check("42.", 40, &["42. "]);
}

#[test]
fn a_table_wraps_and_then_becomes_records() {
    let table = "| Plan | Price |\n|---|--:|\n| Small team | $8 |\n| 大 | $1,200 |";
    check(
        table,
        40,
        &["Plan         Price", "──────────  ──────", "Small team      $8", "大          $1,200"],
    );
    check(table, 14, &["Plan     Price", "──────  ──────", "Small       $8", "team", "大      $1,200"]);
    let records = ["Plan: Small", "      team", "Price:", "  $8", "", "Plan: 大", "Price:", "  $1,200"];
    check(table, 12, &records);
}

#[test]
fn control_characters_are_shown_however_they_are_spelled() {
    let rendered = markdown::render("a\x1b[2J &#27;[2J &#x7; \u{9b} &#x202e;[b](&#27;c)", &[], 60);
    assert_eq!(plain(&rendered), ["a�[2J �[2J � � b (�c)"]);
}

#[test]
fn the_recap_shows_what_is_known() {
    let recap = |truncated, tokens, cost_usd, width| {
        let mut trace = Trace::default();
        (trace.calls, trace.truncated, trace.tokens, trace.cost_usd) = (2, truncated, tokens, cost_usd);
        answer("Yes.", &trace, width).into_iter().take_while(|row| !row.is_empty()).collect::<Vec<_>>()
    };
    assert_eq!(recap(0, 6_100, Some(0.0041), 80), ["  ✓ Retrieved  2 calls · 6.1k tok · $0.004 · 1.8s"]);
    assert_eq!(recap(0, 999_999, None, 80), ["  ✓ Retrieved  2 calls · 1.0M tok · 1.8s"]);
    assert_eq!(recap(0, 0, Some(0.0), 80), ["  ✓ Retrieved  2 calls · 1.8s"]);
    assert_eq!(
        recap(1, 90, Some(0.00001), 39),
        ["  ✓ Retrieved  2 calls · 1 truncated", "    90 tok · <$0.0001 · 1.8s"]
    );
}

#[test]
fn commands_are_told_from_questions() {
    for (line, expected) in [
        (" /QUIT ", Input::Exit),
        ("/exot", Input::Unknown("/exot")),
        ("/verbose on", Input::Unknown("/verbose on")),
        ("/etc/hosts is what?", Input::Question("/etc/hosts is what?")),
        ("/exit\nmeans what?", Input::Question("/exit\nmeans what?")),
        (" \t", Input::Blank),
    ] {
        assert_eq!(Input::parse(line), expected);
    }
}

/// Types `keys`, in which `^` holds Ctrl and `⎋` is Esc, and returns what the last asked for.
fn typed(keys: &str) -> Option<Action> {
    let mut editor = Editor::default();
    let mut held = KeyModifiers::NONE;
    let mut action = None;
    for key in keys.chars() {
        let code = match key {
            '^' => {
                held = KeyModifiers::CONTROL;
                continue;
            }
            '⎋' => KeyCode::Esc,
            '\r' => KeyCode::Enter,
            _ => KeyCode::Char(key),
        };
        action = editor.press(KeyEvent::new(code, std::mem::replace(&mut held, KeyModifiers::NONE)));
    }
    action
}

#[test]
fn keys_edit_the_line() {
    for (keys, line) in [
        ("bc^aa^ed\r", "abcd"),
        ("one two^w^a^y \r", "two one "),
        ("ae\u{301}^h日本^b^d\r", "a日"),
        ("old\rnew\rdraft^p^p^p\r", "old"),
        ("old\rdraft^p^n^n\r", "draft"),
        ("a⎋b^j", "ab"),
    ] {
        assert_eq!(typed(keys), Some(Action::Submit(line.to_owned())), "{keys}");
    }
    assert_eq!(typed("a⎋\r"), Some(Action::Steer("a".to_owned())));
    assert_eq!((typed("^d"), typed("a^d")), (Some(Action::Leave), None));
}

#[test]
fn the_cursor_follows_wrapped_and_wide_text() {
    let mut editor = Editor::default();
    editor.insert("one two\r\nthree 日本");
    let rows = ["one two", "three 日", "本"].map(str::to_owned).to_vec();
    assert_eq!(editor.frame(8), Frame { rows, row: 2, column: 2 });
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_answer_fits_a_square_panel(
        pieces in prop::collection::vec(prop::sample::select(vec![
            "word ", "日本語", "👩‍👩‍👧", "⚠️", "e\u{301}", "\n", "\n\n", "- ", "1. ", "> ", "**", "`", "```\n", "\t", "# ",
            "\n\n|a|b|\n|-|-:|\n", "|", "[1]", "[1]: x\n", "&#27;", "\x07", "\r", "an-unbroken_run_of_32_characters",
        ]), 0..60),
        width in 20..110_usize,
    ) {
        for row in answer(&pieces.concat(), &Trace::default(), width) {
            prop_assert!(!row.contains(char::is_control), "{row:?}");
            prop_assert!(width_of(&row) <= width, "{row:?}");
            prop_assert!(!row.ends_with(['│', '╮', '╯']) || width_of(&row) == width.min(100), "{row:?}");
        }
    }
}
